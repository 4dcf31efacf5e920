//! Times the kernels of chosen keys, each alone, in the middle of the work that launches them.
//!
//! A kernel is thus timed on real data, and no family needs a benchmark of its own.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use latite_device::Error;
use latite_tune::Key;
use latite_tune::database::Record;

use super::{Device, Family};
use crate::base::Result;

#[derive(Default)]
pub(super) struct Stopwatch {
    is_running: AtomicBool,
    laps: Mutex<Laps>,
}

#[derive(Default)]
struct Laps {
    /// The family and the key of each kernel that is timed, with its time so far.
    watched: Vec<(Record, Duration)>,
    launches_left: usize,
}

impl Stopwatch {
    pub fn is_running(&self) -> bool {
        self.is_running.load(Ordering::Relaxed)
    }

    fn laps(&self) -> MutexGuard<'_, Laps> {
        self.laps.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Device {
    /// Runs `work`, and gives the time of the kernels that have the family and key of each record.
    ///
    /// After `max_launches` of those, the rest of the work is abandoned, and its outputs are garbage.
    /// Nothing else may use this device's parameters meanwhile.
    #[doc(hidden)]
    pub fn time_kernels(
        &self,
        keys: &[Record],
        max_launches: usize,
        work: impl FnOnce() -> Result<()>,
    ) -> Result<Vec<Duration>> {
        let stopwatch = &self.planner().stopwatch;
        let watched = keys.iter().map(|key| (key.clone(), Duration::ZERO)).collect();
        *stopwatch.laps() = Laps { watched, launches_left: max_launches };
        stopwatch.is_running.store(true, Ordering::Relaxed);
        let outcome = work();
        stopwatch.is_running.store(false, Ordering::Relaxed);
        let Laps { watched, launches_left } = std::mem::take(&mut *stopwatch.laps());
        if launches_left > 0 {
            outcome?;
        }
        Ok(watched.into_iter().map(|(_, time)| time).collect())
    }

    /// Makes a launch of this key's kernel, and times it if the stopwatch watches that key.
    #[inline]
    pub(crate) fn under_stopwatch<F: Family>(
        &self,
        key: &F::Key,
        launch: &dyn Fn() -> latite_device::Result<()>,
    ) -> latite_device::Result<()> {
        if !self.planner().stopwatch.is_running() {
            return launch();
        }
        let fields = key.fields();
        self.time_launch(&|record| record.family == F::NAME && record.key == fields, launch)
    }

    #[cold]
    fn time_launch(
        &self,
        is_own: &dyn Fn(&Record) -> bool,
        launch: &dyn Fn() -> latite_device::Result<()>,
    ) -> latite_device::Result<()> {
        let Laps { watched, launches_left } = &mut *self.planner().stopwatch.laps();
        if *launches_left == 0 {
            return Err(Error::Driver("the stopwatch has ended the run".into()));
        }
        let Some((_, time)) = watched.iter_mut().find(|(record, _)| is_own(record)) else {
            return launch();
        };
        *time += self.queue().time(launch)?;
        *launches_left -= 1;
        Ok(())
    }
}
