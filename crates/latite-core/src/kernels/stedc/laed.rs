//! The merge of divide and conquer, which joins pairs of solved nodes: LAPACK's laed1 for a
//! tridiagonal matrix, and lasd1 for a bidiagonal one.
//!
//! It finds the values, and a dense matrix that mixes the children's vectors into the new ones. So
//! the product that follows has sizes that the host knows, whatever has deflated.

use super::laed_host;
use super::partition::{Children, PARTITION, Partition, PartitionShape};
use super::secular::ROOT_COST;
use crate::kernels::common::*;

/// The size, in reals, of the kernel's `Slot`, `Term` and `Root` together. A column's workspace has
/// one of each, and two integers.
const REALS_PER_COLUMN: usize = 12;

kernel_family! {
    pub struct Laed {
        scalar: ScalarType,
        bidiagonal: bool,
        /// The columns of all nodes of the batch.
        columns: Bucket,
    }
    name = "laed";
    parameters {
        threads = [4, 8, 16, 32, 64, 128, 256],
    }
    model = |key, device| {
        // One matrix has few threads, and small work-groups spread those over the device.
        let is_many = key.columns.size() > 512 * device.compute_units && !device.compiles_slowly;
        halving_from(if is_many { 128 } else { 32 }).map(|threads| Parameters { threads })
    };
    entry = "laed";
    text = [
        DIVISOR,
        PartitionShape::TEXT,
        PARTITION,
        Stage::TEXT,
        kernel_file!("secular.h"),
        kernel_file!("laed.cl"),
    ];
    defines = |key, _| { IS_BIDIAGONAL: key.bidiagonal };
    compile_ms = 300;
}

c_enum! {
    /// The launches of a merge, in their order.
    enum Stage { Sort, Deflate, FindRoots, Rank, RightVectors, LeftVectors }
}

/// Nodes whose values have been found.
pub struct Merged<'a> {
    partition: Partition<'a>,
    children: Children<'a>,
    values: View<'a>,
    state: State,
}

enum State {
    OnDevice(Buffer),
    OnHost(Vec<laed_host::Node>),
}

impl<'a> Merged<'a> {
    /// Writes each node's values, in order, to a column of the dense batch `values`.
    pub fn new(partition: Partition<'a>, children: Children<'a>, values: View<'a>) -> Result<Self> {
        if values.device.is_host() {
            let state =
                State::OnHost(laed_host::find_values(Laed::NAME, partition, children, values)?);
            return Ok(Self { partition, children, values, state });
        }
        let column_bytes = REALS_PER_COLUMN * values.scalar.size() + 2 * size_of::<i32>();
        let slots = values.device.allocate_briefly(&[
            partition.all_nodes(),
            partition.capacity,
            column_bytes,
        ])?;
        let merged = Self { partition, children, values, state: State::OnDevice(slots) };
        for stage in [Stage::Sort, Stage::Deflate, Stage::FindRoots, Stage::Rank] {
            merged.run(stage, values)?;
        }
        Ok(merged)
    }

    /// Fills a dense batch of squares. Row i has the weights of the children's vectors in new vector
    /// i, on the right side or else the left. Past a node's size it is zero.
    pub fn mix(&self, is_left: bool, mixing: View) -> Result<()> {
        self.run(if is_left { Stage::LeftVectors } else { Stage::RightVectors }, mixing)
    }

    fn run(&self, stage: Stage, mixing: View) -> Result<()> {
        let Self { partition, children, values, .. } = self;
        let slots = match &self.state {
            State::OnDevice(slots) => slots.memory(),
            State::OnHost(nodes) => {
                return laed_host::mix(Laed::NAME, nodes, stage == Stage::LeftVectors, mixing);
            }
        };
        let (device, scalar, capacity) = (values.device, values.scalar, partition.capacity);
        let columns = partition.all_nodes() * capacity;
        let key =
            Laed { scalar, bidiagonal: partition.is_bidiagonal, columns: Bucket::of(columns) };
        let tasks = if stage == Stage::Deflate { partition.all_nodes() } else { columns };
        let (poles, ends) = (children.values.memory, children.ends);
        let arguments: Arguments =
            &[&stage, partition, &poles, &ends, &slots, &values.memory, &mixing.memory];
        device.launch(key, arguments, |Parameters { threads }| Grid {
            groups: tasks.div_ceil(threads),
            scalar,
            multiply_adds: ROOT_COST * threads * capacity,
            elements_moved: threads * capacity,
        })
    }
}
