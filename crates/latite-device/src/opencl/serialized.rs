//! Keeps a kernel from running on two of PoCL's queues at once, which can abort the process.
//!
//! PoCL 3.1 and 5.0 load a kernel again for each wider grid. A launch increments the reference count
//! of the copy that fits it, but at its end decrements that of the copy that was used last, in any
//! context.

use std::collections::HashMap;
use std::ffi::c_void;
use std::ptr::null;
use std::sync::{Arc, LazyLock, Mutex, Weak};

use cl3::command_queue::{enqueue_barrier_with_wait_list, enqueue_marker_with_wait_list};
use cl3::event::{CL_COMPLETE, create_user_event, set_event_callback, set_user_event_status};
use cl3::types::{cl_event, cl_int};
use opencl3::device::Device;
use opencl3::event::Event;
use opencl3::platform::Platform;

use super::outcome::{failure, release_event};
use crate::Result;
use crate::driver::{Function, Groups, Source, Stream};
use crate::lock;

pub fn is_needed(device: Device) -> bool {
    let name = device.platform().and_then(|id| Platform::new(id).name());
    name.is_ok_and(|name| name == "Portable Computing Language")
}

/// The queue and the end of a kernel's latest launch.
type Latest = Mutex<Option<(Stream, Event)>>;

/// A function whose launches follow one another on the device. The host does not wait.
pub struct Serialized {
    function: Box<dyn Function>,
    context: usize,
    memory_bytes: u64,
    latest: Arc<Latest>,
}

impl Serialized {
    pub fn new(
        function: Box<dyn Function>,
        source: &Source,
        context: usize,
        memory_bytes: u64,
    ) -> Self {
        static KERNELS: LazyLock<Mutex<HashMap<Source, Weak<Latest>>>> =
            LazyLock::new(Mutex::default);
        let mut kernels = lock(&KERNELS);
        let shared = kernels.entry(source.clone()).or_default();
        let latest = shared.upgrade().unwrap_or_default();
        *shared = Arc::downgrade(&latest);
        Self { function, context, memory_bytes, latest }
    }

    /// A queue can wait only for events of its own context, so a user event there mirrors `earlier`.
    ///
    /// # Safety
    /// `stream` is a live queue of this function's context.
    unsafe fn follow(&self, earlier: &Event, stream: Stream) -> std::result::Result<(), cl_int> {
        extern "C" fn open(_: cl_event, _: cl_int, gate: *mut c_void) {
            let gate = Event::new(gate);
            let _ = set_user_event_status(gate.get(), CL_COMPLETE);
        }
        // The `basic` driver hangs on a user event, but ends each command as it is enqueued.
        if earlier.command_execution_status().is_ok_and(|status| status.0 <= CL_COMPLETE) {
            return Ok(());
        }
        let gate = create_user_event(self.context as _)?;
        // SAFETY: the gate is live until `open`, and the caller vouches for the queue.
        let barrier = unsafe { enqueue_barrier_with_wait_list(stream.opencl(), 1, &gate) };
        set_event_callback(earlier.get(), CL_COMPLETE, open, gate)
            .inspect_err(|&code| open(earlier.get(), code, gate))
            .and(release_event(barrier))
    }
}

impl Function for Serialized {
    unsafe fn launch(&self, stream: Stream, groups: Groups, arguments: &[&[u8]]) -> Result<()> {
        let failed = |code| failure(code, 0, self.memory_bytes);
        let mut latest = lock(&self.latest);
        // SAFETY: the caller vouches for the queue and the arguments.
        let end = unsafe {
            if let Some((_, earlier)) = latest.as_ref().filter(|(queue, _)| queue.0 != stream.0) {
                self.follow(earlier, stream).map_err(failed)?;
            }
            self.function.launch(stream, groups, arguments)?;
            enqueue_marker_with_wait_list(stream.opencl(), 0, null()).map_err(failed)?
        };
        *latest = Some((stream, Event::new(end)));
        Ok(())
    }
}
