//! The product as the planner sees it, and the kernel that a point selects.

use super::model;
use super::parameters::{Key, Parameters, Variant};
use crate::kernels::common::*;

const TILE: &str = kernel_file!("tile.h");
const EPILOGUE: &str = kernel_file!("epilogue.h");
const STAGES: &str = kernel_file!("stages.h");
const PORTABLE: [&str; 2] = [kernel_file!("portable_layout.h"), kernel_file!("portable.cl")];
const TENSOR: &str = kernel_file!("tensor.cl");
const PADDED_SLABS: &str = kernel_file!("padded_slabs.h");
const PIPELINE: &str = kernel_file!("tensor_pipeline.h");
/// The files that give a kernel `add_product`, which multiplies slabs on the f64 instruction.
pub const TENSOR_PIPELINE: [&str; 8] =
    [ELEMENT, ASYNC_COPY, F64_MMA, Problem::TEXT, TILE, PADDED_SLABS, STAGES, PIPELINE];
const HALF: &str = kernel_file!("half.cl");

c_struct! {
    /// The shape of a product, and what its kernel conjugates and writes.
    pub struct Problem {
        pub rows: usize,
        pub cols: usize,
        pub depth: usize,
        /// The slices that the depth is cut into. Each has a matrix of C to itself.
        pub slices: usize,
        pub slice_depth: usize,
        /// Whether C is written below its diagonal. The diagonal itself always is.
        pub writes_below: i32,
        pub writes_above: i32,
        pub conjugates_b: i32,
        pub conjugates_product: i32,
    }
}

pub struct Gemm;

impl Family for Gemm {
    const NAME: &'static str = "gemm";
    const TEXT: &'static [&'static str] = &[
        ELEMENT,
        ASYNC_COPY,
        F64_MMA,
        Problem::TEXT,
        TILE,
        EPILOGUE,
        STAGES,
        PORTABLE[0],
        PORTABLE[1],
        PADDED_SLABS,
        PIPELINE,
        TENSOR,
        HALF_MMA,
        HALF,
    ];
    const COMPILE_MS: usize = 250;
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, key: &Key, device: &Info) -> Constraint {
        parameters.check(key, device)
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        model::rank(key, device)
    }

    fn source(parameters: &Parameters, key: &Key, device: &Info) -> Option<Source> {
        let defines = parameters
            .defines(key.scalar, [key.a_along_depth, key.b_along_depth], key.aligned, device)
            .with("C_IS_CONTIGUOUS", key.c_is_contiguous);
        let padded = |defines| parameters.with_pitches(defines, key);
        let source = match parameters.variant {
            Variant::Portable => {
                let files = [ELEMENT, Problem::TEXT, TILE, PORTABLE[0], EPILOGUE, PORTABLE[1]];
                return Some(padded(defines).source("gemm_portable", &files));
            }
            Variant::Tensor => {
                let files = [&TENSOR_PIPELINE[..], &[EPILOGUE, TENSOR]].concat();
                padded(defines).with("USES_DOUBLE", true).source("gemm_tensor", &files)
            }
            Variant::Half | Variant::Warpgroup => {
                let files =
                    [ELEMENT, ASYNC_COPY, Problem::TEXT, TILE, HALF_MMA, STAGES, EPILOGUE, HALF];
                defines.source("gemm_half", &files)
            }
        };
        Some(Source { dynamic_local_bytes: parameters.local_bytes(key), ..source })
    }

    fn is_portable(parameters: &Parameters) -> bool {
        parameters.is_portable()
    }
}
