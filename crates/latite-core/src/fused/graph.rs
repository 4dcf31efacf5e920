//! A pass as it is being described, without its types.

use std::cell::RefCell;
use std::sync::Arc;

use latite_device::{Info, Memory, Queue};

use super::raw::Raw;
use super::value::{Origin, Results};
use crate::base::{Error, ErrorKind, Result};
use crate::kernels::fused::expression::{Expression, Kind, Node, Op};
use crate::kernels::fused::{Job, Place};
use crate::plan::Device;
use crate::trace;

/// The nodes of a number's real and imaginary parts. A real number repeats its one node.
pub type Parts = [Node; 2];

#[derive(Default)]
struct State {
    expression: Expression,
    device: Option<Device>,
    length: Option<usize>,
    /// The vectors, each with its owner's address, which identifies a vector that is used twice.
    vectors: Vec<(usize, Place)>,
    sources: Vec<Arc<Results>>,
    results: Option<Arc<Results>>,
    /// The first error, which is kept until the pass runs because operators cannot return one.
    fault: Option<Error>,
}

impl State {
    fn push(&mut self, op: Op) -> Node {
        self.expression.ops.push(op);
        self.expression.ops.len() - 1
    }

    fn meet(&mut self, device: &Device) {
        let first = self.device.get_or_insert_with(|| device.clone());
        if first != device {
            let message =
                format!("the operands are on different queues, of {first} and of {device}");
            self.fault.get_or_insert(Error::new(ErrorKind::MixedDevices, message));
        }
    }

    fn vector(&mut self, raw: &Raw, sets_length: bool) -> usize {
        self.meet(&raw.device);
        if sets_length && *self.length.get_or_insert(raw.length) != raw.length {
            let (first, second) = (self.length.unwrap_or(0), raw.length);
            let message = format!("one vector has {first} elements, and another {second}");
            self.fault.get_or_insert(Error::shape(message));
        }
        let owner = std::ptr::from_ref(raw).addr();
        self.vectors.iter().position(|known| known.0 == owner).unwrap_or_else(|| {
            self.vectors.push((owner, raw.place()));
            self.expression.formats.push(raw.format);
            self.vectors.len() - 1
        })
    }

    fn access(&mut self, op: Op, raw: &Raw) -> Parts {
        let re = self.push(op);
        [re, if raw.format.scalar.is_complex() { self.push(Op::Imaginary) } else { re }]
    }
}

#[derive(Default)]
pub struct Graph(RefCell<State>);

impl Graph {
    pub fn push(&self, op: Op) -> Node {
        self.0.borrow_mut().push(op)
    }

    pub fn refuse(&self, message: &str) {
        self.0.borrow_mut().fault.get_or_insert(Error::invalid(message));
    }

    /// Reads an element. With an offset, the vector may have any length.
    pub fn read(&self, raw: &Raw, offset: Option<isize>) -> Parts {
        let state = &mut *self.0.borrow_mut();
        let vector = state.vector(raw, offset.is_none());
        let op = Op::Read { vector, offset: offset.unwrap_or(0) };
        match state.expression.ops.iter().position(|known| *known == op) {
            Some(re) => [re, re + raw.format.parts() - 1],
            None => state.access(op, raw),
        }
    }

    pub fn write(&self, raw: &Raw, parts: Parts) -> Parts {
        let state = &mut *self.0.borrow_mut();
        let vector = state.vector(raw, true);
        state.access(Op::Write { vector, parts }, raw)
    }

    /// Reads one slot of an earlier pass's results.
    pub fn recall(&self, results: &Arc<Results>, slot: usize, kind: Kind) -> Node {
        let state = &mut *self.0.borrow_mut();
        match results.enqueued() {
            Ok((device, _)) => state.meet(device),
            Err(early) => drop(state.fault.get_or_insert(early)),
        }
        let known = state.sources.iter().position(|known| Arc::ptr_eq(known, results));
        let source = known.unwrap_or_else(|| {
            state.sources.push(results.clone());
            state.sources.len() - 1
        });
        state.push(Op::Recall { kind, source, slot })
    }

    /// Adds a real result, or the two parts of a complex one.
    pub fn result(&self, re: Op, im: Option<Op>) -> Origin {
        let state = &mut *self.0.borrow_mut();
        let slot = state.expression.results();
        state.expression.ops.extend([re].into_iter().chain(im));
        let results = state.results.get_or_insert_default().clone();
        Origin::Device { results, slot, is_complex: im.is_some() }
    }

    pub fn run(self) -> Result<()> {
        let State { expression, device, length, vectors, sources, results, fault } =
            self.0.into_inner();
        fault.map_or(Ok(()), Err)?;
        let (device, length) = device.zip(length).ok_or_else(|| {
            Error::invalid(
                "a pass takes its length from a vector that it writes, or reads unshifted",
            )
        })?;
        let vectors = Vec::from_iter(vectors.into_iter().map(|(_, place)| place));
        let memory = |source: &Arc<Results>| Ok(source.enqueued()?.1.memory());
        let memories: Vec<Memory> = sources.iter().map(memory).collect::<Result<_>>()?;
        let job = Job {
            device: &device,
            expression: &expression,
            length,
            vectors: &vectors,
            sources: &memories,
            is_reproducible: device.is_reproducible(),
        };
        if device.queue().is_dry() {
            CAPTURED.set(expression);
            return Ok(());
        }
        let buffer = job.run()?;
        trace::note(|| describe(&job));
        if let Some((results, buffer)) = results.zip(buffer) {
            results.on_device.get_or_init(|| (device, buffer));
        }
        Ok(())
    }
}

/// The workload of a pass, for a trace.
fn describe(job: &Job) -> String {
    let own_length =
        |vector: usize| Some(job.vectors[vector].length).filter(|own| *own != job.length);
    let (scalar, code) = (job.expression.scalar(), job.expression.code(own_length));
    let mode = if job.is_reproducible { ":reproducible" } else { "" };
    format!("fused/{scalar}/{}{mode}:code={code}", job.length)
}

thread_local! {
    /// The expression of the last pass that this thread gave to a dry device.
    static CAPTURED: RefCell<Expression> = RefCell::default();
}

/// The expression of the pass that `call` makes. It gets a dry device, so nothing runs.
pub fn capture(call: impl FnOnce(&Device) -> Result<()>) -> Result<Expression> {
    call(&Device::with_context(Queue::dry(Info::imaginary_cuda(90)), Default::default()))?;
    Ok(CAPTURED.take())
}
