//! The element types, at compile time ([`Scalar`]) and at run time ([`ScalarType`]).

use std::fmt;
use std::str::FromStr;

pub use half::{bf16, f16};

use super::{Error, ErrorKind, Result};

/// A complex number of two `f32`.
#[allow(non_camel_case_types)]
pub type c32 = num_complex::Complex<f32>;
/// A complex number of two `f64`.
#[allow(non_camel_case_types)]
pub type c64 = num_complex::Complex<f64>;

mod private {
    pub trait Sealed: bytemuck::Pod {}
}

/// The element of a matrix: `f32`, `f64`, [`c32`] or [`c64`], and for BLAS also [`f16`](struct@f16) or [`bf16`].
///
/// The two 16-bit types are computed in `f32`. Factorizations and vectors refuse them.
pub trait Scalar: private::Sealed + Default + PartialEq + fmt::Debug + Send + Sync {
    /// The type of its real part.
    type RealPart: Scalar<RealPart = Self::RealPart, Wide = f64>;
    /// The type of its sums: `f64`, or [`c64`] if it is complex.
    type Wide: Scalar<RealPart = f64>;
    /// The complex type of the same precision, which a general matrix's eigenvalues have.
    type Complex: Scalar;

    /// This type as a run-time value.
    const TYPE: ScalarType;
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;

    /// Rounds to this type. A real type drops the imaginary part.
    fn from_c64(value: c64) -> Self;
    /// Widens, exactly.
    fn to_c64(self) -> c64;
}

macro_rules! impl_scalar {
    ($real:ty, $real_type:ident, $complex:ty, $complex_type:ident) => {
        impl private::Sealed for $real {}
        impl Scalar for $real {
            type RealPart = $real;
            type Wide = f64;
            type Complex = $complex;

            const TYPE: ScalarType = ScalarType::$real_type;
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;

            #[inline]
            fn from_c64(value: c64) -> Self {
                value.re as $real
            }
            #[inline]
            fn to_c64(self) -> c64 {
                c64::new(self.into(), 0.0)
            }
        }

        impl private::Sealed for $complex {}
        impl Scalar for $complex {
            type RealPart = $real;
            type Wide = c64;
            type Complex = $complex;

            const TYPE: ScalarType = ScalarType::$complex_type;
            const ZERO: Self = Self::new(0.0, 0.0);
            const ONE: Self = Self::new(1.0, 0.0);

            #[inline]
            fn from_c64(value: c64) -> Self {
                Self::new(value.re as $real, value.im as $real)
            }
            #[inline]
            fn to_c64(self) -> c64 {
                c64::new(self.re.into(), self.im.into())
            }
        }
    };
}
impl_scalar!(f32, F32, c32, C32);
impl_scalar!(f64, F64, c64, C64);

macro_rules! impl_half {
    ($half:ident, $half_type:ident) => {
        impl private::Sealed for $half {}
        impl Scalar for $half {
            type RealPart = $half;
            type Wide = f64;
            type Complex = c32;

            const TYPE: ScalarType = ScalarType::$half_type;
            const ZERO: Self = $half::ZERO;
            const ONE: Self = $half::ONE;

            #[inline]
            fn from_c64(value: c64) -> Self {
                Self::from_f64(value.re)
            }
            #[inline]
            fn to_c64(self) -> c64 {
                c64::new(self.to_f64(), 0.0)
            }
        }
    };
}
impl_half!(f16, F16);
impl_half!(bf16, Bf16);

/// Names a [`Scalar`] at run time. Its text form is the Rust type's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ScalarType {
    /// `f32`
    F32,
    /// `f64`
    F64,
    /// [`c32`]
    C32,
    /// [`c64`]
    C64,
    /// [`f16`](struct@f16)
    F16,
    /// [`bf16`]
    Bf16,
    /// `i32`, the type of pivots, ranks and LAPACK's `info`. Nothing computes in it.
    I32,
}

impl ScalarType {
    /// The types that all routines take.
    pub const ALL: &[Self] = &[Self::F32, Self::F64, Self::C32, Self::C64];
    /// Those that BLAS takes: the 16-bit ones as well.
    pub const OF_BLAS: &[Self] =
        &[Self::F32, Self::F64, Self::C32, Self::C64, Self::F16, Self::Bf16];

    /// The bytes of one element.
    pub const fn size(self) -> usize {
        match self {
            Self::F16 | Self::Bf16 => 2,
            Self::F32 | Self::I32 => 4,
            Self::F64 | Self::C32 => 8,
            Self::C64 => 16,
        }
    }

    /// Whether elements have an imaginary part.
    pub const fn is_complex(self) -> bool {
        matches!(self, Self::C32 | Self::C64)
    }

    /// Whether elements are made of `f64`, which some GPUs lack.
    pub const fn is_double(self) -> bool {
        matches!(self, Self::F64 | Self::C64)
    }

    /// The largest relative error of one rounding: LAPACK's `eps`.
    pub const fn unit_roundoff(self) -> f64 {
        let digits = match self {
            Self::F16 => f16::MANTISSA_DIGITS,
            Self::Bf16 => bf16::MANTISSA_DIGITS,
            Self::F32 | Self::C32 => f32::MANTISSA_DIGITS,
            Self::F64 | Self::C64 => f64::MANTISSA_DIGITS,
            Self::I32 => return 0.0,
        };
        1.0 / (1u64 << digits) as f64
    }

    /// Whether it is one of the two 16-bit types.
    pub const fn is_half(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16)
    }

    /// The type in which its arithmetic is done.
    pub(crate) const fn computed(self) -> Self {
        if self.is_half() { Self::F32 } else { self }
    }

    /// Fails for a type that only BLAS takes.
    pub(crate) fn require_full(self) -> Result<()> {
        if self.is_half() {
            let message = format!("only BLAS takes {self}: use f32");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        Ok(())
    }

    /// The type of an element's real part.
    pub(crate) const fn real(self) -> Self {
        match self {
            Self::C32 => Self::F32,
            Self::C64 => Self::F64,
            real => real,
        }
    }

    /// The nearest value that this type can hold.
    pub(crate) fn round(self, value: c64) -> c64 {
        crate::with_any_scalar!(self, T => T::from_c64(value).to_c64())
    }

    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::C32 => "c32",
            Self::C64 => "c64",
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
            Self::I32 => "i32",
        }
    }

    /// The real operations in one multiply-add.
    pub(crate) const fn flops_per_multiply_add(self) -> f64 {
        if self.is_complex() { 8.0 } else { 2.0 }
    }
}

impl fmt::Display for ScalarType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for ScalarType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::OF_BLAS.iter().copied().find(|scalar| scalar.name() == text).ok_or_else(|| {
            Error::invalid(format!("{text:?} is not a type: use f32, f64, c32, c64, f16 or bf16"))
        })
    }
}

/// Evaluates `$body` with `$name` standing for the Rust type that `$scalar` names: one of the four.
#[doc(hidden)]
#[macro_export]
macro_rules! with_scalar {
    ($scalar:expr, $name:ident => $body:expr) => {
        match $scalar {
            $crate::ScalarType::F32 => {
                type $name = f32;
                $body
            }
            $crate::ScalarType::F64 => {
                type $name = f64;
                $body
            }
            $crate::ScalarType::C32 => {
                type $name = $crate::c32;
                $body
            }
            $crate::ScalarType::C64 => {
                type $name = $crate::c64;
                $body
            }
            #[allow(unreachable_patterns)]
            other => unreachable!("{other} has no arm in with_scalar"),
        }
    };
}

/// Like [`with_scalar`], for the 16-bit types too.
#[doc(hidden)]
#[macro_export]
macro_rules! with_any_scalar {
    ($scalar:expr, $name:ident => $body:expr) => {
        match $scalar {
            $crate::ScalarType::F16 => {
                type $name = $crate::f16;
                $body
            }
            $crate::ScalarType::Bf16 => {
                type $name = $crate::bf16;
                $body
            }
            full => $crate::with_scalar!(full, $name => $body),
        }
    };
}
