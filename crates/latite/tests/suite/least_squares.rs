//! QR and its kin, and what is solved with it.

use latite::{
    DeviceKind, ErrorKind, Lq, Mat, Ql, Qr, Rq, Scalar, Status, c64, gemm, least_squares,
};

use crate::dense::Dense;
use crate::support::{assert_close, column, cpu, devices, download, real, reals, test_everywhere};

fn assert_near(actual: Vec<c64>, expected: impl Fn(usize) -> f64, error: f64) {
    for (index, value) in actual.into_iter().enumerate() {
        assert!((value - expected(index)).norm() <= error, "element {index} is {value}");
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
        assert_near(download(product.view()), |index| f64::from(index % N == index / N % N), error);
        gemm(T::ONE, q.view(), r.view(), T::ZERO, product.view_mut()).unwrap();
        for matrix in 0..4 {
            let (own, largest) = (product.view().matrices(matrix..=matrix).unwrap(), element(matrix, N, N));
            let scaled = download(own).into_iter().map(|value| value / largest.max(f64::MIN_POSITIVE));
            let expected = |index| element(matrix, index % N, index / N) / largest.max(f64::MIN_POSITIVE);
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

test_everywhere! {
    fn lq_ql_and_rq_give_triangles_and_orthonormal_factors<T>(device) {
        let long = match device.kind() {
            DeviceKind::Cuda => 1100,
            DeviceKind::Cpu => 90,
            // On OpenCL each view costs more kernels, and LAPACK's testers meet them all there.
            _ => return,
        };
        for [rows, cols] in [[long, long / 2], [long / 2, long]] {
            let (a, steps) = (Dense::random::<T>(rows, cols, 1), long / 2);
            let of = |factor: latite::Result<Mat<T>>| Dense::of(factor.unwrap().view());
            let (lq, ql, rq) = (Lq::new(a.on::<T>(device)).unwrap(), Ql::new(a.on(device)).unwrap(), Rq::new(a.on(device)).unwrap());
            type Zeros<'a> = &'a dyn Fn(usize, usize) -> bool;
            let forms: [(&str, [Dense; 2], usize, Zeros); 3] = [
                ("LQ", [of(lq.l()), of(lq.q())], 0, &|row, col| col > row),
                ("QL", [of(ql.q()), of(ql.l())], 1, &|row, col| col + steps > row + cols),
                ("RQ", [of(rq.r()), of(rq.q())], 0, &|row, col| row + steps > col + rows),
            ];
            for (name, factors, triangle, is_zero) in forms {
                a.assert_is_product::<T>(factors.each_ref(), a.one_norm(), name);
                let q = if triangle == 0 { factors[1].adjoint() } else { factors[0].clone() };
                q.assert_has_orthonormal_columns::<T>(name);
                let outside = factors[triangle].map(|row, col, value| f64::from(is_zero(row, col) && value != c64::ZERO).into());
                assert_eq!(outside.one_norm(), 0.0, "{name}");
            }
        }
    }
}

#[test]
fn a_status_counts_along_the_triangles_own_diagonal() {
    let device = cpu();
    let a = || Mat::from_fn(&device, 3, 3, |row, col| f64::from(row == col && row != 2)).unwrap();
    let statuses = [
        Lq::new(a()).unwrap().status(),
        Ql::new(a()).unwrap().status(),
        Rq::new(a()).unwrap().status(),
    ];
    assert_eq!(statuses.map(Result::unwrap), [[Status::Singular { column: 2 }]; 3]);
}

fn failing_column<T: Scalar>(device: &latite::Device, a: &Dense) -> Option<usize> {
    let b = Dense::random::<T>(a.rows, 1, 2).on::<T>(device);
    least_squares(a.on(device).view(), b.view()).err().map(|error| match error.kind() {
        ErrorKind::Numerical {
            status: Status::RankDeficient { column } | Status::Singular { column },
            ..
        } => column,
        _ => panic!("{error}"),
    })
}

test_everywhere! {
    fn a_deficient_rank_is_reported_and_a_columns_unit_is_not<T>(device) {
        let random = Dense::random::<T>(30, 17, 1);
        let dependent = random.map(|row, col, value| if col == 9 { random.at(row, 2) * 0.3 - random.at(row, 5) } else { value });
        let tiny: f64 = if T::TYPE.is_double() { 1e-17 } else { 0.02 };
        for unit in [1.0, tiny] {
            let in_units = |a: &Dense| a.map(|_, col, value| value * unit.powi(col as i32 - 8));
            assert_eq!(failing_column::<T>(device, &in_units(&random)), None);
            assert_eq!(failing_column::<T>(device, &in_units(&dependent)), Some(9));
        }
        assert_eq!(failing_column::<T>(device, &dependent.adjoint()), Some(9));
        let (least, most) = if T::TYPE.is_double() { (1e-290, 2e307) } else { (1e-30, 4e37) };
        for scale in [least, most] {
            assert_eq!(failing_column::<T>(device, &random.scaled(scale)), None, "{scale:e}");
            assert_eq!(failing_column::<T>(device, &dependent.scaled(scale / 2.0)), Some(9), "{scale:e}");
        }
        let condition: f64 = if T::TYPE.is_double() { 1e14 } else { 1e5 };
        assert_eq!(failing_column::<T>(device, &Dense::with_spectrum::<T>([30, 17], false, |place| condition.powf(-place))), None);
    }
}

#[test]
fn a_dependence_is_found_in_long_columns_and_where_the_diagonal_hides_it() {
    for device in devices().filter(|device| device.kind() != DeviceKind::OpenCl) {
        // An intercept beside an indicator for each of three groups, whose roundings all lean one way.
        for rows in [100, 3001, 100_003, 2_000_000] {
            let design = |cols| {
                Dense::from_fn(rows, cols, |row, col| {
                    (0.1 * f64::from(col == 0 || row % 3 == col - 1)).into()
                })
            };
            assert_eq!(failing_column::<f64>(&device, &design(4)), Some(3), "{rows} on {device}");
            assert_eq!(failing_column::<f32>(&device, &design(4)), Some(3), "{rows} on {device}");
            assert_eq!(failing_column::<f32>(&device, &design(3)), None, "{rows} on {device}");
        }
        let many_groups = Dense::from_fn(200_000, 41, |row, col| {
            (0.1 * f64::from(col == 0 || row % 40 == col - 1)).into()
        });
        assert_eq!(failing_column::<f64>(&device, &many_groups), Some(40));
        // Each of these has a σ as small as the noise of a dependent column could be.
        let powers =
            Dense::from_fn(1_000_000, 8, |row, col| (row as f64 / 1e6).powi(col as i32).into());
        assert_eq!(failing_column::<f32>(&device, &powers), None);
        let steep = Dense::with_spectrum::<f64>([2000, 200], false, |place| 1e14f64.powf(-place));
        assert_eq!(failing_column::<f64>(&device, &steep), None);
        let kahan = Dense::from_fn(80, 70, |row, col| {
            (f64::from(row == col) - f64::from(row < col)).into()
        });
        assert!(failing_column::<f64>(&device, &kahan).is_some());
    }
}
