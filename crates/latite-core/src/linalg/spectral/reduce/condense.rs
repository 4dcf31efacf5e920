//! Qᴴ·A·P, in Hessenberg, tridiagonal or bidiagonal form, a panel at a time.

use super::transform::Reflections;
use crate::base::{Error, Result};
use crate::kernels::elementwise::rescale::Scales;
use crate::kernels::gemm::Product;
use crate::kernels::host;
use crate::kernels::latrd::two_sided::{self, Form, TwoSided};
use crate::kernels::latrd::two_sided_teams;
use crate::linalg::qr::Reflection;
use crate::plan::Family;
use crate::trace::note_factoring;
use crate::view::{Layout, PerMatrixBuffer, Scratch, Triangle, View};

/// What a reduction leaves on the device beside its factors.
pub struct Condensation {
    pub form: Form,
    /// For each matrix, a column for each side.
    taus: PerMatrixBuffer,
    pub scales: Scales,
}

impl Condensation {
    /// Overwrites `a` with its factors. It is square or, for the bidiagonal form, tall.
    pub fn in_place(form: Form, a: View, scales: Scales) -> Result<Self> {
        note_factoring(form.routine(), a, String::new);
        // The factors of conj(A) are the conjugates of those of A.
        let a = a.unconjugated();
        let copy = (a.layout.row_stride != 1).then(|| Scratch::for_copy_of(&a)).transpose()?;
        let work = copy.as_ref().map_or(a, Scratch::view);
        scales.normalise(a, work, form == Form::Tridiagonal)?;
        let condensation = Self::of_normalised(form, work, scales)?;
        let band = if form == Form::Bidiagonal { [0, 1] } else { [1, a.cols()] };
        condensation.scales.restore(band, work, a, form == Form::Tridiagonal)?;
        Ok(condensation)
    }

    /// Overwrites a normalised matrix, whose columns are contiguous, with its factors.
    pub fn of_normalised(form: Form, a: View, scales: Scales) -> Result<Self> {
        let condensation = Self::unset(form, &a, scales)?;
        let taus = condensation.taus(a);
        if !taus.is_empty() {
            let work = (a.rows() * a.cols()).saturating_mul(16 * a.cols());
            host::in_chunks(TwoSided::NAME, &a, work, |matrices| {
                condense(form, a.matrices(matrices.clone()), taus.matrices(matrices))
            })?;
        }
        Ok(condensation)
    }

    /// Its taus are arbitrary.
    pub fn unset(form: Form, a: &View, scales: Scales) -> Result<Self> {
        let length = form.steps(a.cols()) * sides(form);
        Ok(Self {
            form,
            taus: PerMatrixBuffer::new(a.device, a.count(), length, a.scalar.size())?,
            scales,
        })
    }

    /// They are conjugated if the factors are.
    fn taus<'a>(&'a self, factors: View<'a>) -> View<'a> {
        let layout =
            Layout::dense(factors.count(), self.form.steps(factors.cols()), sides(self.form));
        View { memory: self.taus.per_matrix().memory, layout, ..factors }
    }

    /// Q.
    pub fn left<'a>(&'a self, factors: View<'a>) -> Reflections<'a> {
        let skipped = usize::from(self.form != Form::Bidiagonal);
        Reflections::new(factors, self.taus(factors).col_range(0..1), skipped)
    }

    /// P, of the bidiagonal form.
    pub fn right<'a>(&'a self, factors: View<'a>) -> Reflections<'a> {
        let taus = self.taus(factors).block(0..factors.cols().saturating_sub(1), 1..2);
        Reflections::new(factors.adjoint(), taus.conjugate_if(true), 1)
    }

    /// The real square whose diagonal and the one below it are the tridiagonal form, or the
    /// transpose of the bidiagonal one.
    pub fn chain<'a>(&self, factors: View<'a>) -> View<'a> {
        let square = factors.row_range(0..factors.cols()).real_parts();
        if self.form == Form::Bidiagonal { square.transpose() } else { square }
    }
}

fn sides(form: Form) -> usize {
    if form == Form::Bidiagonal { 2 } else { 1 }
}

pub fn require_reducible(form: Form, a: &View) -> Result<()> {
    a.scalar.require_full()?;
    if form == Form::Bidiagonal { a.require_strided() } else { a.require_square() }?;
    if i32::try_from(a.rows().min(a.cols())).is_err() {
        return Err(Error::shape(format!("the matrix is {a}, and a step's number has 31 bits")));
    }
    Ok(())
}

fn condense(form: Form, a: View, taus: View) -> Result<()> {
    let mut done = 0;
    while done < taus.rows() {
        let ([[_, above], [_, rest]], (_, own_taus)) = (a.quarters(done), taus.split_at_row(done));
        let steps = match two_sided_teams::offer(form, rest, own_taus)? {
            true => own_taus.rows(),
            false => reduce_panel(form, rest, own_taus)?,
        };
        if form == Form::Hessenberg {
            // The rows above take the reflectors from the right alone.
            Reflection {
                vectors: rest.block(1..rest.rows(), 0..steps),
                taus: own_taus.row_range(0..steps),
                is_adjoint: true,
                x: above.col_range(1..above.cols()).adjoint(),
                is_x_upper: false,
            }
            .run()?;
        }
        done += steps;
    }
    Ok(())
}

/// Gives the steps that it has made.
fn reduce_panel(form: Form, a: View, taus: View) -> Result<usize> {
    let panel = two_sided::reduce_panel(form, a, taus)?;
    let ([l, r], steps) = (panel.factors(), panel.steps);
    // A −= L·Rᴴ
    let rows = if form == Form::Hessenberg { 0 } else { steps }..a.rows();
    let (l, r) = (l.row_range(rows.clone()), r.row_range(steps..a.cols()));
    let update = Product::subtracting(l, r.adjoint(), a.block(rows, steps..a.cols()));
    Product { triangle: (form == Form::Tridiagonal).then_some(Triangle::Lower), ..update }.run()?;
    Ok(steps)
}
