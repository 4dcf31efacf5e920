//! Memory, queues and run-time compilation on CUDA, OpenCL and the host.
//!
//! This crate is internal to Latite and promises no stable interface. It knows no linear algebra.
//!
//! A [`Queue`] runs work in order and owns a pool of [`Buffer`]s. The queues of one card share its
//! [`Kernel`]s, which come from memory, else from the cache on disk, else from the compiler.

mod cache;
mod card;
mod cuda;
mod discover;
mod driver;
mod dry;
mod error;
mod fork;
pub mod home;
mod host;
mod info;
pub mod interrupt;
mod layer;
mod name;
mod opencl;
mod pool;
mod queue;
pub mod room;
#[cfg(feature = "testing")]
mod testing;
pub mod threads;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use card::{Compilations, Kernel};
pub use cuda::PER_THREAD_STREAM;
pub use cuda::locate::set_python_sites;
pub use cuda::nvrtc::Nvrtc;
pub use discover::{Listing, list};
pub use driver::{Groups, Mark, Memory, Source};
pub use error::{Error, Result};
pub use info::{Features, Info};
pub use name::{Kind, Name};
pub use pool::{Lender, MemoryUse};
pub use queue::{ALIGNMENT, Buffer, Graph, Queue, Side, compile_silently};

/// Locks data that every critical section leaves consistent, so a panic elsewhere cannot spread.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
