//! `offload`: on `cpu`, a product that is sent to the best GPU if the drop-in library would send it.

use super::product::Product;
use super::{About, Evidence, Findings, Routine};
use crate::base::{Result, Scalar, ScalarType};
use crate::linalg::offload::{is_worth_offloading, send};
use crate::matrix::MatRef;
use crate::plan::Device;
use crate::view::View;
use crate::workload::matrices::spec::Spec;
use crate::workload::matrices::{Options, Problem};
use crate::{gemm, with_scalar};

const OFFLOAD: About = About {
    name: "offload",
    shapes: "N or MxNxK",
    options: &[],
    inputs: 0,
    small_cases: &["33"],
    large_cases: &[],
    variations: &[""],
};

pub struct Offload;

impl Routine for Offload {
    fn about(&self) -> &'static About {
        &OFFLOAD
    }

    fn shape(&self, extents: &[usize], options: &Options) -> Option<[usize; 3]> {
        Product::General.shape(extents, options)
    }

    fn types(&self) -> &'static [ScalarType] {
        ScalarType::ALL
    }

    fn always_adds(&self) -> bool {
        true
    }

    fn operands(&self, problem: &Problem) -> Vec<Spec> {
        Product::General.operands(problem)
    }

    fn multiply_adds(&self, problem: &Problem) -> f64 {
        Product::General.multiply_adds(problem)
    }

    fn run(&self, problem: &Problem, operands: &[View], findings: &mut Findings) -> Result<()> {
        let (own, scalar) = (operands[2].device, problem.scalar);
        let moved = [0, 1, 2, 2].map(|n| operands[n].layout.elements()).iter().sum();
        let is_wanted = own.is_host()
            && problem.count == 1
            && is_worth_offloading(own, scalar, self.multiply_adds(problem), moved)?;
        if is_wanted && !own.queue().is_dry() {
            let best = findings.accelerator.take();
            let best = best.map_or_else(|| Device::open_named(None), Ok)?;
            let best = findings.accelerator.insert(best);
            if !best.is_host() && best.supports(scalar) {
                return with_scalar!(scalar, T => multiply_on::<T>(best, operands));
            }
        }
        Product::General.run(problem, operands, findings)
    }

    fn ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        Product::General.ratio(problem, evidence, matrix)
    }
}

fn multiply_on<T: Scalar>(device: &Device, operands: &[View]) -> Result<()> {
    let sent = |operand: usize| send(MatRef::<T>::new(operands[operand]), device);
    let (a, b, mut c) = (sent(0)?, sent(1)?, sent(2)?);
    gemm(T::ONE, a.view(), b.view(), T::ONE, c.view_mut())?;
    crate::matrix::MatMut::new(operands[2]).copy_from_slice(&c.to_vec()?)
}
