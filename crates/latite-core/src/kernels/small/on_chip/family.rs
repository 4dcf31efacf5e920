//! The family as the planner sees it, and the kernel that a point selects.

use super::geometry::Geometry;
use super::parameters::{Key, Parameters};
use super::{constraints, model};
use crate::kernels::common::*;
use crate::kernels::small::problem::Problem;

const COMMON: [&str; 8] = [
    ELEMENT,
    ASYNC_COPY,
    WARP,
    DIVISOR,
    MAGNITUDE,
    Problem::TEXT,
    kernel_file!("layout.h"),
    kernel_file!("staging.h"),
];
const LU: &str = kernel_file!("lu.h");
const CHOLESKY: &str = kernel_file!("cholesky.h");
const HOUSEHOLDER: &str = kernel_file!("householder.h");
const SUBSTITUTION: &str = kernel_file!("substitution.h");
const SOLVE: &str = kernel_file!("solve.cl");
const PRODUCT: &str = kernel_file!("product.cl");

pub struct OnChip;

impl Family for OnChip {
    const NAME: &'static str = "on_chip";
    const TEXT: &'static [&'static str] = &[
        COMMON[0],
        COMMON[1],
        COMMON[2],
        COMMON[3],
        COMMON[4],
        COMMON[5],
        COMMON[6],
        COMMON[7],
        STATUS,
        REFLECTOR,
        MULTIPLIER,
        LU,
        CHOLESKY,
        HOUSEHOLDER,
        SUBSTITUTION,
        SOLVE,
        PRODUCT,
    ];
    const COMPILE_MS: usize = 300;
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, key: &Key, device: &Info) -> Constraint {
        constraints::check(parameters, key, device)
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        model::rank(key, device)
    }

    fn idle(key: &Key, _: &Info) -> &'static [&'static str] {
        let has_runs = key.task.factors().is_some() || key.task.substitutions() > 0;
        match (has_runs, key.rhs.size()) {
            (true, 0) => &["columns"],
            (true, _) => &[],
            (false, _) => &["roll"],
        }
    }

    fn source(parameters: &Parameters, key: &Key, device: &Info) -> Option<Source> {
        parameters.enabled.then(|| source(&Geometry::new(parameters, key, device), device))
    }

    /// If a driver rejects the kernel, the blocked algorithm stands in.
    fn is_portable(parameters: &Parameters) -> bool {
        !parameters.enabled
    }
}

fn source(geometry: &Geometry, device: &Info) -> Source {
    let (Key { scalar, task, .. }, parameters) = (geometry.key, geometry.parameters);
    let [exact_rows, exact_cols, exact_rhs] = geometry.exact_extents();
    let [second_phase, third_phase, fourth_phase] = geometry.later_phases();
    // The kernel sees the first two parameters only through other defines. Without them, points that
    // differ in nothing else can share a binary.
    let shared = Parameters { columns: 0, spare_registers: 0, roll: geometry.roll(), ..parameters };
    let defines = Defines::new(scalar, &shared, parameters.threads)
        .with("IS_COMPACT", !parameters.exact || geometry.roll() > 2)
        .with("RESIDENT", geometry.resident(device))
        .with("ROW_CAPACITY", geometry.rows)
        .with("COL_CAPACITY", geometry.cols)
        .with("RHS_CAPACITY", geometry.rhs)
        .with("X_ROW_CAPACITY", geometry.x_rows())
        .with("HAS_EXACT_ROWS", exact_rows)
        .with("HAS_EXACT_COLS", exact_cols)
        .with("HAS_EXACT_RHS", exact_rhs)
        .with("A_PITCH", Geometry::pitch(geometry.rows))
        .with("X_PITCH", Geometry::pitch(geometry.x_rows()))
        .with("PIVOT_ROW_PITCH", geometry.pivot_row_pitch())
        .with("SECOND_PHASE", second_phase)
        .with("THIRD_PHASE", third_phase)
        .with("FOURTH_PHASE", fourth_phase)
        .with("CAN_BYPASS", geometry.can_bypass())
        .with("WORKSPACE_BYTES", geometry.workspace_bytes());
    let defines = task.define(defines);
    let parts = [
        (task.factors().is_some(), STATUS),
        (task.factors_lu(), MULTIPLIER),
        (task.factors_lu(), LU),
        (task.factors() == Some(Method::Cholesky), CHOLESKY),
        (task.factors() == Some(Method::Qr), REFLECTOR),
        (task.has_reflectors(), HOUSEHOLDER),
        (task.substitutions() > 0, SUBSTITUTION),
        (true, if task.is_product() { PRODUCT } else { SOLVE }),
    ];
    let needed = parts.into_iter().filter_map(|(is_needed, text)| is_needed.then_some(text));
    let entry = if task.is_product() { "multiply_on_chip" } else { "solve_on_chip" };
    let source = defines.source(entry, &Vec::from_iter(COMMON.into_iter().chain(needed)));
    Source { dynamic_local_bytes: geometry.local_bytes(), ..source }
}
