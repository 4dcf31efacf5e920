//! QR, and LQ, QL and RQ, which are QR of the adjoint, of the matrix read backwards, and of both.

use super::info;
use super::prelude::*;
use crate::linalg::lu::room_to_factor;
use crate::linalg::qr::{self, Qr};

pub(super) const NAMED: &[Named] = &[
    ("qr_factor", |_| Box::new(OutOfPlace(Geqrf { kind: QrKind::Qr, allows_singular: true }))),
    ("qr", |options| {
        let q = if options.flag("complete") { Vectors::Full } else { Vectors::Thin };
        Box::new(QAndR(if options.flag("r_only") { Vectors::None } else { q }))
    }),
    ("qr_q", |_| Box::new(Orgqr { kind: QrKind::Qr, is_thin: true })),
    ("qr_multiply", |options| {
        Box::new(OutOfPlace(Ormqr { kind: QrKind::Qr, transposition: options.transposition() }))
    }),
];

/// Which of the four orthogonal factorizations the factors are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QrKind {
    /// A = Q·R.
    Qr,
    /// A = L·Q.
    Lq,
    /// A = Q·L.
    Ql,
    /// A = R·Q.
    Rq,
}

impl QrKind {
    fn is_adjoint(self) -> bool {
        matches!(self, Self::Lq | Self::Rq)
    }

    /// Whether the factorization runs from the last element to the first.
    pub fn is_reversed(self) -> bool {
        matches!(self, Self::Ql | Self::Rq)
    }

    /// How to read the factors so that they are those of QR.
    pub fn orientation(self) -> Orientation {
        Orientation::ADJOINT
            .only_if(self.is_adjoint())
            .then(Orientation::REVERSE.only_if(self.is_reversed()))
    }

    /// How to read the taus, and what Q multiplies.
    pub fn of_rows(self) -> Orientation {
        Orientation::REVERSE_ROWS.only_if(self.is_reversed())
    }

    fn factors(self) -> Slot {
        Slot::input("the factors", [M, N]).oriented(self.orientation())
    }

    /// The signature of a routine that takes the factors, k taus and `other`, and has a name for each kind.
    fn with_reflectors(self, names: [&'static str; 4], other: Slot) -> Signature {
        Signature::lapack(
            names[self as usize],
            [self.factors(), self.taus(Access::Input, K), other],
        )
    }

    pub(super) fn taus(self, access: Access, length: Dim) -> Slot {
        let taus = Slot::new(access, "the taus", [length, Dim::ONE]);
        taus.of_first().oriented(self.of_rows()).packed()
    }
}

/// The work of factoring an m × n matrix, or of forming as much of Q.
pub(super) fn factoring(m: f64, n: f64) -> f64 {
    let (short, long) = (m.min(n), m.max(n));
    short * short * (long - short / 3.0)
}

/// The work of applying so many reflectors to a matrix.
pub(super) fn applying(reflectors: f64, [rows, cols]: [f64; 2]) -> f64 {
    (2.0 * rows - reflectors) * reflectors * cols
}

/// Fails unless the factors hold the k reflectors that there are taus for.
fn require_reflectors([m, n, k, _]: Extents) -> Result<()> {
    if k > m.min(n) {
        return Err(Error::shape(format!("there are {k} taus, and the factors have {}", m.min(n))));
    }
    Ok(())
}

/// Fails unless a square Q of this order has so many columns.
pub(super) fn require_columns(order: usize, wanted: usize) -> Result<()> {
    if wanted > order {
        let message = format!("Q is square, so it has no {wanted} vectors of length {order}");
        return Err(Error::shape(message));
    }
    Ok(())
}

pub(super) fn applying_workload(qr: Qr, is_adjoint: bool, x: View) -> Workload {
    // A lone column says nothing of the layout, and the reflectors do.
    let output =
        if x.cols() == 1 { qr.factors.col_range(0..qr.taus.rows()).paired_with(&x) } else { x };
    let workload = Workload::new("ormqr", &[x.rows(), qr.taus.rows()], &x).stored_like(&[], output);
    workload.with("rhs", x.cols()).flag("trans=c", is_adjoint)
}

pub(super) fn forming_workload(q: View) -> Workload {
    Workload::new("orgqr", &q.shape(), &q).stored_like(&[], q)
}

/// Overwrites A with a triangle and the vectors of Q's reflectors. The operands are A, the taus and `info`.
#[derive(Clone, Copy)]
pub struct Geqrf {
    /// The factorization. A status counts the columns of its [orientation](QrKind::orientation).
    pub kind: QrKind,
    /// Whether a zero on the triangle's diagonal is no failure. The factors are right either way.
    pub allows_singular: bool,
}

impl Geqrf {
    fn factor(self, source: Option<View>, call: &Call) -> Result<()> {
        let [factors, taus, info] = call.operands();
        let qr = Qr { factors, taus };
        source.map_or_else(|| qr.factor(info), |source| qr.factor_copy(source, info))?;
        info::scan_spare_columns(factors, info)?;
        if self.allows_singular { info::allow_singular(factors, info) } else { Ok(()) }
    }
}

impl FromSource for Geqrf {
    fn run_from(&self, source: View, _: View, call: &Call) -> Result<()> {
        self.factor(Some(source), call)
    }
}

impl Op for Geqrf {
    fn signature(&self) -> Signature {
        let slots = [
            Slot::update("A", [M, N]).oriented(self.kind.orientation()).of_first(),
            self.kind.taus(Access::Output, Dim::MIN),
            Slot::info(Failure::Singular).or_scratch(),
        ];
        let name = ["geqrf", "gelqf", "geqlf", "gerqf"][self.kind as usize];
        Signature::lapack(name, slots).diagnosed_in(Part::Whole)
    }

    fn multiply_adds(&self, [m, n, ..]: [f64; 4]) -> f64 {
        factoring(m, n)
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        Some(Workload::in_place("geqrf", &call.views[0]))
    }

    fn run(&self, call: &Call) -> Result<()> {
        self.factor(None, call)
    }
}

/// Forms the first vectors of Q, from a reflector for each tau. The operands are the factors, the taus
/// and Q, which may be the factors.
#[derive(Clone, Copy)]
pub struct Orgqr {
    /// The factorization.
    pub kind: QrKind,
    /// Whether Q has the min(m, n) vectors that multiply the triangle, and not any number of its own.
    pub is_thin: bool,
}

impl Op for Orgqr {
    fn signature(&self) -> Signature {
        let q = Slot::output("Q", [M, if self.is_thin { Dim::MIN } else { L }]);
        let q = q.oriented(self.kind.orientation());
        self.kind.with_reflectors(["orgqr", "orglq", "orgql", "orgrq"], q)
    }

    fn multiply_adds(&self, [m, n, _, l]: [f64; 4]) -> f64 {
        factoring(m, if self.is_thin { m.min(n) } else { l })
    }

    fn check(&self, extents @ [m, .., l]: Extents) -> Result<()> {
        require_reflectors(extents).and_then(|()| require_columns(m, l))
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        Some(forming_workload(call.views[2]))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [factors, taus, q] = call.operands();
        apart(factors, q, |factors| Qr { factors, taus }.form_q(q))
    }
}

/// X = Q·X, with a reflector for each tau. The operands are the factors, the taus and X.
#[derive(Clone, Copy)]
pub struct Ormqr {
    /// The factorization.
    pub kind: QrKind,
    /// What is taken of Q.
    pub transposition: Transposition,
}

impl Ormqr {
    fn is_adjoint(&self) -> bool {
        self.transposition.is_adjoint() != self.kind.is_adjoint()
    }
}

impl FromSource for Ormqr {}

impl Op for Ormqr {
    fn signature(&self) -> Signature {
        let x = Slot::update("X", [M, L])
            .oriented(self.transposition.of_operand().then(self.kind.of_rows()));
        self.kind.with_reflectors(["ormqr", "ormlq", "ormql", "ormrq"], x)
    }

    fn multiply_adds(&self, [m, _, k, l]: [f64; 4]) -> f64 {
        applying(k, [m, l])
    }

    fn check(&self, extents: Extents) -> Result<()> {
        require_reflectors(extents)
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        let [factors, taus, x] = call.operands();
        Some(applying_workload(Qr { factors, taus }, self.is_adjoint(), x))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [factors, taus, x] = call.operands();
        Qr { factors, taus }.multiply(self.is_adjoint(), x)
    }
}

/// Copies the triangle out of the factors, with its zeros. The operands are the factors and the triangle.
#[derive(Clone, Copy)]
pub struct QrTriangle(pub QrKind);

impl Op for QrTriangle {
    fn signature(&self) -> Signature {
        let r =
            Slot::output("the triangle", [Dim::MIN, N]).oriented(self.0.orientation()).of_first();
        Signature::lapack("triu", [self.0.factors(), r])
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [factors, r] = call.operands();
        qr::copy_upper(factors.row_range(0..r.rows()), r)
    }
}

/// A = Q·R with both factors formed. The operands are A, Q, R and `info`. Any rank will do.
#[derive(Clone, Copy)]
pub struct QAndR(pub Vectors);

impl Op for QAndR {
    fn signature(&self) -> Signature {
        let slots = [
            Slot::input("A", [M, N]),
            Slot::output("Q", self.0.shape(M)).of_first(),
            Slot::output("R", [if self.0 == Vectors::Full { M } else { Dim::MIN }, N]).of_first(),
            Slot::info(Failure::Singular),
        ];
        Signature::lapack("qr", slots)
    }

    fn multiply_adds(&self, [m, n, ..]: [f64; 4]) -> f64 {
        factoring(m, n) + factoring(m, [0.0, m.min(n), m][self.0 as usize])
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, q, r, info] = call.operands();
        let (factors, taus) = (room_to_factor(&a)?, Scratch::like(&a, a.diagonal().rows(), 1)?);
        let [factors, taus] = [factors.view(), taus.view()];
        let geqrf = OutOfPlace(Geqrf { kind: QrKind::Qr, allows_singular: true });
        step(&geqrf, [Some(a), Some(factors), Some(taus), given(info)])?;
        qr::copy_upper(factors.row_range(0..r.rows()), r)?;
        let orgqr = Orgqr { kind: QrKind::Qr, is_thin: false };
        if_given(q, |q| step(&orgqr, [factors, taus, q]))
    }
}
