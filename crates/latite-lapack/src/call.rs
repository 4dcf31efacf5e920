//! Checks the arguments of one call, and describes its matrices.
//!
//! An argument is named by its position in the Fortran call, from 1. A bad one gets a harmless value, and the
//! call is rejected before anything runs.

use std::cell::Cell;
use std::ffi::c_int;

use latite::{Element, Scalar, c64};
use latite_core::ops::{Transposition, Triangle, Triangular};

use crate::abi::Choice;
use crate::matrix::HostMatrix;
use crate::symbol::Symbol;

const ROW_MAJOR: c_int = 101;
const COLUMN_MAJOR: c_int = 102;
/// CBLAS's first argument comes before Fortran's.
const ORDER_POSITION: c_int = 0;

/// What Latite has made of a call so far.
#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    /// There has been nothing to compute.
    Idle,
    /// The argument in this position is not valid.
    Rejected(c_int),
    /// The program's own library should have the call.
    Declined,
    /// The caller's memory may have changed, so no other library can take over.
    Computed,
    /// There was no memory and no other library, which this `info` must say.
    OutOfMemory(*mut c_int),
}

pub struct Call {
    pub symbol: &'static Symbol,
    /// The call's [size](crate::size::size_of_call).
    pub size: usize,
    pub is_row_major: bool,
    /// With α = 0 this is false, and the inputs may be null.
    pub reads_inputs: bool,
    pub progress: Cell<Progress>,
    /// The address of `info`, which only LAPACK's routines have.
    pub info: Cell<Option<*mut c_int>>,
    has_library: bool,
    /// A bit for each position whose argument is not valid.
    faults: u32,
}

impl Call {
    pub fn new(symbol: &'static Symbol, size: usize, has_library: bool) -> Self {
        let (progress, info) = (Cell::new(Progress::Idle), Cell::new(None));
        Self {
            symbol,
            size,
            is_row_major: false,
            reads_inputs: true,
            progress,
            info,
            has_library,
            faults: 0,
        }
    }

    /// Whether the program's own library can still take the call.
    pub fn can_forward(&self) -> bool {
        self.has_library && self.progress.get() != Progress::Computed
    }

    pub fn set_order(&mut self, order: c_int) {
        self.is_row_major = order == ROW_MAJOR;
        self.require(ORDER_POSITION, [ROW_MAJOR, COLUMN_MAJOR].contains(&order));
    }

    pub fn require(&mut self, position: c_int, holds: bool) {
        self.faults |= u32::from(!holds) << position;
    }

    /// Whether all the arguments are valid. If not, the call is rejected for the first.
    ///
    /// Netlib's CBLAS turns a row-major call into a column-major one before it checks them, and error
    /// handlers count on that. `swaps` are the pairs of positions that change there.
    pub fn is_valid(&self, swaps: &[[c_int; 2]]) -> bool {
        let swapped = |position: c_int| {
            let pair = swaps.iter().find(|pair| self.is_row_major && pair.contains(&position));
            pair.map_or(position, |[first, second]| first + second - position)
        };
        let first = self.faults().map(swapped).min();
        first.map(|position| self.progress.set(Progress::Rejected(position))).is_none()
    }

    /// The positions of the arguments that are not valid, in ascending order.
    pub fn faults(&self) -> impl Iterator<Item = c_int> {
        let end = (u32::BITS - self.faults.leading_zeros()) as c_int;
        (0..end).filter(|position| (self.faults >> position) & 1 == 1)
    }

    fn choose<V: Copy>(&mut self, position: c_int, given: Choice, options: &[(u8, c_int, V)]) -> V {
        let is_given = |&&(letter, constant, _): &&(u8, c_int, V)| {
            [Choice::Letter(letter), Choice::Constant(constant)].contains(&given)
        };
        let found = options.iter().find(is_given);
        self.require(position, found.is_some());
        found.unwrap_or(&options[0]).2
    }

    /// The α that multiplies the inputs.
    pub fn alpha(&mut self, alpha: impl Scalar) -> c64 {
        self.reads_inputs = alpha != Scalar::ZERO;
        alpha.to_c64()
    }

    /// An option that only LAPACK has, which must be one of these capitals.
    pub fn letter(&mut self, position: c_int, given: Choice, letters: &[u8]) -> u8 {
        self.choose(
            position,
            given,
            &Vec::from_iter(letters.iter().map(|&letter| (letter, 0, letter))),
        )
    }

    pub fn transposition(&mut self, position: c_int, given: Choice) -> Transposition {
        use Transposition::*;
        self.choose(
            position,
            given,
            &[(b'N', 111, None), (b'T', 112, Transpose), (b'C', 113, Adjoint)],
        )
    }

    pub fn triangle(&mut self, position: c_int, uplo: Choice) -> Triangle {
        self.choose(position, uplo, &[(b'U', 121, Triangle::Upper), (b'L', 122, Triangle::Lower)])
    }

    /// A triangular matrix, from three consecutive arguments.
    pub fn triangular(&mut self, position: c_int, [uplo, trans, diag]: [Choice; 3]) -> Triangular {
        Triangular {
            triangle: self.triangle(position, uplo),
            transposition: self.transposition(position + 1, trans),
            has_unit_diagonal: self.is_unit(position + 2, diag),
        }
    }

    pub fn is_unit(&mut self, position: c_int, diag: Choice) -> bool {
        self.choose(position, diag, &[(b'N', 131, false), (b'U', 132, true)])
    }

    pub fn is_right(&mut self, position: c_int, side: Choice) -> bool {
        self.choose(position, side, &[(b'L', 141, false), (b'R', 142, true)])
    }

    /// Extents from consecutive arguments.
    pub fn extents<const N: usize>(&mut self, position: c_int, given: [c_int; N]) -> [usize; N] {
        (position..).zip(given).for_each(|(position, extent)| self.require(position, extent >= 0));
        given.map(|extent| extent.max(0) as usize)
    }

    /// A matrix, whose leading dimension is the argument at `position`.
    pub fn matrix<T: Element>(
        &mut self,
        position: c_int,
        start: *mut T,
        ld: c_int,
        shape: [usize; 2],
    ) -> HostMatrix {
        self.require(
            position,
            ld as isize >= shape[usize::from(self.is_row_major)].max(1) as isize,
        );
        let strides = if self.is_row_major { [ld as isize, 1] } else { [1, ld as isize] };
        HostMatrix::new(start, shape, strides)
    }

    /// Like [`Self::matrix`], for a matrix that has this shape under its `trans` argument.
    pub fn matrix_under<T: Element>(
        &mut self,
        trans: Transposition,
        position: c_int,
        start: *mut T,
        ld: c_int,
        [rows, cols]: [usize; 2],
    ) -> HostMatrix {
        let stored = if trans == Transposition::None { [rows, cols] } else { [cols, rows] };
        self.matrix(position, start, ld, stored).under(trans)
    }

    /// A vector, whose increment is the argument at `position`.
    pub fn vector<T: Element>(
        &mut self,
        position: c_int,
        start: *mut T,
        increment: c_int,
        length: usize,
    ) -> HostMatrix {
        self.require(position, increment != 0);
        HostMatrix::vector(start, increment, length)
    }

    /// Band storage with a row for each diagonal, whose leading dimension is the argument at `position`.
    pub fn band<T: Element>(
        &mut self,
        position: c_int,
        start: *mut T,
        ld: c_int,
        shape: [usize; 2],
    ) -> HostMatrix {
        self.require(position, ld as isize >= shape[0] as isize);
        HostMatrix::new(start, shape, [1, ld as isize])
    }
}
