//! Reads what the driver answers when a command is enqueued.

use cl3::error_codes::*;
use cl3::event;
use cl3::types::{cl_event, cl_int};

use crate::Error;

/// What NVIDIA's driver answers, outside the standard, once a kernel has faulted.
pub const NVIDIA_ILLEGAL_ADDRESS: cl_int = -9999;

pub type Enqueued = std::result::Result<cl_event, cl_int>;

/// Releases a command's event. The queue is in order, so nothing waits for that.
pub fn release_event(enqueued: Enqueued) -> std::result::Result<(), cl_int> {
    // SAFETY: the event is fresh from the driver, and nothing else has it.
    enqueued.and_then(|event| unsafe { event::release_event(event) })
}

/// Reads the code of a failed command, which needed `bytes` if that is known.
pub fn failure(code: cl_int, bytes: usize, memory_bytes: u64) -> Error {
    match code {
        // Drivers find the memory for a buffer only when it is first used.
        CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY => {
            Error::OutOfMemory { requested: bytes as u64, limit: memory_bytes }
        }
        // These are how drivers report that an earlier kernel faulted or was killed.
        CL_OUT_OF_RESOURCES
        | CL_INVALID_COMMAND_QUEUE
        | CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
        | NVIDIA_ILLEGAL_ADDRESS
        | CL_DEVICE_NOT_AVAILABLE => Error::Lost(ClError(code).to_string()),
        _ => ClError(code).into(),
    }
}
