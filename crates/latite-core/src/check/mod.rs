//! Verifies one routine in one type on one device: the suite behind `latite check` and the tests.

mod fused;
mod huge;
mod random_expression;
mod random_point;
pub mod shipped;
#[cfg(test)]
mod tests;

use crate::Workload;
use crate::base::{Result, ScalarType};
use crate::plan::Device;
use crate::workload::matrices::routines::{self, About};
use crate::workload::oracle::ACCURACY_LIMIT;
use crate::workload::{Instance, require_type, vectors};

/// A device with this much memory is taken for a card that can run the large cases in good time.
const LARGE_DEVICE_BYTES: u64 = 4 << 30;

/// The routines on matrices. [`check`] also takes `fused`, and each of its named kernels.
pub fn routine_names() -> Vec<&'static str> {
    routines::ALL.iter().map(|routine| routine.about().name).collect()
}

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
            let outcome = Instance::new(device, workload).and_then(|mut instance| {
                instance.run()?;
                instance.residual()
            });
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
/// It replaces the device's overrides, so give it a device of its own.
pub fn check(device: Device, routine: &str, scalar: ScalarType, scope: Scope) -> Result<Report> {
    device.require_support(scalar)?;
    require_type(routine, scalar)?;
    if vectors::claims(routine) {
        let report = fused::check(&device, vectors::named(routine)?, scalar, scope)?;
        return Ok(report.with_fallbacks(&device));
    }
    let (about, mut report) = (routines::named(routine)?.about(), Report::default());

    let (place, types) = place_among_types(&device, scalar);
    let variations = about.variations.iter().cycle();
    let variations: Vec<&str> = if scope.quick {
        let share = about.variations.len().div_ceil(types);
        variations.skip(place * share).take(share).copied().collect()
    } else {
        about.variations.to_vec()
    };
    if scope.own_parameters {
        check_own_parameters(&mut report, &device, about, scalar, &variations, scope.quick)?;
    }
    if let Some(seed) = scope.seed {
        for (round, workloads) in
            random_rounds(about, scalar, &variations, scope.quick)?.iter().enumerate()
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
    about: &About,
    scalar: ScalarType,
    variations: &[&str],
    quick: bool,
) -> Result<()> {
    let routine = about.name;
    for variation in variations {
        report.run(device, &workloads(about, scalar, about.small_cases, variation)?, "");
    }
    // Mixed sizes also run in coarse classes that are cut into many chunks.
    let classes = ["listed.class_cost=2097152,listed.chunk_bytes=65536", ""];
    for overrides in classes.into_iter().filter(|_| about.options.contains(&"mixed")) {
        device.set_parameters(overrides)?;
        for variation in variations {
            report.run(device, &mixed_workloads(about, scalar, variation)?, overrides);
        }
    }
    if !quick && is_large(device) {
        report.run(device, &workloads(about, scalar, about.large_cases, "")?, "");
        for (case, outcome) in huge::cases(device, routine, scalar) {
            report.record_exact(case, outcome);
        }
        report.run(device, &shipped::workloads(device, routine, scalar)?, "");
        for record in shipped::products(device, scalar).filter(|_| routine == "gemm") {
            for (name, edge) in shipped::EDGES {
                let case = format!("the {name} size of the record for {}", record.workload);
                report.record_exact(&case, shipped::product_is_exact(device, record, edge));
            }
        }
    }

    Ok(())
}

/// The workloads of each round under random parameters.
fn random_rounds(
    about: &About,
    scalar: ScalarType,
    variations: &[&str],
    quick: bool,
) -> Result<Vec<Vec<Workload>>> {
    let round = |variation: &&str| {
        let uniform = workloads(about, scalar, about.small_cases, variation)?;
        Ok([uniform, mixed_workloads(about, scalar, variation)?].concat())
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

/// Batches of mixed sizes, if the routine takes those.
fn mixed_workloads(about: &About, scalar: ScalarType, variation: &str) -> Result<Vec<Workload>> {
    if !about.options.contains(&"mixed") {
        return Ok(Vec::new());
    }
    let rhs = if about.options.contains(&"rhs") { ":rhs=3" } else { "" };
    let wide = if about.name == "getrf" { "x9" } else { "" };
    let cases = [format!("13{wide}/70{rhs}"), format!("40/9{rhs}")];
    let variation = variation.replace(":shared", "") + ":mixed";
    workloads(about, scalar, &cases.each_ref().map(String::as_str), &variation)
}

/// Runs one workload under the device's own parameters.
pub fn check_workload(device: &Device, workload: &Workload) -> Report {
    let mut report = Report::default();
    report.run(device, std::slice::from_ref(workload), "");
    report.with_fallbacks(device)
}

fn workloads(
    about: &About,
    scalar: ScalarType,
    cases: &[&str],
    variation: &str,
) -> Result<Vec<Workload>> {
    // A real type takes the real part of each coefficient.
    let for_type = |option: &str| match option
        .split_once('=')
        .map(|(name, value)| (name, value.parse::<crate::base::c64>()))
    {
        Some((name @ ("alpha" | "beta"), Ok(value))) if !scalar.is_complex() => {
            format!("{name}={}", value.re)
        }
        _ => option.to_owned(),
    };
    let variation = variation.split(':').map(for_type).collect::<Vec<_>>().join(":");
    cases.iter().map(|case| format!("{}/{scalar}/{case}{variation}", about.name).parse()).collect()
}
