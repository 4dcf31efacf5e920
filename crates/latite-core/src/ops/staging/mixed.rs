//! Checks the matrices of a call with mixed sizes, sorts them into classes, and makes the tables that
//! the kernel reads. A list remembers all of that.

use std::ops::Range;
use std::sync::Arc;

use super::classes::{Parameters, Rounding};
use super::is_by_rows;
use crate::base::{Result, ScalarType, host_collect, host_with_capacity};
use crate::kernels::gather::Member;
use crate::ops::signature::{Dim, Extents, Padding, Signature, Slot};
use crate::plan::Device;
use crate::view::{Axis, Batch, Layout, List, Orientation, PerMatrixBuffer, Placement, View};

/// A call of which some operand is a list.
pub struct Mixed<'a> {
    signature: &'a Signature,
    batches: &'a [Option<Batch<'a>>],
    count: usize,
    /// The first list among the operands, which remembers what is derived from the call.
    list: &'a List,
}

/// All that is known of one operand, apart from its memory.
#[derive(PartialEq)]
struct Premise {
    shape: [Dim; 2],
    padding: Padding,
    scalar: ScalarType,
    layout: Layout,
    list: Option<(u64, Orientation)>,
    axes: Vec<Axis>,
    has_pointers: bool,
}

pub struct Plan {
    /// The index of each matrix of the call, class after class. The tables follow this order.
    pub order: Vec<usize>,
    pub parts: Vec<Part>,
    pub tables: Vec<Option<Table>>,
    pub is_padded: bool,
}

/// Matrices of one class that are worked on together. A single one is not padded.
pub struct Part {
    pub places: Range<usize>,
    pub extents: Extents,
    /// The bytes of all its operands.
    pub bytes: f64,
    /// Whether each operand's matrices differ only in their offsets, so that kernels read them in place.
    pub is_paged: bool,
}

/// Where each matrix of one operand lies.
pub struct Table {
    pub members: PerMatrixBuffer,
    /// The table of its [paged](View::paged) view, if it has one.
    pub pages: Option<PerMatrixBuffer>,
    /// Whether it describes the transposes, because most of the operand is stored by rows.
    pub is_by_rows: bool,
}

impl<'a> Mixed<'a> {
    pub fn of(
        signature: &'a Signature,
        batches: &'a [Option<Batch<'a>>],
        count: usize,
    ) -> Option<Self> {
        let list = batches.iter().flatten().find_map(Batch::list)?;
        Some(Self { signature, batches, count, list })
    }

    /// The extents of the first matrix, or of none if there are no matrices.
    pub fn first_extents(&self) -> Result<Extents> {
        if self.count == 0 { Ok(Extents::default()) } else { self.extents_of(0) }
    }

    /// The list for a result in new memory, unless its shape is the same in every call.
    pub fn list_for(&self, slot: &Slot) -> Result<Option<Arc<List>>> {
        if slot.shape.iter().all(|dim| matches!(dim, Dim::Fixed(_))) {
            return Ok(None);
        }
        let make = || {
            List::packed(self.all_extents()?.into_iter().map(|own| slot.stored_shape(own).into()))
        };
        self.list.remember((self.premises(), slot.shape, slot.orientation), make).map(Some)
    }

    pub(super) fn plan(&self, parameters: Parameters, may_page: bool) -> Result<Arc<Plan>> {
        let device: Device = self.operands().next().expect("one is a list").1.device().clone();
        let key = (device, parameters, may_page, self.signature.is_paddable, self.premises());
        self.list.remember(key, || self.new_plan(parameters, may_page))
    }

    fn operands(&self) -> impl Iterator<Item = (&'a Slot, Batch<'a>)> + Clone {
        let all = self.signature.slots.iter().zip(self.batches);
        all.filter_map(|(slot, batch)| Some((slot, (*batch)?)))
    }

    fn premises(&self) -> Vec<Option<Premise>> {
        let premise = |(slot, batch): (&Slot, &Option<Batch>)| {
            let Batch { view, placement } = (*batch)?;
            let (list, axes) = match placement {
                Placement::Mixed { list, orientation, .. } => {
                    (Some((list.id, orientation)), Vec::new())
                }
                Placement::Nested(axes) => (None, axes.to_vec()),
                Placement::Strided | Placement::Pointers => (None, Vec::new()),
            };
            Some(Premise {
                shape: slot.shape,
                padding: slot.padding,
                scalar: view.scalar,
                layout: view.layout,
                list,
                axes,
                has_pointers: matches!(placement, Placement::Pointers),
            })
        };
        self.signature.slots.iter().zip(self.batches).map(premise).collect()
    }

    fn extents_of(&self, matrix: usize) -> Result<Extents> {
        let shapes = self.batches.iter().map(|batch| batch.map(|own| own.shape_of(matrix)));
        self.signature.extents(shapes).map_err(|error| error.of(format!("matrix {matrix}")))
    }

    fn all_extents(&self) -> Result<Vec<Extents>> {
        let mut all = host_with_capacity(self.count)?;
        for matrix in 0..self.count {
            all.push(self.extents_of(matrix)?);
        }
        Ok(all)
    }

    fn new_plan(
        &self,
        Parameters { class_cost, chunk_bytes }: Parameters,
        may_page: bool,
    ) -> Result<Plan> {
        let copied = self.operands().filter(|(_, batch)| batch.count() > 1);
        let total = |class: Extents, weight: fn(&Batch) -> usize| -> f64 {
            let size = |(slot, batch): (&Slot, Batch)| {
                slot.oriented_shape(class).map(|extent| extent as f64).iter().product::<f64>()
                    * weight(&batch) as f64
            };
            copied.clone().map(size).sum()
        };
        let all = self.all_extents()?;
        let is_padded =
            self.signature.is_paddable && all.iter().all(|own| self.is_square_where_regular(*own));
        let rounding = match is_padded {
            true => Rounding::choose(&all, class_cost, may_page, |class| total(class, |_| 1))?,
            false => Rounding::EXACT,
        };
        let mut sorted =
            host_collect(all.iter().map(|own| rounding.class(*own)).zip(0..self.count))?;
        sorted.sort_unstable();
        let order = host_collect(sorted.iter().map(|(_, matrix)| *matrix))?;

        let mut placed = 0;
        let parts = sorted.chunk_by(|first, second| first.0 == second.0).flat_map(|alike| {
            let (class, start, end) = (alike[0].0, placed, placed + alike.len());
            placed = end;
            let bytes = total(class, |batch| batch.scalar().size()).max(1.0);
            let fitting = chunk_bytes as f64 / bytes;
            let size = alike.len().div_ceil(alike.len().div_ceil((fitting as usize).max(1)));
            let (all, order) = (&all, &order);
            (start..end).step_by(size).map(move |first| {
                let places = first..end.min(first + size);
                let matrices = &order[places.clone()];
                let extents = if let [alone] = matrices { all[*alone] } else { class };
                let is_paged = may_page
                    && matrices.len() > 1
                    && matrices.iter().all(|matrix| all[*matrix] == extents)
                    && self.are_laid_out_alike(matrices);
                Part { extents, bytes: bytes * matrices.len() as f64, is_paged, places }
            })
        });
        let parts = host_collect(parts)?;
        drop((all, sorted));
        let has_pages = parts.iter().any(|part| part.is_paged);
        let table = |(slot, batch): (&Slot, &Option<Batch>)| {
            batch
                .filter(|own| own.count() > 1)
                .map(|own| Table::new(slot, own, &order, has_pages))
                .transpose()
        };
        let tables =
            self.signature.slots.iter().zip(self.batches).map(table).collect::<Result<_>>()?;
        Ok(Plan { order, parts, tables, is_padded })
    }

    fn are_laid_out_alike(&self, matrices: &[usize]) -> bool {
        self.operands().filter(|(slot, _)| slot.may_be_paged()).all(|(_, batch)| {
            let first = batch.pattern(matrices[0], matrices.len());
            let is_alike =
                |matrix: &usize| batch.pattern(*matrix, matrices.len()).layout == first.layout;
            first.fits_in_pages() && matrices.iter().all(is_alike)
        })
    }

    /// Only a square matrix can go on as the identity.
    fn is_square_where_regular(&self, extents: Extents) -> bool {
        let regular = self.operands().filter(|(slot, _)| slot.padding == Padding::Identity);
        regular.map(|(slot, _)| slot.oriented_shape(extents)).all(|[rows, cols]| rows == cols)
    }
}

impl Table {
    fn new(slot: &Slot, batch: Batch, order: &[usize], has_pages: bool) -> Result<Self> {
        let members = order.iter().map(|&matrix| (matrix, batch.member(matrix)));
        let vote = |(_, member)| if is_by_rows(slot, &member) { 1 } else { -1 } * member.layout.elements() as i128;
        let is_by_rows = members.clone().map(vote).sum::<i128>() > 0;
        let orientation = Orientation::TRANSPOSE.only_if(is_by_rows);
        let offset =
            |(_, own): (usize, View)| own.layout.offset.wrapping_mul(own.scalar.size() as isize);
        let has_offsets =
            has_pages && slot.may_be_paged() && !matches!(batch.placement, Placement::Pointers);
        let pages = has_offsets
            .then(|| {
                PerMatrixBuffer::from_values(
                    batch.device(),
                    1,
                    &host_collect(members.clone().map(offset))?,
                )
            })
            .transpose()?;
        let members = host_collect(
            members.map(|(matrix, own)| Member::new(matrix, orientation.of(own).layout)),
        )?;
        Ok(Self {
            members: PerMatrixBuffer::from_values(batch.device(), 1, &members)?,
            pages,
            is_by_rows,
        })
    }
}
