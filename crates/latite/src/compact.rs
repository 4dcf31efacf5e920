//! Banded and packed matrices: thin types over a view that holds them as LAPACK does.

use crate::prelude::*;

/// Declares a type over its storage, with the methods that all of them have.
macro_rules! compact {
    ($(#[$about:meta])* $name:ident($view:ident)) => {
        $(#[$about])*
        #[derive(Debug)]
        pub struct $name<'a, T> {
            pub(crate) storage: $view<'a, T>,
            pub(crate) structure: Structure,
        }

        impl<'a, T: Scalar> $name<'a, T> {
            fn of(name: &'static str, storage: $view<'a, T>, format: Format) -> Result<Self> {
                during(name, || format.require_storage([storage.rows(), storage.cols()]))?;
                Ok(Self { storage, structure: format.into() })
            }

            /// Aᵀ.
            #[must_use]
            pub fn transpose(mut self) -> Self {
                self.structure.is_transposed ^= true;
                self
            }

            /// The complex conjugate of each element.
            #[must_use]
            pub fn conjugate(self) -> Self {
                Self { storage: self.storage.conjugate(), ..self }
            }

            /// Aᴴ.
            #[must_use]
            pub fn adjoint(self) -> Self {
                self.transpose().conjugate()
            }
        }
    };
}

compact! {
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
    /// gbmv(1.0, Banded::new(&storage, 4, 1)?, &x, 0.0, &mut y)?;
    /// assert_eq!(y.to_vec()?, [0.0, 0.0, 0.0, 5.0]);
    /// # Ok::<(), latite::Error>(())
    /// ```
    #[derive(Clone, Copy)]
    Banded(MatRef)
}

compact! {
    /// A [`Banded`] matrix to write.
    ///
    /// ```
    /// use latite::{BandedMut, Device, Mat};
    ///
    /// let mut storage = Mat::<f32>::zeros(&Device::best()?, 2, 3)?;
    /// let mut bidiagonal = BandedMut::new(&mut storage, 3, 1)?;
    /// bidiagonal.diagonal_mut(0)?.copy_from_slice(&[1.0, 2.0, 3.0])?;
    /// bidiagonal.diagonal_mut(1)?.copy_from_slice(&[8.0, 9.0])?;
    /// assert_eq!(storage.to_vec()?, [0.0, 1.0, 8.0, 2.0, 9.0, 3.0]);
    /// # Ok::<(), latite::Error>(())
    /// ```
    BandedMut(MatMut)
}

compact! {
    /// One triangle of a square matrix with only a few diagonals, or a batch of them.
    ///
    /// The routine says whether the other triangle is zero or is its mirror image.
    #[derive(Clone, Copy)]
    BandedTriangle(MatRef)
}

compact! {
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
    /// tpsv(Packed::from_lower(&storage)?, &mut x)?;
    /// assert_eq!(x.to_vec()?, [1.0, 2.0]);
    /// # Ok::<(), latite::Error>(())
    /// ```
    #[derive(Clone, Copy)]
    Packed(MatRef)
}

compact! {
    /// A [`Packed`] triangle to write.
    PackedMut(MatMut)
}

impl<'a, T: Scalar> Banded<'a, T> {
    /// The matrix of `rows` rows whose element (i, j) is that at (`above` + i − j, j) of `storage`.
    ///
    /// So `storage` has a row for each diagonal, and `above` of those lie above the main one. Its
    /// corners are never read.
    pub fn new(storage: impl Into<MatRef<'a, T>>, rows: usize, above: usize) -> Result<Self> {
        Self::of("Banded::new", storage.into(), Format::Band { rows, above })
    }

    /// Like [`MatRef::norm`].
    #[doc(alias = "langb")]
    pub fn norm(self, norm: Norm) -> Result<Vec<f64>> {
        self.storage.norm_as(norm, self.structure, None)
    }
}

impl<'a, T: Scalar> BandedMut<'a, T> {
    /// Like [`Banded::new`]. The corners of `storage` are never written.
    pub fn new(storage: impl Into<MatMut<'a, T>>, rows: usize, above: usize) -> Result<Self> {
        Self::of("BandedMut::new", storage.into(), Format::Band { rows, above })
    }

    /// Borrows the matrix for reading.
    pub fn view(&self) -> Banded<'_, T> {
        Banded { storage: self.storage.view(), structure: self.structure }
    }

    /// One diagonal, as a column. The main one is 0, and those above it are positive.
    pub fn diagonal_mut(&mut self, offset: isize) -> Result<MatMut<'_, T>> {
        let Format::Band { rows, above } = self.structure.format else {
            unreachable!("`new` made it a band")
        };
        let stored = if self.structure.is_transposed { offset.saturating_neg() } else { offset };
        let row = above.checked_sub_signed(stored).filter(|row| *row < self.storage.rows());
        let row = row.ok_or_else(|| Error::shape(format!("the band has no diagonal {offset}")))?;
        let end = rows.saturating_add_signed(stored).min(self.storage.cols());
        let first = stored.max(0).unsigned_abs().min(end);
        Ok(self.storage.view_mut().block(row..=row, first..end)?.transpose())
    }
}

impl<'a, T: Scalar> BandedTriangle<'a, T> {
    /// The first row of `storage` holds the diagonal, and each further row the next one below.
    pub fn from_lower(storage: impl Into<MatRef<'a, T>>) -> Result<Self> {
        Self::of("from_lower", storage.into(), Format::BandTriangle(Triangle::Lower))
    }

    /// The last row of `storage` holds the diagonal, and each earlier row the next one above.
    pub fn from_upper(storage: impl Into<MatRef<'a, T>>) -> Result<Self> {
        Self::of("from_upper", storage.into(), Format::BandTriangle(Triangle::Upper))
    }

    /// Takes the diagonal as ones, without reading it.
    #[must_use]
    pub fn unit_diagonal(mut self) -> Self {
        self.structure.has_unit_diagonal = true;
        self
    }
}

impl<'a, T: Scalar> Packed<'a, T> {
    /// `storage` is one column of n·(n + 1)/2 elements: each column, from the diagonal down.
    pub fn from_lower(storage: impl Into<MatRef<'a, T>>) -> Result<Self> {
        Self::of("from_lower", storage.into(), Format::Packed(Triangle::Lower))
    }

    /// `storage` is one column of n·(n + 1)/2 elements: each column, from its top to the diagonal.
    pub fn from_upper(storage: impl Into<MatRef<'a, T>>) -> Result<Self> {
        Self::of("from_upper", storage.into(), Format::Packed(Triangle::Upper))
    }

    /// Takes the diagonal as ones, without reading it.
    #[must_use]
    pub fn unit_diagonal(mut self) -> Self {
        self.structure.has_unit_diagonal = true;
        self
    }
}

impl<'a, T: Scalar> PackedMut<'a, T> {
    /// Like [`Packed::from_lower`].
    pub fn from_lower(storage: impl Into<MatMut<'a, T>>) -> Result<Self> {
        Self::of("from_lower", storage.into(), Format::Packed(Triangle::Lower))
    }

    /// Like [`Packed::from_upper`].
    pub fn from_upper(storage: impl Into<MatMut<'a, T>>) -> Result<Self> {
        Self::of("from_upper", storage.into(), Format::Packed(Triangle::Upper))
    }
}
