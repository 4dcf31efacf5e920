//! A workload with its inputs on a device, ready to be run, timed and verified.

use latite_core::base::Result;
use latite_core::plan::Device;

use super::{Problem, Workload, matrices, vectors};

/// A workload's operands on a device.
pub struct Instance {
    workload: Workload,
    operands: Operands,
}

/// What an [`Instance`] holds, for a peer to work on.
pub enum Operands {
    /// The operands of a routine of BLAS or LAPACK.
    Matrices(Box<matrices::Instance>),
    /// The operands of a fused pass.
    Vectors(Box<vectors::Instance>),
}

impl Instance {
    /// Builds the inputs, which depend on the workload alone.
    pub fn new(device: &Device, workload: &Workload) -> Result<Self> {
        let operands = match &workload.problem {
            Problem::Matrices(own) => {
                Operands::Matrices(matrices::Instance::new(device, own)?.into())
            }
            Problem::Vectors(own) => Operands::Vectors(vectors::Instance::new(device, own)?.into()),
        };
        Ok(Self { workload: workload.clone(), operands })
    }

    /// Enqueues the routine once, as it is timed: without `info` and other optional outputs.
    pub fn run(&mut self) -> Result<()> {
        self.enqueue(false)
    }

    fn enqueue(&mut self, is_judged: bool) -> Result<()> {
        match &mut self.operands {
            Operands::Matrices(matrices) => matrices.run(is_judged),
            Operands::Vectors(vectors) => vectors.run(),
        }
    }

    /// Enqueues undoing what `run` did to its inputs, so that it can run again.
    pub fn restore_inputs(&mut self) -> Result<()> {
        self.restore(false)
    }

    /// Like [`Self::restore_inputs`], but also wipes the outputs, so that no earlier run can pass for the next.
    pub fn restore_all(&mut self) -> Result<()> {
        self.restore(true)
    }

    fn restore(&mut self, wipes_outputs: bool) -> Result<()> {
        match &mut self.operands {
            Operands::Matrices(matrices) => matrices.restore(wipes_outputs),
            Operands::Vectors(vectors) => vectors.restore(wipes_outputs),
        }
    }

    /// Runs the routine from fresh operands, waits, and returns the worst error over its scale.
    ///
    /// A broken guard or a false status is infinite.
    pub fn verify(&mut self) -> Result<f64> {
        self.restore_all()?;
        self.enqueue(true)?;
        self.judge(false)
    }

    /// Waits, and judges what a peer has left in the operands. A peer may use the other triangle as
    /// workspace, and keeps its sums and statuses to itself.
    pub fn residual_of_peer(&self) -> Result<f64> {
        self.judge(true)
    }

    fn judge(&self, is_peers: bool) -> Result<f64> {
        match &self.operands {
            Operands::Matrices(matrices) => matrices.residual(&self.workload.text, is_peers),
            Operands::Vectors(vectors) => vectors.residual(!is_peers),
        }
    }

    /// The operands, for a peer to work on.
    pub fn operands(&self) -> &Operands {
        &self.operands
    }
}
