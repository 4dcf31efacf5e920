//! Small inputs with known results, and the interface.

use latite::{
    Bidiagonal, Cholesky, DeviceKind, ErrorKind, Generalized, Hermitian, HermitianEigen,
    Hessenberg, Mat, Status, Svd, Transform, Tridiagonal, c64, f16, pseudo_inverse,
};

use super::{assert_same_values, checked_eigenvalues, checked_singular_values, real_parts};
use crate::dense::Dense;
use crate::support::{assert_close, cpu, download, simulated, squares, test_everywhere};

test_everywhere! {
    fn an_identity_beside_another_matrix_keeps_its_values<T>(device) {
        // Under this simulation, scratch starts as NaN.
        let (device, mut batch) = (simulated(device, "checked"), [([1.0, 0.0, 0.0, 1.0], [1.0, 1.0]), ([2.0, 1.0, 1.0, 2.0], [1.0, 3.0])]);
        for _ in 0..2 {
            let found = checked_eigenvalues(&squares::<T, 4>(&device, &batch.map(|(a, _)| a)), "a pair");
            found.iter().zip(batch).for_each(|(found, (_, expected))| assert_same_values::<T>(found, &expected, "a pair"));
            batch.reverse();
        }
    }
}

test_everywhere! {
    fn ones_have_a_single_value_around_every_leaf_size<T>(device) {
        let orders: &[usize] = if device.kind() == DeviceKind::OpenCl { &[32, 33, 65] } else { &[31, 32, 33, 34, 63, 64, 65, 66, 300] };
        for &order in orders {
            let ones = Mat::from_fn(device, order, order, |_, _| T::ONE).unwrap();
            let mut expected = vec![0.0; order];
            expected[0] = order as f64;
            assert_same_values::<T>(&checked_singular_values(&ones, "ones")[0], &expected, "ones");
            expected.reverse();
            assert_same_values::<T>(&checked_eigenvalues(&ones, "ones")[0], &expected, "ones");
        }
    }
}

test_everywhere! {
    fn every_small_matrix_of_signs_and_zeros_converges<T>(device) {
        let count = if device.kind() == DeviceKind::OpenCl { 50 } else { 3usize.pow(6) };
        let digit = |matrix: usize, place: usize| T::from_c64((((matrix * 14) / 3usize.pow(place as u32) % 3) as f64 - 1.0).into());
        let symmetric = |matrix, row: usize, col: usize| digit(matrix, row.max(col) * (row.max(col) + 1) / 2 + row.min(col));
        checked_eigenvalues(&Mat::batch_from_fn(device, count, 3, 3, symmetric).unwrap(), "signs");
        let upper = |matrix, row, col| if row > col { T::ZERO } else { symmetric(matrix, row, col) };
        checked_singular_values(&Mat::batch_from_fn(device, count, 3, 3, upper).unwrap(), "signs");
    }
}

test_everywhere! {
    fn a_deficient_system_gets_its_shortest_solution<T>(device) {
        let a = squares::<T, 9>(device, &[[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0]]);
        let (svd, error) = (Svd::new(a.view()).unwrap(), 1000.0 * T::TYPE.unit_roundoff());
        assert_eq!([svd.rank(None).unwrap(), svd.rank(Some(0.5)).unwrap()], [[2], [1]]);
        let x = Dense::of(svd.solve(a.view(), None).unwrap().view());
        let inverse = Dense::of(pseudo_inverse(a.view()).unwrap().view());
        for (col, [of_x, of_inverse]) in [[5.0 / 6.0, -23.0 / 36.0], [1.0 / 3.0, -1.0 / 6.0], [-1.0 / 6.0, 11.0 / 36.0]].into_iter().enumerate() {
            assert_close(x.at(0, col), of_x, error);
            assert_close(inverse.at(0, col), of_inverse, error);
        }
    }
}

#[test]
fn a_pseudo_inverse_meets_penroses_conditions_in_both_shapes() {
    let device = cpu();
    for shape in [[70, 40], [40, 70]] {
        let a =
            Dense::with_spectrum::<c64>(
                shape,
                false,
                |place| if place < 0.5 { 1.0 + place } else { 0.0 },
            );
        let svd = Svd::full(a.on::<c64>(&device).view()).unwrap();
        assert_eq!(svd.rank(None).unwrap(), [20]);
        let inverse = Dense::of(svd.pseudo_inverse(None).unwrap().view());
        for (first, second) in [(&a, &inverse), (&inverse, &a)] {
            let columns = second.values.chunks(second.rows).flat_map(|column| first.times(column));
            let projector =
                Dense { rows: first.rows, cols: second.cols, values: columns.collect() };
            first.assert_is_product::<c64>([&projector, first], first.one_norm(), "A·A⁺·A");
            projector.adjoint().assert_is_product::<c64>([first, second], 1.0, "(A·A⁺)ᴴ");
        }
    }
}

#[test]
fn a_generalized_problem_has_the_failure_of_its_b() {
    let device = cpu();
    let a = squares::<f64, 4>(&device, &[[2.0, 0.0, 0.0, 6.0]; 2]);
    let b =
        Cholesky::new(squares::<f64, 4>(&device, &[[4.0, 0.0, 0.0, 1.0], [1.0, 2.0, 2.0, 1.0]]))
            .unwrap();
    for (problem, expected) in [
        (Generalized::AxBx, [0.5, 6.0]),
        (Generalized::ABx, [6.0, 8.0]),
        (Generalized::BAx, [6.0, 8.0]),
    ] {
        let eigen =
            HermitianEigen::generalized_values_only(problem, Hermitian::from_lower(a.view()), &b)
                .unwrap();
        assert_eq!(
            eigen.status().unwrap(),
            [Status::Ok, Status::NotPositiveDefinite { column: 1 }]
        );
        assert_eq!(eigen.values().to_vec().unwrap()[..2], expected);
    }
}

/// Q, after checking that each way to form it agrees.
fn formed(q: Transform<c64>) -> Dense {
    let (whole, order, device) =
        (Dense::of(q.to_mat().unwrap().view()), q.order(), q.taus().device());
    whole.assert_has_orthonormal_columns::<c64>("a transform");
    let mut first = Mat::zeros(device, order, 3).unwrap();
    q.form_into(first.view_mut()).unwrap();
    let leading = Dense::from_fn(order, 3, |row, col| f64::from(row == col).into());
    Dense::of(first.view()).assert_is_product::<c64>([&whole, &leading], 1.0, "first columns");
    let b = Dense::random::<c64>(order, 2, 4);
    let mut x = b.on::<c64>(device);
    q.apply(x.view_mut()).unwrap();
    Dense::of(x.view()).assert_is_product::<c64>([&whole, &b], b.one_norm(), "Q·B");
    q.apply_adjoint(x.view_mut()).unwrap();
    Dense::of(x.view()).assert_is_product::<c64>(
        [&Dense::identity(order), &b],
        b.one_norm(),
        "Qᴴ·Q·B",
    );
    whole
}

/// A = Q·F·Pᴴ
fn assert_reduces(a: &Dense, q: Transform<c64>, form: &Dense, p: Transform<c64>) {
    let (q, p) = (formed(q), formed(p));
    let values = form.values.chunks(form.rows).flat_map(|column| q.times(column)).collect();
    a.assert_is_product::<c64>(
        [&Dense { values, ..*form }, &p.adjoint()],
        a.one_norm(),
        "a reduction",
    );
}

#[test]
fn each_reduction_gives_its_form_and_transforms() {
    let device = cpu();
    let banded =
        |[rows, cols]: [usize; 2], [diagonal, beside]: [Vec<c64>; 2], [below, above]: [bool; 2]| {
            Dense::from_fn(rows, cols, |row, col| match row.abs_diff(col) {
                0 => diagonal[row],
                1 if (row > col && below) || (row < col && above) => beside[row.min(col)],
                _ => c64::ZERO,
            })
        };
    let a = Dense::random::<c64>(40, 40, 3);
    let mut stored = a.map(|_, _, element| element.conj()).on::<c64>(&device);
    let reduced = Hessenberg::in_place(stored.view_mut().conjugate()).unwrap();
    assert_reduces(&a, reduced.q(), &Dense::of(reduced.h().unwrap().view()), reduced.q());

    let a = a.map(|row, col, element| element + a.at(col, row).conj());
    let mut stored = a.on::<c64>(&device);
    let upper = Tridiagonal::in_place(stored.view_mut().upper()).unwrap();
    for reduced in [Tridiagonal::new(a.on(&device)).unwrap(), upper] {
        let t =
            banded([40, 40], [reduced.diagonal(), reduced.off_diagonal()].map(download), [true; 2]);
        assert_reduces(&a, reduced.q(), &t, reduced.q());
    }
    for shape @ [rows, cols] in [[40, 35], [35, 40]] {
        let a = Dense::random::<c64>(rows, cols, 5);
        let reduced = Bidiagonal::new(a.on::<c64>(&device)).unwrap();
        let b = banded(
            shape,
            [reduced.diagonal(), reduced.off_diagonal()].map(download),
            [rows < cols, rows > cols],
        );
        assert_reduces(&a, reduced.q(), &b, reduced.p());
    }
}

#[test]
fn a_diagonal_matrix_keeps_its_smallest_values() {
    let a = squares::<f64, 9>(&cpu(), &[[1e-200, 0.0, 0.0, 0.0, -1.0, 0.0, 0.0, 0.0, 1e-30]]);
    assert_eq!(real_parts(&Dense::of(Svd::new(a.view()).unwrap().values())), [1.0, 1e-30, 1e-200]);
}

#[test]
fn a_status_names_the_column_that_the_caller_sees() {
    let poisoned = |rows| {
        Mat::from_fn(&cpu(), rows, 6, |row, col| if (row, col) == (1, 3) { f64::NAN } else { 1.0 })
            .unwrap()
    };
    let of_wide = [
        Svd::new(poisoned(2).view()).unwrap().status(),
        Bidiagonal::new(poisoned(2)).unwrap().status(),
    ];
    assert_eq!(of_wide.map(Result::unwrap), [[Status::NonFinite { column: 3 }]; 2]);
    let of_upper = Tridiagonal::in_place(poisoned(6).view_mut().upper()).unwrap().status();
    assert_eq!(of_upper.unwrap(), [Status::NonFinite { column: 1 }]);
}

#[test]
fn bad_arguments_are_errors() {
    let device = cpu();
    let (wide, square) =
        (Mat::<f32>::zeros(&device, 2, 3).unwrap(), Mat::<f32>::zeros(&device, 3, 3).unwrap());
    let (svd, reduced) =
        (Svd::new(wide.view()).unwrap(), Hessenberg::new(square.view().to_mat().unwrap()).unwrap());
    let b = Cholesky::new(Mat::zeros(&device, 2, 2).unwrap()).unwrap();
    let poisoned = squares::<f32, 1>(&device, &[[f64::NAN]]);
    for (error, kind, cause) in [
        (HermitianEigen::new(Hermitian::from_lower(wide.view())).err(), ErrorKind::Shape, "square"),
        (
            HermitianEigen::generalized(
                Generalized::AxBx,
                Hermitian::from_lower(square.view()),
                &b,
            )
            .err(),
            ErrorKind::Shape,
            "2×2",
        ),
        (
            Svd::new(Mat::<f16>::zeros(&device, 2, 2).unwrap().view()).err(),
            ErrorKind::Unsupported,
            "f16",
        ),
        (svd.solve(square.view(), None).err(), ErrorKind::Shape, "3×3"),
        (svd.rank(Some(f64::NAN)).err(), ErrorKind::InvalidArgument, "tolerance"),
        (
            Svd::values_only(wide.view()).unwrap().pseudo_inverse(None).err(),
            ErrorKind::InvalidArgument,
            "vectors",
        ),
        (
            reduced.q().apply(wide.view().to_mat().unwrap().view_mut()).err(),
            ErrorKind::Shape,
            "3×3",
        ),
    ] {
        let error = error.unwrap();
        assert!(error.kind() == kind && error.to_string().contains(cause), "{error}");
    }
    assert!(matches!(
        pseudo_inverse(poisoned.view()).unwrap_err().kind(),
        ErrorKind::Numerical { .. }
    ));
}
