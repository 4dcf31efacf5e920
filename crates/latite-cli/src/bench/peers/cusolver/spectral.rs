//! cuSOLVER's reductions, eigenvalues and SVDs, each by the fastest of its routines.
//!
//! cuSOLVER's eigensolvers and SVDs overwrite A, and Latite's do not. So its time includes a copy.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use latite::internal::host_zeros;
use latite::{Layout, MatMut, MatRef, ScalarType, internal, with_scalar};

use super::{Cusolver, NAME};
use crate::bench::peers::call::Matrix;
use crate::bench::peers::{Call, Runner, invoke, require_success};
use crate::failure::Outcome;

pub const ROUTINES: [&str; 4] = ["sytrd", "gebrd", "syevd", "gesdd"];
const WITH_VECTORS: c_int = 1;
/// The limit of `gesvdjBatched`.
const LARGEST_BATCHED_SVD: c_int = 32;

/// Buffers on the device and on the host. Without them, a call asks for their sizes.
#[derive(Clone, Copy)]
struct Workspace {
    device: (*mut c_void, usize),
    host: (*mut c_void, usize),
}

/// A call with all that cuSOLVER needs beside its workspace.
struct Spectral<'a> {
    peer: &'a Cusolver,
    call: Call,
    /// What the routine overwrites.
    a: Matrix,
    /// Room for d, e and two arrays of taus.
    diagonals: [*mut c_void; 4],
    infos: *mut c_void,
    /// A `cusolverDnParams_t` and a `gesvdjInfo_t`.
    settings: [*mut c_void; 2],
}

pub fn prepare(peer: &Cusolver, call: Call) -> Outcome<Option<Runner<'_>>> {
    let (input, count, size) = (call.matrices[0], call.count as usize, call.scalar.size());
    let is_dense = call.matrices.iter().all(|matrix| matrix.ld == matrix.rows);
    let is_taken = match call.routine {
        "sytrd" | "gebrd" => count == 1 && input.rows >= input.cols,
        "gesdd" if count > 1 => {
            is_dense && input.rows == input.cols && input.rows <= LARGEST_BATCHED_SVD
        }
        _ => is_dense,
    };
    if !is_taken {
        return Ok(None);
    }
    let (queue, length) = (internal::queue(&peer.device), input.rows as usize * size);
    let copied = if call.routine == "gesdd" { count * length * input.cols as usize } else { 0 };
    let buffers = [copied, length, length, length, length, count * size_of::<c_int>()];
    let buffers = buffers
        .iter()
        .map(|bytes| Ok(queue.allocate(*bytes as u64)?))
        .collect::<Outcome<Vec<_>>>()?;
    let address = |index: usize| std::ptr::with_exposed_provenance_mut(buffers[index].memory().0);
    let a = match call.routine {
        "syevd" => call.matrices[2],
        "gesdd" => Matrix { start: address(0), ..input },
        _ => input,
    };
    let mut settings = [null_mut::<c_void>(); 2];
    for (name, settings) in
        ["cusolverDnCreateParams", "cusolverDnCreateGesvdjInfo"].iter().zip(&mut settings)
    {
        // SAFETY: this is the parameter of cusolverDn.h.
        require_success(NAME, unsafe { invoke!(peer.library, name => c_int, &raw mut *settings) })?;
    }
    let spectral = Spectral {
        peer,
        call,
        a,
        diagonals: [1, 2, 3, 4].map(address),
        infos: address(5),
        settings,
    };
    let [device_bytes, host_bytes] = spectral.invoke(None)?;
    let (on_device, mut on_host) =
        (queue.allocate(device_bytes as u64)?, host_zeros::<u128>(host_bytes.div_ceil(16))?);
    Ok(Some(Box::new(move || {
        let _kept = &buffers;
        if a.start != input.start {
            spectral.copy_input()?;
        }
        let device = (std::ptr::with_exposed_provenance_mut(on_device.memory().0), device_bytes);
        spectral
            .invoke(Some(Workspace { device, host: (on_host.as_mut_ptr().cast(), host_bytes) }))
            .map(drop)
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
        let Self { peer: Cusolver { library, handle, .. }, call, a, infos, .. } = self;
        let (handle, infos, [d, e, tau, other_tau], [params, jacobi]) =
            (*handle, *infos, self.diagonals, self.settings);
        let Matrix { rows: m, cols: n, start: a, ld, .. } = *a;
        let (triangle, count) = (c_int::from(call.options.is_upper), call.count);
        let (own, real) = (data_type(call.scalar), c_int::from(call.scalar.is_double()));
        let output = |index: usize| call.matrices[index.min(call.matrices.len() - 1)];
        let (values, u, v) = (output(1).start, output(2), output(3));
        let (mut length, mut bytes): (c_int, _) = (0, [0usize; 2]);
        let [device_bytes, host_bytes] = bytes.each_mut().map(|bytes| &raw mut *bytes);

        // Each routine's query takes its first arguments, and then where the answer goes.
        macro_rules! either {
            ($name:expr, [$($first:expr),*], [$($asked:expr),*], |$work:ident| [$($last:expr),*]) => {
                match workspace {
                    None => invoke!(library, &format!("cusolverDn{}_bufferSize", $name) => c_int, handle, $($first,)* $($asked),*),
                    Some($work) => invoke!(library, &format!("cusolverDn{}", $name) => c_int, handle, $($first,)* $($last),*),
                }
            };
        }
        let cells = |work: Workspace| (work.device.1 / call.scalar.size()) as c_int;
        let name = |routine: &str| {
            let routine =
                if call.scalar.is_complex() { routine.replace("sy", "he") } else { routine.into() };
            format!("{}{routine}", call.letter())
        };
        let [wide_m, wide_n, wide_ld, ldu, ldv, batch] =
            [m, n, ld, u.ld, v.ld, count].map(i64::from);
        let (is_thin, mut error) = (c_int::from(!call.options.is_full), 0f64);
        // SAFETY: these are the parameters of cusolverDn.h, and the buffers are live.
        require_success(NAME, unsafe {
            match (call.routine, count) {
                ("sytrd", _) => either!(
                    name("sytrd"),
                    [triangle, n, a, ld, d, e, tau],
                    [&raw mut length],
                    |work| [work.device.0, cells(work), infos]
                ),
                ("gebrd", _) => either!(name("gebrd"), [m, n], [&raw mut length], |work| [
                    a,
                    ld,
                    d,
                    e,
                    tau,
                    other_tau,
                    work.device.0,
                    cells(work),
                    infos
                ]),
                ("syevd", 1) => either!(
                    name("syevd"),
                    [WITH_VECTORS, triangle, n, a, ld, values],
                    [&raw mut length],
                    |work| [work.device.0, cells(work), infos]
                ),
                ("syevd", _) => either!(
                    "XsyevBatched",
                    [params, WITH_VECTORS, triangle, wide_n, own, a, wide_ld, real, values, own],
                    [device_bytes, host_bytes, batch],
                    |work| [work.device.0, work.device.1, work.host.0, work.host.1, infos, batch]
                ),
                (_, 1) => either!(
                    "Xgesvdp",
                    [
                        params,
                        WITH_VECTORS,
                        is_thin,
                        wide_m,
                        wide_n,
                        own,
                        a,
                        wide_ld,
                        real,
                        values,
                        own,
                        u.start,
                        ldu,
                        own,
                        v.start,
                        ldv,
                        own
                    ],
                    [device_bytes, host_bytes],
                    |work| [
                        work.device.0,
                        work.device.1,
                        work.host.0,
                        work.host.1,
                        infos,
                        &raw mut error
                    ]
                ),
                _ => either!(
                    name("gesvdjBatched"),
                    [WITH_VECTORS, m, n, a, ld, values, u.start, u.ld, v.start, v.ld],
                    [&raw mut length, jacobi, count],
                    |work| [work.device.0, cells(work), infos, jacobi, count]
                ),
            }
        })?;
        Ok([bytes[0] + length as usize * call.scalar.size(), bytes[1]])
    }
}
