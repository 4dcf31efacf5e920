//! NumPy's stacks of matrices, whose batch has any number of axes, as batches that have one.

use std::borrow::Cow;
use std::ffi::c_void;
use std::ptr::with_exposed_provenance_mut;

use latite::internal::foreign::{Axis, Element, Operand, Temporary, Uneven};
use latite::{Device, Layout, Result};
use smallvec::smallvec;

use crate::dlpack::{Array, Axes};

/// Which of a matrix's axes an array has, as its last ones.
#[derive(Clone, Copy, PartialEq)]
pub enum Core {
    Matrix,
    Column,
    Row,
    Scalar,
}

impl Core {
    pub fn has_axes(self) -> [bool; 2] {
        [matches!(self, Self::Matrix | Self::Column), matches!(self, Self::Matrix | Self::Row)]
    }

    pub fn rank(self) -> usize {
        self.has_axes().into_iter().map(usize::from).sum()
    }
}

/// All of its matrices lie in live memory of the device.
#[derive(Clone)]
pub struct Stack<'a> {
    device: &'a Device,
    handle: *mut c_void,
    pub element: Element,
    pub core: Core,
    matrix: Layout,
    is_conjugated: bool,
    pub batch: &'a [usize],
    strides: Cow<'a, [isize]>,
}

/// A stack as one batch.
pub enum Batch<'a> {
    Even(Operand<'a>),
    Gathered { copy: Temporary<'a>, is_conjugated: bool },
}

impl Batch<'_> {
    pub fn operand(&self) -> Operand<'_> {
        match self {
            Self::Even(operand) => *operand,
            Self::Gathered { copy, is_conjugated } => copy.operand().conjugate_if(*is_conjugated),
        }
    }
}

impl<'a> Stack<'a> {
    /// # Safety
    /// The array has the core's axes. It is on the device, and is kept until the work on it has ended.
    pub unsafe fn of(
        device: &'a Device,
        array: &'a Array,
        core: Core,
        is_conjugated: bool,
    ) -> Self {
        let leading = array.shape.len() - core.rank();
        let mut axes = (leading..).map(|axis| (array.shape[axis], array.strides[axis]));
        let [(rows, down), (cols, across)] =
            core.has_axes().map(|exists| exists.then(|| axes.next()).flatten().unwrap_or((1, 1)));
        // The stride of a lone row or column is arbitrary, and would decide the class of the layout.
        let beyond = |extent: usize, stride: isize| (extent as isize * stride.abs()).max(1);
        let matrix = match Layout::column_major(rows, cols) {
            dense if rows * cols <= 1 => dense,
            column if cols == 1 => column.with_strides(down, beyond(rows, down)),
            row if rows == 1 => row.with_strides(beyond(cols, across), across),
            matrix => matrix.with_strides(down, across),
        };
        Self {
            device,
            handle: with_exposed_provenance_mut(array.address),
            element: array.element,
            core,
            matrix,
            is_conjugated,
            batch: &array.shape[..leading],
            strides: array.strides[..leading].into(),
        }
    }

    /// The matrices of a temporary, numbered as those of this stack are.
    pub fn beside<'b>(&'b self, matrices: &'b Temporary) -> Stack<'b> {
        let (operand, batch) = (matrices.operand(), self.batch);
        let (matrix, element) = (operand.layout(), operand.element());
        assert_eq!(matrix.count(), self.count());
        let stride =
            |axis| matrix.batch_stride() * batch[axis + 1..].iter().product::<usize>() as isize;
        Stack {
            device: operand.device(),
            handle: operand.raw_handle(),
            element,
            core: self.core,
            matrix: matrix.with_batch(1, 0),
            is_conjugated: false,
            batch,
            strides: (0..batch.len()).map(stride).collect(),
        }
    }

    pub fn rows(&self) -> usize {
        self.matrix.rows()
    }

    pub fn cols(&self) -> usize {
        self.matrix.cols()
    }

    pub fn count(&self) -> usize {
        self.batch.iter().product()
    }

    /// Its own matrices.
    pub fn whole(&self) -> Result<Batch<'a>> {
        self.broadcast(self.batch)
    }

    /// The same for a new array, whose matrices follow one another.
    pub fn even(&self) -> Result<Operand<'a>> {
        let axes = self.merged_axes(self.batch);
        assert!(axes.len() <= 1 || self.count() * self.rows() * self.cols() == 0);
        let dense = (self.rows() * self.cols()) as isize;
        self.operand(self.count(), axes.first().map_or(dense, |axis| axis.stride))
    }

    /// A matrix for each index of a batch that this one broadcasts to. It is copied only if no one
    /// stride leads from each to the next.
    pub fn broadcast(&self, batch: &[usize]) -> Result<Batch<'a>> {
        let (count, axes) = (batch.iter().product(), self.merged_axes(batch));
        let stride = axes.first().map_or(0, |axis| axis.stride);
        if axes.len() <= 1 || count == 0 {
            return Ok(Batch::Even(self.operand(count, stride)?.conjugate_if(self.is_conjugated)));
        }
        // SAFETY: the axes lead to the stack's matrices.
        let copy = unsafe { Uneven::nested(self.operand(1, 0)?, &axes) }.gather(0..count)?;
        Ok(Batch::Gathered { copy, is_conjugated: self.is_conjugated })
    }

    /// A copy on another device of a stack on `cpu`, as it is stored.
    pub fn send<'b>(&self, to: &'b Device) -> Result<Temporary<'b>> {
        let stored = Self { is_conjugated: false, ..self.clone() }.whole()?;
        let stored = stored.operand();
        let copy = Temporary::like(to, &stored, stored.count())?;
        copy.operand().transfer_from(stored).map(|()| copy)
    }

    /// The stack that [`Self::send`] made.
    pub fn sent<'b>(&'b self, copy: &'b Temporary) -> Stack<'b> {
        Stack { is_conjugated: self.is_conjugated, ..self.beside(copy) }
    }

    fn operand(&self, count: usize, stride: isize) -> Result<Operand<'a>> {
        // SAFETY: they are matrices of the stack.
        unsafe {
            Operand::new(
                self.device,
                self.handle,
                self.element,
                self.matrix.with_batch(count, stride),
            )
        }
    }

    /// As few as will do, the fastest first.
    fn merged_axes(&self, batch: &[usize]) -> Axes<Axis> {
        let own = self.batch.iter().zip(&*self.strides).rev();
        let strides = own.map(|(&extent, &stride)| if extent == 1 { 0 } else { stride });
        let mut axes = Axes::<Axis>::new();
        for (&extent, stride) in batch.iter().rev().zip(strides.chain(std::iter::repeat(0))) {
            match axes.last_mut() {
                _ if extent == 1 => {}
                Some(last) if last.stride * last.extent as isize == stride => last.extent *= extent,
                _ => axes.push(Axis { extent, stride }),
            }
        }
        axes
    }
}

/// The batch that all of these broadcast to, if there is one.
pub fn common_batch(stacks: &[Stack]) -> Option<Axes> {
    let mut common: Axes =
        smallvec![1; stacks.iter().map(|stack| stack.batch.len()).max().unwrap_or(0)];
    for stack in stacks {
        for (common, &own) in common.iter_mut().rev().zip(stack.batch.iter().rev()) {
            match *common {
                1 => *common = own,
                extent if own != 1 && own != extent => return None,
                _ => {}
            }
        }
    }
    Some(common)
}
