//! Describes a call as the text of a workload, with its shape and its classes of layout and alignment.

use std::fmt::{Display, Write};

use crate::trace;
use crate::view::{Triangle, View};

/// The bytes of the widest load of any kernel.
const ALIGNMENT: usize = 16;

/// The text of a workload, such as `gemm/f64/64x32x16/1:trans=nt`.
pub struct Workload(String);

/// Adds a workload to the trace, if there is one and the call on `subject` does any work.
#[inline]
pub fn note(subject: &View, workload: impl FnOnce() -> Option<Workload>) {
    if trace::is_on()
        && !subject.is_empty()
        && !subject.device.queue().is_dry()
        && let Some(Workload(text)) = workload()
    {
        trace::note(|| text);
    }
}

impl Workload {
    /// A routine on a batch like `subject`, whose layout chooses nothing.
    pub(super) fn new(routine: &str, shape: &[usize], subject: &View) -> Self {
        let shape = Vec::from_iter(shape.iter().map(usize::to_string)).join("x");
        Self(format!("{routine}/{}/{shape}/{}", subject.scalar, subject.count()))
    }

    /// A routine whose shape is that of `a`, which is written N or MxN.
    pub(super) fn on(routine: &str, a: &View) -> Self {
        Self::new(routine, &a.shape()[usize::from(a.rows() == a.cols())..], a)
    }

    /// A routine that overwrites `a`, whose layout counts.
    pub(super) fn in_place(routine: &str, a: &View) -> Self {
        Self::on(routine, a).stored_like(&[], *a)
    }

    /// A routine of level 1 on `count` vectors like `x`.
    pub(super) fn on_vectors(
        routine: &str,
        x: &View,
        [length, count]: [usize; 2],
        is_aligned: bool,
    ) -> Self {
        let workload = Self(format!("{routine}/{}/{length}/{count}", x.scalar));
        match is_aligned {
            false => workload.with("step", 2),
            true if count > 1 => workload.with("ld", length.next_multiple_of(aligned_step(x))),
            true => workload,
        }
    }

    /// Adds an option that may have a value, if the condition holds.
    pub(super) fn flag(mut self, option: &str, condition: bool) -> Self {
        if condition {
            self.0.extend([":", option]);
        }
        self
    }

    pub(super) fn with(mut self, name: &str, value: impl Display) -> Self {
        let _ = write!(self.0, ":{name}={value}");
        self
    }

    /// Adds the options under which the operands have the order and the alignment of these.
    pub(super) fn stored_like(self, inputs: &[View], output: View) -> Self {
        let workload = self.flag("row-major", is_row_major(inputs, &output));
        let operands = Vec::from_iter(inputs.iter().chain([&output]).map(by_columns));
        // Neither a product's output nor a vector beside a matrix needs alignment.
        let is_matrix = |view: &&View| view.rows().min(view.cols()) > 1;
        let loaded = Vec::from_iter(operands.iter().take(2).filter(is_matrix));
        let is_aligned = loaded.iter().all(|view| view.has_aligned_columns(ALIGNMENT));
        let is_aligned_if_dense =
            loaded.iter().all(|view| (view.rows() * view.scalar.size()).is_multiple_of(ALIGNMENT));
        let longest = operands.iter().map(View::rows).max().unwrap_or(0);
        match (is_aligned, is_aligned_if_dense) {
            _ if by_columns(&output).layout.row_stride.unsigned_abs() > 1 => {
                workload.with("step", 2)
            }
            (true, false) => workload.with("ld", longest.next_multiple_of(aligned_step(&output))),
            (false, true) => workload.with("offset", 1),
            _ => workload,
        }
    }

    /// Like [`Self::stored_like`], for a routine that also has a letter of `trans` for each input.
    pub(super) fn transposed_like(self, inputs: &[View], output: View) -> Self {
        let letter = |input| if is_transposed(input, inputs, &output) { 't' } else { 'n' };
        let letters = String::from_iter(inputs.iter().map(letter));
        self.stored_like(inputs, output).flag(&format!("trans={letters}"), letters.contains('t'))
    }

    pub(super) fn triangle(self, triangle: Triangle) -> Self {
        self.flag("upper", triangle == Triangle::Upper)
    }
}

/// Whether a call's output is stored by rows. A vector's strides may not tell, and it then goes with
/// the first input.
fn is_row_major(inputs: &[View], output: &View) -> bool {
    let is_unclear = output.layout.row_stride == output.layout.col_stride;
    inputs.first().filter(|_| is_unclear).unwrap_or(output).layout.runs_along_rows()
}

/// Whether one of the inputs is stored across the output's order. A vector with equal strides is not.
pub(super) fn is_transposed(View { layout, .. }: &View, inputs: &[View], output: &View) -> bool {
    layout.row_stride != layout.col_stride
        && layout.runs_along_rows() != is_row_major(inputs, output)
}

/// A leading dimension that is a multiple of this is aligned.
fn aligned_step(view: &View) -> usize {
    (ALIGNMENT / view.scalar.size()).max(4)
}

/// The view or its transpose, whichever has its columns along memory.
fn by_columns<'a>(view: &View<'a>) -> View<'a> {
    if view.layout.runs_along_rows() { view.transpose() } else { *view }
}
