//! The host as a device. It finishes each call before it returns, and runs no kernel text.

use std::alloc::{self, Layout};
use std::ptr;
use std::sync::Arc;

use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use crate::card::Card;
use crate::driver::{Driver, Memory, Stream};
use crate::{Error, Info, Name, Result, room, threads};

/// A cache line, and the widest SIMD register.
const ALIGNMENT: usize = 64;

pub fn info() -> Info {
    let system = System::new_with_specifics(
        RefreshKind::nothing()
            .with_cpu(CpuRefreshKind::nothing())
            .with_memory(MemoryRefreshKind::everything()),
    );
    let processor = system.cpus().first();
    let container = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
    let memory_bytes = match system.total_memory().min(container) {
        0 => u64::MAX,
        known => known.saturating_add(system.total_swap()),
    };
    Info {
        name: Name::CPU,
        model: processor.map_or(std::env::consts::ARCH, |cpu| cpu.brand().trim()).into(),
        vendor: processor.map_or("", |cpu| cpu.vendor_id()).into(),
        driver: format!("Latite {}", env!("CARGO_PKG_VERSION")),
        uuid: None,
        is_gpu: false,
        may_have_watchdog: false,
        compiles_slowly: false,
        has_f64: true,
        has_fast_f64: true,
        architecture: String::new(),
        features: crate::Features::PORTABLE,
        compute_units: threads::count(),
        clock_hertz: 0.0,
        group_threads: 0,
        local_bytes: 0,
        dynamic_local_bytes: 0,
        memory_bytes,
        largest_allocation: memory_bytes,
    }
}

/// Each call makes a new card, since a registry's lock could be held across a fork.
pub fn open() -> Arc<Card> {
    Card::new(info(), Host)
}

struct Host;

fn address(memory: Memory, offset: usize) -> *mut u8 {
    ptr::with_exposed_provenance_mut(memory.0 + offset)
}

/// With small pages, each column of a large matrix costs a miss in the TLB.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(address: *mut u8, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = address.align_offset(HUGE_PAGE);
    let length = bytes.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range lies in our allocation, and the advice does not change its contents.
        unsafe { libc::madvise(address.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
    }
}

impl Driver for Host {
    fn create_stream(&self) -> Result<Stream> {
        Ok(Stream(0))
    }

    unsafe fn destroy_stream(&self, _: Stream) {}

    fn allocate(&self, bytes: usize) -> Result<Option<Memory>> {
        let Ok(layout) = Layout::from_size_align(bytes.max(1), ALIGNMENT) else { return Ok(None) };
        let _claim = room::claim(bytes)?;
        // SAFETY: the layout is not empty.
        let address = unsafe { alloc::alloc(layout) };
        if address.is_null() {
            return Err(Error::NoRoom { requested: bytes as u64 });
        }
        #[cfg(target_os = "linux")]
        ask_for_huge_pages(address, bytes);
        Ok(Some(Memory(address.expose_provenance())))
    }

    unsafe fn free(&self, _: Stream, memory: Memory, bytes: usize) {
        // SAFETY: `allocate` made this block with this layout.
        unsafe {
            let layout = Layout::from_size_align_unchecked(bytes.max(1), ALIGNMENT);
            alloc::dealloc(address(memory, 0), layout);
        }
    }

    unsafe fn write(&self, _: Stream, to: Memory, offset: usize, from: &[u8]) -> Result<()> {
        // SAFETY: the caller vouches for the range.
        unsafe { ptr::copy(from.as_ptr(), address(to, offset), from.len()) };
        Ok(())
    }

    unsafe fn read(&self, _: Stream, from: Memory, offset: usize, to: &mut [u8]) -> Result<()> {
        // SAFETY: the caller vouches for the range.
        unsafe { ptr::copy(address(from, offset), to.as_mut_ptr(), to.len()) };
        Ok(())
    }

    unsafe fn copy(&self, _: Stream, from: Memory, to: Memory, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        unsafe { ptr::copy(address(from, 0), address(to, 0), bytes) };
        Ok(())
    }

    unsafe fn fill(&self, _: Stream, to: Memory, bytes: usize, value: u8) -> Result<()> {
        // SAFETY: the caller vouches for the range.
        unsafe { ptr::write_bytes(address(to, 0), value, bytes) };
        Ok(())
    }

    unsafe fn synchronize(&self, _: Stream) -> Result<()> {
        Ok(())
    }
}
