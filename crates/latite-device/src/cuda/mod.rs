//! NVIDIA cards through the CUDA driver, which is loaded at run time.

mod api;
mod context;
mod event;
mod function;
mod graph;
mod handle;
pub mod locate;
pub mod nvrtc;
pub mod offline;
mod staging;

use std::ffi::CStr;
use std::sync::{Arc, OnceLock};

use crate::card::{Card, Registry};
use crate::{Error, Info, Kind, Name, Result, fork};
use api::DeviceAttribute::*;
use api::*;
use nvrtc::Nvrtc;

const MIN_DRIVER_VERSION: u32 = 12_000;
/// `CU_STREAM_PER_THREAD`, which stands for a different stream in each thread.
pub const PER_THREAD_STREAM: usize = 2;

impl From<Code> for Error {
    fn from(code: Code) -> Self {
        match code {
            Code::ILLEGAL_ADDRESS
            | Code::MISALIGNED_ADDRESS
            | Code::ILLEGAL_INSTRUCTION
            | Code::INVALID_ADDRESS_SPACE
            | Code::INVALID_PC
            | Code::HARDWARE_STACK_ERROR
            | Code::ASSERT
            | Code::LAUNCH_FAILED
            | Code::LAUNCH_TIMEOUT
            | Code::ECC_UNCORRECTABLE
            | Code::NVLINK_UNCORRECTABLE
            | Code::CONTEXT_IS_DESTROYED
            | Code::DEINITIALIZED => Self::Lost(code.to_string()),
            _ => Self::Driver(code.to_string()),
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
        let old = || unavailable("the driver predates CUDA 12. Install version 525 or later");
        load().map_err(|unloaded| match unloaded {
            Unloaded::Absent => absent("libcuda was not found. It comes with NVIDIA's driver"),
            Unloaded::Old => old(),
        })?;
        // SAFETY: starting the driver has no preconditions.
        match unsafe { cuInit(0).and_then(|()| made(|version| cuDriverGetVersion(version))) } {
            Err(Code::NO_DEVICE) => Err(absent("the driver sees no card")),
            Err(code) => Err(unavailable(&format!("the driver answers {code}"))),
            Ok(version) if (version as u32) < MIN_DRIVER_VERSION => Err(old()),
            Ok(version) => Ok(version as u32),
        }
    });
    version.clone()
}

pub fn count() -> Result<usize> {
    start()?;
    // SAFETY: the driver has started.
    Ok(made(|count| unsafe { cuDeviceGetCount(count) })? as usize)
}

fn handle(index: usize) -> Result<i32> {
    match count()? {
        // SAFETY: the driver has started.
        count if index < count => Ok(made(|device| unsafe { cuDeviceGet(device, index as i32) })?),
        count => Err(Error::Unavailable(format!("there is no cuda:{index}: CUDA has {count}"))),
    }
}

pub fn uuid(index: usize) -> Result<[u8; 16]> {
    let device = handle(index)?;
    // SAFETY: the handle came from the driver.
    Ok(made(|uuid| unsafe { cuDeviceGetUuid(uuid, device) })?)
}

pub fn list() -> Result<Vec<Result<Info>>> {
    Ok((0..count()?).map(|index| Ok(describe(index)?.0)).collect())
}

pub fn open(index: usize) -> Result<Arc<Card>> {
    static CARDS: Registry<usize> = Registry::new();
    let device = handle(index)?;
    CARDS.get_or_open(index, || {
        let (info, nvrtc, capability) = describe(index)?;
        let context = context::Context::retain(device, &info, nvrtc, capability)?;
        Ok(Card::new(info, context))
    })
}

/// A card's description, its compiler and its compute capability.
fn describe(index: usize) -> Result<(Info, &'static Nvrtc, u32)> {
    let (version, device) = (start()?, handle(index)?);
    let get = |attribute| {
        // SAFETY: the handle came from the driver.
        made(|value| unsafe { cuDeviceGetAttribute(value, attribute, device) }).map(|n| n as usize)
    };
    let mut name = [0; 128];
    // SAFETY: likewise, and the name's last byte stays zero.
    let memory_bytes = unsafe {
        cuDeviceGetName(name.as_mut_ptr(), name.len() as i32 - 1, device)?;
        made(|bytes| cuDeviceTotalMem_v2(bytes, device))? as u64
    };
    let model =
        CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
    let capability = 10 * get(ComputeCapabilityMajor)? as u32 + get(ComputeCapabilityMinor)? as u32;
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
        may_have_watchdog: get(KernelExecTimeout)? != 0,
        compiles_slowly: false,
        has_f64: true,
        has_fast_f64: get(SingleToDoublePrecisionPerfRatio)? <= 2,
        architecture: format!("sm_{capability}"),
        features: crate::Features::of_cuda(capability),
        compute_units: get(MultiprocessorCount)?,
        clock_hertz: get(ClockRate)? as f64 * 1e3,
        group_threads: get(MaxThreadsPerBlock)?,
        local_bytes: get(MaxSharedMemoryPerBlock)?,
        dynamic_local_bytes: get(MaxSharedMemoryPerBlockOptin)?,
        memory_bytes,
        largest_allocation: memory_bytes,
    };
    Ok((info, nvrtc, capability))
}
