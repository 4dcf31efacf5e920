//! The family's key and parameters, their constraints, and the kernel that they select.

use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint, require};

use super::geometry::Geometry;
use super::model;
use super::task::Task;
use crate::base::ScalarType;
use crate::kernels::source::{DIVISOR, Defines, ELEMENT, REFLECTOR, STATUS, kernel_file};
use crate::kernels::target::{ASYNC_COPY, WARP};
use crate::kernels::{Method, require_group_fits};
use crate::plan::Family;

/// No kernel is to take 3 s, and one may take a third more than the estimate.
const MAX_COMPILE_SECONDS: f64 = 2.2;

const COMMON: [&str; 6] =
    [ELEMENT, ASYNC_COPY, WARP, DIVISOR, kernel_file!("team.h"), kernel_file!("stage.h")];
const LU: &str = kernel_file!("lu.h");
const CHOLESKY: &str = kernel_file!("cholesky.h");
const HOUSEHOLDER: &str = kernel_file!("householder.h");
const SUBSTITUTION: &str = kernel_file!("substitution.h");
const SOLVE: &str = kernel_file!("solve.cl");
const PRODUCT: &str = kernel_file!("product.cl");

pub struct OnChip;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        task: Task,
        /// Those of A. Small extents are exact.
        rows: Bucket,
        cols: Bucket,
        /// The columns of X.
        rhs: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// Over the keys, this is the cross-over to the blocked algorithms.
        enabled: bool = [false, true],
        /// Whether the batch is worth a kernel for its exact size.
        exact: bool = [false, true] if Self::is_enabled,
        /// The threads that share a matrix. Up to a warp they need no barrier.
        lane_rows: usize = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512] if Self::is_enabled,
        lane_cols: usize = [1, 2, 4, 8, 16, 32, 64] if Self::is_enabled,
        threads: usize = [32, 64, 128, 256, 512, 1024] if Self::is_enabled,
        /// The most right-hand sides that they take.
        columns: usize = [8, 16, 32, 64, 128] if Self::is_enabled,
        /// The registers that a thread gets beside its tiles. Fewer let more threads be resident.
        spare_registers: usize = [16, 32, 48, 64] if Self::is_enabled,
    }
}

impl Parameters {
    fn is_enabled(&self) -> bool {
        self.enabled
    }
}

impl Family for OnChip {
    const NAME: &'static str = "on_chip";
    const TEXT: &'static [&'static str] = &[
        COMMON[0],
        COMMON[1],
        COMMON[2],
        COMMON[3],
        COMMON[4],
        COMMON[5],
        STATUS,
        REFLECTOR,
        LU,
        CHOLESKY,
        HOUSEHOLDER,
        SUBSTITUTION,
        SOLVE,
        PRODUCT,
    ];
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, key: &Key, device: &Info) -> Constraint {
        if !parameters.enabled {
            return Ok(());
        }
        let (geometry, threads) = (Geometry::new(parameters, key, device), parameters.threads);
        require(geometry.team() <= threads, "a team is larger than its work-group")?;
        let widest = geometry.rhs.max(key.task.factors().map_or(0, |_| geometry.cols));
        require(
            parameters.lane_rows < 2 * geometry.rows && parameters.lane_cols < 2 * widest,
            "half of the lanes would have nothing",
        )?;
        require(
            !key.task.writes_a() || key.rhs.size() <= geometry.rhs,
            "the team that writes A must have every right-hand side",
        )?;
        // PoCL aborts on the others, or loses their statuses: it copies all that follows a loop of
        // barriers that may not run.
        let is_plain = geometry.exact_extents() == [true; 3] && geometry.teams() > 1;
        require(
            is_plain || !device.compiles_slowly || !key.task.is_fused(),
            "this compiler can fuse a solve only for exact sizes, with several teams",
        )?;
        require(
            geometry.registers() <= device.features.register_budget(threads),
            "the tiles must fit in registers",
        )?;
        require(
            geometry.local_bytes() <= device.dynamic_local_bytes,
            "the matrices must fit in local memory",
        )?;
        require(
            model::compile_seconds(&geometry) <= MAX_COMPILE_SECONDS,
            "the unrolled steps would compile slowly",
        )?;
        require_group_fits(device, threads, 0)
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        model::rank(key, device)
    }

    fn predicted_slowdown(parameters: &Parameters, key: &Key, device: &Info) -> f64 {
        model::predicted_slowdown(parameters, key, device)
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
    let [second_stage, third_stage, fourth_stage] = geometry.later_stages();
    // Other defines say all that these two do, and so points that differ in them can share a kernel.
    let shared = Parameters { columns: 0, spare_registers: 0, ..parameters };
    let defines = Defines::new(scalar, &shared, parameters.threads)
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
        .with("SECOND_STAGE", second_stage)
        .with("THIRD_STAGE", third_stage)
        .with("FOURTH_STAGE", fourth_stage)
        .with("CAN_BYPASS", geometry.can_bypass())
        .with("WORKSPACE_BYTES", geometry.workspace_bytes());
    let defines = task.switches().into_iter().fold(defines, |all, (name, on)| all.with(name, on));
    let parts = [
        (task.factors().is_some(), STATUS),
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
