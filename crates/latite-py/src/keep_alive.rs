//! Keeps the arrays of a call that has returned until its last kernel ends.
//!
//! Later calls let go of those that have ended. A thread does so too, for as long as any are held.
//! The lock is taken only with the GIL, and arrays are dropped outside it, since that runs any code.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use latite_core::plan::Device;
use latite_device::{Mark, interrupt};
use pyo3::prelude::*;

use crate::dlpack::Array;
use crate::errors::Outcome;
use crate::signals;

/// The share of a card's memory that a stream's earlier calls may hold. A loop that makes new inputs
/// faster than the card uses them would otherwise fill it.
const MAX_HELD_SHARE: u64 = 8;
/// Asking the driver what has ended takes a sixth of a small call's time, so calls in a burst share it.
const ASKING_PERIOD: Duration = Duration::from_micros(200);
const SWEEP_PERIOD: Duration = Duration::from_millis(50);

/// A call that may still be running.
struct Call {
    end: Box<dyn Mark>,
    /// The size of the arrays that the call before did not hold too.
    bytes: u64,
    /// The arrays that it uses, sorted by address.
    arrays: Vec<Array>,
}

/// The calls of one stream, which end in their order.
struct Stream {
    device: Device,
    calls: VecDeque<Call>,
    bytes: u64,
    /// When the driver was last asked which calls have ended.
    asked: Option<Instant>,
}

impl Stream {
    fn take(&mut self, count: usize) -> Vec<Call> {
        let taken = Vec::from_iter(self.calls.drain(..count));
        self.bytes -= taken.iter().map(|call| call.bytes).sum::<u64>();
        taken
    }

    fn take_ended(&mut self) -> Vec<Call> {
        self.asked = Some(Instant::now());
        match self.calls.back() {
            Some(newest) if newest.end.is_reached() => self.take(self.calls.len()),
            _ => self.take(self.calls.partition_point(|call| call.end.is_reached())),
        }
    }

    fn push(&mut self, end: Box<dyn Mark>, mut arrays: Vec<Array>) {
        arrays.sort_unstable_by_key(|array| array.address);
        let earlier = self.calls.back().map_or(&[][..], |call| &call.arrays);
        let is_new = |own: &&Array| {
            earlier.binary_search_by_key(&own.address, |other| other.address).is_err()
        };
        let bytes = arrays.iter().filter(is_new).map(Array::bytes).sum();
        self.bytes += bytes;
        self.calls.push_back(Call { end, bytes, arrays });
    }

    /// Undoes [`Self::take`].
    fn put_back(&mut self, calls: Vec<Call>) {
        self.bytes += calls.iter().map(|call| call.bytes).sum::<u64>();
        calls.into_iter().rev().for_each(|call| self.calls.push_front(call));
    }

    /// Takes the oldest calls, until the rest hold no more than `room` bytes.
    fn take_beyond(&mut self, room: u64) -> Vec<Call> {
        let left = self
            .calls
            .iter()
            .scan(self.bytes, |left, call| (*left > room).then(|| *left -= call.bytes));
        self.take(left.count())
    }
}

struct Streams {
    all: Vec<Stream>,
    /// The thread, and the id of its process, since a fork does not copy it.
    sweeper: Option<(JoinHandle<()>, u32)>,
    is_closing: bool,
}

impl Streams {
    /// The calls of a device's stream, to which the caller adds some.
    fn of(&mut self, device: &Device) -> &mut Stream {
        if self.sweeper.is_none() && !self.is_closing {
            let thread = std::thread::Builder::new().name("latite".into()).spawn(sweep);
            self.sweeper = thread.ok().map(|thread| (thread, std::process::id()));
        }
        let place =
            self.all.iter().position(|stream| stream.device == *device).unwrap_or_else(|| {
                let (device, calls) = (device.clone(), VecDeque::new());
                self.all.push(Stream { device, calls, bytes: 0, asked: None });
                self.all.len() - 1
            });
        &mut self.all[place]
    }
}

fn streams() -> MutexGuard<'static, Streams> {
    static STREAMS: Mutex<Streams> =
        Mutex::new(Streams { all: Vec::new(), sweeper: None, is_closing: false });
    STREAMS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Holds arrays until what the device has been given has ended.
///
/// Work that goes into a graph holds nothing: as with any kernel, its caller keeps the arrays.
pub fn hold(py: Python, device: &Device, arrays: Vec<Array>) -> Outcome<()> {
    let queue = device.queue();
    let Some(end) = queue.mark()? else { return Ok(()) };

    let mut streams = streams();
    let stream = streams.of(device);
    let is_due = stream.asked.is_none_or(|asked| asked.elapsed() >= ASKING_PERIOD);
    let ended = is_due.then(|| stream.take_ended());
    let excess = stream.take_beyond(queue.info().memory_bytes / MAX_HELD_SHARE);
    stream.push(end, arrays);
    drop(streams);

    drop(ended);
    release(py, device, excess)
}

/// Waits for some calls of one stream, and lets their arrays go. An interrupted wait holds them again.
fn release(py: Python, device: &Device, calls: Vec<Call>) -> Outcome<()> {
    let Some(last) = calls.last() else { return Ok(()) };
    if let Err(interruption) = signals::detach(py, || Ok(interrupt::poll(&*last.end)?)) {
        streams().of(device).put_back(calls);
        return Err(interruption);
    }
    Ok(py.detach(|| last.end.wait())?)
}

pub fn release_all(py: Python) -> Outcome<()> {
    loop {
        let Some(Stream { device, calls, .. }) = streams().all.pop() else { return Ok(()) };
        release(py, &device, calls.into())?;
    }
}

/// Lets go of the arrays of every call that has ended.
pub fn release_ended(_: Python) {
    let mut streams = streams();
    let ended = Vec::from_iter(streams.all.iter_mut().map(Stream::take_ended));
    let idle = Vec::from_iter(streams.all.extract_if(.., |stream| stream.calls.is_empty()));
    drop(streams);
    drop((ended, idle));
}

fn sweep() {
    let is_needed = |py: Python| {
        release_ended(py);
        let mut streams = streams();
        if streams.all.is_empty() {
            streams.sweeper = None;
        }
        streams.sweeper.is_some()
    };
    loop {
        std::thread::park_timeout(SWEEP_PERIOD);
        if Python::try_attach(is_needed) != Some(true) {
            return;
        }
    }
}

/// Ends the thread for good. Python would abort the process if it ended while that freed a tensor.
pub fn close(py: Python) {
    let mut streams = streams();
    streams.is_closing = true;
    let sweeper = streams.sweeper.take();
    drop(streams);
    match sweeper {
        Some((thread, process)) if process == std::process::id() => {
            thread.thread().unpark();
            let _ = py.detach(|| thread.join());
        }
        inherited => std::mem::forget(inherited),
    }
}
