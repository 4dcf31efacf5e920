//! Matrices on the host, of any condition, and the residuals of their factors.

use std::f64::consts::PI;

use latite::{Device, Mat, MatRef, Scalar, c64, gemm};
use latite_harness::oracle::ACCURACY_LIMIT;

use crate::support::{cpu, download, random_values, upload};

#[derive(Clone)]
pub struct Dense {
    pub rows: usize,
    pub cols: usize,
    pub values: Vec<c64>,
}

impl Dense {
    pub fn from_fn(rows: usize, cols: usize, element: impl Fn(usize, usize) -> c64) -> Self {
        let values = (0..rows * cols).map(|index| element(index % rows, index / rows)).collect();
        Self { rows, cols, values }
    }

    pub fn of<T: Scalar>(view: MatRef<T>) -> Self {
        Self { rows: view.rows(), cols: view.cols(), values: download(view) }
    }

    pub fn random<T: Scalar>(rows: usize, cols: usize, seed: u64) -> Self {
        Self { rows, cols, values: random_values::<T>(rows * cols, seed) }
    }

    /// U·Σ·Vᴴ for dense U and V, which are equal if it is to be Hermitian. `sigma` takes 0 to 1.
    pub fn with_spectrum<T: Scalar>(
        [rows, cols]: [usize; 2],
        is_hermitian: bool,
        sigma: impl Fn(f64) -> f64,
    ) -> Self {
        let (rank, device) = (rows.min(cols), cpu());
        // Some columns of the sine transform, with a random sign or phase for each row.
        let basis = |length: usize, seed, weight: &dyn Fn(usize) -> f64| {
            let (phases, period) = (random_values::<T>(length, seed), 2 * (length + 1));
            let sine = |phase: usize| (2.0 * PI * (phase % period) as f64 / period as f64).sin();
            let element = |row: usize, col| {
                let size = sine((row + 1) * (col + 1)) * (4.0 / period as f64).sqrt() * weight(col);
                phases[row] / phases[row].norm() * size
            };
            Mat::from_fn(&device, length, rank, element).unwrap()
        };
        let u = basis(rows, 1, &|col| sigma(col as f64 / (rank - 1) as f64));
        let v = basis(cols, if is_hermitian { 1 } else { 2 }, &|_| 1.0);
        let mut product = Mat::zeros(&device, rows, cols).unwrap();
        gemm(c64::ONE, u.view(), v.adjoint(), c64::ZERO, product.view_mut()).unwrap();
        Self::of(product.view())
    }

    pub fn at(&self, row: usize, col: usize) -> c64 {
        self.values[col * self.rows + row]
    }

    pub fn map(&self, change: impl Fn(usize, usize, c64) -> c64) -> Self {
        Self::from_fn(self.rows, self.cols, |row, col| change(row, col, self.at(row, col)))
    }

    pub fn scaled(&self, factor: f64) -> Self {
        self.map(|_, _, value| value * factor)
    }

    pub fn adjoint(&self) -> Self {
        Self::from_fn(self.cols, self.rows, |row, col| self.at(col, row).conj())
    }

    pub fn on<T: Scalar>(&self, device: &Device) -> Mat<T> {
        upload(device, self.rows, &self.values)
    }

    pub fn times(&self, vector: &[c64]) -> Vec<c64> {
        let mut sums = vec![c64::ZERO; self.rows];
        for (column, weight) in self.values.chunks(self.rows).zip(vector) {
            sums.iter_mut().zip(column).for_each(|(sum, value)| *sum += value * weight);
        }
        sums
    }

    pub fn one_norm(&self) -> f64 {
        let sums = self
            .values
            .chunks(self.rows)
            .map(|column| column.iter().map(|value| value.norm()).sum());
        sums.fold(0.0, f64::max)
    }

    /// On a probe vector, ‖left·right − this‖₁ over n·eps·`norm` is under the limit.
    #[track_caller]
    pub fn assert_is_product<T: Scalar>(&self, [left, right]: [&Self; 2], norm: f64, case: &str) {
        let probe = random_values::<T>(self.cols, 3);
        let differences = left.times(&right.times(&probe)).into_iter().zip(self.times(&probe));
        let error: f64 = differences.map(|(actual, expected)| (actual - expected).norm()).sum();
        let length = probe.iter().map(c64::norm_sqr).sum::<f64>().sqrt();
        let ratio =
            error / length / norm / (self.rows.max(self.cols) as f64 * T::TYPE.unit_roundoff());
        assert!(ratio < ACCURACY_LIMIT, "{ratio:e} in {case}");
    }

    #[track_caller]
    pub fn assert_has_orthonormal_columns<T: Scalar>(&self, case: &str) {
        Self::identity(self.cols).assert_is_product::<T>([&self.adjoint(), self], 1.0, case);
    }

    pub fn identity(order: usize) -> Self {
        Self::from_fn(order, order, |row, col| f64::from(row == col).into())
    }
}
