//! The Hermitian eigenproblem and the SVD, with a thread for each matrix.

use super::{MAX_COLS, ONE_SIDED, ROTATION};
use crate::kernels::common::*;
use crate::kernels::elementwise::scales::SCALE;

/// Up to this many rows and columns, rotations cost less than moving the matrix once more.
const MAX_SURE_EXTENT: usize = 4;
/// A larger matrix takes a thread so long that each compute unit must have this many.
const MANY_PER_UNIT: usize = 64;
/// A matrix and its vectors may fill this many registers. A thread has fewer, but U is needed only
/// after the sweeps, where spills cost little.
const MAX_REGISTERS: usize = 300;

const RESULTS: &str = kernel_file!("results.h");
const HERMITIAN: &str = kernel_file!("hermitian.cl");
const SINGULAR: &str = kernel_file!("singular.cl");

named_enum! {
    pub enum Task {
        Eigenvalues = "eigenvalues",
        Eigenvectors = "eigenvectors",
        SingularValues = "singular-values",
        ThinSvd = "thin-svd",
        FullSvd = "full-svd",
        Polar = "polar",
    }
}

tuned_family! {
    pub struct JacobiSpectrum { scalar: ScalarType, task: Task, rows: Bucket, cols: Bucket, count: Bucket }
    name = "jacobi_spectrum";
    parameters Parameters {
        /// Whether the family is used.
        enabled: bool = [false, true],
        threads: usize = [32, 64, 128, 256] if |point| point.enabled,
    }
    model = |key, device| {
        let is_many = key.count.size() >= MANY_PER_UNIT * device.compute_units;
        let is_sure = device.is_gpu && (key.rows.size() <= MAX_SURE_EXTENT || is_many);
        let points = [64, 32].map(|threads| Parameters { enabled: is_sure, threads });
        points.into_iter().filter(|point| point.enabled).chain([Parameters::default()])
    };
    rule = |key, point, device| {
        if !point.enabled {
            return Ok(());
        }
        require(key.registers() <= MAX_REGISTERS, "a matrix must fit in registers")?;
        require_group_fits(device, point.threads, point.threads * key.pitch() * key.scalar.size())
    };
    text = [ELEMENT, WARP, DIVISOR, SCALE, Problem::TEXT, ROTATION, ONE_SIDED, RESULTS, HERMITIAN, SINGULAR];
    source = |key, point, _| point.enabled.then(|| {
        let (entry, other) = match key.is_hermitian() {
            true => ("diagonalise_by_jacobi", SINGULAR),
            false => ("decompose_by_jacobi", HERMITIAN),
        };
        let files = Vec::from_iter(Self::TEXT.iter().copied().filter(|file| *file != other));
        Defines::bare(key.scalar, point.threads)
            .with("WAYS", 1usize)
            .with("ROWS", key.rows.size())
            .with("COLS", key.cols.size())
            .with("VECTORS", key.vectors())
            .with("IS_POLAR", key.task == Task::Polar)
            .with("PITCH", key.pitch())
            .source(entry, &files)
    });
    items {
        const COMPILE_MS: usize = 200;

        fn is_portable(point: &Parameters) -> bool {
            !point.enabled
        }
    }
}

impl JacobiSpectrum {
    fn is_hermitian(&self) -> bool {
        matches!(self.task, Task::Eigenvalues | Task::Eigenvectors)
    }

    /// The number of eigenvectors, or of U's columns.
    fn vectors(&self) -> usize {
        match self.task {
            Task::Eigenvalues | Task::SingularValues => 0,
            Task::Eigenvectors | Task::ThinSvd | Task::Polar => self.cols.size(),
            Task::FullSvd => self.rows.size(),
        }
    }

    /// The elements of local memory for each thread. An odd number spreads threads over the banks.
    fn pitch(&self) -> usize {
        (self.rows.size() * self.vectors()) | 1
    }

    fn registers(&self) -> usize {
        let (rows, cols) = (self.rows.size(), self.cols.size());
        let elements = match self.task {
            Task::Eigenvalues | Task::Eigenvectors => cols * (cols + 1) / 2 + cols * self.vectors(),
            Task::SingularValues => rows * cols,
            Task::ThinSvd | Task::FullSvd | Task::Polar => (rows + cols) * cols + rows * rows,
        };
        elements * self.scalar.size() / 4
    }
}

c_struct! {
    struct Problem { count: usize, is_adjoint: i32, has_statuses: i32 }
}

/// A decomposition's operands, apart from its vectors.
#[derive(Clone, Copy)]
pub struct Spectrum<'a> {
    pub a: View<'a>,
    pub values: View<'a>,
    /// This may be empty.
    pub statuses: View<'a>,
}

impl Spectrum<'_> {
    /// Decomposes the Hermitian matrix that has A's lower triangle if this family is the best way to,
    /// and says whether it did. The vectors may have no columns, or overwrite A.
    pub fn offer_hermitian(self, vectors: View) -> Result<bool> {
        let task = if vectors.cols() == 0 { Task::Eigenvalues } else { Task::Eigenvectors };
        self.offer(task, false, &[vectors])
    }

    /// Likewise for the SVD. U and V are each thin or square, or both have no columns.
    pub fn offer_singular(self, [u, v]: [View; 2]) -> Result<bool> {
        // Aᴴ = V·Σ·Uᴴ
        let is_wide = self.a.rows() < self.a.cols();
        let (a, u, v) = if is_wide { (self.a.adjoint(), v, u) } else { (self.a, u, v) };
        let task = match u.cols() {
            0 => Task::SingularValues,
            cols if cols == a.cols() => Task::ThinSvd,
            _ => Task::FullSvd,
        };
        Self { a, ..self }.offer(task, is_wide, &[u, v])
    }

    /// Finds the polar factors if this family is the best way to, and says whether it did. A = U·P must
    /// not be wide, nor with `is_left` A = P·U tall. No values are written.
    pub fn offer_polar(self, is_left: bool, [u, p]: [View; 2]) -> Result<bool> {
        let (a, u) = if is_left { (self.a.adjoint(), u.adjoint()) } else { (self.a, u) };
        Self { a, ..self }.offer(Task::Polar, is_left, &[u, p])
    }

    fn offer(self, task: Task, is_adjoint: bool, vectors: &[View]) -> Result<bool> {
        let Self { a, values, statuses } = self;
        let (device, scalar, [rows, cols]) = (a.device, a.scalar, a.shape());
        if device.is_host() || a.is_empty() || rows > MAX_COLS {
            return Ok(false);
        }
        let exact = |extent| Bucket::exact_up_to(extent, MAX_COLS);
        let count = Bucket::of(a.count());
        let key = JacobiSpectrum { scalar, task, rows: exact(rows), cols: exact(cols), count };
        device.with_plan::<JacobiSpectrum, _>(key, |plan| {
            let Parameters { enabled, threads } = plan.parameters;
            if !enabled {
                return Ok(false);
            }
            let problem = Problem {
                count: a.count(),
                is_adjoint: is_adjoint.into(),
                has_statuses: (!statuses.is_empty()).into(),
            };
            let grid = Grid {
                groups: a.count().div_ceil(threads),
                scalar,
                multiply_adds: 64 * threads * (rows + cols) * cols * cols,
                elements_moved: 3 * threads * rows * cols,
            };
            let [a, first, last] = &[a, vectors[0], vectors[vectors.len() - 1]].map(Conj);
            let arguments: Arguments = &[&problem, a, &values, &statuses, first, last];
            plan.launch(device, grid, &arguments[..4 + vectors.len()])?;
            Ok(true)
        })
    }
}
