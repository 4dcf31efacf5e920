//! Matrices that are not Hermitian, defective ones above all.

use latite::{Device, DeviceKind, Eigen, EigenOptions, Mat, Scalar, Status, Svd, c64};
use latite_harness::oracle::{ACCURACY_LIMIT, decomposition_ratio};

use super::on_host;
use crate::dense::Dense;
use crate::support::{assert_close, bits, cpu, download, squares, test_everywhere};

type Element<'a> = &'a dyn Fn(usize, usize) -> f64;

/// The values and the vectors, after checking their residual and their form.
#[track_caller]
fn checked<T: Scalar>(device: &Device, a: &Dense, case: &str) -> (Vec<c64>, Dense) {
    let a = a.on::<T>(device);
    let (eigen, a) = (Eigen::new(a.view()).unwrap(), Dense::of(a.view()));
    assert_eq!(eigen.status().unwrap(), [Status::Ok], "{case}");
    let (values, vectors) = (Dense::of(eigen.values()), Dense::of(eigen.vectors()));
    let ratio =
        decomposition_ratio(T::TYPE, &on_host(&a), &on_host(&values), [&on_host(&vectors); 2]);
    assert!(ratio < ACCURACY_LIMIT, "{ratio} in {case}");
    let error = 900.0 * T::TYPE.unit_roundoff();
    for vector in vectors.values.chunks(a.rows) {
        assert_close(vector.iter().map(c64::norm_sqr).sum::<f64>(), 1.0, error);
        let largest = vector.iter().map(|entry| entry.norm()).fold(0.0, f64::max);
        assert!(vector.iter().any(|entry| entry.im == 0.0 && entry.re >= (1.0 - error) * largest));
    }
    (values.values, vectors)
}

#[track_caller]
fn checked_values<T: Scalar>(a: &Dense, case: &str) -> Vec<c64> {
    checked::<T>(&cpu(), a, case).0
}

fn by_rows<const N: usize>(rows: [[f64; N]; N]) -> Dense {
    Dense::from_fn(N, N, |row, col| rows[row][col].into())
}

fn by_real_parts(mut values: Vec<c64>) -> Vec<c64> {
    values.sort_by(|first, second| first.re.total_cmp(&second.re));
    values
}

/// An order that is large enough for chains of bulges. On OpenCL it is one of `check`'s sizes, whose
/// kernels it shares.
fn large_order(device: &Device) -> usize {
    if device.kind() == DeviceKind::OpenCl { 139 } else { 300 }
}

test_everywhere! {
    fn balancing_keeps_the_values_of_a_badly_scaled_matrix<T>(device) {
        let a = by_rows([[1.0, 2e-8, 3e-16], [4e8, 5.0, 6e-8], [7e16, 8e8, 10.0]]);
        let values = by_real_parts(checked::<T>(device, &a, "a scaled matrix").0);
        for (value, right) in values.iter().zip([-0.905740179521758, 0.198246863397010, 16.70749331612475]) {
            assert_close(*value, right, 2000.0 * T::TYPE.unit_roundoff());
        }
    }
}

test_everywhere! {
    fn a_permuted_triangle_has_its_diagonal_exactly_unless_balancing_is_off<T>(device) {
        let a = Dense::from_fn(70, 70, |row, col| match (row * 11 % 70).cmp(&(col * 11 % 70)) {
            std::cmp::Ordering::Equal => 0.9.into(),
            order => f64::from(order.is_gt()).into(),
        });
        let exact = vec![T::from_c64(0.9.into()).to_c64(); 70];
        assert_eq!(checked::<T>(device, &a, "a triangle").0, exact);
        let plain = Eigen::with_options(a.on::<T>(device).view(), EigenOptions::default().balance(false)).unwrap();
        assert_eq!(plain.status().unwrap(), [Status::Ok]);
        assert!(download(plain.values()).iter().any(|value| value.norm() > 1.0));
    }
}

test_everywhere! {
    fn scaling_leaves_graded_rows_their_residual<T>(device) {
        for order in [9, large_order(device)] {
            let size = |row: usize| 1e-20f64.powf((row * 7 % order) as f64 / order as f64);
            checked::<T>(device, &Dense::random::<T>(order, order, 5).map(|row, _, entry| entry * size(row)), "graded rows");
        }
    }
}

test_everywhere! {
    fn a_repeated_value_gets_independent_vectors<T>(device) {
        let order = large_order(device);
        let three = Dense::with_spectrum::<T>([order; 2], true, |place| (2.0 * place).round());
        for a in [Dense::from_fn(order, order, |_, _| c64::ONE), three] {
            let vectors = checked::<T>(device, &a, "repeated values").1.on::<c64>(&cpu());
            assert_eq!(Svd::values_only(vectors.view()).unwrap().rank(Some(1e-3)).unwrap(), [order]);
        }
    }
}

test_everywhere! {
    fn a_bad_or_a_triangular_matrix_changes_no_bit_of_its_neighbour<T>(device) {
        let entries = Dense::random::<T>(9, 9, 2);
        let last = |first: &dyn Fn(usize, usize) -> f64| {
            let element = |matrix, row, col| T::from_c64(entries.at(row, col) * if matrix < 2 { first(row, col) } else { 1.0 });
            let eigen = Eigen::new(Mat::batch_from_fn(device, 3, 9, 9, element).unwrap().view()).unwrap();
            (bits(eigen.vectors().matrices(2..).unwrap()), eigen.status().unwrap())
        };
        let (clean, poisoned) = (last(&|_, _| 1.0), last(&|row, col| if (row, col) == (7, 4) { f64::INFINITY } else { 1.0 }));
        assert_eq!(poisoned.1, [Status::NonFinite { column: 4 }, Status::NonFinite { column: 4 }, Status::Ok]);
        assert!(poisoned.0 == clean.0 && last(&|row, col| f64::from(row <= col)) == clean);
    }
}

#[test]
fn elements_whose_products_underflow_or_overflow_harm_no_value() {
    let tiny = by_rows([[1.0, 1.0, 0.0], [1e-155, 1.0, 1.0], [0.0, -1e-155, 0.0]]);
    let wide = by_rows([[1.0, 1e300, 0.0], [1e-300, 1.0, 0.0], [1e308, 0.0, 1e-200]]);
    for (a, right) in [(tiny, [0.0, 1.0, 1.0]), (wide, [0.0, 0.0, 2.0])] {
        for values in [checked_values::<f64>(&a, "extremes"), checked_values::<c64>(&a, "extremes")]
        {
            let values = by_real_parts(values);
            assert!(
                values.iter().zip(right).all(|(value, right)| (value - right).norm() < 1e-15),
                "{values:?}"
            );
        }
    }
    let huge = Dense::from_fn(3, 3, |_, _| f64::from(f32::MAX).into()).on::<f32>(&cpu());
    assert_eq!(Eigen::new(huge.view()).unwrap().status().unwrap(), [Status::Overflow]);
}

#[test]
fn a_graded_matrix_keeps_its_small_values_whatever_the_parameters() {
    for overrides in
        ["", "hseqr.leaf=8,hseqr.bulges=2", "hseqr.unblocked=0,hseqr.leaf=16,hseqr.bulges=128"]
    {
        let device = cpu();
        device.set_parameters(overrides).unwrap();
        for (order, ratio) in [(60, 0.1), (150, 0.9)] {
            let units = Vec::from_iter((0..order).map(|index| f64::powi(ratio, index)));
            let (a, right) = super::graded::covariance(&units);
            for (values, _) in
                [checked::<f64>(&device, &a, "graded"), checked::<c64>(&device, &a, "graded")]
            {
                by_real_parts(values)
                    .iter()
                    .zip(&right)
                    .for_each(|(value, right)| assert_close(*value, *right, 1e-11));
            }
        }
    }
}

#[test]
fn every_small_matrix_of_signs_and_zeros_is_solved() {
    let device = cpu();
    for number in 0..3usize.pow(9) {
        let digit =
            |row: usize, col: usize| (number / 3usize.pow((3 * row + col) as u32) % 3) as f64 - 1.0;
        let a = Dense::from_fn(3, 3, |row, col| digit(row, col).into());
        checked::<f64>(&device, &a, "signs");
        checked::<c64>(&device, &a, "signs");
    }
}

#[test]
fn defective_and_far_from_normal_matrices_get_right_vectors() {
    let random = Dense::random::<f64>(150, 150, 1);
    let elements: [(&str, Element); 8] = [
        ("zeros", &|_, _| 0.0),
        ("a Jordan block", &|row, col| f64::from(col == row + 1 || col == row)),
        ("a shift down", &|row, col| f64::from(row == col + 1)),
        ("ones above the diagonal", &|row, col| f64::from(col > row)),
        ("chained quarter turns", &|row, col| match (row ^ 1 == col, col == row + 2) {
            (true, _) => col as f64 - row as f64,
            (_, is_link) => is_link.into(),
        }),
        ("Frank's", &|row, col| if row > col + 1 { 0.0 } else { (150 - row.max(col)) as f64 }),
        ("Grcar's", &|row, col| {
            f64::from((row..row + 4).contains(&col)) - f64::from(row == col + 1)
        }),
        ("graded", &|row, col| random.at(row, col).re * 0.5f64.powi(row as i32)),
    ];
    for (case, element) in elements {
        for order in [2, 30, 150] {
            let (a, case) = (
                Dense::from_fn(order, order, |row, col| element(row, col).into()),
                format!("{case}, {order}"),
            );
            checked_values::<f64>(&a, &case);
            checked_values::<c64>(&a, &case);
        }
    }
}

#[test]
fn a_cycle_has_the_roots_of_unity_in_conjugate_pairs() {
    for order in [3, 4, 100] {
        let cycle =
            Dense::from_fn(order, order, |row, col| f64::from(row == (col + 1) % order).into());
        let values = checked_values::<f64>(&cycle, "a cycle");
        assert!(values.iter().all(|value| (value.powu(order as u32) - 1.0).norm() < 1e-11));
        let complex = Vec::from_iter(values.iter().filter(|value| value.im != 0.0));
        assert_eq!(complex.len(), (order - 1) / 2 * 2);
        assert!(complex.chunks(2).all(|pair| pair[0].im > 0.0 && pair[0].conj() == *pair[1]));
    }
}

#[test]
fn a_value_with_an_error_of_its_own_still_gets_a_vector() {
    for (order, factor) in
        [4, 80].into_iter().flat_map(|order| (1..20).map(move |factor| (order, factor)))
    {
        let cycle =
            Dense::from_fn(order, order, |row, col| f64::from(row == (col + 1) % order).into());
        checked_values::<f64>(
            &cycle.scaled(factor.into()),
            &format!("{factor} times a cycle of {order}"),
        );
    }
    let entries = Dense::random::<f64>(9, 20_000, 1);
    let batch = Mat::batch_from_fn(&cpu(), entries.cols, 3, 3, |matrix, row, col| {
        entries.at(row + 3 * col, matrix).re
    });
    assert!(
        Eigen::new(batch.unwrap().view())
            .unwrap()
            .status()
            .unwrap()
            .iter()
            .all(|status| status.is_ok())
    );
}

#[test]
fn a_nan_gets_a_status_and_leaves_the_other_matrix() {
    let a = squares::<f32, 4>(&cpu(), &[[1.0, f64::NAN, 0.0, 1.0], [2.0, 1.0, 0.0, 3.0]]);
    let eigen = Eigen::new(a.view()).unwrap();
    assert_eq!(eigen.status().unwrap(), [Status::NonFinite { column: 1 }, Status::Ok]);
    let values = download(eigen.values());
    assert!(values[0].is_nan() && values[2..] == [2.0.into(), 3.0.into()]);
}
