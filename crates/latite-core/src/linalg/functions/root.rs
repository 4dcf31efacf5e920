//! The principal square root, by the Schur method. The blocks of a triangle's root are Sylvester equations.

use super::sylvester::{Halving, solve};
use super::{backward_error, room_for_values, schur_forms, transform};
use crate::kernels::functions::conclude::Causes;
use crate::kernels::functions::digits::require_digits;
use crate::kernels::functions::trsyl::{Equation, Triangular};
use crate::kernels::reduce::column_sums::{self, Measure};
use crate::linalg::common::*;
use crate::linalg::recursion::{Algorithm, Leaf};
use crate::view::{Band, Part};

/// X = A^½, whose eigenvalues have no negative real part.
pub fn square_root(a: View, x: View, statuses: View) -> Result<()> {
    let (causes, values) = (Causes::new(&a, 2)?, room_for_values(&a)?);
    let forms = schur_forms(a, &values, &causes, 0)?;
    let [t, z] = forms.views();
    if !a.is_empty() {
        let error = backward_error(a, [t, z])?;
        Roots::new(values.view(), causes.of_step(1))?.take_and_judge(t, error.view())?;
        transform(z, t, z)?;
    }
    causes.conclude(t, x, statuses)
}

/// Takes the roots of a batch of complex upper triangles, in their own memory.
pub(super) struct Roots<'a> {
    /// The 2-norm of each matrix's eigenvalues, which says what is only rounding error.
    sizes: Scratch<'a>,
    statuses: View<'a>,
}

impl<'a> Roots<'a> {
    pub fn new(values: View<'a>, statuses: View<'a>) -> Result<Self> {
        let sizes = Scratch::like(&values.real_parts(), 1, 1)?;
        column_sums::run(
            Measure::Euclidean,
            Band::of_part(values, Part::Whole),
            false,
            sizes.view(),
        )?;
        Ok(Self { sizes, statuses })
    }

    fn equation<'t>(&'t self, equation: Equation, t: View<'t>) -> Triangular<'t> {
        let (sizes, statuses) = (Some(self.sizes.view()), self.statuses);
        Triangular { equation, a: t, b: t, x: t, sizes, statuses }
    }

    pub fn take(&self, t: View) -> Result<()> {
        root(self.equation(Equation::Root, t), Halving::leaf(&t)?)
    }

    /// Takes each root U, and fails a matrix whose backward error leaves that no digit. The error is
    /// overwritten.
    pub fn take_and_judge(&self, t: View, error: View) -> Result<()> {
        self.take(t)?;
        // To first order, U·δU + δU·U = δT.
        solve(
            Triangular { x: error, ..self.equation(Equation::ErrorOfRoot, t) },
            Halving::leaf(&t)?,
        )?;
        require_digits(error, t, Status::OutsideDomain, self.statuses)
    }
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
