//! Measures each column of a matrix, from which its norms follow.

use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint};

use crate::base::{Result, Scalar, ScalarType, c64};
use crate::kernels::host::{self, Squares};
use crate::kernels::launch::Grid;
use crate::kernels::source::{BAND, Defines, ELEMENT, SQUARES, kernel_file};
use crate::kernels::{halving_from, require_group_fits};
use crate::plan::Family;
use crate::view::{Band, View};
use crate::{with_any_scalar, with_scalar};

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
    const TEXT: &'static [&'static str] = &[ELEMENT, BAND, SQUARES, kernel_file!("column_sums.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(&Parameters { threads }: &Parameters, key: &Key, device: &Info) -> Constraint {
        require_group_fits(device, threads, 3 * threads * key.scalar.computed().real().size())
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

/// What is taken of the moduli of a column, in the order of the kernel's constants.
#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Sum,
    Largest,
    Euclidean,
}

impl Measure {
    /// That of some values. Unlike `f64::max`, it keeps a NaN.
    pub fn of(self, values: impl Iterator<Item = c64>) -> f64 {
        let modulus = |value: c64| if value.im == 0.0 { value.re.abs() } else { value.norm() };
        let larger = |best: f64, next: f64| if next > best || next.is_nan() { next } else { best };
        match self {
            Self::Sum => values.map(modulus).sum(),
            Self::Largest => values.map(modulus).fold(0.0, larger),
            Self::Euclidean => values.map(Squares::of).sum::<Squares>().root(),
        }
    }
}

/// Fills `sums`, which is real and fills its buffer, with one row for each matrix of `a`.
pub fn run(measure: Measure, a: Band, is_mirrored: bool, sums: View) -> Result<()> {
    let (View { device, scalar, .. }, [rows, cols, count]) = (a.view, a.view.buckets());
    assert_eq!(a.bends, [0; 2]);
    let cells = a.width().min(a.rows());
    if device.is_host() {
        let work = (cells * a.cols()).saturating_mul(HOST_COST);
        return host::spread(ColumnSums::NAME, &sums, work, |threads| threads, &|matrix, piece| {
            for col in piece.share(a.cols(), 1) {
                let sum = with_any_scalar!(scalar, T => {
                    // SAFETY: it is given only cells of the band, which nothing writes.
                    let entry = |row, col| unsafe { host::band_entry::<T>(&a, matrix, row, col) };
                    let images = is_mirrored.then(|| a.transpose().plain_rows_of(col, true));
                    let images = images.into_iter().flatten().map(|row| entry(col, row));
                    let stored = a.rows_of(col).map(|row| entry(row, col));
                    measure.of(images.chain(stored).map(Scalar::to_c64))
                });
                let fits = sums.scalar.round(sum.into()).is_finite();
                let sum = if fits { sum } else { -sum / SHRUNK as f64 };
                // SAFETY: this task alone has the column's sum.
                with_scalar!(sums.scalar, Real => unsafe {
                    *sums.address(matrix, 0, col) = Real::from_c64(sum.into());
                });
            }
        });
    }
    device.with_plan::<ColumnSums, _>(Key { scalar, rows, cols, count }, |plan| {
        let groups = a.cols() * a.view.count();
        let grid = Grid { groups, scalar, multiply_adds: cells, elements_moved: cells };
        let [measure, is_mirrored] = &[measure as i32, is_mirrored.into()];
        // SAFETY: these are the kernel's parameters, and there is a sum for each group.
        unsafe { plan.launch(device, grid, &[&a, measure, is_mirrored, &sums.memory]) }
    })
}
