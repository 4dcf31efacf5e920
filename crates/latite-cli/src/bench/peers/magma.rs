//! MAGMA with 32-bit integers: batched LU and its solve, and the reduction to Hessenberg form.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use super::batch::BatchArrays;
use super::{Call, Label, Library, Peer, Runner, dotted, invoke};
use crate::prelude::*;

const NAME: &str = "MAGMA";
/// `MagmaNoTrans`, which the other two follow.
const NOT_TRANSPOSED: c_int = 111;
/// The largest of MAGMA's block sizes.
const MAX_PANEL: usize = 256;

struct Magma {
    library: Library,
    queue: *mut c_void,
    device: Device,
}

/// `file` is any library that exports MAGMA, as PyTorch's `libtorch_cuda_linalg.so` does.
pub fn load(device: &Device, file: Option<&Path>) -> Outcome<Box<dyn Peer>> {
    let library = Library::open(NAME, &[file.unwrap_or(Path::new("libmagma.so"))])?;
    let (card, mut queue) = (device.info().name.index as c_int, null_mut());
    // MAGMA makes its own handles for cuBLAS and cuSPARSE.
    let (no_handle, caller) = (null_mut::<c_void>(), c"latite".as_ptr());
    // SAFETY: these are the parameters of magma_auxiliary.h, and the stream outlives the benchmark.
    unsafe {
        invoke!(library, "magma_init";)?;
        invoke!(
            library, "magma_queue_create_from_cuda_internal" => (), card, device.raw_queue(),
            no_handle, no_handle, &raw mut queue, caller, caller, 0,
        );
    }
    Ok(Box::new(Magma { library, queue, device: device.clone() }))
}

impl Peer for Magma {
    fn label(&self) -> Label {
        Label::new(NAME, self.version().ok())
    }

    fn prepare(&self, call: Call) -> Outcome<Option<Runner<'_>>> {
        if call.count == 1 && call.routine == "gehrd" {
            return with_scalar!(call.scalar, T => self.hessenberg::<T>(call).map(Some));
        }
        if call.count == 1 || !["getrf", "getrs"].contains(&call.routine) {
            return Ok(None);
        }
        let (library, queue, arrays) =
            (self.library, self.queue, BatchArrays::new(&self.device, &call)?);
        let name = format!("magma_{}{}_batched", call.letter().to_ascii_lowercase(), call.routine);
        Ok(Some(Box::new(move || {
            let [all_a, all_b, _, pivots, statuses] = arrays.memories();
            let trans = NOT_TRANSPOSED + call.transpositions()[0];
            // SAFETY: these are the parameters of magma_dbatched.h, and the arrays are live.
            unsafe {
                match call.matrices[..] {
                    [a, b] => invoke!(
                        library, &name; trans, a.rows, b.cols, all_a, a.ld, pivots,
                        all_b, b.ld, call.count, queue,
                    ),
                    [a, ..] => invoke!(
                        library, &name; a.rows, a.cols, all_a, a.ld, pivots, statuses,
                        call.count, queue,
                    ),
                    [] => unreachable!("every routine has an operand"),
                }
            }
        })))
    }
}

impl Magma {
    fn version(&self) -> Outcome<String> {
        let mut parts: [c_int; 3] = [0; 3];
        let [major, minor, patch] = parts.each_mut().map(|part| &raw mut *part);
        // SAFETY: these are the parameters of magma_auxiliary.h.
        unsafe { invoke!(self.library, "magma_version" => (), major, minor, patch) };
        Ok(dotted(parts))
    }

    /// MAGMA's gehrd takes only a matrix in host memory. Its time does not depend on the values, so
    /// each run takes what the last has left.
    fn hessenberg<T: Scalar>(&self, call: Call) -> Outcome<Runner<'_>> {
        let (library, a) = (self.library, call.matrices[0]);
        let name = format!("magma_{}gehrd", call.letter().to_ascii_lowercase());
        let (n, order) = (a.rows, a.rows as usize);
        // SAFETY: A is live while its workload is timed, and is used on this queue alone.
        let mut elements =
            unsafe { MatRef::<T>::from_raw(&self.device, a.start, a.layout()) }?.to_vec()?;
        let length = order * MAX_PANEL;
        let (mut taus, mut work) = (host_zeros::<T>(order)?, host_zeros::<T>(length)?);
        let triangles = self.device.queue().allocate((length * size_of::<T>()) as u64)?;
        Ok(Box::new(move || {
            let mut info: c_int = 0;
            // SAFETY: these are the parameters of magma_d.h, and the arrays are large enough.
            unsafe {
                invoke!(
                    library, &name; n, 1 as c_int, n, elements.as_mut_ptr(), n, taus.as_mut_ptr(),
                    work.as_mut_ptr(), length as c_int, triangles.memory(), &raw mut info,
                )
            }
        }))
    }
}
