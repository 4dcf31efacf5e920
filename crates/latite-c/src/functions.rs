//! Functions of a matrix, and Sylvester's equation.

use latite_core::ops::{Expm, HermitianPower, Polar, Power, Principal, Sylvester};

routines! {
    /// X = exp(A). If a `direction` is given, `derivative` gets the Frechet derivative along it.
    ///
    /// In all these functions a result may overwrite an input, and the inputs are otherwise left as they are.
    /// The statuses are those of `latite_syevd`, with 4 for a matrix outside the function's domain and 5 for
    /// an equation that has no single solution.
    latite_expm(a, direction, x, derivative, statuses) =>
        (Expm { has_direction: direction.is_given() }, [a, direction, x, derivative, statuses]),

    /// The principal square root. A matrix with a negative eigenvalue, or a defective one of zero, has none.
    latite_sqrtm(a, x, statuses) => (Principal::SquareRoot, [a, x, statuses]),

    /// The principal logarithm. A matrix with an eigenvalue that is negative or zero has none. This waits.
    latite_logm(a, x, statuses) => (Principal::Logarithm, [a, x, statuses]),

    /// Solves A * X + X * B = C or, with no B, Lyapunov's equation A * X + X * A^H = C.
    latite_sylvester(a, b, c, x, statuses) => (Sylvester { has_b: b.is_given() }, [a, b, c, x, statuses]),

    /// A = U * P or, if `left` is not 0, A = P * U. U has A's shape, and orthonormal columns or rows at any
    /// rank. The optional P is Hermitian and positive semidefinite.
    latite_polar(left: i32, a, u, p, statuses) => (Polar { is_left: left != 0 }, [a, u, p, statuses]),

    /// The whole of X = (A + shift * I)^exponent, for the Hermitian matrix of which `a` is one triangle.
    latite_hermitian_power(a, exponent: f64, shift: f64, x, statuses) => {
        let op = HermitianPower { triangle: a.triangle(), power: Power { exponent, shift } };
        (op, [a, x, statuses])
    },
}
