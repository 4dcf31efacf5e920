//! What a routine adds to its operation to become a workload.

use std::ops::Deref;

use latite_core::base::{Result, ScalarType, c64};
use latite_core::ops::{Extents, Mirror, Op, Operand, Types};
use latite_core::plan::Device;

use super::Problem;
use super::operand::Download;
use super::options::{Options, place_of};
use super::spec::Generator;
use crate::oracle::HostView;

/// A routine that a workload can name.
pub struct Routine {
    pub name: &'static str,
    pub shape: Shape,
    /// The [`Options`] that it takes beside those of storage.
    pub options: &'static [&'static str],
    /// For `check`: shapes around the edges of tiles, each with its batch and any options of its own.
    pub small_cases: &'static [&'static str],
    /// For `check`: cases that need a real GPU.
    pub large_cases: &'static [&'static str],
    /// For `check`: sets of options that reach every kernel and every normalisation.
    pub variations: &'static [&'static str],
    /// Makes the operation, with the generators of its operands.
    pub call: fn(&Problem) -> Call,
    /// Gives one matrix's error over its scale.
    pub verdict: fn(&Evidence) -> f64,
}

impl Routine {
    pub fn takes(&self, option: &str) -> bool {
        place_of(option, self.options).is_some()
    }

    fn allowed_types(&'static self) -> Types {
        let (scalar, options) = (ScalarType::F64, Options::new(self.options));
        let empty = Problem {
            routine: self,
            scalar,
            shape: Vec::new(),
            extents: [0; 4],
            count: 0,
            options,
        };
        empty.call().op.signature().types
    }

    pub fn types(&'static self) -> Vec<ScalarType> {
        let (all, allowed) = (ScalarType::OF_BLAS.iter().copied(), self.allowed_types());
        all.filter(|scalar| allowed.require(*scalar).is_ok()).collect()
    }

    pub fn require_type(&'static self, scalar: ScalarType) -> Result<()> {
        self.allowed_types().require(scalar).map_err(|error| error.of(self.name))
    }

    /// In BLAS, the name of a routine for a Hermitian matrix starts with an h.
    pub fn mirror(&self) -> Mirror {
        if self.name.starts_with('h') { Mirror::Adjoint } else { Mirror::Transpose }
    }
}

/// How the extents that a workload writes become those of its operation.
#[derive(Clone, Copy)]
pub struct Shape {
    /// The forms that it takes, for a message.
    pub text: &'static str,
    /// Whether the operands grow only as N does, so that a large N is in the millions.
    pub is_linear: bool,
    extents: fn(&[usize], &Options) -> Option<Extents>,
}

impl Shape {
    /// An m × n matrix, with k right-hand sides.
    pub const RECTANGLE: Self = Self::new("N or MxN", |written, options| match *written {
        [m @ n] | [m, n] => Some([m, n, options.rhs.unwrap_or(1), 0]),
        _ => None,
    });
    /// A square matrix, with k right-hand sides.
    pub const SQUARE: Self = Self::new("N", |written, options| {
        Self::RECTANGLE.of(written, options).filter(|[m, n, ..]| m == n)
    });
    /// A square matrix, and vectors in the place of a matrix of n columns.
    pub const VECTOR: Self = Self::new("N", |written, _| match *written {
        [m] => Some([m, 1, 0, 0]),
        _ => None,
    });

    pub const fn new(text: &'static str, of: fn(&[usize], &Options) -> Option<Extents>) -> Self {
        Self { text, is_linear: false, extents: of }
    }

    pub const fn linear(self) -> Self {
        Self { is_linear: true, ..self }
    }

    pub fn of(self, written: &[usize], options: &Options) -> Option<Extents> {
        (self.extents)(written, options)
    }
}

/// Dispatches an operation in its own way, and returns any value that it gives the host for each matrix.
pub type Runner = Box<dyn FnMut(&Device, &mut [Operand]) -> Result<Vec<f64>>>;

/// An operation, and how its operands are made.
pub struct Call {
    pub op: Box<dyn Op>,
    /// A generator for each of the first operands. The outputs after those, such as `info`, are left
    /// out of a timed run, and are asked for only to be judged.
    pub generators: Vec<Generator>,
    /// The operand that the option `shared` applies to.
    pub shared: usize,
    /// An untimed operation that comes first, with the places of its operands among this one's.
    pub preparation: Option<(Box<dyn Op>, &'static [usize])>,
    /// What takes the place of a plain dispatch.
    pub runner: Option<Runner>,
}

impl Call {
    pub fn new(op: impl Op + 'static, generators: &[Generator]) -> Self {
        let (op, generators) = (Box::new(op), generators.into());
        Self { op, generators, shared: 0, preparation: None, runner: None }
    }

    pub fn after(self, preparation: impl Op + 'static, places: &'static [usize]) -> Self {
        Self { preparation: Some((Box::new(preparation), places)), ..self }
    }

    pub fn run_by(
        self,
        runner: impl FnMut(&Device, &mut [Operand]) -> Result<Vec<f64>> + 'static,
    ) -> Self {
        Self { runner: Some(Box::new(runner)), ..self }
    }
}

/// One matrix of a run, on the host. Its operands are numbered and oriented as the operation takes
/// them, and are zero outside the part that it may touch.
pub struct Evidence<'a> {
    pub(super) problem: &'a Problem,
    pub(super) downloads: &'a [Download<'a>],
    pub(super) matrix: usize,
    /// The value that a [`Runner`] has given for this matrix.
    pub host_value: Option<f64>,
}

impl<'a> Evidence<'a> {
    fn download(&self, place: usize) -> &'a Download<'a> {
        let found = self.downloads.iter().find(|own| own.operand.spec.place == place);
        found.expect("the operation uses that operand")
    }

    /// An operand as it was generated.
    pub fn before(&self, place: usize) -> HostView<'a> {
        self.download(place).operand.initial(self.matrix)
    }

    /// An operand as the preparation and the operation have left it.
    pub fn after(&self, place: usize) -> HostView<'a> {
        self.download(place).matrix(self.matrix)
    }

    /// The first column of [`Self::after`].
    pub fn column(&self, place: usize) -> Vec<c64> {
        let view = self.after(place);
        (0..view.rows).map(|row| view.at(row, 0)).collect()
    }
}

impl Deref for Evidence<'_> {
    type Target = Problem;

    fn deref(&self) -> &Problem {
        self.problem
    }
}
