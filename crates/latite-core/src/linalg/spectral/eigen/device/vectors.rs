//! The eigenvectors of general matrices on a GPU.

use super::{Eigenproblem, decomposition, run};
use crate::kernels::schur::gees::Decomposition;
use crate::kernels::schur::{Balancing, Forms};
use crate::kernels::trevc::{Unscaled, Vectors};
use crate::linalg::common::*;

/// Fills the values, and the right and the left vectors unless those have no columns. None may overwrite A.
pub fn find(problem: Eigenproblem, balancing: Balancing, outputs: [View; 2]) -> Result<()> {
    let Eigenproblem { a, values, statuses } = problem;
    let forms = Forms::unset(&a, true)?;
    let has_waited =
        run(Decomposition { is_for_vectors: true, ..decomposition(problem, balancing, &forms) })?;
    let forms = forms.into_complex(true, None)?;

    let room = forms.t.retyped(a.scalar.complex())?;
    let wanted = outputs.into_iter().zip([false, true]).filter(|(x, _)| x.cols() > 0);
    let sides =
        Vec::from_iter(wanted.map(|(x, is_left)| Vectors { is_left, a, values, forms: &forms, x }));
    for side in &sides {
        side.substitute(room.view())?;
        Product::assigning(forms.z.view(), room.view(), side.x).run()?;
        side.unbalance()?;
    }

    // A call that must not wait cannot ask. Its further kernels skip the matrices that are sound.
    if balancing == Balancing::PermuteAndScale && (!has_waited || forms.doubts()?.contains(&true)) {
        let (second, own_values) = (Forms::unset(&a, true)?, Scratch::like(&values, a.rows(), 1)?);
        let retry =
            Eigenproblem { a, values: own_values.view(), statuses: statuses.col_range(0..0) };
        let retry = decomposition(retry, Balancing::Permute, &second);
        run(Decomposition { is_for_vectors: true, earlier: Some(&forms), ..retry })?;
        let second = second.into_complex(true, Some(&forms))?;
        let unscaled =
            Unscaled { forms: &second, values: own_values.view(), room: room.view(), statuses };
        for is_last_resort in [false, true] {
            sides.iter().try_for_each(|side| side.refine(unscaled, is_last_resort))?;
        }
    }
    Ok(())
}
