//! The family as the planner sees it, and the kernel that a point selects.

use super::geometry::{Geometry, Key, Parameters};
use super::model;
use crate::kernels::common::*;
use crate::kernels::small::problem::Problem;
use crate::kernels::small::task::Task;
use crate::kernels::small::{FAILURE, MATRIX, PIVOTING};

/// Every kernel starts with so many files of the family's text.
const COMMON_FILES: usize = 8;
const TILE: &str = kernel_file!("tile.h");
const SUBSTITUTION: &str = kernel_file!("substitution.h");
const LU: &str = kernel_file!("lu.cl");
const CHOLESKY: &str = kernel_file!("cholesky.cl");
const QR: &str = kernel_file!("qr.cl");
const SIDES: &str = kernel_file!("sides.h");
const REFLECTORS: &str = kernel_file!("reflectors.h");
const REFLECT: &str = kernel_file!("reflect.cl");
const SOLVE: &str = kernel_file!("solve.cl");

/// The entry and the further files of the kernel for a task, if there is one.
pub fn kernel_for(task: Task) -> Option<(&'static str, &'static [&'static str])> {
    Some(match task {
        Task::Factor(Method::Lu) => (
            "factor_lu_in_tiles",
            &[STATUS, FAILURE, MAGNITUDE, MULTIPLIER, PIVOTING, SUBSTITUTION, LU],
        ),
        Task::Factor(Method::Cholesky) => {
            ("factor_cholesky_in_tiles", &[STATUS, FAILURE, CHOLESKY])
        }
        Task::Factor(Method::Qr) => {
            ("factor_qr_in_tiles", &[STATUS, FAILURE, REFLECTOR, REFLECTORS, QR])
        }
        Task::Reflect => ("reflect_in_tiles", &[SIDES, REFLECTORS, REFLECT]),
        Task::Substitute
        | Task::Solve(Method::Lu | Method::Cholesky)
        | Task::Invert(Method::Lu) => ("solve_in_tiles", &[SIDES, SUBSTITUTION, SOLVE]),
        _ => return None,
    })
}

pub struct WarpTiles;

impl Family for WarpTiles {
    const NAME: &'static str = "warp_tiles";
    const TEXT: &'static [&'static str] = &[
        ELEMENT,
        ASYNC_COPY,
        WARP,
        DIVISOR,
        LANES,
        Problem::TEXT,
        MATRIX,
        TILE,
        STATUS,
        FAILURE,
        MAGNITUDE,
        MULTIPLIER,
        PIVOTING,
        REFLECTOR,
        SUBSTITUTION,
        LU,
        CHOLESKY,
        REFLECTORS,
        QR,
        SIDES,
        SOLVE,
        REFLECT,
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
            Task::Factor(Method::Qr) => &["rhs_tiles"],
            Task::Factor(_) => &["warps", "rhs_tiles"],
            _ => &[],
        }
    }

    fn source(&parameters: &Parameters, &key: &Key, device: &Info) -> Option<Source> {
        let (entry, files) = kernel_for(key.task).filter(|_| parameters.enabled)?;
        let geometry = Geometry { parameters, key, device };
        let [row_tiles, col_tiles] = geometry.tiles();
        let defines = Defines::bare(key.scalar, geometry.threads())
            .with("ROW_TILES", row_tiles)
            .with("COL_TILES", col_tiles)
            .with("RHS_TILES", geometry.rhs_tiles())
            .with("ROLL", geometry.roll())
            .with("THREAD_ROWS", geometry.thread_rows())
            .with("WORKSPACE_BYTES", geometry.workspace_bytes())
            .with("RESIDENT", geometry.resident())
            .with("FETCHES_LINES", key.task.factors_lu())
            .with("USES_DOUBLE", true);
        let defines = key.task.define(defines);
        let source = defines.source(entry, &[&Self::TEXT[..COMMON_FILES], files].concat());
        Some(Source { dynamic_local_bytes: geometry.workspace_bytes(), ..source })
    }

    /// If a driver rejects the kernel, another tier stands in.
    fn is_portable(parameters: &Parameters) -> bool {
        !parameters.enabled
    }
}
