//! Chooses between Latite and the program's own library for each call.

use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::call::{Call, Progress};
use crate::next::Definition;
use crate::symbol::Symbol;
use crate::traps::without_traps;
use crate::xerbla::reject;

/// The `info` of a routine that has no memory. It is LAPACKE's `LAPACK_WORK_MEMORY_ERROR`.
const NO_MEMORY: c_int = -1010;

impl Symbol {
    /// Lets `routine` take a call, or gives the definition to which the call must be forwarded.
    pub fn offer(
        &'static self,
        size: usize,
        routine: &mut dyn FnMut(&mut Call),
    ) -> Option<Definition> {
        let next = self.find_next();
        let (mut call, mut threshold) = (Call::new(self, size, next.is_some()), 0);
        let mut consider = || {
            threshold = next.map_or(0, |_| self.threshold.as_seen_by(size, self.layer));
            if size >= threshold {
                routine(&mut call);
            }
        };
        without_traps(&mut || {
            // No panic may cross into the caller.
            catch_unwind(AssertUnwindSafe(&mut consider))
                .unwrap_or_else(|_| self.give_up(&"it panicked"))
        });
        match (call.progress.get(), next) {
            (Progress::Computed, _) => {}
            (Progress::Idle, _) if self.layer.is_forced_to_cpu() => {}
            (Progress::OutOfMemory(info), _) => {
                // SAFETY: the program vouches for the address.
                unsafe { info.write(NO_MEMORY) };
                // Programs trust that a negative `info` has been through their handler.
                reject(self.name, -NO_MEMORY);
            }
            (_, Some(next)) => {
                self.note_forwarding(next, threshold);
                return Some(next);
            }
            (Progress::Rejected(position), None) => reject(self.name, position),
            (Progress::Idle | Progress::Declined, None) => {}
        }
        None
    }
}
