//! On a GPU, the whole reduction to a condensed form of a matrix that fits in local memory.

use bytemuck::{Pod, Zeroable};
use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint};

use super::two_sided::{FORM, Form};
use crate::base::{Result, ScalarType};
use crate::kernels::launch::Grid;
use crate::kernels::source::{DIVISOR, Defines, REFLECTOR, kernel_file};
use crate::kernels::teams::{KIBIBYTES, Room, THREADS, Team};
use crate::plan::Family;
use crate::view::View;

/// No work-group has threads for more.
const MAX_ROWS: usize = 256;
/// Past this size, a crew is faster for a matrix that has the device to itself.
const MAX_ROWS_ALONE: usize = 96;

pub struct TwoSidedTeams;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        form: Form,
        rows: Bucket,
        cols: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// Over the keys, this is the cross-over to panels.
        enabled: bool = [false, true],
        threads: usize = THREADS if |point| point.enabled,
        /// Those of local memory.
        kibibytes: usize = KIBIBYTES if |point| point.enabled,
    }
}

impl Parameters {
    fn room(&self) -> Room {
        Room { threads: self.threads, kibibytes: self.kibibytes }
    }
}

/// It holds the matrix and one vector.
fn team(scalar: ScalarType, rows: usize, cols: usize) -> Team {
    Team { scalar, threads: rows, cells: (rows | 1) * (cols + 1) }
}

impl Key {
    fn team(&self) -> Team {
        team(self.scalar, self.rows.size(), self.cols.size())
    }
}

impl Family for TwoSidedTeams {
    const NAME: &'static str = "two_sided_teams";
    const TEXT: &'static [&'static str] =
        &[DIVISOR, REFLECTOR, FORM, kernel_file!("two_sided_teams.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, key: &Key, device: &Info) -> Constraint {
        if parameters.enabled { parameters.room().check(key.team(), 0, device) } else { Ok(()) }
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        let suits =
            key.rows.size() <= MAX_ROWS_ALONE || key.count.size() > device.compute_units / 8;
        let point = |Room { threads, kibibytes }| Parameters { enabled: true, threads, kibibytes };
        let mut points = Vec::from_iter(Room::model(key.team(), device).into_iter().map(point));
        points.insert(if suits { points.len() } else { 0 }, Parameters::default());
        points
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        let defines = Defines::bare(key.scalar, parameters.threads).with("FORM", key.form as usize);
        let source =
            || parameters.room().source(defines, key.scalar, "reduce_in_teams", Self::TEXT);
        parameters.enabled.then(source)
    }
}

/// The kernel's `Problem`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Problem {
    count: usize,
    rows: i32,
    cols: i32,
    turns: i32,
    teams: i32,
}

/// Reduces normalised matrices if this family is the best way to, and says whether it did.
///
/// The arguments are those of [`super::two_sided::reduce_panel`].
pub fn offer(form: Form, a: View, taus: View) -> Result<bool> {
    let (device, scalar, [rows, cols, count]) = (a.device, a.scalar, a.buckets());
    if device.is_host() || a.rows() > MAX_ROWS {
        return Ok(false);
    }
    device.with_plan::<TwoSidedTeams, _>(Key { scalar, form, rows, cols, count }, |plan| {
        if !plan.parameters.enabled {
            return Ok(false);
        }
        let (count, team) = (a.count(), team(scalar, a.rows(), a.cols()));
        let teams = plan.parameters.room().teams(team, count, device.info());
        let turns = form.turns(form.steps(a.cols()), a.cols());
        let cells = teams * team.cells;
        let groups = count.div_ceil(teams);
        let grid =
            Grid { groups, scalar, multiply_adds: 4 * turns * cells, elements_moved: 2 * cells };
        let [rows, cols, turns, teams] = [a.rows(), a.cols(), turns, teams].map(|n| n as i32);
        let problem = Problem { count, rows, cols, turns, teams };
        // SAFETY: these are the kernel's parameters, and it stays within the views.
        unsafe {
            plan.launch(
                device,
                grid,
                &[&problem, &a.memory, &a.strides(), &taus.memory, &taus.strides()],
            )
        }?;
        Ok(true)
    })
}
