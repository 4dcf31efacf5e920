//! One call: imports the inputs, has their library allocate the results, and runs without the GIL.

use latite_core::base::Error;
use latite_core::plan::DeviceKind;
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};

use crate::allocator::Allocator;
use crate::argument::Argument;
use crate::dlpack::{Importer, Place, type_name};
use crate::errors::{Exception, Outcome};
use crate::job::Job;
use crate::plan::{Dense, Output, Plan, Request};
use crate::routine::PerSlot;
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
    let py = options.py();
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
    let holds_inputs = hooks.4 || is_on_own_stream;
    let (mut arguments, input_count) = (PerSlot::new(), inputs.len());
    for (place, input) in inputs.iter().enumerate() {
        let is_conjugated = conjugated >> place & 1 == 1;
        arguments.push(Argument { is_conjugated, ..Argument::default() });
        import(&importer, input, &mut arguments[place])?;
    }
    let plan = Plan::of(&Request { name, options, check, by_columns: hooks.3 }, &mut arguments)?;
    let mut results = PerSlot::new();
    for (place, output) in (input_count..).zip(&plan.results) {
        arguments.push(Argument::default());
        results.push(hooks.allocate(&importer, output, &mut arguments[place])?);
    }

    let Plan { routine, batch, graphs, .. } = &*plan;
    let (failure, graphs) =
        (routine.signature.failure().filter(|_| check == Some(true)), graphs.as_ref());
    let job = Job { routine, home: &home, device: &device, arguments: &arguments, batch, graphs };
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

/// Imports an array, or a list of them. An argument is too large to return cheaply.
fn import(importer: &Importer, input: &Bound<PyAny>, argument: &mut Argument) -> PyResult<()> {
    let mut add =
        |array: &Bound<PyAny>| importer.import(array).map(|own| argument.arrays.push(own));
    let Ok(list) = input.cast::<PyList>() else { return add(input) };
    argument.is_list = true;
    list.iter().try_for_each(|array| add(&array))
}

impl<'py> Hooks<'py> {
    /// Has the library allocate a result, which `argument` then describes.
    fn allocate(
        &self,
        importer: &Importer,
        output: &Output,
        argument: &mut Argument,
    ) -> Outcome<Bound<'py, PyAny>> {
        let (Self(empty, _, types, ..), py) = (self, self.0.py());
        (argument.is_list, argument.batch) = (output.is_list, output.batch.clone());
        let mut allocate =
            |Dense { core, shape, shape_and_strides: [extents, strides] }: &Dense| {
                let scalar = core.scalar;
                let object =
                    empty.call1((extents, strides, types.get_item(type_name(py, scalar))?))?;
                let array = importer.import(&object)?;
                if (array.scalar, &array.shape) != (scalar, shape) {
                    let message = format!("the library cannot make {shape:?} of {scalar}");
                    return Err(Error::invalid(message).into());
                }
                if array.is_copied {
                    let message =
                        "the library exports only a copy of a result, so Latite cannot write it";
                    return Err(PyBufferError::new_err(message).into());
                }
                argument.arrays.push(array);
                argument.cores.push(*core);
                Outcome::Ok(object)
            };
        if !output.is_list {
            return allocate(&output.arrays[0]);
        }
        let objects = output.arrays.iter().map(allocate).collect::<Outcome<Vec<_>>>()?;
        Ok(PyList::new(py, objects)?.into_any())
    }
}
