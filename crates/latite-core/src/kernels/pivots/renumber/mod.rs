//! Copies pivots and statuses between our numbering and a caller's, without leaving the device.

use crate::base::{Result, ScalarType};
use crate::kernels::elementwise::rescale::{SCALE, Scales};
use crate::kernels::family::kernel_family;
use crate::kernels::launch::Grid;
use crate::kernels::source::kernel_file;
use crate::kernels::{halving_from, host};
use crate::plan::{Family, c_enum, c_struct};
use crate::view::View;
use crate::with_scalar;

kernel_family! {
    pub struct Renumber { scalar: ScalarType }
    name = "renumber";
    parameters { threads = [4, 8, 16, 32, 64, 128, 256, 512] }
    model = |_, _| halving_from(256).map(|threads| Parameters { threads });
    entry = "renumber";
    text = [SCALE, Operation::TEXT, Problem::TEXT, kernel_file!("renumber.cl")];
    host_cost = 16;
}

c_enum! {
    enum Operation { Shift, Confine, KeepNonFinite, FromScale, FlagStrays }
}

c_struct! {
    struct Problem {
        /// The threads of each matrix.
        length: usize,
        count: usize,
        from_rows: usize,
        to_rows: usize,
        /// The integers that an element of the target has room for.
        words: usize,
        operation: Operation,
        shift: i32,
    }
}

#[derive(Clone, Copy)]
pub enum Renumbering {
    Shift(i32),
    /// Shifts a square matrix's pivots, and moves each into its range, so that none leads out of bounds.
    Confine(i32),
    /// Clears a status unless it tells of a value that is not finite.
    KeepNonFinite,
    /// The status that the two integers of [`Scales`] stand for.
    FromScale,
    /// If a pivot would have to be confined, fills its matrix of the target with `i32::MAX`. The target
    /// may also be of any shape and full type, in which those bits are NaN.
    FlagStrays(i32),
}

impl Renumbering {
    /// Both are columns of integers in views of `f32`, and may be the same.
    pub fn run(self, from: View, to: View) -> Result<()> {
        if from.is_empty() || to.is_empty() {
            return Ok(());
        }
        let (device, scalar) = (to.device, ScalarType::F32);
        if device.is_host() {
            let work = from.rows() * Renumber::HOST_COST;
            return host::spread_batch(Renumber::NAME, &to, work, 1, &|matrices| {
                // SAFETY: the ranges are disjoint.
                matrices.for_each(|matrix| unsafe { self.on_host(from, to, matrix) });
            });
        }
        let (operation, shift, length, moved) = match self {
            Self::Shift(shift) => (Operation::Shift, shift, to.rows(), 8),
            Self::Confine(shift) => (Operation::Confine, shift, to.rows(), 8),
            Self::KeepNonFinite => (Operation::KeepNonFinite, 0, to.rows(), 8),
            Self::FromScale => (Operation::FromScale, 0, to.rows(), 8),
            Self::FlagStrays(shift) => {
                (Operation::FlagStrays, shift, to.cols(), from.rows() + to.rows())
            }
        };
        let (count, from_rows, to_rows, words) = (to.count(), from.rows(), to.rows(), words_of(to));
        let problem = Problem { length, count, from_rows, to_rows, words, operation, shift };
        device.launch(Renumber { scalar }, &[&problem, &from, &to], |Parameters { threads }| {
            let groups = (length * count).div_ceil(threads);
            Grid { groups, scalar, multiply_adds: 0, elements_moved: moved * threads }
        })
    }

    /// # Safety
    /// This call alone writes the matrix's integers.
    unsafe fn on_host(self, from: View, to: View, matrix: usize) {
        let cell = |view: View, step| view.address::<f32>(matrix, step, 0).cast::<i32>();
        // SAFETY: it is a cell of the view.
        let read = |step| unsafe { *cell(from, step) };
        for step in 0..to.rows() {
            let value = match self {
                // SAFETY: the caller vouches for the target.
                Self::FlagStrays(shift) => return unsafe { flag_strays(from, shift, to, matrix) },
                Self::Shift(shift) => read(step) + shift,
                Self::Confine(shift) => {
                    read(step).saturating_add(shift).clamp(step as i32, to.rows() as i32 - 1)
                }
                Self::KeepNonFinite => read(step).min(0),
                Self::FromScale => Scales::status_of([read(0), read(1)]).code(),
            };
            // SAFETY: likewise.
            unsafe { *cell(to, step) = value };
        }
    }
}

/// The integers that an element has room for.
fn words_of(view: View) -> usize {
    view.scalar.size() / size_of::<i32>()
}

/// # Safety
/// This call alone writes the matrix of `to`.
unsafe fn flag_strays(pivots: View, shift: i32, to: View, matrix: usize) {
    let is_in_range = |step| {
        // SAFETY: it is a cell of the view.
        let pivot = unsafe { *pivots.address::<f32>(matrix, step, 0).cast::<i32>() };
        (step as i32..pivots.rows() as i32).contains(&pivot.saturating_add(shift))
    };
    if (0..pivots.rows()).all(is_in_range) {
        return;
    }
    for (row, col) in (0..to.cols()).flat_map(|col| (0..to.rows()).map(move |row| (row, col))) {
        let first = with_scalar!(to.scalar, T => to.address::<T>(matrix, row, col).cast::<i32>());
        // SAFETY: the words are those of a cell of the view.
        unsafe { std::slice::from_raw_parts_mut(first, words_of(to)) }.fill(i32::MAX);
    }
}
