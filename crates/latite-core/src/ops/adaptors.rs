//! Operations that are other operations with a changed signature.

use super::op::{Call, Op};
use super::signature::{Access, Dim, Extents, PerOperand, Signature, Slot};
use super::workload::Workload;
use crate::base::Result;
use crate::kernels::elementwise::assemble::expand_lower;
use crate::linalg::blas;
use crate::view::{Part, Scratch, View};

/// Implements what an adaptor leaves to the operation in its first field.
macro_rules! forward {
    () => {
        fn multiply_adds(&self, extents: [f64; 4]) -> f64 {
            self.0.multiply_adds(extents)
        }

        fn check(&self, extents: Extents) -> Result<()> {
            self.0.check(extents)
        }
    };
    (all but run) => {
        forward!();

        fn signature(&self) -> Signature {
            self.0.signature()
        }

        fn workload(&self, call: &Call) -> Option<Workload> {
            self.0.workload(call)
        }
    };
}
pub(super) use forward;

/// The signature with one dimension in the place of another.
fn substituted(mut signature: Signature, old: Dim, new: Dim) -> Signature {
    let dims = signature.slots.iter_mut().flat_map(|slot| &mut slot.shape);
    dims.filter(|dim| **dim == old).for_each(|dim| *dim = new);
    signature
}

/// A routine of level 2 that is one of level 3 with an extent of 1, as `gemv` is `gemm` with n = 1.
#[derive(Clone, Copy)]
pub struct WithVectors<O>(pub O, pub Dim);

impl<O: Op> Op for WithVectors<O> {
    fn signature(&self) -> Signature {
        let signature = substituted(self.0.signature(), self.1, Dim::ONE);
        let name = match signature.name {
            "gemm" if self.1 == Dim::K => "ger",
            "gemm" => "gemv",
            "symm" => "symv",
            "hemm" => "hemv",
            "trmm" => "trmv",
            "trsm" => "trsv",
            "syrk" => "syr",
            "herk" => "her",
            "syr2k" => "syr2",
            "her2k" => "her2",
            other => other,
        };
        Signature { name, ..signature }
    }

    fn multiply_adds(&self, mut extents: [f64; 4]) -> f64 {
        self.1.place().into_iter().for_each(|place| extents[place] = 1.0);
        self.0.multiply_adds(extents)
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        self.0.workload(call)
    }

    fn run(&self, call: &Call) -> Result<()> {
        self.0.run(call)
    }
}

/// An operation that updates one operand, and can take that operand's old value from elsewhere.
pub(super) trait FromSource: Op {
    /// Enqueues the work, with `source` standing for the old value of `target`.
    fn run_from(&self, source: View, target: View, call: &Call) -> Result<()> {
        blas::copy(source, target)?;
        self.run(call)
    }
}

/// The operation with its updated operand split into an input and, after it, a whole output.
#[derive(Clone, Copy)]
pub struct OutOfPlace<O>(pub O);

#[expect(private_bounds, reason = "these methods are private too")]
impl<O: FromSource> OutOfPlace<O> {
    fn updated(signature: &Signature) -> usize {
        let place = signature.slots.iter().position(|slot| slot.access == Access::Update);
        place.expect("the operation updates an operand")
    }

    /// Gives `action` the source, the target, and the call that the operation itself expects.
    fn split<T>(&self, call: &Call, action: impl FnOnce([View; 2], &Call) -> T) -> T {
        let place = Self::updated(&self.0.signature());
        let mut views = PerOperand::from_slice(call.views);
        let source = views.remove(place);
        action([source, views[place]], &Call { views: &views, ..*call })
    }
}

impl<O: FromSource> Op for OutOfPlace<O> {
    forward!();

    fn signature(&self) -> Signature {
        let mut signature = self.0.signature();
        let place = Self::updated(&signature);
        let slot = signature.slots[place];
        signature.slots[place] = Slot { access: Access::Input, may_be_shared: true, ..slot };
        let result = Slot { name: "the result", access: Access::Output, ..slot.part(Part::Whole) };
        signature.slots.insert(place + 1, result);
        // The input is still there to be read, even where the factors mean nothing after a failure.
        if place == 0 {
            signature.diagnosed = Some(slot.part);
            signature.factors = 1;
        }
        signature
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        self.split(call, |_, call| self.0.workload(call))
    }

    fn run(&self, call: &Call) -> Result<()> {
        self.split(call, |[source, target], call| self.0.run_from(source, target, call))
    }
}

/// An operation on a general matrix, for a Hermitian one of which only the lower triangle is read.
#[derive(Clone, Copy)]
pub struct OfHermitian<O>(pub O);

impl<O: Op> Op for OfHermitian<O> {
    forward!();

    fn signature(&self) -> Signature {
        let mut signature = substituted(self.0.signature(), Dim::N, Dim::M);
        signature.slots[0].part = Part::LOWER;
        signature
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        self.0.workload(call)
    }

    fn run(&self, call: &Call) -> Result<()> {
        let (lower, whole) = (call.views[0], Scratch::in_order_of(&call.views[0])?);
        let mut views = PerOperand::from_slice(call.views);
        views[0] = whole.view();
        expand_lower(lower, views[0], true)?;
        self.0.run(&Call { views: &views, ..*call })
    }
}

/// Runs `routine` on factors that it must not overwrite: on a copy, if `output` may be the same matrix.
pub(super) fn apart(
    factors: View,
    output: View,
    routine: impl FnOnce(View) -> Result<()>,
) -> Result<()> {
    if factors.memory != output.memory && factors.pages.or(output.pages).is_none() {
        return routine(factors);
    }
    let copy = Scratch::in_order_of(&factors)?.conjugated_as(&factors);
    blas::copy(factors, copy.view())?;
    routine(copy.view())
}
