//! The search of one key's points.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use crate::database::{self, Record};
use crate::optimizer::Optimizer;
use crate::{Ranks, Tunable};

/// The state of one key's search, which outlives a round.
pub struct Search {
    pub(super) incumbent: Record,
    /// The contenders that a round had no time to race, which the next takes over.
    pub(super) unraced: Vec<Contender>,
    /// The candidates that a round had no time for, which are proposed again.
    pub(super) untimed: Vec<Candidate>,
    /// The incumbent's time over the first one's. The search sees times on this scale, which holds
    /// while the device's clock drifts, and while other keys of the workload improve.
    relative_time: f64,
    tunable: Arc<Tunable>,
    stage: Stage,
}

/// Most keys get only a few candidates, so the points are not listed until the starts have run out.
enum Stage {
    Starting {
        starts: VecDeque<Ranks>,
        /// Each start that has been proposed, with its time once it has one. A failure takes forever.
        proposed: BTreeMap<Ranks, Option<f64>>,
    },
    Optimizing {
        points: Vec<Ranks>,
        optimizer: Box<Optimizer>,
    },
}

/// A point of a search, as the record that it would become.
pub(super) struct Candidate {
    point: Ranks,
    pub record: Record,
}

/// A candidate that seems faster than the incumbent.
pub(super) struct Contender {
    pub candidate: Candidate,
    pub timing: Timing,
    /// Whether a race of it has been cut short by the budget.
    pub has_overrun: bool,
}

impl Contender {
    /// Puts the leader last.
    pub fn rank(contenders: &mut [Self]) {
        contenders.sort_by(|a, b| a.timing.saving.total_cmp(&b.timing.saving));
    }
}

/// How a candidate compares with the incumbent.
#[derive(Clone, Copy, Debug)]
pub(super) struct Timing {
    /// The key's time under the candidate over its time under the incumbent.
    pub ratio: f64,
    /// The fraction of the workload's time that the candidate should save.
    pub saving: f64,
    /// Whether the candidate changes only its own kernel, which was timed alone.
    pub is_local: bool,
}

impl Search {
    /// Resumes from the `earlier` record, whose count of evaluations seeds a search of new points.
    pub(super) fn new(tunable: Arc<Tunable>, earlier: Option<&Record>) -> Self {
        let evaluations = earlier.map_or(0, |record| record.evaluations);
        let won =
            earlier.is_some_and(|old| old.won && old.parameters == tunable.incumbent.parameters);
        let incumbent = Record { evaluations, won, ..tunable.incumbent.clone() };
        let mut starts = VecDeque::from(tunable.starts());
        let proposed = starts.pop_front().map(|own| (own, Some(1.0))).into_iter().collect();
        // Earlier runs began with these, and short runs would otherwise never get past them.
        starts.drain(..starts.len().min(evaluations.try_into().unwrap_or(usize::MAX)));
        let stage = Stage::Starting { starts, proposed };
        Self {
            incumbent,
            unraced: Vec::new(),
            untimed: Vec::new(),
            relative_time: 1.0,
            tunable,
            stage,
        }
    }

    /// The next point to try, unless all have been.
    pub(super) fn propose(&mut self) -> Option<Candidate> {
        if let Some(candidate) = self.untimed.pop() {
            return Some(candidate);
        }
        let point = self.next_point()?;
        let parameters = self.tunable.values(&point);
        let record = Record { parameters, won: true, ..self.incumbent.clone() };
        Some(Candidate { point, record })
    }

    fn next_point(&mut self) -> Option<Ranks> {
        match &mut self.stage {
            Stage::Optimizing { points, optimizer } => {
                optimizer.propose(1).pop().map(|index| points[index].clone())
            }
            Stage::Starting { starts, proposed } => {
                if let Some(start) = starts.pop_front() {
                    proposed.insert(start.clone(), None);
                    return Some(start);
                }
                let points = self.tunable.points();
                let index_of = |point| points.binary_search(point).ok();
                let indices = Vec::from_iter(proposed.keys().filter_map(index_of));
                let mut optimizer = Optimizer::new(&points, &indices, self.incumbent.evaluations);
                // These are the starts again, which have been proposed already.
                optimizer.propose(indices.len());
                for (point, time) in &*proposed {
                    if let Some((index, time)) = index_of(point).zip(*time) {
                        optimizer.observe(index, Some(time));
                    }
                }
                self.stage = Stage::Optimizing { points, optimizer: optimizer.into() };
                self.next_point()
            }
        }
    }

    /// Counts an evaluation, and observes its outcome.
    pub(super) fn count(&mut self, candidate: &Candidate, ratio: Option<f64>) {
        self.incumbent.evaluations = self.incumbent.evaluations.saturating_add(1);
        self.observe(candidate, ratio);
    }

    /// Notes a candidate's time over the incumbent's, or that it has failed.
    pub(super) fn observe(&mut self, Candidate { point, .. }: &Candidate, ratio: Option<f64>) {
        let time = Some(ratio.unwrap_or(f64::INFINITY) * self.relative_time);
        match &mut self.stage {
            Stage::Starting { proposed, .. } => drop(proposed.insert(point.clone(), time)),
            Stage::Optimizing { points, optimizer } => {
                points.binary_search(point).into_iter().for_each(|own| optimizer.observe(own, time))
            }
        }
    }

    /// Makes a candidate the incumbent.
    pub(super) fn promote(&mut self, winner: &Candidate, ratio: f64) {
        self.relative_time *= ratio;
        self.unraced.clear();
        let (evaluations, time) = (self.incumbent.evaluations, database::now());
        self.incumbent = Record { evaluations, time, ..winner.record.clone() };
    }
}
