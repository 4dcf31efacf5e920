//! Queues.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use latite::Device;
use latite_core::open::{on_transient_stream, open_best};

use crate::code::{Code, Outcome, bad, create, destroy};

/// An in-order queue on a device, with its scratch. Threads may share one.
pub struct Queue(Device);

pub(crate) unsafe fn device_of<'a>(queue: *mut Queue) -> Outcome<&'a Device> {
    // SAFETY: it is null, or open.
    unsafe { queue.as_ref() }.map_or_else(|| bad("the queue is null"), |queue| Ok(&queue.0))
}

unsafe fn open(queue: *mut *mut Queue, device: impl FnOnce() -> latite::Result<Device>) -> Code {
    let make = || {
        let plain = tracing_subscriber::fmt().without_time().with_writer(std::io::stderr);
        // This fails only if warnings have somewhere to go already.
        let _ = plain.with_max_level(tracing::Level::WARN).try_init();
        Ok(Queue(device()?))
    };
    // SAFETY: the crate's contract.
    unsafe { create(queue, make) }
}

/// Opens a new queue on "cuda:N", "opencl:N" or "cpu", or with NULL on the best device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_queue_open(name: *const c_char, queue: *mut *mut Queue) -> Code {
    // SAFETY: the crate's contract, and a name ends in a zero.
    unsafe {
        let name = (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy());
        open(queue, || name.map_or_else(open_best, |name| Device::open(&name)))
    }
}

/// Opens a queue that works on a `cudaStream_t` of this card's primary context, which the CUDA runtime
/// uses. The stream may be captured into a graph.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_queue_on_cuda(
    card: u32,
    stream: *mut c_void,
    queue: *mut *mut Queue,
) -> Code {
    // SAFETY: the crate's contract, and the caller vouches for the stream.
    unsafe {
        open(queue, || {
            Ok(on_transient_stream(
                &Device::from_cuda_stream(card as usize, null_mut())?,
                stream,
                None,
            ))
        })
    }
}

/// Opens a queue that works on an in-order `cl_command_queue`, which must outlive it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_queue_on_opencl(
    command_queue: *mut c_void,
    queue: *mut *mut Queue,
) -> Code {
    // SAFETY: the crate's contract, and the caller vouches for the queue.
    unsafe { open(queue, || Device::from_opencl_queue(command_queue)) }
}

/// Closes a queue, unless it is NULL. Work that is enqueued still completes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_queue_close(queue: *mut Queue) {
    // SAFETY: the crate's contract.
    unsafe { destroy(queue) }
}

/// The queue's `cudaStream_t` or `cl_command_queue`, or NULL on "cpu".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_queue_handle(queue: *mut Queue) -> *mut c_void {
    // SAFETY: the crate's contract.
    unsafe { device_of(queue) }.map_or(null_mut(), Device::raw_queue)
}

routines! {
    /// Waits for all the work that is enqueued.
    latite_queue_synchronize() = |queue| Ok(device_of(queue)?.synchronize()?),

    /// Gives idle scratch back to the driver.
    latite_queue_release_memory() = |queue| device_of(queue).map(Device::release_idle_memory),
}
