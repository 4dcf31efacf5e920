//! The Schur form on a GPU: whole for each small matrix, and the steps of a large one.

pub mod gees;
pub mod laqr5;
pub mod rsf2csf;
pub mod trsen;
pub mod window_product;

use std::mem::offset_of;

use super::common::*;
use super::transfer::{download_vec, upload};
use crate::base::Status;

/// Up to this order a team always takes a matrix, so that the call never waits.
const MAX_SURE_ORDER: usize = 128;

const BULGE: &str = kernel_file!("bulge.h");
const FORM: &str = kernel_file!("form.h");
const TWO_BY_TWO: &str = kernel_file!("two_by_two.h");
const VALUES: &str = kernel_file!("values.h");

c_enum! {
    /// What is done to a matrix before it is reduced.
    pub enum Balancing { None, Permute, PermuteAndScale }
}

c_enum! {
    /// How far scaling has harmed a matrix's eigenvectors. Kernels only raise it.
    #[expect(dead_code, reason = "the host only asks whether there is any")]
    pub enum Doubt { None, Inaccurate, Unrefined }
}

c_struct! {
    /// What the kernels know of one matrix.
    pub struct Record {
        info: i32,
        doubt: Doubt,
        /// The core, outside which the balanced matrix is triangular.
        first: i32,
        end: i32,
        is_scaled: i32,
        /// The exponent of A's largest part.
        given_exponent: i32,
        /// The balanced matrix is divided by this power of two, and its core by the next one too.
        exponent: i32,
        core_exponent: i32,
        /// The exponent of the balanced matrix's largest part.
        form_exponent: i32,
    }
}

/// The Schur forms of a batch, in scratch, with what their eigenvectors need.
pub struct Forms<'a> {
    pub t: Scratch<'a>,
    /// Z has T's layout, or no columns if only eigenvalues are wanted.
    pub z: Scratch<'a>,
    /// Two columns of reals, which estimate T's rounding errors. See `results.h`.
    pub(super) noise: Scratch<'a>,
    pub(super) records: Scratch<'a>,
    /// The exponents and the sums are each matrix's `Ledger`. See `balance.h`.
    pub(super) exponents: Scratch<'a>,
    pub(super) sums: Scratch<'a>,
    /// Three columns of scalars and three of integers, for a team that has no local memory.
    columns: Scratch<'a>,
    lists: Scratch<'a>,
}

impl<'a> Forms<'a> {
    pub fn unset(a: &View<'a>, has_z: bool) -> Result<Self> {
        let (order, real) = (a.rows(), a.real_parts());
        Ok(Self {
            t: Scratch::for_copy_of(a)?,
            z: Scratch::padded(a, order, if has_z { order } else { 0 })?,
            noise: Scratch::like(&real, order, 2)?,
            records: Scratch::integers(a, size_of::<Record>() / size_of::<i32>())?,
            exponents: Scratch::integers(a, order)?,
            sums: Scratch::like(&real, order, 3)?,
            columns: Scratch::like(a, order, 3)?,
            lists: Scratch::integers(a, 3 * order)?,
        })
    }

    /// One field of each matrix's record, from its offset in bytes.
    fn field(&self, offset: usize) -> View<'_> {
        let row = offset / size_of::<i32>();
        self.records.view().row_range(row..row + 1)
    }

    /// Each matrix's core, which is empty if the matrix is not finite. This waits.
    pub fn cores(&self) -> Result<Vec<Range<usize>>> {
        let records = download_vec::<i32>(self.records.view())?;
        host_collect(records.chunks_exact(self.records.view().rows()).map(|record| {
            let [info, first, end] =
                [offset_of!(Record, info), offset_of!(Record, first), offset_of!(Record, end)]
                    .map(|offset| record[offset / size_of::<i32>()] as usize);
            if info == 0 { first..end } else { 0..0 }
        }))
    }

    /// Whether each matrix has an eigenvector that must be refined. This waits.
    pub fn doubts(&self) -> Result<Vec<bool>> {
        let doubts = download_vec::<i32>(self.field(offset_of!(Record, doubt)))?;
        host_collect(doubts.into_iter().map(|doubt| doubt != Doubt::None as i32))
    }

    pub fn fail(&self, matrix: usize, status: Status) -> Result<()> {
        upload(&status.code().to_ne_bytes(), self.field(offset_of!(Record, info)).matrix(matrix))
    }
}

/// Whether a team for each matrix is the best way, in place of windows of one matrix after another.
fn suits_teams(device: &Info, order: usize, count: usize) -> bool {
    // The windows of a lone matrix take about 32 / n of a team's time.
    order <= MAX_SURE_ORDER || (!device.compiles_slowly && 32 * count >= order)
}

/// Z's memory, and the strides that it shares with T, as a kernel takes them after T's memory.
fn beside<'a>(t: View<'a>, z: View<'a>) -> View<'a> {
    debug_assert!(t.layout.offset == 0 && t.layout.row_stride == 1 && t.pages.is_none());
    debug_assert!(z.cols() == 0 || z.layout == t.layout);
    View { memory: z.memory, ..t }
}
