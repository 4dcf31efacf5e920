//! The seam at which tests change how a card looks and behaves.

use crate::card::{Card, Kernel};
use crate::{Info, Result, Source};

/// Stands between a queue and its card, as a layer of OpenCL or Vulkan does. The provided methods
/// change nothing.
pub trait Layer: Send + Sync {
    /// The device as the queue is to see it.
    fn info(&self, info: Info) -> Info {
        info
    }

    /// Whether each buffer is an allocation of its exact size, and is first filled with NaN.
    fn checks_memory(&self) -> bool {
        false
    }

    /// The kernel that the queue is to launch for this source.
    fn kernel(&self, card: &Card, source: Source, on_miss: &dyn Fn()) -> Result<Kernel> {
        card.kernel(&source, true, on_miss)
    }
}

/// The only layer of a build without the `testing` feature.
pub struct Direct;

impl Layer for Direct {}
