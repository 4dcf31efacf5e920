//! What can go wrong with a device.

/// A device's failure.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// A device name or an argument that cannot be understood.
    #[error("{0}")]
    Invalid(String),
    /// The machine has no such driver, or no card for it. The text says how to get it.
    #[error("{0}")]
    Absent(String),
    /// The device cannot be used. The text says why, and what would help.
    #[error("{0}")]
    Unavailable(String),
    /// The device's memory is full.
    #[error("out of memory: {requested} bytes more are needed, of {limit} in all")]
    OutOfMemory {
        /// The bytes asked for.
        requested: u64,
        /// The device's memory.
        limit: u64,
    },
    /// The host's memory is full, or the process is too near its limit.
    #[error("out of memory: the host has no room for {requested} bytes more")]
    NoRoom {
        /// The bytes asked for.
        requested: u64,
    },
    /// No single buffer can be this large.
    #[error("{requested} bytes are more than the device's largest allocation, {limit} bytes")]
    TooLarge {
        /// The bytes asked for.
        requested: u64,
        /// The device's largest allocation.
        limit: u64,
    },
    /// The device has stopped working for this process.
    #[error("the device was lost: {0}")]
    Lost(String),
    /// The driver was started by the parent of this process.
    #[error("a GPU driver cannot be used after a fork: use the cpu device, or spawn the process")]
    Forked,
    /// A kernel did not compile or would not start. Nothing ran, and another kernel may work.
    #[error("kernel {kernel} was rejected: {reason}")]
    Rejected {
        /// The kernel's entry point.
        kernel: &'static str,
        /// The compiler's log or the driver's code.
        reason: String,
    },
    /// The thread gave up a wait. What the device was given still runs.
    #[error("the wait was interrupted")]
    Interrupted,
    /// Any other failure of a driver call.
    #[error("the driver failed: {0}")]
    Driver(String),
}

/// The result of a device operation.
pub type Result<T> = std::result::Result<T, Error>;
