//! The solve with one right-hand side on `cpu`, which walks down the lines of the triangle.

use super::Trsv;
use crate::base::{Result, host_zeros};
use crate::kernels::host::{self, Element, Line, Storable, over_lines, sum_of};
use crate::plan::Family;
use crate::view::{Band, Diagonal, View};
use crate::with_any_scalar;

/// A cell takes as long as this many multiply-adds of a large product.
const COST: usize = 8;

pub fn solve(a: Band, x: View) -> Result<()> {
    let work = a.rows().saturating_mul(a.width() * COST);
    host::spread_batch(Trsv::NAME, &x, work, 1, &|matrices| {
        with_any_scalar!(x.scalar, T => {
            let mut unknowns = host_zeros(x.rows())?;
            for matrix in matrices {
                let x = Line::of(&x, matrix, 0..x.rows(), 0);
                // SAFETY: the ranges are disjoint, and no vector overlaps a triangle.
                unsafe { solve_one::<T>(&a, matrix, x, &mut unknowns) }
            }
        });
        Ok(())
    })
}

/// # Safety
/// This call alone uses `x`, and nothing writes the triangle.
unsafe fn solve_one<T: Storable>(
    a: &Band,
    matrix: usize,
    x: Line<T>,
    unknowns: &mut [T::Computed],
) {
    let by_rows = a.runs_along_rows();
    let lines = if by_rows { a.transpose() } else { *a };
    // SAFETY: the caller vouches for both, and these are cells of the band.
    unsafe {
        unknowns.iter_mut().enumerate().for_each(|(row, unknown)| *unknown = x.get(row));
        for step in 0..x.length {
            let own = if a.above == 0 { step } else { x.length - 1 - step };
            let others = lines.plain_rows_of(own, true);
            let line = Line::<T>::of_band(&lines, matrix, others.clone(), own);
            let mut unknown = [unknowns[own]];
            let others = &mut unknowns[others];
            if by_rows {
                unknown[0] -= over_lines!(line => {
                    sum_of(others.len(), |i| line.get(i) * *others.get_unchecked(i))
                });
            }
            if a.diagonal != Diagonal::One {
                Element::divide_all(&mut unknown, host::band_entry::<T>(a, matrix, own, own));
            }
            if !by_rows {
                let others = others.iter_mut().enumerate();
                over_lines!(line => others.for_each(|(i, other)| *other -= line.get(i) * unknown[0]));
            }
            unknowns[own] = unknown[0];
            x.set(own, unknown[0]);
        }
    }
}
