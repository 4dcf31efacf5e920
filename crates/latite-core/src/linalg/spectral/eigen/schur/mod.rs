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
mod multishift;
mod reorder;
mod small;
mod sweep;

use crate::linalg::common::*;
use blocks::TwoByTwo;
pub(super) use blocks::pair_up;
pub(super) use deflation::{Precision, last_negligible};
pub(super) use field::{Field, exponent_of, largest_part};
pub(super) use matrix::{Matrix, multiply};
pub(super) use multishift::Windowed;
pub(super) use reorder::reorder;
pub(super) use small::{Floor, SmallSystem};
pub(super) use sweep::Shifts;

/// At this interval since an eigenvalue last converged, a sweep takes exceptional shifts, which break
/// a cycle.
const EXCEPTIONAL_SWEEP: usize = 10;

/// After this many bulges for each row, where about two are usual, deflation is relative to the
/// largest element of the block. The finer tests, which keep small eigenvalues accurate, can ask for
/// more than underflow allows. After as many again the iteration gives up.
const PATIENCE: usize = 30;

tuned_family! {
    pub struct Hseqr { scalar: ScalarType, order: Bucket }
    name = "hseqr";
    parameters Parameters {
        /// On `cpu`, the largest matrix that is reduced to Hessenberg form without panels.
        unblocked: usize = [0, 16, 32, 64, 96, 128, 192, 256, 384],
        /// The largest matrix that is swept by one bulge at a time, with no early deflation.
        leaf: usize = [8, 16, 32, 48, 64, 80, 100, 128],
        /// The most bulges in a chain. Early deflation looks at three rows for each.
        bulges: usize = [2, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128],
        /// If early deflation splits off more than this percentage of its window, it is repeated with
        /// no sweep between.
        nibble: usize = [14, 25, 50, 100],
    }
    model = |key, device| {
        let order = key.order.size();
        if device.is_host() {
            let bulges = 8 << [400, 1500, 3000].iter().filter(|least| order >= **least).count();
            let leaf = if key.scalar.is_complex() { 64 } else { 100 };
            [Parameters { unblocked: 256, leaf, bulges, nibble: 14 }]
        } else {
            // A sweep on a GPU is cheap beside a window on the host.
            let bulges = if order <= 384 { 8 } else { 16 };
            [Parameters { unblocked: 0, leaf: 64, bulges, nibble: 50 }]
        }
    };
    items {
        fn idle(_: &Self, device: &Info) -> &'static [&'static str] {
            if device.is_host() { &[] } else { &["unblocked"] }
        }
    }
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
        match self.order() {
            order if order <= parameters.leaf => Ok(self.iterate_by_single_bulges()),
            order => self.iterate_in_windows(0..order, parameters),
        }
    }

    /// LAPACK's `lahqr`.
    fn iterate_by_single_bulges(&mut self) -> bool {
        let (mut end, mut rounds, mut all_rounds) = (self.order(), 0, 0);
        let patience = PATIENCE * end.max(10);
        while end > 0 {
            let active = self.split(end, all_rounds > patience);
            (rounds, all_rounds) = (rounds + 1, all_rounds + 1);
            match active.len() {
                1 => {}
                2 => self.standardise(active.start),
                _ if all_rounds > 2 * patience => return false,
                _ => {
                    self.sweep(active.clone(), self.francis_shifts(&active, rounds));
                    continue;
                }
            }
            (end, rounds) = (active.start, 0);
        }
        true
    }

    /// Converts the Schur form to complex numbers, so that T is triangular.
    pub fn into_complex(self) -> Result<Schur<c64>> {
        let mut form = Schur { t: self.t.map(T::to_c64)?, z: self.z.map(T::to_c64)? };
        (1..form.order()).for_each(|second| form.standardise(second - 1));
        Ok(form)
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
    fn copy_out(&self, range: Range<usize>) -> Result<Self> {
        Self::new(self.t.diagonal_block(range)?, true)
    }

    /// Copies back a window that starts at `first` in the active block, and applies its Z to the rest.
    fn copy_in(&mut self, window: &Self, first: usize, active: &Range<usize>) -> Result<()> {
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
