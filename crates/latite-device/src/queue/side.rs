//! A second queue, for the critical path of one call, such as a look-ahead panel.

use crate::{Queue, Result};

/// A queue that starts after the work that its parent has been given, and has a higher priority.
///
/// The side queue may use the parent's memory, and has a pool of its own. When it is joined or dropped, the
/// parent's later work waits for it.
pub struct Side<'a> {
    parent: &'a Queue,
    queue: Queue,
    is_joined: bool,
}

impl<'a> Side<'a> {
    /// Starts a side queue, or returns `None` if the driver has no priorities.
    pub fn fork(parent: &'a Queue) -> Result<Option<Self>> {
        let Some(queue) = parent.lend_side()? else { return Ok(None) };
        queue.follow(parent)?;
        Ok(Some(Self { parent, queue, is_joined: false }))
    }

    /// The side queue, which must not be given work after the join.
    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// Makes the parent wait for the side queue. Dropping does the same, but hides a failure.
    pub fn join(mut self) -> Result<()> {
        self.parent.follow(&self.queue)?;
        self.is_joined = true;
        Ok(())
    }
}

impl Drop for Side<'_> {
    fn drop(&mut self) {
        // The parent's memory must not be handed out again while this queue may still use it.
        if !self.is_joined && self.parent.follow(&self.queue).is_err() {
            let _ = self.queue.synchronize();
        }
        self.parent.take_back_side(self.queue.clone());
    }
}
