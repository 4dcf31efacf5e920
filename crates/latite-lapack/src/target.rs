//! Dispatches a call's operations on one device, and undoes them if the call must be made again elsewhere.

use latite::{Device, Result};
use latite_core::ops::{Access, Op, Operand, dispatch, dispatch_on};

use crate::matrix::{HostMatrix, Saved};

/// The most operands of any operation.
const MAX_OPERANDS: usize = 8;

/// The device on which a call is being tried.
///
/// All that is unsafe here needs the matrices to be as BLAS requires them of a caller, and to outlive
/// the target.
pub struct Target {
    cpu: &'static Device,
    device: &'static Device,
    /// Whether the call may have to be undone, even after its last step.
    is_undoable: bool,
    saved: Vec<Saved>,
}

impl Target {
    pub fn new(cpu: &'static Device, device: &'static Device, is_undoable: bool) -> Self {
        Self { cpu, device, is_undoable, saved: Vec::new() }
    }

    /// Runs an operation that others follow. One of those may fail, so a GPU's call saves what this
    /// overwrites.
    pub unsafe fn step(&mut self, op: &dyn Op, matrices: &[HostMatrix]) -> Result<()> {
        // SAFETY: the caller vouches for the matrices.
        unsafe { self.run(op, matrices, self.device, self.device != self.cpu) }
    }

    /// Like [`Self::step`], for an operation with too little work to be worth sending.
    pub unsafe fn step_on_cpu(&mut self, op: &dyn Op, matrices: &[HostMatrix]) -> Result<()> {
        // SAFETY: the caller vouches for the matrices.
        unsafe { self.run(op, matrices, self.cpu, self.device != self.cpu) }
    }

    /// Runs the last operation of a call. If a GPU fails in it, all that it reads is still there.
    pub unsafe fn last_step(&mut self, op: &dyn Op, matrices: &[HostMatrix]) -> Result<()> {
        // SAFETY: the caller vouches for the matrices.
        unsafe { self.run(op, matrices, self.device, false) }
    }

    unsafe fn run(
        &mut self,
        op: &dyn Op,
        matrices: &[HostMatrix],
        device: &Device,
        saves: bool,
    ) -> Result<()> {
        let (signature, mut operands) = (op.signature(), [Operand::NONE; MAX_OPERANDS]);
        let given = operands.iter_mut().zip(&signature.slots).zip(matrices);
        for ((operand, slot), matrix) in given.filter(|((_, slot), _)| slot.is_used()) {
            let is_written = slot.access != Access::Input;
            // SAFETY: the caller vouches for the matrices.
            unsafe {
                let batch = matrix.batch(self.cpu)?;
                *operand = if is_written { batch.writable()? } else { batch.into() };
                if is_written && (saves || self.is_undoable) {
                    self.saved.push(matrix.save(slot.stored_part())?);
                }
            }
        }
        let operands = &mut operands[..matrices.len()];
        if device == self.cpu { dispatch(op, operands) } else { dispatch_on(device, op, operands) }
    }

    /// Puts back all that was saved.
    pub unsafe fn undo(self) {
        // SAFETY: the caller vouches for the matrices.
        self.saved.into_iter().rev().for_each(|saved| unsafe { saved.restore() });
    }
}
