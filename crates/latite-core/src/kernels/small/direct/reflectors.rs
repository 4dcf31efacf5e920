//! QR as LAPACK's geqr2, and products with Q as its orm2r, on a copy of the matrix that changes.

use pulp::Simd;

use super::columns::{Columns, FEW, in_groups};
use super::lanes::Lanes;
use super::matrix::{Matrix, Padded, Part};
use super::{Job, Kernel};
use crate::kernels::common::*;

/// Multiplies these rows of the columns by I − τ·v·vᴴ.
///
/// # Safety
/// Both are padded scratch.
#[inline(always)]
pub unsafe fn reflect<T: Element, S: Simd, const N: usize>(
    columns: Columns<T, S, N>,
    rows: Range<usize>,
    tau: T,
    v: *const T,
) {
    // SAFETY: the caller vouches for both.
    unsafe {
        let along = columns.dot(rows.clone(), v, true);
        columns.add_outer(rows, v, along.map(|along| -tau * along), true);
    }
}

pub struct Qr;

impl Kernel for Qr {
    #[inline(always)]
    unsafe fn run<T: Element, S: Simd>(
        lanes: Lanes<T, S>,
        job: &Job,
        matrices: Range<usize>,
    ) -> Result<()> {
        let (source, a) = (Matrix::<T>::of(&job.source), Matrix::<T>::of(&job.a));
        let room = Padded::zeros(lanes, a.rows, a.cols)?;
        let work = room.matrix;
        // SAFETY: the caller has them alone.
        for (matrix, status) in matrices.clone().zip(unsafe { job.statuses_of(matrices) }) {
            // SAFETY: the caller vouches for the operands, and the scratch has their shape.
            unsafe {
                source.nth(matrix).copy_in(lanes, Part::ALL, work);
                for step in 0..a.rows.min(a.cols) {
                    let column = std::slice::from_raw_parts_mut(work.at(step, step), a.rows - step);
                    let Reflector { tau, beta, .. } = Reflector::of_column(column);
                    in_groups!(step + 1..a.cols, cols => {
                        let columns = Columns { lanes, starts: cols.map(|col| work.at(0, col)) };
                        reflect(columns, step..a.rows, tau.conjugate_if(true), work.at(0, step));
                    });
                    (*work.at(step, step), *job.ipiv_or_tau_of::<T>(matrix).add(step)) =
                        (beta, tau);
                    Statuses::note_pivot(status, job.origin + step, beta);
                }
                work.copy_out(lanes, Part::ALL, a.nth(matrix));
            }
        }
        Ok(())
    }
}

pub struct Reflect;

impl Kernel for Reflect {
    #[inline(always)]
    unsafe fn run<T: Element, S: Simd>(
        lanes: Lanes<T, S>,
        job: &Job,
        matrices: Range<usize>,
    ) -> Result<()> {
        let (vectors, x) = (Matrix::<T>::of(&job.a), Matrix::<T>::of(&job.x));
        let (rows, steps) = (x.rows, vectors.cols);
        assert!(steps <= rows, "each reflector has a row of its own");
        // Q·conj(X) is conj(conj(Q)·X).
        let conjugates = job.a.is_conjugated != job.x.is_conjugated;
        let rooms = [Padded::zeros(lanes, rows, steps)?, Padded::zeros(lanes, rows, x.cols)?];
        let (v, work) = (rooms[0].matrix, rooms[1].matrix);
        for matrix in matrices {
            // SAFETY: the caller vouches for the operands, and the scratch has their shapes.
            unsafe {
                vectors.nth(matrix).copy_in(lanes, Part::BELOW, v);
                for col in 0..steps {
                    *v.at(col, col) = T::ONE;
                    if conjugates {
                        for row in col + 1..rows {
                            *v.at(row, col) = (*v.at(row, col)).conjugate_if(true);
                        }
                    }
                }
                x.nth(matrix).copy_in(lanes, Part::ALL, work);
                let taus = job.ipiv_or_tau_of::<T>(matrix);
                for turn in 0..steps {
                    let step = if job.is_adjoint { turn } else { steps - 1 - turn };
                    let tau = (*taus.add(step)).conjugate_if(conjugates != job.is_adjoint);
                    let first = if job.is_x_upper { step } else { 0 };
                    in_groups!(first..x.cols, cols => {
                        let columns = Columns { lanes, starts: cols.map(|col| work.at(0, col)) };
                        reflect(columns, step..rows, tau, v.at(0, step));
                    });
                }
                work.copy_out(lanes, Part::ALL, x.nth(matrix));
            }
        }
        Ok(())
    }
}
