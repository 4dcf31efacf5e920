//! What each routine takes, and the shapes and types of what it gives.

use latite::internal::Transposition;
use latite::internal::foreign::{Element, Method, Operand};
use pyo3::prelude::*;

use crate::dlpack::Axes;
use crate::errors::{Failure, Outcome};
use crate::stack::{Core, Stack};

/// Its inputs are A or its factors, then any B, then any pivots or taus.
#[derive(Clone, Copy, PartialEq)]
pub enum Routine {
    Solve,
    /// From A, or from LU's factors and pivots.
    Invert,
    /// From the same.
    Determinant {
        is_logarithm: bool,
    },
    Cholesky {
        is_upper: bool,
    },
    /// LU or QR, as LAPACK stores it.
    Factor(Method),
    LuSolve(Transposition),
    CholeskySolve {
        is_lower: bool,
    },
    QrSolve,
    TriangularSolve {
        is_lower: bool,
        transposition: Transposition,
        has_unit_diagonal: bool,
    },
    Qr {
        has_q: bool,
        is_complete: bool,
    },
    LeastSquares(Tolerance),
    PseudoInverse {
        tolerance: Tolerance,
        is_hermitian: bool,
    },
    HermitianEigen {
        is_upper: bool,
        has_vectors: bool,
    },
    Eigen {
        balances: bool,
        has_vectors: bool,
    },
    Svd {
        has_vectors: bool,
        is_full: bool,
        is_hermitian: bool,
    },
    Product,
}

/// From SciPy's number.
fn transposition_of(number: u8) -> Transposition {
    match number {
        0 => Transposition::None,
        1 => Transposition::Transpose,
        _ => Transposition::Adjoint,
    }
}

/// The share of the largest singular value at which others count as zero, as NumPy is given it.
#[derive(Clone, Copy, PartialEq)]
pub struct Tolerance(Option<f64>);

impl Tolerance {
    /// A negative one stands for the type's epsilon.
    pub fn for_matrix(self, a: &Operand) -> Option<f64> {
        let epsilon = match a.element() {
            Element::Scalar(scalar) => 2.0 * scalar.unit_roundoff(),
            Element::Integer => 0.0,
        };
        self.0.map(|given| if given < 0.0 { epsilon } else { given.min(1.0) })
    }
}

/// One result.
#[derive(Clone, Copy)]
pub struct Spec {
    pub element: Element,
    pub core: Core,
    pub extents: [usize; 2],
    /// Whether it has the batch of all the inputs, or only that of the first.
    pub is_broadcast: bool,
}

impl Spec {
    pub const STATUSES: Self = Self::scalar(Element::Integer);

    const fn scalar(element: Element) -> Self {
        Self { element, core: Core::Scalar, extents: [1, 1], is_broadcast: false }
    }

    fn column(element: Element, length: usize) -> Self {
        Self { core: Core::Column, extents: [length, 1], ..Self::scalar(element) }
    }

    fn matrix(element: Element, extents: [usize; 2]) -> Self {
        Self { core: Core::Matrix, extents, ..Self::scalar(element) }
    }

    fn solution(b: &Stack, rows: usize) -> Self {
        Self { element: b.element, core: b.core, extents: [rows, b.cols()], is_broadcast: true }
    }

    pub fn shape(&self, batch: &[usize]) -> Axes {
        let own = self.extents.into_iter().zip(self.core.has_axes());
        batch
            .iter()
            .copied()
            .chain(own.filter_map(|(extent, exists)| exists.then_some(extent)))
            .collect()
    }
}

impl Routine {
    pub fn named(name: &str, options: &Bound<PyAny>) -> Outcome<Self> {
        Ok(match name {
            "solve" => Self::Solve,
            "inv" | "lu_inv" => Self::Invert,
            "det" => Self::Determinant { is_logarithm: false },
            "slogdet" | "lu_slogdet" => Self::Determinant { is_logarithm: true },
            "cholesky" => Self::Cholesky { is_upper: options.extract()? },
            "lu_factor" => Self::Factor(Method::Lu),
            "qr_factor" => Self::Factor(Method::Qr),
            "lu_solve" => Self::LuSolve(transposition_of(options.extract()?)),
            "cho_solve" => Self::CholeskySolve { is_lower: options.extract()? },
            "qr_solve" => Self::QrSolve,
            "solve_triangular" => {
                let (is_lower, transposition, has_unit_diagonal) = options.extract()?;
                let transposition = transposition_of(transposition);
                Self::TriangularSolve { is_lower, transposition, has_unit_diagonal }
            }
            "qr" => {
                options.extract().map(|(has_q, is_complete)| Self::Qr { has_q, is_complete })?
            }
            "lstsq" => Self::LeastSquares(Tolerance(options.extract()?)),
            "pinv" => {
                let (tolerance, is_hermitian) = options.extract()?;
                Self::PseudoInverse { tolerance: Tolerance(tolerance), is_hermitian }
            }
            "eigh" | "eigvalsh" => {
                Self::HermitianEigen { is_upper: options.extract()?, has_vectors: name == "eigh" }
            }
            "eig" | "eigvals" => {
                Self::Eigen { balances: options.extract()?, has_vectors: name == "eig" }
            }
            "svd" | "svdvals" => {
                let (is_full, is_hermitian) = options.extract()?;
                Self::Svd { has_vectors: name == "svd", is_full, is_hermitian }
            }
            "matmul" => Self::Product,
            _ => return Err(Failure::value(format!("there is no routine {name:?}"))),
        })
    }

    /// That of the input at this place, which has so many axes.
    pub fn core(self, place: usize, rank: usize) -> Outcome<Core> {
        let core = match (self, place, rank) {
            (Self::Product, 0, ..=1) => Core::Row,
            (_, 0, _) => Core::Matrix,
            (Self::Invert | Self::Determinant { .. }, 1, _) | (_, 2, _) | (_, _, ..=1) => {
                Core::Column
            }
            _ => Core::Matrix,
        };
        let least = core.rank();
        if rank < least {
            let message = format!("an array has {rank} dimensions, and must have at least {least}");
            return Err(Failure::not_a_system(message));
        }
        Ok(core)
    }

    pub fn has_statuses(self) -> bool {
        self != Self::Product
    }

    /// Whether A is given by its lower triangle to an algorithm that reads all of it.
    pub fn needs_mirror(self) -> bool {
        matches!(
            self,
            Self::PseudoInverse { is_hermitian: true, .. } | Self::Svd { is_hermitian: true, .. }
        )
    }

    fn needs_square(self) -> bool {
        use Routine::*;
        !matches!(
            self,
            Factor(_)
                | QrSolve
                | Qr { .. }
                | LeastSquares(_)
                | PseudoInverse { is_hermitian: false, .. }
                | Svd { is_hermitian: false, .. }
                | Product
        )
    }

    fn check(self, inputs: &[Stack]) -> Outcome<()> {
        let (m, n) = (inputs[0].rows(), inputs[0].cols());
        if self.needs_square() && m != n {
            return Err(Failure::not_a_system(format!(
                "the matrix is {m}×{n}, and must be square"
            )));
        }
        if self == Self::QrSolve && m < n {
            return Err(Failure::value(format!("the matrix is {m}×{n}, and is wide: use lstsq")));
        }
        let has_steps = matches!(self, Self::Invert | Self::Determinant { .. });
        for (place, input) in inputs.iter().enumerate().skip(1) {
            let is_steps = place == 2 || has_steps;
            let (name, needed) = match self {
                Self::Product => ("rows in the second", n),
                _ if is_steps => ("pivots or taus", m.min(n)),
                _ => ("rows in b", m),
            };
            if input.rows() != needed {
                let given = input.rows();
                return Err(Failure::value(format!(
                    "a {m}×{n} matrix needs {needed} {name}, not {given}"
                )));
            }
            if is_steps && input.batch != inputs[0].batch {
                let (own, theirs) = (inputs[0].batch, input.batch);
                return Err(Failure::value(format!(
                    "the factors have the batch {own:?}, and their {name} {theirs:?}"
                )));
            }
        }
        Ok(())
    }

    /// All but the statuses, if the inputs agree.
    pub fn results(self, inputs: &[Stack]) -> Outcome<Vec<Spec>> {
        self.check(inputs)?;
        let (a, last) = (&inputs[0], &inputs[inputs.len().min(2) - 1]);
        let (element, real, m, n) = (a.element, a.element.real(), a.rows(), a.cols());
        let (steps, matrix) = (m.min(n), |rows, cols| Spec::matrix(element, [rows, cols]));
        Ok(match self {
            Self::Solve
            | Self::LuSolve(_)
            | Self::CholeskySolve { .. }
            | Self::QrSolve
            | Self::TriangularSolve { .. } => vec![Spec::solution(last, n)],
            Self::Invert | Self::Cholesky { .. } | Self::PseudoInverse { .. } => vec![matrix(n, m)],
            Self::Determinant { is_logarithm: false } => vec![Spec::scalar(element)],
            Self::Determinant { .. } => vec![Spec::scalar(element), Spec::scalar(real)],
            Self::Factor(Method::Qr) => vec![matrix(m, n), Spec::column(element, steps)],
            Self::Factor(_) => vec![matrix(m, n), Spec::column(Element::Integer, steps)],
            Self::Qr { has_q: false, .. } => vec![matrix(steps, n)],
            Self::Qr { is_complete: true, .. } => vec![matrix(m, m), matrix(m, n)],
            Self::Qr { .. } => vec![matrix(m, steps), matrix(steps, n)],
            Self::LeastSquares(_) => vec![
                Spec::solution(last, n),
                Spec {
                    is_broadcast: true,
                    ..Spec::column(real, if m > n { last.cols() } else { 0 })
                },
                Spec::scalar(Element::Integer),
                Spec::column(real, steps),
            ],
            Self::HermitianEigen { has_vectors, .. } => {
                [Spec::column(real, n), matrix(n, n)][..=usize::from(has_vectors)].to_vec()
            }
            Self::Eigen { has_vectors, .. } => {
                let complex = element.complex();
                [Spec::column(complex, n), Spec::matrix(complex, [n, n])]
                    [..=usize::from(has_vectors)]
                    .to_vec()
            }
            Self::Svd { has_vectors: false, .. } => vec![Spec::column(real, steps)],
            Self::Svd { is_full: true, .. } => {
                vec![matrix(m, m), Spec::column(real, steps), matrix(n, n)]
            }
            Self::Svd { .. } => vec![matrix(m, steps), Spec::column(real, steps), matrix(steps, n)],
            Self::Product => {
                let core = match (a.core, last.core) {
                    (Core::Row, Core::Column) => Core::Scalar,
                    (Core::Row, _) => Core::Row,
                    (_, of_b) => of_b,
                };
                vec![Spec { core, ..Spec::solution(last, m) }]
            }
        })
    }
}
