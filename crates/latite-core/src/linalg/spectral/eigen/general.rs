//! The eigenproblem and the Schur form of a general matrix, as in LAPACK's `geevx`, `gees` and `trsen`.
//!
//! `cpu` takes each matrix through all steps on one thread, in double precision. A GPU has kernels.

use super::problem::{Eigenproblem, SchurForms};
use super::{device, host};
use crate::kernels::schur::Balancing;
use crate::kernels::schur::trsen::Reorder;
use crate::linalg::common::*;

/// Fills the values, and the right and the left vectors unless those have no columns.
pub fn decompose_general(problem: Eigenproblem, vectors: [View; 2], balances: bool) -> Result<()> {
    let balancing = if balances { Balancing::PermuteAndScale } else { Balancing::None };
    match problem.a {
        a if a.is_empty() => problem.succeed(),
        a if a.device.is_host() => {
            host::decompose(problem, balancing, host::Outputs::Vectors(vectors))
        }
        _ => device::decompose(problem, balancing, vectors),
    }
}

impl<'a> SchurForms<'a> {
    /// With `is_complex`, a real matrix's T and Z are complex too, so that T is triangular.
    pub fn of(problem: Eigenproblem<'a>, is_complex: bool) -> Result<Self> {
        Self::after(Balancing::Permute, problem, is_complex)
    }

    /// Each eigenvalue stays in the diagonal block of A that it belongs to.
    pub fn unpermuted(problem: Eigenproblem<'a>) -> Result<Self> {
        Self::after(Balancing::None, problem, false)
    }

    fn after(balancing: Balancing, problem: Eigenproblem<'a>, is_complex: bool) -> Result<Self> {
        let Eigenproblem { a, .. } = problem;
        if !a.is_empty() && !a.device.is_host() {
            return device::schur_forms(problem, balancing, is_complex);
        }
        let forms =
            Self::unset(&if is_complex { View { scalar: a.scalar.complex(), ..a } } else { a })?;
        match a.is_empty() {
            true => problem.succeed()?,
            false => host::decompose(problem, balancing, host::Outputs::Form(forms.views()))?,
        }
        Ok(forms)
    }
}

/// Moves the selected eigenvalues to the top of each form.
pub fn reorder(task: Reorder) -> Result<()> {
    match task.form[0] {
        t if t.count() == 0 => Ok(()),
        t if t.device.is_host() => host::reorder(task),
        _ if task.offer()? => Ok(()),
        _ => device::reorder_by_windows(task),
    }
}
