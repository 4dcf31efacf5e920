//! `latite tune`.

mod html;
mod subjects;
mod summary;

use std::ffi::OsString;
use std::process::Command;

use indicatif::{ProgressBar, ProgressStyle};
use latite::{Tuner, TuningReport};
use latite_harness::workload::routine_names;
use latite_tune::optimizer::RecordedSpace;

use crate::prelude::*;
pub use subjects::Subjects;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    replay: Option<Replay>,
    #[command(flatten)]
    subjects: Subjects,
    /// How long to search, such as 30s or 5m
    #[arg(long, default_value = "60s", value_parser = parse_budget)]
    budget: Duration,
    /// List the workloads, and tune nothing
    #[arg(long)]
    dry_run: bool,
    /// Write a page with plots
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Replay {
    /// Score the search on a space whose every point has been timed
    Replay {
        /// A column for each parameter, and time_ms
        #[arg(value_name = "FILE.csv")]
        file: PathBuf,
        /// The configurations that each search may try
        #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
        evaluations: u32,
        /// The searches to average over
        #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..))]
        seeds: u64,
    },
}

impl Arguments {
    pub fn paths(&self) -> Paths {
        match &self.replay {
            Some(Replay::Replay { file, .. }) => Paths::default().with(Role::Input, [file]),
            None => self.subjects.paths().with(Role::Output, &self.report),
        }
    }
}

fn parse_budget(text: &str) -> Result<Duration, String> {
    match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).map_err(|error| error.to_string()),
        Err(_) => humantime::parse_duration(text).map_err(|error| error.to_string()),
    }
}

pub fn run(common: &Common, arguments: &Arguments, program: &[OsString]) -> Outcome {
    if let Some(Replay::Replay { file, evaluations, seeds }) = &arguments.replay {
        return replay(common, file, *evaluations as usize, *seeds);
    }
    let start = Instant::now();
    let (device, workloads) =
        arguments.subjects.resolve(common, routine_names(), |scalar| common.open_device(scalar))?;
    if arguments.dry_run {
        let texts = Vec::from_iter(workloads.iter().map(|(workload, _)| workload.to_string()));
        return common.print(&texts, texts.join("\n"));
    }
    tracing::info!("tuning {device} for {}", humantime::format_duration(arguments.budget));
    // The time to open the device and read a trace counts against the budget.
    let left = arguments.budget.saturating_sub(start.elapsed());
    let report = tune(&device, workloads, left, program)?;
    if common.json {
        output::json(&summary::to_json(&device, &report))?;
    } else {
        summary::print(&report)?;
    }
    if let Some(path) = &arguments.report {
        files::write_text(path, &html::page(&device, &report))?;
    }
    Ok(())
}

fn replay(common: &Common, file: &Path, evaluations: usize, seeds: u64) -> Outcome {
    let space = RecordedSpace::read(file).map_err(Failure::usage)?;
    let fraction = space.fraction_of_optimum(evaluations, seeds);
    let text = format!("{fraction:.3} of the optimum, on average");
    common.print(&json!({ "fraction_of_optimum": fraction }), text)
}

fn tune(
    device: &Device,
    workloads: Vec<(Workload, u64)>,
    budget: Duration,
    program: &[OsString],
) -> Outcome<TuningReport> {
    let (file, words) =
        program.split_first().ok_or_else(|| Failure::at_work("cannot find this program's file"))?;
    let mut worker = Command::new(file);
    worker.args(words).arg("worker");
    let style =
        ProgressStyle::with_template("{bar:30} {elapsed} {wide_msg}").map_err(Failure::at_work)?;
    let bar = ProgressBar::new(budget.as_millis() as u64).with_style(style);
    bar.enable_steady_tick(Duration::from_millis(500));
    let mut tuner = Tuner::new(device).budget(budget).worker(worker).on_progress(|report| {
        bar.set_position(report.elapsed.as_millis() as u64);
        if let Some(row) = report.workloads.last() {
            bar.set_message(format!("{}: {} ms", row.workload, rounded(row.after_ms)));
        }
    });
    for (workload, calls) in workloads {
        tuner = tuner.workload(workload, calls);
    }
    let report = tuner.run();
    bar.finish_and_clear();
    Ok(report?)
}
