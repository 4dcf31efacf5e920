//! The matrices of a workload on a device.

use std::ffi::c_void;

use super::operand::{Download, Operand};
use super::routines::{Evidence, Findings};
use super::spec::Entries;
use super::{Options, Problem};
use crate::Workload;
use crate::base::{Result, c64};
use crate::kernels::Method;
use crate::plan::Device;
use crate::view::{Layout, View};
use crate::workload::oracle::{map_tasks, worst};

/// A workload's matrices on a device.
pub struct Instance {
    problem: Problem,
    device: Device,
    operands: Vec<Operand>,
    findings: Findings,
}

impl Instance {
    /// Builds the inputs, which depend on the problem alone.
    pub(crate) fn new(device: &Device, problem: &Problem) -> Result<Self> {
        device.require_support(problem.scalar)?;
        let specs = problem.routine.operands(problem).into_iter().enumerate();
        let operands = specs.map(|(position, spec)| Operand::new(device, problem, spec, position));
        let operands: Vec<Operand> = operands.collect::<Result<_>>()?;
        let mut findings = Findings::default();
        problem.routine.prepare(problem, &views(&operands, device), &mut findings)?;
        Ok(Self { problem: *problem, device: device.clone(), operands, findings })
    }

    /// Enqueues the routine once.
    pub(crate) fn run(&mut self) -> Result<()> {
        let views = views(&self.operands, &self.device);
        self.problem.routine.run(&self.problem, &views, &mut self.findings)
    }

    pub(crate) fn restore(&mut self, wipes_outputs: bool) -> Result<()> {
        let is_due =
            |operand: &&mut Operand| wipes_outputs || operand.spec.entries != Entries::Unset;
        self.operands.iter_mut().filter(is_due).try_for_each(Operand::restore)
    }

    pub(crate) fn residual(&self, name: &Workload, checks_guards: bool) -> Result<f64> {
        let problem = &self.problem;
        let needed = self.operands.iter().filter(|o| o.spec.is_written || o.spec.is_inspected);
        let outputs =
            needed.map(|operand| operand.download(&self.device)).collect::<Result<Vec<_>>>()?;
        let (pivots, taus) = (self.pivots()?, self.taus()?);
        let statuses = self.findings.read_statuses()?;
        if let Some((matrix, status)) =
            statuses.iter().enumerate().find(|(_, status)| !status.is_ok())
        {
            tracing::warn!("{name}: matrix {matrix} is reported as {status}");
            return Ok(f64::INFINITY);
        }
        let evidence = Evidence {
            operands: &self.operands,
            outputs: &outputs,
            pivots: &pivots,
            taus: &taus,
            results: &self.findings.read_results()?,
        };
        // A single matrix finds its own threads.
        let elements = if problem.count > 1 { problem.bytes() as usize } else { 0 };
        let ratios = map_tasks(problem.count, elements, |matrix| {
            problem.routine.ratio(problem, &evidence, matrix)
        });

        let guarded = outputs.into_iter().filter(|_| checks_guards);
        if let Some(cell) = guarded.filter_map(Download::first_broken_guard).next() {
            tracing::warn!(
                "{name}: cell {cell} of an output's buffer should not have been written"
            );
            return Ok(f64::INFINITY);
        }
        Ok(worst(ratios))
    }

    /// The options, for a peer that is to do the same.
    pub fn options(&self) -> &Options {
        &self.problem.options
    }

    /// Each operand's buffer and layout, as it is stored, in the order of BLAS's arguments.
    pub fn raw_operands(&self) -> Vec<(*mut c_void, Layout)> {
        let raw = |view: View| (std::ptr::with_exposed_provenance_mut(view.memory.0), view.layout);
        views(&self.operands, &self.device).into_iter().map(raw).collect()
    }

    /// Waits, and returns the pivots of the last factorization, counted from 0.
    pub fn pivots(&self) -> Result<Vec<i32>> {
        let lu = self.findings.auxiliary.as_ref().filter(|found| found.method != Method::Qr);
        lu.map_or(Ok(Vec::new()), |lu| lu.steps.to_integers())
    }

    fn taus(&self) -> Result<Vec<c64>> {
        if let Some(reduced) = &self.findings.reduced {
            let [q, p] = reduced.transforms(self.operands[0].view(&self.device));
            return Ok([q.taus.to_c64()?, p.taus.to_c64()?].concat());
        }
        let qr = self.findings.auxiliary.as_ref().filter(|found| found.method == Method::Qr);
        qr.map_or(Ok(Vec::new()), |qr| qr.taus(self.operands[0].view(&self.device)).to_c64())
    }
}

fn views<'a>(operands: &'a [Operand], device: &'a Device) -> Vec<View<'a>> {
    operands.iter().map(|operand| operand.view(device)).collect()
}

#[cfg(test)]
mod tests {
    use super::super::routines::ALL;
    use super::*;
    use crate::workload::oracle::ACCURACY_LIMIT;

    /// Runs a workload rightly, and then adds a little to one cell of its last operand's buffer.
    fn residual_with_fault(workload: &str, row: isize, col: isize) -> f64 {
        let device = Device::cpu().unwrap();
        let workload: Workload = workload.parse().unwrap();
        let mut instance = Instance::new(&device, workload.on_matrices().unwrap()).unwrap();
        instance.run().unwrap();
        assert!(instance.residual(&workload, true).unwrap() < ACCURACY_LIMIT, "{workload}");

        let last = instance.operands.last().unwrap().view(&device).matrix(1);
        let offset =
            last.layout.offset + row * last.layout.row_stride + col * last.layout.col_stride;
        let cell = View { layout: Layout::column_major(1, 1).with_offset(offset as usize), ..last };
        cell.set_from_c64(&[cell.to_c64().unwrap()[0] + c64::from(1e-9)]).unwrap();
        instance.residual(&workload, true).unwrap()
    }

    #[test]
    fn every_routine_sees_a_small_error_and_a_broken_guard() {
        for about in ALL.iter().map(|routine| routine.about()) {
            let rhs = if about.options.contains(&"rhs") { ":rhs=9" } else { "" };
            let workload = format!("{}/f64/9/2:ld=21{rhs}", about.name);
            let problem = *workload.parse::<Workload>().unwrap().on_matrices().unwrap();
            let output = problem.routine.operands(&problem).pop().unwrap();
            if output.is_written {
                let (row, col) = output.stored_at(6, 4 % output.cols);
                let [row, col] = [row, col].map(|index| index as isize);
                assert!(residual_with_fault(&workload, row, col) > ACCURACY_LIMIT, "{workload}");
                assert_eq!(
                    residual_with_fault(&workload, if row > 6 { 45 } else { 9 }, col),
                    f64::INFINITY,
                    "{workload}"
                );
            }
        }
        assert_eq!(residual_with_fault("potrf/f64/9/2", 4, 6), f64::INFINITY);
    }

    #[test]
    fn a_reduction_that_leaves_out_elements_is_seen() {
        let device = Device::cpu().unwrap();
        for name in ["dot", "sum", "asum", "nrm2", "iamax", "iamin", "imax", "imin", "lange"] {
            let workload: Workload = format!("{name}/bf16/40/30").parse().unwrap();
            let problem = workload.on_matrices().unwrap();
            let mut instance = Instance::new(&device, problem).unwrap();
            let halves = views(&instance.operands, &device).into_iter().map(|x| x.row_range(0..20));
            problem.routine.run(problem, &Vec::from_iter(halves), &mut instance.findings).unwrap();
            assert!(instance.residual(&workload, true).unwrap() > ACCURACY_LIMIT, "{name}");
        }
    }
}
