//! What a job can ask for, and the parts of `on_chip`'s kernels that each request needs.

use std::fmt;

use crate::kernels::Method;
use crate::kernels::latrd::Form;
use crate::kernels::source::Defines;

/// What a kernel does. A is the matrix that is staged whole, and X has the right-hand sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Task {
    Factor(Method),
    /// X = A⁻¹·X, from the factors that A holds.
    Solve(Method),
    FactorAndSolve(Method),
    /// X = A⁻¹, from the LU or Cholesky factors that A holds.
    Invert(Method),
    /// X = A⁻¹, from A itself by LU.
    FactorAndInvert,
    /// X = Q·X or Qᴴ·X, with the reflectors that A holds.
    Reflect,
    /// X = α·A⁻¹·X, for a lower triangle.
    Substitute,
    /// X = A⁻¹ for a lower triangle, written over it.
    InvertTriangle,
    /// C = α·A·X + β·C
    Multiply(Structure),
    /// Reduces a normalised A to tridiagonal or bidiagonal form, on `cpu`. X gets the taus.
    Reduce(Form),
}

/// What A stands for in a product.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Structure {
    General,
    Lower,
    /// The symmetric or Hermitian matrix that has its lower triangle.
    Mirrored,
}

impl Task {
    /// The factorization that the task computes.
    pub fn factors(self) -> Option<Method> {
        match self {
            Self::Factor(method) | Self::FactorAndSolve(method) => Some(method),
            Self::FactorAndInvert => Some(Method::Lu),
            _ => None,
        }
    }

    /// The factorization that the task computes or uses.
    pub fn method(self) -> Option<Method> {
        match self {
            Self::Solve(method) | Self::Invert(method) => Some(method),
            Self::Reflect => Some(Method::Qr),
            _ => self.factors(),
        }
    }

    pub fn factors_lu(self) -> bool {
        self.factors().is_some() && self.has_pivots()
    }

    pub fn has_pivots(self) -> bool {
        match self.method() {
            Some(Method::Lu | Method::UnpivotedLu) => true,
            Some(Method::Cholesky | Method::Qr) | None => false,
        }
    }

    pub fn has_reflectors(self) -> bool {
        self.method() == Some(Method::Qr)
    }

    /// How many triangular solves the task makes.
    pub fn substitutions(self) -> usize {
        match self {
            Self::Factor(_) | Self::Reflect | Self::Multiply(_) | Self::Reduce(_) => 0,
            Self::Substitute | Self::InvertTriangle => 1,
            Self::Solve(method) | Self::FactorAndSolve(method) => match method {
                Method::Lu | Method::UnpivotedLu | Method::Cholesky => 2,
                Method::Qr => 1,
            },
            Self::Invert(_) | Self::FactorAndInvert => 2,
        }
    }

    /// Whether the task solves with factors that it has computed.
    pub fn is_fused(self) -> bool {
        self.factors().is_some() && self.substitutions() > 0
    }

    /// Whether X starts as the identity, and is not read.
    pub fn inverts(self) -> bool {
        matches!(self, Self::Invert(_) | Self::FactorAndInvert | Self::InvertTriangle)
    }

    pub fn is_product(self) -> bool {
        matches!(self, Self::Multiply(_))
    }

    /// Whether only the lower triangle of A is stored.
    pub fn is_triangular(self) -> bool {
        match self {
            Self::Substitute | Self::InvertTriangle => true,
            Self::Multiply(structure) => structure != Structure::General,
            _ => self.method() == Some(Method::Cholesky),
        }
    }

    /// Whether the task writes A, so that one work-group must have all the right-hand sides.
    pub fn writes_a(self) -> bool {
        self.factors().is_some() || self == Self::InvertTriangle
    }

    /// Adds the switches.
    pub(super) fn define(self, defines: Defines) -> Defines {
        self.switches().into_iter().fold(defines, |all, (name, is_on)| all.with(name, is_on))
    }

    /// The defines that select the task's parts of the kernels.
    fn switches(self) -> [(&'static str, bool); 12] {
        [
            ("FACTORS_LU", self.factors_lu()),
            ("FACTORS_CHOLESKY", self.factors() == Some(Method::Cholesky)),
            ("FACTORS_QR", self.factors() == Some(Method::Qr)),
            ("SEARCHES_FOR_PIVOTS", self.factors().is_some_and(Method::searches_for_pivots)),
            ("HAS_PIVOTS", self.has_pivots()),
            ("HAS_REFLECTORS", self.has_reflectors()),
            ("IS_POSITIVE_DEFINITE", self.method() == Some(Method::Cholesky)),
            ("SUBSTITUTES", self.substitutions() > 0),
            ("IS_TRIANGULAR", self.is_triangular()),
            ("IS_MIRRORED", self == Self::Multiply(Structure::Mirrored)),
            ("INVERTS", self.inverts()),
            ("OVERWRITES_TRIANGLE", self == Self::InvertTriangle),
        ]
    }
}

/// A task's name in a record is that of its LAPACK routine.
impl fmt::Display for Task {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = |method| match method {
            Method::Lu => ["getrs", "gesv", "getri"],
            Method::UnpivotedLu => ["getrs_unpivoted", "gesv_unpivoted", "getri"],
            Method::Cholesky => ["potrs", "posv", "potri"],
            Method::Qr => ["geqrs", "gels", "geqri"],
        };
        formatter.write_str(match *self {
            Self::Factor(method) => return method.fmt(formatter),
            Self::Solve(method) => names(method)[0],
            Self::FactorAndSolve(method) => names(method)[1],
            Self::Invert(method) => names(method)[2],
            Self::FactorAndInvert => "inverse",
            Self::Reflect => "ormqr",
            Self::Reduce(form) => form.routine(),
            Self::Substitute => "trsm",
            Self::InvertTriangle => "trtri",
            Self::Multiply(Structure::General) => "gemm",
            Self::Multiply(Structure::Lower) => "trmm",
            Self::Multiply(Structure::Mirrored) => "hemm",
        })
    }
}
