//! Tells from a call's raw extents, with one comparison, that no GPU will get it.
//!
//! A call's size is its largest [`Extent`](crate::abi::Extent). That only bounds the order by which
//! `run` judges it, so a call that is large enough here may still be forwarded there.

use std::ffi::c_int;

use latite::ScalarType;
use latite_core::offload::is_worth_offloading;
use once_cell::race::OnceNonZeroUsize;

use crate::devices::{self, Layer, settings};

/// A call with a smaller extent uses each element too seldom to pay for sending it.
const MIN_EXTENT: c_int = 32;
/// The tuner times no smaller product, so a smaller call need not read the tuning database.
const MIN_TUNED_SIZE: usize = 128;
/// No routine has the work of a square product whose order is over this many times the call's size.
const MAX_ORDER_PER_SIZE: usize = 4;
/// The orders that are asked about lie between these powers of two.
const POWERS: std::ops::Range<u32> = 5..14;

/// The size of a call, or 0 if it is too thin to be sent. Levels 1 and 2 give no extents.
#[inline(always)]
pub fn size_of_call<const N: usize>(extents: [c_int; N]) -> usize {
    let is_thin = extents.iter().any(|&extent| extent < MIN_EXTENT);
    if is_thin { 0 } else { extents.iter().fold(0, |most, &extent| most.max(extent)) as usize }
}

/// A size under which Latite has no use for one routine's calls.
pub struct Threshold {
    scalar: ScalarType,
    of_cross_over: OnceNonZeroUsize,
}

impl Threshold {
    pub const fn new(scalar: ScalarType) -> Self {
        Self { scalar, of_cross_over: OnceNonZeroUsize::new() }
    }

    /// The threshold, or a lower bound on it that already decides a call of this size. This opens no GPU.
    pub fn as_seen_by(&self, size: usize, layer: Layer) -> usize {
        let small = if settings().has_overrides { 1 } else { MIN_TUNED_SIZE };
        if settings().is_tracing || layer.is_forced_to_cpu() {
            0
        } else if layer.is_known_to_lack(self.scalar) {
            usize::MAX
        } else if layer.forced().is_some() {
            0
        } else if size < small {
            small
        } else {
            let find = || (self.cross_over() / MAX_ORDER_PER_SIZE).max(small).try_into();
            self.of_cross_over.get_or_try_init(find).map_or(0, usize::from)
        }
    }

    /// An order under which no call is sent. Each of the tuner's buckets has its own cross-over, so this
    /// asks about the largest order of each. It stops at an error, which `run` then reports.
    fn cross_over(&self) -> usize {
        let stays = |&order: &usize| {
            let work = (order as f64).powi(3);
            let ask = |cpu| is_worth_offloading(cpu, self.scalar, work, 1);
            devices::cpu().and_then(ask).is_ok_and(|is_sent| !is_sent)
        };
        let orders = POWERS.flat_map(|power| [1 << power, 3 << (power - 1)]);
        orders.take_while(stays).last().unwrap_or(0)
    }
}
