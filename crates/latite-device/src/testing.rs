//! Emulates other devices and injects faults, so that tests reach what their machine lacks.
//!
//! Only dev-dependencies turn on the feature that compiles this. `docs/testing.md` has the options.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::card::{Card, Kernel};
use crate::driver::{Function, Stream};
use crate::layer::Layer;
use crate::{Error, Groups, Info, Kind, Result, Source};

/// A test's changes to one queue.
#[derive(Clone, Default)]
pub struct Simulation {
    /// An OpenCL device becomes a small GPU that has no `f64` and flushes denormals.
    laptop: bool,
    /// An OpenCL device accepts the variants for `sm_90`, with their primitives emulated.
    hopper: bool,
    checked: bool,
    /// No kernel is stored on disk.
    uncached: bool,
    /// The bytes of the device's memory.
    memory: Option<u64>,
    /// The device is lost after this many launches.
    lost_after: Option<u64>,
    /// This kernel has a syntax error.
    miscompile: Option<String>,
    /// This kernel will not launch.
    refuse: Option<String>,
    /// This one launch, counted from 0, is refused.
    refuse_launch: Option<u64>,
    /// On a processor, a kernel starts with this statement unless its work-groups have this size.
    injected: Option<(&'static str, u64)>,
    launches: Arc<AtomicU64>,
}

impl Simulation {
    /// Reads a comma-separated list of options.
    ///
    /// # Panics
    /// If an option is unknown, which is a mistake in a test.
    pub fn new(options: &str) -> Self {
        let mut own = Self::default();
        for option in options.split(',').map(str::trim).filter(|option| !option.is_empty()) {
            let (name, value) = option.split_once('=').unwrap_or((option, ""));
            let number = || value.parse().expect(option);
            match name {
                "laptop" => own.laptop = true,
                "hopper" => own.hopper = true,
                "checked" => own.checked = true,
                "uncached" => own.uncached = true,
                "memory" => own.memory = Some(number()),
                "lost-after" => own.lost_after = Some(number()),
                "miscompile" => own.miscompile = Some(value.into()),
                "refuse" => own.refuse = Some(value.into()),
                "refuse-launch" => own.refuse_launch = Some(number()),
                "hang" => {
                    own.injected = Some(("for (volatile int spins = 1; spins;) {}", number()))
                }
                "crash" => own.injected = Some(("*(volatile __global int*)8 = 0;", number())),
                "skip" => own.injected = Some(("return;", number())),
                _ => panic!("{option:?} cannot be simulated"),
            }
        }
        own
    }
}

impl Layer for Simulation {
    fn info(&self, mut info: Info) -> Info {
        if self.laptop && info.name.kind == Kind::OpenCl {
            info.model += ", simulating a laptop's GPU";
            info.is_gpu = true;
            info.may_have_watchdog = true;
            info.has_f64 = false;
            info.has_fast_f64 = false;
            info.group_threads = info.group_threads.min(256);
            info.local_bytes = info.local_bytes.min(32 << 10);
            info.dynamic_local_bytes = info.local_bytes;
            info.largest_allocation = info.largest_allocation.min(128 << 20);
        }
        if self.hopper && info.name.kind == Kind::OpenCl {
            info.model += ", simulating sm_90";
            info.is_gpu = true;
            info.has_fast_f64 = info.has_f64;
            info.features = crate::Features::emulating_hopper();
        }
        if let Some(bytes) = self.memory {
            info.memory_bytes = info.memory_bytes.min(bytes);
        }
        info
    }

    fn checks_memory(&self) -> bool {
        self.checked
    }

    fn kernel(&self, card: &Card, mut source: Source, on_miss: &dyn Fn()) -> Result<Kernel> {
        source.flushes_denormals |= self.laptop && card.info.name.kind == Kind::OpenCl;
        if let Some((statement, spared)) = self.injected
            && !card.info.is_gpu
            && spared != source.threads as u64
            && let Some(name) = source.text.rfind(&format!(" {}(", source.entry))
            && let Some(brace) = source.text[name..].find('{')
        {
            source.text.insert_str(name + brace + 1, statement);
        }
        if self.miscompile.as_deref() == Some(source.entry) {
            source.text += "\n#error injected fault\n";
        }
        let kernel = card.kernel(&source, !self.uncached, on_miss)?;
        let function = Arc::new(Faulty {
            entry: source.entry,
            kernel: kernel.clone(),
            simulation: self.clone(),
        });
        Ok(Kernel { function, ..kernel })
    }
}

/// A kernel whose launches fail when the simulation says so.
struct Faulty {
    entry: &'static str,
    kernel: Kernel,
    simulation: Simulation,
}

impl Function for Faulty {
    unsafe fn launch(&self, stream: Stream, groups: Groups, arguments: &[&[u8]]) -> Result<()> {
        let Self { entry, kernel, simulation } = self;
        let earlier = simulation.launches.fetch_add(1, Ordering::Relaxed);
        if simulation.lost_after.is_some_and(|limit| earlier >= limit) {
            return Err(Error::Lost("injected fault".into()));
        }
        if simulation.refuse.as_deref() == Some(entry) || simulation.refuse_launch == Some(earlier)
        {
            return Err(Error::Rejected { kernel: entry, reason: "injected fault".into() });
        }
        // SAFETY: the caller vouches for the kernel and its arguments.
        unsafe { kernel.function.launch(stream, groups, arguments) }
    }
}
