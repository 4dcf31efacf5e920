//! A card's primary context, which the process's other CUDA libraries share.

use std::ptr::null_mut;
use std::time::Duration;

use cudarc::driver::result::{self, DriverError, event, primary_ctx, stream};
use cudarc::driver::sys::{self, CUresult::CUDA_ERROR_OUT_OF_MEMORY};

use super::function::CudaFunction;
use super::nvrtc::Nvrtc;
use crate::driver::{Compiled, Compiler, Driver, Function, Memory, Source, Stream};
use crate::{Info, Result};

/// A retained `CUcontext`. It is never released, so it stays valid.
#[derive(Clone, Copy)]
pub struct Handle(usize);

impl Handle {
    /// Runs `call` with this context current, then restores the thread's own.
    pub fn enter<T>(
        self,
        call: impl FnOnce() -> std::result::Result<T, DriverError>,
    ) -> std::result::Result<T, DriverError> {
        struct Restore;
        impl Drop for Restore {
            fn drop(&mut self) {
                // SAFETY: it pops the context that `enter` pushed.
                let _ = unsafe { sys::cuCtxPopCurrent_v2(&mut null_mut()) };
            }
        }
        // SAFETY: the context is retained.
        unsafe { sys::cuCtxPushCurrent_v2(self.0 as sys::CUcontext) }.result()?;
        let _restore = Restore;
        call()
    }
}

impl Stream {
    pub(super) fn cuda(self) -> sys::CUstream {
        self.0 as sys::CUstream
    }
}

/// The driver keeps what it needs of one that is dropped while a stream still holds it.
struct Event(sys::CUevent);

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is ours, and is not used again.
        let _ = unsafe { event::destroy(self.0) };
    }
}

pub struct Context {
    handle: Handle,
    nvrtc: &'static Nvrtc,
    capability: u32,
    versions: String,
}

impl Context {
    pub fn retain(device: sys::CUdevice, info: &Info, nvrtc: &'static Nvrtc) -> Result<Self> {
        // SAFETY: the device's handle came from the driver.
        let handle = Handle(unsafe { primary_ctx::retain(device) }? as usize);
        Ok(Self { handle, nvrtc, capability: info.capability, versions: info.driver.clone() })
    }
}

impl Driver for Context {
    fn create_stream(&self) -> Result<Stream> {
        let stream = self.handle.enter(|| stream::create(stream::StreamKind::NonBlocking))?;
        Ok(Stream(stream as usize))
    }

    unsafe fn destroy_stream(&self, stream: Stream) {
        // SAFETY: the caller vouches for the stream.
        let _ = self.handle.enter(|| unsafe { stream::destroy(stream.cuda()) });
    }

    fn create_urgent_stream(&self) -> Result<Option<Stream>> {
        let stream = self.handle.enter(|| {
            let (_, greatest) = stream::get_priority_range()?;
            stream::create_with_priority(stream::StreamKind::NonBlocking, greatest)
        })?;
        Ok(Some(Stream(stream as usize)))
    }

    unsafe fn order(&self, earlier: Stream, later: Stream) -> Result<()> {
        // SAFETY: the caller vouches for the streams, and the event outlives the calls.
        Ok(self.handle.enter(|| unsafe {
            let mark = Event(event::create(sys::CUevent_flags::CU_EVENT_DISABLE_TIMING)?);
            event::record(mark.0, earlier.cuda())?;
            stream::wait_event(later.cuda(), mark.0, sys::CUevent_wait_flags::CU_EVENT_WAIT_DEFAULT)
        })?)
    }

    fn allocate(&self, bytes: usize) -> Result<Option<Memory>> {
        // SAFETY: the call only reserves memory.
        match self.handle.enter(|| unsafe { result::malloc_sync(bytes) }) {
            Err(DriverError(CUDA_ERROR_OUT_OF_MEMORY)) => Ok(None),
            address => Ok(Some(Memory(address? as usize))),
        }
    }

    unsafe fn free(&self, stream: Stream, memory: Memory, _: usize) {
        // SAFETY: the caller vouches for the handles. `cuMemFree` need not wait, so we do.
        let _ = self.handle.enter(|| unsafe {
            stream::synchronize(stream.cuda())?;
            result::free_sync(memory.0 as u64)
        });
    }

    unsafe fn write(&self, stream: Stream, to: Memory, offset: usize, from: &[u8]) -> Result<()> {
        // SAFETY: the caller vouches for the range, and `from` is borrowed until the copy has ended.
        Ok(self.handle.enter(|| unsafe {
            result::memcpy_htod_async((to.0 + offset) as u64, from, stream.cuda())?;
            stream::synchronize(stream.cuda())
        })?)
    }

    unsafe fn read(
        &self,
        stream: Stream,
        from: Memory,
        offset: usize,
        to: &mut [u8],
    ) -> Result<()> {
        // SAFETY: the caller vouches for the range, and `to` is borrowed until the copy has ended.
        Ok(self.handle.enter(|| unsafe {
            result::memcpy_dtoh_async(to, (from.0 + offset) as u64, stream.cuda())?;
            stream::synchronize(stream.cuda())
        })?)
    }

    unsafe fn copy(&self, stream: Stream, from: Memory, to: Memory, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        Ok(self.handle.enter(|| unsafe {
            result::memcpy_dtod_async(to.0 as u64, from.0 as u64, bytes, stream.cuda())
        })?)
    }

    unsafe fn fill(&self, stream: Stream, to: Memory, bytes: usize, value: u8) -> Result<()> {
        // SAFETY: the caller vouches for the range.
        Ok(self.handle.enter(|| unsafe {
            result::memset_d8_async(to.0 as u64, value, bytes, stream.cuda())
        })?)
    }

    unsafe fn synchronize(&self, stream: Stream) -> Result<()> {
        // SAFETY: the caller vouches for the stream.
        Ok(self.handle.enter(|| unsafe { stream::synchronize(stream.cuda()) })?)
    }

    /// The context stays current during `work`, for other libraries that it may call.
    unsafe fn time(&self, stream: Stream, work: &mut dyn FnMut()) -> Result<Duration> {
        let create = || event::create(sys::CUevent_flags::CU_EVENT_DEFAULT).map(Event);
        // SAFETY: the caller vouches for the stream, and the events outlive the calls.
        let milliseconds = self.handle.enter(|| unsafe {
            let (start, end) = (create()?, create()?);
            event::record(start.0, stream.cuda())?;
            work();
            event::record(end.0, stream.cuda())?;
            event::synchronize(end.0)?;
            event::elapsed(start.0, end.0)
        })?;
        Ok(Duration::from_secs_f64(f64::from(milliseconds.max(0.0)) / 1e3))
    }

    fn compiler(&self) -> Option<&dyn Compiler> {
        Some(self)
    }
}

impl Compiler for Context {
    fn fingerprint(&self, _: &Source) -> String {
        format!("{} {:?}", self.versions, self.nvrtc.options(self.capability))
    }

    fn compile(&self, source: &Source, wants_binary: bool) -> Result<Compiled> {
        let (cubin, report) = self.nvrtc.compile(source, self.capability)?;
        tracing::trace!("{report}");
        // SAFETY: the binary is fresh from the compiler.
        Ok((unsafe { self.load(source, &cubin) }?, wants_binary.then_some(cubin)))
    }

    unsafe fn load(&self, source: &Source, binary: &[u8]) -> Result<Box<dyn Function>> {
        // SAFETY: the caller vouches for the binary.
        Ok(Box::new(unsafe { CudaFunction::load(self.handle, source, binary) }?))
    }
}
