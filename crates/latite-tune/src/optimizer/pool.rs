//! Narrows a space to the few thousand candidates that a model can afford to weigh.

use super::grid::Grid;

/// Candidates that are closest to the leaders.
const NEARBY: usize = 2048;
/// Candidates that are drawn from the rest of the space.
const DISTANT: usize = 2048;

/// The `points` that are closest to any of `leaders`, and a sample of the others.
pub(super) fn draw(
    points: impl Iterator<Item = usize>,
    leaders: &[usize],
    grid: &Grid,
    rng: &mut fastrand::Rng,
) -> Vec<usize> {
    // Ring n holds the points that are n changes away from the closest leader.
    let mut rings = vec![Vec::new(); grid.axes() + 1];
    for point in points {
        let changes = leaders.iter().map(|&leader| grid.changes(point, leader));
        rings[changes.fold(grid.axes(), usize::min)].push(point);
    }
    rings.iter_mut().for_each(|ring| rng.shuffle(ring));
    let mut pool = rings.concat();
    if pool.len() > NEARBY + DISTANT {
        rng.shuffle(&mut pool[NEARBY..]);
        pool.truncate(NEARBY + DISTANT);
    }
    pool
}
