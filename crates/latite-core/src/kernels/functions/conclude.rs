//! Stores a function's result with its status, and makes it NaN if any step has failed.

use super::elementwise_family;
use crate::base::Status;
use crate::kernels::common::*;
use crate::kernels::elementwise::scales::Scales;
use crate::kernels::transfer::{download_vec, upload};

elementwise_family!(
    Conclude,
    "conclude",
    "conclude",
    [Conclusion::TEXT, kernel_file!("conclude.cl")]
);

c_struct! {
    struct Conclusion { causes: i32, has_statuses: i32, is_first: i32 }
}

/// The statuses of a function's steps, for each matrix. The earliest failure is the one that counts.
pub struct Causes<'a>(Scratch<'a>);

impl<'a> Causes<'a> {
    /// So many statuses, which are 0 at first.
    pub fn new(like: &View<'a>, steps: usize) -> Result<Self> {
        let statuses = Scratch::integers(like, steps)?;
        statuses.view().clear()?;
        Ok(Self(statuses))
    }

    pub fn of_step(&self, step: usize) -> View<'_> {
        self.0.view().row_range(step..step + 1)
    }

    /// Makes a step fail for each matrix that is not finite.
    pub fn require_finite(&self, step: usize, a: View) -> Result<()> {
        Scales::of(a, false)?.write_statuses(self.of_step(step))
    }

    /// Copies a result, or its real part if `to` is real, and writes the statuses unless those are empty.
    pub fn conclude(&self, result: View, to: View, statuses: View) -> Result<()> {
        let (causes, steps) = (self.0.view(), self.0.view().rows());
        let from = if to.scalar.is_complex() { result } else { result.real_parts() };
        if to.is_empty() {
            return Scales::of(to, false)?.write_statuses(statuses);
        }
        if !to.device.is_host() {
            let has_statuses = !statuses.is_empty();
            let launch = |elements: View, is_first: bool| {
                let conclusion = Conclusion {
                    causes: steps as i32,
                    has_statuses: has_statuses.into(),
                    is_first: is_first.into(),
                };
                Conclude::launch(
                    &elements,
                    2,
                    &[&conclusion, &causes.memory, &Conj(from), &Conj(to), &statuses],
                )
            };
            if has_statuses {
                launch(to.block(0..1, 0..1), true)?;
            }
            return launch(to, false);
        }
        let (all, sizes) = (download_vec::<i32>(causes)?, Causes::new(&from, 1)?);
        sizes.require_finite(0, from)?;
        let overflows = download_vec::<i32>(sizes.of_step(0))?;
        let failure =
            |matrix: usize| all[matrix * steps..][..steps].iter().find(|code| **code != 0);
        host::spread_columns(Conclude::NAME, &to, super::ELEMENT_COST, |matrix, col| {
            let nan = failure(matrix).map(|_| c64::new(f64::NAN, f64::NAN));
            // SAFETY: this task alone has the column.
            (0..to.rows()).for_each(|row| unsafe {
                host::set_entry(
                    &to,
                    matrix,
                    row,
                    col,
                    nan.unwrap_or(host::entry(&from, matrix, row, col)),
                );
            });
        })?;
        let code = |matrix: usize| match (failure(matrix), overflows[matrix]) {
            (None, 0) => 0,
            (None, _) => Status::Overflow.code(),
            (Some(code), _) => *code,
        };
        let codes = host_collect((0..statuses.layout.elements()).map(code))?;
        upload(bytemuck::cast_slice(&codes), statuses)
    }
}
