//! The text that both kernels of the merge share, and the size of its workspace.

use crate::kernels::common::*;

pub const SECULAR: &str = kernel_file!("secular.h");
pub const STAGES: &str = kernel_file!("laed.h");
/// The size, in reals, of the kernel's `Slot`.
pub const SLOT_REALS: usize = 8;

/// A column's workspace has a `Slot`, a `Term`, a `Root` and two integers.
pub fn column_bytes(scalar: ScalarType) -> usize {
    (SLOT_REALS + 4) * scalar.size() + 2 * size_of::<i32>()
}
