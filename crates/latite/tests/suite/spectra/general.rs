//! Matrices that are not Hermitian, defective ones above all.

use latite::{Device, DeviceKind, Eigen, EigenOptions, Mat, Scalar, ScalarType, Status, Svd, c64};
use latite_harness::oracle::{ACCURACY_LIMIT, decomposition_ratio};

use super::tiny::batch_of;
use super::{nth, on_host};
use crate::dense::Dense;
use crate::support::{accelerators, assert_close, bits, cpu, download, squares, test_everywhere};

type Element<'a> = &'a dyn Fn(usize, usize) -> f64;

#[track_caller]
fn assert_are_vectors<T: Scalar>(a: &Dense, values: &Dense, vectors: &Dense, case: &str) {
    let ratio = decomposition_ratio(T::TYPE, &on_host(a), &on_host(values), [&on_host(vectors); 2]);
    assert!(ratio < ACCURACY_LIMIT, "{ratio} in {case}");
    let error = 900.0 * T::TYPE.unit_roundoff();
    for vector in vectors.values.chunks(a.rows) {
        assert_close(vector.iter().map(c64::norm_sqr).sum::<f64>(), 1.0, error);
        let largest = vector.iter().map(|entry| entry.norm()).fold(0.0, f64::max);
        assert!(vector.iter().any(|entry| entry.im == 0.0 && entry.re >= (1.0 - error) * largest));
    }
}

/// Each matrix's values and right vectors, after checking the residual and the form of both sides.
#[track_caller]
fn checked_batch<T: Scalar>(
    device: &Device,
    matrices: &[Dense],
    case: &str,
) -> Vec<(Vec<c64>, Dense)> {
    let batch = batch_of::<T>(device, matrices);
    let eigen = Eigen::with_options(&batch, EigenOptions::default().left_vectors(true)).unwrap();
    assert_eq!(eigen.status().unwrap(), vec![Status::Ok; matrices.len()], "{case}");
    let check = |matrix| {
        let case = format!("{case}, matrix {matrix}, {} on {device}", T::TYPE);
        let [values, right, left] =
            [eigen.values(), eigen.vectors(), eigen.left_vectors()].map(|own| nth(own, matrix));
        let a = nth(batch.view(), matrix);
        assert_are_vectors::<T>(&a, &values, &right, &case);
        assert_are_vectors::<T>(
            &a.adjoint(),
            &values.map(|_, _, own| own.conj()),
            &left,
            &format!("the left of {case}"),
        );
        (values.values, right)
    };
    (0..matrices.len()).map(check).collect()
}

#[track_caller]
fn checked<T: Scalar>(device: &Device, a: &Dense, case: &str) -> (Vec<c64>, Dense) {
    checked_batch::<T>(device, std::slice::from_ref(a), case).remove(0)
}

/// The values in `f64` and in `c64`, alone and from a batch, whose kernels may differ.
#[track_caller]
fn checked_values(device: &Device, a: &Dense, case: &str) -> Vec<Vec<c64>> {
    let count = if device.kind() == DeviceKind::Cuda { 11 } else { 2 };
    let mut batch = vec![Dense::random::<f64>(a.rows, a.rows, 4); count];
    batch[1] = a.clone();
    let mut found = vec![checked::<f64>(device, a, case), checked::<c64>(device, a, case)];
    if a.rows < 128 || device.kind() == DeviceKind::Cuda {
        found.push(checked_batch::<f64>(device, &batch, case).remove(1));
        found.push(checked_batch::<c64>(device, &batch, case).remove(1));
    }
    found.into_iter().map(|(values, _)| values).collect()
}

/// Defines a module of tests that run a body in double precision: on `cpu`, and on the other devices.
macro_rules! test_in_double {
    (fn $name:ident($device:ident) $body:block) => {
        fn $name($device: &Device) $body

        mod $name {
            use super::*;

            #[test]
            fn cpu() {
                $name(&super::cpu());
            }

            #[test]
            #[ignore = "OpenCL compiles slowly"]
            fn long() {
                accelerators().filter(|own| own.supports(ScalarType::F64)).for_each(|own| $name(&own));
            }
        }
    };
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
pub(super) fn large_order(device: &Device) -> usize {
    if device.kind() == DeviceKind::OpenCl { 139 } else { 300 }
}

test_everywhere! {
    fn balancing_keeps_the_values_of_a_badly_scaled_matrix<T>(device) {
        let a = by_rows([[1.0, 2e-8, 3e-16], [4e8, 5.0, 6e-8], [7e16, 8e8, 10.0]]);
        let values = by_real_parts(checked::<T>(device, &a, "a scaled matrix").0);
        for (value, right) in
            values.iter().zip([-0.905740179521758, 0.198246863397010, 16.70749331612475])
        {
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
        let plain =
            Eigen::with_options(a.on::<T>(device).view(), EigenOptions::default().balance(false))
                .unwrap();
        assert_eq!(plain.status().unwrap(), [Status::Ok]);
        assert!(download(plain.values()).iter().any(|value| value.norm() > 1.0));
    }
}

test_everywhere! {
    fn scaling_leaves_graded_rows_their_residual<T>(device) {
        for order in [9, large_order(device)] {
            let size = |row: usize| 1e-20f64.powf((row * 7 % order) as f64 / order as f64);
            checked::<T>(
                device,
                &Dense::random::<T>(order, order, 5).map(|row, _, entry| entry * size(row)),
                "graded rows",
            );
        }
    }
}

test_everywhere! {
    fn a_repeated_value_gets_independent_vectors<T>(device) {
        let order = large_order(device);
        let three = Dense::with_spectrum::<T>([order; 2], true, |place| (2.0 * place).round());
        for a in [Dense::from_fn(order, order, |_, _| c64::ONE), three] {
            let vectors = checked::<T>(device, &a, "repeated values").1.on::<c64>(&cpu());
            assert_eq!(
                Svd::values_only(vectors.view()).unwrap().rank(Some(1e-3)).unwrap(),
                [order]
            );
        }
    }
}

test_everywhere! {
    fn a_bad_or_a_triangular_matrix_changes_no_bit_of_its_neighbour<T>(device) {
        let entries = Dense::random::<T>(9, 9, 2);
        let last = |first: &dyn Fn(usize, usize) -> f64| {
            let element = |matrix, row, col| {
                T::from_c64(entries.at(row, col) * if matrix < 2 { first(row, col) } else { 1.0 })
            };
            let eigen =
                Eigen::new(Mat::batch_from_fn(device, 3, 9, 9, element).unwrap().view()).unwrap();
            (bits(eigen.vectors().matrices(2..).unwrap()), eigen.status().unwrap())
        };
        let (clean, poisoned) = (
            last(&|_, _| 1.0),
            last(&|row, col| if (row, col) == (7, 4) { f64::INFINITY } else { 1.0 }),
        );
        assert_eq!(
            poisoned.1,
            [Status::NonFinite { column: 4 }, Status::NonFinite { column: 4 }, Status::Ok]
        );
        assert!(poisoned.0 == clean.0 && last(&|row, col| f64::from(row <= col)) == clean);
    }
}

test_in_double! {
    fn elements_whose_products_underflow_or_overflow_harm_no_value(device) {
        let tiny = by_rows([[1.0, 1.0, 0.0], [1e-155, 1.0, 1.0], [0.0, -1e-155, 0.0]]);
        let wide = by_rows([[1.0, 1e300, 0.0], [1e-300, 1.0, 0.0], [1e308, 0.0, 1e-200]]);
        for (a, right) in [(tiny, [0.0, 1.0, 1.0]), (wide, [0.0, 0.0, 2.0])] {
            for values in checked_values(device, &a, "extremes").into_iter().map(by_real_parts) {
                assert!(
                    values.iter().zip(right).all(|(value, right)| (value - right).norm() < 1e-15),
                    "{values:?}"
                );
            }
        }
        let huge = Dense::from_fn(3, 3, |_, _| f64::from(f32::MAX).into()).on::<f32>(device);
        assert_eq!(Eigen::new(huge.view()).unwrap().status().unwrap(), [Status::Overflow]);
    }
}

test_in_double! {
    fn a_graded_matrix_keeps_its_small_values_whatever_the_parameters(device) {
        let in_windows =
            ["hseqr.leaf=8,hseqr.bulges=2", "hseqr.unblocked=0,hseqr.leaf=16,hseqr.bulges=128"];
        for overrides in
            ["".into()].into_iter().chain(in_windows.map(|own| format!("gees.enabled=false,{own}")))
        {
            let device = Device::open(&device.name()).unwrap();
            device.set_parameters(&overrides).unwrap();
            for (order, ratio) in [(70, 0.15), (139, 0.9)] {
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
}

test_in_double! {
    fn every_small_matrix_of_signs_and_zeros_is_solved(device) {
        let digit =
            |number: usize, place: usize| (number / 3usize.pow(place as u32) % 3) as f64 - 1.0;
        let nth = |number| Dense::from_fn(3, 3, |row, col| digit(number, 3 * row + col).into());
        let all = Vec::from_iter((0..3usize.pow(9)).map(nth));
        checked_batch::<f64>(device, &all, "signs");
        checked_batch::<c64>(device, &all, "signs");
    }
}

test_in_double! {
    fn defective_and_far_from_normal_matrices_get_right_vectors(device) {
        let random = Dense::random::<f64>(139, 139, 1);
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
            for order in [2, 30, 139] {
                let a = Dense::from_fn(order, order, |row, col| element(row, col).into());
                checked_values(device, &a, &format!("{case}, {order}"));
            }
        }
    }
}

fn cycle(order: usize) -> Dense {
    Dense::from_fn(order, order, |row, col| f64::from(row == (col + 1) % order).into())
}

test_in_double! {
    fn a_cycle_has_the_roots_of_unity_in_conjugate_pairs(device) {
        for order in [3, 4, 100, 139] {
            let values = checked_values(device, &cycle(order), "a cycle").remove(0);
            assert!(values.iter().all(|value| (value.powu(order as u32) - 1.0).norm() < 1e-11));
            let complex = Vec::from_iter(values.iter().filter(|value| value.im != 0.0));
            assert_eq!(complex.len(), (order - 1) / 2 * 2);
            assert!(complex.chunks(2).all(|pair| pair[0].im > 0.0 && pair[0].conj() == *pair[1]));
        }
    }
}

test_in_double! {
    fn a_value_with_an_error_of_its_own_still_gets_a_vector(device) {
        for order in [4, 80] {
            let multiples =
                Vec::from_iter((1..20).map(|factor| cycle(order).scaled(factor.into())));
            checked_batch::<f64>(device, &multiples, &format!("a cycle of {order}"));
        }
        let entries = Dense::random::<f64>(9, 20_000, 1);
        let batch = Mat::batch_from_fn(device, entries.cols, 3, 3, |matrix, row, col| {
            entries.at(row + 3 * col, matrix).re
        });
        assert!(
            Eigen::new(&batch.unwrap())
                .unwrap()
                .status()
                .unwrap()
                .iter()
                .all(|status| status.is_ok())
        );
    }
}

test_everywhere! {
    fn a_nan_gets_a_status_and_leaves_the_other_matrix<T>(device) {
        let a = squares::<T, 4>(device, &[[1.0, f64::NAN, 0.0, 1.0], [2.0, 1.0, 0.0, 3.0]]);
        let eigen = Eigen::new(a.view()).unwrap();
        assert_eq!(eigen.status().unwrap(), [Status::NonFinite { column: 1 }, Status::Ok]);
        let values = download(eigen.values());
        assert!(values[0].is_nan() && values[2..] == [2.0.into(), 3.0.into()]);
    }
}
