//! Loads and launches a CUBIN's kernel.

use std::ffi::{CString, c_void};
use std::ptr::null_mut;

use cudarc::driver::result::{self, DriverError, function, module};
use cudarc::driver::sys::{self, CUfunction_attribute::*, CUresult::*};

use super::context::Handle;
use crate::driver::{Function, Groups, Source, Stream};
use crate::{Error, Result};

const MOST_ARGUMENTS: usize = 32;
/// A kernel must ask for larger clusters, which not every card has.
const PORTABLE_CLUSTER: usize = 8;

/// A `CUfunction`. Its module stays loaded, as its card stays open.
pub struct CudaFunction {
    context: Handle,
    function: usize,
    entry: &'static str,
    threads: u32,
    local_bytes: u32,
}

impl CudaFunction {
    /// # Safety
    /// `cubin` is what NVRTC made of `source`.
    pub unsafe fn load(context: Handle, source: &Source, cubin: &[u8]) -> Result<Self> {
        let entry = source.entry;
        let name = CString::new(entry).map_err(|error| Error::Invalid(error.to_string()))?;
        let (threads, local_bytes) = (source.threads as u32, source.dynamic_local_bytes as u32);
        // SAFETY: the caller vouches for the image, and the handles come from the driver.
        let function = context.enter(|| unsafe {
            let function = module::get_function(module::load_data(cubin.as_ptr().cast())?, name)?;
            let limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            function::set_function_attribute(function, limit, local_bytes as i32)?;
            Ok(function as usize)
        });
        let function = function.map_err(|error| blame(entry, error))?;
        Ok(Self { context, function, entry, threads, local_bytes })
    }

    /// # Safety
    /// The context is current, and the arguments are the kernel's.
    unsafe fn launch_clusters(
        &self,
        stream: sys::CUstream,
        count: usize,
        size: usize,
        arguments: &mut [*mut c_void],
    ) -> std::result::Result<(), DriverError> {
        let function = self.function as sys::CUfunction;
        let mut attribute = sys::CUlaunchAttribute {
            id: sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
            pad: [0; 4],
            value: sys::CUlaunchAttributeValue { pad: [0; 64] },
        };
        attribute.value.clusterDim.x = size as u32;
        attribute.value.clusterDim.y = 1;
        attribute.value.clusterDim.z = 1;
        let configuration = sys::CUlaunchConfig {
            gridDimX: (count * size) as u32,
            gridDimY: 1,
            gridDimZ: 1,
            blockDimX: self.threads,
            blockDimY: 1,
            blockDimZ: 1,
            sharedMemBytes: self.local_bytes,
            hStream: stream,
            attrs: &mut attribute,
            numAttrs: 1,
        };
        // SAFETY: the caller vouches for the arguments, and the driver copies the configuration.
        unsafe {
            if size > PORTABLE_CLUSTER {
                let is_allowed = CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED;
                function::set_function_attribute(function, is_allowed, 1)?;
            }
            sys::cuLaunchKernelEx(&configuration, function, arguments.as_mut_ptr(), null_mut())
                .result()
        }
    }
}

impl Function for CudaFunction {
    unsafe fn launch(&self, stream: Stream, groups: Groups, arguments: &[&[u8]]) -> Result<()> {
        let mut pointers = [null_mut(); MOST_ARGUMENTS];
        let pointers = &mut pointers[..arguments.len()];
        for (pointer, argument) in pointers.iter_mut().zip(arguments) {
            *pointer = argument.as_ptr() as *mut c_void;
        }
        let (function, block) = (self.function as sys::CUfunction, (self.threads, 1, 1));
        let (bytes, stream) = (self.local_bytes, stream.cuda());
        // SAFETY: the caller vouches for the arguments, which the driver copies before it returns.
        let launched = self.context.enter(|| unsafe {
            match groups {
                Groups::Apart(count) => result::launch_kernel(
                    function,
                    (count as u32, 1, 1),
                    block,
                    bytes,
                    stream,
                    pointers,
                ),
                Groups::Together(count) => {
                    let grid = (count as u32, 1, 1);
                    result::launch_cooperative_kernel(
                        function, grid, block, bytes, stream, pointers,
                    )
                }
                Groups::Clusters { count, size } => {
                    self.launch_clusters(stream, count, size, pointers)
                }
            }
        });
        launched.map_err(|error| blame(self.entry, error))
    }
}

/// Tells a fault of this kernel from one of the device.
fn blame(kernel: &'static str, error: DriverError) -> Error {
    match error.0 {
        CUDA_ERROR_INVALID_VALUE
        | CUDA_ERROR_INVALID_IMAGE
        | CUDA_ERROR_NO_BINARY_FOR_GPU
        | CUDA_ERROR_INVALID_CLUSTER_SIZE
        | CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE
        | CUDA_ERROR_NOT_SUPPORTED
        | CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES => {
            Error::Rejected { kernel, reason: format!("{:?}", error.0) }
        }
        _ => error.into(),
    }
}
