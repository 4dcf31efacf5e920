//! The QR iteration of a large matrix, as LAPACK's `laqr0`: aggressive early deflation, and sweeps with
//! the shifts that it leaves. The matrix may be on any device, since the host needs only windows of it.

use super::deflation::Precision;
use super::field::Field;
use super::sweep::Shifts;
use super::{PATIENCE, Parameters, Schur};
use crate::kernels::schur::window_product::MAX_WIDTH;
use crate::linalg::common::*;

// These count the rounds since an eigenvalue last converged.
/// At this interval a chain takes exceptional shifts, which break a cycle.
const EXCEPTIONAL_CHAIN: usize = 6;
/// After this many rounds, early deflation looks at a window twice as wide.
const WIDENING: usize = 5;

/// A Hessenberg or Schur form T with its Z, which changes only through diagonal windows.
pub trait Windowed<T: Field>: Sized {
    /// The precision in which T is stored.
    fn precision(&self) -> Precision;

    /// The last unreduced block before `end`. A coarse test is relative to T's largest elements.
    fn split_before(&mut self, end: usize, is_coarse: bool) -> Result<Range<usize>>;

    /// A copy of a diagonal block to work on, whose own Z gathers the transformations.
    fn window(&self, range: Range<usize>) -> Result<Schur<T>>;

    /// Copies back a window that starts at `first` in the active block, and applies its Z to the rest.
    fn absorb(&mut self, window: &Schur<T>, first: usize, active: &Range<usize>) -> Result<()>;

    /// Chases a chain through an unreduced block, with a bulge for each pair of shifts.
    fn sweep_chain(&mut self, active: Range<usize>, shifts: &[Shifts]) -> Result<()>;

    /// The eigenvalues of a Schur form.
    fn values(&self) -> Result<Vec<c64>>;

    /// Takes a diagonal block from Hessenberg to Schur form, from the bottom up. Says whether it did.
    fn iterate_in_windows(&mut self, core: Range<usize>, parameters: &Parameters) -> Result<bool> {
        // This is LAPACK's rule.
        let bulges =
            (core.len() / (2 * core.len().max(2).ilog2() as usize)).clamp(2, parameters.bulges);
        let patience = PATIENCE * core.len().max(10) / bulges;
        let (mut end, mut rounds, mut all_rounds) = (core.end, 0, 0);
        while end > core.start {
            let active = self.split_before(end, all_rounds > patience)?;
            let converged = match active.len() {
                1 => Some(1),
                order if order <= parameters.leaf => solve_leaf(self, active)?,
                _ if all_rounds > 2 * patience => None,
                _ => {
                    (rounds, all_rounds) = (rounds + 1, all_rounds + 1);
                    deflate_and_sweep(self, active, [bulges, rounds], parameters)?
                }
            };
            match converged {
                None => return Ok(false),
                Some(0) => {}
                Some(count) => (end, rounds) = (end - count, 0),
            }
        }
        Ok(true)
    }
}

/// Solves a small block in a window. Gives its order, unless that fails.
fn solve_leaf<T: Field>(form: &mut impl Windowed<T>, block: Range<usize>) -> Result<Option<usize>> {
    let mut window = form.window(block.clone())?;
    // Alone, a block of tiny elements can be solved to its own precision.
    let exponent = window.t.normalise();
    let has_converged = window.iterate_by_single_bulges();
    window.t.ldexp(exponent);
    form.absorb(&window, block.start, &block)?;
    Ok(has_converged.then_some(block.len()))
}

/// Returns how many eigenvalues were deflated, or `None` if the window's own iteration fails.
fn deflate_and_sweep<T: Field>(
    form: &mut impl Windowed<T>,
    mut active: Range<usize>,
    [bulges, rounds]: [usize; 2],
    parameters: &Parameters,
) -> Result<Option<usize>> {
    let width = 3 * bulges * if rounds > WIDENING { 2 } else { 1 };
    let width = width.min(active.len() / 2).min(MAX_WIDTH - 1);
    // Index 0 of the window is that of the spike's column, which no transformation touches.
    let first = active.end - width - 1;
    let mut window = form.window(first..active.end)?;
    let Some(mut deflation) = window.deflate_early(form.precision(), parameters)? else {
        return Ok(None);
    };
    if deflation.count > 0 {
        form.absorb(&window, first, &active)?;
    }
    active.end -= deflation.count;
    if 100 * deflation.count <= parameters.nibble * width {
        deflation.shifts.truncate(bulges);
        if deflation.count == 0 && rounds.is_multiple_of(EXCEPTIONAL_CHAIN) {
            let window = form.window(first..active.end)?;
            for (number, shifts) in deflation.shifts.iter_mut().enumerate() {
                *shifts = window.exceptional_shifts(width - 2 * number);
            }
        }
        if !deflation.shifts.is_empty() {
            form.sweep_chain(active, &deflation.shifts)?;
        }
    }
    Ok(Some(deflation.count))
}

impl<T: Field> Windowed<T> for Schur<T> {
    fn precision(&self) -> Precision {
        Precision::DOUBLE
    }

    fn split_before(&mut self, end: usize, is_coarse: bool) -> Result<Range<usize>> {
        Ok(self.split(end, is_coarse))
    }

    fn window(&self, range: Range<usize>) -> Result<Self> {
        self.copy_out(range)
    }

    fn absorb(&mut self, window: &Self, first: usize, active: &Range<usize>) -> Result<()> {
        self.copy_in(window, first, active)
    }

    fn sweep_chain(&mut self, active: Range<usize>, shifts: &[Shifts]) -> Result<()> {
        self.chase_chain(active, shifts)
    }

    fn values(&self) -> Result<Vec<c64>> {
        host_collect((0..self.order()).map(|index| self.value(index)))
    }
}
