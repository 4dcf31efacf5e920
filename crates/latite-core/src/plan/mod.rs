//! Where matrices live and work runs.

mod family;
mod knowledge;
mod planner;

use std::ffi::c_void;
use std::fmt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use latite_device::{Buffer, Info, Kind, Name, Pose, Queue, Side, room};
use latite_tune::Knowledge;

use crate::base::{Error, ErrorKind, Result, ScalarType, during};
use crate::kernels::fused::expression::Expression;
pub(crate) use family::Family;
pub use knowledge::SHIPPED;
pub(crate) use planner::{Plan, Planner};

/// One in-order queue on a GPU or the host, with its own pool of memory.
///
/// Clones are cheap and share the queue. Opening the same card again gives another queue, which
/// shares compiled kernels with this one but cannot use its matrices.
///
/// On a GPU, a call enqueues its work and returns, unless its result is a host value. The `cpu`
/// device finishes each call before it returns.
#[derive(Clone)]
pub struct Device(Arc<State>);

struct State {
    queue: Queue,
    planner: Arc<Planner>,
    is_reproducible: AtomicBool,
    /// On a device that is listening, the expression of its last pass.
    heard: Mutex<Expression>,
}

/// The back end of a [`Device`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// NVIDIA's driver.
    Cuda,
    /// Any OpenCL driver.
    OpenCl,
    /// The host's own cores.
    Cpu,
}

/// The device that `LATITE_DEVICE` names.
pub fn name_in_environment() -> Option<String> {
    std::env::var("LATITE_DEVICE").ok().filter(|name| !name.trim().is_empty())
}

impl Device {
    /// The device that `LATITE_DEVICE` names, else a CUDA card, else an OpenCL GPU, else `cpu`.
    pub fn best() -> Result<Self> {
        Self::open_posed(name_in_environment().as_deref(), Pose::from_environment()?)
    }

    /// Like [`Device::best`], but a GPU that lacks this type gives way to `cpu`, with a warning.
    /// A device that `LATITE_DEVICE` names is never replaced.
    pub fn best_for(scalar: ScalarType) -> Result<Self> {
        let best = Self::best()?;
        if best.supports(scalar) || name_in_environment().is_some() {
            return Ok(best);
        }
        tracing::warn!("{best} has no f64, so {scalar} work runs on cpu");
        Self::cpu()
    }

    /// Opens `cuda:N`, `opencl:N` or `cpu`.
    ///
    /// A CUDA card for which no NVRTC is found is opened through OpenCL, with a warning.
    pub fn open(name: &str) -> Result<Self> {
        Self::open_posed(Some(name), Pose::from_environment()?)
    }

    /// The host's own cores. This starts no driver.
    pub fn cpu() -> Result<Self> {
        Self::open("cpu")
    }

    /// The names of the devices that can be opened. This starts every driver.
    pub fn names() -> Vec<String> {
        let listings = latite_device::list(&Pose::default()).into_iter();
        listings.filter_map(|listing| Some(listing.device.ok()?.name.to_string())).collect()
    }

    /// A device that works on the caller's CUDA stream. Null is the default stream.
    ///
    /// # Safety
    /// `stream` is a `CUstream` in the primary context of card `index`. It outlives the device,
    /// its clones and its matrices.
    pub unsafe fn from_cuda_stream(index: usize, stream: *mut c_void) -> Result<Self> {
        // SAFETY: the caller vouches for the stream.
        Self::new(unsafe { Queue::on_cuda_stream(index, stream, Pose::from_environment()?) }?)
    }

    /// A device that works on the caller's in-order OpenCL queue, in that queue's context.
    ///
    /// # Safety
    /// `queue` is a `cl_command_queue`. It outlives the device, its clones and its matrices.
    pub unsafe fn from_opencl_queue(queue: *mut c_void) -> Result<Self> {
        // SAFETY: the caller vouches for the queue.
        Self::new(unsafe { Queue::on_opencl_queue(queue, Pose::from_environment()?) }?)
    }

    pub(crate) fn open_posed(name: Option<&str>, pose: Pose) -> Result<Self> {
        Self::new(Queue::open(name.map(str::parse::<Name>).transpose()?, pose)?)
    }

    pub(crate) fn new(queue: Queue) -> Result<Self> {
        room::require_headroom()?;
        let frozen = std::env::var_os("LATITE_FREEZE").filter(|value| !value.is_empty());
        let device = Self::knowing(
            queue,
            if frozen.is_some() { Knowledge::default() } else { knowledge::stored() },
        );
        if let Some(value) = frozen {
            during("LATITE_FREEZE", || {
                device.freeze((value != "model").then(|| Path::new(&value)))
            })?;
        }
        let overrides = std::env::var("LATITE_SET").unwrap_or_default();
        during("LATITE_SET", || device.planner().set_overrides(&overrides))?;
        Ok(device)
    }

    fn knowing(queue: Queue, knowledge: Knowledge) -> Self {
        let planner = Planner::new(knowledge::about(queue.info(), knowledge), queue.is_dry());
        Self::planned_by(queue, Arc::new(planner))
    }

    fn planned_by(queue: Queue, planner: Arc<Planner>) -> Self {
        let (is_reproducible, heard) = Default::default();
        Self(Arc::new(State { queue, planner, is_reproducible, heard }))
    }

    /// Another queue of this card, with the same parameters.
    pub(crate) fn on(&self, queue: Queue) -> Self {
        Self::planned_by(queue, self.0.planner.clone())
    }

    /// A device that runs nothing, and only remembers the expression that it is given.
    pub(crate) fn listening() -> Self {
        Self::knowing(Queue::dry(Info::imaginary_cuda(90)), Knowledge::default())
    }

    pub(crate) fn heard(&self) -> MutexGuard<'_, Expression> {
        self.0.heard.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A device like `info`, which knows what this one does, notes its plans and runs nothing.
    pub(crate) fn rehearsal(&self, info: Info) -> Self {
        Self::knowing(Queue::dry(info), Knowledge::clone(&self.planner().knowledge()))
    }

    /// The same queue, with parameters that can change without affecting this device's.
    pub(crate) fn twin(&self) -> Self {
        Self::knowing(self.queue().clone(), Knowledge::clone(&self.planner().knowledge()))
    }

    /// Runs two tasks that share no output. Where a driver can, they overlap and `urgent` goes first.
    ///
    /// `urgent` works through the device that it is given, and keeps nothing that it allocates there.
    pub(crate) fn overlap(
        &self,
        urgent: impl FnOnce(&Self) -> Result<()>,
        rest: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let side = Side::fork(self.queue())?;
        // The long task is given first, so that it runs while the host enqueues the short ones.
        rest()?;
        let Some(side) = side else { return urgent(self) };
        urgent(&self.on(side.queue().clone()))?;
        Ok(side.join()?)
    }

    /// The name that opens this device, such as `cuda:0`.
    pub fn name(&self) -> String {
        self.info().name.to_string()
    }

    /// The product's name, as its driver gives it.
    pub fn model(&self) -> &str {
        &self.info().model
    }

    /// The back end.
    pub fn kind(&self) -> DeviceKind {
        match self.info().name.kind {
            Kind::Cuda => DeviceKind::Cuda,
            Kind::OpenCl => DeviceKind::OpenCl,
            Kind::Cpu => DeviceKind::Cpu,
        }
    }

    /// Whether the device can compute in this type. Some GPUs have no `f64`.
    pub fn supports(&self, scalar: ScalarType) -> bool {
        self.info().has_f64 || !scalar.is_double()
    }

    /// The `CUstream` or `cl_command_queue`, for the caller's own kernels. Null on `cpu`.
    pub fn raw_queue(&self) -> *mut c_void {
        self.queue().raw_handle()
    }

    /// Waits for all work given so far.
    pub fn synchronize(&self) -> Result<()> {
        during("synchronize", || Ok(self.queue().synchronize()?))
    }

    /// Gives the pool's idle memory back to the driver. At most an eighth of memory is ever idle.
    pub fn release_idle_memory(&self) {
        self.queue().release_idle_memory();
    }

    /// Replaces the parameter overrides, `LATITE_SET`'s included, of this device and its clones.
    ///
    /// The text is a list such as `gemm.variant=portable,lu.leaf=8`. [`explain`](crate::explain)
    /// shows the names in use; they may change between releases.
    pub fn set_parameters(&self, overrides: &str) -> Result<()> {
        self.planner().set_overrides(overrides)
    }

    /// Fixes the parameters, so that results repeat to the bit whatever is tuned later.
    ///
    /// The records of `file`, from `latite db export`, take the place of the user's database. With no
    /// file, the cost model alone decides. Overrides still apply.
    pub fn freeze(&self, file: Option<&Path>) -> Result<()> {
        self.planner().freeze(&during("freeze", || knowledge::frozen(file))?);
        Ok(())
    }

    /// Makes the sums of [`fused`](crate::fused) passes give the same bits under every launch shape,
    /// so that no tuning changes them. It applies to this device and its clones.
    pub fn set_reproducible(&self, is_reproducible: bool) {
        self.0.is_reproducible.store(is_reproducible, Ordering::Relaxed);
    }

    pub(crate) fn is_reproducible(&self) -> bool {
        self.0.is_reproducible.load(Ordering::Relaxed)
    }

    pub(crate) fn queue(&self) -> &Queue {
        &self.0.queue
    }

    pub(crate) fn planner(&self) -> &Planner {
        &self.0.planner
    }

    pub(crate) fn info(&self) -> &Info {
        self.queue().info()
    }

    pub(crate) fn is_host(&self) -> bool {
        self.info().name.kind == Kind::Cpu
    }

    pub(crate) fn require_support(&self, scalar: ScalarType) -> Result<()> {
        if self.supports(scalar) {
            return Ok(());
        }
        let message = format!("{self} has no f64, so it cannot compute in {scalar}");
        Err(Error::new(ErrorKind::Unsupported, message))
    }

    /// A buffer of as many bytes as the product of `factors`, which may overflow.
    pub(crate) fn allocate(&self, factors: &[usize]) -> Result<Buffer> {
        Ok(self.queue().allocate(product_of(factors))?)
    }

    /// The same, for one that does not outlive the call.
    pub(crate) fn allocate_briefly(&self, factors: &[usize]) -> Result<Buffer> {
        Ok(self.queue().allocate_briefly(product_of(factors))?)
    }
}

fn product_of(factors: &[usize]) -> u64 {
    factors.iter().fold(1, |bytes, &factor| bytes.saturating_mul(factor as u64))
}

/// Devices are equal when they are the same queue.
impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", self.info().name, self.model())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Device({self})")
    }
}
