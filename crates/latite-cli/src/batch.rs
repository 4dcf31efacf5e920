//! What the commands that work on a file's matrix, or its batch of matrices, have in common.

use std::path::Path;

use latite::internal::{self, HostView};
use latite::{Device, DeviceKind, Mat, Scalar, ScalarType};
use serde::Serialize;

use crate::failure::{Failure, Outcome};
use crate::files::{self, HostMatrix};

/// A batch can have a million failures. The JSON lists them all.
const FAILURES_NAMED: usize = 10;

#[derive(Serialize)]
pub struct Unsolved {
    pub matrix: usize,
    pub info: usize,
    pub reason: String,
}

/// Fails if any matrix has, and names them.
pub fn verdict(path: &Path, batch: usize, failures: &[Unsolved]) -> Outcome {
    let cause = match failures {
        [] => return Ok(()),
        [only] if batch == 1 => format!("the matrix is {}", only.reason),
        failures => {
            let named = failures.iter().take(FAILURES_NAMED);
            let list: String =
                named.map(|one| format!("\n  matrix {} is {}", one.matrix, one.reason)).collect();
            let more =
                if failures.len() > FAILURES_NAMED { "\n  --json lists the others" } else { "" };
            format!("{} of {batch} matrices failed, counted from 0:{list}{more}", failures.len())
        }
    };
    Err(Failure::at_work(format!("{}: {cause}", path.display())))
}

/// Finds out before a long computation whether a result can be written there.
pub fn check_output(path: &Path, is_batch: bool) -> Outcome {
    files::check_output(path)?;
    if is_batch && !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
    {
        return Err(Failure::usage(format!(
            "{}: a batch can be written only as .npy",
            path.display()
        )));
    }
    Ok(())
}

/// The precision that was asked for, else the files' highest. Complex data stays complex.
pub fn working_type(asked: Option<ScalarType>, stored: &[ScalarType]) -> Outcome<ScalarType> {
    if let Some(half) = asked.filter(|scalar| scalar.is_half()) {
        return Err(Failure::usage(format!("only BLAS takes {half}: use --type f32")));
    }
    let is_double =
        asked.map_or_else(|| stored.iter().any(|own| own.is_double()), ScalarType::is_double);
    Ok(match (stored.iter().chain(&asked).any(|own| own.is_complex()), is_double) {
        (false, false) => ScalarType::F32,
        (false, true) => ScalarType::F64,
        (true, false) => ScalarType::C32,
        (true, true) => ScalarType::C64,
    })
}

/// The bytes that the host may spend on its own copies, if the device needs as much again.
pub fn host_limit(device: &Device) -> Outcome<u64> {
    let host_bytes = internal::queue(&Device::cpu()?).info().memory_bytes;
    let shares_memory = device.kind() == DeviceKind::Cpu || !internal::queue(device).info().is_gpu;
    Ok(if shares_memory { host_bytes / 2 } else { host_bytes })
}

impl<T: Scalar> HostMatrix<T> {
    pub fn nth(&self, matrix: usize) -> &[T] {
        let size = self.rows * self.cols;
        &self.values[matrix * size..][..size]
    }

    pub fn nth_view(&self, matrix: usize) -> HostView<'_> {
        let values = self.nth(matrix);
        HostView::new(self.rows, self.cols, |row, col| values[col * self.rows + row].to_c64())
    }

    /// Fills one matrix with NaN.
    pub fn spoil(&mut self, matrix: usize) {
        let size = self.rows * self.cols;
        self.values[matrix * size..][..size]
            .fill(T::from_c64(latite::c64::new(f64::NAN, f64::NAN)));
    }

    pub fn upload(&self, device: &Device) -> latite::Result<Mat<T>> {
        Mat::batch_from_slice(device, self.count, self.rows, self.cols, &self.values)
    }
}
