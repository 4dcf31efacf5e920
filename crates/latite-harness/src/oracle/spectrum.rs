//! Judges eigenvalues, singular values and their vectors on the host.

use latite_core::base::{ScalarType, c64};
use latite_core::view::Transposition;

use super::{HostView, Sum, distance, length, probes, ratio, worst};

/// The product of some matrices with a vector.
fn chain_times(factors: &[&HostView], vector: &[Sum]) -> Vec<Sum> {
    factors.iter().rev().fold(vector.to_vec(), |vector, factor| factor.times(&vector))
}

/// ‖left − right‖₁ over `scale`, for two products.
pub fn difference_ratio(left: &[&HostView], right: &[&HostView], scale: f64) -> f64 {
    worst(probes(left[left.len() - 1].cols).iter().map(|probe| {
        ratio(
            distance(&chain_times(left, probe), &chain_times(right, probe)),
            scale * length(probe),
        )
    }))
}

/// n·eps
pub fn tolerance(scalar: ScalarType, a: &HostView) -> f64 {
    a.rows.max(a.cols).max(1) as f64 * scalar.unit_roundoff()
}

/// ‖Qᴴ·Q − I‖₁ over n·eps.
pub fn orthogonality_ratio(scalar: ScalarType, q: &HostView) -> f64 {
    let (adjoint, identity) =
        (q.clone().transposed(Transposition::Adjoint), HostView::identity(q.cols, q.cols));
    difference_ratio(&[&adjoint, q], &[&identity], tolerance(scalar, q))
}

/// The matrix of this shape whose diagonal is a column of values.
pub fn diagonal<'a>(values: &'a HostView, rows: usize, cols: usize) -> HostView<'a> {
    HostView::new(rows, cols, |index, _| values.at(index, 0)).banded([0, 0])
}

/// ‖A·V − U·Σ‖₁ over n·eps·‖A‖₁, where a column holds Σ's diagonal. For eigenvectors, U is V.
pub fn decomposition_ratio(
    scalar: ScalarType,
    a: &HostView,
    values: &HostView,
    [u, v]: [&HostView; 2],
) -> f64 {
    // Scaling leaves the ratio as it is, and keeps its sums in range.
    let largest = worst((0..values.rows).map(|index| values.at(index, 0).l1_norm()));
    let shrink = c64::from((-largest.log2().round()).clamp(-1000.0, 1000.0).exp2());
    let shrink = if largest > 0.0 { shrink } else { c64::ONE };
    let (a, values) = (a.clone().scaled(shrink), values.clone().scaled(shrink));
    // Below the least normal number, a value cannot have all its digits.
    let least = if scalar.is_double() { f64::MIN_POSITIVE } else { f32::MIN_POSITIVE.into() };
    let scale = tolerance(scalar, &a) * a.one_norm().max(least * shrink.re);
    difference_ratio(&[&a, v], &[u, &diagonal(&values, u.cols, v.cols)], scale)
}

/// Infinite unless the real values ascend, or else descend and are not negative.
pub fn order_ratio(values: &HostView, ascends: bool) -> f64 {
    let mut values = Vec::from_iter((0..values.rows).map(|index| values.at(index, 0).re));
    if !ascends {
        values.push(0.0);
        values.reverse();
    }
    if values.is_sorted() { 0.0 } else { f64::INFINITY }
}

/// How far a power sum of the values is from the trace of the product, over n·eps·‖·‖_F of each factor.
pub fn trace_ratio(
    scalar: ScalarType,
    values: &HostView,
    power: i32,
    [a, b]: [&HostView; 2],
) -> f64 {
    let (mut difference, one) = (Sum::default(), Sum::of(c64::ONE));
    let mut squares = [0.0; 2];
    for (row, col) in (0..a.cols).flat_map(|col| (0..a.rows).map(move |row| (row, col))) {
        let pair = [a.at(row, col), b.at(col, row)];
        difference.add_product(pair[0] * pair[1], &one);
        squares.iter_mut().zip(pair).for_each(|(sum, element)| *sum += element.norm_sqr());
    }
    (0..values.rows)
        .for_each(|index| difference.add_product(-values.at(index, 0).powi(power), &one));
    ratio(difference.value().norm(), tolerance(scalar, a) * (squares[0] * squares[1]).sqrt())
}
