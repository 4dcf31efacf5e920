//! The element types, at compile time ([`Scalar`]) and at run time ([`ScalarType`]).

use std::fmt;
use std::str::FromStr;

pub use half::{bf16, f16};

use super::{Error, Result};

/// A complex number of two `f32`.
#[allow(non_camel_case_types)]
pub type c32 = num_complex::Complex<f32>;
/// A complex number of two `f64`.
#[allow(non_camel_case_types)]
pub type c64 = num_complex::Complex<f64>;

mod private {
    pub trait Sealed: bytemuck::Pod {}
}

/// What a matrix can hold: a [`Scalar`], or `i32` for pivots, ranks and LAPACK's `info`.
pub trait Element:
    private::Sealed + Default + PartialEq + fmt::Debug + fmt::Display + Send + Sync
{
    /// This type as a run-time value.
    const ELEMENT_TYPE: ScalarType;
}

impl private::Sealed for i32 {}
impl Element for i32 {
    const ELEMENT_TYPE: ScalarType = ScalarType::I32;
}

/// A number to compute with: `f32`, `f64`, [`c32`] or [`c64`], and for BLAS also [`f16`](struct@f16) or [`bf16`].
///
/// The two 16-bit types are computed in `f32`. Factorizations and vectors refuse them.
pub trait Scalar: Element {
    /// The type of a number's real part.
    type RealPart: Scalar<RealPart = Self::RealPart, Wide = f64>;
    /// The type in which sums accumulate: `f64`, or [`c64`] for a complex type.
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
    /// Converts to [`c64`], exactly.
    fn to_c64(self) -> c64;
}

macro_rules! impl_scalar {
    ($(
        $scalar:ty = $type:ident { real: $real:ty, wide: $wide:ty, complex: $complex:ty }
        constants: $zero:expr, $one:expr;
        from_c64: |$value:ident| $from_c64:expr;
        to_c64: |$own:ident| $to_c64:expr;
    )+) => {$(
        impl private::Sealed for $scalar {}

        impl Element for $scalar {
            const ELEMENT_TYPE: ScalarType = Self::TYPE;
        }

        impl Scalar for $scalar {
            type RealPart = $real;
            type Wide = $wide;
            type Complex = $complex;
            const TYPE: ScalarType = ScalarType::$type;
            const ZERO: Self = $zero;
            const ONE: Self = $one;

            #[inline]
            fn from_c64($value: c64) -> Self {
                $from_c64
            }

            #[inline]
            fn to_c64(self) -> c64 {
                let $own = self;
                $to_c64
            }
        }
    )+};
}

impl_scalar! {
    f32 = F32 { real: f32, wide: f64, complex: c32 }
    constants: 0.0, 1.0;
    from_c64: |value| value.re as f32;
    to_c64: |value| c64::new(value.into(), 0.0);

    f64 = F64 { real: f64, wide: f64, complex: c64 }
    constants: 0.0, 1.0;
    from_c64: |value| value.re;
    to_c64: |value| c64::new(value, 0.0);

    c32 = C32 { real: f32, wide: c64, complex: c32 }
    constants: c32::new(0.0, 0.0), c32::new(1.0, 0.0);
    from_c64: |value| c32::new(value.re as f32, value.im as f32);
    to_c64: |value| c64::new(value.re.into(), value.im.into());

    c64 = C64 { real: f64, wide: c64, complex: c64 }
    constants: c64::new(0.0, 0.0), c64::new(1.0, 0.0);
    from_c64: |value| value;
    to_c64: |value| value;

    f16 = F16 { real: f16, wide: f64, complex: c32 }
    constants: f16::ZERO, f16::ONE;
    from_c64: |value| f16::from_f64(value.re);
    to_c64: |value| c64::new(value.to_f64(), 0.0);

    bf16 = Bf16 { real: bf16, wide: f64, complex: c32 }
    constants: bf16::ZERO, bf16::ONE;
    from_c64: |value| bf16::from_f64(value.re);
    to_c64: |value| c64::new(value.to_f64(), 0.0);
}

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
    /// The types that BLAS takes, which include the 16-bit ones.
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

    /// Whether this is one of the two 16-bit types.
    pub const fn is_half(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16)
    }

    /// The type in which this type's arithmetic is done.
    #[doc(hidden)]
    pub const fn computed(self) -> Self {
        if self.is_half() { Self::F32 } else { self }
    }

    /// The type of an element's real part.
    #[doc(hidden)]
    pub const fn real(self) -> Self {
        match self {
            Self::C32 => Self::F32,
            Self::C64 => Self::F64,
            real => real,
        }
    }

    /// The complex type of the same precision.
    #[doc(hidden)]
    pub const fn complex(self) -> Self {
        if self.is_double() { Self::C64 } else { Self::C32 }
    }

    /// The nearest value that this type can hold.
    #[doc(hidden)]
    pub fn round(self, value: c64) -> c64 {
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
    #[doc(hidden)]
    pub const fn flops_per_multiply_add(self) -> f64 {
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
            $crate::base::ScalarType::F32 => {
                type $name = f32;
                $body
            }
            $crate::base::ScalarType::F64 => {
                type $name = f64;
                $body
            }
            $crate::base::ScalarType::C32 => {
                type $name = $crate::base::c32;
                $body
            }
            $crate::base::ScalarType::C64 => {
                type $name = $crate::base::c64;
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
            $crate::base::ScalarType::F16 => {
                type $name = $crate::base::f16;
                $body
            }
            $crate::base::ScalarType::Bf16 => {
                type $name = $crate::base::bf16;
                $body
            }
            full => $crate::with_scalar!(full, $name => $body),
        }
    };
}
