//! The Schur form A = Z·T·Zᴴ, and its reordering.
//!
//! A real T has a diagonal block of order 2 for each conjugate pair, with equal elements on its diagonal.

use super::prelude::*;
use super::reduction::require_reducible;
use crate::kernels::elementwise::assemble::Assembly;
use crate::kernels::elementwise::scales::Scales;
use crate::kernels::gemm::Product;
use crate::kernels::schur::trsen::{Region, Reorder, Selection};
use crate::linalg::qr::copy_upper;
use crate::linalg::spectral::eigen::{self, Eigenproblem, SchurForms};

pub(super) const NAMED: &[Named] = &[
    ("schur", |options| {
        let sort = options.number("sort").and_then(|number| Region::of_number(number as usize));
        Box::new(Gees { is_complex: options.flag("complex"), sort })
    }),
    ("schur_reorder", |_| Box::new(Trsen)),
];

const T: Slot = Slot::output("T", [M, M]);
const Z: Slot = Slot::output("Z", [M, M]);
const VALUES: Slot = Slot::output("the values", [M, Dim::ONE]).complex().or_scratch();
const COUNTS: Slot = Slot::output("the counts", [Dim::ONE; 2]).integer().or_scratch();
const INFO: Slot = Slot::info(Failure::Spectral).or_scratch();

fn store(forms: &SchurForms, outputs: [View; 2]) -> Result<()> {
    forms
        .views()
        .into_iter()
        .zip(outputs)
        .try_for_each(|(from, to)| if_given(to, |to| blas::copy(from, to)))
}

/// Copies what is on and above this subdiagonal, and clears the rest without reading it.
fn copy_hessenberg(from: View, subdiagonal: usize, to: View) -> Result<()> {
    let [from, to] = [from, to].map(|view| view.split_at_row(subdiagonal.min(view.rows())));
    blas::copy(from.0, to.0)?;
    copy_upper(from.1, to.1)
}

/// The Schur form of a square matrix, which is permuted first but not scaled.
///
/// The operands are A, T, which may overwrite it, and the optional Z, values, counts of the values in
/// the region, and `info`. A large matrix waits, since the host solves its windows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gees {
    /// Whether T and Z are complex even if A is real, so that T is triangular.
    pub is_complex: bool,
    /// The region whose eigenvalues come first, if any.
    pub sort: Option<Region>,
}

impl Op for Gees {
    fn signature(&self) -> Signature {
        let [t, z] =
            [T, Z.optional()].map(|slot| if self.is_complex { slot.complex() } else { slot });
        let (a, counts) =
            (Slot::input("A", [M, M]).unshared(), COUNTS.only_if(self.sort.is_some()));
        Signature::lapack("gees", [a, t, z, VALUES, counts, INFO])
    }

    fn multiply_adds(&self, [m, ..]: [f64; 4]) -> f64 {
        12.5 * m.powi(3)
    }

    fn check(&self, extents: Extents) -> Result<()> {
        require_reducible(extents)
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        Some(
            Workload::on("gees", &call.views[0])
                .flag("complex", self.is_complex)
                .flag("sorted", self.sort.is_some()),
        )
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, t, z, values, counts, statuses] = call.operands();
        let forms = SchurForms::of(Eigenproblem { a, values, statuses }, self.is_complex)?;
        if let Some(selection) = self.sort.map(Selection::In) {
            eigen::reorder(Reorder { form: forms.views(), selection, values, counts, statuses })?;
        }
        store(&forms, [t, z])
    }
}

/// What [`Hseqr`] does with its Z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SchurVectors {
    /// There is none.
    None,
    /// It becomes the Schur vectors of H.
    Formed,
    /// It is multiplied by them.
    Updated,
}

/// The QR iteration on a Hessenberg matrix, below whose subdiagonal nothing is read. The operands are
/// H, any Z, the values and `info`. A large matrix waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hseqr {
    /// Whether H is overwritten with its Schur form.
    pub has_form: bool,
    /// What becomes of Z.
    pub vectors: SchurVectors,
    /// The first and the end of the rows and columns outside which H is triangular already. Only their
    /// values are written.
    pub active: [usize; 2],
}

impl Op for Hseqr {
    fn signature(&self) -> Signature {
        let z = if self.vectors == SchurVectors::Updated { Slot::update("Z", [M, M]) } else { Z };
        let z = z.only_if(self.vectors != SchurVectors::None);
        Signature::lapack("hseqr", [Slot::update("H", [M, M]), z, VALUES, INFO])
    }

    fn multiply_adds(&self, [m, ..]: [f64; 4]) -> f64 {
        m.powi(3) * if self.has_form { 10.0 } else { 3.5 }
    }

    fn check(&self, extents @ [m, ..]: Extents) -> Result<()> {
        let [first, end] = self.active;
        if first > end || end > m {
            return Err(Error::shape(format!("rows {first} to {end} are active, of {m}")));
        }
        require_reducible(extents)
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [h, z, values, statuses] = call.operands();
        let active = self.active[0]..self.active[1];
        let block = h.block(active.clone(), active.clone());
        let room = Scratch::for_copy_of(&block)?;
        let problem =
            Eigenproblem { a: room.view(), values: values.row_range(active.clone()), statuses };
        copy_hessenberg(block, 1, problem.a)?;
        if !self.has_form && self.vectors == SchurVectors::None {
            return eigen::decompose_general(problem, [values.col_range(0..0); 2], false);
        }
        let forms = SchurForms::unpermuted(problem)?;
        let [t, q] = forms.views();
        let turn = |x: View| {
            let old = Scratch::in_order_of(&x)?;
            blas::copy(x, old.view())?;
            Product::assigning(old.view(), q, x).run()
        };
        blas::copy(t, block)?;
        turn(h.block(0..active.start, active.clone()))?;
        turn(h.block(active.clone(), active.end..h.cols()).adjoint())?;
        match self.vectors {
            SchurVectors::None => Ok(()),
            SchurVectors::Formed => {
                Assembly::identity(z).run()?;
                blas::copy(q, z.block(active.clone(), active))
            }
            SchurVectors::Updated => turn(z.col_range(active)),
        }
    }
}

/// Moves the marked eigenvalues of a Schur form to its top, and keeps their order.
///
/// The operands are T, Z, a column of integers that are not zero at those values, the new T and Z,
/// which may overwrite the old, and the optional values, counts of the marked ones, and `info`. A real
/// form's conjugate pair is marked if either value is. A large matrix waits.
#[derive(Clone, Copy)]
pub struct Trsen;

impl Op for Trsen {
    fn signature(&self) -> Signature {
        let [old_t, old_z] =
            ["the given T", "the given Z"].map(|name| Slot::input(name, [M, M]).of_first());
        let marks = Slot::input("the marks", [M, Dim::ONE]).integer().of_first();
        Signature::lapack("trsen", [old_t, old_z, marks, T, Z, VALUES, COUNTS, INFO])
    }

    fn multiply_adds(&self, [m, ..]: [f64; 4]) -> f64 {
        m.powi(3)
    }

    fn check(&self, extents: Extents) -> Result<()> {
        require_reducible(extents)
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [old_t, old_z, marks, t, z, values, counts, statuses] = call.operands();
        let forms = SchurForms::unset(&old_t)?;
        let form @ [work, _] = forms.views();
        copy_hessenberg(old_t, usize::from(!work.scalar.is_complex()), work)?;
        blas::copy(old_z, form[1])?;
        Scales::of(work, false)?.write_statuses(statuses)?;
        let selection = Selection::Marked(marks);
        eigen::reorder(Reorder { form, selection, values, counts, statuses })?;
        store(&forms, [t, z])
    }
}
