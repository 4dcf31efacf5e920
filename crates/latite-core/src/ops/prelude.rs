//! What every file of routines needs to describe its operations.

pub(super) use super::adaptors::{FromSource, OutOfPlace, apart};
pub(super) use super::dispatch::step;
pub(super) use super::info::{self, Judgement};
pub(super) use super::op::{Call, Named, OnHost, Op, given, if_given};
pub(super) use super::signature::Dim::{K, L, M, N};
pub(super) use super::signature::{Access, Dim, Extents, Signature, Slot, Types, Vectors};
pub(super) use super::workload::{self, Workload};
pub(super) use crate::base::{Error, Failure, Result, ScalarType, Status, c64, host_collect};
pub(super) use crate::linalg::blas;
pub(super) use crate::linalg::factorization::Factorization;
pub(super) use crate::view::{Orientation, Part, Scratch, Transposition, Triangle, View};
