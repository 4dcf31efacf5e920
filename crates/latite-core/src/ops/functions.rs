//! Functions of a matrix, and Sylvester's equation. Each routine leaves its inputs as they are, and its
//! result may overwrite one.

use super::cholesky::lower;
use super::op::Boxed;
use super::prelude::*;
use super::reduction::require_reducible;
use crate::kernels::functions::expm::Exponential;
use crate::kernels::functions::power::Power;
use crate::linalg::functions;

pub(super) const NAMED: &[Named] = &[
    ("expm", |_| Box::new(Expm { has_direction: false })),
    ("expm_frechet", |_| Box::new(Expm { has_direction: true })),
    ("expm_derivative", |_| Box::new(Derivative)),
    ("sqrtm", |_| Box::new(Principal::SquareRoot)),
    ("logm", |_| Box::new(Principal::Logarithm)),
    ("solve_sylvester", |_| Box::new(Sylvester { has_b: true })),
    ("solve_lyapunov", |_| Box::new(Sylvester { has_b: false })),
    ("polar", |options| Box::new(Polar { is_left: options.flag("left") })),
    ("hermitian_power", |options| -> Boxed {
        let [exponent, shift] =
            ["exponent", "shift"].map(|name| options.number(name).unwrap_or(0.0));
        Box::new(HermitianPower { triangle: options.triangle(), power: Power { exponent, shift } })
    }),
];

const A: Slot = Slot::input("A", [M, M]).unshared();
const RESULT: Slot = Slot::output("the result", [M, M]);
const INFO: Slot = Slot::info(Failure::Spectral);

/// The multiply-adds of a Schur decomposition and a transformation back, over the cube of the order.
const THROUGH_SCHUR: f64 = 14.5;

/// The exponential. The operands are A, any direction E, exp(A), the Fréchet derivative along E, and
/// `info`. A matrix that is too large for one kernel waits, since the host chooses its scaling.
#[derive(Clone, Copy)]
pub struct Expm {
    /// Whether there is an E.
    pub has_direction: bool,
}

impl Op for Expm {
    fn signature(&self) -> Signature {
        let [e, derivative] =
            [Slot::input("E", [M, M]).of_first(), Slot::output("the derivative", [M, M])]
                .map(|slot| slot.only_if(self.has_direction));
        Signature::lapack("expm", [A, e, RESULT, derivative, INFO])
    }

    /// The polynomial, and the squarings of a matrix whose norm is about 8.
    fn multiply_adds(&self, [m, ..]: [f64; 4]) -> f64 {
        m.powi(3) * if self.has_direction { 24.0 } else { 8.0 }
    }

    fn check(&self, extents: Extents) -> Result<()> {
        require_reducible(extents)
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        Some(Workload::on("expm", &call.views[0]).flag("frechet", self.has_direction))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, e, x, derivative, statuses] = call.operands();
        functions::exponential(Exponential { inputs: [a, e], outputs: [x, derivative], statuses })
    }
}

/// The Fréchet derivative of the exponential alone, which is linear in E. The operands are A, E, that
/// derivative and `info`.
struct Derivative;

impl Op for Derivative {
    fn signature(&self) -> Signature {
        Signature::lapack("expm", [A, Slot::input("E", [M, M]).of_first(), RESULT, INFO])
    }

    fn multiply_adds(&self, extents: [f64; 4]) -> f64 {
        Expm { has_direction: true }.multiply_adds(extents)
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, e, derivative, info] = call.operands();
        let x = Scratch::in_order_of(&derivative)?;
        step(
            &Expm { has_direction: true },
            [Some(a), Some(e), Some(x.view()), Some(derivative), given(info)],
        )
    }
}

/// A function that is found through the Schur form. The operands are A, the result and `info`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Principal {
    /// The root whose eigenvalues have no negative real part.
    SquareRoot,
    /// The logarithm whose eigenvalues have imaginary parts between −π and π. This waits.
    Logarithm,
}

impl Op for Principal {
    fn signature(&self) -> Signature {
        Signature::lapack(
            if *self == Self::SquareRoot { "sqrtm" } else { "logm" },
            [A, RESULT, INFO],
        )
    }

    fn multiply_adds(&self, [m, ..]: [f64; 4]) -> f64 {
        m.powi(3) * (THROUGH_SCHUR + if *self == Self::SquareRoot { 0.2 } else { 4.5 })
    }

    fn check(&self, extents: Extents) -> Result<()> {
        require_reducible(extents)
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        Some(Workload::on(self.signature().name, &call.views[0]))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, x, info] = call.operands();
        match self {
            Self::SquareRoot => functions::square_root(a, x, info),
            Self::Logarithm => functions::logarithm(a, x, info),
        }
    }
}

/// Solves A·X + X·B = C. The operands are A, any B, C, X and `info`.
#[derive(Clone, Copy)]
pub struct Sylvester {
    /// Whether there is a B. If not, it is Aᴴ, as in Lyapunov's equation.
    pub has_b: bool,
}

impl Op for Sylvester {
    fn signature(&self) -> Signature {
        let cols = if self.has_b { N } else { M };
        let b = Slot::input("B", [cols, cols]).of_first().only_if(self.has_b);
        let name = if self.has_b { "sylvester" } else { "lyapunov" };
        Signature::lapack(
            name,
            [A, b, Slot::input("C", [M, cols]).of_first(), Slot::output("X", [M, cols]), INFO],
        )
    }

    fn multiply_adds(&self, [m, n, ..]: [f64; 4]) -> f64 {
        12.5 * (m.powi(3) + if self.has_b { n.powi(3) } else { 0.0 }) + 2.5 * m * n * (m + n)
    }

    fn check(&self, [m, n, ..]: Extents) -> Result<()> {
        require_reducible([m.max(n); 4])
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        Some(Workload::on("sylvester", &call.views[2]).flag("lyapunov", !self.has_b))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, b, c, x, info] = call.operands();
        functions::sylvester(a, self.has_b.then_some(b), c, x, info)
    }
}

/// A = U·P, where U has orthonormal columns or rows, and P is Hermitian and positive semidefinite. The
/// operands are A, U, the optional P, and `info`. A large matrix waits.
#[derive(Clone, Copy)]
pub struct Polar {
    /// Whether it is A = P·U instead.
    pub is_left: bool,
}

impl Op for Polar {
    fn signature(&self) -> Signature {
        let p = Slot::output("P", [if self.is_left { M } else { N }; 2]).optional();
        Signature::lapack(
            "polar",
            [Slot::input("A", [M, N]).unshared(), Slot::output("U", [M, N]), p, INFO],
        )
    }

    fn multiply_adds(&self, extents @ [m, n, ..]: [f64; 4]) -> f64 {
        super::Gesdd::THIN.multiply_adds(extents)
            + m * n * (m.min(n) + if self.is_left { m } else { n } / 2.0)
    }

    fn check(&self, extents: Extents) -> Result<()> {
        require_reducible(extents)
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        Some(Workload::on("polar", &call.views[0]).flag("left-side", self.is_left))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, u, p, info] = call.operands();
        apart(a, u, |a| apart(a, p, |a| functions::polar(a, self.is_left, [u, p], info)))
    }
}

/// (A + shift·I)^exponent, for a Hermitian A. The operands are A, the whole result and `info`.
#[derive(Clone, Copy)]
pub struct HermitianPower {
    /// The triangle of A that is read.
    pub triangle: Triangle,
    /// The function of each eigenvalue.
    pub power: Power,
}

impl Op for HermitianPower {
    fn signature(&self) -> Signature {
        Signature::lapack(
            "hermitian_power",
            [lower(Access::Input, "A", self.triangle).unshared(), RESULT, INFO],
        )
    }

    fn multiply_adds(&self, [m, ..]: [f64; 4]) -> f64 {
        17.0 / 6.0 * m.powi(3)
    }

    fn check(&self, extents: Extents) -> Result<()> {
        let Power { exponent, shift } = self.power;
        if !(exponent.is_finite() && shift.is_finite()) {
            return Err(Error::invalid(format!(
                "the exponent is {exponent} and the shift {shift}, and both must be finite"
            )));
        }
        require_reducible(extents)
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        Some(Workload::on("hermitian_power", &call.views[0]).triangle(self.triangle))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, x, info] = call.operands();
        functions::hermitian_power(a, self.triangle == Triangle::Upper, self.power, x, info)
    }
}
