//! What kernels and cost models need to know about a device.

use crate::{Kind, Name};

/// A device's identity and limits.
#[derive(Clone, Debug, PartialEq)]
pub struct Info {
    /// The name that opens the device.
    pub name: Name,
    /// The product, as its driver spells it.
    pub model: String,
    /// The device's maker.
    pub vendor: String,
    /// The instruction set, such as `sm_90`, or empty. It labels tuning records, and kernels never test it.
    pub architecture: String,
    /// The versions of the driver and the compiler.
    pub driver: String,
    /// Identifies the card across back ends.
    pub uuid: Option<[u8; 16]>,
    /// Whether the device is a GPU. An OpenCL device may be the host's processor.
    pub is_gpu: bool,
    /// Whether the driver may kill a kernel that runs for seconds.
    pub may_have_watchdog: bool,
    /// Whether barriers make compiling slow, as they do for a CPU. A simulation does not change this.
    pub compiles_slowly: bool,
    /// Whether the device computes in `f64`.
    pub has_f64: bool,
    /// Whether `f64` runs at half the rate of `f32` or better, and not at a sixty-fourth.
    pub has_fast_f64: bool,
    /// What the device's kernels may use beyond OpenCL 1.2.
    pub features: Features,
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
    /// The size of the device's memory.
    pub memory_bytes: u64,
    /// The largest single buffer.
    pub largest_allocation: u64,
}

/// What a device's kernels may use. Kernels and cost models ask for these, and never for a vendor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Features {
    /// The threads of a warp or subgroup, which exchange values without local memory. It is 1 where
    /// kernels have no such exchange.
    pub warp_size: usize,
    /// The threads that the hardware schedules together, and that share a matrix instruction.
    pub simd_width: usize,
    /// The 32-bit registers of a compute unit.
    pub unit_registers: usize,
    /// The most registers that one thread may have.
    pub thread_registers: usize,
    /// Whether a launch gives the size of local memory, which a kernel otherwise declares.
    pub sizes_local_memory: bool,
    /// Whether a kernel can follow an address that it reads from memory.
    pub follows_addresses: bool,
    /// Whether a work-group may wait for one that started before it.
    pub has_chained_launches: bool,
    /// Whether a launch can run all its work-groups at once, so that each may wait for any other.
    pub has_cooperative_launches: bool,
    /// The most work-groups in a cluster, which write into one another's local memory.
    pub max_cluster_size: usize,
    /// Whether a second stream can run its kernels ahead of the first one's.
    pub has_priority_streams: bool,
    /// The rows of the tallest `f64` matrix instruction, or 0 if there is none. Its rate follows
    /// [`Info::has_fast_f64`].
    pub f64_mma_rows: usize,
    /// Whether a warp has a matrix instruction for 16-bit types.
    pub has_half_mma: bool,
    /// Whether four warps share an asynchronous matrix instruction for 16-bit types.
    pub has_warpgroup_mma: bool,
    /// Whether clusters and matrix instructions are only emulated, for tests.
    pub are_emulated: bool,
}

impl Features {
    /// What OpenCL 1.2 promises. It tells neither widths nor registers, so these are a typical GPU's.
    pub(crate) const PORTABLE: Self = Self {
        warp_size: 1,
        simd_width: 32,
        unit_registers: 65_536,
        thread_registers: 255,
        sizes_local_memory: false,
        follows_addresses: false,
        has_chained_launches: false,
        has_cooperative_launches: false,
        max_cluster_size: 1,
        has_priority_streams: false,
        f64_mma_rows: 0,
        has_half_mma: false,
        has_warpgroup_mma: false,
        are_emulated: false,
    };

    /// The features of a CUDA card with this compute capability: 90 for `sm_90`.
    pub(crate) fn of_cuda(capability: u32) -> Self {
        // Volta brought acquire and release, and threads that wait while others of their warp go on.
        let can_wait = capability >= 70;
        Self {
            warp_size: 32,
            simd_width: 32,
            unit_registers: 65_536,
            thread_registers: 255,
            sizes_local_memory: true,
            follows_addresses: true,
            has_chained_launches: can_wait,
            has_cooperative_launches: can_wait,
            max_cluster_size: if capability >= 90 { 16 } else { 1 },
            has_priority_streams: true,
            f64_mma_rows: match capability {
                ..80 => 0,
                80..90 => 8,
                90.. => 16,
            },
            has_half_mma: capability >= 80,
            has_warpgroup_mma: capability == 90,
            are_emulated: false,
        }
    }

    /// As much of `sm_90` as the OpenCL headers emulate.
    #[cfg(feature = "testing")]
    pub(crate) fn emulating_hopper() -> Self {
        Self {
            warp_size: 1,
            sizes_local_memory: false,
            follows_addresses: false,
            has_cooperative_launches: false,
            has_priority_streams: false,
            are_emulated: true,
            ..Self::of_cuda(90)
        }
    }

    /// The registers that each thread gets when this many share a compute unit.
    pub fn register_budget(&self, threads: usize) -> usize {
        self.thread_registers.min(self.unit_registers / threads)
    }
}

impl Info {
    /// Whether the device is `cpu`, which runs Rust code and no kernels.
    pub fn is_host(&self) -> bool {
        self.name.kind == Kind::Cpu
    }

    /// A made-up CUDA card, for planning and compiling kernels with no driver.
    pub fn imaginary_cuda(capability: u32) -> Self {
        let is_for_data_centres = matches!(capability, 80 | 90 | 100);
        Self {
            name: Name { kind: Kind::Cuda, index: 0 },
            model: format!("imaginary sm_{capability}"),
            vendor: "NVIDIA".into(),
            architecture: format!("sm_{capability}"),
            driver: "none".into(),
            uuid: None,
            is_gpu: true,
            may_have_watchdog: !is_for_data_centres,
            compiles_slowly: false,
            has_f64: true,
            has_fast_f64: is_for_data_centres,
            features: Features::of_cuda(capability),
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
