//! A pass's results, which stay on the device until they are asked for.

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use latite_device::Buffer;

use crate::base::{Error, Result, Scalar, c64, during};
use crate::kernels::fused::read_results;
use crate::plan::Device;

/// All the results of one pass.
#[derive(Default)]
pub struct Results {
    /// The buffer of the results, which is set once the pass is enqueued.
    pub on_device: OnceLock<(Device, Buffer)>,
    on_host: OnceLock<Vec<f64>>,
}

impl Results {
    pub fn enqueued(&self) -> Result<&(Device, Buffer)> {
        let early = || Error::invalid("a value can be used only after its own pass");
        self.on_device.get().ok_or_else(early)
    }

    fn read(&self) -> Result<&[f64]> {
        if let Some(values) = self.on_host.get() {
            return Ok(values);
        }
        let (device, buffer) = self.enqueued()?;
        let values = read_results(device, buffer)?;
        Ok(self.on_host.get_or_init(|| values))
    }
}

#[derive(Clone)]
pub enum Origin {
    /// A slot of a pass's results. An imaginary part, if there is one, has the next slot.
    Device {
        results: Arc<Results>,
        slot: usize,
        is_complex: bool,
    },
    Host(c64),
}

/// A sum, or another scalar, that a pass has left on the device. `W` is `f64` or `c64`.
///
/// A later pass takes it as an [`Operand`](super::Operand), without the host waiting.
#[derive(Clone)]
pub struct Value<W> {
    pub(super) origin: Origin,
    width: PhantomData<W>,
}

impl<W: Scalar> Value<W> {
    pub(super) fn new(origin: Origin) -> Self {
        Self { origin, width: PhantomData }
    }

    /// Waits, and returns the value. One wait serves all the values of a pass.
    pub fn get(&self) -> Result<W> {
        during("Value::get", || {
            Ok(W::from_c64(match &self.origin {
                Origin::Host(value) => *value,
                Origin::Device { results, slot, is_complex } => {
                    let values = results.read()?;
                    c64::new(values[*slot], if *is_complex { values[slot + 1] } else { 0.0 })
                }
            }))
        })
    }
}

impl Value<f64> {
    /// This number, in a type that may be complex.
    #[doc(hidden)]
    pub fn widened<W: Scalar>(self) -> Value<W> {
        Value::new(self.origin)
    }
}

/// A value that the host knows already, such as a sum over several processes.
impl<W: Scalar<RealPart = f64>> From<W> for Value<W> {
    fn from(value: W) -> Self {
        Self::new(Origin::Host(value.to_c64()))
    }
}

impl<W: Scalar> fmt::Debug for Value<W> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Value<{}>", W::TYPE)
    }
}
