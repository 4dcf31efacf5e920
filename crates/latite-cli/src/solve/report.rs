//! What `latite solve` prints.

use std::cmp::Ordering;

use super::factored::Method;
use super::solution::Refined;
use crate::batch::{self, Timing, Unsolved};
use crate::prelude::*;

/// A solution is printed if it has no more rows than this, over the whole batch, and columns.
const MAX_PRINTED_ROWS: usize = 50;
const MAX_PRINTED_COLS: usize = 4;

#[derive(Serialize)]
pub struct Report {
    pub device: String,
    #[serde(rename = "type")]
    pub scalar: String,
    /// The number of unknowns.
    pub order: usize,
    pub equations: usize,
    pub batch: usize,
    pub right_hand_sides: usize,
    pub method: Method,
    pub refinement: Option<Refined>,
    #[serde(flatten)]
    pub timing: Timing,
    /// The largest scaled residual among the matrices that were factored.
    pub residual: Option<f64>,
    /// The largest ‖b − A·x‖₂, for tall systems with one right-hand side.
    pub misfit: Option<f64>,
    pub reciprocal_condition: Option<f64>,
    pub log_abs_determinant: Option<f64>,
    pub failures: Vec<Unsolved>,
}

pub fn print(report: &Report, device: &Device) -> Outcome {
    let Report { scalar, order, equations, batch, right_hand_sides, method, .. } = report;
    let matrices = batch::describe(*batch, [*equations, *order], scalar);
    let plural = if *right_hand_sides == 1 { "" } else { "s" };
    let aim = match equations.cmp(order) {
        Ordering::Greater => ", for the least squares",
        Ordering::Less => ", for the solution of least norm",
        Ordering::Equal => "",
    };
    let refinement = report.refinement.map(|refined| match refined.steps {
        Some(1) => "from single precision, in 1 step".into(),
        Some(steps) => format!("from single precision, in {steps} steps"),
        None => format!("did not converge, so it fell back to {scalar}"),
    });
    let condition = report.reciprocal_condition.map(f64::recip);
    let log = report.log_abs_determinant.filter(|log| log.is_finite());
    output::labelled([
        ("device", Some(device.to_string())),
        ("system", Some(format!("{matrices}, {right_hand_sides} right-hand side{plural}"))),
        ("method", Some(format!("{method}{aim}"))),
        ("refinement", refinement),
        ("time", Some(report.timing.text())),
        ("scaled residual", report.residual.map(batch::judged)),
        ("misfit", report.misfit.map(|norm| format!("{norm:.6e}"))),
        ("condition", condition.map(|condition| format!("about {condition:.1e}"))),
        ("log |det|", log.map(|log| format!("{log:.6}"))),
    ])
}

/// Prints a small solution, with its rows counted from 1. Of a large one it says where to find it.
pub fn print_solution<T: Scalar>(x: &HostMatrix<T>, file: Option<&Path>) -> Outcome {
    if x.values.is_empty() {
        return Ok(());
    }
    if x.count * x.rows > MAX_PRINTED_ROWS || x.cols > MAX_PRINTED_COLS {
        let place = match file {
            Some(file) => format!("written to {}", file.display()),
            None => "too large to print: add -o x.npy to save it".into(),
        };
        return output::labelled([("solution", Some(place))]);
    }
    let width = x.values.iter().map(|value| output::precise(value).len()).max().unwrap_or(0);
    (0..x.count).try_for_each(|matrix| {
        let line = |row: usize| {
            let values = x.nth(matrix)[row..].iter().step_by(x.rows);
            let cells = values.map(|value| format!("{:>width$}", output::precise(value)));
            format!("{:<3} {}", row + 1, Vec::from_iter(cells).join("  "))
        };
        let label = if x.count == 1 { "solution".into() } else { format!("solution {matrix}") };
        output::block(&label, (0..x.rows).map(line))
    })
}

pub fn warn_if_nearly_singular(report: &Report, scalar: ScalarType) {
    if let Some(reciprocal) =
        report.reciprocal_condition.filter(|value| *value < scalar.unit_roundoff())
    {
        let subject = if report.batch == 1 { "the matrix" } else { "a matrix of the batch" };
        tracing::warn!(
            "{subject} is singular to working precision (condition about {:.1e} in {scalar}), so the \
             solution may have no correct digit",
            reciprocal.recip()
        );
    }
}
