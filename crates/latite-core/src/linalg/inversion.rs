//! Inverses from factors, by block columns that leave out the zeros of a triangle's inverse.

use super::common::*;

/// A block's width is a multiple of this, which keeps the next one aligned.
const UNIT: usize = 16;

tuned_integer! {
    pub struct Inversion { scalar: ScalarType, order: Bucket, count: Bucket }
    name = "inversion";
    /// The number of block columns in an inverse. With more of them, more zeros are skipped, but each
    /// is narrower.
    blocks = [1, 2, 4, 8, 16];
    model = |key, device| {
        let min_width = if device.is_gpu { 2048 } else { 128 };
        1 << (key.order.size() / min_width).clamp(1, 8).ilog2()
    };
}

fn block_width(x: View) -> Result<usize> {
    let [order, _, count] = x.buckets();
    let blocks = Inversion { scalar: x.scalar, order, count }.blocks(x.device)?;
    Ok(x.rows().div_ceil(blocks).next_multiple_of(UNIT))
}

/// The ranges of the blocks in which a square matrix is worked on.
pub fn blocks(x: View) -> Result<impl Iterator<Item = Range<usize>>> {
    Ok(pieces(0..x.rows(), block_width(x)?))
}

/// Whether [`of_triangle`] does less work than a solve with a general right-hand side.
pub fn skips_zeros(x: View) -> Result<bool> {
    Ok(block_width(x)? < x.rows())
}

/// X = T⁻¹, with its zeros. T·X − I is small.
pub fn of_triangle(t: TriangularView, x: View) -> Result<()> {
    Assembly::identity(x).run()?;
    blocks(x)?.try_for_each(|cols| {
        let rows = if t.triangle == Triangle::Lower { cols.start..x.rows() } else { 0..cols.end };
        let corner = TriangularView { view: t.view.block(rows.clone(), rows.clone()), ..t };
        corner.solve(x.block(rows, cols))
    })
}

/// X = (L·Lᴴ)⁻¹, exactly Hermitian.
///
/// Solving for each column would lose symmetry, by as many digits as the condition number has. So
/// this computes Z·Zᴴ, for Z = L⁻ᴴ.
pub fn of_positive_definite(l: View, x: View) -> Result<()> {
    of_triangle(l.lower().adjoint(), x)?;
    for rows in blocks(x)? {
        let (earlier, own) = x.block(0..rows.end, rows.start..x.cols()).split_at_row(rows.start);
        Product::assigning(own, earlier.adjoint(), x.block(rows.clone(), 0..rows.start)).run()?;
        let square = Scratch::like(&x, rows.len(), rows.len())?;
        let product = Product::assigning(own, own.adjoint(), square.view());
        Product { triangle: Some(Triangle::Lower), ..product }.run_hermitian()?;
        copy_lower(square.view(), x.block(rows.clone(), rows))?;
    }
    Assembly::new([Fill::Keep, Fill::Keep, Fill::Copy], x.adjoint(), x).run()
}

pub fn copy_lower(from: View, to: View) -> Result<()> {
    Assembly::new([Fill::Copy, Fill::Copy, Fill::Keep], from, to).run()
}
