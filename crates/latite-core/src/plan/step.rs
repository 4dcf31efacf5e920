//! What a dry run records of each plan.

use std::sync::Arc;

use latite_device::Source;
use latite_tune::{Origin, Setting, Tunable};

use super::Family;

/// One choice of parameters that a workload uses.
///
/// The names of families, keys and parameters describe this release, and may change in the next.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The kernel family or algorithm.
    pub family: String,
    /// The kernel's name, unless the parameters are an algorithm's or the host's.
    pub kernel: Option<String>,
    /// The class of problems that the choice serves. A size stands for a range that ends there.
    pub key: Vec<(String, String)>,
    /// Each parameter and its value.
    pub parameters: Vec<(String, String)>,
    /// Where the values came from.
    pub origin: String,
    /// How often the workload uses this choice.
    pub calls: usize,
    #[doc(hidden)]
    pub source: Option<Source>,
    #[doc(hidden)]
    pub tunable: Arc<Tunable>,
    pub(super) compile_ms: usize,
}

impl Step {
    pub(super) fn new<F: Family>(
        tunable: Tunable,
        settings: Vec<Setting>,
        origin: Origin,
        source: Option<Source>,
    ) -> Self {
        let (fields, settings) = (tunable.incumbent.key.iter(), settings.into_iter());
        Self {
            family: tunable.incumbent.family.clone(),
            kernel: source.as_ref().map(|source| source.entry.into()),
            key: fields.map(|(name, value)| (name.into(), value.to_string())).collect(),
            parameters: settings.map(|setting| (setting.name.into(), setting.text)).collect(),
            origin: origin.to_string(),
            calls: 0,
            source,
            tunable: Arc::new(tunable),
            compile_ms: F::COMPILE_MS,
        }
    }
}
