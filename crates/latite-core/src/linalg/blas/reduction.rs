//! The routines of level 1 that reduce each vector of a batch to a number or an index.

use latite_device::Memory;

use crate::base::{Error, Result, Scalar, c64, during, host_collect};
use crate::kernels::reduce::vector::{self, Measure};
use crate::matrix::{Mat, MatRef};
use crate::trace;
use crate::view::{Layout, PerMatrixBuffer, Scratch, View};

/// xᵀ·y, as a 1×1 matrix for each pair of a batch. It does not wait. For xᴴ·y, conjugate the view of x.
///
/// A single vector on either side serves the whole batch.
///
/// ```
/// use latite::{Device, Mat, dot};
///
/// let device = Device::best()?;
/// let x = Mat::from_slice(&device, 2, 1, &[3.0f32, 4.0])?;
/// assert_eq!(dot(x.view(), x.view())?.to_vec()?, [25.0]);
/// # Ok::<(), latite::Error>(())
/// ```
#[doc(alias("dotu", "dotc"))]
pub fn dot<T: Scalar>(x: MatRef<T>, y: MatRef<T>) -> Result<Mat<T>> {
    during("dot", || Reduction::new(Measure::Dot, x.view, y.view)?.into_mat())
}

/// Fills a real column with Re xᴴ·y for each column of X and the same of Y, which are dense.
pub fn real_column_dots(pair: [&Scratch; 2], dots: View) -> Result<()> {
    let [x, y] = pair.map(|own| {
        let (own, parts) = (own.view(), own.view().scalar.size() / dots.scalar.size());
        let layout = Layout::dense(dots.layout.elements(), own.rows() * parts, 1);
        View::new(own.device, own.memory, dots.scalar, layout)
    });
    let sums = Reduction::new(Measure::Dot, x, y)?.into_runs()?;
    let layout = Layout::dense(dots.count(), dots.rows(), 1);
    super::copy(c64::ONE, View { memory: sums.per_matrix().memory, layout, ..dots }, dots)
}

/// The sum of a vector's elements, like [`dot`].
pub fn sum<T: Scalar>(x: MatRef<T>) -> Result<Mat<T>> {
    during("sum", || Reduction::of(Measure::Sum, x)?.into_mat())
}

/// The sum of |re| + |im| over a vector's elements, like [`dot`].
pub fn asum<T: Scalar>(x: MatRef<T>) -> Result<Mat<T::RealPart>> {
    during("asum", || Reduction::of(Measure::AbsoluteSum, x)?.into_mat())
}

/// The Euclidean norm, like [`dot`]. It neither overflows nor underflows on the way.
pub fn nrm2<T: Scalar>(x: MatRef<T>) -> Result<Mat<T::RealPart>> {
    during("nrm2", || Reduction::of(Measure::Norm, x)?.into_mat())
}

/// Waits, and returns for each vector the index, from 0, of the element with the largest |re| + |im|.
///
/// That is the first NaN if there is one, and else the first of equals. An empty vector has none.
///
/// ```
/// use latite::{Device, Mat, iamax};
///
/// let device = Device::best()?;
/// let x = Mat::from_slice(&device, 3, 1, &[1.0f32, -5.0, 5.0])?;
/// assert_eq!(iamax(x.view())?, [Some(1)]);
/// # Ok::<(), latite::Error>(())
/// ```
pub fn iamax<T: Scalar>(x: MatRef<T>) -> Result<Vec<Option<usize>>> {
    during("iamax", || Reduction::of(Measure::LargestMagnitude, x)?.into_indices())
}

/// Like [`iamax`], for the least |re| + |im|.
#[doc(alias = "amin")]
pub fn iamin<T: Scalar>(x: MatRef<T>) -> Result<Vec<Option<usize>>> {
    during("iamin", || Reduction::of(Measure::LeastMagnitude, x)?.into_indices())
}

/// Like [`iamax`], for the largest real part.
#[doc(alias = "max")]
pub fn imax<T: Scalar>(x: MatRef<T>) -> Result<Vec<Option<usize>>> {
    during("imax", || Reduction::of(Measure::Largest, x)?.into_indices())
}

/// Like [`iamax`], for the least real part.
#[doc(alias = "min")]
pub fn imin<T: Scalar>(x: MatRef<T>) -> Result<Vec<Option<usize>>> {
    during("imin", || Reduction::of(Measure::Least, x)?.into_indices())
}

/// Its vectors are columns that agree in device, length and count.
pub(crate) struct Reduction<'a> {
    measure: Measure,
    x: View<'a>,
    y: View<'a>,
}

impl<'a> Reduction<'a> {
    pub fn new(measure: Measure, x: View<'a>, y: View<'a>) -> Result<Self> {
        [x, y].iter().try_for_each(View::require_column)?;
        if x.rows() != y.rows() {
            return Err(Error::shape(format!("x is {x} and y is {y}")));
        }
        let x = if x.count() == 1 { x.paired_with(&y)? } else { x };
        Ok(Self { measure, x, y: y.paired_with(&x)? })
    }

    fn of<T: Scalar>(measure: Measure, x: MatRef<'a, T>) -> Result<Self> {
        Self::new(measure, x.view, x.view)
    }

    /// # Safety
    /// As for [`vector::run`].
    unsafe fn run(&self, results: Memory) -> Result<()> {
        let Self { measure, x, y } = *self;
        let is_aligned = || vector::is_aligned(x) && vector::is_aligned(y);
        trace::note_on_vectors(measure.name(), &x, [x.rows(), x.count()], is_aligned);
        // SAFETY: the caller vouches for the results.
        if x.count() == 0 { Ok(()) } else { unsafe { vector::run(measure, x, y, results) } }
    }

    fn into_mat<T: Scalar>(self) -> Result<Mat<T>> {
        assert_eq!(self.measure.result_type(self.x.scalar), Some(T::TYPE));
        let results = Mat::unset(self.x.device, self.x.count(), 1, 1)?;
        // SAFETY: they are new, and one of the right type for each vector.
        unsafe { self.run(results.view().view.memory) }.map(|()| results)
    }

    /// One run for each vector, which is its result.
    pub fn into_runs(self) -> Result<PerMatrixBuffer> {
        let scalar = self.measure.result_type(self.x.scalar);
        let bytes = scalar.map_or(size_of::<usize>(), |scalar| scalar.size());
        let results = PerMatrixBuffer::new(self.x.device, self.x.count(), 1, bytes)?;
        // SAFETY: as before.
        unsafe { self.run(results.per_matrix().memory) }.map(|()| results)
    }

    fn into_indices(self) -> Result<Vec<Option<usize>>> {
        let length = self.x.rows();
        let indices = self.into_runs()?.to_vec::<usize>()?;
        host_collect(indices.into_iter().map(|index| (index < length).then_some(index)))
    }
}
