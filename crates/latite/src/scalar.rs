//! The element types, at compile time ([`Scalar`]) and at run time ([`ScalarType`]).

use std::fmt;
use std::str::FromStr;

/// A complex number of two `f32`.
#[allow(non_camel_case_types)]
pub type c32 = num_complex::Complex<f32>;
/// A complex number of two `f64`.
#[allow(non_camel_case_types)]
pub type c64 = num_complex::Complex<f64>;

mod private {
    pub trait Sealed: bytemuck::Pod {}
}

/// The element of a matrix: `f32`, `f64`, [`c32`] or [`c64`].
pub trait Scalar: private::Sealed + Default + PartialEq + fmt::Debug + Send + Sync {
    /// The type of its real part.
    type RealPart: Scalar<RealPart = Self::RealPart, Wide = f64>;
    /// The type of its sums: `f64`, or [`c64`] if it is complex.
    type Wide: Scalar<RealPart = f64>;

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
}

impl ScalarType {
    /// Every type.
    pub const ALL: &[Self] = &[Self::F32, Self::F64, Self::C32, Self::C64];

    /// The bytes of one element.
    pub const fn size(self) -> usize {
        match self {
            Self::F32 => 4,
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
        if self.is_double() { f64::EPSILON / 2.0 } else { f32::EPSILON as f64 / 2.0 }
    }

    /// The type of an element's real part.
    pub(crate) const fn real(self) -> Self {
        if self.is_double() { Self::F64 } else { Self::F32 }
    }

    /// The nearest value that this type can hold.
    pub(crate) fn round(self, value: c64) -> c64 {
        crate::with_scalar!(self, T => T::from_c64(value).to_c64())
    }

    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::C32 => "c32",
            Self::C64 => "c64",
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
    type Err = crate::Error;

    fn from_str(text: &str) -> crate::Result<Self> {
        Self::ALL.iter().copied().find(|scalar| scalar.name() == text).ok_or_else(|| {
            crate::Error::invalid(format!("{text:?} is not a type: use f32, f64, c32 or c64"))
        })
    }
}

/// Evaluates `$body` with `$name` standing for the Rust type that `$scalar` names.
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
