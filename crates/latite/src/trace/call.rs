//! Describes a call as a workload, with its shape and its classes of layout and alignment.

use crate::c64;
use crate::matrix::{Triangle, TriangularView, View};
use crate::workload::matrices::routines;

/// The widest load of any kernel.
const ALIGNMENT: usize = 16;

/// A call, as the views that it was given.
pub struct Call<'a> {
    pub routine: &'static str,
    pub shape: &'a [usize],
    pub inputs: &'a [View<'a>],
    pub output: View<'a>,
}

impl Call<'_> {
    /// Notes the call, if there is a trace. `options` gives those that the views do not show.
    pub fn note(&self, options: impl FnOnce() -> String) {
        let Self { routine, shape, output, .. } = self;
        if output.is_empty() || output.device.queue().is_dry() {
            return;
        }
        super::note(|| {
            let shape = Vec::from_iter(shape.iter().map(usize::to_string)).join("x");
            let problem = format!("{routine}/{}/{shape}/{}", output.scalar, output.count());
            [problem, self.order(), self.padding(), options()].concat()
        });
    }

    /// The same, for a call whose input is a triangle.
    pub fn note_triangular(&self, alpha: c64, a: TriangularView) {
        self.note(|| {
            let stored =
                if self.is_transposed(&a.view) { a.triangle.opposite() } else { a.triangle };
            format!(
                "{}{}",
                triangle_option(stored),
                if alpha == c64::ONE { "" } else { ":alpha=2" }
            )
        });
    }

    /// A vector's strides may not tell, and it then goes with the matrix.
    fn is_row_major(&self) -> bool {
        let layout = self.output.layout;
        match self.inputs.first() {
            Some(input) if layout.row_stride == layout.col_stride => input.layout.runs_along_rows(),
            _ => layout.runs_along_rows(),
        }
    }

    /// Whether an input is stored across the output's order. A vector with equal strides is not.
    pub fn is_transposed(&self, input: &View) -> bool {
        let layout = input.layout;
        layout.row_stride != layout.col_stride && layout.runs_along_rows() != self.is_row_major()
    }

    fn order(&self) -> String {
        let mut options = String::from(if self.is_row_major() { ":row-major" } else { "" });
        let takes_letters = routines::named(self.routine)
            .is_ok_and(|routine| routine.about().options.contains(&"trans"));
        let letter = |input| if self.is_transposed(input) { 't' } else { 'n' };
        let letters: String = self.inputs.iter().map(letter).collect();
        if takes_letters && letters.contains('t') {
            options += &format!(":trans={letters}");
        }
        options
    }

    /// The option under which the operands are as aligned as these are.
    fn padding(&self) -> String {
        let operands = Vec::from_iter(self.inputs.iter().chain([&self.output]).map(by_lines));
        // A product's output needs no alignment.
        let loaded = &operands[..operands.len().min(2)];
        let is_aligned = loaded.iter().all(|view| view.has_aligned_columns(ALIGNMENT));
        let is_aligned_if_dense =
            loaded.iter().all(|view| (view.rows() * view.scalar.size()).is_multiple_of(ALIGNMENT));
        let longest = operands.iter().map(View::rows).max().unwrap_or(0);
        match (is_aligned, is_aligned_if_dense) {
            _ if by_lines(&self.output).layout.row_stride.unsigned_abs() > 1 => ":step=2".into(),
            (true, false) => format!(":ld={}", longest.next_multiple_of(4)),
            (false, true) => ":offset=1".into(),
            _ => String::new(),
        }
    }
}

/// The view, or its transpose, with the columns running along memory.
fn by_lines<'a>(view: &View<'a>) -> View<'a> {
    if view.layout.runs_along_rows() { view.transpose() } else { *view }
}

/// The option that names a triangle.
pub fn triangle_option(triangle: Triangle) -> &'static str {
    if triangle == Triangle::Upper { ":upper" } else { "" }
}
