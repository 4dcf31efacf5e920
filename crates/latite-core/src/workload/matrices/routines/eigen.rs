//! `sygst`, `syevd`, `sygvd` and `geev`.

use super::{About, Evidence, Findings, Routine, column};
use crate::base::{Result, ScalarType, c64};
use crate::kernels::Method;
use crate::kernels::elementwise::copy;
use crate::linalg::factorization;
use crate::linalg::spectral::eigen::{
    Generalized, decompose_general, decompose_generalized, decompose_hermitian, standardise,
};
use crate::view::{Scratch, Triangle, View};
use crate::workload::matrices::spec::{Entries, Spec};
use crate::workload::matrices::{Options, Problem, Transposition};
use crate::workload::oracle::{HostView, worst};
use crate::workload::spectrum::{self, difference_ratio};
use crate::workload::values::{general_ratio, hermitian_ratio};

const SYEVD: About = About {
    name: "syevd",
    shapes: "N",
    options: &["upper", "lower", "values-only"],
    inputs: 0,
    small_cases: &[
        "0",
        "1",
        "2",
        "3/50",
        "17/3",
        "33",
        "65/2",
        "139",
        "9:values-only",
        "139:values-only",
    ],
    large_cases: &["1100", "1100:values-only", "8/20000", "33/1000", "64/300", "200/40"],
    variations: &["", ":upper:row-major:offset=1"],
};
const SYGST: About = About {
    name: "sygst",
    options: &["upper", "lower", "type", "shared"],
    small_cases: &["0", "1", "9/3", "9/3:type=2", "70", "70:type=3"],
    large_cases: &["1300", "1300:type=2"],
    variations: &["", ":upper:shared"],
    ..SYEVD
};
const SYGVD: About = About { name: "sygvd", large_cases: &["700", "20/1000:type=2"], ..SYGST };
const GEEV: About = About {
    name: "geev",
    options: &["values-only"],
    small_cases: &["0", "1", "2", "9/3", "9:values-only", "70", "139"],
    large_cases: &["300", "8/20000"],
    variations: &["", ":row-major"],
    ..SYEVD
};

fn square(extents: &[usize]) -> Option<[usize; 3]> {
    column(extents).map(|[n, ..]| [n, n, 0])
}

fn triangle(problem: &Problem, entries: Entries) -> Spec {
    let n = problem.shape[0];
    Spec { triangle: Some(problem.options.triangle()), ..Spec::input((n, n), entries) }
}

/// B, which the preparation overwrites with its factor.
fn definite(problem: &Problem) -> Spec {
    let is_shared = problem.options.is_shared;
    Spec { is_shared, is_inspected: true, ..triangle(problem, Entries::PositiveDefinite) }
}

fn lower<'a>(problem: &Problem, stored: View<'a>) -> View<'a> {
    stored.triangular(problem.options.triangle()).reflected_to_lower()
}

fn factor_b(problem: &Problem, b: View, findings: &mut Findings) -> Result<()> {
    findings.replace(|| factorization::factor(Method::Cholesky, lower(problem, b)))
}

fn hermitian<'a>(problem: &Problem, stored: HostView<'a>) -> HostView<'a> {
    stored.mirrored(problem.options.triangle(), true)
}

/// L and Lᴴ.
fn factors<'a>(problem: &Problem, stored: HostView<'a>) -> [HostView<'a>; 2] {
    let stored = stored.triangle(problem.options.triangle(), false);
    let mut both = [stored.clone(), stored.transposed(Transposition::Adjoint)];
    both.rotate_left(usize::from(problem.options.triangle() == Triangle::Upper));
    both
}

/// Real values fill the real parts of their operand.
pub fn real_parts(stored: HostView) -> HostView {
    HostView::new(stored.rows, stored.cols, move |row, col| stored.at(row, col).re.into())
}

/// Its operands are B and A.
pub struct Standardise;

impl Routine for Standardise {
    fn about(&self) -> &'static About {
        &SYGST
    }

    fn types(&self) -> &'static [ScalarType] {
        ScalarType::ALL
    }

    fn shape(&self, extents: &[usize], _: &Options) -> Option<[usize; 3]> {
        square(extents)
    }

    fn operands(&self, problem: &Problem) -> Vec<Spec> {
        vec![definite(problem), Spec { is_written: true, ..triangle(problem, Entries::Uniform) }]
    }

    fn multiply_adds(&self, problem: &Problem) -> f64 {
        (problem.shape[0] as f64).powi(3) / 2.0
    }

    fn prepare(&self, problem: &Problem, operands: &[View], findings: &mut Findings) -> Result<()> {
        factor_b(problem, operands[0], findings)
    }

    fn run(&self, problem: &Problem, operands: &[View], _: &mut Findings) -> Result<()> {
        standardise(
            problem.options.generalized,
            lower(problem, operands[0]),
            lower(problem, operands[1]),
        )
    }

    fn ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        let [l, adjoint] = factors(problem, evidence.outputs[0].matrix(matrix));
        let [a, c] = [evidence.operands[1].initial(matrix), evidence.outputs[1].matrix(matrix)]
            .map(|stored| hermitian(problem, stored));
        let (congruent, plain) = match problem.options.generalized {
            Generalized::AxBx => ([&l, &c, &adjoint], &a),
            _ => ([&adjoint, &a, &l], &c),
        };
        difference_ratio(
            &congruent,
            &[plain],
            spectrum::tolerance(problem.scalar, &a) * plain.one_norm(),
        )
    }
}

/// Its operands are A, B if there is one, the values and the vectors.
pub struct Hermitian {
    pub is_generalized: bool,
}

impl Routine for Hermitian {
    fn about(&self) -> &'static About {
        if self.is_generalized { &SYGVD } else { &SYEVD }
    }

    fn types(&self) -> &'static [ScalarType] {
        ScalarType::ALL
    }

    fn shape(&self, extents: &[usize], _: &Options) -> Option<[usize; 3]> {
        square(extents)
    }

    fn operands(&self, problem: &Problem) -> Vec<Spec> {
        let n = problem.shape[0];
        let outputs = [1, if problem.options.omits_vectors { 0 } else { n }];
        let inputs = [triangle(problem, Entries::Uniform)].into_iter();
        let inputs = inputs.chain(self.is_generalized.then(|| definite(problem)));
        inputs.chain(outputs.map(|cols| Spec::output((n, cols), Entries::Unset))).collect()
    }

    fn multiply_adds(&self, problem: &Problem) -> f64 {
        let of_vectors = if problem.options.omits_vectors { 0.0 } else { 5.0 / 3.0 };
        (2.0 / 3.0 + of_vectors + f64::from(self.is_generalized))
            * (problem.shape[0] as f64).powi(3)
    }

    fn prepare(&self, problem: &Problem, operands: &[View], findings: &mut Findings) -> Result<()> {
        if self.is_generalized { factor_b(problem, operands[1], findings) } else { Ok(()) }
    }

    fn run(&self, problem: &Problem, operands: &[View], findings: &mut Findings) -> Result<()> {
        let [a, b] = [0, 1].map(|operand| lower(problem, operands[operand]));
        let outputs = [operands[operands.len() - 2].real_parts(), operands[operands.len() - 1]];
        findings.scales = None;
        findings.scales = Some(match self.is_generalized {
            true => decompose_generalized(problem.options.generalized, a, b, outputs),
            false => decompose_hermitian(a, problem.options.triangle() == Triangle::Upper, outputs),
        }?);
        Ok(())
    }

    fn ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        let (scalar, a) =
            (problem.scalar, hermitian(problem, evidence.operands[0].initial(matrix)));
        let [values, x] =
            [0, 1].map(|n| evidence.outputs[n + usize::from(self.is_generalized)].matrix(matrix));
        let (values, n) = (real_parts(values), a.rows);
        let identity = HostView::identity(n, n);
        let ratios = if self.is_generalized {
            let b = hermitian(problem, evidence.operands[1].initial(matrix));
            let (diagonal, adjoint) =
                (spectrum::diagonal(&values, n, n), x.clone().transposed(Transposition::Adjoint));
            let (eps, b_norm) = (spectrum::tolerance(scalar, &a), b.one_norm());
            let scale = eps * a.one_norm() * x.one_norm();
            let is_b_unitary = || difference_ratio(&[&adjoint, &b, &x], &[&identity], eps);
            match problem.options.generalized {
                Generalized::AxBx => {
                    [difference_ratio(&[&a, &x], &[&b, &x, &diagonal], scale), is_b_unitary()]
                }
                Generalized::ABx => [
                    difference_ratio(&[&a, &b, &x], &[&x, &diagonal], scale * b_norm),
                    is_b_unitary(),
                ],
                Generalized::BAx => [
                    difference_ratio(&[&b, &a, &x], &[&x, &diagonal], scale * b_norm),
                    difference_ratio(&[&x, &adjoint], &[&b], eps * b_norm),
                ],
            }
        } else if problem.options.omits_vectors {
            [hermitian_ratio(scalar, &a, &values), 0.0]
        } else {
            [
                spectrum::decomposition_ratio(scalar, &a, &values, [&x, &x]),
                spectrum::orthogonality_ratio(scalar, &x),
            ]
        };
        worst(ratios.into_iter().chain([spectrum::order_ratio(&values, true)]))
    }
}

/// Its operands are A, the values and the vectors. In a real type, those have the columns of their real
/// parts and then those of their imaginary parts.
pub struct General;

impl Routine for General {
    fn about(&self) -> &'static About {
        &GEEV
    }

    fn types(&self) -> &'static [ScalarType] {
        ScalarType::ALL
    }

    fn shape(&self, extents: &[usize], _: &Options) -> Option<[usize; 3]> {
        square(extents)
    }

    fn operands(&self, problem: &Problem) -> Vec<Spec> {
        let (n, parts) = (problem.shape[0], if problem.scalar.is_complex() { 1 } else { 2 });
        let output = |cols: usize| Spec::output((n, parts * cols), Entries::Unset);
        vec![
            Spec::input((n, n), Entries::Uniform),
            output(1),
            output(if problem.options.omits_vectors { 0 } else { n }),
        ]
    }

    fn multiply_adds(&self, problem: &Problem) -> f64 {
        (problem.shape[0] as f64).powi(3) * if problem.options.omits_vectors { 5.0 } else { 13.0 }
    }

    fn run(&self, problem: &Problem, operands: &[View], findings: &mut Findings) -> Result<()> {
        let outputs = [operands[1], operands[2]];
        if problem.scalar.is_complex() {
            findings.statuses = decompose_general(operands[0], outputs, true)?;
            return Ok(());
        }
        let scalar = if problem.scalar.is_double() { ScalarType::C64 } else { ScalarType::C32 };
        let complex = |parts: View<'_>| {
            Scratch::like(&View { scalar, ..operands[0] }, parts.rows(), parts.cols() / 2)
        };
        let (values, vectors) = (complex(outputs[0])?, complex(outputs[1])?);
        let results = [values.view(), vectors.view()];
        findings.statuses = decompose_general(operands[0], results, true)?;
        results.into_iter().zip(outputs).try_for_each(|(from, to)| {
            let (re, im) = to.split_at_col(from.cols());
            copy::run(c64::ONE, from.real_parts(), re)?;
            copy::run(c64::ONE, from.imaginary_parts(), im)
        })
    }

    fn ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        let (scalar, a) = (problem.scalar, evidence.operands[0].initial(matrix));
        let [values, x] = [0, 1].map(|n| evidence.outputs[n].matrix(matrix)).map(|parts| {
            let cols = parts.cols / 2;
            match scalar.is_complex() {
                true => parts,
                false => HostView::new(parts.rows, cols, move |row, col| {
                    parts.at(row, col) + c64::I * parts.at(row, cols + col)
                }),
            }
        });
        if problem.options.omits_vectors {
            return general_ratio(scalar, &a, &values);
        }
        let squares = |col| (0..x.rows).map(|row| x.at(row, col).norm_sqr()).sum::<f64>();
        let lengths =
            (0..x.cols).map(|col| (squares(col) - 1.0).abs() / spectrum::tolerance(scalar, &a));
        worst(lengths.chain([spectrum::decomposition_ratio(scalar, &a, &values, [&x, &x])]))
    }
}
