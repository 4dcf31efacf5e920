//! The merge of divide and conquer: it joins pairs of solved nodes of a tridiagonal or bidiagonal
//! matrix.
//!
//! It finds the values, and a dense matrix that mixes the children's vectors into the new ones. So the
//! product that follows has sizes that the host knows, whatever has deflated.

mod host;
mod secular;

use latite_device::{Buffer, Info, Source};
use latite_tune::{Bucket, Constraint};

use super::chain::{CHAIN, Chain, ChainArgument};
use crate::base::{Result, ScalarType};
use crate::kernels::launch::Grid;
use crate::kernels::source::{DIVISOR, Defines, kernel_file};
use crate::kernels::{halving_from, require_group_fits};
use crate::plan::Family;
use crate::view::View;

/// Those of a column's `Slot`, `Term` and `Root`. Two integers follow.
const REALS_PER_COLUMN: usize = 12;
/// The multiply-adds that finding a root may take for each pole.
const ROOT_COST: usize = 256;

pub struct Merge;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        bidiagonal: bool,
        /// Those of the whole batch.
        columns: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        threads: usize = [4, 8, 16, 32, 64, 128, 256],
    }
}

impl Family for Merge {
    const NAME: &'static str = "merge";
    const TEXT: &'static [&'static str] =
        &[DIVISOR, ChainArgument::TEXT, CHAIN, kernel_file!("secular.h"), kernel_file!("merge.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, _: &Key, device: &Info) -> Constraint {
        require_group_fits(device, parameters.threads, 0)
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        // One matrix has few threads, which had better be spread over the device.
        let is_many = key.columns.size() > 512 * device.compute_units && !device.compiles_slowly;
        let quarters = halving_from(if is_many { 32 } else { 8 });
        quarters.map(|quarter| Parameters { threads: 4 * quarter }).collect()
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        let defines = Defines::new(key.scalar, parameters, parameters.threads);
        Some(defines.with("IS_BIDIAGONAL", key.bidiagonal).source("merge_nodes", Self::TEXT))
    }
}

/// The order is that of the kernel's constants.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Sort,
    Deflate,
    FindRoots,
    Rank,
    RightVectors,
    LeftVectors,
}

/// What the children of each node of a chain bring to it.
#[derive(Clone, Copy)]
pub struct Children<'a> {
    /// A dense batch, with a column for each child.
    pub values: View<'a>,
    /// The first and last rows of each child's right vectors.
    pub ends: View<'a>,
}

/// Nodes whose values have been found.
pub struct Merged<'a> {
    chain: Chain<'a>,
    children: Children<'a>,
    values: View<'a>,
    state: State,
}

enum State {
    OnDevice(Buffer),
    OnHost(Vec<host::Node>),
}

impl<'a> Merged<'a> {
    /// Writes each node's values, in order, to a column of the dense batch `values`.
    pub fn new(chain: Chain<'a>, children: Children<'a>, values: View<'a>) -> Result<Self> {
        if values.device.is_host() {
            let state = State::OnHost(host::find_values(chain, children, values)?);
            return Ok(Self { chain, children, values, state });
        }
        let column_bytes = REALS_PER_COLUMN * values.scalar.size() + 2 * size_of::<i32>();
        let slots =
            values.device.allocate_briefly(&[chain.all_nodes(), chain.capacity, column_bytes])?;
        let merged = Self { chain, children, values, state: State::OnDevice(slots) };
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
        let Self { chain, children, values, .. } = self;
        let slots = match &self.state {
            State::OnDevice(slots) => slots.memory(),
            State::OnHost(nodes) => return host::mix(nodes, stage == Stage::LeftVectors, mixing),
        };
        let (device, scalar, capacity) = (values.device, values.scalar, chain.capacity);
        let columns = chain.all_nodes() * capacity;
        let key = Key { scalar, bidiagonal: chain.is_bidiagonal, columns: Bucket::of(columns) };
        device.with_plan::<Merge, _>(key, |plan| {
            let threads = plan.parameters.threads;
            let all = if stage == Stage::Deflate { chain.all_nodes() } else { columns };
            let (groups, cells) = (all.div_ceil(threads), threads * capacity);
            let grid =
                Grid { groups, scalar, multiply_adds: ROOT_COST * cells, elements_moved: cells };
            // SAFETY: these are the kernel's parameters. It stays within the views and the slots.
            unsafe {
                plan.launch(
                    device,
                    grid,
                    &[
                        &(stage as i32),
                        &chain.argument(),
                        &chain.matrix.memory,
                        &children.values.memory,
                        &children.ends.memory,
                        &children.ends.strides(),
                        &slots,
                        &values.memory,
                        &mixing.memory,
                    ],
                )
            }
        })
    }
}
