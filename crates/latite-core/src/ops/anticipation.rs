//! Lets a call's first run also compile the kernels of the call that is known to follow it.

use super::adaptors::forward;
use super::cholesky::Potrf;
use super::eigen::Syevd;
use super::prelude::*;
use crate::linalg::spectral::eigen::Generalized;

/// `before_eigh` and `before_eigvalsh` say that the factor is for that generalized problem.
pub(super) const NAMED: &[Named] = &[("cholesky", |options| {
    let (triangle, has_vectors) = (options.triangle(), options.flag("before_eigh"));
    let next = Syevd { triangle, generalized: Some((Generalized::AxBx, triangle)), has_vectors };
    match (OutOfPlace(Potrf(triangle)), has_vectors || options.flag("before_eigvalsh")) {
        (op, true) => Box::new(BeforeSyevd(op, next)),
        (op, false) => Box::new(op),
    }
})];

/// A Cholesky factorization whose dry run goes on to an eigenproblem, with B in the place of A.
struct BeforeSyevd(OutOfPlace<Potrf>, Syevd);

impl Op for BeforeSyevd {
    forward!(all but run);

    fn run(&self, call: &Call) -> Result<()> {
        self.0.run(call)?;
        let [b, l, info] = call.operands();
        if !b.device.planner().is_dry_run() {
            return Ok(());
        }
        let stored = self.1.triangle.to_lower().of(l);
        let (values, vectors) =
            (Scratch::like(&b.real_parts(), b.rows(), 1)?, Scratch::in_order_of(&stored)?);
        let vectors = vectors.view().col_range(0..if self.1.has_vectors { b.cols() } else { 0 });
        self.1.run(&Call { views: &[b, l, values.view(), vectors, info], ..*call })
    }
}
