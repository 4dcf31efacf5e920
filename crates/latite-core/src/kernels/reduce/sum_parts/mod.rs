//! Ends a product whose sums several work-groups shared, in an order that never changes.

use bytemuck::{Pod, Zeroable};
use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint, require};

use crate::base::{Result, ScalarType, c64};
use crate::kernels::launch::{Coefficient, Conj, Grid};
use crate::kernels::source::{Defines, ELEMENT, GROUP_SUM, kernel_file};
use crate::kernels::{halving_from, require_group_fits};
use crate::plan::Family;
use crate::view::{Triangle, View};

pub struct SumParts;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        cells: Bucket,
        slots: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        threads: usize = [4, 8, 16, 32, 64, 128, 256, 512],
        /// The threads that share a cell.
        ways: usize = [1, 2, 4, 8, 16, 32, 64, 128, 256],
    }
}

impl Family for SumParts {
    const NAME: &'static str = "sum_parts";
    const TEXT: &'static [&'static str] = &[ELEMENT, GROUP_SUM, kernel_file!("sum_parts.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(&Parameters { threads, ways }: &Parameters, key: &Key, device: &Info) -> Constraint {
        require(ways <= threads, "ways exceeds threads")?;
        require_group_fits(device, threads, threads * key.scalar.computed().size())
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        // A thread has eight loads in flight, and more threads than these would only wait.
        let ways = (key.slots.size() / 8).min(1024 * device.compute_units / key.cells.size());
        let threads = halving_from(if device.is_gpu { 64 } else { 8 }).map(|quarter| 4 * quarter);
        let point =
            |threads| Parameters { threads, ways: ways.next_power_of_two().min(threads / 4) };
        threads.map(point).collect()
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        Some(Defines::bare(key.scalar, parameters.threads).source("sum_parts", Self::TEXT))
    }
}

/// The kernel's `Cuts`: how an inner dimension was shared out among slots.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Cuts {
    pub slots: usize,
    size: usize,
    length: usize,
    reach: [isize; 2],
}

impl Cuts {
    pub const NONE: Self = Self { slots: 0, size: 1, length: 0, reach: [0; 2] };

    /// Row i has parts from the indices that are at most `reach` before and after i.
    pub fn new(length: usize, size: usize, reach: [isize; 2]) -> Self {
        Self { slots: length.div_ceil(size), size, length, reach }
    }
}

/// The kernel's `Problem`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Problem {
    extents: [usize; 2],
    cuts: [Cuts; 2],
    ways: usize,
    writes_below: i32,
    writes_above: i32,
}

/// C = α·Σ parts + β·C, on a GPU.
pub struct Summation<'a> {
    pub alpha: c64,
    /// For each matrix of C, a dense copy in the computed type for each slot.
    pub parts: View<'a>,
    pub cuts: [Cuts; 2],
    pub beta: c64,
    /// It is not conjugated.
    pub c: View<'a>,
    pub triangle: Option<Triangle>,
}

impl Summation<'_> {
    pub fn run(self) -> Result<()> {
        let Self { alpha, parts, cuts, beta, c, triangle } = self;
        let (scalar, slots) = (c.scalar, cuts[0].slots + cuts[1].slots);
        let key = Key { scalar, cells: Bucket::of(c.layout.elements()), slots: Bucket::of(slots) };
        let [alpha, beta] = &[alpha, beta].map(|value| Coefficient::new(value, scalar));
        c.device.with_plan::<SumParts, _>(key, |plan| {
            let Parameters { threads, ways } = plan.parameters;
            let problem = Problem {
                extents: [c.rows(), c.cols()],
                cuts,
                ways,
                writes_below: (triangle != Some(Triangle::Upper)).into(),
                writes_above: (triangle != Some(Triangle::Lower)).into(),
            };
            let lanes = threads / ways;
            let groups = (c.rows() * c.cols()).div_ceil(lanes) * c.count();
            let grid =
                Grid { groups, scalar, multiply_adds: 0, elements_moved: lanes * (slots + 2) };
            // SAFETY: these are the kernel's parameters, and it stays within the views.
            unsafe {
                plan.launch(c.device, grid, &[&problem, alpha, &parts.memory, beta, &Conj(c)])
            }
        })
    }
}
