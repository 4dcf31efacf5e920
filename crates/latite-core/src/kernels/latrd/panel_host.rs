//! The two-sided panel on `cpu`. L and R are stored by columns, and start as zeros.

use super::panel_parameters::TwoSided;
use super::{Form, Reduced};
use crate::kernels::common::*;
use crate::kernels::host::subtract_multiple;

/// An element of a product with a vector takes as long as this many multiply-adds of a large product.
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
    let work = a.work(COST);
    let threads = if count == 1 { host::useful_threads(TwoSided::NAME, &a, work)? } else { 1 };
    host::spread_whole(TwoSided::NAME, &a, work.saturating_mul(steps), |matrix| -> Result<()> {
        // An iteration allocates its reflector, and each thread a product for each side.
        let _claim = room::claim((threads + 1) * (rows + cols) * a.scalar.size())?;
        with_scalar!(a.scalar, T => {
            // SAFETY: this task alone has the matrix's L and R, which are dense.
            let factors = factors.map(|factor| unsafe {
                std::slice::from_raw_parts_mut(factor.address(matrix, 0, 0), factor.rows() * factor.cols())
            });
            let (a, taus) = (a.matrix(matrix), taus.matrix(matrix));
            let mut panel = Panel::<T> { form, a, taus, factors, lengths: [rows, cols], threads };
            (0..form.iterations(steps, cols)).for_each(|iteration| panel.iterate(iteration));
        });
        Ok(())
    })?;
    Ok(Reduced { steps, factors, _workspace: workspace })
}

const ROWS: usize = 0;
const COLS: usize = 1;

/// One matrix under reduction, which nothing else uses meanwhile. Its current value is A − L·Rᴴ.
struct Panel<'a, T> {
    form: Form,
    a: View<'a>,
    taus: View<'a>,
    factors: [&'a mut [T]; 2],
    lengths: [usize; 2],
    threads: usize,
}

impl<T: Element> Panel<'_, T> {
    fn iterate(&mut self, iteration: usize) {
        let (side, step, head, filled) = match self.form {
            Form::Bidiagonal => (iteration % 2, iteration / 2, iteration.div_ceil(2), iteration),
            _ => (ROWS, iteration, iteration + 1, 2 * iteration),
        };
        let (v, tau) = self.reflect_vector(side, step, head, filled);
        // SAFETY: it is the iteration's own tau.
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
                self.columns(1 - side, filled).map(|column| dot(&column[head..], &v[head..]));
            self.subtract(side, live[side].start, weights, &mut products[side]);
            products[side].iter_mut().for_each(|product| *product *= tau);
        }
        let [mut x, mut y] = products;
        if self.form == Form::Bidiagonal {
            let pair = if side == ROWS { [&v, &y] } else { [&x, &v] };
            return self.append(iteration, pair);
        }
        // Hᴴ·A·H = A − x·vᴴ − v·yᴴ, if x and y each take half of the term in v·vᴴ.
        let half = tau.conjugate_if(true) * dot(&v[head..], &x[head..]) * T::from_c64(0.5.into());
        subtract_multiple(&mut x, &v, half);
        subtract_multiple(&mut y, &v, half.conjugate_if(true));
        self.append(2 * step, [&v, if wanted[COLS] { &y } else { &x }]);
        self.append(2 * step + 1, [&x, &v]);
    }

    /// Brings a column, or a row's adjoint, up to date and stores its reflector. Gives v and τ.
    fn reflect_vector(&self, side: usize, step: usize, head: usize, filled: usize) -> (Vec<T>, T) {
        let first = [0, step, head][self.form as usize];
        let a = if side == ROWS { self.a } else { self.a.transpose() };
        let element = |index| a.address::<T>(0, index, step);
        let mut vector = vec![T::ZERO; self.lengths[side]];
        for (index, value) in vector.iter_mut().enumerate().skip(first) {
            // SAFETY: it is an element of the matrix.
            *value = unsafe { *element(index) }.conjugate_if(side == COLS);
        }
        let weights = self.columns(1 - side, filled).map(|column| column[step].conjugate_if(true));
        self.subtract(side, first, weights, &mut vector);

        let reflector = Reflector::of(vector[head], vector[head + 1..].iter().copied());
        vector[head] = reflector.beta;
        vector[head + 1..].iter_mut().for_each(|value| *value = reflector.vector_from(*value));
        for (index, value) in vector.iter().enumerate().skip(first) {
            // SAFETY: it is an element of the matrix.
            unsafe { *element(index) = value.conjugate_if(side == COLS) };
        }
        vector[..head].fill(T::ZERO);
        vector[head] = T::ONE;
        (vector, reflector.tau)
    }

    /// The first `filled` columns of L or R.
    fn columns(&self, side: usize, filled: usize) -> impl Iterator<Item = &[T]> {
        self.factors[side].chunks_exact(self.lengths[side]).take(filled)
    }

    /// Subtracts a combination of the columns of L or R from `y[first..]`.
    fn subtract(&self, side: usize, first: usize, weights: impl Iterator<Item = T>, y: &mut [T]) {
        for (weight, column) in weights.zip(self.columns(side, usize::MAX)) {
            simd!(subtract_multiple(&mut y[first..], &column[first..], weight));
        }
    }

    fn append(&mut self, col: usize, pair: [&Vec<T>; 2]) {
        for (factor, column) in self.factors.iter_mut().zip(pair) {
            factor[col * column.len()..][..column.len()].copy_from_slice(column);
        }
    }

    /// Gives A·v and Aᴴ·v, where wanted, for a block of the stored matrix. It is read once for both.
    fn stored_times(&self, v: &[T], live: &[Range<usize>; 2], wanted: [bool; 2]) -> [Vec<T>; 2] {
        // Threads take columns cyclically, since a triangle's columns differ in length.
        let share = |index: usize| {
            let [mut x, mut y] = self.lengths.map(|length| vec![T::ZERO; length]);
            for col in live[COLS].clone().skip(index).step_by(self.threads) {
                let is_triangle = self.form == Form::Tridiagonal;
                let top = if is_triangle { col } else { live[ROWS].start };
                let first = self.a.address::<T>(0, top, col);
                // SAFETY: these are adjacent elements of the matrix, which nothing writes meanwhile.
                let column = unsafe { std::slice::from_raw_parts(first, live[ROWS].end - top) };
                if wanted[ROWS] {
                    simd!(subtract_multiple(&mut x[top..], column, -v[col]));
                }
                if is_triangle {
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

/// Gives xᴴ·y.
fn dot<T: Element>(x: &[T], y: &[T]) -> T {
    simd!(host::dot(x, y))
}
