//! Keeps the process's signal handlers, 15 of which PoCL replaces on the first device query.

/// Runs `work`, then puts back each handler that it changed.
#[cfg(unix)]
pub fn preserved<T>(work: impl FnOnce() -> T) -> T {
    use std::ptr::{null, null_mut};

    let action_of = |signal| {
        // SAFETY: zeroes are a valid `sigaction`, and with no new action the call only reads.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, null(), &mut action);
            action
        }
    };
    let standard_signals = 1..32;
    let before: Vec<_> = standard_signals.map(|signal| (signal, action_of(signal))).collect();
    let result = work();
    for (signal, action) in before {
        if action_of(signal).sa_sigaction != action.sa_sigaction {
            // SAFETY: it installs the action that the process itself had.
            unsafe { libc::sigaction(signal, &action, null_mut()) };
        }
    }
    result
}

#[cfg(not(unix))]
pub fn preserved<T>(work: impl FnOnce() -> T) -> T {
    work()
}
