//! Arrays of one, two and three axes.

use ndarray::{Array1, Array2, Array3, ArrayView, ArrayViewMut, Ix1, Ix2, Ix3};

use super::sealed::{Borrowed, Owned};
use super::{HostMut, HostOwned, HostRef, download_single};
use crate::base::{Error, Result, Scalar};
use crate::matrix::MatRef;
use crate::view::Layout;

fn layout_of(shape: &[usize], strides: &[isize]) -> Layout {
    let (shape, strides) = match (shape, strides) {
        (&[rows], &[down]) => ([1, rows, 1], [0, down, down.saturating_mul(rows as isize)]),
        (&[rows, cols], &[down, across]) => ([1, rows, cols], [0, down, across]),
        _ => ([shape[0], shape[1], shape[2]], [strides[0], strides[1], strides[2]]),
    };
    let matrix = Layout::column_major(shape[1], shape[2]).with_strides(strides[1], strides[2]);
    matrix.with_batch(shape[0], strides[0])
}

macro_rules! impl_views {
    ($($axes:ty),+) => {$(
        impl<T> Borrowed<T> for ArrayView<'_, T, $axes> {
            fn parts(self) -> (*mut T, Layout) {
                (self.as_ptr().cast_mut(), layout_of(self.shape(), self.strides()))
            }
        }

        impl<T> Borrowed<T> for ArrayViewMut<'_, T, $axes> {
            fn parts(mut self) -> (*mut T, Layout) {
                (self.as_mut_ptr(), layout_of(self.shape(), self.strides()))
            }
        }

        impl<'a, T> HostRef<'a, T> for ArrayView<'a, T, $axes> {}
        impl<'a, T> HostMut<'a, T> for ArrayViewMut<'a, T, $axes> {}
        impl<T: Scalar> HostOwned<T> for ndarray::Array<T, $axes> {}
    )+};
}
impl_views!(Ix1, Ix2, Ix3);

fn too_large(error: ndarray::ShapeError) -> Error {
    Error::shape(error.to_string())
}

impl<T: Scalar> Owned<T> for Array1<T> {
    fn download(from: MatRef<T>) -> Result<Self> {
        download_single(from, true).map(Self::from_vec)
    }
}

impl<T: Scalar> Owned<T> for Array2<T> {
    fn download(from: MatRef<T>) -> Result<Self> {
        let shape = (from.rows(), from.cols());
        Self::from_shape_vec(shape, download_single(from.transpose(), false)?).map_err(too_large)
    }
}

impl<T: Scalar> Owned<T> for Array3<T> {
    fn download(from: MatRef<T>) -> Result<Self> {
        let shape = (from.count(), from.rows(), from.cols());
        Self::from_shape_vec(shape, from.transpose().to_vec()?).map_err(too_large)
    }
}
