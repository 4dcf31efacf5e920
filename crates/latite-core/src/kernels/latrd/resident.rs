//! A panel of the reduction to tridiagonal form for a batch, whose vectors stay in local memory.
//!
//! [`super::panel`] spreads the work on those vectors over its work-groups, which suits a matrix that
//! has the whole device. With few work-groups for each matrix, that work is most of its time.

use super::{FORM, Form, Reduced};
use crate::kernels::common::*;
use crate::plan::Plan;

/// The columns of a block of the product, as in the kernel.
const BLOCK_COLS: usize = 8;
/// No device has the local memory for a taller panel.
const MAX_ROWS: usize = 4096;
const MAX_THREAD_ROWS: usize = 8;
/// Each work-group reads a part of the product from every other, so more than this do not pay.
const MAX_GROUPS: usize = 16;
/// Sharing a matrix pays if that leaves each warp this many blocks.
const MIN_WARP_BLOCKS: usize = 2;
const WIDTHS: [usize; 4] = [4, 8, 16, 32];

tuned_family! {
    pub struct ResidentPanel {
        scalar: ScalarType,
        rows: Bucket,
        /// The compute units that each matrix can have.
        units: Bucket,
    }
    name = "resident_panel";
    parameters Parameters {
        /// Whether the kernel is used. Tuning this for each key finds the cross-over to `two_sided`.
        enabled: bool = [false, true],
        /// The columns of a panel.
        width: usize = WIDTHS if |point| point.enabled,
        threads: usize = [16, 32, 128, 256, 512, 1024] if |point| point.enabled,
    }
    model = |key, device| {
        let suits = device.features.warp_size > 1 && key.units.size() < MAX_GROUPS;
        let widths = WIDTHS.into_iter().rev().filter(|width| suits && *width >= 8);
        let points = widths.map(|width| Parameters { enabled: true, width, threads: 512 });
        Vec::from_iter(points.chain([Parameters::default()]))
    };
    rule = |key, point, device| {
        if !point.enabled {
            return Ok(());
        }
        let geometry = Geometry::new(key.scalar, key.rows.size(), *point, device);
        require(point.threads >= device.features.warp_size, "a work-group is whole warps")?;
        require(geometry.thread_rows() <= MAX_THREAD_ROWS, "a thread's rows must fit in registers")?;
        let bytes = geometry.local_elements() * key.scalar.size();
        require(bytes <= device.dynamic_local_bytes, "the vectors must fit in local memory")?;
        require_group_fits(device, point.threads, 0)
    };
    text = [WARP, GROUP_SYNC, DIVISOR, REFLECTOR, FORM, Panel::TEXT, kernel_file!("resident.cl")];
    source = |key, point, device| {
        point.enabled.then(|| {
            let geometry = Geometry::new(key.scalar, key.rows.size(), *point, device);
            let elements = geometry.local_elements();
            // Where the launch gives the size of local memory, near heights can share one text.
            let declared = if device.name.kind == Kind::Cuda { 0 } else { elements };
            let defines = Defines::bare(key.scalar, point.threads)
                .with("LANE_ROWS", geometry.band / device.features.warp_size)
                .with("THREAD_ROWS", geometry.thread_rows())
                .with("IS_COOPERATIVE", device.features.has_cooperative_launches)
                .with("LOCAL_ELEMENTS", declared);
            let source = Form::Tridiagonal.define(defines).source("reduce_resident", Self::TEXT);
            Source { dynamic_local_bytes: elements * key.scalar.size(), ..source }
        })
    };
    items {
        const COMPILE_MS: usize = 400;

        fn is_portable(point: &Parameters) -> bool {
            !point.enabled
        }
    }
}

/// A point at one order.
struct Geometry {
    point: Parameters,
    order: usize,
    warps: usize,
    /// The rows of a block of the product.
    band: usize,
}

impl Geometry {
    fn new(scalar: ScalarType, order: usize, point: Parameters, device: &Info) -> Self {
        let lanes = device.features.warp_size;
        let band = (lanes * (PACK_BYTES / scalar.size())).max(BLOCK_COLS);
        Self { point, order, warps: point.threads / lanes, band }
    }

    fn pitch(&self) -> usize {
        self.order.next_multiple_of(self.band)
    }

    fn thread_rows(&self) -> usize {
        self.pitch().div_ceil(self.point.threads).next_power_of_two()
    }

    fn blocks(&self) -> usize {
        let above_last = self.pitch() / self.band - 1;
        above_last * self.pitch() / (2 * BLOCK_COLS) + self.order.div_ceil(BLOCK_COLS)
    }

    /// The size of the kernel's `Workspace`.
    fn local_elements(&self) -> usize {
        let Self { point: Parameters { width, .. }, warps, band, .. } = *self;
        let vectors = 2 * width * (self.pitch() + 2);
        vectors + warps * (band + 2) + 2 + self.pitch() + self.blocks() * BLOCK_COLS
    }
}

c_struct! {
    struct Panel {
        order: i32,
        /// The distance between two vectors, which is whole bands.
        pitch: i32,
        steps: i32,
        /// The work-groups that share a matrix.
        groups: i32,
        /// The blocks of the whole product, and the most that a warp takes.
        blocks: i32,
        warp_blocks: i32,
    }
}

/// Does [`super::panel::reduce_panel`] if this family is the best way to.
pub fn offer<'a>(form: Form, a: View<'a>, taus: View) -> Result<Option<Reduced<'a>>> {
    let (device, scalar) = (a.device, a.scalar);
    if device.is_host() || form != Form::Tridiagonal || a.rows() > MAX_ROWS {
        return Ok(None);
    }
    // The height decides the width, so the usual buckets are too coarse.
    let rows = match a.rows() {
        rows @ ..=128 => Bucket::of(rows),
        rows => Bucket::exact_up_to(rows.next_multiple_of(128), MAX_ROWS),
    };
    let units = (device.own_units() / a.count()).max(1);
    let key = ResidentPanel { scalar, rows, units: Bucket::of(units) };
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
    let (device, scalar, count, order) = (a.device, a.scalar, a.count(), a.rows());
    let geometry = Geometry::new(scalar, order, plan.parameters, device.info());
    let (pitch, blocks, steps) =
        (geometry.pitch(), geometry.blocks(), plan.parameters.width.min(order - 1));
    let most =
        if device.info().features.has_cooperative_launches { units.min(MAX_GROUPS) } else { 1 };
    let wanted = (blocks / (geometry.warps * MIN_WARP_BLOCKS)).clamp(1, most);
    let warp_blocks = blocks.div_ceil(wanted * geometry.warps);
    let groups = blocks.div_ceil(warp_blocks * geometry.warps);

    let elements = steps * order * (order / (2 * groups) + 4 * steps);
    let grid = Grid {
        groups: count * groups,
        scalar,
        multiply_adds: 2 * elements,
        elements_moved: elements,
    };
    if grid.groups_in_time(device.info()) < 1.0 {
        return Ok(None);
    }
    let allocate =
        |bytes: usize| device.queue().allocate_briefly(bytes.saturating_mul(count) as u64);
    let factors = allocate(3 * steps * pitch * scalar.size())?;
    let exchanged = allocate(2 * groups * pitch * scalar.size())?;
    let mut arrivals = allocate(size_of::<i32>())?;
    let panel = {
        let [order, pitch, steps, groups, blocks, warp_blocks] =
            [order, pitch, steps, groups, blocks, warp_blocks].map(|n| n as i32);
        Panel { order, pitch, steps, groups, blocks, warp_blocks }
    };
    let arguments: Arguments =
        &[&panel, &a, &taus, &factors.memory(), &exchanged.memory(), &arrivals.memory()];
    if groups > 1 {
        arrivals.fill(0)?;
        plan.launch_at_once(device, Groups::Cooperative(grid.groups), arguments)?;
    } else {
        plan.launch(device, grid, arguments)?;
    }
    let all = View::new(device, factors.memory(), scalar, Layout::dense(count, pitch, 3 * steps));
    let [l, r] = [0, steps].map(|first| all.block(0..order, first..first + 2 * steps));
    Ok(Some(Reduced { steps, factors: [l, r], _workspace: factors }))
}
