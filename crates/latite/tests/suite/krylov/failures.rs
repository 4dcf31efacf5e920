//! Each way to fail has its cause, and leaves the best iterate.

use std::cell::Cell;

use latite::fused::{self, fuse};
use latite::krylov::{BoxedError, Cause, Failure, Solution, Solver};
use latite::{Storage, Vector};

use super::{DEFINITE, LOPSIDED, Tridiagonal, noise, zeros_like};
use crate::support::cpu;

type Failed = Failure<Solution<f64>>;

/// Asserts that the iterate has the residual that is reported, and that it is within this bound.
#[track_caller]
fn assert_best(failure: &Failed, a: Tridiagonal, b: &Vector<f64>, most: f64) {
    let residual = a.residual(0.0, &b.to_vec().unwrap(), &failure.best.x.to_vec().unwrap());
    let is_reported = (residual - failure.best.residual).abs() <= 1e-15 + 1e-9 * residual;
    assert!(is_reported && residual <= most, "{residual:e} for {failure:?}");
}

#[test]
fn a_matrix_that_does_not_suit_the_method_is_a_breakdown() {
    let (b, indefinite) = (noise(&cpu(), 200, 1.0), Tridiagonal::real([-1.0, 1.9, -1.0]));
    let failure = Solver::new(indefinite.operator()).cg(&b, zeros_like(&b)).unwrap_err();
    assert!(matches!(failure.cause, Cause::Breakdown), "{failure}");
    assert_best(&failure, indefinite, &b, 1.0);

    let (b, skew) = (
        Vector::from_slice(&cpu(), Storage::Full, &[1.0, 2.0]).unwrap(),
        Tridiagonal::real([-1.0, 0.0, 1.0]),
    );
    let failure = Solver::new(skew.operator()).bicgstab(&b, zeros_like(&b)).unwrap_err();
    assert!(matches!(failure.cause, Cause::Breakdown), "{failure}");
    assert_best(&failure, skew, &b, 1.0);
}

#[test]
fn an_exact_answer_in_one_step_is_no_breakdown() {
    let (b, twice) = (noise::<f64>(&cpu(), 9, 1.0), Tridiagonal::real([0.0, 2.0, 0.0]));
    for method in [Solver::cg, Solver::bicgstab] {
        let solution = method(Solver::new(twice.operator()).tolerance(0.0), &b, zeros_like(&b));
        assert_eq!(solution.unwrap().residual, 0.0);
    }
}

#[test]
fn a_tolerance_beyond_the_precision_stagnates_and_iterations_run_out() {
    let b = noise(&cpu(), 200, 1.0);
    for (method, a) in [Solver::cg, Solver::bicgstab].into_iter().zip([DEFINITE, LOPSIDED]) {
        let mut solver = Solver::new(a.operator());
        let failure = method(solver.tolerance(1e-30), &b, zeros_like(&b)).unwrap_err();
        assert!(
            matches!(failure.cause, Cause::Stagnation) && failure.best.iterations < 200,
            "{failure:?}"
        );
        assert_best(&failure, a, &b, 1e-15);

        for (limit, most) in [(0, 1.0), (2, 0.9), (7, 0.1)] {
            let failure = method(solver.max_iterations(limit), &b, zeros_like(&b)).unwrap_err();
            assert!(
                matches!(failure.cause, Cause::IterationLimit) && failure.best.iterations <= limit
            );
            assert_best(&failure, a, &b, most);
        }
    }
}

#[test]
fn an_operator_that_fails_or_gives_a_nan_at_any_call_loses_nothing() {
    let b = noise(&cpu(), 200, 1.0);
    for (last_call, gives_nan) in (1..40).flat_map(|call| [(call, false), (call, true)]) {
        for (method, a) in [0, 1].into_iter().zip([DEFINITE, LOPSIDED]) {
            let calls = Cell::new(0);
            let mut solver = Solver::new(|x, y| -> Result<(), BoxedError> {
                a.operator()(x, y)?;
                match calls.replace(calls.get() + 1) >= last_call {
                    true if gives_nan => Ok(fused::ax(f64::NAN, y)?),
                    true => Err("the disk is full".into()),
                    false => Ok(()),
                }
            });
            let method = [Solver::cg, Solver::bicgstab][method];
            let failure = method(solver.tolerance(1e-15), &b, zeros_like(&b)).unwrap_err();
            let cause = if gives_nan { "a value is not finite" } else { "the disk is full" };
            assert_eq!(failure.to_string(), format!("the solve failed: {cause}"));
            assert_best(&failure, a, &b, if last_call < 30 { 1.0 } else { 1e-2 });
        }
    }
}

#[test]
fn bad_arguments_are_refused_and_the_guess_comes_back() {
    let (mut b, mut solver) = (noise::<f64>(&cpu(), 4, 1.0), Solver::new(DEFINITE.operator()));
    let short = solver.cg(&b, noise(b.device(), 3, 1.0)).unwrap_err();
    assert!(short.to_string().contains("the guess 3") && short.best.x.len() == 3);
    assert!(
        solver.cg(&b, noise(&cpu(), 4, 1.0)).unwrap_err().to_string().contains("different queues")
    );
    assert!(
        solver.multi_shift_cg(&b, &[f64::NAN]).unwrap_err().to_string().contains("shift is NaN")
    );
    assert!(solver.multi_shift_cg(&b, &[]).unwrap().is_empty());

    let partly = solver.multi_shift_cg(&b, &[1.0, -5.0]).unwrap_err();
    assert!(matches!(partly.cause, Cause::Breakdown));
    DEFINITE.assert_solved(1.0, &b, &partly.best[0], 1e-7);

    fuse(|pass| _ = pass.update(&mut b, |b| b / 0.0)).unwrap();
    assert!(matches!(solver.cg(&b, zeros_like(&b)).unwrap_err().cause, Cause::NonFinite));
    let refused = solver.preconditioner(fused::copy).multi_shift_cg(&b, &[1.0]).unwrap_err();
    assert!(refused.to_string().contains("no preconditioner"));
    assert!(
        solver.tolerance(-1.0).cg(&b, zeros_like(&b)).unwrap_err().to_string().contains("is -1")
    );
}
