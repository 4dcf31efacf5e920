//! Runs an operation on batches that kernels cannot read: arrays of pointers, several indices and
//! mixed sizes.
//!
//! The batch is cut into chunks. Each is gathered into dense scratch, goes through the operation as any
//! other batch does, and is scattered back. So one mechanism serves every routine, size and device.
//!
//! With mixed sizes, the matrices of a chunk have one size. Where the operation allows it, near sizes
//! are padded to one: with zeros, and a matrix that is factored goes on as the identity.

mod classes;
mod mixed;

use latite_tune::Bucket;

use super::op::Matrices;
use super::signature::{Access, Dim, Extents, Padding, PerOperand, Signature, Slot};
use super::workload::{self, Workload};
use crate::base::{Result, ScalarType};
use crate::kernels::gather::{Fill, Move, Places, Way};
use crate::view::{Axis, Batch, Orientation, Placement, Scratch, View};
pub use classes::Staging;
use classes::{Key, Parameters};
pub(super) use mixed::Mixed;
use mixed::Table;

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
    let parameters = parameters(batches, count)?;
    let Some(mixed) = Mixed::of(signature, batches, count) else {
        let extents =
            signature.extents(batches.iter().map(|batch| batch.map(|own| own.shape())))?;
        check(extents)?;
        let copied =
            batches.iter().flatten().filter(|batch| !matches!(batch.placement, Placement::Strided));
        let bytes = copied.map(|batch| {
            batch.shape().into_iter().fold(batch.scalar().size(), usize::saturating_mul)
        });
        let size = (parameters.chunk_bytes / bytes.fold(1, usize::saturating_add)).max(1);
        // Even beside an empty batch, a single matrix is still to be factored.
        return (0..count.max(1)).step_by(size).try_for_each(|first| {
            let matrices = Matrices::Run { first, count: size.min(count - first) };
            let is_last = first + size >= count;
            Chunk { matrices, extents, first, tables: &[], is_padded: false, is_last }
                .run(signature, batches, run)
        });
    };
    let plan = mixed.plan(parameters)?;
    plan.parts.iter().try_for_each(|part| check(part.extents))?;
    plan.parts.iter().try_for_each(|part| {
        let chunk = Chunk {
            matrices: Matrices::Chosen(&plan.order[part.places.clone()]),
            extents: part.extents,
            first: part.places.start,
            tables: &plan.tables,
            is_padded: plan.is_padded,
            is_last: part.places.end == count,
        };
        chunk.run(signature, batches, run)
    })
}

fn parameters(batches: &[Option<Batch>], count: usize) -> Result<Parameters> {
    let first = batches[0].expect("the first operand is required");
    let largest = batches.iter().flatten().flat_map(Batch::shape).fold(0, usize::max);
    let key =
        Key { scalar: first.scalar(), largest: Bucket::of(largest), count: Bucket::of(count) };
    first.device().parameters::<Staging>(key)
}

/// Some matrices of a call, which run as one strided batch.
struct Chunk<'a> {
    matrices: Matrices<'a>,
    extents: Extents,
    /// The place of the first matrix in the batch, or in the tables if there are any.
    first: usize,
    /// With mixed sizes, one for each operand that has a matrix for each of the call's.
    tables: &'a [Option<Table>],
    is_padded: bool,
    is_last: bool,
}

impl Chunk<'_> {
    fn run(&self, signature: &Signature, batches: &[Option<Batch>], run: &mut Run) -> Result<()> {
        let mut copies = PerOperand::new();
        let mut views = PerOperand::new();
        for (place, (slot, batch)) in signature.slots.iter().zip(batches).enumerate() {
            views.push(batch.and_then(|batch| self.in_place(slot, batch)));
            if let (Some(batch), None) = (batch, views[place]) {
                copies.push((place, Staged::new(self, place, slot, *batch)?));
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
    fn in_place<'b>(&self, slot: &Slot, batch: Batch<'b>) -> Option<View<'b>> {
        match self.matrices {
            _ if batch.count() == 1 => {
                batch.as_view(0..1).filter(|_| self.is_last || slot.access != Access::Update)
            }
            Matrices::Run { first, count } => batch.as_view(first..first + count),
            Matrices::Chosen(&[matrix]) => batch.as_view(matrix..matrix + 1),
            Matrices::Chosen(_) => None,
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
