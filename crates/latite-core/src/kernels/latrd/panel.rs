//! A panel of the reduction to Hessenberg, tridiagonal or bidiagonal form: LAPACK's lahr2, latrd and
//! labrd.
//!
//! Each reflector needs a product with all that is left of the matrix. So this is limited by memory
//! bandwidth, and below an order of some thousands by the barriers between work-groups.

pub use super::panel_parameters::TwoSided;
use super::panel_parameters::{Key, Panel, Parameters};
use super::{Form, Reduced, panel_host};
use crate::kernels::common::*;
use crate::kernels::launch::midway;
use crate::plan::Plan;

/// Without a persistent kernel, this many work-groups on each compute unit hide one another's
/// latency.
const GROUPS_PER_UNIT: usize = 4;
/// The parts of a workspace start at multiples of this many elements.
const ALIGNMENT: usize = 32;

/// Reduces the first columns of normalised matrices, whose columns are contiguous.
///
/// `taus` has a row for each step. Its second column gets the conjugated taus of the reflectors that
/// are applied from the right.
pub fn reduce_panel<'a>(form: Form, a: View<'a>, taus: View) -> Result<Reduced<'a>> {
    assert!(a.layout.row_stride == 1 && a.rows() >= a.cols() && form.steps(a.cols()) > 0);
    let (device, scalar, [rows, cols, count]) = (a.device, a.scalar, a.buckets());
    let key = Key { scalar, form, rows, cols, count };
    if device.is_host() {
        return panel_host::reduce_panel(form, device.parameters::<TwoSided>(key)?.width, a, taus);
    }
    device.with_plan::<TwoSided, _>(key, |plan| launch(plan, form, a, taus))
}

impl Panel {
    fn new(parameters: &Parameters, form: Form, a: &View, steps: usize) -> Self {
        let ([rows, cols], width) = ([a.rows(), a.cols()], parameters.width);
        let [down, across] = [rows, cols].map(|length| length.div_ceil(parameters.tile()));
        let is_triangle = form == Form::Tridiagonal;
        let tiles = if is_triangle { down * (down + 1) / 2 } else { down * across };
        let slots = [across + usize::from(is_triangle), down];

        let segments = parameters.segments();
        let useful = (tiles + parameters.dots().div_ceil(segments)).max(rows.div_ceil(segments));
        let per_unit = if parameters.persistent { 1 } else { GROUPS_PER_UNIT };
        let units = a.device.own_units();
        let groups = match units / a.count() {
            // A launch for each phase pays only if it brings many more threads.
            ..=2 if !parameters.persistent => 1,
            share => (share * per_unit).clamp(1, useful),
        };
        let mut end = 0;
        let mut reserve = |size: usize| {
            let start = end;
            end += size.next_multiple_of(ALIGNMENT);
            start
        };
        let iterations = form.iterations(steps, cols) as i32;
        Self {
            lengths: [rows, cols],
            slots,
            factors: [rows, cols].map(|length| reserve(2 * width * length)),
            sums: [rows * slots[0], if is_triangle { 0 } else { cols * slots[1] }]
                .map(&mut reserve),
            vectors: [rows; 2].map(&mut reserve),
            dot_parts: reserve(parameters.dots() * groups),
            dots: reserve(parameters.dots()),
            quadratic_parts: reserve(groups),
            workspace_size: end,
            iterations,
            groups: groups as i32,
            first_phase: 0,
            last_phase: 2 * iterations,
        }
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
    let (groups, size) = (panel.groups as usize, panel.workspace_size);
    let bytes = (size * scalar.size()).saturating_mul(count);
    let workspace = device.queue().allocate_briefly(bytes as u64)?;
    let mut arrivals = device.queue().allocate_briefly((count * size_of::<i32>()) as u64)?;

    let grid = |iterations: usize| {
        let elements = iterations * (a.rows() * (a.cols() + 4 * width)).div_ceil(groups);
        Grid {
            groups: count * groups,
            scalar,
            multiply_adds: 2 * elements,
            elements_moved: elements,
        }
    };
    let whole = grid(panel.iterations as usize);
    let is_one_launch =
        (groups == 1 || plan.parameters.persistent) && whole.groups_in_time(device.info()) >= 1.0;
    let waits = is_one_launch && groups > 1;
    if waits {
        arrivals.fill(0)?;
    }
    let run = |panel: Panel, grid: Grid| {
        let arguments: [&dyn Argument; 5] =
            [&panel, &a, &taus, &workspace.memory(), &arrivals.memory()];
        if waits {
            plan.launch_at_once(device, Groups::Cooperative(grid.groups), &arguments)
        } else {
            plan.launch(device, grid, &arguments)
        }
    };
    if is_one_launch {
        run(panel, whole)?;
    } else {
        for phase in 0..=2 * panel.iterations {
            let outcome = run(Panel { first_phase: phase, last_phase: phase, ..panel }, grid(1));
            outcome.map_err(|error| if phase > 0 { midway(error) } else { error })?;
        }
    }
    let factors = [0, 1].map(|side| {
        let layout = Layout::row_major(panel.lengths[side], 2 * steps)
            .with_strides(2 * width as isize, 1)
            .with_offset(panel.factors[side])
            .with_batch(count, size as isize);
        View::new(device, workspace.memory(), scalar, layout)
    });
    Ok(Reduced { steps, factors, _workspace: workspace })
}
