//! `det`, `gather` and `scan`, whose kernels serve the C and Python interfaces.

use super::{About, Evidence, Findings, Routine, column, rectangle};
use crate::base::{Result, ScalarType, c64};
use crate::internal::foreign::{Axis, Element, Factors, Operand, Part, Pivots, Temporary, Uneven};
use crate::kernels::Method;
use crate::kernels::pivots::renumber::Renumbering;
use crate::kernels::reduce::scan::Scan;
use crate::linalg::blas;
use crate::linalg::factorization::factor;
use crate::plan::DeviceKind;
use crate::view::{Layout, PerMatrixBuffer, View};
use crate::workload::matrices::spec::{Entries, Spec};
use crate::workload::matrices::{Options, Problem};
use crate::workload::oracle;

const DET: About = About {
    name: "det",
    shapes: "N",
    options: &[],
    inputs: 0,
    small_cases: &["0", "1", "2/3", "5/70", "33", "139"],
    large_cases: &["2000", "3/70000"],
    variations: &["", ":row-major"],
};
const GATHER: About = About {
    name: "gather",
    shapes: "N or MxN",
    small_cases: &["0", "1", "33x5/6", "3x7/35"],
    large_cases: &["1500/4", "3/70000"],
    variations: &[":ld=40", ":row-major:step=-2"],
    ..DET
};
const SCAN: About = About { name: "scan", ..GATHER };

/// From LU factors and pivots that count from 1: the determinant, its sign and its logarithm.
pub struct Determinant;

impl Routine for Determinant {
    fn about(&self) -> &'static About {
        &DET
    }

    fn types(&self) -> &'static [ScalarType] {
        ScalarType::ALL
    }

    fn shape(&self, extents: &[usize], _: &Options) -> Option<[usize; 3]> {
        column(extents).map(|[n, ..]| [n, n, 0])
    }

    fn operands(&self, problem: &Problem) -> Vec<Spec> {
        let a = Spec::input((problem.shape[0], problem.shape[0]), Entries::Uniform);
        vec![Spec { is_inspected: true, ..a }]
    }

    fn multiply_adds(&self, problem: &Problem) -> f64 {
        problem.shape[0] as f64
    }

    fn prepare(&self, _: &Problem, operands: &[View], findings: &mut Findings) -> Result<()> {
        findings.replace(|| factor(Method::Lu, operands[0]))
    }

    fn run(&self, _: &Problem, operands: &[View], findings: &mut Findings) -> Result<()> {
        let a = operands[0];
        let pivots = Temporary::new(a.device, Element::Integer, a.count(), [a.rows(), 1])?;
        Renumbering::Shift(1).run(findings.prepared().steps.integers(), pivots.view())?;
        let pivots = Pivots { rows: pivots.operand(), base: 1 };
        let factors = Factors::from_parts(Method::Lu, Operand::of(a), Some(pivots))?;

        let mut results = PerMatrixBuffer::new(a.device, a.count(), 3, a.scalar.size())?;
        results.clear()?;
        let all = View {
            memory: results.per_matrix().memory,
            layout: Layout::dense(a.count(), 3, 1),
            ..a
        };
        let [value, sign, logarithm] = [0, 1, 2].map(|row| all.row_range(row..row + 1));
        factors.determinant(Operand::of(value), None)?;
        factors.determinant(Operand::of(sign), Some(Operand::of(logarithm.real_parts())))?;
        findings.results = Some((results, Some(a.scalar)));
        Ok(())
    }

    /// Each error over n·eps and the result's size. The value is judged if any type can hold it.
    fn ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        let (factors, pivots) = (evidence.outputs[0].matrix(matrix), evidence.pivots(matrix));
        let (mut sign, mut logarithm) = (c64::ONE, 0.0);
        for (row, &pivot) in pivots.iter().enumerate() {
            let element = factors.at(row, row);
            sign *= element / element.norm() * if pivot as usize == row { 1.0 } else { -1.0 };
            logarithm += element.norm().ln();
        }
        let scale = (pivots.len() + 1) as f64 * problem.scalar.unit_roundoff();
        let (found, size) = (&evidence.results[3 * matrix..], 1.0 + logarithm.abs());
        let of_value = (found[0] / logarithm.exp() - sign).norm() / size;
        let errors = [(found[1] - sign).norm(), (found[2] - logarithm).norm() / size];
        let errors = errors.into_iter().chain((logarithm.abs() < 80.0).then_some(of_value));
        oracle::worst(errors.map(|error| oracle::ratio(error, scale)))
    }
}

/// A copy from a batch with two indices to one that is an array of pointers, where a device has those.
pub struct Gather;

fn two_axes(layout: Layout) -> [Axis; 2] {
    let (count, stride) = (layout.count.max(1), layout.batch_stride);
    let extent = (2..=count.isqrt()).find(|divisor| count.is_multiple_of(*divisor)).unwrap_or(1);
    [Axis { extent, stride }, Axis { extent: count / extent, stride: stride * extent as isize }]
}

impl Routine for Gather {
    fn about(&self) -> &'static About {
        &GATHER
    }

    fn shape(&self, extents: &[usize], _: &Options) -> Option<[usize; 3]> {
        rectangle(extents)
    }

    fn operands(&self, problem: &Problem) -> Vec<Spec> {
        let extents = (problem.shape[0], problem.shape[1]);
        vec![Spec::input(extents, Entries::Uniform), Spec::output(extents, Entries::Unset)]
    }

    fn multiply_adds(&self, _: &Problem) -> f64 {
        0.0
    }

    fn prepare(&self, _: &Problem, operands: &[View], findings: &mut Findings) -> Result<()> {
        let to = operands[1];
        if to.device.kind() != DeviceKind::OpenCl && !to.device.queue().is_dry() {
            let bytes = to.layout.batch_stride * to.scalar.size() as isize;
            let address = |matrix| to.memory.0.wrapping_add_signed(matrix as isize * bytes);
            let addresses = Vec::from_iter((0..to.count()).map(address));
            findings.results =
                Some((PerMatrixBuffer::from_values(to.device, 1, &addresses)?, None));
        }
        Ok(())
    }

    fn run(&self, _: &Problem, operands: &[View], findings: &mut Findings) -> Result<()> {
        let [(from, from_axes), (to, to_axes)] =
            [0, 1].map(|place| (Operand::of(operands[place]), two_axes(operands[place].layout)));
        // SAFETY: the axes and the addresses lead to the matrices of the two views.
        let (source, target) = unsafe {
            let target = match &findings.results {
                Some((table, _)) => {
                    let table = std::ptr::with_exposed_provenance_mut(table.per_matrix().memory.0);
                    Uneven::addressed(to.device(), table, to.element(), to.layout(), Part::Whole)?
                }
                None => Uneven::nested(to, &to_axes),
            };
            (Uneven::nested(from, &from_axes), target)
        };
        target.scatter(&source.gather(0..from.count())?, 0)
    }

    /// Nothing may change.
    fn ratio(&self, _: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        let (given, copy) =
            (evidence.operands[0].initial(matrix), evidence.outputs[0].matrix(matrix));
        let is_equal = |col| (0..given.rows).all(|row| given.at(row, col) == copy.at(row, col));
        if (0..given.cols).all(is_equal) { 0.0 } else { f64::INFINITY }
    }
}

/// The search for a NaN or an infinity. The later half of the batch has two.
pub struct NonFinite;

impl Routine for NonFinite {
    fn about(&self) -> &'static About {
        &SCAN
    }

    fn types(&self) -> &'static [ScalarType] {
        ScalarType::ALL
    }

    fn shape(&self, extents: &[usize], _: &Options) -> Option<[usize; 3]> {
        rectangle(extents)
    }

    fn operands(&self, problem: &Problem) -> Vec<Spec> {
        let a = Spec::input((problem.shape[0], problem.shape[1]), Entries::Uniform);
        vec![Spec { is_inspected: true, ..a }]
    }

    fn multiply_adds(&self, _: &Problem) -> f64 {
        0.0
    }

    fn prepare(&self, _: &Problem, operands: &[View], _: &mut Findings) -> Result<()> {
        let a = operands[0].matrices(operands[0].count() / 2..operands[0].count());
        if a.is_empty() {
            return Ok(());
        }
        let faults = [(a.rows() - 1, a.cols() / 2, f64::INFINITY), (0, a.cols() - 1, f64::NAN)];
        faults.into_iter().try_for_each(|(row, col, factor)| {
            let cell = a.block(row..row + 1, col..col + 1);
            blas::copy(factor.into(), cell, cell)
        })
    }

    fn run(&self, _: &Problem, operands: &[View], findings: &mut Findings) -> Result<()> {
        let a = operands[0];
        // Results are read as indices, so each status is the low half of one.
        let mut results = PerMatrixBuffer::new(a.device, a.count(), 1, size_of::<usize>())?;
        results.clear()?;
        let layout = Layout::dense(a.count(), 2, 1);
        let halves = View::new(a.device, results.per_matrix().memory, ScalarType::F32, layout);
        Scan::of(a).run(halves.row_range(0..1))?;
        findings.results = Some((results, None));
        Ok(())
    }

    /// The status must be exact.
    fn ratio(&self, _: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        let a = evidence.outputs[0].matrix(matrix);
        let first = (0..a.cols).find(|&col| (0..a.rows).any(|row| !a.at(row, col).is_finite()));
        let expected = first.map_or(0, |col| -1 - col as i32);
        if evidence.results[matrix].re as u32 == expected as u32 { 0.0 } else { f64::INFINITY }
    }
}
