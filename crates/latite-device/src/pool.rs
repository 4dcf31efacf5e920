//! Reuses device memory, because asking a driver for it is slow and giving it back waits.
//!
//! A pool serves one in-order queue. So a block can be handed out again while kernels that use it
//! are still queued: its next user runs after them.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::driver::{Driver, Memory, Stream};
use crate::lock;
use crate::{Error, Info, Kind, Result};

/// At most one part in this many of a device's memory may lie idle in a pool.
pub const IDLE_SHARE: u64 = 8;

/// What a queue has taken from the driver.
#[derive(Clone, Copy, Debug)]
pub struct MemoryUse {
    /// The bytes that the queue has now, idle ones included.
    pub reserved: u64,
    /// The most bytes that were ever reserved.
    pub peak: u64,
    /// How often the queue has asked the driver for memory.
    pub allocations: u64,
}

/// Another library's allocator, which reuses memory in the order of one stream.
pub trait Lender: Send + Sync {
    /// Memory for the stream's later work, or `None` if there is no room.
    fn lend(&self, bytes: usize) -> Option<Memory>;
    /// Takes memory back, though the stream's earlier work may still use it.
    fn take_back(&self, memory: Memory, bytes: usize);
}

#[derive(Clone, Copy)]
pub struct Block {
    pub memory: Memory,
    bytes: usize,
}

/// Blocks by their size.
type Idle = BTreeMap<usize, Vec<Memory>>;

pub struct Pool {
    stream: Stream,
    memory_bytes: u64,
    largest_allocation: u64,
    /// The idle blocks, or `None` where each buffer goes straight to the driver, at its exact size.
    idle: Option<Mutex<Idle>>,
    /// Whether the driver does the pooling, in the order of the stream.
    is_ordered: bool,
    /// What does that in the driver's place.
    lender: Option<Arc<dyn Lender>>,
    account: Arc<Account>,
}

/// The memory use of a queue together with its side queues.
#[derive(Default)]
struct Account {
    reserved: AtomicU64,
    idle: AtomicU64,
    peak: AtomicU64,
    allocations: AtomicU64,
}

/// How long a buffer will be kept.
#[derive(Clone, Copy)]
pub enum Lifetime {
    Persistent,
    /// Scratch of one call. It may get a block that is far too large, since otherwise an algorithm
    /// whose temporaries shrink at each step would leave one of every size idle.
    Temporary,
}

impl Lifetime {
    fn slack(self) -> usize {
        match self {
            Self::Persistent => 1,
            Self::Temporary => 64,
        }
    }
}

/// The pools of one card's queues. One that runs out of memory empties the others too.
#[derive(Default)]
pub struct Pools(Mutex<Vec<Arc<Pool>>>);

impl Pools {
    pub fn add(&self, pool: &Arc<Pool>) {
        if pool.idle.is_some() {
            lock(&self.0).push(pool.clone());
        }
    }

    /// Forgets a pool, after which no other queue touches it or its stream.
    pub fn remove(&self, pool: &Arc<Pool>) {
        if pool.idle.is_some() {
            lock(&self.0).retain(|known| !Arc::ptr_eq(known, pool));
        }
    }

    pub fn take(
        &self,
        pool: &Pool,
        driver: &dyn Driver,
        requested: u64,
        lifetime: Lifetime,
    ) -> Result<Block> {
        match pool.take(driver, requested, lifetime) {
            Err(Error::OutOfMemory { .. }) if driver.compiler().is_some() => {
                lock(&self.0).iter().for_each(|sibling| sibling.empty(driver));
                pool.take(driver, requested, lifetime)
            }
            outcome => outcome,
        }
    }

    /// The newest block is the likeliest to be wanted again, so all pools that share its cap make room.
    pub fn give_back(&self, pool: &Pool, driver: &dyn Driver, block: Block) {
        let (bytes, cap) = (block.bytes as u64, pool.memory_bytes / IDLE_SHARE);
        if pool.idle.is_some() && bytes <= cap && pool.account.idle.load(Relaxed) + bytes > cap {
            let pools = lock(&self.0);
            let sharing = pools.iter().filter(|other| Arc::ptr_eq(&other.account, &pool.account));
            sharing.for_each(|other| other.empty(driver));
        }
        pool.give_back(driver, block);
    }
}

impl Pool {
    /// An `exact` pool reuses nothing, so that a memory checker sees each overrun.
    pub fn new(info: &Info, stream: Stream, exact: bool) -> Self {
        // The host's allocator is a pool already, and unlike our lock it survives a fork.
        let reuses = !exact && info.name.kind != Kind::Cpu;
        Self {
            stream,
            memory_bytes: info.memory_bytes,
            largest_allocation: info.largest_allocation.min(isize::MAX as u64),
            idle: reuses.then(Mutex::default),
            is_ordered: false,
            lender: None,
            account: Arc::default(),
        }
    }

    /// A pool that keeps nothing between calls, for a stream that may be captured or destroyed.
    pub fn ordered(self, lender: Option<Arc<dyn Lender>>) -> Self {
        Self { idle: None, is_ordered: true, lender, ..self }
    }

    /// A pool for another stream, whose memory counts with this pool's.
    pub fn beside(&self, stream: Stream) -> Self {
        let (idle, account) = (self.idle.as_ref().map(|_| Mutex::default()), self.account.clone());
        // A lender knows nothing of the other stream.
        Self { stream, idle, account, lender: None, ..*self }
    }

    pub fn usage(&self) -> MemoryUse {
        let Account { reserved, peak, allocations, .. } = &*self.account;
        let [reserved, peak, allocations] =
            [reserved, peak, allocations].map(|count| count.load(Relaxed));
        MemoryUse { reserved, peak, allocations }
    }

    fn take(&self, driver: &dyn Driver, requested: u64, lifetime: Lifetime) -> Result<Block> {
        if requested > self.largest_allocation {
            return Err(Error::TooLarge { requested, limit: self.largest_allocation });
        }
        if requested == 0 && self.is_ordered {
            return Ok(Block { memory: Memory(0), bytes: 0 });
        }
        // Drivers refuse an empty allocation.
        let mut bytes = requested.max(1) as usize;
        if let Some(idle) = &self.idle {
            bytes = size_class(bytes).min(self.largest_allocation as usize);
            let mut idle = lock(idle);
            let mut sizes = idle.range_mut(bytes..=bytes.saturating_mul(lifetime.slack()));
            let least = sizes.find_map(|(&bytes, all)| Some(Block { memory: all.pop()?, bytes }));
            if let Some(block) = least {
                self.account.idle.fetch_sub(block.bytes as u64, Relaxed);
                return Ok(block);
            }
        }
        if let Some(block) = self.allocate(driver, bytes)? {
            return Ok(block);
        }
        self.empty(driver);
        let block = self.allocate(driver, bytes)?;
        block.ok_or(Error::OutOfMemory { requested, limit: self.memory_bytes })
    }

    fn give_back(&self, driver: &dyn Driver, block: Block) {
        let (bytes, cap) = (block.bytes as u64, self.memory_bytes / IDLE_SHARE);
        let Some(idle) = self.idle.as_ref().filter(|_| bytes <= cap) else {
            return self.free(driver, block);
        };
        if self.account.idle.fetch_add(bytes, Relaxed) + bytes > cap {
            self.account.idle.fetch_sub(bytes, Relaxed);
            return self.free(driver, block);
        }
        lock(idle).entry(block.bytes).or_default().push(block.memory);
    }

    /// Returns all idle memory to the driver.
    pub fn empty(&self, driver: &dyn Driver) {
        for (bytes, blocks) in self.idle.iter().flat_map(|idle| std::mem::take(&mut *lock(idle))) {
            self.account.idle.fetch_sub((bytes * blocks.len()) as u64, Relaxed);
            blocks.into_iter().for_each(|memory| self.free(driver, Block { memory, bytes }));
        }
    }

    fn allocate(&self, driver: &dyn Driver, bytes: usize) -> Result<Option<Block>> {
        // Some drivers, and Linux, grant more than they have and fail at first use. So the pool keeps
        // its own count.
        let size = bytes as u64;
        let reserved = self.account.reserved.fetch_add(size, Relaxed) + size;
        let memory = match self.is_ordered {
            _ if reserved > self.memory_bytes => Ok(None),
            _ if let Some(lender) = &self.lender => Ok(lender.lend(bytes)),
            // SAFETY: a pool is used only while its stream lives.
            true => unsafe { driver.allocate_in_order(self.stream, bytes) },
            false => driver.allocate(bytes),
        };
        if let Ok(Some(_)) = memory {
            self.account.peak.fetch_max(reserved, Relaxed);
            self.account.allocations.fetch_add(1, Relaxed);
        } else {
            self.account.reserved.fetch_sub(size, Relaxed);
        }
        Ok(memory?.map(|memory| Block { memory, bytes }))
    }

    fn free(&self, driver: &dyn Driver, block: Block) {
        // SAFETY: the block came from this driver, and only this pool's stream has used it.
        unsafe {
            match self.is_ordered {
                true if block.bytes == 0 => {}
                _ if let Some(lender) = &self.lender => lender.take_back(block.memory, block.bytes),
                true => driver.free_in_order(self.stream, block.memory, block.bytes),
                false => driver.free(self.stream, block.memory, block.bytes),
            }
        }
        self.account.reserved.fetch_sub(block.bytes as u64, Relaxed);
    }
}

/// Rounds up so that similar sizes share blocks. A large block wastes under 1/16, and under 2 MiB.
fn size_class(bytes: usize) -> usize {
    bytes.next_multiple_of((bytes.next_power_of_two() / 32).clamp(512, 2 << 20))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dry::Dry;

    const MIB: u64 = 1 << 20;

    fn pool(exact: bool) -> Arc<Pool> {
        let info = Info {
            memory_bytes: 80 * MIB,
            largest_allocation: 79 * MIB,
            ..Info::imaginary_cuda(90)
        };
        Arc::new(Pool::new(&info, Stream(0), exact))
    }

    /// Takes a block from the first of a card's pools, and gives it back.
    fn borrow(all: &[&Arc<Pool>], bytes: u64, lifetime: Lifetime) {
        let (pools, driver) = (Pools::default(), Dry::default());
        all.iter().for_each(|pool| pools.add(pool));
        pools.give_back(all[0], &driver, pools.take(all[0], &driver, bytes, lifetime).unwrap());
    }

    #[test]
    fn similar_sizes_share_a_block_unless_the_pool_is_exact() {
        for (exact, allocations, reserved) in [(false, 1, 1024), (true, 2, 0)] {
            let pool = pool(exact);
            for bytes in [1000, 1001] {
                borrow(&[&pool], bytes, Lifetime::Persistent);
            }
            assert_eq!((pool.usage().allocations, pool.usage().reserved), (allocations, reserved));
        }
    }

    #[test]
    fn shrinking_temporaries_share_the_first_ones_block() {
        for (lifetime, allocations) in [(Lifetime::Temporary, 1), (Lifetime::Persistent, 4)] {
            let pool = pool(false);
            for size in [4, 3, 2, 1] {
                borrow(&[&pool], size * MIB, lifetime);
            }
            assert_eq!(pool.usage().allocations, allocations);
        }
    }

    #[test]
    fn idle_memory_stays_under_its_cap_and_can_be_emptied() {
        let pool = pool(false);
        for size in [4, 5, 6, 30] {
            borrow(&[&pool], size * MIB, Lifetime::Persistent);
            assert!(pool.usage().reserved <= 10 * MIB);
        }
        assert_eq!(pool.usage().reserved, 6 * MIB);
        pool.empty(&Dry::default());
        assert_eq!(pool.usage().reserved, 0);
    }

    #[test]
    fn a_pool_beside_another_shares_its_cap_and_none_of_its_blocks() {
        let (first, stranger) = (pool(false), pool(false));
        let second = Arc::new(first.beside(first.stream));
        borrow(&[&stranger], 6 * MIB, Lifetime::Temporary);
        for [one, other] in [[&first, &second], [&second, &first], [&second, &first]] {
            borrow(&[one, other, &stranger], 6 * MIB, Lifetime::Temporary);
        }
        // The second pool's block has displaced the first's, and is used again.
        assert_eq!((first.usage().reserved, first.usage().allocations), (6 * MIB, 2));
        assert_eq!(stranger.usage().reserved, 6 * MIB);
    }

    #[test]
    fn the_pool_empties_itself_before_it_reports_lack_of_memory() {
        let pool = pool(false);
        borrow(&[&pool], 8 * MIB, Lifetime::Persistent);
        pool.take(&Dry::default(), 78 * MIB, Lifetime::Persistent).unwrap();
        assert!(matches!(
            pool.take(&Dry::default(), 3 * MIB, Lifetime::Persistent),
            Err(Error::OutOfMemory { .. })
        ));
        assert!(matches!(
            pool.take(&Dry::default(), u64::MAX, Lifetime::Persistent),
            Err(Error::TooLarge { .. })
        ));
        assert_eq!(pool.usage().reserved, 78 * MIB);
    }
}
