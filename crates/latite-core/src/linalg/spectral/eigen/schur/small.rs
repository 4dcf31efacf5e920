//! Linear systems of order up to 4 that may be singular, as in LAPACK's `laln2` and `lasy2`.

use super::field::Field;

/// The sizes up to which a number is only rounding error.
#[derive(Clone, Copy)]
pub struct Floor {
    pub pivot: f64,
    pub rhs: f64,
}

impl Floor {
    /// Solves pivot·x = rhs. If both are rounding error, any x will do, and this gives 0.
    #[inline(always)]
    pub fn solve<T: Field>(self, pivot: T, rhs: T) -> T {
        match pivot.magnitude() > self.pivot {
            true => rhs.over(pivot),
            false if rhs.magnitude() > self.rhs => rhs / self.pivot,
            false => T::ZERO,
        }
    }
}

pub struct SmallSystem<T> {
    order: usize,
    pub rows: [[T; 4]; 4],
    pub rhs: [T; 4],
}

impl<T: Field> SmallSystem<T> {
    #[inline(always)]
    pub fn zeros(order: usize) -> Self {
        Self { order, rows: [[T::ZERO; 4]; 4], rhs: [T::ZERO; 4] }
    }

    /// Gaussian elimination with complete pivoting.
    #[inline(always)]
    pub fn solve(self, floor: Floor) -> [T; 4] {
        let Self { order, mut rows, mut rhs } = self;
        let mut unknowns = [0, 1, 2, 3];
        for step in 0..order - 1 {
            let (mut best, mut size) = ([step; 2], floor.pivot);
            for (row, elements) in rows[..order].iter().enumerate().skip(step) {
                for (col, element) in elements[..order].iter().enumerate().skip(step) {
                    if element.magnitude() > size {
                        (best, size) = ([row, col], element.magnitude());
                    }
                }
            }
            rows.swap(step, best[0]);
            rhs.swap(step, best[0]);
            rows.iter_mut().for_each(|row| row.swap(step, best[1]));
            unknowns.swap(step, best[1]);
            for row in step + 1..order {
                let (top, multiple) = (rows[step], floor.solve(rows[step][step], rows[row][step]));
                rows[row]
                    .iter_mut()
                    .zip(top)
                    .for_each(|(element, above)| *element -= multiple * above);
                rhs[row] -= multiple * rhs[step];
            }
        }
        let mut x = [T::ZERO; 4];
        for step in (0..order).rev() {
            let known = (step + 1..order).map(|col| rows[step][col] * x[unknowns[col]]);
            let rest = known.fold(rhs[step], |rest, term| rest - term);
            x[unknowns[step]] = floor.solve(rows[step][step], rest);
        }
        x
    }
}
