//! Runs the parts of a call: on queues beside the device's own, and with kernels that suit their batches.

use latite_device::{Side, Source};

use super::Device;
use crate::base::Result;

/// A bound on an operation's scratch, as a multiple of its operands.
const SCRATCH_FACTOR: f64 = 4.0;
/// A driver's pool grows by tens of megabytes at a time.
const MIN_FREE_BYTES: f64 = (256 << 20) as f64;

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
    /// Each task comes with the bytes of its operands, and the large ones should come first. It works
    /// through the device that it is given, and keeps nothing that it allocates there.
    pub(crate) fn spread<T>(
        &self,
        queues: usize,
        tasks: impl Iterator<Item = (T, f64)> + Clone,
        mut run: impl FnMut(&Self, T) -> Result<()>,
    ) -> Result<()> {
        let queues = if self.info().features.has_priority_streams { queues } else { 1 };
        let first = tasks.clone().take(queues);
        let (wanted, at_once) = (first.clone().count(), first.map(|(_, bytes)| bytes).sum::<f64>());
        // A side queue's scratch comes from the driver, and a caller's allocator may have taken all.
        let has_room = || {
            self.queue()
                .free_bytes()
                .is_none_or(|free| free as f64 > SCRATCH_FACTOR * at_once + MIN_FREE_BYTES)
        };
        let forks = if wanted > 1 && has_room() { wanted } else { 0 };
        let mut sides = Vec::new();
        for _ in 0..forks {
            sides.extend(self.fork()?.map(|side| (side, 0.0)));
        }
        for (task, bytes) in tasks {
            let idlest = sides.iter_mut().min_by(|one, other| f64::total_cmp(&one.1, &other.1));
            let queue = idlest.map_or(self.queue(), |(side, load)| {
                *load += bytes;
                side.queue()
            });
            // The share decides the order of sums, so it must not depend on whether tasks overlap.
            let share =
                self.0.scope.share * if wanted > 1 { (bytes / at_once).min(1.0) } else { 1.0 };
            run(&self.scoped(queue, Scope { share, ..self.0.scope }), task)?;
        }
        // In this order, the next such call gives each task the pool that it has now.
        Ok(sides.into_iter().rev().try_for_each(|(side, _)| side.join())?)
    }
}
