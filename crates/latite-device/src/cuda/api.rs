//! The part of `cuda.h` that Latite calls, as every driver since CUDA 12.0 has it.
//!
//! It is bound here because cudarc builds for one version of CUDA and one way of linking. Had we chosen
//! those, no program that chooses its own could depend on Latite.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::fmt;
use std::ptr::null;
use std::sync::OnceLock;

use libloading::Library;

const FILE: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

/// A context, stream, event, module, function, graph, pool or device address.
pub type Raw = usize;
pub type Outcome<T = ()> = Result<T, Code>;

/// A `CUresult`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Code(c_uint);

impl Code {
    pub const INVALID_VALUE: Self = Self(1);
    pub const OUT_OF_MEMORY: Self = Self(2);
    pub const DEINITIALIZED: Self = Self(4);
    pub const NO_DEVICE: Self = Self(100);
    pub const INVALID_IMAGE: Self = Self(200);
    pub const NO_BINARY_FOR_GPU: Self = Self(209);
    pub const ECC_UNCORRECTABLE: Self = Self(214);
    pub const NVLINK_UNCORRECTABLE: Self = Self(220);
    pub const NOT_READY: Self = Self(600);
    pub const ILLEGAL_ADDRESS: Self = Self(700);
    pub const LAUNCH_OUT_OF_RESOURCES: Self = Self(701);
    pub const LAUNCH_TIMEOUT: Self = Self(702);
    pub const CONTEXT_IS_DESTROYED: Self = Self(709);
    pub const ASSERT: Self = Self(710);
    pub const HARDWARE_STACK_ERROR: Self = Self(714);
    pub const ILLEGAL_INSTRUCTION: Self = Self(715);
    pub const MISALIGNED_ADDRESS: Self = Self(716);
    pub const INVALID_ADDRESS_SPACE: Self = Self(717);
    pub const INVALID_PC: Self = Self(718);
    pub const LAUNCH_FAILED: Self = Self(719);
    pub const COOPERATIVE_LAUNCH_TOO_LARGE: Self = Self(720);
    pub const NOT_SUPPORTED: Self = Self(801);
    pub const INVALID_CLUSTER_SIZE: Self = Self(912);
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut name = null();
        // SAFETY: the driver gives the address of a static string, or fails.
        match unsafe { cuGetErrorName(*self, &mut name).map(|()| CStr::from_ptr(name)) } {
            Ok(name) => formatter.write_str(&name.to_string_lossy()),
            Err(_) => write!(formatter, "CUDA error {}", self.0),
        }
    }
}

/// A `CUdevice_attribute`.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum DeviceAttribute {
    MaxThreadsPerBlock = 1,
    MaxSharedMemoryPerBlock = 8,
    ClockRate = 13,
    MultiprocessorCount = 16,
    KernelExecTimeout = 17,
    ComputeCapabilityMajor = 75,
    ComputeCapabilityMinor = 76,
    SingleToDoublePrecisionPerfRatio = 87,
    MaxSharedMemoryPerBlockOptin = 97,
}

/// A `CUfunction_attribute`.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum FunctionAttribute {
    MaxDynamicSharedSizeBytes = 8,
    NonPortableClusterSizeAllowed = 14,
}

pub const STREAM_NON_BLOCKING: c_uint = 1;
pub const EVENT_DISABLE_TIMING: c_uint = 2;
pub const CAPTURE_MODE_RELAXED: c_uint = 2;
pub const MEMPOOL_RELEASE_THRESHOLD: c_uint = 4;

/// A `CUlaunchAttribute`.
#[repr(C, align(8))]
pub struct LaunchAttribute {
    pub id: c_uint,
    padding: c_uint,
    pub value: [c_uint; 16],
}

impl LaunchAttribute {
    pub fn cooperative() -> Self {
        Self::new(2, &[1])
    }

    pub fn cluster_of(groups: c_uint) -> Self {
        Self::new(4, &[groups, 1, 1])
    }

    fn new(id: c_uint, start: &[c_uint]) -> Self {
        let mut value = [0; 16];
        value[..start.len()].copy_from_slice(start);
        Self { id, padding: 0, value }
    }
}

/// A `CUDA_KERNEL_NODE_PARAMS_v2`.
#[repr(C)]
pub struct KernelNode {
    pub function: Raw,
    pub grid: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared_bytes: c_uint,
    pub arguments: Arguments,
    /// The extra options, and a kernel and a context that would stand for the function.
    pub unused: [Raw; 3],
}

/// A `CUlaunchConfig`.
#[repr(C)]
pub struct LaunchConfig<'a> {
    pub grid: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared_bytes: c_uint,
    pub stream: Raw,
    pub attributes: &'a LaunchAttribute,
    pub attribute_count: c_uint,
}

/// A `CUmemPoolProps`.
#[repr(C)]
pub struct PoolProperties {
    allocation_type: c_uint,
    handle_types: c_uint,
    location: [c_int; 2],
    reserved: [usize; 9],
}

impl PoolProperties {
    /// The properties of a pool on this device that no other process shares.
    pub fn on(device: c_int) -> Self {
        Self { allocation_type: 1, handle_types: 0, location: [1, device], reserved: [0; 9] }
    }
}

/// Makes a call, and returns the value that it writes through its output pointer.
pub fn made<T: Default>(call: impl FnOnce(&mut T) -> Outcome) -> Outcome<T> {
    let mut value = T::default();
    call(&mut value).map(|()| value)
}

pub enum Unloaded {
    Absent,
    /// The driver lacks one of the functions.
    Old,
}

/// Declares each function, to be called once [`load`] has succeeded.
macro_rules! functions {
    ($($name:ident($($argument:ident: $type:ty),*);)+) => {
        #[allow(non_snake_case)]
        struct Table {
            $($name: unsafe extern "system" fn($($type),*) -> Code,)+
            _library: Library,
        }

        static TABLE: OnceLock<Table> = OnceLock::new();

        pub fn load() -> Result<(), Unloaded> {
            // SAFETY: the file is NVIDIA's driver, and the signatures are those of cuda.h.
            let table = unsafe {
                let library = Library::new(FILE).map_err(|_| Unloaded::Absent)?;
                Table {
                    $($name: *library.get(stringify!($name)).map_err(|_| Unloaded::Old)?,)+
                    _library: library,
                }
            };
            TABLE.get_or_init(|| table);
            Ok(())
        }

        $(
            #[allow(non_snake_case, clippy::too_many_arguments)]
            pub unsafe fn $name($($argument: $type),*) -> Outcome {
                let table = TABLE.get().ok_or(Code::DEINITIALIZED)?;
                // SAFETY: the caller keeps to the function's documentation.
                match unsafe { (table.$name)($($argument),*) } {
                    Code(0) => Ok(()),
                    failure => Err(failure),
                }
            }
        )+
    };
}

type Arguments = *mut *mut c_void;

functions! {
    cuInit(flags: c_uint);
    cuDriverGetVersion(version: &mut c_int);
    cuGetErrorName(code: Code, name: &mut *const c_char);

    cuDeviceGetCount(count: &mut c_int);
    cuDeviceGet(device: &mut c_int, ordinal: c_int);
    cuDeviceGetName(name: *mut u8, length: c_int, device: c_int);
    cuDeviceGetUuid(uuid: &mut [u8; 16], device: c_int);
    cuDeviceGetAttribute(value: &mut c_int, attribute: DeviceAttribute, device: c_int);
    cuDeviceTotalMem_v2(bytes: &mut usize, device: c_int);
    cuDevicePrimaryCtxRetain(context: &mut Raw, device: c_int);
    cuCtxPushCurrent_v2(context: Raw);
    cuCtxPopCurrent_v2(context: &mut Raw);
    cuCtxGetStreamPriorityRange(least: &mut c_int, greatest: &mut c_int);

    cuStreamCreate(stream: &mut Raw, flags: c_uint);
    cuStreamCreateWithPriority(stream: &mut Raw, flags: c_uint, priority: c_int);
    cuStreamDestroy_v2(stream: Raw);
    cuStreamSynchronize(stream: Raw);
    cuStreamWaitEvent(stream: Raw, event: Raw, flags: c_uint);
    cuStreamIsCapturing(stream: Raw, status: &mut c_uint);
    cuThreadExchangeStreamCaptureMode(mode: &mut c_uint);

    cuEventCreate(event: &mut Raw, flags: c_uint);
    cuEventDestroy_v2(event: Raw);
    cuEventRecord(event: Raw, stream: Raw);
    cuEventQuery(event: Raw);
    cuEventSynchronize(event: Raw);
    cuEventElapsedTime(milliseconds: &mut f32, start: Raw, end: Raw);

    cuMemAlloc_v2(address: &mut Raw, bytes: usize);
    cuMemGetInfo_v2(free_bytes: &mut usize, total_bytes: &mut usize);
    cuMemFree_v2(address: Raw);
    cuMemHostAlloc(address: &mut *mut u8, bytes: usize, flags: c_uint);
    cuMemPoolCreate(pool: &mut Raw, properties: &PoolProperties);
    cuMemPoolSetAttribute(pool: Raw, attribute: c_uint, value: &mut u64);
    cuMemPoolTrimTo(pool: Raw, kept_bytes: usize);
    cuMemAllocFromPoolAsync(address: &mut Raw, bytes: usize, pool: Raw, stream: Raw);
    cuMemFreeAsync(address: Raw, stream: Raw);
    cuMemcpyHtoDAsync_v2(to: Raw, from: *const u8, bytes: usize, stream: Raw);
    cuMemcpyDtoHAsync_v2(to: *mut u8, from: Raw, bytes: usize, stream: Raw);
    cuMemcpyDtoDAsync_v2(to: Raw, from: Raw, bytes: usize, stream: Raw);
    cuMemsetD8Async(to: Raw, value: u8, bytes: usize, stream: Raw);

    cuModuleLoadData(module: &mut Raw, image: *const u8);
    cuModuleGetFunction(function: &mut Raw, module: Raw, name: *const c_char);
    cuFuncSetAttribute(function: Raw, attribute: FunctionAttribute, value: c_int);
    cuLaunchKernel(function: Raw, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint,
        block_x: c_uint, block_y: c_uint, block_z: c_uint, shared_bytes: c_uint, stream: Raw,
        arguments: Arguments, extra: Arguments);
    cuLaunchCooperativeKernel(function: Raw, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint,
        block_x: c_uint, block_y: c_uint, block_z: c_uint, shared_bytes: c_uint, stream: Raw,
        arguments: Arguments);
    cuLaunchKernelEx(config: &LaunchConfig, function: Raw, arguments: Arguments, extra: Arguments);

    cuGraphCreate(graph: &mut Raw, flags: c_uint);
    cuGraphDestroy(graph: Raw);
    cuGraphAddKernelNode_v2(node: &mut Raw, graph: Raw, dependencies: Option<&Raw>, count: usize,
        parameters: &KernelNode);
    cuGraphKernelNodeSetAttribute(node: Raw, id: c_uint, value: &[c_uint; 16]);
    cuGraphInstantiateWithFlags(executable: &mut Raw, graph: Raw, flags: u64);
    cuGraphExecKernelNodeSetParams_v2(executable: Raw, node: Raw, parameters: &KernelNode);
    cuGraphExecDestroy(executable: Raw);
    cuGraphLaunch(executable: Raw, stream: Raw);
}
