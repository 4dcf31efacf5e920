//! One operand of a call, as whatever the routine takes it for. A flag that it would ignore is refused.

use latite::internal::Transposition;
use latite::internal::foreign::{Element, Operand, Pivots, Temporary};
use latite::{
    Banded, BandedTriangle, Hermitian, MatMut, MatRef, Packed, PackedMut, Scalar, ScalarType,
    Symmetric, Triangular, TriangularMut, c64,
};

use crate::code::{Failure, Outcome, bad};
use crate::matrix::*;

#[derive(Clone, Copy)]
pub struct Argument<'a> {
    pub name: &'static str,
    pub operand: Option<Operand<'a>>,
    pub flags: Flags,
    /// The place in the whole batch of the first matrix that this call of the routine has.
    pub first_matrix: usize,
}

/// The matrix of banded or packed storage, under a `latite_trans`.
macro_rules! transposed {
    ($matrix:expr, $trans:expr) => {
        match transposition_of($trans)? {
            Transposition::None => $matrix,
            Transposition::Transpose => $matrix.transpose(),
            Transposition::Adjoint => $matrix.adjoint(),
        }
    };
}

fn transposition_of(trans: Trans) -> Outcome<Transposition> {
    match trans {
        LATITE_NO_TRANS => Ok(Transposition::None),
        LATITE_TRANS => Ok(Transposition::Transpose),
        LATITE_CONJ_TRANS => Ok(Transposition::Adjoint),
        _ => bad(format!("trans is {trans}, which means nothing")),
    }
}

pub fn extent(name: &str, value: i64) -> Outcome<usize> {
    usize::try_from(value).or_else(|_| bad(format!("{name} is {value}, and may not be negative")))
}

impl Number {
    pub(crate) fn get<T: Scalar>(self) -> Outcome<T> {
        if self.im != 0.0 && !T::TYPE.is_complex() {
            return bad(format!(
                "a coefficient has the imaginary part {}, and must be real",
                self.im
            ));
        }
        Ok(T::from_c64(c64::new(self.re, self.im)))
    }

    pub(crate) fn of(value: impl Scalar) -> Self {
        let c64 { re, im } = value.to_c64();
        Self { re, im }
    }
}

pub fn real<T: Scalar>(value: f64) -> T {
    T::from_c64(value.into())
}

impl<'a> Argument<'a> {
    fn named<T>(self, outcome: latite::Result<T>) -> Outcome<T> {
        outcome.map_err(|error| Failure::from(error).of(self.name))
    }

    fn stored(self) -> Outcome<Operand<'a>> {
        self.operand.map_or_else(|| bad(format!("{} is needed", self.name)), Ok)
    }

    pub fn scalar(self) -> Outcome<ScalarType> {
        match self.stored()?.element() {
            Element::Scalar(scalar) => Ok(scalar),
            Element::Integer => bad(format!("{} is of integers", self.name)),
        }
    }

    pub fn has_unit_diagonal(self) -> bool {
        self.flags & LATITE_UNIT_DIAGONAL != 0
    }

    pub fn whole(self) -> Outcome<Operand<'a>> {
        if self.flags & (LATITE_LOWER | LATITE_UPPER | LATITE_UNIT_DIAGONAL) != 0 {
            return bad(format!("{} is a triangle, and must be a whole matrix", self.name));
        }
        self.stored()
    }

    /// As [`Operand::acted_on`].
    pub fn acted_on(self, trans: Trans) -> Outcome<(Operand<'a>, bool)> {
        let transposition = transposition_of(trans)?;
        Ok(self.whole()?.acted_on(transposition))
    }

    pub fn optional(self) -> Outcome<Option<Operand<'a>>> {
        self.operand.map(|_| self.whole()).transpose()
    }

    pub fn pivots(self) -> Outcome<Pivots<'a>> {
        Ok(Pivots { rows: self.whole()?, base: 1 })
    }

    /// Also whether it is the lower one.
    pub fn triangle(self) -> Outcome<(Operand<'a>, bool)> {
        if self.flags & (LATITE_LOWER | LATITE_UPPER) == 0 {
            return bad(format!(
                "{} must be a triangle: use latite_lower or latite_upper",
                self.name
            ));
        }
        Ok((self.stored()?, self.flags & LATITE_LOWER != 0))
    }

    /// The same, with a diagonal of its own.
    pub fn half(self) -> Outcome<(Operand<'a>, bool)> {
        if self.has_unit_diagonal() {
            return bad(format!("{} may not have a unit diagonal", self.name));
        }
        self.triangle()
    }

    /// Of a Hermitian matrix or its Cholesky factor.
    pub fn as_lower(self) -> Outcome<Operand<'a>> {
        self.half().map(|(stored, is_lower)| if is_lower { stored } else { stored.adjoint() })
    }

    pub fn read<T: Scalar>(self) -> Outcome<MatRef<'a, T>> {
        self.named(self.whole()?.typed())
    }

    pub fn write<T: Scalar>(self) -> Outcome<MatMut<'a, T>> {
        self.named(self.whole()?.typed_mut())
    }

    fn read_triangle<T: Scalar>(
        self,
        (stored, is_lower): (Operand<'a>, bool),
    ) -> Outcome<(MatRef<'a, T>, bool)> {
        Ok((self.named(stored.typed())?, is_lower))
    }

    pub fn triangular<T: Scalar>(self) -> Outcome<Triangular<'a, T>> {
        let (stored, is_lower) = self.read_triangle(self.triangle()?)?;
        let triangle = if is_lower { stored.lower() } else { stored.upper() };
        Ok(if self.has_unit_diagonal() { triangle.unit_diagonal() } else { triangle })
    }

    pub fn triangular_mut<T: Scalar>(self) -> Outcome<TriangularMut<'a, T>> {
        let (stored, is_lower) = self.half()?;
        self.named(stored.typed_mut()).map(if is_lower { MatMut::lower } else { MatMut::upper })
    }

    pub fn symmetric<T: Scalar>(self) -> Outcome<Symmetric<'a, T>> {
        let (stored, is_lower) = self.read_triangle(self.half()?)?;
        Ok(if is_lower { Symmetric::from_lower(stored) } else { Symmetric::from_upper(stored) })
    }

    pub fn hermitian<T: Scalar>(self) -> Outcome<Hermitian<'a, T>> {
        let (stored, is_lower) = self.read_triangle(self.half()?)?;
        Ok(if is_lower { Hermitian::from_lower(stored) } else { Hermitian::from_upper(stored) })
    }

    pub fn banded<T: Scalar>(self, trans: Trans, rows: i64, above: i64) -> Outcome<Banded<'a, T>> {
        let band = Banded::new(self.read()?, extent("rows", rows)?, extent("above", above)?);
        Ok(transposed!(self.named(band)?, trans))
    }

    /// With no `trans` it is half of a symmetric or Hermitian matrix.
    pub fn banded_triangle<T: Scalar>(
        self,
        trans: Option<Trans>,
    ) -> Outcome<BandedTriangle<'a, T>> {
        let (stored, is_lower) =
            self.read_triangle(if trans.is_some() { self.triangle() } else { self.half() }?)?;
        let of = if is_lower { BandedTriangle::from_lower } else { BandedTriangle::from_upper };
        let band = transposed!(self.named(of(stored))?, trans.unwrap_or(LATITE_NO_TRANS));
        Ok(if self.has_unit_diagonal() { band.unit_diagonal() } else { band })
    }

    /// Likewise.
    pub fn packed<T: Scalar>(self, trans: Option<Trans>) -> Outcome<Packed<'a, T>> {
        let (stored, is_lower) =
            self.read_triangle(if trans.is_some() { self.triangle() } else { self.half() }?)?;
        let of = if is_lower { Packed::from_lower } else { Packed::from_upper };
        let packed = transposed!(self.named(of(stored))?, trans.unwrap_or(LATITE_NO_TRANS));
        Ok(if self.has_unit_diagonal() { packed.unit_diagonal() } else { packed })
    }

    pub fn packed_mut<T: Scalar>(self) -> Outcome<PackedMut<'a, T>> {
        let (stored, is_lower) = self.half()?;
        let of = if is_lower { PackedMut::from_lower } else { PackedMut::from_upper };
        self.named(stored.typed_mut().and_then(of))
    }

    /// Writes a value for each of its matrices into the caller's array for the whole batch.
    ///
    /// # Safety
    /// The array is null, or has room.
    pub unsafe fn tell<V: Copy>(self, values: &[V], array: *mut V) -> Outcome {
        if array.is_null() && !values.is_empty() {
            return bad("the array for the results is null");
        }
        // SAFETY: the caller vouches for the room.
        (self.first_matrix..)
            .zip(values)
            .for_each(|(matrix, value)| unsafe { array.add(matrix).write(*value) });
        Ok(())
    }
}

/// Runs `routine` on factors that it must not overwrite: on a copy, if `output` is the same matrix.
pub fn apart(
    factors: Operand,
    output: Operand,
    routine: impl FnOnce(Operand) -> latite::Result<()>,
) -> latite::Result<()> {
    if factors.raw_handle() != output.raw_handle() {
        return routine(factors);
    }
    routine(Temporary::copy_of(factors)?.operand())
}
