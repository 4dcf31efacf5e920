//! Carries out the tuner's requests on a device, in a worker or in the caller's process.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use latite_core::base::{Error, ErrorKind, Result};
use latite_core::plan::Device;
use latite_tune::database::{Database, Record};
use latite_tune::{Evaluator, Fault, FieldValue, Reply, Request, Task, Trial};

use super::{compile_side_by_side, warm};
use crate::explain::explain;
use crate::oracle::ACCURACY_LIMIT;
use crate::workload::{Instance, Workload, vectors};

/// A shorter run follows an untimed one, which makes its plans and keeps the queue busy.
const LONG_RUN: Duration = Duration::from_millis(20);
/// Runs repeat for this long. One of a few microseconds mostly times the host as it wakes.
const SAMPLING: Duration = Duration::from_millis(2);

pub struct OnDevice {
    /// No one else uses it, since its parameters change with every request.
    device: Device,
    stored: Arc<Database>,
    loaded: Option<Loaded>,
}

struct Loaded {
    workload: Workload,
    instance: Instance,
    /// The trials that have run once, so that their kernels are ready.
    has_run: HashSet<Option<String>>,
    is_long: bool,
}

fn fault(error: Error) -> Fault {
    match error.kind() {
        ErrorKind::DeviceLost | ErrorKind::Driver | ErrorKind::Unavailable => {
            Fault::Lost(error.to_string())
        }
        _ => Fault::Rejected(error.to_string()),
    }
}

impl OnDevice {
    pub fn new(device: Device) -> Self {
        Self { stored: device.planner().context().user.clone(), device, loaded: None }
    }

    fn try_out(&self, trial: Option<&Record>, serves_all_sizes: bool) {
        let trial = trial.map(|record| Trial { record: record.clone(), serves_all_sizes });
        self.device.planner().revise(|context| context.trial = trial.clone());
    }

    fn load(&mut self, text: &str) -> Result<Loaded> {
        // The old operands go before the new ones come.
        let is_wanted = |loaded: &Loaded| loaded.workload.to_string() == text;
        if let Some(loaded) = self.loaded.take().filter(is_wanted) {
            return Ok(loaded);
        }
        let workload: Workload = text.parse()?;
        self.try_out(None, false);
        warm(&self.device, std::slice::from_ref(&workload))?;
        let instance = Instance::new(&self.device, &workload)?;
        Ok(Loaded { workload, instance, has_run: HashSet::new(), is_long: false })
    }

    fn compile(&self, workload: &Workload, trials: &[Record]) -> Result<f64> {
        let mut steps = Vec::new();
        for trial in trials {
            self.try_out(Some(trial), false);
            steps.extend(explain(&self.device, workload)?);
        }
        // A kernel that is rejected here is blamed when it is timed.
        let _ = compile_side_by_side(&self.device, steps);
        Ok(0.0)
    }

    fn time(&self, loaded: &mut Loaded, trial: Option<&Record>) -> Result<f64> {
        self.try_out(trial, false);
        let is_new = loaded.has_run.insert(trial.map(Record::as_overrides));
        let (instance, start, mut times) = (&mut loaded.instance, Instant::now(), Vec::new());
        while times.is_empty() || start.elapsed() < SAMPLING {
            if is_new || !loaded.is_long {
                instance.restore_inputs()?;
                instance.run()?;
            }
            instance.restore_inputs()?;
            times.push(self.device.queue().time(|| instance.run())?);
        }
        times.sort_unstable();
        let median = times[times.len() / 2];
        if trial.is_none() {
            loaded.is_long = median >= LONG_RUN;
        }
        Ok(median.as_secs_f64() * 1e3)
    }

    fn verify(&self, loaded: &mut Loaded, trial: &Record) -> Reply {
        // Each ragged size would otherwise be one more kernel to compile.
        let mut general = trial.clone();
        general.parameters.entry("exact".into()).and_modify(|exact| *exact = false.to_string());
        self.try_out(Some(&general), true);
        let cases = ragged_cases(&loaded.workload, trial).map_err(fault)?;
        warm(&self.device, &cases).map_err(fault)?;
        for ragged in cases {
            verify(&ragged, &mut Instance::new(&self.device, &ragged).map_err(fault)?)?;
        }
        self.try_out(Some(trial), false);
        verify(&loaded.workload, &mut loaded.instance)
    }
}

fn verify(workload: &Workload, instance: &mut Instance) -> Reply {
    match instance.verify().map_err(fault)? {
        ..ACCURACY_LIMIT => Ok(0.0),
        residual => Err(Fault::Wrong(format!("the scaled error of {workload} is {residual:.3e}"))),
    }
}

/// The routine's small cases, in the layout and alignment that select the trial's kernel.
fn ragged_cases(workload: &Workload, trial: &Record) -> Result<Vec<Workload>> {
    const REPLACED: [&str; 5] = ["ld=", "offset=", "rhs=", "alpha=", "beta="];
    let Some(problem) = workload.on_matrices() else {
        return vectors::SMALL_LENGTHS.iter().map(|length| workload.reshaped(length)).collect();
    };
    let (routine, text) = (problem.routine, workload.to_string().to_ascii_lowercase());
    let is_kept = |option: &&str| !REPLACED.iter().any(|name| option.starts_with(name));
    let mut options: String =
        text.split(':').skip(1).filter(is_kept).flat_map(|option| [":", option]).collect();
    if routine.takes("beta") {
        options += ":alpha=-1.5:beta=0.5";
    }
    let alignment = match trial.key.get("aligned") {
        Some(FieldValue::Class(aligned)) if aligned == "false" => ":offset=1",
        _ => ":ld=272",
    };
    let parse = |case| {
        let text = format!("{}/{}/{case}{options}", routine.name, problem.scalar);
        // A case may be too long for that leading dimension.
        format!("{text}{alignment}").parse().or_else(|_| text.parse())
    };
    routine.small_cases.iter().map(parse).collect()
}

impl Evaluator for OnDevice {
    fn evaluate(&mut self, request: &Request, _: Instant) -> Reply {
        let mut user = Database::clone(&self.stored);
        user.extend(request.settled.iter().cloned());
        let user = Arc::new(user);
        self.device.planner().revise(|context| context.user = user.clone());

        let mut loaded = self.load(&request.workload).map_err(fault)?;
        let rejections = self.device.planner().fallbacks();
        let reply = match &request.task {
            Task::Prepare(trials) => self.compile(&loaded.workload, trials).map_err(fault),
            Task::Time(trial) => self.time(&mut loaded, trial.as_ref()).map_err(fault),
            Task::Verify(trial) => self.verify(&mut loaded, trial),
        };
        self.loaded = Some(loaded);
        // What ran in the trial's place says nothing of the trial.
        let is_trial = matches!(request.task, Task::Time(Some(_)) | Task::Verify(_));
        if is_trial && self.device.planner().fallbacks() > rejections {
            return Err(Fault::Rejected("the driver rejected its kernel".into()));
        }
        reply
    }
}
