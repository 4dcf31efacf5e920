//! Makes a device pose as another, or misbehave, so that tests reach what their machine lacks.

use std::str::FromStr;

use crate::{Error, Info, Kind, Result};

/// A test's changes to a device. Its text form is a comma-separated list of the fields' names.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pose {
    /// `laptop`: an OpenCL device becomes a small GPU with no `f64` that flushes denormals.
    pub laptop: bool,
    /// `hopper`: an OpenCL device accepts the variants for `sm_90`, with primitives emulated.
    pub hopper: bool,
    /// `checked`: each buffer is its own exact allocation, first filled with NaN.
    pub checked: bool,
    /// `uncached`: no kernel is stored on disk.
    pub uncached: bool,
    /// `memory=BYTES`: the device's memory.
    pub memory: Option<u64>,
    /// `lost-after=COUNT`: the device is lost after this many launches.
    pub lost_after: Option<u64>,
    /// `miscompile=KERNEL`: this kernel has a syntax error.
    pub miscompile: Option<String>,
    /// `refuse=KERNEL`: this kernel will not launch.
    pub refuse: Option<String>,
    /// `refuse-launch=NUMBER`: this one launch, counted from 0, is refused.
    pub refuse_launch: Option<u64>,
    /// `hang=N`, `crash=N` or `cheat=N`: on a processor, a kernel whose work-groups do not have N
    /// threads starts with this statement.
    pub sabotage: Option<(&'static str, usize)>,
}

impl Pose {
    /// The pose that `LATITE_POSE` names.
    pub fn from_environment() -> Result<Self> {
        std::env::var("LATITE_POSE").unwrap_or_default().parse()
    }

    pub(crate) fn apply(&self, mut info: Info) -> Info {
        if self.laptop && info.name.kind == Kind::OpenCl {
            info.model += ", posing as a laptop's GPU";
            info.is_gpu = true;
            info.may_have_watchdog = true;
            info.has_f64 = false;
            info.has_fast_f64 = false;
            info.group_threads = info.group_threads.min(256);
            info.local_bytes = info.local_bytes.min(32 << 10);
            info.dynamic_local_bytes = info.local_bytes;
            info.largest_allocation = info.largest_allocation.min(128 << 20);
        }
        if self.hopper && info.name.kind == Kind::OpenCl {
            info.model += ", posing as sm_90";
            info.is_gpu = true;
            info.has_fast_f64 = info.has_f64;
            info.features = crate::Features::emulating_hopper();
        }
        if let Some(bytes) = self.memory {
            info.memory_bytes = info.memory_bytes.min(bytes);
        }
        info
    }
}

impl FromStr for Pose {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut pose = Self::default();
        for item in text.split(',').map(str::trim).filter(|item| !item.is_empty()) {
            let invalid = || Error::Invalid(format!("{item:?} is not a pose"));
            let (name, value) = item.split_once('=').unwrap_or((item, ""));
            match (name, value) {
                ("laptop", "") => pose.laptop = true,
                ("hopper", "") => pose.hopper = true,
                ("checked", "") => pose.checked = true,
                ("uncached", "") => pose.uncached = true,
                ("memory", _) => pose.memory = Some(value.parse().map_err(|_| invalid())?),
                ("lost-after", _) => pose.lost_after = Some(value.parse().map_err(|_| invalid())?),
                ("miscompile", _) => pose.miscompile = Some(value.into()),
                ("refuse", _) => pose.refuse = Some(value.into()),
                ("refuse-launch", _) => {
                    pose.refuse_launch = Some(value.parse().map_err(|_| invalid())?)
                }
                ("hang" | "crash" | "cheat", _) => {
                    let statement = match name {
                        "hang" => "for (volatile int spins = 1; spins;) {}",
                        "crash" => "*(volatile __global int*)8 = 0;",
                        _ => "return;",
                    };
                    pose.sabotage = Some((statement, value.parse().map_err(|_| invalid())?));
                }
                _ => return Err(invalid()),
            }
        }
        Ok(pose)
    }
}
