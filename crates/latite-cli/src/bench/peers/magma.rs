//! MAGMA with 32-bit integers: batched LU, and its solve.

use std::ffi::{c_int, c_void};
use std::path::Path;
use std::ptr::null_mut;

use latite::{Device, internal};

use super::batch::BatchArrays;
use super::{Call, Library, Peer, Runner, invoke, require_success};
use crate::failure::Outcome;

const NAME: &str = "MAGMA";
/// `MagmaNoTrans`, which the other two follow.
const NOT_TRANSPOSED: c_int = 111;

struct Magma {
    library: Library,
    queue: *mut c_void,
    device: Device,
}

/// `file` is any library that exports it, as PyTorch's `libtorch_cuda_linalg.so` does.
pub fn load(device: &Device, file: Option<&Path>) -> Outcome<Box<dyn Peer>> {
    let library = Library::open(NAME, &[file.unwrap_or(Path::new("libmagma.so"))])?;
    let (card, mut queue) = (internal::queue(device).info().name.index as c_int, null_mut());
    // It makes its own handles for cuBLAS and cuSPARSE.
    let (no_handle, caller) = (null_mut::<c_void>(), c"latite".as_ptr());
    // SAFETY: these are the parameters of magma_auxiliary.h, and the stream outlives the benchmark.
    unsafe {
        require_success(NAME, invoke!(library, "magma_init" => c_int))?;
        invoke!(
            library, "magma_queue_create_from_cuda_internal" => (), card, device.raw_queue(),
            no_handle, no_handle, &raw mut queue, caller, caller, 0,
        );
    }
    Ok(Box::new(Magma { library, queue, device: device.clone() }))
}

impl Peer for Magma {
    fn name(&self) -> String {
        NAME.into()
    }

    fn prepare(&self, call: Call) -> Outcome<Option<Runner<'_>>> {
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
            require_success(NAME, unsafe {
                match call.matrices[..] {
                    [a, b] => invoke!(
                        library, &name => c_int, trans, a.rows, b.cols, all_a, a.ld, pivots,
                        all_b, b.ld, call.count, queue,
                    ),
                    [a, ..] => invoke!(
                        library, &name => c_int, a.rows, a.cols, all_a, a.ld, pivots, statuses,
                        call.count, queue,
                    ),
                    [] => unreachable!("every routine has an operand"),
                }
            })
        })))
    }
}
