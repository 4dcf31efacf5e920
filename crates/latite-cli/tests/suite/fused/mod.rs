//! Fused passes, through the public interface and through the suite that `latite check` runs.

mod expressions;
mod named;
mod storage;

use latite::{Device, DeviceKind, Scalar, ScalarType, Storage, Vector, internal};

use crate::support::{cpu, devices, posed};

fn full<T: Scalar>(device: &Device, values: &[T]) -> Vector<T> {
    Vector::from_slice(device, Storage::Full, values).unwrap()
}

fn assert_checks(device: &Device, seed: u64) {
    for &scalar in ScalarType::ALL.iter().filter(|scalar| device.supports(**scalar)) {
        let (device, quick) =
            (posed(device, "checked"), device.kind() == DeviceKind::OpenCl || seed > 0);
        let report = internal::check(device, internal::FUSED, scalar, quick, seed).unwrap();
        assert!(report.cases > 0 && report.failures.is_empty(), "{:#?}", report.failures);
    }
}

#[test]
fn named_and_random_expressions_agree_with_a_plain_evaluation() {
    devices().for_each(|device| assert_checks(&device, 0));
    (1..4).for_each(|seed| assert_checks(&cpu(), seed));
}
