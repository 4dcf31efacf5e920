//! A batch of matrices in someone else's memory, or in scratch.

use std::ffi::c_void;
use std::fmt;
use std::ops::Range;

use latite_device::Memory;

use super::{Axis, Turn, Uneven};
use crate::base::{Error, Result, Scalar, ScalarType, c64};
use crate::kernels::elementwise::assemble::{Assembly, Fill, clear_imaginary_diagonal};
use crate::kernels::gemm::Product;
use crate::kernels::transfer::{download, upload};
use crate::linalg::blas;
use crate::matrix::{MatMut, MatRef, over_handle};
use crate::plan::{Device, DeviceKind};
use crate::view::{Layout, PerMatrixBuffer, Scratch, View};
use crate::workload::matrices::Transposition;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Scalar(ScalarType),
    /// Of 32 bits.
    Integer,
}

impl Element {
    /// The type that views take it for. Moving an `f32` changes no bit.
    pub(super) fn carrier(self) -> ScalarType {
        match self {
            Self::Scalar(scalar) => scalar,
            Self::Integer => ScalarType::F32,
        }
    }

    pub fn size(self) -> usize {
        self.carrier().size()
    }

    /// The type of its real part.
    pub fn real(self) -> Self {
        if self == Self::Integer { self } else { Self::Scalar(self.carrier().real()) }
    }

    /// The complex type of its precision.
    pub fn complex(self) -> Self {
        Self::Scalar(if self.carrier().is_double() { ScalarType::C64 } else { ScalarType::C32 })
    }
}

impl fmt::Display for Element {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => scalar.fmt(formatter),
            Self::Integer => formatter.pad("i32"),
        }
    }
}

/// Each routine checks the types and shapes of its operands, and that no output overlaps itself.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub(super) view: View<'a>,
    element: Element,
}

impl<'a> Operand<'a> {
    /// Where the handle is an address, the layout may reach to before it.
    ///
    /// # Safety
    /// As for [`MatRef::from_raw`]. If a routine is to write it, then as for [`MatMut::from_raw`].
    pub unsafe fn new(
        device: &'a Device,
        handle: *mut c_void,
        element: Element,
        layout: Layout,
    ) -> Result<Self> {
        let (handle, layout) = match device.kind() {
            DeviceKind::OpenCl => (handle, layout),
            _ => layout.rebased(handle, element.size()),
        };
        Ok(Self { view: over_handle(device, handle, element.carrier(), layout)?, element })
    }

    pub(crate) fn of(view: View<'a>) -> Self {
        Self { view, element: Element::Scalar(view.scalar) }
    }

    pub(super) fn with(self, view: View<'a>) -> Self {
        Self { view, ..self }
    }

    pub fn device(&self) -> &'a Device {
        self.view.device
    }

    pub fn raw_handle(&self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.view.memory.0)
    }

    pub fn element(&self) -> Element {
        self.element
    }

    pub fn layout(&self) -> Layout {
        self.view.layout
    }

    pub fn rows(&self) -> usize {
        self.view.rows()
    }

    pub fn cols(&self) -> usize {
        self.view.cols()
    }

    pub fn count(&self) -> usize {
        self.view.count()
    }

    #[must_use]
    pub fn transpose(self) -> Self {
        self.with(self.view.transpose())
    }

    #[must_use]
    pub fn conjugate_if(self, condition: bool) -> Self {
        self.with(self.view.conjugate_if(condition))
    }

    #[must_use]
    pub fn adjoint(self) -> Self {
        self.with(self.view.adjoint())
    }

    #[must_use]
    pub fn under(self, transposition: Transposition) -> Self {
        self.with(transposition.of(self.view))
    }

    /// What a matrix acts on in the place of this, and whether it then acts as its adjoint: Aᵀ·X is
    /// the conjugate of Aᴴ·conj(X).
    pub fn acted_on(self, transposition: Transposition) -> (Self, bool) {
        let is_conjugated = transposition == Transposition::Transpose;
        (self.conjugate_if(is_conjugated), transposition != Transposition::None)
    }

    #[must_use]
    pub fn turned(self, turn: Turn) -> Self {
        self.with(turn.of(self.view))
    }

    #[must_use]
    pub fn rows_turned(self, turn: Turn) -> Self {
        self.with(turn.of_rows(self.view))
    }

    /// The block at the top left, or as much of it as there is.
    #[must_use]
    pub fn corner(self, rows: usize, cols: usize) -> Self {
        self.with(self.view.block(0..rows.min(self.rows()), 0..cols.min(self.cols())))
    }

    /// These matrices of the batch. A single matrix serves any.
    #[must_use]
    pub fn matrices(self, range: Range<usize>) -> Self {
        if self.count() == 1 { self } else { self.with(self.view.matrices(range)) }
    }

    pub fn typed<T: Scalar>(self) -> Result<MatRef<'a, T>> {
        self.holding(Element::Scalar(T::TYPE)).map(MatRef::new)
    }

    pub fn typed_mut<T: Scalar>(self) -> Result<MatMut<'a, T>> {
        self.output(Element::Scalar(T::TYPE)).map(MatMut::new)
    }

    pub(super) fn holding(self, element: Element) -> Result<View<'a>> {
        if self.element != element {
            let own = self.element;
            return Err(Error::invalid(format!(
                "an operand is of {own} where {element} is needed"
            )));
        }
        Ok(self.view)
    }

    pub(super) fn output(self, element: Element) -> Result<View<'a>> {
        self.view.layout.require_distinct()?;
        self.holding(element)
    }

    /// The view of an operand that decides a routine's type.
    pub(super) fn scalars(self) -> Result<View<'a>> {
        match self.element {
            Element::Scalar(_) => Ok(self.view),
            Element::Integer => {
                Err(Error::invalid("the matrix is of i32, which nothing computes in"))
            }
        }
    }

    /// The view of what has these extents for each matrix of `subject`.
    pub(super) fn beside(
        self,
        subject: &View,
        name: &str,
        element: Element,
        [rows, cols]: [usize; 2],
    ) -> Result<View<'a>> {
        let (view, count) =
            (self.holding(element).map_err(|error| error.of(name))?, subject.count());
        if [view.count(), view.rows(), view.cols()] != [count, rows, cols] {
            return Err(Error::shape(format!(
                "{name} must be {count} × {rows}×{cols} for {count} × {subject}, not {} × {view}",
                view.count()
            )));
        }
        view.require_to_serve(subject).map(|()| view)
    }

    /// The same, for writing.
    pub(super) fn result(
        self,
        subject: &View,
        name: &str,
        element: Element,
        extents: [usize; 2],
    ) -> Result<View<'a>> {
        self.view.layout.require_distinct().map_err(|error| error.of(name))?;
        self.beside(subject, name, element, extents)
    }

    pub fn copy_from(self, source: Self) -> Result<()> {
        blas::copy(c64::ONE, source.scalars()?, self.output(source.element)?)
    }

    /// Copies the lower triangle, and may put zeros above it.
    pub fn copy_lower_from(self, source: Self, clears_rest: bool) -> Result<()> {
        let from = source.scalars()?;
        from.scalar.require_full()?;
        let to = self.result(&from, "the copy", source.element, [from.rows(), from.cols()])?;
        let rest = if clears_rest { Fill::Zero } else { Fill::Keep };
        Assembly::new([Fill::Copy, Fill::Copy, rest], from, to).run()
    }

    /// self = α·A·B + β·self
    pub fn multiply(self, alpha: c64, [a, b]: [Self; 2], beta: c64) -> Result<()> {
        let (a, b, c) = (a.scalars()?, b.holding(a.element)?, self.output(a.element)?);
        blas::multiply(Product { alpha, a, b, beta, c, triangle: None })
    }

    /// self = A⁻¹·self, with one triangle of A.
    pub fn substitute(self, a: Self, is_lower: bool, has_unit_diagonal: bool) -> Result<()> {
        let triangle = if is_lower { a.scalars()?.lower() } else { a.scalars()?.upper() };
        let triangle = if has_unit_diagonal { triangle.unit_diagonal() } else { triangle };
        blas::solve_traced(c64::ONE, triangle, self.output(a.element)?)
    }

    /// Waits, and returns the integers of a dense batch.
    pub fn to_integers(self) -> Result<Vec<i32>> {
        let view = self.holding(Element::Integer)?;
        Ok(bytemuck::cast_vec(crate::kernels::transfer::download_vec::<f32>(view)?))
    }

    /// Waits, and copies from `cpu` to another device, or back into a dense batch.
    pub fn transfer_from(self, source: Self) -> Result<()> {
        let (from, to) = (source.view, self.output(source.element)?);
        let host = if from.device.is_host() { from } else { to };
        let is_by_rows = host.layout.runs_along_rows();
        let [from, to, host] = [from, to, host].map(|v| if is_by_rows { v.transpose() } else { v });
        assert!(host.device.is_host() && !host.is_conjugated);
        if !host.layout.is_dense() && !host.is_empty() {
            assert!(from.device.is_host());
            let axes = [Axis { extent: source.count(), stride: source.layout().batch_stride }];
            // SAFETY: the axis is the operand's own.
            let dense = unsafe { Uneven::nested(source, &axes) }.gather(0..source.count())?;
            return self.transfer_from(dense.operand());
        }
        let first = std::ptr::with_exposed_provenance_mut::<u8>(host.memory.0)
            .wrapping_add(host.layout.offset().wrapping_mul(host.scalar.size()));
        let length = host.layout.elements() * host.scalar.size();
        // SAFETY: the elements of a dense view are one run, which only an output's call writes.
        unsafe {
            match from.device.is_host() {
                _ if length == 0 => Ok(()),
                true => upload(std::slice::from_raw_parts(first, length), to),
                false => download(from, std::slice::from_raw_parts_mut(first, length)),
            }
        }
    }
}

/// Runs that kernels can use in the place of these columns: they themselves, if they are dense.
pub(super) fn runs_for(
    columns: Option<View>,
    like: &View,
    length: usize,
    bytes: usize,
) -> Result<PerMatrixBuffer> {
    let is_direct = |view: &View| {
        view.layout.is_dense() && view.layout.offset == 0 && !view.is_empty() && !view.is_conjugated
    };
    // No runs need no memory, so any handle will do.
    match columns.filter(is_direct).or((length == 0 && !like.is_empty()).then_some(*like)) {
        // SAFETY: the runs are exactly the view's elements, or are empty.
        Some(view) => Ok(unsafe {
            PerMatrixBuffer::borrowed(like.device, view.memory, like.count(), length, bytes)
        }),
        None => PerMatrixBuffer::new(like.device, like.count(), length, bytes),
    }
}

/// Up to this order a matrix is factored on the chip either way, and transposing it wastes tiles.
const LARGEST_KEPT_BY_ROWS: usize = 64;

/// Dense matrices of arbitrary contents, which go back to the pool in the order of the queue.
pub struct Temporary<'a> {
    scratch: Scratch<'a>,
    element: Element,
    is_by_rows: bool,
}

impl<'a> Temporary<'a> {
    pub fn new(
        device: &'a Device,
        element: Element,
        count: usize,
        [rows, cols]: [usize; 2],
    ) -> Result<Self> {
        device.require_support(element.carrier())?;
        let like = View::new(device, Memory(0), element.carrier(), Layout::dense(0, 0, 0));
        Ok(Self { scratch: Scratch::new(&like, count, rows, cols)?, element, is_by_rows: false })
    }

    /// Like another batch, on any device, and stored by rows if that is.
    pub fn like(device: &'a Device, other: &Operand, count: usize) -> Result<Self> {
        let is_by_rows = other.layout().runs_along_rows();
        let other = if is_by_rows { other.transpose() } else { *other };
        Ok(Self {
            is_by_rows,
            ..Self::new(device, other.element, count, [other.rows(), other.cols()])?
        })
    }

    /// Room for the factors of another batch.
    pub fn to_factor(source: &Operand<'a>) -> Result<Self> {
        if source.rows().max(source.cols()) <= LARGEST_KEPT_BY_ROWS {
            return Self::like(source.device(), source, source.count());
        }
        let scratch = Scratch::for_copy_of(&source.view)?;
        Ok(Self { scratch, element: source.element, is_by_rows: false })
    }

    /// A copy to factor.
    pub fn copy_of(source: Operand<'a>) -> Result<Self> {
        let copy = Self::to_factor(&source)?;
        copy.operand().copy_from(source).map(|()| copy)
    }

    /// The whole of the Hermitian matrices that have this lower triangle.
    pub fn hermitian(lower: Operand<'a>) -> Result<Self> {
        lower.view.require_square()?;
        let whole = Self::like(lower.device(), &lower, lower.count())?;
        whole.operand().copy_lower_from(lower, false)?;
        Assembly::new([Fill::Keep, Fill::Keep, Fill::Copy], lower.view.adjoint(), whole.view())
            .run()?;
        clear_imaginary_diagonal(whole.view()).map(|()| whole)
    }

    pub(crate) fn view(&self) -> View<'_> {
        self.operand().view
    }

    pub fn operand(&self) -> Operand<'_> {
        let stored = Operand { view: self.scratch.view(), element: self.element };
        if self.is_by_rows { stored.transpose() } else { stored }
    }
}
