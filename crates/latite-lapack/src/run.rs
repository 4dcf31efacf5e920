//! Runs a routine on a GPU if that pays, and else or after any failure on `cpu`.

use std::panic::{AssertUnwindSafe, catch_unwind};

use latite::{Device, Mat, MatMut, MatRef, Result, Scalar, internal};

use crate::call::Call;
use crate::devices::{self, Host, Layer};
use crate::operand::Operand;
use crate::report;

type Routine<'r, T, R, const N: usize, const M: usize> =
    &'r dyn Fn([MatRef<T>; N], [MatMut<T>; M]) -> Result<R>;
type Update<'r, T, const N: usize> = &'r dyn Fn([MatRef<T>; N], MatMut<T>) -> Result<()>;

/// The multiply-adds of α·A·B with these extents.
pub fn work(alpha: impl Scalar, extents: [usize; 3]) -> f64 {
    if alpha == Scalar::ZERO { 0.0 } else { extents.iter().map(|&extent| extent as f64).product() }
}

/// All that is unsafe here needs the operands to be as BLAS requires them of a caller.
impl Call {
    /// With no `work`, the inputs are not read.
    pub unsafe fn run<T: Scalar, const N: usize>(
        &self,
        work: f64,
        inputs: [Operand<T>; N],
        output: Operand<T>,
        routine: Update<T, N>,
    ) {
        if output.elements() > 0 {
            // SAFETY: the caller vouches for the operands.
            unsafe {
                self.run_for(work, inputs, [output], &|inputs, [output]| routine(inputs, output))
            }
        }
    }

    /// The same, with any number of outputs and a result.
    pub unsafe fn run_for<T: Scalar, R, const N: usize, const M: usize>(
        &self,
        work: f64,
        inputs: [Operand<T>; N],
        outputs: [Operand<T>; M],
        routine: Routine<T, R, N, M>,
    ) -> R {
        let (host, job) = (devices::host(), Job { work, inputs, outputs, routine });
        // SAFETY: the caller vouches for the operands.
        let (device, result) = unsafe { job.run(host, self.layer) }
            .unwrap_or_else(|error| self.symbol.give_up(&error));
        if host.is_verbose {
            self.symbol.announce(device);
        }
        result
    }

    /// For a routine on a few numbers.
    pub fn stays_on_the_host(&self) {
        if let Host { is_verbose: true, cpu: Ok(cpu), .. } = devices::host() {
            self.symbol.announce(cpu);
        }
    }
}

struct Job<'r, T, R, const N: usize, const M: usize> {
    work: f64,
    inputs: [Operand<T>; N],
    outputs: [Operand<T>; M],
    routine: Routine<'r, T, R, N, M>,
}

/// All that is unsafe here needs the operands to be as BLAS requires them of a caller.
impl<T: Scalar, R, const N: usize, const M: usize> Job<'_, T, R, N, M> {
    /// Also returns the device that did it.
    unsafe fn run(&self, host: &'static Host, layer: Layer) -> Result<(&'static Device, R)> {
        let cpu = host.cpu.as_ref().map_err(Clone::clone)?;
        let operands = self.inputs.iter().chain(&self.outputs).chain(&self.outputs);
        let is_forced = host.forced(layer).is_some();
        let moved = operands.map(Operand::elements).sum();
        let is_wanted = self.work > 0.0
            && (is_forced || internal::is_worth_offloading(cpu, T::TYPE, self.work, moved)?);
        let is_able = |own: &&Device| own.supports(T::TYPE) || is_forced;
        if let Some(accelerator) =
            is_wanted.then(|| host.accelerator(layer)).flatten().filter(is_able)
        {
            // SAFETY: the caller vouches for the operands.
            match catch_unwind(AssertUnwindSafe(|| unsafe { self.offload(cpu, accelerator) })) {
                Ok(Ok((values, result))) => {
                    // SAFETY: as before.
                    self.outputs
                        .iter()
                        .zip(values)
                        .for_each(|(own, new)| unsafe { own.overwrite(&new) });
                    return Ok((accelerator, result));
                }
                Ok(Err(error)) => report::fall_back(&error),
                Err(_) => report::fall_back(&"it panicked"),
            }
        }
        // SAFETY: as before.
        let (inputs, outputs) = unsafe {
            (
                self.inputs.each_ref().map(|own| own.view(cpu)),
                self.outputs.each_ref().map(|own| own.view_mut(cpu)),
            )
        };
        Ok((cpu, (self.routine)(all(inputs)?, all(outputs)?)?))
    }

    /// Returns the outputs' columns, and writes nothing of the caller's.
    unsafe fn offload(&self, cpu: &Device, to: &Device) -> Result<([Vec<T>; M], R)> {
        // SAFETY: the caller vouches for the operands.
        let upload = |operand: &Operand<T>| unsafe { operand.upload(cpu, to) };
        let inputs = all(self.inputs.each_ref().map(upload))?;
        let mut outputs = all(self.outputs.each_ref().map(upload))?;
        let result = (self.routine)(
            inputs.each_ref().map(Mat::view),
            outputs.each_mut().map(Mat::view_mut),
        )?;
        Ok((all(outputs.each_ref().map(Mat::to_vec))?, result))
    }
}

fn all<V, const N: usize>(outcomes: [Result<V>; N]) -> Result<[V; N]> {
    outcomes.iter().try_for_each(|own| own.as_ref().map(drop).map_err(Clone::clone))?;
    Ok(outcomes.map(|own| own.unwrap_or_else(|_| unreachable!("none has failed"))))
}
