//! The reductions to tridiagonal and bidiagonal form as LAPACK's sytd2 and gebd2, on a copy of the matrix.

use std::slice::from_raw_parts_mut;

use pulp::Simd;

use super::columns::{Columns, FEW, in_groups};
use super::lanes::Lanes;
use super::matrix::{Matrix, Padded, Part};
use super::product::expand;
use super::reflectors::reflect;
use super::{Form, Job, Kernel, Task};
use crate::kernels::common::*;

pub struct Reduce;

impl Kernel for Reduce {
    #[inline(always)]
    unsafe fn run<T: Element, S: Simd>(
        lanes: Lanes<T, S>,
        job: &Job,
        matrices: Range<usize>,
    ) -> Result<()> {
        let (a, taus) = (Matrix::<T>::of(&job.a), Matrix::<T>::of(&job.x));
        let rooms = [Padded::zeros(lanes, a.rows, a.cols)?, Padded::zeros(lanes, a.rows, 2)?];
        let (work, vectors) = (rooms[0].matrix, rooms[1].matrix);
        let steps = Steps { lanes, work, product: vectors.at(0, 0), row: vectors.at(0, 1) };
        for matrix in matrices {
            let (a, taus) = (a.nth(matrix), taus.nth(matrix));
            // SAFETY: the caller vouches for the operands, and the scratch has their shapes.
            unsafe {
                if job.task == Task::Reduce(Form::Tridiagonal) {
                    expand(lanes, a, work, true);
                    for step in 0..taus.rows {
                        *taus.at(step, 0) = steps.reflect_hermitian(step);
                    }
                    work.copy_out(lanes, Part::LOWER, a);
                    continue;
                }
                a.copy_in(lanes, Part::ALL, work);
                for step in 0..a.cols {
                    *taus.at(step, 0) = steps.reflect_column(step);
                    if step + 1 < a.cols {
                        *taus.at(step, 1) = steps.reflect_row(step);
                    }
                }
                work.copy_out(lanes, Part::ALL, a);
            }
        }
        Ok(())
    }
}

/// A matrix under reduction and two vectors of its height, all in padded scratch.
#[derive(Clone, Copy)]
struct Steps<T, S> {
    lanes: Lanes<T, S>,
    work: Matrix<T>,
    product: *mut T,
    row: *mut T,
}

/// # Safety
/// In each method the caller has the scratch alone. Each gives its reflector's tau.
impl<T: Element, S: Simd> Steps<T, S> {
    #[inline(always)]
    fn columns<const N: usize>(self, cols: [usize; N]) -> Columns<T, S, N> {
        Columns { lanes: self.lanes, starts: cols.map(|col| self.work.at(0, col)) }
    }

    /// Sets `product` = τ·A·v, in the rows and columns from `head`.
    #[inline(always)]
    unsafe fn multiply(self, head: usize, tau: T, v: *const T) {
        let Self { work, product, .. } = self;
        // SAFETY: the caller vouches for the scratch.
        unsafe {
            from_raw_parts_mut(product, work.rows).fill(T::ZERO);
            in_groups!(head..work.cols, cols => {
                self.columns(cols).add_to(head..work.rows, product, cols.map(|col| tau * *v.add(col)));
            });
        }
    }

    /// Subtracts x·yᴴ, in the rows and columns from `head`.
    #[inline(always)]
    unsafe fn subtract(self, head: usize, x: *const T, y: *const T) {
        // SAFETY: the caller vouches for the scratch.
        in_groups!(head..self.work.cols, cols => unsafe {
            let factors = cols.map(|col| -(*y.add(col)).conjugate_if(true));
            self.columns(cols).add_outer(head..self.work.rows, x, factors, true);
        });
    }

    /// A = Hᴴ·A·H, as A − v·wᴴ − w·vᴴ. Both triangles are kept, so that each column is whole registers.
    #[inline(always)]
    unsafe fn reflect_hermitian(self, step: usize) -> T {
        let (Self { lanes, work, product: w, .. }, head) = (self, step + 1);
        let (v, rows) = (work.at(0, step), head..work.rows);
        // SAFETY: the caller vouches for the scratch.
        unsafe {
            let Reflector { tau, beta, .. } =
                Reflector::of_column(from_raw_parts_mut(v.add(head), rows.len()));
            self.multiply(head, tau, v);
            let [along] = Columns { lanes, starts: [v] }.dot(rows.clone(), w, true);
            Columns { lanes, starts: [v] }.add_to(
                rows,
                w,
                [tau * along * T::from_c64((-0.5).into())],
            );
            self.subtract(head, v, w);
            self.subtract(head, w, v);
            *work.at(head, head) = (*work.at(head, head)).without_imaginary_part();
            *v.add(head) = beta;
            tau
        }
    }

    /// A = Hᴴ·A
    #[inline(always)]
    unsafe fn reflect_column(self, step: usize) -> T {
        let (work, v) = (self.work, self.work.at(0, step));
        // SAFETY: the caller vouches for the scratch.
        unsafe {
            let Reflector { tau, beta, .. } =
                Reflector::of_column(from_raw_parts_mut(v.add(step), work.rows - step));
            in_groups!(step + 1..work.cols, cols => {
                reflect(self.columns(cols), step..work.rows, tau.conjugate_if(true), v);
            });
            *v.add(step) = beta;
            tau
        }
    }

    /// A = A·H. The row keeps the conjugate of H's vector, and gives that of its tau.
    #[inline(always)]
    unsafe fn reflect_row(self, step: usize) -> T {
        let (Self { work, product, row: u, .. }, head) = (self, step + 1);
        // SAFETY: the caller vouches for the scratch.
        unsafe {
            for col in head..work.cols {
                *u.add(col) = (*work.at(step, col)).conjugate_if(true);
            }
            let Reflector { tau, beta, .. } =
                Reflector::of_column(from_raw_parts_mut(u.add(head), work.cols - head));
            self.multiply(head, tau, u);
            self.subtract(head, product, u);
            for col in head + 1..work.cols {
                *work.at(step, col) = (*u.add(col)).conjugate_if(true);
            }
            *work.at(step, head) = beta;
            tau.conjugate_if(true)
        }
    }
}
