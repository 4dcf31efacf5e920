//! cuSOLVER's reductions, eigenvalues and SVDs, each by the fastest of its routines.
//!
//! cuSOLVER's eigensolvers and SVDs overwrite A, and Latite's do not. So its time includes a copy.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use latite::{Layout, MatMut};

use crate::bench::peers::call::Matrix;
use crate::bench::peers::{Call, Nvidia, Runner, invoke};
use crate::prelude::*;

pub const ROUTINES: [&str; 4] = ["sytrd", "gebrd", "syevd", "gesdd"];
const WITH_VECTORS: c_int = 1;
/// The limit of `gesvdjBatched`.
const MAX_BATCHED_SVD: c_int = 32;

/// A buffer on the device and one on the host, each with its bytes.
type Workspace = [(*mut c_void, usize); 2];

/// A call with all that cuSOLVER needs beside its workspace.
struct Spectral<'a> {
    peer: &'a Nvidia,
    call: Call,
    /// What the routine overwrites.
    a: Matrix,
    /// Room for d, e and two arrays of taus.
    diagonals: [*mut c_void; 4],
    infos: *mut c_void,
    /// A `cusolverDnParams_t` and a `gesvdjInfo_t`.
    settings: [*mut c_void; 2],
}

pub fn prepare(peer: &Nvidia, call: Call) -> Outcome<Option<Runner<'_>>> {
    let (input, count, size) = (call.matrices[0], call.count as usize, call.scalar.size());
    let is_dense = call.matrices.iter().all(|matrix| matrix.ld == matrix.rows);
    let is_taken = match call.routine {
        "sytrd" | "gebrd" => count == 1 && input.rows >= input.cols,
        "gesdd" if count > 1 => {
            is_dense && input.rows == input.cols && input.rows <= MAX_BATCHED_SVD
        }
        _ => is_dense,
    };
    if !is_taken {
        return Ok(None);
    }
    let (queue, length) = (peer.device.queue(), input.rows as usize * size);
    let copied = if call.routine == "gesdd" { count * length * input.cols as usize } else { 0 };
    let sizes = [copied, length, length, length, length, count * size_of::<c_int>()];
    let allocate = |bytes: usize| Ok(queue.allocate(bytes as u64)?);
    let buffers = sizes.into_iter().map(allocate).collect::<Outcome<Vec<_>>>()?;
    let address = |index: usize| std::ptr::with_exposed_provenance_mut(buffers[index].memory().0);
    let a = match call.routine {
        "syevd" => call.matrices[2],
        "gesdd" => Matrix { start: address(0), ..input },
        _ => input,
    };
    let [mut params, mut jacobi] = [null_mut::<c_void>(); 2];
    // SAFETY: these are the parameters of cusolverDn.h.
    unsafe {
        invoke!(peer.library, "cusolverDnCreateParams"; &raw mut params)?;
        invoke!(peer.library, "cusolverDnCreateGesvdjInfo"; &raw mut jacobi)?;
    }
    let (diagonals, infos) = ([1, 2, 3, 4].map(address), address(5));
    let spectral = Spectral { peer, call, a, diagonals, infos, settings: [params, jacobi] };
    let [device_bytes, host_bytes] = spectral.invoke(None)?;
    let (on_device, mut on_host) =
        (allocate(device_bytes)?, host_zeros::<u128>(host_bytes.div_ceil(16))?);
    Ok(Some(Box::new(move || {
        let _kept = &buffers;
        if a.start != input.start {
            spectral.copy_input()?;
        }
        let device = (std::ptr::with_exposed_provenance_mut(on_device.memory().0), device_bytes);
        spectral.invoke(Some([device, (on_host.as_mut_ptr().cast(), host_bytes)])).map(drop)
    })))
}

/// CUDA's `cudaDataType`.
fn data_type(scalar: ScalarType) -> c_int {
    4 * c_int::from(scalar.is_complex()) + c_int::from(scalar.is_double())
}

impl Spectral<'_> {
    fn copy_input(&self) -> Outcome {
        let (&Call { scalar, count, .. }, from) = (&self.call, self.call.matrices[0]);
        let layout =
            Layout::column_major(from.rows as usize * from.cols as usize * count as usize, 1);
        let device = &self.peer.device;
        // SAFETY: both are dense batches that are live while the workload is timed, on this queue.
        with_scalar!(scalar, T => unsafe {
            let source = MatRef::<T>::from_raw(device, from.start, layout)?;
            Ok(MatMut::from_raw(device, self.a.start, layout)?.copy_from(source)?)
        })
    }

    /// Enqueues the routine or, with no workspace, gives the bytes that it needs.
    fn invoke(&self, workspace: Option<Workspace>) -> Outcome<[usize; 2]> {
        let Self { peer: Nvidia { library, handle, .. }, call, a, infos, .. } = self;
        let (handle, infos, [d, e, tau, other_tau], [params, jacobi]) =
            (*handle, *infos, self.diagonals, self.settings);
        let Matrix { rows: m, cols: n, start: a, ld, .. } = *a;
        let (triangle, count) = (c_int::from(call.options.is_upper), call.count);
        let (own, real) = (data_type(call.scalar), c_int::from(call.scalar.is_double()));
        let output = |index: usize| call.matrices[index.min(call.matrices.len() - 1)];
        let values = output(if call.routine == "gesdd" { 2 } else { 1 }).start;
        let (u, v) = (output(1), output(3));
        let (mut length, mut bytes): (c_int, _) = (0, [0usize; 2]);
        let [device_bytes, host_bytes] = bytes.each_mut().map(|bytes| &raw mut *bytes);

        // After the name come the arguments that a routine shares with its query, the rest of the
        // query's, and the rest of the routine's.
        macro_rules! either {
            ($name:expr; $($first:expr),*; $($asked:expr),*; $($last:expr),*) => {
                match workspace {
                    None => invoke!(library, &format!("cusolverDn{}_bufferSize", $name); handle, $($first,)* $($asked),*),
                    Some(_) => invoke!(library, &format!("cusolverDn{}", $name); handle, $($first,)* $($last),*),
                }
            };
        }
        let [(work, work_bytes), (host_work, host_work_bytes)] = workspace.unwrap_or_default();
        let elements = (work_bytes / call.scalar.size()) as c_int;
        let name = |routine: &str| {
            let routine =
                if call.scalar.is_complex() { routine.replace("sy", "he") } else { routine.into() };
            format!("{}{routine}", call.letter())
        };
        let [wide_m, wide_n, wide_ld, ldu, ldv, batch] =
            [m, n, ld, u.ld, v.ld, count].map(i64::from);
        let (is_thin, mut error) = (c_int::from(!call.has_full_vectors), 0f64);
        // SAFETY: these are the parameters of cusolverDn.h, and the buffers are live.
        unsafe {
            match (call.routine, count) {
                ("sytrd", _) => either!(
                    name("sytrd"); triangle, n, a, ld, d, e, tau;
                    &raw mut length;
                    work, elements, infos
                ),
                ("gebrd", _) => either!(
                    name("gebrd"); m, n;
                    &raw mut length;
                    a, ld, d, e, tau, other_tau, work, elements, infos
                ),
                ("syevd", 1) => either!(
                    name("syevd"); WITH_VECTORS, triangle, n, a, ld, values;
                    &raw mut length;
                    work, elements, infos
                ),
                ("syevd", _) => either!(
                    "XsyevBatched"; params, WITH_VECTORS, triangle, wide_n, own, a, wide_ld,
                    real, values, own;
                    device_bytes, host_bytes, batch;
                    work, work_bytes, host_work, host_work_bytes, infos, batch
                ),
                (_, 1) => either!(
                    "Xgesvdp"; params, WITH_VECTORS, is_thin, wide_m, wide_n, own, a, wide_ld,
                    real, values, own, u.start, ldu, own, v.start, ldv, own;
                    device_bytes, host_bytes;
                    work, work_bytes, host_work, host_work_bytes, infos, &raw mut error
                ),
                _ => either!(
                    name("gesvdjBatched"); WITH_VECTORS, m, n, a, ld, values, u.start, u.ld,
                    v.start, v.ld;
                    &raw mut length, jacobi, count;
                    work, elements, infos, jacobi, count
                ),
            }
        }?;
        Ok([bytes[0] + length as usize * call.scalar.size(), bytes[1]])
    }
}
