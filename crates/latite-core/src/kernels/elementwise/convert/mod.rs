//! Moves a matrix between double and single precision, times a weight for each column.

use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint};

use crate::base::{Result, Scalar, ScalarType, c32, c64};
use crate::kernels::launch::Grid;
use crate::kernels::source::{Defines, kernel_file};
use crate::kernels::{halving_from, host, require_group_fits};
use crate::plan::Family;
use crate::view::View;

/// On the host, an element takes as long as this many multiply-adds.
const HOST_COST: usize = 16;

pub struct Convert;

latite_tune::key! {
    pub struct Key {
        /// The wider type.
        scalar: ScalarType,
        narrows: bool,
        elements: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        threads: usize = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512],
    }
}

impl Family for Convert {
    const NAME: &'static str = "convert";
    const TEXT: &'static [&'static str] = &[kernel_file!("convert.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, _: &Key, device: &Info) -> Constraint {
        require_group_fits(device, parameters.threads, 0)
    }

    fn model(_: &Key, _: &Info) -> Vec<Parameters> {
        halving_from(256).map(|threads| Parameters { threads }).collect()
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        let defines = Defines::bare(key.scalar, parameters.threads).with("NARROWS", key.narrows);
        Some(defines.source("convert", Self::TEXT))
    }
}

#[derive(Clone, Copy)]
pub struct Conversion<'a> {
    pub double: View<'a>,
    /// It is dense and fills its buffer.
    pub single: View<'a>,
    /// A row of `f64` for each matrix.
    pub weights: View<'a>,
}

impl Conversion<'_> {
    /// single = double · weights
    pub fn narrow(self) -> Result<()> {
        self.run(true)
    }

    /// double += single · weights. A column whose weight is zero keeps its bits.
    pub fn widen_and_add(self) -> Result<()> {
        self.run(false)
    }

    fn run(self, narrows: bool) -> Result<()> {
        let Self { double, single, weights } = self;
        let (device, scalar, elements) = (double.device, double.scalar, double.layout.elements());
        if double.is_empty() {
            return Ok(());
        }
        if device.is_host() {
            let work = (double.rows() * double.cols()).saturating_mul(HOST_COST);
            return host::spread(Convert::NAME, &single, work, |all| all, &|matrix, piece| {
                for col in piece.share(double.cols(), 1) {
                    // SAFETY: the pieces are disjoint.
                    unsafe {
                        if scalar.is_complex() {
                            self.convert_column::<c64, c32>(narrows, matrix, col);
                        } else {
                            self.convert_column::<f64, f32>(narrows, matrix, col);
                        }
                    }
                }
            });
        }
        let key = Key { scalar, narrows, elements: Bucket::of(elements) };
        device.with_plan::<Convert, _>(key, |plan| {
            let threads = plan.parameters.threads;
            let groups = elements.div_ceil(threads);
            let grid = Grid { groups, scalar, multiply_adds: threads, elements_moved: 3 * threads };
            let [rows, cols, count] = &[double.rows(), double.cols(), double.count()];
            let conjugates = &i32::from(double.is_conjugated);
            // SAFETY: these are the kernel's parameters, and it stays within the views.
            unsafe {
                plan.launch(
                    device,
                    grid,
                    &[
                        rows,
                        cols,
                        count,
                        conjugates,
                        &double.memory,
                        &double.strides(),
                        &single.memory,
                        &weights.memory,
                        &weights.strides(),
                    ],
                )
            }
        })
    }

    /// # Safety
    /// This call alone uses the column of the view that it writes.
    unsafe fn convert_column<Double: Scalar, Single: Scalar>(
        &self,
        narrows: bool,
        matrix: usize,
        col: usize,
    ) {
        let Self { double, single, weights } = self;
        let as_stored = |value: c64| if double.is_conjugated { value.conj() } else { value };
        // SAFETY: these are cells of the views.
        unsafe {
            let weight = *weights.address::<f64>(matrix, 0, col);
            for row in 0..double.rows() {
                let wide = double.address::<Double>(matrix, row, col);
                let narrow = single.address::<Single>(matrix, row, col);
                if narrows {
                    *narrow = Single::from_c64(as_stored((*wide).to_c64()) * weight);
                } else if weight != 0.0 {
                    let step = as_stored((*narrow).to_c64()) * weight;
                    *wide = Double::from_c64((*wide).to_c64() + step);
                }
            }
        }
    }
}
