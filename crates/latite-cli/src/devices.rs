//! `latite devices`.

use latite_device::Listing;

use crate::prelude::*;

#[derive(Serialize)]
struct Entry {
    kind: String,
    available: bool,
    #[serde(flatten)]
    details: Details,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Details {
    Present {
        device: String,
        model: String,
        driver: String,
        gpu: bool,
        f64: bool,
        compute_units: usize,
        memory_bytes: u64,
    },
    Absent {
        reason: String,
    },
}

pub fn run(common: &Common) -> Outcome {
    let entries: Vec<Entry> = latite_device::list().into_iter().map(entry).collect();
    if common.json {
        return output::json(&entries);
    }
    entries.iter().try_for_each(|Entry { kind, details, .. }| match details {
        Details::Absent { reason } => output::line(format!("{kind:<9} {reason}")),
        Details::Present { device, model, driver, gpu, f64, compute_units, memory_bytes } => {
            let units = if *gpu { "compute units" } else { "threads" };
            let memory = rounded(*memory_bytes as f64 / f64::from(1 << 30));
            let precision = if *f64 { "" } else { ", no f64" };
            output::line(format!(
                "{device:<9} {model}: {compute_units} {units}, {memory} GiB{precision} ({driver})"
            ))
        }
    })
}

fn entry(Listing { kind, device }: Listing) -> Entry {
    let available = device.is_ok();
    let details = match device {
        Ok(info) => Details::Present {
            device: info.name.to_string(),
            model: info.model,
            driver: info.driver,
            gpu: info.is_gpu,
            f64: info.has_f64,
            compute_units: info.compute_units,
            memory_bytes: info.memory_bytes,
        },
        Err(reason) => Details::Absent { reason: reason.to_string() },
    };
    Entry { kind: kind.to_string(), available, details }
}
