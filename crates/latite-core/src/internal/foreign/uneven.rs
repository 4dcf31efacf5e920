//! Batches that no single stride describes. Routines work on a dense copy.

use std::ffi::c_void;
use std::ops::Range;

use latite_device::Memory;

use super::{Axis, Element, Operand, Temporary};
use crate::base::{Error, ErrorKind, Result};
use crate::kernels::gather::Way;
use crate::kernels::scattered::{MAX_AXES, Move};
use crate::plan::{Device, DeviceKind};
use crate::trace::Call;
use crate::view::{Layout, View};

/// The cells of each matrix that are used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Whole,
    Lower { has_diagonal: bool },
    Upper { has_diagonal: bool },
}

impl Part {
    pub fn triangle(is_lower: bool, has_diagonal: bool) -> Self {
        if is_lower { Self::Lower { has_diagonal } } else { Self::Upper { has_diagonal } }
    }
}

#[derive(Clone, Copy)]
pub struct Uneven<'a, 'axes> {
    /// With no axes, its memory is a table of addresses.
    first: Operand<'a>,
    axes: &'axes [Axis],
    part: Part,
}

impl<'a, 'axes> Uneven<'a, 'axes> {
    /// The matrices that lie along some axes from the first, of which the first runs fastest.
    ///
    /// # Safety
    /// Each of them is as [`Operand::new`] requires.
    pub unsafe fn nested(first: Operand<'a>, axes: &'axes [Axis]) -> Self {
        assert!(!axes.is_empty());
        Self { first, axes, part: Part::Whole }
    }

    /// The matrices that have this layout from each address in a table on the device.
    ///
    /// # Safety
    /// Each of them is as [`Operand::new`] requires, and aligned.
    pub unsafe fn addressed(
        device: &'a Device,
        table: *mut c_void,
        element: Element,
        layout: Layout,
        part: Part,
    ) -> Result<Self> {
        if device.kind() == DeviceKind::OpenCl {
            let message = "OpenCL's buffers have no addresses: use a strided batch";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        if !layout.is_empty() && (table.is_null() || !table.cast::<usize>().is_aligned()) {
            return Err(Error::invalid(format!("{table:p} is no array of pointers")));
        }
        let (layout, aligned) =
            (layout.with_batch(1, 0), std::ptr::without_provenance_mut(1 << 12));
        // SAFETY: this only checks the type and the layout.
        let checked = unsafe { Operand::new(device, aligned, element, layout) }?;
        let view = View { memory: Memory(table.expose_provenance()), layout, ..checked.view };
        Ok(Self { first: checked.with(view), axes: &[], part })
    }

    /// A dense copy of these matrices.
    pub fn gather(&self, matrices: Range<usize>) -> Result<Temporary<'a>> {
        let copy = Temporary::like(self.first.device(), &self.first, matrices.len())?;
        let (output, shape) = (copy.view(), &[self.first.rows(), self.first.cols()]);
        Call { routine: "gather", shape, inputs: &[], output }.note(String::new);
        self.transfer(output, matrices.start, Way::Inwards)?;
        Ok(copy)
    }

    /// Puts back what [`Self::gather`] gave for the matrices from this one on.
    pub fn scatter(&self, copy: &Temporary, first_matrix: usize) -> Result<()> {
        self.first.layout().require_distinct()?;
        self.transfer(copy.view(), first_matrix, Way::Outwards)
    }

    fn transfer(&self, dense: View, first_matrix: usize, way: Way) -> Result<()> {
        let Self { first, axes, part } = *self;
        if axes.len() > MAX_AXES {
            return self.transfer_in_slabs(dense, first_matrix, way);
        }
        let is_by_rows = first.layout().runs_along_rows();
        let [stored, dense] =
            [first.view, dense].map(|v| if is_by_rows { v.transpose() } else { v });
        let diagonals = match (part, is_by_rows) {
            (Part::Whole, _) => isize::MIN..=isize::MAX,
            (Part::Lower { has_diagonal }, false) | (Part::Upper { has_diagonal }, true) => {
                isize::from(!has_diagonal)..=isize::MAX
            }
            (Part::Lower { has_diagonal } | Part::Upper { has_diagonal }, _) => {
                isize::MIN..=-isize::from(!has_diagonal)
            }
        };
        Move { stored, axes, first_matrix, dense, diagonals }.run(way)
    }

    /// The host walks along the slowest axis.
    fn transfer_in_slabs(&self, dense: View, first_matrix: usize, way: Way) -> Result<()> {
        let (slowest, axes) = self.axes.split_last().expect("there are more than the kernel takes");
        let (each, mut done) = (axes.iter().map(|axis| axis.extent).product::<usize>(), 0);
        while done < dense.count() {
            let (slab, skipped) = ((first_matrix + done) / each, (first_matrix + done) % each);
            let (mut first, end) = (self.first, dense.count().min(done + each - skipped));
            first.view.layout.offset += slab as isize * slowest.stride;
            Self { first, axes, ..*self }.transfer(dense.matrices(done..end), skipped, way)?;
            done = end;
        }
        Ok(())
    }
}
