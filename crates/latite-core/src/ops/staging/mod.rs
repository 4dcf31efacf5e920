//! Runs an operation on batches that are not strided: arrays of pointers, several indices and mixed
//! sizes.
//!
//! The batch is cut into chunks, each of which goes through the operation as a strided batch does. On
//! CUDA, matrices that share a layout stay where they are, as a [paged](View::paged) view. Others are
//! gathered into dense scratch and scattered back. So every routine takes every kind of batch.
//!
//! With mixed sizes, the matrices of a chunk have one size, and chunks overlap. Where the operation
//! allows it, near sizes are padded to one: with zeros, and a matrix that is factored goes on as the
//! identity.

mod classes;
mod mixed;
mod paging;

use std::ops::Range;

use latite_device::Memory;
use latite_tune::Bucket;

use super::op::Matrices;
use super::signature::{Access, Dim, Extents, Padding, PerOperand, Signature, Slot};
use super::workload::{self, Workload};
use crate::base::{Result, ScalarType};
use crate::kernels::gather::{Fill, Move, Places, Way};
use crate::plan::{Device, Variant};
use crate::view::{Axis, Batch, Orientation, Placement, Scratch, View};
pub use classes::Staging;
use classes::{Key, Parameters};
pub(super) use mixed::Mixed;
use mixed::{Part, Table};
pub use paging::Paging;

/// The chunks that may overlap. CUDA has this many hardware queues unless it is told otherwise.
const MAX_QUEUES: usize = 8;
/// The chunks that overlap hold at most this share of the device's memory.
const OVERLAPPING_SHARE: f64 = 1.0 / 32.0;
/// Up to this many chunks, each size is worth its own kernel.
const MAX_EXACT_CHUNKS: usize = 8;

/// The operation, on a strided view of each operand that is given.
pub(super) type Run<'r> = dyn FnMut(&[Option<View>], Extents, Matrices) -> Result<()> + 'r;

/// Stages a call of `count` matrices, whose operands are oriented and agree in all but their shapes.
pub(super) fn run(
    signature: &Signature,
    batches: &[Option<Batch>],
    count: usize,
    check: &dyn Fn(Extents) -> Result<()>,
    run: &mut Run,
) -> Result<()> {
    let first = batches[0].expect("the first operand is required");
    let (device, (parameters, may_page)) = (first.device(), parameters(first, batches, count)?);
    let Some(mixed) = Mixed::of(signature, batches, count) else {
        let extents =
            signature.extents(batches.iter().map(|batch| batch.map(|own| own.shape())))?;
        check(extents)?;
        let given =
            signature.slots.iter().zip(batches).filter_map(|(slot, own)| Some((slot, (*own)?)));
        let is_paged = |(slot, batch): &(&Slot, Batch)| {
            may_page && slot.may_be_paged() && batch.paged().is_some()
        };
        let variant =
            if given.clone().any(|own| is_paged(&own)) { Variant::Paged } else { Variant::Strided };
        let copied =
            given.filter(|own| !is_paged(own) && !matches!(own.1.placement, Placement::Strided));
        let bytes = copied.map(|(_, batch)| {
            batch.shape().into_iter().fold(batch.scalar().size(), usize::saturating_mul)
        });
        let size = (parameters.chunk_bytes / bytes.fold(1, usize::saturating_add)).max(1);
        // Even beside an empty batch, a single matrix is still to be factored.
        return (0..count.max(1)).step_by(size).try_for_each(|first| {
            let matrices = Matrices::Run { first, count: size.min(count - first) };
            let is_last = first + size >= count;
            Chunk { matrices, extents, first, tables: &[], variant, is_padded: false, is_last }
                .run(device, signature, batches, run)
        });
    };
    let plan = mixed.plan(parameters, may_page)?;
    plan.parts.iter().try_for_each(|part| check(part.extents))?;
    let paged = if plan.parts.len() > MAX_EXACT_CHUNKS { Variant::Mixed } else { Variant::Paged };
    // The largest sizes take the longest, and so start first.
    let parts = plan.parts.iter().rev().map(|part| (part, part.bytes));
    device.spread(queues_for(device, signature, batches, &plan.parts), parts, |device, part| {
        let chunk = Chunk {
            matrices: Matrices::Chosen(&plan.order[part.places.clone()]),
            extents: part.extents,
            first: part.places.start,
            tables: &plan.tables,
            variant: if part.is_paged { paged } else { Variant::Strided },
            is_padded: plan.is_padded,
            is_last: part.places.start == 0,
        };
        chunk.run(device, signature, batches, run)
    })
}

/// How many of the parts may run at once.
fn queues_for(
    device: &Device,
    signature: &Signature,
    batches: &[Option<Batch>],
    parts: &[Part],
) -> usize {
    let writes_shared = |(slot, batch): (&Slot, &Option<Batch>)| {
        slot.access != Access::Input && batch.is_some_and(|own| own.count() == 1)
    };
    if signature.slots.iter().zip(batches).any(writes_shared) {
        return 1;
    }
    let memory = device.info().memory_bytes;
    let largest = parts.iter().map(|part| part.bytes).fold(1.0, f64::max);
    ((OVERLAPPING_SHARE * memory as f64 / largest) as usize).clamp(1, MAX_QUEUES)
}

/// The parameters of staging, and whether batches may be paged.
fn parameters(first: Batch, batches: &[Option<Batch>], count: usize) -> Result<(Parameters, bool)> {
    let largest = batches.iter().flatten().flat_map(Batch::shape).fold(0, usize::max);
    let (device, scalar, [largest, count]) =
        (first.device(), first.scalar(), [largest, count].map(Bucket::of));
    let paging = device.parameters::<Paging>(Paging { scalar, largest, count })?;
    Ok((device.parameters::<Staging>(Key { scalar, largest, count })?, paging.enabled))
}

/// Some matrices of a call, which run as one strided batch.
struct Chunk<'a> {
    matrices: Matrices<'a>,
    extents: Extents,
    /// The place of the first matrix in the batch, or in the tables if there are any.
    first: usize,
    /// With mixed sizes, one for each operand that has a matrix for each of the call's.
    tables: &'a [Option<Table>],
    /// Unless this is `Strided`, each operand that can be is paged.
    variant: Variant,
    is_padded: bool,
    is_last: bool,
}

impl Chunk<'_> {
    fn run(
        &self,
        device: &Device,
        signature: &Signature,
        batches: &[Option<Batch>],
        run: &mut Run,
    ) -> Result<()> {
        let working = device.with_variant(self.variant);
        let mut copies = PerOperand::new();
        let mut views = PerOperand::new();
        for (place, (slot, batch)) in signature.slots.iter().zip(batches).enumerate() {
            let batch = batch.map(|own| own.on(&working));
            views.push(batch.and_then(|batch| self.in_place(place, slot, batch)));
            if let (Some(batch), None) = (batch, views[place]) {
                copies.push((place, Staged::new(self, place, slot, batch)?));
            }
        }
        for (place, copy) in &copies {
            views[*place] = Some(copy.scratch.view());
            if copy.slot.access != Access::Output {
                copy.transfer(self, Way::Inwards)?;
            }
        }
        run(&views, self.extents, self.matrices)?;
        // A matrix that every chunk shares must stay as it was until the last of them.
        let is_due = |copy: &&Staged| {
            copy.slot.access != Access::Input && (self.is_last || copy.batch.count() > 1)
        };
        copies
            .iter()
            .map(|(_, copy)| copy)
            .filter(is_due)
            .try_for_each(|copy| copy.transfer(self, Way::Outwards))
    }

    /// An operand's matrices where they lie, if kernels can work on them there.
    fn in_place<'b>(&self, place: usize, slot: &Slot, batch: Batch<'b>) -> Option<View<'b>> {
        let is_paged = self.variant != Variant::Strided && slot.may_be_paged();
        let range = |range: Range<usize>| {
            let paged = batch.paged().filter(|_| is_paged).map(|all| all.matrices(range.clone()));
            paged.or_else(|| batch.as_view(range))
        };
        match self.matrices {
            _ if batch.count() == 1 => {
                range(0..1).filter(|_| self.is_last || slot.access != Access::Update)
            }
            Matrices::Run { first, count } => range(first..first + count),
            Matrices::Chosen(&[matrix]) => range(matrix..matrix + 1),
            Matrices::Chosen(matrices) => {
                let table = self.tables[place].as_ref()?.pages.as_ref().filter(|_| is_paged)?;
                let Memory(start) = table.per_matrix().memory;
                let own = Memory(start + self.first * size_of::<isize>());
                Some(batch.pattern(matrices[0], matrices.len()).paged(own))
            }
        }
    }
}

/// A dense copy of one operand's matrices in a chunk.
struct Staged<'a> {
    slot: &'a Slot,
    batch: Batch<'a>,
    table: Option<&'a Table>,
    /// Whether the copy is stored by rows, because the operand mostly is.
    is_by_rows: bool,
    scratch: Scratch<'a>,
}

impl<'a> Staged<'a> {
    fn new(chunk: &Chunk<'a>, place: usize, slot: &'a Slot, batch: Batch<'a>) -> Result<Self> {
        let count = if batch.count() == 1 { 1 } else { chunk.matrices.count() };
        let table = chunk.tables.get(place).and_then(Option::as_ref).filter(|_| count > 1);
        let is_by_rows = table.map_or(is_by_rows(slot, &batch.view), |table| table.is_by_rows);
        let scratch =
            Scratch::ordered(&batch.view, count, slot.oriented_shape(chunk.extents), is_by_rows)?;
        Ok(Self { slot, batch, table, is_by_rows, scratch: scratch.conjugated_as(&batch.view) })
    }

    fn transfer(&self, chunk: &Chunk, way: Way) -> Result<()> {
        let Self { slot, batch, is_by_rows, .. } = *self;
        let [stored, dense] = [batch.view, self.scratch.view()]
            .map(|view| Orientation::TRANSPOSE.only_if(is_by_rows).of(view));
        let index = if batch.count() == 1 { 0 } else { chunk.matrices.index(0) };
        let only_axis = [Axis { extent: batch.count(), stride: stored.layout.batch_stride }];
        let (places, first) = match (self.table, batch.placement) {
            (Some(table), _) => (Places::Table(table.members.per_matrix()), chunk.first),
            (None, Placement::Nested(axes)) => (Places::Axes(axes), index),
            (None, Placement::Pointers) => (Places::Axes(&[]), index),
            (None, Placement::Strided) => (Places::Axes(&only_axis), index),
            (None, Placement::Mixed { .. }) => {
                unreachable!("a lone member of a list is used in place")
            }
        };
        let (fill, first_pivot) = match slot.padding {
            Padding::Identity if chunk.is_padded => (Fill::Identity, 0),
            Padding::Pivots(base) if chunk.is_padded => (Fill::Pivots, base),
            _ => (Fill::Zero, 0),
        };
        if self.table.is_none() && dense.scalar != ScalarType::I32 {
            workload::note(&dense, || Some(Workload::new("gather", &dense.shape(), &dense)));
        }
        let has_pointers = matches!(batch.placement, Placement::Pointers);
        let part = if is_by_rows { slot.part.transpose() } else { slot.part };
        Move { stored, places, has_pointers, first, dense, part, fill, first_pivot }.run(way)
    }
}

/// Whether a copy of this matrix is best stored by rows. A column of pivots or taus never is.
fn is_by_rows(slot: &Slot, matrix: &View) -> bool {
    slot.shape[1] != Dim::ONE && matrix.layout.runs_along_rows()
}
