//! QR, and what is solved with it.

use latite::{ErrorKind, Mat, Qr, Scalar, Status, c64, gemm, least_squares};

use crate::support::{assert_close, column, cpu, download, real, reals, test_everywhere};

fn assert_near(actual: Vec<c64>, expected: impl Fn(usize) -> f64, error: f64) {
    for (cell, value) in actual.into_iter().enumerate() {
        assert!((value - expected(cell)).norm() <= error, "cell {cell} is {value}");
    }
}

test_everywhere! {
    fn q_is_orthonormal_at_rank_one_for_zeros_and_at_any_scale<T>(device) {
        const N: usize = 32;
        let extreme = if T::TYPE.is_double() { 1e300 } else { 1e30 };
        let scales = [1.0, 0.0, extreme, 1.0 / extreme];
        let element = |matrix: usize, row: usize, col: usize| scales[matrix] * ((row + 1) * (col + 2)) as f64;
        let qr = Qr::new(Mat::batch_from_fn(device, 4, N, N, |m, i, j| real::<T>(element(m, i, j))).unwrap()).unwrap();
        assert_eq!(qr.status().unwrap()[1], Status::Singular { column: 0 });
        let (q, r, mut product) = (qr.q().unwrap(), qr.r().unwrap(), Mat::batch_zeros(device, 4, N, N).unwrap());
        let error = 30.0 * N as f64 * T::TYPE.unit_roundoff();
        gemm(T::ONE, q.adjoint(), q.view(), T::ZERO, product.view_mut()).unwrap();
        assert_near(download(product.view()), |cell| f64::from(cell % N == cell / N % N), error);
        gemm(T::ONE, q.view(), r.view(), T::ZERO, product.view_mut()).unwrap();
        for matrix in 0..4 {
            let (own, largest) = (product.view().matrices(matrix..=matrix).unwrap(), element(matrix, N, N));
            let scaled = download(own).into_iter().map(|value| value / largest.max(f64::MIN_POSITIVE));
            let expected = |cell| element(matrix, cell % N, cell / N) / largest.max(f64::MIN_POSITIVE);
            assert_near(scaled.collect(), expected, error);
        }
    }
}

test_everywhere! {
    fn a_tall_system_gets_its_best_fit_and_a_wide_one_its_shortest_solution<T>(device) {
        let line = Mat::from_slice(device, 3, 2, &reals::<T>(&[1.0, 1.0, 1.0, 0.0, 1.0, 2.0])).unwrap();
        let fit = least_squares(line.view(), column(device, &[6.0, 0.0, 0.0]).view()).unwrap();
        assert_near(download(fit.view()), |row| [5.0, -3.0][row], 1e-5);
        let shortest = least_squares(line.transpose(), column(device, &[6.0, 8.0]).view()).unwrap();
        assert_near(download(shortest.view()), |row| [1.0, 2.0, 3.0][row], 1e-5);
    }
}

#[test]
fn reflectors_follow_lapack_and_rebuild_the_factorization() {
    let device = cpu();
    let qr = Qr::new(column::<f64>(&device, &[3.0, 4.0])).unwrap();
    assert_near(download(qr.factors()), |row| [-5.0, 0.5][row], 1e-15);
    assert_close(qr.taus().to_vec().unwrap()[0], 1.6, 1e-15);
    let mut x = column::<f64>(&device, &[3.0, 4.0]);
    Qr::from_factors(qr.factors(), qr.taus()).unwrap().apply_q_adjoint(x.view_mut()).unwrap();
    assert_near(
        x.to_vec().unwrap().into_iter().map(Scalar::to_c64).collect(),
        |row| [-5.0, 0.0][row],
        1e-14,
    );

    let error = least_squares(Mat::zeros(&device, 2, 1).unwrap().view(), x.view()).unwrap_err();
    assert!(matches!(
        error.kind(),
        ErrorKind::Numerical { status: Status::Singular { column: 0 }, .. }
    ));
}
