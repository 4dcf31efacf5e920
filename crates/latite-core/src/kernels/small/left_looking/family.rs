//! The family as the planner sees it, and the kernel that a point selects.

use super::geometry::{Geometry, Key, Parameters};
use super::model;
use crate::kernels::common::*;
use crate::kernels::small::problem::Problem;
use crate::kernels::small::task::Task;
use crate::kernels::small::{FAILURE, MATRIX, PIVOTING};

const PANEL: &str = kernel_file!("panel.h");
const UPDATE: &str = kernel_file!("update.h");
const COMMON: [&str; 10] =
    [ELEMENT, ASYNC_COPY, WARP, DIVISOR, F64_MMA, MMA_SUMS, Problem::TEXT, MATRIX, PANEL, UPDATE];
const FORWARD: &str = kernel_file!("forward.h");
const LU: &str = kernel_file!("lu.cl");
const CHOLESKY: &str = kernel_file!("cholesky.cl");
const QR: &str = kernel_file!("qr.cl");
const SOLVE: &str = kernel_file!("solve.cl");

/// The entry and the further files of the kernel for a task, if there is one.
pub fn kernel_for(task: Task) -> Option<(&'static str, &'static [&'static str])> {
    Some(match task {
        Task::Factor(Method::Lu) => (
            "factor_lu_left_looking",
            &[STATUS, FAILURE, MAGNITUDE, MULTIPLIER, FORWARD, PIVOTING, LU],
        ),
        Task::Factor(Method::Cholesky) => {
            ("factor_cholesky_left_looking", &[STATUS, FAILURE, SQUARE, CHOLESKY])
        }
        Task::Factor(Method::Qr) => ("factor_qr_left_looking", &[STATUS, FAILURE, REFLECTOR, QR]),
        Task::Substitute
        | Task::Solve(Method::Lu | Method::Cholesky)
        | Task::Invert(Method::Lu) => ("solve_left_looking", &[FORWARD, SOLVE]),
        _ => return None,
    })
}

pub struct LeftLooking;

impl Family for LeftLooking {
    const NAME: &'static str = "left_looking";
    const TEXT: &'static [&'static str] = &[
        COMMON[0], COMMON[1], COMMON[2], COMMON[3], COMMON[4], COMMON[5], COMMON[6], COMMON[7],
        COMMON[8], COMMON[9], PIVOTING, STATUS, FAILURE, MAGNITUDE, MULTIPLIER, SQUARE, REFLECTOR,
        FORWARD, LU, CHOLESKY, QR, SOLVE,
    ];
    const COMPILE_MS: usize = 600;
    type Key = Key;
    type Parameters = Parameters;

    fn check(&parameters: &Parameters, &key: &Key, device: &Info) -> Constraint {
        if parameters.enabled { Geometry { parameters, key, device }.check() } else { Ok(()) }
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        model::rank(*key, device)
    }

    fn idle(key: &Key, _: &Info) -> &'static [&'static str] {
        match key.task {
            Task::Factor(Method::Qr) => &["depth"],
            _ => &[],
        }
    }

    fn source(&parameters: &Parameters, &key: &Key, device: &Info) -> Option<Source> {
        let (entry, files) = kernel_for(key.task).filter(|_| parameters.enabled)?;
        let geometry = Geometry { parameters, key, device };
        // Where the launch gives the size of local memory, near heights can share one text.
        let declared =
            if device.features.sizes_local_memory { 0 } else { geometry.panel_elements() };
        let defines = Defines::bare(key.scalar, parameters.threads)
            .with("WIDTH", parameters.width)
            .with("DEPTH", parameters.depth)
            .with("PITCH", geometry.pitch())
            .with("THREAD_ROWS", geometry.thread_rows())
            .with("PANEL_ELEMENTS", declared)
            .with("RESIDENT", geometry.resident())
            .with("USES_DOUBLE", true)
            .with("MMA_ROWS", device.features.f64_mma_rows)
            .with("MMA_DEPTH", 4usize);
        let defines = key.task.define(defines);
        let source = defines.source(entry, &[&COMMON, files].concat());
        Some(Source {
            dynamic_local_bytes: geometry.panel_elements() * key.scalar.size(),
            ..source
        })
    }

    /// If a driver rejects the kernel, another tier stands in.
    fn is_portable(parameters: &Parameters) -> bool {
        !parameters.enabled
    }
}
