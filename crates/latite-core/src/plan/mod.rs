//! The device, and the planner that picks each kernel's parameters on it.
//!
//! Opening a device needs the list of all families, so that is done above, in `crate::open`.

mod c_types;
pub(crate) mod context;
mod family;
mod planner;
mod prefetch;
mod scope;
mod step;
mod stopwatch;

use std::ffi::c_void;
use std::fmt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use latite_device::{Buffer, Info, Kind, Queue};
use latite_tune::TuningContext;

use crate::base::{Error, ErrorKind, Result, ScalarType, during};
pub(crate) use c_types::{c_enum, c_field, c_struct};
pub use context::SHIPPED;
pub(crate) use family::{Family, named_enum, tuned_family, tuned_integer};
pub(crate) use planner::Plan;
pub use planner::Planner;
use scope::Scope;
pub(crate) use scope::Variant;
pub use step::Step;

/// One in-order queue on a GPU or the host, with its own pool of memory.
///
/// Clones are cheap and share the queue, and so do all the results of [`Device::best`].
/// [`Device::open`] gives another queue, which shares compiled kernels with this one but cannot use
/// its matrices.
///
/// On a GPU, a call enqueues its work and returns, unless its result is a host value. The `cpu`
/// device finishes each call before it returns.
#[derive(Clone)]
pub struct Device(Arc<State>);

struct State {
    queue: Queue,
    planner: Arc<Planner>,
    scope: Scope,
    is_reproducible: AtomicBool,
}

/// A handle that does not keep its device open.
#[derive(Clone)]
pub(crate) struct WeakDevice(Weak<State>);

impl WeakDevice {
    pub fn upgrade(&self) -> Option<Device> {
        self.0.upgrade().map(Device)
    }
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

impl Device {
    /// A device on `queue` that chooses its parameters from `context`.
    pub(crate) fn with_context(queue: Queue, context: TuningContext) -> Self {
        let planner = Planner::new(context::for_device(queue.info(), context), queue.is_dry());
        Self::from_parts(queue, Arc::new(planner), Scope::WHOLE)
    }

    fn from_parts(queue: Queue, planner: Arc<Planner>, scope: Scope) -> Self {
        Self(Arc::new(State { queue, planner, scope, is_reproducible: false.into() }))
    }

    /// A device on another queue of this card. It shares this device's parameters.
    pub(crate) fn on(&self, queue: Queue) -> Self {
        Self::from_parts(queue, self.0.planner.clone(), self.0.scope)
    }

    fn scoped(&self, queue: &Queue, scope: Scope) -> Self {
        Self::from_parts(queue.clone(), self.0.planner.clone(), scope)
    }

    pub(crate) fn downgrade(&self) -> WeakDevice {
        WeakDevice(Arc::downgrade(&self.0))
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

    /// Fixes the parameters, so that results repeat to the bit whatever is tuned later.
    ///
    /// The records of `file`, from `latite db export`, take the place of the user's database. With no
    /// file, the cost model alone decides. Overrides still apply. This device's clones are frozen too.
    pub fn freeze(&self, file: Option<&Path>) -> Result<()> {
        self.planner().freeze(&during("freeze", || context::frozen(file))?);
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

    /// Like [`Self::allocate`], for a buffer that does not outlive the call.
    pub(crate) fn allocate_briefly(&self, factors: &[usize]) -> Result<Buffer> {
        Ok(self.queue().allocate_briefly(product_of(factors))?)
    }
}

/// Methods for Latite's other crates.
#[doc(hidden)]
impl Device {
    /// A device for a dry run: it looks like `info`, chooses parameters as this device does, and
    /// records its plans in place of running them.
    ///
    /// # Safety
    /// Its buffers have no memory. It is used only to allocate, to dispatch operations and to run
    /// fused passes, all of which check for a dry run.
    pub unsafe fn dry(&self, info: Info) -> Self {
        Self::with_context(Queue::dry(info), TuningContext::clone(&self.planner().context()))
    }

    /// A device on the same queue, whose parameters can change without affecting this device's.
    pub fn with_own_parameters(&self) -> Self {
        Self::with_context(self.queue().clone(), TuningContext::clone(&self.planner().context()))
    }

    pub fn queue(&self) -> &Queue {
        &self.0.queue
    }

    pub fn planner(&self) -> &Planner {
        &self.0.planner
    }

    pub fn info(&self) -> &Info {
        self.queue().info()
    }

    pub fn is_host(&self) -> bool {
        self.info().name.kind == Kind::Cpu
    }

    pub fn require_support(&self, scalar: ScalarType) -> Result<()> {
        if self.supports(scalar) {
            return Ok(());
        }
        let message = format!("{self} has no f64, so it cannot compute in {scalar}");
        Err(Error::new(ErrorKind::Unsupported, message))
    }

    /// A buffer of as many bytes as the product of `factors`. A product that overflows is an error.
    pub fn allocate(&self, factors: &[usize]) -> Result<Buffer> {
        Ok(self.queue().allocate(product_of(factors))?)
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
