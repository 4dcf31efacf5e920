//! The merge of divide and conquer, which joins pairs of solved nodes: LAPACK's laed1 for a
//! tridiagonal matrix, and lasd1 for a bidiagonal one.
//!
//! It finds the values, and a dense matrix that mixes the children's vectors into the new ones. So
//! the product that follows has sizes that the host knows, whatever has deflated.

use super::laed_stages::{SECULAR, STAGES, column_bytes};
use super::partition::{Children, PARTITION, Partition, PartitionShape};
use super::secular::ROOT_COST;
use super::{laed_fused, laed_host};
use crate::kernels::common::*;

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
        SECULAR,
        STAGES,
        kernel_file!("laed.cl"),
    ];
    defines = |key, _| { IS_BIDIAGONAL: key.bidiagonal };
    compile_ms = 300;
}

c_enum! {
    /// The launches of a merge, in their order.
    enum Stage { Sort, Deflate, FindRoots, Rank, RightVectors, LeftVectors }
}

/// Writes each node's values, in order, to a column of the dense batch `values`.
///
/// `mixings` has a dense batch of squares for each side that is wanted, the right one first. Row i has
/// the weights of the children's vectors in new vector i. Past a node's size it is zero.
pub fn merge(
    partition: Partition,
    children: Children,
    values: View,
    mixings: &[View],
) -> Result<()> {
    let (device, scalar, capacity) = (values.device, values.scalar, partition.capacity);
    if device.is_host() {
        let nodes = laed_host::find_values(Laed::NAME, partition, children, values)?;
        let mix =
            |(side, mixing): (usize, &View)| laed_host::mix(Laed::NAME, &nodes, side == 1, *mixing);
        return mixings.iter().enumerate().try_for_each(mix);
    }
    if laed_fused::offer(partition, children, values, mixings)? {
        return Ok(());
    }
    let columns = partition.all_nodes() * capacity;
    let slots = device.allocate_briefly(&[columns, column_bytes(scalar)])?;
    let key = Laed { scalar, bidiagonal: partition.is_bidiagonal, columns: Bucket::of(columns) };
    let of_values =
        [Stage::Sort, Stage::Deflate, Stage::FindRoots, Stage::Rank].map(|stage| (stage, &values));
    let of_vectors = [Stage::RightVectors, Stage::LeftVectors].into_iter().zip(mixings);
    of_values.into_iter().chain(of_vectors).try_for_each(|(stage, mixing)| {
        let tasks = if stage == Stage::Deflate { partition.all_nodes() } else { columns };
        let (poles, ends) = (children.values.memory, children.ends);
        let arguments: Arguments =
            &[&stage, &partition, &poles, &ends, &slots.memory(), &values.memory, &mixing.memory];
        device.launch(key, arguments, |Parameters { threads }| Grid {
            groups: tasks.div_ceil(threads),
            scalar,
            multiply_adds: ROOT_COST * threads * capacity,
            elements_moved: threads * capacity,
        })
    })
}
