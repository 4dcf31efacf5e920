//! What `eigh`, `eig` and `svd` print and write.

use serde::Serializer;

use super::decomposition::{Decomposition, Verdict};
use super::{Job, Kind};
use crate::batch::{self, Timing, Unsolved, judged};
use crate::output::precise;
use crate::prelude::*;

/// The number of values that are shown at each end of a long list.
const SHOWN: usize = 5;

#[derive(Serialize)]
#[serde(bound = "")]
struct Report<'a, T: Scalar> {
    device: String,
    #[serde(rename = "type")]
    scalar: String,
    rows: usize,
    cols: usize,
    batch: usize,
    #[serde(flatten)]
    timing: Timing,
    residual: Option<f64>,
    orthogonality: Option<f64>,
    values: Values<'a, T>,
    failures: &'a [Unsolved],
}

/// The values as JSON's lists, which borrow them where they lie.
enum Values<'a, T> {
    Batch(&'a HostMatrix<T>),
    List(&'a [T]),
}

impl<T: Scalar> Serialize for Values<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let parts = |value: &T| {
            let c64 { re, im } = value.to_c64();
            [re, im]
        };
        match *self {
            Self::Batch(batch) => {
                serializer.collect_seq((0..batch.count).map(|matrix| Self::List(batch.nth(matrix))))
            }
            Self::List(values) if T::TYPE.is_complex() => {
                serializer.collect_seq(values.iter().map(parts))
            }
            Self::List(values) => {
                serializer.collect_seq(values.iter().map(|value| value.to_c64().re))
            }
        }
    }
}

impl Job<'_> {
    pub(super) fn finish<T: Scalar, Value: Scalar, Element: Scalar>(
        &self,
        device: &Device,
        a: &HostMatrix<T>,
        mut found: Decomposition<Value, Element>,
    ) -> Outcome {
        let Verdict { residual, orthogonality, failures } = found.judge(self.kind, a)?;
        let (all, is_batch) = (&found.values, a.dimensions == 3);
        let report = Report {
            device: device.name(),
            scalar: T::TYPE.to_string(),
            rows: a.rows,
            cols: a.cols,
            batch: a.count,
            timing: Timing::new(found.time, device),
            residual,
            orthogonality,
            values: if is_batch { Values::Batch(all) } else { Values::List(&all.values) },
            failures: &failures,
        };
        if self.common.json {
            output::json(&report)?;
        } else {
            print(&report, device)?;
            if a.count == 1 && failures.is_empty() {
                print_values(self.kind, &found.values.values)?;
            }
        }
        // A batch keeps its good results. With none, earlier files are better left alone.
        if failures.len() < a.count.max(1) {
            let mut drafts = Vec::new();
            if let Some(path) = &self.input.output {
                drafts.push(files::draft(path, &found.values_to_write(is_batch)?)?);
            }
            for (path, side) in self.vectors.iter().zip(&found.vectors) {
                drafts.push(files::draft(path, side)?);
            }
            files::publish_all(drafts)?;
        }
        batch::verdict(&self.input.a, a.count, &failures)
    }
}

fn print<T: Scalar>(report: &Report<T>, device: &Device) -> Outcome {
    let Report { scalar, rows, cols, batch, .. } = report;
    output::labelled([
        ("device", Some(device.to_string())),
        ("matrix", Some(batch::describe(*batch, [*rows, *cols], scalar))),
        ("time", Some(report.timing.text())),
        ("scaled residual", report.residual.map(judged)),
        ("orthogonality", report.orthogonality.map(judged)),
    ])
}

fn print_values<T: Scalar>(kind: Kind, values: &[T]) -> Outcome {
    let hidden = values.len().saturating_sub(2 * SHOWN);
    let (first, rest) = values.split_at(values.len().min(SHOWN));
    let gap = (hidden > 0).then(|| format!("… {hidden} more, which -o and --json give"));
    let lines = first.iter().map(precise).chain(gap).chain(rest[hidden..].iter().map(precise));
    let label =
        if matches!(kind, Kind::Singular { .. }) { "singular values" } else { "eigenvalues" };
    output::block(label, lines)
}
