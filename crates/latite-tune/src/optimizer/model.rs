//! A Gaussian process over a fixed pool of points.

use super::grid::Grid;

/// The variance of a measurement, as a share of the prior variance.
const NOISE: f32 = 0.02;

/// The process, held as a partial Cholesky factor of the covariance of the pool.
///
/// The factor depends on where measurements are taken and not on their results. So a point can
/// join before it is measured, and all costs can be rescaled, in time linear in the factor's size.
pub(super) struct Model {
    pool: Vec<usize>,
    variances: Vec<f32>,
    columns: Vec<Column>,
}

/// What the measurement of one slot of the pool tells about every slot.
struct Column {
    slot: usize,
    deviation: f32,
    weights: Vec<f32>,
}

/// The expected cost of each slot of the pool, in units of the prior's deviation.
pub(super) struct Forecast {
    means: Vec<f32>,
    lowest: f32,
}

impl Model {
    pub(super) fn new(pool: Vec<usize>) -> Self {
        Self { variances: vec![1.0; pool.len()], pool, columns: Vec::new() }
    }

    /// The point in each slot.
    pub(super) fn pool(&self) -> &[usize] {
        &self.pool
    }

    /// The points given to [`Self::condition_on`].
    pub(super) fn conditions(&self) -> impl Iterator<Item = usize> {
        self.columns.iter().map(|column| self.pool[column.slot])
    }

    /// Removes the uncertainty that a measurement of `slot` settles.
    pub(super) fn condition_on(&mut self, slot: usize, grid: &Grid) {
        let point = self.pool[slot];
        let mut weights: Vec<_> = self.pool.iter().map(|&p| grid.correlation(point, p)).collect();
        for earlier in &self.columns {
            add_scaled(&mut weights, -earlier.weights[slot], &earlier.weights);
        }
        let deviation = (self.variances[slot] + NOISE).sqrt();
        for (weight, variance) in weights.iter_mut().zip(&mut self.variances) {
            *weight /= deviation;
            *variance = (*variance - *weight * *weight).max(f32::EPSILON);
        }
        self.columns.push(Column { slot, deviation, weights });
    }

    /// Predicts from costs whose prior mean is zero. A point with no cost yet is taken to turn out
    /// as predicted.
    pub(super) fn forecast(&self, cost_of: impl Fn(usize) -> Option<f32>) -> Forecast {
        let mut means = vec![0.0; self.pool.len()];
        let (mut lowest, mut squares, mut count) = (0.0_f32, 0.0, 0.0_f32);
        for column in &self.columns {
            let Some(cost) = cost_of(self.pool[column.slot]) else { continue };
            let surprise = (cost - means[column.slot]) / column.deviation;
            add_scaled(&mut means, surprise, &column.weights);
            lowest = lowest.min(cost);
            squares += surprise * surprise;
            count += 1.0;
        }
        // The deviation of the prior under which these costs are likeliest.
        let unit = (squares / count.max(1.0)).sqrt().max(f32::EPSILON);
        means.iter_mut().for_each(|mean| *mean /= unit);
        Forecast { means, lowest: lowest / unit }
    }

    /// By how much `slot` is expected to undercut the lowest cost.
    pub(super) fn expected_improvement(&self, slot: usize, forecast: &Forecast) -> f32 {
        let deviation = self.variances[slot].sqrt();
        let lead = (forecast.lowest - forecast.means[slot]) / deviation;
        // A logistic distribution stands in for the normal one: its integral has a closed form,
        // and its heavier tail suits timings. Past a lead of 20 that integral is a straight line.
        let lead = LOGISTIC_SLOPE * lead;
        deviation * if lead > 20.0 { lead } else { lead.exp().ln_1p() } / LOGISTIC_SLOPE
    }
}

/// The slope at which the logistic distribution has unit variance: π / √3.
const LOGISTIC_SLOPE: f32 = 1.8138;

fn add_scaled(sums: &mut [f32], factor: f32, terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}
