//! cuSOLVER: LU and QR of one matrix, Cholesky of any number, and the solves of LU and Cholesky.

mod spectral;

use std::ffi::{c_int, c_void};

use latite::{Device, Layout, Mat, MatMut, Scalar, ScalarType, internal, with_scalar};

use super::batch::BatchArrays;
use super::call::Matrix;
use super::{Call, Label, Library, Peer, Runner, invoke, nvidia_version, require_success};
use crate::failure::Outcome;

pub const NAME: &str = "cuSOLVER";
const ALLOW_NON_DETERMINISTIC_RESULTS: c_int = 2;

pub struct Cusolver {
    library: Library,
    handle: *mut c_void,
    device: Device,
    mode: Option<&'static str>,
}

pub fn load(device: &Device) -> Outcome<Box<dyn Peer>> {
    Ok(Box::new(open(device)?))
}

/// Loads cuSOLVER with results allowed to differ between runs, which it has offered since CUDA 12.2.
///
/// That mode is meant to be faster, but is not promised to be, so it races as a peer of its own.
pub fn load_non_deterministic(device: &Device) -> Outcome<Box<dyn Peer>> {
    let peer = open(device)?;
    // SAFETY: these are the parameters of cusolverDn.h.
    require_success(NAME, unsafe {
        invoke!(
            peer.library, "cusolverDnSetDeterministicMode" => c_int, peer.handle,
            ALLOW_NON_DETERMINISTIC_RESULTS,
        )
    })?;
    Ok(Box::new(Cusolver { mode: Some("non-deterministic"), ..peer }))
}

fn open(device: &Device) -> Outcome<Cusolver> {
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
    Ok(Cusolver { library, handle, device: device.clone(), mode: None })
}

impl Peer for Cusolver {
    fn label(&self) -> Label {
        let version = nvidia_version(self.library, "cusolverGetProperty").ok();
        Label { mode: self.mode, ..Label::new(NAME, version) }
    }

    fn prepare(&self, call: Call) -> Outcome<Option<Runner<'_>>> {
        if spectral::ROUTINES.contains(&call.routine) {
            return spectral::prepare(self, call);
        }
        if call.count > 1 {
            return self.on_batch(call);
        }
        if !["getrf", "getrs", "potrf", "potrs", "geqrf", "inverse"].contains(&call.routine) {
            return Ok(None);
        }
        let (library, handle, queue) = (self.library, self.handle, internal::queue(&self.device));
        let first = if call.routine == "inverse" { "getrf" } else { call.routine };
        let [name, getrs] = [first, "getrs"].map(|own| format!("cusolverDn{}{own}", call.letter()));
        let (a, b) = (call.matrices[0], call.matrices[call.matrices.len() - 1]);
        let (n, triangle, [trans, _]) =
            (a.rows, c_int::from(call.options.is_upper), call.transpositions());

        let (mut length, query): (c_int, _) = (0, format!("{name}_bufferSize"));
        // SAFETY: these are the parameters of cusolverDn.h.
        require_success(NAME, unsafe {
            match first {
                "getrf" | "geqrf" => {
                    invoke!(library, &query => c_int, handle, n, a.cols, a.start, a.ld, &raw mut length)
                }
                "potrf" => {
                    invoke!(library, &query => c_int, handle, triangle, n, a.start, a.ld, &raw mut length)
                }
                _ => 0,
            }
        })?;
        let workspace = queue.allocate(length as u64 * call.scalar.size() as u64)?;
        // For QR, this buffer holds tau.
        let pivots = queue.allocate(n as u64 * call.scalar.size() as u64)?;
        let identity = (call.routine == "inverse")
            .then(|| identity_setter(&self.device, call.scalar, b))
            .transpose()?;
        let info = queue.allocate(size_of::<c_int>() as u64)?;
        // SAFETY: the buffer is new, and there are n pivots or none.
        unsafe { queue.write(pivots.memory(), 0, bytemuck::cast_slice(&call.pivots)) }?;

        Ok(Some(Box::new(move || {
            let [workspace, pivots, info] =
                [&workspace, &pivots, &info].map(|buffer| buffer.memory());
            let solve = || {
                // SAFETY: these are the parameters of cusolverDn.h, and the buffers are live.
                require_success(NAME, unsafe {
                    invoke!(library, &getrs => c_int, handle, trans, n, b.cols, a.start, a.ld, pivots, b.start, b.ld, info)
                })
            };
            // SAFETY: as before.
            require_success(NAME, unsafe {
                match first {
                    "getrf" => {
                        invoke!(library, &name => c_int, handle, n, a.cols, a.start, a.ld, workspace, pivots, info)
                    }
                    "geqrf" => {
                        invoke!(library, &name => c_int, handle, n, a.cols, a.start, a.ld, pivots, workspace, length, info)
                    }
                    "potrf" => {
                        invoke!(library, &name => c_int, handle, triangle, n, a.start, a.ld, workspace, length, info)
                    }
                    "getrs" => return solve(),
                    _ => {
                        invoke!(library, &name => c_int, handle, triangle, n, b.cols, a.start, a.ld, b.start, b.ld, info)
                    }
                }
            })?;
            identity.as_ref().map_or(Ok(()), |set_identity| set_identity().and_then(|()| solve()))
        })))
    }
}

/// cuSOLVER has no inverse. Its users solve for an identity, which this copies into place.
fn identity_setter(
    device: &Device,
    scalar: ScalarType,
    b: Matrix,
) -> Outcome<Box<dyn Fn() -> Outcome + '_>> {
    let order = b.rows as usize;
    let layout = Layout::column_major(order, order).with_strides(1, b.ld as isize);
    with_scalar!(scalar, T => {
        let identity = Mat::from_fn(device, order, order, |i, j| if i == j { <T as Scalar>::ONE } else { Scalar::ZERO })?;
        // SAFETY: B is live while its workload is timed, and is used on this queue alone.
        let target = move || unsafe { MatMut::<T>::from_raw(device, b.start, layout) };
        Ok(Box::new(move || Ok(target()?.copy_from(identity.view())?)))
    })
}

impl Cusolver {
    /// cuSOLVER's batched solve takes a single right-hand side.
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
