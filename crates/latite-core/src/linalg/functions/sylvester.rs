//! Sylvester's equation, as Bartels and Stewart solve it. Halving a triangle leaves most of the work to
//! the product.

use super::{backward_error, room_for_values, schur_forms, transform, widened};
use crate::kernels::functions::conclude::Causes;
use crate::kernels::functions::digits::require_digits;
use crate::kernels::functions::trsyl::{Equation, Triangular, Trsyl};
use crate::linalg::common::*;
use crate::linalg::recursion::{Algorithm, Key, Leaf};

pub struct Halving;

impl Algorithm for Halving {
    const NAME: &'static str = "sylvester";
    type Kernel = Trsyl;

    fn preferred_leaf(_: &Key, device: &Info) -> usize {
        if device.is_gpu { 32 } else { 16 }
    }

    fn kernel_key(leaf: usize, problem: &Key) -> Trsyl {
        Trsyl::of(problem.scalar, leaf, problem.count)
    }
}

/// Solves A·X + X·B = C, or with no B Lyapunov's equation, in which it is Aᴴ.
pub fn sylvester(a: View, b: Option<View>, c: View, x: View, statuses: View) -> Result<()> {
    let causes = Causes::new(&a, 4)?;
    let values = [room_for_values(&a)?, room_for_values(&b.unwrap_or(a))?];
    let of_a = schur_forms(a, &values[0], &causes, 0)?;
    let of_b = b.map(|b| schur_forms(b, &values[1], &causes, 1)).transpose()?;
    causes.require_finite(2, c)?;
    let [s, u] = of_a.views();
    // Read backwards, Sᴴ is an upper triangle too.
    let [t, v] =
        of_b.as_ref().map_or([s.adjoint().reversed(), u.reverse_cols()], |forms| forms.views());

    // S·Y + Y·T = Uᴴ·C·V, and X = U·Y·Vᴴ.
    let room = widened(c)?;
    let y = room.view();
    transform(u.adjoint(), y, v.adjoint())?;
    let equation = Triangular {
        equation: Equation::Sylvester,
        a: s,
        b: t,
        x: y,
        sizes: None,
        statuses: causes.of_step(3),
    };
    solve(equation, Halving::leaf(&y)?)?;

    // To first order, S·δY + δY·T = −δS·Y − Y·δT.
    let (of_s, error) = (backward_error(a, [s, u])?, room.retyped(y.scalar)?);
    let of_t = b.map(|b| backward_error(b, [t, v])).transpose()?;
    let of_t = of_t.as_ref().map_or(of_s.view().adjoint().reversed(), Scratch::view);
    Product::assigning(of_s.view(), y, error.view()).run()?;
    Product { beta: c64::ONE, ..Product::assigning(y, of_t, error.view()) }.run()?;
    solve(Triangular { x: error.view(), ..equation }, Halving::leaf(&y)?)?;
    require_digits(error.view(), y, Status::SharedEigenvalue, equation.statuses)?;

    transform(u, y, v)?;
    causes.conclude(y, x, statuses)
}

pub(super) fn solve(own: Triangular, leaf: Leaf) -> Result<()> {
    let Triangular { a, b, x, .. } = own;
    if x.rows().max(x.cols()) <= leaf.leaf {
        return own.run();
    }
    if x.rows() >= x.cols() {
        let half = leaf.split(x.rows());
        let ([[a11, a12], [_, a22]], (x1, x2)) = (a.quarters(half), x.split_at_row(half));
        // A₁₁·X₁ + X₁·B = C₁ − A₁₂·X₂
        solve(Triangular { a: a22, x: x2, ..own }, leaf)?;
        Product::subtracting(a12, x2, x1).run()?;
        return solve(Triangular { a: a11, x: x1, ..own }, leaf);
    }
    let half = leaf.split(x.cols());
    let ([[b11, b12], [_, b22]], (x1, x2)) = (b.quarters(half), x.split_at_col(half));
    // A·X₂ + X₂·B₂₂ = C₂ − X₁·B₁₂
    solve(Triangular { b: b11, x: x1, ..own }, leaf)?;
    Product::subtracting(x1, b12, x2).run()?;
    solve(Triangular { b: b22, x: x2, ..own }, leaf)
}
