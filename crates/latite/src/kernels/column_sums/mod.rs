//! The sum of the moduli in each column.

use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint};

use super::host::{self, Element};
use super::launch::Grid;
use super::source::{Defines, kernel_file};
use super::{halving_from, require_group_fits};
use crate::device::Family;
use crate::matrix::View;
use crate::{Result, Scalar, ScalarType, with_scalar};

/// On the host, an element takes as long as this many multiply-adds.
const HOST_COST: usize = 32;

/// A sum that overflows its type is stored this many times smaller, and negated.
const SHRUNK: usize = 1 << 40;

pub struct ColumnSums;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        rows: Bucket,
        cols: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        threads: usize = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024],
    }
}

impl Family for ColumnSums {
    const NAME: &'static str = "column_sums";
    const TEXT: &'static [&'static str] = &[kernel_file!("column_sums.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(&Parameters { threads }: &Parameters, key: &Key, device: &Info) -> Constraint {
        require_group_fits(device, threads, 2 * threads * key.scalar.real().size())
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        let preferred = if device.is_gpu && key.rows.size() > 256 { 256 } else { 32 };
        halving_from(preferred).map(|threads| Parameters { threads }).collect()
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        let defines = Defines::new(key.scalar, parameters, parameters.threads);
        Some(defines.with("SHRUNK", SHRUNK).source("sum_columns", Self::TEXT))
    }
}

/// The sum that a stored value stands for.
pub fn decode(stored: f64) -> f64 {
    if stored < 0.0 { -stored * SHRUNK as f64 } else { stored }
}

/// Fills `sums`, which is real and fills its buffer, with one row for each matrix of `a`.
///
/// A Hermitian `a` is read from its lower triangle.
pub fn run(a: View, is_hermitian: bool, sums: View) -> Result<()> {
    let (device, scalar, rows, cols) = (a.device, a.scalar, a.rows(), a.cols());
    if device.is_host() {
        let work = (rows * cols).saturating_mul(HOST_COST);
        return host::spread(ColumnSums::NAME, &a, work, |threads| threads, &|matrix, piece| {
            for col in piece.share(cols, 1) {
                let sum = with_scalar!(scalar, T => {
                    // SAFETY: nothing writes the matrix.
                    sum_column(unsafe { a.matrix(matrix).on_host::<T>() }, col, is_hermitian)
                });
                let fits = sums.scalar.round(sum.into()).is_finite();
                let sum = if fits { sum } else { -sum / SHRUNK as f64 };
                let cell = sums.matrix(matrix).col_range(col..col + 1);
                // SAFETY: this task alone has the column's sum.
                with_scalar!(sums.scalar, Real => unsafe {
                    cell.on_host_mut::<Real>()[(0, 0)] = Real::from_c64(sum.into());
                });
            }
        });
    }
    let key = Key {
        scalar,
        rows: Bucket::of(rows),
        cols: Bucket::of(cols),
        count: Bucket::of(a.count()),
    };
    device.with_plan::<ColumnSums, _>(key, |plan| {
        let grid =
            Grid { groups: cols * a.count(), scalar, multiply_adds: rows, elements_moved: rows };
        let is_hermitian = i32::from(is_hermitian);
        // SAFETY: these are the kernel's parameters, and there is a sum for each group.
        unsafe {
            plan.launch(
                device,
                grid,
                &[&rows, &cols, &is_hermitian, &a.memory, &a.strides(), &sums.memory],
            )
        }
    })
}

fn sum_column<T: Element>(a: faer::MatRef<T>, col: usize, is_hermitian: bool) -> f64 {
    let modulus =
        |value: &T| if T::TYPE.is_complex() { value.to_c64().norm() } else { value.magnitude() };
    if is_hermitian {
        let off_diagonal = a.get(col, ..col).iter().chain(a.get(col + 1.., col).iter());
        a[(col, col)].to_c64().re.abs() + off_diagonal.map(modulus).sum::<f64>()
    } else {
        a.col(col).iter().map(modulus).sum()
    }
}
