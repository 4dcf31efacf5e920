//! Reads and writes a view on `cpu` in a type other than its own.

use super::Strided;
use crate::base::{Scalar, c64};
use crate::view::View;
use crate::with_scalar;

/// Reads as many elements as the slice has.
///
/// # Safety
/// Nothing writes the column meanwhile.
pub unsafe fn read_column<T: Scalar>(view: &View, matrix: usize, col: usize, to: &mut [T]) {
    assert!(view.device.is_host() && to.len() <= view.rows());
    with_scalar!(view.scalar, S => {
        let column = Strided::<S>::of(view, matrix, 0..to.len(), col);
        for (row, element) in to.iter_mut().enumerate() {
            // SAFETY: the element is in the view, and the caller vouches for the rest.
            *element = T::from_c64(unsafe { column.get(row) }.to_c64());
        }
    });
}

/// Writes the slice's elements, and says whether all are then finite. A real view takes real parts.
///
/// # Safety
/// Nothing else uses the column meanwhile.
pub unsafe fn write_column<T: Scalar>(view: &View, matrix: usize, col: usize, from: &[T]) -> bool {
    assert!(view.device.is_host() && from.len() <= view.rows());
    with_scalar!(view.scalar, S => {
        let column = Strided::<S>::of(view, matrix, 0..from.len(), col);
        from.iter().enumerate().fold(true, |is_finite, (row, element)| {
            let rounded = S::from_c64(element.to_c64());
            // SAFETY: the element is in the view, and the caller vouches for the rest.
            unsafe { column.set(row, rounded) };
            is_finite && rounded.to_c64().is_finite()
        })
    })
}

/// Reads one element of a view of any of LAPACK's types.
///
/// # Safety
/// Nothing writes the element meanwhile.
#[inline(always)]
pub unsafe fn entry(view: &View, matrix: usize, row: usize, col: usize) -> c64 {
    // SAFETY: the caller vouches for the element.
    with_scalar!(view.scalar, S => unsafe { Strided::<S>::of(view, matrix, row..row + 1, col).get(0) }.to_c64())
}

/// Writes one element. A real view takes the real part.
///
/// # Safety
/// Nothing else uses the element meanwhile.
#[inline(always)]
pub unsafe fn set_entry(view: &View, matrix: usize, row: usize, col: usize, value: c64) {
    // SAFETY: the caller vouches for the element.
    with_scalar!(view.scalar, S => unsafe {
        Strided::<S>::of(view, matrix, row..row + 1, col).set(0, S::from_c64(value));
    });
}
