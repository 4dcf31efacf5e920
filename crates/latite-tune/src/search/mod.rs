//! Searches one tunable. A candidate replaces the incumbent only after a race and a verification.

mod benchmark;
#[cfg(test)]
mod tests;

use std::time::Instant;

use crate::database::{self, Record, Values};
use crate::optimizer::Optimizer;
use crate::{Fault, Reply, Space, Tunable};
pub use benchmark::Benchmark;

/// What one [`Search::step`] found.
#[derive(Default)]
pub struct Findings {
    /// Each candidate, with its time or its fault.
    pub outcomes: Vec<(Record, Reply)>,
    /// The new incumbent's time over the old one's, if there is a new one.
    pub improvement: Option<f64>,
}

/// The state of one tunable's search.
pub struct Search {
    incumbent: Record,
    /// The incumbent's time over the first one's. The search sees times on this scale, which holds
    /// while the device's clock drifts, and while other tunables of the workload improve.
    relative_time: f64,
    optimizer: Optimizer,
    values: fn(&[u8]) -> Values,
    is_exhausted: bool,
}

impl Search {
    /// Resumes from the `earlier` record, whose count of evaluations seeds a search of new points.
    pub fn new(tunable: &Tunable, earlier: Option<&Record>) -> Self {
        let evaluations = earlier.map_or(0, |record| record.evaluations);
        let won =
            earlier.is_some_and(|old| old.won && old.parameters == tunable.incumbent.parameters);
        let Space { points, starts, values } = tunable.space();
        let mut optimizer = Optimizer::new(&points, &starts, evaluations);
        starts.first().into_iter().for_each(|incumbent| optimizer.observe(*incumbent, Some(1.0)));
        let incumbent = Record { evaluations, won, ..tunable.incumbent.clone() };
        Self { incumbent, relative_time: 1.0, optimizer, values, is_exhausted: false }
    }

    /// The best point so far, with the count of evaluations.
    pub fn incumbent(&self) -> &Record {
        &self.incumbent
    }

    /// Whether every valid point has been proposed.
    pub fn is_exhausted(&self) -> bool {
        self.is_exhausted
    }

    /// Tries up to `batch` candidates, and races the best.
    ///
    /// No candidate starts after `until`, but timing may always take as long as compiling did.
    pub fn step(&mut self, benchmark: &mut Benchmark, batch: usize, until: Instant) -> Findings {
        let (points, start) = (self.optimizer.propose(batch), Instant::now());
        self.is_exhausted = points.len() < batch;
        let candidates: Vec<Record> = points.iter().map(|point| self.candidate(*point)).collect();
        // If this fails, the candidate that is to blame will fail again alone.
        let _ = benchmark.prepare(candidates.clone());
        let until = until.max(Instant::now() + start.elapsed());

        let mut findings = Findings::default();
        for (&point, candidate) in points.iter().zip(candidates) {
            if benchmark.is_over() || (!findings.outcomes.is_empty() && Instant::now() >= until) {
                break;
            }
            let Some(reply) = benchmark.time(&candidate) else { break };
            let scale = self.relative_time / benchmark.incumbent_ms();
            self.optimizer.observe(point, reply.as_ref().ok().map(|ms| ms * scale));
            self.incumbent.evaluations = self.incumbent.evaluations.saturating_add(1);
            findings.outcomes.push((candidate, reply));
        }
        self.race_contenders(benchmark, &points, &mut findings);
        (self.incumbent.workload, self.incumbent.ms) =
            (benchmark.workload().into(), benchmark.incumbent_ms());
        findings
    }

    fn candidate(&self, point: usize) -> Record {
        let parameters = (self.values)(self.optimizer.point(point));
        // A candidate is tried as the record that it would become.
        Record { parameters, won: true, ..self.incumbent.clone() }
    }

    /// Races the fastest candidate against the incumbent. The next races only if that one is faulty.
    fn race_contenders(
        &mut self,
        benchmark: &mut Benchmark,
        points: &[usize],
        findings: &mut Findings,
    ) {
        let times = findings.outcomes.iter().map(|(_, reply)| *reply.as_ref().unwrap_or(&f64::MAX));
        let mut contenders: Vec<(usize, f64)> =
            times.enumerate().filter(|(_, ms)| *ms < benchmark.incumbent_ms()).collect();
        contenders.sort_by(|a, b| a.1.total_cmp(&b.1));
        for (position, _) in contenders {
            let (contender, reply) = &mut findings.outcomes[position];
            match benchmark.challenge(contender) {
                Ok(None) | Err(Fault::OutOfTime) => return,
                Ok(Some(ratio)) => {
                    self.relative_time *= ratio;
                    self.optimizer.observe(points[position], Some(self.relative_time));
                    self.incumbent.parameters = contender.parameters.clone();
                    (self.incumbent.won, self.incumbent.time) = (true, database::now());
                    findings.improvement = Some(ratio);
                    return;
                }
                Err(fault) => {
                    self.optimizer.observe(points[position], None);
                    *reply = Err(fault);
                }
            }
        }
    }
}
