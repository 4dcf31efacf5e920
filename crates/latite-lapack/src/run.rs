//! Runs a routine on a GPU if that pays. Otherwise, or after a failure, it leaves the call to the
//! program's own library, or runs it on `cpu` if there is none.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use latite::{Device, Error, ErrorKind, Mat, MatMut, MatRef, Result, Scalar, internal};

use crate::call::{Call, Progress};
use crate::devices::{self, Layer, settings};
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
    /// Updates one output, as [`Self::run_for`] does. With no `work`, the inputs are not read.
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
            };
        }
    }

    /// Runs a routine with any number of outputs. Without a result, the caller must write nothing.
    pub unsafe fn run_for<T: Scalar, R, const N: usize, const M: usize>(
        &self,
        work: f64,
        inputs: [Operand<T>; N],
        outputs: [Operand<T>; M],
        routine: Routine<T, R, N, M>,
    ) -> Option<R> {
        if self.progress.get() == Progress::Declined {
            return None;
        }
        let job = Job { work, inputs, outputs, routine };
        // SAFETY: the caller vouches for the operands.
        let outcome = unsafe { job.run(self.symbol.layer, self.can_forward()) };
        self.progress.set(match &outcome {
            Ok(Some((device, _))) => {
                self.symbol.announce_device(device);
                Progress::Computed
            }
            Ok(None) => Progress::Declined,
            Err(failure) => self.after(failure),
        });
        outcome.ok().flatten().map(|(_, result)| result)
    }

    /// Whether a routine on a few numbers is Latite's to compute, which it then does on the host.
    pub fn stays_on_the_host(&self) -> bool {
        let stays = !self.can_forward() || self.symbol.layer.is_forced_to_cpu();
        if stays
            && settings().is_verbose
            && let Ok(cpu) = devices::cpu()
        {
            self.symbol.announce_device(cpu);
        }
        stays
    }

    /// What becomes of a call that has failed on `cpu`.
    fn after(&self, failure: &Failure) -> Progress {
        match self.info.get() {
            _ if self.can_forward() => {
                report::fall_back(true, failure);
                Progress::Declined
            }
            Some(info) if failure.is_lack_of_memory() => {
                self.symbol.say_failed(failure);
                Progress::OutOfMemory(info)
            }
            _ => self.symbol.give_up(failure),
        }
    }
}

enum Failure {
    Error(Error),
    Panic,
}

impl Failure {
    fn catch<R>(work: impl FnOnce() -> Result<R>) -> Result<R, Self> {
        Ok(catch_unwind(AssertUnwindSafe(work)).map_err(|_| Self::Panic)??)
    }

    fn is_lack_of_memory(&self) -> bool {
        matches!(self, Self::Error(error) if matches!(error.kind(), ErrorKind::OutOfMemory { .. }))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Error(error) => error.fmt(formatter),
            Self::Panic => formatter.write_str("it panicked"),
        }
    }
}

struct Job<'r, T, R, const N: usize, const M: usize> {
    work: f64,
    inputs: [Operand<T>; N],
    outputs: [Operand<T>; M],
    routine: Routine<'r, T, R, N, M>,
}

/// The device that has done a job and the result, or nothing if the job was left.
type Done<R> = Option<(&'static Device, R)>;

/// All that is unsafe here needs the operands to be as BLAS requires them of a caller.
impl<T: Scalar, R, const N: usize, const M: usize> Job<'_, T, R, N, M> {
    /// If the call can be forwarded, a job that is left or fails has changed nothing that it reads.
    unsafe fn run(&self, layer: Layer, can_forward: bool) -> Result<Done<R>, Failure> {
        let cpu = devices::cpu()?;
        // SAFETY: the caller vouches for the operands.
        unsafe {
            match Failure::catch(|| self.offload(cpu, layer)) {
                Ok(None) => {}
                Ok(done) => return Ok(done),
                Err(failure) => report::fall_back(can_forward, &failure),
            }
            if !can_forward {
                return Ok(Some((cpu, Failure::catch(|| self.in_place(cpu))?)));
            }
            if layer.is_forced_to_cpu() {
                return Ok(Some((cpu, self.in_place_or_undone(cpu)?)));
            }
            if settings().is_tracing && self.work > 0.0 {
                // A routine notes its workloads as it runs. The results are not wanted.
                let _ = Failure::catch(|| self.on_copies(cpu, cpu));
            }
        }
        Ok(None)
    }

    /// Runs on the layer's GPU, if there is one and the job is worth sending.
    unsafe fn offload(&self, cpu: &Device, layer: Layer) -> Result<Done<R>> {
        let operands = self.inputs.iter().chain(&self.outputs).chain(&self.outputs);
        let moved = operands.map(Operand::elements).sum();
        let is_wanted = self.work > 0.0
            && (layer.forced().is_some()
                || internal::is_worth_offloading(cpu, T::TYPE, self.work, moved)?);
        let accelerator = if is_wanted { layer.accelerator(T::TYPE)? } else { None };
        let Some(accelerator) = accelerator else { return Ok(None) };
        // SAFETY: the caller vouches for the operands.
        unsafe {
            let (values, result) = self.on_copies(cpu, accelerator)?;
            self.overwrite(values);
            Ok(Some((accelerator, result)))
        }
    }

    /// Returns the outputs' columns, and writes nothing of the caller's.
    unsafe fn on_copies(&self, cpu: &Device, to: &Device) -> Result<([Vec<T>; M], R)> {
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

    unsafe fn in_place(&self, cpu: &Device) -> Result<R> {
        // SAFETY: the caller vouches for the operands.
        let (inputs, outputs) = unsafe {
            (
                self.inputs.each_ref().map(|own| own.view(cpu)),
                self.outputs.each_ref().map(|own| own.view_mut(cpu)),
            )
        };
        (self.routine)(all(inputs)?, all(outputs)?)
    }

    /// Runs in place, and after a failure puts the outputs' old elements back.
    unsafe fn in_place_or_undone(&self, cpu: &Device) -> Result<R, Failure> {
        // SAFETY: the caller vouches for the operands.
        unsafe {
            let old = all(self.outputs.each_ref().map(|own| own.old_elements(cpu)))?;
            Failure::catch(|| self.in_place(cpu)).inspect_err(|_| self.overwrite(old))
        }
    }

    unsafe fn overwrite(&self, values: [Vec<T>; M]) {
        // SAFETY: the caller vouches for the operands.
        self.outputs.iter().zip(values).for_each(|(own, new)| unsafe { own.overwrite(&new) });
    }
}

fn all<V, const N: usize>(outcomes: [Result<V>; N]) -> Result<[V; N]> {
    outcomes.iter().try_for_each(|own| own.as_ref().map(drop).map_err(Clone::clone))?;
    Ok(outcomes.map(|own| own.unwrap_or_else(|_| unreachable!("none has failed"))))
}
