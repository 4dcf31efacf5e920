//! The workloads to tune when none is named: for each routine and type, sizes that suit the device.

use latite_device::Info;

use crate::workload::routines;
use crate::{Result, ScalarType, Workload};

/// The sides of the smallest and the largest tile that a work-group commonly has.
const SMALL_TILE: usize = 32;
const LARGE_TILE: usize = 128;
/// With this many large tiles for each compute unit, a larger problem runs no faster.
const TILES_AT_PEAK: usize = 8;
/// The depth of a factorization's typical update.
const PANEL: usize = 128;

/// The routines whose parameters serve all the others.
pub const BASIC_ROUTINES: [&str; 6] = ["gemm", "trsm", "getrf", "potrf", "lacpy", "lange"];

/// Sizes double from the one that fills the device to the one at which speed levels off.
pub fn ladder(device: &Info, routine: &str, scalar: ScalarType) -> Result<Vec<Workload>> {
    let routine = routines::named(routine)?.about().name;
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
    let workloads = shapes.iter().map(|shape| format!("{routine}/{scalar}/{shape}").parse());
    let mut workloads: Vec<Workload> = workloads.collect::<Result<_>>()?;
    workloads.retain(|workload| (device.has_f64 || !scalar.is_double()) && fits(workload, device));
    Ok(workloads)
}

fn fits(workload: &Workload, device: &Info) -> bool {
    let mut total = 0;
    for spec in workload.routine.operands(workload) {
        let bytes = spec
            .layout(workload)
            .map_or(u64::MAX, |(_, cells)| (cells * workload.scalar.size()) as u64);
        if bytes > device.largest_allocation {
            return false;
        }
        // An output has a copy to be restored from.
        total += bytes * if spec.is_written { 2 } else { 1 };
    }
    total <= device.memory_bytes / 3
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
