//! Runs an operation on another device than the host, which holds its operands.

use super::dispatch::dispatch;
use super::prelude::*;
use super::signature::PerOperand;
use crate::kernels::gather::{Fill, Move, Places, Way};
use crate::kernels::transfer::{download, upload};
use crate::plan::Device;
use crate::view::{Array, Axis, Batch, Operand};

/// Like [`dispatch`] for operands on `cpu`, which are copied to `device` and back. This waits.
///
/// Nothing that the operation reads is overwritten until every result has arrived, so a call whose
/// device fails can be repeated elsewhere. All of a matrix is sent, though the operation may use one
/// triangle. Only that triangle is written.
pub fn dispatch_on(device: &Device, op: &dyn Op, operands: &mut [Operand]) -> Result<()> {
    let mut copies = PerOperand::new();
    for (slot, operand) in op.signature().slots.iter().zip(&*operands) {
        let is_written = slot.access != Access::Input && operand.is_writable;
        let send = |batch| Remote::new(device, batch, slot, is_written);
        copies.push(operand.batch.map(send).transpose()?);
    }
    let remote = copies.iter_mut().map(|copy| copy.as_mut().map(Remote::operand).into());
    dispatch(op, &mut PerOperand::from_iter(remote))?;

    let (all, mut arrived) = (copies.iter().flatten(), PerOperand::new());
    for copy in all.clone().filter(|copy| copy.is_written) {
        let holds_input =
            |own: &Remote| own.is_read && own.home.view.memory == copy.home.view.memory;
        let packed = copy.room_to_pack(all.clone().any(holds_input))?;
        let bytes = bytes_of(packed.as_ref().map_or(copy.home.view, Array::storage));
        // SAFETY: they are the elements of a dense batch that only this call uses.
        download(copy.array.storage(), unsafe { &mut *bytes })?;
        arrived.extend(packed.map(|packed| (copy, packed)));
    }
    arrived.iter().try_for_each(|(copy, packed)| {
        dispatch(&Repack(copy.part), &mut [packed.batch().into(), Operand::writing(copy.home)])
    })
}

/// An operand's copy on the other device.
struct Remote<'a> {
    /// The operand, as its memory holds it: unconjugated, and with its columns along memory.
    home: Batch<'a>,
    /// What turns `home` back into the operand.
    orientation: Orientation,
    /// The elements of `home` that the operation uses.
    part: Part,
    array: Array,
    is_read: bool,
    is_written: bool,
}

impl<'a> Remote<'a> {
    fn new(device: &Device, batch: Batch<'a>, slot: &Slot, is_written: bool) -> Result<Self> {
        if !batch.device().is_host() {
            return Err(Error::invalid(format!(
                "an operand is on {}, and not on cpu",
                batch.device()
            )));
        }
        let orientation = (Orientation::TRANSPOSE.only_if(batch.view.layout.runs_along_rows()))
            .then(Orientation::CONJUGATE.only_if(batch.view.is_conjugated));
        let (home, part) = (batch.oriented(orientation), slot.stored_part());
        let remote = Self {
            home,
            orientation,
            part: if orientation.transposes { part.transpose() } else { part },
            array: Array::unset_like(device, home)?,
            is_read: slot.access != Access::Output || part != Part::Whole,
            is_written,
        };
        if remote.is_read {
            let mut packed = remote.room_to_pack(false)?;
            if let Some(packed) = &mut packed {
                dispatch(&Repack(Part::Whole), &mut [home.into(), packed.operand()])?;
            }
            let bytes = bytes_of(packed.as_ref().map_or(home.view, Array::storage));
            // SAFETY: they are the elements of a dense batch that may be read.
            upload(unsafe { &*bytes }, remote.array.storage())?;
        }
        Ok(remote)
    }

    fn operand(&mut self) -> Operand<'_> {
        Operand { is_writable: self.is_written, ..self.array.operand() }.oriented(self.orientation)
    }

    /// Memory on the host through which the operand passes. One run of bytes needs none, unless asked.
    fn room_to_pack(&self, is_asked: bool) -> Result<Option<Array>> {
        let is_dense = self.home.strided().is_ok_and(|view| view.layout.is_dense());
        (is_asked || !is_dense)
            .then(|| Array::unset_like(self.home.device(), self.home))
            .transpose()
    }
}

/// Copies a part of each matrix on the host, and leaves no line in the trace. The source of a triangle
/// is dense, and neither operand is conjugated.
struct Repack(Part);

impl Op for Repack {
    fn signature(&self) -> Signature {
        let slots =
            [Slot::input("the source", [M, N]), Slot::output("the target", [M, N]).part(self.0)];
        Signature::new("lacpy", Types::Any, slots).paddable()
    }

    fn run(&self, call: &Call) -> Result<()> {
        let ([dense, stored], part) = (call.operands(), self.0);
        if part == Part::Whole {
            return blas::copy(dense, stored);
        }
        let places =
            Places::Axes(&[Axis { extent: stored.count(), stride: stored.layout.batch_stride }]);
        let fill = Fill::Zero;
        Move { stored, places, has_pointers: false, first: 0, dense, part, fill, first_pivot: 0 }
            .run(Way::Outwards)
    }
}

/// Where the elements of a dense view on `cpu` lie.
fn bytes_of(view: View) -> *mut [u8] {
    let (size, length) = (view.scalar.size(), view.layout.elements());
    let address = if length == 0 { 1 } else { view.memory.0 + view.layout.offset() * size };
    std::ptr::slice_from_raw_parts_mut(
        std::ptr::with_exposed_provenance_mut(address),
        length * size,
    )
}
