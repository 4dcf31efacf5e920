//! Moves the selected eigenvalues of a Schur form to its top, as LAPACK's `trsen` does.
//!
//! They go in groups, through one diagonal window after another, as Kressner proposed. So most of
//! the work is products of matrices.

use super::{Field, Schur, Windowed};
use crate::linalg::common::*;

/// The most eigenvalues in a group. A window is twice as wide.
const GROUP: usize = 32;

/// Reorders a form by a mark for each eigenvalue. Returns how many are then at its top.
pub fn reorder<T: Field>(
    form: &mut impl Windowed<T>,
    mut marks: Vec<bool>,
) -> Result<(usize, Status)> {
    let (order, values) = (marks.len(), form.values()?);
    let starts_pair = |index: usize| !T::IS_COMPLEX && values[index].im > 0.0;
    for index in (0..order).filter(|index| starts_pair(*index)) {
        let either = marks[index] || marks[index + 1];
        marks[index..index + 2].fill(either);
    }
    let mut top = 0;
    loop {
        top += marks[top..].iter().take_while(|mark| **mark).count();
        // Nothing after the previous group has moved, so `values` still tells where its pairs are.
        let Some(last) = (top..order).filter(|index| marks[*index]).take(GROUP).last() else {
            return Ok((top, Status::Ok));
        };
        let mut end = last + 1 + usize::from(starts_pair(last));
        loop {
            let first = end.saturating_sub(2 * GROUP + 2).max(top);
            let mut window = form.window(first..end)?;
            // The window may start within a pair, so its first block stays unless that is the top.
            let fixed = if first == top { 0 } else { 1 + usize::from(window.t[(1, 0)] != T::ZERO) };
            let gathered = window.gather(&mut marks[first..end], fixed);
            form.absorb(&window, first, &(0..order))?;
            match gathered {
                None => return Ok((top, Status::NotReordered)),
                Some(_) if first == top => break,
                Some(count) => end = first + count,
            }
        }
    }
}

impl<T: Field> Schur<T> {
    /// Moves the marked blocks up to `top`, with their marks, and gives the end of the last one.
    fn gather(&mut self, marks: &mut [bool], mut top: usize) -> Option<usize> {
        // Exchanges are judged at the scale of 1.
        let exponent = self.t.normalise();
        let (mut index, mut is_refused) = (top, false);
        while index < self.order() && !is_refused {
            let is_pair = index + 1 < self.order() && self.block_before(index + 2).len() == 2;
            let block = index..index + 1 + usize::from(is_pair);
            index = block.end;
            if marks[block.start] {
                is_refused = simd!(self.move_up(block.clone(), top)) != top + block.len();
                marks[top..block.end].rotate_right(block.len());
                top += block.len();
            }
        }
        self.t.ldexp(exponent);
        (!is_refused).then_some(top)
    }
}
