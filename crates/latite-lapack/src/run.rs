//! Runs a routine on a GPU if that pays, and else or after any failure on `cpu`.

use std::panic::{AssertUnwindSafe, catch_unwind};

use latite::{Device, MatMut, MatRef, Result, Scalar, internal};

use crate::call::Call;
use crate::devices::{self, Host};
use crate::operand::Operand;
use crate::report;

type Routine<'r, T, const N: usize> = &'r dyn Fn([MatRef<T>; N], MatMut<T>) -> Result<()>;

/// The multiply-adds of α·A·B with these extents.
pub fn work(alpha: impl Scalar, extents: [usize; 3]) -> f64 {
    if alpha == Scalar::ZERO { 0.0 } else { extents.iter().map(|&extent| extent as f64).product() }
}

impl Call {
    /// With no `work`, the inputs are not read.
    ///
    /// # Safety
    /// The operands are as BLAS requires them of a caller.
    pub unsafe fn run<T: Scalar, const N: usize>(
        &self,
        work: f64,
        inputs: [Operand<T>; N],
        output: Operand<T>,
        routine: Routine<T, N>,
    ) {
        if output.elements() == 0 {
            return;
        }
        let (host, job) = (devices::host(), Job { work, inputs, output, routine });
        // SAFETY: the caller vouches for the operands.
        match unsafe { job.run(&host) } {
            Ok(device) if host.is_verbose => self.symbol.announce(&device),
            Ok(_) => {}
            Err(error) => self.symbol.give_up(&error),
        }
    }
}

struct Job<'r, T, const N: usize> {
    work: f64,
    inputs: [Operand<T>; N],
    output: Operand<T>,
    routine: Routine<'r, T, N>,
}

/// All that is unsafe here needs the operands to be as BLAS requires them of a caller.
impl<T: Scalar, const N: usize> Job<'_, T, N> {
    /// Returns the device that did it.
    unsafe fn run(&self, host: &Host) -> Result<Device> {
        let cpu = host.cpu.clone()?;
        let moved = self.inputs.iter().chain([&self.output; 2]).map(Operand::elements).sum();
        let is_wanted = self.work > 0.0
            && (host.forced.is_some()
                || internal::is_worth_offloading(&cpu, T::TYPE, self.work, moved)?);
        let is_able = |own: &Device| own.supports(T::TYPE) || host.forced.is_some();
        if let Some(accelerator) = is_wanted.then(|| host.accelerator()).flatten().filter(is_able) {
            // SAFETY: the caller vouches for the operands.
            match catch_unwind(AssertUnwindSafe(|| unsafe { self.offload(&cpu, &accelerator) })) {
                Ok(Ok(values)) => {
                    // SAFETY: as before.
                    unsafe { self.output.overwrite(&values) };
                    return Ok(accelerator);
                }
                Ok(Err(error)) => report::fall_back(&error),
                Err(_) => report::fall_back(&"it panicked"),
            }
        }
        // SAFETY: as before.
        let (inputs, output) = unsafe {
            (self.inputs.each_ref().map(|own| own.view(&cpu)), self.output.view_mut(&cpu)?)
        };
        (self.routine)(all(inputs)?, output)?;
        Ok(cpu)
    }

    /// Returns the output's columns, and writes nothing of the caller's.
    unsafe fn offload(&self, cpu: &Device, to: &Device) -> Result<Vec<T>> {
        // SAFETY: the caller vouches for the operands.
        let upload = |operand: &Operand<T>| unsafe { operand.upload(cpu, to) };
        let (inputs, mut output) =
            (all(self.inputs.each_ref().map(upload))?, upload(&self.output)?);
        (self.routine)(inputs.each_ref().map(|input| input.view()), output.view_mut())?;
        output.to_vec()
    }
}

fn all<V, const N: usize>(outcomes: [Result<V>; N]) -> Result<[V; N]> {
    outcomes.iter().try_for_each(|own| own.as_ref().map(drop).map_err(Clone::clone))?;
    Ok(outcomes.map(|own| own.unwrap_or_else(|_| unreachable!("none has failed"))))
}
