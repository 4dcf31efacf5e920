//! The process's devices, each opened by the first call that needs it.
//!
//! Nothing here takes a lock, which a fork could leave held, or is ever dropped, since an exit handler
//! may still call.

use std::sync::atomic::{AtomicBool, Ordering};

use latite::{Device, DeviceKind, Result};
use once_cell::race::OnceBox;

use crate::report;

/// Each has its own choice of a device.
#[derive(Clone, Copy, PartialEq)]
pub enum Layer {
    Blas,
    Lapack,
}

pub struct Host {
    pub cpu: Result<Device>,
    /// For each layer, the device that the environment names, which then gets every call.
    forced: [Option<String>; 2],
    pub is_verbose: bool,
}

pub fn host() -> &'static Host {
    static HOST: OnceBox<Host> = OnceBox::new();
    let variable = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
    HOST.get_or_init(|| {
        let for_all = variable("LATITE_DEVICE");
        Box::new(Host {
            cpu: Device::cpu(),
            forced: [variable("LATITE_BLAS_DEVICE").or_else(|| for_all.clone()), for_all],
            is_verbose: variable("LATITE_VERBOSE").is_some(),
        })
    })
}

impl Host {
    pub fn forced(&self, layer: Layer) -> Option<&str> {
        self.forced[layer as usize].as_deref()
    }

    /// `None` if there is none, or if the process is ending and its driver may have gone.
    pub fn accelerator(&self, layer: Layer) -> Option<&'static Device> {
        static ACCELERATORS: [OnceBox<Option<Device>>; 2] = [const { OnceBox::new() }; 2];
        static IS_ENDING: AtomicBool = AtomicBool::new(false);
        extern "C" fn note_the_end() {
            IS_ENDING.store(true, Ordering::Relaxed);
        }
        let open = || {
            let opened = self.forced(layer).map_or_else(Device::best, Device::open);
            // Handlers run last first, so this one comes before those of the driver.
            // SAFETY: it only sets a flag.
            unsafe { libc::atexit(note_the_end) };
            opened.inspect_err(report::fall_back).ok().filter(|own| own.kind() != DeviceKind::Cpu)
        };
        if IS_ENDING.load(Ordering::Relaxed) {
            return None;
        }
        // Layers that want the same device share its queue and its pool.
        let slot = if self.forced[0] == self.forced[1] { 0 } else { layer as usize };
        ACCELERATORS[slot].get_or_init(|| Box::new(open())).as_ref()
    }
}
