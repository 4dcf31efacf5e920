//! NVIDIA cards through the CUDA driver, which is loaded at run time.

mod context;
mod function;
mod locate;
pub mod nvrtc;

use std::sync::{Arc, OnceLock};

use cudarc::driver::result::{self, DriverError, device};
use cudarc::driver::sys::{self, CUdevice_attribute::*, CUresult::*};

use crate::card::{Card, Registry};
use crate::{Error, Info, Kind, Name, Result, fork};
use nvrtc::Nvrtc;

/// cudarc panics on an absent symbol, and this version has all that we call.
const OLDEST_DRIVER: u32 = 12_000;

impl From<DriverError> for Error {
    fn from(DriverError(code): DriverError) -> Self {
        match code {
            CUDA_ERROR_ILLEGAL_ADDRESS
            | CUDA_ERROR_MISALIGNED_ADDRESS
            | CUDA_ERROR_ILLEGAL_INSTRUCTION
            | CUDA_ERROR_INVALID_ADDRESS_SPACE
            | CUDA_ERROR_INVALID_PC
            | CUDA_ERROR_HARDWARE_STACK_ERROR
            | CUDA_ERROR_ASSERT
            | CUDA_ERROR_LAUNCH_FAILED
            | CUDA_ERROR_LAUNCH_TIMEOUT
            | CUDA_ERROR_ECC_UNCORRECTABLE
            | CUDA_ERROR_NVLINK_UNCORRECTABLE
            | CUDA_ERROR_CONTEXT_IS_DESTROYED
            | CUDA_ERROR_DEINITIALIZED => Self::Lost(format!("{code:?}")),
            _ => Self::Driver(format!("{code:?}")),
        }
    }
}

/// Starts the driver, and returns the CUDA version that it supports: 13000 for 13.0.
fn start() -> Result<u32> {
    static OWNER: fork::Owner = fork::Owner::new();
    static VERSION: OnceLock<Result<u32>> = OnceLock::new();
    let unavailable = |reason: &str| Error::Unavailable(format!("CUDA is not available: {reason}"));
    let absent = |reason: &str| Error::Absent(format!("CUDA is not available: {reason}"));
    OWNER.claim()?;
    let version = VERSION.get_or_init(|| {
        let mut version = 0;
        // SAFETY: loading NVIDIA's driver has no preconditions, and `version` outlives the call.
        unsafe {
            if !sys::is_culib_present() {
                return Err(absent("libcuda was not found. It comes with NVIDIA's driver"));
            }
            let _ = sys::cuDriverGetVersion(&mut version);
        }
        match result::init() {
            Err(DriverError(CUDA_ERROR_NO_DEVICE)) => Err(absent("the driver sees no card")),
            Err(DriverError(code)) => Err(unavailable(&format!("the driver answers {code:?}"))),
            Ok(()) if (version as u32) < OLDEST_DRIVER => {
                Err(unavailable("the driver predates CUDA 12. Install version 525 or later"))
            }
            Ok(()) => Ok(version as u32),
        }
    });
    version.clone()
}

pub fn count() -> Result<usize> {
    start()?;
    Ok(device::get_count()? as usize)
}

fn handle(index: usize) -> Result<sys::CUdevice> {
    match count()? {
        count if index < count => Ok(device::get(index as i32)?),
        count => Err(Error::Unavailable(format!("there is no cuda:{index}: CUDA has {count}"))),
    }
}

pub fn uuid(index: usize) -> Result<[u8; 16]> {
    Ok(bytemuck::cast(device::get_uuid(handle(index)?)?.bytes))
}

pub fn list() -> Result<Vec<Result<Info>>> {
    Ok((0..count()?).map(|index| Ok(describe(index)?.0)).collect())
}

pub fn open(index: usize) -> Result<Arc<Card>> {
    static CARDS: Registry<usize> = Registry::new();
    let device = handle(index)?;
    CARDS.get_or_open(index, || {
        let (info, nvrtc) = describe(index)?;
        let context = context::Context::retain(device, &info, nvrtc)?;
        Ok(Card::new(info, context))
    })
}

fn describe(index: usize) -> Result<(Info, &'static Nvrtc)> {
    let (version, device) = (start()?, handle(index)?);
    // SAFETY: the handle came from the driver.
    let get = |attribute| unsafe { device::get_attribute(device, attribute) }.map(|n| n as usize);
    // SAFETY: likewise.
    let memory_bytes = unsafe { device::total_mem(device) }? as u64;
    let model = device::get_name(device)?;
    let capability = 10 * get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? as u32
        + get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)? as u32;
    let (major, minor) = (version / 1000, version % 1000 / 10);
    let nvrtc = Nvrtc::find(major, capability)
        .map_err(|error| Error::Unavailable(format!("cuda:{index} ({model}): {error}")))?;
    let info = Info {
        name: Name { kind: Kind::Cuda, index },
        model,
        vendor: "NVIDIA".into(),
        driver: format!("CUDA {major}.{minor}, {nvrtc}"),
        uuid: Some(uuid(index)?),
        is_gpu: true,
        may_have_watchdog: get(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT)? != 0,
        compiles_slowly: false,
        has_f64: true,
        has_fast_f64: get(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO)? <= 2,
        capability,
        compute_units: get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        clock_hertz: get(CU_DEVICE_ATTRIBUTE_CLOCK_RATE)? as f64 * 1e3,
        group_threads: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
        local_bytes: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?,
        dynamic_local_bytes: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
        memory_bytes,
        largest_allocation: memory_bytes,
    };
    Ok((info, nvrtc))
}
