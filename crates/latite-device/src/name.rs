//! Device names: `cuda:0`, `opencl:1`, `cpu`.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// A back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// NVIDIA's driver, with NVRTC as the compiler.
    Cuda,
    /// Any OpenCL 1.2 driver.
    OpenCl,
    /// The host's own cores.
    Cpu,
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Cuda => "cuda",
            Self::OpenCl => "opencl",
            Self::Cpu => "cpu",
        })
    }
}

/// One device of a back end, counted in its driver's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    /// The back end.
    pub kind: Kind,
    /// The position among that back end's devices.
    pub index: usize,
}

impl Name {
    /// The host.
    pub const CPU: Self = Self { kind: Kind::Cpu, index: 0 };
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::Cpu => self.kind.fmt(formatter),
            kind => formatter.pad(&format!("{kind}:{}", self.index)),
        }
    }
}

impl FromStr for Name {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lowercase = text.trim().to_ascii_lowercase();
        let (kind, index) = lowercase.split_once(':').unwrap_or((&lowercase, "0"));
        match (kind, index.parse()) {
            ("cuda", Ok(index)) => Ok(Self { kind: Kind::Cuda, index }),
            ("opencl", Ok(index)) => Ok(Self { kind: Kind::OpenCl, index }),
            ("cpu", Ok(0)) => Ok(Self::CPU),
            _ => Err(Error::Invalid(format!(
                "{text:?} is not a device: write cuda:0, opencl:0 or cpu"
            ))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_read_as_typed_and_print_in_one_form() {
        for (typed, printed) in [("cpu", "cpu"), ("CUDA", "cuda:0"), (" opencl:12 ", "opencl:12")] {
            assert_eq!(typed.parse::<Name>().unwrap().to_string(), printed);
        }
        for typed in ["", "gpu", "cuda:", "cuda:-1", "cpu:1"] {
            assert!(matches!(typed.parse::<Name>(), Err(Error::Invalid(_))), "{typed}");
        }
    }
}
