//! cuSOLVER: LU of one matrix, Cholesky of any number, and their solves.

use std::ffi::{c_int, c_void};

use latite::{Device, internal};

use super::batch::BatchArrays;
use super::{Call, Library, Peer, Runner, invoke, require_success};
use crate::failure::Outcome;

const NAME: &str = "cuSOLVER";

struct Cusolver {
    library: Library,
    handle: *mut c_void,
    device: Device,
}

pub fn load(device: &Device) -> Outcome<Box<dyn Peer>> {
    let library = Library::open(NAME, &["libcusolver.so.12", "libcusolver.so.11"])?;
    let mut handle: *mut c_void = std::ptr::null_mut();
    // SAFETY: these are the parameters of cusolverDn.h, and the stream outlives the benchmark.
    unsafe {
        require_success(NAME, invoke!(library, "cusolverDnCreate" => c_int, &raw mut handle))?;
        require_success(
            NAME,
            invoke!(library, "cusolverDnSetStream" => c_int, handle, device.raw_queue()),
        )?;
    }
    Ok(Box::new(Cusolver { library, handle, device: device.clone() }))
}

impl Peer for Cusolver {
    fn name(&self) -> String {
        NAME.into()
    }

    fn prepare(&self, call: Call) -> Outcome<Option<Runner<'_>>> {
        if call.count > 1 {
            return self.on_batch(call);
        }
        if !["getrf", "getrs", "potrf", "potrs"].contains(&call.routine) {
            return Ok(None);
        }
        let (library, handle, queue) = (self.library, self.handle, internal::queue(&self.device));
        let name = format!("cusolverDn{}{}", call.letter(), call.routine);
        let (a, b) = (call.matrices[0], call.matrices[call.matrices.len() - 1]);
        let (n, triangle, [trans, _]) =
            (a.rows, c_int::from(call.options.is_upper), call.transpositions());

        let (mut length, query): (c_int, _) = (0, format!("{name}_bufferSize"));
        // SAFETY: these are the parameters of cusolverDn.h.
        require_success(NAME, unsafe {
            match call.routine {
                "getrf" => {
                    invoke!(library, &query => c_int, handle, n, a.cols, a.start, a.ld, &raw mut length)
                }
                "potrf" => {
                    invoke!(library, &query => c_int, handle, triangle, n, a.start, a.ld, &raw mut length)
                }
                _ => 0,
            }
        })?;
        let workspace = queue.allocate(length as u64 * call.scalar.size() as u64)?;
        let pivots = queue.allocate(n as u64 * size_of::<c_int>() as u64)?;
        let info = queue.allocate(size_of::<c_int>() as u64)?;
        // SAFETY: the buffer is new, and there are n pivots or none.
        unsafe { queue.write(pivots.memory(), 0, bytemuck::cast_slice(&call.pivots)) }?;

        Ok(Some(Box::new(move || {
            let [workspace, pivots, info] =
                [&workspace, &pivots, &info].map(|buffer| buffer.memory());
            // SAFETY: these are the parameters of cusolverDn.h, and the buffers are live.
            require_success(NAME, unsafe {
                match call.routine {
                    "getrf" => {
                        invoke!(library, &name => c_int, handle, n, a.cols, a.start, a.ld, workspace, pivots, info)
                    }
                    "potrf" => {
                        invoke!(library, &name => c_int, handle, triangle, n, a.start, a.ld, workspace, length, info)
                    }
                    "getrs" => {
                        invoke!(library, &name => c_int, handle, trans, n, b.cols, a.start, a.ld, pivots, b.start, b.ld, info)
                    }
                    _ => {
                        invoke!(library, &name => c_int, handle, triangle, n, b.cols, a.start, a.ld, b.start, b.ld, info)
                    }
                }
            })
        })))
    }
}

impl Cusolver {
    /// Its batched solve takes a single right-hand side.
    fn on_batch(&self, call: Call) -> Outcome<Option<Runner<'_>>> {
        let (a, b) = (call.matrices[0], call.matrices[call.matrices.len() - 1]);
        if !matches!((call.routine, b.cols), ("potrf", _) | ("potrs", 1)) {
            return Ok(None);
        }
        let (library, handle, arrays) =
            (self.library, self.handle, BatchArrays::new(&self.device, &call)?);
        let name = format!("cusolverDn{}{}Batched", call.letter(), call.routine);
        Ok(Some(Box::new(move || {
            let [all_a, all_b, _, _, statuses] = arrays.memories();
            let triangle = c_int::from(call.options.is_upper);
            // SAFETY: these are the parameters of cusolverDn.h, and the arrays are live.
            require_success(NAME, unsafe {
                if call.routine == "potrf" {
                    invoke!(library, &name => c_int, handle, triangle, a.rows, all_a, a.ld, statuses, call.count)
                } else {
                    invoke!(
                        library, &name => c_int, handle, triangle, a.rows, b.cols, all_a, a.ld,
                        all_b, b.ld, statuses, call.count,
                    )
                }
            })
        })))
    }
}
