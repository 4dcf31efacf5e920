//! An OpenCL context, ours or the caller's: its queues and its memory.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use cl3::command_queue::{self as queue, CL_BLOCKING};
use cl3::error_codes::*;
use cl3::{context, memory};
use opencl3::device::Device;

use super::event::Event;
use super::outcome::{Enqueued, failure, release_event};
use super::program::Builder;
use crate::driver::{Compiler, Driver, Mark, Memory, Stream};
use crate::{Info, Result};

impl Stream {
    pub(super) fn opencl(self) -> *mut c_void {
        self.0 as *mut c_void
    }
}

impl Memory {
    fn opencl(self) -> *mut c_void {
        self.0 as *mut c_void
    }
}

pub struct Context {
    handle: usize,
    device: Device,
    builder: Builder,
    memory_bytes: u64,
}

impl Context {
    pub fn create(device: Device, info: &Info) -> Result<Self> {
        let handle = context::create_context(&[device.id()], null(), None, null_mut());
        Ok(Self::new(handle.map_err(ClError)? as usize, device, info))
    }

    /// # Safety
    /// `handle` is a live `cl_context` that has this device.
    pub unsafe fn retain(handle: usize, device: Device, info: &Info) -> Result<Self> {
        // SAFETY: the caller vouches for the context.
        unsafe { context::retain_context(handle as *mut c_void) }.map_err(ClError)?;
        Ok(Self::new(handle, device, info))
    }

    fn new(handle: usize, device: Device, info: &Info) -> Self {
        let builder = Builder::new(handle, device, info);
        Self { handle, device, builder, memory_bytes: info.memory_bytes }
    }

    fn finish_command(&self, enqueued: Enqueued, bytes: usize) -> Result<()> {
        release_event(enqueued).map_err(|code| failure(code, bytes, self.memory_bytes))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: we hold one reference to the context.
        let _ = unsafe { context::release_context(self.handle as *mut c_void) };
    }
}

impl Driver for Context {
    fn create_stream(&self) -> Result<Stream> {
        // SAFETY: the device is the context's.
        let queue =
            unsafe { queue::create_command_queue(self.handle as *mut c_void, self.device.id(), 0) };
        Ok(Stream(queue.map_err(ClError)? as usize))
    }

    unsafe fn destroy_stream(&self, stream: Stream) {
        // A driver's threads must not be compiling or running a kernel when the process exits.
        let _ = queue::finish(stream.opencl());
        // SAFETY: the caller vouches for the queue.
        let _ = unsafe { queue::release_command_queue(stream.opencl()) };
    }

    fn allocate(&self, bytes: usize) -> Result<Option<Memory>> {
        let (context, flags) = (self.handle as *mut c_void, memory::CL_MEM_READ_WRITE);
        // SAFETY: no host memory is involved.
        match unsafe { memory::create_buffer(context, flags, bytes, null_mut()) } {
            Err(CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_RESOURCES | CL_OUT_OF_HOST_MEMORY) => {
                Ok(None)
            }
            buffer => Ok(Some(Memory(buffer.map_err(ClError)? as usize))),
        }
    }

    unsafe fn free(&self, _: Stream, memory: Memory, _: usize) {
        // SAFETY: we hold one reference, and OpenCL keeps the buffer for queued commands.
        let _ = unsafe { memory::release_mem_object(memory.opencl()) };
    }

    unsafe fn write(&self, stream: Stream, to: Memory, offset: usize, from: &[u8]) -> Result<()> {
        let (queue, to, bytes, from) = (stream.opencl(), to.opencl(), from.len(), from.as_ptr());
        // SAFETY: the caller vouches for the range, and the call blocks until `from` is copied.
        let enqueued = unsafe {
            queue::enqueue_write_buffer(
                queue,
                to,
                CL_BLOCKING,
                offset,
                bytes,
                from.cast(),
                0,
                null(),
            )
        };
        self.finish_command(enqueued, bytes)
    }

    unsafe fn read(
        &self,
        stream: Stream,
        from: Memory,
        offset: usize,
        to: &mut [u8],
    ) -> Result<()> {
        let (queue, from, bytes, to) = (stream.opencl(), from.opencl(), to.len(), to.as_mut_ptr());
        // SAFETY: the caller vouches for the range, and the call blocks until `to` is filled.
        let enqueued = unsafe {
            queue::enqueue_read_buffer(
                queue,
                from,
                CL_BLOCKING,
                offset,
                bytes,
                to.cast(),
                0,
                null(),
            )
        };
        self.finish_command(enqueued, bytes)
    }

    unsafe fn copy(&self, stream: Stream, from: Memory, to: Memory, bytes: usize) -> Result<()> {
        let (queue, from, to) = (stream.opencl(), from.opencl(), to.opencl());
        // SAFETY: the caller vouches for both ranges.
        let enqueued =
            unsafe { queue::enqueue_copy_buffer(queue, from, to, 0, 0, bytes, 0, null()) };
        self.finish_command(enqueued, bytes)
    }

    unsafe fn fill(&self, stream: Stream, to: Memory, bytes: usize, value: u8) -> Result<()> {
        // NVIDIA's fill hangs or faults from 2 GiB up, so the rest is copied from a first piece.
        const PIECE: usize = 1 << 30;
        let (queue, to, pattern) = (stream.opencl(), to.opencl(), (&raw const value).cast());
        (0..bytes).step_by(PIECE).try_for_each(|start| {
            let length = PIECE.min(bytes - start);
            // SAFETY: the caller vouches for the range, and the driver copies the pattern at once.
            let enqueued = unsafe {
                match start {
                    0 => queue::enqueue_fill_buffer(queue, to, pattern, 1, 0, length, 0, null()),
                    _ => queue::enqueue_copy_buffer(queue, to, to, 0, start, length, 0, null()),
                }
            };
            self.finish_command(enqueued, bytes)
        })
    }

    unsafe fn synchronize(&self, stream: Stream) -> Result<()> {
        queue::finish(stream.opencl()).map_err(|code| failure(code, 0, self.memory_bytes))
    }

    unsafe fn mark(&self, stream: Stream) -> Result<Option<Box<dyn Mark>>> {
        // SAFETY: the caller vouches for the queue.
        Ok(Some(Box::new(unsafe { Event::after(stream) }?)))
    }

    fn compiler(&self) -> Option<&dyn Compiler> {
        Some(&self.builder)
    }
}
