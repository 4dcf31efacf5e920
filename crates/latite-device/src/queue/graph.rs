//! A call's launches as a CUDA graph, which repeats them on other memory at a fraction of their cost.
//!
//! On an H100's host a launch takes 3.5 µs. A whole graph takes 1.7, and 0.7 more for each launch
//! whose memory has moved.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytemuck::bytes_of;

use super::recorder::{ALIGNMENT, Recorder, Recording, SCRATCH, stand_in};
use super::{Origin, Queue};
use crate::driver::Executable;
use crate::{Error, Groups, Kind, Memory, Result, Source};

/// The card idles while a graph is updated, where plain launches would have let it start.
const MAX_LAUNCHES: usize = 128;
/// A call that needs more takes far longer than its launches, and is better off with separate blocks.
const MAX_SCRATCH_BYTES: usize = 128 << 20;

/// A graph's own way of filling memory cannot move to another kind of allocation, so this stands in.
const FILL: &str = r#"
extern "C" __global__ void fill(unsigned* words, unsigned long long count, unsigned value) {
    const unsigned long long word = (unsigned long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (word < count) words[word] = value;
}"#;
const FILL_THREADS: usize = 256;

fn fill_source() -> Source {
    let (entry, text, threads) = ("fill", FILL.into(), FILL_THREADS);
    Source { entry, text, threads, dynamic_local_bytes: 0, flushes_denormals: false }
}

/// The launches of one call on one queue.
pub struct Graph {
    queue: Queue,
    recording: Recording,
    /// The stand-in for each region.
    stand_ins: Vec<Memory>,
    /// It is absent only while it is dropped.
    executable: Option<Box<dyn Executable>>,
}

impl Queue {
    /// Records what `call` enqueues on the queue that it is given, and runs nothing. It gets a stand-in
    /// for each of the operands, and says whether it succeeded.
    ///
    /// There is no graph of a call that waits, transfers, uses a side queue or is long.
    pub fn record(
        &self,
        operands: &[Memory],
        call: impl FnOnce(Self, &[Memory]) -> bool,
    ) -> Option<Graph> {
        // One allocation for all the scratch would hide an overrun from a checker.
        if self.info().name.kind != Kind::Cuda || self.0.layer.checks_memory() {
            return None;
        }
        let regions = [Memory(0)].into_iter().chain(operands.iter().copied()).enumerate();
        let stand_ins = Vec::from_iter(regions.map(|(region, memory)| stand_in(region, memory)));
        let recorder = Arc::new(Recorder::default());
        let (card, layer) = (self.0.card.clone(), self.0.layer.clone());
        let queue = Self::new(card, layer, self.0.stream, Origin::Recording(recorder.clone()));
        let has_succeeded = call(queue, &stand_ins[SCRATCH + 1..]);

        let recording = recorder.finish();
        let is_worthwhile = (1..=MAX_LAUNCHES).contains(&recording.launches.len())
            && recording.scratch_bytes <= MAX_SCRATCH_BYTES;
        if !has_succeeded || recording.is_spoilt || !is_worthwhile {
            return None;
        }
        let executable = self.call(|driver, _| driver.instantiate(&recording.launches)).ok()??;
        let (queue, executable) = (self.clone(), Some(executable));
        Some(Graph { queue, recording, stand_ins, executable })
    }

    /// Whether the work that this queue is given goes into someone's graph, and does not run.
    pub fn is_capturing(&self) -> Result<bool> {
        // SAFETY: the stream lives as long as the queue.
        self.call(|driver, stream| unsafe { driver.is_capturing(stream) })
    }

    /// The kernel that a graph may need beside those of its call, on a device that has graphs.
    pub fn source_for_graphs(&self) -> Option<Source> {
        (self.info().name.kind == Kind::Cuda).then(fill_source)
    }

    /// Records the filling of some bytes.
    pub(super) fn record_fill(&self, to: Memory, bytes: usize, value: u8) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        if !(to.0 | bytes).is_multiple_of(size_of::<u32>()) {
            return Err(self.refuse_to_record());
        }
        let kernel = self.kernel(fill_source())?;
        let (count, word) = (bytes / size_of::<u32>(), [value; 4]);
        let groups = Groups::Independent(count.div_ceil(FILL_THREADS));
        // SAFETY: the kernel writes just those bytes.
        unsafe { self.launch(&kernel, groups, &[bytes_of(&to), bytes_of(&count), &word], 1) }
    }

    /// The error for what a graph cannot repeat. The call gets no graph, even if it carries on.
    pub(super) fn refuse_to_record(&self) -> Error {
        self.recorder().inspect(|recorder| recorder.spoil());
        Error::Invalid("a graph holds only launches".into())
    }
}

impl Graph {
    /// Enqueues the call for these operands, and says whether it could. It cannot if they are aligned
    /// otherwise, or if the stream's work is going into a graph of someone else's. An error means that
    /// nothing was enqueued.
    ///
    /// # Safety
    /// The recorded call would be safe with these operands, and no earlier replay has failed.
    pub unsafe fn replay(&mut self, operands: &[Memory]) -> Result<bool> {
        let Self { queue, recording, stand_ins, executable } = self;
        if queue.is_capturing()? {
            return Ok(false);
        }
        let scratch = (recording.scratch_bytes > 0)
            .then(|| queue.allocate_briefly(recording.scratch_bytes as u64))
            .transpose()?;
        let start = |region: usize| match region {
            SCRATCH => scratch.as_ref().map_or(0, |scratch| scratch.memory().0),
            _ => operands[region - 1].0,
        };
        let shift = |region: usize| start(region).wrapping_sub(stand_ins[region].0);
        if !(0..stand_ins.len()).all(|region| shift(region).is_multiple_of(ALIGNMENT)) {
            return Ok(false);
        }

        let executable = executable.as_mut().expect("the graph has not been dropped");
        let launches = recording.launches.iter_mut().zip(&recording.pointers);
        queue.call(|_, stream| {
            for (place, (launch, pointers)) in launches.enumerate() {
                let mut has_moved = false;
                for pointer in pointers {
                    let address = pointer.stand_in.0.wrapping_add(shift(pointer.region));
                    let bytes = &mut *launch.arguments[pointer.argument];
                    has_moved |= bytes != bytes_of(&address);
                    bytes.copy_from_slice(bytes_of(&address));
                }
                if has_moved {
                    executable.update(place, launch)?;
                }
            }
            // SAFETY: each pointer is what the call would have made of these operands and this scratch.
            unsafe { executable.launch(stream) }
        })?;
        queue.0.history.launches.fetch_add(recording.launches.len() as u64, Ordering::Relaxed);
        Ok(true)
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        if self.queue.0.card.is_inherited() {
            // Destroying it would call the parent's driver.
            std::mem::forget(self.executable.take());
        }
    }
}
