//! The work-groups of `steqr`, which hold small matrices in local memory with a thread for each row.
//!
//! The kernel takes the size at run time, and a work-group takes as many matrices as it has room
//! for. So one kernel serves many sizes, and no size leaves most of its threads idle.

use crate::kernels::common::*;

/// The sizes of local memory. Each leaves a whole number of work-groups on a multiprocessor of some
/// card.
const KIBIBYTES: [usize; 10] = [4, 8, 16, 24, 31, 36, 47, 72, 98, 224];
const THREADS: [usize; 5] = [16, 32, 64, 128, 256];
/// The threads at which a work-group's fixed costs stop mattering.
const ENOUGH_THREADS: usize = 128;

latite_tune::parameters! {
    /// The threads and the local memory of a work-group.
    pub struct GroupSize {
        threads: usize = THREADS,
        /// The work-group's local memory.
        kibibytes: usize = KIBIBYTES,
    }
}

/// The threads and the elements of local memory that one matrix needs.
#[derive(Clone, Copy)]
pub struct Footprint {
    pub scalar: ScalarType,
    pub threads: usize,
    pub elements: usize,
}

impl GroupSize {
    fn elements(self, scalar: ScalarType) -> usize {
        (self.kibibytes << 10) / scalar.size()
    }

    fn capacity(self, matrix: Footprint) -> usize {
        (self.threads / matrix.threads).min(self.elements(matrix.scalar) / matrix.elements)
    }

    /// The matrices that a work-group takes. A small batch is spread over the whole device.
    pub fn matrices(self, matrix: Footprint, count: usize, device: &Info) -> usize {
        self.capacity(matrix).min(count.div_ceil(device.compute_units))
    }

    /// Checks that a matrix fits, beside the `other_bytes` of local memory that the kernel
    /// declares.
    pub fn check(self, matrix: Footprint, other_bytes: usize, device: &Info) -> Constraint {
        require(self.capacity(matrix) > 0, "a matrix must fit in a work-group")?;
        let bytes = (self.kibibytes << 10) + other_bytes;
        require(bytes <= device.dynamic_local_bytes, "a work-group needs too much local memory")?;
        require_group_fits(device, self.threads, 0)
    }

    /// For each number of threads, the smallest local memory that keeps them busy, and then each
    /// smaller one.
    pub fn model(matrix: Footprint, device: &Info) -> Vec<Self> {
        let fewer = THREADS.into_iter().rev().filter(|threads| *threads < ENOUGH_THREADS);
        let all_threads =
            THREADS.into_iter().filter(|threads| *threads >= ENOUGH_THREADS).chain(fewer);
        let sizes = |threads: usize| {
            let sizes = KIBIBYTES.map(|kibibytes| Self { threads, kibibytes });
            let suits = |size: &Self| {
                let is_ample = size.kibibytes >= 36 && size.capacity(matrix) > 0;
                // A slow compiler gets few different kernels.
                is_ample
                    || !device.compiles_slowly
                        && size.capacity(matrix) >= (threads / matrix.threads).max(1)
            };
            let best = sizes.iter().position(suits).unwrap_or(0);
            sizes.into_iter().take(best + 1).rev()
        };
        all_threads.flat_map(sizes).collect()
    }

    pub fn source(
        self,
        defines: Defines,
        scalar: ScalarType,
        entry: &'static str,
        files: &[&str],
    ) -> Source {
        let source = defines.with("LOCAL_ELEMENTS", self.elements(scalar)).source(entry, files);
        Source { dynamic_local_bytes: self.kibibytes << 10, ..source }
    }
}
