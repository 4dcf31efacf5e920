//! The options that every command takes.

use clap::Args;
use latite::{Device, ScalarType, Workload};
use serde::Serialize;

use crate::failure::{Failure, Outcome};
use crate::output;

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Common {
    /// cuda:N, opencl:N or cpu; else LATITE_DEVICE; else the best GPU; else cpu
    #[arg(long, global = true)]
    device: Option<String>,
    /// The precision to work in: f32, f64, c32 or c64, or for BLAS f16 or bf16
    #[arg(long = "type", value_name = "TYPE", global = true)]
    pub scalar: Option<ScalarType>,
    /// Override a parameter, on top of LATITE_SET
    #[arg(long = "set", value_name = "FAMILY.PARAMETER=VALUE", global = true)]
    overrides: Vec<String>,
    /// Print JSON, and nothing else, on standard output
    #[arg(long, global = true)]
    pub json: bool,
    /// Report each kernel as it is loaded, and the memory used
    #[arg(long, short, global = true)]
    pub verbose: bool,
}

impl Common {
    /// The chosen device. With none named, it is the best that can compute in `scalar`.
    pub fn open_device(&self, scalar: ScalarType) -> Outcome<Device> {
        self.with_overrides(match &self.device {
            Some(name) => Device::open(name)?,
            None => Device::best_for(scalar)?,
        })
    }

    /// Applies `--set`.
    pub fn with_overrides(&self, device: Device) -> Outcome<Device> {
        device
            .set_parameters(&self.all_overrides())
            .map_err(|error| Failure::usage(format!("--set {error}")))?;
        Ok(device)
    }

    fn all_overrides(&self) -> String {
        let inherited = std::env::var("LATITE_SET").unwrap_or_default();
        format!("{inherited},{}", self.overrides.join(","))
    }

    /// The variables that give `--device` and `--set` to another process.
    pub fn variables(&self) -> Outcome<impl Iterator<Item = (&str, String)>> {
        self.device.as_deref().map(str::parse::<latite_device::Name>).transpose()?;
        let overrides = (!self.overrides.is_empty()).then(|| ("LATITE_SET", self.all_overrides()));
        Ok(self.device.clone().map(|name| ("LATITE_DEVICE", name)).into_iter().chain(overrides))
    }

    /// Prints a result as JSON if that was asked for, and else as text.
    pub fn print(&self, json: &impl Serialize, text: String) -> Outcome {
        if self.json { output::json(json) } else { output::line(text) }
    }

    /// Reads a workload, which names its own type.
    pub fn workload(&self, text: &str) -> Outcome<Workload> {
        let workload: Workload = text.parse()?;
        match self.scalar {
            Some(scalar) if scalar != workload.scalar() => {
                Err(Failure::usage(format!("--type {scalar} contradicts the workload {workload}")))
            }
            _ => Ok(workload),
        }
    }
}
