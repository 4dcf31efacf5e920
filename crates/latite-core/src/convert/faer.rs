//! faer's matrices.

use latite_device::room;

use super::sealed::{Borrowed, Owned};
use super::{HostMut, HostOwned, HostRef, download_single};
use crate::base::{Result, Scalar};
use crate::matrix::MatRef;
use crate::view::Layout;

impl<T> Borrowed<T> for faer::MatRef<'_, T> {
    fn parts(self) -> (*mut T, Layout) {
        let extents = Layout::column_major(self.nrows(), self.ncols());
        (self.as_ptr().cast_mut(), extents.with_strides(self.row_stride(), self.col_stride()))
    }
}

impl<T> Borrowed<T> for faer::MatMut<'_, T> {
    fn parts(self) -> (*mut T, Layout) {
        (self.as_ptr_mut(), self.as_ref().parts().1)
    }
}

impl<T: Scalar> Owned<T> for faer::Mat<T> {
    fn download(from: MatRef<T>) -> Result<Self> {
        let (values, rows) = (download_single(from, false)?, from.rows());
        // faer pads each column to whole cache lines.
        let _claim = room::claim((rows * size_of::<T>()).next_multiple_of(64) * from.cols())?;
        Ok(Self::from_fn(rows, from.cols(), |row, col| values[col * rows + row]))
    }
}

impl<'a, T> HostRef<'a, T> for faer::MatRef<'a, T> {}
impl<'a, T> HostMut<'a, T> for faer::MatMut<'a, T> {}
impl<T: Scalar> HostOwned<T> for faer::Mat<T> {}
