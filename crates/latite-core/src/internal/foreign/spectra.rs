//! Eigenproblems, the SVD and the reductions under them.

use super::factors::statuses_of;
use super::{Element, Form, Operand, Temporary};
use crate::base::{Error, Result, Status, c64, host_collect};
use crate::kernels::elementwise::rescale::Scales;
use crate::kernels::pivots::renumber::Renumbering;
use crate::kernels::reduce::summary::Summary;
use crate::kernels::transfer::upload;
use crate::linalg::blas;
use crate::linalg::spectral::eigen::{self, Generalized};
use crate::linalg::spectral::reduce::{Reduced, require_reducible};
use crate::linalg::spectral::svd;
use crate::view::{Layout, Scratch, Triangle, View};

fn report(scales: &Scales, statuses: Option<View>) -> Result<()> {
    statuses.map_or(Ok(()), |to| scales.write_statuses(to))
}

/// Vectors of this length, which have no columns if they are not wanted.
fn vectors_of<'a>(
    a: &View<'a>,
    to: Option<Operand<'a>>,
    element: Element,
    [rows, cols]: [usize; 2],
) -> Result<View<'a>> {
    let none = View::new(a.device, a.memory, element.carrier(), Layout::dense(a.count(), rows, 0));
    to.map_or(Ok(none), |to| to.result(a, "the vectors", element, [rows, cols]))
}

/// Reads one triangle of A. With the lower Cholesky factor of a B, the problem is a generalized one.
/// The vectors may overwrite A.
pub fn hermitian_eigen<'a>(
    (a, is_lower): (Operand<'a>, bool),
    b: Option<(Generalized, Operand)>,
    values: Operand,
    vectors: Option<Operand<'a>>,
    statuses: Option<Operand>,
) -> Result<()> {
    let (element, a) = (a.element(), if is_lower { a } else { a.adjoint() }.scalars()?);
    require_reducible(Form::Tridiagonal, &a)?;
    let values = values.result(&a, "the values", element.real(), [a.rows(), 1])?;
    let outputs = [values, vectors_of(&a, vectors, element, [a.rows(); 2])?];
    let statuses = statuses_of(&a, statuses)?;
    let scales = match b {
        None => eigen::decompose_hermitian(a, !is_lower, outputs),
        Some((problem, l)) => {
            eigen::decompose_generalized(problem, a, l.holding(element)?, outputs)
        }
    }?;
    report(&scales, statuses)
}

/// The values and vectors are complex. This waits, since the host runs the QR iteration.
pub fn general_eigen<'a>(
    a: Operand<'a>,
    balances: bool,
    values: Operand,
    vectors: Option<Operand<'a>>,
    statuses: Option<Operand>,
) -> Result<()> {
    let (element, a) = (a.element().complex(), a.scalars()?);
    require_reducible(Form::Hessenberg, &a)?;
    let values = values.result(&a, "the values", element, [a.rows(), 1])?;
    let outputs = [values, vectors_of(&a, vectors, element, [a.rows(); 2])?];
    let statuses = statuses_of(&a, statuses)?;
    let found = eigen::decompose_general(a, outputs, balances)?;
    let codes = host_collect(found.into_iter().map(Status::code))?;
    let Some(to) = statuses else { return Ok(()) };
    let dense = Scratch::like(&to, 1, 1)?;
    upload(bytemuck::cast_slice(&codes), dense.view())?;
    Renumbering::Shift(0).run(dense.view(), to)
}

/// A = U·Σ·Vᴴ, where each of U and V is thin or square.
pub fn singular_values<'a>(
    a: Operand<'a>,
    values: Operand,
    sides: Option<[Operand<'a>; 2]>,
    statuses: Option<Operand>,
) -> Result<()> {
    let (element, a) = (a.element(), a.scalars()?);
    require_reducible(Form::Bidiagonal, &a)?;
    let steps = a.diagonal().rows();
    let values = values.result(&a, "the values", element.real(), [steps, 1])?;
    let side = |index: usize, rows: usize| {
        let to = sides.map(|sides| sides[index]);
        let is_square = to.is_some_and(|to| to.cols() == rows);
        vectors_of(&a, to, element, [rows, if is_square { rows } else { steps }])
    };
    let (sides, statuses) = ([side(0, a.rows())?, side(1, a.cols())?], statuses_of(&a, statuses)?);
    report(&svd::decompose(a, values, sides)?, statuses)
}

/// A thin decomposition in scratch, with its cut-off.
pub struct ThinSvd<'a> {
    pub u: Temporary<'a>,
    pub values: Temporary<'a>,
    pub v: Temporary<'a>,
    quotients: Option<Temporary<'a>>,
    /// The share of the first of the [`Self::divisors`] up to which another counts as zero.
    pub tolerance: f64,
}

impl<'a> ThinSvd<'a> {
    /// With no tolerance, the cut-off is that of [`Svd::rank`](crate::Svd::rank).
    pub fn new(a: Operand<'a>, tolerance: Option<f64>, statuses: Option<Operand>) -> Result<Self> {
        let (element, steps) = (a.element(), a.rows().min(a.cols()));
        let cutoff = svd::Cutoff::new(tolerance, a.scalars()?.scalar, [a.rows(), a.cols()])?;
        let part = |element, extents| Temporary::new(a.device(), element, a.count(), extents);
        let (u, v) = (part(element, [a.rows(), steps])?, part(element, [a.cols(), steps])?);
        let values = part(element.real(), [steps, 1])?;
        singular_values(a, values.operand(), Some([u.operand(), v.operand()]), statuses)?;
        let quotients =
            cutoff.needs_quotients.then(|| part(element.real(), [steps, 1])).transpose()?;
        if let Some(quotients) = &quotients {
            svd::rayleigh_quotients(a.view, [u.view(), v.view()], quotients.view())?;
        }
        Ok(Self { u, values, v, quotients, tolerance: cutoff.tolerance })
    }

    /// The values to solve with.
    pub fn divisors(&self) -> &Temporary<'a> {
        self.quotients.as_ref().unwrap_or(&self.values)
    }

    /// Counts each matrix's values that are not dropped.
    pub fn rank(&self, ranks: Operand) -> Result<()> {
        let divisors = self.divisors().view();
        let ranks = ranks.result(&divisors, "the ranks", Element::Integer, [1, 1])?;
        Summary::Rank(self.tolerance, ranks).of(divisors)
    }
}

/// X = V·Σ⁺·Uᴴ·B from a thin decomposition, or with no B the pseudo-inverse.
pub fn solve_singular(
    [u, v]: [Operand; 2],
    values: Operand,
    tolerance: f64,
    b: Option<Operand>,
    x: Operand,
) -> Result<()> {
    let (element, u) = (u.element(), u.scalars()?);
    u.scalar.require_full()?;
    let (x, b) = (x.output(element)?, b.map(|b| b.holding(element)).transpose()?);
    let (v, values) = (v.holding(element)?, values.holding(element.real())?);
    assert!(v.cols() == u.cols() && [values.rows(), values.cols()] == [u.cols(), 1]);
    let cols = b.map_or(u.rows(), |b| b.cols());
    if [x.rows(), x.cols()] != [v.rows(), cols] {
        return Err(Error::shape(format!("the solution is {x}, and must be {}×{cols}", v.rows())));
    }
    svd::solve([u, v], values, tolerance, b, x)
}

/// For each matrix, a column with ‖b − A·x‖² for each of its columns.
pub fn squared_residuals([a, x, b]: [Operand; 3], squares: Operand) -> Result<()> {
    let (element, solution) = (x.element(), x.scalars()?);
    let squares = squares.result(&solution, "the residuals", element.real(), [x.cols(), 1])?;
    let scratch = Scratch::like(&solution, b.rows(), b.cols())?;
    let residuals = Operand::of(scratch.view());
    residuals.copy_from(b)?;
    residuals.multiply(-c64::ONE, [a, x], c64::ONE)?;
    blas::real_column_dots([&scratch; 2], squares)
}

/// A matrix that is reduced in its own memory, as LAPACK stores it.
#[derive(Clone, Copy)]
pub struct Condensed<'a> {
    pub form: Form,
    pub factors: Operand<'a>,
    /// Whether a Hermitian matrix is stored in the upper triangle.
    pub is_upper: bool,
}

impl Condensed<'_> {
    fn triangle(&self) -> Triangle {
        if self.is_upper { Triangle::Upper } else { Triangle::Lower }
    }

    /// LAPACK gives both sides of a bidiagonal form as many taus, though one has a reflector less.
    fn taus(&self) -> [usize; 2] {
        let steps = self.factors.view.diagonal().rows();
        [if self.form == Form::Bidiagonal { steps } else { steps.saturating_sub(1) }, 1]
    }

    /// Fills the taus of Q and those of any P, and then any diagonal and the one beside it.
    pub fn reduce(
        &self,
        taus: &[Operand],
        diagonals: &[Operand],
        statuses: Option<Operand>,
    ) -> Result<()> {
        let (element, a) = (self.factors.element(), self.factors.scalars()?);
        self.factors.output(element)?;
        let steps = a.diagonal().rows();
        let taus = taus.iter().map(|to| to.result(&a, "the taus", element, self.taus()));
        let diagonals = diagonals.iter().enumerate().map(|(beside, to)| {
            to.result(&a, "a diagonal", element.real(), [steps.saturating_sub(beside), 1])
        });
        let (taus, diagonals) =
            (taus.collect::<Result<Vec<_>>>()?, diagonals.collect::<Result<Vec<_>>>()?);
        let statuses = statuses_of(&a, statuses)?;

        let reduced = Reduced::new(self.form, a, self.triangle())?;
        for (to, side) in taus.into_iter().zip(reduced.transforms(a)) {
            let (to, spare) = to.split_at_row(side.taus.rows());
            blas::copy(c64::ONE, side.taus_as_stored(), to)?;
            blas::copy(c64::ZERO, spare, spare)?;
        }
        for (beside, to) in diagonals.into_iter().enumerate() {
            blas::copy(c64::ONE, reduced.diagonal(a, beside == 1), to)?;
        }
        report(&reduced.condensation.scales, statuses)
    }

    /// X = Q·X or Qᴴ·X, or with no `is_adjoint` Q's first columns. Side 1 is P.
    pub fn transform(
        &self,
        side: usize,
        taus: Operand,
        x: Operand,
        is_adjoint: Option<bool>,
    ) -> Result<()> {
        let (element, a) = (self.factors.element(), self.factors.scalars()?);
        let (taus, x) = (taus.beside(&a, "the taus", element, self.taus())?, x.output(element)?);
        let reduced = Reduced::unset(self.form, a, self.triangle())?;
        let side = reduced.transforms(a)[side];
        blas::copy(c64::ONE, taus.row_range(0..side.taus.rows()), side.taus_as_stored())?;
        is_adjoint.map_or_else(|| side.form(x), |is_adjoint| side.multiply(is_adjoint, x))
    }
}
