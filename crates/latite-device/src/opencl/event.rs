//! A point in a queue's work.

use std::ffi::c_void;
use std::ptr::null;

use cl3::command_queue::{enqueue_marker_with_wait_list, flush};
use cl3::event::{self, CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS};

use super::outcome::failure;
use crate::Result;
use crate::driver::{Mark, Stream};

/// A `cl_event`.
pub struct Event(usize);

impl Event {
    /// # Safety
    /// The stream is a live queue.
    pub unsafe fn after(stream: Stream) -> Result<Self> {
        // SAFETY: the caller vouches for the queue.
        let marker = unsafe { enqueue_marker_with_wait_list(stream.opencl(), 0, null()) };
        let event = marker.map(|marker| Self(marker as usize));
        // A driver may start nothing until its queue is flushed.
        let flushed = event.and_then(|event| flush(stream.opencl()).map(|()| event));
        flushed.map_err(|code| failure(code, 0, 0))
    }

    fn raw(&self) -> *mut c_void {
        self.0 as *mut c_void
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: we hold one reference to the event.
        let _ = unsafe { event::release_event(self.raw()) };
    }
}

impl Mark for Event {
    fn is_reached(&self) -> bool {
        // A failed command has a negative status.
        let status = event::get_event_info(self.raw(), CL_EVENT_COMMAND_EXECUTION_STATUS);
        !status.is_ok_and(|status| i32::from(status) > CL_COMPLETE)
    }

    fn wait(&self) -> Result<()> {
        event::wait_for_events(&[self.raw()]).map_err(|code| failure(code, 0, 0))
    }
}
