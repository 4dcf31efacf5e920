//! Opens devices, and applies the environment's settings to them.

use std::env::var_os;
use std::ffi::{OsString, c_void};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use arc_swap::ArcSwap;
use latite_device::{Lender, Name, Queue, room};
use latite_tune::{Overrides, Start, TuningContext};

use crate::base::{Error, Result, ScalarType, during};
use crate::kernels::PRELUDE;
use crate::plan::{Device, WeakDevice, context};
use crate::registry;

/// The device that `LATITE_DEVICE` names.
pub fn name_in_environment() -> Option<String> {
    std::env::var("LATITE_DEVICE").ok().filter(|name| !name.trim().is_empty())
}

impl Device {
    /// The device that `LATITE_DEVICE` names, else a CUDA card, else an OpenCL GPU, else `cpu`.
    ///
    /// Every call returns a clone of one device, so their matrices work together, and what
    /// [`Device::set_parameters`], [`Device::freeze`] or [`Device::set_reproducible`] does to one it
    /// does to all. The device closes when its last clone and its last matrix are dropped. For a
    /// queue and parameters of your own, pass its [name](Device::name) to [`Device::open`].
    ///
    /// ```
    /// use latite::{Device, Mat, gemm};
    ///
    /// let a = Mat::from_slice(&Device::best()?, 1, 1, &[3.0f32])?;
    /// let mut c = Mat::zeros(&Device::best()?, 1, 1)?;
    /// gemm(1.0, a.view(), a.view(), 0.0, c.view_mut())?;
    /// assert_eq!(c.to_vec()?, [9.0]);
    /// # Ok::<(), latite::Error>(())
    /// ```
    pub fn best() -> Result<Self> {
        shared(name_in_environment())
    }

    /// Like [`Device::best`], but a GPU that lacks this type gives way to `cpu`, with a warning.
    /// A device that `LATITE_DEVICE` names is never replaced.
    pub fn best_for(scalar: ScalarType) -> Result<Self> {
        let best = Self::best()?;
        if best.supports(scalar) || name_in_environment().is_some() {
            return Ok(best);
        }
        tracing::warn!("{best} has no f64, so {scalar} work runs on cpu");
        shared(Some("cpu".into()))
    }

    /// Opens a new queue on `cuda:N`, `opencl:N` or `cpu`.
    ///
    /// A CUDA card for which no NVRTC is found is opened through OpenCL, with a warning.
    pub fn open(name: &str) -> Result<Self> {
        Self::open_named(Some(name))
    }

    /// Opens a new queue on the host's own cores. This starts no driver.
    pub fn cpu() -> Result<Self> {
        Self::open("cpu")
    }

    /// The names of the devices that can be opened. This starts every driver.
    pub fn names() -> Vec<String> {
        let listings = latite_device::list().into_iter();
        listings.filter_map(|listing| Some(listing.device.ok()?.name.to_string())).collect()
    }

    /// A device that works on the caller's CUDA stream. Null is the default stream.
    ///
    /// # Safety
    /// `stream` is a `CUstream` in the primary context of card `index`. It outlives the device,
    /// its clones and its matrices.
    pub unsafe fn from_cuda_stream(index: usize, stream: *mut c_void) -> Result<Self> {
        // SAFETY: the caller vouches for the stream.
        Self::new(unsafe { Queue::on_cuda_stream(index, stream) }?)
    }

    /// A device that works on the caller's in-order OpenCL queue, in that queue's context.
    ///
    /// # Safety
    /// `queue` is a `cl_command_queue`. It outlives the device, its clones and its matrices.
    pub unsafe fn from_opencl_queue(queue: *mut c_void) -> Result<Self> {
        // SAFETY: the caller vouches for the queue.
        Self::new(unsafe { Queue::on_opencl_queue(queue) }?)
    }

    /// Replaces the parameter overrides, `LATITE_SET`'s included, of this device and its clones.
    ///
    /// The text is a list such as `gemm.variant=portable,lu.leaf=8`. `explain`
    /// shows the names in use; they may change between releases.
    pub fn set_parameters(&self, overrides: &str) -> Result<()> {
        let families = Vec::from_iter(registry::families().into_iter().map(|f| (f.name, f.axes)));
        let overrides = Overrides::parse(overrides, &families)
            .map_err(|bad| Error::invalid(bad.to_string()))?;
        self.planner().revise(|context| context.overrides = overrides.clone());
        Ok(())
    }

    /// Opens a new queue on the named device, or with no name on the best one.
    pub(crate) fn open_named(name: Option<&str>) -> Result<Self> {
        Self::new(Queue::open(name.map(str::parse::<Name>).transpose()?)?)
    }

    pub(crate) fn new(queue: Queue) -> Result<Self> {
        room::require_headroom()?;
        let frozen = var_os("LATITE_FREEZE").filter(|value| !value.is_empty());
        let records = if frozen.is_some() { TuningContext::default() } else { context::stored() };
        let device = Self::with_context(queue, TuningContext { prelude: PRELUDE, ..records });
        if let Some(value) = frozen {
            let file = (value != "model").then(|| Path::new(&value));
            during("LATITE_FREEZE", || device.freeze(file))?;
        }
        if let Some(start) = during("LATITE_START", start_in_environment)? {
            device.planner().revise(|context| context.start = start);
        }
        let overrides = std::env::var("LATITE_SET").unwrap_or_default();
        during("LATITE_SET", || device.set_parameters(&overrides))?;
        Ok(device)
    }
}

fn start_in_environment() -> Result<Option<Start>> {
    let Some(value) = var_os("LATITE_START").filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    let start = value.to_str().and_then(|text| match text.trim() {
        "model" => Some(Start::Model),
        text => text.strip_prefix("random:")?.parse().ok().map(Start::Random),
    });
    start
        .map(Some)
        .ok_or_else(|| Error::invalid(format!("{value:?} is not like random:7 or model")))
}

/// Opens a new queue on the device that [`Device::best`] would choose.
pub fn open_best() -> Result<Device> {
    Device::open_named(name_in_environment().as_deref())
}

/// A device on this queue, with the environment's settings.
pub fn device_on(queue: Queue) -> Result<Device> {
    if queue.is_dry() {
        return Err(Error::invalid("a dry queue has no memory to work in"));
    }
    Device::new(queue)
}

/// A dry device that stands for a CUDA card of this architecture, and compiles for it with no driver.
///
/// It takes the name of a card of that architecture that the user has records for, so that they apply.
///
/// # Safety
/// As for [`Device::dry`].
pub unsafe fn open_offline(architecture: &str) -> Result<Device> {
    let context = Device::cpu()?.planner().context();
    let mut cards = context.user.records().map(|record| &record.device);
    let tuned = cards.find(|card| card.backend == "cuda" && card.architecture == architecture);
    Device::new(Queue::offline(architecture, tuned.map(|card| card.model.as_str()))?)
}

/// Opens a new queue on a CUDA card, for which OpenCL never stands in.
pub fn open_cuda(index: usize) -> Result<Device> {
    Device::new(Queue::open_cuda(index)?)
}

/// A device on a [transient](Queue::on_transient_stream) CUDA stream of this device's card. The two
/// share their parameters.
///
/// # Safety
/// Whenever the result is used, `stream` is a `CUstream` of the card's primary context.
pub unsafe fn on_transient_stream(
    device: &Device,
    stream: *mut c_void,
    lender: Option<Arc<dyn Lender>>,
) -> Device {
    // SAFETY: the caller vouches for the stream.
    device.on(unsafe { device.queue().on_transient_stream(stream, lender) })
}

/// The name of a device, if one is given, and the variables that opening it reads.
type Settings = (Option<String>, [Option<OsString>; 4]);

/// The open device that has this name and the environment's present settings, or else a new one.
///
/// The list holds no device open, so nothing is left to release after the drivers have shut down at
/// exit. It takes no lock, which a fork could leave held.
fn shared(name: Option<String>) -> Result<Device> {
    static SHARED: LazyLock<ArcSwap<Vec<(Settings, WeakDevice)>>> = LazyLock::new(ArcSwap::default);
    let settings =
        (name, ["LATITE_SET", "LATITE_FREEZE", "LATITE_START", "LATITE_HOME"].map(var_os));
    // A device that is lost, or that belongs to the parent of a fork, is replaced.
    let usable = |weak: &WeakDevice| weak.upgrade().filter(|d| d.queue().check_usable().is_ok());
    let find = |list: &[(Settings, WeakDevice)]| {
        list.iter().filter(|(own, _)| *own == settings).find_map(|(_, device)| usable(device))
    };
    if let Some(device) = find(&SHARED.load()) {
        return Ok(device);
    }
    let opened = Device::open_named(settings.0.as_deref())?;
    let mut device = opened.clone();
    SHARED.rcu(|list| {
        // Another thread may have opened one in the meantime.
        device = find(list).unwrap_or_else(|| opened.clone());
        let others = list.iter().filter(|(own, _)| *own != settings).cloned();
        Vec::from_iter(others.chain([(settings.clone(), device.downgrade())]))
    });
    Ok(device)
}
