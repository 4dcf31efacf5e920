//! Threads stand for processes, each with its own device and a block of a block-diagonal matrix.

use std::cell::Cell;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use latite::krylov::{BoxedError, Cause, Solution, Solver};
use latite::{Storage, Vector};

use super::{DEFINITE, noise, zeros_like};
use crate::support::cpu;

const LENGTHS: [usize; 3] = [70, 0, 31];

/// One process's channels to every process, itself included.
struct Channels(Vec<Sender<Vec<f64>>>, Vec<Receiver<Vec<f64>>>);

impl Channels {
    /// Adds the numbers over all processes, and panics if the processes are out of step.
    fn sum(&self, numbers: &mut [f64]) {
        self.0.iter().for_each(|channel| channel.send(numbers.to_vec()).unwrap());
        numbers.fill(0.0);
        for channel in &self.1 {
            let theirs = channel.recv_timeout(Duration::from_secs(60)).unwrap();
            assert_eq!(theirs.len(), numbers.len());
            numbers.iter_mut().zip(theirs).for_each(|(sum, term)| *sum += term);
        }
    }
}

type Outcome = Result<(f64, usize), Cause>;

/// `meddle` gets the rank and the operator's earlier calls, after each of them.
fn solve_together(
    method: usize,
    meddle: impl Fn(usize, usize, &mut Vector<f32>) -> Result<(), BoxedError> + Sync,
) -> [Outcome; 3] {
    let mut all = LENGTHS.map(|_| Channels(Vec::new(), Vec::new()));
    for (from, to) in (0..3).flat_map(|from| (0..3).map(move |to| (from, to))) {
        let (sender, receiver) = channel();
        all[from].0.push(sender);
        all[to].1.push(receiver);
    }
    let solve = |rank: usize, channels: Channels| {
        let (b, calls) = (noise::<f64>(&cpu(), LENGTHS[rank], 1.0 + rank as f64), Cell::new(0));
        let inner = |x: &Vector<f32>, y: &mut Vector<f32>| {
            // As an exchange of halos would, this waits for all the others.
            channels.sum(&mut [0.0; 99]);
            DEFINITE.operator()(x, y)?;
            meddle(rank, calls.replace(calls.get() + 1), y)
        };
        let mut solver = Solver::mixed(DEFINITE.operator(), inner, Storage::Full);
        solver.tolerance(1e-12).global_sum(|numbers| {
            channels.sum(numbers);
            Ok::<(), BoxedError>(())
        });
        let solution: Solution<f64> = match method {
            0 => solver.cg(&b, zeros_like(&b)).map_err(|failure| failure.cause)?,
            1 => solver.bicgstab(&b, zeros_like(&b)).map_err(|failure| failure.cause)?,
            _ => solver
                .multi_shift_cg(&b, &[0.0, -0.125])
                .map_err(|failure| failure.cause)?
                .remove(0),
        };
        assert!(
            b.is_empty()
                || DEFINITE.residual(0.0, &b.to_vec().unwrap(), &solution.x.to_vec().unwrap())
                    < 3e-12
        );
        Ok((solution.residual, solution.iterations))
    };
    std::thread::scope(|scope| {
        let (mut ranks, solve) = (0.., &solve);
        let threads = all.map(|channels| {
            let rank = ranks.next().unwrap();
            scope.spawn(move || solve(rank, channels))
        });
        threads.map(|thread| thread.join().unwrap())
    })
}

#[test]
fn all_stop_together_though_one_has_an_empty_part() {
    for method in 0..3 {
        let outcomes = solve_together(method, |_, _, _| Ok(())).map(Result::unwrap);
        assert_eq!(outcomes, [outcomes[0]; 3]);
    }
}

#[test]
fn all_fail_together_whichever_fails_and_whenever() {
    for (method, culprit, call) in (0..90).map(|n| (n % 3, n / 3 % 3, n / 9)) {
        let is_due = |rank, calls| (rank, calls) == (culprit, call);
        let outcomes =
            solve_together(
                method,
                |rank, calls, _| if is_due(rank, calls) { Err("lost".into()) } else { Ok(()) },
            );
        for (rank, outcome) in outcomes.into_iter().enumerate() {
            let expected = if rank == culprit { "lost" } else { "another process failed" };
            assert_eq!(outcome.unwrap_err().to_string(), expected);
        }
    }
    for method in 0..3 {
        let spoil = |rank, calls, y: &mut _| {
            Ok(latite::fused::ax(if (rank, calls) == (2, 4) { f32::NAN } else { 1.0 }, y)?)
        };
        assert!(
            solve_together(method, spoil).iter().all(|own| matches!(own, Err(Cause::NonFinite)))
        );
    }
}
