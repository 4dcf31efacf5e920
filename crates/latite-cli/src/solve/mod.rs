//! `latite solve`: reads a system, solves it, judges the solution and writes it.

mod factored;
mod solution;
mod system;

use std::cmp::Ordering;
use std::path::PathBuf;

use latite::internal::{self, ACCURACY_LIMIT};
use latite::{Device, Scalar, ScalarType, with_scalar};
use serde::Serialize;

use crate::arguments::Common;
use crate::batch::{self, Unsolved};
use crate::failure::{Failure, Outcome};
use crate::files::{self, HostMatrix};
use crate::output;
use factored::Method;
use solution::{Refined, Solution};
use system::{System, SystemFiles};

#[derive(clap::Args)]
pub struct Arguments {
    /// The matrix: .mtx, or .npy, where three dimensions are a batch. A tall one gets the best fit, and
    /// a wide one the shortest solution
    a: PathBuf,
    /// The right-hand sides; else A times a vector of ones
    b: Option<PathBuf>,
    /// Write the solution here, as .mtx or .npy
    #[arg(short, long, value_name = "X")]
    output: Option<PathBuf>,
    /// The factorization; auto takes QR for a rectangle, tries Cholesky on a Hermitian matrix, and else takes LU
    #[arg(long, value_enum, ignore_case = true, default_value_t = Method::Auto)]
    method: Method,
    /// Factor by LU in single precision and refine to double, or fall back to double
    #[arg(long)]
    refine: bool,
}

#[derive(Serialize)]
struct Report {
    device: String,
    #[serde(rename = "type")]
    scalar: String,
    /// The unknowns.
    order: usize,
    equations: usize,
    batch: usize,
    right_hand_sides: usize,
    method: Method,
    refinement: Option<Refined>,
    ms: f64,
    compile_ms: f64,
    kernels_compiled: usize,
    /// This and the condition are the worst of the matrices that were factored.
    residual: Option<f64>,
    /// Of tall systems with one right-hand side, the largest ‖b − A·x‖₂.
    misfit: Option<f64>,
    reciprocal_condition: Option<f64>,
    log_abs_determinant: Option<f64>,
    failures: Vec<Unsolved>,
}

pub fn run(common: &Common, arguments: &Arguments) -> Outcome {
    let files = SystemFiles::open(&arguments.a, arguments.b.as_deref())?;
    arguments.output.iter().try_for_each(|path| batch::check_output(path, files.is_batch()))?;
    let scalar = files.scalar(common.scalar)?;
    require_suitable(arguments, files.extents(), scalar)?;
    let device = common.open_device(scalar)?;
    with_scalar!(scalar, T => solve(common, arguments, &device, files.read::<T>(&device)?))
}

fn require_suitable(
    arguments: &Arguments,
    [rows, cols]: [usize; 2],
    scalar: ScalarType,
) -> Outcome {
    let Arguments { a, method, refine, .. } = arguments;
    let needs_square = *refine || [Method::Lu, Method::Cholesky].contains(method);
    let cause = if rows != cols && needs_square {
        let asker = if *refine { "--refine".into() } else { method.to_string() };
        format!("{}: the matrix is {rows}×{cols}, and must be square for {asker}", a.display())
    } else if *refine && ![Method::Auto, Method::Lu].contains(method) {
        format!("--refine factors by LU, and not by {method}")
    } else if *refine && !scalar.is_double() {
        format!("--refine reaches double precision, and the system is in {scalar}: add --type f64")
    } else {
        return Ok(());
    };
    Err(Failure::usage(cause))
}

fn solve<T: Scalar>(
    common: &Common,
    arguments: &Arguments,
    device: &Device,
    system: System<T>,
) -> Outcome {
    let solution = if arguments.refine {
        Solution::refined(device, &system)
    } else {
        Solution::direct(device, &system, arguments.method)
    }?;
    let Solution { values, statuses, reciprocal_conditions: conditions, .. } = solution;
    let mut x = HostMatrix { values, rows: system.a.cols, ..system.b };
    let mut misfits = Vec::new();
    let (mut failures, mut residuals) = (Vec::new(), Vec::new());
    for (matrix, status) in statuses.iter().enumerate() {
        let residual = status.is_ok().then(|| system.residual(&x, matrix));
        residuals.extend(residual);
        misfits.extend(residual.and_then(|_| system.misfit(&x, matrix)));
        let reason = match residual {
            None => status.to_string(),
            Some(..ACCURACY_LIMIT) => continue,
            Some(f64::INFINITY) => {
                format!(
                    "not solved: B is not finite, or the solution is too large or too small for {}",
                    T::TYPE
                )
            }
            Some(residual) => format!(
                "not solved accurately: the scaled residual is {}",
                output::rounded(residual)
            ),
        };
        failures.push(Unsolved { matrix, info: status.info(), reason });
        x.spoil(matrix);
    }
    let factored_conditions = conditions.iter().zip(&statuses).filter(|(_, status)| status.is_ok());
    tracing::debug!("device memory peaked at {} bytes", internal::queue(device).memory_use().peak);
    let compilations = internal::queue(device).compilations();
    let report = Report {
        device: device.name(),
        scalar: T::TYPE.to_string(),
        order: x.rows,
        equations: system.a.rows,
        batch: x.count,
        right_hand_sides: x.cols,
        method: solution.method,
        refinement: solution.refined,
        ms: solution.time.as_secs_f64() * 1e3,
        compile_ms: compilations.time.as_secs_f64() * 1e3,
        kernels_compiled: compilations.compiled,
        residual: residuals.into_iter().reduce(f64::max),
        misfit: misfits.into_iter().reduce(f64::max),
        reciprocal_condition: factored_conditions.map(|(condition, _)| *condition).reduce(f64::min),
        log_abs_determinant: solution.log_abs_determinants.first().copied(),
        failures,
    };

    if common.json { output::json(&report) } else { print(&report, device) }?;
    warn_if_nearly_singular(&report, T::TYPE);
    // A batch keeps its good solutions. With none, an earlier file is better left alone.
    if let Some(path) = arguments.output.as_ref().filter(|_| report.failures.len() < x.count.max(1))
    {
        files::write(path, &x)?;
    }
    batch::verdict(&arguments.a, report.batch, &report.failures)
}

fn print(report: &Report, device: &Device) -> Outcome {
    let Report { scalar, order, equations, batch, right_hand_sides, method, .. } = report;
    let matrices = if *batch == 1 { String::new() } else { format!("{batch} matrices of ") };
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
    output::labelled([
        ("device", Some(device.to_string())),
        (
            "system",
            Some(format!(
                "{matrices}{equations}×{order} in {scalar}, {right_hand_sides} right-hand side{plural}"
            )),
        ),
        ("method", Some(format!("{method}{aim}"))),
        ("refinement", refinement),
        ("time", Some(output::time(report.ms, report.kernels_compiled))),
        (
            "scaled residual",
            report.residual.map(|ratio| {
                format!("{} (under {ACCURACY_LIMIT} is right)", output::rounded(ratio))
            }),
        ),
        ("misfit", report.misfit.map(|norm| format!("{norm:.6e}"))),
        (
            "condition",
            report
                .reciprocal_condition
                .map(|reciprocal| format!("about {:.1e}", reciprocal.recip())),
        ),
        (
            "log |det|",
            report.log_abs_determinant.filter(|log| log.is_finite()).map(|log| format!("{log:.6}")),
        ),
    ])
}

fn warn_if_nearly_singular(report: &Report, scalar: ScalarType) {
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
