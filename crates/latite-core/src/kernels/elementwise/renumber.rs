//! Copies pivots and statuses between our numbering and a caller's, without leaving the device.

use crate::kernels::common::*;
use crate::kernels::elementwise::scales::{SCALE, Scales};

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
    enum Operation { Shift, Confine, KeepNonFinite, FromScale, FlagStrays, FlagFailure }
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
    /// Adds a number to each integer.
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
    /// If any of a column of statuses is not 0, sets the target's one integer, which is 0 or 1, to 1.
    FlagFailure,
}

impl Renumbering {
    /// Both views hold integers, and may be the same. Only a shift takes more than one column.
    pub fn run(self, from: View, to: View) -> Result<()> {
        if from.is_empty() || to.is_empty() {
            return Ok(());
        }
        let (device, scalar) = (to.device, ScalarType::F32);
        if device.is_host() {
            let work = from.rows() * Renumber::HOST_COST;
            return host::spread_whole(Renumber::NAME, &to, work, |matrix| {
                // SAFETY: this task alone has the matrix.
                unsafe { self.on_host(from, to, matrix) }
            });
        }
        let (operation, shift, length, moved) = match self {
            Self::Shift(shift) => (Operation::Shift, shift, to.rows() * to.cols(), 8),
            Self::Confine(shift) => (Operation::Confine, shift, to.rows(), 8),
            Self::KeepNonFinite => (Operation::KeepNonFinite, 0, to.rows(), 8),
            Self::FromScale => (Operation::FromScale, 0, to.rows(), 8),
            Self::FlagFailure => (Operation::FlagFailure, 0, from.rows(), 4),
            Self::FlagStrays(shift) => {
                (Operation::FlagStrays, shift, to.cols(), from.rows() + to.rows())
            }
        };
        let (count, from_rows, to_rows, words) = (to.count(), from.rows(), to.rows(), words_of(to));
        let problem = Problem { length, count, from_rows, to_rows, words, operation, shift };
        device.launch(Renumber { scalar }, &[&problem, &from, &to], |Parameters { threads }| {
            let groups = (length * count).div_ceil(threads);
            Grid::moving(groups, scalar, moved * threads)
        })
    }

    /// # Safety
    /// This call alone writes the matrix's integers.
    unsafe fn on_host(self, from: View, to: View, matrix: usize) {
        let element = |view: View, n| view.address::<i32>(matrix, n % view.rows(), n / view.rows());
        // SAFETY: it is an element of the view.
        let read = |step| unsafe { *element(from, step) };
        for step in 0..to.rows() * to.cols() {
            let value = match self {
                // SAFETY: the caller vouches for the target.
                Self::FlagStrays(shift) => return unsafe { flag_strays(from, shift, to, matrix) },
                Self::Shift(shift) => read(step) + shift,
                Self::Confine(shift) => {
                    read(step).saturating_add(shift).clamp(step as i32, to.rows() as i32 - 1)
                }
                Self::KeepNonFinite => read(step).min(0),
                Self::FlagFailure if (0..from.rows()).any(|row| read(row) != 0) => 1,
                Self::FlagFailure => return,
                Self::FromScale => Scales::status_of([read(0), read(1)]).code(),
            };
            // SAFETY: likewise.
            unsafe { *element(to, step) = value };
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
        // SAFETY: it is an element of the view.
        let pivot = unsafe { *pivots.address::<i32>(matrix, step, 0) };
        (step as i32..pivots.rows() as i32).contains(&pivot.saturating_add(shift))
    };
    if (0..pivots.rows()).all(is_in_range) {
        return;
    }
    for (row, col) in (0..to.cols()).flat_map(|col| (0..to.rows()).map(move |row| (row, col))) {
        let first = host::pointer_to::<i32>(to.memory)
            .wrapping_offset(to.layout.position(matrix, row, col) * words_of(to) as isize);
        // SAFETY: the words are those of an element of the view.
        unsafe { std::slice::from_raw_parts_mut(first, words_of(to)) }.fill(i32::MAX);
    }
}
