//! Banded and packed matrices: thin types over a view that holds them as LAPACK does.

use std::marker::PhantomData;

use super::{MatMut, MatRef};
use crate::base::{Error, Result, Scalar, during};
use crate::view::{Band, Diagonal, Triangle, View};

/// A matrix with only a few diagonals, or a batch of them.
///
/// ```
/// use latite::{Banded, Device, Mat, gbmv};
///
/// let device = Device::best()?;
/// // Each column holds −1 above the diagonal, 2 on it and −1 below it.
/// let storage = Mat::from_fn(&device, 3, 4, |row, _| [-1.0f32, 2.0, -1.0][row])?;
/// let x = Mat::from_slice(&device, 4, 1, &[1.0, 2.0, 3.0, 4.0])?;
/// let mut y = Mat::zeros(&device, 4, 1)?;
/// gbmv(1.0, Banded::new(storage.view(), 4, 1)?, x.view(), 0.0, y.view_mut())?;
/// assert_eq!(y.to_vec()?, [0.0, 0.0, 0.0, 5.0]);
/// # Ok::<(), latite::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Banded<'a, T> {
    pub(crate) band: Band<'a>,
    borrow: PhantomData<&'a [T]>,
}

/// One triangle of a square matrix with only a few diagonals, or a batch of them.
///
/// The routine says whether the other triangle is zero or is its mirror image.
#[derive(Clone, Copy, Debug)]
pub struct BandedTriangle<'a, T> {
    pub(crate) band: Band<'a>,
    borrow: PhantomData<&'a [T]>,
}

/// One triangle of a square matrix whose columns lie one after another, or a batch of them.
///
/// The routine says whether the other triangle is zero or is its mirror image. A triangle that is
/// packed by rows is the transpose of the opposite one.
///
/// ```
/// use latite::{Device, Mat, Packed, tpsv};
///
/// let device = Device::best()?;
/// let storage = Mat::from_slice(&device, 3, 1, &[2.0f32, 1.0, 4.0])?;
/// let mut x = Mat::from_slice(&device, 2, 1, &[2.0, 9.0])?;
/// tpsv(Packed::from_lower(storage.view())?, x.view_mut())?;
/// assert_eq!(x.to_vec()?, [1.0, 2.0]);
/// # Ok::<(), latite::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Packed<'a, T> {
    pub(crate) band: Band<'a>,
    borrow: PhantomData<&'a [T]>,
}

/// A [`Packed`] triangle to write.
#[derive(Debug)]
pub struct PackedMut<'a, T> {
    pub(crate) band: Band<'a>,
    borrow: PhantomData<&'a mut [T]>,
}

/// The methods that all four have.
macro_rules! band_methods {
    () => {
        fn of(band: Band<'a>) -> Self {
            Self { band, borrow: PhantomData }
        }

        /// Aᵀ.
        #[must_use]
        pub fn transpose(self) -> Self {
            Self::of(self.band.transpose())
        }

        /// The complex conjugate of each element.
        #[must_use]
        pub fn conjugate(self) -> Self {
            Self::of(self.band.conjugate_if(true))
        }

        /// Aᴴ.
        #[must_use]
        pub fn adjoint(self) -> Self {
            self.transpose().conjugate()
        }
    };
}

impl<'a, T: Scalar> Banded<'a, T> {
    band_methods!();

    /// The matrix of `rows` rows whose element (i, j) is that at (`above` + i − j, j) of `storage`.
    ///
    /// So `storage` has a row for each diagonal, and `above` of those lie above the main one. Its
    /// corners are never read.
    pub fn new(storage: MatRef<'a, T>, rows: usize, above: usize) -> Result<Self> {
        during("Banded::new", || banded(storage.view, rows, above)).map(Self::of)
    }
}

impl<'a, T: Scalar> BandedTriangle<'a, T> {
    band_methods!();

    /// The first row of `storage` holds the diagonal, and each further row the next one below.
    pub fn from_lower(storage: MatRef<'a, T>) -> Result<Self> {
        during("from_lower", || banded(storage.view, storage.cols(), 0)).map(Self::of)
    }

    /// The last row of `storage` holds the diagonal, and each earlier row the next one above.
    pub fn from_upper(storage: MatRef<'a, T>) -> Result<Self> {
        let above = storage.rows().saturating_sub(1);
        during("from_upper", || banded(storage.view, storage.cols(), above)).map(Self::of)
    }

    /// Takes the diagonal as ones, without reading it.
    #[must_use]
    pub fn unit_diagonal(self) -> Self {
        Self::of(self.band.with_diagonal(Diagonal::One))
    }
}

impl<'a, T: Scalar> Packed<'a, T> {
    band_methods!();

    /// `storage` is one column of n·(n + 1)/2 elements: each column, from the diagonal down.
    pub fn from_lower(storage: MatRef<'a, T>) -> Result<Self> {
        during("from_lower", || packed(storage.view, Triangle::Lower)).map(Self::of)
    }

    /// The same, with each column from its top to the diagonal.
    pub fn from_upper(storage: MatRef<'a, T>) -> Result<Self> {
        during("from_upper", || packed(storage.view, Triangle::Upper)).map(Self::of)
    }

    /// Takes the diagonal as ones, without reading it.
    #[must_use]
    pub fn unit_diagonal(self) -> Self {
        Self::of(self.band.with_diagonal(Diagonal::One))
    }
}

impl<'a, T: Scalar> PackedMut<'a, T> {
    band_methods!();

    /// Like [`Packed::from_lower`].
    pub fn from_lower(storage: MatMut<'a, T>) -> Result<Self> {
        during("from_lower", || packed(storage.view, Triangle::Lower)).map(Self::of)
    }

    /// Like [`Packed::from_upper`].
    pub fn from_upper(storage: MatMut<'a, T>) -> Result<Self> {
        during("from_upper", || packed(storage.view, Triangle::Upper)).map(Self::of)
    }
}

fn banded(storage: View, rows: usize, above: usize) -> Result<Band> {
    storage.require_strided()?;
    if above >= storage.rows() {
        return Err(Error::shape(format!(
            "the storage is {storage}, and needs a row for the diagonal and {above} above it"
        )));
    }
    if isize::try_from(rows).is_err() {
        return Err(Error::shape(format!("{rows} rows are more than can be counted")));
    }
    Ok(Band::in_band_storage(storage, rows, above))
}

fn packed(storage: View, triangle: Triangle) -> Result<Band> {
    storage.require_column()?;
    let twice = 2 * storage.rows() as u128;
    let order = twice.isqrt();
    if order * (order + 1) != twice {
        let message = format!("the storage is {storage}, and a triangle has n·(n + 1)/2 elements");
        return Err(Error::shape(message));
    }
    Ok(Band::in_packed_storage(storage, order as usize, triangle))
}
