//! BLAS through the public interface, on inputs whose results are exact in all six types.

mod halves;
mod level1;
mod level2;

use latite::{Device, Mat, Scalar, c64};

/// −1, 0 or 1 in each part that the type has, so that hundreds of products add up exactly in 8 bits.
fn small<T: Scalar>(seed: usize, row: usize, col: usize) -> c64 {
    let mut random = fastrand::Rng::with_seed((seed << 40 | row << 20 | col) as u64);
    T::from_c64(c64::new(random.i8(-1..=1).into(), random.i8(-1..=1).into())).to_c64()
}

fn matrix<T: Scalar>(
    device: &Device,
    rows: usize,
    cols: usize,
    entry: impl Fn(usize, usize) -> c64,
) -> Mat<T> {
    Mat::from_fn(device, rows, cols, |row, col| T::from_c64(entry(row, col))).unwrap()
}

const UNREAD: c64 = c64::new(f64::NAN, f64::NAN);
