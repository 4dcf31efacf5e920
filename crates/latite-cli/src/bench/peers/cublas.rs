//! cuBLAS: the main routines of each level, and for batches LU with its solve and inverse, and QR.

use std::ffi::{c_int, c_void};

use latite::{Device, ScalarType, c64, internal};

use super::batch::BatchArrays;
use super::call::letter;
use super::sequence::{Level1, Sequence};
use super::{Call, Label, Library, Peer, Runner, invoke, nvidia_version, require_success};
use crate::failure::Outcome;

const NAME: &str = "cuBLAS";

// The values of cuBLAS's enumerations.
const ATOMICS_ALLOWED: c_int = 1;
const REAL_F16: c_int = 2;
const REAL_BF16: c_int = 14;
const COMPUTE_IN_F32: c_int = 68;
const DEFAULT_ALGORITHM: c_int = -1;

struct Cublas {
    library: Library,
    handle: *mut c_void,
    device: Device,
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
        // cuBLAS's fastest symv needs atomics.
        require_success(
            NAME,
            invoke!(library, "cublasSetAtomicsMode" => c_int, handle, ATOMICS_ALLOWED),
        )?;
    }
    Ok(Box::new(Cublas { library, handle, device: device.clone() }))
}

impl Peer for Cublas {
    fn label(&self) -> Label {
        Label::new(NAME, nvidia_version(self.library, "cublasGetProperty").ok())
    }

    fn takes(&self, _: ScalarType) -> bool {
        true
    }

    fn prepare(&self, call: Call) -> Outcome<Option<Runner<'_>>> {
        let Self { library, handle, .. } = *self;
        let is_square = call.matrices[0].rows == call.matrices[0].cols;
        let suffix = match (call.routine, call.count) {
            ("gemm", _) if call.scalar.is_half() => return Ok(Some(self.on_halves(call))),
            _ if call.scalar.is_half() => return Ok(None),
            ("axpy" | "dot" | "nrm2", 1) if call.matrices[0].cols == 1 => {
                return self.on_vectors(call).map(Some);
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
            let status = unsafe {
                match call.matrices[..] {
                    [a, x, y] if call.routine == "gemv" => invoke!(
                        library, &name => c_int, handle, trans_a, a.rows, a.cols, alpha, a.start, a.ld,
                        x.start, 1, beta, y.start, 1,
                    ),
                    [a, x, y] if call.routine.ends_with("mv") => invoke!(
                        library, &name => c_int, handle, triangle, a.rows, alpha, a.start, a.ld,
                        x.start, 1, beta, y.start, 1,
                    ),
                    [a, x] if call.routine.ends_with('v') => invoke!(
                        library, &name => c_int, handle, triangle, trans_a, diagonal, a.rows,
                        a.start, a.ld, x.start, 1,
                    ),
                    [a, c] if call.routine == "syrk" => invoke!(
                        library, &name => c_int, handle, triangle, trans_a, c.rows, call.depth(),
                        alpha, a.start, a.ld, beta, c.start, c.ld,
                    ),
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
                    _ => unreachable!("each of these has two or three operands"),
                }
            };
            require_success(NAME, status)
        })))
    }

    /// cuBLAS leaves its sums on the device, as Latite does.
    fn prepare_sequence(
        &self,
        Sequence { scalar, length, calls }: Sequence,
    ) -> Outcome<Option<Runner<'_>>> {
        let Self { library, handle, .. } = *self;
        let sum = internal::queue(&self.device).allocate(size_of::<c64>() as u64)?;
        let names = ["axpy", if scalar.is_complex() { "dotc" } else { "dot" }];
        let [axpy, dot] = names.map(|name| format!("cublas{}{name}_v2", letter(scalar)));
        Ok(Some(Box::new(move || {
            for call in &calls {
                self.point_to_device(matches!(call, Level1::Dot(_)))?;
                // SAFETY: these are the parameters of cublas_api.h, and the vectors are live.
                let status = unsafe {
                    match call {
                        Level1::Axpy(alpha, [x, y]) => invoke!(
                            library, &axpy => c_int, handle, length, alpha.address(scalar), *x, 1, *y, 1,
                        ),
                        Level1::Dot([x, y]) => invoke!(
                            library, &dot => c_int, handle, length, *x, 1, *y, 1, sum.memory().0,
                        ),
                    }
                };
                require_success(NAME, status)?;
            }
            self.point_to_device(false)
        })))
    }
}

impl Cublas {
    fn point_to_device(&self, is_on_device: bool) -> Outcome {
        let mode = c_int::from(is_on_device);
        // SAFETY: these are the parameters of cublas_api.h, whose mode 1 is the device's.
        require_success(NAME, unsafe {
            invoke!(self.library, "cublasSetPointerMode_v2" => c_int, self.handle, mode)
        })
    }

    /// cuBLAS leaves its sums on the device, as Latite does.
    fn on_vectors(&self, call: Call) -> Outcome<Runner<'_>> {
        let Self { library, handle, .. } = *self;
        let sum = internal::queue(&self.device).allocate(size_of::<c64>() as u64)?;
        let name = match (call.routine, call.letter()) {
            ("nrm2", 'C') => "cublasScnrm2_v2".into(),
            ("nrm2", 'Z') => "cublasDznrm2_v2".into(),
            ("dot", letter @ ('C' | 'Z')) => format!("cublas{letter}dotu_v2"),
            (routine, letter) => format!("cublas{letter}{routine}_v2"),
        };
        Ok(Box::new(move || {
            let ([alpha, _], sum) = (call.coefficients(), sum.memory().0);
            let (x, y) = (call.matrices[0], call.matrices[call.matrices.len() - 1]);
            self.point_to_device(call.routine != "axpy")?;
            // SAFETY: these are the parameters of cublas_api.h, and the vectors are live.
            require_success(NAME, unsafe {
                match call.routine {
                    "axpy" => {
                        invoke!(library, &name => c_int, handle, x.rows, alpha, x.start, 1, y.start, 1)
                    }
                    "dot" => {
                        invoke!(library, &name => c_int, handle, x.rows, x.start, 1, y.start, 1, sum)
                    }
                    _ => invoke!(library, &name => c_int, handle, x.rows, x.start, 1, sum),
                }
            })?;
            self.point_to_device(false)
        }))
    }

    /// The product in 16 bits, summed in `f32` as ours is.
    fn on_halves(&self, call: Call) -> Runner<'_> {
        let Self { library, handle, .. } = *self;
        let stored = if call.scalar == ScalarType::F16 { REAL_F16 } else { REAL_BF16 };
        Box::new(move || {
            let ([alpha, beta], [trans_a, trans_b]) = (call.coefficients(), call.transpositions());
            let [a, b, c] = [0, 1, 2].map(|operand| call.matrices[operand]);
            // SAFETY: these are the parameters of cublas_api.h, and the matrices are live.
            require_success(NAME, unsafe {
                invoke!(
                    library, "cublasGemmStridedBatchedEx" => c_int, handle, trans_a, trans_b,
                    c.rows, c.cols, call.depth(), alpha, a.start, stored, a.ld, a.batch_stride,
                    b.start, stored, b.ld, b.batch_stride, beta, c.start, stored, c.ld, c.batch_stride,
                    call.count, COMPUTE_IN_F32, DEFAULT_ALGORITHM,
                )
            })
        })
    }

    /// The batched routines that take arrays of addresses.
    fn on_arrays(&self, call: Call) -> Outcome<Runner<'_>> {
        let (Self { library, handle, .. }, arrays) = (self, BatchArrays::new(&self.device, &call)?);
        let name = format!("cublas{}{}Batched", call.letter(), call.routine);
        Ok(Box::new(move || {
            let [all_a, all_b, pivots, taus, statuses] = arrays.memories();
            let (a, b) = (call.matrices[0], call.matrices[call.matrices.len() - 1]);
            let ([alpha, _], [trans, _]) = (call.coefficients(), call.transpositions());
            let ([side, triangle, diagonal], mut info) = (triangle_arguments(&call), 0);
            // SAFETY: these are the parameters of cublas_api.h, and the arrays are live.
            let status = unsafe {
                match call.routine {
                    "trsm" => invoke!(
                        library, &name => c_int, *handle, side, triangle, trans, diagonal,
                        b.rows, b.cols, alpha, all_a, a.ld, all_b, b.ld, call.count,
                    ),
                    "getrf" => invoke!(
                        library, &name => c_int, *handle, a.rows, all_a, a.ld, pivots, statuses, call.count,
                    ),
                    "getrs" => invoke!(
                        library, &name => c_int, *handle, trans, a.rows, b.cols, all_a, a.ld, pivots,
                        all_b, b.ld, &raw mut info, call.count,
                    ),
                    "getri" => invoke!(
                        library, &name => c_int, *handle, a.rows, all_a, a.ld, pivots, all_b, b.ld,
                        statuses, call.count,
                    ),
                    _ => invoke!(
                        library, &name => c_int, *handle, a.rows, a.cols, all_a, a.ld, taus,
                        &raw mut info, call.count,
                    ),
                }
            };
            require_success(NAME, status | info)
        }))
    }
}

fn triangle_arguments(Call { options, .. }: &Call) -> [c_int; 3] {
    [options.is_right, options.is_upper, options.has_unit_diagonal].map(c_int::from)
}
