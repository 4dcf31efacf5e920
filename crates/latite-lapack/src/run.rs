//! Runs a routine on a GPU if that pays. Otherwise, or after a failure, it leaves the call to the
//! program's own library, or runs it on `cpu` if there is none.

use std::ffi::c_int;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use latite::{Device, Error, ErrorKind, Result};
use latite_core::offload::is_worth_offloading;
use latite_core::ops::{Access, Meta, Op};

use crate::call::{Call, Progress};
use crate::devices::{self, settings};
use crate::matrix::HostMatrix;
use crate::report;
use crate::target::Target;

/// All that Latite computes for one call. It may be tried on several devices in turn.
type Steps<'s> = &'s dyn Fn(&mut Target) -> Result<()>;

/// All that is unsafe here needs the matrices to be as BLAS requires them of a caller.
impl Call {
    /// Runs one operation, unless it has no element to write. Returns whether Latite has computed it. If
    /// not, the caller must write nothing.
    pub unsafe fn run(&self, op: &dyn Op, matrices: &[HostMatrix]) -> bool {
        let writes = || {
            let mut slots = op.signature().slots.into_iter().zip(matrices);
            slots.any(|(slot, matrix)| slot.access != Access::Input && !matrix.is_empty())
        };
        // The last operand is written in every call, so the signature is seldom needed.
        (!matrices[matrices.len() - 1].is_empty() || writes())
            // SAFETY: the caller vouches for the matrices.
            && unsafe { self.run_steps(op, matrices, &|target| target.last_step(op, matrices)) }
    }

    /// Runs a routine of BLAS if it [is valid](Self::is_valid) under these `swaps`.
    pub unsafe fn run_if_valid(&self, swaps: &[[c_int; 2]], op: &dyn Op, matrices: &[HostMatrix]) {
        if self.is_valid(swaps) {
            // SAFETY: the caller vouches for the matrices.
            unsafe { self.run(op, matrices) };
        }
    }

    /// Like [`Self::run`], for a call of several steps. It goes where its `main` operation would go.
    pub unsafe fn run_steps(&self, main: &dyn Op, matrices: &[HostMatrix], steps: Steps) -> bool {
        if self.progress.get() == Progress::Declined {
            return false;
        }
        // SAFETY: the caller vouches for the matrices.
        let outcome = unsafe { self.try_devices(main, matrices, steps) };
        self.progress.set(match &outcome {
            Ok(Some(device)) => {
                self.symbol.announce_device(device);
                Progress::Computed
            }
            Ok(None) => Progress::Declined,
            Err(failure) => self.after(failure),
        });
        matches!(outcome, Ok(Some(_)))
    }

    /// Gives the device that has computed the call, if any. Otherwise a call that can be forwarded has
    /// changed nothing that it reads.
    unsafe fn try_devices(
        &self,
        main: &dyn Op,
        matrices: &[HostMatrix],
        steps: Steps,
    ) -> Result<Option<&'static Device>, Failure> {
        let (cpu, can_forward) = (devices::cpu()?, self.can_forward());
        let attempt = |device, is_undoable, is_wanted: bool| {
            let mut target = Target::new(cpu, device, is_undoable);
            let outcome = Failure::catch(|| steps(&mut target));
            if outcome.is_err() || !is_wanted {
                // SAFETY: the caller vouches for the matrices.
                unsafe { target.undo() };
            }
            outcome.map(|()| Some(device))
        };
        let has_work = self.reads_inputs && !matrices[0].is_empty();
        let gpu =
            Failure::catch(|| if has_work { self.gpu_for(cpu, main, matrices) } else { Ok(None) });
        match gpu.and_then(|gpu| gpu.map_or(Ok(None), |gpu| attempt(gpu, false, true))) {
            Ok(None) => {}
            Ok(done) => return Ok(done),
            Err(failure) => report::fall_back(can_forward, &failure),
        }
        if !can_forward || self.symbol.layer.is_forced_to_cpu() {
            return attempt(cpu, can_forward, true);
        }
        if settings().is_tracing && has_work {
            // The dispatcher traces an operation as it runs it. The results are not wanted.
            let _ = attempt(cpu, true, false);
        }
        Ok(None)
    }

    /// The layer's GPU, if there is one and the operation is worth sending.
    fn gpu_for(
        &self,
        cpu: &Device,
        op: &dyn Op,
        matrices: &[HostMatrix],
    ) -> Result<Option<&'static Device>> {
        let layer = self.symbol.layer;
        let is_wanted =
            layer.forced().is_some() || self.size > 0 && is_worth_sending(cpu, op, matrices)?;
        if is_wanted { layer.accelerator(matrices[0].scalar) } else { Ok(None) }
    }

    /// Whether Latite computes a routine on a few numbers, such as `rotg`, or forwards it.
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

fn is_worth_sending(cpu: &Device, op: &dyn Op, matrices: &[HostMatrix]) -> Result<bool> {
    let signature = op.signature();
    let (mut known, mut moved) = (Vec::new(), 0);
    for (slot, matrix @ &HostMatrix { scalar, shape, .. }) in signature.slots.iter().zip(matrices) {
        known.push(slot.is_used().then_some(Meta { scalar, count: 1, shape }));
        moved += matrix.elements() * if slot.access == Access::Input { 1 } else { 2 };
    }
    let multiply_adds = op.multiply_adds(signature.infer(&known)?.0.map(|extent| extent as f64));
    is_worth_offloading(cpu, matrices[0].scalar, multiply_adds, moved)
}
