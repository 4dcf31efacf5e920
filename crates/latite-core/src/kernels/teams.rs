//! What the families share that hold small matrices in local memory, with a thread for each row.
//!
//! Their kernels take the size at run time, and a work-group takes as many matrices as it has room
//! for. So one kernel serves many sizes, and no size leaves most of its threads idle.

use latite_device::{Info, Source};
use latite_tune::{Constraint, require};

use super::require_group_fits;
use super::source::Defines;
use crate::base::ScalarType;

/// Each leaves a whole number of work-groups on a multiprocessor of some card.
pub const KIBIBYTES: [usize; 10] = [4, 8, 16, 24, 31, 36, 47, 72, 98, 224];
pub const THREADS: [usize; 5] = [16, 32, 64, 128, 256];
/// The threads at which a work-group's fixed costs stop mattering.
const ENOUGH_THREADS: usize = 128;

latite_tune::parameters! {
    pub struct Room {
        threads: usize = THREADS,
        /// Those of local memory.
        kibibytes: usize = KIBIBYTES,
    }
}

/// What one matrix needs.
#[derive(Clone, Copy)]
pub struct Team {
    pub scalar: ScalarType,
    pub threads: usize,
    pub cells: usize,
}

impl Room {
    fn cells(self, scalar: ScalarType) -> usize {
        (self.kibibytes << 10) / scalar.size()
    }

    fn capacity(self, team: Team) -> usize {
        (self.threads / team.threads).min(self.cells(team.scalar) / team.cells)
    }

    /// The matrices of a work-group. A few are spread over the device.
    pub fn teams(self, team: Team, count: usize, device: &Info) -> usize {
        self.capacity(team).min(count.div_ceil(device.compute_units))
    }

    /// `other_bytes` of local memory are the kernel's own.
    pub fn check(self, team: Team, other_bytes: usize, device: &Info) -> Constraint {
        require(self.capacity(team) > 0, "a matrix must fit in a work-group")?;
        let bytes = (self.kibibytes << 10) + other_bytes;
        require(bytes <= device.dynamic_local_bytes, "a work-group needs too much local memory")?;
        require_group_fits(device, self.threads, 0)
    }

    /// The least room that keeps the threads busy, and then ever less.
    pub fn model(team: Team, device: &Info) -> Vec<Self> {
        let fewer = THREADS.into_iter().rev().filter(|threads| *threads < ENOUGH_THREADS);
        let all_threads =
            THREADS.into_iter().filter(|threads| *threads >= ENOUGH_THREADS).chain(fewer);
        let rooms = |threads: usize| {
            let rooms = KIBIBYTES.map(|kibibytes| Self { threads, kibibytes });
            let suits = |room: &Self| {
                let is_ample = room.kibibytes >= 36 && room.capacity(team) > 0;
                // A slow compiler gets few different kernels.
                is_ample
                    || !device.compiles_slowly
                        && room.capacity(team) >= (threads / team.threads).max(1)
            };
            let best = rooms.iter().position(suits).unwrap_or(0);
            rooms.into_iter().take(best + 1).rev()
        };
        all_threads.flat_map(rooms).collect()
    }

    pub fn source(
        self,
        defines: Defines,
        scalar: ScalarType,
        entry: &'static str,
        files: &[&str],
    ) -> Source {
        let source = defines.with("LOCAL_CELLS", self.cells(scalar)).source(entry, files);
        Source { dynamic_local_bytes: self.kibibytes << 10, ..source }
    }
}
