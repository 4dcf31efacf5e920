//! The Schur decomposition A = Z·T·Zᴴ of one matrix, by the QR iteration on the host.
//!
//! This is LAPACK's `hseqr`. One code serves real and complex matrices, and takes two shifts at a time
//! in both. A real T keeps a block of order 2 for each conjugate pair.

mod blocks;
mod deflation;
mod field;
mod hessenberg;
mod householder;
mod matrix;
mod small;
mod sweep;

use crate::linalg::common::*;
use blocks::TwoByTwo;
pub(super) use field::{Field, exponent_of, largest_part};
use field::{TINY, ULP};
pub(super) use matrix::{Matrix, multiply};
pub(super) use small::{Floor, SmallSystem};
use sweep::Shifts;

// These count the rounds since an eigenvalue last converged.
/// At these intervals a single bulge and a chain of bulges take exceptional shifts, which break a
/// cycle.
const EXCEPTIONAL_SWEEP: usize = 10;
const EXCEPTIONAL_CHAIN: usize = 6;
/// After this many rounds, early deflation looks at a window twice as wide.
const WIDENING: usize = 5;

/// After this many bulges for each row, where about two are usual, deflation is relative to the
/// largest element of the block. The finer tests, which keep small eigenvalues accurate, can ask for
/// more than underflow allows. After as many again the iteration gives up.
const PATIENCE: usize = 30;

/// If early deflation splits off more than this percentage of its window, it is repeated with no
/// sweep between.
const NIBBLE: usize = 14;

tuned_family! {
    pub struct Hseqr { scalar: ScalarType, order: Bucket }
    name = "hseqr";
    parameters Parameters {
        /// The largest matrix that the host also reduces to Hessenberg form, in place of the device.
        unblocked: usize = [0, 16, 32, 64, 96, 128, 192, 256, 384],
        /// The largest matrix that is swept by one bulge at a time, with no early deflation.
        leaf: usize = [8, 16, 32, 48, 64, 80, 100, 128],
        /// The most bulges in a chain. Early deflation looks at three rows for each.
        bulges: usize = [2, 4, 8, 16, 24, 32, 48, 64, 128],
    }
    model = |key, device| {
        let bulges = match key.order.size() {
            ..400 => 8,
            400..1500 => 16,
            1500..3000 => 32,
            _ => 64,
        };
        let unblocked = if device.name.kind == Kind::Cpu { 256 } else { 0 };
        [Parameters { unblocked, leaf: if key.scalar.is_complex() { 64 } else { 100 }, bulges }]
    };
}

/// A similarity A = Z·T·Zᴴ on its way to the Schur form. A's largest element is near 1.
#[derive(Default)]
pub struct Schur<T> {
    pub t: Matrix<T>,
    /// The Schur vectors, or an empty matrix if only eigenvalues are wanted. Only T's diagonal blocks
    /// are then valid.
    pub z: Matrix<T>,
}

impl<T: Field> Schur<T> {
    /// Starts from T = A.
    pub fn new(a: Matrix<T>, has_vectors: bool) -> Result<Self> {
        Ok(Self { z: Matrix::identity(if has_vectors { a.rows() } else { 0 })?, t: a })
    }

    pub fn order(&self) -> usize {
        self.t.rows()
    }

    /// Takes T from Hessenberg to Schur form, from the bottom up. Says whether that succeeded.
    pub fn iterate(&mut self, parameters: &Parameters) -> Result<bool> {
        let (mut end, mut rounds, mut all_rounds) = (self.order(), 0, 0);
        let is_leaf = self.order() <= parameters.leaf;
        let patience = PATIENCE * end.max(10) / if is_leaf { 1 } else { self.bulges(parameters) };
        while end > 0 {
            let mut active = self.split_before(end, TINY);
            if all_rounds > patience {
                let columns =
                    active.clone().map(|col| largest_part(&self.t.col(col)[active.clone()]));
                active = self.split_before(end, TINY.max(ULP * columns.fold(0.0, f64::max)));
            }
            (rounds, all_rounds) = (rounds + 1, all_rounds + 1);
            let converged = match active.len() {
                1 => Some(1),
                2 => {
                    self.standardise(active.start);
                    Some(2)
                }
                _ if all_rounds > 2 * patience => None,
                _ if is_leaf => {
                    self.sweep(active.clone(), self.francis_shifts(&active, rounds));
                    Some(0)
                }
                order if order <= parameters.leaf => self.solve_leaf(active, parameters)?,
                _ => self.multishift_round(active, rounds, parameters)?,
            };
            match converged {
                None => return Ok(false),
                Some(0) => {}
                Some(count) => (end, rounds) = (end - count, 0),
            }
        }
        Ok(true)
    }

    /// The number of bulges in a chain, by LAPACK's rule.
    fn bulges(&self, parameters: &Parameters) -> usize {
        (self.order() / (2 * self.order().ilog2() as usize)).clamp(2, parameters.bulges)
    }

    /// Solves a small block of a large matrix in a window. Gives its order, unless that fails.
    fn solve_leaf(
        &mut self,
        block: Range<usize>,
        parameters: &Parameters,
    ) -> Result<Option<usize>> {
        let mut window = self.window(block.clone())?;
        let has_converged = window.iterate(parameters)?;
        self.absorb(&window, block.start, &block)?;
        Ok(has_converged.then_some(block.len()))
    }

    /// Deflates early, and sweeps with the shifts that this leaves. Returns how many eigenvalues were
    /// deflated.
    fn multishift_round(
        &mut self,
        mut active: Range<usize>,
        rounds: usize,
        parameters: &Parameters,
    ) -> Result<Option<usize>> {
        let bulges = self.bulges(parameters);
        let width = (3 * bulges * if rounds > WIDENING { 2 } else { 1 }).min(active.len() / 2);
        let Some(mut deflation) = self.deflate_early(&active, width, parameters)? else {
            return Ok(None);
        };
        active.end -= deflation.count;
        if 100 * deflation.count <= NIBBLE * width {
            deflation.shifts.truncate(bulges);
            if deflation.count == 0 && rounds.is_multiple_of(EXCEPTIONAL_CHAIN) {
                for (number, shifts) in deflation.shifts.iter_mut().enumerate() {
                    *shifts = self.exceptional_shifts(active.end - 1 - 2 * number);
                }
            }
            self.sweep_chain(active, &deflation.shifts)?;
        }
        Ok(Some(deflation.count))
    }

    /// The eigenvalues of the block's last two rows or, if those are real, the nearer one twice.
    fn francis_shifts(&self, active: &Range<usize>, rounds: usize) -> Shifts {
        if rounds.is_multiple_of(EXCEPTIONAL_SWEEP) {
            let is_from_top = rounds.is_multiple_of(2 * EXCEPTIONAL_SWEEP);
            return self.exceptional_shifts(if is_from_top {
                active.start + 2
            } else {
                active.end - 1
            });
        }
        match TwoByTwo::of(self.two_by_two(active.end - 2)).values {
            [_, nearer] if nearer.im == 0.0 => [nearer; 2],
            values => values,
        }
    }

    /// Shifts that are of the size of the elements in this row, and are otherwise unrelated to them.
    fn exceptional_shifts(&self, row: usize) -> Shifts {
        let size = self.t[(row, row - 1)].magnitude() + self.t[(row - 1, row - 2)].magnitude();
        let offset = c64::new(0.75, 0.4375f64.sqrt()) * size;
        [offset, offset.conj()].map(|offset| self.t[(row, row)].to_c64() + offset)
    }

    /// The rows and columns of T that must follow a transformation of this diagonal block.
    #[inline(always)]
    fn kept_around(&self, block: &Range<usize>) -> Range<usize> {
        if self.z.rows() > 0 { 0..self.order() } else { block.clone() }
    }

    /// A copy of a diagonal block to work on, whose own Z gathers the transformations.
    fn window(&self, range: Range<usize>) -> Result<Self> {
        Self::new(self.t.diagonal_block(range)?, true)
    }

    /// Copies back a window that starts at `first` in the active block, and applies its Z to the
    /// rest.
    fn absorb(&mut self, window: &Self, first: usize, active: &Range<usize>) -> Result<()> {
        let kept = self.kept_around(active);
        window.write_into(&mut self.t, first, kept)?;
        self.z.multiply_right(0..self.z.rows(), first, &window.z)
    }

    /// Puts T on the diagonal of a larger matrix, and applies Z to what lies above and beside it in
    /// the rows and columns that are `kept`.
    pub fn write_into(
        &self,
        whole: &mut Matrix<T>,
        first: usize,
        kept: Range<usize>,
    ) -> Result<()> {
        whole.set_diagonal_block(first, &self.t);
        whole.multiply_right(kept.start..first, first, &self.z)?;
        whole.multiply_left(first, first + self.order()..kept.end, &self.z)
    }
}
