//! nalgebra's matrices, whatever their dimensions and storage.

use nalgebra::{DMatrix, DVector, Dim, Matrix, Storage, StorageMut};

use super::sealed::{Borrowed, Owned};
use super::{HostMut, HostOwned, HostRef, download_single};
use crate::base::{Result, Scalar};
use crate::matrix::MatRef;
use crate::view::Layout;

impl<T: Scalar, R: Dim, C: Dim, S: Storage<T, R, C>> Borrowed<T> for &Matrix<T, R, C, S> {
    fn parts(self) -> (*mut T, Layout) {
        let (extents, (down, across)) =
            (Layout::column_major(self.nrows(), self.ncols()), self.strides());
        (self.as_ptr().cast_mut(), extents.with_strides(down as isize, across as isize))
    }
}

impl<T: Scalar, R: Dim, C: Dim, S: StorageMut<T, R, C>> Borrowed<T> for &mut Matrix<T, R, C, S> {
    fn parts(self) -> (*mut T, Layout) {
        let (_, layout) = (&*self).parts();
        (self.as_mut_ptr(), layout)
    }
}

impl<T: Scalar> Owned<T> for DMatrix<T> {
    fn download(from: MatRef<T>) -> Result<Self> {
        Ok(Self::from_vec(from.rows(), from.cols(), download_single(from, false)?))
    }
}

impl<T: Scalar> Owned<T> for DVector<T> {
    fn download(from: MatRef<T>) -> Result<Self> {
        download_single(from, true).map(Self::from_vec)
    }
}

impl<'a, T: Scalar, R: Dim, C: Dim, S: Storage<T, R, C>> HostRef<'a, T> for &'a Matrix<T, R, C, S> {}
impl<'a, T: Scalar, R: Dim, C: Dim, S: StorageMut<T, R, C>> HostMut<'a, T>
    for &'a mut Matrix<T, R, C, S>
{
}
impl<T: Scalar> HostOwned<T> for DMatrix<T> {}
impl<T: Scalar> HostOwned<T> for DVector<T> {}
