//! Finds a fast point of a discrete space in few measurements, by Bayesian optimisation.

mod grid;
mod model;
mod pool;
mod replay;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, VecDeque};

use grid::Grid;
use model::Model;
pub use replay::{RecordedSpace, ReplayError};

/// Points drawn blindly when there are no starts.
const RANDOM_STARTS: usize = 10;
/// How many of the fastest points have their surroundings searched.
const LEADERS: usize = 4;
/// The most observations that a new model takes in.
const MODEL_CAPACITY: usize = 256;
/// Proposals after which the pool is drawn again.
const MODEL_LIFETIME: usize = 32;
/// Times beyond this multiple of the median count as equally bad, so as not to swamp the others.
const CEILING_OVER_MEDIAN: f64 = 1.5;
/// How much better than the mean an untried point is expected to be, as a multiple of the gap between
/// that mean and the ceiling.
const OPTIMISM: f32 = 0.5;

/// A search for the fastest point of a space, which is deterministic for a seed.
pub struct Optimizer {
    grid: Grid,
    rng: fastrand::Rng,
    /// The starts that are yet to be proposed.
    starts: VecDeque<usize>,
    /// Whether there were any starts.
    guided: bool,
    /// Whether each point has been proposed or observed.
    taken: Vec<bool>,
    /// Points and their times, fastest first; a failure takes infinitely long.
    observations: Vec<(usize, f64)>,
    model: Option<Model>,
    /// How many proposals `model` has made.
    model_age: usize,
}

impl Optimizer {
    /// Starts a search of `points`, each given as the rank of its value on each axis. `starts`
    /// holds the indices of promising points, best first, and may be empty.
    ///
    /// # Panics
    ///
    /// If the points differ in length, or a start is out of range.
    pub fn new(points: &[Vec<u8>], starts: &[usize], seed: u64) -> Self {
        assert!(starts.iter().all(|&start| start < points.len()), "a start is out of range");
        Self {
            grid: Grid::new(points),
            rng: fastrand::Rng::with_seed(seed),
            starts: starts.iter().copied().collect(),
            guided: !starts.is_empty(),
            taken: vec![false; points.len()],
            observations: Vec::new(),
            model: None,
            model_age: 0,
        }
    }

    /// The ranks of the point at `index`.
    #[cfg(test)]
    fn point(&self, index: usize) -> &[u8] {
        self.grid.point(index)
    }

    /// Up to `count` diverse points that were never proposed or observed before: fewer only once
    /// the space is exhausted.
    pub fn propose(&mut self, count: usize) -> Vec<usize> {
        std::iter::from_fn(|| self.propose_one()).take(count).collect()
    }

    /// Records the time of a point, proposed or not, in place of any earlier one. `None` is a
    /// failure, as is a time that is not a positive number.
    pub fn observe(&mut self, index: usize, time: Option<f64>) {
        let time = time.filter(|&time| time > 0.0).unwrap_or(f64::INFINITY);
        self.taken[index] = true;
        self.observations.retain(|&(point, _)| point != index);
        let place = self.observations.partition_point(|&(_, other)| other <= time);
        self.observations.insert(place, (index, time));
        // A pool lacks the surroundings of a new fastest point, and points it did not propose.
        self.model.take_if(|model| place == 0 || model.conditions().all(|point| point != index));
    }

    fn propose_one(&mut self) -> Option<usize> {
        let point = self.next_start().or_else(|| self.most_promising()).or_else(|| self.any())?;
        self.taken[point] = true;
        Some(point)
    }

    fn next_start(&mut self) -> Option<usize> {
        std::iter::from_fn(|| self.starts.pop_front()).find(|&start| !self.taken[start])
    }

    /// A random untaken point. The closing scan finds the last few, which the draws may miss.
    fn any(&mut self) -> Option<usize> {
        let len = self.taken.len();
        let drawn = (0..len).map(|_| self.rng.usize(..len));
        drawn.chain(0..len).find(|&point| !self.taken[point])
    }

    /// The candidate of greatest expected improvement, once there is something to go by.
    fn most_promising(&mut self) -> Option<usize> {
        if !self.guided && self.observations.len() < RANDOM_STARTS {
            return None;
        }
        let costs = self.costs()?;
        let current = self.model.take().filter(|_| self.model_age < MODEL_LIFETIME);
        let mut model = current.unwrap_or_else(|| self.new_model());
        let forecast = model.forecast(|point| costs.get(&point).copied());
        let (slot, point, _) = (model.pool().iter().copied().enumerate())
            .filter(|&(_, point)| !self.taken[point])
            .map(|(slot, point)| (slot, point, model.expected_improvement(slot, &forecast)))
            .max_by(|a, b| a.2.total_cmp(&b.2))?;

        // This steers the rest of the batch away from the point.
        model.condition_on(slot, &self.grid);
        self.model = Some(model);
        self.model_age += 1;
        Some(point)
    }

    /// The log time of each observed point, relative to what is expected of an unknown one.
    /// `None` until a point has succeeded.
    fn costs(&self) -> Option<HashMap<usize, f32>> {
        let successes = self.observations.partition_point(|&(_, time)| time.is_finite());
        let &(_, median) = self.observations[..successes].get(successes / 2)?;
        let cost = |time: f64| (time / median).min(CEILING_OVER_MEDIAN).ln() as f32;
        let costs = self.observations.iter().map(|&(point, time)| (point, cost(time)));
        let mean = costs.clone().map(|(_, cost)| cost).sum::<f32>() / costs.len() as f32;
        let ceiling = cost(f64::INFINITY);
        // Starts are far better than the space at large, and expecting the worst of the unknown
        // keeps the search around them. With none, optimism gets it out of the first valley.
        let expected = if self.guided { ceiling } else { mean - OPTIMISM * (ceiling - mean) };
        Some(costs.map(|(point, cost)| (point, cost - expected)).collect())
    }

    fn new_model(&mut self) -> Model {
        let mut observed: Vec<_> = self.observations.iter().map(|&(point, _)| point).collect();
        // The fastest show where to look, and a sample of the others where not to.
        if observed.len() > MODEL_CAPACITY {
            self.rng.shuffle(&mut observed[MODEL_CAPACITY / 2..]);
            observed.truncate(MODEL_CAPACITY);
        }
        let leaders = &observed[..observed.len().min(LEADERS)];
        let untaken = (0..self.taken.len()).filter(|&point| !self.taken[point]);
        let candidates = pool::draw(untaken, leaders, &self.grid, &mut self.rng);

        let mut model = Model::new([observed.as_slice(), &candidates].concat());
        (0..observed.len()).for_each(|slot| model.condition_on(slot, &self.grid));
        self.model_age = 0;
        model
    }
}
