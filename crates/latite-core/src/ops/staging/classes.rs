//! How coarsely mixed sizes are rounded: fewer classes need fewer launches, and more padding.

use std::array::from_fn;

use latite_device::{Info, Kind, room};
use latite_tune::{Bucket, Constraint, require};
use rustc_hash::FxHashMap;

use crate::base::{Result, ScalarType};
use crate::ops::signature::Extents;
use crate::plan::Family;

/// Each further run of this many steps makes a class take as long again to start and to drain.
const STEPS_PER_LATENCY: f64 = 32.0;

/// Gathering and scattering make a small matrix take about this many times as long.
const COPYING_FACTOR: f64 = 2.0;

pub struct Staging;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        largest: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// The elements of padding that cost as much as one more class.
        class_cost: usize = [1, 1 << 8, 1 << 11, 1 << 14, 1 << 17, 1 << 18, 1 << 19, 1 << 20, 1 << 21],
        /// The most scratch that is gathered at a time.
        chunk_bytes: usize = [1 << 12, 1 << 16, 1 << 20, 1 << 22, 1 << 24, 1 << 25, 1 << 26, 1 << 28],
    }
}

impl Family for Staging {
    const NAME: &'static str = "staging";
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, _: &Key, device: &Info) -> Constraint {
        // The smallest chunk is always valid, so that every device has a point.
        let room = device.largest_allocation.min(device.memory_bytes / 16).max(1 << 12);
        require(parameters.chunk_bytes as u64 <= room, "a chunk would take too much of the memory")
    }

    fn model(_: &Key, device: &Info) -> Vec<Parameters> {
        let (class_cost, skipped) = match device.name.kind {
            Kind::Cpu => (1 << 11, 3),
            _ => (1 << 19, 0),
        };
        let sizes = [28, 26, 24, 22, 20, 16, 12].into_iter().skip(skipped);
        sizes.map(|power| Parameters { class_cost, chunk_bytes: 1 << power }).collect()
    }
}

/// Rounds each extent up to its own number of significant bits.
#[derive(Clone, Copy)]
pub struct Rounding([u32; 4]);

impl Rounding {
    pub const EXACT: Self = Self([usize::BITS; 4]);

    /// The cheapest rounding for these extents, where one matrix of a class costs its `elements`.
    /// With `may_page`, matrices that are not rounded need no copy.
    pub fn choose(
        all: &[Extents],
        class_cost: usize,
        may_page: bool,
        elements: impl Fn(Extents) -> f64,
    ) -> Result<Self> {
        let distinct = tally(all.iter().map(|extents| (*extents, 1)))?;
        let cost = |rounding: Self, factor: f64| -> Result<f64> {
            let classes =
                tally(distinct.iter().map(|(&own, &count)| (rounding.class(own), count)))?;
            let of_class = |(class, count): (Extents, usize)| {
                let latency = 1.0 + class[0] as f64 / STEPS_PER_LATENCY;
                class_cost as f64 * latency + factor * count as f64 * elements(class)
            };
            Ok(classes.into_iter().map(of_class).sum())
        };
        // An extent that never changes is left as it is, so that a shared operand needs no padding.
        let varies: [bool; 4] =
            from_fn(|place| distinct.keys().any(|own| own[place] != all[0][place]));
        let mut best =
            (cost(Self::EXACT, if may_page { COPYING_FACTOR.recip() } else { 1.0 })?, Self::EXACT);
        for bits in [4, 3, 2, 1] {
            let rounding = Self(varies.map(|varies| if varies { bits } else { usize::BITS }));
            let next = (cost(rounding, 1.0)?, rounding);
            best = if next.0 < best.0 { next } else { best };
        }
        Ok(best.1)
    }

    pub fn class(self, extents: Extents) -> Extents {
        from_fn(|place| {
            let extent = extents[place];
            let dropped = (usize::BITS - extent.leading_zeros()).saturating_sub(self.0[place]);
            extent.checked_next_multiple_of(1 << dropped).unwrap_or(extent)
        })
    }
}

fn tally(counts: impl Iterator<Item = (Extents, usize)>) -> Result<FxHashMap<Extents, usize>> {
    let mut totals = FxHashMap::default();
    for (extents, count) in counts {
        // A full table doubles, and keeps some slots empty.
        let grown = 3 * totals.len() * size_of::<(Extents, usize)>();
        let _claim = (totals.len() == totals.capacity()).then(|| room::claim(grown)).transpose()?;
        *totals.entry(extents).or_default() += count;
    }
    Ok(totals)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn classes(orders: impl Iterator<Item = usize>, class_cost: usize) -> Vec<usize> {
        let all = Vec::from_iter(orders.map(|order| [order, 1, 0, 0]));
        let rounding =
            Rounding::choose(&all, class_cost, false, |[order, ..]| (order * order) as f64)
                .unwrap();
        let mut classes = Vec::from_iter(all.iter().map(|extents| rounding.class(*extents)[0]));
        classes.sort_unstable();
        classes.dedup();
        classes
    }

    #[test]
    fn sizes_are_merged_only_where_that_saves_more_than_it_pads() {
        assert_eq!(classes([53, 7].repeat(5).into_iter(), 1 << 19), [7, 53]);
        assert_eq!(classes(0..=64, 1 << 19), [0, 1, 2, 4, 8, 16, 32, 64]);
        assert_eq!(
            classes((33..=64).cycle().take(50_000), 1 << 19),
            [36, 40, 44, 48, 52, 56, 60, 64]
        );
        assert_eq!(classes(1..=64, 1).len(), 64);
    }
}
