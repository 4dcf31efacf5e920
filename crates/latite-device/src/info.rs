//! What kernels and cost models need to know about a device.

use crate::{Kind, Name};

/// A device's identity and limits.
#[derive(Clone, Debug, PartialEq)]
pub struct Info {
    /// The name that opens it.
    pub name: Name,
    /// The product, as its driver spells it.
    pub model: String,
    /// Its maker.
    pub vendor: String,
    /// The versions of the driver and the compiler.
    pub driver: String,
    /// Identifies the card across back ends.
    pub uuid: Option<[u8; 16]>,
    /// Whether it is a GPU. An OpenCL device may be the host's processor.
    pub is_gpu: bool,
    /// Whether the driver may kill a kernel that runs for seconds.
    pub may_have_watchdog: bool,
    /// Whether each barrier costs its compiler dearly, as a processor's does. No pose changes it.
    pub compiles_slowly: bool,
    /// Whether it computes in `f64`.
    pub has_f64: bool,
    /// Whether `f64` runs at half the rate of `f32` or better, and not at a sixty-fourth.
    pub has_fast_f64: bool,
    /// The CUDA instruction set that kernels may use: 90 for `sm_90`, and 0 for none.
    pub capability: u32,
    /// Multiprocessors, or the threads of the host.
    pub compute_units: usize,
    /// The highest clock rate.
    pub clock_hertz: f64,
    /// The most threads in a work-group.
    pub group_threads: usize,
    /// The most local memory that a kernel may declare.
    pub local_bytes: usize,
    /// The most local memory that a kernel may ask for at launch.
    pub dynamic_local_bytes: usize,
    /// All of its memory.
    pub memory_bytes: u64,
    /// The largest single buffer.
    pub largest_allocation: u64,
}

impl Info {
    /// A made-up CUDA card, for planning and compiling kernels with no driver.
    pub fn imaginary_cuda(capability: u32) -> Self {
        let is_for_data_centres = matches!(capability, 80 | 90 | 100);
        Self {
            name: Name { kind: Kind::Cuda, index: 0 },
            model: format!("imaginary sm_{capability}"),
            vendor: "NVIDIA".into(),
            driver: "none".into(),
            uuid: None,
            is_gpu: true,
            may_have_watchdog: !is_for_data_centres,
            compiles_slowly: false,
            has_f64: true,
            has_fast_f64: is_for_data_centres,
            capability,
            compute_units: if is_for_data_centres { 132 } else { 48 },
            clock_hertz: 1.98e9,
            group_threads: 1024,
            local_bytes: 48 << 10,
            dynamic_local_bytes: match capability {
                ..80 => 64 << 10,
                80 => 163 << 10,
                90 | 100 => 227 << 10,
                _ => 99 << 10,
            },
            memory_bytes: 80 << 30,
            largest_allocation: 80 << 30,
        }
    }
}
