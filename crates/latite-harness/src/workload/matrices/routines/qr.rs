//! `geqrf`, `gels`, `orgqr` and `ormqr`.

use latite_core::ops::QrKind;

use super::prelude::*;

pub const ROUTINES: &[Routine] = &[GEQRF, GELS, ORGQR, ORMQR];

const FACTOR: ops::Geqrf = ops::Geqrf { kind: QrKind::Qr, allows_singular: false };

const GEQRF: Routine = Routine {
    name: "geqrf",
    shape: Shape::RECTANGLE,
    options: &[],
    small_cases: &[
        "0", "1", "2", "17", "32", "139", "5/40", "0x3", "70x19", "19x70", "7x3/19", "3x7/19",
    ],
    large_cases: &[
        "1500",
        "2100:step=-1",
        "9000x40:row-major",
        "70001x29",
        "300x900",
        "3/70000",
        "33/3000",
        "61/300:row-major",
        "125x100/100",
        "200x150/300",
    ],
    variations: &["", ":row-major:offset=1", ":step=-2:ld=144"],
    call: |_| Call::new(FACTOR, &[UNIFORM, AUXILIARY]),
    verdict: |run| {
        let (q, r) = (Q::of(run), run.after(0).triangle(Triangle::Upper, false));
        let residual = q.ratio(run, Transposition::None, &r, &run.before(0));
        worst([residual, q.unitarity_ratio(q.eps(run))])
    },
};
const GELS: Routine = Routine {
    name: "gels",
    shape: Shape::new("N, or MxN with M ≥ N", |written, options| {
        Shape::RECTANGLE.of(written, options).filter(|[m, n, ..]| m >= n)
    }),
    options: &["rhs=N"],
    small_cases: &["1", "3x0", "9:rhs=3", "30x17/3:rhs=2", "139x70"],
    large_cases: &["3000x700:rhs=20", "20x7/3000"],
    variations: &["", ":row-major"],
    call: |_| Call::new(ops::Gels { is_tall: true }, &[UNIFORM, UNIFORM, AUXILIARY]),
    verdict: |run| {
        let (a, b) = (run.before(0), run.before(1));
        let x = run.after(1).corner(a.cols, b.cols);
        let q = Q { factors: run.after(0), taus: run.column(2) };
        let factors =
            q.ratio(run, Transposition::None, &run.after(0).triangle(Triangle::Upper, false), &a);
        worst([factors, oracle::least_squares_ratio(run.scalar, &a, &x, &b)])
    },
};
/// Forms as many columns of Q as A has.
const ORGQR: Routine = Routine {
    name: "orgqr",
    shape: Shape::new(GELS.shape.text, |written, options| {
        GELS.shape.of(written, options).map(|[m, n, ..]| [m, n, n, n])
    }),
    options: &[],
    small_cases: &["1", "3x0", "9", "30x17/3", "139x70"],
    large_cases: &["2000x700", "20x7/3000", "61x50/100"],
    call: |_| {
        let op = ops::Orgqr { kind: QrKind::Qr, is_thin: true };
        Call::new(op, &[UNIFORM, AUXILIARY, UNSET]).after(FACTOR, &[0, 1])
    },
    verdict: |run| {
        let q = run.after(2);
        Q::of(run).ratio(run, Transposition::None, &HostView::identity(q.rows, q.cols), &q)
    },
    ..GELS
};
const ORMQR: Routine = Routine {
    name: "ormqr",
    shape: Shape::new(Shape::RECTANGLE.text, |written, options| {
        Shape::RECTANGLE.of(written, options).map(|[m, n, rhs, _]| [m, n, m.min(n), rhs])
    }),
    options: &["rhs=N", "trans=n", "shared"],
    small_cases: &["1", "3x0", "9:rhs=3", "30x17/3:rhs=35", "139x70:rhs=2", "7x12/2"],
    large_cases: &["2000x700:rhs=300:trans=c", "20x7/3000:rhs=5", "61x50/100:rhs=70:trans=c"],
    variations: &[":ld=144", ":trans=c:shared:row-major", ":trans=t:step=-1"],
    call: |problem| {
        let op = ops::Ormqr { kind: QrKind::Qr, transposition: problem.options.transpositions[0] };
        Call::new(op, &[UNIFORM, AUXILIARY, UNIFORM]).after(FACTOR, &[0, 1])
    },
    verdict: |run| {
        Q::of(run).ratio(run, run.options.transpositions[0], &run.before(2), &run.after(2))
    },
};

/// Q, as its reflectors.
pub struct Q<'a> {
    pub factors: HostView<'a>,
    pub taus: Vec<c64>,
}

impl<'a> Q<'a> {
    /// The Q of an operation whose first operands are the factors and the taus.
    fn of(run: &Evidence<'a>) -> Self {
        Self { factors: run.after(0), taus: run.column(1) }
    }

    /// m·eps
    fn eps(&self, problem: &Problem) -> f64 {
        self.factors.rows.max(1) as f64 * problem.scalar.unit_roundoff()
    }

    fn vector(&self, step: usize) -> Vec<c64> {
        let tail = (step + 1..self.factors.rows).map(|row| self.factors.at(row, step));
        std::iter::once(c64::ONE).chain(tail).collect()
    }

    pub fn times(&self, transposition: Transposition, mut x: Vec<Sum>) -> Vec<Sum> {
        let mut steps = Vec::from_iter(0..self.taus.len());
        if transposition == Transposition::None {
            steps.reverse();
        }
        for step in steps {
            let (mut v, mut tau, mut product) =
                (self.vector(step), self.taus[step], Sum::default());
            match transposition {
                Transposition::None => {}
                Transposition::Transpose => v.iter_mut().for_each(|v| *v = v.conj()),
                Transposition::Adjoint => tau = tau.conj(),
            }
            v.iter().zip(&x[step..]).for_each(|(v, x)| product.add_product(v.conj(), x));
            // The sizes would only grow, and nothing uses them.
            let product = Sum::of(product.value());
            v.iter().zip(&mut x[step..]).for_each(|(v, x)| {
                *x = Sum::of(x.value());
                x.add_product(-tau * v, &product);
            });
        }
        x
    }

    /// ‖Q·B − C‖₁ over m·eps·‖C‖₁.
    fn ratio(
        &self,
        problem: &Problem,
        transposition: Transposition,
        b: &HostView,
        c: &HostView,
    ) -> f64 {
        let tolerance = self.eps(problem) * c.one_norm();
        worst(oracle::probes(b.cols).iter().map(|probe| {
            let error =
                oracle::distance(&self.times(transposition, b.times(probe)), &c.times(probe));
            oracle::ratio(error, tolerance * oracle::length(probe))
        }))
    }

    /// A reflector is unitary if |τ|²·‖v‖² = 2·Re τ.
    pub fn unitarity_ratio(&self, eps: f64) -> f64 {
        worst(self.taus.iter().enumerate().map(|(step, tau)| {
            let squares: f64 = self.vector(step).iter().map(c64::norm_sqr).sum();
            (tau.norm_sqr() * squares - 2.0 * tau.re).abs() / eps
        }))
    }
}
