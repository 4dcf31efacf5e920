//! What each operand of a workload holds, and where its elements lie in its buffer.

use latite_core::base::{Error, Result, ScalarType, c64};
use latite_core::ops::{Access, Extents, Format, Orientation, Part, Slot, Transposition, Triangle};
use latite_core::view::Layout;

use super::Problem;

/// The guards at each end of a buffer. A multiple of 128 bytes, which keeps its alignment.
const GUARDS: usize = 64;

/// What an operand holds at the start.
#[derive(Clone, Copy, PartialEq)]
pub enum Entries {
    /// Uniform in (−1, 1), in each part.
    Uniform,
    /// Well conditioned when cut to a triangle, even with a unit diagonal.
    Triangular,
    PositiveDefinite,
    /// Uniform, with a diagonal so large that LU needs no pivoting.
    Dominant,
    /// Uniform, in rows of sizes from 1 to 10⁻¹⁴. Balancing spoils the eigenvectors of most such matrices.
    GradedRows,
    /// Uniform, with an infinity and a NaN in each matrix of the later half of the batch.
    NonFinite,
    /// Guards, since the routine must not read the operand.
    Unset,
    /// Guards, in an operand such as pivots or taus. It is dense whatever the options are, and does
    /// not count among the bytes that move.
    Auxiliary,
    /// Nothing, since the call leaves the operand out.
    Omitted,
}

/// How an operand is made. A uniform one holds guards instead if the operation only writes it.
#[derive(Clone, Copy)]
pub struct Generator {
    pub entries: Entries,
    /// Whether the operation takes the transpose of the stored matrix.
    pub transposes: bool,
    /// Whether the operation takes the conjugate of the stored matrix.
    pub conjugates: bool,
    /// For a banded or packed matrix, its format and the part that the format holds.
    compact: Option<(Format, Part)>,
    /// Whether the batch is given with two indices.
    pub is_nested: bool,
}

pub const UNIFORM: Generator = Generator::of(Entries::Uniform);
pub const UNSET: Generator = Generator::of(Entries::Unset);
pub const AUXILIARY: Generator = Generator::of(Entries::Auxiliary);
pub const OMITTED: Generator = Generator::of(Entries::Omitted);

impl Generator {
    pub const fn of(entries: Entries) -> Self {
        Self { entries, transposes: false, conjugates: false, compact: None, is_nested: false }
    }

    /// The generator of an input that this coefficient multiplies, so that zero leaves it unread.
    pub fn scaled_by(coefficient: c64) -> Self {
        if coefficient == c64::ZERO { UNSET } else { UNIFORM }
    }

    pub fn transposed(self, transposition: Transposition) -> Self {
        let transposes = self.transposes ^ (transposition != Transposition::None);
        Self { transposes, ..self.conjugated_if(transposition == Transposition::Adjoint) }
    }

    pub fn conjugated_if(self, condition: bool) -> Self {
        Self { conjugates: self.conjugates ^ condition, ..self }
    }

    /// The triangle that the operation finds the stored one in.
    pub fn orient(self, stored: Triangle) -> Triangle {
        if self.transposes { stored.opposite() } else { stored }
    }

    /// No view can transpose such storage, so the operation's own options must say what this does.
    pub fn compact(self, format: Format, part: Part) -> Self {
        Self { compact: Some((format, part)), ..self }
    }

    pub fn nested(self) -> Self {
        Self { is_nested: true, ..self }
    }
}

/// An operation's slot, with all that a workload adds to it.
#[derive(Clone, Copy)]
pub struct Spec {
    /// The slot's place in the signature.
    pub place: usize,
    pub slot: Slot,
    pub generator: Generator,
    pub scalar: ScalarType,
    pub count: usize,
    /// Whether a timed run passes the operand.
    pub is_timed: bool,
}

impl Spec {
    pub fn new(
        problem: &Problem,
        place: usize,
        slot: Slot,
        given: Option<Generator>,
        is_shared: bool,
    ) -> Self {
        let mut generator = given.unwrap_or(AUXILIARY);
        if slot.access == Access::Output && generator.entries == Entries::Uniform {
            generator.entries = Entries::Unset;
        }
        let (scalar, count) =
            (slot.scalar(problem.scalar), if is_shared { 1 } else { problem.count });
        Self { place, slot, generator, scalar, count, is_timed: given.is_some() }
    }

    pub fn is_written(&self) -> bool {
        self.slot.access != Access::Input
    }

    pub fn is_auxiliary(&self) -> bool {
        self.generator.entries == Entries::Auxiliary
    }

    pub fn has_entries(&self) -> bool {
        !matches!(self.generator.entries, Entries::Unset | Entries::Auxiliary)
    }

    fn is_view_transposed(&self) -> bool {
        self.generator.transposes && self.generator.compact.is_none()
    }

    /// What turns the stored array into the operand.
    pub fn orientation(&self) -> Orientation {
        let conjugation = Orientation::CONJUGATE.only_if(self.generator.conjugates);
        Orientation::TRANSPOSE.only_if(self.is_view_transposed()).then(conjugation)
    }

    /// The rows and the columns of the stored array.
    pub fn array_shape(&self, extents: Extents) -> [usize; 2] {
        let [rows, cols] = self.slot.stored_shape(extents);
        if self.is_view_transposed() { [cols, rows] } else { [rows, cols] }
    }

    /// The matrix that an array of this shape holds.
    pub fn stored_in(&self, [height, width]: [usize; 2]) -> Stored {
        let part = self.slot.stored_part();
        let part = if self.generator.transposes { part.transpose() } else { part };
        let (format, part) = self.generator.compact.unwrap_or((Format::Full(part), part));
        let (shape, bandwidths) = match format {
            Format::Full(_) => ([height, width], [height, width]),
            Format::Band { rows, above } => ([rows, width], [height - 1 - above, above]),
            Format::BandTriangle(_) => ([width; 2], [height - 1; 2]),
            Format::Packed(_) => ([(2 * height).isqrt(); 2], [height; 2]),
        };
        let bandwidths = match part {
            Part::Whole => bandwidths,
            Part::Triangle(Triangle::Lower) | Part::UnitTriangle(Triangle::Lower) => {
                [bandwidths[0], 0]
            }
            _ => [0, bandwidths[1]],
        };
        Stored { shape, bandwidths, format, part }
    }

    /// The least bytes that a routine must read and write of one matrix.
    pub fn traffic(&self, extents: Extents) -> f64 {
        let Stored { shape, bandwidths, part, .. } = self.stored_in(self.array_shape(extents));
        let ([rows, cols], [below, above]) = (shape.map(|own| own as f64), bandwidths);
        let elements = rows * if part == Part::Whole { cols } else { (cols + 1.0) / 2.0 };
        let passes = u8::from(self.has_entries()) + u8::from(self.is_written());
        let bytes = if self.is_auxiliary() { 0 } else { usize::from(passes) * self.scalar.size() };
        elements.min((below + above + 1) as f64 * cols) * bytes as f64
    }

    /// The layout that the options ask for, and the length of its buffer.
    pub fn layout(&self, problem: &Problem) -> Result<(Layout, usize)> {
        let (options, [rows, cols]) = (&problem.options, self.array_shape(problem.extents));
        // OpenCL has no addresses, so kernels take pivots and taus only from the start of a buffer.
        let (is_row_major, leading, step, offset) = match self.is_auxiliary() {
            true => (false, None, 1, 0),
            false => {
                let is_packed = matches!(self.generator.compact, Some((Format::Packed(_), _)));
                let leading = options.leading_dimension.filter(|_| !is_packed);
                (options.is_row_major, leading, options.step, GUARDS + options.offset)
            }
        };
        let (length, lines) = if is_row_major { (cols, rows) } else { (rows, cols) };
        let mut leading = leading.unwrap_or(length.max(1));
        if is_row_major && options.rhs.is_some() && leading > 0 {
            // A trace gives `ld` for the rows of A or of B. A multiple keeps the other's aligned alike.
            leading = length.max(1).next_multiple_of(leading);
        }
        if leading < length {
            return Err(Error::invalid(format!("ld={leading} is less than {length}")));
        }
        let distance = step.unsigned_abs();
        let factors = [distance, leading, lines.max(1), self.count.max(1)];
        let span = factors.into_iter().try_fold(1, usize::checked_mul);
        let span =
            span.filter(|span| *span < 1 << 58).ok_or_else(|| Error::invalid("it is too large"))?;

        let last = distance * (length.saturating_sub(1) + leading * lines.saturating_sub(1));
        let mut strides = [step, step * leading as isize];
        strides.rotate_left(usize::from(is_row_major));
        let layout = Layout::column_major(rows, cols)
            .with_strides(strides[0], strides[1])
            .with_batch(self.count, (distance * leading * lines) as isize)
            .with_offset(offset + if step < 0 { last } else { 0 });
        Ok((layout, offset + span + GUARDS))
    }
}

/// One matrix, and how its array holds it.
#[derive(Clone, Copy)]
pub struct Stored {
    pub shape: [usize; 2],
    /// The diagonals below and above the main one that a routine may touch.
    pub bandwidths: [usize; 2],
    pub format: Format,
    pub part: Part,
}

impl Stored {
    /// Whether an element within the bandwidths is stored. Those of a unit diagonal are not.
    pub fn holds(&self, row: usize, col: usize) -> bool {
        row != col || !matches!(self.part, Part::UnitTriangle(_))
    }

    /// The row and the column in the array of an element that it holds.
    pub fn locate(&self, row: usize, col: usize) -> [usize; 2] {
        match self.format {
            Format::Full(_) => [row, col],
            Format::Band { .. } | Format::BandTriangle(_) => [self.bandwidths[1] + row - col, col],
            Format::Packed(Triangle::Upper) => [row + col * (col + 1) / 2, 0],
            Format::Packed(Triangle::Lower) => [row + col * self.shape[0] - col * (col + 1) / 2, 0],
        }
    }
}
