//! The part of XLA's foreign function interface that the handler uses, as `xla/ffi/api/c_api.h` has it.
//!
//! Every `unsafe` block here trusts that a [`Frame`] is XLA's, since nothing else makes one.

use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr::null;
use std::slice;

use latite_core::base::{Error, Result, ScalarType};
use latite_device::Memory;

use crate::dlpack::{Array, Axes, Place};
use crate::routine::PerSlot;

/// The oldest version that has all of this. XLA refuses a handler that is newer than itself.
const VERSION: [c_int; 2] = [0, 1];
const METADATA_EXTENSION: c_int = 1;
const STRING_ATTRIBUTE: c_int = 4;
const INTERNAL_ERROR: c_int = 13;
/// The most that XLA may be asked for. Its blocks on a GPU are in fact aligned further.
const ALIGNMENT: usize = 16;

/// A structure behind the two fields with which each begins.
#[repr(C)]
struct Versioned<T> {
    size: usize,
    extension: *const Extension,
    fields: T,
}

impl<T> Versioned<T> {
    fn new(fields: T) -> Self {
        Self { size: size_of::<Self>(), extension: null(), fields }
    }
}

/// The start of any extension. Only that for metadata goes on to the last field.
#[repr(C)]
struct Extension {
    size: usize,
    kind: c_int,
    next: *const Self,
    metadata: *mut Metadata,
}

#[repr(C)]
struct Metadata {
    size: usize,
    version: Versioned<[c_int; 2]>,
    traits: u32,
}

/// A function of the table. All but that for errors return one, or null.
type Entry<T> = unsafe extern "C" fn(&mut Versioned<T>) -> *mut c_void;

#[repr(C)]
struct Message(*const c_char, c_int);
/// The context of a call, and what is asked of it or given to it.
#[repr(C)]
struct InContext<T>(*mut c_void, T);

#[repr(C)]
struct Api {
    version: Versioned<[c_int; 2]>,
    internal: *const c_void,
    create_error: Entry<Message>,
    read_error: *const c_void,
    destroy_error: unsafe extern "C" fn(&mut Versioned<*mut c_void>),
    register_handler: *const c_void,
    stream: Entry<InContext<usize>>,
    types_and_states: [*const c_void; 4],
    /// Takes a size and an alignment, and gives an address.
    allocate: Entry<InContext<[usize; 3]>>,
    /// Takes a size and an address.
    free: Entry<InContext<[usize; 2]>>,
    threads_futures_and_runs: [*const c_void; 6],
    device_ordinal: Entry<InContext<i32>>,
}

#[repr(C)]
struct Buffer {
    dtype: c_int,
    data: *mut c_void,
    rank: usize,
    extents: *const usize,
}

#[repr(C)]
struct Buffers {
    count: usize,
    kinds: *const c_int,
    all: *const &'static Versioned<Buffer>,
}

#[repr(C)]
struct Span(*const u8, usize);

#[repr(C)]
struct Attributes {
    count: usize,
    kinds: *const c_int,
    names: *const *const Span,
    values: *const *const Span,
}

#[repr(C)]
struct Call {
    api: *const Versioned<Api>,
    context: *mut c_void,
    stage: c_int,
    arguments: Versioned<Buffers>,
    results: Versioned<Buffers>,
    attributes: Versioned<Attributes>,
}

/// An `XLA_FFI_CallFrame`.
#[repr(transparent)]
pub struct Frame(Versioned<Call>);

/// # Safety
/// Unless `count` is 0, `start` has so many items.
unsafe fn items<'a, T>(start: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller vouches for the items.
    if count == 0 { &[] } else { unsafe { slice::from_raw_parts(start, count) } }
}

impl Frame {
    fn api(&self) -> &Api {
        // SAFETY: the table lives as long as XLA.
        unsafe { &(*self.0.fields.api).fields }
    }

    /// If XLA only asks about the handler, this answers and says so.
    pub fn answer_query(&self) -> bool {
        let extension = self.0.extension;
        // SAFETY: the last field is read only if the kind has it.
        unsafe {
            if extension.is_null() || (*extension).kind != METADATA_EXTENSION {
                return false;
            }
            let metadata = &mut *(*extension).metadata;
            // No trait allows capture in a graph, since a first call compiles.
            (metadata.version, metadata.traits) = (Versioned::new(VERSION), 0);
        }
        true
    }

    pub fn error(&self, message: &str) -> *mut c_void {
        let message = CString::new(message).unwrap_or_default();
        // SAFETY: XLA copies the message.
        unsafe {
            (self.api().create_error)(&mut Versioned::new(Message(
                message.as_ptr(),
                INTERNAL_ERROR,
            )))
        }
    }

    /// Calls a function of the table, and gives its arguments back unless it failed.
    fn ask<T>(&self, entry: Entry<InContext<T>>, arguments: T) -> Option<T> {
        let mut arguments = Versioned::new(InContext(self.0.fields.context, arguments));
        // SAFETY: the arguments have the entry's layout, and an error is ours to destroy.
        unsafe {
            let error = entry(&mut arguments);
            if !error.is_null() {
                (self.api().destroy_error)(&mut Versioned::new(error));
                return None;
            }
        }
        Some(arguments.fields.1)
    }

    /// The card and the stream of a call on a GPU.
    pub fn stream(&self) -> Result<(usize, usize)> {
        let card = self.ask(self.api().device_ordinal, 0).map(|card| card as usize);
        card.zip(self.ask(self.api().stream, 0))
            .ok_or_else(|| Error::invalid("XLA does not tell its stream"))
    }

    pub fn allocate(&self, bytes: usize) -> Option<Memory> {
        self.ask(self.api().allocate, [bytes, ALIGNMENT, 0]).map(|[.., address]| Memory(address))
    }

    pub fn free(&self, Memory(address): Memory, bytes: usize) {
        self.ask(self.api().free, [bytes, address]);
    }

    /// The value of an attribute that is a string.
    pub fn text(&self, name: &str) -> Result<&str> {
        let Attributes { count, kinds, names, values } = self.0.fields.attributes.fields;
        // SAFETY: each list has an item for each attribute, and a string's value is a span.
        let text = unsafe {
            let bytes = |spans: *const *const Span, place| {
                let Span(start, length) = **spans.add(place);
                items(start, length)
            };
            let is_wanted = |&place: &usize| {
                *kinds.add(place) == STRING_ATTRIBUTE && bytes(names, place) == name.as_bytes()
            };
            (0..count).find(is_wanted).and_then(|place| str::from_utf8(bytes(values, place)).ok())
        };
        text.ok_or_else(|| Error::invalid(format!("the custom call has no {name}")))
    }

    /// The arguments and the results.
    pub fn arrays(&self, place: Place) -> Result<[PerSlot<Array>; 2]> {
        let array = |Versioned { fields: buffer, .. }: &&Versioned<Buffer>| {
            let scalar = match buffer.dtype {
                4 => ScalarType::I32,
                10 => ScalarType::F16,
                11 => ScalarType::F32,
                12 => ScalarType::F64,
                15 => ScalarType::C32,
                16 => ScalarType::Bf16,
                18 => ScalarType::C64,
                other => {
                    return Err(Error::invalid(format!("no routine takes XLA's type {other}")));
                }
            };
            // SAFETY: there is an extent for each axis.
            let shape = Axes::from_slice(unsafe { items(buffer.extents, buffer.rank) });
            Ok(Array::row_major(buffer.data.expose_provenance(), place, scalar, shape))
        };
        let arrays = |Buffers { count, all, .. }: &Buffers| {
            // SAFETY: arguments and results are of no other kind than buffers.
            unsafe { items(*all, *count) }.iter().map(array).collect::<Result<_>>()
        };
        Ok([arrays(&self.0.fields.arguments.fields)?, arrays(&self.0.fields.results.fields)?])
    }
}
