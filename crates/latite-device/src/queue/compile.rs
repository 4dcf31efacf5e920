//! Compiles many kernels at once, and tells a user who waits for them.

use std::collections::HashSet;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, OnceLock};
use std::thread;
use std::time::Duration;

use crate::card::COMPILER_BYTES;
use crate::{Error, Queue, Result, Source, lock, threads};

/// A longer silence looks like a hang.
const PATIENCE: Duration = Duration::from_secs(2);

/// Whether this process may still explain a wait.
static MAY_EXPLAIN: AtomicBool = AtomicBool::new(true);

/// Keeps this process from explaining its waits, because its terminal is another's.
pub fn compile_silently() {
    MAY_EXPLAIN.store(false, Ordering::Relaxed);
}

impl Queue {
    /// Gets these kernels ready in this order, on every core. If one fails, the others are still compiled.
    ///
    /// A rejected kernel is no failure here: the call that needs it will find that out, and fall back.
    pub fn compile(&self, sources: impl IntoIterator<Item = Source>) -> Result<()> {
        // Kernels of one text share a binary.
        let mut texts = HashSet::new();
        let sources =
            Vec::from_iter(sources.into_iter().filter(|source| texts.insert(source.text.clone())));
        let count = sources.len();
        let (waiting, failure) = (Mutex::new(sources.into_iter()), OnceLock::new());
        let next = || lock(&waiting).next();
        let work = || {
            while let Some(source) = next() {
                match self.kernel(source) {
                    Ok(_) | Err(Error::Rejected { .. }) => {}
                    Err(error) => drop(failure.set(error)),
                }
            }
        };
        thread::scope(|scope| {
            let (_running, ended) = mpsc::channel();
            if MAY_EXPLAIN.load(Ordering::Relaxed) && io::stderr().is_terminal() {
                let watch = move || self.explain_long_wait(count, &ended);
                drop(thread::Builder::new().spawn_scoped(scope, watch));
            }
            threads::side_by_side(count, COMPILER_BYTES, &work);
        });
        failure.into_inner().map_or(Ok(()), Err)
    }

    fn explain_long_wait(&self, count: usize, ended: &Receiver<()>) {
        if ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout)
            && MAY_EXPLAIN.swap(false, Ordering::Relaxed)
        {
            let kernels = if count == 1 { "a kernel".into() } else { format!("{count} kernels") };
            let model = &self.info().model;
            let _ = writeln!(
                io::stderr(),
                "latite: compiling {kernels} for {model}; later runs will use the cache"
            );
        }
    }
}
