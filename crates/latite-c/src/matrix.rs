//! Descriptors of matrices, and the functions that make them. None of these touches an element.

use std::ffi::c_void;
use std::ptr::null_mut;

/// The type of an element.
pub type Type = i32;
/// The type of an operand that is left out.
pub const LATITE_NONE: Type = 0;
/// `float`
pub const LATITE_F32: Type = 1;
/// `double`
pub const LATITE_F64: Type = 2;
/// Two `float`.
pub const LATITE_C32: Type = 3;
/// Two `double`.
pub const LATITE_C64: Type = 4;
/// IEEE half precision, for BLAS and the norms.
pub const LATITE_F16: Type = 5;
/// bfloat16, for BLAS and the norms.
pub const LATITE_BF16: Type = 6;
/// `int32_t`, for pivots, statuses and ranks.
pub const LATITE_I32: Type = 7;

/// The flags of a `latite_matrix`, which combine by bitwise or.
pub type Flags = u32;
/// The elements are the conjugates of what is stored.
pub const LATITE_CONJUGATED: Flags = 1;
/// Only the lower triangle is read or written.
pub const LATITE_LOWER: Flags = 2;
/// Only the upper triangle is read or written.
pub const LATITE_UPPER: Flags = 4;
/// The diagonal is ones, and is neither read nor written.
pub const LATITE_UNIT_DIAGONAL: Flags = 8;
/// `data` is an array on the device with the address of each matrix. OpenCL has none.
pub const LATITE_POINTERS: Flags = 16;
/// A `latite_list` has the sizes and the offsets, and `batch_stride` is its address. `rows`, `cols` and
/// the other strides are not used.
pub const LATITE_LISTED: Flags = 32;
/// Each matrix of a `LATITE_LISTED` batch is transposed.
pub const LATITE_TRANSPOSED: Flags = 64;

/// BLAS's `trans`, for the matrices that `latite_transpose` cannot transpose: those that are given by
/// their factors, or in banded or packed storage.
pub type Trans = i32;
/// The matrix itself.
pub const LATITE_NO_TRANS: Trans = 0;
/// The transpose of the matrix.
pub const LATITE_TRANS: Trans = 1;
/// The conjugate transpose of the matrix.
pub const LATITE_CONJ_TRANS: Trans = 2;

/// A batch of matrices. Element (i, j) of matrix m lies `offset + i * row_stride + j * col_stride +
/// m * batch_stride` elements after `data`. An input with one matrix serves a whole batch.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Matrix {
    /// A device pointer on CUDA, a `cl_mem` on OpenCL, and a host pointer on "cpu".
    pub data: *mut c_void,
    /// The type of the elements.
    pub r#type: Type,
    /// How the elements are found and read.
    pub flags: Flags,
    /// The distance from `data` to the first element.
    pub offset: i64,
    /// The rows of each matrix.
    pub rows: i64,
    /// The columns of each matrix.
    pub cols: i64,
    /// The number of matrices.
    pub count: i64,
    /// The distance from one row to the next.
    pub row_stride: i64,
    /// The distance from one column to the next.
    pub col_stride: i64,
    /// The distance from one matrix to the next.
    pub batch_stride: i64,
}

/// A coefficient. It is rounded to the operands' type, and for a real type `im` must be 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Number {
    /// The real part.
    pub re: f64,
    /// The imaginary part.
    pub im: f64,
}

/// A real coefficient.
#[unsafe(no_mangle)]
pub extern "C" fn latite_real(re: f64) -> Number {
    Number { re, im: 0.0 }
}

/// Stands for an optional operand that is left out. So does a descriptor of all zero bytes.
#[unsafe(no_mangle)]
pub extern "C" fn latite_none() -> Matrix {
    latite_col_major(LATITE_NONE, null_mut(), 0, 0, 0)
}

/// One matrix whose columns start `ld` elements apart.
#[unsafe(no_mangle)]
pub extern "C" fn latite_col_major(
    r#type: Type,
    data: *const c_void,
    rows: i64,
    cols: i64,
    ld: i64,
) -> Matrix {
    let (data, batch_stride) = (data.cast_mut(), ld.saturating_mul(cols));
    Matrix {
        data,
        r#type,
        flags: 0,
        offset: 0,
        rows,
        cols,
        count: 1,
        row_stride: 1,
        col_stride: ld,
        batch_stride,
    }
}

/// One matrix whose rows start `ld` elements apart.
#[unsafe(no_mangle)]
pub extern "C" fn latite_row_major(
    r#type: Type,
    data: *const c_void,
    rows: i64,
    cols: i64,
    ld: i64,
) -> Matrix {
    latite_transpose(latite_col_major(r#type, data, cols, rows, ld))
}

/// One vector, as a column. As in BLAS, a negative increment puts its last element first in memory.
#[unsafe(no_mangle)]
pub extern "C" fn latite_vector(
    r#type: Type,
    data: *const c_void,
    length: i64,
    increment: i64,
) -> Matrix {
    let span = length.saturating_mul(increment.saturating_abs());
    let offset = if increment < 0 { span.saturating_add(increment).max(0) } else { 0 };
    Matrix {
        offset,
        row_stride: increment,
        ..latite_col_major(r#type, data, length, 1, span.max(1))
    }
}

/// One element for each of `count` matrices, as statuses and sums have.
#[unsafe(no_mangle)]
pub extern "C" fn latite_each(r#type: Type, data: *const c_void, count: i64) -> Matrix {
    latite_strided(latite_vector(r#type, data, 1, 1), count, 1)
}

/// `count` matrices like `first`, which start `stride` elements apart.
#[unsafe(no_mangle)]
pub extern "C" fn latite_strided(first: Matrix, count: i64, stride: i64) -> Matrix {
    Matrix { count, batch_stride: stride, flags: first.flags & !LATITE_LISTED, ..first }
}

/// `count` matrices like `each`, whose `data` is the device's array of their addresses.
#[unsafe(no_mangle)]
pub extern "C" fn latite_pointers(each: Matrix, count: i64) -> Matrix {
    Matrix { count, flags: each.flags | LATITE_POINTERS, ..each }
}

/// The batch whose matrices each start so many elements after those of `a`.
#[unsafe(no_mangle)]
pub extern "C" fn latite_offset(a: Matrix, elements: i64) -> Matrix {
    Matrix { offset: a.offset.saturating_add(elements), ..a }
}

/// The transpose of each matrix. A lower triangle becomes an upper one.
#[unsafe(no_mangle)]
pub extern "C" fn latite_transpose(a: Matrix) -> Matrix {
    let triangles = LATITE_LOWER | LATITE_UPPER;
    let flags = if (a.flags & triangles).count_ones() == 1 { a.flags ^ triangles } else { a.flags };
    Matrix {
        flags: if flags & LATITE_LISTED == 0 { flags } else { flags ^ LATITE_TRANSPOSED },
        rows: a.cols,
        cols: a.rows,
        row_stride: a.col_stride,
        col_stride: a.row_stride,
        ..a
    }
}

/// The conjugate of each element.
#[unsafe(no_mangle)]
pub extern "C" fn latite_conjugate(a: Matrix) -> Matrix {
    Matrix { flags: a.flags ^ LATITE_CONJUGATED, ..a }
}

/// The conjugate transpose of each matrix.
#[unsafe(no_mangle)]
pub extern "C" fn latite_adjoint(a: Matrix) -> Matrix {
    latite_conjugate(latite_transpose(a))
}

/// The lower triangle of each matrix.
#[unsafe(no_mangle)]
pub extern "C" fn latite_lower(a: Matrix) -> Matrix {
    Matrix { flags: a.flags & !LATITE_UPPER | LATITE_LOWER, ..a }
}

/// The upper triangle of each matrix.
#[unsafe(no_mangle)]
pub extern "C" fn latite_upper(a: Matrix) -> Matrix {
    Matrix { flags: a.flags & !LATITE_LOWER | LATITE_UPPER, ..a }
}

/// A triangle with ones on its diagonal.
#[unsafe(no_mangle)]
pub extern "C" fn latite_unit_diagonal(a: Matrix) -> Matrix {
    Matrix { flags: a.flags | LATITE_UNIT_DIAGONAL, ..a }
}
