//! Tests through the public interface, on real files.

mod market;
mod npy;
mod paths;
mod properties;

use std::fmt::Debug;
use std::fs;
use std::path::Path;

use latite::Scalar;

use super::{FileError, HostMatrix, MatrixFile, draft};

const MEMORY_LIMIT: u64 = 1 << 20;

fn open(name: &str, content: impl AsRef<[u8]>) -> Result<MatrixFile, FileError> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, content).unwrap();
    MatrixFile::open(&path)
}

fn read<T: Scalar>(name: &str, content: impl AsRef<[u8]>) -> Result<HostMatrix<T>, FileError> {
    open(name, content)?.read(MEMORY_LIMIT)
}

fn write<T: Scalar>(path: &Path, matrix: &HostMatrix<T>) -> Result<(), FileError> {
    draft(path, matrix)?.publish()
}

#[track_caller]
fn assert_refused(result: Result<impl Debug, FileError>, expected: &str) {
    let message = result.expect_err(expected).to_string();
    assert!(message.contains(expected), "{message:?} does not contain {expected:?}");
}

/// A version 1 `.npy` file, made without npyz.
fn npy_file(dtype: &str, fortran_order: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran_order { "True" } else { "False" };
    let header = format!("{{'descr': {dtype}, 'fortran_order': {order}, 'shape': {shape}, }}\n");
    let length = u16::try_from(header.len()).unwrap().to_le_bytes();
    [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), data].concat()
}
