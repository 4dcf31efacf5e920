//! Takes a call's descriptors to the dispatcher, as the operands that its operation lists.

use latite_core::base::{Result, host_repeated};
use latite_core::matrix::Mat;
use latite_core::ops::{self, Access, Diagnosed, Op, Operand, Part, Signature, Slot};
use latite_core::plan::Device;

use crate::argument::extent;
use crate::code::{Failure, Outcome, bad};
use crate::matrix::Matrix;
use crate::queue::{Queue, device_of};

/// Runs an operation. Statuses that the caller asks for are completed on the device.
pub unsafe fn dispatch<const N: usize>(
    queue: *mut Queue,
    op: impl Op,
    matrices: [Matrix; N],
) -> Outcome {
    let signature = op.signature();
    // SAFETY: the crate's contract.
    let mut operands = unsafe { operands(device_of(queue)?, &signature, matrices) }?;
    let has_statuses = signature.slots[N - 1].failure.is_some() && matrices[N - 1].is_given();
    Ok(match has_statuses {
        true => ops::dispatch(&Diagnosed(op), &mut operands),
        false => ops::dispatch(&op, &mut operands),
    }?)
}

/// Runs an operation, waits, and returns the output of integers that follows these operands.
pub unsafe fn integers<const N: usize>(
    queue: *mut Queue,
    op: impl Op,
    matrices: [Matrix; N],
) -> Outcome<Vec<i32>> {
    // SAFETY: the crate's contract.
    let mut operands = unsafe { operands(device_of(queue)?, &op.signature(), matrices) }?;
    let [result] = ops::evaluate(&op, &mut operands)?;
    Ok(Mat::of(result).to_vec()?)
}

/// Room on the host for a value of each of the matrices.
pub fn one_for_each<V: Copy>(matrices: Matrix, initial: V) -> Result<Vec<V>> {
    host_repeated(&[initial], matrices.count.max(0) as usize)
}

/// Writes values to the caller's array on the host.
pub unsafe fn store<V>(values: impl ExactSizeIterator<Item = V>, array: *mut V) -> Outcome {
    if array.is_null() && values.len() > 0 {
        return bad("the array for the results is null");
    }
    // SAFETY: the crate's contract.
    values.enumerate().for_each(|(index, value)| unsafe { array.add(index).write(value) });
    Ok(())
}

unsafe fn operands<'a, const N: usize>(
    device: &'a Device,
    signature: &Signature,
    matrices: [Matrix; N],
) -> Outcome<[Operand<'a>; N]> {
    let mut operands = [Operand::NONE; N];
    for ((operand, slot), matrix) in operands.iter_mut().zip(&signature.slots).zip(matrices) {
        if matrix.is_given() {
            // SAFETY: the crate's contract.
            *operand = unsafe { operand_for(device, slot, matrix) }
                .map_err(|failure| failure.of(slot.name).of(signature.name))?;
        }
    }
    Ok(operands)
}

/// Refuses a flag that the operation would ignore.
unsafe fn operand_for<'a>(device: &'a Device, slot: &Slot, matrix: Matrix) -> Outcome<Operand<'a>> {
    extent("offset", matrix.offset)?;
    // SAFETY: the crate's contract.
    let batch = unsafe { matrix.batch(device) }?;
    match (slot.stored_part(), matrix.part()) {
        (needed, given) if needed == given => {}
        (Part::Whole, _) => return bad("it is a triangle, and must be a whole matrix"),
        (_, Part::Whole) => return bad("it must be a triangle: use latite_lower or latite_upper"),
        _ => return bad("it may not have a unit diagonal"),
    }
    match slot.access {
        Access::Input => Ok(batch.into()),
        // SAFETY: the crate's contract.
        _ => unsafe { batch.writable() }.map_err(Failure::from),
    }
}
