//! How many work-groups a compute unit holds at once, apart from their registers.

use crate::kernels::common::*;

/// The most work-groups and threads that a compute unit of a consumer card holds.
const UNIT_GROUPS: usize = 16;
const UNIT_THREADS: usize = 1024;
/// The local memory that the driver adds to each work-group's.
const RESERVED_BYTES: usize = 1024;

pub fn by_memory(device: &Info, local_bytes: usize) -> usize {
    (device.dynamic_local_bytes + RESERVED_BYTES) / (local_bytes + RESERVED_BYTES)
}

pub fn by_threads(device: &Info, threads: usize) -> usize {
    // Data-centre cards hold twice as many.
    UNIT_GROUPS.min(UNIT_THREADS / threads) * (1 + usize::from(device.has_fast_f64))
}
