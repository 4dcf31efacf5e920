//! Problems that fit on a GPU's chip: each matrix is read once, worked on in the registers of a team
//! of threads, and written once.
//!
//! A team is anything from one thread to a work-group, so the same kernels serve a million 4×4
//! matrices and the 512×32 panels of a blocked factorization. An algorithm offers each of its blocks
//! here before it splits it.

mod geometry;
mod model;
mod parameters;
mod task;

use bytemuck::{Pod, Zeroable};
use latite_device::Memory;
use latite_tune::Bucket;

use crate::base::{Result, c64};
use crate::kernels::launch::{Argument, Coefficient, Grid};
use crate::view::{PerMatrix, Triangle, View};
use geometry::{Geometry, LARGEST_EXACT};
use parameters::Key;
pub use parameters::OnChip;
pub use task::{Structure, Task};

/// The kernels' `Problem`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Problem {
    count: usize,
    rhs: usize,
    step_stride: usize,
    rows: i32,
    cols: i32,
    origin: i32,
    has_unit_diagonal: i32,
    is_adjoint: i32,
    conjugates_a: i32,
    conjugates_x: i32,
    writes_below: i32,
    writes_above: i32,
    has_real_diagonal: i32,
    leaves_a: i32,
    clears_above: i32,
}

/// A task with its operands. None is empty, but X has no columns if there is no solve.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub task: Task,
    /// Its conjugation is ignored in factoring, since that of the factors is the same.
    pub a: View<'a>,
    pub x: View<'a>,
    /// A product's output, which is not conjugated. In `FactorAndSolve`, the right-hand sides, which are
    /// conjugated as X is, and may be X. In `Factor`, what is factored, which may be A.
    pub c: View<'a>,
    /// The part of C that is written, if not all.
    pub triangle: Option<Triangle>,
    /// The imaginary parts of C's diagonal become zero.
    pub has_real_diagonal: bool,
    /// Cholesky alone puts zeros above its factor.
    pub clears_above: bool,
    pub alpha: c64,
    pub beta: c64,
    /// A's first row and column in the matrix that `steps` and `statuses` describe.
    pub origin: usize,
    /// The pivots, or the taus. Without them, a solve that also factors leaves A as it is.
    pub steps: Option<PerMatrix<'a>>,
    /// With an `origin` of 0, each is overwritten.
    pub statuses: Option<PerMatrix<'a>>,
    pub has_unit_diagonal: bool,
    /// Whether A holds LU factors transposed, or Q is applied as Qᴴ, or A is mirrored as Hermitian.
    pub is_adjoint: bool,
}

impl<'a> Job<'a> {
    pub fn on(task: Task, a: View<'a>, x: View<'a>) -> Self {
        Self {
            task,
            a,
            x,
            c: if matches!(task, Task::Factor(_)) { a } else { x },
            triangle: None,
            has_real_diagonal: false,
            clears_above: false,
            alpha: c64::ONE,
            beta: c64::ZERO,
            origin: 0,
            steps: None,
            statuses: None,
            has_unit_diagonal: false,
            is_adjoint: false,
        }
    }

    /// Runs the job if this family is the best way to, and says whether it did.
    pub fn offer(self) -> Result<bool> {
        let Self { task, a, x, .. } = self;
        let (device, scalar) = (a.device, a.scalar);
        let register_bytes = device.info().features.unit_registers * 4;
        let room = device.info().dynamic_local_bytes.min(register_bytes) / scalar.size();
        if device.is_host() || scalar.is_half() || a.rows().saturating_mul(a.cols()) > room {
            return Ok(false);
        }
        let [rows, cols, rhs] =
            [a.rows(), a.cols(), x.cols()].map(|size| Bucket::exact_up_to(size, LARGEST_EXACT));
        let key = Key { scalar, task, rows, cols, rhs, count: Bucket::of(x.count()) };
        device.with_plan::<OnChip, _>(key, |plan| {
            if !plan.parameters.enabled {
                return Ok(false);
            }
            let (problem, geometry) =
                (self.problem(), Geometry::new(&plan.parameters, &key, device.info()));
            let [alpha, beta] =
                [self.alpha, self.beta].map(|value| Coefficient::new(value, scalar));
            let [a_strides, x_strides, c_strides] = [a, x, self.c].map(|view| view.strides());
            let [steps, statuses] =
                [self.steps, self.statuses].map(|runs| runs.map_or(Memory(0), |runs| runs.memory));
            let (a, x, c) = (&a.memory, &x.memory, &self.c.memory);
            let arguments: &[&dyn Argument] = if task.is_product() {
                &[&problem, &alpha, a, &a_strides, x, &x_strides, &beta, c, &c_strides]
            } else {
                &[
                    &problem, &alpha, a, &a_strides, x, &x_strides, &steps, &steps, &statuses, c,
                    &c_strides,
                ]
            };
            // SAFETY: these are the kernel's parameters. It stays within the views, and within each
            // matrix's own steps and status. Every pivot that it reads is a row of X.
            unsafe { plan.launch(device, self.grid(&geometry), arguments) }?;
            Ok(true)
        })
    }

    fn grid(&self, geometry: &Geometry) -> Grid {
        let Geometry { rows, cols, rhs, .. } = *geometry;
        let (teams, across) = (geometry.teams(), self.x.cols().max(1).div_ceil(rhs.max(1)));
        Grid {
            groups: self.x.count().div_ceil(teams) * across,
            scalar: self.a.scalar,
            multiply_adds: 2 * teams * rows * cols * (geometry.steps() + rhs),
            elements_moved: 2 * teams * rows.max(cols) * (geometry.steps() + rhs),
        }
    }

    fn problem(&self) -> Problem {
        let Self { a, x, .. } = self;
        // In a solve, A·conj(X) = conj(B) is conj(A)·X = B.
        let conjugates_a = a.is_conjugated != (x.is_conjugated && !self.task.is_product());
        Problem {
            count: x.count(),
            rhs: x.cols(),
            step_stride: self.steps.map_or(0, |steps| steps.stride),
            rows: a.rows() as i32,
            cols: a.cols() as i32,
            origin: self.origin as i32,
            has_unit_diagonal: self.has_unit_diagonal.into(),
            is_adjoint: self.is_adjoint.into(),
            conjugates_a: conjugates_a.into(),
            conjugates_x: x.is_conjugated.into(),
            writes_below: (self.triangle != Some(Triangle::Upper)).into(),
            writes_above: (self.triangle != Some(Triangle::Lower)).into(),
            has_real_diagonal: self.has_real_diagonal.into(),
            leaves_a: self.steps.is_none().into(),
            clears_above: self.clears_above.into(),
        }
    }
}
