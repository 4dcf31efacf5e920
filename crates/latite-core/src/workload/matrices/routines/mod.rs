//! The routines that a workload can name.

mod auxiliary;
mod compact;
mod condensed;
mod eigen;
mod elementwise;
mod factorization;
mod foreign;
mod offload;
mod product;
mod qr;
mod rank_update;
mod reduction;
mod refine;
mod structured;
mod svd;
mod triangular;

use super::operand::{Download, Operand};
use super::spec::Spec;
use super::{Options, Problem};
use crate::base::{Error, Result, Scalar, ScalarType, Status, c64};
use crate::kernels::Method;
use crate::kernels::elementwise::rescale::Scales;
use crate::kernels::latrd::two_sided::Form;
use crate::kernels::reduce::vector::Measure;
use crate::linalg::factorization::Auxiliary;
use crate::linalg::spectral::reduce::Reduced;
use crate::plan::Device;
use crate::view::{PerMatrixBuffer, View};
use crate::with_any_scalar;
use compact::{Compact, Storage};
use elementwise::Elementwise;
use factorization::{Factorization, Stages};
use qr::Householder;
use rank_update::RankUpdate;
use reduction::Reduction;
use structured::Mirrored;
use triangular::Action;

pub const ALL: [&dyn Routine; 76] = [
    &product::Product::General,
    &product::Product::OnTriangle,
    &product::Product::WithVector,
    &product::Product::Outer,
    &Mirrored { is_hermitian: false, is_vector: false },
    &Mirrored { is_hermitian: false, is_vector: true },
    &Mirrored { is_hermitian: true, is_vector: false },
    &Mirrored { is_hermitian: true, is_vector: true },
    &RankUpdate { is_hermitian: false, is_vector: false, inputs: 1 },
    &RankUpdate { is_hermitian: true, is_vector: false, inputs: 1 },
    &RankUpdate { is_hermitian: false, is_vector: false, inputs: 2 },
    &RankUpdate { is_hermitian: true, is_vector: false, inputs: 2 },
    &RankUpdate { is_hermitian: false, is_vector: true, inputs: 1 },
    &RankUpdate { is_hermitian: true, is_vector: true, inputs: 1 },
    &RankUpdate { is_hermitian: false, is_vector: true, inputs: 2 },
    &RankUpdate { is_hermitian: true, is_vector: true, inputs: 2 },
    &Action { solves: false, is_vector: false },
    &Action { solves: false, is_vector: true },
    &Action { solves: true, is_vector: false },
    &Action { solves: true, is_vector: true },
    &triangular::Inverse,
    &Factorization(Method::Lu, Stages::Factor),
    &Factorization(Method::Lu, Stages::Solve),
    &Factorization(Method::Lu, Stages::Both),
    &Factorization(Method::Lu, Stages::Invert),
    &Factorization(Method::Lu, Stages::FactorAndInvert),
    &foreign::Determinant,
    &refine::Refine,
    &Factorization(Method::Cholesky, Stages::Factor),
    &Factorization(Method::Cholesky, Stages::Solve),
    &Factorization(Method::Cholesky, Stages::Both),
    &Factorization(Method::Cholesky, Stages::Invert),
    &Householder::Factor,
    &Householder::LeastSquares,
    &Householder::FormQ,
    &Householder::ApplyQ,
    &condensed::Condensed(Form::Hessenberg),
    &condensed::Condensed(Form::Tridiagonal),
    &condensed::Condensed(Form::Bidiagonal),
    &eigen::Standardise,
    &eigen::Hermitian { is_generalized: false },
    &eigen::Hermitian { is_generalized: true },
    &eigen::General,
    &svd::Decomposition,
    &svd::LeastNorm,
    &auxiliary::Copy,
    &foreign::Gather,
    &foreign::NonFinite,
    &auxiliary::Norms,
    &offload::Offload,
    &Elementwise::Axpy,
    &Elementwise::Scal,
    &Elementwise::Swap,
    &Elementwise::Rot,
    &Elementwise::Had,
    &Reduction(Measure::Dot),
    &Reduction(Measure::Sum),
    &Reduction(Measure::AbsoluteSum),
    &Reduction(Measure::Norm),
    &Reduction(Measure::LargestMagnitude),
    &Reduction(Measure::LeastMagnitude),
    &Reduction(Measure::Largest),
    &Reduction(Measure::Least),
    &Compact::General,
    &Compact::Mirrored(Storage::Banded, Mirrored { is_hermitian: false, is_vector: true }),
    &Compact::Mirrored(Storage::Banded, Mirrored { is_hermitian: true, is_vector: true }),
    &Compact::Triangular(Storage::Banded, Action { solves: false, is_vector: true }),
    &Compact::Triangular(Storage::Banded, Action { solves: true, is_vector: true }),
    &Compact::Mirrored(Storage::Packed, Mirrored { is_hermitian: false, is_vector: true }),
    &Compact::Mirrored(Storage::Packed, Mirrored { is_hermitian: true, is_vector: true }),
    &Compact::Triangular(Storage::Packed, Action { solves: false, is_vector: true }),
    &Compact::Triangular(Storage::Packed, Action { solves: true, is_vector: true }),
    &Compact::Update(RankUpdate { is_hermitian: false, is_vector: true, inputs: 1 }),
    &Compact::Update(RankUpdate { is_hermitian: true, is_vector: true, inputs: 1 }),
    &Compact::Update(RankUpdate { is_hermitian: false, is_vector: true, inputs: 2 }),
    &Compact::Update(RankUpdate { is_hermitian: true, is_vector: true, inputs: 2 }),
];

/// LAPACK's names for the same routines in a complex type.
const COMPLEX_NAMES: [(&str, &str); 6] = [
    ("ungqr", "orgqr"),
    ("unmqr", "ormqr"),
    ("hetrd", "sytrd"),
    ("hegst", "sygst"),
    ("heevd", "syevd"),
    ("hegvd", "sygvd"),
];

pub fn named(name: &str) -> Result<&'static dyn Routine> {
    let other = COMPLEX_NAMES.iter().find(|(complex, _)| complex.eq_ignore_ascii_case(name));
    let name = other.map_or(name, |(_, real)| real);
    ALL.into_iter().find(|routine| routine.about().name.eq_ignore_ascii_case(name)).ok_or_else(
        || {
            let names = ALL.map(|routine| routine.about().name).join(", ");
            Error::invalid(format!(
                "{name:?} is not a routine: the routines are {names} and fused-NAME"
            ))
        },
    )
}

pub struct About {
    pub name: &'static str,
    /// The shapes that it takes, for a message.
    pub shapes: &'static str,
    /// The options that it takes beside those of storage.
    pub options: &'static [&'static str],
    /// How many letters `trans` has.
    pub inputs: usize,
    /// For `check`: shapes around the edges of tiles, each with its batch and any options of its own.
    pub small_cases: &'static [&'static str],
    /// For `check`: cases that need a real GPU.
    pub large_cases: &'static [&'static str],
    /// For `check`: sets of options that reach every kernel and every normalisation.
    pub variations: &'static [&'static str],
}

pub trait Routine: Sync {
    fn about(&self) -> &'static About;

    /// M, N and K, from the extents that were written.
    fn shape(&self, extents: &[usize], options: &Options) -> Option<[usize; 3]>;

    fn types(&self) -> &'static [ScalarType] {
        ScalarType::OF_BLAS
    }

    /// Whether its operands grow only as N does, so that a large one is millions long.
    fn is_linear(&self) -> bool {
        false
    }

    /// Those of α and β, which may have to be real in a complex type too.
    fn coefficient_types(&self, scalar: ScalarType) -> [ScalarType; 2] {
        [scalar; 2]
    }

    /// Whether its β is 1, and no option.
    fn always_adds(&self) -> bool {
        false
    }

    fn operands(&self, problem: &Problem) -> Vec<Spec>;

    /// Those of one matrix.
    fn multiply_adds(&self, problem: &Problem) -> f64;

    /// Work that comes before the routine and is not timed with it.
    fn prepare(&self, _: &Problem, _operands: &[View], _: &mut Findings) -> Result<()> {
        Ok(())
    }

    fn run(&self, problem: &Problem, operands: &[View], findings: &mut Findings) -> Result<()>;

    /// One matrix's error over its scale.
    fn ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64;
}

/// The shape that is written N or MxN.
fn rectangle(extents: &[usize]) -> Option<[usize; 3]> {
    match *extents {
        [n] => Some([n, n, 0]),
        [m, n] => Some([m, n, 0]),
        _ => None,
    }
}

/// The shape of a vector, which is written N.
fn column(extents: &[usize]) -> Option<[usize; 3]> {
    if let [n] = *extents { Some([n, 1, 0]) } else { None }
}

/// What a routine yields beside its operands.
#[derive(Default)]
pub struct Findings {
    pub auxiliary: Option<Auxiliary>,
    pub reduced: Option<Reduced>,
    /// Those of an eigenproblem or an SVD.
    pub scales: Option<Scales>,
    /// Those of a routine that waits.
    pub statuses: Vec<Status>,
    pub norms: Vec<f64>,
    /// The device that `offload` has opened.
    pub accelerator: Option<Device>,
    /// Those of a reduction, with their type unless they are indices.
    pub results: Option<(PerMatrixBuffer, Option<ScalarType>)>,
}

impl Findings {
    fn replace(&mut self, factor: impl FnOnce() -> Result<Auxiliary>) -> Result<()> {
        // The old pivots go back to the pool first, and are the ones used again.
        self.auxiliary = None;
        self.auxiliary = Some(factor()?);
        Ok(())
    }

    /// Waits.
    pub fn read_statuses(&self) -> Result<Vec<Status>> {
        let scales = self.reduced.as_ref().map(|reduced| &reduced.condensation.scales);
        match (scales.or(self.scales.as_ref()), &self.auxiliary) {
            (Some(scales), _) => scales.read_statuses(),
            (_, Some(auxiliary)) => auxiliary.read_statuses(),
            _ => Ok(self.statuses.clone()),
        }
    }

    /// Waits.
    pub fn read_results(&self) -> Result<Vec<c64>> {
        Ok(match &self.results {
            None => self.norms.iter().map(c64::from).collect(),
            Some((indices, None)) => indices
                .to_vec::<usize>()?
                .into_iter()
                .map(|index| c64::from(index as f64))
                .collect(),
            Some((numbers, Some(scalar))) => {
                with_any_scalar!(*scalar, T => numbers.to_vec::<T>()?.into_iter().map(T::to_c64).collect())
            }
        })
    }

    fn prepared(&self) -> &Auxiliary {
        self.auxiliary.as_ref().expect("a routine that uses factors prepares them")
    }
}

/// A run's inputs and results, on the host.
pub struct Evidence<'a> {
    pub operands: &'a [Operand],
    /// Those operands that are written or inspected.
    pub outputs: &'a [Download<'a>],
    pub pivots: &'a [i32],
    /// A two-sided reduction has those of every Q, and then those of every P.
    pub taus: &'a [c64],
    /// A norm, a sum or an index for each matrix.
    pub results: &'a [c64],
}

impl Evidence<'_> {
    /// None, unless the routine has LU factors.
    fn pivots(&self, matrix: usize) -> &[i32] {
        self.pivots.get(self.operands[0].steps_of(matrix)).unwrap_or_default()
    }

    fn taus(&self, matrix: usize) -> &[c64] {
        &self.taus[self.operands[0].steps_of(matrix)]
    }
}
