//! Whether data of the host is worth sending to a GPU and back, and the sending.

use latite_device::Info;
use latite_tune::{Bucket, Constraint};

use crate::base::{Result, Scalar, ScalarType};
use crate::matrix::{Mat, MatRef};
use crate::plan::{Device, Family};

/// Under this order a call ends before a transfer has begun, and need not ask.
const MIN_ORDER: f64 = 32.0;

pub struct Offload;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        /// That of the square product that the call is as good as.
        order: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// The least that is sent. Each key has its own, so that each workload decides only for its like.
        order: usize = [1, 64, 128, 256, 512, 1024, 2048, 4096, 8192],
    }
}

impl Family for Offload {
    const NAME: &'static str = "offload";
    type Key = Key;
    type Parameters = Parameters;

    fn check(_: &Parameters, _: &Key, _: &Info) -> Constraint {
        Ok(())
    }

    fn model(key: &Key, _: &Info) -> Vec<Parameters> {
        // A complex element takes four times the work, and twice the bytes.
        vec![Parameters { order: if key.scalar.is_complex() { 1024 } else { 2048 } }]
    }
}

/// A call is as good as the square product that has no more work, in all or for each element that moves.
///
/// It asks `cpu`, so that a program with only small calls never starts a driver.
pub fn is_worth_offloading(
    cpu: &Device,
    scalar: ScalarType,
    multiply_adds: f64,
    elements_moved: usize,
) -> Result<bool> {
    // A, B and C go there, and C comes back.
    let by_reuse = 4.0 * multiply_adds / elements_moved as f64;
    if by_reuse < MIN_ORDER || multiply_adds < MIN_ORDER.powi(3) {
        return Ok(false);
    }
    let order = by_reuse.min(multiply_adds.cbrt()).round() as usize;
    Ok(order >= cpu.parameters::<Offload>(Key { scalar, order: Bucket::of(order) })?.order)
}

/// A copy on another device of one matrix on `cpu`.
pub fn send<T: Scalar>(matrix: MatRef<T>, to: &Device) -> Result<Mat<T>> {
    let (view, rows, cols) = (matrix.view, matrix.rows(), matrix.cols());
    if !view.device.is_host() || !view.layout.is_dense() || view.is_conjugated || view.is_empty() {
        return Mat::from_slice(to, rows, cols, &matrix.to_vec()?);
    }
    let first = matrix.raw_handle().cast::<T>().wrapping_add(view.layout.offset());
    // SAFETY: the elements of a dense view are one run, which the borrow keeps unchanged.
    Mat::from_slice(to, rows, cols, unsafe { std::slice::from_raw_parts(first, rows * cols) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_sent_from_the_cross_over_on_and_only_if_it_reuses_its_data() {
        let cpu = Device::cpu().unwrap();
        cpu.set_parameters("offload.order=256").unwrap();
        let is_sent = |[m, n, k]: [usize; 3]| {
            is_worth_offloading(&cpu, ScalarType::F64, (m * n * k) as f64, (m + n) * k + 2 * m * n)
                .unwrap()
        };
        let shapes =
            [[255; 3], [256; 3], [9000, 9000, 200], [9000, 9000, 100], [1 << 20, 1, 1 << 20]];
        assert_eq!(shapes.map(is_sent), [false, true, true, false, false]);
    }
}
