//! `latite check`.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use latite::{Device, ScalarType, internal};
use serde::Serialize;

use crate::arguments::Common;
use crate::failure::{Failure, Outcome};
use crate::output;

/// Most of a check's time goes into compiling, which threads share. Each needs a case's memory.
const MOST_THREADS: usize = 8;

#[derive(clap::Args)]
pub struct Arguments {
    /// The routines to check; else all
    #[arg(value_name = "ROUTINE", value_parser = internal::routine_names())]
    routines: Vec<String>,
    /// Run fewer layouts and no large sizes, as under a memory checker
    #[arg(long)]
    quick: bool,
    /// Draw other random parameters
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

#[derive(Serialize)]
struct Row<'a> {
    routine: &'a str,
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
    let scalars: Vec<ScalarType> = match common.scalar {
        Some(scalar) => vec![scalar],
        None => ScalarType::ALL.iter().copied().filter(|scalar| device.supports(*scalar)).collect(),
    };
    let mut routines = internal::routine_names();
    routines.retain(|known| {
        arguments.routines.is_empty() || arguments.routines.iter().any(|name| name == known)
    });
    let jobs: Vec<(&str, ScalarType)> = routines
        .iter()
        .flat_map(|routine| scalars.iter().map(move |scalar| (*routine, *scalar)))
        .collect();
    tracing::info!("checking {device}");

    let next = AtomicUsize::new(0);
    let work = || -> Outcome<Vec<(usize, Row)>> {
        let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let claimed = claimed.take_while(|job| *job < jobs.len());
        claimed.map(|job| Ok((job, check_one(common, arguments, &device, jobs[job])?))).collect()
    };
    let threads = latite_device::threads::count().min(MOST_THREADS);
    let shares = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        let joined = workers.into_iter().map(|worker| worker.join());
        joined
            .map(|share| share.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect::<Outcome<Vec<_>>>()
    })?;
    let mut rows: Vec<(usize, Row)> = shares.into_iter().flatten().collect();
    rows.sort_by_key(|(job, _)| *job);
    let rows: Vec<Row> = rows.into_iter().map(|(_, row)| row).collect();

    let cases: usize = rows.iter().map(|row| row.cases).sum();
    let failures: usize = rows.iter().map(|row| row.failures.len()).sum();
    if common.json {
        output::json(&rows)?;
    } else {
        let (passed, seconds) = (cases.saturating_sub(failures), start.elapsed().as_secs_f64());
        output::line(format!("{passed} of {cases} cases passed on {device} in {seconds:.1} s"))?;
    }
    if failures == 0 { Ok(()) } else { Err(Failure::at_work(format!("{failures} cases failed"))) }
}

fn check_one<'a>(
    common: &Common,
    arguments: &Arguments,
    device: &Device,
    (routine, scalar): (&'a str, ScalarType),
) -> Outcome<Row<'a>> {
    let own_queue = common.with_overrides(Device::open(&device.name())?)?;
    let internal::Report { cases, residual, failures } =
        internal::check(own_queue, routine, scalar, arguments.quick, arguments.seed)?;
    let verdict = if failures.is_empty() { "ok" } else { "FAILED" };
    let details: String = failures.iter().map(|failure| format!("\n    {failure}")).collect();
    let worst = output::rounded(residual);
    let summary = format!(
        "{routine:<6} {scalar}  {cases:>4} cases  worst scaled error {worst:<8} {verdict}{details}"
    );
    if common.json {
        tracing::info!("{summary}");
    } else {
        output::line(summary)?;
    }
    let (scalar, device, passed) = (scalar.to_string(), device.name(), failures.is_empty());
    Ok(Row { routine, scalar, device, cases, residual, passed, failures })
}
