//! One process, which has the whole cube. `ranks.rs` takes its place under MPI.

use std::ops::Range;

use latite::krylov::Solver;
use latite::{Scalar, Vector};

pub struct Processes;

impl Processes {
    pub fn start() -> Self {
        Self
    }

    pub fn count(&self) -> usize {
        1
    }

    pub fn rank(&self) -> usize {
        0
    }

    pub fn local_rank(&self) -> usize {
        0
    }

    pub fn join<L>(&self, _: &mut Solver<f64, L>) {}

    pub fn exchange<T: Scalar>(
        &self,
        _: &Vector<T>,
        _: [Option<usize>; 2],
        _: [Range<usize>; 2],
    ) -> latite::Result<[Option<Vector<T>>; 2]> {
        Ok([None, None])
    }

    pub fn gather(&self, whole: Vec<f64>) -> Option<Vec<f64>> {
        Some(whole)
    }

    pub fn abort(&self) -> ! {
        std::process::exit(1)
    }
}
