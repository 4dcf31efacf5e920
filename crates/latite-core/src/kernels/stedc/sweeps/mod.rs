//! The values and vectors of small tridiagonal and bidiagonal matrices, by the QR iteration: the leaf
//! of divide and conquer.

mod host;
mod iteration;

use bytemuck::{Pod, Zeroable};
use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint};

use super::chain::{CHAIN, Chain, ChainArgument};
use crate::base::{Result, ScalarType};
use crate::kernels::elementwise::rescale::{SCALE, Scales};
use crate::kernels::launch::Grid;
use crate::kernels::source::{DIVISOR, Defines, kernel_file};
use crate::kernels::teams::{Room, Team};
use crate::plan::Family;
use crate::view::View;

/// A value takes about two. LAPACK gives up at this many too.
const MAX_SWEEPS_PER_VALUE: usize = 30;
/// The kernel's flag, with its alignment.
const OTHER_LOCAL_BYTES: usize = 16;

pub struct Sweeps;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        bidiagonal: bool,
        /// Those with vectors.
        sides: usize,
        order: Bucket,
        count: Bucket,
    }
}

impl Key {
    /// The cells are those of the kernel's `Held`. They are odd, so that nodes meet different banks.
    fn team(&self, order: usize) -> Team {
        let rotations = if self.bidiagonal { 4 } else { 2 };
        let cells = (2 + rotations + self.sides * (order | 1)) * order + 2;
        Team { scalar: self.scalar, threads: order, cells: cells | 1 }
    }
}

impl Family for Sweeps {
    const NAME: &'static str = "sweeps";
    const TEXT: &'static [&'static str] =
        &[DIVISOR, SCALE, ChainArgument::TEXT, CHAIN, kernel_file!("sweeps.cl")];
    type Key = Key;
    type Parameters = Room;

    fn check(room: &Room, key: &Key, device: &Info) -> Constraint {
        room.check(key.team(key.order.size()), OTHER_LOCAL_BYTES, device)
    }

    fn model(key: &Key, device: &Info) -> Vec<Room> {
        Room::model(key.team(key.order.size()), device)
    }

    fn source(room: &Room, key: &Key, _: &Info) -> Option<Source> {
        let defines = Defines::bare(key.scalar, room.threads).with("IS_BIDIAGONAL", key.bidiagonal);
        Some(room.source(defines, key.scalar, "iterate_sweeps", Self::TEXT))
    }
}

/// The kernel's `Problem`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Problem {
    sides: i32,
    teams: i32,
    team_cells: i32,
    most_rounds: i32,
}

/// Solves each node. `values` has a column for it, and `vectors` a square matrix for each side that is
/// wanted, the right one first. Both are in order, and zero past the node's size.
pub fn run(chain: Chain, values: View, vectors: &[View], scales: &Scales) -> Result<()> {
    let (device, scalar, order) = (values.device, values.scalar, chain.capacity);
    if device.is_host() {
        return host::run(chain, values, vectors, scales);
    }
    let (sides, count) = (vectors.len(), chain.all_nodes());
    let [order_bucket, count_bucket] = [order, count].map(Bucket::of);
    let key = Key {
        scalar,
        bidiagonal: chain.is_bidiagonal,
        sides,
        order: order_bucket,
        count: count_bucket,
    };
    device.with_plan::<Sweeps, _>(key, |plan| {
        let team = key.team(order);
        let teams = plan.parameters.teams(team, count, device.info());
        let cells = teams * team.cells;
        let groups = count.div_ceil(teams);
        let grid =
            Grid { groups, scalar, multiply_adds: 16 * order * cells, elements_moved: cells };
        let [sides, teams, team_cells, most_rounds] =
            [sides, teams, team.cells, MAX_SWEEPS_PER_VALUE * order].map(|n| n as i32);
        let [right, left] = [0, 1].map(|side| vectors.get(side).unwrap_or(&values));
        // SAFETY: these are the kernel's parameters. It stays within the views and the scales.
        unsafe {
            plan.launch(
                device,
                grid,
                &[
                    &Problem { sides, teams, team_cells, most_rounds },
                    &chain.argument(),
                    &chain.matrix.memory,
                    &values.memory,
                    &values.strides(),
                    &right.memory,
                    &right.strides(),
                    &left.memory,
                    &left.strides(),
                    &scales.runs.per_matrix().memory,
                ],
            )
        }
    })
}
