//! QR of a tall and skinny panel, whose rows are first reduced a chunk at a time.
//!
//! Each chunk under the head is factored by itself, Aᵢ = Qᵢ·Rᵢ, and then the stack of the head and
//! all the Rᵢ. A reflector does not care in which orthonormal basis its tail is written. So the
//! stack has the panel's own R and taus, and Qᵢ turns its rows of the vectors into the panel's.

use latite_device::Info;
use latite_tune::{Bucket, Constraint};

use super::block_reflector::BlockReflector;
use super::solve::copy_upper;
use crate::base::{Result, ScalarType, c64};
use crate::kernels::elementwise::copy;
use crate::kernels::{Block, Method};
use crate::linalg::blocking::pieces;
use crate::linalg::factorization::{Auxiliary, factor_into};
use crate::plan::Family;
use crate::view::{Layout, Scratch, View};

/// No chunk is worth having for a panel that is wider or shorter.
const MAX_COLS: usize = 128;
const MIN_ROWS: usize = 128;
/// The vectors are copied as they are turned, this many bytes at a time.
const SLAB_BYTES: usize = 64 << 20;

pub struct Tall;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        rows: Bucket,
        cols: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// The rows of a chunk. With 0 the panel is factored as it is.
        chunk: usize = [0, 32, 64, 128, 256, 512, 1024, 2048, 4096],
    }
}

impl Family for Tall {
    const NAME: &'static str = "tall";
    type Key = Key;
    type Parameters = Parameters;

    fn check(_: &Parameters, _: &Key, _: &Info) -> Constraint {
        Ok(())
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        // A crew holds tens of thousands of rows, and the portable panel has one work-group.
        let (least_rows, chunk) = match (device.is_gpu, crate::kernels::crew::exists_on(device)) {
            (false, _) => (16_384, 1024),
            (true, false) => (4096, 256),
            (true, true) => (device.compute_units * 256, 256),
        };
        let suits = key.cols.size() <= 32 && key.rows.size() > least_rows;
        vec![Parameters { chunk: if suits { chunk } else { 0 } }]
    }
}

/// A matrix as a batch of this many, one under another.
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
    let chunk = a.device.parameters::<Tall>(Key { scalar: a.scalar, rows, cols })?.chunk;
    let count = (a.rows() - width).checked_div(chunk).unwrap_or(0);
    if count < 2 || chunk < 2 * width {
        return Ok(false);
    }
    let (head, tail) = a.split_at_row(a.rows() - count * chunk);
    let chunks = in_chunks(tail, count);
    let mut auxiliary = Auxiliary::unset(Method::Qr, &chunks)?;
    factor_into(&mut auxiliary, chunks)?;

    let stack = Scratch::like(&a, head.rows() + count * width, width)?;
    let (stacked_head, squares) = stack.view().split_at_row(head.rows());
    let squares = in_chunks(squares, count);
    copy::run(c64::ONE, head, stacked_head)?;
    copy_upper(chunks.row_range(0..width), squares)?;
    factor_stack(Block { a: stack.view(), ..block })?;

    copy::run(c64::ONE, stacked_head, head)?;
    let taus = auxiliary.taus(chunks);
    for slab in pieces(count, SLAB_BYTES.div_ceil(chunk * width * a.scalar.size())) {
        let [vectors, taus, b] = [chunks, taus, squares].map(|view| view.matrices(slab.clone()));
        BlockReflector::expand(vectors, taus, b)?;
    }
    Ok(true)
}
