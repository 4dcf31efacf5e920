//! The 16-bit types, and products that slice their inner dimension.

use latite::*;

use super::{UNREAD, matrix, small};
use crate::support::{accelerators, cpu, devices, download, real, simulated, test_everywhere};

/// Small integers, of which a sum in 16 bits would soon lose some.
fn assert_product_is_exact<T: Scalar>(device: &Device, [m, n, k]: [usize; 3], transposes: bool) {
    let [a, b, c] = [0, 1, 2].map(|seed| move |row, col| small::<T>(seed, row, col));
    let factor = |rows, cols, entry: &dyn Fn(usize, usize) -> c64| match transposes {
        true => matrix::<T>(device, cols, rows, |col, row| entry(row, col)),
        false => matrix::<T>(device, rows, cols, entry),
    };
    let (factors, mut product) =
        ([factor(m, k, &a), factor(k, n, &b)], matrix::<T>(device, m, n, c));
    let [left, right] =
        factors.each_ref().map(|own| if transposes { own.transpose() } else { own.view() });
    gemm(T::ONE, left, right, real(2.0), product.view_mut()).unwrap();
    let [a, b] = [left, right].map(download);
    let expected = |i, j| (0..k).map(|l| a[l * m + i] * b[j * k + l]).sum::<c64>() + 2.0 * c(i, j);
    assert_eq!(
        product.to_vec().unwrap(),
        Vec::from_iter((0..m * n).map(|index| T::from_c64(expected(index % m, index / m))))
    );
}

test_everywhere! {
    fn a_long_inner_dimension_is_sliced_and_rounded_once<T: Blas>(device) {
        let steps = explain(device, &format!("gemm/{}/5x3x100001", T::TYPE).parse().unwrap()).unwrap();
        assert_eq!(steps.iter().any(|step| step.family == "sum_parts"), device.kind() != DeviceKind::Cpu);
        assert_product_is_exact::<T>(device, [5, 3, 100_001], false);
    }
}

#[test]
fn both_16_bit_instructions_are_exact_in_each_layout_and_realign_their_operands() {
    for device in accelerators().map(|device| simulated(&device, "hopper")) {
        let tile = "gemm.tile_rows=64,gemm.tile_cols=64";
        for (variant, transposes) in [("half", false), ("warpgroup", true)] {
            if device.set_parameters(&format!("gemm.variant={variant},{tile}")).is_err()
                || explain(&device, &"gemm/f16/64".parse().unwrap()).is_err()
            {
                let info = device.queue().info();
                assert!(!info.features.has_warpgroup_mma || info.dynamic_local_bytes < 48 << 10);
                continue;
            }
            assert_product_is_exact::<f16>(&device, [67, 131, 333], transposes);
            assert_product_is_exact::<bf16>(&device, [64, 65, 1000], !transposes);
        }
    }
}

#[test]
fn level_3_is_exact_in_16_bits() {
    const N: usize = 70;
    fn body<T: Scalar>(device: &Device) {
        let lower = |row, col| {
            if row == col {
                c64::from(2.0)
            } else if row > col {
                small::<T>(0, row, col)
            } else {
                c64::ZERO
            }
        };
        let a =
            matrix::<T>(device, N, N, |row, col| if row >= col { lower(row, col) } else { UNREAD });
        let entry = |row, col| small::<T>(1, row, col);
        let times =
            |a: &dyn Fn(usize, usize) -> c64| {
                Vec::from_iter((0..N * N).map(|index| {
                    (0..N).map(|k| a(index % N, k) * entry(k, index / N)).sum::<c64>()
                }))
            };
        let (b, mut x) = (matrix::<T>(device, N, N, entry), matrix::<T>(device, N, N, entry));
        trmm(T::ONE, a.lower(), x.view_mut()).unwrap();
        assert_eq!(download(x.view()), times(&lower));
        trsm(T::ONE, a.lower(), x.view_mut()).unwrap();
        assert_eq!(download(x.view()), download(b.view()));
        symm(T::ONE, Symmetric::from_lower(a.view()), b.view(), T::ZERO, x.view_mut()).unwrap();
        assert_eq!(download(x.view()), times(&|i, j| lower(i.max(j), i.min(j))));
        syrk(T::ONE, b.transpose(), T::ZERO, x.view_mut().lower()).unwrap();
        syrk(T::ONE, b.transpose(), T::ZERO, x.view_mut().upper()).unwrap();
        assert_eq!(download(x.view()), times(&|i, j| entry(j, i)));
    }
    for device in devices() {
        body::<f16>(&device);
        body::<bf16>(&device);
    }
}

#[test]
fn what_is_not_blas_refuses_the_16_bit_types() {
    let device = cpu();
    let new = || Mat::from_slice(&device, 1, 1, &[f16::ONE]).unwrap();
    let (a, list) = (new(), List::new(vec![Layout::column_major(1, 1)]).unwrap());
    for outcome in [
        Lu::new(new()).map(drop),
        Lu::in_place(new().view_mut().listed(&list).unwrap()).map(drop),
        Lu::from_factors(a.view(), &[0]).map(drop),
        Cholesky::new(new()).map(drop),
        Cholesky::from_factor(a.lower()).map(drop),
        Qr::new(new()).map(drop),
        Qr::from_factors(a.view(), a.view()).map(drop),
        solve(a.view(), a.view()).map(drop),
        inverse(a.view()).map(drop),
        least_squares(a.view(), a.view()).map(drop),
        invert_triangular(new().view_mut().lower()),
    ] {
        let error = outcome.unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported
                && error.to_string().contains("only BLAS takes f16"),
            "{error}"
        );
    }
    let vector = Vector::<bf16>::zeros(&device, Storage::Full, 1);
    assert!(vector.unwrap_err().to_string().contains("one of f32"));
}
