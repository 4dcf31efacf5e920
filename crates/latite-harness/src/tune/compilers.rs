//! Compiles the tuner's kernels in the background, on every core.
//!
//! Each compiler is a process where there is a worker's command: most OpenCL drivers compile one kernel
//! at a time, and so does NVRTC's front end. The kernels reach the runner through the cache on disk.

use std::cell::Cell;
use std::collections::{HashSet, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use latite_device::{Queue, Source};
use latite_tune::worker::{self, Worker};
use latite_tune::{Fault, Ticket};
use serde::{Deserialize, Serialize};

/// Set in a worker that only compiles.
pub const ROLE: &str = "LATITE_WORKER_COMPILES";
/// A compiler that takes longer counts as hung. The runner then tries the kernel, and blames it.
const ALLOWANCE: Duration = Duration::from_secs(120);

/// A [`Source`] on its way to a worker.
#[derive(Serialize, Deserialize)]
struct Order(String, String, usize, usize, bool);

impl From<Source> for Order {
    fn from(
        Source { entry, text, threads, dynamic_local_bytes, flushes_denormals }: Source,
    ) -> Self {
        Self(entry.into(), text, threads, dynamic_local_bytes, flushes_denormals)
    }
}

impl From<Order> for Source {
    fn from(Order(entry, text, threads, dynamic_local_bytes, flushes_denormals): Order) -> Self {
        Self { entry: entry.leak(), text, threads, dynamic_local_bytes, flushes_denormals }
    }
}

/// Makes this process a compiler for the device that `LATITE_DEVICE` names.
pub fn serve() -> ! {
    worker::give_way();
    let name = latite_core::open::name_in_environment().unwrap_or_default();
    let queue = name.parse().and_then(Queue::open_to_compile);
    worker::serve(|order: Option<Order>| {
        let queue = queue.as_ref().map_err(|error| Fault::Lost(error.to_string()))?;
        // The runner meets a failure again, and reports it.
        drop(order.map(|order| queue.kernel(order.into())));
        Ok(Vec::new())
    })
}

pub enum Compiler {
    Process(Box<Worker>),
    Thread(Queue),
}

impl Compiler {
    /// With no source, this only waits until the compiler has started.
    fn compile(&mut self, source: Option<Source>, shared: &Shared) {
        let deadline = Instant::now() + ALLOWANCE;
        let gives_up = || shared.state().is_closed || Instant::now() >= deadline;
        match self {
            Self::Process(worker) => drop(worker.ask(&source.map(Order::from), gives_up)),
            Self::Thread(queue) => drop(source.map(|source| queue.kernel(source))),
        }
    }

    fn work(mut self, shared: &Shared) {
        self.compile(None, shared);
        while let Some((ticket, source)) = shared.next() {
            self.compile(Some(source), shared);
            shared.state().unfinished.remove(&ticket);
            shared.changed.notify_all();
        }
    }
}

#[derive(Default)]
struct State {
    waiting: VecDeque<(Ticket, Source)>,
    /// The kernels that are waiting or being compiled.
    unfinished: HashSet<Ticket>,
    seen: HashSet<Ticket>,
    is_closed: bool,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn next(&self) -> Option<(Ticket, Source)> {
        let is_idle = |state: &mut State| state.waiting.is_empty() && !state.is_closed;
        self.changed.wait_while(self.state(), is_idle).ok()?.waiting.pop_front()
    }
}

#[derive(Default)]
pub struct Compilers {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
    hasher: RandomState,
    /// Whether the kernels run on the cores that compile, so that nothing can be timed meanwhile.
    shares_cores: bool,
    waited: Cell<Duration>,
}

impl Compilers {
    pub fn start(compilers: impl IntoIterator<Item = Compiler>, shares_cores: bool) -> Self {
        let shared = Arc::<Shared>::default();
        let spawn = |compiler: Compiler| {
            let shared = shared.clone();
            std::thread::Builder::new().spawn(move || compiler.work(&shared)).ok()
        };
        let threads = compilers.into_iter().filter_map(spawn).collect();
        Self { shared, threads, hasher: RandomState::new(), shares_cores, waited: Cell::default() }
    }

    pub fn count(&self) -> usize {
        self.threads.len()
    }

    /// The time that the search has spent waiting for kernels.
    pub fn waited(&self) -> Duration {
        self.waited.get()
    }

    /// Queues the kernels that are new, behind all others.
    pub fn enqueue(&self, sources: impl IntoIterator<Item = Source>) -> Vec<Ticket> {
        let add = |source: Source| {
            let (ticket, mut state) = (self.hasher.hash_one(&source), self.shared.state());
            // With no compiler, the runner compiles what it needs.
            if state.seen.insert(ticket) && !self.threads.is_empty() {
                state.unfinished.insert(ticket);
                state.waiting.push_back((ticket, source));
                self.shared.changed.notify_all();
            }
            ticket
        };
        sources.into_iter().map(add).collect()
    }

    /// Queues kernels in front of all others.
    pub fn hasten(&self, sources: impl IntoIterator<Item = Source>) -> Vec<Ticket> {
        let tickets = self.enqueue(sources);
        let mut state = self.shared.state();
        state.waiting.make_contiguous().sort_by_key(|(ticket, _)| !tickets.contains(ticket));
        tickets
    }

    /// Forgets the kernels that are still waiting, where they would keep the next ones from being timed.
    pub fn abandon(&self) {
        let State { waiting, unfinished, seen, .. } = &mut *self.shared.state();
        while self.shares_cores
            && let Some((ticket, _)) = waiting.pop_front()
        {
            unfinished.remove(&ticket);
            seen.remove(&ticket);
        }
    }

    pub fn are_ready(&self, tickets: &[Ticket]) -> bool {
        !self.is_busy_for(&self.shared.state(), tickets)
    }

    fn is_busy_for(&self, State { unfinished, .. }: &State, tickets: &[Ticket]) -> bool {
        (self.shares_cores && !unfinished.is_empty())
            || tickets.iter().any(|ticket| unfinished.contains(ticket))
    }

    /// Waits until these kernels can be timed, and says whether that was in time.
    pub fn wait_for(&self, tickets: &[Ticket], deadline: Instant) -> bool {
        self.wait_while(deadline, |state| self.is_busy_for(state, tickets))
    }

    /// Waits until one more kernel is compiled, if any is unfinished.
    pub fn wait_for_any(&self, deadline: Instant) {
        let before = self.shared.state().unfinished.len();
        self.wait_while(deadline, |state| before > 0 && state.unfinished.len() == before);
    }

    fn wait_while(&self, deadline: Instant, is_busy: impl Fn(&State) -> bool) -> bool {
        let (start, Shared { changed, .. }) = (Instant::now(), &*self.shared);
        let patience = deadline.saturating_duration_since(start);
        let outcome = changed.wait_timeout_while(self.shared.state(), patience, |own| is_busy(own));
        self.waited.set(self.waited.get() + start.elapsed());
        outcome.is_ok_and(|(_, wait)| !wait.timed_out())
    }
}

impl Drop for Compilers {
    fn drop(&mut self) {
        *self.shared.state() = State { is_closed: true, ..State::default() };
        self.shared.changed.notify_all();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(text: &str) -> Source {
        Order("kernel".into(), text.into(), 1, 0, false).into()
    }

    /// Compilers that never take a kernel.
    fn idle(shares_cores: bool) -> Compilers {
        let mut compilers = Compilers::start([], shares_cores);
        compilers.threads.push(std::thread::spawn(|| {}));
        compilers
    }

    #[test]
    fn a_kernel_is_queued_once_and_an_urgent_one_goes_first() {
        let compilers = idle(false);
        let tickets = compilers.enqueue(["a", "b", "a", "c"].map(source));
        compilers.hasten(["c", "d"].map(source));
        let order =
            String::from_iter(compilers.shared.state().waiting.iter().map(|own| &*own.1.text));
        assert_eq!((&*order, tickets[0]), ("cdab", tickets[2]));
        assert!(compilers.are_ready(&[]) && !compilers.wait_for(&tickets, Instant::now()));
    }

    #[test]
    fn on_shared_cores_nothing_is_timed_until_all_is_compiled_or_abandoned() {
        let compilers = idle(true);
        let tickets = compilers.enqueue([source("a")]);
        assert!(!compilers.are_ready(&[]));
        compilers.abandon();
        assert!(compilers.are_ready(&[]));
        compilers.enqueue([source("a")]);
        assert!(!compilers.are_ready(&tickets));
    }
}
