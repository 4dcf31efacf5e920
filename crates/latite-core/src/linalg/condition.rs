//! Estimates ‖A⁻¹‖₁ from a few solves, by Hager's method with Higham's safeguards.
//!
//! ‖A⁻¹·x‖₁ is convex in x, so over ‖x‖₁ = 1 it is largest at a unit vector. A solve with Aᴴ gives
//! its gradient, whose largest component names the unit vector to try next. Every value met on the
//! way is a lower bound, and the last is seldom under a third of the norm. All matrices of a batch
//! iterate in lockstep.

use std::iter::repeat_n;

use super::common::*;

const MAX_UNIT_VECTORS: usize = 4;

/// Solves in place with a factored batch.
pub struct System<'a> {
    pub solve: &'a dyn Fn(View) -> Result<()>,
    pub solve_adjoint: &'a dyn Fn(View) -> Result<()>,
}

/// The reciprocal condition number of each factored matrix, or 0 where `info` reports a failure.
pub fn estimate(
    factors: View,
    one_norms: &[f64],
    infos: &[i32],
    system: System,
) -> Result<Vec<f64>> {
    let (order, count) = (factors.rows(), factors.count());
    if factors.is_empty() {
        return host_collect(repeat_n(1.0, count));
    }
    let scratch = Scratch::like(&factors, order, 1)?;
    let vectors = scratch.view();
    // At this size, neither a vector nor its image overflows or underflows just because A is huge or tiny.
    let scales = host_collect(one_norms.iter().map(|norm| norm.sqrt()))?;
    let apply = |solve: &dyn Fn(View) -> Result<()>, component: &dyn Fn(usize, usize) -> c64| {
        let scaled = |index| component(index / order, index % order) * scales[index / order];
        vectors.set_from_c64(&host_collect((0..count * order).map(scaled))?)?;
        solve(vectors)?;
        vectors.to_c64()
    };

    let mut bounds = host_zeros::<f64>(count)?;
    // Raises the bounds from the images of vectors whose 1-norm is `length`, and returns whether any
    // rose.
    let mut raise_bounds = |images: &[c64], length: f64| {
        let mut has_risen = false;
        for (bound, image) in bounds.iter_mut().zip(images.chunks(order)) {
            let growth = image.iter().map(|value| value.norm()).sum::<f64>() / length;
            let growth = if growth.is_nan() { f64::INFINITY } else { growth };
            has_risen |= growth > *bound;
            *bound = growth.max(*bound);
        }
        has_risen
    };

    let mut images = apply(system.solve, &|_, _| c64::ONE)?;
    raise_bounds(&images, order as f64);
    for _ in 0..MAX_UNIT_VECTORS {
        let gradients =
            apply(system.solve_adjoint, &|matrix, row| sign(images[matrix * order + row]))?;
        let steepest = host_collect(gradients.chunks(order).map(position_of_largest))?;
        images = apply(system.solve, &|matrix, row| f64::from(row == steepest[matrix]).into())?;
        if !raise_bounds(&images, 1.0) {
            break;
        }
    }
    // The matrices that defeat the gradient ascent are caught by a vector that alternates and grows.
    let ramp = |row: usize| 1.0 + row as f64 / (order - 1).max(1) as f64;
    let alternating =
        |_, row: usize| c64::from(if row.is_multiple_of(2) { ramp(row) } else { -ramp(row) });
    raise_bounds(&apply(system.solve, &alternating)?, (0..order).map(ramp).sum());

    let reciprocal = |matrix: usize| {
        let condition = bounds[matrix] * scales[matrix];
        if infos[matrix] == 0 && condition > 0.0 { condition.recip() } else { 0.0 }
    };
    host_collect((0..count).map(reciprocal))
}

/// A vector that is the same on every call, and lies in a matrix's range or null space only by
/// chance.
pub fn arbitrary_vector(length: usize) -> impl Iterator<Item = c64> {
    let mut random = fastrand::Rng::with_seed(0);
    (0..length).map(move |_| c64::from(2.0 * random.f64() - 1.0))
}

fn sign(value: c64) -> c64 {
    if value == c64::ZERO { c64::ONE } else { value / value.norm() }
}

fn position_of_largest(values: &[c64]) -> usize {
    let by_modulus =
        |first: &usize, second: &usize| values[*first].norm().total_cmp(&values[*second].norm());
    (0..values.len()).rev().max_by(by_modulus).unwrap_or(0)
}
