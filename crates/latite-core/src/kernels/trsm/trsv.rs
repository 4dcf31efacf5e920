//! The solve with a dense, banded or packed triangle and one right-hand side.

use crate::kernels::common::*;
use crate::kernels::level2::MatVec;

pub struct Trsv;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        order: Bucket,
        width: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// Whether work-groups wait for one another, so that one launch does everything.
        chained: bool = [false, true],
        /// The unknowns that are found from one tile.
        block: usize = [4, 8, 16, 32, 64, 128],
        threads: usize = [4, 8, 16, 32, 64, 128, 256, 512, 1024],
        /// The unknowns that are found between two barriers.
        step: usize = [1, 2, 4, 8, 16],
    }
}

impl Parameters {
    fn triangle_bytes(&self, key: &Key) -> usize {
        self.block * self.block * key.scalar.computed().size()
    }
}

impl Family for Trsv {
    const NAME: &'static str = "trsv";
    const TEXT: &'static [&'static str] = &[ELEMENT, BAND, GROUP_SYNC, kernel_file!("trsv.cl")];
    const COMPILE_MS: usize = 350;
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, key: &Key, device: &Info) -> Constraint {
        let Parameters { chained, block, threads, step, .. } = *parameters;
        let size = key.scalar.computed().size();
        require(
            !chained || device.features.has_chained_launches,
            "the work-groups cannot wait for one another",
        )?;
        let tickets = key.order.size().div_ceil(block).saturating_mul(key.count.size());
        require(!chained || i32::try_from(tickets).is_ok(), "a ticket has 31 bits")?;
        require((block..=block * block).contains(&threads), "a row has from 1 to block threads")?;
        require(
            step <= block && step * size <= 128,
            "a step must fit in a block and in registers",
        )?;
        let tile_bytes = parameters.triangle_bytes(key);
        require(tile_bytes / threads <= 256, "a thread's share of a tile must fit in 256 bytes")?;
        let declared = (2 * block + threads + 4) * size;
        require(
            tile_bytes + declared <= device.dynamic_local_bytes,
            "a tile must fit in local memory",
        )?;
        require_group_fits(device, threads, declared)
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        // With enough matrices each gets one work-group, which waits for no other.
        let is_many = key.count.size() >= device.compute_units;
        // More threads hold more of a tile in flight, which a triangle that outgrows the cache needs.
        let is_long = key.width.size() > 8192 && key.scalar == ScalarType::F64;
        let shapes =
            [[64, if is_long { 512 } else { 256 }, 8], [32, 128, 8], [16, 32, 2], [4, 4, 1]];
        let shapes = &shapes[if device.is_gpu { 0 } else { 2 }..];
        let chains = [true, false].into_iter().skip((is_many || key.order.size() <= 128).into());
        let points = chains.flat_map(|chained| {
            shapes.iter().map(move |&[block, threads, step]| Parameters {
                chained,
                block,
                threads,
                step,
            })
        });
        points.collect()
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        let defines = Defines::bare(key.scalar, parameters.threads)
            .with("CHAINED", parameters.chained)
            .with("BLOCK", parameters.block)
            .with("STEP", parameters.step);
        let dynamic_local_bytes = parameters.triangle_bytes(key);
        Some(Source { dynamic_local_bytes, ..defines.source("trsv", Self::TEXT) })
    }

    fn is_portable(parameters: &Parameters) -> bool {
        !parameters.chained
    }
}

/// The blocked solve, for where the work-groups of one launch do not wait for one another.
pub struct Leaves;

latite_tune::parameters! {
    pub struct Leaf {
        /// The unknowns that one launch finds. A product with a vector then eliminates them from
        /// the rest.
        leaf: usize = [16, 32, 64, 128, 256, 512, 1024, 4096],
    }
}

impl Family for Leaves {
    const NAME: &'static str = "trsv_leaf";
    type Key = Key;
    type Parameters = Leaf;

    fn model(key: &Key, device: &Info) -> Vec<Leaf> {
        // The products pay only by sharing out the work of one wide matrix.
        let is_shared = key.count.size() < device.compute_units && key.width.size() > 256;
        vec![Leaf { leaf: if is_shared { 256 } else { 1024 } }]
    }
}

/// Overwrites the one column of `x` with A⁻¹·x, where the band A is triangular.
pub fn solve(a: Band, x: View) -> Result<()> {
    if x.is_empty() {
        return Ok(());
    }
    // A·conj(x) = conj(b) is conj(A)·x = b, and read backwards an upper triangle is a lower one.
    let (a, x) = (a.conjugate_if(x.is_conjugated), x.unconjugated());
    let (l, x) = if a.above == 0 { (a, x) } else { (a.reversed(), x.reverse_rows()) };
    let [order, width, count] = [x.rows(), l.width(), x.count()].map(Bucket::of);
    let key = Key { scalar: x.scalar, order, width, count };
    let mut first = 0;
    while first < x.rows() {
        let rest = first..x.rows();
        let end =
            first + solve_leading(key, l.block(rest.clone(), rest.clone()), x.row_range(rest))?;
        let reached = end..l.rows_of(end - 1).end;
        let (solved, unsolved) = (x.row_range(first..end), x.row_range(reached.clone()));
        MatVec::new(-c64::ONE, l.block(reached, first..end), solved, c64::ONE, unsolved).run()?;
        first = end;
    }
    Ok(())
}

/// Finds as many unknowns as one launch may, and returns their number.
fn solve_leading(key: Key, l: Band, x: View) -> Result<usize> {
    let (device, scalar) = (x.device, x.scalar);
    let is_chained = !device.is_host() && device.parameters::<Trsv>(key)?.chained;
    let order =
        if is_chained { x.rows() } else { x.rows().min(device.parameters::<Leaves>(key)?.leaf) };
    let l = l.block(0..order, 0..order);
    if device.is_host() {
        return super::trsv_host::solve(Trsv::NAME, l, x.row_range(0..order)).map(|()| order);
    }
    device.with_plan::<Trsv, _>(key, |plan| {
        let Parameters { chained, block, .. } = plan.parameters;
        let blocks = order.div_ceil(block);
        let (groups, rows) = if chained { (blocks * x.count(), block) } else { (x.count(), order) };
        let elements = rows * (l.width() + block);
        let grid = Grid { groups, scalar, multiply_adds: elements, elements_moved: elements };
        // The mailbox has the counter of the tickets, and a scalar for each unknown.
        let bytes = size_of::<usize>() + groups * block * scalar.computed().size();
        let mut mailbox = device.queue().allocate(if chained { bytes as u64 } else { 0 })?;
        mailbox.fill(0xff)?;
        let along_rows = i32::from(l.runs_along_rows());
        plan.launch(device, grid, &[&along_rows, &l, &Conj(x), &mailbox.memory()])?;
        Ok(order)
    })
}
