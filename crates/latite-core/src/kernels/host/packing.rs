//! The buffer in which faer packs the factors of a product.

use std::cell::Cell;

use faer::{Accum, MatMut, MatRef, Par};
use latite_device::room;

use crate::base::Result;

/// faer keeps a buffer of this size for each thread, and aborts if it cannot have it at the first product.
const BUFFER_BYTES: usize = 4 << 20;
/// The least order whose product faer packs.
const ORDER: usize = 17;

thread_local! {
    static HAS_BUFFER: Cell<bool> = const { Cell::new(false) };
}

/// Has faer allocate this thread's buffer while there is room. It must be called before any
/// of faer's products.
#[inline]
pub fn prepare_products() -> Result<()> {
    if HAS_BUFFER.get() { Ok(()) } else { allocate_buffer() }
}

#[cold]
fn allocate_buffer() -> Result<()> {
    let _claim = room::claim(BUFFER_BYTES)?;
    let [zeros, mut elements] = [[0.0f32; ORDER * ORDER]; 2];
    let factor = MatRef::from_column_major_slice(&zeros, ORDER, ORDER);
    let product = MatMut::from_column_major_slice_mut(&mut elements, ORDER, ORDER);
    faer::linalg::matmul::matmul(product, Accum::Replace, factor, factor, 1.0, Par::Seq);
    HAS_BUFFER.set(true);
    Ok(())
}
