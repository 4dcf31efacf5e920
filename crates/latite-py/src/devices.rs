//! The devices that calls have opened, kept for the next.
//!
//! The lock is taken only with the GIL and never across a driver's call, so no fork can inherit it.

use std::ptr::with_exposed_provenance_mut;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use latite_core::open;
use latite_core::plan::Device;
use latite_device::{Lender, PER_THREAD_STREAM};
use pyo3::prelude::*;
use rustc_hash::FxHashMap;

use crate::allocator::Allocator;
use crate::errors::Outcome;
use crate::warnings;

/// A program may make any number of streams, and never says when one is gone.
const MAX_STREAMS: usize = 256;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    Named(String),
    /// A CUDA card with a stream of our own.
    Card(usize),
    Stream(usize, usize, Option<ThreadId>, Option<Allocator>),
}

fn cache() -> MutexGuard<'static, FxHashMap<Key, Device>> {
    static CACHE: LazyLock<Mutex<FxHashMap<Key, Device>>> = LazyLock::new(Mutex::default);
    CACHE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn cached(key: Key, make: impl FnOnce() -> Outcome<Device>) -> Outcome<Device> {
    if let Some(device) = cache().get(&key) {
        return Ok(device.clone());
    }
    warnings::collect();
    let (device, mut cache) = (make()?, cache());
    if cache.len() > MAX_STREAMS {
        cache.retain(|key, _| !matches!(key, Key::Stream(..)));
    }
    Ok(cache.entry(key).or_insert(device).clone())
}

/// The device for arrays of the host: the named one, else that of `LATITE_DEVICE`, else `cpu`.
pub fn named(py: Python, name: Option<&str>) -> Outcome<Device> {
    let name =
        name.map(String::from).or_else(open::name_in_environment).unwrap_or_else(|| "cpu".into());
    cached(Key::Named(name.clone()), || Ok(py.detach(|| Device::open(&name))?))
}

/// The device for arrays of a CUDA card: on the framework's stream, or with none on our own.
pub fn on_card(
    py: Python,
    card: usize,
    stream: Option<usize>,
    allocator: Option<Allocator>,
) -> Outcome<Device> {
    let Some(stream) = stream else {
        return cached(Key::Card(card), || Ok(py.detach(|| open::open_cuda(card))?));
    };
    let thread = (stream == PER_THREAD_STREAM).then(|| thread::current().id());
    cached(Key::Stream(card, stream, thread, allocator), || {
        let ours = on_card(py, card, None, None)?;
        let lender = allocator.map(|own| Arc::new(own) as Arc<dyn Lender>);
        // SAFETY: the device is used only in calls for which the framework has just named this stream.
        Ok(unsafe { open::on_transient_stream(&ours, with_exposed_provenance_mut(stream), lender) })
    })
}

pub fn all() -> Vec<Device> {
    cache().values().cloned().collect()
}

pub fn forget() {
    let devices = std::mem::take(&mut *cache());
    drop(devices);
}
