//! The kernel families. Each folder holds all there is to know about one: its key, its parameters
//! with their constraints and cost model, its launch, its kernel text and its code for `cpu`.
//!
//! A family trusts its caller: the views agree in device, type, shape and count, and an output
//! overlaps no input.

mod arguments;
mod block;
mod common;
pub mod elementwise;
mod family;
pub mod functions;
#[allow(missing_docs, reason = "only the harness sees its expressions")]
pub mod fused;
pub mod gather;
pub mod gemm;
pub mod geqrf;
pub mod getrf;
pub mod host;
pub mod latrd;
mod launch;
pub mod level2;
pub mod peak;
pub mod pivots;
pub mod potrf;
pub mod reduce;
pub mod register_panel;
mod residence;
pub mod schur;
pub mod small;
mod source;
pub mod stedc;
mod target;
mod team;
pub mod transfer;
pub mod trevc;
pub mod trsm;

use latite_device::Info;
use latite_tune::{Constraint, require};

use crate::base::ScalarType;
use crate::view::PACK_BYTES;

pub use block::{Block, Method};
pub use source::PRELUDE;

/// The elements in a kernel's `Pack`.
fn pack_length(scalar: ScalarType, is_aligned: bool) -> usize {
    if is_aligned { PACK_BYTES / scalar.size() } else { 1 }
}

/// The limits that every work-group must keep.
fn require_group_fits(device: &Info, threads: usize, local_bytes: usize) -> Constraint {
    require(threads <= device.group_threads, "a work-group has too many threads")?;
    require(local_bytes <= device.local_bytes, "a work-group needs too much local memory")
}

/// `preferred` and each smaller power of two: a model's fallbacks for a device with less room.
pub fn halving_from(preferred: usize) -> impl Iterator<Item = usize> + Clone {
    (0..=preferred.ilog2()).rev().map(|power| 1 << power)
}
