//! Builds and launches OpenCL kernels.

use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};
use std::sync::Mutex;

use cl3::command_queue::{enqueue_nd_range_kernel, finish};
use cl3::error_codes::*;
use cl3::program::{self, CL_PROGRAM_BINARIES, CL_PROGRAM_BUILD_LOG, CL_PROGRAM_DEVICES};
use cl3::types::cl_int;
use opencl3::device::{CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, Device};
use opencl3::kernel::{Kernel, create_kernel, set_kernel_arg};

use super::outcome::{NVIDIA_ILLEGAL_ADDRESS, failure, release_event};
use super::serialized::{self, Serialized};
use crate::driver::{Compiled, Compiler, Function, Groups, Source, Stream};
use crate::lock;
use crate::{Error, Info, Result};

pub struct Builder {
    context: usize,
    device: Device,
    identity: String,
    rounds_correctly: bool,
    serializes_launches: bool,
    memory_bytes: u64,
}

/// A `cl_program` of ours. A kernel keeps its own reference.
struct Program(*mut c_void);

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: we hold one reference to the program.
        let _ = unsafe { program::release_program(self.0) };
    }
}

fn rejection(source: &Source, reason: impl ToString) -> Error {
    Error::Rejected { kernel: source.entry, reason: reason.to_string() }
}

impl Builder {
    pub fn new(context: usize, device: Device, info: &Info) -> Self {
        let abilities = device.single_fp_config().unwrap_or(0);
        Self {
            context,
            device,
            identity: format!("{} {} {}", info.vendor, info.model, info.driver),
            rounds_correctly: abilities & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0,
            serializes_launches: serialized::is_needed(device),
            memory_bytes: info.memory_bytes,
        }
    }

    fn options(&self, source: &Source) -> String {
        // Drivers print their warnings on the process's standard error.
        let mut options = "-cl-std=CL1.2 -w".to_owned();
        // Asking this of a device that cannot do it fails the build.
        if self.rounds_correctly {
            options += " -cl-fp32-correctly-rounded-divide-sqrt";
        }
        if source.flushes_denormals {
            options += " -cl-denorms-are-zero";
        }
        options
    }

    fn build(&self, program: &Program, source: &Source) -> Result<Box<dyn Function>> {
        let terminated = |text: &str| CString::new(text).map_err(|nul| rejection(source, nul));
        let (device, options) = (self.device.id(), terminated(&self.options(source))?);
        program::build_program(program.0, &[device], &options, None, null_mut()).map_err(
            |code| {
                if code == NVIDIA_ILLEGAL_ADDRESS {
                    return failure(code, 0, self.memory_bytes);
                }
                let log = program::get_program_build_info(program.0, device, CL_PROGRAM_BUILD_LOG);
                rejection(
                    source,
                    format!("{}\n{}", ClError(code), log.map(String::from).unwrap_or_default()),
                )
            },
        )?;
        let kernel = create_kernel(program.0, &terminated(source.entry)?).map_err(ClError)?;
        let function = Box::new(OpenClFunction {
            kernel: Mutex::new(Kernel::new(kernel)),
            entry: source.entry,
            threads: source.threads,
            memory_bytes: self.memory_bytes,
        });
        if self.serializes_launches {
            return Ok(Box::new(Serialized::new(
                function,
                source,
                self.context,
                self.memory_bytes,
            )));
        }
        Ok(function)
    }

    /// The program's binary for this device. A caller's context may have several devices, each with
    /// its own binary.
    fn binary(&self, program: &Program) -> Option<Vec<u8>> {
        let get = |name| program::get_program_info(program.0, name).ok();
        let devices = get(CL_PROGRAM_DEVICES)?.to_vec_intptr();
        let position = devices.iter().position(|&id| id == self.device.id() as isize)?;
        let binary = get(CL_PROGRAM_BINARIES)?.to_vec_vec_uchar().into_iter().nth(position)?;
        (!binary.is_empty()).then_some(binary)
    }
}

impl Compiler for Builder {
    fn fingerprint(&self, source: &Source) -> String {
        format!("{} {}", self.identity, self.options(source))
    }

    fn compile(&self, source: &Source, wants_binary: bool) -> Result<Compiled> {
        let program = program::create_program_with_source(self.context as _, &[&source.text]);
        let program = Program(program.map_err(ClError)?);
        let function = self.build(&program, source)?;
        Ok((function, wants_binary.then(|| self.binary(&program)).flatten()))
    }

    unsafe fn load(&self, source: &Source, binary: &[u8]) -> Result<Box<dyn Function>> {
        let (context, device) = (self.context as _, self.device.id());
        // SAFETY: the caller vouches for the binary.
        let program = unsafe { program::create_program_with_binary(context, &[device], &[binary]) };
        self.build(&Program(program.map_err(ClError)?), source)
    }
}

struct OpenClFunction {
    /// Arguments are state of the kernel, so one thread at a time sets them and enqueues.
    kernel: Mutex<Kernel>,
    entry: &'static str,
    threads: usize,
    memory_bytes: u64,
}

impl Function for OpenClFunction {
    unsafe fn launch(&self, stream: Stream, groups: Groups, arguments: &[&[u8]]) -> Result<()> {
        let Groups::Independent(groups) = groups else {
            return Err(Error::Invalid("OpenCL cannot run work-groups together".into()));
        };
        let kernel = lock(&self.kernel);
        let (queue, global, local) = (stream.opencl(), groups * self.threads, self.threads);
        // SAFETY: the caller vouches for the arguments, which the driver copies.
        let enqueued: std::result::Result<(), cl_int> = (|| unsafe {
            for (index, bytes) in (0..).zip(arguments) {
                set_kernel_arg(kernel.get(), index, bytes.len(), bytes.as_ptr().cast())?;
            }
            let kernel = kernel.get();
            release_event(enqueue_nd_range_kernel(
                queue,
                kernel,
                1,
                null(),
                &global,
                &local,
                0,
                null(),
            ))
        })();
        enqueued.map_err(|code| match code {
            // This code blames either the kernel or an earlier one's fault, and only waiting tells which.
            CL_OUT_OF_RESOURCES if finish(queue).is_err() => failure(code, 0, self.memory_bytes),
            CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE | CL_OUT_OF_RESOURCES => {
                Error::Rejected { kernel: self.entry, reason: ClError(code).to_string() }
            }
            _ => failure(code, 0, self.memory_bytes),
        })
    }
}
