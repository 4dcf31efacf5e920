//! Judges eigenvalues and singular values that come without their vectors, one by one.
//!
//! The matrix is reduced by unblocked Householder reflections in double precision, with no code of
//! the library's own solvers. That takes O(n³) time, unlike the oracle's other tests.

use std::ops::SubAssign;
use std::sync::{Mutex, MutexGuard};

use latite_core::base::{Result, ScalarType, c64, host_collect};
use num_complex::ComplexFloat;

use super::spectrum::{tolerance, trace_ratio};
use super::{HostView, map_tasks, ratio, worst};

/// Threads take the columns of a matrix in this many shares.
const SHARES: usize = 32;

/// The largest distance of an eigenvalue of the Hermitian A from the one of its rank, as Sturm counts
/// locate that, over n·eps·‖A‖₂. The values are to ascend.
pub fn hermitian_ratio(scalar: ScalarType, a: &HostView, values: &HostView) -> f64 {
    let reduce = if scalar.is_complex() { tridiagonal::<c64> } else { tridiagonal::<f64> };
    or_infinite(reduce(a).map(|t| t.ratio(values, |index| index, tolerance(scalar, a))))
}

/// The largest distance of a singular value from the one of its rank, as Sturm counts locate that,
/// over n·eps·‖A‖₂. The values are to descend.
pub fn singular_ratio(scalar: ScalarType, a: &HostView, values: &HostView) -> f64 {
    let reduce = if scalar.is_complex() { golub_kahan::<c64> } else { golub_kahan::<f64> };
    let rank = |t: &Tridiagonal, index| t.diagonal.len() - 1 - index;
    or_infinite(reduce(a).map(|t| t.ratio(values, |index| rank(&t, index), tolerance(scalar, a))))
}

/// The largest backward error of an eigenvalue of a general A, σ_min(A − λ·I), over n·eps·‖A‖_F.
///
/// An eigenvalue itself may be ill-conditioned, so no stricter test of it is sound. A value that is
/// repeated in place of another has no backward error, so the first two power sums are judged too.
pub fn general_ratio(scalar: ScalarType, a: &HostView, values: &HostView) -> f64 {
    let n = a.rows;
    let backward_error = || {
        let columns = Columns::<c64>::new(a)?;
        let frobenius = norm(&Vec::from_iter((0..n).map(|col| norm(&columns.at(col)))));
        let h = columns.into_hessenberg();
        let errors = map_tasks(n, n * n * n, |i| smallest_singular_value(&h, values.at(i, 0)));
        let error = worst(errors.into_iter().collect::<Result<Vec<_>>>()?);
        Ok(ratio(error, tolerance(scalar, a) * frobenius))
    };
    let sums = [(1, &HostView::identity(n, n)), (2, a)]
        .map(|(power, b)| trace_ratio(scalar, values, power, [a, b]));
    worst(sums.into_iter().chain([or_infinite(backward_error())]))
}

fn or_infinite(ratio: Result<f64>) -> f64 {
    ratio.unwrap_or_else(|error| {
        tracing::warn!("the values could not be judged: {error}");
        f64::INFINITY
    })
}

/// `f64` or `c64`. Real matrices are reduced several times faster in their own type.
trait Number: ComplexFloat<Real = f64> + From<f64> + SubAssign + Send + Sync {
    fn from_c64(value: c64) -> Self;
}

impl Number for f64 {
    fn from_c64(value: c64) -> Self {
        value.re
    }
}

impl Number for c64 {
    fn from_c64(value: c64) -> Self {
        value
    }
}

fn norm<T: Number>(x: &[T]) -> f64 {
    x.iter().fold(0.0, |norm, x| x.abs().hypot(norm))
}

fn dot<T: Number>(x: &[T], y: &[T]) -> T {
    // Independent sums let the additions overlap.
    let mut sums = [T::zero(); 8];
    for (x, y) in x.chunks(8).zip(y.chunks(8)) {
        sums.iter_mut().zip(x).zip(y).for_each(|((sum, x), y)| *sum = *sum + x.conj() * *y);
    }
    sums.into_iter().fold(T::zero(), |total, sum| total + sum)
}

/// y −= factor·x
fn subtract<T: Number>(y: &mut [T], factor: T, x: &[T]) {
    y.iter_mut().zip(x).for_each(|(y, x)| *y -= factor * *x);
}

/// The v for which I − v·vᴴ zeroes all of `x` but its first element.
fn reflector<T: Number>(mut x: Vec<T>) -> Vec<T> {
    let length = norm(&x);
    if length > 0.0 {
        let first = x[0].abs();
        let sign = if first > 0.0 { x[0] / first.into() } else { T::one() };
        x[0] = x[0] + sign * length.into();
        let scale: T = (length * (length + first)).sqrt().recip().into();
        x.iter_mut().for_each(|x| *x = *x * scale);
    }
    x
}

/// A dense matrix whose columns can be changed by different threads.
struct Columns<T>(Vec<Mutex<Vec<T>>>);

impl<T: Number> Columns<T> {
    fn new(a: &HostView) -> Result<Self> {
        let column = |col| host_collect((0..a.rows).map(|row| T::from_c64(a.at(row, col))));
        (0..a.cols).map(|col| column(col).map(Mutex::new)).collect::<Result<_>>().map(Self)
    }

    fn at(&self, col: usize) -> MutexGuard<'_, Vec<T>> {
        self.0[col].lock().expect("no task panics")
    }

    /// Runs `task` on each column from `first` on. It may subtract from a vector as long as a column,
    /// and the sum of all that was subtracted is returned.
    fn sum_over(&self, first: usize, task: impl Fn(usize, &mut [T]) + Sync) -> Vec<T> {
        let (cols, mut sum) = (self.0.len() - first, vec![T::zero(); self.at(0).len()]);
        let shares = SHARES.min(cols.div_ceil(SHARES));
        let negated_parts = map_tasks(shares, sum.len() * cols, |share| {
            let mut part = sum.clone();
            (first + share..self.0.len()).step_by(shares).for_each(|col| task(col, &mut part));
            part
        });
        negated_parts.iter().for_each(|part| subtract(&mut sum, T::one(), part));
        sum
    }

    /// Multiplies the block from (`row`, `col`) on by I − v·vᴴ, from the left.
    fn reflect_left(&self, v: &[T], row: usize, col: usize) {
        self.sum_over(col, |j, _| {
            let column = &mut self.at(j)[row..];
            subtract(column, dot(v, column), v);
        });
    }

    /// Multiplies the block from (`row`, `col`) on by I − v·vᴴ, from the right.
    fn reflect_right(&self, v: &[T], row: usize, col: usize) {
        let product =
            self.sum_over(col, |j, sum| subtract(&mut sum[row..], v[j - col], &self.at(j)[row..]));
        self.sum_over(col, |j, _| {
            subtract(&mut self.at(j)[row..], v[j - col].conj(), &product[row..]);
        });
    }

    /// The columns of a similar Hessenberg matrix.
    fn into_hessenberg(self) -> Vec<Vec<T>> {
        for k in 0..self.0.len().saturating_sub(2) {
            let v = reflector(self.at(k)[k + 1..].to_vec());
            self.reflect_left(&v, k + 1, k);
            self.reflect_right(&v, 0, k + 1);
        }
        self.0.into_iter().map(|column| column.into_inner().expect("no task panics")).collect()
    }
}

/// A real symmetric tridiagonal matrix.
struct Tridiagonal {
    diagonal: Vec<f64>,
    /// For each row, the modulus of the element left of the diagonal. The first is zero.
    beside: Vec<f64>,
}

/// A tridiagonal matrix with the eigenvalues of the Hermitian A, of which the lower triangle is used.
///
/// A step's update A −= v·wᴴ + w·vᴴ is made in the next step's pass over the columns, since the time
/// goes into those passes.
fn tridiagonal<T: Number>(a: &HostView) -> Result<Tridiagonal> {
    let (columns, zeros) = (Columns::<T>::new(a)?, vec![T::zero(); a.rows]);
    let (mut diagonal, mut beside) = (Vec::new(), vec![0.0]);
    let (mut v, mut w) = (zeros.clone(), zeros.clone());
    for k in 0..a.rows {
        let updated = |j: usize| {
            let mut column = columns.at(j);
            subtract(&mut column[j..], w[j].conj(), &v[j..]);
            subtract(&mut column[j..], v[j].conj(), &w[j..]);
            column
        };
        let pivot_column = updated(k)[k..].to_vec();
        diagonal.push(pivot_column[0].re());
        beside.push(norm(&pivot_column[1..]));
        let next = [&zeros[..=k], &reflector(pivot_column[1..].to_vec())].concat();
        let mut product = columns.sum_over(k + 1, |j, negated| {
            let column = updated(j);
            subtract(&mut negated[j..], next[j], &column[j..]);
            negated[j] -= dot(&column[j + 1..], &next[j + 1..]);
        });
        let half = dot(&next, &product) * 0.5.into();
        subtract(&mut product, half, &next);
        (v, w) = (next, product);
    }
    Ok(Tridiagonal { diagonal, beside })
}

/// The Golub–Kahan form of A's bidiagonal: its eigenvalues are ±σ, with one more zero if A is wide.
fn golub_kahan<T: Number>(a: &HostView) -> Result<Tridiagonal> {
    let (columns, mut beside) = (Columns::<T>::new(a)?, vec![0.0]);
    for k in 0..a.rows.min(a.cols) {
        let column = columns.at(k)[k..].to_vec();
        beside.push(norm(&column));
        if k + 1 < a.cols {
            columns.reflect_left(&reflector(column), k, k + 1);
            let row = Vec::from_iter((k + 1..a.cols).map(|col| columns.at(col)[k].conj()));
            beside.push(norm(&row));
            columns.reflect_right(&reflector(row), k + 1, k + 1);
        }
    }
    Ok(Tridiagonal { diagonal: vec![0.0; beside.len()], beside })
}

impl Tridiagonal {
    /// The Sturm count: the negative pivots of T − shift·I, which are its eigenvalues below `shift`.
    fn count_below(&self, shift: f64) -> usize {
        let mut pivot = 1.0;
        let is_negative = |(diagonal, beside): &(&f64, &f64)| {
            pivot = *diagonal - shift - *beside * *beside / pivot;
            if pivot == 0.0 {
                pivot = f64::MIN_POSITIVE;
            }
            pivot < 0.0
        };
        self.diagonal.iter().zip(&self.beside).filter(is_negative).count()
    }

    /// The eigenvalue that has `rank` others below it, by bisection.
    fn eigenvalue(&self, rank: usize) -> f64 {
        let bound = 3.0 * worst(self.diagonal.iter().chain(&self.beside).map(|x| x.abs()));
        let (mut low, mut high) = (-bound, bound);
        for _ in 0..f64::MANTISSA_DIGITS + 4 {
            let middle = low.midpoint(high);
            *if self.count_below(middle) > rank { &mut high } else { &mut low } = middle;
        }
        low.midpoint(high)
    }

    /// The largest distance of a value from the eigenvalue of its `rank`, over `tolerance`·‖T‖₂.
    fn ratio(
        &self,
        values: &HostView,
        rank: impl Fn(usize) -> usize + Sync,
        tolerance: f64,
    ) -> f64 {
        let n = values.rows;
        let exact = map_tasks(n, n * n, |index| self.eigenvalue(rank(index)));
        let errors = exact.iter().enumerate().map(|(i, exact)| (values.at(i, 0) - exact).norm());
        ratio(worst(errors), tolerance * worst(exact.iter().map(|exact| exact.abs())))
    }
}

/// A close upper bound on σ_min(H − shift·I), where `h` holds the columns of a Hessenberg matrix.
fn smallest_singular_value(h: &[Vec<c64>], shift: c64) -> Result<f64> {
    // Rotations of the rows make it a triangle R, column by column.
    let (mut r, mut rotations) = (Vec::new(), Vec::<[c64; 2]>::new());
    for (k, column) in h.iter().enumerate() {
        let mut column = host_collect((0..k + 2).map(|i| *column.get(i).unwrap_or(&c64::ZERO)))?;
        column[k] -= shift;
        for (i, [c, s]) in rotations.iter().enumerate() {
            let (x, y) = (column[i], column[i + 1]);
            (column[i], column[i + 1]) = (c.conj() * x + s.conj() * y, c * y - s * x);
        }
        let length = norm(&column[k..]);
        if length == 0.0 {
            return Ok(0.0);
        }
        rotations.push([column[k] / length, column[k + 1] / length]);
        column[k] = length.into();
        r.push(column);
    }
    // One step of inverse iteration: solve Rᴴ·y = (1, 1, …), and then R·x = y.
    let mut y = Vec::new();
    for (k, column) in r.iter().enumerate() {
        y.push((1.0 - dot(&column[..k], &y)) / column[k].re);
    }
    let (length, mut x) = (norm(&y), y);
    for (k, column) in r.iter().enumerate().rev() {
        x[k] /= column[k].re;
        let solved = x[k];
        subtract(&mut x[..k], solved, column);
    }
    Ok(length / norm(&x))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::ACCURACY_LIMIT;

    type Judge = fn(ScalarType, &HostView, &HostView) -> f64;

    /// A dense matrix H·diag(values)·H, where H reflects in a fixed complex direction.
    fn with_values(values: &[f64]) -> HostView<'_> {
        let n = values.len();
        let v = reflector(Vec::from_iter((0..n).map(|i| c64::new(1.0, i as f64))));
        let h = move |i: usize, j: usize| f64::from(i == j) - v[i] * v[j].conj();
        HostView::new(n, n, move |i, j| (0..n).map(|k| h(i, k) * values[k] * h(k, j)).sum())
    }

    fn column(values: &[f64]) -> HostView<'_> {
        HostView::new(values.len(), 1, |row, _| values[row].into())
    }

    /// 1, 5, 6 have the sum and the sum of squares of 2, 3, 7. The pair 7, 1 has the squares of 5, 5.
    #[test]
    fn a_spectrum_with_the_right_power_sums_and_wrong_values_fails() {
        let (right, wrong) = ([0.5, 1.0, 5.0, 6.0, 9.0], [0.5, 2.0, 3.0, 7.0, 9.0]);
        let cases: [(Judge, _, _); 3] = [
            (hermitian_ratio, right, wrong),
            (general_ratio, right, wrong),
            (singular_ratio, [9.0, 7.0, 1.0, 0.5, 0.0], [9.0, 5.0, 5.0, 0.5, 0.0]),
        ];
        for (judge, right, wrong) in cases {
            let a = with_values(&right);
            assert!(trace_ratio(ScalarType::C64, &column(&wrong), 2, [&a, &a]) < ACCURACY_LIMIT);
            assert!(judge(ScalarType::C64, &a, &column(&right)) < ACCURACY_LIMIT);
            assert!(judge(ScalarType::C64, &a, &column(&wrong)) > 1e10);
        }
    }

    #[test]
    fn one_value_that_is_slightly_wrong_missing_or_no_number_fails() {
        let ascending = Vec::from_iter((1..=40).map(f64::from));
        let descending = Vec::from_iter(ascending.iter().rev().copied());
        let cases: [(Judge, _); 3] = [
            (hermitian_ratio, &ascending),
            (general_ratio, &ascending),
            (singular_ratio, &descending),
        ];
        for (judge, right) in cases {
            let a = with_values(right);
            assert!(judge(ScalarType::C64, &a, &column(right)) < ACCURACY_LIMIT);
            for index in [0, 17, 39] {
                for value in [right[index] + 1e-10, right[index ^ 1], f64::NAN] {
                    let mut wrong = right.clone();
                    wrong[index] = value;
                    assert!(judge(ScalarType::C64, &a, &column(&wrong)) > ACCURACY_LIMIT);
                }
            }
        }
    }
}
