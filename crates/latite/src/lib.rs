//! Dense linear algebra for GPUs, compiled at run time for CUDA and OpenCL, with a CPU device for
//! machines without one.
//!
//! ```
//! use latite::{Device, Lu, Mat, gemm};
//!
//! let device = Device::best()?;
//! let n = 100;
//! let a = Mat::from_fn(&device, n, n, |i, j| 1.0 / (1 + i.abs_diff(j)) as f32)?;
//! let ones = Mat::from_fn(&device, n, 1, |_, _| 1.0)?;
//!
//! let mut x = Mat::zeros(&device, n, 1)?;
//! gemm(1.0, &a, &ones, 0.0, &mut x)?;
//!
//! let lu = Lu::new(a)?; // enqueues and returns
//! lu.solve_in_place(&mut x)?;
//! assert!(lu.status()?[0].is_ok()); // waits
//! assert!(x.to_vec()?.iter().all(|x| (x - 1.0).abs() < 1e-3));
//! # Ok::<(), latite::Error>(())
//! ```
//!
//! - A [`Device`] is one in-order queue. A [`Mat`] owns memory on it, and holds one matrix or a batch.
//! - [`MatRef`] and [`MatMut`] are views. Transposes, sub-matrices, row-major data and triangles are
//!   all views, so no routine takes a `trans`, `ld` or `uplo` argument. `&Mat` and `&mut Mat` serve as views.
//! - A batch is evenly spaced, is an [array of pointers](MatRef::from_pointers), or follows a [`List`],
//!   whose matrices may differ in size. Every routine takes all three.
//! - Products: [`gemm`], [`gemmt`], [`symm`], [`hemm`], [`trmm`], and for vectors [`gemv`], [`symv`],
//!   [`hemv`] and [`trmv`]. Triangles: [`trsm`], [`trsv`], [`invert_triangular`].
//! - Rank updates: [`syrk`], [`herk`], [`syr2k`], [`her2k`], and for vectors [`ger`], [`syr`], [`her`],
//!   [`syr2`] and [`her2`].
//! - [`Banded`], [`BandedTriangle`] and [`Packed`] matrices have the routines of level 2, from [`gbmv`] on.
//! - Level 1: [`axpy`], [`scal`], [`swap`], [`rot`], [`hadamard`], [`dot`], [`nrm2`], [`iamax`] and their
//!   kin. Matrices have [`MatRef::norm`].
//! - All of those but the inverse also take [`f16`](struct@f16) and [`bf16`].
//! - Factorizations: [`Lu`], [`Cholesky`], [`Qr`], [`Lq`], [`Ql`] and [`Rq`]. In one call: [`solve`],
//!   [`inverse`], [`least_squares`], and in mixed precision [`solve_refined`].
//! - Spectra: [`HermitianEigen`], [`Eigen`] and [`Svd`], with [`pseudo_inverse`]. Under them lie the
//!   reductions [`Tridiagonal`], [`Hessenberg`], [`Bidiagonal`] and [`reduce_to_standard`].
//! - [`lapack`] has the main routines with every result, pivot and status in the caller's memory.
//! - A matrix that cannot be factored gets a [`Status`]. All else that fails is an [`Error`].
//! - A [`Vector`] has any [`Storage`]. [`fused`] makes one kernel of an expression over vectors, and
//!   [`krylov`] has iterative solvers.
//! - [`convert`] takes and gives the matrices of ndarray, faer, nalgebra and cudarc.
//! - A [`Tuner`] searches the device's parameters and stores the best. An ordinary call never searches.
//! - Warnings go through the `tracing` crate.

/// The name of a method, as its errors give it.
macro_rules! name {
    ($owner:ident, $method:ident) => {
        concat!(stringify!($owner), "::", stringify!($method))
    };
}

mod blas;
mod call;
mod cholesky;
mod compact;
mod factors;
mod functions;
pub mod krylov;
pub mod lapack;
mod lu;
mod mirrored;
mod prelude;
mod qr;
mod spectral;

pub use latite_core::base::{
    Element, Error, ErrorKind, Result, Scalar, ScalarType, Status, bf16, c32, c64, f16,
};
pub use latite_core::matrix::{AsMatMut, AsMatRef, Mat, MatMut, MatRef, Triangular, TriangularMut};
pub use latite_core::ops::{Generalized, Norm, Refinement, Region};
pub use latite_core::plan::{Device, DeviceKind, Step};
pub use latite_core::view::{Layout, List};
#[doc(inline)]
pub use latite_core::{Storage, Vector, convert, fused};
pub use latite_harness::{
    FailedCandidate, SkippedWorkload, TimeSpent, TunedWorkload, Tuner, TuningReport, Workload,
    explain, read_trace, serve_tuner, warm,
};

pub use blas::*;
pub use cholesky::Cholesky;
pub use compact::*;
pub use functions::*;
pub use lu::*;
pub use mirrored::{Hermitian, Symmetric};
pub use qr::*;
pub use spectral::*;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/tutorial.md")]
struct Tutorial;
