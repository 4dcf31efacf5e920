//! Dot products of many columns at once.

use crate::kernels::reduce::measure::Measure;
use crate::kernels::reduce::vector;
use crate::linalg::common::*;

/// Fills a real column with Re xᴴ·y for each column x of one dense batch and y of the other.
pub fn real_column_dots(pair: [&Scratch; 2], dots: View) -> Result<()> {
    if dots.is_empty() {
        return Ok(());
    }
    // That is the dot product of the real vectors that hold the same numbers.
    let [x, y] = pair.map(|own| {
        let (own, parts) = (own.view(), own.view().scalar.size() / dots.scalar.size());
        let layout = Layout::dense(dots.layout.elements(), own.rows() * parts, 1);
        View::new(own.device, own.memory, dots.scalar, layout)
    });
    let sums = Scratch::like(&dots, dots.rows(), 1)?;
    // SAFETY: the sums are new, and there is one for each pair of vectors.
    unsafe { vector::run(Measure::Dot, x, y, sums.view().memory) }?;
    super::copy(sums.view(), dots)
}
