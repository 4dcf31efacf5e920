//! The vectors of a workload on a device.
//!
//! Each repeats one period of seeded elements. So the host holds little, and can judge most outputs
//! by evaluating the first period and comparing the bits of the others with it.

use std::ffi::c_void;
use std::ops::Range;

use latite_core::base::{Result, c64};
use latite_core::plan::Device;
use latite_core::untyped::{self, Encoded, MAX_RESULTS, Op, PADDING, Raw, Storage, Sums};

use super::plain::{Evaluation, Total};
use super::{Problem, seeded_number};
use crate::oracle::{map_tasks, worst};
use crate::random::mix;

/// A period has about this many elements. It is an odd number of blocks, so no slab or 32-bit wrap divides it.
const PERIOD: usize = (1 << 17) - 1;

/// A workload's vectors on a device.
pub struct Instance {
    problem: Problem,
    device: Device,
    period: usize,
    vectors: Vec<Raw>,
    /// The first period of each vector, as it is stored.
    periods: Vec<Vec<c64>>,
    /// What each written vector is restored from.
    originals: Vec<Option<Raw>>,
    /// The values that stand for the results of every earlier pass.
    earlier: Sums,
    results: Option<Sums>,
}

impl Instance {
    pub(crate) fn new(device: &Device, problem: &Problem) -> Result<Self> {
        let expression = &problem.expression;
        let period = ((PERIOD / expression.granule()) | 1) * expression.granule();
        let (mut vectors, mut periods, mut originals) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (&format, &length)) in
            expression.formats.iter().zip(&problem.lengths).enumerate()
        {
            let mut vector = Raw::zeros(device, format, length)?;
            let part = |place| (mix(mix(2, index), place) >> 11) as f64 / (1u64 << 52) as f64 - 1.0;
            let count = if device.queue().is_dry() { 0 } else { period.min(length) };
            let seeded = Vec::from_iter((0..count).map(|i| c64::new(part(2 * i), part(2 * i + 1))));
            let encoded = Encoded::from_c64(format, &seeded)?;
            for first in (0..length).step_by(period).take_while(|_| count > 0) {
                vector.upload(first, &encoded)?;
            }
            let mut original = None;
            if expression.writes(index) {
                original.insert(Raw::zeros(device, format, length)?).copy_from(&vector)?;
            }
            vectors.push(vector);
            periods.push(encoded.to_c64()?);
            originals.push(original);
        }
        let earlier = Sums::new(device, &Vec::from_iter((0..MAX_RESULTS).map(seeded_number)))?;
        let (problem, device) = (problem.clone(), device.clone());
        Ok(Self { problem, device, period, vectors, periods, originals, earlier, results: None })
    }

    pub(crate) fn run(&mut self) -> Result<()> {
        let Problem { expression, length, is_reproducible, .. } = &self.problem;
        self.results =
            untyped::run(expression, *length, &mut self.vectors, &self.earlier, *is_reproducible)?;
        Ok(())
    }

    pub(crate) fn restore(&mut self, wipes_outputs: bool) -> Result<()> {
        if wipes_outputs {
            self.results = None;
        }
        for (index, (vector, original)) in self.vectors.iter_mut().zip(&self.originals).enumerate()
        {
            let is_due = wipes_outputs || self.problem.expression.reads(index);
            original.iter().filter(|_| is_due).try_for_each(|own| vector.copy_from(own))?;
        }
        Ok(())
    }

    /// Waits, and returns the sums of the last run.
    pub(crate) fn results(&self) -> Result<Vec<f64>> {
        self.results.as_ref().map_or(Ok(Vec::new()), Sums::read)
    }

    /// The buffer of each vector, in the order in which the expression first uses them.
    pub fn raw_operands(&self) -> Vec<*mut c_void> {
        self.vectors.iter().map(Raw::handle).collect()
    }

    /// Whether every vector has [`Storage::Full`].
    pub fn is_stored_in_full(&self) -> bool {
        self.problem.expression.formats.iter().all(|format| format.storage == Storage::Full)
    }

    pub(crate) fn residual(&self, judges_sums: bool) -> Result<f64> {
        let Problem { expression, length, .. } = &self.problem;
        let depends_on_index =
            |op: &Op| matches!(op, Op::Coordinate { .. } | Op::Read { offset: ..=-1 | 1.., .. });
        let repeats = !expression.ops.iter().any(depends_on_index)
            && self.problem.lengths.iter().all(|own| own == length);

        let elements =
            |period: usize| period * self.period..(*length).min((period + 1) * self.period);
        let first_outputs = self.outputs(elements(0))?;
        let first = self.evaluate(elements(0), &first_outputs, judges_sums)?;
        let later = map_tasks(length.div_ceil(self.period).max(1) - 1, *length, |earlier| {
            let outputs = self.outputs(elements(earlier + 1))?;
            let mut pairs = outputs.iter().flatten().zip(first_outputs.iter().flatten());
            let is_whole = elements(earlier + 1).len() == self.period;
            if repeats && is_whole && pairs.all(|(own, first)| own.has_the_bits_of(first)) {
                return Ok(first.clone());
            }
            self.evaluate(elements(earlier + 1), &outputs, judges_sums)
        });
        let (mut ratio, mut totals) = first.clone();
        for period in later {
            let (own_ratio, own_totals) = period?;
            ratio = worst([ratio, own_ratio]);
            totals.iter_mut().zip(own_totals).for_each(|(total, own)| total.absorb(own));
        }

        let results = self.results()?;
        let padding = self.outputs(*length..length + PADDING)?;
        let is_padded =
            padding.iter().flatten().all(|own| own.bytes().iter().all(|&byte| byte == 0));
        if !is_padded || (judges_sums && results.len() != totals.len()) {
            return Ok(f64::INFINITY);
        }
        let has_f64 = self.device.info().has_f64;
        let sums = totals.iter().zip(results).map(|(total, sum)| total.ratio(sum, has_f64));
        Ok(worst(sums.chain([ratio])))
    }

    /// These elements of each vector that is written.
    fn outputs(&self, elements: Range<usize>) -> Result<Vec<Option<Encoded>>> {
        let download = |(vector, original): (&Raw, &Option<Raw>)| {
            original.as_ref().map(|_| vector.download(elements.clone())).transpose()
        };
        self.vectors.iter().zip(&self.originals).map(download).collect()
    }

    /// The worst error of some outputs over its scale, and their share of each result.
    fn evaluate(
        &self,
        elements: Range<usize>,
        outputs: &[Option<Encoded>],
        rounds_as_written: bool,
    ) -> Result<(f64, Vec<Total>)> {
        let decode = |own: &Option<Encoded>| own.as_ref().map_or(Ok(Vec::new()), Encoded::to_c64);
        let outputs: Vec<Vec<c64>> = outputs.iter().map(decode).collect::<Result<_>>()?;
        let evaluation = Evaluation {
            expression: &self.problem.expression,
            input: &|vector, index| match index < self.problem.lengths[vector] {
                true => self.periods[vector][index % self.period],
                false => c64::ZERO,
            },
            output: &|vector, index| outputs[vector][index - elements.start],
            rounds_as_written,
        };
        evaluation.judge(elements.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::ACCURACY_LIMIT;

    /// Runs a workload rightly, and then lets `spoil` change its results.
    fn residual_with_fault(stored: &str, spoil: impl FnOnce(&mut Instance)) -> f64 {
        let problem = Problem::parse("fused-axpyNorm", &[stored, "300000"], &[]).unwrap();
        let mut instance = Instance::new(&Device::cpu().unwrap(), &problem).unwrap();
        instance.run().unwrap();
        assert!(instance.residual(true).unwrap() < ACCURACY_LIMIT);
        spoil(&mut instance);
        instance.residual(true).unwrap()
    }

    #[test]
    fn a_small_error_is_seen_in_any_period_in_the_padding_and_in_a_sum() {
        for (stored, size) in [("f64", 8), ("f32", 4), ("f16", 2), ("i16", 2)] {
            for element in [5, 200_000, 299_999, 300_000] {
                let residual = residual_with_fault(stored, |own| {
                    // SAFETY: the byte lies in a buffer of the host, which nothing else is using.
                    unsafe { *own.vectors[0].handle().cast::<u8>().add(element * size) ^= 0x80 };
                });
                assert!(residual > ACCURACY_LIMIT, "{stored} {element}");
            }
            let residual = residual_with_fault(stored, |own| {
                let spoilt = f64::from_bits(own.results().unwrap()[0].to_bits() ^ 0x8000);
                own.results = Some(Sums::new(&own.device, &[spoilt]).unwrap());
            });
            assert!(residual > ACCURACY_LIMIT, "{stored}");
        }
    }
}
