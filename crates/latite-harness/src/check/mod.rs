//! Verifies one routine in one type on one device: the suite behind `latite check` and the tests.

mod fused;
mod huge;
mod random_expression;
mod random_point;
mod shipped;
#[cfg(test)]
mod tests;

use latite_core::base::{Result, ScalarType, c64};
use latite_core::plan::{Device, DeviceKind};

use crate::oracle::ACCURACY_LIMIT;
use crate::workload::matrices::routine::Routine;
use crate::workload::matrices::routines;
use crate::workload::{Instance, Workload, require_type, vectors};
pub use shipped::product_is_exact;

/// A device with this much memory is taken for a card that can run the large cases in good time.
const LARGE_DEVICE_BYTES: u64 = 4 << 30;

/// Overrides under which mixed sizes are padded to a few classes, and a batch is staged in many chunks.
const COARSE_STAGING: &str = "staging.class_cost=2097152,staging.chunk_bytes=4096";
/// Overrides under which each of the mixed sizes is a class, which kernels read in place.
const FINE_STAGING: &str = "staging.class_cost=1";

/// What [`check`] found.
#[derive(Debug, Default)]
pub struct Report {
    /// The cases that ran.
    pub cases: usize,
    /// The worst error over its scale.
    pub residual: f64,
    /// Each case that failed, with what is needed to run it again.
    pub failures: Vec<String>,
}

impl Report {
    fn record(&mut self, case: &str, outcome: Result<f64>) {
        self.cases += 1;
        self.residual = self.residual.max(*outcome.as_ref().unwrap_or(&0.0));
        match outcome {
            Ok(residual) if residual < ACCURACY_LIMIT => {}
            Ok(residual) => {
                self.failures.push(format!("{case}: the scaled error is {residual:.3e}"))
            }
            Err(error) => self.failures.push(format!("{case}: {error}")),
        }
    }

    fn record_exact(&mut self, case: &str, is_right: Result<bool>) {
        self.record(case, is_right.map(|is_right| if is_right { 0.0 } else { f64::INFINITY }));
    }

    /// A user gets the portable kernel and a warning, but here a rejection is a failure.
    fn with_fallbacks(mut self, device: &Device) -> Self {
        if device.planner().fallbacks() > 0 {
            self.failures.push("the driver rejected a kernel".into());
        }
        self
    }

    fn run(&mut self, device: &Device, workloads: &[Workload], overrides: &str) {
        // Once the device is lost, further cases would only bury the one that lost it.
        for workload in workloads.iter().take_while(|_| device.queue().check_usable().is_ok()) {
            let outcome = Instance::new(device, workload).and_then(|mut own| own.verify());
            let flag = if overrides.is_empty() { "" } else { " --set " };
            self.record(&format!("{workload}{flag}{overrides}"), outcome);
        }
    }
}

/// How much of a routine [`check`] runs.
#[derive(Clone, Copy, Debug)]
pub struct Scope {
    /// Leaves out the large cases and shares the variations out among the types, for a driver that
    /// compiles slowly or a memory checker that runs slowly.
    pub quick: bool,
    /// Whether the cases run under the device's own parameters.
    pub own_parameters: bool,
    /// The seed of the random parameters under which they also run.
    pub seed: Option<u64>,
}

/// Runs the routine's cases under the device's own parameters, and then under random valid ones.
///
/// This replaces the device's overrides, so give it a device of its own.
pub fn check(device: Device, routine: &str, scalar: ScalarType, scope: Scope) -> Result<Report> {
    device.require_support(scalar)?;
    require_type(routine, scalar)?;
    if vectors::claims(routine) {
        let report = fused::check(&device, vectors::named(routine)?, scalar, scope)?;
        return Ok(report.with_fallbacks(&device));
    }
    let (routine, mut report) = (routines::named(routine)?, Report::default());

    let (place, types) = place_among_types(&device, scalar);
    let variations = routine.variations.iter().cycle();
    let variations: Vec<&str> = if scope.quick {
        let share = routine.variations.len().div_ceil(types);
        variations.skip(place * share).take(share).copied().collect()
    } else {
        routine.variations.to_vec()
    };
    if scope.own_parameters {
        check_own_parameters(&mut report, &device, routine, scalar, &variations, scope.quick)?;
    }
    if let Some(seed) = scope.seed {
        for (round, workloads) in
            random_rounds(&device, routine, scalar, &variations, scope.quick)?.iter().enumerate()
        {
            let overrides = random_point::draw(&device, workloads, round + place, seed)?;
            report.run(&device, workloads, &overrides);
        }
    }
    Ok(report.with_fallbacks(&device))
}

fn check_own_parameters(
    report: &mut Report,
    device: &Device,
    routine: &Routine,
    scalar: ScalarType,
    variations: &[&str],
    quick: bool,
) -> Result<()> {
    for variation in variations {
        report.run(device, &workloads(routine, scalar, routine.small_cases, variation)?, "");
    }
    let run_staged = |report: &mut Report, overrides: &str| -> Result<()> {
        for variation in variations {
            report.run(device, &staged_workloads(device, routine, scalar, variation)?, overrides);
        }
        Ok(())
    };
    run_staged(report, "")?;
    if !quick && is_large(device) {
        report.run(device, &workloads(routine, scalar, routine.large_cases, "")?, "");
        for (case, outcome) in huge::cases(device, routine.name, scalar) {
            report.record_exact(case, outcome);
        }
        report.run(device, &shipped::workloads(device, routine.name, scalar)?, "");
        for record in shipped::products(device, scalar).filter(|_| routine.name == "gemm") {
            for (name, edge) in shipped::EDGES {
                let case = format!("the {name} size of the record for {}", record.workload);
                report.record_exact(&case, shipped::product_is_exact(device, record, edge));
            }
        }
    }
    // This replaces the caller's overrides, so it comes after the cases that are to have them.
    if !quick && device.kind() == DeviceKind::Cuda {
        device.set_parameters(FINE_STAGING)?;
        let variation = variations[place_among_types(device, scalar).0 % variations.len()];
        report.run(device, &paged_workloads(routine, scalar, variation)?, FINE_STAGING);
    }
    device.set_parameters(COARSE_STAGING)?;
    run_staged(report, COARSE_STAGING)
}

/// The workloads of each round under random parameters.
fn random_rounds(
    device: &Device,
    routine: &Routine,
    scalar: ScalarType,
    variations: &[&str],
    quick: bool,
) -> Result<Vec<Vec<Workload>>> {
    let round = |variation: &&str| {
        let uniform = workloads(routine, scalar, routine.small_cases, variation)?;
        Ok([uniform, staged_workloads(device, routine, scalar, variation)?].concat())
    };
    variations.iter().take(if quick { 1 } else { 4 }).map(round).collect()
}

fn is_large(device: &Device) -> bool {
    device.info().is_gpu && device.info().memory_bytes >= LARGE_DEVICE_BYTES
}

/// This type's place among those of the device, and their number.
fn place_among_types(device: &Device, scalar: ScalarType) -> (usize, usize) {
    let types = Vec::from_iter(ScalarType::ALL.iter().filter(|known| device.supports(**known)));
    // A 16-bit type takes the place of one of the others again.
    let place = types.iter().position(|known| **known == scalar);
    (place.unwrap_or(usize::from(scalar == ScalarType::F16)), types.len())
}

/// The batches that the dispatcher stages: of mixed sizes, and where a device has addresses, of pointers.
fn staged_workloads(
    device: &Device,
    routine: &Routine,
    scalar: ScalarType,
    variation: &str,
) -> Result<Vec<Workload>> {
    let in_shape = |shape: &str, options: &str| with_few_sides(routine, scalar, shape, options);
    // The first shape that a routine takes is the one with the most extents that differ.
    let small = |options: &str| {
        let mut shapes = ["13x9x17/70", "13x9/70"].into_iter();
        shapes
            .find_map(|shape| in_shape(shape, options).ok())
            .map_or_else(|| in_shape("13/70", options), Ok)
    };
    let mixed = mixed(variation);
    let mut all = [small(&mixed)?, in_shape("40/9", &mixed)?].concat();
    if device.kind() != DeviceKind::OpenCl {
        all.extend(small(&format!("{variation}:pointers"))?);
    }
    Ok(all)
}

/// Batches that CUDA's kernels read in place: pointers to matrices that the blocked algorithms take,
/// and so many sizes that near ones share a kernel.
fn paged_workloads(
    routine: &Routine,
    scalar: ScalarType,
    variation: &str,
) -> Result<Vec<Workload>> {
    let pointers = with_few_sides(routine, scalar, "139/2", &format!("{variation}:pointers"))?;
    Ok([pointers, with_few_sides(routine, scalar, "11/50", &mixed(variation))?].concat())
}

fn mixed(variation: &str) -> String {
    variation.replace(":shared", "") + ":mixed"
}

fn with_few_sides(
    routine: &Routine,
    scalar: ScalarType,
    shape: &str,
    options: &str,
) -> Result<Vec<Workload>> {
    let rhs = if routine.takes("rhs") { ":rhs=3" } else { "" };
    workloads(routine, scalar, &[&format!("{shape}{rhs}")], options)
}

/// Runs one workload under the device's own parameters.
pub fn check_workload(device: &Device, workload: &Workload) -> Report {
    let mut report = Report::default();
    report.run(device, std::slice::from_ref(workload), "");
    report.with_fallbacks(device)
}

fn workloads(
    routine: &Routine,
    scalar: ScalarType,
    cases: &[&str],
    variation: &str,
) -> Result<Vec<Workload>> {
    // A real type takes the real part of each coefficient.
    let for_type = |option: &str| match option
        .split_once('=')
        .map(|(name, value)| (name, value.parse::<c64>()))
    {
        Some((name @ ("alpha" | "beta"), Ok(value))) if !scalar.is_complex() => {
            format!("{name}={}", value.re)
        }
        _ => option.to_owned(),
    };
    let variation = variation.split(':').map(for_type).collect::<Vec<_>>().join(":");
    let workload = |case: &&str| {
        // A case's own options come last, so that they prevail.
        let (shape, own) = case.split_at(case.find(':').unwrap_or(case.len()));
        format!("{}/{scalar}/{shape}{variation}{own}", routine.name).parse()
    };
    cases.iter().map(workload).collect()
}
