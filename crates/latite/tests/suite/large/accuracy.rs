//! Ill-conditioned, rank-deficient, badly scaled and broken matrices.

use latite::{Cholesky, Device, Lu, Mat, Qr, Scalar, Status, c64};

use super::large_order;
use crate::dense::Dense;
use crate::support::{bits, real, test_everywhere};

/// A name, the singular values from the first at 0 to the last at 1, and a scale.
type Case = (&'static str, Box<dyn Fn(f64) -> f64>, f64);

fn cases<T: Scalar>() -> [Case; 4] {
    let (condition, least, most): (f64, f64, f64) = match T::TYPE.is_double() {
        true => (1e14, f64::MIN_POSITIVE, f64::MAX),
        false => (1e5, f32::MIN_POSITIVE.into(), f32::MAX.into()),
    };
    let mild = || Box::new(|place: f64| 0.01f64.powf(place));
    [
        ("ill-conditioned", Box::new(move |place| condition.powf(-place)), 1.0),
        ("near overflow", mild(), most / 256.0),
        ("near underflow", mild(), least / T::TYPE.unit_roundoff()),
        ("rank-deficient", Box::new(|place| f64::from(place < 0.4)), 1.0),
    ]
}

/// The matrix on the device, and what it then holds over the scale.
fn scaled_on<T: Scalar>(device: &Device, a: &Dense, scale: f64) -> (Mat<T>, Dense) {
    let stored = a.scaled(scale).on::<T>(device);
    let rounded = Dense::of(stored.view()).scaled(scale.recip());
    (stored, rounded)
}

fn assert_lu_is_stable<T: Scalar>(device: &Device, a: &Dense, scale: f64, case: &str) {
    let (stored, a) = scaled_on::<T>(device, a, scale);
    let lu = Lu::new(stored).unwrap();
    let (factors, mut order) = (Dense::of(lu.factors()), Vec::from_iter(0..a.rows));
    lu.pivots().unwrap().into_iter().enumerate().for_each(|(row, pivot)| order.swap(row, pivot));
    let l =
        factors.map(|row, col, value| if row > col { value } else { f64::from(row == col).into() });
    let u = Dense::from_fn(a.cols, a.cols, |row, col| {
        if row > col { c64::ZERO } else { factors.at(row, col) / scale }
    });
    assert!(l.values.iter().all(|value| value.norm() < 1.42), "{case}");
    a.map(|row, col, _| a.at(order[row], col)).assert_is_product::<T>([&l, &u], a.one_norm(), case);
}

fn assert_qr_is_stable<T: Scalar>(device: &Device, a: &Dense, scale: f64, case: &str) {
    let (stored, a) = scaled_on::<T>(device, a, scale);
    let qr = Qr::new(stored).unwrap();
    let [q, r] = [qr.q(), qr.r()].map(|factor| Dense::of(factor.unwrap().view()));
    a.assert_is_product::<T>([&q, &r.scaled(scale.recip())], a.one_norm(), case);
    q.assert_has_orthonormal_columns::<T>(case);
}

test_everywhere! {
    fn lu_and_qr_are_stable_at_any_condition_rank_and_scale<T>(device) {
        let order = large_order(device);
        // The second is tall enough for a register panel across the grid, or for chunks.
        let shapes = [[order, order], [order * order / 45, 20]];
        for (shape, (case, sigma, scale)) in shapes.into_iter().flat_map(|shape| cases::<T>().map(|case| (shape, case))) {
            let (a, case) = (Dense::with_spectrum::<T>(shape, false, sigma), format!("{case} {shape:?}"));
            assert_lu_is_stable::<T>(device, &a, scale, &case);
            assert_qr_is_stable::<T>(device, &a, scale, &case);
        }
    }
}

test_everywhere! {
    fn cholesky_and_its_inverse_are_stable_at_any_condition_and_scale<T>(device) {
        let order = large_order(device);
        device.set_parameters("inversion.blocks=2").unwrap();
        for (case, sigma, scale) in cases::<T>().into_iter().take(3) {
            let (stored, a) = scaled_on::<T>(device, &Dense::with_spectrum::<T>([order; 2], true, sigma), scale);
            let cholesky = Cholesky::new(stored).unwrap();
            assert_eq!(cholesky.status().unwrap(), [Status::Ok], "{case}");
            let l = Dense::of(cholesky.factor().storage());
            let l = l.map(|row, col, value| if row < col { c64::ZERO } else { value / scale.sqrt() });
            a.assert_is_product::<T>([&l, &l.adjoint()], a.one_norm(), case);
            if scale <= 1.0 {
                let inverse = Dense::of(cholesky.inverse().unwrap().view()).scaled(scale);
                Dense::identity(order).assert_is_product::<T>([&a, &inverse], a.one_norm() * inverse.one_norm(), case);
            }
        }
    }
}

test_everywhere! {
    fn a_failure_is_found_at_its_column_and_spares_the_neighbours<T>(device) {
        let (order, random) = (large_order(device), Dense::random::<T>(large_order(device), large_order(device), 4));
        let column = order * 2 / 3;
        let batch = |faults: [Option<f64>; 3]| {
            let element = |matrix: usize, row: usize, col: usize| match faults[matrix] {
                Some(fault) if col == column => real(fault),
                _ => T::from_c64(random.at(row, col) + if row == col { order as f64 } else { 0.0 }),
            };
            Mat::batch_from_fn(device, 3, order, order, element).unwrap()
        };
        type Method<'a, T> = &'a dyn Fn(Mat<T>) -> latite::Result<(Vec<Status>, Vec<[u64; 2]>)>;
        let middle = |factors: latite::MatRef<T>| bits(factors.matrices(1..2).unwrap());
        let methods: [(Status, Method<T>); 3] = [
            (Status::Singular { column }, &|a| Lu::new(a).and_then(|lu| Ok((lu.status()?, middle(lu.factors()))))),
            (Status::Singular { column }, &|a| Qr::new(a).and_then(|qr| Ok((qr.status()?, middle(qr.factors()))))),
            (Status::NotPositiveDefinite { column }, &|a| {
                Cholesky::new(a).and_then(|own| Ok((own.status()?, middle(own.factor().storage()))))
            }),
        ];
        for (of_zeros, factor) in methods {
            let (statuses, beside_faults) = factor(batch([Some(0.0), None, Some(f64::NAN)])).unwrap();
            assert_eq!(statuses, [of_zeros, Status::Ok, Status::NonFinite { column }]);
            assert!(beside_faults == factor(batch([None; 3])).unwrap().1);
        }
    }
}

test_everywhere! {
    fn of_equal_pivots_the_first_is_taken<T>(device) {
        // In a Hadamard matrix all arithmetic is exact, and no element is larger than the diagonal's.
        let order = large_order(device).next_power_of_two();
        let sign = |row: usize, col: usize| real::<T>(if (row & col).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 });
        let lu = Lu::new(Mat::from_fn(device, order, order, sign).unwrap()).unwrap();
        assert_eq!(lu.pivots().unwrap(), Vec::from_iter(0..order));
        assert_eq!(lu.status().unwrap(), [Status::Ok]);
    }
}
