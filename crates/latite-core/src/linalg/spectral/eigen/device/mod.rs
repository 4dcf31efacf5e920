//! General eigenproblems on a GPU.
//!
//! A team of threads takes each small matrix to its Schur form, and such a call never waits. A large
//! matrix is reduced by panels and swept by chains of bulges, while the host solves its small windows.
//! Either way the eigenvectors are those of the complex Schur form.

mod large;
mod vectors;

use super::problem::{Eigenproblem, SchurForms};
use crate::kernels::schur::gees::{Decomposition, Stage};
use crate::kernels::schur::{Balancing, Forms};
use crate::linalg::common::*;
pub use large::reorder_by_windows;

/// A batch is taken in chunks whose complex matrices have at most this many bytes, or this share of
/// the device's memory. The vectors take up to six such arrays.
const CHUNK_BYTES: u64 = 256 << 20;
const CHUNKS_IN_MEMORY: u64 = 64;

/// Fills the values, and the right and the left vectors unless those have no columns.
pub fn decompose(problem: Eigenproblem, balancing: Balancing, vectors: [View; 2]) -> Result<()> {
    let (a, info) = (problem.a, problem.a.device.info());
    let bytes =
        CHUNK_BYTES.min(info.memory_bytes / CHUNKS_IN_MEMORY).min(info.largest_allocation / 2);
    let chunks = a.count().div_ceil((bytes as usize / a.work(a.scalar.complex().size())).max(1));
    pieces(0..a.count(), a.count().div_ceil(chunks)).try_for_each(|chunk| {
        let (problem, sides) =
            (problem.matrices(chunk.clone()), vectors.map(|own| own.matrices(chunk.clone())));
        match sides.iter().any(|side| side.cols() > 0) {
            true => vectors::find(problem, balancing, sides),
            false => {
                let forms = Forms::unset(&problem.a, false)?;
                run(decomposition(problem, balancing, &forms)).map(drop)
            }
        }
    })
}

pub fn schur_forms(
    problem: Eigenproblem,
    balancing: Balancing,
    is_complex: bool,
) -> Result<SchurForms> {
    let forms = Forms::unset(&problem.a, true)?;
    run(decomposition(problem, balancing, &forms))?;
    let Forms { t, z, .. } = if is_complex { forms.into_complex(false, None)? } else { forms };
    Ok(SchurForms { t, z })
}

fn decomposition<'a>(
    problem: Eigenproblem<'a>,
    balancing: Balancing,
    forms: &'a Forms,
) -> Decomposition<'a> {
    let Eigenproblem { a, values, statuses } = problem;
    Decomposition { a, balancing, is_for_vectors: false, earlier: None, forms, values, statuses }
}

/// Finds the Schur forms, and says whether that has waited for the device.
fn run(task: Decomposition) -> Result<bool> {
    if task.offer()? {
        return Ok(false);
    }
    task.run(Stage::Balance)?;
    large::iterate(task.forms, task.earlier)?;
    task.run(Stage::Store).map(|()| true)
}
