//! The devices that tests run on.

use std::env;
use std::path::Path;
use std::sync::{LazyLock, Once};

use latite::{Device, DeviceKind, ScalarType};
use latite_core::open::device_on;
use latite_device::Queue;

/// Keeps the tests out of the user's own cache. It comes before anything opens a device.
///
/// Unless a test asks for it, no kernel is stored: PoCL would compile each a second time to give its
/// binary, and has a cache of its own.
pub fn isolate() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("home");
        for (name, value) in [("LATITE_HOME", home), ("LATITE_SIMULATE", "uncached".into())] {
            if env::var_os(name).is_none() {
                // SAFETY: no driver is loaded yet, so only Rust reads the environment, under its lock.
                unsafe { env::set_var(name, value) };
            }
        }
    });
}

/// The device that `LATITE_DEVICE` names, else all.
pub fn device_names() -> &'static [String] {
    static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
        isolate();
        for (kind, variable) in
            [("cuda", "LATITE_REQUIRE_CUDA"), ("opencl", "LATITE_REQUIRE_OPENCL")]
        {
            let is_found = || Device::names().iter().any(|name| name.starts_with(kind));
            assert!(env::var_os(variable).is_none() || is_found(), "there is no {kind} device");
        }
        env::var("LATITE_DEVICE").map_or_else(|_| Device::names(), |name| vec![name])
    });
    &NAMES
}

/// A new queue on each device.
pub fn devices() -> impl Iterator<Item = Device> {
    device_names().iter().map(|name| Device::open(name).unwrap())
}

/// The devices that run kernels.
pub fn accelerators() -> impl Iterator<Item = Device> {
    devices().filter(|device| device.kind() != DeviceKind::Cpu)
}

pub fn cpu() -> Device {
    isolate();
    Device::cpu().unwrap()
}

/// The options of `LATITE_SIMULATE`, and `more`.
pub fn simulation(more: &str) -> String {
    isolate();
    format!("{},{more}", env::var("LATITE_SIMULATE").unwrap())
}

/// The options of `LATITE_SIMULATE`, for a process that is to fill the kernel cache.
pub fn caching_simulation() -> String {
    simulation("").replace("uncached", "")
}

/// Another queue on the same card, which simulates `more` as well as the environment's options.
pub fn simulated(device: &Device, more: &str) -> Device {
    open_simulated(&device.name(), more)
}

fn open_simulated(name: &str, more: &str) -> Device {
    let options = simulation(more);
    device_on(Queue::simulated(name.parse().unwrap(), &options).unwrap()).unwrap()
}

/// Whether plain `cargo test` leaves out this type on this device. Each type needs kernels of its
/// own, and OpenCL's compilers take a second or more for each.
pub fn is_long(name: &str, scalar: ScalarType) -> bool {
    name.starts_with("opencl") && scalar != ScalarType::F32
}

/// A queue for tests in one type. The long cases that need no `f64` run on a simulated laptop, which
/// covers its limits with no further kernels.
pub fn open_for(name: &str, scalar: ScalarType, more: &str) -> Device {
    let laptop = if is_long(name, scalar) && !scalar.is_double() { "laptop" } else { "" };
    open_simulated(name, &format!("{laptop},{more}"))
}
