//! Batches whose matrices get a thread each, and are decomposed by Jacobi rotations.

use latite::{Device, DeviceKind, Hermitian, HermitianEigen, Mat, Scalar, Status, Svd, c64};

use super::graded::covariance;
use super::{checked_eigenvalues, checked_singular_values, nth, real_parts};
use crate::dense::Dense;
use crate::support::{assert_close, bits, simulated, test_everywhere};

/// Another queue on the device, which takes those kernels even where the cost model would not.
fn rotating(device: &Device) -> Device {
    let device = simulated(device, "checked");
    device.set_parameters("jacobi_spectrum.enabled=true").unwrap();
    device
}

pub(super) fn batch_of<T: Scalar>(device: &Device, matrices: &[Dense]) -> Mat<T> {
    let element = |matrix: usize, row, col| T::from_c64(matrices[matrix].at(row, col));
    Mat::batch_from_fn(device, matrices.len(), matrices[0].rows, matrices[0].cols, element).unwrap()
}

/// Random, deficient, clustered and graded matrices, each at three scales.
fn assorted<T: Scalar>(shape @ [rows, cols]: [usize; 2], is_hermitian: bool) -> Vec<Dense> {
    let eps = T::TYPE.unit_roundoff();
    let spectra: [&dyn Fn(f64) -> f64; 6] = [
        &|_| 1.0,
        &|place| 1.0 + 8.0 * eps * place,
        &|place| f64::from(place == 0.0),
        &|place| 1.0 - place,
        &|place| if place < 0.5 { -1.0 } else { 1.0 },
        &|place| eps.powf(place),
    ];
    let mut all =
        Vec::from_iter(spectra.map(|own| Dense::with_spectrum::<T>(shape, is_hermitian, own)));
    for seed in 0..8 {
        let random = Dense::random::<T>(rows, cols, seed);
        let (size, line) = (eps.powf(0.5), seed as usize % rows.min(cols));
        all.push(random.map(|row, col, own| own * f64::from(row != line && col != line)));
        all.push(random.map(|row, col, own| own * size.powi(((row + col + line) % 3) as i32)));
        all.push(random.map(|_, _, own| own.re.round().into()));
        all.push(random);
    }
    all.extend([0.0, 0.3].map(|value| Dense::from_fn(rows, cols, |_, _| value.into())));
    if is_hermitian {
        all =
            Vec::from_iter(all.iter().map(|a| a.map(|row, col, own| own + a.at(col, row).conj())));
    }
    let far: f64 = if T::TYPE.is_double() { 1e140 } else { 1e30 };
    Vec::from_iter(all.iter().flat_map(|a| [1.0, far, far.recip()].map(|scale| a.scaled(scale))))
}

test_everywhere! {
    fn matrices_of_any_rank_and_scale_are_decomposed<T>(device) {
        let shapes: &[_] = match device.kind() {
            DeviceKind::OpenCl => &[[3, 3], [2, 4]],
            _ => &[[2, 2], [3, 3], [4, 4], [2, 4], [4, 3]],
        };
        let device = rotating(device);
        for &shape in shapes {
            checked_singular_values(&batch_of::<T>(&device, &assorted::<T>(shape, false)), "a tiny matrix");
            checked_eigenvalues(&batch_of::<T>(&device, &assorted::<T>([shape[1]; 2], true)), "a tiny matrix");
        }
    }
}

test_everywhere! {
    fn small_values_keep_their_digits<T>(device) {
        let (device, error) = (rotating(device), 30.0 * T::TYPE.unit_roundoff());
        let least = if T::TYPE.is_double() { 1e-280 } else { 1e-33 };
        let permuted = Dense::from_fn(3, 3, |row, col| ([1.0, least, 0.0][col] * f64::from((row + col) % 3 == 0)).into());
        let (graded, right) = covariance(&[1.0, 1e-6, 1e-12]);
        let singular = checked_singular_values(&batch_of::<T>(&device, &[permuted, graded.clone()]), "graded");
        let eigen = checked_eigenvalues(&graded.on::<T>(&device), "graded");
        for place in 0..3 {
            assert_close(singular[0][place] / least, [1.0, least, 0.0][place] / least, error);
            assert_close(singular[1][2 - place], right[place], error);
            assert_close(eigen[0][place], right[place], error);
        }
    }
}

test_everywhere! {
    fn a_bad_matrix_gets_its_status_and_changes_no_bit_of_the_others<T>(device) {
        let (device, good) = (rotating(device), Dense::random::<T>(4, 4, 1));
        let largest = if T::TYPE.is_double() { f64::MAX } else { f32::MAX.into() };
        let spoilt = |at| good.map(|row, col, own| if (row, col) == at { f64::NAN.into() } else { own });
        let huge = good.map(|_, _, _| c64::from(largest));
        let expected = |column| [Status::Ok, Status::NonFinite { column }, Status::Overflow];

        let eigen = |matrices: &[Dense]| HermitianEigen::new(Hermitian::from_lower(batch_of::<T>(&device, matrices).view())).unwrap();
        // The NaN of the first lies in the triangle that is not read.
        let (mixed, alone) = (eigen(&[spoilt((0, 3)), spoilt((3, 1)), huge.clone()]), eigen(&[good.clone(), good.clone(), good.clone()]));
        assert_eq!(mixed.status().unwrap(), expected(1));
        assert!(real_parts(&nth(mixed.values(), 1)).iter().all(|value| value.is_nan()));
        let [mixed, alone] = [&mixed, &alone].map(|own| bits(own.vectors().matrices(..1).unwrap()));
        assert_eq!(mixed, alone);

        let wide = batch_of::<T>(&device, &[good.clone(), spoilt((1, 3)), huge]);
        let svd = Svd::new(wide.view().block(..2, ..).unwrap()).unwrap();
        assert_eq!(svd.status().unwrap(), expected(3));
        assert!(real_parts(&nth(svd.values(), 1)).iter().all(|value| value.is_nan()));
    }
}
