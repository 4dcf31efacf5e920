//! The values that a kernel takes.
//!
//! A kernel's parameters are declared once, in its text. A debug build compares each launch with
//! that declaration, dry runs included. The types at a call site never change, so any test that
//! reaches a launch checks it for release builds too.

use std::any::{TypeId, type_name};

use bytemuck::NoUninit;
use latite_device::Memory;
use smallvec::SmallVec;

use crate::base::{Scalar, ScalarType, c64};
use crate::plan::c_struct;
use crate::view::{self, Diagonal, Pages, PerMatrix, View};
use crate::with_scalar;

const MAX_PARAMETERS: usize = 32;

const _: () = assert!(size_of::<usize>() == 8, "Latite needs a 64-bit host");

/// A value that fills one or two of a kernel's parameters.
///
/// | Rust | C |
/// | --- | --- |
/// | `usize`, `i32` | `index_t`, `int` |
/// | a `c_struct!` or a `c_enum!` | the type of the same name |
/// | [`Coefficient`] | `scalar` or `real` |
/// | `Memory` | a pointer |
/// | [`View`] | a pointer, then [`Strides`] |
/// | [`Conj`] | a pointer, then [`ConjStrides`] |
/// | [`view::Band`] | a pointer, then [`Band`] |
/// | [`PerMatrix`] | a pointer, then its stride as an `index_t` |
pub trait Argument {
    fn push_to(&self, list: &mut ArgumentList);
}

impl<T: NoUninit> Argument for T {
    fn push_to(&self, list: &mut ArgumentList) {
        let is_pointer = TypeId::of::<T>() == TypeId::of::<Memory>();
        list.are_pointers |= u32::from(is_pointer) << (list.length + 1);
        list.push(type_name::<T>(), bytemuck::bytes_of(self));
    }
}

c_struct! {
    /// Where the elements of a view lie in its buffer, counted in elements.
    pub struct Strides {
        offset: isize,
        row: isize,
        col: isize,
        batch: isize,
        /// The address of a [paged](View::paged) view's table, and otherwise 0.
        pages: usize,
        last_page: i32,
        /// The base-2 logarithm of an element's bytes.
        element_bits: i32,
    }
}

c_struct! {
    /// The strides of a view that the kernel conjugates on request.
    pub struct ConjStrides { strides: Strides, conjugates: usize }
}

c_struct! {
    /// The shape of a [`view::Band`].
    pub struct Band {
        strides: Strides,
        rows: usize,
        cols: usize,
        /// The greatest row − col that is stored.
        below: isize,
        /// The greatest col − row that is stored.
        above: isize,
        /// In packed storage, row i starts this many times i·(i + 1)/2 elements further on.
        row_packing: isize,
        /// In packed storage, column j starts this many times j·(j + 1)/2 elements further on.
        col_packing: isize,
        diagonal: Diagonal,
        conjugates: i32,
    }
}

impl View<'_> {
    pub(super) fn strides(&self) -> Strides {
        let view::Layout { offset, row_stride, col_stride, batch_stride, .. } = self.layout;
        let (pages, last_page) =
            self.pages.map_or((0, 0), |Pages { table, count }| (table.0, count as i32 - 1));
        let element_bits = self.scalar.size().ilog2() as i32;
        Strides {
            offset,
            row: row_stride,
            col: col_stride,
            batch: batch_stride,
            pages,
            last_page,
            element_bits,
        }
    }
}

impl Argument for View<'_> {
    fn push_to(&self, list: &mut ArgumentList) {
        self.memory.push_to(list);
        self.strides().push_to(list);
    }
}

/// A view, passed together with whether it is conjugated.
pub struct Conj<'a>(pub View<'a>);

impl Argument for Conj<'_> {
    fn push_to(&self, list: &mut ArgumentList) {
        let Self(view) = self;
        view.memory.push_to(list);
        ConjStrides { strides: view.strides(), conjugates: view.is_conjugated.into() }
            .push_to(list);
    }
}

impl Argument for view::Band<'_> {
    fn push_to(&self, list: &mut ArgumentList) {
        let Self { view, below, above, packing: [row_packing, col_packing], diagonal } = *self;
        let (strides, rows, cols) = (view.strides(), view.rows(), view.cols());
        let conjugates = view.is_conjugated.into();
        view.memory.push_to(list);
        Band { strides, rows, cols, below, above, row_packing, col_packing, diagonal, conjugates }
            .push_to(list);
    }
}

impl Argument for PerMatrix<'_> {
    fn push_to(&self, list: &mut ArgumentList) {
        self.memory.push_to(list);
        self.stride.push_to(list);
    }
}

/// A number such as alpha, in the type that a kernel computes in.
pub struct Coefficient {
    value: c64,
    scalar: ScalarType,
}

impl Coefficient {
    pub fn new(value: c64, scalar: ScalarType) -> Self {
        Self { value, scalar: scalar.computed() }
    }
}

impl Argument for Coefficient {
    fn push_to(&self, list: &mut ArgumentList) {
        with_scalar!(self.scalar, T => {
            list.push("scalar", bytemuck::bytes_of(&T::from_c64(self.value)))
        })
    }
}

/// The bytes of the arguments of one launch, without `first_group`.
pub struct ArgumentList {
    bytes: SmallVec<[u8; 512]>,
    /// The type of each argument, and the end of its bytes.
    entries: [(&'static str, usize); MAX_PARAMETERS],
    length: usize,
    /// Bit i says that the kernel's parameter i is a pointer. `first_group` is parameter 0.
    pub(super) are_pointers: u32,
}

impl ArgumentList {
    /// Lays out the arguments for a kernel that one of these files declares.
    pub(super) fn new(arguments: &[&dyn Argument], files: &[&str]) -> Self {
        let (bytes, entries) = (SmallVec::new(), [("", 0); MAX_PARAMETERS]);
        let mut list = Self { bytes, entries, length: 0, are_pointers: 0 };
        arguments.iter().for_each(|argument| argument.push_to(&mut list));
        debug_assert!(
            files.iter().flat_map(|file| file.split("\nKERNEL ").skip(1)).any(|at| list.suits(at)),
            "no kernel of the family takes {:?}",
            &list.entries[..list.length],
        );
        list
    }

    pub fn push(&mut self, type_name: &'static str, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        self.entries[self.length] = (type_name, self.bytes.len());
        self.length += 1;
    }

    /// Calls `launch` with the bytes of `first_group`, and then those of each argument.
    pub(super) fn with_bytes<T>(
        &self,
        first_group: usize,
        launch: impl FnOnce(&[&[u8]]) -> T,
    ) -> T {
        let (mut slices, mut start) = ([bytemuck::bytes_of(&first_group); MAX_PARAMETERS], 0);
        for (slice, &(_, end)) in slices[1..].iter_mut().zip(&self.entries[..self.length]) {
            (*slice, start) = (&self.bytes[start..end], end);
        }
        launch(&slices[..=self.length])
    }

    /// Whether the arguments have the types of the kernel whose declaration starts this text.
    fn suits(&self, text: &str) -> bool {
        let mut given = self.entries[..self.length].iter().map(|(path, _)| {
            match path.rsplit("::").next().unwrap_or(path) {
                "usize" | "isize" => "index_t",
                "i32" => "int",
                "u32" => "unsigned",
                name => name,
            }
        });
        let parameters = text.split(['(', ')']).nth(1).unwrap_or_default().split(',').skip(1);
        let all_suit = parameters.map(str::trim).all(|parameter| match parameter.split_once(' ') {
            _ if parameter.contains('*') => given.next() == Some("Memory"),
            Some(("real", _)) => given.next() == Some("scalar"),
            Some((declared, _)) => given.next() == Some(declared),
            // A lone word is a macro, which stands for a generated list of pointers.
            None => given.all(|name| name == "Memory"),
        });
        all_suit && given.next().is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launch_must_have_the_types_that_its_kernel_declares() {
        let suits = |arguments: &[&dyn Argument]| {
            let mut list = ArgumentList::new(&[], &["\nKERNEL empty(index_t first_group) {"]);
            arguments.iter().for_each(|argument| argument.push_to(&mut list));
            list.suits("scale(index_t first_group, int n,\n real alpha, GLOBAL real* x) {")
        };
        let alpha = Coefficient::new(c64::ONE, ScalarType::F32);
        assert!(suits(&[&1i32, &alpha, &Memory(0)]));
        assert!(!suits(&[&1usize, &alpha, &Memory(0)]));
        assert!(!suits(&[&1i32, &Memory(0), &alpha]));
        assert!(!suits(&[&1i32, &alpha]));
        assert!(!suits(&[&1i32, &alpha, &Memory(0), &Memory(0)]));
    }
}
