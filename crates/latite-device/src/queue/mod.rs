//! An in-order queue on a device.

mod buffer;
mod compile;
mod graph;
mod recorder;
mod side;

use std::any::Any;
use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use crate::card::Card;
use crate::discover::default_layer;
use crate::driver::{Driver, Stream};
use crate::layer::{Direct, Layer};
use crate::pool::{Block, Lender, Lifetime, Pool};
use crate::{
    Compilations, Error, Groups, Info, Kernel, Kind, Mark, Memory, MemoryUse, Name, Result, Source,
    cuda, discover, dry, interrupt, lock, opencl, room,
};
pub use buffer::Buffer;
pub use compile::compile_silently;
pub use graph::Graph;
pub use recorder::ALIGNMENT;
use recorder::Recorder;
pub use side::Side;

/// Runs transfers and kernels in the order given. Clones are the same queue.
#[derive(Clone)]
pub struct Queue(Arc<State>);

struct State {
    card: Arc<Card>,
    info: Info,
    layer: Arc<dyn Layer>,
    stream: Stream,
    origin: Origin,
    pool: Arc<Pool>,
    history: Arc<History>,
    /// The idle side queues, kept for the next [`Side::fork`].
    sides: Mutex<Vec<Queue>>,
    /// The object that owns a borrowed stream. It is dropped after all else.
    owner: OnceLock<Box<dyn Any + Send + Sync>>,
}

/// The counters and the loss of device that a queue shares with its side queues.
#[derive(Default)]
struct History {
    launches: AtomicU64,
    waits: AtomicU64,
    loss: OnceLock<Error>,
}

enum Origin {
    Created,
    Borrowed,
    Transient(Option<Arc<dyn Lender>>),
    Dry,
    Recording(Arc<Recorder>),
}

impl Queue {
    /// Opens a new queue on the named device, or with no name on the best one.
    pub fn open(name: Option<Name>) -> Result<Self> {
        room::require_headroom()?;
        let layer = default_layer();
        let card = match name {
            Some(name) => discover::open(name)?,
            None => discover::open_best(&*layer),
        };
        Self::create(card, layer)
    }

    /// Opens a new queue on a CUDA card. Unlike [`Self::open`], it never falls back on OpenCL.
    pub fn open_cuda(index: usize) -> Result<Self> {
        Self::create(cuda::open(index)?, default_layer())
    }

    /// Opens a new queue under these options, in place of those of `LATITE_SIMULATE`.
    #[cfg(feature = "testing")]
    pub fn simulated(name: Name, options: &str) -> Result<Self> {
        Self::create(discover::open(name)?, Arc::new(crate::testing::Simulation::new(options)))
    }

    fn create(card: Arc<Card>, layer: Arc<dyn Layer>) -> Result<Self> {
        let stream = card.driver.create_stream()?;
        Ok(Self::new(card, layer, stream, Origin::Created))
    }

    /// Works on the caller's stream.
    ///
    /// # Safety
    /// `stream` is a `CUstream` of that device's primary context, and outlives the queue.
    pub unsafe fn on_cuda_stream(index: usize, stream: *mut c_void) -> Result<Self> {
        if stream as usize == cuda::PER_THREAD_STREAM {
            return Err(Error::Invalid("the per-thread default stream is not one queue".into()));
        }
        Ok(Self::new(
            cuda::open(index)?,
            default_layer(),
            Stream(stream as usize),
            Origin::Borrowed,
        ))
    }

    /// Works on a CUDA stream of this queue's card, and keeps nothing there between calls. So the
    /// stream may be captured into a graph, or be destroyed while no buffer is alive. Its memory comes
    /// from the lender, if there is one.
    ///
    /// # Safety
    /// Whenever the result is used, `stream` is a `CUstream` of the card's primary context.
    pub unsafe fn on_transient_stream(
        &self,
        stream: *mut c_void,
        lender: Option<Arc<dyn Lender>>,
    ) -> Self {
        let (card, layer) = (self.0.card.clone(), self.0.layer.clone());
        Self::new(card, layer, Stream(stream as usize), Origin::Transient(lender))
    }

    /// Works on the caller's queue, in its context.
    ///
    /// # Safety
    /// `queue` is a `cl_command_queue`, and outlives this one.
    pub unsafe fn on_opencl_queue(queue: *mut c_void) -> Result<Self> {
        // SAFETY: the caller vouches for the queue.
        let card = unsafe { opencl::open_for_queue(queue) }?;
        Ok(Self::new(card, default_layer(), Stream(queue as usize), Origin::Borrowed))
    }

    /// A queue that looks like this device but has no memory and runs nothing.
    pub fn dry(info: Info) -> Self {
        Self::new(Card::new(info, dry::Dry::default()), Arc::new(Direct), Stream(0), Origin::Dry)
    }

    /// A dry queue of a typical CUDA card of this architecture, which compiles into the cache with no
    /// driver. `model` replaces the card's name.
    pub fn offline(architecture: &str, model: Option<&str>) -> Result<Self> {
        let card = cuda::offline::open(architecture, model)?;
        Ok(Self::new(card, Arc::new(Direct), Stream(0), Origin::Dry))
    }

    /// A queue that compiles into the cache for this device. On CUDA it is dry.
    pub fn open_to_compile(name: Name) -> Result<Self> {
        if name.kind != Kind::Cuda {
            return Self::open(Some(name));
        }
        let card = cuda::offline::without_context(name.index)?;
        Ok(Self::new(card, default_layer(), Stream(0), Origin::Dry))
    }

    fn new(card: Arc<Card>, layer: Arc<dyn Layer>, stream: Stream, origin: Origin) -> Self {
        let info = layer.info(card.info.clone());
        let pool = Pool::new(&info, stream, layer.checks_memory());
        let pool = Arc::new(match &origin {
            Origin::Transient(lender) => pool.ordered(lender.clone()),
            Origin::Recording(recorder) => pool.ordered(Some(recorder.clone())),
            _ => pool,
        });
        card.pools.add(&pool);
        let (history, sides, owner) = Default::default();
        Self(Arc::new(State { card, info, layer, stream, origin, pool, history, sides, owner }))
    }

    /// A high-priority queue for one caller to use beside this one, if the driver has priorities.
    pub(crate) fn lend_side(&self) -> Result<Option<Self>> {
        self.check_usable()?;
        if !self.0.info.features.has_priority_streams {
            return Ok(None);
        }
        if let Some(side) = lock(&self.0.sides).pop() {
            return Ok(Some(side));
        }
        let State { card, info, layer, pool, history, .. } = &*self.0;
        Ok(self.call(|driver, _| driver.create_urgent_stream())?.map(|stream| {
            let pool = Arc::new(pool.beside(stream));
            card.pools.add(&pool);
            let (card, info, layer, history) =
                (card.clone(), info.clone(), layer.clone(), history.clone());
            let (origin, (sides, owner)) = (Origin::Created, Default::default());
            Self(Arc::new(State { card, info, layer, stream, origin, pool, history, sides, owner }))
        }))
    }

    pub(crate) fn take_back_side(&self, side: Self) {
        lock(&self.0.sides).push(side);
    }

    /// Makes later work wait for all that another queue of this card has been given so far.
    pub fn follow(&self, earlier: &Self) -> Result<()> {
        // SAFETY: each stream lives as long as its queue.
        self.call(|driver, stream| unsafe { driver.order(earlier.0.stream, stream) })
    }

    /// An event at the end of the work given so far. `None` if that has ended, or has gone into a graph.
    pub fn mark(&self) -> Result<Option<Box<dyn Mark>>> {
        // SAFETY: the stream lives as long as the queue.
        self.call(|driver, stream| unsafe { driver.mark(stream) })
    }

    /// Keeps the owner of the caller's stream for as long as the queue lives.
    pub fn keep(&self, owner: impl Any + Send + Sync) {
        self.0.owner.get_or_init(|| Box::new(owner));
    }

    /// What [`Self::keep`] was given.
    pub fn kept(&self) -> Option<&(dyn Any + Send + Sync)> {
        self.0.owner.get().map(|owner| &**owner)
    }

    /// The device's identity and limits.
    pub fn info(&self) -> &Info {
        &self.0.info
    }

    /// Whether this queue is for a dry run. Its memory must not be touched, even on the host.
    pub fn is_dry(&self) -> bool {
        matches!(self.0.origin, Origin::Dry)
    }

    /// The `CUstream` or `cl_command_queue`, or null on the host.
    pub fn raw_handle(&self) -> *mut c_void {
        self.0.stream.0 as *mut c_void
    }

    /// Where the kernels of this queue's card came from.
    pub fn compilations(&self) -> Compilations {
        self.0.card.compilations()
    }

    /// What this queue has taken from the driver.
    pub fn memory_use(&self) -> MemoryUse {
        self.0.pool.usage()
    }

    /// How many kernels this queue has launched.
    pub fn launches(&self) -> u64 {
        self.0.history.launches.load(Ordering::Relaxed)
    }

    /// How often the host has waited for this queue, in a transfer or otherwise.
    pub fn waits(&self) -> u64 {
        self.0.history.waits.load(Ordering::Relaxed)
    }

    /// Fails if the device is lost, or belongs to the parent of a fork.
    pub fn check_usable(&self) -> Result<()> {
        if self.0.card.is_inherited() {
            return Err(Error::Forked);
        }
        self.0.history.loss.get().map_or(Ok(()), |loss| Err(loss.clone()))
    }

    fn recorder(&self) -> Option<&Recorder> {
        if let Origin::Recording(recorder) = &self.0.origin { Some(recorder) } else { None }
    }

    /// Every use of the stream goes through here, so a queue that records makes none.
    pub(crate) fn call<T>(&self, call: impl FnOnce(&dyn Driver, Stream) -> Result<T>) -> Result<T> {
        if self.recorder().is_some() {
            return Err(self.refuse_to_record());
        }
        self.unless_lost(|| call(&*self.0.card.driver, self.0.stream))
    }

    /// Every driver call goes through here, so a lost device is never called again.
    fn unless_lost<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check_usable()?;
        call().inspect_err(|error| {
            if let Error::Lost(_) = error {
                let _ = self.0.history.loss.set(error.clone());
            }
        })
    }

    /// A call that returns only when the queue is empty.
    fn wait(&self, call: impl FnOnce(&dyn Driver, Stream) -> Result<()>) -> Result<()> {
        self.0.history.waits.fetch_add(1, Ordering::Relaxed);
        if interrupt::is_allowed()
            && let Some(end) = self.mark()?
        {
            interrupt::poll(&*end)?;
        }
        self.call(call)
    }

    /// A buffer of arbitrary contents.
    pub fn allocate(&self, bytes: u64) -> Result<Buffer> {
        self.allocate_for(bytes, Lifetime::Persistent)
    }

    /// Like [`Self::allocate`], for a buffer that is dropped before the routine returns.
    pub fn allocate_briefly(&self, bytes: u64) -> Result<Buffer> {
        self.allocate_for(bytes, Lifetime::Temporary)
    }

    fn allocate_for(&self, bytes: u64, lifetime: Lifetime) -> Result<Buffer> {
        let State { card, pool, .. } = &*self.0;
        let block = self.unless_lost(|| card.pools.take(pool, &*card.driver, bytes, lifetime))?;
        let mut buffer = Buffer::of(self, block, bytes as usize);
        if self.0.layer.checks_memory() {
            buffer.fill(0xff)?;
        }
        Ok(buffer)
    }

    pub(crate) fn give_back(&self, block: Block) {
        let State { card, pool, .. } = &*self.0;
        if !card.is_inherited() {
            card.pools.give_back(pool, &*card.driver, block);
        }
    }

    /// The bytes of the card that no process has taken, if its driver tells.
    pub fn free_bytes(&self) -> Option<u64> {
        self.call(|driver, _| Ok(driver.free_bytes())).ok()?
    }

    /// Returns the pool's idle memory to the driver.
    pub fn release_idle_memory(&self) {
        if !self.0.card.is_inherited() && self.0.info.name.kind != Kind::Cpu {
            self.0.pool.empty(&*self.0.card.driver);
            self.0.card.driver.release_ordered_memory();
            lock(&self.0.sides).iter().for_each(Self::release_idle_memory);
        }
    }

    /// Copies to the device, and has finished with `from` when it returns.
    ///
    /// # Safety
    /// `to` is memory of this device that holds the range, and nothing else is using the range.
    pub unsafe fn write(&self, to: Memory, offset: usize, from: &[u8]) -> Result<()> {
        self.wait(|driver, stream| match from {
            [] => Ok(()),
            // SAFETY: the caller vouches for the range.
            _ => unsafe { driver.write(stream, to, offset, from) },
        })
    }

    /// Waits for earlier work, and copies from the device.
    ///
    /// # Safety
    /// `from` is memory of this device that holds the range, and all of the range has been written.
    pub unsafe fn read(&self, from: Memory, offset: usize, to: &mut [u8]) -> Result<()> {
        // SAFETY: the caller vouches for the range.
        let is_read = self.call(|driver, stream| unsafe {
            Ok(!to.is_empty() && driver.read_staged(stream, from, offset, to)?)
        })?;
        if is_read {
            self.0.history.waits.fetch_add(1, Ordering::Relaxed);
            return Ok(());
        }
        self.wait(|driver, stream| match to {
            [] => Ok(()),
            // SAFETY: the caller vouches for the range.
            _ => unsafe { driver.read(stream, from, offset, to) },
        })
    }

    /// Finds the kernel in memory or on disk, or compiles it. On a GPU, `IS_GPU` is defined.
    pub fn kernel(&self, source: Source) -> Result<Kernel> {
        self.kernel_or_else(source, &|| {})
    }

    /// Like [`Self::kernel`], but first calls `on_miss` if the kernel is neither in memory nor on disk.
    pub fn kernel_or_else(&self, mut source: Source, on_miss: &dyn Fn()) -> Result<Kernel> {
        // Unrolling suits the real compiler, whatever device is simulated.
        if self.0.card.info.is_gpu {
            source.text.insert_str(0, "#define IS_GPU 1\n");
        }
        self.unless_lost(|| self.0.layer.kernel(&self.0.card, source, on_miss))
    }

    /// The most work-groups that one launch of this kernel may have.
    pub fn group_limit(&self, kernel: &Kernel) -> usize {
        // OpenCL counts threads, and some drivers count them in 32 bits.
        let counts_threads = self.0.info.name.kind == Kind::OpenCl;
        i32::MAX as usize / if counts_threads { kernel.threads } else { 1 }
    }

    /// Enqueues from 1 to [`Self::group_limit`] work-groups. Bit i of `are_pointers` says that argument
    /// i is a [`Memory`].
    ///
    /// # Safety
    /// The kernel is of this card. `arguments` are the aligned bytes of its parameters, and with
    /// them it touches only memory that is live and that it is entitled to. `are_pointers` has
    /// every pointer, since a graph moves no other argument.
    pub unsafe fn launch(
        &self,
        kernel: &Kernel,
        groups: Groups,
        arguments: &[&[u8]],
        are_pointers: u32,
    ) -> Result<()> {
        if let Some(recorder) = self.recorder() {
            recorder.launch(kernel, groups, arguments, are_pointers);
            return Ok(());
        }
        self.call(|_, stream| {
            self.0.history.launches.fetch_add(1, Ordering::Relaxed);
            // SAFETY: the caller vouches for the kernel and its arguments.
            unsafe { kernel.function.launch(stream, groups, arguments) }
        })
    }

    /// Waits for all work given so far.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream lives as long as the queue.
        self.wait(|driver, stream| unsafe { driver.synchronize(stream) })
    }

    /// Waits for what `work` enqueues, and returns how long the device took over it.
    pub fn time<E: From<Error>>(
        &self,
        mut work: impl FnMut() -> std::result::Result<(), E>,
    ) -> std::result::Result<Duration, E> {
        let mut outcome = Ok(());
        // SAFETY: the stream lives as long as the queue.
        let time =
            self.call(|driver, stream| unsafe { driver.time(stream, &mut || outcome = work()) });
        outcome?;
        Ok(time?)
    }
}

impl PartialEq for Queue {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Drop for State {
    fn drop(&mut self) {
        if self.card.is_inherited() {
            // Closing the card would call the parent's driver.
            return std::mem::forget(self.card.clone());
        }
        self.card.pools.remove(&self.pool);
        self.pool.empty(&*self.card.driver);
        if matches!(self.origin, Origin::Created) {
            // SAFETY: the stream is ours, and no clone of the queue is left to use it.
            unsafe { self.card.driver.destroy_stream(self.stream) };
        }
    }
}
