//! The process's devices, each opened by the first call that needs it.
//!
//! Nothing here takes a lock, which a fork could leave held, or is ever dropped, since an exit handler
//! may still call.

use std::sync::atomic::{AtomicBool, Ordering};

use latite::{Device, DeviceKind, Result};
use once_cell::race::OnceBox;

use crate::report;

pub struct Host {
    pub cpu: Result<Device>,
    /// The device that the environment names, which then gets every call.
    pub forced: Option<String>,
    pub is_verbose: bool,
}

pub fn host() -> &'static Host {
    static HOST: OnceBox<Host> = OnceBox::new();
    let variable = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
    HOST.get_or_init(|| {
        Box::new(Host {
            cpu: Device::cpu(),
            forced: variable("LATITE_BLAS_DEVICE").or_else(|| variable("LATITE_DEVICE")),
            is_verbose: variable("LATITE_VERBOSE").is_some(),
        })
    })
}

impl Host {
    /// `None` if there is none, or if the process is ending and its driver may have gone.
    pub fn accelerator(&self) -> Option<&'static Device> {
        static ACCELERATOR: OnceBox<Option<Device>> = OnceBox::new();
        static IS_ENDING: AtomicBool = AtomicBool::new(false);
        extern "C" fn note_the_end() {
            IS_ENDING.store(true, Ordering::Relaxed);
        }
        let open = || {
            let opened = self.forced.as_deref().map_or_else(Device::best, Device::open);
            // Handlers run last first, so this one comes before those of the driver.
            // SAFETY: it only sets a flag.
            unsafe { libc::atexit(note_the_end) };
            opened.inspect_err(report::fall_back).ok().filter(|own| own.kind() != DeviceKind::Cpu)
        };
        if IS_ENDING.load(Ordering::Relaxed) {
            None
        } else {
            ACCELERATOR.get_or_init(|| Box::new(open())).as_ref()
        }
    }
}
