//! A card for which kernels are only compiled into the cache. It need not be in this machine.

use std::sync::Arc;

use super::nvrtc::{NEWEST_MAJOR, Nvrtc};
use crate::card::Card;
use crate::driver::{Compiled, Compiler, Function, Groups, Source, Stream};
use crate::dry::Dry;
use crate::{Error, Info, Result};

/// The commonest card of each compute capability, with its multiprocessors and its GiB of memory.
const TYPICAL_CARDS: [(u32, &str, usize, u64); 7] = [
    (75, "Tesla T4", 40, 16),
    (80, "NVIDIA A100-SXM4-80GB", 108, 80),
    (86, "NVIDIA A10", 72, 24),
    (89, "NVIDIA GeForce RTX 4090", 128, 24),
    (90, "NVIDIA H100 80GB HBM3", 132, 80),
    (100, "NVIDIA B200", 148, 180),
    (120, "NVIDIA GeForce RTX 5090", 170, 32),
];

/// A typical card of an architecture such as `sm_90`. `model` gives it another's name, and so its records.
pub fn open(architecture: &str, model: Option<&str>) -> Result<Arc<Card>> {
    let names = TYPICAL_CARDS.map(|(capability, ..)| format!("sm_{capability}"));
    let place = names.iter().position(|name| name == architecture).ok_or_else(|| {
        Error::Invalid(format!("{architecture:?} is not one of {}", names.join(", ")))
    })?;
    let (capability, typical_model, compute_units, gibibytes) = TYPICAL_CARDS[place];
    let nvrtc = Nvrtc::find(NEWEST_MAJOR, capability)?;
    let info = Info {
        model: model.unwrap_or(typical_model).into(),
        driver: nvrtc.to_string(),
        compute_units,
        memory_bytes: gibibytes << 30,
        largest_allocation: gibibytes << 30,
        ..Info::imaginary_cuda(capability)
    };
    Ok(Offline { nvrtc, capability }.into_card(info))
}

/// A card of this machine, without the time and the memory that a context takes.
pub fn without_context(index: usize) -> Result<Arc<Card>> {
    let (info, nvrtc, capability) = super::describe(index)?;
    Ok(Offline { nvrtc, capability }.into_card(info))
}

struct Offline {
    nvrtc: &'static Nvrtc,
    capability: u32,
}

impl Offline {
    fn into_card(self, info: Info) -> Arc<Card> {
        Card::new(info, Dry { compiler: Some(Box::new(self)) })
    }
}

impl Compiler for Offline {
    fn fingerprint(&self, _: &Source) -> String {
        self.nvrtc.fingerprint(self.capability)
    }

    fn compile(&self, source: &Source, wants_binary: bool) -> Result<Compiled> {
        let (cubin, _) = self.nvrtc.compile(source, self.capability)?;
        Ok((Box::new(Unloaded), wants_binary.then_some(cubin)))
    }

    unsafe fn load(&self, _: &Source, _: &[u8]) -> Result<Box<dyn Function>> {
        Ok(Box::new(Unloaded))
    }
}

struct Unloaded;

impl Function for Unloaded {
    unsafe fn launch(&self, _: Stream, _: Groups, _: &[&[u8]]) -> Result<()> {
        Err(Error::Unavailable("the card is open only to compile for".into()))
    }
}
