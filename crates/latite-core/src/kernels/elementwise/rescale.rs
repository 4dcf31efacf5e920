//! Scales each matrix by numbers that are on the device: its own size, or its singular values.

use super::scales::{Failure, SCALE, Scales};
use crate::kernels::common::*;
use crate::kernels::elementwise::renumber::Renumbering;
use crate::view::Array;

/// A vector's length is less than its largest element times this power of two.
const HEADROOM: i32 = 32;

kernel_family! {
    pub struct Rescale { scalar: ScalarType, cols: Bucket }
    name = "rescale";
    parameters {
        /// The elements of a row that a thread takes. To measure them it makes one atomic operation.
        run = [4, 16, 64],
        threads = [4, 8, 16, 32, 64, 128, 256],
    }
    model = |key, _| halving_from(128).map(|threads| {
        Parameters { run: if key.cols.size() > 2048 { 64 } else { 16 }, threads }
    });
    entry = "rescale";
    text = [ELEMENT, DIVISOR, SCALE, Pass::TEXT, Problem::TEXT, kernel_file!("rescale.cl")];
    defines = |_, point| { RUN: point.run };
    host_cost = 32;
}

impl Scales {
    /// Measures each matrix. Of a Hermitian one, in all of these methods, only the lower triangle is read or written.
    pub fn of(a: View, is_hermitian: bool) -> Result<Self> {
        Self::measure(a, is_hermitian, 0)
    }

    fn measure(a: View, is_hermitian: bool, kept_exponent: i32) -> Result<Self> {
        let runs = Array::zeros(a.device, ScalarType::I32, a.count(), [2, 1])?;
        let scales = Self { runs, kept_exponent };
        Rescaling { operation: Operation::Measure(&scales), from: a, to: a, is_hermitian }.run()?;
        Ok(scales)
    }

    /// Runs a linear map from B to X, where a length of B's columns may overflow though X does not.
    ///
    /// `map` finds B in `room`, which may be B itself, and a little smaller if it is near the end of the
    /// range. X has as many matrices, and is scaled back afterwards.
    pub fn with_headroom([b, room, x]: [View; 3], map: impl FnOnce() -> Result<()>) -> Result<()> {
        let limit = if b.scalar.is_double() { f64::MAX_EXP } else { f32::MAX_EXP };
        let scales = Self::measure(b, false, limit - HEADROOM)?;
        scales.normalise(b, room, false)?;
        map()?;
        scales.restore([x.rows(), x.cols()], x, x, false)
    }

    /// Copies `from`, times a power of two for each matrix. `to` may be the same view.
    pub fn normalise(&self, from: View, to: View, is_hermitian: bool) -> Result<()> {
        Rescaling { operation: Operation::Normalise(self), from, to, is_hermitian }.run()
    }

    /// Copies `from`, and undoes the scaling on so many diagonals below and above the main one.
    /// There, a matrix that was not finite gets NaN.
    pub fn restore(
        &self,
        band: [usize; 2],
        from: View,
        to: View,
        is_hermitian: bool,
    ) -> Result<()> {
        Rescaling { operation: Operation::Restore(self, band), from, to, is_hermitian }.run()
    }

    /// Undoes the scaling on a column of values.
    pub fn restore_values(&self, values: View) -> Result<()> {
        self.restore([values.rows(), 0], values, values, false)
    }

    /// Enqueues each matrix's `info`, unless `to` is empty.
    pub fn write_statuses(&self, to: View) -> Result<()> {
        Renumbering::FromScale.run(self.runs.storage(), to)
    }
}

/// Divides each row of X by its singular value, or zeroes it if that is at most `tolerance` times the
/// first.
pub fn divide_rows(x: View, values: View, tolerance: f64) -> Result<()> {
    let operation = Operation::Divide(values.paired_with(&x), tolerance);
    Rescaling { operation, from: x, to: x, is_hermitian: false }.run()
}

#[derive(Clone, Copy)]
enum Operation<'a> {
    Measure(&'a Scales),
    Normalise(&'a Scales),
    Restore(&'a Scales, [usize; 2]),
    Divide(View<'a>, f64),
}

c_enum! {
    enum Pass { Measure, Normalise, Restore, Divide }
}

c_struct! {
    struct Problem {
        rows: usize,
        cols: usize,
        count: usize,
        /// The diagonals that restoring scales. It copies the others.
        scaled_below: usize,
        scaled_above: usize,
        /// If this is not 0, only finite sizes over this power of two count, as their excess.
        kept_exponent: usize,
        is_in_place: usize,
        pass: Pass,
        is_hermitian: i32,
    }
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
        host::spread_columns(Rescale::NAME, &to, Rescale::HOST_COST, |matrix, col| {
            // SAFETY: this task alone has the column.
            with_scalar!(to.scalar, T => unsafe { self.on_column::<T>(matrix, col) })
        })
    }

    fn launch(self) -> Result<()> {
        let Self { operation, from, to, is_hermitian } = self;
        let (scalar, all @ [rows, cols], count) = (to.scalar, to.shape(), to.count());
        let (pass, scales, [scaled_below, scaled_above], divisors, tolerance) = match operation {
            Operation::Measure(scales) => (Pass::Measure, Some(scales), all, to, 0.0),
            Operation::Normalise(scales) => (Pass::Normalise, Some(scales), all, to, 0.0),
            Operation::Restore(scales, band) => (Pass::Restore, Some(scales), band, to, 0.0),
            Operation::Divide(values, tolerance) => (Pass::Divide, None, all, values, tolerance),
        };
        let (kept_exponent, is_hermitian) =
            (scales.map_or(0, |own| own.kept_exponent as usize), is_hermitian.into());
        let problem = Problem {
            rows,
            cols,
            count,
            scaled_below,
            scaled_above,
            kept_exponent,
            pass,
            is_hermitian,
            is_in_place: from.is_same_as(&to).into(),
        };
        let scales = scales.map_or(to.memory, |scales| scales.runs.storage().memory);
        let (key, tolerance) = (
            Rescale { scalar, cols: Bucket::of(cols) },
            Coefficient::new(tolerance.into(), scalar.real()),
        );
        let arguments: Arguments =
            &[&problem, &Conj(from), &Conj(to), &scales, &divisors, &tolerance];
        to.device.launch(key, arguments, |Parameters { run, threads }| {
            let groups = (rows * cols.div_ceil(run) * count).div_ceil(threads);
            Grid::moving(groups, scalar, 2 * run * threads)
        })
    }

    /// # Safety
    /// This call alone uses the column of the target.
    unsafe fn on_column<T: Element + Storable<Computed = T>>(&self, matrix: usize, col: usize) {
        let top = if self.is_hermitian { col } else { 0 };
        let rows = top..self.to.rows();
        let [from, to] =
            [self.from, self.to].map(|v| Strided::<T>::of(&v, matrix, rows.clone(), col));
        let get = |row: usize| {
            // SAFETY: it is an element of the column.
            let value = unsafe { from.get(row - top) }.to_c64();
            if self.is_hermitian && row == col { value.re.into() } else { value }
        };
        // SAFETY: it is an element of the column.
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
