use std::sync::Arc;
use std::time::Duration;

use super::*;
use crate::lookup::tests::{Tile, Tiling, shape};
use crate::{Evaluator, Parameters, Request, Task};

/// Answers for the tile that a request would run.
struct Simulated<F>(Tile, F);

impl<F: FnMut(&Task, (usize, usize)) -> Reply> Evaluator for Simulated<F> {
    fn evaluate(&mut self, request: &Request, _: Instant) -> Reply {
        let record = match &request.task {
            Task::Time(Some(trial)) | Task::Verify(trial) => Some(trial),
            _ => request.settled.first(),
        };
        let tile = record.map_or(self.0, |record| Tile::from_values(&record.parameters).unwrap());
        (self.1)(&request.task, (tile.rows, tile.cols))
    }
}

/// Tries all 9 tiles, from 2×4. Returns the winner, and the faults in order of their tiles.
fn tune(answer: impl FnMut(&Task, (usize, usize)) -> Reply) -> (String, Vec<Fault>) {
    let (first, end) = (Tile { rows: 2, cols: 4 }, Instant::now() + Duration::from_secs(3600));
    let mut search =
        Search::new(&Tunable::new(Tiling, shape(500, 500), first, Arc::default()), None);
    let mut evaluator = Simulated(first, answer);
    let mut benchmark =
        Benchmark::open(&mut evaluator, "simulated".into(), Vec::new(), end).unwrap();
    let mut outcomes = Vec::new();
    while !search.is_exhausted() {
        outcomes.extend(search.step(&mut benchmark, 3, end).outcomes);
        benchmark.settled = vec![search.incumbent().clone()];
    }
    assert_eq!((outcomes.len(), search.incumbent().evaluations), (8, 8));
    outcomes.sort_by_key(|(record, _)| record.as_overrides());
    let faults = outcomes.into_iter().filter_map(|(_, reply)| reply.err());
    (search.incumbent().as_overrides(), faults.collect())
}

#[test]
fn the_fastest_of_those_that_are_right_wins() {
    let (wrong, crashed) = (Fault::Wrong("zeros".into()), Fault::Crashed("signal 11".into()));
    let outcome = tune(|task, tile| match (task, tile) {
        (Task::Verify(_), (1, 1)) => Err(wrong.clone()),
        (Task::Time(_), (1, 1)) => Ok(0.1),
        (Task::Time(_), (1, 2)) => Err(Fault::Hung),
        (Task::Time(_), (1, 4)) => Err(crashed.clone()),
        (_, (4, 2)) => Ok(0.8),
        (_, (2, 2)) => Ok(0.9),
        _ => Ok(1.0),
    });
    assert_eq!(outcome, ("tile.cols=2,tile.rows=4".into(), vec![wrong, Fault::Hung, crashed]));
}

#[test]
fn a_candidate_that_crashes_the_compiler_does_not_cost_its_batch() {
    let is_poison = |record: &Record| record.as_overrides() == "tile.cols=2,tile.rows=1";
    let crashed = Fault::Crashed("signal 6".into());
    let outcome = tune(|task, tile| match (task, tile) {
        (Task::Prepare(batch), _) if batch.iter().any(is_poison) => Err(crashed.clone()),
        (Task::Time(_), (1, 2)) => Err(crashed.clone()),
        (_, (1, 1)) => Ok(0.5),
        _ => Ok(1.0),
    });
    assert_eq!(outcome, ("tile.cols=1,tile.rows=1".into(), vec![crashed]));
}

#[test]
fn neither_noise_nor_drift_lets_a_slower_candidate_win() {
    for seed in 0..50 {
        let (mut random, mut clock) = (fastrand::Rng::with_seed(seed), 1.0);
        let (winner, _) = tune(|_, tile| {
            // The device speeds up, so whatever is timed later looks better.
            clock *= 0.99;
            Ok(clock * (1.0 + 0.2 * random.f64()) * if tile == (2, 4) { 1.0 } else { 1.05 })
        });
        assert_eq!(winner, "tile.cols=4,tile.rows=2", "seed {seed}");
    }
}

#[test]
fn a_candidate_that_the_budget_cuts_short_is_neither_blamed_nor_counted() {
    let (first, end) = (Tile { rows: 2, cols: 4 }, Instant::now() + Duration::from_secs(1));
    let tunable = Tunable::new(Tiling, shape(500, 500), first, Arc::default());
    let earlier = Record { evaluations: 7, won: true, ..tunable.incumbent.clone() };
    let mut search = Search::new(&tunable, Some(&earlier));
    let mut evaluator = Simulated(first, |task: &Task, _| match task {
        Task::Time(Some(_)) => Err(Fault::OutOfTime),
        _ => Ok(1.0),
    });
    let mut benchmark =
        Benchmark::open(&mut evaluator, "simulated".into(), Vec::new(), end).unwrap();
    assert!(search.step(&mut benchmark, 3, end).outcomes.is_empty());
    assert_eq!((search.incumbent().evaluations, search.incumbent().won), (7, true));
}
