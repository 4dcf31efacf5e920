//! An exported routine, and the choice between Latite and the program's own library for each call.

use std::ffi::{CStr, c_int, c_void};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering};

use latite::{Device, DeviceKind, ScalarType};

use crate::call::{Call, Progress};
use crate::devices::{Layer, settings};
use crate::next::Definition;
use crate::report::say;
use crate::size::Threshold;
use crate::traps::without_traps;
use crate::xerbla::reject;

/// The `info` of a routine that has no memory. It is LAPACKE's `LAPACK_WORK_MEMORY_ERROR`.
const NO_MEMORY: c_int = -1010;

pub struct Symbol {
    name: &'static CStr,
    pub layer: Layer,
    /// The program's own definition, once it is found.
    next: AtomicPtr<c_void>,
    /// The calls that have found none.
    misses: AtomicUsize,
    /// A call of a smaller size goes straight to `next`. It is 0 until that is found.
    forwards_under: AtomicUsize,
    threshold: Threshold,
    /// For `cpu`, another device, and the program's library.
    is_announced: [AtomicBool; 3],
}

impl Symbol {
    /// `name` ends in a zero.
    pub const fn new(name: &'static str, layer: Layer, scalar: ScalarType) -> Self {
        let Ok(name) = CStr::from_bytes_with_nul(name.as_bytes()) else { panic!("no zero") };
        Self {
            name,
            layer,
            next: AtomicPtr::new(null_mut()),
            misses: AtomicUsize::new(0),
            forwards_under: AtomicUsize::new(0),
            threshold: Threshold::new(scalar),
            is_announced: [const { AtomicBool::new(false) }; 3],
        }
    }

    /// The program's own definition, if it is known that a call of this size goes there.
    #[inline(always)]
    pub fn shortcut(&self, size: usize) -> Option<Definition> {
        let is_forwarded = size < self.forwards_under.load(Ordering::Acquire);
        NonNull::new(self.next.load(Ordering::Relaxed)).filter(|_| is_forwarded).map(Definition)
    }

    /// Lets `routine` take a call, or gives the definition to which the call must be forwarded.
    pub fn offer(
        &'static self,
        size: usize,
        routine: &mut dyn FnMut(&mut Call),
    ) -> Option<Definition> {
        let next = self.find_next();
        let (mut call, mut threshold) = (Call::new(self, next.is_some()), 0);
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
                let library = || next.library().unwrap_or_default().to_string_lossy();
                self.announce(2, &|| format!("is forwarded to {}", library()));
                self.forwards_under.fetch_max(threshold, Ordering::Release);
                return Some(next);
            }
            (Progress::Rejected(place), None) => reject(self.name, place),
            (Progress::Idle | Progress::Declined, None) => {}
        }
        None
    }

    fn find_next(&self) -> Option<Definition> {
        if let Some(next) = NonNull::new(self.next.load(Ordering::Acquire)) {
            return Some(Definition(next));
        }
        // A library may arrive later. But a search is slow and takes the linker's lock, so BLAS repeats
        // it ever more seldom. LAPACK never does, since who answers a query must get the call.
        let misses = self.misses.load(Ordering::Relaxed);
        let is_due = misses == 0 || (self.layer == Layer::Blas && misses.is_power_of_two());
        let next = (is_due && !settings().is_standalone).then(|| Definition::next(self.name));
        match next.flatten() {
            Some(next) => self.next.store(next.0.as_ptr(), Ordering::Release),
            None => self.misses.store(misses + 1, Ordering::Relaxed),
        }
        next.flatten()
    }

    pub fn announce_device(&self, device: &Device) {
        let place = usize::from(device.kind() != DeviceKind::Cpu);
        self.announce(place, &|| format!("runs on {device}"));
    }

    fn announce(&self, place: usize, news: &dyn Fn() -> String) {
        if settings().is_verbose && !self.is_announced[place].swap(true, Ordering::Relaxed) {
            say(format_args!("{} {}", self.name.to_string_lossy(), news()));
        }
    }

    pub fn say_failed(&self, cause: &dyn Display) {
        say(format_args!("error: {} cannot be computed: {cause}", self.name.to_string_lossy()));
    }

    /// Ends the process, where a call cannot report its failure and to go on would give a wrong result.
    pub fn give_up(&self, cause: &dyn Display) -> ! {
        self.say_failed(cause);
        std::process::abort()
    }
}
