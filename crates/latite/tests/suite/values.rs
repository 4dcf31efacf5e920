//! Small inputs of the kinds that broke other libraries, with their exact results.

use latite::{
    Cholesky, Device, ErrorKind, Hermitian, Lu, Mat, MatRef, Scalar, Status, c64, gemm, gemmt,
    solve, trsm,
};

use crate::support::{
    assert_close, bits, column, cpu, devices, download, random_values, real, reals, squares,
    test_everywhere, upload,
};

fn filled<T: Scalar>(device: &Device, rows: usize, cols: usize, value: f64) -> Mat<T> {
    Mat::from_fn(device, rows, cols, |_, _| real(value)).unwrap()
}

test_everywhere! {
    fn with_beta_zero_the_old_output_does_not_matter<T>(device) {
        for (m, n, k) in [(1, 1, 1), (32, 32, 32), (33, 33, 33), (65, 63, 67)] {
            let (a, b) = (filled::<T>(device, m, k, 1.0), filled(device, k, n, 1.0));
            let mut c = filled(device, m, n, f64::NAN);
            gemm(T::ONE, a.view(), b.view(), T::ZERO, c.view_mut()).unwrap();
            assert_eq!(c.to_vec().unwrap(), vec![real(k as f64); m * n]);
        }
    }
}

test_everywhere! {
    fn with_no_inner_dimension_c_is_scaled_whatever_alpha_is<T>(device) {
        let (a, b) = (filled::<T>(device, 3, 0, 1.0), filled(device, 0, 1, 1.0));
        let mut c = column(device, &[1.0, -3.0, f64::INFINITY]);
        gemm(real(f64::NAN), a.view(), b.view(), real(2.0), c.view_mut()).unwrap();
        assert_eq!(c.to_vec().unwrap(), reals(&[2.0, -6.0, f64::INFINITY]));
    }
}

test_everywhere! {
    fn products_of_small_integers_are_exact_under_each_transposition<T>(device) {
        const N: usize = 17;
        let integers = |seed| -> Vec<c64> {
            random_values::<T>(N * N, seed).iter().map(|z| c64::new((z.re * 9.0).round(), (z.im * 9.0).round())).collect()
        };
        let (a, b) = (integers(1), integers(2));
        let (a_stored, b_stored) = (upload::<T>(device, N, &a), upload::<T>(device, N, &b));
        fn under<'a, T: Scalar>(letter: usize, matrix: &'a Mat<T>, values: &[c64]) -> (MatRef<'a, T>, Vec<c64>) {
            let element = |n: usize| [values[n], values[n % N * N + n / N], values[n % N * N + n / N].conj()][letter];
            ([matrix.view(), matrix.transpose(), matrix.adjoint()][letter], (0..N * N).map(element).collect())
        }
        // Each pair of extents meets each pair of transpositions, and the third extent varies with them.
        for (case, (m, n)) in (0..9).flat_map(|case| (0..N * N).map(move |pair| (case, (1 + pair / N, 1 + pair % N)))) {
            let k = 1 + (m + 3 * n + 2 * case) % N;
            let ((a_view, a), (b_view, b)) = (under(case / 3, &a_stored, &a), under(case % 3, &b_stored, &b));
            let mut c = Mat::zeros(device, m, n).unwrap();
            let (a_view, b_view) = (a_view.block(..m, ..k).unwrap(), b_view.block(..k, ..n).unwrap());
            gemm(T::ONE, a_view, b_view, T::ZERO, c.view_mut()).unwrap();
            let expected = (0..m * n).map(|index| (0..k).map(|l| a[l * N + index % m] * b[index / m * N + l]).sum::<c64>());
            assert_eq!(download(c.view()), expected.collect::<Vec<_>>(), "{m}×{n}×{k}, case {case}");
        }
    }
}

#[test]
fn single_precision_loses_no_bit_to_a_shortcut() {
    for device in devices() {
        let a = filled::<f32>(&device, 128, 128, 1.0 + 0.5f64.powi(20));
        let identity = Mat::from_fn(&device, 128, 128, |row, col| f32::from(row == col)).unwrap();
        let mut c = Mat::zeros(&device, 128, 128).unwrap();
        gemm(1.0, a.view(), identity.view(), 0.0, c.view_mut()).unwrap();
        assert_eq!(bits(c.view()), bits(a.view()));
    }
}

test_everywhere! {
    fn a_conjugated_output_holds_the_conjugate_of_the_result<T>(device) {
        let [alpha, a, b, c] = [(2.0, 1.0), (1.0, -3.0), (4.0, 2.0), (5.0, 7.0)].map(|(re, im)| T::from_c64(c64::new(re, im)));
        let single = |value: T| Mat::from_slice(device, 1, 1, &[value]).unwrap();
        let (mut product, mut quotient) = (single(c), single(c));
        gemmt(alpha, single(a).view(), single(b).view(), alpha, product.view_mut().conjugate().upper()).unwrap();
        trsm(alpha, single(a).lower(), quotient.view_mut().conjugate()).unwrap();
        let [alpha, a, b, c] = [alpha, a, b, c].map(Scalar::to_c64);
        assert_eq!(download(product.view()), [(alpha * (a * b + c.conj())).conj()]);
        assert_close(download(quotient.view())[0], (alpha * c.conj() / a).conj(), 1e-6);
    }
}

test_everywhere! {
    fn cholesky_reads_one_triangle_and_the_real_diagonal<T>(device) {
        let above = if T::TYPE.is_complex() { c64::I } else { c64::ONE };
        let (diagonal, unread) = (c64::new(2.0, f64::NAN), c64::from(f64::NAN));
        let mut lower = upload::<T>(device, 2, &[diagonal, above.conj(), unread, diagonal]);
        let mut upper = upload::<T>(device, 2, &[diagonal, unread, above, diagonal]);
        assert_eq!(Hermitian::from_lower(lower.view()).one_norm().unwrap(), [3.0]);
        assert_eq!(Hermitian::from_upper(upper.view()).one_norm().unwrap(), [3.0]);
        for triangle in [lower.view_mut().lower(), upper.view_mut().upper()] {
            let cholesky = Cholesky::in_place(triangle).unwrap();
            assert_eq!(cholesky.status().unwrap(), [Status::Ok]);
            let l = download(cholesky.factor().storage());
            assert_close(l[0], 2f64.sqrt(), 1e-6);
            assert_close(l[1], above.conj() / 2f64.sqrt(), 1e-6);
            assert_close(l[3], 1.5f64.sqrt(), 1e-6);
            assert!(l[2].re.is_nan());
            assert_close(cholesky.log_determinant().unwrap()[0], 3f64.ln(), 1e-6);
        }
        assert_close(download(upper.view())[2], above / 2f64.sqrt(), 1e-6);
    }
}

test_everywhere! {
    fn a_tiny_leading_element_is_pivoted_away<T>(device) {
        let a = squares::<T, 4>(device, &[[1e-20, 1.0, 1.0, 1.0]]);
        let x = solve(a.view(), column(device, &[1.0, 2.0]).view()).unwrap();
        download(x.view()).into_iter().for_each(|x| assert_close(x, 1.0, 1e-6));
    }
}

test_everywhere! {
    fn the_pivot_is_the_first_of_equals_by_lapacks_magnitude<T>(device) {
        let first_pivot = |column: &[c64]| {
            let n = column.len();
            let element = |row, col| T::from_c64(if col == 0 { column[row] } else { f64::from(row == col).into() });
            Lu::new(Mat::from_fn(device, n, n, element).unwrap()).unwrap().pivots().unwrap()[0]
        };
        let mut ties = vec![c64::ONE; 600];
        (ties[77], ties[78], ties[77 + 512]) = ((-2.0).into(), 2.0.into(), 2.0.into());
        assert_eq!(first_pivot(&ties), 77);
        assert_eq!(first_pivot(&[5.0.into(), c64::new(3.0, 3.0)]), usize::from(T::TYPE.is_complex()));
    }
}

test_everywhere! {
    fn determinants_have_their_sign<T>(device) {
        let batch = [[0.0, 2.0, 3.0, 1.0], [-1e30, 0.0, 0.0, -1e30], [1.0, 2.0, 2.0, 4.0]];
        let determinants = Lu::new(squares::<T, 4>(device, &batch)).unwrap().log_determinant().unwrap();
        assert_eq!(determinants.iter().map(|value| value.sign).collect::<Vec<_>>(), reals(&[-1.0, 1.0, 0.0]));
        assert_close(determinants[0].log_abs, 6f64.ln(), 1e-6);
        assert_close(determinants[1].log_abs, 1e60f64.ln(), 1e-6);
        assert_eq!(determinants[2].log_abs, f64::NEG_INFINITY);
        // A product that overflows on the way comes back into range.
        let huge = if T::TYPE.is_double() { 1e300 } else { 1e30 };
        let diagonal = |row: usize, col| real::<T>(f64::from(row == col) * [huge, huge, 1.0 / huge, -3.0 / huge][row]);
        let determinant = Lu::new(Mat::from_fn(device, 4, 4, diagonal).unwrap()).unwrap().determinant().unwrap()[0];
        assert_close(determinant.to_c64(), -3.0, 1e-6);

        let z = T::from_c64(c64::new(-3.0, 4.0));
        let of_z = Lu::new(Mat::from_slice(device, 1, 1, &[z]).unwrap()).unwrap().log_determinant().unwrap()[0];
        assert_close(of_z.sign.to_c64() * of_z.log_abs.exp(), z.to_c64(), 1e-6);
    }
}

test_everywhere! {
    fn a_norm_neither_overflows_nor_underflows_nor_hides_a_nan<T>(device) {
        for size in if T::TYPE.is_double() { [1e300, 1e-300] } else { [1e30, 1e-30] } {
            let norm = upload::<T>(device, 2, &[c64::new(3.0, 4.0) * size; 2]).view().one_norm().unwrap()[0];
            assert_close(norm, size * if T::TYPE.is_complex() { 10.0 } else { 6.0 }, 1e-6);
        }
        let past_f32 = upload::<T>(device, 2, &[c64::from(3e38); 2]).view().one_norm().unwrap()[0];
        assert_close(past_f32, 6e38, 1e-6);
        assert!(squares::<T, 4>(device, &[[f64::NAN, 1.0, 0.0, 1.0]]).view().one_norm().unwrap()[0].is_nan());
    }
}

test_everywhere! {
    fn factorizations_are_rebuilt_from_their_factors<T>(device) {
        let batch = [[4.0, 8.0, 8.0, 20.0], [1.0, 1.0, 1.0, 1.0]];
        let (lu, cholesky) = (Lu::new(squares::<T, 4>(device, &batch)).unwrap(), Cholesky::new(squares::<T, 4>(device, &batch)).unwrap());
        let rebuilt_lu = Lu::from_factors(lu.factors(), &lu.pivots().unwrap()).unwrap();
        let rebuilt_cholesky = Cholesky::from_factor(cholesky.factor().adjoint()).unwrap();
        assert_eq!(rebuilt_lu.status().unwrap(), [Status::Ok, Status::Singular { column: 1 }]);
        assert_eq!(rebuilt_cholesky.status().unwrap(), [Status::Ok, Status::NotPositiveDefinite { column: 1 }]);

        let [mut x, mut y] = [(); 2].map(|()| Mat::batch_from_slice(device, 2, 2, 1, &reals::<T>(&[20.0, 48.0, 0.0, 0.0])).unwrap());
        rebuilt_lu.solve_in_place(x.view_mut()).unwrap();
        rebuilt_cholesky.solve_in_place(y.view_mut()).unwrap();
        for solution in [x, y] {
            assert_eq!(solution.to_vec().unwrap()[..2], reals(&[1.0, 2.0]));
        }
    }
}

test_everywhere! {
    fn a_quotient_overflows_only_if_it_must<T>(device) {
        let huge = if T::TYPE.is_double() { 1.6e308 } else { 3e38 };
        let divisions = [(if T::TYPE.is_complex() { c64::new(0.75, 0.75) } else { c64::ONE }, c64::from(huge)), (c64::new(huge, huge), c64::new(huge, huge))];
        for (a, b) in divisions.map(|(a, b)| (T::from_c64(a), T::from_c64(b))) {
            let mut x = Mat::from_slice(device, 1, 1, &[b]).unwrap();
            trsm(T::ONE, Mat::from_slice(device, 1, 1, &[a]).unwrap().lower(), x.view_mut()).unwrap();
            assert_close(a.to_c64() / huge * download(x.view())[0], b.to_c64() / huge, 1e-6);
        }
    }
}

test_everywhere! {
    fn lu_takes_any_shape_and_solves_only_a_square<T>(device) {
        let tall = Mat::from_slice(device, 3, 2, &reals::<T>(&[1.0, 4.0, 2.0, 3.0, 4.0, 6.0])).unwrap();
        let wide = Mat::from_slice(device, 2, 3, &reals(&[1.0, 2.0, 4.0, 4.0, 2.0, 6.0])).unwrap();
        for (a, pivots, factors) in [
            (tall, [1, 2], [4.0, 0.5, 0.25, 4.0, 4.0, 0.5]),
            (wide, [1, 1], [2.0, 0.5, 4.0, 2.0, 6.0, -1.0]),
        ] {
            let mut b = Mat::zeros(device, a.rows(), 1).unwrap();
            let lu = Lu::new(a).unwrap();
            assert_eq!((lu.pivots().unwrap(), lu.factors().to_vec().unwrap()), (pivots.into(), reals(&factors)));
            assert!(Lu::from_factors(lu.factors(), &pivots).unwrap().status().unwrap()[0].is_ok());
            let refusals = [
                lu.solve_in_place(b.view_mut()),
                lu.solve_adjoint_in_place(b.view_mut()),
                lu.log_determinant().map(drop),
                lu.reciprocal_condition(&[1.0]).map(drop),
            ];
            assert!(refusals.iter().all(|refusal| refusal.as_ref().is_err_and(|error| error.to_string().contains("must be square"))));
        }
    }
}

test_everywhere! {
    fn without_pivoting_a_zero_on_the_diagonal_is_reported<T>(device) {
        let mut a = squares::<T, 4>(device, &[[1.0, 2.0, 4.0, 5.0], [0.0, 1.0, 1.0, 0.0]]);
        let lu = Lu::in_place_without_pivoting(a.view_mut()).unwrap();
        assert_eq!(lu.status().unwrap(), [Status::Ok, Status::Singular { column: 0 }]);
        assert_eq!(lu.pivots().unwrap(), [0, 1, 0, 1]);
        assert_eq!(lu.factors().to_vec().unwrap()[..4], reals(&[1.0, 4.0, 2.0, -3.0]));
    }
}

#[test]
fn a_cholesky_factor_must_be_square() {
    let tall = Mat::<f32>::zeros(&cpu(), 3, 2).unwrap();
    let error = Cholesky::from_factor(tall.lower()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Shape);
    assert!(error.to_string().contains("must be square"), "{error}");
}
