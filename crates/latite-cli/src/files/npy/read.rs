//! Streams the elements into column-major order, a block at a time.

use std::io::Read;

use latite::Scalar;
use latite_core::base::host_zeros;
use npyz::Order;

use super::Layout;
use crate::files::{Cause, HostMatrix};

/// The elements that are read at a time: enough rows of a large matrix to repay the TLB miss on each column.
/// Tests use a small block, so that small matrices cross its edges.
const BLOCK: usize = if cfg!(test) { 400 } else { 1 << 21 };
/// The rows that are transposed together, each keeping a line in the cache.
const BAND: usize = 128;

pub fn read_values<T: Scalar>(
    input: &mut impl Read,
    Layout { element, order }: &Layout,
    matrix: &mut HostMatrix<T>,
) -> Result<(), Cause> {
    let mut bytes = host_zeros(matrix.values.len().min(BLOCK) * element.size())?;
    let mut fill = |values: &mut [T]| {
        let bytes = &mut bytes[..values.len() * element.size()];
        input.read_exact(bytes)?;
        element.decode(bytes, values)
    };
    // Either order is a series of row-major tables. In Fortran's the batch index runs fastest,
    // which makes one table with a column for each matrix.
    let (height, width) = match order {
        Order::C => (matrix.rows, matrix.cols),
        Order::Fortran => (matrix.rows * matrix.cols, matrix.count),
    };
    if height <= 1 || width <= 1 {
        return matrix.values.chunks_mut(BLOCK).try_for_each(fill);
    }

    // A block is contiguous in the file: several whole rows, or a part of one.
    let (block_height, block_width) = ((BLOCK / width).clamp(1, height), width.min(BLOCK));
    let mut buffer = host_zeros(block_height * block_width)?;
    for table in matrix.values.chunks_mut(height * width) {
        for first_row in (0..height).step_by(block_height) {
            for columns in table.chunks_mut(height * block_width) {
                let (rows, cols) = (block_height.min(height - first_row), columns.len() / height);
                let block = &mut buffer[..rows * cols];
                fill(block)?;
                transpose(block, cols, &mut columns[first_row..], height);
            }
        }
    }
    Ok(())
}

/// Copies the row-major `block` to the tops of `cols` columns that lie `stride` apart.
fn transpose<T: Copy>(block: &[T], cols: usize, columns: &mut [T], stride: usize) {
    let rows = block.len() / cols;
    for top in (0..rows).step_by(BAND) {
        let bottom = rows.min(top + BAND);
        for col in 0..cols {
            for (row, value) in (top..).zip(&mut columns[col * stride..][top..bottom]) {
                *value = block[row * cols + col];
            }
        }
    }
}
