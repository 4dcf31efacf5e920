//! Values and vectors on the host, and the verdict on them.

use std::cmp::Ordering;

use latite::Result;
use latite_harness::oracle::{HostView, decomposition_ratio, orthogonality_ratio};

use super::Kind;
use crate::batch::{self, Reason, Unsolved, raise};
use crate::prelude::*;

pub struct Decomposition<Value, Element> {
    /// The eigenvalues or singular values, as a vector for each matrix.
    pub values: HostMatrix<Value>,
    /// None, the eigenvectors, or U and V.
    pub vectors: Vec<HostMatrix<Element>>,
    pub time: Duration,
    statuses: Vec<Status>,
}

/// A batch's failures, and its worst error ratios among the matrices that have vectors.
#[derive(Default)]
pub struct Verdict {
    pub residual: Option<f64>,
    pub orthogonality: Option<f64>,
    pub failures: Vec<Unsolved>,
}

fn download<T: Scalar>(view: MatRef<T>, dimensions: usize) -> Result<HostMatrix<T>> {
    let (rows, cols, count) = (view.rows(), view.cols(), view.count());
    Ok(HostMatrix { rows, cols, count, dimensions, values: view.to_vec()? })
}

/// The matrix that `eigh` solves, from which the file's upper triangle may differ by rounding.
fn from_lower<T: Scalar>(a: &HostMatrix<T>, matrix: usize) -> HostView<'_> {
    let (elements, order) = (a.nth(matrix), a.rows);
    HostView::new(order, order, move |row, col| {
        let stored = elements[row.max(col) + row.min(col) * order].to_c64();
        match row.cmp(&col) {
            Ordering::Greater => stored,
            Ordering::Equal => stored.re.into(),
            Ordering::Less => stored.conj(),
        }
    })
}

impl<Value: Scalar, Element: Scalar> Decomposition<Value, Element> {
    pub fn new<T>(
        a: &HostMatrix<T>,
        values: MatRef<Value>,
        vectors: &[MatRef<Element>],
        statuses: Vec<Status>,
        start: Instant,
    ) -> Result<Self> {
        let wanted = vectors.iter().filter(|side| side.cols() > 0);
        let vectors =
            wanted.map(|side| download(*side, a.dimensions.max(2))).collect::<Result<_>>()?;
        Ok(Self { values: download(values, 1)?, vectors, time: start.elapsed(), statuses })
    }

    /// Judges each matrix's results, and fills those of one that has failed with NaN.
    pub fn judge<T: Scalar>(&mut self, kind: Kind, a: &HostMatrix<T>) -> Outcome<Verdict> {
        let mut verdict = Verdict::default();
        if let Some(widest) = self.vectors.iter().map(|side| side.cols).max() {
            batch::require_room_to_judge([a.rows, a.cols, widest])?;
        }
        for (matrix, &status) in self.statuses.iter().enumerate() {
            let mut reason = (!status.is_ok()).then_some(Reason::Status(status));
            let sides = Vec::from_iter(self.vectors.iter().map(|side| side.nth_view(matrix)));
            if let (None, Some(u), Some(v)) = (&reason, sides.first(), sides.last()) {
                let view = if kind == Kind::Hermitian { from_lower } else { HostMatrix::nth_view };
                let values = self.values.nth_view(matrix);
                let mut worst = decomposition_ratio(T::TYPE, &view(a, matrix), &values, [u, v]);
                raise(&mut verdict.residual, worst);
                for side in sides.iter().filter(|_| !matches!(kind, Kind::General { .. })) {
                    let ratio = orthogonality_ratio(T::TYPE, side);
                    raise(&mut verdict.orthogonality, ratio);
                    worst = worst.max(ratio);
                }
                reason = (worst >= ACCURACY_LIMIT)
                    .then_some(Reason::Inaccurate { measure: "error", ratio: worst });
            }
            drop(sides);
            if let Some(reason) = reason {
                let failure = Unsolved { matrix, info: status.info(), reason };
                host_push(&mut verdict.failures, failure)?;
                self.values.spoil(matrix);
                self.vectors.iter_mut().for_each(|side| side.spoil(matrix));
            }
        }
        Ok(verdict)
    }

    /// The values as a file holds them: a vector, or for a batch a row for each matrix, as in NumPy.
    pub fn values_to_write(&self, is_batch: bool) -> Outcome<HostMatrix<Value>> {
        let HostMatrix { rows: each, count, ref values, .. } = self.values;
        let transposed =
            (0..values.len()).map(|index| values[index % count * each + index / count]);
        let (rows, cols, dimensions) = if is_batch { (count, each, 2) } else { (each, 1, 1) };
        Ok(HostMatrix { rows, cols, count: 1, dimensions, values: host_collect(transposed)? })
    }
}
