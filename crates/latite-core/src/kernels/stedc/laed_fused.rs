//! The whole merge of divide and conquer in one launch, for nodes that fit in a work-group.

use super::laed_stages::{SECULAR, SLOT_REALS, STAGES, column_bytes};
use super::partition::{Children, PARTITION, Partition, PartitionShape};
use super::secular::ROOT_COST;
use crate::kernels::common::*;

const THREADS: [usize; 6] = [8, 16, 32, 64, 128, 256];

tuned_family! {
    pub struct FusedLaed {
        scalar: ScalarType,
        bidiagonal: bool,
        capacity: Bucket,
        /// The nodes of the whole batch.
        count: Bucket,
    }
    name = "fused_laed";
    parameters Parameters {
        /// Whether the kernel is used. Without it, each stage is a launch of `laed`.
        enabled: bool = [false, true],
        threads: usize = THREADS if |point| point.enabled,
    }
    model = |key, device| {
        // With the most threads, all levels of a tree share one kernel. Fewer wait less for one
        // another, which pays in a large batch.
        let is_many = key.count.size() > 32 * device.compute_units;
        let sizes = is_many.then_some(128).into_iter().chain(THREADS.into_iter().rev());
        let points = sizes.map(|threads| Parameters { enabled: true, threads });
        Vec::from_iter(points.chain([Parameters::default()]))
    };
    rule = |key, point, device| {
        if !point.enabled {
            return Ok(());
        }
        require(key.capacity.size() <= point.threads, "each column of a node needs a thread")?;
        require_group_fits(device, point.threads, key.local_slots(point.threads) * key.slot_bytes())
    };
    text = [DIVISOR, PartitionShape::TEXT, PARTITION, SECULAR, STAGES, kernel_file!("laed_fused.cl")];
    source = |key, point, _| {
        let defines = Defines::bare(key.scalar, point.threads)
            .with("IS_BIDIAGONAL", key.bidiagonal)
            .with("IS_FUSED", true)
            .with("LOCAL_SLOTS", key.local_slots(point.threads));
        point.enabled.then(|| defines.source("laed_fused", Self::TEXT))
    };
    items {
        const COMPILE_MS: usize = 300;

        fn is_portable(point: &Parameters) -> bool {
            !point.enabled
        }
    }
}

impl FusedLaed {
    fn slot_bytes(&self) -> usize {
        SLOT_REALS * self.scalar.size()
    }

    fn local_slots(&self, threads: usize) -> usize {
        (threads * column_bytes(self.scalar)).div_ceil(self.slot_bytes())
    }
}

/// Does [`super::laed::merge`] if this family is the best way to, and says whether it did.
pub fn offer(
    partition: Partition,
    children: Children,
    values: View,
    mixings: &[View],
) -> Result<bool> {
    let (device, scalar) = (values.device, values.scalar);
    let (bidiagonal, order, nodes) =
        (partition.is_bidiagonal, partition.capacity, partition.all_nodes());
    if THREADS.iter().all(|threads| *threads < order) {
        return Ok(false);
    }
    let [capacity, count] = [order, nodes].map(Bucket::of);
    device.with_plan::<FusedLaed, _>(FusedLaed { scalar, bidiagonal, capacity, count }, |plan| {
        let Parameters { enabled, threads } = plan.parameters;
        if !enabled {
            return Ok(false);
        }
        // A small batch is spread over the whole device.
        let group_nodes = (threads / order).min(nodes.div_ceil(device.info().compute_units));
        let grid = Grid {
            groups: nodes.div_ceil(group_nodes),
            scalar,
            multiply_adds: 2 * ROOT_COST * threads * order,
            elements_moved: 2 * threads * order,
        };
        let [right, left] = [0, 1].map(|side| mixings.get(side).unwrap_or(&values).memory);
        let [group_nodes, sides] = [group_nodes, mixings.len()].map(|n| n as i32);
        let (poles, ends) = (children.values.memory, children.ends);
        let arguments: Arguments =
            &[&group_nodes, &sides, &partition, &poles, &ends, &values.memory, &right, &left];
        plan.launch(device, grid, arguments)?;
        Ok(true)
    })
}
