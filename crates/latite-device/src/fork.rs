//! Tells a forked child from its parent.
//!
//! A child inherits the parent's locks and handles but none of its threads, so a driver or a thread
//! pool that the parent started would hang there.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::{Error, Result};

/// Counts from 1, so that 0 can mean "never".
static GENERATION: AtomicU32 = AtomicU32::new(1);

/// A number that is greater in a forked child than it was in the parent.
pub fn generation() -> u32 {
    #[cfg(unix)]
    {
        use std::sync::atomic::AtomicBool;
        static WATCHING: AtomicBool = AtomicBool::new(false);
        extern "C" fn count_fork() {
            GENERATION.fetch_add(1, Ordering::Relaxed);
        }
        // Not a `Once`, which a fork could leave half run. A second handler would do no harm.
        if !WATCHING.load(Ordering::Acquire) {
            // SAFETY: the handler only changes an atomic, which is allowed in a forked child.
            unsafe { libc::pthread_atfork(None, None, Some(count_fork)) };
            WATCHING.store(true, Ordering::Release);
        }
    }
    GENERATION.load(Ordering::Relaxed)
}

/// Remembers which process first used a driver.
pub struct Owner(AtomicU32);

impl Owner {
    pub const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    /// Claims the driver for this process, or fails if an ancestor already has.
    pub fn claim(&self) -> Result<()> {
        let now = generation();
        match self.0.compare_exchange(0, now, Ordering::Relaxed, Ordering::Relaxed) {
            Err(owner) if owner != now => Err(Error::Forked),
            _ => Ok(()),
        }
    }
}
