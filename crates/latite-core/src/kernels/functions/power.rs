//! Multiplies each eigenvector of a Hermitian matrix by a power of its eigenvalue.

use super::elementwise_family;
use crate::base::Status;
use crate::kernels::common::*;
use crate::kernels::transfer::{download_vec, upload};

elementwise_family!(Weigh, "power", "weigh_by_powers", [kernel_file!("power.cl")]);

/// The function (x + `shift`)^`exponent`.
///
/// A negative number has no fractional power, and zero has no negative one. For a fractional power, an
/// eigenvalue that is negative only by rounding counts as zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Power {
    /// Any finite number.
    pub exponent: f64,
    /// What is first added to each eigenvalue.
    pub shift: f64,
}

/// Writes V·f(Λ), from ascending values. All three are scratch, and both matrices have one layout.
/// The status of a matrix that has no such power is raised, and the others are left alone.
pub fn weigh(
    power: Power,
    values: View,
    [vectors, weighed]: [View; 2],
    statuses: View,
) -> Result<()> {
    let Power { exponent, shift } = power;
    let roundings =
        (8.0 + 4.0 * (values.rows() as f64).sqrt()) * 2.0 * values.scalar.unit_roundoff();
    if vectors.is_empty() {
        return Ok(());
    }
    if !vectors.device.is_host() {
        let [exponent, shift, roundings] =
            &[exponent, shift, roundings].map(|own| Coefficient::new(own.into(), values.scalar));
        return Weigh::launch(
            &vectors,
            2,
            &[exponent, shift, roundings, &values.memory, &vectors.memory, &weighed, &statuses],
        );
    }
    let (mut powers, mut codes) = (values.to_c64()?, download_vec::<i32>(statuses)?);
    let is_whole = exponent.fract() == 0.0;
    for (own, code) in powers.chunks_exact_mut(values.rows()).zip(&mut codes) {
        let noise = roundings * own[0].re.abs().max(own[own.len() - 1].re.abs());
        for c64 { re, .. } in own {
            let value = if !is_whole && *re >= -noise { re.max(0.0) } else { *re } + shift;
            if (value < 0.0 && !is_whole) || (value == 0.0 && exponent < 0.0) {
                *code = Status::OutsideDomain.code();
            }
            *re = value.powf(exponent);
        }
    }
    upload(bytemuck::cast_slice(&codes), statuses)?;
    host::spread_columns(Weigh::NAME, &weighed, super::ELEMENT_COST, |matrix, col| {
        let weight = powers[matrix * values.rows() + col].re;
        // SAFETY: this task alone has the column.
        (0..weighed.rows()).for_each(|row| unsafe {
            host::set_entry(
                &weighed,
                matrix,
                row,
                col,
                host::entry(&vectors, matrix, row, col) * weight,
            );
        });
    })
}
