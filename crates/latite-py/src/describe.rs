//! What the package may ask about an operation without running it.

use latite_core::base::ScalarType;
use latite_core::ops::{Dim, Slot};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::dlpack::type_name;
use crate::errors::Outcome;
use crate::routine::{Core, Routine};

/// An input's name, whether it holds integers, and the fewest and the most axes of its core.
type Input = (&'static str, bool, usize, usize);

/// The shape and the type of an array, without its batch.
type ShapeAndType<'py> = (Vec<usize>, Bound<'py, PyString>);

/// An operation's inputs, the types that it computes in, the number of its results, and whether it
/// has statuses.
type Description<'py> = (Vec<Input>, Vec<Bound<'py, PyString>>, usize, bool);

/// Describes the operation of this name.
#[pyfunction]
pub fn describe<'py>(name: &str, options: &Bound<'py, PyDict>) -> Outcome<Description<'py>> {
    let routine = Routine::named(name, options)?;
    let input = |(place, slot): (usize, &Slot)| {
        let ndim = slot.shape.iter().filter(|dim| **dim != Dim::ONE).count();
        let is_integer = slot.scalar(ScalarType::F64) == ScalarType::I32;
        (slot.name, is_integer, ndim - usize::from(routine.optional_dim(place).is_some()), ndim)
    };
    let types =
        ScalarType::OF_BLAS.iter().filter(|own| routine.signature.types.require(**own).is_ok());
    Ok((
        routine.inputs().enumerate().map(input).collect(),
        types.map(|scalar| type_name(options.py(), *scalar).clone()).collect(),
        routine.results().count(),
        routine.signature.failure().is_some(),
    ))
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
