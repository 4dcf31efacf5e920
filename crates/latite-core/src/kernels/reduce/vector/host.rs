//! The reductions on `cpu`.

use latite_device::Memory;

use super::{Measure, Reduce};
use crate::base::{Result, Scalar, c64};
use crate::kernels::host::{self, Element, Line, Squares, Storable, over_lines, sum_of};
use crate::plan::Family;
use crate::view::View;
use crate::with_any_scalar;

/// An element takes as long as this many multiply-adds.
const COST: usize = 4;
/// Sums of this many elements are added up in `f64`, so a long vector loses no more than a short one.
const STRETCH: usize = 4096;

#[derive(Clone, Copy)]
struct Tally {
    sum: c64,
    squares: Squares,
    /// The best merit, and whose it is.
    best: Option<(f64, usize)>,
}

impl Tally {
    const EMPTY: Self = Self { sum: c64::ZERO, squares: Squares::ZERO, best: None };

    /// `later` is of elements that come after these.
    fn merged(self, later: Self) -> Self {
        let best = later.best.into_iter().fold(self.best, better);
        Self { sum: self.sum + later.sum, squares: self.squares + later.squares, best }
    }
}

fn better(best: Option<(f64, usize)>, later: (f64, usize)) -> Option<(f64, usize)> {
    best.filter(|(merit, _)| merit.is_nan() || *merit >= later.0).or(Some(later))
}

/// # Safety
/// As for [`super::run`].
pub unsafe fn run(measure: Measure, x: View, y: View, results: Memory) -> Result<()> {
    let tally_piece = |matrix, piece: host::Piece| {
        let share = piece.share(x.rows(), STRETCH);
        let tallies = share.clone().step_by(STRETCH).map(|first| {
            let rows = first..share.end.min(first + STRETCH);
            with_any_scalar!(x.scalar, T => {
                let lines = [x, y].map(|view| Line::<T>::of(&view, matrix, rows.clone(), 0));
                // SAFETY: nothing writes the vectors.
                unsafe { tally(measure, lines, first) }
            })
        });
        Ok(tallies.fold(Tally::EMPTY, Tally::merged))
    };
    let work = x.rows().saturating_mul(COST);
    host::spread_and_merge(Reduce::NAME, &x, work, tally_piece, |matrix, tallies| {
        let Tally { sum, squares, best } =
            tallies.iter().copied().fold(Tally::EMPTY, Tally::merged);
        let value = if measure == Measure::Norm { squares.root().into() } else { sum };
        let results = std::ptr::with_exposed_provenance_mut::<usize>(results.0);
        // SAFETY: the caller vouches for the room, and this call alone has the matrix.
        unsafe {
            match measure.result_type(x.scalar) {
                Some(scalar) => {
                    with_any_scalar!(scalar, T => *results.cast::<T>().add(matrix) = T::from_c64(value))
                }
                None => *results.add(matrix) = best.map_or(usize::MAX, |(_, index)| index),
            }
        }
    })
}

/// # Safety
/// Nothing writes the lines, which are of one length.
unsafe fn tally<T: Storable>(measure: Measure, [x, y]: [Line<T>; 2], first: usize) -> Tally {
    let (length, mut tally) = (x.length, Tally::EMPTY);
    // SAFETY: the caller vouches for the lines.
    unsafe {
        match measure {
            Measure::Dot => {
                tally.sum = over_lines!(x, y => sum_of(length, |i| x.get(i) * y.get(i))).to_c64()
            }
            Measure::Sum => tally.sum = over_lines!(x => sum_of(length, |i| x.get(i))).to_c64(),
            Measure::AbsoluteSum => {
                tally.sum = over_lines!(x => sum_of(length, |i| x.get(i).magnitude())).into()
            }
            Measure::Norm => {
                let plain = over_lines!(x => sum_of(length, |i| x.get(i).to_c64().norm_sqr()));
                let scaled = || (0..length).map(|i| Squares::of(x.get(i).to_c64())).sum();
                tally.squares = Squares::from_plain(plain).unwrap_or_else(scaled);
            }
            _ => {
                let is_least = [Measure::Least, Measure::LeastMagnitude].contains(&measure);
                let merit = |value: T::Computed| {
                    let is_signed = measure >= Measure::Largest;
                    let size = if is_signed { value.to_c64().re } else { value.magnitude() };
                    if is_least { -size } else { size }
                };
                tally.best = (0..length).map(|i| (merit(x.get(i)), first + i)).fold(None, better);
            }
        }
    }
    tally
}
