//! cuBLAS: gemm, batched too, and trsm.

use std::ffi::{c_int, c_void};

use latite::Device;

use super::{Call, Library, Peer, Runner, invoke, require_success};
use crate::failure::Outcome;

const NAME: &str = "cuBLAS";

struct Cublas {
    library: Library,
    handle: *mut c_void,
}

pub fn load(device: &Device) -> Outcome<Box<dyn Peer>> {
    let library = Library::open(NAME, &["libcublas.so.13", "libcublas.so.12"])?;
    let mut handle: *mut c_void = std::ptr::null_mut();
    // SAFETY: these are the parameters of cublas_api.h, and the stream outlives the benchmark.
    unsafe {
        require_success(NAME, invoke!(library, "cublasCreate_v2" => c_int, &raw mut handle))?;
        require_success(
            NAME,
            invoke!(library, "cublasSetStream_v2" => c_int, handle, device.raw_queue()),
        )?;
    }
    Ok(Box::new(Cublas { library, handle }))
}

impl Peer for Cublas {
    fn name(&self) -> String {
        NAME.into()
    }

    fn prepare(&self, call: Call) -> Outcome<Option<Runner<'_>>> {
        let Self { library, handle } = *self;
        let suffix = match (call.routine, call.count) {
            ("gemm" | "trsm", 1) => "_v2",
            ("gemm", _) => "StridedBatched",
            _ => return Ok(None),
        };
        let name = format!("cublas{}{}{suffix}", call.letter(), call.routine);
        Ok(Some(Box::new(move || {
            let ([alpha, beta], [trans_a, trans_b]) = (call.coefficients(), call.transpositions());
            let [side, triangle, diagonal] =
                [call.options.is_right, call.options.is_upper, call.options.has_unit_diagonal]
                    .map(c_int::from);
            // SAFETY: these are the parameters of cublas_api.h, and the matrices are live.
            let status = unsafe {
                match call.matrices[..] {
                    [a, b, c] if call.count == 1 => invoke!(
                        library, &name => c_int, handle, trans_a, trans_b, c.rows, c.cols, call.depth(),
                        alpha, a.start, a.ld, b.start, b.ld, beta, c.start, c.ld,
                    ),
                    [a, b, c] => invoke!(
                        library, &name => c_int, handle, trans_a, trans_b, c.rows, c.cols, call.depth(),
                        alpha, a.start, a.ld, a.batch_stride, b.start, b.ld, b.batch_stride,
                        beta, c.start, c.ld, c.batch_stride, call.count,
                    ),
                    [a, b] => invoke!(
                        library, &name => c_int, handle, side, triangle, trans_a, diagonal,
                        b.rows, b.cols, alpha, a.start, a.ld, b.start, b.ld,
                    ),
                    _ => unreachable!("gemm has three operands, and trsm two"),
                }
            };
            require_success(NAME, status)
        })))
    }
}
