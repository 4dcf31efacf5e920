//! QR of a tall and skinny panel, whose rows are first reduced a chunk at a time.
//!
//! The top rows are the head. Each chunk under it is factored by itself, Aᵢ = Qᵢ·Rᵢ, and then the
//! stack of the head and all the Rᵢ. A reflector's tau and head do not depend on the orthonormal
//! basis of its tail. So the stack has the panel's own R and taus, and Qᵢ maps the stack's rows of
//! the vectors to the panel's.

use super::block_reflector::BlockReflector;
use super::{Qr, copy_upper};
use crate::kernels::register_panel;
use crate::linalg::common::*;
use crate::linalg::factorization::Factorization;

/// Chunks do not pay for a panel with more columns or fewer rows than these.
const MAX_COLS: usize = 128;
const MIN_ROWS: usize = 128;
/// The vectors are copied as each Qᵢ is applied, this many bytes at a time.
const SLAB_BYTES: usize = 64 << 20;

tuned_integer! {
    pub struct Tall { scalar: ScalarType, rows: Bucket, cols: Bucket }
    name = "tall";
    /// The rows of a chunk. With 0 the panel is factored as it is.
    chunk = [0, 32, 64, 128, 256, 512, 1024, 2048, 4096];
    model = |key, device| {
        // A register panel holds tens of thousands of rows, and the portable panel has one
        // work-group.
        let (min_rows, chunk) = match (device.is_gpu, register_panel::exists_on(device)) {
            (false, _) => (16_384, 1024),
            (true, false) => (4096, 256),
            (true, true) => (device.compute_units * 256, 256),
        };
        if key.cols.size() <= 32 && key.rows.size() > min_rows { chunk } else { 0 }
    };
}

/// Views a matrix as a batch of `count` block rows.
fn in_chunks(a: View, count: usize) -> View {
    let rows = a.rows() / count;
    let layout = Layout { rows, ..a.layout }.with_batch(count, rows as isize * a.layout.row_stride);
    View { layout, ..a }
}

/// Factors a single matrix if this is the best way to, and says whether it did.
pub fn offer(block: Block, factor_stack: impl FnOnce(Block) -> Result<()>) -> Result<bool> {
    let (a, width, [rows, cols, _]) = (block.a, block.a.cols(), block.a.buckets());
    if a.count() > 1 || width > MAX_COLS || a.rows() < MIN_ROWS {
        return Ok(false);
    }
    let chunk = Tall { scalar: a.scalar, rows, cols }.chunk(a.device)?;
    let count = (a.rows() - width).checked_div(chunk).unwrap_or(0);
    if count < 2 || chunk < 2 * width {
        return Ok(false);
    }
    let (head, tail) = a.split_at_row(a.rows() - count * chunk);
    let chunks = in_chunks(tail, count);
    let (taus, info) = (Scratch::like(&chunks, width, 1)?, Scratch::integers(&chunks, 1)?);
    let taus = taus.view();
    Qr { factors: chunks, taus }.factor(info.view())?;

    let stack = Scratch::like(&a, head.rows() + count * width, width)?;
    let (stacked_head, squares) = stack.view().split_at_row(head.rows());
    let squares = in_chunks(squares, count);
    copy::plain(head, stacked_head)?;
    copy_upper(chunks.row_range(0..width), squares)?;
    factor_stack(Block { a: stack.view(), ..block })?;

    copy::plain(stacked_head, head)?;
    for slab in pieces(0..count, SLAB_BYTES.div_ceil(chunk * width * a.scalar.size())) {
        let [vectors, taus, b] = [chunks, taus, squares].map(|view| view.matrices(slab.clone()));
        BlockReflector::expand(vectors, taus, b)?;
    }
    Ok(true)
}
