//! The check values of QUDA's kernels, which are exact in both precisions.

use latite::fused::{self, Value};
use latite::{Device, DeviceKind, Result, Scalar, ScalarType, Storage, Vector, c32, c64};

use crate::support::devices;

const INPUTS: [[&str; 2]; 5] =
    [["1+2i", "3-i"], ["2-i", "-1+4i"], ["i", "2+2i"], ["1+i", "-2+i"], ["3+i", "1-2i"]];

fn complex(text: &str) -> c64 {
    text.parse().unwrap()
}

fn one<W: Scalar>(sum: Result<Value<W>>) -> Result<Vec<c64>> {
    Ok(vec![sum?.get()?.to_c64()])
}

fn two(sums: Result<(Value<c64>, Value<f64>)>) -> Result<Vec<c64>> {
    let (dot, norm) = sums?;
    Ok(vec![dot.get()?, norm.get()?.into()])
}

fn none(done: Result<()>) -> Result<Vec<c64>> {
    done.map(|()| Vec::new())
}

fn assert_check_values<T: Scalar<Wide = c64>>(device: &Device) {
    let [a, b, c] = [2.0, -3.0, 5.0].map(|real| T::RealPart::from_c64(real.into()));
    let [big_a, big_b] = ["1+2i", "2-i"].map(|text| T::from_c64(complex(text)));
    let (y4, z13, y13) = (('y', ["4+3i", "5+2i"]), ('z', ["i", "9+16i"]), ('y', ["-1-2i", "2"]));
    let y5 = ('y', ["5", "1+7i"]);

    type Kernel<'a, T> = &'a dyn Fn(&mut [Vector<T>; 5]) -> Result<Vec<c64>>;
    let check = |number: u8, kernel: Kernel<T>, writes: &[(char, [&str; 2])], sums: &[&str]| {
        let upload =
            |texts: [&str; 2]| super::full(device, &texts.map(|text| T::from_c64(complex(text))));
        let mut vectors = INPUTS.map(upload);
        let found = kernel(&mut vectors).unwrap();
        assert!(
            found.into_iter().eq(sums.iter().map(|text| complex(text))),
            "{number} on {device}"
        );
        for ((name, vector), old) in "xyzwu".chars().zip(&vectors).zip(INPUTS) {
            let expected = writes.iter().find(|own| own.0 == name).map_or(old, |own| own.1);
            let expected = expected.map(|text| T::from_c64(complex(text)));
            assert_eq!(vector.to_vec().unwrap(), expected, "{name} of {number} on {device}");
        }
    };
    use fused::*;
    check(0, &|[x, y, ..]| none(copy(x, y)), &[('y', INPUTS[0])], &[]);
    check(2, &|[x, y, ..]| none(axpby(a, x, b, y)), &[('y', ["-4+7i", "9-14i"])], &[]);
    check(3, &|[x, y, ..]| none(xpy(x, y)), &[('y', ["3+i", "2+3i"])], &[]);
    check(4, &|[x, y, ..]| none(axpy(a, x, y)), &[y4], &[]);
    check(5, &|[x, y, ..]| none(xpay(x, a, y)), &[y5], &[]);
    check(6, &|[x, y, ..]| none(mxpy(x, y)), &[('y', ["1-3i", "-4+5i"])], &[]);
    check(7, &|[x, ..]| none(ax(a, x)), &[('x', ["2+4i", "6-2i"])], &[]);
    check(8, &|[x, y, ..]| none(caxpy(big_a, x, y)), &[('y', ["-1+3i", "4+9i"])], &[]);
    check(9, &|[x, y, ..]| none(caxpby(big_a, x, big_b, y)), &[('y', ["0", "7+14i"])], &[]);
    let z10 = ('z', ["6+7i", "3i"]);
    check(10, &|[x, y, z, ..]| none(cxpaypbz(x, big_a, y, big_b, z)), &[z10], &[]);
    let [x11, x12] = [('x', ["5+7i", "9-11i"]), ('x', ["-3-5i", "-7+5i"])];
    check(11, &|[x, y, z, ..]| none(axpy_bzpcx(a, x, y, b, z, c)), &[y4, x11], &[]);
    check(12, &|[x, y, z, ..]| none(axpy_zpbx(a, x, y, z, b)), &[y4, x12], &[]);
    check(13, &|[x, y, z, w, _]| none(caxpbypz_ymbw(big_a, x, big_b, y, z, w)), &[z13, y13], &[]);
    check(14, &|[x, ..]| one(sum(x)), &[], &["5"]);
    check(15, &|[x, ..]| one(norm_sqr(x)), &[], &["15"]);
    check(16, &|[x, y, ..]| one(re_dot_product(x, y)), &[], &["-7"]);
    check(17, &|[x, y, ..]| one(axpy_norm(a, x, y)), &[y4], &["54"]);
    check(18, &|[x, y, ..]| one(xmy_norm(x, y)), &[('y', ["-1+3i", "4-5i"])], &["51"]);
    check(19, &|[x, y, ..]| one(c_dot_product(x, y)), &[], &["-7+6i"]);
    check(20, &|[x, y, z, ..]| one(xpay_c_dot_zy(x, a, y, z)), &[y5], &["16+7i"]);
    check(21, &|[x, y, ..]| two(c_dot_product_norm_a(x, y)), &[], &["-7+6i", "15"]);
    check(22, &|[x, y, ..]| two(c_dot_product_norm_b(x, y)), &[], &["-7+6i", "22"]);
    let last: Kernel<T> =
        &|[x, y, z, w, u]| two(caxpbypz_ymbw_c_dot_product_wy_norm_y(big_a, x, big_b, y, z, w, u));
    check(23, last, &[z13, y13], &["-3-i", "9"]);
}

#[test]
fn every_kernel_gives_its_check_values() {
    for device in devices() {
        // OpenCL compiles slowly, so it gets `c32` only where it simulates a GPU without `f64`.
        if device.kind() != DeviceKind::OpenCl || !device.supports(ScalarType::C64) {
            assert_check_values::<c32>(&device);
        }
        if device.supports(ScalarType::C64) {
            assert_check_values::<c64>(&device);
        }
    }
}

#[test]
fn a_copy_converts_between_precisions() {
    for device in devices().filter(|device| device.supports(ScalarType::F64)) {
        let mut wide = super::full(&device, &[c64::new(0.1, -3.0)]);
        let mut narrow = Vector::<c32>::zeros(&device, Storage::F16, 1).unwrap();
        fused::copy(&wide, &mut narrow).unwrap();
        fused::copy(&narrow, &mut wide).unwrap();
        assert_eq!(wide.to_vec().unwrap(), [c64::new(1638.0 / 16384.0, -3.0)]);
    }
}
