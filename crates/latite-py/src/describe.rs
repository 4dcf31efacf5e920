//! What the package may ask about an operation without running it.

use latite_core::base::ScalarType;
use latite_core::ops::{self, Dim, Slot};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::dlpack::type_name;
use crate::errors::{Exception, Outcome};
use crate::routine::{Core, Routine};

/// An operand's name, whether it holds integers, whether it has the first operand's batch, the fewest
/// axes of its core, and a name for each of the most.
type Operand = (&'static str, bool, bool, usize, Vec<&'static str>);

/// The shape and the type of an array, without its batch.
type ShapeAndType<'py> = (Vec<usize>, Bound<'py, PyString>);

/// An operation's inputs, its results, the types that it computes in, and whether it has statuses.
type Description<'py> = (Vec<Operand>, Vec<Operand>, Vec<Bound<'py, PyString>>, bool);

/// The name of an axis. It is empty for an extent that only [`infer`] can tell.
fn axis_name(dim: &Dim) -> &'static str {
    match dim {
        Dim::M => "m",
        Dim::N => "n",
        Dim::K => "k",
        Dim::L => "l",
        _ => "",
    }
}

/// The names of the operations.
#[pyfunction]
pub fn routines() -> Vec<&'static str> {
    ops::names().collect()
}

/// Describes the operation of this name.
#[pyfunction]
pub fn describe<'py>(name: &str, options: &Bound<'py, PyDict>) -> Outcome<Description<'py>> {
    let routine = Routine::named(name, options)?;
    let operand = |slot: &Slot, optional: Option<Dim>| {
        let axes = Vec::from_iter(slot.shape.iter().filter(|dim| **dim != Dim::ONE).map(axis_name));
        let is_integer = slot.scalar(ScalarType::F64) == ScalarType::I32;
        let fewest = axes.len() - usize::from(optional.is_some());
        (slot.name, is_integer, slot.follows_first, fewest, axes)
    };
    let inputs = routine.inputs().enumerate();
    let types =
        ScalarType::OF_BLAS.iter().filter(|own| routine.signature.types.require(**own).is_ok());
    Ok((
        inputs.map(|(place, slot)| operand(slot, routine.optional_dim(place))).collect(),
        routine.results().map(|slot| operand(slot, None)).collect(),
        types.map(|scalar| type_name(options.py(), *scalar).clone()).collect(),
        routine.signature.failure().is_some(),
    ))
}

/// Raises what a checked call raises for the matrix at this index, which has this status.
#[pyfunction]
pub fn raise_failure(py: Python, name: &str, index: Vec<usize>, status: i32) -> Outcome<()> {
    match Routine::parse(name, "")?.signature.failure() {
        Some(failure) => Err(Exception::of_matrix(py, index, status, failure)?),
        None => Ok(()),
    }
}

/// The work of an operation on one matrix, from its extents m, n, k and l.
#[pyfunction]
pub fn multiply_adds(name: &str, options: &Bound<PyDict>, extents: [f64; 4]) -> Outcome<f64> {
    Ok(Routine::named(name, options)?.op.multiply_adds(extents))
}

/// Checks the shapes of a call that computes in `dtype`. Gives the batch to which they broadcast, and
/// the core of each input, of each result and of any statuses.
#[pyfunction]
pub fn infer<'py>(
    name: &str,
    options: &Bound<'py, PyDict>,
    shapes: Vec<Vec<usize>>,
    dtype: &str,
) -> Outcome<(Vec<usize>, Vec<ShapeAndType<'py>>)> {
    let (py, routine) = (options.py(), Routine::named(name, options)?);
    let scalar = ScalarType::OF_BLAS.iter().find(|scalar| type_name(py, **scalar) == dtype);
    let scalar = scalar.ok_or_else(|| PyTypeError::new_err(format!("no routine takes {dtype}")))?;
    let shapes = Vec::from_iter(shapes.iter().map(Vec::as_slice));
    let cores = routine.infer(*scalar, &shapes, None)?;
    let batches =
        Vec::from_iter(cores.iter().zip(shapes).map(|(core, shape)| core.batch_of(shape)));
    let described = |core: Core| (core.axes().collect(), type_name(py, core.scalar).clone());
    Ok((routine.common_batch(&batches)?.to_vec(), cores.into_iter().map(described).collect()))
}
