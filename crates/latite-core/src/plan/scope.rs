//! Runs the parts of a call: on queues beside the device's own, and with kernels that suit their batches.

use latite_device::{Side, Source};

use super::Device;
use crate::base::Result;

/// The forms of its kernels that a device compiles. Each has plans of its own, so that a strided batch
/// pays nothing for the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Variant {
    #[default]
    Strided,
    /// A kernel also reads [paged](crate::view::View::paged) views.
    Paged,
    /// A kernel reads paged views, and takes its size at run time, so that near sizes share it.
    Mixed,
}

impl Variant {
    pub(super) fn apply_to(self, source: Source) -> Source {
        let defines = match self {
            Self::Strided => return source,
            Self::Paged => "#define READS_PAGES 1\n",
            Self::Mixed => "#define READS_PAGES 1\n#define SHARES_SIZES 1\n",
        };
        Source { text: [defines, &source.text].concat(), ..source }
    }
}

/// What a device knows of the part of a call that runs on it.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    variant: Variant,
    /// The fraction of the compute units that the part may keep to itself.
    share: f64,
}

impl Scope {
    pub const WHOLE: Self = Self { variant: Variant::Strided, share: 1.0 };
}

impl Device {
    pub(crate) fn variant(&self) -> Variant {
        self.0.scope.variant
    }

    pub(crate) fn with_variant(&self, variant: Variant) -> Self {
        self.scoped(self.queue(), Scope { variant, ..self.0.scope })
    }

    /// The compute units that work-groups which wait for one another may fill.
    pub(crate) fn own_units(&self) -> usize {
        (self.info().compute_units as f64 * self.0.scope.share) as usize
    }

    fn fork(&self) -> Result<Option<Side<'_>>> {
        // A kernel that is being timed must have the device to itself.
        let is_timed = self.planner().stopwatch.is_running();
        Ok(if is_timed { None } else { Side::fork(self.queue())? })
    }

    /// Runs two tasks that share no output. Where a driver can, they overlap and `urgent` goes first.
    ///
    /// `urgent` works through the device that it is given, and keeps nothing that it allocates there.
    pub(crate) fn overlap(
        &self,
        urgent: impl FnOnce(&Self) -> Result<()>,
        rest: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let side = self.fork()?;
        // The long task is enqueued first, so that it runs while the host enqueues the short ones.
        rest()?;
        let Some(side) = side else { return urgent(self) };
        urgent(&self.on(side.queue().clone()))?;
        Ok(side.join()?)
    }

    /// Runs tasks that share no output. Where a driver can, up to `queues` of them overlap.
    ///
    /// Each task has a weight, and the heavy ones should come first. It works through the device that
    /// it is given, and keeps nothing that it allocates there.
    pub(crate) fn spread<T>(
        &self,
        queues: usize,
        mut tasks: impl Iterator<Item = (T, f64)> + Clone,
        mut run: impl FnMut(&Self, T) -> Result<()>,
    ) -> Result<()> {
        let wanted = tasks.clone().take(queues).count();
        let mut sides = Vec::new();
        while wanted > sides.len().max(1)
            && let Some(side) = self.fork()?
        {
            sides.push((side, 0.0));
        }
        if sides.is_empty() {
            return tasks.try_for_each(|(task, _)| run(self, task));
        }
        let at_once: f64 = tasks.clone().take(sides.len()).map(|(_, weight)| weight).sum();
        for (task, weight) in tasks {
            let idlest = sides.iter_mut().min_by(|one, other| f64::total_cmp(&one.1, &other.1));
            let (side, load) = idlest.expect("there is a side queue");
            *load += weight;
            let share = self.0.scope.share * (weight / at_once).min(1.0);
            run(&self.scoped(side.queue(), Scope { share, ..self.0.scope }), task)?;
        }
        // In this order, the next such call gives each task the pool that it has now.
        Ok(sides.into_iter().rev().try_for_each(|(side, _)| side.join())?)
    }
}
