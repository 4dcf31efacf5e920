//! What the batched routines of GPU libraries take beside the matrices.

use std::ffi::c_int;

use latite_device::{Buffer, Memory};

use super::Call;
use crate::prelude::*;

/// Arrays on the device, with an entry for each matrix.
pub struct BatchArrays {
    /// The addresses of each operand's matrices.
    operands: Vec<Buffer>,
    /// Room for ipiv or tau. For a solve it holds the pivots of the factors.
    auxiliary: Buffer,
    /// The address of each matrix's part of `auxiliary`.
    auxiliary_addresses: Buffer,
    statuses: Buffer,
}

impl BatchArrays {
    pub fn new(device: &Device, call: &Call) -> Outcome<Self> {
        let (queue, count, a) = (device.queue(), call.count as usize, call.matrices[0]);
        let filled = |bytes: usize, start: &[u8]| -> Outcome<Buffer> {
            let buffer = queue.allocate(bytes.max(start.len()) as u64)?;
            // SAFETY: the buffer is new, and at least this large.
            unsafe { queue.write(buffer.memory(), 0, start) }?;
            Ok(buffer)
        };
        let addresses = |of: &dyn Fn(usize) -> usize| {
            filled(0, bytemuck::cast_slice(&host_collect((0..count).map(of))?))
        };
        let value_bytes =
            if call.routine == "geqrf" { call.scalar.size() } else { size_of::<c_int>() };
        let bytes_each = a.rows.min(a.cols) as usize * value_bytes;
        let pivots = host_repeated(&call.pivots, if call.options.is_shared { count } else { 1 })?;
        let auxiliary = filled(count * bytes_each, bytemuck::cast_slice(&pivots))?;
        let operands = call.matrices.iter().map(|operand| {
            addresses(&|matrix| operand.nth(matrix, call.scalar).start.expose_provenance())
        });
        Ok(Self {
            operands: operands.collect::<Outcome<_>>()?,
            auxiliary_addresses: addresses(&|matrix| auxiliary.memory().0 + matrix * bytes_each)?,
            auxiliary,
            statuses: filled(count * size_of::<c_int>(), &[])?,
        })
    }

    /// The address arrays of the first and last operands, ipiv or tau, its address array, and info.
    pub fn memories(&self) -> [Memory; 5] {
        let (first, last) = (&self.operands[0], &self.operands[self.operands.len() - 1]);
        [first, last, &self.auxiliary, &self.auxiliary_addresses, &self.statuses]
            .map(Buffer::memory)
    }
}
