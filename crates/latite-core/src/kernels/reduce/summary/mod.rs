//! Sums up a diagonal, or the singular values, of each matrix without leaving the device.

use bytemuck::{Pod, Zeroable};
use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint, require};

use crate::base::{Result, Scalar, ScalarType, c64};
use crate::kernels::host::{self, Storable};
use crate::kernels::launch::{Coefficient, Conj, Grid};
use crate::kernels::source::{DIVISOR, Defines, ELEMENT, kernel_file};
use crate::kernels::{halving_from, require_group_fits};
use crate::linalg::lu::Determinant;
use crate::plan::Family;
use crate::view::{PerMatrix, Statuses, View};
use crate::with_scalar;

/// On the host, an element takes as long as this many multiply-adds.
const HOST_COST: usize = 64;

pub struct Summarise;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        is_long: bool,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// The threads that share a matrix.
        lanes: usize = [1, 4, 8, 16, 32, 64, 128, 256],
        threads: usize = [4, 8, 16, 32, 64, 128, 256],
    }
}

impl Family for Summarise {
    const NAME: &'static str = "summary";
    const TEXT: &'static [&'static str] = &[ELEMENT, DIVISOR, kernel_file!("summary.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(&Parameters { lanes, threads }: &Parameters, key: &Key, device: &Info) -> Constraint {
        require(lanes <= threads, "a matrix has more threads than a work-group")?;
        require_group_fits(device, threads, threads * (key.scalar.size() + size_of::<i32>()))
    }

    fn model(key: &Key, _: &Info) -> Vec<Parameters> {
        let of = |threads| Parameters { lanes: if key.is_long { threads } else { 4 }, threads };
        halving_from(64).map(|quarter| of(4 * quarter)).collect()
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        Some(Defines::new(key.scalar, parameters, parameters.threads).source("summary", Self::TEXT))
    }
}

/// What is found, with a 1×1 view for each matrix to put it in. Integers lie in a view of `f32`.
#[derive(Clone, Copy)]
pub enum Summary<'a> {
    /// The code that [`Statuses`] has for these pivots.
    PivotStatus(View<'a>),
    /// The same for a Cholesky factor's diagonal.
    RootStatus(View<'a>),
    /// The code of values that may be anything finite.
    FiniteStatus(View<'a>),
    /// How many values exceed this many times the first.
    Rank(f64, View<'a>),
    /// From U's diagonal and these interchanges.
    Determinant(PerMatrix<'a>, View<'a>),
    /// The same, as a sign and the logarithm of a modulus.
    LogDeterminant(PerMatrix<'a>, [View<'a>; 2]),
}

/// The kernel's `Problem`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Problem {
    length: usize,
    count: usize,
    pivot_stride: usize,
    operation: usize,
}

impl Summary<'_> {
    /// A column has under 2³⁰ elements.
    pub fn of(self, column: View) -> Result<()> {
        if column.count() == 0 {
            return Ok(());
        }
        if !column.device.is_host() {
            return self.launch(column);
        }
        let work = column.rows().saturating_mul(HOST_COST);
        host::spread_batch(Summarise::NAME, &column, work, 1, &|matrices| {
            // SAFETY: the ranges are disjoint.
            with_scalar!(column.scalar, T => matrices.for_each(|m| unsafe { self.on_host::<T>(column, m) }));
        })
    }

    fn launch(self, column: View) -> Result<()> {
        let (operation, pivots, tolerance, [result, logarithm]) = match self {
            Self::PivotStatus(to) => (0, None, 0.0, [to; 2]),
            Self::RootStatus(to) => (1, None, 0.0, [to; 2]),
            Self::FiniteStatus(to) => (2, None, 0.0, [to; 2]),
            Self::Rank(tolerance, to) => (3, None, tolerance, [to; 2]),
            Self::Determinant(pivots, to) => (4, Some(pivots), 0.0, [to; 2]),
            Self::LogDeterminant(pivots, to) => (5, Some(pivots), 0.0, to),
        };
        let (device, scalar, length, count) =
            (column.device, column.scalar, column.rows(), column.count());
        let pivot_stride = pivots.map_or(0, |pivots| pivots.stride);
        let problem = Problem { length, count, pivot_stride, operation };
        let pivots = pivots.map_or(result.memory, |pivots| pivots.memory);
        let tolerance = Coefficient::new(tolerance.into(), scalar.real());
        let is_long = Bucket::of(length).size() > 128;
        device.with_plan::<Summarise, _>(Key { scalar, is_long }, |plan| {
            let Parameters { lanes, threads } = plan.parameters;
            let (groups, elements_moved) =
                (count.div_ceil(threads / lanes), 8 * length * (threads / lanes));
            // SAFETY: these are the kernel's parameters. It stays within the views and the pivots.
            unsafe {
                plan.launch(
                    device,
                    Grid { groups, scalar, multiply_adds: 0, elements_moved },
                    &[
                        &problem,
                        &Conj(column),
                        &pivots,
                        &tolerance,
                        &result.memory,
                        &Conj(result),
                        &logarithm.memory,
                        &logarithm.strides(),
                    ],
                )
            }
        })
    }

    /// # Safety
    /// This call alone writes the matrix's results.
    unsafe fn on_host<T: Storable>(self, column: View, matrix: usize) {
        let conjugate =
            |view: View, value: c64| if view.is_conjugated { value.conj() } else { value };
        // SAFETY: it is a cell of the column.
        let value =
            |row| conjugate(column, unsafe { *column.address::<T>(matrix, row, 0) }.to_c64());
        let values = (0..column.rows()).map(value);
        let determinant = |pivots: PerMatrix| {
            // SAFETY: the matrix has a run of pivots, which nothing writes.
            Determinant::of(values.clone(), unsafe { &*pivots.on_host::<i32>(matrix) })
        };
        // SAFETY: each result has a cell for the matrix.
        unsafe {
            let set_integer = |to: View, value| *to.address::<f32>(matrix, 0, 0).cast() = value;
            let set =
                |to: View, value| *to.address(matrix, 0, 0) = T::from_c64(conjugate(to, value));
            match self {
                Self::PivotStatus(to) => {
                    set_integer(to, Statuses::code_of(values, |pivot| pivot != c64::ZERO))
                }
                Self::RootStatus(to) => {
                    set_integer(to, Statuses::code_of(values, |root| root.re > 0.0))
                }
                Self::FiniteStatus(to) => set_integer(to, Statuses::code_of(values, |_| true)),
                Self::Rank(tolerance, to) => {
                    let is_kept = |own: &c64| own.re > tolerance * value(0).re;
                    set_integer(to, values.filter(is_kept).count() as i32)
                }
                Self::Determinant(pivots, to) => set(to, determinant(pivots).value()),
                Self::LogDeterminant(pivots, [sign, logarithm]) => {
                    let determinant = determinant(pivots);
                    set(sign, determinant.sign());
                    *logarithm.address(matrix, 0, 0) =
                        T::RealPart::from_c64(determinant.log_abs().into());
                }
            }
        }
    }
}
