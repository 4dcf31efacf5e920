//! Sylvester's equation, as Bartels and Stewart solve it, and the square root, whose blocks are such
//! equations. Halving a triangle leaves most of the work to the product.

use super::{room_for_values, schur_forms, transform};
use crate::kernels::functions::conclude::Causes;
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
    let room = Scratch::padded(&s, c.rows(), c.cols())?;
    let y = room.view();
    if !c.scalar.is_complex() {
        Assembly::new([Fill::Zero; 3], y, y).run()?;
    }
    copy::plain(c, if c.scalar.is_complex() { y } else { y.real_parts() })?;
    transform(u.adjoint(), y, v.adjoint())?;
    let equation = Triangular {
        equation: Equation::Sylvester,
        a: s,
        b: t,
        x: y,
        noise: y,
        statuses: causes.of_step(3),
    };
    solve(equation, Halving::leaf(&y)?)?;
    transform(u, y, v)?;
    causes.conclude(y, x, statuses)
}

fn solve(own: Triangular, leaf: Leaf) -> Result<()> {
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

/// X = A^½, whose eigenvalues have no negative real part.
pub fn square_root(a: View, x: View, statuses: View) -> Result<()> {
    let (causes, values) = (Causes::new(&a, 2)?, room_for_values(&a)?);
    let forms = schur_forms(a, &values, &causes, 0)?;
    let [t, z] = forms.views();
    root_of_triangle(t, rounding_errors(a)?.view(), causes.of_step(1))?;
    transform(z, t, z)?;
    causes.conclude(t, x, statuses)
}

/// A bound on the errors that rounding leaves in each matrix's Schur form, as a real.
pub(super) fn rounding_errors(a: View) -> Result<Scratch> {
    let errors = Scratch::like(&a.real_parts(), 1, 1)?;
    Assembly::identity(errors.view()).run()?;
    copy::run(
        (8.0 * a.rows() as f64 * a.scalar.unit_roundoff()).into(),
        errors.view(),
        errors.view(),
    )?;
    Scales::of(a, false)?.restore_values(errors.view())?;
    Ok(errors)
}

/// Overwrites a complex upper triangle with its root.
pub(super) fn root_of_triangle(t: View, noise: View, statuses: View) -> Result<()> {
    root(
        Triangular { equation: Equation::Root, a: t, b: t, x: t, noise, statuses },
        Halving::leaf(&t)?,
    )
}

fn root(own: Triangular, leaf: Leaf) -> Result<()> {
    if own.x.rows() <= leaf.leaf {
        return own.run();
    }
    let [[t11, t12], [_, t22]] = own.x.quarters(leaf.split(own.x.rows()));
    [t11, t22].into_iter().try_for_each(|t| root(Triangular { a: t, b: t, x: t, ..own }, leaf))?;
    // U₁₁·U₁₂ + U₁₂·U₂₂ = T₁₂
    solve(Triangular { equation: Equation::BlockOfRoot, a: t11, b: t22, x: t12, ..own }, leaf)
}
