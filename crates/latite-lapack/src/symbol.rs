//! An exported routine, and the program's own definition of it.

use std::ffi::{CStr, c_void};
use std::fmt::Display;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering};

use latite::{Device, DeviceKind, ScalarType};

use crate::devices::{Layer, settings};
use crate::next::Definition;
use crate::report::say;
use crate::size::Threshold;

pub struct Symbol {
    pub name: &'static CStr,
    pub layer: Layer,
    /// The program's own definition, once it is found.
    next: AtomicPtr<c_void>,
    /// How many calls have found no such definition.
    misses: AtomicUsize,
    /// A call of a smaller size goes straight to `next`. It is 0 until that is found.
    forwards_under: AtomicUsize,
    pub threshold: Threshold,
    /// Whether a call has been announced on `cpu`, on another device, and in the program's library.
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

    /// Notes a call that goes to `next`. From now on, one under `threshold` takes the shortcut.
    pub fn note_forwarding(&self, next: Definition, threshold: usize) {
        let library = || next.library().unwrap_or_default().to_string_lossy();
        self.announce(2, &|| format!("is forwarded to {}", library()));
        self.forwards_under.fetch_max(threshold, Ordering::Release);
    }

    pub fn find_next(&self) -> Option<Definition> {
        if let Some(next) = NonNull::new(self.next.load(Ordering::Acquire)) {
            return Some(Definition(next));
        }
        // A library may arrive later. But a search is slow and takes the linker's lock, so BLAS repeats
        // it ever more seldom. LAPACK never does, since the library that answers a workspace query
        // must also get the call.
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
        let index = usize::from(device.kind() != DeviceKind::Cpu);
        self.announce(index, &|| format!("runs on {device}"));
    }

    fn announce(&self, index: usize, news: &dyn Fn() -> String) {
        if settings().is_verbose && !self.is_announced[index].swap(true, Ordering::Relaxed) {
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
