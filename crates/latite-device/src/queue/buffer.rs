//! Memory that belongs to a queue.

use crate::pool::Block;
use crate::{Memory, Queue, Result};

/// Device memory, which goes back to its queue's pool when dropped.
pub struct Buffer {
    queue: Queue,
    memory: Memory,
    bytes: usize,
    /// `None` for the caller's memory.
    block: Option<Block>,
}

impl Buffer {
    pub(crate) fn of(queue: &Queue, block: Block, bytes: usize) -> Self {
        Self { queue: queue.clone(), memory: block.memory, bytes, block: Some(block) }
    }

    /// Wraps the caller's memory, and never frees it.
    ///
    /// # Safety
    /// `memory` has these bytes on the queue's device, and outlives the work that uses them.
    pub unsafe fn borrowed(queue: &Queue, memory: Memory, bytes: usize) -> Self {
        Self { queue: queue.clone(), memory, bytes, block: None }
    }

    /// The driver's handle.
    pub fn memory(&self) -> Memory {
        self.memory
    }

    /// The size that was asked for.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Enqueues setting every byte to `value`.
    pub fn fill(&mut self, value: u8) -> Result<()> {
        if self.queue.recorder().is_some() {
            return self.queue.record_fill(self.memory, self.bytes, value);
        }
        self.queue.call(|driver, stream| match self.bytes {
            0 => Ok(()),
            // SAFETY: the range is the buffer's own.
            bytes => unsafe { driver.fill(stream, self.memory, bytes, value) },
        })
    }

    /// Enqueues a copy of another buffer of the same queue and size.
    pub fn copy_from(&mut self, other: &Self) -> Result<()> {
        assert!(self.queue == other.queue && self.bytes == other.bytes);
        self.queue.call(|driver, stream| match self.bytes {
            0 => Ok(()),
            // SAFETY: both buffers are of this queue and this size, and they are distinct.
            bytes => unsafe { driver.copy(stream, other.memory, self.memory, bytes) },
        })
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Some(block) = self.block {
            self.queue.give_back(block);
        }
    }
}
