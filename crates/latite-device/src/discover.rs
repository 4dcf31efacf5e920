//! Finds devices, and picks one.

use std::sync::Arc;

use crate::card::Card;
use crate::layer::{Direct, Layer};
use crate::{Error, Info, Kind, Name, Result, cuda, host, opencl};

/// A device that can be opened, or the reason why a back end or one of its cards cannot.
pub struct Listing {
    /// The back end.
    pub kind: Kind,
    /// The device, or what it lacks and how to get that.
    pub device: Result<Info>,
}

/// The layer for a new queue. In a build for tests, `LATITE_SIMULATE` chooses it.
pub fn default_layer() -> Arc<dyn Layer> {
    #[cfg(feature = "testing")]
    if let Ok(options) = std::env::var("LATITE_SIMULATE") {
        return Arc::new(crate::testing::Simulation::new(&options));
    }
    Arc::new(Direct)
}

/// Every device, back end by back end. This starts the drivers but creates no context.
pub fn list() -> Vec<Listing> {
    let (cpu, layer) = (Ok(vec![Ok(host::info())]), &default_layer());
    [(Kind::Cuda, cuda::list()), (Kind::OpenCl, opencl::list()), (Kind::Cpu, cpu)]
        .into_iter()
        .flat_map(|(kind, devices)| {
            let devices = devices.unwrap_or_else(|absence| vec![Err(absence)]);
            let seen = devices.into_iter().map(|device| device.map(|info| layer.info(info)));
            seen.map(move |device| Listing { kind, device })
        })
        .collect()
}

pub fn open(name: Name) -> Result<Arc<Card>> {
    match name.kind {
        Kind::Cuda => cuda::open(name.index).or_else(|error| through_opencl(name.index, error)),
        Kind::OpenCl => opencl::open(name.index),
        Kind::Cpu => Ok(host::open()),
    }
}

/// CUDA, else an OpenCL device of GPU type, else the host. A GPU that is passed over is reported.
pub fn open_best(layer: &dyn Layer) -> Arc<Card> {
    let try_open = |name: Name| {
        open(name).inspect_err(|error| tracing::warn!("{name} is passed over: {error}")).ok()
    };
    let cuda_cards = cuda::count().unwrap_or_else(|error| {
        if !matches!(error, Error::Absent(_)) {
            tracing::warn!("{error}");
        }
        0
    });
    (0..cuda_cards)
        .find_map(|index| try_open(Name { kind: Kind::Cuda, index }))
        .or_else(|| {
            let listed = opencl::list().inspect_err(|error| {
                if matches!(error, Error::NoRoom { .. }) {
                    tracing::warn!("OpenCL is passed over: {error}");
                }
            });
            let devices = listed.ok()?.into_iter().flatten();
            let mut gpus: Vec<Info> =
                devices.map(|info| layer.info(info)).filter(|info| info.is_gpu).collect();
            // A laptop may list its integrated GPU first. Having `f64` marks the other one.
            gpus.sort_by_key(|info| !info.has_f64);
            gpus.iter().find_map(|info| try_open(info.name))
        })
        .unwrap_or_else(host::open)
}

/// NVIDIA's driver has an OpenCL compiler of its own, which serves a card that has no NVRTC.
fn through_opencl(index: usize, error: Error) -> Result<Arc<Card>> {
    let (Error::Unavailable(reason), Ok(uuid)) = (&error, cuda::uuid(index)) else {
        return Err(error);
    };
    let mut devices = opencl::list().unwrap_or_default().into_iter().flatten();
    let Some(same_card) = devices.find(|info| info.uuid == Some(uuid)) else {
        return Err(error);
    };
    tracing::warn!("{reason}. Until then the card runs as {}, which is slower", same_card.name);
    opencl::open(same_card.name.index)
}
