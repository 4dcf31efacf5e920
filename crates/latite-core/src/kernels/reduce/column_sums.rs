//! Measures each column of a matrix, from which its norms follow.

use crate::kernels::common::*;

/// A sum that overflows its type is stored this many times smaller, and negated.
const SHRUNK: usize = 1 << 40;

kernel_family! {
    pub struct ColumnSums { scalar: ScalarType, rows: Bucket, cols: Bucket, count: Bucket }
    name = "column_sums";
    parameters { threads = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024] }
    model = |key, device| {
        halving_from(if device.is_gpu && key.rows.size() > 256 { 256 } else { 32 }).map(|threads| Parameters { threads })
    };
    entry = "sum_columns";
    text = [ELEMENT, BAND, SQUARES, Measure::TEXT, kernel_file!("column_sums.cl")];
    defines = |_, _| { SHRUNK: SHRUNK };
    local_bytes = |key, point| 3 * point.threads * key.scalar.computed().real().size();
    host_cost = 32;
}

/// The sum that a stored value stands for.
pub fn decode(stored: f64) -> f64 {
    if stored < 0.0 { -stored * SHRUNK as f64 } else { stored }
}

c_enum! {
    /// What is taken of the moduli of a column.
    pub enum Measure { Sum, Largest, Euclidean }
}

impl Measure {
    /// The measure of some values. Unlike `f64::max`, it keeps a NaN.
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
    assert_eq!(a.packing, [0; 2]);
    let height = a.width().min(a.rows());
    if device.is_host() {
        let cost = height.saturating_mul(ColumnSums::HOST_COST);
        return host::spread_columns(ColumnSums::NAME, &sums, cost, |matrix, col| {
            let sum = with_any_scalar!(scalar, T => {
                // SAFETY: it is given only elements of the band, which nothing writes.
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
        });
    }
    let grid = Grid {
        groups: a.cols() * a.view.count(),
        scalar,
        multiply_adds: height,
        elements_moved: height,
    };
    let key = ColumnSums { scalar, rows, cols, count };
    let arguments: Arguments = &[&a, &measure, &i32::from(is_mirrored), &sums.memory];
    device.launch(key, arguments, |_| grid)
}
