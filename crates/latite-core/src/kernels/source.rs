//! Assembles a kernel's text: defines, the prelude, then the family's files.

use std::fmt::Write;

use latite_device::Source;
use latite_tune::Parameters;

use super::arguments::{Band, ConjStrides, Strides};
use super::target;
use crate::base::ScalarType;
use crate::view::Diagonal;

/// A file of kernel text, named so that a compiler's messages point into it.
macro_rules! kernel_file {
    ($path:literal) => {
        concat!("#line 1 \"", $path, "\"\n", include_str!($path))
    };
}
pub(super) use kernel_file;

pub const PRELUDE: &[&str] = &[
    target::LANGUAGE,
    kernel_file!("prelude/scalar.h"),
    target::ARITHMETIC,
    Strides::TEXT,
    ConjStrides::TEXT,
    Diagonal::TEXT,
    Band::TEXT,
    kernel_file!("prelude/view.h"),
];
pub const ELEMENT: &str = kernel_file!("prelude/element.h");
pub const BAND: &str = kernel_file!("prelude/band.h");
pub const GROUP_SUM: &str = kernel_file!("prelude/group_sum.h");
pub const SQUARES: &str = kernel_file!("prelude/squares.h");
pub const STATUS: &str = kernel_file!("prelude/status.h");
pub const DIVISOR: &str = kernel_file!("prelude/divisor.h");
pub const REFLECTOR: &str = kernel_file!("prelude/reflector.h");
pub const MMA_SUMS: &str = kernel_file!("prelude/mma_sums.h");
pub const MAGNITUDE: &str = kernel_file!("getrf/magnitude.h");
pub const MULTIPLIER: &str = kernel_file!("getrf/multiplier.h");
pub const SQUARE: &str = kernel_file!("potrf/square.h");

/// The defines of a kernel. They are numbers under our own names, never a caller's text.
pub struct Defines {
    text: String,
    threads: usize,
}

impl Defines {
    /// For a kernel that takes some parameters as arguments, so that points share its binary.
    pub fn bare(scalar: ScalarType, threads: usize) -> Self {
        Self { text: String::new(), threads }
            .with("IS_DOUBLE", scalar.is_double())
            .with("IS_COMPLEX", scalar.is_complex())
            .with("IS_F16", scalar == ScalarType::F16)
            .with("IS_BF16", scalar == ScalarType::Bf16)
            .with("SCALAR_BYTES", scalar.computed().size())
            .with("THREADS", threads)
    }

    /// Each parameter becomes a define of the same name in capitals.
    pub fn new(scalar: ScalarType, parameters: &impl Parameters, threads: usize) -> Self {
        let defines = Self::bare(scalar, threads);
        let settings =
            parameters.settings().into_iter().filter(|setting| setting.name != "threads");
        settings.fold(defines, |defines, setting| {
            defines.with(&setting.name.to_uppercase(), setting.number as usize)
        })
    }

    pub fn with(mut self, name: &str, value: impl Into<usize>) -> Self {
        let _ = writeln!(self.text, "#define {name} {}", value.into());
        self
    }

    pub fn source(mut self, entry: &'static str, files: &[&str]) -> Source {
        self.text.extend(PRELUDE.iter().chain(files).copied());
        let Self { text, threads } = self;
        Source { entry, text, threads, dynamic_local_bytes: 0, flushes_denormals: false }
    }
}
