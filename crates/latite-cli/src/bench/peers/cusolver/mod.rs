//! cuSOLVER: LU and QR of one matrix, Cholesky of any number, and the solves of LU and Cholesky.

mod spectral;

use std::ffi::c_int;

use latite::MatMut;

use super::batch::BatchArrays;
use super::call::Matrix;
use super::{Call, Label, Library, Nvidia, Peer, Runner, invoke};
use crate::prelude::*;

const NAME: &str = "cuSOLVER";
const ALLOW_NON_DETERMINISTIC_RESULTS: c_int = 2;

struct Cusolver {
    nvidia: Nvidia,
    mode: Option<&'static str>,
}

pub fn load(device: &Device) -> Outcome<Box<dyn Peer>> {
    Ok(Box::new(Cusolver { nvidia: open(device)?, mode: None }))
}

/// Loads cuSOLVER with results allowed to differ between runs, which it has offered since CUDA 12.2.
///
/// That mode is meant to be faster, but is not promised to be, so it is timed as a peer of its own.
pub fn load_non_deterministic(device: &Device) -> Outcome<Box<dyn Peer>> {
    let (nvidia, mode) = (open(device)?, ALLOW_NON_DETERMINISTIC_RESULTS);
    // SAFETY: these are the parameters of cusolverDn.h.
    unsafe { invoke!(nvidia.library, "cusolverDnSetDeterministicMode"; nvidia.handle, mode) }?;
    Ok(Box::new(Cusolver { nvidia, mode: Some("non-deterministic") }))
}

fn open(device: &Device) -> Outcome<Nvidia> {
    let library = Library::open(NAME, &["libcusolver.so.12", "libcusolver.so.11"])?;
    Nvidia::new(library, ["cusolverDnCreate", "cusolverDnSetStream"], device)
}

impl Peer for Cusolver {
    fn label(&self) -> Label {
        let version = self.nvidia.version("cusolverGetProperty").ok();
        Label { mode: self.mode, ..Label::new(NAME, version) }
    }

    fn prepare(&self, call: Call) -> Outcome<Option<Runner<'_>>> {
        if spectral::ROUTINES.contains(&call.routine) {
            return spectral::prepare(&self.nvidia, call);
        }
        if call.count > 1 {
            return self.on_batch(call);
        }
        if !["getrf", "getrs", "potrf", "potrs", "geqrf", "inverse"].contains(&call.routine) {
            return Ok(None);
        }
        let Nvidia { library, handle, ref device } = self.nvidia;
        let queue = device.queue();
        let first = if call.routine == "inverse" { "getrf" } else { call.routine };
        let [name, getrs] = [first, "getrs"].map(|own| format!("cusolverDn{}{own}", call.letter()));
        let (a, b) = call.ends();
        let inversion = (call.routine == "inverse").then(|| inversion(device, call.scalar, a, b));
        let (copy, mut start_inversion) = inversion.transpose()?.unzip();
        let a = copy.unwrap_or(a);
        let (n, triangle, [trans, _]) =
            (a.rows, c_int::from(call.options.is_upper), call.transpositions());

        let (mut length, query): (c_int, _) = (0, format!("{name}_bufferSize"));
        // SAFETY: these are the parameters of cusolverDn.h.
        unsafe {
            match first {
                "getrf" | "geqrf" => {
                    invoke!(library, &query; handle, n, a.cols, a.start, a.ld, &raw mut length)
                }
                "potrf" => {
                    invoke!(library, &query; handle, triangle, n, a.start, a.ld, &raw mut length)
                }
                _ => Ok(()),
            }
        }?;
        let workspace = queue.allocate(length as u64 * call.scalar.size() as u64)?;
        // For QR, this buffer holds tau.
        let pivots = queue.allocate(n as u64 * call.scalar.size() as u64)?;
        let info = queue.allocate(size_of::<c_int>() as u64)?;
        // SAFETY: the buffer is new, and there are n pivots or none.
        unsafe { queue.write(pivots.memory(), 0, bytemuck::cast_slice(&call.pivots)) }?;

        Ok(Some(Box::new(move || {
            let [workspace, pivots, info] =
                [&workspace, &pivots, &info].map(|buffer| buffer.memory());
            start_inversion.as_mut().map_or(Ok(()), |start| start())?;
            // SAFETY: these are the parameters of cusolverDn.h, and the buffers are live.
            unsafe {
                match first {
                    "getrf" => invoke!(
                        library, &name; handle, n, a.cols, a.start, a.ld, workspace, pivots, info,
                    )?,
                    "geqrf" => invoke!(
                        library, &name; handle, n, a.cols, a.start, a.ld, pivots, workspace, length, info,
                    )?,
                    "potrf" => invoke!(
                        library, &name; handle, triangle, n, a.start, a.ld, workspace, length, info,
                    )?,
                    "potrs" => invoke!(
                        library, &name; handle, triangle, n, b.cols, a.start, a.ld, b.start, b.ld, info,
                    )?,
                    _ => {}
                }
                if ["getrs", "inverse"].contains(&call.routine) {
                    invoke!(library, &getrs; handle, trans, n, b.cols, a.start, a.ld, pivots, b.start, b.ld, info)?;
                }
            }
            Ok(())
        })))
    }
}

/// cuSOLVER has no inverse. Its users factor a copy of A, as Latite does, and solve for an identity.
///
/// This returns room for the copy, and what fills that and X before each run.
fn inversion(
    device: &Device,
    scalar: ScalarType,
    a: Matrix,
    x: Matrix,
) -> Outcome<(Matrix, Runner<'_>)> {
    let order = a.rows as usize;
    with_scalar!(scalar, T => {
        let (mut copy, identity) = (Mat::<T>::zeros(device, order, order)?, Mat::<T>::identity(device, order)?);
        let room = Matrix { start: copy.view().raw_handle(), ld: a.rows, ..a };
        let start = move || {
            // SAFETY: A and X are live while their workload is timed, and are used on this queue alone.
            let (a, mut x) = unsafe {
                (MatRef::<T>::from_raw(device, a.start, a.layout())?, MatMut::from_raw(device, x.start, x.layout())?)
            };
            copy.view_mut().copy_from(a)?;
            Ok(x.copy_from(identity.view())?)
        };
        Ok((room, Box::new(start)))
    })
}

impl Cusolver {
    /// cuSOLVER's batched solve takes a single right-hand side.
    fn on_batch(&self, call: Call) -> Outcome<Option<Runner<'_>>> {
        let (a, b) = call.ends();
        if !matches!((call.routine, b.cols), ("potrf", _) | ("potrs", 1)) {
            return Ok(None);
        }
        let Nvidia { library, handle, ref device } = self.nvidia;
        let arrays = BatchArrays::new(device, &call)?;
        let name = format!("cusolverDn{}{}Batched", call.letter(), call.routine);
        Ok(Some(Box::new(move || {
            let [all_a, all_b, _, _, statuses] = arrays.memories();
            let triangle = c_int::from(call.options.is_upper);
            // SAFETY: these are the parameters of cusolverDn.h, and the arrays are live.
            unsafe {
                if call.routine == "potrf" {
                    invoke!(library, &name; handle, triangle, a.rows, all_a, a.ld, statuses, call.count)
                } else {
                    invoke!(
                        library, &name; handle, triangle, a.rows, b.cols, all_a, a.ld,
                        all_b, b.ld, statuses, call.count,
                    )
                }
            }
        })))
    }
}
