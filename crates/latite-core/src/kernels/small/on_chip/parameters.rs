//! The family's parameters.

pub use crate::kernels::small::problem::Key;

latite_tune::parameters! {
    pub struct Parameters {
        /// Whether the family is used. Over the keys, this is the cross-over to the blocked
        /// algorithms.
        enabled: bool = [false, true],
        /// Whether the batch is worth a kernel for its exact size.
        exact: bool = [false, true] if Self::is_enabled,
        /// The rows of the grid of threads that share a matrix. A grid within one warp needs no
        /// barrier.
        thread_rows: usize = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512] if Self::is_enabled,
        /// The columns of the grid of threads that share a matrix.
        thread_cols: usize = [1, 2, 4, 8, 16, 32, 64] if Self::is_enabled,
        threads: usize = [32, 64, 128, 256, 512, 1024] if Self::is_enabled,
        /// The most right-hand sides that a matrix's threads take.
        columns: usize = [8, 16, 32, 64, 128] if Self::is_enabled,
        /// The registers that a thread gets beside its tiles. Fewer let more threads be resident.
        spare_registers: usize = [16, 32, 48, 64] if Self::is_enabled,
        /// The runs of steps that share one copy of the code. More compile sooner, and do some
        /// needless work.
        roll: usize = [1, 2, 4, 8] if Self::is_enabled,
    }
}

impl Parameters {
    fn is_enabled(&self) -> bool {
        self.enabled
    }
}
