//! All of a call that follows from its routine and its inputs' shapes, kept for the next such call.
//!
//! The lock is taken only with the GIL, and plans are dropped outside it.

use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use latite_core::base::Error;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::argument::Argument;
use crate::dlpack::{Axes, dense_stride};
use crate::errors::Outcome;
use crate::graphs::Graphs;
use crate::routine::{Core, PerSlot, Routine};

/// A program whose shapes never repeat must not fill the memory with plans.
const MAX_PLANS: usize = 512;

/// What a caller asks for, apart from the inputs.
pub struct Request<'a, 'py> {
    pub name: &'a str,
    pub options: &'a Bound<'py, PyDict>,
    pub check: Option<bool>,
    /// Bit i says that result i is stored by columns.
    pub by_columns: u32,
}

pub struct Plan {
    pub routine: Routine,
    /// The cores and the batch of each input.
    inputs: PerSlot<(SmallVec<[Core; 1]>, Axes)>,
    /// The batch to which the inputs broadcast.
    pub batch: Axes,
    pub results: Vec<Output>,
    /// A call with lists has none, since a table of their addresses is sent each time.
    pub graphs: Option<Graphs>,
}

/// A result: one array, or a list of matrices.
pub struct Output {
    pub is_list: bool,
    pub batch: Axes,
    pub arrays: Vec<Dense>,
}

/// An array for its library to allocate.
pub struct Dense {
    pub core: Core,
    pub shape: Axes,
    pub shape_and_strides: [Py<PyTuple>; 2],
}

type Key = SmallVec<[u8; 256]>;
type Plans = FxHashMap<Box<[u8]>, Arc<Plan>>;

fn cache() -> MutexGuard<'static, Plans> {
    static CACHE: LazyLock<Mutex<Plans>> = LazyLock::new(Mutex::default);
    CACHE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn forget(_: Python) {
    let plans = std::mem::take(&mut *cache());
    drop(plans);
}

impl Plan {
    /// Finds or makes the plan, and gives each input its cores and its batch.
    pub fn of(request: &Request, inputs: &mut [Argument]) -> Outcome<Arc<Self>> {
        if inputs.iter().any(|input| input.is_list) {
            return Ok(Arc::new(Self::new(request, inputs)?));
        }
        let key = request.key(inputs)?;
        if let Some(plan) = cache().get(&*key) {
            for (input, (cores, batch)) in inputs.iter_mut().zip(&plan.inputs) {
                (input.cores, input.batch) = (cores.clone(), batch.clone());
            }
            return Ok(plan.clone());
        }
        let plan = Arc::new(Self::new(request, inputs)?);
        if cache().len() >= MAX_PLANS {
            forget(request.options.py());
        }
        let replaced = cache().insert(key.into_boxed_slice(), plan.clone());
        drop(replaced);
        Ok(plan)
    }

    /// Checks the inputs' shapes, and finds those of the results.
    fn new(request: &Request, inputs: &mut [Argument]) -> Outcome<Self> {
        let (py, routine) = (request.options.py(), Routine::named(request.name, request.options)?);
        let length = inputs.iter().find(|own| own.is_list).map(|list| list.arrays.len());
        let output_cores = (0..length.unwrap_or(1))
            .map(|matrix| infer(&routine, inputs, length.map(|_| matrix)))
            .collect::<Outcome<Vec<_>>>()?;
        let batch =
            routine.common_batch(&PerSlot::from_iter(inputs.iter().map(|own| &*own.batch)))?;

        let mut results = Vec::new();
        for (place, slot) in routine.slots().skip(inputs.len()).enumerate() {
            if slot.failure.is_some() && request.check != Some(false) {
                continue;
            }
            let batch = if slot.follows_first { &inputs[0].batch } else { &batch };
            // The statuses are one array, so that one test tells whether any matrix failed.
            let is_list = length.is_some() && !batch.is_empty() && slot.failure.is_none();
            let (cores, leading) =
                if is_list { (&*output_cores, &[][..]) } else { (&output_cores[..1], &**batch) };
            let is_by_columns = request.by_columns >> place & 1 == 1;
            let arrays = cores.iter().map(|all| Dense::new(py, leading, all[place], is_by_columns));
            let arrays = arrays.collect::<PyResult<_>>()?;
            results.push(Output { is_list, batch: batch.clone(), arrays });
        }
        let inputs = inputs.iter().map(|own| (own.cores.clone(), own.batch.clone())).collect();
        Ok(Self { routine, inputs, batch, results, graphs: length.is_none().then(Graphs::default) })
    }
}

/// Gives the inputs their cores for one matrix of the lists, or with none for a call that has only
/// arrays. Returns the cores of the outputs.
fn infer(
    routine: &Routine,
    inputs: &mut [Argument],
    matrix: Option<usize>,
) -> Outcome<PerSlot<Core>> {
    let place = |input: &Argument| matrix.filter(|_| input.is_list).unwrap_or(0);
    let shapes = PerSlot::from_iter(inputs.iter().map(|own| &*own.arrays[place(own)].shape));
    let mut cores = routine.infer(inputs[0].arrays[0].scalar, &shapes, matrix)?.into_iter();
    drop(shapes);
    for (input, core) in inputs.iter_mut().zip(&mut cores) {
        let place = place(input);
        let array = &input.arrays[place];
        let batch = core.batch_of(&array.shape);
        // The package converts and checks its arrays, but a library may not do as it is asked.
        if array.scalar != core.scalar || (matrix.is_some() && !batch.is_empty()) {
            let (shape, scalar) = (&array.shape, array.scalar);
            let message = format!("the call cannot take {shape:?} of {scalar}");
            return Err(Error::invalid(message).into());
        }
        if place == input.cores.len() {
            input.cores.push(core);
            let length = [input.arrays.len()];
            input.batch = Axes::from_slice(if input.is_list { &length } else { batch });
        }
    }
    Ok(cores.collect())
}

impl Request<'_, '_> {
    /// Bytes that differ for any two calls on arrays whose plans do. Each run of them follows its length.
    fn key(&self, inputs: &[Argument]) -> PyResult<Key> {
        let mut key = Key::new();
        let mut add = |bytes: &[u8]| {
            key.extend_from_slice(&bytes.len().to_ne_bytes());
            key.extend_from_slice(bytes);
        };
        let check = self.check.map_or(0, |check| 1 + u32::from(check));
        add(bytemuck::bytes_of(&[check, self.by_columns, inputs.len() as u32]));
        add(self.name.as_bytes());
        for array in inputs.iter().map(|input| &input.arrays[0]) {
            add(&[array.scalar as u8]);
            add(bytemuck::cast_slice(&array.shape));
        }
        for (name, value) in Routine::options(self.options)? {
            add(name.as_bytes());
            add(&value.to_ne_bytes());
        }
        Ok(key)
    }
}

impl Dense {
    fn new(py: Python, batch: &[usize], core: Core, is_by_columns: bool) -> PyResult<Self> {
        let shape = Axes::from_iter(batch.iter().copied().chain(core.axes()));
        let mut strides = Axes::from_iter((0..shape.len()).map(|axis| dense_stride(&shape, axis)));
        if let (true, [Some(rows), Some(_)], [.., down, across]) =
            (is_by_columns, core.extents, &mut *strides)
        {
            (*down, *across) = (1, rows.max(1));
        }
        let shape_and_strides = [PyTuple::new(py, &shape)?, PyTuple::new(py, strides)?];
        Ok(Self { core, shape, shape_and_strides: shape_and_strides.map(Bound::unbind) })
    }
}
