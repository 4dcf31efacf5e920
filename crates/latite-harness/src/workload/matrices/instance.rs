//! The matrices of a workload on a device.

use std::ffi::c_void;

use latite_core::base::{Result, ScalarType, host_collect};
use latite_core::ops::{self, dispatch};
use latite_core::plan::Device;
use latite_core::view::Layout;

use super::operand::{Download, Operand};
use super::routine::{Call, Evidence};
use super::spec::Spec;
use super::{Options, Problem};
use crate::oracle::{map_tasks, worst};

/// A workload's matrices on a device.
pub struct Instance {
    problem: Problem,
    device: Device,
    call: Call,
    operands: Vec<Operand>,
    /// What the last run has given the host for each matrix, if anything.
    host_values: Vec<f64>,
}

/// An operand as it is stored, for a peer to work on.
pub struct RawOperand {
    /// The `CUdeviceptr`, `cl_mem` or host address of the buffer.
    pub buffer: *mut c_void,
    /// The type of the elements.
    pub scalar: ScalarType,
    /// Where the matrices lie in the buffer.
    pub layout: Layout,
}

/// What `dispatch` takes for an operand, which may be written if `is_written`.
fn pass<'a>(
    operand: &'a Operand,
    device: &'a Device,
    is_written: bool,
) -> Result<ops::Operand<'a>> {
    let batch = operand.batch(device)?;
    // SAFETY: each operand has its own buffer, and only a mutable instance dispatches anything.
    if is_written { unsafe { batch.writable() } } else { Ok(batch.into()) }
}

impl Instance {
    /// Builds the inputs, which depend on the problem alone.
    pub(crate) fn new(device: &Device, problem: &Problem) -> Result<Self> {
        device.require_support(problem.scalar)?;
        let (call, mixed) =
            (problem.call(), if problem.options.is_mixed { problem.count } else { 0 });
        let mixed = host_collect((0..mixed).map(|matrix| problem.extents_of(matrix)))?;
        let operand = |spec| Operand::new(device, problem, spec, &mixed);
        let operands: Vec<_> =
            problem.specs(&call).into_iter().map(operand).collect::<Result<_>>()?;
        if let Some((op, places)) = &call.preparation {
            let prepared = operands.iter().filter(|own| places.contains(&own.spec.place));
            let prepared = prepared.map(|operand| pass(operand, device, true));
            dispatch(&**op, &mut prepared.collect::<Result<Vec<_>>>()?)?;
        }
        let (problem, device) = (problem.clone(), device.clone());
        Ok(Self { problem, device, call, operands, host_values: Vec::new() })
    }

    /// Enqueues the routine once. Only a run that `is_judged` asks for the optional outputs.
    pub(crate) fn run(&mut self, is_judged: bool) -> Result<()> {
        let mut passed = Vec::with_capacity(self.operands.len());
        for operand in self.operands.iter().filter(|own| own.spec.is_timed || is_judged) {
            passed.resize_with(operand.spec.place, || ops::Operand::NONE);
            passed.push(pass(operand, &self.device, operand.spec.is_written())?);
        }
        match &mut self.call.runner {
            Some(runner) => self.host_values = runner(&self.device, &mut passed)?,
            None => dispatch(&*self.call.op, &mut passed)?,
        }
        Ok(())
    }

    pub(crate) fn restore(&mut self, wipes_outputs: bool) -> Result<()> {
        let is_due = |operand: &&mut Operand| wipes_outputs || operand.spec.has_entries();
        self.operands.iter_mut().filter(is_due).try_for_each(Operand::restore)
    }

    fn is_prepared(&self, spec: &Spec) -> bool {
        self.call.preparation.as_ref().is_some_and(|(_, places)| places.contains(&spec.place))
    }

    /// Judges a run. A peer's has no statuses, and may have used the guards as workspace.
    pub(crate) fn residual(&self, name: &str, is_peers: bool) -> Result<f64> {
        let Self { problem, device, .. } = self;
        let downloads = self.operands.iter().map(|operand| {
            operand.download(device, operand.spec.is_written() || self.is_prepared(&operand.spec))
        });
        let downloads = downloads.collect::<Result<Vec<_>>>()?;
        let fail = |reason: String| {
            tracing::warn!("{name}: {reason}");
            Ok(f64::INFINITY)
        };
        if let Some(reason) = downloads.last().filter(|_| !is_peers).and_then(first_failure) {
            return fail(reason);
        }
        // A single matrix finds its own threads.
        let elements = if problem.count > 1 { problem.bytes() as usize } else { 0 };
        let ratios = map_tasks(problem.count, elements, {
            let (downloads, host_values) = (&downloads, &self.host_values);
            move |matrix| {
                let host_value = host_values.get(matrix).copied();
                (problem.routine.verdict)(&Evidence { problem, downloads, matrix, host_value })
            }
        });
        let mut guarded = downloads.into_iter().filter(|_| !is_peers);
        match guarded.find_map(|own| Some((own.operand.spec.slot.name, own.first_broken_guard()?)))
        {
            Some((operand, index)) => fail(format!("guard {index} beside {operand} was written")),
            None => Ok(worst(ratios)),
        }
    }

    /// The options, for a peer that is to do the same.
    pub fn options(&self) -> &Options {
        &self.problem.options
    }

    /// The operands in the order of the operation, without pivots, taus and statuses.
    pub fn raw_operands(&self) -> Vec<RawOperand> {
        let raw = |own: &Operand| RawOperand {
            buffer: own.handle(),
            scalar: own.spec.scalar,
            layout: own.layout,
        };
        self.operands.iter().filter(|own| !own.spec.is_auxiliary()).map(raw).collect()
    }

    /// Waits, and returns the pivots that the routine takes as an input, if it takes any.
    pub fn pivots(&self) -> Result<Vec<i32>> {
        let is_pivots =
            |own: &&Operand| own.spec.scalar == ScalarType::I32 && !own.spec.is_written();
        let Some(pivots) = self.operands.iter().find(is_pivots) else { return Ok(Vec::new()) };
        let (download, layout) = (pivots.download(&self.device, true)?, pivots.layout);
        host_collect(download.elements()[..layout.count() * layout.rows()].iter().copied())
    }
}

/// The first matrix that has failed, if this operand is an `info` that no verdict reads.
fn first_failure(info: &Download) -> Option<String> {
    let Spec { slot, count, is_timed, .. } = info.operand.spec;
    let failure = slot.failure.filter(|_| !is_timed)?;
    let codes = &info.elements::<i32>()[..count];
    let matrix = codes.iter().position(|code| *code != 0)?;
    Some(format!("matrix {matrix} is reported as {}", failure.status(codes[matrix])))
}

#[cfg(test)]
mod tests {
    use super::super::routines;
    use super::*;
    use crate::Workload;
    use crate::oracle::ACCURACY_LIMIT;

    fn after_a_right_run(text: &str) -> Instance {
        let workload: Workload = text.parse().unwrap();
        let mut instance =
            Instance::new(&Device::cpu().unwrap(), workload.on_matrices().unwrap()).unwrap();
        instance.run(true).unwrap();
        assert!(instance.residual(text, false).unwrap() < ACCURACY_LIMIT, "{text}");
        instance
    }

    /// The residual while 1e-9 is added to this place in the array of an operand's second matrix.
    fn residual_with_fault(instance: &Instance, operand: &Operand, [row, col]: [usize; 2]) -> f64 {
        let layout = operand.layout;
        let distance = layout.batch_stride() + row as isize + col as isize * layout.col_stride();
        let bytes = (layout.offset() + distance as usize) * operand.spec.scalar.size();
        let element = operand.handle().wrapping_byte_add(bytes).cast::<f64>();
        // SAFETY: the element lies in a buffer of the host, which nothing else is using.
        unsafe {
            let right = element.replace(element.read() + 1e-9);
            let residual = instance.residual("", false).unwrap();
            element.write(right);
            residual
        }
    }

    #[test]
    fn every_routine_sees_a_small_error_and_a_broken_guard_in_each_output() {
        for routine in routines::all() {
            let rhs = if routine.takes("rhs") { ":rhs=9" } else { "" };
            let instance = after_a_right_run(&format!("{}/f64/9/2:ld=21{rhs}", routine.name));
            let is_output = |own: &&Operand| own.spec.is_written() && !own.spec.is_auxiliary();
            for output in instance.operands.iter().filter(is_output) {
                let (stored, name) = (output.stored(1), (routine.name, output.spec.slot.name));
                let [row, col] = stored.locate(6, 4 % stored.shape[1]);
                let residual = |row| residual_with_fault(&instance, output, [row, col]);
                assert!(residual(row) > ACCURACY_LIMIT, "{name:?}");
                assert_eq!(residual(output.layout.rows()), f64::INFINITY, "{name:?}");
            }
        }
        let potrf = after_a_right_run("potrf/f64/9/2");
        assert_eq!(residual_with_fault(&potrf, &potrf.operands[0], [4, 6]), f64::INFINITY);
    }

    #[test]
    fn a_wrong_status_is_seen() {
        for name in ["getrf", "potrs", "sytrd", "gesdd", "scan"] {
            let instance = after_a_right_run(&format!("{name}/f64/9/2"));
            let info = instance.operands.last().unwrap().handle().cast::<i32>();
            // SAFETY: the status lies in a buffer of the host, which nothing else is using.
            unsafe { info.add(1).write(1) };
            assert_eq!(instance.residual(name, false).unwrap(), f64::INFINITY, "{name}");
        }
    }

    #[test]
    fn a_reduction_that_leaves_out_elements_is_seen() {
        for name in ["dot", "sum", "asum", "nrm2", "iamax", "iamin", "imax", "imin", "lange"] {
            let mut instance = after_a_right_run(&format!("{name}/bf16/40/30"));
            let layouts = Vec::from_iter(instance.operands.iter().map(|own| own.layout));
            for input in instance.operands.iter_mut().filter(|own| !own.spec.is_written()) {
                let whole = input.layout;
                input.layout = Layout::column_major(20, whole.cols())
                    .with_strides(1, whole.col_stride())
                    .with_batch(30, whole.batch_stride())
                    .with_offset(whole.offset());
            }
            instance.run(true).unwrap();
            instance.operands.iter_mut().zip(layouts).for_each(|(own, whole)| own.layout = whole);
            assert!(instance.residual(name, false).unwrap() > ACCURACY_LIMIT, "{name}");
        }
    }
}
