//! A panel of the reduction to tridiagonal or bidiagonal form for a batch, whose vectors stay in
//! local memory.
//!
//! [`super::panel`] spreads the work on those vectors over its work-groups, which suits a matrix that
//! has the whole device. With few work-groups for each matrix, that work is most of its time.

use super::resident_geometry::{Geometry, Parameters, SLOTS, WIDTHS};
use super::{FORM, Form, Reduced};
use crate::kernels::common::*;
use crate::plan::Plan;

/// No device has the local memory for a taller panel.
const MAX_ROWS: usize = 4096;
/// Each work-group reads a part of the product from every other, so more than this do not pay.
const MAX_GROUPS: usize = 16;
/// Sharing a matrix pays if that leaves each warp this many blocks.
const MIN_WARP_BLOCKS: usize = 2;

const SHARED: &str = kernel_file!("resident.h");
const HERMITIAN: &str = kernel_file!("resident_hermitian.cl");
const BIDIAGONAL: &str = kernel_file!("resident_bidiagonal.cl");

pub struct ResidentPanel;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        form: Form,
        rows: Bucket,
        /// The compute units that each matrix can have.
        units: Bucket,
    }
}

impl Key {
    fn geometry<'a>(&self, point: Parameters, device: &'a Info) -> Geometry<'a> {
        Geometry { point, scalar: self.scalar, form: self.form, rows: self.rows.size(), device }
    }
}

impl Family for ResidentPanel {
    const NAME: &'static str = "resident_panel";
    const TEXT: &'static [&'static str] =
        &[WARP, GROUP_SYNC, DIVISOR, REFLECTOR, FORM, Panel::TEXT, SHARED, HERMITIAN, BIDIAGONAL];
    const COMPILE_MS: usize = 400;
    type Key = Key;
    type Parameters = Parameters;

    fn check(&point: &Parameters, key: &Key, device: &Info) -> Constraint {
        if point.enabled { key.geometry(point, device).check() } else { Ok(()) }
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        // The bidiagonal form also gains by its single pass over A.
        let most_units = match key.form {
            Form::Tridiagonal => (key.rows.size() / 64).clamp(MAX_GROUPS / 2, MAX_GROUPS),
            _ => MAX_GROUPS,
        };
        let suits = device.features.warp_size > 1 && key.units.size() <= most_units;
        let widths = WIDTHS.into_iter().rev().filter(|width| suits && *width >= 8);
        let points = [512, 256].into_iter().flat_map(|threads| {
            widths.clone().map(move |width| Parameters { enabled: true, width, threads })
        });
        points.chain([Parameters::default()]).collect()
    }

    fn source(&point: &Parameters, key: &Key, device: &Info) -> Option<Source> {
        let geometry = point.enabled.then(|| key.geometry(point, device))?;
        let elements = geometry.local_elements();
        // Where the launch gives the size of local memory, near heights can share one text.
        let declared = if device.features.sizes_local_memory { 0 } else { elements };
        let defines = Defines::bare(key.scalar, point.threads)
            .with("LANE_ROWS", geometry.lane_rows())
            .with("AT_ONCE", geometry.at_once())
            .with("THREAD_ROWS", geometry.thread_rows())
            .with("IS_COOPERATIVE", device.features.has_cooperative_launches)
            .with("LOCAL_ELEMENTS", declared);
        let (entry, other) = match key.form {
            Form::Tridiagonal => ("reduce_resident_hermitian", BIDIAGONAL),
            _ => ("reduce_resident_bidiagonal", HERMITIAN),
        };
        let files = Vec::from_iter(Self::TEXT.iter().copied().filter(|file| *file != other));
        let source = key.form.define(defines).source(entry, &files);
        Some(Source { dynamic_local_bytes: elements * key.scalar.size(), ..source })
    }

    fn is_portable(point: &Parameters) -> bool {
        !point.enabled
    }
}

c_struct! {
    struct Panel {
        rows: i32,
        cols: i32,
        /// The distance between two vectors.
        pitch: i32,
        steps: i32,
        /// The work-groups that share a matrix.
        groups: i32,
        /// The blocks of a pass over A, and the most that a warp takes.
        blocks: i32,
        warp_blocks: i32,
    }
}

/// Does [`super::panel::reduce_panel`] if this family is the best way to.
pub fn offer<'a>(form: Form, a: View<'a>, taus: View) -> Result<Option<Reduced<'a>>> {
    let (device, scalar) = (a.device, a.scalar);
    if device.is_host() || form == Form::Hessenberg || a.rows() > MAX_ROWS || a.cols() < 2 {
        return Ok(None);
    }
    // The height decides the width, so the usual buckets are too coarse.
    let rows = match a.rows() {
        rows @ ..=128 => Bucket::of(rows),
        rows => Bucket::exact_up_to(rows.next_multiple_of(128), MAX_ROWS),
    };
    let units = (device.own_units() / a.count()).max(1);
    let key = Key { scalar, form, rows, units: Bucket::of(units) };
    device.with_plan::<ResidentPanel, _>(key, |plan| {
        if plan.parameters.enabled { launch(plan, units, a, taus) } else { Ok(None) }
    })
}

fn launch<'a>(
    plan: &Plan<ResidentPanel>,
    units: usize,
    a: View<'a>,
    taus: View,
) -> latite_device::Result<Option<Reduced<'a>>> {
    let (device, scalar, count, [rows, cols]) = (a.device, a.scalar, a.count(), a.shape());
    let geometry = Geometry { rows, ..plan.key.geometry(plan.parameters, device.info()) };
    let (pitch, blocks, steps) =
        (geometry.pitch(), geometry.blocks(cols), plan.parameters.width.min(cols - 1));
    let can_share = device.info().features.has_cooperative_launches;
    let most = if can_share { units.min(MAX_GROUPS) } else { 1 };
    let wanted = (blocks / (geometry.warps() * MIN_WARP_BLOCKS)).clamp(1, most);
    let warp_blocks = blocks.div_ceil(wanted * geometry.warps());
    let groups = blocks.div_ceil(warp_blocks * geometry.warps());

    let elements = steps * rows * (cols / groups + 4 * steps);
    let grid = Grid {
        groups: count * groups,
        scalar,
        multiply_adds: 2 * elements,
        elements_moved: elements,
    };
    if grid.groups_in_time(device.info()) < 1.0 {
        return Ok(None);
    }
    // The Hermitian kernel writes [V W V], of which L and R are each two thirds.
    let l = Layout::column_major(rows, 2 * steps).with_strides(1, pitch as isize);
    let (r, size) = match plan.key.form {
        Form::Tridiagonal => (l.with_offset(steps * pitch), 3 * steps * pitch),
        _ => {
            let r = Layout::row_major(cols, 2 * steps).with_strides(SLOTS as isize, 1);
            (r.with_offset(2 * steps * pitch), 2 * steps * pitch + cols * SLOTS)
        }
    };
    let allocate =
        |bytes: usize| device.queue().allocate_briefly(bytes.saturating_mul(count) as u64);
    let workspace = allocate(size * scalar.size())?;
    let exchanged = allocate(2 * groups * geometry.message() * scalar.size())?;
    let mut arrivals = allocate(size_of::<i32>())?;
    let panel = {
        let [rows, cols, pitch, steps, groups, blocks, warp_blocks] =
            [rows, cols, pitch, steps, groups, blocks, warp_blocks].map(|n| n as i32);
        Panel { rows, cols, pitch, steps, groups, blocks, warp_blocks }
    };
    let arguments: Arguments =
        &[&panel, &a, &taus, &workspace.memory(), &exchanged.memory(), &arrivals.memory()];
    if groups > 1 {
        arrivals.fill(0)?;
        plan.launch_at_once(device, Groups::Cooperative(grid.groups), arguments)?;
    } else {
        plan.launch(device, grid, arguments)?;
    }
    let factors = [l, r].map(|layout| {
        View::new(device, workspace.memory(), scalar, layout.with_batch(count, size as isize))
    });
    Ok(Some(Reduced { steps, factors, _workspace: workspace }))
}
