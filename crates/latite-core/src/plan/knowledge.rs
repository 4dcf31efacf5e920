//! Gathers what a device's choices of parameters depend on: the databases, or a frozen copy.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use latite_device::{Info, Kind, home};
use latite_tune::Knowledge;
use latite_tune::database::{self, Database, Folder, Hardware};

use crate::base::{Error, Result};

/// The records that come with the library. `scripts/ship-tuning` regenerates them.
pub static SHIPPED: LazyLock<Arc<Database>> = LazyLock::new(|| {
    let (records, _) = database::parse("shipped", include_str!("../../shipped/h100.jsonl"));
    Arc::new(records.into_iter().collect())
});

/// The same knowledge, about this device.
pub fn about(info: &Info, knowledge: Knowledge) -> Knowledge {
    let hardware = Hardware {
        backend: info.name.kind.to_string(),
        model: info.model.clone(),
        architecture: if info.name.kind == Kind::Cuda {
            format!("sm_{}", info.capability)
        } else {
            String::new()
        },
        vendor: info.vendor.clone(),
        gpu: info.is_gpu,
    };
    Knowledge { hardware, driver: info.driver.clone(), ..knowledge }
}

/// The user's records and the shipped ones. Those that cannot be read cost one warning.
pub fn stored() -> Knowledge {
    static WARNED: AtomicBool = AtomicBool::new(false);
    let folder = home::tuning_database().map(|path| Folder::read(&path)).unwrap_or_default();
    if let Some(fault) = folder.fault.filter(|_| !WARNED.swap(true, Ordering::Relaxed)) {
        tracing::warn!("a part of the tuning database is ignored: {fault}");
    }
    Knowledge { user: Arc::new(folder.database), shipped: SHIPPED.clone(), ..Knowledge::default() }
}

/// A file's records in place of the user's, or with no file no records at all.
pub fn frozen(file: Option<&Path>) -> Result<Knowledge> {
    let Some(file) = file else { return Ok(Knowledge::default()) };
    let records = database::read_file(file).map_err(|fault| Error::invalid(fault.to_string()))?;
    Ok(Knowledge { user: Arc::new(records), shipped: SHIPPED.clone(), ..Knowledge::default() })
}
