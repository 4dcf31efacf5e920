//! The process's settings and devices, each read or opened by the first call that needs it.
//!
//! Nothing here takes a lock, which a fork could leave held, or is ever dropped, since an exit handler
//! may still call.

use std::sync::atomic::{AtomicBool, Ordering};

use latite::{Device, DeviceKind, Result, ScalarType};
use once_cell::race::OnceBox;

/// BLAS and LAPACK each have their own choice of a device.
#[derive(Clone, Copy, PartialEq)]
pub enum Layer {
    Blas,
    Lapack,
}

/// What the environment asks for.
pub struct Settings {
    /// For each layer, the device that the environment names, which then gets every call.
    forced: [Option<String>; 2],
    pub is_verbose: bool,
    pub is_tracing: bool,
    /// Whether the program's own library is ignored.
    pub is_standalone: bool,
    /// Whether `LATITE_SET` may have moved the cross-over.
    pub has_overrides: bool,
}

pub fn settings() -> &'static Settings {
    static SETTINGS: OnceBox<Settings> = OnceBox::new();
    let variable = |name| {
        let value = std::env::var_os(name)?.to_string_lossy().trim().to_ascii_lowercase();
        (!value.is_empty()).then_some(value)
    };
    SETTINGS.get_or_init(|| {
        let for_all = variable("LATITE_DEVICE");
        Box::new(Settings {
            forced: [variable("LATITE_BLAS_DEVICE").or_else(|| for_all.clone()), for_all],
            is_verbose: variable("LATITE_VERBOSE").is_some(),
            is_tracing: variable("LATITE_TRACE").is_some(),
            is_standalone: variable("LATITE_STANDALONE").is_some(),
            has_overrides: variable("LATITE_SET").is_some(),
        })
    })
}

/// The `cpu` device. Opening it reads the tuning database.
pub fn cpu() -> Result<&'static Device> {
    static CPU: OnceBox<Result<Device>> = OnceBox::new();
    CPU.get_or_init(|| Box::new(Device::cpu())).as_ref().map_err(Clone::clone)
}

impl Layer {
    pub fn forced(self) -> Option<&'static str> {
        settings().forced[self as usize].as_deref()
    }

    pub fn is_forced_to_cpu(self) -> bool {
        matches!(self.forced(), Some("cpu" | "cpu:0"))
    }

    /// The GPU that computes in this type, or the device that the environment names. There is none
    /// once the process is ending, since its driver may have gone.
    pub fn accelerator(self, scalar: ScalarType) -> Result<Option<&'static Device>> {
        static IS_ENDING: AtomicBool = AtomicBool::new(false);
        extern "C" fn note_the_end() {
            IS_ENDING.store(true, Ordering::Relaxed);
        }
        if self.is_forced_to_cpu() || IS_ENDING.load(Ordering::Relaxed) {
            return Ok(None);
        }
        let opened = self.slot().get_or_init(|| {
            let opened = self.forced().map_or_else(Device::best, Device::open);
            // Handlers run last first, so this one comes before those of the driver.
            // SAFETY: it only sets a flag.
            unsafe { libc::atexit(note_the_end) };
            Box::new(opened)
        });
        Ok(Some(opened.as_ref().map_err(Clone::clone)?).filter(|own| self.can_use(own, scalar)))
    }

    /// Whether [`Self::accelerator`] has looked, and found nothing for this type.
    pub fn is_known_to_lack(self, scalar: ScalarType) -> bool {
        let is_usable = |own: &Result<_>| own.as_ref().is_ok_and(|own| self.can_use(own, scalar));
        self.slot().get().is_some_and(|opened| !is_usable(opened))
    }

    /// A named device that lacks the type is tried, so that its failure is reported.
    fn can_use(self, device: &Device, scalar: ScalarType) -> bool {
        device.kind() != DeviceKind::Cpu && (device.supports(scalar) || self.forced().is_some())
    }

    /// Layers that want the same device share its queue and its pool.
    fn slot(self) -> &'static OnceBox<Result<Device>> {
        static ACCELERATORS: [OnceBox<Result<Device>>; 2] = [const { OnceBox::new() }; 2];
        &ACCELERATORS[if self.forced() == Self::Blas.forced() { 0 } else { self as usize }]
    }
}
