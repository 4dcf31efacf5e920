//! The handler of XLA's custom calls, through which JAX's compiled programs reach Latite.
//!
//! It runs on a thread of XLA's, without the GIL. Its buffers are dense and row-major.

mod abi;

use std::cell::Cell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{NonNull, null_mut, with_exposed_provenance_mut};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use latite_core::base::{Error, Result};
use latite_core::open;
use latite_core::plan::Device;
use latite_device::{Lender, Memory};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use rustc_hash::FxHashMap;

use crate::argument::Argument;
use crate::devices::Key;
use crate::dlpack::{Array, Axes, Place};
use crate::job::Job;
use crate::routine::{PerSlot, Routine};
use abi::Frame;

/// The handler for the platform `cuda`, or else for `cpu`, as `jax.ffi.register_ffi_target` takes it.
#[pyfunction]
pub fn xla_handler(py: Python<'_>, is_cuda: bool) -> PyResult<Bound<'_, PyCapsule>> {
    let handler = if is_cuda { handle::<true> } else { handle::<false> };
    // SAFETY: the capsule holds a function, which lives as long as the process.
    unsafe {
        let capsule = pyo3::ffi::PyCapsule_New(handler as *mut c_void, std::ptr::null(), None);
        Ok(Bound::from_owned_ptr_or_err(py, capsule)?.cast_into_unchecked())
    }
}

/// Returns null, or an error of XLA's.
unsafe extern "C" fn handle<const IS_CUDA: bool>(frame: &Frame) -> *mut c_void {
    if frame.answer_query() {
        return null_mut();
    }
    let outer = RUNNING.replace(Some(frame.into()));
    let outcome = catch_unwind(AssertUnwindSafe(|| run(frame, IS_CUDA)));
    RUNNING.set(outer);
    match outcome {
        Ok(Ok(())) => null_mut(),
        Ok(Err(error)) => frame.error(&format!("latite: {error}")),
        Err(_) => frame.error("latite panicked"),
    }
}

fn run(frame: &Frame, is_cuda: bool) -> Result<()> {
    let routine = Routine::parse(frame.text("routine")?, frame.text("options")?)?;
    let (place, home, device) = if is_cuda {
        let (card, stream) = frame.stream()?;
        let device = cached(Key::Stream(card, stream, None, None))?;
        (Place::Card(card), device.clone(), device)
    } else {
        let named = Some(frame.text("device")?.to_owned()).filter(|name| !name.is_empty());
        let name = named.or_else(open::name_in_environment).unwrap_or_else(|| "cpu".into());
        (Place::Host, cached(Key::Named("cpu".into()))?, cached(Key::Named(name))?)
    };
    let [inputs, results] = frame.arrays(place)?;
    let (arguments, batch) = bind(&routine, inputs, results)?;
    let (arguments, batch) = (&arguments, &batch);
    Job { routine: &routine, home: &home, device: &device, arguments, batch, graphs: None }
        .run_unchecked()
}

/// The arguments of a call, and the batch to which its inputs broadcast. Statuses may be left out.
///
/// A stored program may come from any version, so each shape is checked.
fn bind(
    routine: &Routine,
    inputs: PerSlot<Array>,
    results: PerSlot<Array>,
) -> Result<(PerSlot<Argument>, Axes)> {
    let mismatch = || Error::invalid("the custom call's buffers do not suit its routine");
    let outputs = routine.results().count()..=routine.slots().count() - routine.inputs().count();
    if inputs.len() != routine.inputs().count() || !outputs.contains(&results.len()) {
        return Err(mismatch());
    }
    let shapes = PerSlot::from_iter(inputs.iter().map(|array| &*array.shape));
    let cores = routine.infer(inputs[0].scalar, &shapes, None).map_err(|misfit| misfit.error)?;
    let batches =
        PerSlot::from_iter(cores.iter().zip(shapes).map(|(core, shape)| core.batch_of(shape)));
    let common = routine.common_batch(&batches)?;
    let batches = PerSlot::from_iter(batches.into_iter().map(Axes::from_slice));

    let arrays = inputs.into_iter().chain(results).zip(cores).zip(routine.slots()).enumerate();
    let arguments = arrays.map(|(place, ((array, core), slot))| {
        let batch =
            batches.get(place).unwrap_or(if slot.follows_first { &batches[0] } else { &common });
        let shape = batch.iter().copied().chain(core.axes());
        if array.scalar != core.scalar || !shape.eq(array.shape.iter().copied()) {
            return Err(mismatch());
        }
        let (arrays, cores, batch) = ([array].into(), [core].into(), batch.clone());
        Ok(Argument { arrays, cores, batch, ..Argument::default() })
    });
    Ok((arguments.collect::<Result<_>>()?, common.clone()))
}

/// These are apart from the package's other devices, whose lock is taken only with the GIL.
static DEVICES: LazyLock<Mutex<FxHashMap<Key, Device>>> = LazyLock::new(Mutex::default);

fn cached(key: Key) -> Result<Device> {
    let devices = || DEVICES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(device) = devices().get(&key) {
        return Ok(device.clone());
    }
    let device = match key {
        Key::Named(ref name) => Device::open(name)?,
        Key::Card(card) => open::open_cuda(card)?,
        Key::Stream(card, stream, ..) => {
            let (ours, stream) = (cached(Key::Card(card))?, with_exposed_provenance_mut(stream));
            // SAFETY: the device is used only in calls for which XLA has just named this stream.
            unsafe { open::on_transient_stream(&ours, stream, Some(Arc::new(Scratch))) }
        }
    };
    Ok(devices().entry(key).or_insert(device).clone())
}

/// Makes later calls read the tuning database again.
pub fn forget_devices() {
    let devices = std::mem::take(&mut *DEVICES.lock().unwrap_or_else(PoisonError::into_inner));
    drop(devices);
}

thread_local! {
    /// The call that this thread is handling.
    static RUNNING: Cell<Option<NonNull<Frame>>> = const { Cell::new(None) };
}

/// XLA's allocator, which has taken most of the card.
struct Scratch;

impl Lender for Scratch {
    fn lend(&self, bytes: usize) -> Option<Memory> {
        // SAFETY: a frame is withdrawn before its call ends.
        RUNNING.get().and_then(|frame| unsafe { frame.as_ref() }.allocate(bytes))
    }

    fn take_back(&self, memory: Memory, bytes: usize) {
        // SAFETY: as before. Scratch is dropped within the call that allocated it.
        RUNNING.get().inspect(|frame| unsafe { frame.as_ref() }.free(memory, bytes));
    }
}
