//! Memory, queues and run-time compilation on CUDA, OpenCL and the host.
//!
//! This crate is internal to Latite and promises no stable interface. It knows no linear algebra.
//!
//! A [`Queue`] runs work in order and owns a pool of [`Buffer`]s. The queues of one card share its
//! [`Kernel`]s, which come from memory, else from the cache on disk, else from the compiler.

mod buffer;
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
mod name;
mod opencl;
mod pool;
mod pose;
mod queue;
mod side;

pub use buffer::Buffer;
pub use card::{Compilations, Kernel};
pub use cuda::PER_THREAD_STREAM;
pub use cuda::locate::set_python_sites;
pub use cuda::nvrtc::Nvrtc;
pub use discover::{Listing, list};
pub use driver::{Groups, Mark, Memory, Source};
pub use error::{Error, Result};
pub use host::{room, threads};
pub use info::{Features, Info};
pub use name::{Kind, Name};
pub use pool::MemoryUse;
pub use pose::Pose;
pub use queue::Queue;
pub use side::Side;
