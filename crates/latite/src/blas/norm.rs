//! Matrix norms.

use crate::Result;
use crate::device::host_zeros;
use crate::kernels::column_sums;
use crate::matrix::{Layout, View};

/// The largest column sum of each matrix. A Hermitian one is read from its lower triangle.
pub fn one_norm(a: View, is_hermitian: bool) -> Result<Vec<f64>> {
    if is_hermitian {
        a.require_square()?;
    }
    if a.is_empty() {
        return host_zeros(a.count());
    }
    let real = a.scalar.real();
    let buffer = a.device.allocate(&[a.count(), a.cols(), real.size()])?;
    let sums = View::new(a.device, buffer.memory(), real, Layout::dense(a.count(), 1, a.cols()));
    column_sums::run(a, is_hermitian, sums)?;
    // Unlike `f64::max`, this keeps a NaN.
    let larger = |best: f64, sum: f64| if sum > best || sum.is_nan() { sum } else { best };
    let largest = |sums: &[crate::c64]| sums.iter().map(|sum| sum.re).fold(0.0, larger);
    Ok(sums.to_c64()?.chunks(a.cols()).map(largest).collect())
}
