//! Loads and launches a CUBIN's kernel.

use std::ffi::{CString, c_void};
use std::ptr::null_mut;

use super::api::*;
use super::handle::Handle;
use crate::driver::{Function, Groups, Launch, Source, Stream};
use crate::{Error, Result};

const MAX_ARGUMENTS: usize = 32;
/// The largest cluster that needs no opt-in. Not every card has larger ones.
const PORTABLE_CLUSTER: usize = 8;

/// A `CUfunction`. Its module stays loaded, as its card stays open.
pub struct CudaFunction {
    context: Handle,
    function: Raw,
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
        let function = context.enter_beside_captures(|| unsafe {
            let module = made(|module| cuModuleLoadData(module, cubin.as_ptr()))?;
            let function = made(|function| cuModuleGetFunction(function, module, name.as_ptr()))?;
            let limit = FunctionAttribute::MaxDynamicSharedSizeBytes;
            cuFuncSetAttribute(function, limit, local_bytes as i32).map(|()| function)
        });
        let function = function.map_err(|error| blame(entry, error))?;
        Ok(Self { context, function, entry, threads, local_bytes })
    }

    /// Shows `act` a launch of this function as the node of a graph.
    pub fn as_node<T>(&self, launch: &Launch, act: impl FnOnce(&KernelNode) -> T) -> T {
        act(&KernelNode {
            function: self.function,
            grid: [grid_of(launch.groups), 1, 1],
            block: [self.threads, 1, 1],
            shared_bytes: self.local_bytes,
            arguments: pointers_to(&launch.arguments).as_mut_ptr(),
            unused: [0; 3],
        })
    }

    /// # Safety
    /// The context is current, and the arguments are the kernel's.
    unsafe fn launch_clusters(
        &self,
        stream: Raw,
        grid: u32,
        size: usize,
        arguments: *mut *mut c_void,
    ) -> Outcome {
        let configuration = LaunchConfig {
            grid: [grid, 1, 1],
            block: [self.threads, 1, 1],
            shared_bytes: self.local_bytes,
            stream,
            attributes: &LaunchAttribute::cluster_of(size as u32),
            attribute_count: 1,
        };
        // SAFETY: the caller vouches for the arguments, and the driver copies the configuration.
        unsafe {
            if size > PORTABLE_CLUSTER {
                let is_allowed = FunctionAttribute::NonPortableClusterSizeAllowed;
                cuFuncSetAttribute(self.function, is_allowed, 1)?;
            }
            cuLaunchKernelEx(&configuration, self.function, arguments, null_mut())
        }
    }
}

impl Function for CudaFunction {
    unsafe fn launch(&self, stream: Stream, groups: Groups, arguments: &[&[u8]]) -> Result<()> {
        let mut pointers = pointers_to(arguments);
        let Self { function, threads, local_bytes: bytes, .. } = *self;
        let (stream, grid, pointers) = (stream.0, grid_of(groups), pointers.as_mut_ptr());
        // SAFETY: the caller vouches for the arguments, which the driver copies before it returns.
        let launched = self.context.enter(|| unsafe {
            match groups {
                Groups::Independent(_) => cuLaunchKernel(
                    function,
                    grid,
                    1,
                    1,
                    threads,
                    1,
                    1,
                    bytes,
                    stream,
                    pointers,
                    null_mut(),
                ),
                Groups::Cooperative(_) => cuLaunchCooperativeKernel(
                    function, grid, 1, 1, threads, 1, 1, bytes, stream, pointers,
                ),
                Groups::Clusters { size, .. } => self.launch_clusters(stream, grid, size, pointers),
            }
        });
        launched.map_err(|error| blame(self.entry, error))
    }
}

fn grid_of(groups: Groups) -> u32 {
    match groups {
        Groups::Independent(count) | Groups::Cooperative(count) => count as u32,
        Groups::Clusters { count, size } => (count * size) as u32,
    }
}

fn pointers_to(arguments: &[impl AsRef<[u8]>]) -> [*mut c_void; MAX_ARGUMENTS] {
    let mut pointers = [null_mut(); MAX_ARGUMENTS];
    for (pointer, argument) in pointers[..arguments.len()].iter_mut().zip(arguments) {
        *pointer = argument.as_ref().as_ptr() as *mut c_void;
    }
    pointers
}

/// Tells a fault of this kernel from one of the device.
fn blame(kernel: &'static str, code: Code) -> Error {
    match code {
        Code::INVALID_VALUE
        | Code::INVALID_IMAGE
        | Code::NO_BINARY_FOR_GPU
        | Code::INVALID_CLUSTER_SIZE
        | Code::COOPERATIVE_LAUNCH_TOO_LARGE
        | Code::NOT_SUPPORTED
        | Code::LAUNCH_OUT_OF_RESOURCES => Error::Rejected { kernel, reason: code.to_string() },
        _ => code.into(),
    }
}
