//! One description of each routine, and the dispatcher that runs them all.
//!
//! An [`Op`] is a small struct whose fields are a routine's options. Its [`Signature`] names the
//! operands and relates their shapes and types. Every front hands an operation and its operands to
//! [`dispatch`], which validates them, stages the batches that kernels cannot read, writes the trace
//! and runs the algorithm. So a policy that is decided here holds in every front.
//!
//! Operands are listed as inputs, then those that are updated, then outputs, with LAPACK's `info` last.

mod adaptors;
mod anticipation;
mod cholesky;
mod dispatch;
mod eigen;
mod functions;
mod info;
mod least_squares;
mod level1;
mod level2;
mod level3;
mod lu;
mod named;
mod op;
mod prelude;
mod qr;
mod reduction;
mod remote;
mod schur;
mod signature;
mod staging;
mod svd;
mod workload;

pub use adaptors::{OfHermitian, OutOfPlace, WithVectors};
pub use cholesky::*;
pub use dispatch::{dispatch, evaluate, record};
pub use eigen::*;
pub use functions::*;
pub use info::{CheckFactors, Diagnose, Diagnosed, FlagFailure, Pivots};
pub use least_squares::*;
pub use level1::*;
pub use level2::*;
pub use level3::*;
pub use lu::*;
pub use named::{named, names};
pub use op::{Attributes, OnHost, Op};
pub use qr::*;
pub use reduction::*;
pub use remote::dispatch_on;
pub use schur::*;
pub use signature::{Access, Dim, Extents, Meta, Signature, Slot, Types, Vectors};
pub(crate) use staging::{Paging, Staging};
pub use svd::*;

pub use crate::kernels::functions::power::Power;
pub use crate::kernels::latrd::Form;
pub use crate::kernels::level2::Mirror;
pub use crate::kernels::reduce::measure::Measure;
pub use crate::kernels::schur::trsen::Region;
pub use crate::linalg::blas::Norm;
pub use crate::linalg::refinement::Refinement;
pub use crate::linalg::spectral::eigen::Generalized;
pub use crate::view::{Array, Axis, Batch, Operand, Orientation, Part, Transposition, Triangle};
