//! Judges results on the host, with plain loops and compensated sums in `c64`.
//!
//! A result is multiplied by a few probe vectors, so a check costs far less than the routine did. A
//! vector of random signs meets every element, and unit vectors give single columns exactly.

pub(crate) mod functions;
pub(crate) mod spectrum;
pub(crate) mod values;

use std::ops::Range;
use std::sync::Arc;

use latite_core::base::{ScalarType, c64, f16};
use latite_core::view::{Transposition, Triangle};
use latite_device::threads;

use crate::random::mix;
pub use spectrum::{decomposition_ratio, orthogonality_ratio};

/// A right result's error is under this many times its scale, as in LAPACK's tests.
pub const ACCURACY_LIMIT: f64 = 30.0;

/// The rows that a task takes. Their cache lines stay loaded in either order of storage.
const ROWS_PER_TASK: usize = 64;
/// Matrices with fewer elements than this are not worth threads.
const THREADED_ELEMENTS: usize = 1 << 18;

/// A sum that carries its own rounding error along, and the sum of its terms' sizes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sum {
    rounded: c64,
    error: c64,
    pub size: f64,
}

impl Sum {
    pub fn of(value: c64) -> Self {
        Self { rounded: value, error: c64::ZERO, size: modulus(value) }
    }

    pub fn value(&self) -> c64 {
        self.rounded + self.error
    }

    /// Adds `factor · other`, by Knuth's error-free sum.
    #[inline]
    pub fn add_product(&mut self, factor: c64, other: &Self) {
        let term = factor * other.value();
        let total = self.rounded + term;
        let taken = total - self.rounded;
        self.error += (self.rounded - (total - taken)) + (term - taken);
        self.rounded = total;
        self.size += modulus(factor) * other.size;
    }
}

#[inline]
pub(crate) fn modulus(value: c64) -> f64 {
    if value.im == 0.0 { value.re.abs() } else { value.norm() }
}

/// The largest of some ratios. A NaN counts as infinite.
pub(crate) fn worst(ratios: impl IntoIterator<Item = f64>) -> f64 {
    ratios
        .into_iter()
        .map(|ratio| if ratio.is_nan() { f64::INFINITY } else { ratio })
        .fold(0.0, f64::max)
}

/// `error / scale`, where no error is right even at no scale.
pub(crate) fn ratio(error: f64, scale: f64) -> f64 {
    if error == 0.0 { 0.0 } else { error / scale }
}

/// The scale of the error of rounding a result of this size.
///
/// The limit allows for a long chain of roundings. In 16 bits that would hide real faults, and the
/// chains are in `f32`, so those types are held to a quarter of it.
pub(crate) fn rounding(scalar: ScalarType, size: f64) -> f64 {
    match scalar {
        ScalarType::F16 if size > 0.0 => size.max(f16::MIN_POSITIVE.into()) * tolerance(scalar),
        _ => size * tolerance(scalar),
    }
}

fn tolerance(scalar: ScalarType) -> f64 {
    scalar.unit_roundoff() / if scalar.is_half() { 4.0 } else { 1.0 }
}

/// Runs `task` for each index below `tasks`, on threads if `elements` are enough for that.
pub(crate) fn map_tasks<T: Send + Sync>(
    tasks: usize,
    elements: usize,
    task: impl Fn(usize) -> T + Sync,
) -> Vec<T> {
    if elements < THREADED_ELEMENTS {
        (0..tasks).map(task).collect()
    } else {
        threads::map(tasks, task)
    }
}

/// Runs `task` on each chunk of the indices below `length`, as [`map_tasks`] does.
pub(crate) fn map_chunks<T: Send + Sync>(
    length: usize,
    task: impl Fn(Range<usize>) -> T + Sync,
) -> Vec<T> {
    const CHUNK: usize = 1 << 16;
    map_tasks(length.div_ceil(CHUNK), length, |n| task(n * CHUNK..length.min((n + 1) * CHUNK)))
}

/// Every unit vector if they are few. Otherwise the first, the last, and a vector of random signs.
pub(crate) fn probes(length: usize) -> Vec<Vec<Sum>> {
    let vector =
        |element: &dyn Fn(usize) -> f64| (0..length).map(|i| Sum::of(element(i).into())).collect();
    let unit = |one: usize| vector(&|index| f64::from(index == one));
    match length {
        ..=3 => (0..length).map(unit).collect(),
        _ => vec![
            unit(0),
            unit(length - 1),
            vector(&|index| if mix(1, index) & 1 == 0 { 1.0 } else { -1.0 }),
        ],
    }
}

/// A probe's Euclidean length, by which the independent errors that it adds up grow.
pub(crate) fn length(probe: &[Sum]) -> f64 {
    probe.iter().map(|element| element.size).sum::<f64>().sqrt()
}

/// ‖first − second‖₁
pub(crate) fn distance(first: &[Sum], second: &[Sum]) -> f64 {
    first.iter().zip(second).map(|(first, second)| modulus(first.value() - second.value())).sum()
}

/// A matrix on the host, given by a function of row and column.
#[derive(Clone)]
pub struct HostView<'a> {
    pub(crate) rows: usize,
    pub(crate) cols: usize,
    /// The diagonals below and above the main one, outside which it is zero.
    pub(crate) bandwidths: [usize; 2],
    element: Arc<dyn Fn(usize, usize) -> c64 + Send + Sync + 'a>,
}

impl<'a> HostView<'a> {
    /// The matrix whose element (i, j) is `element(i, j)`.
    pub fn new(
        rows: usize,
        cols: usize,
        element: impl Fn(usize, usize) -> c64 + Send + Sync + 'a,
    ) -> Self {
        Self { rows, cols, bandwidths: [rows, cols], element: Arc::new(element) }
    }

    pub(crate) fn banded(self, bandwidths: [usize; 2]) -> Self {
        Self { bandwidths, ..self }
    }

    /// The most elements of a row that may be other than zero.
    pub(crate) fn width(&self) -> usize {
        self.cols.min(self.bandwidths[0] + self.bandwidths[1] + 1)
    }

    fn rows_of(&self, col: usize) -> Range<usize> {
        col.saturating_sub(self.bandwidths[1])..self.rows.min(col + self.bandwidths[0] + 1)
    }

    pub(crate) fn identity(rows: usize, cols: usize) -> Self {
        Self::new(rows, cols, |row, col| f64::from(row == col).into())
    }

    pub(crate) fn at(&self, row: usize, col: usize) -> c64 {
        if row > col + self.bandwidths[0] || col > row + self.bandwidths[1] {
            c64::ZERO
        } else {
            (self.element)(row, col)
        }
    }

    pub(crate) fn transposed(self, transposition: Transposition) -> Self {
        let (rows, cols, [below, above]) = (self.cols, self.rows, self.bandwidths);
        let transposed = match transposition {
            Transposition::None => return self,
            Transposition::Transpose => Self::new(rows, cols, move |row, col| self.at(col, row)),
            Transposition::Adjoint => {
                Self::new(rows, cols, move |row, col| self.at(col, row).conj())
            }
        };
        transposed.banded([above, below])
    }

    /// The block at the top left.
    pub(crate) fn corner(self, rows: usize, cols: usize) -> Self {
        Self { rows, cols, ..self }
    }

    /// Each element times a factor.
    pub fn scaled(self, factor: c64) -> Self {
        let bandwidths = self.bandwidths;
        Self::new(self.rows, self.cols, move |row, col| factor * self.at(row, col))
            .banded(bandwidths)
    }

    /// The symmetric or Hermitian matrix of which this one, which has no other diagonals, is a triangle.
    pub(crate) fn mirrored(self, is_hermitian: bool) -> Self {
        let [below, above] = self.bandwidths;
        assert!(below.min(above) == 0);
        let whole = Self::new(self.rows, self.cols, move |row, col| match row == col {
            true if is_hermitian => self.at(row, col).re.into(),
            _ if (row > col) == (above == 0) => self.at(row, col),
            _ if is_hermitian => self.at(col, row).conj(),
            _ => self.at(col, row),
        });
        whole.banded([below.max(above); 2])
    }

    /// Every element, column after column.
    pub(crate) fn elements(&self) -> impl Iterator<Item = c64> {
        (0..self.cols).flat_map(move |col| (0..self.rows).map(move |row| self.at(row, col)))
    }

    pub(crate) fn triangle(self, triangle: Triangle, has_unit_diagonal: bool) -> Self {
        let bandwidths = self.bandwidths;
        let cut = Self::new(self.rows, self.cols, move |row, col| match triangle {
            _ if row == col && has_unit_diagonal => c64::ONE,
            Triangle::Lower if row < col => c64::ZERO,
            Triangle::Upper if row > col => c64::ZERO,
            _ => self.at(row, col),
        });
        cut.banded(bandwidths)
    }

    pub(crate) fn times(&self, vector: &[Sum]) -> Vec<Sum> {
        let blocks = map_tasks(self.rows.div_ceil(ROWS_PER_TASK), self.rows * self.cols, |task| {
            let rows = task * ROWS_PER_TASK..self.rows.min((task + 1) * ROWS_PER_TASK);
            let mut sums = vec![Sum::default(); rows.len()];
            let met = rows.start.saturating_sub(self.bandwidths[0])
                ..self.cols.min(rows.end + self.bandwidths[1]);
            for (col, element) in
                met.map(|col| (col, &vector[col])).filter(|(_, element)| element.size != 0.0)
            {
                rows.clone()
                    .zip(&mut sums)
                    .for_each(|(row, sum)| sum.add_product(self.at(row, col), element));
            }
            sums
        });
        blocks.concat()
    }

    pub(crate) fn column_sums(&self) -> Vec<f64> {
        map_tasks(self.cols, self.rows * self.cols, |col| {
            let mut sum = Sum::default();
            self.rows_of(col).for_each(|row| {
                sum.add_product(modulus(self.at(row, col)).into(), &Sum::of(c64::ONE))
            });
            sum.value().re
        })
    }

    /// The largest sum of the moduli in a column.
    pub fn one_norm(&self) -> f64 {
        worst(self.column_sums())
    }
}

/// ‖b − A·x‖₁ over eps·‖A‖₁·‖x‖₁·max(1, n/1000), for the worst of the probes of X's columns.
pub fn solve_ratio(scalar: ScalarType, a: &HostView, x: &HostView, b: &HostView) -> f64 {
    if a.rows == 0 {
        return 0.0;
    }
    let (a_norm, x_norms) = (a.one_norm(), x.column_sums());
    if a_norm.is_finite() && x_norms.iter().all(|norm| norm.is_finite()) {
        return ratio_at_norms(scalar, [a, x, b], a_norm, &x_norms);
    }
    // A norm may have overflowed although its elements are finite. Scaling leaves the ratio as it is.
    let shrink = |norm: f64| c64::from(if norm.is_finite() { 1.0 } else { 0.5f64.powi(64) });
    let (a_scale, x_scale) = (shrink(a_norm), shrink(worst(x_norms)));
    let [a, x, b] = [(a, a_scale), (x, x_scale), (b, a_scale * x_scale)]
        .map(|(view, by)| view.clone().scaled(by));
    ratio_at_norms(scalar, [&a, &x, &b], a.one_norm(), &x.column_sums())
}

/// The [`solve_ratio`] of A·X = I.
pub(crate) fn inverse_ratio(scalar: ScalarType, a: &HostView, x: &HostView) -> f64 {
    solve_ratio(scalar, a, x, &HostView::identity(a.rows, a.cols))
}

fn ratio_at_norms(
    scalar: ScalarType,
    [a, x, b]: [&HostView; 3],
    a_norm: f64,
    x_norms: &[f64],
) -> f64 {
    let tolerance = tolerance(scalar) * (a.rows as f64 / 1000.0).max(1.0);
    worst(probes(x.cols).iter().map(|probe| {
        let probed = probe.iter().zip(x_norms).filter(|(element, _)| element.size != 0.0);
        let x_norm = probed.fold(0.0, |norm: f64, (_, column)| norm.hypot(*column));
        match distance(&a.times(&x.times(probe)), &b.times(probe)) {
            _ if !a_norm.is_finite() || !x_norm.is_finite() => f64::INFINITY,
            0.0 => 0.0,
            // In logarithms, no order of dividing can overflow or underflow on the way.
            error => (error.ln() - a_norm.ln() - x_norm.ln()).exp() / tolerance,
        }
    }))
}

/// ‖Aᴴ·(B − A·X)‖₁ over m·eps·‖Aᴴ‖₁·(‖A‖₁·‖X‖₁ + ‖B‖₁).
pub fn least_squares_ratio<'a>(
    scalar: ScalarType,
    a: &HostView<'a>,
    x: &HostView<'a>,
    b: &HostView<'a>,
) -> f64 {
    // Scaling leaves the ratio as it is, and keeps its products in range.
    let [of_a, of_b] =
        [a, b].map(|view| view.one_norm().clamp(1e-300, 1e300).log2().round().exp2());
    let shrunk = |view: &HostView<'a>, by: f64| view.clone().scaled(by.recip().into());
    let (a, b, x) = (shrunk(a, of_a), shrunk(b, of_b), shrunk(x, of_b).scaled(of_a.into()));
    let adjoint = a.clone().transposed(Transposition::Adjoint);
    let eps = a.rows.max(1) as f64 * scalar.unit_roundoff();
    let tolerance = eps * adjoint.one_norm() * (a.one_norm() * x.one_norm() + b.one_norm());
    worst(probes(b.cols).iter().map(|probe| {
        let [fitted, given] = [a.times(&x.times(probe)), b.times(probe)].map(|y| adjoint.times(&y));
        ratio(distance(&fitted, &given), tolerance * length(probe))
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_keeps_what_rounding_would_lose() {
        let mut sum = Sum::default();
        [1e16, 1.0, -1e16, 1.0]
            .iter()
            .for_each(|&term| sum.add_product(term.into(), &Sum::of(c64::ONE)));
        assert_eq!(sum.value(), c64::from(2.0));
    }

    #[test]
    fn no_scale_hides_a_wrong_solution() {
        let ratio = |a: f64, x: f64, b: f64| {
            let [a, x, b] = [(a, 2), (x, 1), (b, 1)]
                .map(|(value, cols)| HostView::new(2, cols, move |_, _| value.into()));
            solve_ratio(ScalarType::F64, &a, &x, &b)
        };
        assert!(
            ratio(1e308, 1e-8, 2e300) < ACCURACY_LIMIT
                && ratio(1e-8, 1e308, 2e300) < ACCURACY_LIMIT
        );
        for (a, x, b) in [
            (1e308, 2e-8, 2e300),
            (1e-8, 1e308, 1e300),
            (1e300, 0.0, 1e-300),
            (f64::INFINITY, 0.0, 0.0),
        ] {
            assert!(ratio(a, x, b) > ACCURACY_LIMIT, "{a} {x} {b}");
        }
    }

    #[test]
    fn one_wrong_element_of_a_solution_is_seen_wherever_it_is() {
        let a = HostView::new(9, 9, |row, col| f64::from(row == col).into());
        let b = HostView::new(9, 7, |row, col| ((row + col) as f64).into());
        assert_eq!(solve_ratio(ScalarType::F64, &a, &b, &b), 0.0);
        for (index, fault) in (0..63).zip([1e-10, f64::NAN].into_iter().cycle()) {
            let spoilt =
                |row, col| b.at(row, col) + if row + 9 * col == index { fault } else { 0.0 };
            assert!(
                solve_ratio(ScalarType::F64, &a, &HostView::new(9, 7, spoilt), &b) > ACCURACY_LIMIT
            );
        }
    }
}
