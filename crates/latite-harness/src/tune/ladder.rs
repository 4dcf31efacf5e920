//! The workloads to tune when none is named: for each routine and type, sizes that suit the device.

use latite_core::base::{Result, ScalarType};
use latite_device::Info;

use crate::workload::matrices::routines;
use crate::workload::{Workload, routine_name, routine_types, vectors};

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

/// The routines whose parameters serve all the others.
pub const BASIC_ROUTINES: [&str; 7] = ["gemm", "trsm", "getrf", "potrf", "geqrf", "lacpy", "lange"];

pub fn ladder(device: &Info, routine: &str, scalar: ScalarType) -> Result<Vec<Workload>> {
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

/// Sizes double from the one that fills the device to the one at which speed levels off.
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
    shapes.iter().map(|shape| format!("{routine}/{scalar}/{shape}")).collect()
}

fn fits(workload: &Workload, device: &Info) -> bool {
    workload.buffer_bytes().is_ok_and(|buffers| {
        // An output has a copy to be restored from.
        let copies = buffers.iter().filter(|(_, is_written)| *is_written);
        let total: u64 = buffers.iter().chain(copies).map(|&(bytes, _)| bytes as u64).sum();
        buffers.iter().all(|&(bytes, _)| bytes as u64 <= device.largest_allocation)
            && total <= device.memory_bytes / 3
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shapes(device: &Info, routine: &str, scalar: ScalarType) -> Vec<String> {
        let shape =
            |workload: &Workload| workload.to_string().rsplit('/').next().unwrap().to_owned();
        ladder(device, routine, scalar).unwrap().iter().map(shape).collect()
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
