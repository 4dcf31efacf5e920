//! Reduces each matrix's diagonal or singular values to a status, a rank or a determinant.

use super::determinant::Determinant;
use crate::kernels::common::*;

kernel_family! {
    pub struct Summarise { scalar: ScalarType, is_long: bool }
    name = "summary";
    parameters {
        /// The threads that share a matrix.
        ways = [1, 4, 8, 16, 32, 64, 128, 256],
        threads = [4, 8, 16, 32, 64, 128, 256],
    }
    model = |key, _| halving_from(256).map(|threads| Parameters { ways: if key.is_long { threads } else { 4 }, threads });
    entry = "summary";
    text = [ELEMENT, DIVISOR, Operation::TEXT, kernel_file!("summary.cl")];
    defines = |_, point| { WAYS: point.ways };
    local_bytes = |key, point| point.threads * (key.scalar.size() + size_of::<i32>());
    rule = |_, point| require(point.ways <= point.threads, "a matrix has more threads than a work-group");
    host_cost = 64;
}

/// What is found, with a 1×1 view for each matrix to put it in.
#[derive(Clone, Copy)]
pub enum Summary<'a> {
    /// The code that [`Statuses`] has for these pivots.
    PivotStatus(View<'a>),
    /// The code for a Cholesky factor's diagonal.
    RootStatus(View<'a>),
    /// The code of values that may be anything finite.
    FiniteStatus(View<'a>),
    /// How many values exceed this many times the first.
    Rank(f64, View<'a>),
    /// The determinant, from U's diagonal and these interchanges.
    Determinant(PerMatrix<'a>, View<'a>),
    /// The determinant as a sign and the logarithm of a modulus.
    LogDeterminant(PerMatrix<'a>, [View<'a>; 2]),
}

c_enum! {
    enum Operation { PivotStatus, RootStatus, FiniteStatus, Rank, Determinant, LogDeterminant }
}

impl Summary<'_> {
    /// Enqueues the summary of each column, which has under 2³⁰ elements.
    pub fn of(self, column: View) -> Result<()> {
        if column.count() == 0 {
            return Ok(());
        }
        if !column.device.is_host() {
            return self.launch(column);
        }
        let work = column.rows().saturating_mul(Summarise::HOST_COST);
        host::spread_whole(Summarise::NAME, &column, work, |matrix| {
            // SAFETY: this task alone has the matrix.
            with_scalar!(column.scalar, T => unsafe { self.on_host::<T>(column, matrix) })
        })
    }

    fn launch(self, column: View) -> Result<()> {
        let (operation, pivots, tolerance, [result, logarithm]) = match self {
            Self::PivotStatus(to) => (Operation::PivotStatus, None, 0.0, [to; 2]),
            Self::RootStatus(to) => (Operation::RootStatus, None, 0.0, [to; 2]),
            Self::FiniteStatus(to) => (Operation::FiniteStatus, None, 0.0, [to; 2]),
            Self::Rank(tolerance, to) => (Operation::Rank, None, tolerance, [to; 2]),
            Self::Determinant(pivots, to) => (Operation::Determinant, Some(pivots), 0.0, [to; 2]),
            Self::LogDeterminant(pivots, to) => (Operation::LogDeterminant, Some(pivots), 0.0, to),
        };
        let (device, scalar, length, count) =
            (column.device, column.scalar, column.rows(), column.count());
        let pivots = pivots.unwrap_or(PerMatrix::under(result));
        let tolerance = Coefficient::new(tolerance.into(), scalar.real());
        let key = Summarise { scalar, is_long: Bucket::of(length).size() > 128 };
        let (column, values) = (Conj(column), Conj(result));
        let arguments: Arguments = &[
            &operation,
            &length,
            &count,
            &column,
            &pivots,
            &tolerance,
            &result.memory,
            &values,
            &logarithm,
        ];
        device.launch(key, arguments, |point| {
            let matrices = point.threads / point.ways;
            Grid::moving(count.div_ceil(matrices), scalar, 8 * length * matrices)
        })
    }

    /// # Safety
    /// This call alone writes the matrix's results.
    unsafe fn on_host<T: Storable>(self, column: View, matrix: usize) {
        let conjugate = |view: View, value: c64| value.conjugate_if(view.is_conjugated);
        // SAFETY: it is an element of the column.
        let value =
            |row| conjugate(column, unsafe { *column.address::<T>(matrix, row, 0) }.to_c64());
        let values = (0..column.rows()).map(value);
        let determinant = |pivots: PerMatrix| {
            // SAFETY: the matrix has a run of pivots, which nothing writes.
            Determinant::of(values.clone(), unsafe { &*pivots.on_host::<i32>(matrix) })
        };
        // SAFETY: each result has an element for the matrix.
        unsafe {
            let set_integer = |to: View, value| *to.address(matrix, 0, 0) = value;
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
