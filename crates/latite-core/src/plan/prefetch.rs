//! Compiles all the kernels of a call side by side, as soon as it misses one.
//!
//! A call plans each kernel just before it launches it, so it would compile them one after another.
//! Instead it leaves a way to repeat itself, and its first miss makes a dry run of that. A call that
//! misses nothing pays only for setting a thread-local pointer.

use std::cell::Cell;
use std::cmp::Reverse;
use std::hash::{BuildHasher, RandomState};
use std::ptr::NonNull;

use latite_device::Source;

use super::{Device, Step};
use crate::base::Result;

/// Repeats a call on a dry device.
type Replay<'a> = dyn Fn(&Device) -> Result<()> + 'a;

thread_local! {
    /// The outermost call of this thread that has not had its dry run.
    static PENDING: Cell<Option<NonNull<Replay<'static>>>> = const { Cell::new(None) };
}

/// Withdraws the pending call when that ends, even by a panic.
struct Withdrawal;

impl Drop for Withdrawal {
    fn drop(&mut self) {
        PENDING.set(None);
    }
}

impl Device {
    /// Runs `call`. If that must compile a kernel, `replay` first finds all that it will need.
    ///
    /// `replay` gets a dry device, and must change nothing that the caller can see.
    #[inline]
    pub(crate) fn prefetching<T>(&self, replay: &Replay, call: impl FnOnce() -> T) -> T {
        let is_outermost = !self.is_host() && PENDING.get().is_none();
        let _withdrawal = is_outermost.then(|| {
            // SAFETY: only the lifetime changes, and the pointer is withdrawn before that ends.
            let replay = unsafe { std::mem::transmute::<&Replay, &Replay<'static>>(replay) };
            PENDING.set(Some(NonNull::from(replay)));
            Withdrawal
        });
        call()
    }

    /// Compiles the kernel that a call has missed, together with the others of that call.
    pub(super) fn prefetch(&self, missed: Source) {
        let others = PENDING.take().map_or_else(Vec::new, |replay| {
            // SAFETY: a replay only dispatches an operation or runs a fused pass.
            let dry = unsafe { self.dry(self.info().clone()) };
            // SAFETY: the pointer was pending, so its call is still running.
            let replay = unsafe { replay.as_ref() };
            // Whatever fails here fails again in the call itself, which reports it.
            let _ = replay(&dry);
            dry.planner().journal()
        });
        let _ = self.queue().compile(slowest_first(others).chain([missed]));
    }

    /// Compiles the kernels of these steps side by side, with any that a graph of them would need.
    #[doc(hidden)]
    pub fn compile(&self, steps: Vec<Step>) -> Result<()> {
        let queue = self.queue();
        Ok(queue.compile(slowest_first(steps).chain(queue.source_for_graphs()))?)
    }
}

/// The order matters even with a core for each kernel, since NVRTC parses one text at a time.
fn slowest_first(mut steps: Vec<Step>) -> impl Iterator<Item = Source> {
    // Ties fall differently in each process. So processes that start together begin with different
    // kernels, and find one another's on disk.
    let chance = RandomState::new();
    steps.sort_by_cached_key(|step| (Reverse(step.compile_ms), chance.hash_one(&step.key)));
    steps.into_iter().filter_map(|step| step.source)
}
