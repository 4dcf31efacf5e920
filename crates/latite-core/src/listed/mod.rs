//! Runs a routine on listed batches, whose matrices may differ in size.
//!
//! Matrices of nearly one size make a class. Each class is gathered into a dense batch, a chunk at a
//! time, goes through the routine as any other batch does, and is scattered back. The padding leaves
//! the results as they are: it is zero, and a matrix that is factored or inverted goes on as the
//! identity. So one mechanism serves every routine, size and device.

mod classes;
mod plan;

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use crate::base::{Result, host_collect, host_with_capacity};
use crate::kernels::Method;
use crate::kernels::gather::{self, Way};
use crate::linalg::factorization::Auxiliary;
use crate::view::{PerMatrixBuffer, Scratch, Triangle, View};
pub use classes::Classes;
pub use plan::Plans;
use plan::{Part, Plan};

/// The three extents of a call, which its operands name by these indices.
type Extents = [usize; 3];
pub const M: usize = 0;
pub const N: usize = 1;
pub const K: usize = 2;

#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub view: View<'a>,
    /// The extents that are its rows and its columns.
    pub axes: [usize; 2],
    pub is_read: bool,
    pub is_written: bool,
    /// The only cells that are used, if not all.
    pub triangle: Option<Triangle>,
    pub has_unit_diagonal: bool,
    pub pads_with_identity: bool,
}

impl<'a> Operand<'a> {
    pub fn input(view: View<'a>, axes: [usize; 2]) -> Self {
        Self {
            view,
            axes,
            is_read: true,
            is_written: false,
            triangle: None,
            has_unit_diagonal: false,
            pads_with_identity: false,
        }
    }

    pub fn updated(view: View<'a>, axes: [usize; 2]) -> Self {
        Self { is_written: true, ..Self::input(view, axes) }
    }

    /// The M × M matrix of a system, or its factors.
    pub fn system(view: View<'a>, triangle: Option<Triangle>) -> Self {
        Self { triangle, pads_with_identity: true, ..Self::input(view, [M, M]) }
    }

    /// The right-hand sides of a system, or the place for its inverse.
    pub fn solution(view: View<'a>, is_inverse: bool) -> Self {
        Self { is_read: !is_inverse, ..Self::updated(view, [M, if is_inverse { M } else { N }]) }
    }

    /// Its shape, for a message.
    fn rule(&self) -> String {
        self.axes.map(|axis| ["m", "n", "k"][axis]).join("×")
    }

    fn diagonals(&self, is_transposed: bool) -> RangeInclusive<i32> {
        let nearest = i32::from(self.has_unit_diagonal);
        match self.triangle.map(|triangle| (triangle == Triangle::Lower) != is_transposed) {
            None => i32::MIN..=i32::MAX,
            Some(true) => nearest..=i32::MAX,
            Some(false) => i32::MIN..=-nearest,
        }
    }
}

/// A call of which some operand is listed.
pub struct Batch<'a, const OPERANDS: usize> {
    operands: [Operand<'a>; OPERANDS],
    plan: Arc<Plan>,
}

/// Some matrices of a [`Batch`], as strided views.
pub struct Chunk<'a, const OPERANDS: usize> {
    pub views: [View<'a>; OPERANDS],
    plan: &'a Plan,
    places: Range<usize>,
}

impl<'a, const OPERANDS: usize> Batch<'a, OPERANDS> {
    /// `None` if no operand is listed. The last one says how many matrices there are.
    #[inline]
    pub fn of(operands: [Operand<'a>; OPERANDS]) -> Result<Option<Self>> {
        let Some(list) = operands.iter().rev().find_map(|operand| operand.view.list) else {
            return Ok(None);
        };
        let output = &operands[OPERANDS - 1].view;
        for operand in &operands {
            operand.view.require_whole_members()?;
            operand.view.require_to_serve(output)?;
        }
        Ok(Some(Self { plan: list.plans.for_call(&operands, output)?, operands }))
    }

    pub fn for_each(&self, mut routine: impl FnMut(&Chunk<OPERANDS>) -> Result<()>) -> Result<()> {
        self.plan.parts.iter().try_for_each(|part| self.run_part(part, &mut routine))
    }

    /// The value that `routine` gives for each matrix, in the order of the list.
    pub fn collect<T>(
        &self,
        routine: impl Fn(&Chunk<OPERANDS>) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let mut values = host_with_capacity(self.plan.order.len())?;
        self.for_each(|chunk| routine(chunk).map(|found| values.extend(found)))?;
        let mut numbered = host_collect(self.plan.order.iter().zip(values))?;
        numbered.sort_unstable_by_key(|(matrix, _)| **matrix);
        host_collect(numbered.into_iter().map(|(_, value)| value))
    }

    /// Has `routine` factor the first operand of each chunk, and joins the pivots and statuses.
    pub fn factor(
        &self,
        method: Method,
        routine: impl Fn([View; OPERANDS]) -> Result<Auxiliary>,
    ) -> Result<Auxiliary> {
        let a = self.operands[0].view;
        let mut whole = Auxiliary::unset(method, &a)?;
        if a.list.is_some() && method != Method::Cholesky {
            whole.steps = PerMatrixBuffer::of_integers(a.device, 1, self.plan.steps)?;
        }
        self.for_each(|chunk| chunk.move_pivots(&whole, &routine(chunk.views)?, Way::Outwards))?;
        Ok(whole)
    }

    fn run_part(
        &self,
        part: &Part,
        routine: &mut dyn FnMut(&Chunk<OPERANDS>) -> Result<()>,
    ) -> Result<()> {
        let (plan, places) = (&*self.plan, part.places.clone());
        if let [matrix] = plan.order[places.clone()] {
            let views = self.operands.map(|operand| operand.view.member(matrix));
            return routine(&Chunk { views, plan, places });
        }
        let operands = || self.operands.iter().zip(&plan.tables);
        let scratches = operands().map(|(operand, table)| {
            let [rows, cols] = operand.axes.map(|axis| part.class[axis]);
            let (rows, cols) = if table.is_transposed { (cols, rows) } else { (rows, cols) };
            Scratch::new(&operand.view, places.len(), rows, cols)
        });
        let scratches = scratches.collect::<Result<Vec<_>>>()?;
        let move_all = |way: Way| {
            operands().zip(&scratches).try_for_each(|((operand, table), scratch)| {
                let transfer = gather::Move {
                    members: table.members.per_matrix(),
                    first_member: places.start,
                    stored: operand.view,
                    dense: scratch.view(),
                    diagonals: operand.diagonals(table.is_transposed),
                    pads_with_identity: operand.pads_with_identity,
                };
                let is_moved =
                    if way == Way::Inwards { operand.is_read } else { operand.is_written };
                if is_moved { transfer.run(way) } else { Ok(()) }
            })
        };
        let views = std::array::from_fn(|index| {
            let dense =
                scratches[index].view().conjugate_if(self.operands[index].view.is_conjugated);
            if plan.tables[index].is_transposed { dense.transpose() } else { dense }
        });
        move_all(Way::Inwards)?;
        routine(&Chunk { views, plan, places: places.clone() })?;
        move_all(Way::Outwards)
    }
}

impl<const OPERANDS: usize> Chunk<'_, OPERANDS> {
    /// The pivots of the first operand's matrices, out of those of the whole batch.
    pub fn pivots(&self, whole: &Auxiliary) -> Result<Auxiliary> {
        let own = Auxiliary::unset(whole.method, &self.views[0])?;
        self.move_pivots(whole, &own, Way::Inwards)?;
        Ok(own)
    }

    fn move_pivots(&self, whole: &Auxiliary, own: &Auxiliary, way: Way) -> Result<()> {
        let [listed, dense] =
            [whole, own].map(|side| [side.steps.per_matrix(), side.statuses.0.per_matrix()]);
        let (seats, first_seat, factors) =
            (self.plan.seats.per_matrix(), self.places.start, self.views[0]);
        let capacity = if own.method == Method::Cholesky { 0 } else { factors.diagonal().rows() };
        gather::pivots::Move { seats, first_seat, listed, dense, factors, capacity }.run(way)
    }
}
