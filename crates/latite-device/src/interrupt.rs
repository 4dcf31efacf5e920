//! Lets a thread give up waiting for a device, as Python must for Ctrl-C.
//!
//! A driver's own waits ignore signals. So a thread that can be interrupted polls an event first.

use std::cell::Cell;
use std::thread;
use std::time::{Duration, Instant};

use crate::{Error, Mark, Result};

/// A shorter wait keeps its core, as CUDA's own would. On a busy host, a yield costs milliseconds.
const SPIN: Duration = Duration::from_millis(2);
/// A shorter wait takes no nap, and is never interrupted.
const AWAKE: Duration = Duration::from_millis(20);
/// A nap is this many times shorter than the wait so far, so it adds little to it.
const NAPS: u32 = 200;
/// The time between two questions, each of which may take a lock of the caller's.
const PERIOD: Duration = Duration::from_millis(20);

/// Says whether the wait should end.
pub type Question = fn() -> bool;

thread_local! {
    static QUESTION: Cell<Option<Question>> = const { Cell::new(None) };
}

/// Runs `work`. Its long waits on this thread fail with [`Error::Interrupted`] once `question` says so.
/// What the device has been given still runs.
pub fn allowing<T>(question: Question, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Question>);
    impl Drop for Restore {
        fn drop(&mut self) {
            QUESTION.set(self.0);
        }
    }
    let _restore = Restore(QUESTION.replace(Some(question)));
    work()
}

pub(crate) fn is_allowed() -> bool {
    QUESTION.get().is_some()
}

/// Returns once the event is reached. A thread that cannot be interrupted returns at once, and leaves
/// the wait to the driver.
pub fn poll(event: &dyn Mark) -> Result<()> {
    let Some(question) = QUESTION.get() else { return Ok(()) };
    let (start, mut next_question) = (Instant::now(), AWAKE);
    while !event.is_reached() {
        let waited = start.elapsed();
        if waited >= next_question {
            if question() {
                return Err(Error::Interrupted);
            }
            next_question = waited + PERIOD;
        }
        match waited {
            _ if waited < SPIN => std::hint::spin_loop(),
            _ if waited < AWAKE => thread::yield_now(),
            _ => thread::sleep(PERIOD.min(waited / NAPS)),
        }
    }
    Ok(())
}
