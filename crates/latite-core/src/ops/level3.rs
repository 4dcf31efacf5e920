//! BLAS of level 3, and the inverse of a triangle. For the right side, transpose every operand.

use super::level1::scaled_by;
use super::prelude::*;
use crate::kernels::gemm::Product;
use crate::kernels::level2::Mirror;
use crate::view::TriangularView;

pub(super) const NAMED: &[Named] = &[
    ("matmul", |_| Box::new(Gemm { alpha: c64::ONE, beta: c64::ZERO, triangle: None })),
    ("solve_triangular", |options| {
        let a = Triangular {
            triangle: options.triangle(),
            has_unit_diagonal: options.flag("unit_diagonal"),
            transposition: options.transposition(),
        };
        Box::new(OutOfPlace(Trtrs(a)))
    }),
];

fn product_workload(a: View, b: View, beta: c64, c: View, triangle: Option<Triangle>) -> Workload {
    let routine = if triangle.is_some() { "gemmt" } else { "gemm" };
    let inputs = &[a.paired_with(&c), b.paired_with(&c)];
    (Workload::new(routine, &[c.rows(), c.cols(), a.cols()], &c))
        .transposed_like(inputs, c)
        .flag("upper", triangle == Some(Triangle::Upper))
        .flag("beta=1", beta != c64::ZERO)
}

/// C = α·A·B + β·C. The operands are A, B and C.
#[derive(Clone, Copy)]
pub struct Gemm {
    /// α.
    pub alpha: c64,
    /// β.
    pub beta: c64,
    /// For `gemmt`, the one triangle of a square C that is read and written.
    pub triangle: Option<Triangle>,
}

impl Op for Gemm {
    fn signature(&self) -> Signature {
        let (name, n, part) =
            self.triangle.map_or(("gemm", N, Part::Whole), |own| ("gemmt", M, Part::Triangle(own)));
        let c = scaled_by(self.beta, "C", [M, n]).part(part);
        Signature::blas(name, [Slot::input("A", [M, K]), Slot::input("B", [K, n]), c]).paddable()
    }

    fn multiply_adds(&self, [m, n, k, _]: [f64; 4]) -> f64 {
        m * k * if self.triangle.is_some() { (m + 1.0) / 2.0 } else { n }
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        let [a, b, c] = call.operands();
        Some(product_workload(a, b, self.beta, c, self.triangle))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let (&Self { alpha, beta, triangle }, [a, b, c]) = (self, call.operands());
        Product { alpha, a: a.paired_with(&c), b: b.paired_with(&c), beta, c, triangle }.run()
    }
}

/// C = α·A·B + β·C for a symmetric or Hermitian A: `symm` and `hemm`. The operands are A, B and C.
#[derive(Clone, Copy)]
pub struct Symm {
    /// The triangle of A that is read.
    pub triangle: Triangle,
    /// How that gives the other one.
    pub mirror: Mirror,
    /// α.
    pub alpha: c64,
    /// β.
    pub beta: c64,
}

impl Op for Symm {
    fn signature(&self) -> Signature {
        let (name, mirrored) = match self.mirror {
            Mirror::Transpose => ("symm", Orientation::TRANSPOSE),
            Mirror::Adjoint => ("hemm", Orientation::ADJOINT),
        };
        let a = Slot::input("A", [M, M]).part(Part::LOWER);
        let a = a.oriented(mirrored.only_if(self.triangle == Triangle::Upper));
        Signature::blas(name, [a, Slot::input("B", [M, N]), scaled_by(self.beta, "C", [M, N])])
            .paddable()
    }

    fn multiply_adds(&self, [m, n, ..]: [f64; 4]) -> f64 {
        m * m * n
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        let [a, b, c] = call.operands();
        let inputs = &[a, b].map(|input| input.paired_with(&c));
        let workload = Workload::new(self.signature().name, &c.shape(), &c).stored_like(inputs, c);
        Some(workload.flag("beta=1", self.beta != c64::ZERO))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let (&Self { alpha, beta, mirror, .. }, [a, b, c]) = (self, call.operands());
        let product = Product { alpha, a, b, beta, c, triangle: None };
        blas::Mirrored { is_hermitian: mirror == Mirror::Adjoint, product }.run()
    }
}

/// C = α·A·Aᵀ + β·C and its kin: `syrk`, `herk`, `syr2k` and `her2k`. The operands are A, B and C.
#[derive(Clone, Copy)]
pub struct Syrk {
    /// The triangle of C that is read and written.
    pub triangle: Triangle,
    /// Whether C is symmetric or Hermitian.
    pub mirror: Mirror,
    /// Whether there is a B, so that the update has rank 2k.
    pub has_b: bool,
    /// α.
    pub alpha: c64,
    /// β.
    pub beta: c64,
}

impl Op for Syrk {
    fn signature(&self) -> Signature {
        let names =
            if self.mirror == Mirror::Adjoint { ["herk", "her2k"] } else { ["syrk", "syr2k"] };
        let [a, b] = ["A", "B"].map(|name| Slot::input(name, [M, K]));
        let c = scaled_by(self.beta, "C", [M, M]).part(Part::Triangle(self.triangle));
        Signature::blas(names[usize::from(self.has_b)], [a, b.only_if(self.has_b), c]).paddable()
    }

    fn multiply_adds(&self, [m, _, k, _]: [f64; 4]) -> f64 {
        m * (m + 1.0) * k * if self.has_b { 1.0 } else { 0.5 }
    }

    /// The product does the work, and has the parameters.
    fn workload(&self, call: &Call) -> Option<Workload> {
        let [a, b, c] = call.operands();
        let right = if self.has_b { b } else { a }.transpose();
        Some(product_workload(a, right, self.beta, c, Some(self.triangle)))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let (&Self { alpha, beta, .. }, [a, b, c]) = (self, call.operands());
        let (b, c) = (self.has_b.then_some(b), c.triangular(self.triangle));
        blas::RankUpdate { is_hermitian: self.mirror == Mirror::Adjoint, alpha, a, b, beta, c }
            .run()
    }
}

/// The triangular matrix that a square operand stands for.
#[derive(Clone, Copy, Debug)]
pub struct Triangular {
    /// The triangle of the operand that is read.
    pub triangle: Triangle,
    /// Whether the diagonal is taken as ones.
    pub has_unit_diagonal: bool,
    /// What the routine takes of the stored triangle.
    pub transposition: Transposition,
}

impl Triangular {
    fn part(self) -> Part {
        Part::new(self.triangle, self.has_unit_diagonal)
    }

    fn slot(self) -> Slot {
        Slot::input("A", [M, M]).part(self.part()).regular()
    }

    fn of(self, view: View) -> TriangularView {
        let Self { triangle, has_unit_diagonal, transposition } = self;
        let stored = TriangularView { view, triangle, has_unit_diagonal };
        match transposition {
            Transposition::None => stored,
            Transposition::Transpose => stored.transpose(),
            Transposition::Adjoint => stored.adjoint(),
        }
    }

    fn judgement(self) -> Judgement {
        Judgement { part: self.part(), failure: Failure::Singular }
    }

    fn workload(self, routine: &str, alpha: c64, a: View, x: View) -> Workload {
        let a = self.of(a);
        let is_transposed = workload::is_transposed(&a.view, &[a.view], &x);
        let stored = if is_transposed { a.triangle.opposite() } else { a.triangle };
        let workload = Workload::new(routine, &x.shape(), &x).transposed_like(&[a.view], x);
        workload.triangle(stored).flag("alpha=2", alpha != c64::ONE)
    }
}

/// X = α·A·X or α·A⁻¹·X for a triangular A: `trmm` and `trsm`. The operands are A and X.
#[derive(Clone, Copy)]
pub struct Trsm {
    /// The triangle.
    pub a: Triangular,
    /// Whether it is A's inverse that multiplies.
    pub solves: bool,
    /// α.
    pub alpha: c64,
}

impl Op for Trsm {
    fn signature(&self) -> Signature {
        let name = if self.solves { "trsm" } else { "trmm" };
        Signature::blas(name, [self.a.slot(), Slot::update("X", [M, N])]).paddable()
    }

    fn multiply_adds(&self, [m, n, ..]: [f64; 4]) -> f64 {
        m * m * n / 2.0
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        let [a, x] = call.operands();
        Some(self.a.workload(self.signature().name, self.alpha, a, x))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, x] = call.operands();
        let act = if self.solves { blas::solve_triangular } else { blas::multiply_triangular };
        act(self.alpha, self.a.of(a), x)
    }
}

/// B = A⁻¹·B, like [`Trsm`] but with a status for the triangle. The operands are A, B and `info`.
#[derive(Clone, Copy)]
pub struct Trtrs(pub Triangular);

impl FromSource for Trtrs {}

impl Op for Trtrs {
    fn signature(&self) -> Signature {
        let slots = [self.0.slot(), Slot::update("B", [M, N]), Slot::info(Failure::Singular)];
        Signature::lapack("trtrs", slots).paddable()
    }

    fn multiply_adds(&self, [m, n, ..]: [f64; 4]) -> f64 {
        m * m * n / 2.0
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        let [a, b, _] = call.operands();
        Some(self.0.workload("trsm", c64::ONE, a, b))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, b, info] = call.operands();
        blas::solve_triangular(c64::ONE, self.0.of(a), b)?;
        self.0.judgement().write(a, Some(b), info)
    }
}

/// Overwrites a triangle with that of its inverse. The operands are A and `info`.
#[derive(Clone, Copy)]
pub struct Trtri(pub Triangular);

impl Op for Trtri {
    fn signature(&self) -> Signature {
        let a = Slot::update("A", [M, M]).part(self.0.part()).regular();
        Signature::lapack("trtri", [a, Slot::info(Failure::Singular)]).paddable()
    }

    fn multiply_adds(&self, [m, ..]: [f64; 4]) -> f64 {
        m.powi(3) / 6.0
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        let a = self.0.of(call.views[0]);
        Some(Workload::in_place("trtri", &a.view).triangle(a.triangle))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, info] = call.operands();
        self.0.judgement().write(a, None, info)?;
        blas::invert_triangle(self.0.of(a))
    }
}
