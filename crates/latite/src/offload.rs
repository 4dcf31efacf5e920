//! The cross-over at which data of the host is worth sending to a GPU and back.

use latite_device::Info;
use latite_tune::Constraint;

use crate::device::Family;
use crate::{Device, Result, ScalarType};

pub struct Offload;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// That of the smallest square product that is sent.
        order: usize = [1, 64, 128, 256, 512, 1024, 2048, 4096, 8192],
    }
}

impl Family for Offload {
    const NAME: &'static str = "offload";
    type Key = Key;
    type Parameters = Parameters;

    fn check(_: &Parameters, _: &Key, _: &Info) -> Constraint {
        Ok(())
    }

    fn model(key: &Key, _: &Info) -> Vec<Parameters> {
        // A complex element takes four times the work, and twice the bytes.
        vec![Parameters { order: if key.scalar.is_complex() { 512 } else { 1024 } }]
    }
}

/// Whether a call has as much work as that product, both in all and for each element that moves.
///
/// It asks `cpu`, so that a program with only small calls never starts a driver.
pub fn is_worth_offloading(
    cpu: &Device,
    scalar: ScalarType,
    multiply_adds: f64,
    elements_moved: usize,
) -> Result<bool> {
    let order = cpu.parameters::<Offload>(Key { scalar })?.order as f64;
    // A, B and C go there, and C comes back.
    Ok(multiply_adds >= order.powi(3).max(order / 4.0 * elements_moved as f64))
}
