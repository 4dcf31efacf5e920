//! Judges functions of a matrix on the host.

use latite_core::base::{ScalarType, c64};

use super::spectrum::tolerance;
use super::{HostView, Sum, distance, length, probes, ratio, worst};

/// Definiteness is judged on a leading block of at most this order.
const MAX_FACTORED: usize = 256;

/// The matrix [left right].
pub fn joined<'a>(left: HostView<'a>, right: HostView<'a>) -> HostView<'a> {
    HostView::new(left.rows, left.cols + right.cols, move |row, col| {
        match col.checked_sub(left.cols) {
            None => left.at(row, col),
            Some(col) => right.at(row, col),
        }
    })
}

/// ‖X − exp(A)‖₁ over n·eps·‖X‖₁, by Taylor's series on each probe.
///
/// The series is taken in steps over which a random A grows by little, so that little cancels.
pub fn exponential_ratio(scalar: ScalarType, a: &HostView, x: &HostView) -> f64 {
    let squares: f64 = a.elements().map(|element| element.norm_sqr()).sum();
    let steps = (squares / a.rows.max(1) as f64).sqrt().ceil().clamp(1.0, 4.0);
    let scale = tolerance(scalar, a) * x.one_norm();
    worst(probes(a.cols).iter().map(|probe| {
        let exact = (0..steps as usize).fold(probe.clone(), |start, _| series(a, steps, start));
        ratio(distance(&x.times(probe), &exact), scale * length(probe))
    }))
}

/// exp(A / `steps`) times a vector.
fn series(a: &HostView, steps: f64, start: Vec<Sum>) -> Vec<Sum> {
    let (mut sums, mut term) = (start.clone(), start);
    let size = |vector: &[Sum]| vector.iter().map(|element| element.value().l1_norm()).sum::<f64>();
    for power in 1.. {
        let divisor = steps * f64::from(power);
        term = a.times(&term).iter().map(|element| Sum::of(element.value() / divisor)).collect();
        sums.iter_mut().zip(&term).for_each(|(sum, element)| sum.add_product(c64::ONE, element));
        // This also ends a series that has come to NaN.
        if size(&term).partial_cmp(&(1e-18 * size(&sums))).is_none_or(|order| order.is_le()) {
            break;
        }
    }
    sums
}

/// Whether the matrix is exactly Hermitian, and Cholesky succeeds once its diagonal gains `shift`.
pub fn is_semidefinite(a: &HostView, shift: f64) -> bool {
    let is_hermitian =
        (0..a.cols).all(|col| (col..a.rows).all(|row| a.at(row, col) == a.at(col, row).conj()));
    let mut rows: Vec<Vec<c64>> = Vec::new();
    is_hermitian
        && (0..a.rows.min(MAX_FACTORED)).all(|row| {
            let mut own: Vec<c64> = Vec::new();
            for (col, earlier) in rows.iter().enumerate() {
                let known: c64 =
                    own.iter().zip(earlier).map(|(left, right)| left * right.conj()).sum();
                own.push(if earlier[col] == c64::ZERO {
                    c64::ZERO
                } else {
                    (a.at(row, col) - known) / earlier[col]
                });
            }
            let pivot = a.at(row, row).re + shift - own.iter().map(c64::norm_sqr).sum::<f64>();
            own.push(pivot.sqrt().into());
            rows.push(own);
            pivot >= 0.0
        })
}
