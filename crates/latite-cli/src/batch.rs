//! What the commands that work on a file's matrix, or its batch of matrices, have in common.

use std::fmt;

use latite_harness::oracle::HostView;
use serde::Serializer;

use crate::prelude::*;

/// How many failed matrices a message names. There may be a million, and the JSON lists them all.
const FAILURES_NAMED: usize = 10;
/// The ratios that judge a result hold up to four vectors along each extent, of 40-byte sums.
const JUDGING_BYTES_PER_INDEX: usize = 4 * 40;

/// How long a command's work took, which includes compiling.
#[derive(Serialize)]
pub struct Timing {
    ms: f64,
    compile_ms: f64,
    kernels_compiled: usize,
}

impl Timing {
    pub fn new(time: Duration, device: &Device) -> Self {
        let compilations = device.queue().compilations();
        let [ms, compile_ms] = [time, compilations.time].map(|time| time.as_secs_f64() * 1e3);
        Self { ms, compile_ms, kernels_compiled: compilations.compiled }
    }

    pub fn text(&self) -> String {
        match self.kernels_compiled {
            0 => format!("{} ms", rounded(self.ms)),
            kernels => format!("{} ms, as this run compiled {kernels} kernels", rounded(self.ms)),
        }
    }
}

#[derive(Serialize)]
pub struct Unsolved {
    pub matrix: usize,
    pub info: usize,
    pub reason: Reason,
}

/// Why a matrix has no result. It becomes text only as it is printed, to take no memory before.
#[derive(Clone, Copy)]
pub enum Reason {
    Status(Status),
    OutOfRange(ScalarType),
    Inaccurate { measure: &'static str, ratio: f64 },
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Status(status) => status.fmt(formatter),
            Self::OutOfRange(scalar) => write!(
                formatter,
                "not solved: B is not finite, or the solution is too large or too small for {scalar}"
            ),
            Self::Inaccurate { measure, ratio } => {
                let ratio = rounded(ratio);
                write!(formatter, "not solved accurately: the scaled {measure} is {ratio}")
            }
        }
    }
}

impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The shape and the type of a matrix, or of a batch, in words.
pub fn describe(count: usize, [rows, cols]: [usize; 2], scalar: &str) -> String {
    let matrices = if count == 1 { String::new() } else { format!("{count} matrices of ") };
    format!("{matrices}{rows}×{cols} in {scalar}")
}

/// An error ratio, with the limit that it is judged by.
pub fn judged(ratio: f64) -> String {
    format!("{} (under {ACCURACY_LIMIT} is right)", rounded(ratio))
}

/// Updates a batch's running maximum with one matrix's figure.
pub fn raise(worst: &mut Option<f64>, figure: f64) {
    *worst = Some(worst.map_or(figure, |old| old.max(figure)));
}

/// Fails unless there is memory to judge results of these extents, since the oracle would abort.
pub fn require_room_to_judge(extents: [usize; 3]) -> Outcome {
    let indices = extents.into_iter().fold(0, usize::saturating_add);
    let room = host_with_capacity::<[u8; JUDGING_BYTES_PER_INDEX]>(indices)?;
    // The optimiser would remove an allocation that nothing uses.
    drop(std::hint::black_box(room));
    Ok(())
}

/// Returns an error that names the matrices that failed, if there are any.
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
    let host_bytes = Device::cpu()?.info().memory_bytes;
    let shares_memory = device.kind() == DeviceKind::Cpu || !device.info().is_gpu;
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
        self.values[matrix * size..][..size].fill(T::from_c64(c64::new(f64::NAN, f64::NAN)));
    }

    pub fn upload(&self, device: &Device) -> latite::Result<Mat<T>> {
        Mat::batch_from_slice(device, self.count, self.rows, self.cols, &self.values)
    }
}
