//! Where Latite keeps things between runs.

use std::path::PathBuf;

fn chosen() -> Option<PathBuf> {
    std::env::var_os("LATITE_HOME").filter(|home| !home.is_empty()).map(PathBuf::from)
}

/// The kernel cache's folder: under `LATITE_HOME`, else under the platform's cache folder.
pub fn kernel_cache() -> Option<PathBuf> {
    let home = chosen().or_else(|| Some(dirs::cache_dir()?.join("latite")))?;
    Some(home.join("kernels"))
}

/// The folder in which a driver caches the tuner's candidates.
pub fn driver_cache() -> Option<PathBuf> {
    Some(kernel_cache()?.with_file_name("candidates"))
}

/// The tuning database's folder: under `LATITE_HOME`, else under the platform's data folder.
pub fn tuning_database() -> Option<PathBuf> {
    let home = chosen().or_else(|| Some(dirs::data_dir()?.join("latite")))?;
    Some(home.join("tuning"))
}
