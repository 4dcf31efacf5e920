//! Fails a result that has no correct digit.

use super::elementwise_family;
use crate::base::Status;
use crate::kernels::common::*;
use crate::kernels::elementwise::scales::{MAX_FINITE_SIZE, Scales};
use crate::kernels::transfer::{download_vec, upload};

/// The exponent of a result's largest element must exceed that of its error by this much. A matrix that
/// is only rounding errors away from one with no result has an error of about a quarter.
const MIN_BITS: i32 = 5;

elementwise_family!(
    Digits,
    "digits",
    "compare_sizes",
    [Comparison::TEXT, kernel_file!("digits.cl")]
);

c_struct! {
    struct Comparison { min_bits: i32, max_size: i32, status: i32 }
}

/// Gives `status` to each matrix whose error is about as large as its result. An estimate that has
/// overflowed says nothing.
pub fn require_digits(error: View, result: View, status: Status, statuses: View) -> Result<()> {
    let scales = [Scales::of(error, false)?, Scales::of(result, false)?];
    let [of_errors, of_results] = scales.each_ref().map(|own| own.runs.storage());
    if result.is_empty() {
        return Ok(());
    }
    if !result.device.is_host() {
        let comparison =
            Comparison { min_bits: MIN_BITS, max_size: MAX_FINITE_SIZE, status: status.code() };
        let arguments: Arguments = &[&comparison, &of_errors.memory, &of_results.memory, &statuses];
        return Digits::launch(&View { scalar: ScalarType::F32, ..statuses }, 5, arguments);
    }
    let [errors, results] = [download_vec::<i32>(of_errors)?, download_vec::<i32>(of_results)?];
    let mut codes = download_vec::<i32>(statuses)?;
    for (matrix, code) in codes.iter_mut().enumerate() {
        let (error, result) = (errors[2 * matrix], results[2 * matrix]);
        if result > 0 && error <= MAX_FINITE_SIZE && result - error < MIN_BITS {
            *code = status.code();
        }
    }
    upload(bytemuck::cast_slice(&codes), statuses)
}
