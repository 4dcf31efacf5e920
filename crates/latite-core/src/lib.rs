//! Internal to Latite: views, kernels, algorithms and operations. Use the crate `latite`.

mod base;
mod check;
pub mod convert;
mod explain;
pub mod fused;
#[doc(hidden)]
pub mod internal;
mod kernels;
pub mod krylov;
mod linalg;
mod listed;
mod matrix;
mod open;
mod plan;
mod registry;
mod trace;
mod tune;
mod view;
mod workload;

pub use base::Status;
pub use base::{Error, ErrorKind, Result};
pub use base::{Scalar, ScalarType, bf16, c32, c64, f16};
pub use explain::explain;
pub use fused::vector::Vector;
pub use kernels::fused::storage::Storage;
pub use linalg::blas::{
    ModifiedRotation, Norm, Rotation, asum, axpy, dot, gbmv, gemm, gemmt, gemv, ger, hadamard,
    hbmv, hemm, hemv, her, her2, her2k, herk, hpmv, hpr, hpr2, iamax, iamin, imax, imin,
    invert_triangular, invert_unit_triangular, nrm2, omatcopy, rot, rotg, rotm, rotmg, sbmv, scal,
    spmv, spr, spr2, sum, swap, symm, symv, syr, syr2, syr2k, syrk, tbmv, tbsv, tpmv, tpsv, trmm,
    trmv, trsm, trsv,
};
pub use linalg::cholesky::Cholesky;
pub use linalg::lu::{LogDeterminant, Lu, inverse, solve};
pub use linalg::qr::{Lq, Ql, Qr, Rq, least_squares};
pub use linalg::refinement::{Refinement, solve_refined};
pub use linalg::spectral::eigen::{
    Eigen, EigenOptions, Generalized, HermitianEigen, reduce_to_standard,
};
pub use linalg::spectral::reduce::{Bidiagonal, Hessenberg, Transform, Tridiagonal};
pub use linalg::spectral::svd::{Svd, pseudo_inverse};
pub use matrix::{
    Banded, BandedTriangle, Hermitian, Mat, MatMut, MatRef, Packed, PackedMut, Symmetric,
    Triangular, TriangularMut,
};
pub use plan::{Device, DeviceKind, Step};
pub use trace::read_trace;
pub use tune::{
    FailedCandidate, SkippedWorkload, TunedWorkload, Tuner, TuningReport, serve_tuner, warm,
};
pub use view::{Layout, List};
pub use workload::Workload;
