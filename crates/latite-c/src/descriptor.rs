//! Reads the descriptors that a caller gives.

use latite_core::base::{Scalar, c64};
use latite_core::ops::{
    Batch, Format, Orientation, Part, Structure, Transposition, Triangle, Triangular, Types,
};
use latite_core::plan::Device;
use latite_core::view::Layout;

use crate::argument::{extent, scalar_type, transposition};
use crate::code::{Outcome, bad};
use crate::list::List;
use crate::matrix::*;

const TRIANGLES: Flags = LATITE_LOWER | LATITE_UPPER;
const ALL_FLAGS: Flags = 2 * LATITE_TRANSPOSED - 1;

/// The format of a general band, as `latite_gbmv` takes it.
pub fn band(rows: i64, above: i64) -> Outcome<Format> {
    Ok(Format::Band { rows: extent("rows", rows)?, above: extent("above", above)? })
}

impl Number {
    /// The coefficient, rounded to the operands' type.
    pub(crate) fn of_type(self, number: Type) -> Outcome<c64> {
        let (scalar, Self { re, im }) = (scalar_type(number)?, self);
        Types::Blas.require(scalar)?;
        if im != 0.0 && !scalar.is_complex() {
            return bad(format!("a coefficient has the imaginary part {im}, and must be real"));
        }
        Ok(scalar.round(c64::new(re, im)))
    }

    pub(crate) fn of(value: impl Scalar) -> Self {
        let c64 { re, im } = value.to_c64();
        Self { re, im }
    }
}

impl Matrix {
    pub(crate) fn is_given(self) -> bool {
        self.r#type != LATITE_NONE
    }

    pub(crate) fn is_complex(self) -> bool {
        scalar_type(self.r#type).is_ok_and(|scalar| scalar.is_complex())
    }

    fn has(self, flags: Flags) -> bool {
        self.flags & flags != 0
    }

    /// The triangle that the flags name. If they name none, the call is refused later, by the
    /// operand's name.
    pub(crate) fn triangle(self) -> Triangle {
        if self.has(LATITE_UPPER) { Triangle::Upper } else { Triangle::Lower }
    }

    pub(crate) fn triangular(self) -> Triangular {
        Triangular {
            triangle: self.triangle(),
            has_unit_diagonal: self.has(LATITE_UNIT_DIAGONAL),
            transposition: Transposition::None,
        }
    }

    pub(crate) fn part(self) -> Part {
        match self.has(TRIANGLES) {
            true => Part::new(self.triangle(), self.has(LATITE_UNIT_DIAGONAL)),
            false => Part::Whole,
        }
    }

    /// The matrix that banded or packed storage holds under a `trans`, and that storage as a whole.
    pub(crate) fn storing(self, format: Format, trans: Trans) -> Outcome<(Structure, Self)> {
        let (is_triangle, trans) = (!matches!(format, Format::Band { .. }), transposition(trans)?);
        if is_triangle && (self.flags & TRIANGLES).count_ones() != 1 {
            return bad("A must be a triangle: use latite_lower or latite_upper");
        }
        let structure = Structure {
            format,
            is_transposed: trans != Transposition::None,
            has_unit_diagonal: self.has(LATITE_UNIT_DIAGONAL),
        };
        let used = if is_triangle { TRIANGLES | LATITE_UNIT_DIAGONAL } else { 0 };
        let whole = Self { flags: self.flags & !used, ..self };
        Ok((
            structure,
            if trans == Transposition::Adjoint { latite_conjugate(whole) } else { whole },
        ))
    }

    /// Like [`Self::storing`], for one triangle of a symmetric or Hermitian matrix.
    pub(crate) fn storing_half(self, format: fn(Triangle) -> Format) -> Outcome<(Structure, Self)> {
        if self.has(LATITE_UNIT_DIAGONAL) {
            return bad("A may not have a unit diagonal");
        }
        self.storing(format(self.triangle()), LATITE_NO_TRANS)
    }

    unsafe fn list<'a>(self) -> Option<&'a List> {
        let handle = std::ptr::with_exposed_provenance::<List>(self.batch_stride as usize);
        // SAFETY: with this flag, `latite_listed` has put a live list there, or null.
        if self.has(LATITE_LISTED) { unsafe { handle.as_ref() } } else { None }
    }

    /// Whether each matrix is square.
    pub(crate) unsafe fn is_square(self) -> bool {
        // SAFETY: the crate's contract.
        unsafe { self.list() }.map_or(self.rows == self.cols, List::is_square)
    }

    /// The matrices, apart from the triangle that the flags name.
    pub(crate) unsafe fn batch(self, device: &Device) -> Outcome<Batch<'_>> {
        let Self { data, flags, offset, rows, cols, count, .. } = self;
        let scalar = scalar_type(self.r#type)?;
        if flags > ALL_FLAGS
            || flags & TRIANGLES == TRIANGLES
            || self.has(LATITE_UNIT_DIAGONAL) && !self.has(TRIANGLES)
            || self.has(if self.has(LATITE_LISTED) { LATITE_POINTERS } else { LATITE_TRANSPOSED })
        {
            return bad(format!("the flags are {flags}, which mean nothing"));
        }
        let [offset, count] = [offset as usize, extent("count", count)?];
        let batch = if self.has(LATITE_LISTED) {
            // SAFETY: the crate's contract.
            let Some(list) = (unsafe { self.list() }) else { return bad("the list is null") };
            // SAFETY: the crate's contract.
            unsafe { list.batch(device, data, scalar, [offset, count]) }?
        } else {
            let layout = Layout::column_major(extent("rows", rows)?, extent("cols", cols)?)
                .with_strides(self.row_stride as isize, self.col_stride as isize)
                .with_batch(count, self.batch_stride as isize)
                .with_offset(offset);
            let over =
                if self.has(LATITE_POINTERS) { Batch::from_pointers } else { Batch::from_raw };
            // SAFETY: the crate's contract.
            unsafe { over(device, data, scalar, layout) }?
        };
        let transposition = Orientation::TRANSPOSE.only_if(self.has(LATITE_TRANSPOSED));
        let conjugation = Orientation::CONJUGATE.only_if(self.has(LATITE_CONJUGATED));
        Ok(batch.oriented(transposition.then(conjugation)))
    }
}
