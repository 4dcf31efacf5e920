//! What the commands have in common: their options, files, output and failures.

pub use std::path::{Path, PathBuf};
pub use std::time::{Duration, Instant};

pub use latite::{Device, DeviceKind, Mat, MatRef, Scalar, ScalarType, Status, Workload, c64};
pub use latite_core::base::{
    host_collect, host_push, host_repeated, host_with_capacity, host_zeros,
};
pub use latite_core::with_scalar;
pub use latite_harness::oracle::ACCURACY_LIMIT;
pub use serde::Serialize;
pub use serde_json::json;

pub use crate::common::Common;
pub use crate::failure::{Failure, Outcome};
pub(crate) use crate::files::{self, Header, HostMatrix, MatrixFile, Paths, Role};
pub(crate) use crate::output::{self, rounded};
