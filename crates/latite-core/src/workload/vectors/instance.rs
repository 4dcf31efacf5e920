//! The vectors of a workload on a device.
//!
//! Each repeats one period of seeded elements. So the host holds little, and can judge most outputs
//! by evaluating the first period and comparing the bits of the others with it.

use std::ffi::c_void;
use std::ops::Range;

use latite_device::Buffer;

use super::plain::{Evaluation, Total};
use super::{Problem, seeded_number};
use crate::base::{Result, c64};
use crate::fused::raw::{Encoded, Raw};
use crate::kernels::fused::expression::{MAX_RESULTS, Op};
use crate::kernels::fused::storage::{Format, PADDING, Storage};
use crate::kernels::fused::{Job, SUM_BYTES, read_results};
use crate::plan::Device;
use crate::workload::mix;
use crate::workload::oracle::{map_tasks, worst};

/// About so many elements. A period is an odd number of blocks, so no slab or 32-bit wrap divides it.
const PERIOD: usize = (1 << 17) - 1;

/// A workload's vectors on a device.
pub struct Instance {
    problem: Problem,
    device: Device,
    period: usize,
    operands: Vec<Operand>,
    /// It stands for every earlier pass whose results the expression takes.
    source: Buffer,
    results: Option<Buffer>,
}

struct Operand {
    raw: Raw,
    /// The first period, as it is stored.
    values: Vec<c64>,
    /// What a written vector is restored from.
    original: Option<Buffer>,
}

impl Operand {
    fn new(
        device: &Device,
        format: Format,
        length: usize,
        period: usize,
        seed: u64,
    ) -> Result<Self> {
        let mut raw = Raw::zeros(device, format, length)?;
        let part = |place| (mix(seed, place) >> 11) as f64 / (1u64 << 52) as f64 - 1.0;
        let count = if device.queue().is_dry() { 0 } else { period.min(length) };
        let seeded = Vec::from_iter((0..count).map(|i| c64::new(part(2 * i), part(2 * i + 1))));
        let encoded = Encoded::from_c64(format, &seeded)?;
        for first in (0..length).step_by(period).take_while(|_| count > 0) {
            raw.upload(first, &encoded)?;
        }
        Ok(Self { raw, values: encoded.to_c64()?, original: None })
    }
}

impl Instance {
    pub(crate) fn new(device: &Device, problem: &Problem) -> Result<Self> {
        let expression = &problem.expression;
        let period = ((PERIOD / expression.granule()) | 1) * expression.granule();
        let mut operands = Vec::new();
        for (vector, (&format, &length)) in
            expression.formats.iter().zip(&problem.lengths).enumerate()
        {
            let mut operand = Operand::new(device, format, length, period, mix(2, vector))?;
            if expression.writes(vector) {
                let original = device.allocate(&[operand.raw.buffer.bytes()])?;
                operand.original.insert(original).copy_from(&operand.raw.buffer)?;
            }
            operands.push(operand);
        }

        let source = device.allocate(&[MAX_RESULTS, SUM_BYTES])?;
        let as_sum = |value: f64| match device.info().has_f64 {
            true => value,
            false => bytemuck::cast([value as f32, 0.0]),
        };
        let sums = Vec::from_iter((0..MAX_RESULTS).map(|slot| as_sum(seeded_number(slot))));
        // SAFETY: the buffer is new, and of this size.
        unsafe { device.queue().write(source.memory(), 0, bytemuck::cast_slice(&sums)) }?;
        let (problem, device) = (problem.clone(), device.clone());
        Ok(Self { problem, device, period, operands, source, results: None })
    }

    pub(crate) fn run(&mut self) -> Result<()> {
        let Problem { expression, length, is_reproducible, .. } = &self.problem;
        let job = Job {
            device: &self.device,
            expression,
            length: *length,
            vectors: &Vec::from_iter(self.operands.iter().map(|operand| operand.raw.place())),
            sources: &vec![self.source.memory(); expression.sources()],
            is_reproducible: *is_reproducible,
        };
        self.results = job.run()?;
        Ok(())
    }

    pub(crate) fn restore(&mut self, wipes_outputs: bool) -> Result<()> {
        if wipes_outputs {
            self.results = None;
        }
        for (vector, Operand { raw, original, .. }) in self.operands.iter_mut().enumerate() {
            let is_due = wipes_outputs || self.problem.expression.reads(vector);
            if let Some(original) = original.as_ref().filter(|_| is_due) {
                raw.buffer.copy_from(original)?;
            }
        }
        Ok(())
    }

    /// Waits, and returns the sums of the last run.
    pub fn results(&self) -> Result<Vec<f64>> {
        self.results.as_ref().map_or(Ok(Vec::new()), |sums| read_results(&self.device, sums))
    }

    /// The buffer of each vector, in the order in which the expression first uses them.
    pub fn raw_operands(&self) -> Vec<*mut c_void> {
        self.operands.iter().map(|operand| operand.raw.handle()).collect()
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
        let download =
            |own: &Operand| own.original.as_ref().map(|_| own.raw.download(elements.clone()));
        self.operands.iter().map(|own| download(own).transpose()).collect()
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
            input: &|vector, index| {
                let Operand { raw, values, .. } = &self.operands[vector];
                if index < raw.length { values[index % self.period] } else { c64::ZERO }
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
    use crate::workload::oracle::ACCURACY_LIMIT;

    /// Runs a workload rightly, and then changes a bit of one byte of a buffer.
    fn residual_with_fault(stored: &str, buffer: fn(&Instance) -> &Buffer, byte: usize) -> f64 {
        let problem = Problem::parse("fused-axpyNorm", &[stored, "300000"], &[]).unwrap();
        let mut instance = Instance::new(&Device::cpu().unwrap(), &problem).unwrap();
        instance.run().unwrap();
        assert!(instance.residual(true).unwrap() < ACCURACY_LIMIT);
        let start = std::ptr::with_exposed_provenance_mut::<u8>(buffer(&instance).memory().0);
        // SAFETY: the byte lies in a buffer of the host, which nothing else is using.
        unsafe { *start.add(byte) ^= 0x80 };
        instance.residual(true).unwrap()
    }

    #[test]
    fn a_small_error_is_seen_in_any_period_in_the_padding_and_in_a_sum() {
        for (stored, size) in [("f64", 8), ("f32", 4), ("f16", 2), ("i16", 2)] {
            for element in [5, 200_000, 299_999, 300_000] {
                let residual =
                    residual_with_fault(stored, |own| &own.operands[0].raw.buffer, element * size);
                assert!(residual > ACCURACY_LIMIT, "{stored} {element}");
            }
            let residual = residual_with_fault(stored, |own| own.results.as_ref().unwrap(), 1);
            assert!(residual > ACCURACY_LIMIT, "{stored}");
        }
    }
}
