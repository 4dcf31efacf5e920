//! The program and its files, beside what the library's tests have.

#[path = "../../../latite/tests/support/mod.rs"]
mod shared;

use std::path::{Path, PathBuf};
use std::process::Command;

use npyz::WriterBuilder;
pub use shared::*;

/// The `latite` program.
pub fn latite(arguments: &[&str]) -> Command {
    isolate();
    let mut command = Command::new(env!("CARGO_BIN_EXE_latite"));
    command.args(arguments);
    command
}

/// Writes a real square matrix, given by rows, as a Matrix Market file.
pub fn write_matrix(folder: &Path, name: &str, by_rows: &[f64]) -> PathBuf {
    let order = by_rows.len().isqrt();
    let entries: String = (0..by_rows.len())
        .map(|n| format!("{:e}\n", by_rows[n % order * order + n / order]))
        .collect();
    let path = folder.join(name);
    std::fs::write(
        &path,
        format!("%%MatrixMarket matrix array real general\n{order} {order}\n{entries}"),
    )
    .unwrap();
    path
}

pub fn write_npy(path: &Path, shape: &[u64], values: &[f32]) {
    let options = npyz::WriteOptions::new().default_dtype().shape(shape);
    let mut writer = options.writer(std::fs::File::create(path).unwrap()).begin_nd().unwrap();
    writer.extend(values.iter().copied()).unwrap();
    writer.finish().unwrap();
}

pub fn read_npy<T: npyz::Deserialize>(path: &Path) -> (Vec<u64>, Vec<T>) {
    let file = npyz::NpyFile::new(std::fs::File::open(path).unwrap()).unwrap();
    (file.shape().to_vec(), file.into_vec().unwrap())
}
