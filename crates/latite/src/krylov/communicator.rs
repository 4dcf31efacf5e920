//! Keeps the processes of a solve in step.
//!
//! A solver branches only on global sums, which are the same in every process. An error in one
//! process is deferred until the next sum, which carries it to the others.

use super::{BoxedError, Cause};
use latite_core::base::{Scalar, c64};
use latite_core::fused::{Pass, Value, fuse};

type GlobalSum<'a> = Box<dyn FnMut(&mut [f64]) -> Result<(), BoxedError> + 'a>;

#[derive(Default)]
pub struct Communicator<'a> {
    pub global_sum: Option<GlobalSum<'a>>,
    pending_error: Option<BoxedError>,
}

impl Communicator<'_> {
    pub fn defer_error<R>(&mut self, outcome: Result<R, impl Into<BoxedError>>) -> Option<R> {
        outcome.map_err(|error| _ = self.pending_error.get_or_insert(error.into())).ok()
    }

    /// Enqueues a pass that has no results.
    pub fn run<'v>(&mut self, describe: impl FnOnce(&Pass<'v>)) {
        self.defer_error(fuse(describe));
    }

    /// Enqueues a pass. If that fails, zeros stand for its results.
    pub fn pass<'v, W: Scalar<RealPart = f64>, const N: usize>(
        &mut self,
        describe: impl FnOnce(&Pass<'v>) -> [Value<W>; N],
    ) -> [Value<W>; N] {
        self.defer_error(fuse(describe)).unwrap_or_else(|| [W::ZERO; N].map(Value::from))
    }

    /// Returns `outcome` if it succeeded in every process, and otherwise fails in all of them.
    pub fn agree<R>(&mut self, outcome: latite_core::base::Result<R>) -> Result<R, Cause> {
        let own = self.defer_error(outcome);
        self.read::<f64, 0>([], 0)?;
        own.ok_or(Cause::OtherProcess)
    }

    /// Adds these sums over all processes, for a later pass. A single process need not wait for that.
    pub fn all_reduce<W: Scalar<RealPart = f64>, const N: usize>(
        &mut self,
        sums: [Value<W>; N],
    ) -> Result<[Value<W>; N], Cause> {
        if self.global_sum.is_none() && self.pending_error.is_none() {
            return Ok(sums);
        }
        Ok(self.read(sums, N)?.map(Value::from))
    }

    /// Waits, and returns the values. The first `sums` are partial sums, which are added over all
    /// processes, and the rest are global already.
    pub fn read<W: Scalar, const N: usize>(
        &mut self,
        values: [Value<W>; N],
        sums: usize,
    ) -> Result<[W; N], Cause> {
        let mut values =
            values.map(|value| self.defer_error(value.get()).map_or(c64::ZERO, W::to_c64));
        let mut message = values[..sums].to_vec();
        message.push(f64::from(self.pending_error.is_some()).into());
        let sent = self.global_sum.as_mut().map(|sum| sum(bytemuck::cast_slice_mut(&mut message)));
        sent.and_then(|outcome| self.defer_error(outcome));
        if let Some(error) = self.pending_error.take() {
            return Err(Cause::Error(error));
        }
        if message[sums] != c64::ZERO {
            return Err(Cause::OtherProcess);
        }
        values[..sums].copy_from_slice(&message[..sums]);
        Ok(values.map(W::from_c64))
    }
}
