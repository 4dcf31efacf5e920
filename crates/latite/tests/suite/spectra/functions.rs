//! Functions of a matrix whose values are known, and those that have none.

use latite::{
    Device, ErrorKind, Hermitian, Mat, Result, Scalar, Status, expm, expm_frechet, hermitian_power,
    lapack, logm, polar, solve_lyapunov, solve_sylvester, sqrtm,
};

use super::nth;
use super::tiny::batch_of;
use crate::dense::Dense;
use crate::support::{bits, download, simulated, squares, test_everywhere};

/// Each element is within a few roundings of its own size.
#[track_caller]
fn assert_is<T: Scalar>(device: &Device, found: &Mat<T>, by_rows: &[[f64; 4]]) {
    let right = download(squares::<T, 4>(device, by_rows).view());
    for (found, right) in download(found.view()).into_iter().zip(right) {
        assert!(
            (found - right).norm() <= 40.0 * T::TYPE.unit_roundoff() * right.norm(),
            "{found} is not {right}"
        );
    }
}

#[track_caller]
fn assert_fails<R>(result: Result<R>, right: Status) {
    let error = result.err().expect("the call fails");
    assert!(
        matches!(error.kind(), ErrorKind::Numerical { status, .. } if status == right),
        "{error}"
    );
}

test_everywhere! {
    fn each_exponential_of_a_batch_is_scaled_as_it_needs<T>(device) {
        let (sine, cosine, e) = (1f64.sin(), 1f64.cos(), 1f64.exp());
        let a = [
            [0.0, 1.0, -1.0, 0.0],
            [1.0, 1e8, 0.0, -1.0],
            [0.0, 1e-20, 1e-20, 0.0],
            [-60.0, 0.0, 0.0, 1.0],
        ];
        let right = [
            [cosine, sine, -sine, cosine],
            [e, 1e8 * 1f64.sinh(), 0.0, 1.0 / e],
            [1.0, 1e-20, 1e-20, 1.0],
            [(-60f64).exp(), 0.0, 0.0, e],
        ];
        for overrides in ["", "expm.enabled=false"] {
            let device = simulated(device, "checked");
            device.set_parameters(overrides).unwrap();
            let a = squares::<T, 4>(&device, &a);
            assert_is(&device, &expm(&a).unwrap(), &right);
            let (x, derivative) =
                expm_frechet(a.view().matrices(..1).unwrap(), a.view().matrices(..1).unwrap())
                    .unwrap();
            assert_is(&device, &x, &right[..1]);
            assert_is(&device, &derivative, &[[-sine, cosine, -cosine, -sine]]);
        }
    }
}

test_everywhere! {
    fn a_bad_exponential_gets_a_status_and_changes_no_bit_of_its_neighbour<T>(device) {
        let sound = [1.0, 2.0, -3.0, 0.5];
        for overrides in ["", "expm.enabled=false"] {
            let device = simulated(device, "checked");
            device.set_parameters(overrides).unwrap();
            let last = |first: [f64; 4], second| {
                let a = squares::<T, 4>(&device, &[first, second, sound]);
                let (mut x, mut info) = (
                    squares::<T, 4>(&device, &[[0.0; 4]; 3]),
                    Mat::<i32>::batch_zeros(&device, 3, 1, 1).unwrap(),
                );
                lapack::expm(&a, &mut x, &mut info).unwrap();
                (bits(x.view().matrices(2..).unwrap()), info.to_vec().unwrap())
            };
            let (found, info) = last([1.0, f64::NAN, 0.0, 1.0], [1e30, 1.0, 1.0, 0.0]);
            assert_eq!(info, [-2, 1, 0]);
            assert!(found == last(sound, sound).0);
        }
    }
}

test_everywhere! {
    fn a_matrix_with_no_principal_root_or_logarithm_gets_a_status<T>(device) {
        let of = |by_rows| squares::<T, 4>(device, &[by_rows]);
        let (negative, nilpotent, singular) =
            (of([-1.0, 1.0, 0.0, 2.0]), of([0.0, 1.0, 0.0, 0.0]), of([4.0, 2.0, 0.0, 0.0]));
        [&negative, &nilpotent]
            .into_iter()
            .for_each(|a| assert_fails(sqrtm(a), Status::OutsideDomain));
        [&negative, &nilpotent, &singular]
            .into_iter()
            .for_each(|a| assert_fails(logm(a), Status::OutsideDomain));
        assert_is(device, &sqrtm(&singular).unwrap(), &[[2.0, 1.0, 0.0, 0.0]]);
        assert_is(device, &sqrtm(&of([0.0; 4])).unwrap(), &[[0.0; 4]]);
        assert_is(device, &sqrtm(&of([0.0, 2.0, -2.0, 0.0])).unwrap(), &[[1.0, 1.0, -1.0, 1.0]]);
        assert_is(
            device,
            &logm(&of([2.0, 6.0, 0.0, 2.0])).unwrap(),
            &[[2f64.ln(), 3.0, 0.0, 2f64.ln()]],
        );
        assert_fails(sqrtm(&of([1.0, f64::INFINITY, 0.0, 1.0])), Status::NonFinite { column: 1 });
        assert_fails(
            hermitian_power(Hermitian::from_lower(&negative), 0.5, 0.0),
            Status::OutsideDomain,
        );
        assert_fails(
            hermitian_power(Hermitian::from_lower(&singular), -1.0, 0.0),
            Status::OutsideDomain,
        );
        assert_is(
            device,
            &hermitian_power(Hermitian::from_lower(&negative), 3.0, 0.0).unwrap(),
            &[[-1.0, 0.0, 0.0, 8.0]],
        );
    }
}

test_everywhere! {
    fn an_equation_with_no_single_solution_gets_a_status<T>(device) {
        let of = |by_rows| squares::<T, 4>(device, &[by_rows]);
        let (a, c) = (of([1.0, 1.0, 0.0, 2.0]), of([1.0; 4]));
        assert_fails(solve_sylvester(&a, &of([3.0, 0.0, 0.0, -2.0]), &c), Status::SharedEigenvalue);
        assert_fails(solve_lyapunov(&of([0.0, 1.0, -1.0, 0.0]), &c), Status::SharedEigenvalue);
        assert_is(
            device,
            &solve_sylvester(&a, &of([1.0, 0.0, 0.0, 2.0]), &c).unwrap(),
            &[[1.0 / 3.0, 0.25, 1.0 / 3.0, 0.25]],
        );
    }
}

test_everywhere! {
    fn a_polar_factor_is_orthonormal_at_any_rank<T>(device) {
        for (overrides, shape) in [
            ("jacobi_spectrum.enabled=true", [4, 3]),
            ("", [17, 9]),
            ("qdwh.enabled=true", [17, 9]),
        ] {
            let device = simulated(device, "checked");
            device.set_parameters(overrides).unwrap();
            let spectra: [&dyn Fn(f64) -> f64; 5] = [
                &|place| 1.0 + place,
                &|place| 1e-5f64.powf(place),
                &|place| 1e-30f64.powf(place),
                &|place| f64::from(place == 0.0),
                &|_| 0.0,
            ];
            let batch = batch_of::<T>(
                &device,
                &spectra.map(|own| Dense::with_spectrum::<T>(shape, false, own).scaled(1e20)),
            );
            let (all_u, all_p) = polar(&batch).unwrap();
            for matrix in 0..spectra.len() {
                let [a, u, p] = [&batch, &all_u, &all_p].map(|own| nth(own.view(), matrix));
                let case = format!("matrix {matrix} of {shape:?} under {overrides:?}");
                u.assert_has_orthonormal_columns::<T>(&case);
                a.assert_is_product::<T>([&u, &p], a.one_norm().max(1.0), &case);
                assert!(
                    p.values == p.adjoint().values
                        && (0..p.rows).all(|index| p.at(index, index).re >= 0.0)
                );
            }
        }
    }
}
