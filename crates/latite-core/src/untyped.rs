//! Fused passes whose expression and types are run-time values, as those of a workload are.

use latite_device::Buffer;

use crate::base::{Error, Result};
pub use crate::fused::graph::capture;
pub use crate::fused::raw::{Encoded, Raw};
pub use crate::kernels::fused::expression::{
    Binary, Expression, Kind, MAX_RESULTS, Node, Op, Type, Unary,
};
pub use crate::kernels::fused::storage::{Format, PADDING, Storage};
use crate::kernels::fused::{Job, SUM_BYTES, read_results};
use crate::plan::Device;

/// The results of a pass, on its device.
pub struct Sums {
    device: Device,
    buffer: Buffer,
}

impl Sums {
    /// Uploads these values, as if a pass had left them.
    pub fn new(device: &Device, values: &[f64]) -> Result<Self> {
        let as_stored = |&value: &f64| match device.info().has_f64 {
            true => value,
            false => bytemuck::cast([value as f32, 0.0]),
        };
        let stored = Vec::from_iter(values.iter().map(as_stored));
        let buffer = device.allocate(&[stored.len(), SUM_BYTES])?;
        // SAFETY: the buffer is new, and of this size.
        unsafe { device.queue().write(buffer.memory(), 0, bytemuck::cast_slice(&stored)) }?;
        Ok(Self { device: device.clone(), buffer })
    }

    /// Waits, and returns the values.
    pub fn read(&self) -> Result<Vec<f64>> {
        read_results(&self.device, &self.buffer)
    }
}

/// Enqueues a pass over `length` elements, and returns its results if it has any.
///
/// `earlier` stands for every earlier pass that the expression recalls, and has [`MAX_RESULTS`] values.
pub fn run(
    expression: &Expression,
    length: usize,
    vectors: &mut [Raw],
    earlier: &Sums,
    is_reproducible: bool,
) -> Result<Option<Sums>> {
    let device = &earlier.device;
    let suits = |(index, vector): (usize, &Raw)| {
        vector.device == *device && (vector.length == length || !expression.writes(index))
    };
    if !vectors.iter().map(|vector| &vector.format).eq(&expression.formats)
        || !vectors.iter().enumerate().all(suits)
        || earlier.buffer.bytes() != MAX_RESULTS * SUM_BYTES
    {
        return Err(Error::invalid("the operands are not those of the expression"));
    }
    let job = Job {
        device,
        expression,
        length,
        vectors: &Vec::from_iter(vectors.iter().map(Raw::place)),
        sources: &vec![earlier.buffer.memory(); expression.sources()],
        is_reproducible,
    };
    Ok(job.run()?.map(|buffer| Sums { device: device.clone(), buffer }))
}
