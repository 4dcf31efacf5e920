//! The inverse of a triangle, in place.

use super::triangular_solve::{Trsm, solve_triangular};
use crate::linalg::common::*;
use crate::linalg::recursion::{Algorithm, Leaf};

/// Overwrites a triangle with its inverse.
pub(crate) fn invert_triangle(a: TriangularView) -> Result<()> {
    // Inverting commutes with transposing and with conjugating.
    let l = if a.triangle == Triangle::Lower { a } else { a.transpose() };
    let l = TriangularView { view: l.view.unconjugated(), ..l };
    if l.view.is_empty() || offer(l)? {
        return Ok(());
    }
    let (leaf, work) = (Trsm::leaf(&l.view)?, l.view.rows().saturating_pow(3) / 6);
    host::in_chunks(Trsm::NAME, &l.view, work, |matrices| {
        invert_off_chip(leaf, l.matrices(matrices))
    })
}

fn offer(l: TriangularView) -> Result<bool> {
    let job = Job::on(Task::InvertTriangle, l.view, l.view);
    Job { has_unit_diagonal: l.has_unit_diagonal, ..job }.offer()
}

fn invert_off_chip(leaf: Leaf, l: TriangularView) -> Result<()> {
    let order = l.view.rows();
    if order <= leaf.leaf {
        let inverse = Scratch::like(&l.view, order, order)?;
        Assembly::identity(inverse.view()).run()?;
        l.solve(inverse.view())?;
        let diagonal = if l.has_unit_diagonal { Fill::Keep } else { Fill::Copy };
        return Assembly::new([Fill::Copy, diagonal, Fill::Keep], inverse.view(), l.view).run();
    }
    // [L11    ]⁻¹   [       L11⁻¹           ]
    // [L21 L22]   = [−L22⁻¹·L21·L11⁻¹  L22⁻¹]
    let (l11, l21, l22) = l.split_lower(leaf.split(order));
    solve_triangular(-c64::ONE, l11.transpose(), l21.transpose())?;
    l22.solve(l21)?;
    [l11, l22]
        .into_iter()
        .try_for_each(|l| if offer(l)? { Ok(()) } else { invert_off_chip(leaf, l) })
}
