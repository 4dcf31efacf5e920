//! A system on the host: the one copy that is kept beside the factors, to judge the solution by.

use latite_harness::oracle::{least_squares_ratio, solve_ratio};

use crate::batch;
use crate::prelude::*;

/// Checking for symmetry goes by blocks, so that reading across the rows stays in the cache.
const BLOCK: usize = 64;

/// Files whose headers make a system.
pub struct SystemFiles {
    a: MatrixFile,
    b: Option<MatrixFile>,
}

impl SystemFiles {
    pub fn open(a_path: &Path, b_path: Option<&Path>) -> Outcome<Self> {
        let files =
            Self { a: MatrixFile::open(a_path)?, b: b_path.map(MatrixFile::open).transpose()? };
        let Some((path, b)) = b_path.zip(files.b.as_ref()) else { return Ok(files) };
        let (Header { rows, count, dimensions, .. }, b) = (files.a.header(), b.header());
        let cause = if b.rows != rows {
            let shape = format!("; a batch of vectors has the shape ({count}, {rows}, 1)");
            let hint = if dimensions == 3 { &shape } else { "" };
            format!("it has {} rows, and the matrix has {rows}{hint}", b.rows)
        } else if b.count != count && b.dimensions == 3 {
            format!("it has {} matrices, and A has {count}", b.count)
        } else {
            return Ok(files);
        };
        Err(Failure::usage(format!("{}: {cause}", path.display())))
    }

    pub fn extents(&self) -> [usize; 2] {
        [self.a.header().rows, self.a.header().cols]
    }

    pub fn is_batch(&self) -> bool {
        self.a.header().dimensions == 3
    }

    pub fn scalar(&self, asked: Option<ScalarType>) -> Outcome<ScalarType> {
        let stored = self.b.iter().chain([&self.a]).map(|file| file.header().scalar);
        batch::working_type(asked, &Vec::from_iter(stored))
    }

    pub fn read<T: Scalar>(self, device: &Device) -> Outcome<System<T>> {
        let limit = batch::host_limit(device)?;
        let [rows, cols] = self.extents();
        if rows != cols && rows.min(cols) == 0 {
            return Err(Failure::usage(format!(
                "the matrix is {rows}×{cols}, and has no elements"
            )));
        }
        let a = self.a.read::<T>(limit)?;
        // B is held three times: as it is, on the device, and as the solution.
        let room = limit.saturating_sub(size_of_val(&a.values[..]) as u64) / 2;
        let b = match self.b {
            Some(file) if file.header().dimensions < a.dimensions && a.dimensions == 3 => {
                let shared = file.read::<T>(room / a.count.max(1) as u64)?;
                let values = host_repeated(&shared.values, a.count)?;
                HostMatrix { count: a.count, dimensions: 3, values, ..shared }
            }
            Some(file) => file.read(room)?,
            None => row_sums(&a)?,
        };
        // A wide matrix has longer solutions than right-hand sides.
        let solution_bytes = [a.cols, b.cols, b.count]
            .iter()
            .fold(size_of::<T>() as u64, |bytes, &extent| bytes.saturating_mul(extent as u64));
        if solution_bytes > room.max(size_of_val(&b.values[..]) as u64) {
            return Err(Failure::usage(format!(
                "the solution needs {solution_bytes} bytes, and {room} are free"
            )));
        }
        Ok(System { a, b })
    }
}

/// A·1, as a vector for a single matrix.
fn row_sums<T: Scalar>(a: &HostMatrix<T>) -> Outcome<HostMatrix<T>> {
    let (mut values, mut sums) =
        (host_with_capacity(a.count * a.rows)?, host_zeros::<c64>(a.rows * a.count.min(1))?);
    for matrix in 0..if a.rows == 0 { 0 } else { a.count } {
        for column in a.nth(matrix).chunks(a.rows) {
            sums.iter_mut().zip(column).for_each(|(sum, value)| *sum += value.to_c64());
        }
        values.extend(sums.iter_mut().map(|sum| T::from_c64(std::mem::take(sum))));
    }
    Ok(HostMatrix { cols: 1, dimensions: if a.dimensions == 3 { 3 } else { 1 }, values, ..*a })
}

/// A batch of matrices, each with its right-hand sides.
pub struct System<T> {
    pub a: HostMatrix<T>,
    pub b: HostMatrix<T>,
}

impl<T: Scalar> System<T> {
    pub fn is_hermitian(&self) -> bool {
        let order = self.a.rows;
        self.a.values.chunks((order * order).max(1)).all(|a| {
            let mirrors = |row: usize, col: usize| {
                a[col * order + row].to_c64() == a[row * order + col].to_c64().conj()
            };
            (0..order).step_by(BLOCK).all(|first| {
                (first..order)
                    .all(|row| (first..=row.min(first + BLOCK - 1)).all(|col| mirrors(row, col)))
            })
        })
    }

    /// The one-norm of one matrix times `scale`.
    pub fn scaled_one_norm(&self, matrix: usize, scale: f64) -> f64 {
        self.a.nth_view(matrix).scaled(scale.into()).one_norm()
    }

    fn is_tall(&self) -> bool {
        self.a.rows > self.a.cols
    }

    /// The scaled residual of one matrix's solutions. A tall one's is of the normal equations.
    pub fn residual(&self, x: &HostMatrix<T>, matrix: usize) -> f64 {
        let [a, x, b] = [&self.a, x, &self.b].map(|batch| batch.nth_view(matrix));
        let ratio = if self.is_tall() { least_squares_ratio } else { solve_ratio };
        ratio(T::TYPE, &a, &x, &b)
    }

    /// For a tall matrix with one right-hand side, ‖b − A·x‖₂.
    pub fn misfit(&self, x: &HostMatrix<T>, matrix: usize) -> Option<f64> {
        let (a, b, weights) = (self.a.nth(matrix), self.b.nth(matrix), x.nth(matrix));
        let left = |row: usize| {
            let terms = a[row..].iter().step_by(self.a.rows).zip(weights);
            terms.fold(b[row].to_c64(), |left, (value, weight)| {
                left - value.to_c64() * weight.to_c64()
            })
        };
        (self.is_tall() && x.cols == 1)
            .then(|| (0..self.a.rows).fold(0.0, |norm: f64, row| norm.hypot(left(row).norm())))
    }
}
