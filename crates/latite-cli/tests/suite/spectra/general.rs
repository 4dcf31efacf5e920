//! Matrices that are not Hermitian, defective ones above all.

use latite::internal::{ACCURACY_LIMIT, decomposition_ratio};
use latite::{Eigen, Mat, Scalar, Status, c64};

use super::on_host;
use crate::dense::Dense;
use crate::support::{assert_close, cpu, download, squares};

type Element<'a> = &'a dyn Fn(usize, usize) -> f64;

fn checked_values<T: Scalar>(a: &Dense, case: &str) -> Vec<c64> {
    let eigen = Eigen::new(a.on::<T>(&cpu()).view()).unwrap();
    assert_eq!(eigen.status().unwrap(), [Status::Ok], "{case}");
    let (values, vectors) = (Dense::of(eigen.values()), Dense::of(eigen.vectors()));
    let ratio =
        decomposition_ratio(T::TYPE, &on_host(a), &on_host(&values), [&on_host(&vectors); 2]);
    assert!(ratio < ACCURACY_LIMIT, "{ratio} in {case}");
    for vector in vectors.values.chunks(a.rows) {
        assert_close(vector.iter().map(c64::norm_sqr).sum::<f64>(), 1.0, 1e-13);
    }
    values.values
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
    let cells = Dense::random::<f64>(9, 20_000, 1);
    let batch = Mat::batch_from_fn(&cpu(), cells.cols, 3, 3, |matrix, row, col| {
        cells.at(row + 3 * col, matrix).re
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
