//! Refines the eigenvectors that the scaling of `gebal` has made inaccurate.
//!
//! A vector of the balanced matrix has a small residual there. Undoing the scaling can magnify that
//! without bound, as Watkins showed, and does for most matrices with graded rows. The eigenvalue is
//! still good, so inverse iteration with the unscaled matrix finds a vector for it.

use super::vectors::normalise;
use crate::linalg::common::*;
use crate::linalg::spectral::eigen::schur::{Field, Matrix, Schur};

// These bound ‖A·x − λ·x‖₁ over n·eps·‖A‖₁.
/// A vector whose residual is within this is left as it is.
const GOOD_RESIDUAL: f64 = 4.0;
/// A refined vector's residual must be within this, which leaves room for rounding under the
/// documented bound of 30.
const MAX_RESIDUAL: f64 = 20.0;
const MAX_STEPS: usize = 3;
/// A vector is scaled down when an element passes this.
const LARGE: f64 = 1e100;

pub struct Refiner<T> {
    /// The unscaled matrix, divided by 2^`exponent`.
    a: Matrix<T>,
    exponent: i32,
    /// eps·‖A‖₁
    unit: f64,
    scratch: Vec<c64>,
    /// The inverse iteration, which is set up for the first vector that needs it.
    iteration: Option<InverseIteration<T>>,
}

impl<T: Field> Refiner<T> {
    /// A refiner for the matrix `a`·2^`exponent`.
    pub fn new(mut a: Matrix<T>, exponent: i32, roundoff: f64) -> Result<Self> {
        let exponent = exponent + a.normalise();
        let sums =
            (0..a.cols()).map(|col| a.col(col).iter().map(|element| element.magnitude()).sum());
        let unit = roundoff * sums.fold(0.0, f64::max);
        Ok(Self { scratch: host_zeros(a.rows())?, a, exponent, unit, iteration: None })
    }

    /// Refines a unit vector for the eigenvalue `value`·2^`exponent`, if that is needed. Returns
    /// whether its residual is then acceptable.
    pub fn refine(&mut self, (value, exponent): (c64, i32), x: &mut [c64]) -> Result<bool> {
        let value = value.ldexp(exponent - self.exponent);
        let mut residual = self.residual(value, x);
        for step in 0..MAX_STEPS {
            if residual <= if step == 0 { GOOD_RESIDUAL } else { MAX_RESIDUAL } {
                break;
            }
            let iteration = match &mut self.iteration {
                Some(iteration) => iteration,
                none => none.insert(InverseIteration::new(&self.a)?),
            };
            if step == 0 {
                iteration.factor(value, self.unit * (x.len() as f64).sqrt());
            } else {
                // Exact zeros can hide the wanted direction from the vector.
                x.iter_mut()
                    .zip(1..)
                    .for_each(|(element, row)| *element += self.unit / f64::from(row));
            }
            iteration.improve(x, &mut self.scratch);
            residual = self.residual(value, x);
        }
        Ok(residual <= MAX_RESIDUAL)
    }

    fn residual(&mut self, value: c64, x: &[c64]) -> f64 {
        self.scratch.iter_mut().zip(x).for_each(|(sum, element)| *sum = -value * element);
        add_product(&mut self.scratch, &self.a, x);
        self.scratch.iter().map(c64::l1_norm).sum::<f64>() / (x.len() as f64 * self.unit)
    }
}

/// With A = Q·H·Qᴴ and H − λ = U·R for a unitary U, the vector of least residual is Q times R's least
/// right singular vector.
struct InverseIteration<T> {
    q: Matrix<T>,
    /// Hᴴ, which has H's rows as its columns.
    h_adjoint: Matrix<T>,
    r_adjoint: Matrix<c64>,
}

impl<T: Field> InverseIteration<T> {
    fn new(a: &Matrix<T>) -> Result<Self> {
        let order = a.rows();
        let mut form = Schur::new(a.diagonal_block(0..order)?, true)?;
        form.reduce_to_hessenberg(order)?;
        Ok(Self {
            h_adjoint: form.t.adjoint()?,
            q: form.z,
            r_adjoint: Matrix::zeros(order, order)?,
        })
    }

    /// Finds R by rotations, and raises each pivot to `min_pivot`. All numerically null directions
    /// then grow alike, so that the vectors of close eigenvalues stay apart.
    fn factor(&mut self, value: c64, min_pivot: f64) {
        let (order, l) = (self.q.rows(), &mut self.r_adjoint);
        for col in 0..order {
            let elements = l.col_mut(col).iter_mut().zip(self.h_adjoint.col(col));
            elements.for_each(|(to, from)| *to = from.to_c64());
            l[(col, col)] -= value.conj();
        }
        for k in 0..order {
            let mut columns = l.cols_mut(k..order, k..order.min(k + 2));
            let own = columns.next().unwrap_or_default();
            if let Some(next) = columns.next().filter(|next| next[0] != c64::ZERO) {
                let length = own[0].norm().hypot(next[0].norm());
                let [cosine, sine] = [own[0], next[0]].map(|element| element / length);
                for (x, y) in own.iter_mut().zip(next) {
                    (*x, *y) = (cosine.conj() * *x + sine.conj() * *y, cosine * *y - sine * *x);
                }
            }
            if own[0].l1_norm() < min_pivot {
                own[0] = min_pivot.into();
            }
        }
    }

    /// Overwrites x with Q·R⁻¹·R⁻ᴴ·Qᴴ·x, normalised.
    fn improve(&self, x: &mut [c64], y: &mut [c64]) {
        let l = &self.r_adjoint;
        for (col, element) in y.iter_mut().enumerate() {
            *element = self.q.col(col).iter().zip(&*x).map(|(q, x)| q.to_c64().conj() * x).sum();
        }
        let settle = |y: &mut [c64], k: usize, pivot: c64| {
            y[k] = y[k].over(pivot);
            if y[k].l1_norm() > LARGE {
                y.iter_mut().for_each(|element| *element /= LARGE);
            }
        };
        for k in 0..y.len() {
            settle(y, k, l[(k, k)]);
            let (solved, rest) = y.split_at_mut(k + 1);
            subtract_multiple(rest, &l.col(k)[k + 1..], solved[k]);
        }
        for k in (0..y.len()).rev() {
            let known = l.col(k)[k + 1..].iter().zip(&y[k + 1..]);
            y[k] -= known.map(|(l, y)| l.conj() * y).sum::<c64>();
            settle(y, k, l[(k, k)].conj());
        }
        x.fill(c64::ZERO);
        add_product(x, &self.q, y);
        normalise(x);
    }
}

/// y += A·x
fn add_product<T: Field>(y: &mut [c64], a: &Matrix<T>, x: &[c64]) {
    simd!({
        for (col, &factor) in x.iter().enumerate() {
            for (sum, element) in y.iter_mut().zip(a.col(col)) {
                *sum += if T::IS_COMPLEX {
                    factor * element.to_c64()
                } else {
                    factor * element.to_c64().re
                };
            }
        }
    })
}
