//! Checks a call's matrices, sorts them into classes, and keeps the tables that the kernels read.

use std::ops::Range;
use std::sync::Arc;

use arc_swap::ArcSwap;
use latite_tune::Bucket;

use super::classes::{Classes, Key, Parameters, Rounding};
use super::{Extents, Operand};
use crate::base::{Error, Result, host_collect, host_with_capacity};
use crate::kernels::gather::Member;
use crate::kernels::gather::pivots::Seat;
use crate::plan::Device;
use crate::view::{Layout, PerMatrixBuffer, View};

/// A list keeps so many of its latest plans, with their tables in the device's memory.
const KEPT_PLANS: usize = 8;

#[derive(Default)]
pub struct Plans(ArcSwap<Vec<Arc<Plan>>>);

/// All that a plan depends on.
#[derive(PartialEq)]
struct Premises {
    device: Device,
    element_bytes: usize,
    parameters: Parameters,
    operands: Vec<(Option<u64>, Layout, [usize; 2])>,
}

pub struct Plan {
    premises: Premises,
    /// The index of each matrix of the call, class after class. The tables follow this order.
    pub order: Vec<usize>,
    pub parts: Vec<Part>,
    /// One for each operand.
    pub tables: Vec<Table>,
    /// Those of the first operand.
    pub seats: PerMatrixBuffer,
    /// The pivots that the first operand has in all.
    pub steps: usize,
}

/// Matrices of one class that are worked on together. A single one is neither copied nor padded.
pub struct Part {
    pub places: Range<usize>,
    pub class: Extents,
}

pub struct Table {
    pub members: PerMatrixBuffer,
    /// Whether it holds the transposes, because most of the operand is stored by rows.
    pub is_transposed: bool,
}

impl Plans {
    pub(super) fn for_call(&self, operands: &[Operand], output: &View) -> Result<Arc<Plan>> {
        let (device, scalar) = (output.device, output.scalar);
        let largest =
            operands.iter().flat_map(|operand| operand.view.largest()).fold(0, usize::max);
        let key = Key { scalar, largest: Bucket::of(largest), count: Bucket::of(output.count()) };
        let identity = |Operand { view, axes, .. }: &Operand| {
            (view.list.map(|list| list.id), view.layout, *axes)
        };
        let premises = Premises {
            device: device.clone(),
            element_bytes: scalar.size(),
            parameters: device.parameters::<Classes>(key)?,
            operands: operands.iter().map(identity).collect(),
        };
        if let Some(known) = self.0.load().iter().find(|plan| plan.premises == premises) {
            return Ok(known.clone());
        }
        let plan = Arc::new(Plan::new(premises, operands, output.count())?);
        self.0.rcu(|kept| {
            Vec::from_iter([&plan].into_iter().chain(&**kept).take(KEPT_PLANS).cloned())
        });
        Ok(plan)
    }
}

impl Plan {
    fn new(premises: Premises, operands: &[Operand], count: usize) -> Result<Self> {
        let Parameters { class_cost, chunk_bytes } = premises.parameters;
        let elements = |class: Extents| -> f64 {
            let area = |[rows, cols]: [usize; 2]| class[rows] as f64 * class[cols] as f64;
            operands.iter().map(|operand| area(operand.axes)).sum()
        };
        let mut all = host_with_capacity(count)?;
        for matrix in 0..count {
            all.push(extents_of(operands, matrix)?);
        }
        let rounding = Rounding::choose(&all, class_cost, elements)?;
        let mut sorted =
            host_collect(all.into_iter().map(|own| rounding.class(own)).zip(0..count))?;
        sorted.sort_unstable();
        let order = host_collect(sorted.iter().map(|(_, matrix)| *matrix))?;

        let mut placed = 0;
        let parts = sorted.chunk_by(|first, second| first.0 == second.0).flat_map(|alike| {
            let (class, start, end) = (alike[0].0, placed, placed + alike.len());
            placed = end;
            let fitting = (chunk_bytes / premises.element_bytes) as f64 / elements(class).max(1.0);
            let size = alike.len().div_ceil(alike.len().div_ceil((fitting as usize).max(1)));
            let part = move |first| Part { places: first..end.min(first + size), class };
            (start..end).step_by(size).map(part)
        });
        let parts = host_collect(parts)?;
        drop(sorted);
        let tables = operands.iter().map(|operand| Table::new(operand.view, &order));
        let tables = tables.collect::<Result<_>>()?;
        let (seats, steps) = seats(operands[0].view, &order)?;
        Ok(Self { premises, order, parts, tables, seats, steps })
    }
}

/// The extents on which one matrix of each operand must agree.
fn extents_of(operands: &[Operand], matrix: usize) -> Result<Extents> {
    let mut extents = [None; 3];
    for Operand { view, axes, .. } in operands {
        let member = view.member(matrix);
        for (axis, extent) in axes.iter().zip([member.rows(), member.cols()]) {
            if *extents[*axis].get_or_insert(extent) != extent {
                let shapes = operands.iter().map(|operand| operand.view.member(matrix).to_string());
                let rules = operands.iter().map(Operand::rule);
                let [shapes, rules] =
                    [Vec::from_iter(shapes), Vec::from_iter(rules)].map(|all| all.join(", "));
                return Err(Error::shape(format!(
                    "matrix {matrix} has {shapes} where {rules} is needed"
                )));
            }
        }
    }
    Ok(extents.map(Option::unwrap_or_default))
}

impl Table {
    fn new(view: View, order: &[usize]) -> Result<Self> {
        let layouts = order.iter().map(|&matrix| view.member(matrix).layout);
        let vote = |layout: Layout| {
            layout.elements() as i128 * if layout.runs_along_rows() { 1 } else { -1 }
        };
        let is_transposed = layouts.clone().map(vote).sum::<i128>() > 0;
        let members = layouts.map(|layout| if is_transposed { layout.transpose() } else { layout });
        let members = host_collect(members.map(Member::from))?;
        Ok(Self { members: PerMatrixBuffer::from_values(view.device, 1, &members)?, is_transposed })
    }
}

/// Each matrix's pivots follow those of the one before it in the list.
fn seats(factors: View, order: &[usize]) -> Result<(PerMatrixBuffer, usize)> {
    let mut total = 0usize;
    let seat = |matrix| {
        let (member, first_step) = (factors.member(matrix), total);
        let steps = member.diagonal().rows();
        total = total.saturating_add(steps);
        // LU refuses a matrix whose extents do not fit.
        let [rows, steps] =
            [member.rows(), steps].map(|extent| extent.try_into().unwrap_or(i32::MAX));
        Seat { matrix, first_step, rows, steps }
    };
    let own = host_collect((0..factors.count()).map(seat))?;
    let seats = host_collect(order.iter().map(|&matrix| own[matrix % own.len()]))?;
    Ok((PerMatrixBuffer::from_values(factors.device, 1, &seats)?, total))
}
