//! Balancing, as in LAPACK's `gebal`: an exact similarity after which rounding harms the eigenvalues less.
//!
//! A permutation moves each eigenvalue that can be read off the diagonal to one end, out of the
//! iteration's way. Powers of two then give each remaining row about the norm of its column.

use crate::kernels::host::Squares;
use crate::kernels::schur::Balancing;
use crate::linalg::common::*;
use crate::linalg::spectral::eigen::schur::{Field, Matrix, exponent_of, largest_part};

/// No element grows past this power of two, so that no norm overflows.
const MAX_EXPONENT: i32 = 1000;
/// A row and its column are scaled only if the sum of their norms falls to this fraction or less.
const MAX_NORM_RATIO: f64 = 0.95;
/// The limit on scaling passes. Most matrices take a few, and a long tridiagonal one some hundreds.
/// Stopping early leaves the similarity exact.
const MAX_PASSES: usize = 1000;

/// The balanced matrix B = D⁻¹·Pᵀ·A·P·D / 2^`exponent`, which is upper triangular outside its `core`.
pub struct Balanced<T> {
    pub matrix: Matrix<T>,
    pub exponent: i32,
    pub core: Range<usize>,
    /// The row of A that each row of B came from.
    pub permutation: Vec<usize>,
    /// The scaling D, or `None` if that is the identity.
    pub scaling: Option<Scaling<T>>,
}

pub struct Scaling<T> {
    /// The powers of two on D's diagonal.
    exponents: Vec<i32>,
    /// B as it would be without D.
    pub unscaled: Matrix<T>,
}

impl<T: Field> Balanced<T> {
    /// Balances a finite matrix, whose largest part is given.
    pub fn new(mut matrix: Matrix<T>, largest: f64, balancing: Balancing) -> Result<Self> {
        // A large matrix shrinks only as far as it must, since its small elements may yet grow.
        let exponent = exponent_of(largest) - exponent_of(largest).clamp(0, MAX_EXPONENT);
        matrix.ldexp(-exponent);
        let (core, mut permutation) = (0..matrix.rows(), host_zeros(matrix.rows())?);
        permutation.iter_mut().zip(0..).for_each(|(own, index)| *own = index);
        let mut balanced = Self { matrix, exponent, core, permutation, scaling: None };
        if balancing >= Balancing::Permute {
            balanced.permute()?;
        }
        if balancing == Balancing::PermuteAndScale {
            balanced.scale()?;
        }
        Ok(balanced)
    }

    fn permute(&mut self) -> Result<()> {
        let Self { matrix, core, permutation, .. } = self;
        // These count the elements off the diagonal, and within the core, that are not zero.
        let mut counts = host_zeros::<usize>(2 * core.end)?;
        let (in_row, in_col) = counts.split_at_mut(core.end);
        for col in core.clone() {
            for (count, element) in in_row.iter_mut().zip(matrix.col(col)) {
                *count += usize::from(*element != T::ZERO);
            }
            let on_diagonal = usize::from(matrix[(col, col)] != T::ZERO);
            in_col[col] =
                matrix.col(col).iter().filter(|element| **element != T::ZERO).count() - on_diagonal;
            in_row[col] -= on_diagonal;
        }
        loop {
            let (from, to) = if let Some(row) = core.clone().rfind(|&row| in_row[row] == 0) {
                core.end -= 1;
                (row, core.end)
            } else if let Some(col) = core.clone().find(|&col| in_col[col] == 0) {
                core.start += 1;
                (col, core.start - 1)
            } else {
                return Ok(());
            };
            matrix.swap_indices(from, to);
            for list in [&mut *in_row, &mut *in_col, &mut **permutation] {
                list.swap(from, to);
            }
            // Of the row and the column that leave, one is empty.
            if to == core.end {
                let elements = in_row[core.clone()].iter_mut().zip(&matrix.col(to)[core.clone()]);
                elements.for_each(|(count, element)| *count -= usize::from(*element != T::ZERO));
            } else {
                core.clone()
                    .for_each(|col| in_col[col] -= usize::from(matrix[(to, col)] != T::ZERO));
            }
        }
    }

    fn scale(&mut self) -> Result<()> {
        let order = self.matrix.rows();
        for _ in 0..MAX_PASSES {
            let mut is_settled = true;
            for index in self.core.clone() {
                let Some(exponent) = self.better_exponent(index) else { continue };
                let scaling = match &mut self.scaling {
                    Some(scaling) => scaling,
                    none => none.insert(Scaling {
                        exponents: host_zeros(order)?,
                        unscaled: self.matrix.diagonal_block(0..order)?,
                    }),
                };
                scaling.exponents[index] += exponent;
                for other in (0..order).filter(|other| *other != index) {
                    self.matrix[(other, index)] = self.matrix[(other, index)].ldexp(exponent);
                    self.matrix[(index, other)] = self.matrix[(index, other)].ldexp(-exponent);
                }
                is_settled = false;
            }
            if is_settled {
                break;
            }
        }
        Ok(())
    }

    /// The power of two by which a column should grow and its row shrink, if that is worthwhile.
    ///
    /// Both norms include the diagonal, as James, Langou and Lowery advise. Scaling that leaves the
    /// diagonal dominant gains nothing, and costs the eigenvectors digits.
    fn better_exponent(&self, index: usize) -> Option<i32> {
        let Self { matrix, core, .. } = self;
        let col = norm(matrix.col(index)[core.clone()].iter().copied());
        let row = norm(core.clone().map(|col| matrix[(index, col)]));
        if col.max(row) <= 2.0 * col.min(row) || col.min(row) == 0.0 {
            return None;
        }
        let whole_row = (0..matrix.cols()).map(|col| largest_part(&[matrix[(index, col)]]));
        let [col_room, row_room] = [largest_part(matrix.col(index)), whole_row.fold(0.0, f64::max)]
            .map(|largest| (MAX_EXPONENT - exponent_of(largest)).max(0));
        let exponent =
            (((row.log2() - col.log2()) / 2.0).round() as i32).clamp(-row_room, col_room);
        (col.ldexp(exponent) + row.ldexp(-exponent) < MAX_NORM_RATIO * (col + row))
            .then_some(exponent)
    }
}

impl<T> Scaling<T> {
    /// Multiplies a vector by D to the power of 1 or −1, and by a power of two that keeps it in range.
    pub fn undo(&self, vector: &mut [c64], sign: i32) {
        let elements =
            vector.iter().zip(&self.exponents).filter(|(element, _)| **element != c64::ZERO);
        let largest = elements
            .map(|(element, own)| exponent_of(element.l1_norm()) + sign * own)
            .max()
            .unwrap_or(0);
        for (element, own) in vector.iter_mut().zip(&self.exponents) {
            *element = element.ldexp(sign * own - largest);
        }
    }
}

fn norm<T: Field>(elements: impl Iterator<Item = T> + Clone) -> f64 {
    let plain: f64 = elements.clone().map(|element| element.to_c64().norm_sqr()).sum();
    match Squares::from_plain(plain) {
        Some(_) => plain.sqrt(),
        None => elements.map(|element| Squares::of(element.to_c64())).sum::<Squares>().root(),
    }
}
