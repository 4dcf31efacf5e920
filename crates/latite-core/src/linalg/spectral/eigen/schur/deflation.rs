//! Finds the eigenvalues that have converged: by a negligible subdiagonal element, or long before there
//! is one by the aggressive early deflation of Braman, Byers and Mathias (LAPACK's `laqr3`).

use super::field::{Field, TINY, ULP, largest_part};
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

/// What counts as negligible in a matrix whose largest element is near 1.
#[derive(Clone, Copy)]
pub struct Precision {
    /// This share of a neighbour is negligible.
    pub ulp: f64,
    /// An element up to this is negligible wherever it is.
    pub tiny: f64,
}

impl Precision {
    pub const DOUBLE: Self = Self { ulp: ULP, tiny: TINY };

    pub fn of(scalar: ScalarType) -> Self {
        let single =
            Self { ulp: f32::EPSILON.into(), tiny: (f32::MIN_POSITIVE / f32::EPSILON).into() };
        if scalar.is_double() { Self::DOUBLE } else { single }
    }
}

/// The last of a Hessenberg matrix's diagonal blocks of order 2 whose subdiagonal element is negligible
/// beside its neighbours, and also moves the eigenvalue below it by less than an ulp, as Ahues and
/// Tisseur ask.
#[inline(always)]
pub fn last_negligible<T: Field>(
    blocks: usize,
    block: impl Fn(usize) -> [[T; 2]; 2],
    Precision { ulp, tiny }: Precision,
) -> Option<usize> {
    (0..blocks).rfind(|&index| {
        let [[a, b], [c, d]] = block(index);
        let (below, mut beside) = (c.magnitude(), a.magnitude() + d.magnitude());
        if beside == 0.0 {
            let neighbours =
                [index.wrapping_sub(1), index + 1].into_iter().filter(|own| *own < blocks);
            beside = neighbours.map(|own| block(own)[1][0].magnitude()).sum();
        }
        if below <= tiny || below > ulp * beside {
            return below <= tiny;
        }
        let (coupling, gap) = ([below, b.magnitude()], [d.magnitude(), (a - d).magnitude()]);
        let scale = coupling.iter().chain(&gap).fold(0.0, |max, size| size.max(max));
        let product = |[x, y]: [f64; 2]| x.min(y) * (x.max(y) / scale);
        product(coupling) <= tiny.max(ulp * product(gap))
    })
}

impl<T: Field> Schur<T> {
    /// The last unreduced block before `end`. A coarse test is relative to that block's largest element.
    pub(super) fn split(&mut self, end: usize, is_coarse: bool) -> Range<usize> {
        let active = self.split_at(end, TINY);
        if !is_coarse {
            return active;
        }
        let columns = active.clone().map(|col| largest_part(&self.t.col(col)[active.clone()]));
        self.split_at(end, TINY.max(ULP * columns.fold(0.0, f64::max)))
    }

    fn split_at(&mut self, end: usize, tiny: f64) -> Range<usize> {
        let found =
            last_negligible(end - 1, |index| self.two_by_two(index), Precision { ulp: ULP, tiny });
        found.inspect(|&index| self.t[(index + 1, index)] = T::ZERO).map_or(0, |index| index + 1)
            ..end
    }

    /// Takes a window, but for its first row and column, to Schur form. That turns the subdiagonal
    /// element between them into a spike, and an eigenvalue has converged if its part of the spike is
    /// negligible. If any has, the rest of the window goes back to Hessenberg form. Gives `None` if the
    /// window's own iteration fails.
    pub(super) fn deflate_early(
        &mut self,
        precision: Precision,
        parameters: &Parameters,
    ) -> Result<Option<Deflation>> {
        let coupling = std::mem::take(&mut self.t[(1, 0)]);
        if !self.iterate(parameters)? {
            return Ok(None);
        }
        let end = self.move_unconverged_up(coupling.magnitude(), precision);
        let deflation = Deflation { count: self.order() - end, shifts: self.shifts(1..end) };
        if deflation.count > 0 {
            (1..end).for_each(|row| self.t[(row, 0)] = self.z[(1, row)].conjugate() * coupling);
            self.reduce_to_hessenberg(end)?;
        }
        Ok(Some(deflation))
    }

    /// Moves a window's unconverged eigenvalues to its top, and returns the index after the last of
    /// them.
    fn move_unconverged_up(&mut self, coupling: f64, Precision { ulp, tiny }: Precision) -> usize {
        let (mut unconverged, mut end) = (1, self.order());
        while unconverged < end {
            let block = self.block_before(end);
            let spike = block.clone().map(|col| coupling * self.z[(1, col)].magnitude());
            let size = self.value(block.start).l1_norm();
            let tolerance = tiny.max(ulp * if size == 0.0 { coupling } else { size });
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
