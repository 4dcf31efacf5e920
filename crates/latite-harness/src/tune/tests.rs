use std::sync::Arc;
use std::time::{Duration, Instant};

use latite_core::base::ScalarType;
use latite_core::plan::{Device, SHIPPED, Step};
use latite_device::Info;
use latite_tune::database::{self, Record, Writer};
use latite_tune::{Evaluator, Fault, Reply, Request, Start, Task};

use super::compilers::Compilers;
use super::ledger::Ledger;
use super::run::Run;
use crate::explain::dry_run;
use crate::workload::matrices::routines;
use crate::workload::{routine_names, vectors};

fn h100() -> Info {
    Info { model: "NVIDIA H100 80GB HBM3".into(), ..Info::imaginary_cuda(90) }
}

/// On a device like `info` that knows just these records.
fn steps(info: &Info, records: &[Record], workload: &str) -> Vec<Step> {
    let (device, user) = (Device::cpu().unwrap(), Arc::new(records.iter().cloned().collect()));
    device.freeze(None).unwrap();
    device.planner().revise(|context| context.user = Arc::clone(&user));
    dry_run(&device, info.clone(), &workload.parse().unwrap()).unwrap()
}

#[test]
fn every_routine_has_points_to_search_and_a_record_changes_what_runs() {
    for info in [Device::cpu().unwrap().info().clone(), Info::imaginary_cuda(75)] {
        let on_matrices = routines::all().flat_map(|routine| {
            routine.types().into_iter().map(|scalar| format!("{}/{scalar}/100", routine.name))
        });
        let on_vectors = vectors::NAMES.iter().flat_map(|name| {
            let types = ScalarType::ALL.iter().flat_map(|scalar| vectors::types_of(*scalar));
            types.map(move |(stored, option)| format!("{name}/{stored}/100{option}"))
        });
        for workload in on_matrices.chain(on_vectors) {
            let rival = |(place, Step { tunable, .. }): (usize, Step)| {
                let mut points = tunable.points().into_iter().map(|point| tunable.values(&point));
                let parameters = points.find(|point| *point != tunable.incumbent.parameters)?;
                Some((place, Record { parameters, ..tunable.incumbent.clone() }))
            };
            // A problem that cannot fit on chip has only one point there.
            let mut rivals = steps(&info, &[], &workload).into_iter().enumerate().filter_map(rival);
            let (place, record) = rivals.next().unwrap();
            let step = steps(&info, std::slice::from_ref(&record), &workload).remove(place);
            assert_eq!((step.origin.as_str(), &step.tunable.incumbent), ("user database", &record));
        }
    }
}

/// Large products outlast any deadline. It notes each workload that it is given.
struct SlowDevice(Vec<String>);

impl Evaluator for SlowDevice {
    fn evaluate(&mut self, request: &Request, _: Instant) -> Reply {
        self.0.push(request.workload.clone());
        if request.workload.starts_with("gemm") { Err(Fault::OutOfTime) } else { Ok(vec![1.0]) }
    }
}

#[test]
fn a_workload_that_is_too_slow_or_too_large_is_named_and_starves_no_other() {
    let texts = ["gemm/f32/2000000", "gemm/f64/1000", "gemm/f32/999", "lacpy/f32/50"];
    let workloads = texts.map(|text| (text.parse().unwrap(), 1));
    let (device, folder) = (Device::cpu().unwrap(), tempfile::tempdir().unwrap());
    let (mut evaluator, mut ignore) = (SlowDevice(Vec::new()), |_: &_| {});
    let ledger = Ledger::new(&device, Writer::new(folder.path().into()), &mut ignore);
    let compilers = Compilers::default();
    let run = Run::new(&device, &compilers, ledger, Duration::from_secs(60));
    let report = run.tune(&mut evaluator, &workloads).unwrap();

    evaluator.0.dedup();
    assert_eq!(evaluator.0, [texts[1], texts[3], texts[2]]);
    let skipped = Vec::from_iter(report.skipped.iter().map(|skip| skip.workload.to_string()));
    assert_eq!(skipped, texts[..3]);
    assert!(report.skipped[1].reason.contains("larger budget") && report.workloads.len() == 1);
}

/// Only several trials together are faster than what runs.
struct Entangled;

impl Evaluator for Entangled {
    fn evaluate(&mut self, request: &Request, _: Instant) -> Reply {
        let is_joint = matches!(&request.task, Task::Time(trials) if trials.len() > 3);
        Ok(vec![if is_joint && request.settled.is_empty() { 0.5 } else { 1.0 }])
    }
}

#[test]
fn the_cost_model_races_borrowed_parameters_all_at_once() {
    let text = "getrf/f64/2000";
    let choices = |steps: Vec<Step>| Vec::from_iter(steps.into_iter().map(|step| step.parameters));
    // SAFETY: it is only planned on.
    let device = unsafe { Device::cpu().unwrap().dry(h100()) };
    device.planner().revise(|context| context.start = Start::Random(1));
    let (folder, mut ignore) = (tempfile::tempdir().unwrap(), |_: &_| {});
    let ledger = Ledger::new(&device, Writer::new(folder.path().into()), &mut ignore);
    let (compilers, workloads) = (Compilers::default(), [(text.parse().unwrap(), 1)]);
    let now = || choices(dry_run(&device, h100(), &workloads[0].0).unwrap());
    assert_ne!(now(), choices(steps(&h100(), &[], text)));

    let run = Run::new(&device, &compilers, ledger, Duration::from_secs(8));
    let row = run.tune(&mut Entangled, &workloads).unwrap().workloads.remove(0);
    assert_eq!((row.before_ms, row.after_ms), (1.0, 0.5));
    assert_eq!(now(), choices(steps(&h100(), &[], text)));
}

/// A product of doubles waits out each deadline.
struct StalledDevice;

impl Evaluator for StalledDevice {
    fn evaluate(&mut self, request: &Request, deadline: Instant) -> Reply {
        if request.workload.starts_with("gemm/f64") {
            std::thread::sleep(deadline.saturating_duration_since(Instant::now()));
            return Err(Fault::Hung);
        }
        Ok(vec![1.0])
    }
}

#[test]
fn a_slow_workload_does_not_starve_the_others_from_a_random_start_or_beside_them() {
    let workloads = ["gemm/f64/3000", "lacpy/f32/50"].map(|text| (text.parse().unwrap(), 1));
    let cpu = Device::cpu().unwrap();
    // SAFETY: it is only planned on.
    for device in [cpu.with_own_parameters(), unsafe { cpu.dry(h100()) }] {
        device.planner().revise(|context| context.start = Start::Random(1));
        let (folder, mut ignore) = (tempfile::tempdir().unwrap(), |_: &_| {});
        let ledger = Ledger::new(&device, Writer::new(folder.path().into()), &mut ignore);
        let compilers = Compilers::default();
        let run = Run::new(&device, &compilers, ledger, Duration::from_secs(10));
        let report = run.tune(&mut StalledDevice, &workloads).unwrap();
        let tuned = Vec::from_iter(report.workloads.iter().map(|row| row.workload.to_string()));
        assert_eq!(tuned, ["lacpy/f32/50"], "on {device}");
    }
}

#[test]
fn the_next_run_starts_with_another_workload_than_the_one_that_was_too_slow() {
    let workloads = ["gemm/f64/1000", "gemm/f32/999"].map(|text| (text.parse().unwrap(), 1));
    let (device, folder) =
        (Device::cpu().unwrap().with_own_parameters(), tempfile::tempdir().unwrap());
    let first_of = |workloads: &[_]| {
        let (mut evaluator, mut ignore) = (SlowDevice(Vec::new()), |_: &_| {});
        let ledger = Ledger::new(&device, Writer::new(folder.path().into()), &mut ignore);
        let compilers = Compilers::default();
        let run = Run::new(&device, &compilers, ledger, Duration::from_secs(60));
        run.tune(&mut evaluator, workloads).unwrap();
        evaluator.0.remove(0)
    };
    assert_eq!(first_of(&workloads[..1]), "gemm/f64/1000");
    assert_eq!(first_of(&workloads), "gemm/f32/999");
}

#[test]
fn the_default_run_comes_early_to_batches_and_spectra() {
    // SAFETY: it is only planned on.
    let device = unsafe { Device::cpu().unwrap().dry(h100()) };
    let all = super::default_workloads(&device, &routine_names(), ScalarType::ALL).unwrap();
    let ranked = super::schedule::rank(&device, &all, &Default::default(), Instant::now());
    let early = Vec::from_iter(ranked.iter().take(60).map(|(_, workload)| workload));
    for routine in ["gemm", "getrf", "potrf", "geqrf", "syevd", "gesdd"] {
        let counts =
            early.iter().filter(|own| own.routine() == routine).map(|own| own.batch_count());
        assert!(counts.clone().any(|count| count == 1) && counts.max() > Some(1), "{early:?}");
    }
}

#[test]
fn the_shipped_database_opens_whole_and_each_record_has_won_and_is_used() {
    let shipped = Vec::from_iter(SHIPPED.records().cloned());
    for record in &shipped {
        let steps = steps(&h100(), &shipped, &record.workload);
        let is_its_own = |step: &Step| {
            let chosen = &step.tunable.incumbent;
            (&chosen.key, &chosen.parameters) == (&record.key, &record.parameters)
        };
        // A later record for an algorithm may have led its workload away from a kernel's key.
        assert!(steps.iter().any(is_its_own) || record.family != "gemm", "{record:?}");
        assert!(steps.iter().any(|step| step.origin.contains("database")), "{record:?}");
        assert!(record.won && latite_core::registry::is_stale(record).is_ok(), "{record:?}");
    }
    for scalar in ScalarType::ALL {
        let start = format!("gemm/{scalar}/");
        assert!(shipped.iter().any(|record| record.workload.starts_with(&start)), "{start}");
    }
    let text = include_str!("../../../latite-core/shipped/h100.jsonl");
    assert!(database::to_text(&SHIPPED) == text, "the file has old names or lost records");
}

#[test]
fn a_record_under_the_names_of_release_95aa72e_still_serves() {
    let text = include_str!("old-names.jsonl");
    let (records, fault) = database::parse("fixture", text);
    let migrated = database::Database::from_iter(records.clone());
    assert_eq!((migrated.records().count(), fault), (text.lines().count() - 1, None));
    let (again, _) = database::parse("written back", &database::to_text(&migrated));
    assert_eq!(database::Database::from_iter(again), migrated);

    let is_unused = |record: &&Record| {
        let is_served = |step: &Step| {
            let chosen = &step.tunable.incumbent;
            let has_values = record
                .parameters
                .iter()
                .all(|(name, value)| chosen.parameters.get(name) == Some(value));
            let has_fields = record.key.keys().all(|field| chosen.key.contains_key(field));
            step.family == record.family
                && step.origin.starts_with("user")
                && has_values
                && has_fields
        };
        // These kernels have left the workloads on which they were tuned. Their keys occur in others.
        let workload = match record.family.as_str() {
            "laed" => "syevd/f32/1024/384",
            "copy" => "lacpy/f32/32/10000:trans=t",
            _ => &record.workload,
        };
        !steps(&h100(), std::slice::from_ref(record), workload).iter().any(is_served)
    };
    assert_eq!(Vec::from_iter(records.iter().filter(is_unused).map(Record::as_overrides)), [""; 0]);
}
