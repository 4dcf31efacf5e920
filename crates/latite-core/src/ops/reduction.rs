//! The two-sided reductions to Hessenberg, tridiagonal and bidiagonal form, and their transforms.

use super::prelude::*;
use super::qr::{applying, applying_workload, factoring, forming_workload, require_columns};
use crate::kernels::elementwise::assemble::{Assembly, Fill};
use crate::kernels::elementwise::copy;
use crate::kernels::latrd::Form;
use crate::linalg::spectral::two_sided::{Reduced, Reflections};

pub(super) const NAMED: &[Named] = &[
    ("hessenberg_factor", |_| Box::new(OutOfPlace(HESSENBERG))),
    ("hessenberg", |_| Box::new(HessenbergForm { has_q: false })),
    ("hessenberg_q", |_| Box::new(HessenbergForm { has_q: true })),
];

const HESSENBERG: Reduction =
    Reduction { form: Form::Hessenberg, triangle: Triangle::Lower, pads_taus: false };

/// The length of the diagonal that lies beside the main one.
const BESIDE: Dim = Dim::Derived(|[m, n, ..]| m.min(n).saturating_sub(1));

/// Fails if the steps of a reduction could not be numbered.
pub(super) fn require_reducible([m, n, ..]: Extents) -> Result<()> {
    let too_large =
        |_| Error::shape(format!("the matrix is {m}×{n}, and a step's number has 31 bits"));
    i32::try_from(m.min(n)).map(drop).map_err(too_large)
}

/// The transforms of A = Q·B·Pᴴ. In a similarity they are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The transform on the left.
    Q,
    /// The transform on the right.
    P,
}

/// Reduces A in its own memory, as LAPACK stores it: `gehrd`, `sytrd` and `gebrd`.
///
/// The operands are A, the taus of Q, for the bidiagonal form those of P, the real diagonal and the one
/// beside it unless the form is Hessenberg's, and `info`. All outputs are optional.
#[derive(Clone, Copy, Debug)]
pub struct Reduction {
    /// The form that A is reduced to.
    pub form: Form,
    /// The triangle that holds a Hermitian matrix. The other forms ignore it.
    pub triangle: Triangle,
    /// Whether both sides of a bidiagonal form have min(m, n) taus, as in LAPACK. One of them has a
    /// reflector less, and then ends with a zero.
    pub pads_taus: bool,
}

impl Reduction {
    fn matrix(self, access: Access, name: &'static str) -> Slot {
        let slot = Slot::new(access, name, [M, if self.form == Form::Bidiagonal { N } else { M }]);
        if self.form == Form::Tridiagonal { slot.part(Part::Triangle(self.triangle)) } else { slot }
    }

    fn taus(self, access: Access, side: Side) -> Slot {
        let length = match (self.form, side) {
            (Form::Hessenberg | Form::Tridiagonal, _) => BESIDE,
            _ if self.pads_taus => Dim::MIN,
            (_, Side::Q) => Dim::Derived(|[m, n, ..]| if m < n { m.saturating_sub(1) } else { n }),
            (_, Side::P) => Dim::Derived(|[m, n, ..]| if m < n { m } else { n.saturating_sub(1) }),
        };
        Slot::new(access, "the taus", [length, Dim::ONE]).of_first()
    }
}

impl FromSource for Reduction {}

impl Op for Reduction {
    fn signature(&self) -> Signature {
        let diagonal = |name, length| {
            let slot = Slot::output(name, [length, Dim::ONE]).real().of_first();
            slot.optional().only_if(self.form != Form::Hessenberg)
        };
        let slots = [
            self.matrix(Access::Update, "A"),
            self.taus(Access::Output, Side::Q).optional(),
            self.taus(Access::Output, Side::P).optional().only_if(self.form == Form::Bidiagonal),
            diagonal("the diagonal", Dim::MIN),
            diagonal("the off-diagonal", BESIDE),
            Slot::info(Failure::Spectral),
        ];
        Signature::lapack(self.form.routine(), slots)
    }

    fn multiply_adds(&self, [m, n, ..]: [f64; 4]) -> f64 {
        match self.form {
            Form::Hessenberg => 5.0 * m.powi(3) / 3.0,
            Form::Tridiagonal => 2.0 * m.powi(3) / 3.0,
            Form::Bidiagonal => 2.0 * factoring(m, n),
        }
    }

    fn check(&self, extents: Extents) -> Result<()> {
        require_reducible(extents)
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        let is_upper = self.form == Form::Tridiagonal && self.triangle == Triangle::Upper;
        Some(Workload::in_place(self.form.routine(), &call.views[0]).flag("upper", is_upper))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, q_taus, p_taus, diagonal, beside, info] = call.operands();
        let reduced = Reduced::new(self.form, a, self.triangle)?;
        for (taus, side) in [q_taus, p_taus].map(given).into_iter().zip(reduced.transforms(a)) {
            let Some((taus, spare)) = taus.map(|taus| taus.split_at_row(side.taus.rows())) else {
                continue;
            };
            blas::copy(side.taus_as_stored(), taus)?;
            copy::run(c64::ZERO, spare, spare)?;
        }
        for (to, is_beside) in [(diagonal, false), (beside, true)] {
            if_given(to, |to| blas::copy(reduced.diagonal(a, is_beside), to))?;
        }
        if_given(info, |info| reduced.reduction.scales.write_statuses(info))
    }
}

/// What is done with a transform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// X is overwritten with the transform's first columns, and may be the factors.
    Form,
    /// X is square, and is overwritten with the whole transform.
    FormAll,
    /// X is multiplied by this transposition of it.
    Apply(Transposition),
}

/// Forms or applies the Q or the P of a reduction: `orgtr`, `ormtr` and their kin. The operands are
/// the factors, that side's taus and X.
#[derive(Clone, Copy, Debug)]
pub struct Transform {
    /// The reduction that left the factors.
    pub of: Reduction,
    /// The transform.
    pub side: Side,
    /// What is done with it.
    pub purpose: Use,
}

impl Transform {
    fn order(self) -> Dim {
        if self.of.form == Form::Bidiagonal && self.side == Side::P { N } else { M }
    }

    fn act(self, reflections: Reflections, x: View) -> Result<()> {
        let reflectors = reflections.reflectors();
        let moved = x.split_at_row(x.rows() - reflectors.factors.rows()).1;
        let Use::Apply(transposition) = self.purpose else {
            let formed = moved.col_range(0..moved.rows().min(x.cols()));
            workload::note(&formed, || Some(forming_workload(formed)));
            return reflections.form(x);
        };
        let is_adjoint = transposition.is_adjoint();
        workload::note(&moved, || Some(applying_workload(reflectors, is_adjoint, moved)));
        reflections.multiply(is_adjoint, x)
    }
}

impl Op for Transform {
    fn signature(&self) -> Signature {
        let order = self.order();
        let x = match self.purpose {
            Use::Form => Slot::output("Q", [order, K]),
            Use::FormAll => Slot::output("Q", [order, order]),
            Use::Apply(own) => Slot::update("X", [order, K]).oriented(own.of_operand()),
        };
        let names = [["orghr", "ormhr"], ["orgtr", "ormtr"], ["orgbr", "ormbr"]];
        let name = names[self.of.form as usize][usize::from(x.access == Access::Update)];
        let factors = self.of.matrix(Access::Input, "the factors");
        Signature::lapack(name, [factors, self.of.taus(Access::Input, self.side), x])
    }

    fn multiply_adds(&self, [m, n, k, _]: [f64; 4]) -> f64 {
        let order = if self.order() == N { n } else { m };
        match self.purpose {
            Use::Form => factoring(order, k),
            Use::FormAll => factoring(order, order),
            Use::Apply(_) => applying(m.min(n), [order, k]),
        }
    }

    fn check(&self, extents @ [m, n, k, _]: Extents) -> Result<()> {
        if self.purpose == Use::Form {
            require_columns(if self.order() == N { n } else { m }, k)?;
        }
        require_reducible(extents)
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [factors, taus, x] = call.operands();
        let act = |factors: View| {
            let reduced = Reduced::unset(self.of.form, factors, self.of.triangle)?;
            let reflections = reduced.transforms(factors)[self.side as usize];
            blas::copy(taus.row_range(0..reflections.taus.rows()), reflections.taus_as_stored())?;
            self.act(reflections, x)
        };
        if matches!(self.purpose, Use::Apply(_)) { act(factors) } else { apart(factors, x, act) }
    }
}

/// Copies H out of the factors of a Hessenberg reduction, with its zeros. The operands are those and H.
#[derive(Clone, Copy)]
pub struct HessenbergPart;

impl Op for HessenbergPart {
    fn signature(&self) -> Signature {
        Signature::lapack("triu", [Slot::input("the factors", [M, M]), Slot::output("H", [M, M])])
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [factors, h] = call.operands();
        blas::copy(factors, h)?;
        let (_, lower) = h.split_at_row(h.rows().min(1));
        Assembly::new([Fill::Zero, Fill::Keep, Fill::Keep], lower, lower).run()
    }
}

/// A = Q·H·Qᴴ, with both formed. The operands are A, H, any Q, and `info`.
struct HessenbergForm {
    has_q: bool,
}

impl Op for HessenbergForm {
    fn signature(&self) -> Signature {
        let (a, q) =
            (Slot::input("A", [M, M]).unshared(), Slot::output("Q", [M, M]).only_if(self.has_q));
        Signature::lapack("gehrd", [a, Slot::output("H", [M, M]), q, Slot::info(Failure::Spectral)])
    }

    fn multiply_adds(&self, [m, ..]: [f64; 4]) -> f64 {
        m.powi(3) * if self.has_q { 7.0 / 3.0 } else { 5.0 / 3.0 }
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, h, q, info] = call.operands();
        let room = [Scratch::for_copy_of(&a)?, Scratch::like(&a, a.rows().saturating_sub(1), 1)?];
        let [factors, taus] = room.each_ref().map(Scratch::view);
        blas::copy(a, factors)?;
        step(&HESSENBERG, [Some(factors), Some(taus), None, None, None, given(info)])?;
        if_given(q, |q| {
            step(
                &Transform { of: HESSENBERG, side: Side::Q, purpose: Use::FormAll },
                [factors, taus, q],
            )
        })?;
        step(&HessenbergPart, [factors, h])
    }
}
