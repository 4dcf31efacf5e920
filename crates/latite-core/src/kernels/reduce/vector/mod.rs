//! Reduces each vector of a batch to a number, or to the index of an extreme element.

mod host;

use bytemuck::{Pod, Zeroable};
use latite_device::{Info, Memory, Source};
use latite_tune::{Bucket, Constraint};

use crate::base::{Result, ScalarType};
use crate::kernels::launch::{Conj, Grid};
use crate::kernels::source::{Defines, ELEMENT, SQUARES, kernel_file};
use crate::kernels::{PACK_BYTES, halving_from, pack_length, require_group_fits};
use crate::plan::Family;
use crate::view::View;

/// The model gives each compute unit about this many work-groups, so that the last ones end together.
const GROUPS_PER_UNIT: usize = 32;

pub struct Reduce;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        /// Whether the vectors can be read in aligned packs.
        aligned: bool,
        length: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        threads: usize = [4, 8, 16, 32, 64, 128, 256, 512],
        /// The packs that a thread loads at once.
        turns: usize = [1, 2, 4, 8],
        /// How often it does that.
        steps: usize = [1, 2, 4, 8, 16, 32, 64, 128],
    }
}

/// Those of the kernel's `Tally`.
fn tally_bytes(scalar: ScalarType) -> usize {
    4 * scalar.computed().real().size() + size_of::<usize>()
}

impl Family for Reduce {
    const NAME: &'static str = "reduce";
    const TEXT: &'static [&'static str] = &[ELEMENT, SQUARES, kernel_file!("reduce.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(&Parameters { threads, .. }: &Parameters, key: &Key, device: &Info) -> Constraint {
        require_group_fits(device, threads, threads * tally_bytes(key.scalar))
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        let packs = key.length.size().div_ceil(pack_length(key.scalar, key.aligned));
        let is_short = packs < 1024 && key.count.size() > device.compute_units;
        let (preferred, turns) = if is_short || !device.is_gpu { (32, 1) } else { (256, 4) };
        let point = |quarter: usize| {
            let stretches = packs.div_ceil(4 * quarter * turns);
            let each = stretches.saturating_mul(key.count.size())
                / (GROUPS_PER_UNIT * device.compute_units);
            // A few more steps take less time than a second launch.
            let steps = if stretches <= 4 { 4 } else { each.clamp(1, 128).next_power_of_two() };
            Parameters { threads: 4 * quarter, turns, steps }
        };
        halving_from(preferred / 4).map(point).collect()
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        let defines = Defines::bare(key.scalar, parameters.threads)
            .with("TURNS", parameters.turns)
            .with("PACK", pack_length(key.scalar, key.aligned));
        Some(defines.source("reduce", Self::TEXT))
    }
}

/// In the order of the kernel's constants. A magnitude is |re| + |im|.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
pub enum Measure {
    Dot,
    Sum,
    /// This and the next are real.
    AbsoluteSum,
    Norm,
    /// From here on the result is an index: of the first NaN, or else of the first of equals.
    LargestMagnitude,
    LeastMagnitude,
    /// By real parts.
    Largest,
    Least,
}

impl Measure {
    /// That of its routine.
    pub const fn name(self) -> &'static str {
        ["dot", "sum", "asum", "nrm2", "iamax", "iamin", "imax", "imin"][self as usize]
    }

    /// That of its result for vectors of `scalar`, unless it is an index.
    pub fn result_type(self, scalar: ScalarType) -> Option<ScalarType> {
        match self {
            Self::Dot | Self::Sum => Some(scalar),
            Self::AbsoluteSum | Self::Norm => Some(scalar.real()),
            _ => None,
        }
    }
}

/// The kernel's `Problem`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Problem {
    length: usize,
    tallies: usize,
    groups: usize,
    share: usize,
    measure: usize,
}

pub fn is_aligned(vector: View) -> bool {
    vector.repeated(1).has_aligned_columns(PACK_BYTES)
}

/// Writes a result for each column of the batch, from the start of `results`. An index is a `usize`,
/// and is past the end if there is no element. Unless the measure is a dot product, `y` is `x`.
///
/// # Safety
/// `results` is memory of the device that has room for them, and that nothing else is using.
pub unsafe fn run(measure: Measure, x: View, y: View, results: Memory) -> Result<()> {
    let (device, scalar, length, count) = (x.device, x.scalar, x.rows(), x.count());
    if device.is_host() {
        // SAFETY: the caller vouches for the results.
        return unsafe { host::run(measure, x, y, results) };
    }
    let aligned = is_aligned(x) && is_aligned(y);
    let key = Key { scalar, aligned, length: Bucket::of(length), count: Bucket::of(count) };
    let Parameters { threads, turns, steps } = device.parameters::<Reduce>(key)?;
    let share = threads * turns * steps * pack_length(scalar, aligned);
    let groups = length.div_ceil(share).max(1);
    let tallies =
        device.allocate(&[usize::from(groups > 1) * groups, count, tally_bytes(scalar)])?;

    let first = Problem { length, tallies: 0, groups, share, measure: measure as usize };
    let second = Problem { length: 0, tallies: groups, groups: 1, ..first };
    [first, second].iter().take(groups.min(2)).try_for_each(|problem| {
        device.with_plan::<Reduce, _>(key, |plan| {
            let elements_moved = 2 * share.min(problem.length) + 4 * problem.tallies;
            let groups = problem.groups * count;
            let grid = Grid { groups, scalar, multiply_adds: elements_moved, elements_moved };
            let tallies = tallies.memory();
            // SAFETY: these are the kernel's parameters, and each group has a tally or a result.
            unsafe { plan.launch(device, grid, &[problem, &Conj(x), &Conj(y), &tallies, &results]) }
        })
    })
}
