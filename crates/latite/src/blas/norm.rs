//! Matrix norms.

use crate::device::host_zeros;
use crate::kernels::column_sums;
use crate::matrix::{Layout, View, download_vec};
use crate::trace::Call;
use crate::{Result, Scalar, with_scalar};

/// The largest column sum of each matrix. A Hermitian one is read from its lower triangle.
pub fn one_norm(a: View, is_hermitian: bool) -> Result<Vec<f64>> {
    a.require_strided()?;
    if is_hermitian {
        a.require_square()?;
    }
    if a.is_empty() {
        return host_zeros(a.count());
    }
    let real = a.scalar.real();
    Call { routine: "lange", shape: &[a.rows(), a.cols()], inputs: &[], output: a }
        .note(String::new);
    let buffer = a.device.allocate(&[a.count(), a.cols(), real.size()])?;
    let sums = View::new(a.device, buffer.memory(), real, Layout::dense(a.count(), 1, a.cols()));
    column_sums::run(a, is_hermitian, sums)?;
    if a.device.queue().is_dry() {
        return Ok(Vec::new());
    }
    with_scalar!(real, Real => {
        let (stored, mut norms) = (download_vec::<Real>(sums)?, host_zeros(a.count())?);
        for (norm, sums) in norms.iter_mut().zip(stored.chunks(a.cols())) {
            *norm = sums.iter().map(|sum| column_sums::decode(sum.to_c64().re)).fold(0.0, larger);
        }
        Ok(norms)
    })
}

/// Unlike `f64::max`, this keeps a NaN.
fn larger(best: f64, sum: f64) -> f64 {
    if sum > best || sum.is_nan() { sum } else { best }
}
