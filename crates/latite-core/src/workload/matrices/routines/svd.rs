//! `gesdd` and `gelsd`.

use super::eigen::real_parts;
use super::{About, Evidence, Findings, Routine, rectangle};
use crate::base::{Result, ScalarType};
use crate::linalg::spectral::svd;
use crate::matrix::{MatMut, MatRef};
use crate::view::View;
use crate::workload::matrices::spec::{Entries, Spec};
use crate::workload::matrices::{Options, Problem, Transposition};
use crate::workload::oracle::{self, worst};
use crate::workload::spectrum;
use crate::workload::values::singular_ratio;
use crate::{Svd, with_scalar};

const GESDD: About = About {
    name: "gesdd",
    shapes: "N or MxN",
    options: &["values-only", "full"],
    inputs: 0,
    small_cases: &[
        "0",
        "3x0:full",
        "1",
        "2",
        "3/50",
        "17x9/3",
        "9x17/3:full",
        "33",
        "139x30:full",
        "70x139",
        "128",
        "9:values-only",
        "99x139:values-only",
    ],
    large_cases: &["1100", "1100:values-only", "9000x70", "3/70000", "33/1000", "64/300", "200/40"],
    variations: &["", ":row-major:offset=1"],
};
const GELSD: About = About {
    name: "gelsd",
    options: &["rhs", "shared"],
    small_cases: &["0", "1", "17x9/3:rhs=2", "9x17/3", "70x33:rhs=3"],
    large_cases: &["900x300:rhs=20", "20x7/3000"],
    variations: &["", ":shared:row-major"],
    ..GESDD
};

/// Those of the reduction, and with vectors of the merges and of transforming back.
fn multiply_adds(problem: &Problem) -> f64 {
    let [m, n, _] = problem.shape.map(|extent| extent as f64);
    let (short, long) = (m.min(n), m.max(n));
    let of_vectors =
        if problem.options.omits_vectors { 0.0 } else { 2.0 * long + 4.0 * short / 3.0 };
    short * short * (2.0 * long - 2.0 * short / 3.0 + of_vectors)
}

/// Its operands are A, the values, U and V.
pub struct Decomposition;

impl Routine for Decomposition {
    fn about(&self) -> &'static About {
        &GESDD
    }

    fn types(&self) -> &'static [ScalarType] {
        ScalarType::ALL
    }

    fn shape(&self, extents: &[usize], _: &Options) -> Option<[usize; 3]> {
        rectangle(extents)
    }

    fn operands(&self, problem: &Problem) -> Vec<Spec> {
        let ([m, n, _], Options { omits_vectors, is_full, .. }) = (problem.shape, problem.options);
        let cols = |rows| {
            if omits_vectors {
                0
            } else if is_full {
                rows
            } else {
                m.min(n)
            }
        };
        let outputs = [(m.min(n), 1), (m, cols(m)), (n, cols(n))]
            .map(|shape| Spec::output(shape, Entries::Unset));
        [&[Spec::input((m, n), Entries::Uniform)], &outputs[..]].concat()
    }

    fn multiply_adds(&self, problem: &Problem) -> f64 {
        multiply_adds(problem)
    }

    fn run(&self, _: &Problem, operands: &[View], findings: &mut Findings) -> Result<()> {
        findings.scales = None;
        findings.scales = Some(svd::decompose(
            operands[0],
            operands[1].real_parts(),
            [operands[2], operands[3]],
        )?);
        Ok(())
    }

    fn ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        let (scalar, a) = (problem.scalar, evidence.operands[0].initial(matrix));
        let [values, u, v] = [0, 1, 2].map(|operand| evidence.outputs[operand].matrix(matrix));
        let (values, adjoint) = (real_parts(values), a.clone().transposed(Transposition::Adjoint));
        let order = spectrum::order_ratio(&values, false);
        if problem.options.omits_vectors {
            return worst([order, singular_ratio(scalar, &a, &values)]);
        }
        let residuals = [(&a, [&u, &v]), (&adjoint, [&v, &u])]
            .map(|(a, sides)| spectrum::decomposition_ratio(scalar, a, &values, sides));
        let orthogonality = [&u, &v].map(|side| spectrum::orthogonality_ratio(scalar, side));
        worst([&[order][..], &residuals, &orthogonality].concat())
    }
}

/// Its operands are A, B and X.
pub struct LeastNorm;

impl Routine for LeastNorm {
    fn about(&self) -> &'static About {
        &GELSD
    }

    fn types(&self) -> &'static [ScalarType] {
        ScalarType::ALL
    }

    fn shape(&self, extents: &[usize], options: &Options) -> Option<[usize; 3]> {
        rectangle(extents).map(|[m, n, _]| [m, n, options.right_hand_sides.unwrap_or(1)])
    }

    fn operands(&self, problem: &Problem) -> Vec<Spec> {
        let ([m, n, rhs], is_shared) = (problem.shape, problem.options.is_shared);
        vec![
            Spec { is_shared, ..Spec::input((m, n), Entries::Uniform) },
            Spec::input((m, rhs), Entries::Uniform),
            Spec::output((n, rhs), Entries::Unset),
        ]
    }

    fn multiply_adds(&self, problem: &Problem) -> f64 {
        multiply_adds(problem)
    }

    fn run(&self, problem: &Problem, operands: &[View], _: &mut Findings) -> Result<()> {
        with_scalar!(problem.scalar, T => {
            let x = Svd::<T>::new(MatRef::new(operands[0]))?.solve(MatRef::new(operands[1]), None)?;
            MatMut::new(operands[2]).copy_from(x.view())
        })
    }

    fn ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        let [a, b] = [0, 1].map(|operand| evidence.operands[operand].initial(matrix));
        oracle::least_squares_ratio(problem.scalar, &a, &evidence.outputs[0].matrix(matrix), &b)
    }
}
