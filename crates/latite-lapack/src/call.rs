//! Checks the arguments of one call, and turns them into views.
//!
//! Each is named by its place in the Fortran call, from 1. A bad one gets a harmless value, and the
//! call is rejected before anything runs.

use std::cell::Cell;
use std::ffi::c_int;

use latite::{Layout, MatMut, MatRef, Scalar, Triangular, TriangularMut};

use crate::abi::Choice;
use crate::operand::Operand;
use crate::symbol::Symbol;

const ROW_MAJOR: c_int = 101;
const COLUMN_MAJOR: c_int = 102;
/// CBLAS's first argument comes before Fortran's.
const ORDER_PLACE: c_int = 0;

#[derive(Clone, Copy, PartialEq)]
pub enum Transposition {
    None,
    Transpose,
    Adjoint,
}

impl Transposition {
    pub fn of<T: Scalar>(self, stored: MatRef<T>) -> MatRef<T> {
        match self {
            Self::None => stored,
            Self::Transpose => stored.transpose(),
            Self::Adjoint => stored.adjoint(),
        }
    }

    /// The extents before or after it.
    pub fn extents(self, [rows, cols]: [usize; 2]) -> [usize; 2] {
        if self == Self::None { [rows, cols] } else { [cols, rows] }
    }
}

/// The triangle that is stored.
#[derive(Clone, Copy, PartialEq)]
pub enum Half {
    Upper,
    Lower,
}

impl Half {
    pub fn of<T: Scalar>(self, stored: MatMut<T>) -> TriangularMut<T> {
        if self == Self::Upper { stored.upper() } else { stored.lower() }
    }
}

/// BLAS's `uplo`, `trans` and `diag`.
#[derive(Clone, Copy)]
pub struct Triangle(pub Half, pub Transposition, pub bool);

impl Triangle {
    pub fn of<T: Scalar>(self, stored: MatRef<T>) -> Triangular<T> {
        let Self(half, transposition, is_unit) = self;
        let is_upper = (half == Half::Upper) == (transposition == Transposition::None);
        let whole = transposition.of(stored);
        let triangle = if is_upper { whole.upper() } else { whole.lower() };
        if is_unit { triangle.unit_diagonal() } else { triangle }
    }
}

/// What Latite has made of a call so far.
#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    /// There has been nothing to compute.
    Idle,
    /// The argument in this place is not valid.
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
    pub is_row_major: bool,
    pub progress: Cell<Progress>,
    /// LAPACK's routines have one.
    pub info: Cell<Option<*mut c_int>>,
    has_library: bool,
    /// A bit for each place whose argument is not valid.
    faults: u32,
}

impl Call {
    pub fn new(symbol: &'static Symbol, has_library: bool) -> Self {
        let (progress, info) = (Cell::new(Progress::Idle), Cell::new(None));
        Self { symbol, is_row_major: false, progress, info, has_library, faults: 0 }
    }

    /// Whether the program's own library can still take the call.
    pub fn can_forward(&self) -> bool {
        self.has_library && self.progress.get() != Progress::Computed
    }

    pub fn set_order(&mut self, order: c_int) {
        self.is_row_major = order == ROW_MAJOR;
        self.require(ORDER_PLACE, [ROW_MAJOR, COLUMN_MAJOR].contains(&order));
    }

    pub fn require(&mut self, place: c_int, holds: bool) {
        self.faults |= u32::from(!holds) << place;
    }

    /// Whether all the arguments are valid. If not, the call is rejected for the first.
    ///
    /// Netlib's CBLAS turns a row-major call into a column-major one before it checks them, and error
    /// handlers count on that. `swaps` are the pairs of places that change there.
    pub fn is_valid(&self, swaps: &[[c_int; 2]]) -> bool {
        let swapped = |place: c_int| {
            let pair = swaps.iter().find(|pair| self.is_row_major && pair.contains(&place));
            pair.map_or(place, |[first, second]| first + second - place)
        };
        let first = self.faults().map(swapped).min();
        first.map(|place| self.progress.set(Progress::Rejected(place))).is_none()
    }

    /// The places of the arguments that are not valid, in ascending order.
    pub fn faults(&self) -> impl Iterator<Item = c_int> {
        let end = (u32::BITS - self.faults.leading_zeros()) as c_int;
        (0..end).filter(|place| (self.faults >> place) & 1 == 1)
    }

    fn choose<V: Copy>(&mut self, place: c_int, given: Choice, options: &[(u8, c_int, V)]) -> V {
        let is_given = |&&(letter, constant, _): &&(u8, c_int, V)| {
            [Choice::Letter(letter), Choice::Constant(constant)].contains(&given)
        };
        let found = options.iter().find(is_given);
        self.require(place, found.is_some());
        found.unwrap_or(&options[0]).2
    }

    /// One of these capitals, for an option that only LAPACK has.
    pub fn letter(&mut self, place: c_int, given: Choice, letters: &[u8]) -> u8 {
        self.choose(
            place,
            given,
            &Vec::from_iter(letters.iter().map(|&letter| (letter, 0, letter))),
        )
    }

    pub fn transposition(&mut self, place: c_int, given: Choice) -> Transposition {
        use Transposition::*;
        self.choose(
            place,
            given,
            &[(b'N', 111, None), (b'T', 112, Transpose), (b'C', 113, Adjoint)],
        )
    }

    pub fn half(&mut self, place: c_int, given: Choice) -> Half {
        self.choose(place, given, &[(b'U', 121, Half::Upper), (b'L', 122, Half::Lower)])
    }

    /// From three arguments in turn.
    pub fn triangle(&mut self, place: c_int, [uplo, trans, diag]: [Choice; 3]) -> Triangle {
        let is_unit = self.is_unit(place + 2, diag);
        Triangle(self.half(place, uplo), self.transposition(place + 1, trans), is_unit)
    }

    pub fn is_unit(&mut self, place: c_int, diag: Choice) -> bool {
        self.choose(place, diag, &[(b'N', 131, false), (b'U', 132, true)])
    }

    pub fn is_right(&mut self, place: c_int, side: Choice) -> bool {
        self.choose(place, side, &[(b'L', 141, false), (b'R', 142, true)])
    }

    /// From as many arguments in turn.
    pub fn extents<const N: usize>(&mut self, place: c_int, given: [c_int; N]) -> [usize; N] {
        (place..).zip(given).for_each(|(place, extent)| self.require(place, extent >= 0));
        given.map(|extent| extent.max(0) as usize)
    }

    /// The place is that of the leading dimension.
    pub fn matrix<T>(
        &mut self,
        place: c_int,
        start: *mut T,
        ld: c_int,
        [rows, cols]: [usize; 2],
    ) -> Operand<T> {
        let (line, ld) = (if self.is_row_major { cols } else { rows }, ld as isize);
        self.require(place, ld >= line.max(1) as isize);
        let (down, across) = if self.is_row_major { (ld, 1) } else { (1, ld) };
        Operand::new(start, Layout::column_major(rows, cols).with_strides(down, across))
    }

    /// The place is that of the increment.
    pub fn vector<T>(
        &mut self,
        place: c_int,
        start: *mut T,
        increment: c_int,
        length: usize,
    ) -> Operand<T> {
        self.require(place, increment != 0);
        Operand::vector(start, increment, length)
    }

    /// Band storage, which has a line for each column or row. The place is that of the leading dimension.
    pub fn band<T>(
        &mut self,
        place: c_int,
        start: *mut T,
        ld: c_int,
        [diagonals, lines]: [usize; 2],
    ) -> Operand<T> {
        self.require(place, ld as isize >= diagonals as isize);
        Operand::new(start, Layout::column_major(diagonals, lines).with_strides(1, ld as isize))
    }
}
