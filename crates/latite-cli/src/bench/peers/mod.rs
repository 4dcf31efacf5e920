//! Other libraries, loaded by name at run time. Each works on Latite's own buffers and queue.

mod batch;
mod call;
mod clblast;
mod cublas;
mod cusolver;
mod magma;
mod openblas;
mod sequence;

use std::collections::HashSet;
use std::error::Error;
use std::ffi::{OsStr, c_int, c_void};

use latite_harness::workload::{Instance, Operands};

use call::Call;
use sequence::Sequence;

/// Enqueues a peer's routine once.
pub type Runner<'a> = Box<dyn FnMut() -> Outcome + 'a>;

/// Which library ran, and how.
#[derive(Clone)]
pub struct Label {
    pub name: String,
    /// The library's version, if it tells that.
    pub version: Option<String>,
    /// The mode that the library was put in, if it is timed in more than its default one.
    pub mode: Option<&'static str>,
}

impl Label {
    fn new(name: impl Into<String>, version: Option<String>) -> Self {
        Self { name: name.into(), version, mode: None }
    }
}

pub trait Peer {
    fn label(&self) -> Label;

    fn takes(&self, scalar: ScalarType) -> bool {
        !scalar.is_half()
    }

    /// Allocates what the call needs. `None` if this library has no such routine.
    fn prepare(&self, call: Call) -> Outcome<Option<Runner<'_>>>;

    /// Like [`Self::prepare`], for the calls of BLAS that do a fused kernel's work.
    fn prepare_sequence(&self, _: Sequence) -> Outcome<Option<Runner<'_>>> {
        Ok(None)
    }
}

/// A peer that is ready to run one workload.
pub struct ReadyPeer<'a> {
    pub label: Label,
    pub run: Runner<'a>,
}

/// The peers for this device that are installed.
pub fn load(device: &Device, magma: Option<&Path>) -> Vec<Box<dyn Peer>> {
    type Loader<'a> = &'a dyn Fn(&Device) -> Outcome<Box<dyn Peer>>;
    let loaders: &[Loader] = match device.kind() {
        DeviceKind::Cuda => {
            &[&cublas::load, &cusolver::load, &cusolver::load_non_deterministic, &|device| {
                magma::load(device, magma)
            }]
        }
        DeviceKind::OpenCl => &[&clblast::load],
        _ => &[&openblas::load],
    };
    let loaded = loaders.iter().map(|load| in_context(device, || load(device)));
    // Both of cuSOLVER's modes may be absent for one reason.
    let mut warned = HashSet::new();
    let mut warn = |absence: &Failure| {
        if warned.insert(absence.message().to_owned()) {
            tracing::warn!("{}", absence.message());
        }
    };
    loaded.filter_map(|peer| peer.inspect_err(&mut warn).ok()).collect()
}

/// The peers that have this routine, each run once and found to compute the same thing as we do.
pub fn prepare<'a>(
    peers: &'a [Box<dyn Peer>],
    device: &Device,
    workload: &Workload,
    instance: &mut Instance,
) -> Outcome<Vec<ReadyPeer<'a>>> {
    let mut ready_peers = Vec::new();
    for peer in peers.iter().filter(|peer| peer.takes(workload.scalar())) {
        let runner = in_context(device, || match instance.operands() {
            Operands::Matrices(own) => {
                Call::new(workload, own)?.map_or(Ok(None), |call| peer.prepare(call))
            }
            Operands::Vectors(own) => {
                Sequence::new(workload, own).map_or(Ok(None), |calls| peer.prepare_sequence(calls))
            }
        })?;
        let Some(mut run) = runner else { continue };
        instance.restore_all()?;
        in_context(device, &mut run)?;
        if can_be_judged(workload) && instance.residual_of_peer()? >= ACCURACY_LIMIT {
            tracing::warn!("{} is left out: its result for {workload} is wrong", peer.label().name);
            continue;
        }
        ready_peers.push(ReadyPeer { label: peer.label(), run });
    }
    Ok(ready_peers)
}

/// Whether the oracle can read a peer's result. It cannot where that includes pivots, taus or sums,
/// which a peer keeps in its own buffers.
fn can_be_judged(workload: &Workload) -> bool {
    match workload.routine() {
        "getrf" | "geqrf" | "dot" | "nrm2" | "gehrd" | "sytrd" | "gebrd" => false,
        // cuSOLVER's batched Jacobi stops short of our limit on some tiny matrices.
        "gesdd" => workload.batch_count() == 1,
        _ => true,
    }
}

/// NVIDIA's libraries work in the thread's current context, which is ours while the queue is timing.
fn in_context<T>(device: &Device, mut work: impl FnMut() -> Outcome<T>) -> Outcome<T> {
    let mut result = None;
    device.queue().time(|| work().map(|value| result = Some(value)))?;
    result.ok_or_else(|| Failure::at_work("the device ran nothing"))
}

/// A shared library. It is never unloaded, since its threads and handles may outlive us.
#[derive(Clone, Copy)]
struct Library {
    peer: &'static str,
    symbols: &'static libloading::Library,
}

impl Library {
    fn open(peer: &'static str, files: &[impl AsRef<OsStr>]) -> Outcome<Self> {
        let mut tried = Vec::new();
        for file in files {
            // SAFETY: files of these names are the peer's, whose start-up code is sound.
            match unsafe { libloading::Library::new(file.as_ref()) } {
                Ok(library) => return Ok(Self { peer, symbols: Box::leak(Box::new(library)) }),
                // The loader's own words name the file, or a library that it lacks.
                Err(error) => tried.push(error.source().unwrap_or(&error).to_string()),
            }
        }
        Err(Failure::at_work(format!("cannot load {peer}: {}", tried.join("; "))))
    }

    fn require_success(self, status: c_int) -> Outcome {
        let failure = || Failure::at_work(format!("{} failed with status {status}", self.peer));
        if status == 0 { Ok(()) } else { Err(failure()) }
    }

    /// # Safety
    /// `F` is the function's type.
    unsafe fn function<F: Copy>(self, name: &str) -> Outcome<F> {
        // SAFETY: the caller vouches for the type, and the library stays loaded.
        let symbol = unsafe { self.symbols.get::<F>(name) };
        Ok(*symbol.map_err(|error| Failure::at_work(format!("a peer lacks {name}: {error}")))?)
    }
}

/// Calls a library's function, whose parameters have the types of the arguments given.
///
/// With `=> Type` this is the function's result. Without it, the result is a status, and this is an
/// [`Outcome`] that fails unless that is 0.
macro_rules! invoke {
    (@infer $argument:expr) => { _ };
    ($library:expr, $name:expr => $result:ty $(, $argument:expr)* $(,)?) => {
        $library
            .function::<unsafe extern "C" fn($(invoke!(@infer $argument)),*) -> $result>($name)?($($argument),*)
    };
    ($library:expr, $name:expr; $($argument:expr),* $(,)?) => {
        $library.require_success(invoke!($library, $name => c_int $(, $argument)*))
    };
}
use crate::prelude::*;
use invoke;

/// One of NVIDIA's libraries, with a handle that enqueues on the device's stream.
struct Nvidia {
    library: Library,
    handle: *mut c_void,
    device: Device,
}

impl Nvidia {
    /// Takes the names of the functions that create a handle and that set its stream.
    fn new(library: Library, [create, set_stream]: [&str; 2], device: &Device) -> Outcome<Self> {
        let mut handle: *mut c_void = std::ptr::null_mut();
        // SAFETY: these are the parameters in each library's header, and the stream outlives the benchmark.
        unsafe {
            invoke!(library, create; &raw mut handle)?;
            invoke!(library, set_stream; handle, device.raw_queue())?;
        }
        Ok(Self { library, handle, device: device.clone() })
    }

    /// The library's version, from its function such as `cublasGetProperty`.
    fn version(&self, get_property: &str) -> Outcome<String> {
        let mut parts = [0; 3];
        for (property, part) in (0 as c_int..).zip(&mut parts) {
            // SAFETY: it takes a `libraryPropertyType`, which numbers the three parts, and an `int *`.
            unsafe { invoke!(self.library, get_property; property, &raw mut *part) }?;
        }
        Ok(dotted(parts))
    }
}

fn dotted([major, minor, patch]: [c_int; 3]) -> String {
    format!("{major}.{minor}.{patch}")
}
