//! What the three commands print and write.

use latite::internal::{self, ACCURACY_LIMIT};
use latite::{Device, Scalar, c64};
use serde::Serialize;

use super::decomposition::{Decomposition, Verdict};
use super::{Job, Kind};
use crate::batch::{self, Unsolved};
use crate::failure::Outcome;
use crate::files::{self, HostMatrix};
use crate::output::{self, rounded};

/// Of more than twice as many values, this many are shown at each end.
const SHOWN: usize = 5;

#[derive(Serialize)]
struct Report<'a> {
    device: String,
    #[serde(rename = "type")]
    scalar: String,
    rows: usize,
    cols: usize,
    batch: usize,
    ms: f64,
    compile_ms: f64,
    kernels_compiled: usize,
    residual: Option<f64>,
    orthogonality: Option<f64>,
    values: Values,
    failures: &'a [Unsolved],
}

#[derive(Serialize)]
#[serde(untagged)]
enum Values {
    Real(f64),
    Complex([f64; 2]),
    List(Vec<Values>),
}

impl Values {
    fn of<T: Scalar>(values: &[T]) -> Self {
        let number = |value: &T| {
            let c64 { re, im } = value.to_c64();
            if T::TYPE.is_complex() { Self::Complex([re, im]) } else { Self::Real(re) }
        };
        Self::List(values.iter().map(number).collect())
    }
}

impl Job<'_> {
    pub(super) fn finish<T: Scalar, Value: Scalar, Cell: Scalar>(
        &self,
        device: &Device,
        a: &HostMatrix<T>,
        mut found: Decomposition<Value, Cell>,
    ) -> Outcome {
        let Verdict { residual, orthogonality, failures } = found.judge(self.kind, a);
        let (compilations, is_batch) = (internal::queue(device).compilations(), a.dimensions == 3);
        let of_matrix = |matrix| Values::of(found.values.nth(matrix));
        let report = Report {
            device: device.name(),
            scalar: T::TYPE.to_string(),
            rows: a.rows,
            cols: a.cols,
            batch: a.count,
            ms: found.time.as_secs_f64() * 1e3,
            compile_ms: compilations.time.as_secs_f64() * 1e3,
            kernels_compiled: compilations.compiled,
            residual,
            orthogonality,
            values: if is_batch {
                Values::List((0..a.count).map(of_matrix).collect())
            } else {
                of_matrix(0)
            },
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
            if let Some(path) = &self.input.output {
                files::write(path, &found.values_to_write(is_batch))?;
            }
            self.vectors
                .iter()
                .zip(&found.vectors)
                .try_for_each(|(path, side)| files::write(path, side))?;
        }
        batch::verdict(&self.input.a, a.count, &failures)
    }
}

fn print(report: &Report, device: &Device) -> Outcome {
    let Report { scalar, rows, cols, batch, .. } = report;
    let matrices = if *batch == 1 { String::new() } else { format!("{batch} matrices of ") };
    let judged = |ratio: f64| format!("{} (under {ACCURACY_LIMIT} is right)", rounded(ratio));
    output::labelled([
        ("device", Some(device.to_string())),
        ("matrix", Some(format!("{matrices}{rows}×{cols} in {scalar}"))),
        ("time", Some(output::time(report.ms, report.kernels_compiled))),
        ("scaled residual", report.residual.map(judged)),
        ("orthogonality", report.orthogonality.map(judged)),
    ])
}

fn print_values<T: Scalar>(kind: Kind, values: &[T]) -> Outcome {
    let digits = if T::TYPE.is_double() { 15 } else { 6 };
    let text = |value: &T| match value.to_c64() {
        c64 { re, im: 0.0 } => format!("{re:.digits$e}"),
        value => format!("{value:.digits$e}"),
    };
    let hidden = values.len().saturating_sub(2 * SHOWN);
    let (first, rest) = values.split_at(values.len().min(SHOWN));
    let gap = (hidden > 0).then(|| format!("… {hidden} more, which -o and --json give"));
    let lines = first.iter().map(text).chain(gap).chain(rest[hidden..].iter().map(text));
    let label =
        if matches!(kind, Kind::Singular { .. }) { "singular values" } else { "eigenvalues" };
    output::labelled(std::iter::once(label).chain(std::iter::repeat("")).zip(lines.map(Some)))
}
