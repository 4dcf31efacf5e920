//! Reduces each vector of a batch to a number, or to the index of an extreme element.

use super::measure::Measure;
use super::vector_host;
use crate::kernels::common::*;

/// The model gives each compute unit about this many work-groups, so that the last ones end together.
const GROUPS_PER_UNIT: usize = 32;

kernel_family! {
    pub struct Reduce {
        scalar: ScalarType,
        /// Whether the vectors can be read in aligned packs.
        aligned: bool,
        length: Bucket,
        count: Bucket,
    }
    name = "reduce";
    parameters {
        threads = [4, 8, 16, 32, 64, 128, 256, 512],
        /// The packs that a thread loads at once.
        unroll = [1, 2, 4, 8],
        /// How often a thread loads so many.
        steps = [1, 2, 4, 8, 16, 32, 64, 128],
    }
    model = |key, device| model(key, device);
    entry = "reduce";
    text = [ELEMENT, SQUARES, Measure::TEXT, Problem::TEXT, kernel_file!("vector.cl")];
    defines = |key, point| { PACKS: point.unroll, PACK: pack_length(key.scalar, key.aligned) };
    local_bytes = |key, point| point.threads * partial_bytes(key.scalar);
}

fn model(key: Reduce, device: &Info) -> impl Iterator<Item = Parameters> {
    let packs = key.length.size().div_ceil(pack_length(key.scalar, key.aligned));
    let is_short = packs < 1024 && key.count.size() > device.compute_units;
    let (preferred, unroll) = if is_short || !device.is_gpu { (32, 1) } else { (256, 4) };
    halving_from(preferred).map(move |threads| {
        let stretches = packs.div_ceil(threads * unroll);
        let each =
            stretches.saturating_mul(key.count.size()) / (GROUPS_PER_UNIT * device.compute_units);
        // A few more steps take less time than a second launch.
        let steps = if stretches <= 4 { 4 } else { each.clamp(1, 128).next_power_of_two() };
        Parameters { threads, unroll, steps }
    })
}

/// The size of the kernel's `Partial`.
fn partial_bytes(scalar: ScalarType) -> usize {
    4 * scalar.computed().real().size() + size_of::<usize>()
}

c_struct! {
    struct Problem {
        /// The elements of a vector. The second launch has none.
        length: usize,
        /// The partial results of a vector. The first launch has none.
        partials: usize,
        /// The work-groups of a vector.
        groups: usize,
        /// The elements of a work-group, which are whole packs.
        share: usize,
        measure: Measure,
        padding: i32,
    }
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
        return unsafe { vector_host::run(Reduce::NAME, measure, x, y, results) };
    }
    let aligned = is_aligned(x) && is_aligned(y);
    let key = Reduce { scalar, aligned, length: Bucket::of(length), count: Bucket::of(count) };
    let Parameters { threads, unroll, steps } = device.parameters::<Reduce>(key)?;
    let share = threads * unroll * steps * pack_length(scalar, aligned);
    let groups = length.div_ceil(share).max(1);
    let partials =
        device.allocate(&[usize::from(groups > 1) * groups, count, partial_bytes(scalar)])?;

    let first = Problem { length, partials: 0, groups, share, measure, padding: 0 };
    let second = Problem { length: 0, partials: groups, groups: 1, ..first };
    [first, second].iter().take(groups.min(2)).try_for_each(|problem| {
        let elements_moved = 2 * share.min(problem.length) + 4 * problem.partials;
        let grid = Grid {
            groups: problem.groups * count,
            scalar,
            multiply_adds: elements_moved,
            elements_moved,
        };
        device.launch(key, &[problem, &Conj(x), &Conj(y), &partials.memory(), &results], |_| grid)
    })
}
