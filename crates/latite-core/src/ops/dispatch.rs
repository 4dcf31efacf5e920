//! Validates a call, and takes it to its operation as strided views.

use latite_device::{Graph, Memory};

use super::op::{Call, Matrices, Op};
use super::signature::{Absence, Access, Binding, Extents, IS, PerOperand, Signature, Slot};
use super::{staging, workload};
use crate::base::{Error, ErrorKind, Result, during};
use crate::linalg::blas;
use crate::plan::Device;
use crate::trace;
use crate::view::{Array, Batch, Layout, Operand, Orientation, Part, Placement, Scratch, View};

/// Runs an operation on the operands that its signature lists. Optional ones at the end may be omitted.
///
/// This enqueues the work and returns, unless the operation says that it waits. Nothing is written
/// if the operands do not agree.
pub fn dispatch(op: &dyn Op, operands: &mut [Operand]) -> Result<()> {
    let Some(Operand { batch: Some(first), .. }) = operands.first() else {
        return run(op, operands);
    };
    let replay = |dry: &Device| {
        let moved = operands.iter().map(|Operand { batch, is_writable }| Operand {
            batch: batch.map(|own| own.on(dry)),
            is_writable: *is_writable,
        });
        run(op, &PerOperand::from_iter(moved))
    };
    first.device().prefetching(&replay, || run(op, operands))
}

fn run(op: &dyn Op, operands: &[Operand]) -> Result<()> {
    let signature = op.signature();
    during(signature.name, || {
        let mut batches = PerOperand::new();
        let binding = validate(&signature, operands, signature.slots.len(), &mut batches)?;
        if batches.iter().flatten().any(|batch| !matches!(batch.placement, Placement::Strided)) {
            let run = &mut |views: &[Option<View>], extents, matrices: Matrices| {
                run_strided(op, &signature, views, extents, matrices)
            };
            return staging::run(&signature, &batches, binding.count, &|own| op.check(own), run);
        }
        let mut views = PerOperand::new();
        batches.iter().for_each(|batch| views.push(batch.as_ref().map(|own| own.view)));
        let extents = signature.extents(views.iter().map(|view| view.as_ref().map(View::shape)))?;
        op.check(extents)?;
        let all = Matrices::Run { first: 0, count: binding.count };
        run_strided(op, &signature, &views, extents, all)
    })
}

/// Like [`dispatch`], but allocates and returns the outputs that follow the given operands.
pub fn evaluate<const RESULTS: usize>(
    op: &dyn Op,
    given: &mut [Operand],
) -> Result<[Array; RESULTS]> {
    let mut results = allocate(op, given, RESULTS)?;
    let operands =
        given.iter_mut().map(Operand::reborrow).chain(results.iter_mut().map(Array::operand));
    dispatch(op, &mut PerOperand::from_iter(operands))?;
    Ok(results.try_into().unwrap_or_else(|_| unreachable!("that many were allocated")))
}

/// Records what `call` dispatches to the device that it is given, with stand-ins for the operands'
/// memory. The graph keeps the parameters that this device has now.
///
/// There is none while calls are traced, since the trace would not count its replays.
pub fn record(
    device: &Device,
    operands: &[Memory],
    call: impl FnOnce(&Device, &[Memory]) -> Result<()>,
) -> Option<Graph> {
    let call = |queue, stand_ins: &[Memory]| call(&device.on(queue), stand_ins).is_ok();
    if trace::is_on() { None } else { device.queue().record(operands, call) }
}

/// Dispatches one step of another operation, whose outputs these views are or lie in.
pub(super) fn step<'a, const N: usize>(
    op: &dyn Op,
    views: [impl Into<Option<View<'a>>>; N],
) -> Result<()> {
    dispatch(op, &mut views.map(|view| view.into().map(Operand::writing).into()))
}

/// Adds each slot's oriented batch to `batches`, which is too large to return cheaply. The first
/// `required` slots must have one, unless they are optional.
#[inline]
fn validate<'a>(
    signature: &Signature,
    operands: &[Operand<'a>],
    required: usize,
    batches: &mut PerOperand<Option<Batch<'a>>>,
) -> Result<Binding> {
    if operands.len() > signature.slots.len() {
        return Err(Error::invalid(format!("it has only {} operands", signature.slots.len())));
    }
    for (place, slot) in signature.slots.iter().enumerate() {
        let Some(Operand { batch: Some(batch), is_writable }) = operands.get(place) else {
            if place < required && slot.absence == Absence::Refused && slot.is_used() {
                return Err(Error::invalid(format!("{} missing", slot.with_verb(IS))));
            }
            batches.push(None);
            continue;
        };
        if slot.access != Access::Input && !is_writable {
            return Err(Error::invalid(format!(
                "{} read-only, and must be writable",
                slot.with_verb(IS)
            )));
        }
        if let Some(Some(first)) = batches.first()
            && first.device() != batch.device()
        {
            let (first, second) = (first.device(), batch.device());
            let message =
                format!("the operands are on different queues, of {first} and of {second}");
            return Err(Error::new(ErrorKind::MixedDevices, message));
        }
        let is_plain = slot.orientation == Orientation::PLAIN && batch.list().is_none();
        batches.push(Some(if is_plain {
            *batch
        } else {
            batch.oriented(slot.orientation).simplified()?
        }));
    }
    let counted = batches.iter().map(|batch| batch.as_ref().map(|own| (own.scalar(), own.count())));
    let binding = signature.bind(counted)?;
    if binding.count == 0 {
        unstage_empty(signature, batches)?;
    }
    Ok(binding)
}

/// Makes the empty batches of a call strided, if a single first operand has results of its own.
///
/// Staging would run nothing for them, and that matrix must still be factored and judged.
#[cold]
fn unstage_empty(signature: &Signature, batches: &mut [Option<Batch>]) -> Result<()> {
    let is_own_result = |slot: &Slot| slot.follows_first && slot.access != Access::Input;
    if batches[0].is_none_or(|first| first.count() == 0)
        || !signature.slots.iter().any(is_own_result)
    {
        return Ok(());
    }
    // An empty list has no shape to disagree with.
    let shaped = batches.iter().map(|batch| batch.filter(|own| own.list().is_none()));
    let extents = signature.extents(shaped.map(|batch| batch.map(|own| own.shape())))?;
    for (slot, batch) in signature.slots.iter().zip(batches) {
        if let Some(empty) = batch.as_mut().filter(|own| own.count() == 0) {
            let [rows, cols] = slot.oriented_shape(extents);
            *empty = View { layout: Layout::dense(0, rows, cols), ..empty.view }.into();
        }
    }
    Ok(())
}

/// Room for the outputs that follow the given operands.
fn allocate(op: &dyn Op, given: &[Operand], count: usize) -> Result<Vec<Array>> {
    let signature = op.signature();
    let slots = &signature.slots[given.len()..][..count];
    assert!(slots.iter().all(|slot| slot.access == Access::Output && slot.part == Part::Whole));
    during(signature.name, || {
        let mut batches = PerOperand::new();
        let binding = validate(&signature, given, given.len(), &mut batches)?;
        let device = batches[0].expect("the first operand is required").device();
        let mixed = staging::Mixed::of(&signature, &batches, binding.count);
        let shapes = batches.iter().map(|batch| batch.map(|own| own.shape()));
        let extents = match &mixed {
            None => signature.extents(shapes).and_then(|own| op.check(own).map(|()| own))?,
            Some(mixed) => mixed.first_extents()?,
        };
        let allocate = |slot: &Slot| {
            let (scalar, count) = (slot.scalar(binding.scalar), binding.count_of(slot));
            let listed = mixed.as_ref().filter(|_| count > 1);
            match listed.map_or(Ok(None), |own| own.list_for(slot))? {
                Some(list) => Array::unset_mixed(device, scalar, list),
                // With no matrix to work on, a result that follows a single first operand is not written.
                None if binding.count == 0 => {
                    Array::zeros(device, scalar, count, slot.stored_shape(extents))
                }
                None => Array::unset(device, scalar, count, slot.stored_shape(extents)),
            }
        };
        slots.iter().map(allocate).collect()
    })
}

/// Runs the operation on strided views, with scratch in the place of those that its kernels cannot use.
fn run_strided(
    op: &dyn Op,
    signature: &Signature,
    given: &[Option<View>],
    extents: Extents,
    matrices: Matrices,
) -> Result<()> {
    let first = given[0].expect("the first operand is required");
    let factors = given[signature.factors].unwrap_or(first);
    let mut stand_ins = PerOperand::new();
    let mut views = PerOperand::new();
    for (place, (slot, view)) in signature.slots.iter().zip(given).enumerate() {
        let view = match *view {
            Some(view) if !slot.is_packed => view,
            Some(view) if let Some(packed) = packed_like(slot, view, &factors) => packed,
            _ => {
                let count = if slot.follows_first { first.count() } else { matrices.count() };
                let [rows, cols] = slot.oriented_shape(extents);
                let layout = Layout::dense(view.map_or(count, |own| own.count()), rows, 0);
                let empty =
                    View { scalar: slot.scalar(first.scalar), layout, ..first }.unconjugated();
                if view.is_some() || slot.absence == Absence::Scratch {
                    stand_ins
                        .push((place, Scratch::like(&empty, rows, cols)?.conjugated_as(&factors)));
                }
                empty
            }
        };
        views.push(view);
    }
    for (place, stand_in) in &stand_ins {
        views[*place] = stand_in.view();
        if let Some(view) =
            given[*place].filter(|_| signature.slots[*place].access != Access::Output)
        {
            blas::copy(view, stand_in.view())?;
        }
    }

    let call = Call { views: &views, matrices };
    workload::note(&first, || op.workload(&call));
    op.run(&call)?;

    stand_ins.iter().try_for_each(|(place, stand_in)| match given[*place] {
        Some(view) if signature.slots[*place].access != Access::Input => {
            blas::copy(stand_in.view(), view)
        }
        _ => Ok(()),
    })
}

/// The view as kernels take pivots, taus and results, if the caller's memory is laid out so.
fn packed_like<'a>(slot: &Slot, view: View<'a>, factors: &View) -> Option<View<'a>> {
    // Taus are stored as the factors are, so they must be conjugated with them.
    let conjugates_alike = !slot.follows_first
        || view.is_conjugated == (factors.is_conjugated && view.scalar.is_complex());
    // A pair of integers may be written as one index of 64 bits.
    let alignment = if view.rows() == 2 { size_of::<u64>() } else { 1 };
    view.packed().filter(|packed| conjugates_alike && packed.memory.0.is_multiple_of(alignment))
}
