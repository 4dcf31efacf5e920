//! The values and vectors of small tridiagonal and bidiagonal matrices, by the QR iteration: LAPACK's
//! steqr and bdsqr. They are the leaves of divide and conquer.

use super::partition::{PARTITION, Partition, PartitionShape};
use super::steqr_groups::{Footprint, GroupSize};
use super::steqr_host;
use super::steqr_iteration::MAX_SWEEPS_PER_VALUE;
use crate::kernels::common::*;
use crate::kernels::elementwise::scales::{SCALE, Scales};

/// The local memory of the kernel's convergence flag, with its alignment.
const OTHER_LOCAL_BYTES: usize = 16;
/// The registers that a thread may use. The kernel is bound by latency, so its speed follows the
/// number of work-groups in flight. It fits in this many, though the compiler would take more.
const MAX_REGISTERS: usize = 64;

pub struct Steqr;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        bidiagonal: bool,
        /// The sides that get vectors: none, the right one, or both.
        sides: usize,
        order: Bucket,
        count: Bucket,
    }
}

impl Key {
    /// What a node needs for the kernel's `Work`. The size is odd, so that nodes use different banks.
    fn footprint(&self, order: usize) -> Footprint {
        let rotations = if self.bidiagonal { 4 } else { 2 };
        let elements = (2 + rotations + self.sides * (order | 1)) * order + 2;
        Footprint { scalar: self.scalar, threads: order, elements: elements | 1 }
    }
}

impl Family for Steqr {
    const NAME: &'static str = "steqr";
    const TEXT: &'static [&'static str] =
        &[DIVISOR, SCALE, PartitionShape::TEXT, PARTITION, Problem::TEXT, kernel_file!("steqr.cl")];
    const COMPILE_MS: usize = 200;
    type Key = Key;
    type Parameters = GroupSize;

    fn check(size: &GroupSize, key: &Key, device: &Info) -> Constraint {
        size.check(key.footprint(key.order.size()), OTHER_LOCAL_BYTES, device)
    }

    fn model(key: &Key, device: &Info) -> Vec<GroupSize> {
        GroupSize::model(key.footprint(key.order.size()), device)
    }

    fn source(size: &GroupSize, key: &Key, device: &Info) -> Option<Source> {
        let resident = (device.features.unit_registers / MAX_REGISTERS / size.threads).clamp(1, 16);
        let defines = Defines::bare(key.scalar, size.threads)
            .with("IS_BIDIAGONAL", key.bidiagonal)
            .with("RESIDENT", resident);
        Some(size.source(defines, key.scalar, "steqr", Self::TEXT))
    }
}

c_struct! {
    struct Problem {
        /// The sides that get vectors: none, the right one, or both.
        sides: i32,
        /// The nodes that a work-group takes.
        group_nodes: i32,
        /// The reals of local memory that each node has.
        node_reals: i32,
        max_iterations: i32,
    }
}

/// Solves each node. `values` has a column for it, and `vectors` a square matrix for each side that is
/// wanted, the right one first. Both are sorted, and zero past the node's size.
pub fn run(partition: Partition, values: View, vectors: &[View], scales: &Scales) -> Result<()> {
    let (device, scalar, order) = (values.device, values.scalar, partition.capacity);
    if device.is_host() {
        return steqr_host::run(Steqr::NAME, partition, values, vectors, scales);
    }
    let (sides, count) = (vectors.len(), partition.all_nodes());
    let bidiagonal = partition.is_bidiagonal;
    let key = Key { scalar, bidiagonal, sides, order: Bucket::of(order), count: Bucket::of(count) };
    device.with_plan::<Steqr, _>(key, |plan| {
        let node = key.footprint(order);
        let group_nodes = plan.parameters.matrices(node, count, device.info());
        let elements = group_nodes * node.elements;
        let groups = count.div_ceil(group_nodes);
        let grid =
            Grid { groups, scalar, multiply_adds: 16 * order * elements, elements_moved: elements };
        let [sides, group_nodes, node_reals, max_iterations] =
            [sides, group_nodes, node.elements, MAX_SWEEPS_PER_VALUE * order].map(|n| n as i32);
        let [right, left] = [0, 1].map(|side| vectors.get(side).unwrap_or(&values));
        let problem = Problem { sides, group_nodes, node_reals, max_iterations };
        let scales = scales.runs.storage().memory;
        plan.launch(device, grid, &[&problem, &partition, &values, right, left, &scales])
    })
}
