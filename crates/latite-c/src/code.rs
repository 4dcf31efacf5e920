//! How a call ends.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use latite::ErrorKind;

/// What a call returns. A matrix that cannot be factored does not fail the call: it gets a status.
pub type Code = i32;
/// The work is enqueued, or done.
pub const LATITE_OK: Code = 0;
/// A type, a shape, a flag or a name is wrong.
pub const LATITE_BAD_ARGUMENT: Code = 1;
/// The device, its driver or its compiler is absent.
pub const LATITE_UNAVAILABLE: Code = 2;
/// The device or the routine does not support the call.
pub const LATITE_UNSUPPORTED: Code = 3;
/// There is no room for scratch.
pub const LATITE_OUT_OF_MEMORY: Code = 4;
/// The device has stopped working.
pub const LATITE_DEVICE_LOST: Code = 5;
/// The driver failed otherwise, or Latite has a bug.
pub const LATITE_FAILED: Code = 6;
/// A routine that waits, and has no statuses, met a matrix that cannot be factored.
pub const LATITE_NUMERICAL: Code = 7;
/// A divisor of a Krylov method vanished.
pub const LATITE_BREAKDOWN: Code = 8;
/// The true residual of a Krylov method has stopped falling.
pub const LATITE_STAGNATION: Code = 9;
/// A Krylov method met a NaN or an infinity.
pub const LATITE_NON_FINITE: Code = 10;
/// A Krylov method reached `max_iterations`.
pub const LATITE_ITERATION_LIMIT: Code = 11;
/// A callback of a Krylov method did not return 0.
pub const LATITE_CALLBACK_FAILED: Code = 12;
/// Another process of a distributed Krylov method failed.
pub const LATITE_OTHER_PROCESS: Code = 13;

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

pub(crate) struct Failure(pub Code, pub String);

pub(crate) fn bad<T>(message: impl Into<String>) -> Outcome<T> {
    Err(Failure(LATITE_BAD_ARGUMENT, message.into()))
}

impl Failure {
    /// Puts the name of its subject before the message.
    pub fn of(self, name: &str) -> Self {
        Self(self.0, format!("{name}: {}", self.1))
    }
}

impl From<latite::Error> for Failure {
    fn from(error: latite::Error) -> Self {
        use ErrorKind::*;
        let code = match error.kind() {
            Shape | MixedDevices | InvalidArgument => LATITE_BAD_ARGUMENT,
            Unavailable => LATITE_UNAVAILABLE,
            Unsupported => LATITE_UNSUPPORTED,
            OutOfMemory { .. } => LATITE_OUT_OF_MEMORY,
            DeviceLost => LATITE_DEVICE_LOST,
            Numerical { .. } => LATITE_NUMERICAL,
            _ => LATITE_FAILED,
        };
        Self(code, error.to_string())
    }
}

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// Runs the body of an exported function. No panic leaves it.
pub(crate) fn guarded(body: impl FnOnce() -> Outcome) -> Code {
    let panicked =
        |_| Err(Failure(LATITE_FAILED, "Latite has a bug, and has printed where".into()));
    let Err(Failure(code, message)) = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(panicked)
    else {
        return LATITE_OK;
    };
    // A call from an exit handler may find the thread's storage gone.
    let _ = MESSAGE.try_with(|last| last.replace(CString::new(message).unwrap_or_default()));
    code
}

/// The body of a function that gives the caller a new handle, or null if it fails.
pub(crate) unsafe fn create<T>(handle: *mut *mut T, make: impl FnOnce() -> Outcome<T>) -> Code {
    guarded(|| {
        // SAFETY: it is null, or has room for a pointer.
        let Some(handle) = (unsafe { handle.as_mut() }) else {
            return bad("the pointer for the result is null");
        };
        *handle = std::ptr::null_mut();
        *handle = Box::into_raw(Box::new(make()?));
        Ok(())
    })
}

/// Drops what [`create`] has made, unless the handle is null.
pub(crate) unsafe fn destroy<T>(handle: *mut T) {
    guarded(|| {
        // SAFETY: `create` made the box, and the caller does not use it again.
        drop((!handle.is_null()).then(|| unsafe { Box::from_raw(handle) }));
        Ok(())
    });
}

/// The message of this thread's last failing call, in UTF-8. It is valid until another call fails.
#[unsafe(no_mangle)]
pub extern "C" fn latite_error_message() -> *const c_char {
    MESSAGE.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}
