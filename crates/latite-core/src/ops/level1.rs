//! BLAS of level 1, and the routines that copy and fill matrices.

use super::prelude::*;
use crate::kernels::elementwise::assemble::Assembly;
use crate::kernels::elementwise::copy;
use crate::kernels::elementwise::map::{Mapping, Operation};
use crate::kernels::reduce::measure::Measure;
use crate::kernels::reduce::vector;
use crate::view::{Scratch, View};

/// An output that β scales, which is not read if that is zero.
pub(super) fn scaled_by(beta: c64, name: &'static str, shape: [Dim; 2]) -> Slot {
    Slot::new(if beta == c64::ZERO { Access::Output } else { Access::Update }, name, shape)
}

/// B = α·A, between any two layouts. The operands are A and B.
#[derive(Clone, Copy)]
pub struct Lacpy {
    /// With 1, the matrices may be of integers.
    pub alpha: c64,
}

impl Lacpy {
    /// B = A.
    pub const PLAIN: Self = Self { alpha: c64::ONE };
}

impl Op for Lacpy {
    fn signature(&self) -> Signature {
        let types = if self.alpha == c64::ONE { Types::Any } else { Types::Blas };
        let slots = [Slot::input("the source", [M, N]), Slot::output("the target", [M, N])];
        Signature::new("lacpy", types, slots).paddable()
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        let [a, b] = call.operands();
        if b.scalar == ScalarType::I32 {
            return None;
        }
        if b.count() == 1 && b.rows().min(b.cols()) == 1 {
            // A vector is copied by the kernel of level 1, to which the source's stride matters.
            let is_aligned = Mapping::new(Operation::Scale(self.alpha), a, b).is_aligned();
            return Some(Workload::on_vectors("axpy", &b, [b.layout.elements(), 1], is_aligned));
        }
        Some(Workload::new("lacpy", &b.shape(), &b).transposed_like(&[a], b))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, b] = call.operands();
        copy::run(self.alpha, a.paired_with(&b), b)
    }
}

/// Waits, and returns the diagonals. Their copy is a step of its own, so that a trace has it.
pub(super) fn read_diagonals(a: View) -> Result<Vec<c64>> {
    let dense = Scratch::like(&a, a.diagonal().rows(), 1)?;
    step(&Lacpy::PLAIN, [a.diagonal(), dense.view()].map(Some))?;
    dense.view().to_c64()
}

/// A = I, of any shape. The operand is A.
#[derive(Clone, Copy)]
pub struct Identity;

impl Op for Identity {
    fn signature(&self) -> Signature {
        Signature::lapack("laset", [Slot::output("A", [M, N])]).paddable()
    }

    fn run(&self, call: &Call) -> Result<()> {
        Assembly::identity(call.views[0]).run()
    }
}

/// A routine that works element by element, on vectors or matrices.
#[derive(Clone, Copy)]
pub enum Elementwise {
    /// Y += α·X. The operands are X and Y.
    Axpy(c64),
    /// X = α·X. The operand is X.
    Scal(c64),
    /// Exchanges X and Y, which are the operands.
    Swap,
    /// Multiplies each pair (x, y) by a 2×2 matrix, which is given by rows. The operands are X and Y.
    Rot([[c64; 2]; 2]),
    /// Z = α·X∘Y + β·Z, for this α and β. The operands are X, Y and Z.
    Hadamard(c64, c64),
}

impl Elementwise {
    /// The plane rotation with this cosine and sine.
    pub fn rotation(cosine: c64, sine: c64) -> Self {
        Self::Rot([[cosine, sine], [-sine.conj(), cosine]])
    }

    fn mapping<'a>(self, call: &Call<'a>) -> Mapping<'a> {
        let output = call.views[call.views.len() - 1];
        let operation = match self {
            Self::Axpy(alpha) => Operation::Add(alpha),
            Self::Scal(alpha) => Operation::Multiply(alpha),
            Self::Swap => Operation::Swap,
            Self::Rot(matrix) => Operation::Transform(matrix),
            Self::Hadamard(alpha, beta) => {
                Operation::Hadamard(alpha, call.views[1].paired_with(&output), beta)
            }
        };
        Mapping::new(operation, call.views[0].paired_with(&output), output)
    }
}

impl Op for Elementwise {
    fn signature(&self) -> Signature {
        let [x, y] = ["X", "Y"].map(|name| Slot::input(name, [M, N]));
        let updated = |slot: Slot| Slot::update(slot.name, slot.shape);
        match *self {
            Self::Axpy(_) => Signature::blas("axpy", [x, updated(y)]),
            Self::Scal(_) => Signature::blas("scal", [updated(x)]),
            Self::Swap => Signature::blas("swap", [x, y].map(updated)),
            Self::Rot(_) => Signature::blas("rot", [x, y].map(updated)),
            Self::Hadamard(_, beta) => Signature::blas("had", [x, y, scaled_by(beta, "Z", [M, N])]),
        }
        .paddable()
    }

    fn multiply_adds(&self, [m, n, ..]: [f64; 4]) -> f64 {
        let each = match self {
            Self::Swap => 0.0,
            Self::Scal(_) => 0.5,
            Self::Axpy(_) => 1.0,
            Self::Hadamard(..) => 2.0,
            Self::Rot(_) => 3.0,
        };
        each * m * n
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        let (output, is_aligned) = (call.views.last()?, self.mapping(call).is_aligned());
        let extents = [output.layout.elements(), 1];
        Some(Workload::on_vectors(self.signature().name, output, extents, is_aligned))
    }

    fn run(&self, call: &Call) -> Result<()> {
        if matches!(self, Self::Axpy(c64::ZERO)) || call.views.iter().any(|view| view.is_empty()) {
            return Ok(());
        }
        self.mapping(call).run()
    }
}

/// Reduces each vector to a number or an index. The operands are x, for a dot product y, and the results.
///
/// An index is a column of two integers: see [`Reduce::indices`].
#[derive(Clone, Copy)]
pub struct Reduce(pub Measure);

impl Reduce {
    /// The index, counted from 0, that each pair of integers stands for. An empty vector has none.
    pub fn indices(integers: &[i32]) -> impl ExactSizeIterator<Item = Option<usize>> {
        let pairs = integers.as_chunks::<2>().0.iter();
        // The kernels write an index that no vector could have.
        pairs.map(|pair| Some(bytemuck::cast(*pair)).filter(|index| *index < 1 << 62))
    }
}

impl Op for Reduce {
    fn signature(&self) -> Signature {
        let [x, y] = ["x", "y"].map(|name| Slot::input(name, [M, Dim::ONE]));
        let result = Slot::output("the result", [Dim::ONE; 2]).packed();
        let index = Slot { shape: [Dim::Fixed(2), Dim::ONE], ..result.integer() };
        let name = self.0.name();
        match self.0 {
            Measure::Dot => Signature::blas(name, [x, y, result]).paddable(),
            Measure::Sum => Signature::blas(name, [x, result]).paddable(),
            Measure::AbsoluteSum | Measure::Norm => {
                Signature::blas(name, [x, result.real()]).paddable()
            }
            _ => Signature::blas(name, [x, index]),
        }
    }

    fn multiply_adds(&self, [m, ..]: [f64; 4]) -> f64 {
        m
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        let (result, vectors) = call.views.split_last()?;
        let is_aligned = vectors.iter().all(|own| vector::is_aligned(own.paired_with(result)));
        let extents = [vectors[0].rows(), result.count()];
        Some(Workload::on_vectors(self.0.name(), &vectors[0], extents, is_aligned))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let (&result, vectors) = call.views.split_last().expect("the results come last");
        if result.count() == 0 {
            return Ok(());
        }
        // The kernel writes values as they are stored, so conjugate results need conjugate vectors.
        let [x, y] = [vectors[0], vectors[vectors.len() - 1]]
            .map(|own| own.paired_with(&result).conjugate_if(result.is_conjugated));
        // SAFETY: the results are packed, with one of the measure's type for each vector.
        unsafe { vector::run(self.0, x, y, result.memory) }
    }
}
