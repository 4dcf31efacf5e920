//! A card's primary context, which the process's other CUDA libraries share.

use std::sync::OnceLock;
use std::time::Duration;

use super::api::*;
use super::event::Event;
use super::function::CudaFunction;
use super::graph::CudaGraph;
use super::handle::Handle;
use super::nvrtc::Nvrtc;
use super::staging::{BLOCK_BYTES, Block, Staging};
use crate::driver::{
    Compiled, Compiler, Driver, Executable, Function, Launch, Mark, Memory, Source, Stream,
};
use crate::pool::IDLE_SHARE;
use crate::{Info, Result, interrupt};

pub struct Context {
    handle: Handle,
    device: i32,
    nvrtc: &'static Nvrtc,
    capability: u32,
    info: Info,
    /// The driver's pool for [`Driver::allocate_in_order`], on a card that has such pools.
    ordered: OnceLock<Option<Raw>>,
    staging: Staging,
}

impl Context {
    pub fn retain(
        device: i32,
        info: &Info,
        nvrtc: &'static Nvrtc,
        capability: u32,
    ) -> Result<Self> {
        // SAFETY: the device's handle came from the driver.
        let handle = Handle(made(|context| unsafe { cuDevicePrimaryCtxRetain(context, device) })?);
        let (ordered, staging) = Default::default();
        Ok(Self { handle, device, nvrtc, capability, info: info.clone(), ordered, staging })
    }

    /// Latite's own stream-ordered pool. The default pool's settings would affect the whole process.
    fn ordered_pool(&self) -> Option<Raw> {
        // SAFETY: the properties name this card, and the attribute is a 64-bit number.
        let create = || unsafe {
            let pool = made(|pool| cuMemPoolCreate(pool, &PoolProperties::on(self.device)))?;
            let mut kept = self.info.memory_bytes / IDLE_SHARE;
            cuMemPoolSetAttribute(pool, MEMPOOL_RELEASE_THRESHOLD, &mut kept).map(|()| pool)
        };
        *self.ordered.get_or_init(|| self.handle.enter_beside_captures(create).ok())
    }
}

fn unless_full(address: Outcome<Raw>) -> Result<Option<Memory>> {
    match address {
        Err(Code::OUT_OF_MEMORY) => Ok(None),
        address => Ok(Some(Memory(address?))),
    }
}

impl Driver for Context {
    fn create_stream(&self) -> Result<Stream> {
        // SAFETY: the call only makes a stream.
        let create = || made(|stream| unsafe { cuStreamCreate(stream, STREAM_NON_BLOCKING) });
        Ok(Stream(self.handle.enter(create)?))
    }

    unsafe fn destroy_stream(&self, stream: Stream) {
        // SAFETY: the caller vouches for the stream.
        let _ = self.handle.enter(|| unsafe { cuStreamDestroy_v2(stream.0) });
    }

    fn create_urgent_stream(&self) -> Result<Option<Stream>> {
        // SAFETY: the calls only make a stream.
        let stream = self.handle.enter_beside_captures(|| unsafe {
            let greatest = made(|greatest| cuCtxGetStreamPriorityRange(&mut 0, greatest))?;
            made(|stream| cuStreamCreateWithPriority(stream, STREAM_NON_BLOCKING, greatest))
        })?;
        Ok(Some(Stream(stream)))
    }

    unsafe fn order(&self, earlier: Stream, later: Stream) -> Result<()> {
        // SAFETY: the caller vouches for the streams, and the event outlives the calls.
        Ok(self.handle.enter(|| unsafe {
            let mark = Event::after(earlier, EVENT_DISABLE_TIMING)?;
            cuStreamWaitEvent(later.0, mark.0, 0)
        })?)
    }

    unsafe fn mark(&self, stream: Stream) -> Result<Option<Box<dyn Mark>>> {
        // SAFETY: the caller vouches for the stream.
        unsafe {
            if self.is_capturing(stream)? {
                return Ok(None);
            }
            let event = self.handle.enter(|| Event::after(stream, EVENT_DISABLE_TIMING))?;
            Ok(Some(Box::new((self.handle, event))))
        }
    }

    unsafe fn is_capturing(&self, stream: Stream) -> Result<bool> {
        // SAFETY: the caller vouches for the stream.
        let ask = || made(|status| unsafe { cuStreamIsCapturing(stream.0, status) });
        Ok(self.handle.enter(ask)? != 0)
    }

    fn instantiate(&self, launches: &[Launch]) -> Result<Option<Box<dyn Executable>>> {
        Ok(Some(Box::new(CudaGraph::chain(self.handle, launches)?)))
    }

    fn allocate(&self, bytes: usize) -> Result<Option<Memory>> {
        // SAFETY: the call only reserves memory.
        unless_full(self.handle.enter(|| made(|address| unsafe { cuMemAlloc_v2(address, bytes) })))
    }

    unsafe fn free(&self, stream: Stream, memory: Memory, _: usize) {
        // SAFETY: the caller vouches for the handles. `cuMemFree` need not wait, so we do.
        let _ = self.handle.enter(|| unsafe {
            cuStreamSynchronize(stream.0)?;
            cuMemFree_v2(memory.0)
        });
    }

    unsafe fn allocate_in_order(&self, stream: Stream, bytes: usize) -> Result<Option<Memory>> {
        let Some(pool) = self.ordered_pool() else { return self.allocate(bytes) };
        // SAFETY: the caller vouches for the stream, and the pool is never destroyed.
        unless_full(self.handle.enter_beside_captures(|| unsafe {
            made(|address| cuMemAllocFromPoolAsync(address, bytes, pool, stream.0))
        }))
    }

    unsafe fn free_in_order(&self, stream: Stream, memory: Memory, bytes: usize) {
        // SAFETY: the caller vouches for the handles.
        unsafe {
            match self.ordered_pool() {
                None => self.free(stream, memory, bytes),
                Some(_) => {
                    _ = self.handle.enter_beside_captures(|| cuMemFreeAsync(memory.0, stream.0))
                }
            }
        }
    }

    fn free_bytes(&self) -> Option<u64> {
        // SAFETY: the call only writes the two numbers.
        let ask = || unsafe { made(|free| cuMemGetInfo_v2(free, &mut 0)) };
        self.handle.enter_beside_captures(ask).ok().map(|free| free as u64)
    }

    fn release_ordered_memory(&self) {
        self.staging.settle();
        if let Some(&Some(pool)) = self.ordered.get() {
            // SAFETY: the pool is never destroyed, and keeps what is in use.
            let _ = self.handle.enter_beside_captures(|| unsafe { cuMemPoolTrimTo(pool, 0) });
        }
    }

    unsafe fn write(&self, stream: Stream, to: Memory, offset: usize, from: &[u8]) -> Result<()> {
        // SAFETY: the caller vouches for the range, and `from` is borrowed until the copy has ended.
        Ok(self.handle.enter_beside_captures(|| unsafe {
            cuMemcpyHtoDAsync_v2(to.0 + offset, from.as_ptr(), from.len(), stream.0)?;
            cuStreamSynchronize(stream.0)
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
        Ok(self.handle.enter_beside_captures(|| unsafe {
            cuMemcpyDtoHAsync_v2(to.as_mut_ptr(), from.0 + offset, to.len(), stream.0)?;
            cuStreamSynchronize(stream.0)
        })?)
    }

    unsafe fn read_staged(
        &self,
        stream: Stream,
        from: Memory,
        offset: usize,
        to: &mut [u8],
    ) -> Result<bool> {
        let block = (to.len() <= BLOCK_BYTES).then(|| self.staging.take(self.handle));
        let Some(block) = block.flatten() else { return Ok(false) };
        // SAFETY: the caller vouches for the range, and the block is read only once the copy has ended.
        let mut read = || unsafe {
            let copy = || cuMemcpyDtoHAsync_v2(block.address, from.0 + offset, to.len(), stream.0);
            self.handle.enter(copy)?;
            if interrupt::is_allowed()
                && let Ok(Some(end)) = self.mark(stream)
            {
                interrupt::poll(&*end)?;
            }
            self.synchronize(stream)?;
            to.copy_from_slice(std::slice::from_raw_parts(block.address, to.len()));
            Ok(true)
        };
        let outcome = read();
        // After a failed wait the copy may still land. A stream that is being captured gives no mark,
        // but the wait has spoilt its graph. A block that cannot be watched is never used again.
        // SAFETY: the caller vouches for the stream.
        let pending = if outcome.is_ok() { Ok(None) } else { unsafe { self.mark(stream) } };
        if let Ok(pending) = pending {
            self.staging.give_back(Block { pending, ..block });
        }
        outcome
    }

    unsafe fn copy(&self, stream: Stream, from: Memory, to: Memory, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        Ok(self.handle.enter(|| unsafe { cuMemcpyDtoDAsync_v2(to.0, from.0, bytes, stream.0) })?)
    }

    unsafe fn fill(&self, stream: Stream, to: Memory, bytes: usize, value: u8) -> Result<()> {
        // SAFETY: the caller vouches for the range.
        Ok(self.handle.enter(|| unsafe { cuMemsetD8Async(to.0, value, bytes, stream.0) })?)
    }

    unsafe fn synchronize(&self, stream: Stream) -> Result<()> {
        // SAFETY: the caller vouches for the stream.
        Ok(self.handle.enter_beside_captures(|| unsafe { cuStreamSynchronize(stream.0) })?)
    }

    /// Times `work` with events. The context stays current during `work`, for other libraries that it
    /// may call.
    unsafe fn time(&self, stream: Stream, work: &mut dyn FnMut()) -> Result<Duration> {
        // SAFETY: the caller vouches for the stream, and the events outlive the calls.
        let milliseconds = self.handle.enter(|| unsafe {
            let end = Event(made(|event| cuEventCreate(event, 0))?);
            let start = Event::after(stream, 0)?;
            work();
            cuEventRecord(end.0, stream.0)?;
            cuEventSynchronize(end.0)?;
            made(|milliseconds| cuEventElapsedTime(milliseconds, start.0, end.0))
        })?;
        Ok(Duration::from_secs_f64(f64::from(milliseconds.max(0.0)) / 1e3))
    }

    fn compiler(&self) -> Option<&dyn Compiler> {
        Some(self)
    }
}

impl Compiler for Context {
    fn fingerprint(&self, _: &Source) -> String {
        self.nvrtc.fingerprint(self.capability)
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
