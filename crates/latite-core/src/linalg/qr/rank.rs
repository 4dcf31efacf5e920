//! Whether the columns of A = Q·R are independent, as far as the precision can tell.
//!
//! Without pivoting, a dependence need not leave a small element on R's diagonal. So inverse iteration
//! finds the least singular value, σ. Each column is first scaled to a norm of 1, since neither the
//! rank nor the accuracy of a least-squares solution depends on its unit.
//!
//! Long sums can leave a σ of many roundoffs where A has none, and A can really have one that small.
//! To tell which, A itself multiplies the singular vector.

use super::Reflectors;
use crate::base::{Result, Status, c64, host_collect, host_with_capacity};
use crate::kernels::elementwise::assemble::{Assembly, Fill};
use crate::kernels::gemm::Product;
use crate::linalg::blas::{column_lengths, solve_triangular};
use crate::linalg::condition;
use crate::view::{Scratch, TriangularView, View};

/// In unit roundoffs, a σ that the rounding of A's own elements can make or hide.
const MIN_SIGMA: f64 = 8.0;
/// The share of σ by which A may disagree with its factors.
const MAX_DISAGREEMENT: f64 = 0.5;

/// Marks those of the sound `statuses` whose matrix, which is not wide, is deficient.
pub fn mark_deficient(a: View, qr: Reflectors, statuses: &mut [Status]) -> Result<()> {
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

    let weakest = Weakest::of(scaled.upper(), vectors)?;
    let confirmed = weakest.as_seen_by(a, qr, &weights, vectors)?;
    let diagonals = scaled.diagonal().to_c64()?;
    for (matrix, status) in statuses.iter_mut().enumerate().filter(|(_, status)| status.is_ok()) {
        let sigma = weakest.sigmas[matrix];
        let agrees = (confirmed[matrix] - sigma).norm() < MAX_DISAGREEMENT * sigma;
        if !(agrees && sigma > MIN_SIGMA * roundoff) {
            let noise = roundoff * (a.rows() as f64).sqrt().max(MIN_SIGMA);
            let column = first_weak_column(&diagonals[matrix * order..][..order], noise);
            *status = Status::RankDeficient { column };
        }
    }
    Ok(())
}

/// After one dependent column, the later ones are measured against its noise. So the first counts.
fn first_weak_column(diagonal: &[c64], noise: f64) -> usize {
    let least = diagonal.iter().map(|beta| beta.norm()).fold(1.0, f64::min);
    diagonal.iter().position(|beta| beta.norm() <= least.max(noise)).unwrap_or(0)
}

/// For each triangle, unit vectors for which R·right = σ·left. An overflow leaves a σ of 0 or NaN.
struct Weakest {
    sigmas: Vec<f64>,
    left: Vec<c64>,
    right: Vec<c64>,
}

impl Weakest {
    fn of(r: TriangularView, vectors: View) -> Result<Self> {
        let solve = |triangle, given: &[c64]| -> Result<(Vec<c64>, Vec<f64>)> {
            vectors.set_from_c64(given)?;
            solve_triangular(c64::ONE, triangle, vectors)?;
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

    /// leftᴴ·Qᴴ·A·right, with A's columns weighted. It is σ if that is A's own, and far less if not.
    fn as_seen_by(
        &self,
        a: View,
        qr: Reflectors,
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
        let element = |cell: usize| self.right[cell] * (weights[cell] * scales[cell / order]);
        vectors.set_from_c64(&host_collect((0..weights.len()).map(element))?)?;
        let images = Scratch::like(&a, a.rows(), 1)?;
        Product::assigning(a, vectors, images.view()).run()?;
        qr.on(true, images.view())?.run()?;
        let images = images.view().row_range(0..order).to_c64()?;
        let along_left = |matrix: usize| {
            let cells = matrix * order..(matrix + 1) * order;
            cells.map(|cell| self.left[cell].conj() * (images[cell] / scales[matrix])).sum()
        };
        host_collect((0..a.count()).map(along_left))
    }
}
