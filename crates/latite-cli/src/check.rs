//! `latite check`.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use latite_harness::check::{Report, Scope, check, check_workload};
use latite_harness::workload::{FUSED, routine_name, routine_names, routine_types};

use crate::prelude::*;

/// Most of a check's time goes into compiling, which threads share. Each needs a case's memory.
const MAX_THREADS: u64 = 16;
const BYTES_PER_THREAD: u64 = 1 << 30;

#[derive(clap::Args)]
pub struct Arguments {
    /// Routines, or single workloads; else every routine
    #[arg(value_name = "ROUTINE")]
    subjects: Vec<String>,
    /// Run fewer layouts and no large sizes, as under a memory checker
    #[arg(long)]
    quick: bool,
    /// Draw other random parameters
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

enum Job {
    Routine(&'static str, ScalarType),
    Workload(Workload),
}

#[derive(Serialize)]
struct Row {
    routine: &'static str,
    #[serde(rename = "type")]
    scalar: String,
    device: String,
    cases: usize,
    residual: f64,
    passed: bool,
    failures: Vec<String>,
}

pub fn run(common: &Common, arguments: &Arguments) -> Outcome {
    let start = Instant::now();
    let device = common.open_device(common.scalar.unwrap_or(ScalarType::F32))?;
    let jobs = jobs(common, arguments, &device)?;
    tracing::info!("checking {device}");

    let (next, rows): (AtomicUsize, Vec<_>) =
        (0.into(), jobs.iter().map(|_| OnceLock::new()).collect());
    let fitting = (device.info().memory_bytes / BYTES_PER_THREAD).clamp(2, MAX_THREADS);
    std::thread::scope(|scope| {
        for _ in 0..latite_device::threads::count().min(fitting as usize) {
            scope.spawn(|| {
                let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                for index in claimed.take_while(|index| *index < jobs.len()) {
                    rows[index]
                        .get_or_init(|| run_job(common, arguments, device.clone(), &jobs[index]));
                }
            });
        }
    });
    let rows: Vec<Row> =
        rows.into_iter().filter_map(OnceLock::into_inner).collect::<Outcome<_>>()?;

    let cases: usize = rows.iter().map(|row| row.cases).sum();
    let failures: usize = rows.iter().map(|row| row.failures.len()).sum();
    if common.json {
        output::json(&rows)?;
    } else {
        let (passed, seconds) = (cases.saturating_sub(failures), start.elapsed().as_secs_f64());
        output::line(format!("{passed} of {cases} cases passed on {device} in {seconds:.1} s"))?;
    }
    if failures == 0 {
        Ok(())
    } else {
        Err(Failure::at_work(format!("{failures} of the cases failed")))
    }
}

fn jobs(common: &Common, arguments: &Arguments, device: &Device) -> Outcome<Vec<Job>> {
    let is_wanted = |scalar: &ScalarType| {
        common.scalar.map_or(device.supports(*scalar), |only| only == *scalar)
    };
    let in_each_type = |routine| {
        let types = routine_types(routine).into_iter().filter(is_wanted);
        types.map(move |scalar| Job::Routine(routine, scalar))
    };
    if arguments.subjects.is_empty() {
        // The longest job starts first.
        let routines = [FUSED].into_iter().chain(routine_names());
        return Ok(routines.flat_map(in_each_type).collect());
    }
    let mut jobs = Vec::new();
    for subject in &arguments.subjects {
        if subject.contains('/') {
            jobs.push(Job::Workload(common.workload(subject)?));
        } else {
            let routine = routine_name(subject)?;
            match common.scalar {
                // A type that it does not take is then refused by name.
                Some(scalar) => jobs.push(Job::Routine(routine, scalar)),
                None => jobs.extend(in_each_type(routine)),
            }
        }
    }
    Ok(jobs)
}

fn run_job(common: &Common, arguments: &Arguments, mut device: Device, job: &Job) -> Outcome<Row> {
    let (routine, scalar, report) = match *job {
        Job::Routine(routine, scalar) => {
            let own_queue = common.with_overrides(Device::open(&device.name())?)?;
            let Arguments { quick, seed, .. } = *arguments;
            let scope = Scope { quick, own_parameters: true, seed: Some(seed) };
            (routine, scalar, check(own_queue, routine, scalar, scope)?)
        }
        Job::Workload(ref workload) => {
            let name = common.open_device(workload.scalar())?.name();
            let own_queue = common.with_overrides(Device::open(&name)?)?;
            device = own_queue.clone();
            (workload.routine(), workload.scalar(), check_workload(&own_queue, workload))
        }
    };
    let Report { cases, residual, failures } = report;
    let verdict = if failures.is_empty() { "ok" } else { "FAILED" };
    let details: String = failures.iter().map(|failure| format!("\n    {failure}")).collect();
    let worst = rounded(residual);
    let summary = format!(
        "{routine:<6} {scalar:<4} {cases:>4} cases  worst scaled error {worst:<8} {verdict}{details}"
    );
    if common.json {
        tracing::info!("{summary}");
    } else {
        output::line(summary)?;
    }
    let (scalar, device, passed) = (scalar.to_string(), device.name(), failures.is_empty());
    Ok(Row { routine, scalar, device, cases, residual, passed, failures })
}
