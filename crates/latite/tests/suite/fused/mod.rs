//! Fused passes, through the public interface.

mod expressions;
mod named;
mod storage;

use latite::{Device, Scalar, Storage, Vector};

fn full<T: Scalar>(device: &Device, values: &[T]) -> Vector<T> {
    Vector::from_slice(device, Storage::Full, values).unwrap()
}
