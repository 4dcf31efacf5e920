//! Devices of any OpenCL 1.2 driver, through the ICD loader, which is loaded at run time.

mod context;
mod event;
mod guest;
mod outcome;
mod program;
mod serialized;

use std::ffi::c_void;
use std::sync::{Arc, OnceLock};

use opencl3::command_queue::{
    CL_QUEUE_CONTEXT, CL_QUEUE_DEVICE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROPERTIES,
    get_command_queue_info,
};
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, Device};
use opencl3::error_codes::{ClError, DLOPEN_RUNTIME_LOAD_FAILED};

use crate::card::{Card, Registry};
use crate::{Error, Info, Kind, Name, Result, fork, room};
use context::Context;

/// The open cards, keyed by a `cl_device_id` and the caller's `cl_context` if the card is not in one
/// of our own.
static CARDS: Registry<(usize, Option<usize>)> = Registry::new();

/// The address space that PoCL takes as it starts, for its compiler and for a thread on each core.
const DRIVER_BYTES: usize = 384 << 20;
const DRIVER_BYTES_PER_CORE: usize = 96 << 20;

impl From<ClError> for Error {
    fn from(error: ClError) -> Self {
        Self::Driver(error.to_string())
    }
}

/// The devices of all platforms, in the loader's order.
fn devices() -> Result<&'static [Device]> {
    static OWNER: fork::Owner = fork::Owner::new();
    static DEVICES: OnceLock<Result<Vec<Device>>> = OnceLock::new();
    OWNER.claim()?;
    // The loader starts every driver, and PoCL aborts if it runs out of memory meanwhile.
    let _claim = DEVICES.get().is_none().then(claim_room_for_drivers).transpose()?;
    let devices = DEVICES.get_or_init(|| guest::with_signals_kept(query_devices));
    devices.as_deref().map_err(Clone::clone)
}

fn claim_room_for_drivers() -> Result<room::Claim> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    room::claim(DRIVER_BYTES + cores * DRIVER_BYTES_PER_CORE)
}

fn query_devices() -> Result<Vec<Device>> {
    let platforms = guest::with_driver_list_kept(opencl3::platform::get_platforms);
    let devices: Vec<Device> = (platforms.iter().flatten())
        .flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default())
        .map(Device::new)
        .collect();
    let reason = match platforms {
        _ if !devices.is_empty() => return Ok(devices),
        Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED)) => {
            "libOpenCL was not found. Install the loader (on Debian, ocl-icd-libopencl1) and"
        }
        _ => "no driver offers a device. Install",
    };
    Err(Error::Unavailable(format!(
        "OpenCL is not available: {reason} your GPU's OpenCL driver, or PoCL for the processor"
    )))
}

pub fn list() -> Result<Vec<Result<Info>>> {
    Ok(devices()?.iter().enumerate().map(|(index, device)| describe(index, device)).collect())
}

pub fn open(index: usize) -> Result<Arc<Card>> {
    let devices = devices()?;
    let device = devices.get(index).ok_or_else(|| {
        Error::Unavailable(format!("there is no opencl:{index}: OpenCL has {}", devices.len()))
    })?;
    CARDS.get_or_open((device.id() as usize, None), || {
        let info = describe(index, device)?;
        Ok(Card::new(info.clone(), Context::create(*device, &info)?))
    })
}

/// # Safety
/// `queue` is a live `cl_command_queue`.
pub unsafe fn open_for_queue(queue: *mut c_void) -> Result<Arc<Card>> {
    let devices = devices()?;
    let get = |name| get_command_queue_info(queue, name).map_err(ClError);
    if get(CL_QUEUE_PROPERTIES)?.to_ulong() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
        return Err(Error::Invalid("the OpenCL queue must run its commands in order".into()));
    }
    let (context, id) = (get(CL_QUEUE_CONTEXT)?.to_ptr(), get(CL_QUEUE_DEVICE)?.to_ptr());
    let device = Device::new(id as *mut c_void);
    // A sub-device is in no list, and is named as if it came last.
    let index = devices.iter().position(|known| known.id() == device.id()).unwrap_or(devices.len());
    let card = CARDS.get_or_open((id as usize, Some(context as usize)), || {
        let info = describe(index, &device)?;
        // SAFETY: the live queue keeps its context alive.
        Ok(Card::new(info.clone(), unsafe { Context::retain(context as usize, device, &info) }?))
    });
    // Otherwise a caller who makes context after context would never get their memory back.
    CARDS.close_unused(|(_, callers_context)| callers_context.is_some());
    card
}

fn describe(index: usize, device: &Device) -> Result<Info> {
    let model = device.name()?.trim().to_owned();
    if !device.compiler_available()? {
        return Err(Error::Unavailable(format!("opencl:{index} ({model}) has no compiler")));
    }
    let extensions = device.extensions()?;
    let has = |name: &str| extensions.split_whitespace().any(|extension| extension == name);
    let is_gpu = device.dev_type()? & CL_DEVICE_TYPE_GPU != 0;
    let denies_watchdog = has("cl_nv_device_attribute_query")
        && matches!(device.compute_kernel_exec_timeout_nv(), Ok(0));
    let first_dimension = device.max_work_item_sizes()?.first().copied().unwrap_or(1);
    let local_bytes = device.local_mem_size()? as usize;
    Ok(Info {
        name: Name { kind: Kind::OpenCl, index },
        model,
        vendor: device.vendor()?.trim().into(),
        driver: format!("{}, driver {}", device.version()?.trim(), device.driver_version()?.trim()),
        uuid: has("cl_khr_device_uuid").then(|| device.uuid_khr().ok()).flatten(),
        is_gpu,
        may_have_watchdog: is_gpu && !denies_watchdog,
        compiles_slowly: !is_gpu,
        has_f64: has("cl_khr_fp64"),
        // OpenCL does not tell, and on most GPUs it is slow.
        has_fast_f64: has("cl_khr_fp64") && !is_gpu,
        architecture: String::new(),
        features: crate::Features::PORTABLE,
        compute_units: device.max_compute_units()?.max(1) as usize,
        clock_hertz: f64::from(device.max_clock_frequency()?) * 1e6,
        group_threads: device.max_work_group_size()?.min(first_dimension),
        local_bytes,
        dynamic_local_bytes: local_bytes,
        memory_bytes: device.global_mem_size()?,
        largest_allocation: device.max_mem_alloc_size()?,
    })
}
