//! Loads and launches a CUBIN's kernel.

use std::ffi::{CString, c_void};
use std::ptr::null_mut;

use cudarc::driver::result::{self, DriverError, function, module};
use cudarc::driver::sys::{self, CUfunction_attribute::*, CUresult::*};

use super::context::Handle;
use crate::driver::{Function, Source, Stream};
use crate::{Error, Result};

const MOST_ARGUMENTS: usize = 32;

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
}

impl Function for CudaFunction {
    unsafe fn launch(&self, stream: Stream, groups: usize, arguments: &[&[u8]]) -> Result<()> {
        let mut pointers = [null_mut(); MOST_ARGUMENTS];
        let pointers = &mut pointers[..arguments.len()];
        for (pointer, argument) in pointers.iter_mut().zip(arguments) {
            *pointer = argument.as_ptr() as *mut c_void;
        }
        let (grid, block) = ((groups as u32, 1, 1), (self.threads, 1, 1));
        let function = self.function as sys::CUfunction;
        // SAFETY: the caller vouches for the arguments, which the driver copies before it returns.
        let launched = self.context.enter(|| unsafe {
            result::launch_kernel(function, grid, block, self.local_bytes, stream.cuda(), pointers)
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
        | CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES => {
            Error::Rejected { kernel, reason: format!("{:?}", error.0) }
        }
        _ => error.into(),
    }
}
