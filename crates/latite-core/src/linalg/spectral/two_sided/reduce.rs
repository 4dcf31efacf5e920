//! Qᴴ·A·P, in Hessenberg, tridiagonal or bidiagonal form, a panel at a time.

use super::transform::Reflections;
use crate::kernels::latrd::panel::{self, TwoSided};
use crate::kernels::latrd::{resident, unblocked};
use crate::kernels::small::direct;
use crate::linalg::common::*;
use crate::linalg::qr::Reflection;
use crate::view::Array;

/// What a reduction leaves on the device beside its factors.
pub struct TwoSidedReduction {
    pub form: Form,
    /// The taus: for each matrix, a column for each side.
    taus: Array,
    pub scales: Scales,
}

impl TwoSidedReduction {
    /// Overwrites `a` with its factors. It is square or, for the bidiagonal form, tall.
    pub fn in_place(form: Form, a: View, scales: Scales) -> Result<Self> {
        // The factors of conj(A) are the conjugates of those of A.
        let a = a.unconjugated();
        let copy = (a.layout.row_stride != 1).then(|| Scratch::for_copy_of(&a)).transpose()?;
        let work = copy.as_ref().map_or(a, Scratch::view);
        scales.normalise(a, work, form == Form::Tridiagonal)?;
        let reduction = Self::of_normalised(form, work, scales)?;
        let band = if form == Form::Bidiagonal { [0, 1] } else { [1, a.cols()] };
        reduction.scales.restore(band, work, a, form == Form::Tridiagonal)?;
        Ok(reduction)
    }

    /// Overwrites a normalised matrix, whose columns are contiguous, with its factors.
    pub fn of_normalised(form: Form, a: View, scales: Scales) -> Result<Self> {
        let reduction = Self::unset(form, &a, scales)?;
        let taus = reduction.taus(a);
        if !taus.is_empty() {
            let work = a.work(16 * a.cols());
            host::in_chunks(TwoSided::NAME, &a, work, |matrices| {
                reduce(form, a.matrices(matrices.clone()), taus.matrices(matrices))
            })?;
        }
        Ok(reduction)
    }

    /// A reduction whose taus are yet to be written.
    pub fn unset(form: Form, a: &View, scales: Scales) -> Result<Self> {
        let shape = [form.steps(a.cols()), sides(form)];
        Ok(Self { form, taus: Array::unset(a.device, a.scalar, a.count(), shape)?, scales })
    }

    /// The taus, which are conjugated if the factors are.
    fn taus<'a>(&'a self, factors: View<'a>) -> View<'a> {
        let layout =
            Layout::dense(factors.count(), self.form.steps(factors.cols()), sides(self.form));
        factors.over(self.taus.storage().memory, layout)
    }

    /// The transform Q on the left.
    pub fn left<'a>(&'a self, factors: View<'a>) -> Reflections<'a> {
        let skipped = usize::from(self.form != Form::Bidiagonal);
        Reflections::new(factors, self.taus(factors).col_range(0..1), skipped)
    }

    /// The transform P on the right of the bidiagonal form.
    pub fn right<'a>(&'a self, factors: View<'a>) -> Reflections<'a> {
        let taus = self.taus(factors).block(0..factors.cols().saturating_sub(1), 1..2);
        Reflections::new(factors.adjoint(), taus.conjugate_if(true), 1)
    }

    /// A real square view whose diagonal and subdiagonal hold the tridiagonal form, or the transpose
    /// of the bidiagonal form.
    pub fn tridiagonal<'a>(&self, factors: View<'a>) -> View<'a> {
        let square = factors.row_range(0..factors.cols()).real_parts();
        if self.form == Form::Bidiagonal { square.transpose() } else { square }
    }
}

fn sides(form: Form) -> usize {
    if form == Form::Bidiagonal { 2 } else { 1 }
}

fn reduce(form: Form, a: View, taus: View) -> Result<()> {
    let mut done = 0;
    while done < taus.rows() {
        let ([[_, above], [_, rest]], (_, own_taus)) = (a.quarters(done), taus.split_at_row(done));
        let is_reduced = match a.device.is_host() {
            true => direct::offer(Job::on(Task::Reduce(form), rest, own_taus))?,
            false => unblocked::offer(form, rest, own_taus)?,
        };
        let steps = match is_reduced {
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

/// Reduces one panel and updates the trailing matrix. Returns the number of columns reduced.
fn reduce_panel(form: Form, a: View, taus: View) -> Result<usize> {
    let panel =
        resident::offer(form, a, taus)?.map_or_else(|| panel::reduce_panel(form, a, taus), Ok)?;
    let ([l, r], steps) = (panel.factors(), panel.steps);
    // A −= L·Rᴴ
    let rows = if form == Form::Hessenberg { 0 } else { steps }..a.rows();
    let (l, r) = (l.row_range(rows.clone()), r.row_range(steps..a.cols()));
    let update = Product::subtracting(l, r.adjoint(), a.block(rows, steps..a.cols()));
    Product { triangle: (form == Form::Tridiagonal).then_some(Triangle::Lower), ..update }.run()?;
    Ok(steps)
}
