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
//! gemm(1.0, a.view(), ones.view(), 0.0, x.view_mut())?;
//!
//! let lu = Lu::new(a)?; // enqueues and returns
//! lu.solve_in_place(x.view_mut())?;
//! assert!(lu.status()?[0].is_ok()); // waits
//! assert!(x.to_vec()?.iter().all(|x| (x - 1.0).abs() < 1e-3));
//! # Ok::<(), latite::Error>(())
//! ```
//!
//! - A [`Device`] is one in-order queue. A [`Mat`] owns memory on it, and holds one matrix or a batch.
//! - [`MatRef`] and [`MatMut`] are views. Transposes, sub-matrices, row-major data and triangles are
//!   all views, so no routine takes a `trans`, `ld` or `uplo` argument.
//! - A batch is evenly spaced, or follows a [`List`], whose matrices may differ in size.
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
//! - A matrix that cannot be factored gets a [`Status`]. All else that fails is an [`Error`].
//! - A [`Vector`] has any [`Storage`]. [`fused`] makes one kernel of an expression over vectors, and
//!   [`krylov`] has iterative solvers.
//! - [`convert`] takes and gives the matrices of ndarray, faer, nalgebra and cudarc.
//! - A [`Tuner`] searches the device's parameters and stores the best. An ordinary call never searches.
//! - Warnings go through the `tracing` crate.

mod blas;
mod blocking;
mod check;
mod cholesky;
mod condition;
pub mod convert;
mod device;
mod divide;
mod eigen;
mod error;
mod explain;
mod factorization;
pub mod fused;
#[doc(hidden)]
pub mod internal;
mod inversion;
mod kernels;
pub mod krylov;
mod listed;
mod lu;
mod matrix;
mod non_finite;
mod offload;
mod qr;
mod recursion;
mod reduce;
mod refinement;
mod scalar;
mod status;
mod svd;
mod trace;
mod tune;
mod workload;

pub use blas::{
    ModifiedRotation, Norm, Rotation, asum, axpy, dot, gbmv, gemm, gemmt, gemv, ger, hadamard,
    hbmv, hemm, hemv, her, her2, her2k, herk, hpmv, hpr, hpr2, iamax, iamin, imax, imin,
    invert_triangular, invert_unit_triangular, nrm2, omatcopy, rot, rotg, rotm, rotmg, sbmv, scal,
    spmv, spr, spr2, sum, swap, symm, symv, syr, syr2, syr2k, syrk, tbmv, tbsv, tpmv, tpsv, trmm,
    trmv, trsm, trsv,
};
pub use cholesky::Cholesky;
pub use device::{Device, DeviceKind};
pub use eigen::{Eigen, EigenOptions, Generalized, HermitianEigen, reduce_to_standard};
pub use error::{Error, ErrorKind, Result};
pub use explain::{Step, explain};
pub use fused::vector::Vector;
pub use kernels::fused::storage::Storage;
pub use lu::{LogDeterminant, Lu, inverse, solve};
pub use matrix::{
    Banded, BandedTriangle, Hermitian, Layout, List, Mat, MatMut, MatRef, Packed, PackedMut,
    Symmetric, Triangular, TriangularMut,
};
pub use qr::{Lq, Ql, Qr, Rq, least_squares};
pub use reduce::{Bidiagonal, Hessenberg, Transform, Tridiagonal};
pub use refinement::{Refinement, solve_refined};
pub use scalar::{Scalar, ScalarType, bf16, c32, c64, f16};
pub use status::Status;
pub use svd::{Svd, pseudo_inverse};
pub use trace::read_trace;
pub use tune::{
    FailedCandidate, SkippedWorkload, TunedWorkload, Tuner, TuningReport, serve_tuner, warm,
};
pub use workload::Workload;
