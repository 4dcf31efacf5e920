//! Makes a card's context current around a call of the driver.

use super::api::*;

/// A retained `CUcontext`. It is never released, so it stays valid.
#[derive(Clone, Copy)]
pub struct Handle(pub Raw);

impl Handle {
    /// Runs `call` with this context current, then restores the thread's own.
    pub fn enter<T>(self, call: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        struct Restore;
        impl Drop for Restore {
            fn drop(&mut self) {
                // SAFETY: it pops the context that `enter` pushed.
                let _ = unsafe { cuCtxPopCurrent_v2(&mut 0) };
            }
        }
        // SAFETY: the context is retained.
        unsafe { cuCtxPushCurrent_v2(self.0) }?;
        let _restore = Restore;
        call()
    }

    /// Like [`Self::enter`], for a call that is no part of any graph. While any thread captures a
    /// graph, the driver would otherwise refuse the call and spoil that capture.
    pub fn enter_beside_captures<T>(self, call: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        self.enter(|| {
            let mut mode = CAPTURE_MODE_RELAXED;
            // SAFETY: it sets a mode of this thread, which the second call puts back.
            let mut exchange = || unsafe { cuThreadExchangeStreamCaptureMode(&mut mode) };
            exchange()?;
            let outcome = call();
            exchange().and(outcome)
        })
    }
}
