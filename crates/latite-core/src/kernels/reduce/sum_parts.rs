//! Adds up the parts of a product that several work-groups shared, in an order that never changes.

use crate::kernels::common::*;

kernel_family! {
    pub struct SumParts { scalar: ScalarType, elements: Bucket, slots: Bucket }
    name = "sum_parts";
    parameters {
        threads = [4, 8, 16, 32, 64, 128, 256, 512],
        /// The threads that share an element.
        ways = [1, 2, 4, 8, 16, 32, 64, 128, 256],
    }
    model = |key, device| halving_from(if device.is_gpu { 256 } else { 32 }).map(|threads| {
        // A thread has eight loads in flight, and more threads than these would only wait.
        let ways = (key.slots.size() / 8).min(1024 * device.compute_units / key.elements.size());
        Parameters { threads, ways: ways.next_power_of_two().min(threads / 4) }
    });
    entry = "sum_parts";
    text = [ELEMENT, GROUP_SUM, Cuts::TEXT, Problem::TEXT, kernel_file!("sum_parts.cl")];
    local_bytes = |key, point| point.threads * key.scalar.computed().size();
    rule = |_, point| require(point.ways <= point.threads, "ways exceeds threads");
}

c_struct! {
    /// How an inner dimension of this length was split among slots of this size.
    ///
    /// Row i of C got something only from the indices i − `before` to i + `after`. Its elements in the
    /// slots of other indices were never written.
    pub struct Cuts { pub slots: usize, size: usize, length: usize, before: isize, after: isize }
}

impl Cuts {
    pub const NONE: Self = Self { slots: 0, size: 1, length: 0, before: 0, after: 0 };

    pub fn new(length: usize, size: usize, [before, after]: [isize; 2]) -> Self {
        Self { slots: length.div_ceil(size), size, length, before, after }
    }
}

c_struct! {
    struct Problem { rows: usize, cols: usize, first: Cuts, second: Cuts, ways: usize, writes_below: i32, writes_above: i32 }
}

/// C = α·Σ parts + β·C, on a GPU.
pub struct Summation<'a> {
    pub alpha: c64,
    /// For each matrix of C, a dense copy in the computed type for each slot.
    pub parts: View<'a>,
    pub cuts: [Cuts; 2],
    pub beta: c64,
    /// The target, which is not conjugated.
    pub c: View<'a>,
    pub triangle: Option<Triangle>,
}

impl Summation<'_> {
    pub fn run(self) -> Result<()> {
        let Self { alpha, parts, cuts: [first, second], beta, c, triangle } = self;
        let (scalar, slots) = (c.scalar, first.slots + second.slots);
        let key = SumParts {
            scalar,
            elements: Bucket::of(c.layout.elements()),
            slots: Bucket::of(slots),
        };
        let [alpha, beta] = &[alpha, beta].map(|value| Coefficient::new(value, scalar));
        let [writes_below, writes_above] =
            [Triangle::Upper, Triangle::Lower].map(|only| i32::from(triangle != Some(only)));
        c.device.with_plan::<SumParts, _>(key, |plan| {
            let (Parameters { threads, ways }, [rows, cols]) = (plan.parameters, c.shape());
            let problem = Problem { rows, cols, first, second, ways, writes_below, writes_above };
            let (width, moved) = (threads / ways, threads / ways * (slots + 2));
            let grid = Grid::moving((rows * cols).div_ceil(width) * c.count(), scalar, moved);
            plan.launch(c.device, grid, &[&problem, alpha, &parts.memory, beta, &Conj(c)])
        })
    }
}
