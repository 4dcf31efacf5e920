//! A panel of the reduction to Hessenberg, tridiagonal or bidiagonal form.
//!
//! Each reflector needs a product with all that is left of the matrix, so this is limited by memory,
//! and below an order of some thousands by the time that work-groups take to meet.

mod host;
mod parameters;

use std::fmt;

use bytemuck::{Pod, Zeroable};
use latite_device::{Buffer, Groups};

use crate::base::Result;
use crate::kernels::launch::{Argument, Grid};
use crate::kernels::source::kernel_file;
use crate::plan::Plan;
use crate::view::{Layout, View};
pub use parameters::TwoSided;
use parameters::{Key, Parameters};

pub(super) const FORM: &str = kernel_file!("form.h");
/// Without a persistent kernel, this many members on each compute unit hide one another's latency.
const MEMBERS_PER_UNIT: usize = 4;
/// The parts of a workspace start at multiples of this many cells.
const ALIGNMENT: usize = 32;

/// The order is that of the kernels' constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(hidden)]
pub enum Form {
    Hessenberg,
    /// Of a Hermitian matrix, in its lower triangle.
    Tridiagonal,
    /// Upper, of a matrix that has at least as many rows as columns.
    Bidiagonal,
}

impl fmt::Display for Form {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.routine())
    }
}

impl Form {
    pub const fn routine(self) -> &'static str {
        ["gehrd", "sytrd", "gebrd"][self as usize]
    }

    /// The columns that have a reflector, in a matrix of so many.
    pub fn steps(self, cols: usize) -> usize {
        if self == Self::Bidiagonal { cols } else { cols.saturating_sub(1) }
    }

    /// The reflectors of its first steps. The last row of a bidiagonal form has none.
    pub(super) fn turns(self, steps: usize, cols: usize) -> usize {
        if self == Self::Bidiagonal { 2 * steps - usize::from(steps == cols) } else { steps }
    }
}

/// A panel that has been reduced.
pub struct Reduced<'a> {
    pub steps: usize,
    /// L and R. The columns after the panel have yet to take −L·Rᴴ, from the panel's end down or, in
    /// the Hessenberg form, in every row.
    factors: [View<'a>; 2],
    _workspace: Buffer,
}

impl Reduced<'_> {
    pub fn factors(&self) -> [View<'_>; 2] {
        self.factors
    }
}

/// Reduces the first columns of normalised matrices, whose columns are contiguous.
///
/// `taus` has a row for each step. Its second column gets the conjugates of those from the right.
pub fn reduce_panel<'a>(form: Form, a: View<'a>, taus: View) -> Result<Reduced<'a>> {
    assert!(a.layout.row_stride == 1 && a.rows() >= a.cols() && form.steps(a.cols()) > 0);
    let (device, scalar, [rows, cols, count]) = (a.device, a.scalar, a.buckets());
    let key = Key { scalar, form, rows, cols, count };
    if device.is_host() {
        return host::reduce_panel(form, device.parameters::<TwoSided>(key)?.width, a, taus);
    }
    device.with_plan::<TwoSided, _>(key, |plan| launch(plan, form, a, taus))
}

/// The kernel's `Panel`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Panel {
    lengths: [usize; 2],
    slots: [usize; 2],
    /// Those of the parts of a matrix's workspace, and last its size.
    starts: [usize; 10],
    turns: i32,
    members: i32,
    phases: [i32; 2],
}

impl Panel {
    fn new(parameters: &Parameters, form: Form, a: &View, steps: usize) -> Self {
        let ([rows, cols], width) = ([a.rows(), a.cols()], parameters.width);
        let [down, across] = [rows, cols].map(|length| length.div_ceil(parameters.tile()));
        let is_triangle = form == Form::Tridiagonal;
        let tiles = if is_triangle { down * (down + 1) / 2 } else { down * across };
        let slots = [across + usize::from(is_triangle), down];

        let teams = parameters.teams();
        let useful = (tiles + parameters.dots().div_ceil(teams)).max(rows.div_ceil(teams));
        let per_unit = if parameters.persistent { 1 } else { MEMBERS_PER_UNIT };
        let units = a.device.info().compute_units;
        let members = match units / a.count() {
            // A launch for each phase pays only if it brings many more threads.
            ..=2 if !parameters.persistent => 1,
            share => (share * per_unit).clamp(1, useful),
        };
        let sizes = [
            [rows, cols].map(|length| 2 * width * length),
            [rows * slots[0], if is_triangle { 0 } else { cols * slots[1] }],
            [rows, rows],
            [parameters.dots() * members, parameters.dots()],
            [members, 0],
        ];
        let (mut starts, mut end) = ([0; 10], 0);
        for (start, size) in starts.iter_mut().zip(sizes.as_flattened()) {
            (*start, end) = (end, end + size.next_multiple_of(ALIGNMENT));
        }
        let turns = form.turns(steps, cols) as i32;
        let members = members as i32;
        Self { lengths: [rows, cols], slots, starts, turns, members, phases: [0, 2 * turns] }
    }
}

fn launch<'a>(
    plan: &Plan<TwoSided>,
    form: Form,
    a: View<'a>,
    taus: View,
) -> latite_device::Result<Reduced<'a>> {
    let (device, scalar, count, width) = (a.device, a.scalar, a.count(), plan.parameters.width);
    let steps = form.steps(a.cols()).min(width);
    let panel = Panel::new(&plan.parameters, form, &a, steps);
    let (members, size) = (panel.members as usize, panel.starts[9]);
    let bytes = (size * scalar.size()).saturating_mul(count);
    let workspace = device.queue().allocate_briefly(bytes as u64)?;
    let mut arrivals = device.queue().allocate_briefly((count * size_of::<i32>()) as u64)?;

    let grid = |turns: usize| {
        let cells = turns * (a.rows() * (a.cols() + 4 * width)).div_ceil(members);
        Grid { groups: count * members, scalar, multiply_adds: 2 * cells, elements_moved: cells }
    };
    let whole = grid(panel.turns as usize);
    let is_one_launch =
        (members == 1 || plan.parameters.persistent) && whole.groups_in_time(device.info()) >= 1.0;
    let waits = is_one_launch && members > 1;
    if waits {
        arrivals.fill(0)?;
    }
    let run = |panel: Panel, grid: Grid| {
        let arguments: [&dyn Argument; 7] = [
            &panel,
            &a.memory,
            &a.strides(),
            &taus.memory,
            &taus.strides(),
            &workspace.memory(),
            &arrivals.memory(),
        ];
        // SAFETY: these are the kernel's parameters. It stays within the views, the parts of the
        // workspace that `Panel::new` laid out, and one counter for each matrix.
        unsafe {
            if waits {
                plan.launch_at_once(device, Groups::Cooperative(grid.groups), &arguments)
            } else {
                plan.launch(device, grid, &arguments)
            }
        }
    };
    if is_one_launch {
        run(panel, whole)?;
    } else {
        for phase in 0..=2 * panel.turns {
            let outcome = run(Panel { phases: [phase; 2], ..panel }, grid(1));
            outcome.map_err(|error| {
                if phase > 0 { crate::kernels::launch::midway(error) } else { error }
            })?;
        }
    }
    let factors = [0, 1].map(|side| {
        let layout = Layout::row_major(panel.lengths[side], 2 * steps)
            .with_strides(2 * width as isize, 1)
            .with_offset(panel.starts[side])
            .with_batch(count, size as isize);
        View::new(device, workspace.memory(), scalar, layout)
    });
    Ok(Reduced { steps, factors, _workspace: workspace })
}
