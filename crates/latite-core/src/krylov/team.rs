//! Keeps the processes of a solve in step.
//!
//! A solver branches only on global sums, which all have alike. An error of one process is held until
//! the next sum, which carries it to the others.

use super::{BoxedError, Cause};
use crate::base::{Scalar, c64};
use crate::fused::{Pass, Value, fuse};

type GlobalSum<'a> = Box<dyn FnMut(&mut [f64]) -> Result<(), BoxedError> + 'a>;

#[derive(Default)]
pub struct Team<'a> {
    pub global_sum: Option<GlobalSum<'a>>,
    held: Option<BoxedError>,
}

impl Team<'_> {
    pub fn hold<R>(&mut self, outcome: Result<R, impl Into<BoxedError>>) -> Option<R> {
        outcome.map_err(|error| _ = self.held.get_or_insert(error.into())).ok()
    }

    /// Enqueues a pass that has no results.
    pub fn run<'v>(&mut self, describe: impl FnOnce(&Pass<'v>)) {
        self.hold(fuse(describe));
    }

    /// Enqueues a pass. If that fails, zeros stand for its results.
    pub fn pass<'v, W: Scalar<RealPart = f64>, const N: usize>(
        &mut self,
        describe: impl FnOnce(&Pass<'v>) -> [Value<W>; N],
    ) -> [Value<W>; N] {
        self.hold(fuse(describe)).unwrap_or_else(|| [W::ZERO; N].map(Value::from))
    }

    /// Succeeds only if it does for all.
    pub fn agree<R>(&mut self, outcome: crate::base::Result<R>) -> Result<R, Cause> {
        let own = self.hold(outcome);
        self.read::<f64, 0>([], 0)?;
        own.ok_or(Cause::OtherProcess)
    }

    /// Makes sums global for a later pass. A process that is alone need not wait for that.
    pub fn share<W: Scalar<RealPart = f64>, const N: usize>(
        &mut self,
        sums: [Value<W>; N],
    ) -> Result<[Value<W>; N], Cause> {
        if self.global_sum.is_none() && self.held.is_none() {
            return Ok(sums);
        }
        Ok(self.read(sums, N)?.map(Value::from))
    }

    /// Waits. The first `sums` of the values are this process's shares, and the rest are global.
    pub fn read<W: Scalar, const N: usize>(
        &mut self,
        values: [Value<W>; N],
        sums: usize,
    ) -> Result<[W; N], Cause> {
        let mut values = values.map(|value| self.hold(value.get()).map_or(c64::ZERO, W::to_c64));
        let mut message = values[..sums].to_vec();
        message.push(f64::from(self.held.is_some()).into());
        let sent = self.global_sum.as_mut().map(|sum| sum(bytemuck::cast_slice_mut(&mut message)));
        sent.and_then(|outcome| self.hold(outcome));
        if let Some(error) = self.held.take() {
            return Err(Cause::Error(error));
        }
        if message[sums] != c64::ZERO {
            return Err(Cause::OtherProcess);
        }
        values[..sums].copy_from_slice(&message[..sums]);
        Ok(values.map(W::from_c64))
    }
}
