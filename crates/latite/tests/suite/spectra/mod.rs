//! Reductions, eigenproblems, the SVD and functions of a matrix.

mod accuracy;
mod functions;
mod general;
mod graded;
mod rank;
mod resident;
mod schur;
mod small;
mod tiny;

use latite::{Hermitian, HermitianEigen, Mat, MatRef, Scalar, Status, Svd};
use latite_harness::oracle::{ACCURACY_LIMIT, HostView, decomposition_ratio, orthogonality_ratio};

use crate::dense::Dense;

fn on_host(dense: &Dense) -> HostView<'_> {
    HostView::new(dense.rows, dense.cols, |row, col| dense.at(row, col))
}

fn nth<T: Scalar>(batch: MatRef<T>, matrix: usize) -> Dense {
    Dense::of(batch.matrices(matrix..=matrix).unwrap())
}

fn real_parts(values: &Dense) -> Vec<f64> {
    values.values.iter().map(|value| value.re).collect()
}

/// A·V = U·Σ, with orthonormal U and V.
#[track_caller]
fn assert_decomposes<T: Scalar>(a: &Dense, values: &Dense, sides: [&Dense; 2], case: &str) {
    let [u, v] = sides.map(on_host);
    let residual = decomposition_ratio(T::TYPE, &on_host(a), &on_host(values), [&u, &v]);
    let ratios = [residual, orthogonality_ratio(T::TYPE, &u), orthogonality_ratio(T::TYPE, &v)];
    assert!(ratios.iter().all(|ratio| *ratio < ACCURACY_LIMIT), "{ratios:?} in {case}");
}

/// Asserts that two lists of values differ by at most a small multiple of n·eps times the largest.
#[track_caller]
fn assert_same_values<T: Scalar>(actual: &[f64], expected: &[f64], case: &str) {
    let largest = expected.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
    let tolerance = 8.0 * expected.len() as f64 * T::TYPE.unit_roundoff() * largest;
    assert_eq!(actual.len(), expected.len());
    for (actual, expected) in actual.iter().zip(expected) {
        assert!((actual - expected).abs() <= tolerance, "{actual:e} is not {expected:e} in {case}");
    }
}

/// Checks each matrix of a batch, with and without vectors. Gives its eigenvalues.
#[track_caller]
fn checked_eigenvalues<T: Scalar>(a: &Mat<T>, case: &str) -> Vec<Vec<f64>> {
    let hermitian = Hermitian::from_lower(a.view());
    let (eigen, alone) =
        (HermitianEigen::new(hermitian).unwrap(), HermitianEigen::values_only(hermitian).unwrap());
    assert_eq!(eigen.status().unwrap(), vec![Status::Ok; a.count()], "{case}");
    let check = |matrix| {
        let (values, vectors) = (nth(eigen.values(), matrix), nth(eigen.vectors(), matrix));
        let case = format!("eigenvalues of {case}, matrix {matrix}");
        assert_decomposes::<T>(&nth(a.view(), matrix), &values, [&vectors; 2], &case);
        assert_same_values::<T>(
            &real_parts(&nth(alone.values(), matrix)),
            &real_parts(&values),
            &case,
        );
        real_parts(&values)
    };
    (0..a.count()).map(check).collect()
}

/// Checks the SVD of each matrix of a batch, with and without vectors. Gives its singular values.
#[track_caller]
fn checked_singular_values<T: Scalar>(a: &Mat<T>, case: &str) -> Vec<Vec<f64>> {
    let (svd, alone) = (Svd::new(a.view()).unwrap(), Svd::values_only(a.view()).unwrap());
    assert_eq!(svd.status().unwrap(), vec![Status::Ok; a.count()], "{case}");
    let check = |matrix| {
        let (values, [u, v]) =
            (nth(svd.values(), matrix), [svd.u(), svd.v()].map(|side| nth(side, matrix)));
        let case = format!("singular values of {case}, matrix {matrix}");
        assert_decomposes::<T>(&nth(a.view(), matrix), &values, [&u, &v], &case);
        assert_same_values::<T>(
            &real_parts(&nth(alone.values(), matrix)),
            &real_parts(&values),
            &case,
        );
        real_parts(&values)
    };
    (0..a.count()).map(check).collect()
}
