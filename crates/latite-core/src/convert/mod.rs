//! Conversions to and from the matrices of other crates, each behind the feature of its name.
//!
//! | feature | version | no copy, and to copy from | to copy into |
//! | --- | --- | --- | --- |
//! | `ndarray` | 0.17 | `ArrayView` and `ArrayViewMut` of 1, 2 or 3 axes | `Array1`, `Array2`, `Array3` |
//! | `faer` | 0.24 | `MatRef` and `MatMut` | `Mat` |
//! | `nalgebra` | 0.35 | `&Matrix` and `&mut Matrix`, of any storage | `DMatrix`, `DVector` |
//! | `cudarc` | 0.19 | Slices and their views, through `CudaRef` and `CudaMut` | `CudaSlice` |
//!
//! One axis is a column, and the first of three is the batch. On `cpu`, [`MatRef::from_host`] and
//! [`MatMut::from_host`] work in the other crate's memory. [`Mat::from_host`] copies to any device, and
//! [`MatRef::to_host`] back.
//!
//! ```
//! # #[cfg(feature = "ndarray")] {
//! use latite::{Device, Mat, solve};
//! use ndarray::{Array1, array};
//!
//! let device = Device::best()?;
//! let a = Mat::from_host(&device, array![[0.0f32, 1.0], [2.0, 0.0]].view())?;
//! let b = Mat::from_host(&device, array![3.0, 8.0].view())?;
//! let x: Array1<f32> = solve(&a, &b)?.view().to_host()?;
//! assert_eq!(x, array![4.0, 3.0]);
//! # }
//! # Ok::<(), latite::Error>(())
//! ```

#[cfg(feature = "cudarc")]
mod cudarc;
#[cfg(feature = "faer")]
mod faer;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;

#[cfg(feature = "cudarc")]
pub use self::cudarc::{CudaMut, CudaRef};
use crate::base::{Result, Scalar, during};
use crate::matrix::{Mat, MatMut, MatRef, require_host};
use crate::plan::Device;
use crate::view::Layout;

/// Another crate's borrowed matrix, in the host's memory.
pub trait HostRef<'a, T>: sealed::Borrowed<T> {}

/// Another crate's mutably borrowed matrix, in the host's memory.
pub trait HostMut<'a, T>: sealed::Borrowed<T> {}

/// Another crate's owned matrix, in the host's memory.
pub trait HostOwned<T>: sealed::Owned<T> {}

mod sealed {
    use crate::base::Result;
    use crate::matrix::MatRef;
    use crate::view::Layout;

    pub trait Borrowed<T> {
        /// The first element, and where the others lie from it.
        fn parts(self) -> (*mut T, Layout);
    }

    pub trait Owned<T>: Sized {
        fn download(from: MatRef<T>) -> Result<Self>;
    }
}

/// Downloads a batch that must be a single matrix and, if `is_column`, a single column.
#[cfg(any(feature = "faer", feature = "nalgebra", feature = "ndarray"))]
fn download_single<T: Scalar>(from: MatRef<T>, is_column: bool) -> Result<Vec<T>> {
    if from.count() != 1 {
        let message = format!("the type holds one matrix, and the batch has {}", from.count());
        return Err(crate::base::Error::shape(message));
    }
    if is_column && from.cols() != 1 {
        let message = format!("the type holds one column, and the matrix has {}", from.cols());
        return Err(crate::base::Error::shape(message));
    }
    from.to_vec()
}

impl<'a, T: Scalar> MatRef<'a, T> {
    /// Views [another crate's matrix](crate::convert), with no copy. The device must be `cpu`.
    pub fn from_host(device: &'a Device, matrix: impl HostRef<'a, T>) -> Result<Self> {
        let (first, layout) = matrix.parts();
        let (start, layout) = layout.rebased(first.cast(), size_of::<T>());
        // SAFETY: the elements are borrowed for `'a`, and `cpu` ends its work before it returns.
        let view = || unsafe { Self::from_raw(device, start, layout) };
        during("MatRef::from_host", || require_host(device).and_then(|()| view()))
    }

    /// Waits, and copies the elements into [another crate's matrix](crate::convert).
    pub fn to_host<H: HostOwned<T>>(self) -> Result<H> {
        during("to_host", || H::download(self))
    }
}

impl<'a, T: Scalar> MatMut<'a, T> {
    /// Views [another crate's matrix](crate::convert), with no copy. The device must be `cpu`.
    pub fn from_host(device: &'a Device, matrix: impl HostMut<'a, T>) -> Result<Self> {
        let (first, layout) = matrix.parts();
        let (start, layout) = layout.rebased(first.cast(), size_of::<T>());
        // SAFETY: the elements are ours alone for `'a`, and `cpu` ends its work before it returns.
        let view = || unsafe { Self::from_raw(device, start, layout) };
        during("MatMut::from_host", || require_host(device).and_then(|()| view()))
    }
}

impl<T: Scalar> Mat<T> {
    /// A copy of [another crate's matrix](crate::convert), on any device.
    pub fn from_host<'a>(device: &Device, matrix: impl HostRef<'a, T>) -> Result<Self> {
        let (first, layout) = matrix.parts();
        let Layout { count, rows, cols, .. } = layout;
        during("Mat::from_host", || {
            let is_by_rows = !layout.is_dense();
            if layout.is_empty() || is_by_rows && !layout.transpose().is_dense() {
                // SAFETY: it is an element of the borrowed matrix.
                let element = |m, i, j| unsafe { *first.offset(layout.position(m, i, j)) };
                return Self::batch_from_fn(device, count, rows, cols, element);
            }
            let mut copy = Self::unset(device, count, rows, cols)?;
            let mut target = if is_by_rows { copy.view_mut().transpose() } else { copy.view_mut() };
            // SAFETY: the borrowed elements are contiguous.
            let elements = unsafe { std::slice::from_raw_parts(first, layout.elements()) };
            target.copy_from_slice(elements)?;
            Ok(copy)
        })
    }
}
