//! The routines that take a banded or packed matrix, and the matrix norms.
//!
//! The rest of level 2 is level 3 [with vectors](super::WithVectors).

use super::level1::scaled_by;
use super::prelude::*;
use crate::kernels::elementwise::map::{Mapping, Operation};
use crate::kernels::level2::outer::Update;
use crate::kernels::level2::{MatVec, Mirror};
use crate::kernels::trsm::trsv;
use crate::linalg::blas::Norm;
use crate::view::{Band, Diagonal};

/// How an operand holds a matrix, as LAPACK defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// The operand is the matrix, or has it in one part.
    Full(Part),
    /// Element (i, j) is at (`above` + i − j, j), so the operand has a row for each diagonal.
    Band {
        /// The rows of the matrix.
        rows: usize,
        /// Its diagonals above the main one.
        above: usize,
    },
    /// Band storage of one triangle of a square matrix.
    BandTriangle(Triangle),
    /// One column that holds the columns of a triangle, one after another.
    Packed(Triangle),
}

impl Format {
    /// Fails unless storage of this shape can hold a matrix in this format.
    pub fn require_storage(self, [stored_rows, stored_cols]: [usize; 2]) -> Result<()> {
        let order = stored_rows.saturating_mul(2).isqrt();
        let need = match self {
            Self::Band { rows, .. } if isize::try_from(rows).is_err() => {
                return Err(Error::shape(format!("{rows} rows are more than can be counted")));
            }
            Self::Band { above, .. } if above >= stored_rows => {
                format!("a row for the diagonal and {above} above it")
            }
            Self::BandTriangle(_) if stored_rows == 0 => "a row for the diagonal".into(),
            Self::Packed(_) if stored_cols != 1 || order * (order + 1) / 2 != stored_rows => {
                "one column of n·(n + 1)/2 elements".into()
            }
            _ => return Ok(()),
        };
        Err(Error::shape(format!("the storage is {stored_rows}×{stored_cols}, and needs {need}")))
    }
}

/// The matrix that an operand stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Structure {
    /// How the matrix is stored.
    pub format: Format,
    /// Whether the routine takes the transpose of the stored matrix.
    pub is_transposed: bool,
    /// Whether the diagonal of a banded or packed triangle is taken as ones.
    pub has_unit_diagonal: bool,
}

impl From<Format> for Structure {
    fn from(format: Format) -> Self {
        Self { format, is_transposed: false, has_unit_diagonal: false }
    }
}

impl Structure {
    fn slot(self, access: Access) -> Slot {
        let slot = |shape| Slot::new(access, "A", shape);
        match self.format {
            Format::Full(part) => slot([M, N]).part(part),
            Format::Band { .. } => slot([K, N]),
            Format::BandTriangle(_) => slot([K, M]),
            Format::Packed(_) => {
                slot([Dim::Derived(|[m, ..]| m.saturating_mul(m.saturating_add(1)) / 2), Dim::ONE])
            }
        }
    }

    /// The rows and the columns of the matrix.
    fn shape(self) -> [Dim; 2] {
        let [rows, cols] = match self.format {
            Format::Full(_) => [M, N],
            Format::Band { rows, .. } => [Dim::Fixed(rows), N],
            Format::BandTriangle(_) | Format::Packed(_) => [M, M],
        };
        if self.is_transposed { [cols, rows] } else { [rows, cols] }
    }

    fn check(self, [_, n, k, _]: Extents) -> Result<()> {
        if self.is_packed() { Ok(()) } else { self.format.require_storage([k, n]) }
    }

    /// Fails unless the format is a banded or packed triangle.
    fn require_triangle(self) -> Result<()> {
        match self.format {
            Format::BandTriangle(_) | Format::Packed(_) => Ok(()),
            _ => Err(Error::invalid("the matrix must be a banded or packed triangle")),
        }
    }

    fn band(self, storage: View) -> Band {
        let band = match self.format {
            Format::Full(part) => Band::of_part(storage, part),
            Format::Band { rows, above } => Band::in_band_storage(storage, rows, above),
            Format::BandTriangle(triangle) => {
                let above = if triangle == Triangle::Upper { storage.rows() - 1 } else { 0 };
                Band::in_band_storage(storage, storage.cols(), above)
            }
            Format::Packed(triangle) => {
                Band::in_packed_storage(storage, (2 * storage.rows()).isqrt(), triangle)
            }
        };
        let is_unit = self.has_unit_diagonal && self.require_triangle().is_ok();
        let band = if is_unit { band.with_diagonal(Diagonal::One) } else { band };
        if self.is_transposed { band.transpose() } else { band }
    }

    /// About how many elements of the storage belong to the matrix.
    fn elements(self, [m, n, k, _]: [f64; 4]) -> f64 {
        match self.format {
            Format::Full(_) => m * n,
            Format::Band { rows, .. } => k.min(rows as f64) * n,
            Format::BandTriangle(_) => k.min((m + 1.0) / 2.0) * m,
            Format::Packed(_) => m * (m + 1.0) / 2.0,
        }
    }

    fn is_packed(self) -> bool {
        matches!(self.format, Format::Packed(_))
    }

    /// A routine on this matrix, as if that were stored by columns, and on vectors like `x`.
    fn workload(self, routine: &str, storage: View, x: View, takes_trans: bool) -> Workload {
        let a = self.band(storage).paired_with(&x);
        let stored @ Band { below, above, .. } =
            if a.runs_along_rows() { a.transpose() } else { a };
        let is_aligned = Mapping::new(Operation::Scale(c64::ONE), x, x).is_aligned();
        let workload = (Workload::on(routine, &stored.view).flag("offset=1", !is_aligned))
            .flag("trans=t", takes_trans && a.runs_along_rows());
        match self.format {
            Format::Band { .. } => workload.with("kl", below).with("ku", above),
            Format::BandTriangle(_) => {
                workload.flag("upper", above > 0).with("k", below.max(above))
            }
            _ => workload.flag("upper", above > 0),
        }
    }
}

/// y = α·A·x + β·y: `gbmv`, `sbmv`, `hbmv`, `spmv` and `hpmv`. The operands are A, x and y.
#[derive(Clone, Copy)]
pub struct BandProduct {
    /// How A is stored.
    pub a: Structure,
    /// How a stored triangle gives the other one.
    pub mirror: Option<Mirror>,
    /// α.
    pub alpha: c64,
    /// β.
    pub beta: c64,
}

impl Op for BandProduct {
    fn signature(&self) -> Signature {
        let names = match self.mirror {
            None => ["gbmv"; 2],
            Some(Mirror::Transpose) => ["sbmv", "spmv"],
            Some(Mirror::Adjoint) => ["hbmv", "hpmv"],
        };
        let [rows, cols] = self.a.shape();
        let slots = [
            self.a.slot(Access::Input),
            Slot::input("x", [cols, Dim::ONE]),
            scaled_by(self.beta, "y", [rows, Dim::ONE]),
        ];
        Signature::blas(names[usize::from(self.a.is_packed())], slots)
    }

    fn multiply_adds(&self, extents: [f64; 4]) -> f64 {
        self.a.elements(extents) * if self.mirror.is_some() { 2.0 } else { 1.0 }
    }

    fn check(&self, extents: Extents) -> Result<()> {
        self.mirror.map_or(Ok(()), |_| self.a.require_triangle())?;
        self.a.check(extents)
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        let [a, x, y] = call.operands();
        Some(self.a.workload(self.signature().name, a, x.paired_with(&y), self.mirror.is_none()))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, x, y] = call.operands();
        let (a, x) = (self.a.band(a).paired_with(&y), x.paired_with(&y));
        MatVec { mirror: self.mirror, ..MatVec::new(self.alpha, a, x, self.beta, y) }.run()
    }
}

/// x = A·x or A⁻¹·x: `tbmv`, `tbsv`, `tpmv` and `tpsv`. The operands are A and x.
#[derive(Clone, Copy)]
pub struct BandTriangle {
    /// How A is stored.
    pub a: Structure,
    /// Whether it is A's inverse that multiplies.
    pub solves: bool,
}

impl Op for BandTriangle {
    fn signature(&self) -> Signature {
        let names = if self.solves { ["tbsv", "tpsv"] } else { ["tbmv", "tpmv"] };
        let slots = [self.a.slot(Access::Input), Slot::update("x", [M, Dim::ONE])];
        Signature::blas(names[usize::from(self.a.is_packed())], slots)
    }

    fn multiply_adds(&self, extents: [f64; 4]) -> f64 {
        self.a.elements(extents)
    }

    fn check(&self, extents: Extents) -> Result<()> {
        self.a.require_triangle().and_then(|()| self.a.check(extents))
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        let [a, x] = call.operands();
        Some(self.a.workload(self.signature().name, a, x, true))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, x] = call.operands();
        let a = self.a.band(a).paired_with(&x);
        if self.solves { trsv::solve(a, x) } else { MatVec::in_place(c64::ONE, a, x).run() }
    }
}

/// A += α·x·xᵀ and its kin: `spr`, `hpr`, `spr2` and `hpr2`. The operands are x, y and A.
#[derive(Clone, Copy)]
pub struct PackedUpdate {
    /// How A is stored, which is packed.
    pub a: Structure,
    /// Whether A is symmetric or Hermitian.
    pub mirror: Mirror,
    /// Whether there is a y, so that the update has rank two.
    pub has_y: bool,
    /// α.
    pub alpha: c64,
}

impl Op for PackedUpdate {
    fn signature(&self) -> Signature {
        let names = if self.mirror == Mirror::Adjoint { ["hpr", "hpr2"] } else { ["spr", "spr2"] };
        let [x, y] = ["x", "y"].map(|name| Slot::input(name, [M, Dim::ONE]));
        let slots = [x, y.only_if(self.has_y), self.a.slot(Access::Update)];
        Signature::blas(names[usize::from(self.has_y)], slots)
    }

    fn multiply_adds(&self, extents: [f64; 4]) -> f64 {
        self.a.elements(extents) * if self.has_y { 2.0 } else { 1.0 }
    }

    fn check(&self, _: Extents) -> Result<()> {
        if self.a.is_packed() { Ok(()) } else { Err(Error::invalid("the matrix must be packed")) }
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        let [x, _, a] = call.operands();
        Some(self.a.workload(self.signature().name, a, x.paired_with(&a), false))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [x, y, a] = call.operands();
        let (x, y) = (x.paired_with(&a), self.has_y.then(|| y.paired_with(&a)));
        Update::mirrored(self.mirror, self.alpha, x, y, self.a.band(a)).run()
    }
}

/// A norm of each matrix: `lange`, `lantr`, `lansy`, `lanhe` and `langb`. The operand is A. This waits.
#[derive(Clone, Copy)]
pub struct Lange<'a> {
    /// The norm.
    pub norm: Norm,
    /// How A is stored, which is not packed.
    pub a: Structure,
    /// How a stored triangle gives the other one.
    pub mirror: Option<Mirror>,
    /// Where the norms go.
    pub norms: OnHost<'a, f64>,
}

impl Op for Lange<'_> {
    fn signature(&self) -> Signature {
        let slot = self.a.slot(Access::Input);
        let shape = if self.mirror.is_some() { [M, M] } else { slot.shape };
        Signature::blas("lange", [Slot { shape, ..slot }])
    }

    fn check(&self, extents: Extents) -> Result<()> {
        match (self.a.format, self.mirror) {
            (Format::Full(Part::Triangle(_)), _)
            | (Format::Full(_) | Format::Band { .. }, None) => self.a.check(extents),
            _ => Err(Error::invalid("there is no norm of a matrix in this format")),
        }
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        let a = self.a.band(call.views[0]).view;
        let (_, letter) = Norm::NAMED.into_iter().find(|(norm, _)| *norm == self.norm)?;
        let workload = Workload::new("lange", &a.shape(), &a).stored_like(&[], a);
        Some(workload.flag(&format!("norm={letter}"), self.norm != Norm::One))
    }

    fn run(&self, call: &Call) -> Result<()> {
        call.store(self.norms, blas::norms(self.norm, self.a.band(call.views[0]), self.mirror)?)
    }
}
