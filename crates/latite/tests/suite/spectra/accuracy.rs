//! Spectra that are hard for divide and conquer, and entries at the ends of the range.

use latite::{Device, DeviceKind, Hermitian, HermitianEigen, Mat, Scalar, Status, Svd};

use super::{assert_same_values, checked_eigenvalues, checked_singular_values};
use crate::dense::Dense;
use crate::support::{bits, real, test_everywhere};

/// An order that takes several levels of merges. On OpenCL it is one of `check`'s sizes, whose
/// kernels it shares.
fn large_order<T: Scalar>(device: &Device) -> usize {
    match device.kind() {
        DeviceKind::Cuda if T::TYPE.is_complex() => 1100,
        DeviceKind::Cuda => 4096,
        DeviceKind::Cpu => 420,
        _ => 139,
    }
}

/// Checks the cases side by side, since the host takes far longer over a large one than a GPU does.
fn for_each_case<Case: Sync>(cases: &[Case], check: impl Fn(&Case) + Sync) {
    std::thread::scope(|scope| {
        for share in cases.chunks(2) {
            scope.spawn(|| share.iter().for_each(&check));
        }
    });
}

/// The elements on and beside the diagonal, at an index.
type Diagonals<'a> = &'a (dyn Fn(usize) -> [f64; 2] + Sync);

/// Copies of Wilkinson's matrix of order 21, joined by `glue`.
fn glued_wilkinson(index: usize, glue: f64) -> [f64; 2] {
    [(index % 21).abs_diff(10) as f64, if index % 21 == 20 { glue } else { 1.0 }]
}

test_everywhere! {
    fn clustered_repeated_and_graded_spectra_are_found<T>(device) {
        let (order, eps) = (large_order::<T>(device), T::TYPE.unit_roundoff());
        let spectra: [(&str, &(dyn Fn(f64) -> f64 + Sync)); 5] = [
            ("one cluster", &|place| 1.0 + 1000.0 * eps * place),
            ("two clusters and a lone value", &|place| if place == 0.0 { -3.0 } else { place.round() + eps.sqrt() * place }),
            ("five repeated values", &|place| (4.0 * place).round() - 2.0),
            ("a grade", &|place| eps.powf(place)),
            ("a grade past the precision", &|place| eps.powf(3.0 * place)),
        ];
        for_each_case(&spectra, |&(case, value)| {
            let mut expected = Vec::from_iter((0..order).map(|index| value(index as f64 / (order - 1) as f64)));
            let a = Dense::with_spectrum::<T>([order; 2], true, value);
            let a = a.map(|row, col, entry| (entry + a.at(col, row).conj()) / 2.0).on::<T>(device);
            expected.sort_by(f64::total_cmp);
            assert_same_values::<T>(&checked_eigenvalues(&a, case)[0], &expected, case);

            let a = Dense::with_spectrum::<T>([order; 2], false, value).on::<T>(device);
            expected.iter_mut().for_each(|value| *value = value.abs());
            expected.sort_by(|first, second| second.total_cmp(first));
            assert_same_values::<T>(&checked_singular_values(&a, case)[0], &expected, case);
        });
    }
}

test_everywhere! {
    fn glued_and_other_condensed_matrices_are_decomposed<T>(device) {
        let eps = T::TYPE.unit_roundoff();
        for order in [33, large_order::<T>(device)] {
            let cases: [(&str, Diagonals); 9] = [
                ("Wilkinson glued by the root of eps", &|index| glued_wilkinson(index, eps.sqrt())),
                ("Wilkinson glued by 100 eps", &|index| glued_wilkinson(index, 100.0 * eps)),
                ("Wilkinson glued by 1e-4", &|index| glued_wilkinson(index, 1e-4)),
                ("an ascending grade", &|index| [(eps * eps).powf(1.0 - index as f64 / order as f64); 2]),
                ("an identity, barely coupled", &|index| [1.0, (index % 19) as f64 * eps]),
                ("a zero diagonal", &|_| [0.0, 1.0]),
                ("tiny pivots", &|index| [if index % 7 == 3 { eps } else { 0.5 }, 1.0]),
                ("a faint diagonal", &|_| [1e-6, 1.0]),
                ("zeros", &|_| [0.0; 2]),
            ];
            for_each_case(&cases, |(name, diagonals)| {
                let case = format!("{name}, of order {order}");
                let banded = |has_lower: bool| {
                    let element = |row: usize, col: usize| match row.abs_diff(col) {
                        distance @ 0..=1 if has_lower || row <= col => real::<T>(diagonals(row.min(col))[distance]),
                        _ => T::ZERO,
                    };
                    Mat::from_fn(device, order, order, element).unwrap()
                };
                checked_eigenvalues(&banded(true), &case);
                checked_singular_values(&banded(false), &case);
            });
        }
    }
}

test_everywhere! {
    fn a_power_of_two_changes_no_digit<T>(device) {
        let a = Dense::random::<T>(33, 33, 1).map(|_, _, entry| (entry * 1024.0).re.round().into());
        let results = |power: i32| {
            let scaled = a.scaled(2f64.powi(power)).on::<T>(device);
            let eigen = HermitianEigen::new(Hermitian::from_upper(scaled.view())).unwrap();
            let svd = Svd::new(scaled.view()).unwrap();
            let values = [eigen.values(), svd.values()].map(|values| Dense::of(values).scaled(2f64.powi(-power)).values);
            (values, [eigen.vectors(), svd.u(), svd.v()].map(bits))
        };
        let extreme = if T::TYPE.is_double() { 1000 } else { 110 };
        assert!(results(extreme) == results(0) && results(-extreme) == results(0));

        let largest = if T::TYPE.is_double() { f64::MAX } else { f32::MAX.into() };
        let huge = Dense::from_fn(33, 33, |_, _| (largest / 2.0).into()).on::<T>(device);
        assert_eq!(Svd::values_only(huge.view()).unwrap().status().unwrap(), [Status::Overflow]);
    }
}

test_everywhere! {
    fn a_matrix_that_is_not_finite_gets_a_status_and_changes_no_neighbour<T>(device) {
        for order in [17, if device.kind() == DeviceKind::OpenCl { 65 } else { 300 }] {
            let entries = Dense::random::<T>(order, order, 2);
            let batch = |poison: Option<f64>| {
                let element = |matrix, row, col| match poison {
                    Some(poison) if (matrix, row, col) == (0, 12, 5) => T::from_c64(poison.into()),
                    _ => T::from_c64(entries.at(row, col)),
                };
                Mat::batch_from_fn(device, 2, order, order, element).unwrap()
            };
            let results = |a: Mat<T>| {
                let (eigen, svd) = (HermitianEigen::new(Hermitian::from_lower(a.view())).unwrap(), Svd::new(a.view()).unwrap());
                let firsts = [eigen.values(), svd.values()].map(|values| Dense::of(values.matrices(..1).unwrap()));
                let seconds = [eigen.vectors(), svd.u(), svd.v()].map(|side| bits(side.matrices(1..).unwrap()));
                ([eigen.status().unwrap(), svd.status().unwrap()], firsts, seconds)
            };
            let (.., clean) = results(batch(None));
            for poison in [f64::NAN, f64::NEG_INFINITY] {
                let (statuses, firsts, seconds) = results(batch(Some(poison)));
                assert_eq!(statuses, [[Status::NonFinite { column: 5 }, Status::Ok]; 2]);
                assert!(firsts.iter().flat_map(|values| &values.values).all(|value| value.is_nan()));
                assert!(seconds == clean);
            }
        }
    }
}
