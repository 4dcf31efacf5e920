//! Scales each matrix by numbers that are on the device: its own size, or its singular values.

mod scales;

use bytemuck::{Pod, Zeroable};
use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint};

use crate::base::{Result, Scalar, ScalarType, c64};
use crate::kernels::host::{self, Element, Line, Storable};
use crate::kernels::launch::{Coefficient, Conj, Grid};
use crate::kernels::source::{DIVISOR, Defines, ELEMENT, kernel_file};
use crate::kernels::{halving_from, require_group_fits};
use crate::plan::Family;
use crate::view::View;
use crate::with_scalar;
pub use scales::{Failure, Scales, exponent_of};

pub const SCALE: &str = kernel_file!("scale.h");
/// On the host, an element takes as long as this many multiply-adds.
const HOST_COST: usize = 32;

pub struct Rescale;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        cols: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// The cells of a thread. Measuring makes one atomic operation for each run.
        run: usize = [4, 16, 64],
        threads: usize = [4, 8, 16, 32, 64, 128, 256],
    }
}

impl Family for Rescale {
    const NAME: &'static str = "rescale";
    const TEXT: &'static [&'static str] = &[ELEMENT, DIVISOR, SCALE, kernel_file!("rescale.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, _: &Key, device: &Info) -> Constraint {
        require_group_fits(device, parameters.threads, 0)
    }

    fn model(key: &Key, _: &Info) -> Vec<Parameters> {
        let run = if key.cols.size() > 2048 { 64 } else { 16 };
        halving_from(32).map(|quarter| Parameters { run, threads: 4 * quarter }).collect()
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        Some(Defines::new(key.scalar, parameters, parameters.threads).source("rescale", Self::TEXT))
    }
}

/// Divides each row of X by its singular value, or zeroes it if that is at most `tolerance` times the
/// first.
pub fn divide_rows(x: View, values: View, tolerance: f64) -> Result<()> {
    let operation = Operation::Divide(values.paired_with(&x)?, tolerance);
    Rescaling { operation, from: x, to: x, is_hermitian: false }.run()
}

#[derive(Clone, Copy)]
enum Operation<'a> {
    Measure(&'a Scales),
    Normalise(&'a Scales),
    Restore(&'a Scales, [usize; 2]),
    Divide(View<'a>, f64),
}

/// The kernel's `Problem`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Problem {
    extents: [usize; 3],
    band: [usize; 2],
    kept_exponent: usize,
    operation: i32,
    is_hermitian: i32,
}

#[derive(Clone, Copy)]
struct Rescaling<'a> {
    operation: Operation<'a>,
    from: View<'a>,
    to: View<'a>,
    is_hermitian: bool,
}

impl Rescaling<'_> {
    fn run(self) -> Result<()> {
        let to = self.to;
        if to.is_empty() {
            return Ok(());
        }
        if !to.device.is_host() {
            return self.launch();
        }
        let work = (to.rows() * to.cols()).saturating_mul(HOST_COST);
        host::spread(Rescale::NAME, &to, work, |threads| threads, &|matrix, piece| {
            for col in piece.share(to.cols(), 1) {
                // SAFETY: the pieces are disjoint.
                with_scalar!(to.scalar, T => unsafe { self.on_column::<T>(matrix, col) });
            }
        })
    }

    fn launch(self) -> Result<()> {
        let Self { operation, from, to, is_hermitian } = self;
        let (scalar, all) = (to.scalar, [to.rows(), to.cols()]);
        let (number, scales, band, divisors, tolerance) = match operation {
            Operation::Measure(scales) => (0, Some(scales), all, to, 0.0),
            Operation::Normalise(scales) => (1, Some(scales), all, to, 0.0),
            Operation::Restore(scales, band) => (2, Some(scales), band, to, 0.0),
            Operation::Divide(values, tolerance) => (3, None, all, values, tolerance),
        };
        let problem = Problem {
            extents: [to.rows(), to.cols(), to.count()],
            band,
            kept_exponent: scales.map_or(0, |scales| scales.kept_exponent as usize),
            operation: number,
            is_hermitian: is_hermitian.into(),
        };
        let scales = scales.map_or(to.memory, |scales| scales.runs.per_matrix().memory);
        let tolerance = Coefficient::new(tolerance.into(), scalar.real());
        to.device.with_plan::<Rescale, _>(Key { scalar, cols: Bucket::of(to.cols()) }, |plan| {
            let Parameters { run, threads } = plan.parameters;
            let groups = (to.rows() * to.cols().div_ceil(run) * to.count()).div_ceil(threads);
            let grid = Grid { groups, scalar, multiply_adds: 0, elements_moved: 2 * run * threads };
            // SAFETY: these are the kernel's parameters. It stays within the views and the scales.
            unsafe {
                plan.launch(
                    to.device,
                    grid,
                    &[
                        &problem,
                        &Conj(from),
                        &Conj(to),
                        &scales,
                        &divisors.memory,
                        &divisors.strides(),
                        &tolerance,
                    ],
                )
            }
        })
    }

    /// # Safety
    /// This call alone uses the column of the target.
    unsafe fn on_column<T: Element + Storable<Computed = T>>(&self, matrix: usize, col: usize) {
        let top = if self.is_hermitian { col } else { 0 };
        let rows = top..self.to.rows();
        let [from, to] = [self.from, self.to].map(|v| Line::<T>::of(&v, matrix, rows.clone(), col));
        let get = |row: usize| {
            // SAFETY: it is a cell of the column.
            let value = unsafe { from.get(row - top) }.to_c64();
            if self.is_hermitian && row == col { value.re.into() } else { value }
        };
        // SAFETY: it is a cell of the column.
        let set = |row: usize, value: c64| unsafe { to.set(row - top, T::from_c64(value)) };
        match self.operation {
            Operation::Measure(scales) => scales.on_host(matrix).measure(col, rows.map(get)),
            Operation::Normalise(scales) => {
                let [first, second] = scales.on_host(matrix).factors().map(f64::recip);
                let scaled =
                    |row| if first.is_finite() { get(row) * first * second } else { c64::ZERO };
                rows.for_each(|row| set(row, scaled(row)));
            }
            Operation::Restore(scales, [below, above]) => {
                let scale = scales.on_host(matrix);
                let [first, second] = scale.factors();
                for row in rows {
                    let is_scaled = row <= col + below && col <= row + above;
                    let value = if is_scaled { get(row) * first * second } else { get(row) };
                    if !T::from_c64(value).to_c64().is_finite() {
                        scale.report(Failure::Overflowed);
                    }
                    set(row, value);
                }
            }
            Operation::Divide(values, tolerance) => {
                // SAFETY: there is a value for each row, and nothing writes it.
                let value =
                    |row| unsafe { *values.address::<T::RealPart>(matrix, row, 0) }.to_c64().re;
                for row in rows {
                    let is_dropped = value(row) <= tolerance * value(0);
                    set(row, if is_dropped { c64::ZERO } else { get(row) / value(row) });
                }
            }
        }
    }
}
