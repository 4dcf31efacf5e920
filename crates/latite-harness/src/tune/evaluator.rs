//! Carries out the tuner's requests on a device, in a worker or in the caller's process.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use latite_core::base::{Error, ErrorKind, Result};
use latite_core::plan::Device;
use latite_device::Source;
use latite_tune::database::{Database, Record};
use latite_tune::{Evaluator, Fault, FieldValue, Reply, Request, Task, Trial};

use crate::explain::explain;
use crate::oracle::ACCURACY_LIMIT;
use crate::workload::{Instance, Workload, vectors};

/// A shorter run follows an untimed one, which makes its plans and keeps the queue busy.
const LONG_RUN: Duration = Duration::from_millis(20);
/// Runs repeat for this long. One of a few microseconds mostly times the host as it wakes.
const SAMPLING: Duration = Duration::from_millis(2);

/// A kernel is timed alone on this many launches, and the rest of the workload is not run.
const KERNEL_LAUNCHES: usize = 4;

pub struct OnDevice {
    /// No one else uses it, since its parameters change with every request.
    device: Device,
    stored: Arc<Database>,
    loaded: Option<Loaded>,
    /// Each ragged case that has passed, with the parameters that it passed under.
    verified: HashSet<(String, String)>,
}

struct Loaded {
    workload: Workload,
    instance: Instance,
    /// The trials that have run once, so that their kernels are ready.
    has_run: HashSet<Vec<String>>,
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
        Self {
            stored: device.planner().context().user.clone(),
            device,
            loaded: None,
            verified: HashSet::new(),
        }
    }

    fn try_out(&self, records: &[Record], serves_all_sizes: bool) {
        let trial = Trial { records: records.to_vec(), serves_all_sizes };
        self.device.planner().revise(|context| context.trial = trial.clone());
    }

    fn load(&mut self, text: &str) -> Result<Loaded> {
        // The old operands go before the new ones come.
        let is_wanted = |loaded: &Loaded| loaded.workload.to_string() == text;
        if let Some(loaded) = self.loaded.take().filter(is_wanted) {
            return Ok(loaded);
        }
        let workload: Workload = text.parse()?;
        self.try_out(&[], false);
        let instance = Instance::new(&self.device, &workload)?;
        Ok(Loaded { workload, instance, has_run: HashSet::new(), is_long: false })
    }

    /// The kernels of a workload under these trials.
    fn sources(
        &self,
        workload: &Workload,
        trials: &[Record],
        serves_all_sizes: bool,
    ) -> Result<Vec<Source>> {
        self.try_out(trials, serves_all_sizes);
        Ok(explain(&self.device, workload)?.into_iter().filter_map(|step| step.source).collect())
    }

    fn compile(&self, text: &str, trials: &[Record], first: usize, stride: usize) -> Result<()> {
        let (workload, mut seen) = (text.parse()?, HashSet::new());
        let mut sources = self.sources(&workload, &[], false)?;
        for trial in trials.chunks(1) {
            // A trial that cannot be planned or compiled is blamed when it is timed.
            sources.extend(self.sources(&workload, trial, false).unwrap_or_default());
        }
        sources.retain(|source| seen.insert(source.clone()));
        Ok(self.device.queue().compile(sources.into_iter().skip(first).step_by(stride.max(1)))?)
    }

    /// The median of what `measure` gives under the trials.
    fn sample(
        &self,
        loaded: &mut Loaded,
        trials: &[Record],
        measure: impl Fn(&mut Instance) -> Result<Duration>,
    ) -> Result<Duration> {
        self.try_out(trials, false);
        let is_new = loaded.has_run.insert(trials.iter().map(Record::as_overrides).collect());
        let (instance, start, mut times) = (&mut loaded.instance, Instant::now(), Vec::new());
        while times.is_empty() || start.elapsed() < SAMPLING {
            if is_new || !loaded.is_long {
                instance.restore_inputs()?;
                measure(instance)?;
            }
            instance.restore_inputs()?;
            times.push(measure(instance)?);
        }
        times.sort_unstable();
        Ok(times[times.len() / 2])
    }

    fn time(&self, loaded: &mut Loaded, trials: &[Record]) -> Result<Vec<Duration>> {
        let time = self.sample(loaded, trials, |own| self.device.queue().time(|| own.run()))?;
        if trials.is_empty() {
            loaded.is_long = time >= LONG_RUN;
        }
        Ok(vec![time])
    }

    fn time_kernel(&self, loaded: &mut Loaded, trial: &[Record]) -> Result<Vec<Duration>> {
        let measure = |instance: &mut Instance| {
            Ok(self.device.time_kernels(trial, KERNEL_LAUNCHES, || instance.run())?.iter().sum())
        };
        Ok(vec![self.sample(loaded, trial, measure)?])
    }

    fn profile(
        &self,
        Loaded { instance, .. }: &mut Loaded,
        keys: &[Record],
    ) -> Result<Vec<Duration>> {
        self.try_out(&[], false);
        instance.restore_inputs()?;
        self.device.time_kernels(keys, usize::MAX, || instance.run())
    }

    fn verify(&mut self, loaded: &mut Loaded, trials: &[Record]) -> Reply {
        let (mut cases, mut sources) = (BTreeMap::new(), Vec::new());
        for trial in trials {
            // Each ragged size would otherwise be one more kernel to compile.
            let mut general = [trial.clone()];
            general[0].parameters.entry("exact".into()).and_modify(|own| *own = false.to_string());
            let is_class = |(_, value): &(_, &FieldValue)| matches!(value, FieldValue::Class(_));
            let classes = Vec::from_iter(trial.key.iter().filter(is_class));
            let point = format!("{} {classes:?}", general[0].as_overrides());
            for ragged in ragged_cases(&loaded.workload, trial).map_err(fault)? {
                let name = (ragged.to_string(), point.clone());
                if !self.verified.contains(&name) && !cases.contains_key(&name) {
                    sources.extend(self.sources(&ragged, &general, true).map_err(fault)?);
                    cases.insert(name, (ragged, general.clone()));
                }
            }
        }
        self.device.queue().compile(sources).map_err(|error| fault(error.into()))?;
        let rejections = self.device.planner().fallbacks();
        for (name, (ragged, general)) in cases {
            self.try_out(&general, true);
            verify(&ragged, &mut Instance::new(&self.device, &ragged).map_err(fault)?)?;
            if self.device.planner().fallbacks() == rejections {
                self.verified.insert(name);
            }
        }
        self.try_out(trials, false);
        verify(&loaded.workload, &mut loaded.instance)
    }
}

fn verify(workload: &Workload, instance: &mut Instance) -> Reply {
    match instance.verify().map_err(fault)? {
        ..ACCURACY_LIMIT => Ok(Vec::new()),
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

        let Request { workload, task, .. } = request;
        if let Task::Compile { trials, first, stride } = task {
            return self
                .compile(workload, trials, *first, *stride)
                .map(|()| Vec::new())
                .map_err(fault);
        }
        let mut loaded = self.load(workload).map_err(fault)?;
        let rejections = self.device.planner().fallbacks();
        let in_ms = |times: Result<Vec<Duration>>| {
            Ok(times.map_err(fault)?.iter().map(|time| time.as_secs_f64() * 1e3).collect())
        };
        let reply = match task {
            Task::Compile { .. } | Task::Load => Ok(Vec::new()),
            Task::Profile(keys) => in_ms(self.profile(&mut loaded, keys)),
            Task::TimeKernel(_) => in_ms(self.time_kernel(&mut loaded, task.trials())),
            Task::Time(trials) => in_ms(self.time(&mut loaded, trials)),
            Task::Verify(trials) => self.verify(&mut loaded, trials),
        };
        self.loaded = Some(loaded);
        // What ran in the trial's place says nothing of the trial.
        if !task.trials().is_empty() && self.device.planner().fallbacks() > rejections {
            return Err(Fault::Rejected("the driver rejected its kernel".into()));
        }
        reply
    }
}
