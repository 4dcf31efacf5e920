//! The squarings of an exponential that is too large for one kernel. `exponential.h` has the method.

use super::{EXPONENTIAL, elementwise_family};
use crate::kernels::common::*;
use crate::kernels::transfer::upload;

elementwise_family!(
    Squaring,
    "squaring",
    "end_squaring",
    [Schedule::TEXT, EXPONENTIAL, kernel_file!("squaring.cl")]
);

c_struct! {
    /// What one matrix needs.
    pub struct Schedule { pub squarings: i32, pub is_triangular: i32 }
}

/// The state of a batch between its squarings.
pub struct Squarings<'a> {
    a: View<'a>,
    schedules: &'a [Schedule],
    uploaded: Scratch<'a>,
    /// D's diagonal, after the even steps and after the odd ones.
    units: [Scratch<'a>; 2],
}

impl<'a> Squarings<'a> {
    pub fn new(a: View<'a>, schedules: &'a [Schedule]) -> Result<Self> {
        let uploaded = Scratch::integers(&a, size_of::<Schedule>() / size_of::<i32>())?;
        upload(bytemuck::cast_slice(schedules), uploaded.view())?;
        let units = [Scratch::integers(&a, a.rows())?, Scratch::integers(&a, a.rows())?];
        Ok(Self { a, schedules, uploaded, units })
    }

    /// Overwrites E, or its tangent, with that of the next iterate, given E² or its tangent. Both are
    /// scratch of one layout. Step 0 only settles the diagonal.
    pub fn end(&self, step: i32, [square, e]: [View; 2], is_tangent: bool) -> Result<()> {
        let [units, new_units] = [step + 1, step].map(|step| self.units[step as usize % 2].view());
        if !e.device.is_host() {
            let memories = [self.uploaded.view(), units, new_units, square].map(|view| view.memory);
            let [schedules, units, new_units, square] = &memories;
            let is_tangent = i32::from(is_tangent);
            return Squaring::launch(
                &e,
                3,
                &[&step, &is_tangent, schedules, units, new_units, square, &e, &Conj(self.a)],
            );
        }
        let [units, new_units] = [units, new_units].map(PerMatrix::under);
        host::spread_columns(Squaring::NAME, &e, super::ELEMENT_COST, |matrix, col| {
            let Schedule { squarings, is_triangular } = self.schedules[matrix];
            // SAFETY: this task alone has the column and its new unit, and nothing writes the old ones.
            (0..if step > squarings { 0 } else { e.rows() }).for_each(|row| unsafe {
                let unit = |index: usize| {
                    if step == 0 { 1 } else { (*units.on_host::<i32>(matrix))[index] }
                };
                let mut element = host::entry(&e, matrix, row, col);
                if step > 0 {
                    let of_units = if unit(row) + unit(col) > 0 {
                        element * f64::from(unit(row) + unit(col))
                    } else {
                        c64::ZERO
                    };
                    element = host::entry(&square, matrix, row, col) + of_units;
                }
                if row == col && !is_tangent {
                    let stays = unit(row) == 1
                        && element.l1_norm() <= 0.5
                        && step < squarings
                        && is_triangular == 0;
                    new_units.on_host::<i32>(matrix).cast::<i32>().add(row).write(stays.into());
                    let halves = [(step - squarings) / 2, (step - squarings - 1) / 2]
                        .map(|power| 2f64.powi(power));
                    element = match is_triangular {
                        0 => element + f64::from(unit(row) == 1 && !stays),
                        _ => (host::entry(&self.a, matrix, row, row) * halves[0] * halves[1]).exp(),
                    };
                }
                host::set_entry(&e, matrix, row, col, element);
            });
        })
    }
}
