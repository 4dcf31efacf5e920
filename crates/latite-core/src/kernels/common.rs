//! What every family is written with. A family's files import all of it, and name only the other
//! families that they call.

pub(super) use std::ops::Range;

pub(super) use latite_device::{Buffer, Groups, Info, Kind, Memory, Source, room};
pub(super) use latite_tune::{Bucket, Constraint, require};

pub(super) use super::arguments::{Argument, ArgumentList, Coefficient, Conj};
pub(super) use super::family::kernel_family;
pub(super) use super::host::{
    self, Element, Piece, Reflector, Squares, Storable, Strided, over_strided, pieces, simd, sum_of,
};
pub(super) use super::launch::{Arguments, Grid};
pub(super) use super::source::{
    BAND, DIVISOR, Defines, ELEMENT, GROUP_SUM, MAGNITUDE, MMA_SUMS, MULTIPLIER, REFLECTOR, SQUARE,
    SQUARES, STATUS, kernel_file,
};
pub(super) use super::target::{
    ALL_GATHER, ASYNC_COPY, F64_MMA, GROUP_SYNC, HALF_MMA, LANES, UNCONTRACTED, WARP,
};
pub(super) use super::{Block, Method, halving_from, pack_length, require_group_fits};
pub(super) use crate::base::{
    Error, Result, Scalar, ScalarType, c32, c64, host_collect, host_with_capacity, host_zeros,
};
pub(super) use crate::plan::{
    Device, Family, c_enum, c_struct, named_enum, tuned_family, tuned_integer,
};
pub(super) use crate::view::PACK_BYTES;
pub(super) use crate::view::{
    Band, Diagonal, Layout, PerMatrix, Scratch, Statuses, Triangle, TriangularView, View,
};
pub(super) use crate::{with_any_scalar, with_scalar};
