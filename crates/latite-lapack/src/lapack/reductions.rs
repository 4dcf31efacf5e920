//! The reductions: `gehrd`, `sytrd`, `gebrd` and `sygst`.

use std::ffi::c_int;

use latite::Generalized;
use latite_core::ops::{Form, Reduction, Side, Sygst, Transform, Transposition, Triangle, Use};

use super::shapes;
use crate::call::Call;
use crate::matrix::HostMatrix;
use crate::target::Target;

const GEHRD: Reduction =
    Reduction { form: Form::Hessenberg, triangle: Triangle::Lower, pads_taus: true };
const GEBRD: Reduction = Reduction { form: Form::Bidiagonal, ..GEHRD };

impl Call {
    /// LAPACK's `itype`, which is always the first argument.
    pub(super) fn generalized(&mut self, itype: c_int) -> Generalized {
        let problem = usize::try_from(itype).ok().and_then(Generalized::of_type);
        self.require(1, problem.is_some());
        problem.unwrap_or_default()
    }
}

export! {
    lapack:

    [sgehrd, dgehrd, cgehrd, zgehrd];
    fn(call, n: Extent, ilo, ihi, a, lda, tau, work, lwork, info) {
        call.require(2, (1..=n.max(1)).contains(&ilo));
        call.require(3, (ilo.min(n)..=n).contains(&ihi));
        let [n] = call.extents(1, [n]);
        let a = call.matrix(5, a, lda, [n, n]);
        let (first, end) = (ilo.max(1) as usize - 1, ihi.max(0) as usize);
        if !call.accepts_with(8, (work, lwork), n, info) || n == 0 {
            return;
        }
        // Outside these rows and columns, the matrix is triangular already.
        let square = a.block(first..end, first..end);
        let taus = HostMatrix::vector(tau, 1, n - 1).rows(first..end - 1);
        let others = [a.block(first..end, end..n), a.block(0..first, first..end).adjoint()];
        let apply =
            Transform { of: GEHRD, side: Side::Q, purpose: Use::Apply(Transposition::Adjoint) };
        let steps = |target: &mut Target| {
            let reduce = if end - first == n { Target::last_step } else { Target::step };
            reduce(target, &GEHRD, &[square, taus])?;
            let mut others = others.into_iter().filter(|block| !block.is_empty());
            others.try_for_each(|block| target.step(&apply, &[square, taus, block]))
        };
        if call.run_steps(&GEHRD, &[square], &steps) {
            (0..first).chain(end - 1..n - 1).for_each(|index| tau.add(index).write(T::ZERO));
        }
    }

    [ssytrd, dsytrd, chetrd, zhetrd];
    fn(call, uplo: Choice, n: Extent, a, lda, d, e, tau, work, lwork, info) {
        let (triangle, [n]) = (call.triangle(1, uplo), call.extents(2, [n]));
        let a = call.matrix(4, a, lda, [n, n]);
        let op = Reduction { form: Form::Tridiagonal, triangle, ..GEHRD };
        let [_, of_tau, _, of_d, of_e] = shapes(&op, [n, n]);
        let (d, e) = (HostMatrix::dense(d, of_d), HostMatrix::dense(e, of_e));
        if call.accepts_with(9, (work, lwork), 1, info) {
            call.run(&op, &[a, HostMatrix::dense(tau, of_tau), HostMatrix::UNUSED, d, e]);
        }
    }

    [sgebrd, dgebrd, cgebrd, zgebrd];
    fn(call, m: Extent, n: Extent, a, lda, d, e, tauq, taup, work, lwork, info) {
        let [m, n] = call.extents(1, [m, n]);
        let (a, [_, of_q, of_p, of_d, of_e]) =
            (call.matrix(4, a, lda, [m, n]), shapes(&GEBRD, [m, n]));
        let (tauq, taup) = (HostMatrix::dense(tauq, of_q), HostMatrix::dense(taup, of_p));
        let (d, e) = (HostMatrix::dense(d, of_d), HostMatrix::dense(e, of_e));
        let least = if a.is_empty() { 0 } else { m.max(n) };
        if call.accepts_with(10, (work, lwork), least, info) {
            call.run(&GEBRD, &[a, tauq, taup, d, e]);
        }
    }

    [ssygst, dsygst, chegst, zhegst];
    fn(call, itype, uplo: Choice, n: Extent, a, lda, b, ldb, info) {
        let (problem, triangle, [n]) =
            (call.generalized(itype), call.triangle(2, uplo), call.extents(3, [n]));
        let (a, b) = (call.matrix(5, a, lda, [n, n]), call.matrix(7, b, ldb, [n, n]));
        if call.accepts(info) {
            call.run(&Sygst { problem, of_factor: triangle, triangle }, &[b, a]);
        }
    }
}
