//! Keeps Latite's arithmetic out of the caller's floating-point environment.
//!
//! Latite computes with infinities and NaNs where LAPACK tests beforehand, and so do drivers.

use std::ffi::c_int;

/// Room for the `fenv_t` of any platform.
type Environment = [u64; 16];

unsafe extern "C" {
    fn feholdexcept(saved: *mut Environment) -> c_int;
    fn fesetenv(saved: *const Environment) -> c_int;
}

/// Runs `work` with every trap off, and then puts back the caller's traps and sticky flags.
///
/// The threads that `work` starts inherit this environment, so they never trap either. The call is
/// opaque to the compiler, which could otherwise move arithmetic out of it.
pub fn without_traps(work: &mut dyn FnMut()) {
    let mut saved = Environment::default();
    // SAFETY: there is room for the environment.
    unsafe { feholdexcept(&mut saved) };
    std::hint::black_box(work)();
    // SAFETY: it holds what `feholdexcept` wrote.
    unsafe { fesetenv(&saved) };
}
