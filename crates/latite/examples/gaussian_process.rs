//! Gaussian-process regression: learns a curve from noisy samples, and says how sure it is.
//!
//! One Cholesky factorization of the samples' covariance gives the evidence for a length scale, and
//! for the best of those the mean and the variance at new points.
//!
//! `cargo run --release --example gaussian_process -- [SAMPLES]`

use std::error::Error;
use std::f64::consts::TAU;

use latite::{Cholesky, Device, Layout, Mat, Result, ScalarType, dot, gemv, trsm};

/// The standard deviation of a sample.
const NOISE: f64 = 0.1;
const LENGTH_SCALES: [f64; 5] = [0.01, 0.04, 0.16, 0.64, 2.56];
const QUERIES: usize = 200;

fn truth(x: f64) -> f64 {
    (TAU * x).sin() + 0.3 * (3.0 * TAU * x).cos()
}

fn covariance(length_scale: f64, first: f64, second: f64) -> f64 {
    (-0.5 * ((first - second) / length_scale).powi(2)).exp()
}

struct Process<'a> {
    points: &'a [f64],
    length_scale: f64,
    /// L·Lᵀ = K + σ²·I
    cholesky: Cholesky<'static, f64>,
    /// L⁻¹·y
    whitened: Mat<f64>,
    /// log p(y)
    evidence: f64,
}

impl<'a> Process<'a> {
    fn fit(points: &'a [f64], samples: &Mat<f64>, length_scale: f64) -> Result<Self> {
        let (device, n) = (samples.device(), points.len());
        let cholesky = Cholesky::new(Mat::from_fn(device, n, n, |i, j| {
            covariance(length_scale, points[i], points[j])
                + if i == j { NOISE * NOISE } else { 0.0 }
        })?)?;
        let mut whitened = samples.view().to_mat()?;
        trsm(1.0, cholesky.factor(), whitened.view_mut())?;
        let misfit = dot(whitened.view(), whitened.view())?.to_vec()?[0];
        let evidence = -0.5 * (misfit + cholesky.log_determinant()?[0] + n as f64 * TAU.ln());
        Ok(Self { points, length_scale, cholesky, whitened, evidence })
    }

    /// The mean and the standard deviation at each query.
    fn predict(&self, queries: &[f64]) -> Result<Vec<(f64, f64)>> {
        let (device, n) = (self.whitened.device(), self.points.len());
        // With V = L⁻¹·K*, the means are Vᵀ·L⁻¹·y, and a variance is 1 less a column's squares.
        let mut v = Mat::from_fn(device, n, queries.len(), |i, j| {
            covariance(self.length_scale, self.points[i], queries[j])
        })?;
        trsm(1.0, self.cholesky.factor(), v.view_mut())?;
        let mut means = Mat::zeros(device, queries.len(), 1)?;
        gemv(1.0, v.transpose(), self.whitened.view(), 0.0, means.view_mut())?;
        let columns =
            v.view_as(Layout::column_major(n, 1).with_batch(queries.len(), n as isize))?;
        let deviations =
            dot(columns, columns)?.to_vec()?.into_iter().map(|known| (1.0 - known).sqrt());
        Ok(means.to_vec()?.into_iter().zip(deviations).collect())
    }
}

fn main() -> std::result::Result<(), Box<dyn Error>> {
    let n: usize = std::env::args().nth(1).map_or(Ok(2000), |text| text.parse())?;
    let best = Device::best()?;
    let device = if best.supports(ScalarType::F64) { best } else { Device::cpu()? };
    let mut random = fastrand::Rng::with_seed(1);
    let points = Vec::from_iter((0..n).map(|_| random.f64()));
    let samples = Mat::from_fn(&device, n, 1, |i, _| {
        truth(points[i]) + NOISE * 12f64.sqrt() * (random.f64() - 0.5)
    })?;

    println!("{n} samples on {device}");
    let mut processes = Vec::new();
    for length_scale in LENGTH_SCALES {
        let process = Process::fit(&points, &samples, length_scale)?;
        println!("length scale {length_scale:<5} log evidence {:.1}", process.evidence);
        processes.push(process);
    }
    let best = processes.iter().max_by(|one, other| one.evidence.total_cmp(&other.evidence));
    let best = best.expect("there are length scales");

    let queries = Vec::from_iter((0..QUERIES).map(|index| index as f64 / QUERIES as f64));
    let (mut squared_error, mut variance) = (0.0, 0.0);
    for (query, (mean, deviation)) in queries.iter().zip(best.predict(&queries)?) {
        squared_error += (mean - truth(*query)).powi(2) / QUERIES as f64;
        variance += deviation * deviation / QUERIES as f64;
    }
    let (error, expected) = (squared_error.sqrt(), variance.sqrt());
    println!(
        "error at {}: {NOISE:.4} in a sample, {error:.4} learnt, {expected:.4} expected",
        best.length_scale
    );
    // A process whose model is right knows its own error.
    assert!(error < 2.0 * expected);
    Ok(())
}
