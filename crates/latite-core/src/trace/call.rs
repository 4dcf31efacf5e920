//! Describes a call as a workload, with its shape and its classes of layout and alignment.

use crate::base::c64;
use crate::kernels::elementwise::map::{Mapping, Operation};
use crate::view::{Band, Triangle, TriangularView, View};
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
        // Nor does a vector, beside a matrix.
        let is_matrix = |view: &&View| view.rows().min(view.cols()) > 1;
        let loaded = Vec::from_iter(operands.iter().take(2).filter(is_matrix));
        let is_aligned = loaded.iter().all(|view| view.has_aligned_columns(ALIGNMENT));
        let is_aligned_if_dense =
            loaded.iter().all(|view| (view.rows() * view.scalar.size()).is_multiple_of(ALIGNMENT));
        let longest = operands.iter().map(View::rows).max().unwrap_or(0);
        match (is_aligned, is_aligned_if_dense) {
            _ if by_lines(&self.output).layout.row_stride.unsigned_abs() > 1 => ":step=2".into(),
            (true, false) => format!(":ld={}", longest.next_multiple_of(unit(&self.output))),
            (false, true) => ":offset=1".into(),
            _ => String::new(),
        }
    }
}

/// A leading dimension that is a multiple of this is aligned.
fn unit(view: &View) -> usize {
    (ALIGNMENT / view.scalar.size()).max(4)
}

/// Notes a call of level 1 on `count` vectors like `x`.
pub fn note_on_vectors(
    routine: &str,
    x: &View,
    [length, count]: [usize; 2],
    is_aligned: impl FnOnce() -> bool,
) {
    if x.is_empty() || x.device.queue().is_dry() {
        return;
    }
    super::note(|| {
        let layout = match is_aligned() {
            false => ":step=2".into(),
            true if count > 1 => format!(":ld={}", length.next_multiple_of(unit(x))),
            true => String::new(),
        };
        format!("{routine}/{}/{length}/{count}{layout}", x.scalar)
    });
}

/// Notes a call that overwrites a matrix of any shape with its factors.
pub fn note_factoring(routine: &'static str, a: View, options: impl FnOnce() -> String) {
    let shape = &[a.rows(), a.cols()][usize::from(a.rows() == a.cols())..];
    Call { routine, shape, inputs: &[], output: a }.note(options);
}

/// The shape that is written N or MxN.
fn rectangle(rows: usize, cols: usize) -> String {
    if rows == cols { format!("{rows}") } else { format!("{rows}x{cols}") }
}

/// Notes an eigenproblem or an SVD. It works in a copy of A and in results of its own, so A's layout
/// chooses nothing.
pub fn note_spectral(routine: &'static str, a: View, has_vectors: bool, options: &str) {
    if a.is_empty() || a.device.queue().is_dry() {
        return;
    }
    super::note(|| {
        let shape = rectangle(a.rows(), a.cols());
        let vectors = if has_vectors { "" } else { ":values-only" };
        format!("{routine}/{}/{shape}/{}{vectors}{options}", a.scalar, a.count())
    });
}

/// Notes a call on a banded or packed matrix, as if that were stored by columns, and a vector.
pub fn note_on_band(routine: &'static str, a: Band, x: &View) {
    if a.view.is_empty() || a.view.device.queue().is_dry() {
        return;
    }
    super::note(|| {
        let stored = if a.runs_along_rows() { a.transpose() } else { a };
        let (rows, cols, Band { below, above, .. }) = (stored.rows(), stored.cols(), stored);
        let known = routines::named(routine).map_or(&[][..], |routine| routine.about().options);
        let options = [
            ("trans", if a.runs_along_rows() { ":trans=t".into() } else { String::new() }),
            ("upper", if above > 0 { ":upper".into() } else { String::new() }),
            ("k", format!(":k={}", below.max(above))),
            ("kl", format!(":kl={below}:ku={above}")),
        ];
        let options = options.into_iter().filter(|(name, _)| known.contains(name));
        let shape = rectangle(rows, cols);
        let is_aligned = Mapping::new(Operation::Scale(c64::ONE), *x, *x).is_aligned();
        let offset = if is_aligned { "" } else { ":offset=1" };
        let problem = format!("{routine}/{}/{shape}/{}{offset}", a.view.scalar, a.view.count());
        options.fold(problem, |text, (_, option)| text + &option)
    });
}

/// The view, or its transpose, with the columns running along memory.
fn by_lines<'a>(view: &View<'a>) -> View<'a> {
    if view.layout.runs_along_rows() { view.transpose() } else { *view }
}

/// The option that names a triangle.
pub fn triangle_option(triangle: Triangle) -> &'static str {
    if triangle == Triangle::Upper { ":upper" } else { "" }
}
