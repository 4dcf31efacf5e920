//! One call: sees the inputs, has their library allocate the results, and enqueues without the GIL.

use latite::internal::foreign::{Element, Operand, Temporary};
use latite::{Device, DeviceKind};
use pyo3::exceptions::PyBufferError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use crate::compute::Job;
use crate::dlpack::{Array, Axes, Importer, Place, dense_stride};
use crate::errors::{Failure, Outcome};
use crate::routine::{Routine, Spec};
use crate::stack::{Core, Stack, common_batch};
use crate::{devices, holding, warnings};

struct Input {
    array: Array,
    core: Core,
    is_conjugated: bool,
}

struct Call {
    routine: Routine,
    /// Where the arrays are.
    home: Device,
    /// Where the work runs. Only arrays of the host go elsewhere.
    device: Device,
    inputs: Vec<Input>,
    batch: Axes,
    /// The statuses come last, if the caller gets them.
    results: Vec<(Array, Core)>,
    checks: bool,
}

/// A matrix's index in its batch, and its status.
type Failed = (Vec<usize>, i32);

/// Gives the results, and without `check` then the statuses. The package's `Hooks` has the hooks.
///
/// Bit i of `conjugated` says that input i stands for its conjugate.
#[pyfunction]
pub fn run<'py>(
    name: &str,
    options: &Bound<'py, PyAny>,
    arrays: Vec<Bound<'py, PyAny>>,
    conjugated: u32,
    check: bool,
    hooks: (Bound<'py, PyAny>, Bound<'py, PyAny>, Bound<'py, PyAny>),
    host_device: Option<&str>,
) -> Outcome<Bound<'py, PyTuple>> {
    let (py, routine, like) = (options.py(), Routine::named(name, options)?, &arrays[0]);
    let (empty, stream, types) = hooks;
    let mut importer = Importer::like(like)?;
    let (home, device, is_on_own_stream) = match importer.place {
        Place::Host => (devices::named(py, Some("cpu"))?, devices::named(py, host_device)?, false),
        Place::Card(card) => {
            let told = match importer.stream {
                None => stream.call1((like,))?.extract()?,
                told => told,
            };
            let device = devices::on_card(py, card, told)?;
            importer.stream = Some(device.raw_queue().expose_provenance());
            (device.clone(), device, told.is_none())
        }
    };
    let input = |(place, array): (usize, &Bound<PyAny>)| {
        let array = importer.import(array)?;
        let core = routine.core(place, array.shape.len())?;
        Ok(Input { array, core, is_conjugated: conjugated >> place & 1 == 1 })
    };
    let inputs = arrays.iter().enumerate().map(input).collect::<Outcome<_>>()?;
    let checks = check && routine.has_statuses();
    let mut call =
        Call { routine, home, device, inputs, batch: Axes::new(), results: Vec::new(), checks };

    let planned = call.plan()?;
    let mut results = Vec::with_capacity(planned.len());
    for (spec, shape) in planned {
        let strides = PyTuple::new(py, (0..shape.len()).map(|axis| dense_stride(&shape, axis)))?;
        let dtype = types.get_item(type_name(py, spec.element))?;
        let result = empty.call1((PyTuple::new(py, &shape)?, strides, dtype))?;
        let array = importer.import(&result)?;
        if (array.element, &array.shape) != (spec.element, &shape) {
            let element = spec.element;
            return Err(Failure::value(format!("the library cannot make {shape:?} of {element}")));
        }
        if array.is_copied {
            let message = "the library exports only a copy of a result, so Latite cannot write it";
            return Err(PyBufferError::new_err(message).into());
        }
        call.results.push((array, spec.core));
        results.push(result);
    }

    let outcome = py.detach(|| call.enqueue());
    match call.home.kind() {
        DeviceKind::Cuda if checks && outcome.is_ok() => holding::release_ended(py),
        DeviceKind::Cuda => call.hold(py, is_on_own_stream)?,
        _ => {}
    }
    warnings::raise(py)?;
    match outcome? {
        Some((index, status)) => Err(Failure::of_status(py, name, index, status)?),
        None => Ok(PyTuple::new(py, results)?),
    }
}

/// NumPy's.
fn type_name(py: Python<'_>, element: Element) -> &Bound<'_, PyString> {
    use latite::ScalarType::*;
    match element {
        Element::Integer => intern!(py, "int32"),
        Element::Scalar(F16) => intern!(py, "float16"),
        Element::Scalar(Bf16) => intern!(py, "bfloat16"),
        Element::Scalar(F32) => intern!(py, "float32"),
        Element::Scalar(F64) => intern!(py, "float64"),
        Element::Scalar(C32) => intern!(py, "complex64"),
        Element::Scalar(_) => intern!(py, "complex128"),
    }
}

fn index_in(batch: &[usize], matrix: usize) -> Vec<usize> {
    let along = |axis: usize| matrix / batch[axis + 1..].iter().product::<usize>() % batch[axis];
    (0..batch.len()).map(along).collect()
}

impl Call {
    fn stacks(&self) -> Vec<Stack<'_>> {
        // SAFETY: the cores were checked, and the arrays are held until the work has ended.
        Vec::from_iter(self.inputs.iter().map(|input| unsafe {
            Stack::of(&self.home, &input.array, input.core, input.is_conjugated)
        }))
    }

    /// Finds the batch, and gives each result with its whole shape.
    fn plan(&mut self) -> Outcome<Vec<(Spec, Axes)>> {
        let stacks = self.stacks();
        let mut specs = self.routine.results(&stacks)?;
        specs.extend((self.routine.has_statuses() && !self.checks).then_some(Spec::STATUSES));
        let batch = common_batch(&stacks).ok_or_else(|| {
            let batches = Vec::from_iter(stacks.iter().map(|stack| format!("{:?}", stack.batch)));
            Failure::value(format!("the batches {} do not broadcast", batches.join(" and ")))
        })?;
        let shaped = |spec: Spec| {
            (spec, spec.shape(if spec.is_broadcast { &batch } else { stacks[0].batch }))
        };
        let planned = specs.into_iter().map(shaped).collect();
        self.batch = batch;
        Ok(planned)
    }

    /// With `checks` it waits, and gives the first matrix that failed.
    fn enqueue(&self) -> latite::Result<Option<Failed>> {
        let inputs = self.stacks();
        // SAFETY: as for the inputs. Each is new, so nothing else uses it.
        let results = self
            .results
            .iter()
            .map(|(array, core)| unsafe { Stack::of(&self.home, array, *core, false) });
        let results = results.map(|stack| stack.even()).collect::<latite::Result<Vec<_>>>()?;
        if self.device == self.home {
            return self.compute(&inputs, &results);
        }
        let sent = inputs.iter().map(|input| input.send(&self.device));
        let room =
            results.iter().map(|result| Temporary::like(&self.device, result, result.count()));
        let (sent, room) =
            (sent.collect::<latite::Result<Vec<_>>>()?, room.collect::<latite::Result<Vec<_>>>()?);
        let inputs = Vec::from_iter(inputs.iter().zip(&sent).map(|(input, copy)| input.sent(copy)));
        let failure =
            self.compute(&inputs, &Vec::from_iter(room.iter().map(Temporary::operand)))?;
        results.iter().zip(&room).try_for_each(|(to, from)| to.transfer_from(from.operand()))?;
        Ok(failure)
    }

    fn compute(&self, inputs: &[Stack], results: &[Operand]) -> latite::Result<Option<Failed>> {
        let job =
            Job { routine: self.routine, inputs, batch: &self.batch, results, statuses: None };
        if !self.routine.has_statuses() {
            return job.run().map(|()| None);
        }
        if let (false, [results @ .., statuses]) = (self.checks, results) {
            Job { results, statuses: Some(*statuses), ..job }.run()?;
            // A card would pay a launch for this, whether or not a matrix has failed.
            if self.device.kind() == DeviceKind::Cpu {
                job.explain_failures(*statuses)?;
            }
            return Ok(None);
        }
        let statuses = Temporary::new(&self.device, Element::Integer, inputs[0].count(), [1, 1])?;
        Job { statuses: Some(statuses.operand()), ..job }.run()?;
        let statuses = statuses.operand();
        let Some(matrix) = statuses.to_integers()?.iter().position(|status| *status != 0) else {
            return Ok(None);
        };
        job.explain_failures(statuses)?;
        let status = statuses.matrices(matrix..matrix + 1).to_integers()?[0];
        Ok(Some((index_in(inputs[0].batch, matrix), status)))
    }

    /// A framework orders the reuse of its results' memory on its own stream, and not on ours.
    fn hold(self, py: Python, holds_results: bool) -> Outcome<()> {
        let mut arrays = Vec::from_iter(self.inputs.into_iter().map(|input| input.array));
        if holds_results {
            arrays.extend(self.results.into_iter().map(|(array, _)| array));
        }
        holding::hold(py, &self.home, arrays)
    }
}
