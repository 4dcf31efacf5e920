//! The cases of `latite check`, as one test for each device, routine and type.

mod support;

use latite::{Device, ScalarType};
use latite_harness::check::{Scope, check};
use latite_harness::workload::{FUSED, routine_names, routine_types};
use libtest_mimic::{Arguments, Failed, Trial};
use support::{device_names, is_long, open_for, simulated};

fn main() -> std::process::ExitCode {
    let mut trials = Vec::new();
    for name in device_names() {
        let device = Device::open(name).unwrap();
        for routine in [FUSED].into_iter().chain(routine_names()) {
            let types = routine_types(routine).into_iter();
            for scalar in types.filter(|scalar| device.supports(*scalar)) {
                let case = Case { name, routine, scalar, is_hopper: false };
                trials.extend(case.trials());
                if routine == "gemm" && name.starts_with("opencl") {
                    trials.extend(Case { is_hopper: true, ..case }.trials());
                }
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

#[derive(Clone, Copy)]
struct Case {
    name: &'static str,
    routine: &'static str,
    scalar: ScalarType,
    /// Whether the variants for `sm_90` run, with their primitives emulated.
    is_hopper: bool,
}

impl Case {
    /// A test under the device's own parameters, and one for each seed of random ones.
    fn trials(self) -> Vec<Trial> {
        let Self { name, routine, scalar, is_hopper } = self;
        // OpenCL's compilers are too slow to meet every layout in every type. The 16-bit types differ
        // only in their conversions, which the tests of exact results cover.
        let quick = name.starts_with("opencl");
        if quick && scalar == ScalarType::Bf16 {
            return Vec::new();
        }
        // Random points share no kernels, so there one real and one complex type stand for the rest.
        let has_stand_in =
            quick && !is_hopper && [ScalarType::F64, ScalarType::C32].contains(&scalar);
        let seeds = (0..if name == "cpu" { 3 } else { u64::from(!has_stand_in) }).map(Some);
        let trial = |seed: Option<u64>| {
            let scope = Scope { quick, own_parameters: seed.is_none(), seed };
            let part = seed.map_or("own_parameters".into(), |seed| format!("seed_{seed}"));
            let is_ignored = is_long(name, scalar) || seed.is_some_and(|seed| quick || seed > 0);
            let hopper = if is_hopper { "::hopper" } else { "" };
            let title = format!("{name}{hopper}::{routine}::{scalar}::{part}");
            Trial::test(title, move || self.run(scope)).with_ignored_flag(is_ignored)
        };
        [None].into_iter().chain(seeds).map(trial).collect()
    }

    fn run(self, scope: Scope) -> Result<(), Failed> {
        let device = match self.is_hopper {
            true => simulated(&Device::open(self.name)?, "hopper,checked"),
            false => open_for(self.name, self.scalar, "checked"),
        };
        let report = check(device, self.routine, self.scalar, scope)?;
        if report.cases > 0 && report.failures.is_empty() {
            return Ok(());
        }
        Err(format!("of {} cases, these failed: {:#?}", report.cases, report.failures).into())
    }
}
