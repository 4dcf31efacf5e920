//! Small eigenvalues and singular values, each to its own precision.

use latite::{Device, DeviceKind, Hermitian, HermitianEigen, Scalar, Svd, c64};

use super::{checked_eigenvalues, checked_singular_values, real_parts};
use crate::dense::Dense;
use crate::support::{assert_close, test_everywhere};

/// The covariance D·(I + 1·1ᵀ)·D of quantities in these descending units, and its ascending
/// eigenvalues.
///
/// The eigenvalues are the roots of 1 + Σ d²/(d² − λ), one above each d².
pub fn covariance(units: &[f64]) -> (Dense, Vec<f64>) {
    let root = |index: usize| {
        let above =
            index.checked_sub(1).map_or(units.len() as f64 + 1.0, |above| units[above].powi(2));
        let (mut low, mut high) = (units[index].powi(2), above);
        for _ in 0..100 {
            let middle = low.sqrt() * high.sqrt();
            let terms = units.iter().map(|unit| unit * unit / (unit * unit - middle));
            *(if 1.0 + terms.sum::<f64>() < 0.0 { &mut low } else { &mut high }) = middle;
        }
        low
    };
    let element =
        |row: usize, col: usize| units[row] * units[col] * if row == col { 2.0 } else { 1.0 };
    let order = units.len();
    (
        Dense::from_fn(order, order, |row, col| element(row, col).into()),
        (0..order).rev().map(root).collect(),
    )
}

/// Sizes that fall from 1 to this.
fn grade(order: usize, least: f64) -> Vec<f64> {
    (0..order).map(|index| least.powf(index as f64 / (order - 1) as f64)).collect()
}

/// Orders that take one leaf, a merge with vectors on a GPU, and several merges.
fn orders(device: &Device) -> &'static [usize] {
    if device.kind() == DeviceKind::OpenCl {
        &[3, 17, 33]
    } else {
        &[2, 3, 4, 9, 16, 17, 25, 32, 33, 60, 300]
    }
}

/// The descending singular values, computed without vectors, and also with them where that is as
/// accurate.
fn singular_values<T: Scalar>(device: &Device, a: &Dense) -> Vec<Vec<f64>> {
    let on_device = a.on::<T>(device);
    let alone = real_parts(&Dense::of(Svd::values_only(on_device.view()).unwrap().values()));
    let with_vectors = checked_singular_values(&on_device, "a graded matrix").remove(0);
    [alone].into_iter().chain((a.rows <= 32).then_some(with_vectors)).collect()
}

/// The ascending eigenvalues, computed without vectors, and also with them where that is as accurate.
fn eigenvalues<T: Scalar>(device: &Device, a: &Dense) -> Vec<Vec<f64>> {
    let on_device = a.on::<T>(device);
    let alone = HermitianEigen::values_only(Hermitian::from_lower(on_device.view())).unwrap();
    let with_vectors = checked_eigenvalues(&on_device, "a graded matrix").remove(0);
    [real_parts(&Dense::of(alone.values()))]
        .into_iter()
        .chain((a.rows <= 32).then_some(with_vectors))
        .collect()
}

/// A value's relative error. One that is merged and not small has only three quarters of its digits.
fn tolerance<T: Scalar>(order: usize) -> f64 {
    let eps = T::TYPE.unit_roundoff();
    if order <= 16 { 30.0 * order as f64 * eps } else { 30.0 * eps.powf(0.75) }
}

/// Checks that the values' product is the determinant, whose factors are given. That needs each value
/// to be relatively accurate.
#[track_caller]
fn assert_product<T: Scalar>(values: &[f64], mut factors: Vec<f64>) {
    let mut values = Vec::from_iter(values.iter().map(|value| value.abs()));
    [&mut values, &mut factors].into_iter().for_each(|list| list.sort_by(f64::total_cmp));
    let ratio: f64 = values.iter().zip(&factors).map(|(value, factor)| value / factor).product();
    assert_close(ratio, 1.0, tolerance::<T>(values.len()));
}

test_everywhere! {
    fn a_covariance_in_unlike_units_keeps_its_small_values<T>(device) {
        for &order in orders(device) {
            // A GPU's reduction of a large matrix in single precision drops what is under 1e-12.
            let least = if order > 32 && !T::TYPE.is_double() { 1e-5 } else { 1e-12 };
            let (a, right) = covariance(&grade(order, least));
            let singular = singular_values::<T>(device, &a).into_iter().map(|values| values.into_iter().rev().collect());
            for values in eigenvalues::<T>(device, &a).into_iter().chain(singular) {
                values.iter().zip(&right).for_each(|(value, right)| assert_close(*value, *right, tolerance::<T>(order)));
            }
        }
    }
}

test_everywhere! {
    fn a_condensed_matrix_keeps_its_small_values_from_either_end<T>(device) {
        for (&order, rises) in orders(device).iter().flat_map(|order| [(order, false), (order, true)]) {
            let mut sizes = grade(order, if T::TYPE.is_double() { 1e-100 } else { 1e-12 });
            if rises {
                sizes.reverse();
            }
            let exact = |element: f64| T::from_c64(element.into()).to_c64();
            let b = Dense::from_fn(order, order, |row, col| match col.wrapping_sub(row) {
                0 => exact(sizes[row]),
                1 => exact(0.5 * sizes[row].min(sizes[col])),
                _ => c64::ZERO,
            });
            let diagonal = Vec::from_iter((0..order).map(|index| b.at(index, index).re));
            singular_values::<T>(device, &b).iter().for_each(|values| assert_product::<T>(values, diagonal.clone()));

            // The signs make it indefinite.
            let t = Dense::from_fn(order, order, |row, col| match row.abs_diff(col) {
                0 => exact(sizes[row] * if row % 3 == 1 { -1.0 } else { 1.0 }),
                1 => exact(0.25 * sizes[row].sqrt() * sizes[col].sqrt()),
                _ => c64::ZERO,
            });
            let pivots = (0..order).scan(f64::INFINITY, |pivot, row| {
                *pivot = t.at(row, row).re - t.at(row, row.saturating_sub(1)).re.powi(2) / *pivot;
                Some(pivot.abs())
            });
            let pivots = Vec::from_iter(pivots);
            eigenvalues::<T>(device, &t).iter().for_each(|values| assert_product::<T>(values, pivots.clone()));
        }
    }
}
