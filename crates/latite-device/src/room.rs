//! Keeps a process that has a limit on its memory a little short of that limit.
//!
//! Rust aborts when a small allocation fails, and those are everywhere. So whatever grows with a
//! problem is first claimed here, and is refused unless it leaves headroom for the small ones.

use std::cell::Cell;
use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::{Error, Result};

/// What every claim must leave for the allocations that cannot fail, and for the stack to grow.
const HEADROOM: u64 = 4 << 20;
/// The bytes that a thread may claim before it reads the limits again, which takes system calls.
const CREDIT: usize = 256 << 10;
/// The least that an allocation costs. A thread for which glibc has no arena maps a page for each
/// allocation, however small.
const PAGE: usize = 4 << 10;
/// The cap on one claim. It is more than any machine has, and small enough that a sum of claims
/// cannot overflow.
const MAX_CLAIM: u64 = 1 << 50;

/// The bytes of the claims that are alive, in all threads.
static CLAIMED: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static CREDIT_LEFT: Cell<usize> = const { Cell::new(0) };
}

/// Room that no other claim can have until this one is dropped.
#[must_use = "another thread may take the room once the claim is dropped"]
pub struct Claim(u64);

/// Claims room for bytes that are about to be allocated.
#[inline]
pub fn claim(bytes: usize) -> Result<Claim> {
    let credit = CREDIT_LEFT.get().checked_sub(bytes.saturating_add(PAGE));
    CREDIT_LEFT.set(credit.unwrap_or(0));
    if credit.is_some() { Ok(Claim(0)) } else { claim_within_limits(bytes) }
}

/// Fails unless the headroom is there now. The program may have used it since the last claim.
pub fn require_headroom() -> Result<()> {
    claim(CREDIT).map(drop)
}

fn claim_within_limits(bytes: usize) -> Result<Claim> {
    let claim = Claim((bytes as u64).min(MAX_CLAIM));
    let needed = CLAIMED.fetch_add(claim.0, Ordering::SeqCst) + claim.0 + HEADROOM;
    if left() < needed && !allocator_has(needed) {
        return Err(Error::NoRoom { requested: bytes as u64 });
    }
    CREDIT_LEFT.set(CREDIT);
    Ok(claim)
}

impl Drop for Claim {
    #[inline]
    fn drop(&mut self) {
        if self.0 > 0 {
            CLAIMED.fetch_sub(self.0, Ordering::SeqCst);
        }
    }
}

/// Whether the allocator can serve these bytes from freed memory, which the system still counts as
/// used. This is tried last, since a trial that the system served would briefly take the headroom
/// from other threads.
fn allocator_has(bytes: u64) -> bool {
    let mut trial = Vec::<u8>::new();
    let has = usize::try_from(bytes).is_ok_and(|bytes| trial.try_reserve_exact(bytes).is_ok());
    black_box(trial);
    has
}

/// The bytes that the process may still map under `RLIMIT_AS` and `RLIMIT_DATA`.
#[cfg(target_os = "linux")]
pub(crate) fn left() -> u64 {
    let limits = [libc::RLIMIT_AS, libc::RLIMIT_DATA].map(|resource| {
        let mut limit = libc::rlimit64 { rlim_cur: u64::MAX, rlim_max: u64::MAX };
        // SAFETY: the call only fills in `limit`.
        unsafe { libc::getrlimit64(resource, &mut limit) };
        limit.rlim_cur
    });
    if limits == [u64::MAX; 2] {
        return u64::MAX;
    }
    let Some([all, data]) = mapped() else { return 0 };
    limits[0].saturating_sub(all).min(limits[1].saturating_sub(data))
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn left() -> u64 {
    u64::MAX
}

/// The bytes of all the process's mappings, and of its data. This allocates nothing.
#[cfg(target_os = "linux")]
fn mapped() -> Option<[u64; 2]> {
    use std::io::Read;
    let mut line = [0; 160];
    let length = std::fs::File::open("/proc/self/statm").ok()?.read(&mut line).ok()?;
    let fields = str::from_utf8(&line[..length]).ok()?.split(' ');
    // SAFETY: the call only reads a constant of the system.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
    let bytes = |field| Some(fields.clone().nth(field)?.parse::<u64>().ok()? * page);
    Some([bytes(0)?, bytes(5)?])
}
