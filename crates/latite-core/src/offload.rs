//! Whether data of the host is worth sending to a GPU and back.

use latite_tune::Bucket;

use crate::base::{Result, ScalarType};
use crate::plan::{Device, tuned_integer};

/// Under this order a call ends before a transfer has begun, and need not ask.
const MIN_ORDER: f64 = 32.0;

tuned_integer! {
    pub(crate) struct Offload {
        scalar: ScalarType,
        /// The order of a square product with as much work as the call.
        order: Bucket,
    }
    name = "offload";
    /// The least order that is sent. Each key has its own, so a workload decides only for its like.
    order = [1, 64, 128, 256, 512, 1024, 2048, 4096, 8192];
    // A complex element takes four times the work, and twice the bytes.
    model = |key, _| if key.scalar.is_complex() { 1024 } else { 2048 };
}

/// Whether a call should go to a GPU. It counts as the largest square product that has no more work,
/// either in all or for each element that moves.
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
    Ok(order >= Offload { scalar, order: Bucket::of(order) }.order(cpu)?)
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
