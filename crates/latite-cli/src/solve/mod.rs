//! `latite solve`: reads a system, solves it, judges the solution and writes it.

mod factored;
mod report;
mod solution;
mod system;

use crate::batch::{self, Reason, Timing, Unsolved};
use crate::prelude::*;
use factored::Method;
use report::Report;
use solution::Solution;
use system::{System, SystemFiles};

#[derive(clap::Args)]
pub struct Arguments {
    /// The matrix: .mtx, or .npy, where three dimensions are a batch. A tall one gets the best fit, and
    /// a wide one the shortest solution
    a: PathBuf,
    /// The right-hand sides; else A times a vector of ones
    b: Option<PathBuf>,
    /// Write the solution here, as .mtx or .npy; only a small one is printed
    #[arg(short, long, value_name = "X")]
    output: Option<PathBuf>,
    /// The factorization; auto takes QR for a rectangle, tries Cholesky on a Hermitian matrix, and else takes LU
    #[arg(long, value_enum, ignore_case = true, default_value_t = Method::Auto)]
    method: Method,
    /// Factor by LU in single precision and refine to double, or fall back to double
    #[arg(long)]
    refine: bool,
}

impl Arguments {
    pub fn paths(&self) -> Paths {
        let inputs = self.b.iter().chain([&self.a]);
        Paths::default().with(Role::Input, inputs).with(Role::Output, &self.output)
    }
}

pub fn run(common: &Common, arguments: &Arguments) -> Outcome {
    let files = SystemFiles::open(&arguments.a, arguments.b.as_deref())?;
    arguments.output.iter().try_for_each(|path| files::check_format(path, files.is_batch()))?;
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
    let (mut failures, mut residual, mut misfit) = (Vec::new(), None, None);
    if !statuses.is_empty() {
        batch::require_room_to_judge([system.a.rows, x.rows, x.cols])?;
    }
    for (matrix, &status) in statuses.iter().enumerate() {
        let reason = if status.is_ok() {
            let ratio = system.residual(&x, matrix);
            batch::raise(&mut residual, ratio);
            if let Some(norm) = system.misfit(&x, matrix) {
                batch::raise(&mut misfit, norm);
            }
            match ratio {
                ..ACCURACY_LIMIT => continue,
                f64::INFINITY => Reason::OutOfRange(T::TYPE),
                _ => Reason::Inaccurate { measure: "residual", ratio },
            }
        } else {
            Reason::Status(status)
        };
        host_push(&mut failures, Unsolved { matrix, info: status.info(), reason })?;
        x.spoil(matrix);
    }
    let factored_conditions = conditions.iter().zip(&statuses).filter(|(_, status)| status.is_ok());
    tracing::debug!("device memory peaked at {} bytes", device.queue().memory_use().peak);
    let report = Report {
        device: device.name(),
        scalar: T::TYPE.to_string(),
        order: x.rows,
        equations: system.a.rows,
        batch: x.count,
        right_hand_sides: x.cols,
        method: solution.method,
        refinement: solution.refined,
        timing: Timing::new(solution.time, device),
        residual,
        misfit,
        reciprocal_condition: factored_conditions.map(|(condition, _)| *condition).reduce(f64::min),
        log_abs_determinant: solution.log_abs_determinants.first().copied(),
        failures,
    };

    if common.json { output::json(&report) } else { report::print(&report, device) }?;
    // A batch keeps its good solutions. With none, an earlier file is better left alone.
    let (has_solution, file) =
        (report.failures.len() < x.count.max(1), arguments.output.as_deref());
    if let Some(path) = file.filter(|_| has_solution) {
        files::draft(path, &x)?.publish()?;
    }
    if has_solution && !common.json {
        report::print_solution(&x, file)?;
    }
    report::warn_if_nearly_singular(&report, T::TYPE);
    batch::verdict(&arguments.a, report.batch, &report.failures)
}
