//! The inverse of a triangle, in place.

use super::{Trsm, solve_triangular};
use crate::base::{Result, Scalar, c64, during};
use crate::kernels::elementwise::assemble::{Assembly, Fill};
use crate::kernels::host;
use crate::kernels::small::on_chip::{Job, Task};
use crate::linalg::recursion::{Algorithm, Leaf};
use crate::matrix::TriangularMut;
use crate::trace::Call;
use crate::view::{Scratch, Triangle, TriangularView};

/// Overwrites a triangle with that of its inverse, for each matrix of a batch.
///
/// A zero on the diagonal gives infinities and NaNs, in that matrix alone.
///
/// ```
/// use latite::{Device, Mat, invert_triangular};
///
/// let device = Device::best()?;
/// let mut a = Mat::from_slice(&device, 2, 2, &[2.0f32, 8.0, 0.0, 4.0])?;
/// invert_triangular(a.view_mut().lower())?;
/// assert_eq!(a.to_vec()?, [0.5, -1.0, 0.0, 0.25]);
/// # Ok::<(), latite::Error>(())
/// ```
#[doc(alias = "trtri")]
pub fn invert_triangular<T: Scalar>(a: TriangularMut<T>) -> Result<()> {
    during("invert_triangular", || invert_triangle(a.inner))
}

/// Like [`invert_triangular`], with a diagonal of ones that is neither read nor written.
pub fn invert_unit_triangular<T: Scalar>(a: TriangularMut<T>) -> Result<()> {
    during("invert_unit_triangular", || invert_triangle(a.inner.unit_diagonal()))
}

pub(crate) fn invert_triangle(a: TriangularView) -> Result<()> {
    a.view.scalar.require_full()?;
    a.view.require_square()?;
    Call { routine: "trtri", shape: &[a.view.rows()], inputs: &[], output: a.view }
        .note_triangular(c64::ONE, a);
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
        solve_triangular(c64::ONE, l, inverse.view())?;
        let diagonal = if l.has_unit_diagonal { Fill::Keep } else { Fill::Copy };
        return Assembly::new([Fill::Copy, diagonal, Fill::Keep], inverse.view(), l.view).run();
    }
    // [L11    ]⁻¹   [       L11⁻¹           ]
    // [L21 L22]   = [−L22⁻¹·L21·L11⁻¹  L22⁻¹]
    let [[l11, _], [l21, l22]] = l.view.quarters(leaf.split(order));
    let [l11, l22] = [l11, l22].map(|view| TriangularView { view, ..l });
    solve_triangular(-c64::ONE, l11.transpose(), l21.transpose())?;
    solve_triangular(c64::ONE, l22, l21)?;
    [l11, l22]
        .into_iter()
        .try_for_each(|l| if offer(l)? { Ok(()) } else { invert_off_chip(leaf, l) })
}
