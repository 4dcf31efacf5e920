//! Finds the eigenvalues that have converged: by a negligible subdiagonal element, or long before there
//! is one by the aggressive early deflation of Braman, Byers and Mathias (LAPACK's `laqr3`).

use super::field::{Field, TINY, ULP};
use super::sweep::Shifts;
use super::{Parameters, Schur};
use crate::linalg::common::*;

/// What early deflation found in a window.
pub struct Deflation {
    /// The number of eigenvalues that were deflated.
    pub count: usize,
    /// The window's other eigenvalues, which are good shifts.
    pub shifts: Vec<Shifts>,
}

impl<T: Field> Schur<T> {
    /// The last unreduced block before `end`. An element up to `floor` is negligible wherever it is.
    pub(super) fn split_before(&mut self, end: usize, floor: f64) -> Range<usize> {
        let start = (1..end).rev().find(|&k| self.is_negligible(k, floor));
        start.inspect(|&k| self.t[(k, k - 1)] = T::ZERO).unwrap_or(0)..end
    }

    /// Whether the subdiagonal element in row k is negligible beside its neighbours, and also moves
    /// the eigenvalue below it by less than an ulp, as Ahues and Tisseur ask.
    #[inline(always)]
    fn is_negligible(&self, k: usize, floor: f64) -> bool {
        let size = |row, col| self.t[(row, col)].magnitude();
        let (below, mut beside) = (size(k, k - 1), size(k - 1, k - 1) + size(k, k));
        if beside == 0.0 {
            let rows = [k - 1, k + 1].into_iter().filter(|row| (1..self.order()).contains(row));
            beside = rows.map(|row| size(row, row - 1)).sum();
        }
        if below <= floor || below > ULP * beside {
            return below <= floor;
        }
        let [[a, b], [_, d]] = self.two_by_two(k - 1);
        let (coupling, gap) = ([below, b.magnitude()], [d.magnitude(), (a - d).magnitude()]);
        let scale = coupling.iter().chain(&gap).fold(0.0, |max, size| size.max(max));
        let product = |[x, y]: [f64; 2]| x.min(y) * (x.max(y) / scale);
        product(coupling) <= floor.max(ULP * product(gap))
    }

    /// Takes the last `width` rows of a longer unreduced block to Schur form. That turns the
    /// subdiagonal element before them into a spike, and an eigenvalue has converged if its part of
    /// the spike is negligible. Gives `None` if the window's own iteration fails.
    pub(super) fn deflate_early(
        &mut self,
        active: &Range<usize>,
        width: usize,
        parameters: &Parameters,
    ) -> Result<Option<Deflation>> {
        // Index 0 of the window is that of the spike's column, which no transformation touches.
        let first = active.end - width - 1;
        let mut window = self.window(first..active.end)?;
        let coupling = std::mem::take(&mut window.t[(1, 0)]);
        if !window.iterate(parameters)? {
            return Ok(None);
        }
        let end = window.move_unconverged_up(coupling.magnitude());
        let deflation = Deflation { count: window.order() - end, shifts: window.shifts(1..end) };
        if deflation.count > 0 {
            (1..end).for_each(|row| window.t[(row, 0)] = window.z[(1, row)].conjugate() * coupling);
            window.reduce_to_hessenberg(end)?;
            self.absorb(&window, first, active)?;
        }
        Ok(Some(deflation))
    }

    /// Moves a window's unconverged eigenvalues to its top, and returns the index after the last of
    /// them.
    fn move_unconverged_up(&mut self, coupling: f64) -> usize {
        let (mut unconverged, mut end) = (1, self.order());
        while unconverged < end {
            let block = self.block_before(end);
            let spike = block.clone().map(|col| coupling * self.z[(1, col)].magnitude());
            let size = self.value(block.start).l1_norm();
            let tolerance = TINY.max(ULP * if size == 0.0 { coupling } else { size });
            if spike.fold(0.0, f64::max) <= tolerance {
                end = block.start;
            } else {
                unconverged = simd!(self.move_up(block, unconverged));
            }
        }
        end
    }

    /// These eigenvalues in pairs, the smallest first, since a graded matrix deflates those first.
    fn shifts(&self, indices: Range<usize>) -> Vec<Shifts> {
        let mut values = Vec::from_iter(indices.map(|index| self.value(index)));
        values.sort_by(|first, second| first.l1_norm().total_cmp(&second.l1_norm()));
        let (mut pairs, mut single) = (Vec::new(), None);
        for value in values {
            match single {
                _ if !T::IS_COMPLEX && value.im < 0.0 => {}
                _ if !T::IS_COMPLEX && value.im > 0.0 => pairs.push([value, value.conj()]),
                None => single = Some(value),
                Some(_) => pairs.extend(single.take().map(|earlier| [earlier, value])),
            }
        }
        pairs
    }
}
