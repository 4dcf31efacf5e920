//! BLAS: each routine checks its arguments, normalises its views and calls a kernel family.

mod compact;
mod elementwise;
mod norm;
mod product;
mod rank_update;
mod reduction;
mod rotation;
mod structured_product;
mod triangular_inverse;
mod triangular_solve;

pub(crate) use compact::{act_in_place, multiply_band, update_band};
pub use compact::{gbmv, hbmv, hpmv, hpr, hpr2, sbmv, spmv, spr, spr2, tbmv, tbsv, tpmv, tpsv};
pub(crate) use elementwise::map;
pub use elementwise::{axpy, hadamard, omatcopy, rot, rotm, scal, swap};
pub use norm::Norm;
pub(crate) use norm::{column_lengths, column_norms, norms};
pub(crate) use product::multiply;
pub use product::{gemm, gemmt, gemv};
pub(crate) use rank_update::RankUpdate;
pub use rank_update::{ger, her, her2, her2k, herk, syr, syr2, syr2k, syrk};
pub(crate) use reduction::{Reduction, real_column_dots};
pub use reduction::{asum, dot, iamax, iamin, imax, imin, nrm2, sum};
pub use rotation::{ModifiedRotation, Rotation, rotg, rotmg};
pub(crate) use structured_product::{Mirrored, StructuredProduct, multiply_triangular};
pub use structured_product::{hemm, hemv, symm, symv, trmm, trmv};
pub(crate) use triangular_inverse::invert_triangle;
pub use triangular_inverse::{invert_triangular, invert_unit_triangular};
pub(crate) use triangular_solve::{Trsm, solve_traced, solve_triangular};
pub use triangular_solve::{trsm, trsv};

use crate::base::{Error, Result, c64};
use crate::kernels;
use crate::kernels::elementwise::map::{Mapping, Operation};
use crate::trace::{Call, note_on_vectors};
use crate::view::View;

/// to = α·from
pub(crate) fn copy(alpha: c64, from: View, to: View) -> Result<()> {
    let paired = from.paired_with(&to)?;
    if (from.rows(), from.cols()) != (to.rows(), to.cols()) {
        return Err(Error::shape(format!("the source is {from} and the target is {to}")));
    }
    if to.count() == 1 && to.rows().min(to.cols()) == 1 {
        // A vector is copied by the kernel of level 1, to which the source's stride matters.
        let is_aligned = || Mapping::new(Operation::Scale(alpha), paired, to).is_aligned();
        note_on_vectors("axpy", &to, [to.layout.elements(), 1], is_aligned);
    } else {
        Call { routine: "lacpy", shape: &[to.rows(), to.cols()], inputs: &[from], output: to }
            .note(String::new);
    }
    kernels::elementwise::copy::run(alpha, paired, to)
}
