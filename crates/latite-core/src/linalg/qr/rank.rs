//! Whether the columns of A = Q·R are independent, as far as the precision can tell.
//!
//! Without pivoting, a dependence need not leave a small element on R's diagonal. So inverse iteration
//! finds the least singular value, σ. Each column is first scaled to a norm of 1, since neither the
//! rank nor the accuracy of a least-squares solution depends on its unit.
//!
//! Rounding in long sums can give a singular A a σ of many roundoffs, and a regular A can have a true
//! σ that small. Multiplying the singular vector by A itself tells the two apart.

use super::Qr;
use crate::linalg::blas::column_lengths;
use crate::linalg::common::*;
use crate::linalg::condition;

/// A σ up to this many unit roundoffs may be due to the rounding of A's own elements.
const MIN_SIGMA: f64 = 8.0;
/// The largest relative difference between the σ of A and that of its factors.
const MAX_DISAGREEMENT: f64 = 0.5;

/// Changes the status of each matrix that is ok but deficient. The matrices are not wide.
pub fn mark_deficient(a: View, qr: Qr, statuses: &mut [Status]) -> Result<()> {
    if a.is_empty() {
        return Ok(());
    }
    let (r, order, roundoff) = (qr.top(), a.cols(), a.scalar.unit_roundoff());
    let limit = f64::from(if r.scalar.is_double() { 1020 } else { 124 }).exp2();
    let weight = |length: f64| c64::from(length.recip().clamp(limit.recip(), limit));
    let weights = host_collect(column_lengths(r.upper().into())?.into_iter().map(weight))?;
    let (vectors, scaled) = (Scratch::like(&r, order, 1)?, Scratch::like(&r, order, order)?);
    let (vectors, scaled) = (vectors.view(), scaled.view());
    vectors.set_from_c64(&weights)?;
    let copy = Assembly::new([Fill::Keep, Fill::Copy, Fill::Copy], r, scaled);
    Assembly { weights: Some(vectors.repeated(order).transpose()), ..copy }.run()?;

    let smallest = SmallestTriplet::of(scaled.upper(), vectors)?;
    let confirmed = smallest.rayleigh_quotients(a, qr, &weights, vectors)?;
    let diagonals = scaled.diagonal().to_c64()?;
    for (matrix, status) in statuses.iter_mut().enumerate().filter(|(_, status)| status.is_ok()) {
        let sigma = smallest.sigmas[matrix];
        let agrees = (confirmed[matrix] - sigma).norm() < MAX_DISAGREEMENT * sigma;
        if !(agrees && sigma > MIN_SIGMA * roundoff) {
            let noise = roundoff * (a.rows() as f64).sqrt().max(MIN_SIGMA);
            let column = first_weak_column(&diagonals[matrix * order..][..order], noise);
            *status = Status::RankDeficient { column };
        }
    }
    Ok(())
}

/// The first column with a negligible diagonal element. The later elements reflect only that column's
/// rounding errors.
fn first_weak_column(diagonal: &[c64], noise: f64) -> usize {
    let least = diagonal.iter().map(|beta| beta.norm()).fold(1.0, f64::min);
    diagonal.iter().position(|beta| beta.norm() <= least.max(noise)).unwrap_or(0)
}

/// Each triangle's smallest singular value and its unit vectors: R·right = σ·left. An overflow leaves
/// a σ of 0 or NaN.
struct SmallestTriplet {
    sigmas: Vec<f64>,
    left: Vec<c64>,
    right: Vec<c64>,
}

impl SmallestTriplet {
    fn of(r: TriangularView, vectors: View) -> Result<Self> {
        let solve = |triangle: TriangularView, given: &[c64]| -> Result<(Vec<c64>, Vec<f64>)> {
            vectors.set_from_c64(given)?;
            triangle.solve(vectors)?;
            let mut images = vectors.to_c64()?;
            let normalise = |image: &mut [c64]| {
                let shrinking = image.iter().map(c64::norm_sqr).sum::<f64>().sqrt().recip();
                image.iter_mut().for_each(|element| *element *= shrinking);
                shrinking
            };
            let sigmas = host_collect(images.chunks_mut(vectors.rows()).map(normalise))?;
            Ok((images, sigmas))
        };
        let mut start = host_with_capacity(vectors.layout.elements())?;
        start
            .extend((0..vectors.count()).flat_map(|_| condition::arbitrary_vector(vectors.rows())));
        let (left, _) = solve(r.adjoint(), &solve(r, &start)?.0)?;
        let (right, sigmas) = solve(r, &left)?;
        Ok(Self { sigmas, left, right })
    }

    /// Computes leftᴴ·Qᴴ·A·right, with A's columns weighted. That equals a true σ of A, and is far
    /// less than a σ that rounding made.
    fn rayleigh_quotients(
        &self,
        a: View,
        qr: Qr,
        weights: &[c64],
        vectors: View,
    ) -> Result<Vec<c64>> {
        let order = a.cols();
        // Under this scale neither the vector nor its image leaves the range.
        let middle = |weights: &[c64]| {
            let roots = weights.iter().map(|weight| weight.re.powf(-0.25));
            roots.clone().fold(0.0, f64::max) * roots.fold(f64::INFINITY, f64::min)
        };
        let scales = host_collect(weights.chunks(order).map(middle))?;
        let element = |index: usize| self.right[index] * (weights[index] * scales[index / order]);
        vectors.set_from_c64(&host_collect((0..weights.len()).map(element))?)?;
        let images = Scratch::like(&a, a.rows(), 1)?;
        Product::assigning(a, vectors, images.view()).run()?;
        qr.multiply(true, images.view())?;
        let images = images.view().row_range(0..order).to_c64()?;
        let along_left = |matrix: usize| {
            let indices = matrix * order..(matrix + 1) * order;
            indices.map(|index| self.left[index].conj() * (images[index] / scales[matrix])).sum()
        };
        host_collect((0..a.count()).map(along_left))
    }
}
