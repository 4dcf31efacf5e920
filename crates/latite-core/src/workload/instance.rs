//! A workload with its inputs on a device, ready to be run, timed and verified.

use super::{Problem, Workload, matrices, vectors};
use crate::base::Result;
use crate::plan::Device;

/// A workload's operands on a device.
pub struct Instance {
    workload: Workload,
    operands: Operands,
}

/// What an [`Instance`] holds, for a peer to work on.
pub enum Operands {
    /// Those of a routine of BLAS or LAPACK.
    Matrices(Box<matrices::Instance>),
    /// Those of a fused pass.
    Vectors(vectors::Instance),
}

impl Instance {
    /// Builds the inputs, which depend on the workload alone.
    pub fn new(device: &Device, workload: &Workload) -> Result<Self> {
        let operands = match &workload.problem {
            Problem::Matrices(own) => {
                Operands::Matrices(Box::new(matrices::Instance::new(device, own)?))
            }
            Problem::Vectors(own) => Operands::Vectors(vectors::Instance::new(device, own)?),
        };
        Ok(Self { workload: workload.clone(), operands })
    }

    /// Enqueues the routine once.
    pub fn run(&mut self) -> Result<()> {
        match &mut self.operands {
            Operands::Matrices(matrices) => matrices.run(),
            Operands::Vectors(vectors) => vectors.run(),
        }
    }

    /// Enqueues undoing what `run` did to its inputs, so that it can run again.
    pub fn restore_inputs(&mut self) -> Result<()> {
        self.restore(false)
    }

    /// Also wipes the outputs, so that no earlier run can pass for the next.
    pub fn restore_all(&mut self) -> Result<()> {
        self.restore(true)
    }

    fn restore(&mut self, wipes_outputs: bool) -> Result<()> {
        match &mut self.operands {
            Operands::Matrices(matrices) => matrices.restore(wipes_outputs),
            Operands::Vectors(vectors) => vectors.restore(wipes_outputs),
        }
    }

    /// Waits, and returns the worst error over its scale. A broken guard is infinite.
    pub fn residual(&self) -> Result<f64> {
        self.judge(false)
    }

    /// The same for a peer, which may use the other triangle as workspace and keeps its sums.
    pub fn residual_of_peer(&self) -> Result<f64> {
        self.judge(true)
    }

    fn judge(&self, is_peers: bool) -> Result<f64> {
        match &self.operands {
            Operands::Matrices(matrices) => matrices.residual(&self.workload, !is_peers),
            Operands::Vectors(vectors) => vectors.residual(!is_peers),
        }
    }

    /// The real operations that the routine needs.
    pub fn flops(&self) -> f64 {
        self.workload.flops()
    }

    /// The least bytes that it must move.
    pub fn bytes(&self) -> f64 {
        self.workload.bytes()
    }

    /// The operands.
    pub fn operands(&self) -> &Operands {
        &self.operands
    }
}
