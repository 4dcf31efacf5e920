//! The eigenvalues and vectors of one Hessenberg matrix, on the host.
//!
//! faer finds them. Its substitution does not guard against overflow, so each vector is checked, and
//! inverse iteration replaces one that is wrong.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::{Mat, Par};

use crate::workload::mix;
use crate::workload::oracle::ACCURACY_LIMIT;
use crate::{ScalarType, c64};

/// A better vector is sought if the residual is over this many times √n·eps·‖H‖₁. There may be none,
/// since the value has an error of its own.
const GOOD_RESIDUAL: f64 = 8.0;
const MOST_STARTS: usize = 4;
/// A vector that grows past this is scaled down.
const LARGE: f64 = 1e100;

pub struct Spectrum {
    pub values: Vec<c64>,
    /// By columns.
    pub vectors: Vec<c64>,
    pub has_converged: bool,
}

impl Spectrum {
    /// The matrix is normalised and stored by columns. What lies below its subdiagonal is ignored.
    pub fn of(cells: &[c64], order: usize, scalar: ScalarType, has_vectors: bool) -> Self {
        let h = Hessenberg { cells, order };
        let cols = if has_vectors { order } else { 0 };
        let found = if scalar.is_complex() { h.solve_complex(cols) } else { h.solve_real(cols) };
        let Ok((values, mut vectors)) = found else {
            let (values, vectors) = (vec![f64::NAN.into(); order], vec![c64::ZERO; order * cols]);
            return Self { values, vectors, has_converged: false };
        };
        let mut has_converged = values.iter().all(|value| value.is_finite());
        let norm =
            (0..order).map(|col| h.column(col).iter().map(c64::l1_norm).sum()).fold(1.0, f64::max);
        let (unit, size) = (scalar.unit_roundoff() * norm, order as f64);
        for (vector, &value) in vectors.chunks_exact_mut(order).zip(&values) {
            let judge = |x: &mut [c64]| {
                if normalise(x) { h.residual(value, x) / unit } else { f64::INFINITY }
            };
            let mut least = judge(vector);
            for start in 0..MOST_STARTS {
                if least <= GOOD_RESIDUAL * size.sqrt() {
                    break;
                }
                let mut other = h.iterate_inversely(value, f64::EPSILON * norm, start);
                let residual = judge(&mut other);
                if residual < least {
                    least = residual;
                    vector.copy_from_slice(&other);
                }
            }
            has_converged &= least < ACCURACY_LIMIT * size;
        }
        Self { values, vectors, has_converged }
    }
}

/// Scales a vector to the length 1, unless it is zero or not finite.
fn normalise(vector: &mut [c64]) -> bool {
    let largest = vector.iter().map(c64::l1_norm).fold(0.0, f64::max);
    vector.iter_mut().for_each(|cell| *cell /= largest);
    let length = vector.iter().map(c64::norm_sqr).sum::<f64>().sqrt();
    vector.iter_mut().for_each(|cell| *cell /= length);
    length.is_finite()
}

#[derive(Clone, Copy)]
struct Hessenberg<'a> {
    cells: &'a [c64],
    order: usize,
}

type Found = Result<(Vec<c64>, Vec<c64>), evd::EvdError>;

impl Hessenberg<'_> {
    /// Its cells down to the subdiagonal.
    fn column(&self, col: usize) -> &[c64] {
        &self.cells[col * self.order..][..self.order.min(col + 2)]
    }

    fn to_mat<T>(self, cell: impl Fn(c64) -> T) -> Mat<T> {
        let at = |row, col| self.column(col).get(row).copied().unwrap_or_default();
        Mat::from_fn(self.order, self.order, |row, col| cell(at(row, col)))
    }

    fn workspace<T: faer::traits::ComplexField>(self, cols: usize) -> MemBuffer {
        let right = if cols > 0 { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No };
        let left = ComputeEigenvectors::No;
        MemBuffer::new(evd::evd_scratch::<T>(self.order, left, right, Par::Seq, Default::default()))
    }

    fn solve_complex(self, cols: usize) -> Found {
        let (mut values, mut vectors) =
            (Diag::zeros(self.order), vec![c64::ZERO; self.order * cols]);
        let right = faer::MatMut::from_column_major_slice_mut(&mut vectors, self.order, cols);
        evd::evd_cplx(
            self.to_mat(|cell| cell).as_ref(),
            values.as_mut(),
            None,
            (cols > 0).then_some(right),
            Par::Seq,
            MemStack::new(&mut self.workspace::<c64>(cols)),
            Default::default(),
        )?;
        Ok((values.column_vector().iter().copied().collect(), vectors))
    }

    fn solve_real(self, cols: usize) -> Found {
        let [mut re, mut im] = [(); 2].map(|()| Diag::<f64>::zeros(self.order));
        let mut parts = Mat::zeros(self.order, cols);
        evd::evd_real(
            self.to_mat(|cell| cell.re).as_ref(),
            re.as_mut(),
            im.as_mut(),
            None,
            (cols > 0).then_some(parts.as_mut()),
            Par::Seq,
            MemStack::new(&mut self.workspace::<f64>(cols)),
            Default::default(),
        )?;
        // A conjugate pair has the real and the imaginary parts of its first vector.
        let (mut values, mut vectors) = (Vec::new(), Vec::new());
        while values.len() < self.order {
            let first = values.len();
            let signs: &[f64] = if im[first] == 0.0 { &[0.0] } else { &[1.0, -1.0] };
            for sign in signs {
                values.push(c64::new(re[first], sign * im[first].abs()));
                let cell = |row| {
                    c64::new(parts[(row, first)], sign * parts[(row, first + signs.len() - 1)])
                };
                vectors.extend((0..cols).map(cell));
            }
        }
        Ok((values, vectors))
    }

    /// ‖H·x − λ·x‖₂
    fn residual(self, value: c64, vector: &[c64]) -> f64 {
        let mut residual = Vec::from_iter(vector.iter().map(|cell| -value * cell));
        for (col, factor) in vector.iter().enumerate() {
            residual.iter_mut().zip(self.column(col)).for_each(|(sum, cell)| *sum += cell * factor);
        }
        residual.iter().map(c64::norm_sqr).sum::<f64>().sqrt()
    }

    /// Solves (H − λ)·x = b for a seeded b, up to a factor. A pivot is at least `least`.
    ///
    /// Operations on columns, from the last on, make the matrix triangular. Each finishes one column,
    /// which the substitution uses at once.
    fn iterate_inversely(self, value: c64, least: f64, start: usize) -> Vec<c64> {
        let shifted = |col: usize| {
            let mut column = self.column(col).to_vec();
            column[col] -= value;
            column
        };
        let uniform = |row| c64::from(mix(start as u64, row) as i64 as f64 / i64::MAX as f64);
        let mut x = Vec::from_iter((0..self.order).map(uniform));
        let (mut current, mut operations) = (shifted(self.order - 1), Vec::new());
        for col in (0..self.order).rev() {
            let mut earlier = if col > 0 { shifted(col - 1) } else { vec![c64::ZERO] };
            let swaps = earlier[col].l1_norm() > current[col].l1_norm();
            if swaps {
                std::mem::swap(&mut earlier, &mut current);
            }
            let pivot = if current[col].l1_norm() < least { least.into() } else { current[col] };
            let multiple = earlier[col] / pivot;
            x[col] /= pivot;
            if x[col].l1_norm() > LARGE {
                x.iter_mut().for_each(|cell| *cell /= LARGE);
            }
            for row in 0..col {
                earlier[row] -= multiple * current[row];
                x[row] = x[row] - x[col] * current[row];
            }
            operations.push((swaps, multiple));
            current = earlier;
        }
        for (col, (swaps, multiple)) in operations.into_iter().rev().enumerate().skip(1) {
            x[col] = x[col] - multiple * x[col - 1];
            if swaps {
                x.swap(col - 1, col);
            }
        }
        x
    }
}
