//! A bank of Kalman filters, each tracking one target that moves in a plane.
//!
//! A target's state is its position and velocity, and a sensor reports the position with noise. Every
//! step below is one call for the whole bank. The model's matrices are single, and shared by all.
//!
//! `cargo run --release --example kalman`

use latite::{Cholesky, Device, Mat, Result, gemm, trsm};

const TARGETS: usize = 10_000;
const STEPS: usize = 50;
/// The standard deviations of a measurement, and of the change of a velocity in one step.
const SENSOR_NOISE: f32 = 1.0;
const STEERING: f32 = 0.05;

struct Model {
    /// F, which takes a state to the next.
    motion: Mat<f32>,
    /// Q
    motion_noise: Mat<f32>,
    /// H, which takes a state to what the sensor sees.
    sensor: Mat<f32>,
    /// R
    sensor_noise: Mat<f32>,
}

impl Model {
    fn new(device: &Device) -> Result<Self> {
        let matrix = |rows, cols, holds: fn(usize, usize) -> bool, value: f32| {
            Mat::from_fn(device, rows, cols, |i, j| if holds(i, j) { value } else { 0.0 })
        };
        Ok(Self {
            motion: matrix(4, 4, |i, j| j == i || j == i + 2, 1.0)?,
            motion_noise: matrix(4, 4, |i, j| i == j && i >= 2, STEERING.powi(2))?,
            sensor: matrix(2, 4, |i, j| i == j, 1.0)?,
            sensor_noise: matrix(2, 2, |i, j| i == j, SENSOR_NOISE.powi(2))?,
        })
    }
}

struct Filters {
    /// x
    states: Mat<f32>,
    /// P
    covariances: Mat<f32>,
}

impl Filters {
    /// Filters that start with no idea where their targets are.
    fn new(device: &Device) -> Result<Self> {
        let vague = |_, i, j| if i == j { 100.0 } else { 0.0 };
        Ok(Self {
            states: Mat::batch_zeros(device, TARGETS, 4, 1)?,
            covariances: Mat::batch_from_fn(device, TARGETS, 4, 4, vague)?,
        })
    }

    fn zeros(&self, rows: usize, cols: usize) -> Result<Mat<f32>> {
        Mat::batch_zeros(self.states.device(), TARGETS, rows, cols)
    }

    fn predict(&mut self, model: &Model) -> Result<()> {
        // x = F·x
        let before = self.states.view().to_mat()?;
        gemm(1.0, model.motion.view(), before.view(), 0.0, self.states.view_mut())?;
        // P = F·P·Fᵀ + Q
        let mut moved = self.zeros(4, 4)?;
        gemm(1.0, model.motion.view(), self.covariances.view(), 0.0, moved.view_mut())?;
        self.covariances.view_mut().copy_from(model.motion_noise.view())?;
        gemm(1.0, moved.view(), model.motion.transpose(), 1.0, self.covariances.view_mut())
    }

    /// Takes in the measurements z.
    fn correct(&mut self, model: &Model, mut surprises: Mat<f32>) -> Result<()> {
        // y = z − H·x
        gemm(-1.0, model.sensor.view(), self.states.view(), 1.0, surprises.view_mut())?;
        // L·Lᵀ = H·P·Hᵀ + R
        let (mut weights, mut spreads) = (self.zeros(2, 4)?, self.zeros(2, 2)?);
        gemm(1.0, model.sensor.view(), self.covariances.view(), 0.0, weights.view_mut())?;
        spreads.view_mut().copy_from(model.sensor_noise.view())?;
        gemm(1.0, weights.view(), model.sensor.transpose(), 1.0, spreads.view_mut())?;
        let spreads = Cholesky::new(spreads)?;
        // With W = L⁻¹·H·P the gain is Wᵀ·L⁻¹, and P loses the symmetric Wᵀ·W.
        trsm(1.0, spreads.factor(), weights.view_mut())?;
        trsm(1.0, spreads.factor(), surprises.view_mut())?;
        gemm(1.0, weights.transpose(), surprises.view(), 1.0, self.states.view_mut())?;
        gemm(-1.0, weights.transpose(), weights.view(), 1.0, self.covariances.view_mut())
    }
}

fn main() -> Result<()> {
    let device = Device::best()?;
    let (model, mut filters) = (Model::new(&device)?, Filters::new(&device)?);
    let mut random = fastrand::Rng::with_seed(1);
    let mut noise = move |deviation: f32| deviation * 12f32.sqrt() * (random.f32() - 0.5);

    let mut targets = Vec::from_iter((0..TARGETS).map(|_| [10.0, 10.0, 1.0, 1.0].map(&mut noise)));
    for _ in 0..STEPS {
        let mut seen = Vec::new();
        for [x, y, along_x, along_y] in &mut targets {
            (*x, *y) = (*x + *along_x, *y + *along_y);
            (*along_x, *along_y) = (*along_x + noise(STEERING), *along_y + noise(STEERING));
            seen.extend([*x + noise(SENSOR_NOISE), *y + noise(SENSOR_NOISE)]);
        }
        filters.predict(&model)?;
        filters.correct(&model, Mat::batch_from_slice(&device, TARGETS, 2, 1, &seen)?)?;
    }

    let states = filters.states.to_vec()?;
    let squares =
        states.chunks(4).zip(&targets).map(|(state, target)| (state[0] - target[0]).powi(2));
    let error = (squares.sum::<f32>() / TARGETS as f32).sqrt();
    let expected = filters.covariances.to_vec()?[0].sqrt();
    println!("{TARGETS} targets after {STEPS} steps on {device}");
    println!("error in x: {SENSOR_NOISE:.3} measured, {error:.3} filtered, {expected:.3} expected");
    // A filter whose model is right knows its own error.
    assert!((error / expected - 1.0).abs() < 0.05);
    Ok(())
}
