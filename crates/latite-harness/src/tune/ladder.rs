//! The workloads to tune when none is named: for each routine and type, sizes that suit the device.

use latite_core::base::{Result, ScalarType};
use latite_core::plan::Device;
use latite_device::Info;

use super::schedule::busy_seconds;
use crate::workload::matrices::routines;
use crate::workload::{Workload, routine_name, routine_names, routine_types, vectors};

/// The sides of the smallest and the largest tile that a work-group commonly has.
const SMALL_TILE: usize = 32;
const LARGE_TILE: usize = 128;
/// With this many large tiles for each compute unit, a larger problem runs no faster.
const TILES_AT_PEAK: usize = 8;
/// The depth of a factorization's typical update.
const PANEL: usize = 128;

/// The elements for each compute unit, in vectors that stay in the cache and in ones that do not.
const ELEMENTS_PER_UNIT: [usize; 2] = [1 << 13, 1 << 19];

/// Each bucket in which the cross-over to a GPU may lie.
const OFFLOAD_ORDERS: [usize; 10] = [128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 3072];

/// The orders of batches: from those that a few threads hold, to those that fill a work-group.
const BATCH_ORDERS: [usize; 5] = [8, 16, 32, 64, 128];
/// The elements of a batch for each compute unit, which are too many for its share of the cache.
const BATCH_ELEMENTS_PER_UNIT: usize = 1 << 17;

/// Real data is the commoner, by this factor.
const REAL_USE: f64 = 8.0;
/// Of a single matrix and a batch that promise the same, the single one goes first.
const BATCH_USE: f64 = 0.7;
/// A routine that only streams its operands is near its floor under most parameters.
const STREAMING_GAIN: f64 = 0.1;
/// Only the proportions among calls matter. This keeps the fewest well above 1.
const SECONDS_OF_USE: f64 = 1e6;

/// The first routine of each kind, whose kernels serve the others.
pub fn principal_routines() -> Vec<&'static str> {
    routine_names().into_iter().filter(|name| routines::place_in_kind(name) == 0).collect()
}

/// The ladders of these routines, in those of these types that the device has, with their calls.
pub fn default_workloads(
    device: &Device,
    routines: &[&str],
    scalars: &[ScalarType],
) -> Result<Vec<(Workload, u64)>> {
    let mut workloads = Vec::new();
    for routine in routines {
        for scalar in scalars {
            let all = ladder(device.info(), routine, *scalar)?.into_iter();
            let (singles, batches) = all.partition(|own| own.batch_count() == 1);
            workloads.extend(
                [singles, batches].into_iter().flat_map(|own| with_calls(own, device.info())),
            );
        }
    }
    Ok(workloads)
}

/// Gives a ladder the calls of a program that spends the same time on each kind of routine, and most
/// of that on the larger sizes of the principal one.
fn with_calls(ladder: Vec<Workload>, device: &Info) -> impl Iterator<Item = (Workload, u64)> {
    let longest = ladder.iter().map(|own| busy_seconds(own, device)).fold(0.0, f64::max);
    let streams = ladder.iter().all(|own| own.flops() < own.bytes());
    ladder.into_iter().map(move |workload| {
        let of_type = if workload.scalar().is_complex() { 1.0 } else { REAL_USE };
        let of_place = (1.0 + routines::place_in_kind(workload.routine()) as f64).powi(-2);
        let of_count = if workload.batch_count() > 1 { BATCH_USE } else { 1.0 };
        let usage = of_type * of_place * of_count * if streams { STREAMING_GAIN } else { 1.0 };
        let calls = SECONDS_OF_USE * usage / (longest * busy_seconds(&workload, device)).sqrt();
        (workload, (calls as u64).max(1))
    })
}

fn ladder(device: &Info, routine: &str, scalar: ScalarType) -> Result<Vec<Workload>> {
    let routine = routine_name(routine)?;
    if !routine_types(routine).contains(&scalar) {
        return Ok(Vec::new());
    }
    let texts = if vectors::claims(routine) { on_vectors } else { on_matrices };
    let workloads = texts(device, routine, scalar).into_iter().map(|text| text.parse());
    let mut workloads: Vec<Workload> = workloads.collect::<Result<_>>()?;
    workloads.retain(|workload| (device.has_f64 || !scalar.is_double()) && fits(workload, device));
    Ok(workloads)
}

fn lengths(device: &Info) -> [usize; 2] {
    ELEMENTS_PER_UNIT.map(|each| 1 << (each * device.compute_units).ilog2())
}

fn on_vectors(device: &Info, routine: &str, scalar: ScalarType) -> Vec<String> {
    let mut texts = Vec::new();
    for name in vectors::kernels_of(routine) {
        for (stored, option) in vectors::types_of(scalar) {
            texts.extend(lengths(device).map(|length| format!("{name}/{stored}/{length}{option}")));
        }
    }
    texts
}

/// Sizes double from the one that fills the device to the one at which speed levels off. Batches follow.
fn on_matrices(device: &Info, routine: &str, scalar: ScalarType) -> Vec<String> {
    if routines::named(routine).is_ok_and(|routine| routine.shape.is_linear) {
        return lengths(device).map(|length| format!("{routine}/{scalar}/{length}")).into();
    }
    if routine == "offload" {
        return OFFLOAD_ORDERS.map(|order| format!("{routine}/{scalar}/{order}")).into();
    }
    let side = |tiles: usize, tile: usize| 1 << (tiles * tile * tile).isqrt().ilog2();
    let (filling, level) = (
        side(device.compute_units, SMALL_TILE),
        side(TILES_AT_PEAK * device.compute_units, LARGE_TILE),
    );
    let mut shapes = Vec::new();
    for n in
        std::iter::successors(Some(filling), |n: &usize| Some(2 * n)).take_while(|n| *n <= level)
    {
        // Ragged, divisible by every tile, and in between with a leading dimension that is a power of two.
        shapes.extend([format!("{}", n - 1), format!("{n}")]);
        shapes.extend((n < level).then(|| format!("{}:ld={}", 3 * n / 2, 2 * n)));
        if routine == "gemm" && 2 * n >= level {
            shapes.extend([
                format!("{n}x{n}x{PANEL}"),
                format!("{n}:trans=nt"),
                format!("{n}:trans=tn"),
            ]);
        }
    }
    let elements = 1 << (BATCH_ELEMENTS_PER_UNIT * device.compute_units).ilog2();
    let counts = BATCH_ORDERS.map(|n| (n, elements / (n * n)));
    shapes.extend(counts.map(|(n, count)| format!("{n}/{count}")));
    shapes.iter().map(|shape| format!("{routine}/{scalar}/{shape}")).collect()
}

/// The memory that the tuner may fill with operands.
pub fn spare_bytes(device: &Info) -> u64 {
    device.memory_bytes / 3
}

/// The bytes of a workload's operands. An output has a copy to be restored from.
pub fn footprint(workload: &Workload) -> Result<u64> {
    let with_copy = |(bytes, is_written): (usize, bool)| bytes as u64 * (1 + u64::from(is_written));
    Ok(workload.buffer_bytes()?.into_iter().map(with_copy).sum())
}

/// Whether the device has room to spare for a workload.
pub fn fits(workload: &Workload, device: &Info) -> bool {
    let is_allowed = |&(bytes, _): &(usize, bool)| bytes as u64 <= device.largest_allocation;
    workload.buffer_bytes().is_ok_and(|buffers| buffers.iter().all(is_allowed))
        && footprint(workload).is_ok_and(|bytes| bytes <= spare_bytes(device))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shapes(device: &Info, routine: &str, scalar: ScalarType) -> Vec<String> {
        let shape =
            |workload: &Workload| workload.to_string().rsplit('/').next().unwrap().to_owned();
        let all = ladder(device, routine, scalar).unwrap();
        all.iter().filter(|workload| workload.batch_count() == 1).map(shape).collect()
    }

    #[test]
    fn every_routine_has_a_ladder_and_every_one_on_matrices_has_batches() {
        let card = Info::imaginary_cuda(90);
        for routine in routines::all() {
            let texts = ladder(&card, routine.name, ScalarType::F64).unwrap();
            let texts = Vec::from_iter(texts.iter().map(Workload::to_string));
            let has_batches = texts.contains(&format!("{}/f64/32/16384", routine.name));
            assert!(texts.len() > 1, "{}", routine.name);
            assert_eq!(has_batches, !routine.shape.is_linear && routine.name != "offload");
        }
    }

    #[test]
    fn sizes_follow_the_compute_units() {
        let large = shapes(&Info::imaginary_cuda(90), "getrf", ScalarType::F64);
        assert_eq!(large[..4], ["255", "256", "384:ld=512", "511"]);
        assert_eq!(large.last().unwrap(), "4096");
        let small = shapes(
            &Info { compute_units: 2, ..Info::imaginary_cuda(90) },
            "getrf",
            ScalarType::F64,
        );
        assert_eq!([&small[0], small.last().unwrap()], ["31", "512"]);
    }

    #[test]
    fn sizes_stop_at_a_third_of_memory_and_at_the_largest_allocation() {
        let card = Info::imaginary_cuda(90);
        let largest = |device: Info| shapes(&device, "lacpy", ScalarType::F64).pop().unwrap();
        assert_eq!(largest(Info { memory_bytes: 9 * (33 << 20), ..card.clone() }), "2048");
        assert_eq!(largest(Info { memory_bytes: 9 * (31 << 20), ..card.clone() }), "1536:ld=2048");
        assert_eq!(largest(Info { largest_allocation: 9 << 20, ..card.clone() }), "1024");
        assert!(shapes(&Info { has_f64: false, ..card }, "gemm", ScalarType::C64).is_empty());
    }
}
