//! Undoes what starting OpenCL does to the process around it.

/// Restores `OCL_ICD_FILENAMES` after `work`. NVIDIA's loader splits that variable in place, which
/// hides every driver but the first from the process's children.
pub fn with_driver_list_kept<T>(work: impl FnOnce() -> T) -> T {
    const VARIABLE: &str = "OCL_ICD_FILENAMES";
    let before = std::env::var_os(VARIABLE);
    let result = work();
    if let Some(list) = before.filter(|list| std::env::var_os(VARIABLE).as_ref() != Some(list)) {
        // SAFETY: the variable exists, so the C library swaps one pointer and moves no table that
        // another thread could be reading.
        unsafe { std::env::set_var(VARIABLE, list) };
    }
    result
}

/// Puts back each signal handler that `work` changes. PoCL replaces 15 on the first device query.
#[cfg(unix)]
pub fn with_signals_kept<T>(work: impl FnOnce() -> T) -> T {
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
pub fn with_signals_kept<T>(work: impl FnOnce() -> T) -> T {
    work()
}
