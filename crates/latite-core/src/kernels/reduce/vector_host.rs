//! The reductions on `cpu`.

use super::measure::Measure;
use crate::kernels::common::*;

/// An element takes as long as this many multiply-adds.
const COST: usize = 4;
/// Sums of this many elements are added up in `f64`, so a long vector loses no more than a short one.
const STRETCH: usize = 4096;

#[derive(Clone, Copy)]
struct Partial {
    sum: c64,
    squares: Squares,
    /// The greatest score, and its index.
    best: Option<(f64, usize)>,
}

impl Partial {
    const EMPTY: Self = Self { sum: c64::ZERO, squares: Squares::ZERO, best: None };

    /// Adds the result of elements that come after these.
    fn merged(self, later: Self) -> Self {
        let best = later.best.into_iter().fold(self.best, better);
        Self { sum: self.sum + later.sum, squares: self.squares + later.squares, best }
    }
}

fn better(best: Option<(f64, usize)>, later: (f64, usize)) -> Option<(f64, usize)> {
    best.filter(|(score, _)| score.is_nan() || *score >= later.0).or(Some(later))
}

/// # Safety
/// As for `vector::run`.
pub unsafe fn run(
    family: &'static str,
    measure: Measure,
    x: View,
    y: View,
    results: Memory,
) -> Result<()> {
    let reduce_piece = |matrix, piece: host::Piece| {
        let partials = pieces(piece.share(x.rows(), STRETCH), STRETCH).map(|rows| {
            with_any_scalar!(x.scalar, T => {
                let vectors = [x, y].map(|view| Strided::<T>::of(&view, matrix, rows.clone(), 0));
                // SAFETY: nothing writes the vectors.
                unsafe { reduce(measure, vectors, rows.start) }
            })
        });
        Ok(partials.fold(Partial::EMPTY, Partial::merged))
    };
    let work = x.rows().saturating_mul(COST);
    host::spread_and_merge(family, &x, work, reduce_piece, |matrix, partials| {
        let Partial { sum, squares, best } =
            partials.iter().copied().fold(Partial::EMPTY, Partial::merged);
        let value = if measure == Measure::Norm { squares.root().into() } else { sum };
        let results = host::pointer_to::<usize>(results);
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
/// Nothing writes the vectors, which are of one length.
unsafe fn reduce<T: Storable>(measure: Measure, [x, y]: [Strided<T>; 2], first: usize) -> Partial {
    let (length, mut partial) = (x.length, Partial::EMPTY);
    // SAFETY: the caller vouches for the vectors.
    unsafe {
        match measure {
            Measure::Dot => {
                partial.sum =
                    over_strided!(x, y => sum_of(length, |i| x.get(i) * y.get(i))).to_c64()
            }
            Measure::Sum => partial.sum = over_strided!(x => sum_of(length, |i| x.get(i))).to_c64(),
            Measure::AbsoluteSum => {
                partial.sum = over_strided!(x => sum_of(length, |i| x.get(i).magnitude())).into()
            }
            Measure::Norm => {
                let plain = over_strided!(x => sum_of(length, |i| x.get(i).to_c64().norm_sqr()));
                let scaled = || (0..length).map(|i| Squares::of(x.get(i).to_c64())).sum();
                partial.squares = Squares::from_plain(plain).unwrap_or_else(scaled);
            }
            _ => {
                let is_least = [Measure::Least, Measure::LeastMagnitude].contains(&measure);
                let score = |value: T::Computed| {
                    let is_signed = measure >= Measure::Largest;
                    let size = if is_signed { value.to_c64().re } else { value.magnitude() };
                    if is_least { -size } else { size }
                };
                partial.best = (0..length).map(|i| (score(x.get(i)), first + i)).fold(None, better);
            }
        }
    }
    partial
}
