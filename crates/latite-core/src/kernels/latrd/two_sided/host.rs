//! The two-sided panel on `cpu`. L and R are stored by columns, and start as zeros.

use std::ops::Range;

use latite_device::room;

use super::{Form, Reduced, TwoSided};
use crate::base::Result;
use crate::kernels::host::{self, Element, Reflector, subtract_multiple, sum_over};
use crate::plan::Family;
use crate::view::{Layout, View};
use crate::with_scalar;

/// A cell of a product with a vector takes as long as this many multiply-adds of a large product.
const COST: usize = 8;

pub fn reduce_panel<'a>(form: Form, width: usize, a: View<'a>, taus: View) -> Result<Reduced<'a>> {
    let ([rows, cols], count) = ([a.rows(), a.cols()], a.count());
    let steps = form.steps(cols).min(width);
    let size = 2 * steps * (rows + cols);
    let mut workspace = a.device.allocate_briefly(&[count, size, a.scalar.size()])?;
    workspace.fill(0)?;
    let factors = [(rows, 0), (cols, 2 * steps * rows)].map(|(length, offset)| {
        let layout = Layout::column_major(length, 2 * steps).with_offset(offset);
        View::new(a.device, workspace.memory(), a.scalar, layout.with_batch(count, size as isize))
    });
    let work = (rows * cols).saturating_mul(COST);
    let threads = if count == 1 { host::useful_threads(TwoSided::NAME, &a, work)? } else { 1 };
    host::spread(TwoSided::NAME, &a, work.saturating_mul(steps), |_| 1, &|matrix,
                                                                          _|
     -> Result<()> {
        // A turn has its reflector, and each thread a product on both sides.
        let _claim = room::claim((threads + 1) * (rows + cols) * a.scalar.size())?;
        with_scalar!(a.scalar, T => {
            // SAFETY: this task alone has the matrix's L and R, which are dense.
            let factors = factors.map(|factor| unsafe {
                std::slice::from_raw_parts_mut(factor.address(matrix, 0, 0), factor.rows() * factor.cols())
            });
            let (a, taus) = (a.matrix(matrix), taus.matrix(matrix));
            let mut panel = Panel::<T> { form, a, taus, factors, lengths: [rows, cols], threads };
            (0..form.turns(steps, cols)).for_each(|turn| panel.take_turn(turn));
        });
        Ok(())
    })?;
    Ok(Reduced { steps, factors, _workspace: workspace })
}

const ROWS: usize = 0;
const COLS: usize = 1;

/// One matrix, which nothing else uses meanwhile. It stands for A − L·Rᴴ.
struct Panel<'a, T> {
    form: Form,
    a: View<'a>,
    taus: View<'a>,
    factors: [&'a mut [T]; 2],
    lengths: [usize; 2],
    threads: usize,
}

impl<T: Element> Panel<'_, T> {
    fn take_turn(&mut self, turn: usize) {
        let (side, step, head, made) = match self.form {
            Form::Bidiagonal => (turn % 2, turn / 2, turn.div_ceil(2), turn),
            _ => (ROWS, turn, turn + 1, 2 * turn),
        };
        let (v, tau) = self.reflect_line(side, step, head, made);
        // SAFETY: it is the turn's own tau.
        unsafe { *self.taus.address(0, step, side) = tau.conjugate_if(side == COLS) };

        let wanted = match self.form {
            Form::Bidiagonal => [side == COLS, side == ROWS],
            _ => [true, self.form == Form::Hessenberg],
        };
        let top = if self.form == Form::Hessenberg { 0 } else { step + usize::from(wanted[ROWS]) };
        let live = [top..self.lengths[ROWS], step + 1..self.lengths[COLS]];
        let mut products = self.stored_times(&v, &live, wanted);
        for side in [ROWS, COLS].into_iter().filter(|side| wanted[*side]) {
            let weights =
                self.columns(1 - side, made).map(|column| dot(&column[head..], &v[head..]));
            self.subtract(side, live[side].start, weights, &mut products[side]);
            products[side].iter_mut().for_each(|product| *product *= tau);
        }
        let [mut x, mut y] = products;
        if self.form == Form::Bidiagonal {
            let pair = if side == ROWS { [&v, &y] } else { [&x, &v] };
            return self.append(turn, pair);
        }
        // Hᴴ·A·H = A − x·vᴴ − v·yᴴ, if x and y each take half of the term in v·vᴴ.
        let half = tau.conjugate_if(true) * dot(&v[head..], &x[head..]) * T::from_c64(0.5.into());
        subtract_multiple(&mut x, &v, half);
        subtract_multiple(&mut y, &v, half.conjugate_if(true));
        self.append(2 * step, [&v, if wanted[COLS] { &y } else { &x }]);
        self.append(2 * step + 1, [&x, &v]);
    }

    /// Brings a column, or a row's adjoint, up to date and stores its reflector. Gives v and τ.
    fn reflect_line(&self, side: usize, step: usize, head: usize, made: usize) -> (Vec<T>, T) {
        let first = [0, step, head][self.form as usize];
        let a = if side == ROWS { self.a } else { self.a.transpose() };
        let cell = |index| a.address::<T>(0, index, step);
        let mut line = vec![T::ZERO; self.lengths[side]];
        for (index, value) in line.iter_mut().enumerate().skip(first) {
            // SAFETY: it is a cell of the matrix.
            *value = unsafe { *cell(index) }.conjugate_if(side == COLS);
        }
        let weights = self.columns(1 - side, made).map(|column| column[step].conjugate_if(true));
        self.subtract(side, first, weights, &mut line);

        let reflector = Reflector::of(line[head], line[head + 1..].iter().copied());
        line[head] = reflector.beta;
        line[head + 1..].iter_mut().for_each(|value| *value = reflector.vector_from(*value));
        for (index, value) in line.iter().enumerate().skip(first) {
            // SAFETY: it is a cell of the matrix.
            unsafe { *cell(index) = value.conjugate_if(side == COLS) };
        }
        line[..head].fill(T::ZERO);
        line[head] = T::ONE;
        (line, reflector.tau)
    }

    fn columns(&self, side: usize, made: usize) -> impl Iterator<Item = &[T]> {
        self.factors[side].chunks_exact(self.lengths[side]).take(made)
    }

    /// Takes a combination of the columns of L or R from the cells of `y` that start at `first`.
    fn subtract(&self, side: usize, first: usize, weights: impl Iterator<Item = T>, y: &mut [T]) {
        for (weight, column) in weights.zip(self.columns(side, usize::MAX)) {
            host::with_simd(
                #[inline(always)]
                || subtract_multiple(&mut y[first..], &column[first..], weight),
            );
        }
    }

    fn append(&mut self, col: usize, pair: [&Vec<T>; 2]) {
        for (factor, column) in self.factors.iter_mut().zip(pair) {
            factor[col * column.len()..][..column.len()].copy_from_slice(column);
        }
    }

    /// A·v and Aᴴ·v as they are wanted, of a block of the stored matrix. It is read once for both.
    fn stored_times(&self, v: &[T], live: &[Range<usize>; 2], wanted: [bool; 2]) -> [Vec<T>; 2] {
        // Threads take columns in turn, since those of a triangle differ in length.
        let share = |index: usize| {
            let [mut x, mut y] = self.lengths.map(|length| vec![T::ZERO; length]);
            for col in live[COLS].clone().skip(index).step_by(self.threads) {
                let is_cut = self.form == Form::Tridiagonal;
                let top = if is_cut { col } else { live[ROWS].start };
                let first = self.a.address::<T>(0, top, col);
                // SAFETY: these are adjacent cells of the matrix, which nothing writes meanwhile.
                let column = unsafe { std::slice::from_raw_parts(first, live[ROWS].end - top) };
                if wanted[ROWS] {
                    host::with_simd(
                        #[inline(always)]
                        || subtract_multiple(&mut x[top..], column, -v[col]),
                    );
                }
                if is_cut {
                    x[col] += dot(&column[1..], &v[top + 1..]);
                } else if wanted[COLS] {
                    y[col] = dot(column, &v[top..]);
                }
            }
            [x, y]
        };
        let add = |mut sums: [Vec<T>; 2], terms: [Vec<T>; 2]| {
            let pairs = sums.iter_mut().flatten().zip(terms.iter().flatten());
            pairs.for_each(|(sum, term)| *sum += *term);
            sums
        };
        latite_device::threads::map(self.threads, share).into_iter().reduce(add).unwrap_or_default()
    }
}

/// xᴴ·y
fn dot<T: Element>(x: &[T], y: &[T]) -> T {
    host::with_simd(
        #[inline(always)]
        || {
            sum_over(
                x,
                y,
                #[inline(always)]
                |x, y| x.conjugate_if(true) * y,
            )
        },
    )
}
