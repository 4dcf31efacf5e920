//! cuBLAS: the main routines of each level, and for batches LU with its solve and inverse, and QR.

use std::ffi::c_int;

use super::batch::BatchArrays;
use super::call::letter;
use super::sequence::{Level1, Sequence};
use super::{Call, Label, Library, Nvidia, Peer, Runner, invoke};
use crate::prelude::*;

const NAME: &str = "cuBLAS";

// The values of cuBLAS's enumerations.
const ATOMICS_ALLOWED: c_int = 1;
const REAL_F16: c_int = 2;
const REAL_BF16: c_int = 14;
const COMPUTE_IN_F32: c_int = 68;
const DEFAULT_ALGORITHM: c_int = -1;

struct Cublas(Nvidia);

pub fn load(device: &Device) -> Outcome<Box<dyn Peer>> {
    let library = Library::open(NAME, &["libcublas.so.13", "libcublas.so.12"])?;
    let peer = Nvidia::new(library, ["cublasCreate_v2", "cublasSetStream_v2"], device)?;
    // cuBLAS's fastest symv needs atomics.
    // SAFETY: these are the parameters of cublas_api.h.
    unsafe { invoke!(library, "cublasSetAtomicsMode"; peer.handle, ATOMICS_ALLOWED) }?;
    Ok(Box::new(Cublas(peer)))
}

impl Peer for Cublas {
    fn label(&self) -> Label {
        Label::new(NAME, self.0.version("cublasGetProperty").ok())
    }

    fn takes(&self, _: ScalarType) -> bool {
        true
    }

    fn prepare(&self, call: Call) -> Outcome<Option<Runner<'_>>> {
        let Nvidia { library, handle, .. } = self.0;
        let is_square = call.matrices[0].rows == call.matrices[0].cols;
        let suffix = match (call.routine, call.count) {
            ("gemm", _) if call.scalar.is_half() => return Ok(Some(self.on_halves(call))),
            _ if call.scalar.is_half() => return Ok(None),
            ("axpy" | "dot" | "nrm2", 1) if call.matrices[0].cols == 1 => {
                return self.prepare_sequence(Sequence::of_one(&call));
            }
            ("hemv", _) if !call.scalar.is_complex() => return Ok(None),
            ("gemm" | "trsm" | "syrk" | "gemv" | "symv" | "hemv" | "trmv" | "trsv", 1) => "_v2",
            ("gemm", _) => "StridedBatched",
            ("trsm" | "getrs" | "getri" | "geqrf", 2..) => return self.on_arrays(call).map(Some),
            ("getrf", 2..) if is_square => return self.on_arrays(call).map(Some),
            _ => return Ok(None),
        };
        let name = format!("cublas{}{}{suffix}", call.letter(), call.routine);
        Ok(Some(Box::new(move || {
            let ([alpha, beta], [trans_a, trans_b]) = (call.coefficients(), call.transpositions());
            let [side, triangle, diagonal] = triangle_arguments(&call);
            // SAFETY: these are the parameters of cublas_api.h, and the matrices are live.
            unsafe {
                match call.matrices[..] {
                    [a, x, y] if call.routine == "gemv" => invoke!(
                        library, &name; handle, trans_a, a.rows, a.cols, alpha, a.start, a.ld,
                        x.start, 1, beta, y.start, 1,
                    ),
                    [a, x, y] if call.routine.ends_with("mv") => invoke!(
                        library, &name; handle, triangle, a.rows, alpha, a.start, a.ld,
                        x.start, 1, beta, y.start, 1,
                    ),
                    [a, x] if call.routine.ends_with('v') => invoke!(
                        library, &name; handle, triangle, trans_a, diagonal, a.rows,
                        a.start, a.ld, x.start, 1,
                    ),
                    [a, c] if call.routine == "syrk" => invoke!(
                        library, &name; handle, triangle, trans_a, c.rows, call.depth(),
                        alpha, a.start, a.ld, beta, c.start, c.ld,
                    ),
                    [a, b, c] if call.count == 1 => invoke!(
                        library, &name; handle, trans_a, trans_b, c.rows, c.cols, call.depth(),
                        alpha, a.start, a.ld, b.start, b.ld, beta, c.start, c.ld,
                    ),
                    [a, b, c] => invoke!(
                        library, &name; handle, trans_a, trans_b, c.rows, c.cols, call.depth(),
                        alpha, a.start, a.ld, a.batch_stride, b.start, b.ld, b.batch_stride,
                        beta, c.start, c.ld, c.batch_stride, call.count,
                    ),
                    [a, b] => invoke!(
                        library, &name; handle, side, triangle, trans_a, diagonal,
                        b.rows, b.cols, alpha, a.start, a.ld, b.start, b.ld,
                    ),
                    _ => unreachable!("each of these has two or three operands"),
                }
            }
        })))
    }

    /// cuBLAS leaves its sums on the device, as Latite does.
    fn prepare_sequence(&self, sequence: Sequence) -> Outcome<Option<Runner<'_>>> {
        let (Nvidia { library, handle, .. }, Sequence { scalar, length, calls }) =
            (&self.0, sequence);
        let sum = self.0.device.queue().allocate(size_of::<c64>() as u64)?;
        let name = |call: &Level1| match (call, letter(scalar)) {
            (Level1::Axpy(..), letter) => format!("cublas{letter}axpy_v2"),
            (Level1::Dot(_), letter @ ('C' | 'Z')) => format!("cublas{letter}dotc_v2"),
            (Level1::Dotu(_), letter @ ('C' | 'Z')) => format!("cublas{letter}dotu_v2"),
            (Level1::Dot(_) | Level1::Dotu(_), letter) => format!("cublas{letter}dot_v2"),
            (Level1::Nrm2(_), 'C') => "cublasScnrm2_v2".into(),
            (Level1::Nrm2(_), 'Z') => "cublasDznrm2_v2".into(),
            (Level1::Nrm2(_), letter) => format!("cublas{letter}nrm2_v2"),
        };
        let names = Vec::from_iter(calls.iter().map(name));
        Ok(Some(Box::new(move || {
            for (call, name) in calls.iter().zip(&names) {
                self.point_to_device(!matches!(call, Level1::Axpy(..)))?;
                // SAFETY: these are the parameters of cublas_api.h, and the vectors are live.
                unsafe {
                    match call {
                        Level1::Axpy(alpha, [x, y]) => invoke!(
                            library, name; *handle, length, alpha.address(scalar), *x, 1, *y, 1,
                        ),
                        Level1::Dot([x, y]) | Level1::Dotu([x, y]) => {
                            invoke!(library, name; *handle, length, *x, 1, *y, 1, sum.memory().0)
                        }
                        Level1::Nrm2(x) => {
                            invoke!(library, name; *handle, length, *x, 1, sum.memory().0)
                        }
                    }
                }?;
            }
            self.point_to_device(false)
        })))
    }
}

impl Cublas {
    fn point_to_device(&self, is_on_device: bool) -> Outcome {
        let mode = c_int::from(is_on_device);
        // SAFETY: these are the parameters of cublas_api.h, whose mode 1 is the device's.
        unsafe { invoke!(self.0.library, "cublasSetPointerMode_v2"; self.0.handle, mode) }
    }

    /// The product in 16 bits, summed in `f32` as ours is.
    fn on_halves(&self, call: Call) -> Runner<'_> {
        let Nvidia { library, handle, .. } = self.0;
        let stored = if call.scalar == ScalarType::F16 { REAL_F16 } else { REAL_BF16 };
        Box::new(move || {
            let ([alpha, beta], [trans_a, trans_b]) = (call.coefficients(), call.transpositions());
            let [a, b, c] = [0, 1, 2].map(|operand| call.matrices[operand]);
            // SAFETY: these are the parameters of cublas_api.h, and the matrices are live.
            unsafe {
                invoke!(
                    library, "cublasGemmStridedBatchedEx"; handle, trans_a, trans_b,
                    c.rows, c.cols, call.depth(), alpha, a.start, stored, a.ld, a.batch_stride,
                    b.start, stored, b.ld, b.batch_stride, beta, c.start, stored, c.ld, c.batch_stride,
                    call.count, COMPUTE_IN_F32, DEFAULT_ALGORITHM,
                )
            }
        })
    }

    /// The batched routines that take arrays of addresses.
    fn on_arrays(&self, call: Call) -> Outcome<Runner<'_>> {
        let Nvidia { library, handle, .. } = self.0;
        let arrays = BatchArrays::new(&self.0.device, &call)?;
        let name = format!("cublas{}{}Batched", call.letter(), call.routine);
        Ok(Box::new(move || {
            let [all_a, all_b, pivots, taus, statuses] = arrays.memories();
            let (a, b) = call.ends();
            let ([alpha, _], [trans, _]) = (call.coefficients(), call.transpositions());
            let ([side, triangle, diagonal], mut info) = (triangle_arguments(&call), 0);
            // SAFETY: these are the parameters of cublas_api.h, and the arrays are live.
            unsafe {
                match call.routine {
                    "trsm" => invoke!(
                        library, &name; handle, side, triangle, trans, diagonal,
                        b.rows, b.cols, alpha, all_a, a.ld, all_b, b.ld, call.count,
                    ),
                    "getrf" => invoke!(
                        library, &name; handle, a.rows, all_a, a.ld, pivots, statuses, call.count,
                    ),
                    "getrs" => invoke!(
                        library, &name; handle, trans, a.rows, b.cols, all_a, a.ld, pivots,
                        all_b, b.ld, &raw mut info, call.count,
                    ),
                    "getri" => invoke!(
                        library, &name; handle, a.rows, all_a, a.ld, pivots, all_b, b.ld,
                        statuses, call.count,
                    ),
                    _ => invoke!(
                        library, &name; handle, a.rows, a.cols, all_a, a.ld, taus,
                        &raw mut info, call.count,
                    ),
                }
            }?;
            library.require_success(info)
        }))
    }
}

fn triangle_arguments(Call { options, has_unit_diagonal, .. }: &Call) -> [c_int; 3] {
    [options.is_right, options.is_upper, *has_unit_diagonal].map(c_int::from)
}
