//! Searches a device's parameters, and stores the best.

mod compilers;
mod evaluator;
mod ladder;
mod ledger;
mod plans;
mod ragged;
mod report;
mod run;
mod schedule;
#[cfg(test)]
mod tests;
mod visit;

use std::fmt;
use std::process::Command;
use std::time::{Duration, Instant};

use latite_core::base::{Error, ErrorKind, Result, ScalarType, during};
use latite_core::plan::{Device, DeviceKind};
use latite_device::home;
use latite_tune::database::Writer;
use latite_tune::worker::{self, Worker};
use latite_tune::{Evaluator, Fault};

use crate::explain::explain;
use crate::workload::{Workload, routine_names};
use compilers::{Compiler, Compilers};
use evaluator::OnDevice;
pub use ladder::{default_workloads, principal_routines};
use ledger::Ledger;
pub use report::{FailedCandidate, SkippedWorkload, TimeSpent, TunedWorkload, TuningReport};
use run::Run;

/// A year is longer than anyone waits, and short enough to add to a clock.
const MAX_BUDGET: Duration = Duration::from_secs(365 * 24 * 3600);

/// The memory that is allowed for a worker's context on a device.
const WORKER_BYTES: u64 = 4 << 30;
/// The size of the workers' cache in the driver: 64 MiB.
const DRIVER_CACHE_BYTES: &str = "67108864";

type Observer<'a> = Box<dyn FnMut(&TuningReport) + 'a>;

/// Searches for the fastest parameters on a device, and stores them in the user's database.
///
/// A candidate replaces the parameters in use only if it wins a race against them and its results
/// are verified. The device uses each new record at once, and so does every device opened later.
///
/// ```no_run
/// use std::time::Duration;
///
/// let device = latite::Device::best()?;
/// let report = latite::Tuner::new(&device)
///     .workload("gemm/f64/4096".parse()?, 1)
///     .budget(Duration::from_secs(30))
///     .run()?;
/// println!("{} ms", report.workloads[0].after_ms);
/// # Ok::<(), latite::Error>(())
/// ```
#[must_use]
pub struct Tuner<'a> {
    device: &'a Device,
    workloads: Vec<(Workload, u64)>,
    budget: Duration,
    worker: Option<Command>,
    on_progress: Observer<'a>,
}

impl<'a> Tuner<'a> {
    /// A tuner for this device. With no workload added, it tunes a ladder of sizes for every routine and type, for a minute.
    pub fn new(device: &'a Device) -> Self {
        let budget = Duration::from_secs(60);
        Self { device, workloads: Vec::new(), budget, worker: None, on_progress: Box::new(|_| {}) }
    }

    /// Adds a workload. The budget goes where most time can be saved, over this many calls.
    pub fn workload(mut self, workload: Workload, calls: u64) -> Self {
        self.workloads.push((workload, calls));
        self
    }

    /// Sets how long the run may take. It ends sooner if it has tried every point.
    pub fn budget(mut self, budget: Duration) -> Self {
        self.budget = budget.min(MAX_BUDGET);
        self
    }

    /// Runs candidates in processes of this command, whose program calls [`serve_tuner`].
    /// `latite worker` does.
    ///
    /// Without one they run in this process. Then a candidate that hangs or crashes takes the process
    /// with it, a device error can end its other GPU work, and the budget can be overrun.
    pub fn worker(mut self, command: Command) -> Self {
        self.worker = Some(command);
        self
    }

    /// Calls `observer` with the report so far, whenever candidates have been timed.
    pub fn on_progress(mut self, observer: impl FnMut(&TuningReport) + 'a) -> Self {
        self.on_progress = Box::new(observer);
        self
    }

    /// Tunes. What it finds is stored as it goes, so an interrupted run loses nothing.
    ///
    /// A workload that will not run is skipped, which is an error only if no other was tuned.
    pub fn run(self) -> Result<TuningReport> {
        let Self { device, mut workloads, budget, worker, mut on_progress } = self;
        during("tune", || {
            if device.planner().is_frozen() {
                return Err(Error::invalid(format!("the parameters of {device} are frozen")));
            }
            let folder = home::tuning_database().ok_or_else(|| {
                Error::new(ErrorKind::Storage, "there is no home folder: set LATITE_HOME")
            })?;
            let ledger = Ledger::new(device, Writer::new(folder), &mut on_progress);
            let mut worker = worker.map(|command| worker_for(device, command));
            let compilers = compilers_for(device, worker.as_ref());
            if workloads.is_empty() {
                workloads = default_workloads(device, &routine_names(), ScalarType::ALL)?;
            }
            let run = Run::new(device, &compilers, ledger, budget);
            match &mut worker {
                Some(worker) => run.tune(worker, &workloads),
                None => run.tune(&mut OnDevice::new(device.with_own_parameters()), &workloads),
            }
        })
    }
}

/// A worker that makes the same choices as `device`.
fn worker_for(device: &Device, mut command: Command) -> Worker {
    let overrides = device.planner().context().overrides.to_string();
    command.env("LATITE_DEVICE", device.name()).env("LATITE_SET", overrides);
    command.env_remove("LATITE_TRACE").env_remove("LATITE_FREEZE").env_remove(compilers::ROLE);
    // NVIDIA's OpenCL gives PTX as its binary, so a candidate reaches the runner assembled only through
    // the driver's cache. Workers have their own, which keeps the losers out of the user's.
    if let Some(folder) = home::driver_cache() {
        command.env("CUDA_CACHE_PATH", folder).env("CUDA_CACHE_MAXSIZE", DRIVER_CACHE_BYTES);
        command.env_remove("CUDA_CACHE_DISABLE");
    }
    let mut worker = Worker::new(command);
    worker.start_early();
    worker
}

/// A compiler for each core: a twin of the worker if there is one, and otherwise a thread.
fn compilers_for(device: &Device, worker: Option<&Worker>) -> Compilers {
    let affordable =
        usize::try_from(device.info().memory_bytes / WORKER_BYTES).unwrap_or(usize::MAX);
    let count = latite_device::threads::count().min(match device.kind() {
        DeviceKind::Cpu => 0,
        DeviceKind::OpenCl => affordable.max(2),
        _ => usize::MAX,
    });
    let compiler = |_| match worker {
        Some(worker) => Compiler::Process(worker.twin_with(compilers::ROLE).into()),
        None => Compiler::Thread(device.queue().clone()),
    };
    Compilers::start((0..count).map(compiler), !device.info().is_gpu)
}

impl fmt::Debug for Tuner<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Tuner");
        fields
            .field("device", &self.device)
            .field("workloads", &self.workloads)
            .field("budget", &self.budget)
            .finish_non_exhaustive()
    }
}

/// Makes this process a [`Tuner`]'s worker, over standard input and output. It ends with its parent.
pub fn serve_tuner() -> ! {
    latite_device::compile_silently();
    if std::env::var_os(compilers::ROLE).is_some() {
        compilers::serve();
    }
    let mut evaluator = latite_core::open::open_best().map(OnDevice::new);
    worker::serve(|request| match &mut evaluator {
        Ok(evaluator) => evaluator.evaluate(&request, Instant::now()),
        Err(error) => Err(Fault::Lost(error.to_string())),
    })
}

/// Compiles the kernels that these workloads need into the cache, side by side. Nothing is run.
///
/// If one is refused, the others are still compiled.
pub fn warm(device: &Device, workloads: &[Workload]) -> Result<()> {
    during("warm", || {
        let (mut steps, mut refusal) = (Vec::new(), None);
        for workload in workloads {
            match explain(device, workload) {
                Ok(own) => steps.extend(own),
                Err(error) => refusal = refusal.or(Some(error.of(workload))),
            }
        }
        device.compile(steps)?;
        refusal.map_or(Ok(()), Err)
    })
}
