//! What the queues of one device share: its context and its kernels.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use crate::cache::{Cache, Key};
use crate::driver::{Compiler, Driver, Function, Source};
use crate::pool::Pools;
use crate::{Error, Info, Result, fork, lock, room};

/// The room that a compiler gets under a limit on memory, since NVRTC and PoCL abort when they run out.
pub const COMPILER_BYTES: usize = 256 << 20;

/// A kernel that is ready to launch on the queues of its card.
#[derive(Clone)]
pub struct Kernel {
    pub(crate) threads: usize,
    pub(crate) function: Arc<dyn Function>,
}

/// Where this process got a card's kernels.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Compilations {
    /// How many kernels were compiled.
    pub compiled: usize,
    /// How many kernels came from the cache on disk.
    pub cached: usize,
    /// The time during which at least one kernel was being compiled or loaded.
    pub time: Duration,
    /// When the last compilation or load ended.
    counted_until: Option<Instant>,
}

/// A kernel's slot. The first thread to need the kernel fills it, and others wait for that kernel
/// alone.
type Slot = Arc<OnceLock<Result<Kernel>>>;

pub struct Card {
    pub info: Info,
    pub driver: Box<dyn Driver>,
    pub pools: Pools,
    generation: u32,
    kernels: Mutex<HashMap<Source, Slot>>,
    compilations: Mutex<Compilations>,
}

impl Card {
    pub fn new(info: Info, driver: impl Driver + 'static) -> Arc<Self> {
        Arc::new(Self {
            info,
            driver: Box::new(driver),
            pools: Pools::default(),
            generation: fork::generation(),
            kernels: Mutex::default(),
            compilations: Mutex::default(),
        })
    }

    /// Whether a parent process started the driver. Then neither it nor a lock may be touched.
    pub fn is_inherited(&self) -> bool {
        self.generation != fork::generation() && self.driver.compiler().is_some()
    }

    pub fn compilations(&self) -> Compilations {
        if self.generation == fork::generation() {
            *lock(&self.compilations)
        } else {
            Compilations::default()
        }
    }

    /// Finds or compiles a kernel. `stores` says whether a new one goes into the cache on disk.
    ///
    /// `on_miss` runs before a compilation, and may itself ask for this kernel.
    pub fn kernel(&self, source: &Source, stores: bool, on_miss: &dyn Fn()) -> Result<Kernel> {
        let slot = lock(&self.kernels).entry(source.clone()).or_default().clone();
        if let Some(kernel @ Ok(_)) = slot.get() {
            return kernel.clone();
        }
        let compiler = self.driver.compiler();
        let compiler = compiler.ok_or_else(|| Error::Driver("it has no compiler".into()))?;
        let key = Key::new(&compiler.fingerprint(source), &source.text);
        if slot.get().is_none() && !Cache::at_home().has(&key) {
            on_miss();
        }
        let kernel = slot.get_or_init(|| self.build(compiler, source, &key, stores)).clone();
        // A rejection is final, but lack of memory may pass.
        if !matches!(kernel, Ok(_) | Err(Error::Rejected { .. })) {
            lock(&self.kernels).remove(source);
        }
        kernel
    }

    fn build(
        &self,
        compiler: &dyn Compiler,
        source: &Source,
        key: &Key,
        stores: bool,
    ) -> Result<Kernel> {
        let (start, cache) = (Instant::now(), Cache::at_home());
        // SAFETY: the checksum shows that these are the bytes that `compile` gave for this key.
        let cached =
            cache.load(key).and_then(|bytes| unsafe { compiler.load(source, &bytes) }.ok());
        let was_cached = cached.is_some();
        let function = match cached {
            Some(function) => function,
            None => {
                let _claim = room::claim(COMPILER_BYTES)?;
                let (function, binary) = compiler.compile(source, stores)?;
                if let Some(binary) = binary {
                    cache.store(key, &binary);
                }
                function
            }
        };
        tracing::debug!(kernel = source.entry, was_cached, time = ?start.elapsed(), "loaded");

        let mut compilations = lock(&self.compilations);
        let now = Instant::now();
        let uncounted_since =
            compilations.counted_until.replace(now).map_or(start, |end| end.max(start));
        compilations.time += now - uncounted_since;
        *if was_cached { &mut compilations.cached } else { &mut compilations.compiled } += 1;
        Ok(Kernel { threads: source.threads, function: function.into() })
    }
}

/// The cards that a back end has opened. They stay open, so their kernels load once per process.
pub struct Registry<K>(Mutex<Vec<(K, Arc<Card>)>>);

impl<K: PartialEq> Registry<K> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    pub fn get_or_open(
        &self,
        key: K,
        open: impl FnOnce() -> Result<Arc<Card>>,
    ) -> Result<Arc<Card>> {
        let mut cards = lock(&self.0);
        if let Some((_, card)) = cards.iter().find(|(known, _)| *known == key) {
            return Ok(card.clone());
        }
        let card = open()?;
        cards.push((key, card.clone()));
        Ok(card)
    }

    /// Closes the chosen cards, if no queue uses them.
    pub fn close_unused(&self, is_chosen: impl Fn(&K) -> bool) {
        lock(&self.0).retain(|(key, card)| !is_chosen(key) || Arc::strong_count(card) > 1);
    }
}
