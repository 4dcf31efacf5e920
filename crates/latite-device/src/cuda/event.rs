//! A point in a stream's work.

use super::api::*;
use super::handle::Handle;
use crate::Result;
use crate::driver::{Mark, Stream};

/// A `CUevent`. It may be dropped while a stream still refers to it.
pub struct Event(pub Raw);

impl Event {
    /// # Safety
    /// The stream's context is current.
    pub unsafe fn after(stream: Stream, flags: u32) -> Outcome<Self> {
        // SAFETY: the caller vouches for the stream.
        unsafe {
            let event = Self(made(|event| cuEventCreate(event, flags))?);
            cuEventRecord(event.0, stream.0).map(|()| event)
        }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is ours, and is not used again.
        let _ = unsafe { cuEventDestroy_v2(self.0) };
    }
}

impl Mark for (Handle, Event) {
    fn is_reached(&self) -> bool {
        // SAFETY: the event is ours.
        self.0.enter_beside_captures(|| unsafe { cuEventQuery(self.1.0) }) != Err(Code::NOT_READY)
    }

    fn wait(&self) -> Result<()> {
        // SAFETY: the event is ours.
        Ok(self.0.enter_beside_captures(|| unsafe { cuEventSynchronize(self.1.0) })?)
    }
}
