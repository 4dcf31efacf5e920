//! Gathering and scattering on `cpu`.

use super::{Fill, Gather, Member, Move, Places, Way};
use crate::kernels::common::*;
use crate::view::offset_along;

pub fn run(job: Move, way: Way) -> Result<()> {
    let dense = job.dense;
    host::spread_whole(Gather::NAME, &dense, dense.work(Gather::HOST_COST), |matrix| {
        // SAFETY: this task alone has the matrix, and the matrices of an output are disjoint.
        unsafe {
            match dense.scalar {
                ScalarType::I32 => move_integers(job, matrix, way),
                scalar => with_any_scalar!(scalar, T => {
                    let is_one = |row, col| job.fill == Fill::Identity && row == col;
                    let pad = |row, col| if is_one(row, col) { T::ONE } else { T::ZERO };
                    move_matrix(job, matrix, way, pad, |value, _| value)
                }),
            }
        }
    })
}

/// # Safety
/// As for [`move_matrix`].
unsafe fn move_integers(job: Move, matrix: usize, way: Way) {
    let are_pivots = job.fill == Fill::Pivots;
    let pad = |row, _| if are_pivots { row as i32 + job.first_pivot } else { 0 };
    let confine = |value: i32, rows| match rows as i32 - 1 + job.first_pivot {
        last if !are_pivots || value <= last => value,
        last if way == Way::Outwards => last,
        _ => i32::MAX,
    };
    // SAFETY: the caller vouches for the matrix.
    unsafe { move_matrix(job, matrix, way, pad, confine) }
}

/// `pad` gives the padding at a row and a column, and `filter` sees each value with the matrix's rows.
///
/// # Safety
/// The elements are of type `T`, and this call alone uses the matrix that it writes.
unsafe fn move_matrix<T: Copy>(
    job: Move,
    matrix: usize,
    way: Way,
    pad: impl Fn(usize, usize) -> T,
    filter: impl Fn(T, usize) -> T,
) {
    let (place, [rows, cols]) = (job.first + matrix, job.dense.shape());
    let member = match job.places {
        // SAFETY: the table is complete, and never changes.
        Places::Table(table) => unsafe { (&*table.all_on_host::<Member>())[place] },
        Places::Axes(axes) => {
            let shared = Member::new(place, job.stored.layout);
            Member { offset: shared.offset + offset_along(axes, place), ..shared }
        }
    };
    let mut stored = host::pointer_to::<T>(job.stored.memory);
    if job.has_pointers {
        // SAFETY: the array has an address for each matrix.
        stored = unsafe { *stored.cast::<*mut T>().add(member.matrix) };
    }
    let dense = host::pointer_to::<T>(job.dense.memory);
    let diagonals = job.diagonals();
    for col in 0..cols {
        let row_at =
            |below: isize| (col as isize).saturating_add(below).clamp(0, rows as isize) as usize;
        let (start, end) = (row_at(*diagonals.start()), row_at(diagonals.end().saturating_add(1)));
        let own_end = if col < member.cols { member.rows.clamp(start, end) } else { start };
        let column = dense.wrapping_offset(job.dense.layout.position(matrix, 0, col));
        for row in start..own_end {
            let position =
                member.offset + row as isize * member.row_stride + col as isize * member.col_stride;
            // SAFETY: they are elements of the two matrices.
            unsafe {
                let (own, copy) = (stored.offset(position), column.add(row));
                let (from, to) = if way == Way::Inwards { (own, copy) } else { (copy, own) };
                *to = filter(*from, member.rows);
            }
        }
        for row in (own_end..end).filter(|_| way == Way::Inwards) {
            // SAFETY: it is an element of the dense matrix.
            unsafe { *column.add(row) = pad(row, col) };
        }
    }
}
