//! Gathers what a device's choices of parameters depend on: the databases, or a frozen copy.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use latite_device::{Info, home};
use latite_tune::TuningContext;
use latite_tune::database::{self, Database, Folder, Hardware};

use crate::base::{Error, Result};

/// The records that come with the library. `scripts/ship-tuning` regenerates them.
pub static SHIPPED: LazyLock<Arc<Database>> = LazyLock::new(|| {
    let (records, _) = database::parse("shipped", include_str!("../../shipped/h100.jsonl"));
    Arc::new(records.into_iter().collect())
});

/// Fills in the device that `context` is for.
pub fn for_device(info: &Info, context: TuningContext) -> TuningContext {
    let hardware = Hardware {
        backend: info.name.kind.to_string(),
        model: info.model.clone(),
        architecture: info.architecture.clone(),
        vendor: info.vendor.clone(),
        gpu: info.is_gpu,
    };
    TuningContext { hardware, driver: info.driver.clone(), ..context }
}

/// The user's records and the shipped ones. A file that cannot be read is skipped, with one warning.
pub fn stored() -> TuningContext {
    static WARNED: AtomicBool = AtomicBool::new(false);
    let folder = home::tuning_database().map(|path| Folder::read(&path)).unwrap_or_default();
    if let Some(fault) = folder.fault.filter(|_| !WARNED.swap(true, Ordering::Relaxed)) {
        tracing::warn!("a part of the tuning database is ignored: {fault}");
    }
    TuningContext {
        user: Arc::new(folder.database),
        shipped: SHIPPED.clone(),
        ..TuningContext::default()
    }
}

/// The records of `file` and the shipped ones. With no file, there are no records at all.
pub fn frozen(file: Option<&Path>) -> Result<TuningContext> {
    let Some(file) = file else { return Ok(TuningContext::default()) };
    let records = database::read_file(file).map_err(|fault| Error::invalid(fault.to_string()))?;
    Ok(TuningContext {
        user: Arc::new(records),
        shipped: SHIPPED.clone(),
        ..TuningContext::default()
    })
}
