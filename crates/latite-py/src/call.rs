//! One call: imports the inputs, has their library allocate the results, and runs without the GIL.

use latite_core::base::Error;
use latite_core::ops::Slot;
use latite_core::plan::DeviceKind;
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};

use crate::allocator::Allocator;
use crate::argument::Argument;
use crate::dlpack::{Array, Axes, Importer, Place, dense_stride, type_name};
use crate::errors::{Exception, Outcome};
use crate::job::Job;
use crate::routine::{Core, PerSlot, Routine};
use crate::{devices, keep_alive, signals, warnings};

/// The callbacks of the arrays' library, which the package's `Hooks` describes.
#[derive(FromPyObject)]
pub struct Hooks<'py>(
    /// `empty`
    Bound<'py, PyAny>,
    /// `stream`
    Bound<'py, PyAny>,
    /// `types`
    Bound<'py, PyAny>,
    /// `by_columns`
    u32,
    /// `holds_inputs`
    bool,
    /// `allocator`
    Option<Allocator>,
);

/// Runs a named operation. Returns its results, and if `check` is false then any statuses. With no
/// `check` at all, nobody wants to know of failures.
///
/// Each input is an array or a list of matrices, and has its working type already. Bit i of
/// `conjugated` says that input i stands for its conjugate.
#[pyfunction]
pub fn run<'py>(
    name: &str,
    options: &Bound<'py, PyDict>,
    inputs: Vec<Bound<'py, PyAny>>,
    conjugated: u32,
    check: Option<bool>,
    hooks: Hooks<'py>,
    host_device: Option<&str>,
) -> Outcome<Bound<'py, PyTuple>> {
    let (py, routine) = (options.py(), Routine::named(name, options)?);
    let like = match inputs[0].cast::<PyList>() {
        Ok(list) => list.get_item(0)?,
        Err(_) => inputs[0].clone(),
    };
    let mut importer = Importer::like(&like)?;
    let (home, device, is_on_own_stream) = match importer.place {
        Place::Host => {
            let device = devices::named(py, host_device)?;
            let home =
                if device.is_host() { device.clone() } else { devices::named(py, Some("cpu"))? };
            (home, device, false)
        }
        Place::Card(card) => {
            let stream = match importer.stream {
                None => hooks.1.call1((like,))?.extract()?,
                known => known,
            };
            let device = devices::on_card(py, card, stream, hooks.5)?;
            importer.stream = Some(device.raw_queue().expose_provenance());
            (device.clone(), device, stream.is_none())
        }
    };
    let failure = routine.signature.failure().filter(|_| check == Some(true));
    let holds_inputs = hooks.4 || is_on_own_stream;
    let (mut call, input_count) = (Call::new(&routine, importer, hooks), inputs.len());
    call.import(&inputs, conjugated)?;
    let results = call.allocate_results(check == Some(false))?;

    let Call { arguments, batch, .. } = &mut call;
    let job = Job { routine: &routine, home: &home, device: &device, arguments, batch };
    let outcome = signals::detach(py, || match failure {
        Some(_) => job.run_checked(),
        None => job.run_unchecked().map(|()| None),
    });
    match home.kind() {
        DeviceKind::Cuda if failure.is_some() && outcome.is_ok() => keep_alive::release_ended(py),
        DeviceKind::Cuda if holds_inputs => {
            if is_on_own_stream {
                // The library imports each result again, and may drop that export on any thread. The
                // caller gets only the import and cannot delete the result, so it needs no capsule.
                let results = arguments[input_count..].iter_mut().flat_map(|own| &mut own.arrays);
                results.for_each(|result| result.capsule = None);
            } else {
                // A framework orders the reuse of its results' memory on its own stream.
                arguments.truncate(input_count);
            }
            keep_alive::hold(py, &home, arguments.drain(..).flat_map(|own| own.arrays).collect())?;
        }
        _ => {}
    }
    warnings::raise(py)?;
    match outcome?.zip(failure) {
        Some(((index, info), failure)) => Err(Exception::of_matrix(py, index, info, failure)?),
        None => Ok(PyTuple::new(py, results)?),
    }
}

/// The arrays of a call, as they are gathered.
struct Call<'a, 'py> {
    routine: &'a Routine,
    importer: Importer,
    hooks: Hooks<'py>,
    /// The inputs, then the results.
    arguments: PerSlot<Argument>,
    /// The batch to which the inputs broadcast.
    batch: Axes,
    /// The cores of all the outputs, for each matrix of the lists in turn, or once for arrays.
    output_cores: PerSlot<Core>,
}

impl<'a, 'py> Call<'a, 'py> {
    fn new(routine: &'a Routine, importer: Importer, hooks: Hooks<'py>) -> Self {
        Self {
            routine,
            importer,
            hooks,
            arguments: PerSlot::new(),
            batch: Axes::new(),
            output_cores: PerSlot::new(),
        }
    }

    /// Imports the inputs and checks their shapes.
    fn import(&mut self, inputs: &[Bound<PyAny>], conjugated: u32) -> Outcome<()> {
        for (place, input) in inputs.iter().enumerate() {
            let list = input.cast::<PyList>();
            let (is_list, is_conjugated) = (list.is_ok(), conjugated >> place & 1 == 1);
            self.arguments.push(Argument { is_list, is_conjugated, ..Argument::default() });
            let argument = &mut self.arguments[place];
            match list {
                Ok(list) => list.iter().try_for_each(|array| {
                    self.importer.import(&array).map(|array| argument.arrays.push(array))
                })?,
                Err(_) => argument.arrays.push(self.importer.import(input)?),
            }
        }
        let length = self.arguments.iter().find(|own| own.is_list).map(|list| list.arrays.len());
        for matrix in 0..length.unwrap_or(1) {
            self.infer(length.map(|_| matrix))?;
        }
        let batches = PerSlot::from_iter(self.arguments.iter().map(|own| &*own.batch));
        self.batch = self.routine.common_batch(&batches)?;
        Ok(())
    }

    /// Finds the cores for one matrix of the lists, or with none for a call that has only arrays.
    fn infer(&mut self, matrix: Option<usize>) -> Outcome<()> {
        let place = |argument: &Argument| matrix.filter(|_| argument.is_list).unwrap_or(0);
        let scalar = self.arguments[0].arrays[0].scalar;
        let shapes =
            PerSlot::from_iter(self.arguments.iter().map(|own| &*own.arrays[place(own)].shape));
        let cores = self.routine.infer(scalar, &shapes, matrix)?;
        drop(shapes);
        self.output_cores.extend_from_slice(&cores[self.arguments.len()..]);
        for (argument, core) in self.arguments.iter_mut().zip(cores) {
            let place = place(argument);
            let array = &argument.arrays[place];
            let batch = core.batch_of(&array.shape);
            // The package converts and checks its arrays, but a library may not do as it is asked.
            if array.scalar != core.scalar || (matrix.is_some() && !batch.is_empty()) {
                let (shape, scalar) = (&array.shape, array.scalar);
                return Err(
                    Error::invalid(format!("the call cannot take {shape:?} of {scalar}")).into()
                );
            }
            if place == argument.cores.len() {
                argument.cores.push(core);
                let length = [argument.arrays.len()];
                argument.batch = Axes::from_slice(if argument.is_list { &length } else { batch });
            }
        }
        Ok(())
    }

    /// Adds an argument for each result, and gives their Python objects.
    fn allocate_results(&mut self, has_statuses: bool) -> Outcome<PerSlot<Bound<'py, PyAny>>> {
        let (py, routine) = (self.hooks.0.py(), self.routine);
        let has_lists = self.arguments.iter().any(|input| input.is_list);
        let outputs = PerSlot::from_iter(routine.slots().skip(self.arguments.len()));
        let is_wanted = |(_, slot): &(usize, &&Slot)| has_statuses || slot.failure.is_none();
        let mut results = PerSlot::new();
        for (place, slot) in outputs.iter().enumerate().filter(is_wanted) {
            let batch = if slot.follows_first { &self.arguments[0].batch } else { &self.batch };
            // The statuses are one array, so that one test tells whether any matrix failed.
            let is_list = has_lists && !batch.is_empty() && slot.failure.is_none();
            let mut argument = Argument { is_list, batch: batch.clone(), ..Argument::default() };
            let mut allocate = |core: &Core, batch: &[usize]| {
                let (object, array) =
                    self.allocate(batch, *core, self.hooks.3 >> place & 1 == 1)?;
                argument.arrays.push(array);
                argument.cores.push(*core);
                Outcome::Ok(object)
            };
            results.push(if is_list {
                let cores = self.output_cores[place..].iter().step_by(outputs.len());
                let objects = cores.map(|core| allocate(core, &[])).collect::<Outcome<Vec<_>>>()?;
                PyList::new(py, objects)?.into_any()
            } else {
                allocate(&self.output_cores[place], batch)?
            });
            self.arguments.push(argument);
        }
        Ok(results)
    }

    /// A new dense array from the library's allocator.
    fn allocate(
        &self,
        batch: &[usize],
        core: Core,
        is_by_columns: bool,
    ) -> Outcome<(Bound<'py, PyAny>, Array)> {
        let (Hooks(empty, _, types, ..), scalar) = (&self.hooks, core.scalar);
        let (py, shape) = (empty.py(), Axes::from_iter(batch.iter().copied().chain(core.axes())));
        let mut strides = Axes::from_iter((0..shape.len()).map(|axis| dense_stride(&shape, axis)));
        if let (true, [Some(rows), Some(_)], [.., down, across]) =
            (is_by_columns, core.extents, &mut *strides)
        {
            (*down, *across) = (1, rows.max(1));
        }
        let strides = PyTuple::new(py, strides)?;
        let dtype = types.get_item(type_name(py, scalar))?;
        let object = empty.call1((PyTuple::new(py, &shape)?, strides, dtype))?;
        let array = self.importer.import(&object)?;
        if (array.scalar, &array.shape) != (scalar, &shape) {
            return Err(
                Error::invalid(format!("the library cannot make {shape:?} of {scalar}")).into()
            );
        }
        if array.is_copied {
            let message = "the library exports only a copy of a result, so Latite cannot write it";
            return Err(PyBufferError::new_err(message).into());
        }
        Ok((object, array))
    }
}
