//! Draws random valid parameters, since every valid point must be correct.
//!
//! A dry run of the workloads says which families to draw for. A family's draws depend only on the
//! seed and its name, so the routines that share a family also share its compiled kernels.

use fastrand::Rng;
use latite_core::base::{Error, Result};
use latite_core::plan::{Device, Step};
use latite_core::registry::{self, Entry, LEFT_LOOKING, ON_CHIP, WARP_TILES};
use latite_tune::{Axis, MAX_DRAWS, fnv};

use crate::explain::explain;
use crate::random::mix;
use crate::workload::Workload;

/// The most points of a family that are tried in a dry run of every workload.
const MAX_DRY_RUNS: usize = 100;

/// Overrides the parameters of every family that the workloads use, and returns the overrides.
///
/// Successive `round`s cycle through a family's variants, as far as the device has them. Even rounds
/// turn `on_chip` off, since it would leave the kernels of the blocked algorithms nothing to do. For that
/// reason `left_looking` and `warp_tiles` are on only in every fourth. The latter is left off where its
/// exchanges are emulated, since each size then compiles for seconds.
pub fn draw(device: &Device, workloads: &[Workload], round: usize, seed: u64) -> Result<String> {
    let mut draw = Draw { device, workloads, overrides: String::new(), steps: Vec::new() };
    draw.steps = draw.plan("")?;
    // The outermost choice comes first, since it decides which problems the others must suit.
    let mut left = registry::families();
    left.sort_by_key(|family| [WARP_TILES, LEFT_LOOKING, ON_CHIP].map(|name| family.name == name));
    while let Some(place) = left.iter().rposition(|family| draw.steps_of(family).next().is_some()) {
        let family = left.remove(place);
        let mut random = Rng::with_seed(mix(seed ^ fnv(family.name.bytes()), round));
        let is_off = match family.name {
            ON_CHIP => round.is_multiple_of(2),
            LEFT_LOOKING => round % 4 != 2,
            WARP_TILES => round % 4 != 3 || device.info().features.are_emulated,
            _ => false,
        };
        match family.name {
            _ if is_off => {
                draw.try_adding(&format!("{}.enabled=false,", family.name), |_| true);
            }
            ON_CHIP => draw.add_on_chip(&family, &mut random),
            _ => draw.add(&family, round, &mut random),
        }
    }
    let families = registry::families();
    let is_unknown = |step: &&Step| families.iter().all(|family| family.name != step.family);
    if let Some(Step { family, .. }) = draw.steps.iter().flatten().find(is_unknown) {
        return Err(Error::invalid(format!("the family {family} is not in the registry")));
    }
    device.set_parameters(&draw.overrides)?;
    Ok(draw.overrides.trim_end_matches(',').into())
}

struct Draw<'a> {
    device: &'a Device,
    workloads: &'a [Workload],
    /// The overrides so far, each followed by a comma.
    overrides: String,
    /// The steps of each workload under those overrides.
    steps: Vec<Vec<Step>>,
}

impl Draw<'_> {
    fn plan(&self, more: &str) -> Result<Vec<Vec<Step>>> {
        self.device.set_parameters(&format!("{}{more}", self.overrides))?;
        self.workloads.iter().map(|workload| explain(self.device, workload)).collect()
    }

    fn steps_of(&self, family: &Entry) -> impl Iterator<Item = &Step> {
        self.steps.iter().flatten().filter(|step| step.family == family.name)
    }

    /// Keeps `more` if every workload can run under it, with steps that `is_wanted` accepts.
    fn try_adding(&mut self, more: &str, is_wanted: impl Fn(&[Vec<Step>]) -> bool) -> bool {
        let Some(steps) = self.plan(more).ok().filter(|steps| is_wanted(steps)) else {
            return false;
        };
        self.steps = steps;
        self.overrides += more;
        true
    }

    /// Adds a point that is valid for all of the family's keys.
    fn add(&mut self, family: &Entry, round: usize, random: &mut Rng) {
        let variant = family.axes.iter().position(|axis| axis.name == "variant").and_then(|at| {
            let axis = &family.axes[at];
            let is_valid = |rank: &u8| self.plan(&setting(family, axis, *rank)).is_ok();
            let valid = Vec::from_iter((0..axis.values.len() as u8).filter(is_valid));
            Some((at, valid.into_iter().cycle().nth(round)?))
        });
        let enabled = family.axes.iter().position(|axis| axis.name == "enabled");
        let is_forced = [WARP_TILES, LEFT_LOOKING].contains(&family.name);
        let fixed = variant.or(enabled.filter(|_| is_forced).map(|at| (at, 1)));
        let mut dry_runs = 0;
        for _ in 0..MAX_DRAWS {
            let mut ranks = Vec::from_iter(family.axes.iter().map(|axis| axis.random_rank(random)));
            if let Some((at, rank)) = fixed {
                ranks[at] = rank;
            }
            if self.steps_of(family).all(|step| step.tunable.accepts(&ranks)) {
                let axes = family.axes.iter().zip(ranks);
                let point: String = axes.map(|(axis, rank)| setting(family, axis, rank)).collect();
                dry_runs += 1;
                if self.try_adding(&point, |_| true) || dry_runs == MAX_DRY_RUNS {
                    return;
                }
            }
        }
    }

    /// A problem that a point does not suit just stays off the chip, so this looks for a point that
    /// suits several. It leaves `exact` alone, since each size would be one more kernel to compile.
    fn add_on_chip(&mut self, family: &Entry, random: &mut Rng) {
        let runs_here = |step: &Step| step.family == family.name && step.kernel.is_some();
        let suits_several =
            |all: &[Vec<Step>]| all.iter().filter(|steps| steps.iter().any(runs_here)).count() > 1;
        for _ in 0..MAX_DRY_RUNS {
            let axes = family.axes.iter().filter(|axis| !["enabled", "exact"].contains(&axis.name));
            let point: String =
                axes.map(|axis| setting(family, axis, axis.random_rank(random))).collect();
            if self.try_adding(&point, suits_several) {
                return;
            }
        }
    }
}

fn setting(family: &Entry, axis: &Axis, rank: u8) -> String {
    format!("{}.{}={},", family.name, axis.name, axis.values[usize::from(rank)])
}
