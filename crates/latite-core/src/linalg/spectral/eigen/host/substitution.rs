//! The eigenvectors of a Schur form by scaled back-substitution, as in LAPACK's `trevc3`.

use crate::linalg::common::*;
use crate::linalg::spectral::eigen::schur::{Field, Floor, Matrix, SmallSystem};

/// A vector is scaled down when an element passes this. With pivots of at least `MIN_PIVOT`, no step
/// can then overflow.
const LARGE: f64 = 1e30;
const MIN_PIVOT: f64 = 1e-250;
/// The assumed error of an element of T, in unit roundoffs.
const ROUNDINGS: f64 = 4.0;

/// An estimate of the rounding error in T's element (i, j), as `rows[i] · cols[j]`.
///
/// Rounding couples the copies of a repeated eigenvalue, and dividing one such error by another would
/// make their vectors nearly parallel. To tell errors from a graded matrix's small elements takes
/// more than A's norm. This is eps·|Z|ᵀ·|A|·|Z|, where |A| is replaced by the matrix of rank one that
/// has the same row and column sums.
#[derive(Default)]
pub struct Noise {
    rows: Vec<f64>,
    cols: Vec<f64>,
}

impl Noise {
    /// The estimate for Z = I.
    pub fn of<T: Field>(a: &Matrix<T>, roundoff: f64) -> Result<Self> {
        let (mut rows, mut cols) = (host_zeros::<f64>(a.rows())?, host_zeros::<f64>(a.cols())?);
        for (col, sum) in cols.iter_mut().enumerate() {
            rows.iter_mut().zip(a.col(col)).for_each(|(sum, element)| *sum += element.magnitude());
            *sum = a.col(col).iter().map(|element| element.magnitude()).sum();
        }
        let weight = ROUNDINGS * roundoff / cols.iter().sum::<f64>().max(1.0);
        rows.iter_mut().for_each(|sum| *sum *= weight);
        Ok(Self { rows, cols })
    }

    /// The estimate after Z, for a block that starts at `first` in a matrix of this order and is
    /// multiplied by a power of two there. The other indices have no rounding error.
    pub fn after<T: Field>(
        &self,
        z: &Matrix<T>,
        [first, order]: [usize; 2],
        exponent: i32,
    ) -> Result<Self> {
        let (mut rows, mut cols) = (host_zeros::<f64>(order)?, host_zeros::<f64>(order)?);
        for col in 0..z.cols() {
            let weighed = |sums: &[f64]| -> f64 {
                z.col(col).iter().zip(sums).map(|(element, sum)| element.magnitude() * sum).sum()
            };
            rows[first + col] = weighed(&self.rows).ldexp(exponent);
            cols[first + col] = weighed(&self.cols);
        }
        Ok(Self { rows, cols })
    }

    /// The estimate for Tᴴ read backwards.
    pub fn flipped(mut self) -> Self {
        self.rows.reverse();
        self.cols.reverse();
        Self { rows: self.cols, cols: self.rows }
    }

    #[inline(always)]
    fn at(&self, row: usize, col: usize) -> f64 {
        self.rows[row] * self.cols[col]
    }
}

/// A Schur form whose largest element is near 1.
pub struct Triangle<'a, T> {
    pub t: &'a Matrix<T>,
    /// T's eigenvalues at any scale. They tell where its blocks of order 2 lie.
    pub values: &'a [c64],
    pub noise: &'a Noise,
    /// The caller's type cannot tell eigenvalues apart that differ by less than this share.
    pub ulp: f64,
}

/// A vector as a column or, if it is complex and T is real, as two.
pub struct Parts<'a, T> {
    pub whole_or_real: &'a mut [T],
    /// The imaginary parts, or an empty slice if `whole_or_real` is the whole vector.
    pub imaginary: &'a mut [T],
}

impl<T: Field> Parts<'_, T> {
    #[inline(always)]
    pub fn get(&self, row: usize) -> c64 {
        let own = self.whole_or_real[row].to_c64();
        self.imaginary.get(row).map_or(own, |part| c64::new(own.re, part.to_c64().re))
    }

    /// Sets an element, and takes its multiple of a column of T from the rows above.
    #[inline(always)]
    fn eliminate(&mut self, row: usize, value: c64, above: &[T]) {
        self.whole_or_real[row] = T::from_c64(value);
        subtract_multiple(self.whole_or_real, above, T::from_c64(value));
        if let Some(part) = self.imaginary.get_mut(row) {
            *part = value.im.into();
            subtract_multiple(self.imaginary, above, value.im.into());
        }
    }

    #[inline(always)]
    fn scale(&mut self, factor: f64) {
        for part in [&mut *self.whole_or_real, &mut *self.imaginary] {
            part.iter_mut().for_each(|element| *element = *element * factor);
        }
    }
}

impl<T: Field> Triangle<'_, T> {
    /// The diagonal block that holds this index.
    #[inline(always)]
    pub fn block_at(&self, index: usize) -> Range<usize> {
        match self.values[index].im {
            part if T::IS_COMPLEX || part == 0.0 => index..index + 1,
            0.0.. => index..index + 2,
            _ => index - 1..index + 1,
        }
    }

    /// Finds the vector of a block's first eigenvalue. `x` is zero, and ends where the block does.
    pub fn solve(&self, own: Range<usize>, mut x: Parts<T>) {
        let (t, (value, start)) = (self.t, self.own_problem(&own));
        let min_pivot =
            (self.ulp * value.l1_norm()).max(MIN_PIVOT).max(self.noise.at(own.start, own.start));
        simd!({
            let (mut block, mut solved, mut largest) = (own.clone(), start, 1.0);
            loop {
                let size = solved[0].l1_norm().max(solved[1].l1_norm());
                largest = size.max(largest);
                if size > LARGE {
                    x.scale(size.recip());
                    (solved, largest) = (solved.map(|element| element / size), 1.0);
                }
                for (col, element) in block.clone().zip(solved) {
                    x.eliminate(col, element, &t.col(col)[..block.start]);
                }
                let Some(row) = block.start.checked_sub(1) else { return };
                block = self.block_at(row);
                let floor = Floor {
                    pivot: min_pivot.max(self.noise.at(row, row)),
                    rhs: self.noise.at(row, own.start) * largest,
                };
                solved = self.solve_block(&block, value, &x, floor);
            }
        })
    }

    /// A block's first eigenvalue, and its vector within the block.
    fn own_problem(&self, own: &Range<usize>) -> (c64, [c64; 2]) {
        let (first, second) = (own.start, own.end - 1);
        if first == second {
            return (self.t[(first, first)].to_c64(), [c64::ONE, c64::ZERO]);
        }
        // The block is [[a, b], [c, a]], where b and c have opposite signs.
        let [a, b, c] =
            [(first, first), (first, second), (second, first)].map(|at| self.t[at].to_c64().re);
        let [upper, lower] = [b, c].map(|element| element.abs().sqrt());
        let vector = match b.abs().max(c.abs()) > self.noise.at(first, second) {
            true => [upper, lower.copysign(b)].map(|element| element / upper.max(lower)),
            false => [1.0; 2],
        };
        (c64::new(a, upper * lower), [vector[0].into(), c64::I * vector[1]])
    }

    /// Solves with a diagonal block of T − λ, for what `x` holds in its rows.
    #[inline(always)]
    fn solve_block(
        &self,
        block: &Range<usize>,
        value: c64,
        x: &Parts<T>,
        floor: Floor,
    ) -> [c64; 2] {
        let at = |row, col| self.t[(block.start + row, block.start + col)].to_c64();
        if block.len() == 1 {
            let (pivot, rhs) = (at(0, 0) - value, x.get(block.start));
            let is_real = !T::IS_COMPLEX && x.imaginary.is_empty();
            let element = if is_real {
                floor.solve(pivot.re, rhs.re).into()
            } else {
                floor.solve(pivot, rhs)
            };
            return [element, c64::ZERO];
        }
        let mut system = SmallSystem::zeros(2);
        for row in 0..2 {
            system.rows[row][..2].copy_from_slice(&[at(row, 0), at(row, 1)]);
            system.rows[row][row] -= value;
            system.rhs[row] = x.get(block.start + row);
        }
        let [first, second, ..] = system.solve(floor);
        [first, second]
    }
}
