//! The Schur form, and its reordering.

use latite::{Device, Region, Scalar, Schur, Status, c64};

use super::general::large_order;
use super::nth;
use super::tiny::batch_of;
use crate::dense::Dense;
use crate::support::{download, squares, test_everywhere};

/// Checks one decomposition of a batch, and gives its eigenvalues.
#[track_caller]
fn checked<T: Scalar>(a: &Dense, schur: &Schur<T>, matrix: usize, case: &str) -> Vec<c64> {
    assert_eq!(schur.status().unwrap()[matrix], Status::Ok, "{case}");
    let (t, z) = (nth(schur.t(), matrix), nth(schur.z(), matrix));
    let values = nth(schur.values(), matrix).values;
    z.assert_has_orthonormal_columns::<T>(case);
    let left =
        Dense { values: t.values.chunks(t.rows).flat_map(|col| z.times(col)).collect(), ..t };
    a.assert_is_product::<T>([&left, &z.adjoint()], a.one_norm(), case);
    for (col, value) in values.iter().enumerate() {
        let starts_pair = !T::TYPE.is_complex() && value.im > 0.0;
        assert!(
            (col + 1 + usize::from(starts_pair)..a.rows).all(|row| t.at(row, col) == c64::ZERO)
        );
        assert_eq!(t.at(col, col).re, value.re, "{case}");
    }
    values
}

#[track_caller]
fn assert_come_first(values: &[c64], count: usize, is_selected: impl Fn(c64) -> bool) {
    assert!(values.iter().enumerate().all(|(index, value)| is_selected(*value) == (index < count)));
}

fn rounded<T: Scalar>(device: &Device, a: &Dense) -> Dense {
    Dense::of(a.on::<T>(device).view())
}

test_everywhere! {
    fn each_region_or_selection_comes_first<T>(device) {
        for order in [9, large_order(device)] {
            let a = rounded::<T>(
                device,
                &Dense::random::<T>(order, order, 3).scaled(2.5 / (order as f64).sqrt()),
            );
            let stored = a.on::<T>(device);
            let regions = if order > 9 { &Region::ALL[2..3] } else { &Region::ALL[..] };
            for region in regions {
                let schur = Schur::sorted(&stored, *region).unwrap();
                let (values, count) =
                    (checked(&a, &schur, 0, "a region"), schur.selected().unwrap()[0]);
                assert!((1..order).contains(&count));
                assert_come_first(&values, count, |value| region.contains(value));
            }
            let schur = Schur::new(&stored).unwrap().reordered(|value| value.im > 0.3).unwrap();
            let is_selected =
                |value: c64| value.im > 0.3 || (!T::TYPE.is_complex() && value.im < -0.3);
            assert_come_first(
                &checked(&a, &schur, 0, "a selection"),
                schur.selected().unwrap()[0],
                is_selected,
            );
        }
    }
}

test_everywhere! {
    fn no_scale_or_defect_harms_a_form<T>(device) {
        let (random, far) =
            (Dense::random::<T>(9, 9, 1), if T::TYPE.is_double() { 1e290 } else { 1e30 });
        let matrices = [
            random.scaled(far),
            random.scaled(1.0 / far),
            random.map(|row, _, entry| entry * 0.01f64.powi(row as i32)),
            Dense::from_fn(9, 9, |row, col| f64::from(row == (col + 1) % 9).into()),
            Dense::from_fn(9, 9, |row, col| {
                (f64::from(row == col + 1) - f64::from(row == col)).into()
            }),
            Dense::from_fn(9, 9, |_, _| c64::ONE),
        ]
        .map(|a| rounded::<T>(device, &a));
        let batch = batch_of::<T>(device, &matrices);
        let (sorted, complex) = (
            Schur::sorted(&batch, Region::LeftHalfPlane).unwrap(),
            Schur::complex(&batch).unwrap(),
        );
        for (matrix, a) in matrices.iter().enumerate() {
            checked(a, &sorted, matrix, &format!("the sorted matrix {matrix}"));
            checked(a, &complex, matrix, &format!("the complex matrix {matrix}"));
        }
    }
}

test_everywhere! {
    fn a_nan_gets_a_status_and_leaves_the_other_form<T>(device) {
        let a = squares::<T, 4>(device, &[[1.0, f64::NAN, 0.0, 1.0], [2.0, 1.0, 0.0, -3.0]]);
        let schur = Schur::sorted(&a, Region::LeftHalfPlane).unwrap();
        assert_eq!(schur.status().unwrap(), [Status::NonFinite { column: 1 }, Status::Ok]);
        assert_eq!(schur.selected().unwrap(), [0, 1]);
        assert_eq!(download(schur.values())[2..], [(-3.0).into(), 2.0.into()]);
        assert!(download(schur.t())[0].is_nan());
    }
}
