//! The Cholesky factorization, and what is done with its factor.
//!
//! A lower triangle holds L, and an upper one Lᴴ.

use super::level1::read_diagonals;
use super::prelude::*;
use crate::linalg::cholesky::{Cholesky, derivative};
use crate::linalg::{condition, inversion};

pub(super) const NAMED: &[Named] = &[
    ("cho_solve", |options| Box::new(OutOfPlace(Potrs(options.triangle())))),
    ("cho_inv", |options| Box::new(Potri(options.triangle()))),
    ("cholesky_jvp", |_| Box::new(PotrfDerivative::Forward)),
    ("cholesky_vjp", |options| {
        Box::new(PotrfDerivative::Adjoint { is_hermitian: options.flag("hermitian") })
    }),
];

const INFO: Slot = Slot::info(Failure::NotPositiveDefinite);
const JUDGEMENT: Judgement = Judgement { part: Part::LOWER, failure: Failure::NotPositiveDefinite };

/// A Hermitian matrix or its factor, which algorithms see in the lower triangle.
pub(super) fn lower(access: Access, name: &'static str, triangle: Triangle) -> Slot {
    Slot::new(access, name, [M, M]).oriented(triangle.to_lower()).part(Part::LOWER).regular()
}

pub(super) fn factor(triangle: Triangle) -> Slot {
    lower(Access::Input, "the factor", triangle)
}

fn workload_from_factor(routine: &str, l: View, x: View) -> Workload {
    let workload = Workload::new(routine, &[x.rows()], &x).stored_like(&[l], x);
    workload.flag("upper", workload::is_transposed(&l, &[l], &x))
}

/// Overwrites a triangle of A with its factor. The operands are A and `info`.
#[derive(Clone, Copy)]
pub struct Potrf(pub Triangle);

impl FromSource for Potrf {
    fn run_from(&self, source: View, target: View, call: &Call) -> Result<()> {
        Cholesky(target).factor_copy(source, call.views[1])
    }
}

impl Op for Potrf {
    fn signature(&self) -> Signature {
        let slots = [lower(Access::Update, "A", self.0).of_first(), INFO.or_scratch()];
        Signature::lapack("potrf", slots).paddable()
    }

    fn multiply_adds(&self, [m, ..]: [f64; 4]) -> f64 {
        m.powi(3) / 6.0
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        Some(Workload::in_place("potrf", &call.views[0]))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, info] = call.operands();
        Cholesky(a).factor(info)
    }
}

/// The derivative of [`Potrf`]. The operands are L with its zeros, a direction, and the result.
#[derive(Clone, Copy)]
enum PotrfDerivative {
    /// From a change of A's lower triangle to that of L.
    Forward,
    /// From a gradient with respect to L to one with respect to A, or to its lower triangle.
    Adjoint { is_hermitian: bool },
}

impl Op for PotrfDerivative {
    fn signature(&self) -> Signature {
        let [l, direction] = ["the factor", "the direction"].map(|name| Slot::input(name, [M, M]));
        Signature::lapack("potrf_derivative", [l, direction, Slot::output("the result", [M, M])])
    }

    fn multiply_adds(&self, [m, ..]: [f64; 4]) -> f64 {
        m.powi(3)
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        Some(Workload::in_place("sygst", &call.views[2]).with("type", 1))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [l, direction, x] = call.operands();
        let [l, direction] = [l, direction].map(|input| input.paired_with(&x));
        match *self {
            _ if x.is_empty() => Ok(()),
            Self::Forward => derivative::push_forward(l, direction, x),
            Self::Adjoint { is_hermitian } => derivative::pull_back(l, direction, is_hermitian, x),
        }
    }
}

/// Overwrites B with A⁻¹·B, from A's factor. The operands are that, B and `info`.
#[derive(Clone, Copy)]
pub struct Potrs(pub Triangle);

impl FromSource for Potrs {}

impl Op for Potrs {
    fn signature(&self) -> Signature {
        Signature::lapack("potrs", [factor(self.0), Slot::update("B", [M, K]), INFO]).paddable()
    }

    fn multiply_adds(&self, [m, _, k, _]: [f64; 4]) -> f64 {
        m * m * k
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        let [l, b, _] = call.operands();
        Some(workload_from_factor("potrs", l, b).with("rhs", b.cols()))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [l, b, info] = call.operands();
        Cholesky(l).solve(b)?;
        // A status names a column of the triangle as it is stored.
        let stored = Judgement { part: Part::Triangle(self.0), ..JUDGEMENT };
        stored.write(self.0.to_lower().of(l), Some(b), info)
    }
}

/// [`Potrf`] and [`Potrs`], which read a small matrix only once. The operands are A, B and `info`.
#[derive(Clone, Copy)]
pub struct Posv(pub Triangle);

impl Op for Posv {
    fn signature(&self) -> Signature {
        let a = lower(Access::Update, "A", self.0).of_first();
        Signature::lapack("posv", [a, Slot::update("B", [M, K]), INFO.or_scratch()]).paddable()
    }

    fn multiply_adds(&self, extents: [f64; 4]) -> f64 {
        Potrf(self.0).multiply_adds(extents) + Potrs(self.0).multiply_adds(extents)
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        Some(Workload::in_place("posv", &call.views[0]).with("rhs", call.views[1].cols()))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, b, info] = call.operands();
        Cholesky(a).factor_and_solve(b, info)
    }
}

/// All of A⁻¹, from A's factor. The operands are that and the inverse.
#[derive(Clone, Copy)]
pub struct Potri(pub Triangle);

impl Op for Potri {
    fn signature(&self) -> Signature {
        Signature::lapack("potri", [factor(self.0), Slot::output("the inverse", [M, M])]).paddable()
    }

    fn multiply_adds(&self, [m, ..]: [f64; 4]) -> f64 {
        m.powi(3) / 3.0
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        let [l, x] = call.operands();
        Some(workload_from_factor("potri", l, x))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [l, x] = call.operands();
        Cholesky(l).invert(x)
    }
}

/// Overwrites A's factor with the same triangle of A⁻¹, as LAPACK's `potri` does. The operand is that.
#[derive(Clone, Copy)]
pub struct PotriInPlace(pub Triangle);

impl Op for PotriInPlace {
    fn signature(&self) -> Signature {
        Signature::lapack("potri", [lower(Access::Update, "the factor", self.0)]).paddable()
    }

    fn multiply_adds(&self, extents: [f64; 4]) -> f64 {
        Potri(self.0).multiply_adds(extents)
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [l] = call.operands();
        let inverse = Scratch::in_order_of(&l)?;
        step(&Potri(Triangle::Lower), [l, inverse.view()])?;
        inversion::copy_lower(inverse.view(), l)
    }
}

/// The logarithm of each determinant, from A's factor, which is the operand. This waits, and the host
/// sums in `f64` whatever the type is.
#[derive(Clone, Copy)]
pub struct CholeskyLogDet<'a> {
    /// The triangle that holds the factor.
    pub triangle: Triangle,
    /// Where the logarithms go.
    pub logarithms: OnHost<'a, f64>,
}

impl Op for CholeskyLogDet<'_> {
    fn signature(&self) -> Signature {
        Signature::lapack("logdet", [factor(self.triangle)]).paddable()
    }

    fn multiply_adds(&self, [m, ..]: [f64; 4]) -> f64 {
        m
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [l] = call.operands();
        let (roots, order) = (read_diagonals(l)?, l.rows());
        let of_matrix =
            |matrix| roots[matrix * order..][..order].iter().map(|root| 2.0 * root.re.ln()).sum();
        call.store(self.logarithms, host_collect((0..l.count()).map(of_matrix))?)
    }
}

/// Like [`Gecon`](super::Gecon), from A's factor, which is the operand.
#[derive(Clone, Copy)]
pub struct Pocon<'a> {
    /// The triangle that holds the factor.
    pub triangle: Triangle,
    /// ‖A‖₁ for each matrix, from before it was factored.
    pub one_norms: &'a [f64],
    /// Where the estimates go.
    pub estimates: OnHost<'a, f64>,
}

impl Op for Pocon<'_> {
    fn signature(&self) -> Signature {
        Signature::lapack("pocon", [factor(self.triangle)])
    }

    fn multiply_adds(&self, [m, ..]: [f64; 4]) -> f64 {
        5.0 * m * m
    }

    fn run(&self, call: &Call) -> Result<()> {
        let ([l], one_norms) = (call.operands(), call.load(self.one_norms)?);
        let solve = &|x: View| step(&Potrs(Triangle::Lower), [l, x]);
        let (system, infos) =
            (condition::System { solve, solve_adjoint: solve }, JUDGEMENT.read_for_diagonal(l)?);
        call.store(self.estimates, condition::estimate(l, &one_norms, &infos, system)?)
    }
}
