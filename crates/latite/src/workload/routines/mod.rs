//! The routines that a workload can name.

mod auxiliary;
mod factorization;
mod product;
mod triangular;

use super::operand::{Download, Operand, Spec};
use super::{Options, Workload};
use crate::lu::Pivoting;
use crate::matrix::View;
use crate::status::Statuses;
use crate::{Error, Result, Status, cholesky};
use factorization::{Factorization, Method, Stages};

pub const ALL: [&dyn Routine; 11] = [
    &product::Product { is_triangular: false },
    &product::Product { is_triangular: true },
    &triangular::Solve,
    &Factorization(Method::Lu, Stages::Factor),
    &Factorization(Method::Lu, Stages::Solve),
    &Factorization(Method::Lu, Stages::Both),
    &Factorization(Method::Cholesky, Stages::Factor),
    &Factorization(Method::Cholesky, Stages::Solve),
    &Factorization(Method::Cholesky, Stages::Both),
    &auxiliary::Copy,
    &auxiliary::Norm,
];

pub fn named(name: &str) -> Result<&'static dyn Routine> {
    ALL.into_iter().find(|routine| routine.about().name.eq_ignore_ascii_case(name)).ok_or_else(
        || {
            let names = ALL.map(|routine| routine.about().name).join(", ");
            Error::invalid(format!("{name:?} is not a routine: the routines are {names}"))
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
    /// The families whose parameters are its own, algorithms before their kernels.
    pub families: &'static [&'static str],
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

    fn operands(&self, workload: &Workload) -> Vec<Spec>;

    /// Those of one matrix.
    fn multiply_adds(&self, workload: &Workload) -> f64;

    /// Work that comes before the routine and is not timed with it.
    fn prepare(&self, _: &Workload, _operands: &[View], _: &mut Findings) -> Result<()> {
        Ok(())
    }

    fn run(&self, workload: &Workload, operands: &[View], findings: &mut Findings) -> Result<()>;

    /// One matrix's error over its scale.
    fn ratio(&self, workload: &Workload, evidence: &Evidence, matrix: usize) -> f64;
}

/// What a routine yields beside its operands.
#[derive(Default)]
pub struct Findings {
    lu: Option<Pivoting>,
    cholesky: Option<Statuses>,
    pub norms: Vec<f64>,
}

impl Findings {
    /// The pivots and the statuses.
    pub fn download(&self) -> Result<(Vec<i32>, Vec<Status>)> {
        match (&self.lu, &self.cholesky) {
            (Some(lu), _) => Ok((lu.pivots.to_vec()?, lu.read_statuses()?)),
            (_, Some(statuses)) => Ok((Vec::new(), cholesky::read_statuses(statuses)?)),
            _ => Ok(Default::default()),
        }
    }
}

/// A run's inputs and results, on the host.
pub struct Evidence<'a> {
    pub operands: &'a [Operand],
    /// Those operands that are written.
    pub outputs: &'a [Download<'a>],
    pub pivots: &'a [i32],
    pub norms: &'a [f64],
}
