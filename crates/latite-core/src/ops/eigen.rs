//! Eigenvalues and eigenvectors. Each routine leaves A as it is, unless the vectors overwrite it.

use super::cholesky::{factor, lower};
use super::op::{Attributes, Boxed};
use super::prelude::*;
use super::reduction::require_reducible;
use crate::kernels::small::jacobi::spectrum::Spectrum;
use crate::linalg::spectral::eigen::{self, Eigenproblem, Generalized};

pub(super) const NAMED: &[Named] = &[
    ("eigh", |options| hermitian(options, None, true)),
    ("eigvalsh", |options| hermitian(options, None, false)),
    ("cho_eigh", |options| hermitian(options, Some(Generalized::AxBx), true)),
    ("cho_eigvalsh", |options| hermitian(options, Some(Generalized::AxBx), false)),
    ("eig", |options| general(options, true)),
    ("eigvals", |options| general(options, false)),
];

/// A generalized problem has B's factor in the triangle that is read of A.
fn hermitian(options: Attributes, problem: Option<Generalized>, has_vectors: bool) -> Boxed {
    let triangle = options.triangle();
    Box::new(Syevd { triangle, generalized: problem.map(|own| (own, triangle)), has_vectors })
}

fn general(options: Attributes, has_vectors: bool) -> Boxed {
    Box::new(Geev {
        balances: options.flag("balance"),
        has_vectors,
        has_left: options.flag("left"),
    })
}

const VALUES: Slot = Slot::output("the values", [M, Dim::ONE]);
const VECTORS: Slot = Slot::output("the vectors", [M, M]);
const INFO: Slot = Slot::info(Failure::Spectral);

/// The ascending eigenvalues of a Hermitian matrix: `syevd` and `sygvd`. The operands are A, for a
/// generalized problem the Cholesky factor of B, the values, the vectors and `info`.
#[derive(Clone, Copy)]
pub struct Syevd {
    /// The triangle of A that is read.
    pub triangle: Triangle,
    /// The generalized problem, and the triangle that holds B's factor.
    pub generalized: Option<(Generalized, Triangle)>,
    /// Whether the vectors are found.
    pub has_vectors: bool,
}

impl Op for Syevd {
    fn signature(&self) -> Signature {
        let (name, of_b) =
            self.generalized.map_or(("syevd", Triangle::Lower), |(_, own)| ("sygvd", own));
        let slots = [
            lower(Access::Input, "A", self.triangle).unshared(),
            factor(of_b).only_if(self.generalized.is_some()),
            VALUES.real(),
            VECTORS.only_if(self.has_vectors),
            INFO,
        ];
        Signature::lapack(name, slots)
    }

    fn multiply_adds(&self, [m, ..]: [f64; 4]) -> f64 {
        let of_vectors = if self.has_vectors { 5.0 / 3.0 } else { 0.0 };
        (2.0 / 3.0 + of_vectors + f64::from(self.generalized.is_some())) * m.powi(3)
    }

    fn check(&self, extents: Extents) -> Result<()> {
        require_reducible(extents)
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        let workload = Workload::on(self.signature().name, &call.views[0]);
        Some(match self.generalized {
            // That workload always has vectors.
            Some((problem, _)) => workload.with("type", problem as usize + 1),
            None => workload.flag("values-only", !self.has_vectors).triangle(self.triangle),
        })
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, l, values, vectors, info] = call.operands();
        let (spectrum, is_upper) =
            (Spectrum { a, values, statuses: info }, self.triangle == Triangle::Upper);
        match self.generalized {
            None => eigen::decompose_hermitian(spectrum, is_upper, vectors),
            Some((problem, _)) => eigen::decompose_generalized(problem, spectrum, l, vectors),
        }
    }
}

/// Overwrites a triangle of A with that of a generalized problem's standard form. The operands are the
/// Cholesky factor of B, and A.
#[derive(Clone, Copy)]
pub struct Sygst {
    /// The problem.
    pub problem: Generalized,
    /// The triangle that holds B's factor.
    pub of_factor: Triangle,
    /// The triangle of A that is read and written.
    pub triangle: Triangle,
}

impl Op for Sygst {
    fn signature(&self) -> Signature {
        Signature::lapack(
            "sygst",
            [factor(self.of_factor), lower(Access::Update, "A", self.triangle)],
        )
    }

    fn multiply_adds(&self, [m, ..]: [f64; 4]) -> f64 {
        m.powi(3) / 2.0
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        Some(Workload::in_place("sygst", &call.views[1]).with("type", self.problem as usize + 1))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [l, a] = call.operands();
        eigen::standardise(self.problem, l, a)
    }
}

/// The complex eigenvalues and vectors of a square matrix. The operands are A, the values, the left
/// vectors, the right ones and `info`. A large matrix waits, since the host solves its windows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geev {
    /// Whether A is first permuted and scaled.
    pub balances: bool,
    /// Whether the right vectors are found.
    pub has_vectors: bool,
    /// Whether the left vectors are found.
    pub has_left: bool,
}

impl Op for Geev {
    fn signature(&self) -> Signature {
        let a = Slot::input("A", [M, M]).unshared();
        let left = Slot::output("the left vectors", [M, M]).only_if(self.has_left);
        let right = VECTORS.only_if(self.has_vectors);
        Signature::lapack("geev", [a, VALUES.complex(), left.complex(), right.complex(), INFO])
    }

    fn multiply_adds(&self, [m, ..]: [f64; 4]) -> f64 {
        m.powi(3) * [5.0, 13.0, 14.0][usize::from(self.has_vectors) + usize::from(self.has_left)]
    }

    fn check(&self, extents: Extents) -> Result<()> {
        require_reducible(extents)
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        let workload = Workload::on("geev", &call.views[0]).flag("left-vectors", self.has_left);
        Some(workload.flag("values-only", !self.has_vectors && !self.has_left))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, values, left, right, statuses] = call.operands();
        let solve = |a: View| {
            eigen::decompose_general(
                Eigenproblem { a, values, statuses },
                [right, left],
                self.balances,
            )
        };
        apart(a, right, |a| apart(a, left, solve))
    }
}
