//! Matrices for the tests, and the macro that runs a test on every device and in every type.

#[path = "../support/mod.rs"]
mod shared;

use latite::{Device, Mat, MatRef, Scalar, ScalarType, c64};
pub use shared::*;

/// Defines a module of tests that run a body for each type `T`: one on `cpu`, one on the other
/// devices, and an ignored one for the [long](is_long) cases.
///
/// The types are those of LAPACK, or with `<T: Blas>` the 16-bit ones too.
macro_rules! test_everywhere {
    (fn $name:ident<$scalar:ident>($device:ident) $body:block) => {
        test_everywhere!(ALL, with_scalar, $name, $scalar, $device, $body);
    };
    (fn $name:ident<$scalar:ident: Blas>($device:ident) $body:block) => {
        test_everywhere!(OF_BLAS, with_any_scalar, $name, $scalar, $device, $body);
    };
    ($types:ident, $with:ident, $name:ident, $scalar:ident, $device:ident, $body:block) => {
        fn $name<$scalar: latite::Scalar>($device: &latite::Device) $body

        mod $name {
            use $crate::support::{Tier, for_each_type};

            fn run(tier: Tier) {
                for_each_type(tier, latite::ScalarType::$types, &|device, scalar| {
                    latite_core::$with!(scalar, T => super::$name::<T>(device))
                });
            }

            #[test]
            fn cpu() {
                run(Tier::Cpu);
            }

            #[test]
            fn accelerators() {
                run(Tier::Accelerators);
            }

            #[test]
            #[ignore = "OpenCL compiles slowly"]
            fn long() {
                run(Tier::Long);
            }
        }
    };
}
pub(crate) use test_everywhere;

/// The cases that one test of [`test_everywhere`] takes.
#[derive(PartialEq)]
pub enum Tier {
    Cpu,
    Accelerators,
    Long,
}

pub fn for_each_type(tier: Tier, types: &[ScalarType], body: &dyn Fn(&Device, ScalarType)) {
    for (name, &scalar) in device_names().iter().flat_map(|n| types.iter().map(move |s| (n, s))) {
        let own = match name.as_str() {
            "cpu" => Tier::Cpu,
            _ if is_long(name, scalar) => Tier::Long,
            _ => Tier::Accelerators,
        };
        let device = (own == tier).then(|| open_for(name, scalar, ""));
        if let Some(device) = device.filter(|device| device.supports(scalar)) {
            println!("{scalar} on {device}");
            body(&device, scalar);
            assert_eq!(device.planner().fallbacks(), 0);
        }
    }
}

pub fn real<T: Scalar>(value: f64) -> T {
    T::from_c64(value.into())
}

pub fn reals<T: Scalar>(values: &[f64]) -> Vec<T> {
    values.iter().map(|&value| real(value)).collect()
}

/// A batch of real square matrices, each written by rows.
pub fn squares<T: Scalar, const ELEMENTS: usize>(
    device: &Device,
    matrices: &[[f64; ELEMENTS]],
) -> Mat<T> {
    let order = ELEMENTS.isqrt();
    let element = |matrix: usize, row, col| real(matrices[matrix][row * order + col]);
    Mat::batch_from_fn(device, matrices.len(), order, order, element).unwrap()
}

pub fn column<T: Scalar>(device: &Device, values: &[f64]) -> Mat<T> {
    Mat::from_slice(device, values.len(), 1, &reals(values)).unwrap()
}

/// Seeded values in (−1, 1), complex if the type is, and exact in it.
pub fn random_values<T: Scalar>(length: usize, seed: u64) -> Vec<c64> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut part = move || 2.0 * random.f64() - 1.0;
    (0..length).map(|_| T::from_c64(c64::new(part(), part())).to_c64()).collect()
}

pub fn upload<T: Scalar>(device: &Device, rows: usize, values: &[c64]) -> Mat<T> {
    Mat::from_fn(device, rows, values.len() / rows, |row, col| {
        T::from_c64(values[col * rows + row])
    })
    .unwrap()
}

pub fn download<T: Scalar>(view: MatRef<T>) -> Vec<c64> {
    view.to_vec().unwrap().into_iter().map(Scalar::to_c64).collect()
}

pub fn bits<T: Scalar>(view: MatRef<T>) -> Vec<[u64; 2]> {
    download(view).iter().map(|value| [value.re.to_bits(), value.im.to_bits()]).collect()
}
