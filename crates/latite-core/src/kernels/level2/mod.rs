//! Level 2 of the BLAS: products of a matrix with a vector, and updates of rank one and two.

pub mod band;
mod band_host;
pub mod gemv;
mod gemv_host;
mod gemv_parameters;
pub mod outer;

use super::common::*;
use crate::kernels::elementwise::copy;
use gemv_parameters::Sums;

/// How the triangle that is not stored follows from the one that is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mirror {
    /// The matrix is symmetric.
    Transpose,
    /// The matrix is Hermitian.
    Adjoint,
}

impl Mirror {
    /// The mirror of a Hermitian matrix, or else of a symmetric one.
    pub fn new(is_hermitian: bool) -> Self {
        if is_hermitian { Self::Adjoint } else { Self::Transpose }
    }

    /// The other triangle, which stands for the same matrix.
    pub(crate) fn of(self, triangle: Band) -> Band {
        triangle.transpose().conjugate_if(self == Self::Adjoint)
    }

    /// The triangle, whose diagonal is taken as real if the matrix is Hermitian.
    pub(crate) fn with_implied_diagonal(self, triangle: Band) -> Band {
        let is_real = self == Self::Adjoint && triangle.diagonal == Diagonal::Stored;
        if is_real { triangle.with_diagonal(Diagonal::RealPart) } else { triangle }
    }
}

c_enum! {
    /// What a kernel is told of a matrix's [`Mirror`], or of its lack of one.
    enum Symmetry { General, Symmetric, Hermitian }
}

impl Symmetry {
    fn of(mirror: Option<Mirror>) -> Self {
        match mirror {
            None => Self::General,
            Some(Mirror::Transpose) => Self::Symmetric,
            Some(Mirror::Adjoint) => Self::Hermitian,
        }
    }
}

/// The product Y = α·A·X + β·Y, where Y is one column or A is a small triangle.
#[derive(Clone, Copy)]
pub struct MatVec<'a> {
    pub alpha: c64,
    pub a: Band<'a>,
    pub mirror: Option<Mirror>,
    pub x: View<'a>,
    pub beta: c64,
    pub y: View<'a>,
    /// Whether X is Y.
    pub is_in_place: bool,
}

impl<'a> MatVec<'a> {
    pub fn new(alpha: c64, a: Band<'a>, x: View<'a>, beta: c64, y: View<'a>) -> Self {
        Self { alpha, a, mirror: None, x, beta, y, is_in_place: false }
    }

    /// The product X = α·A·X.
    pub fn in_place(alpha: c64, a: Band<'a>, x: View<'a>) -> Self {
        Self { is_in_place: true, ..Self::new(alpha, a, x, c64::ZERO, x) }
    }

    pub fn run(self) -> Result<()> {
        let Self { alpha, a, beta, y, .. } = self;
        if y.is_empty() {
            return Ok(());
        }
        if alpha == c64::ZERO || a.cols() == 0 {
            return if beta == c64::ONE { Ok(()) } else { copy::run(beta, y, y) };
        }
        let action = self.normalised();
        if y.cols() == 1 && y.device.is_host() {
            gemv_host::multiply(action)
        } else if y.cols() > 1 || a.is_narrow() {
            band::multiply(action)
        } else {
            gemv::multiply(action)
        }
    }

    /// An equal product whose Y is not conjugated. A mirrored A becomes the triangle whose columns
    /// run along memory.
    fn normalised(self) -> Self {
        let Self { alpha, mut a, mirror, x, beta, y, .. } = self;
        if let Some(mirror) = mirror {
            a = mirror.with_implied_diagonal(if a.runs_along_rows() { mirror.of(a) } else { a });
        }
        // An upper triangle that was read backwards can then be read in packs.
        let is_reversed = a.view.layout.row_stride < 0 && a.view.layout.col_stride < 0;
        let (a, x, y) = match is_reversed {
            true => (a.reversed(), x.reverse_rows(), y.reverse_rows()),
            false => (a, x, y),
        };
        let flips = y.is_conjugated;
        let [alpha, beta] = [alpha, beta].map(|value| value.conjugate_if(flips));
        let (a, x, y) = (a.conjugate_if(flips), x.conjugate_if(flips), y.unconjugated());
        Self { alpha, a, x, beta, y, ..self }
    }

    /// Runs a product that is in place as one that reads a copy of X.
    fn with_x_copied(self, multiply: fn(MatVec) -> Result<()>) -> Result<()> {
        let old = Scratch::like(&self.x, self.x.rows(), self.x.cols())?;
        copy::plain(self.x, old.view())?;
        multiply(MatVec { x: old.view(), is_in_place: false, ..self })
    }

    /// A or its transpose, whichever has its columns along memory, and the sums that give the product.
    fn by_columns(&self) -> (Band<'a>, Sums) {
        match self.mirror {
            Some(_) => (self.a, Sums::Both),
            None if self.a.runs_along_rows() => (self.a.transpose(), Sums::Cols),
            None => (self.a, Sums::Rows),
        }
    }
}
