//! `getrf`, `getrs`, `gesv` and `getri`.

use std::ffi::c_int;

use latite::{Lu, MatMut, MatRef, Scalar, internal};

use super::{Workspace, elimination, first_zero, is_invertible};
use crate::abi::Choice;
use crate::call::{Call, Transposition};

/// Counted from 0. LAPACK also takes a pivot above its row, so these are the ones that `getrf` would
/// give for the same permutation.
unsafe fn read_pivots(
    call: &mut Call,
    place: c_int,
    ipiv: *const c_int,
    order: usize,
) -> Vec<usize> {
    let mut wanted = Vec::from_iter(0..order);
    for row in 0..order {
        // SAFETY: the caller vouches for the array.
        let pivot = (unsafe { ipiv.add(row).read() } as usize).wrapping_sub(1);
        if pivot >= order {
            call.require(place, false);
            return Vec::new();
        }
        wanted.swap(row, pivot);
    }
    let [mut holders, mut places] = [(); 2].map(|()| Vec::from_iter(0..order));
    let fetch = |(row, original): (usize, usize)| {
        let pivot = places[original];
        (holders[pivot], places[holders[row]]) = (holders[row], pivot);
        pivot
    };
    wanted.into_iter().enumerate().map(fetch).collect()
}

unsafe fn write_outcome(
    (pivots, failure): (Vec<usize>, c_int),
    ipiv: *mut c_int,
    info: *mut c_int,
) {
    // SAFETY: the caller vouches for both.
    unsafe {
        pivots.iter().enumerate().for_each(|(row, &pivot)| ipiv.add(row).write(pivot as c_int + 1));
        info.write(failure);
    }
}

pub unsafe fn getrf<T: Scalar>(
    call: &mut Call,
    m: c_int,
    n: c_int,
    a: *mut T,
    lda: c_int,
    ipiv: *mut c_int,
    info: *mut c_int,
) {
    let extents = call.extents(1, [m, n]);
    let a = call.matrix(4, a, lda, extents);
    let routine = |[]: [MatRef<T>; 0], [a]: [MatMut<T>; 1]| {
        let lu = Lu::in_place(a)?;
        Ok((lu.pivots()?, first_zero(lu.factors())?))
    };
    // SAFETY: the caller vouches for the arrays.
    unsafe {
        if call.accepts(info)
            && a.elements() > 0
            && let Some(outcome) = call.run_for(elimination(extents), [], [a], &routine)
        {
            write_outcome(outcome, ipiv, info);
        }
    }
}

pub unsafe fn getrs<T: Scalar>(
    call: &mut Call,
    trans: Choice,
    n: c_int,
    nrhs: c_int,
    a: *mut T,
    lda: c_int,
    ipiv: *mut c_int,
    b: *mut T,
    ldb: c_int,
    info: *mut c_int,
) {
    let (transposition, [n, nrhs]) = (call.transposition(1, trans), call.extents(2, [n, nrhs]));
    let (a, b) = (call.matrix(5, a, lda, [n, n]), call.matrix(8, b, ldb, [n, nrhs]));
    // SAFETY: the caller vouches for the arrays.
    unsafe {
        if !call.accepts(info) || b.elements() == 0 {
            return;
        }
        let pivots = read_pivots(call, 6, ipiv, n);
        let routine = |[a]: [MatRef<T>; 1], b: MatMut<T>| {
            let lu = Lu::from_factors(a, &pivots)?;
            match transposition {
                Transposition::None => lu.solve_in_place(b),
                Transposition::Transpose => lu.solve_adjoint_in_place(b.conjugate()),
                Transposition::Adjoint => lu.solve_adjoint_in_place(b),
            }
        };
        if call.accepts(info) {
            call.run(a.elements() as f64 * nrhs as f64, [a], b, &routine);
        }
    }
}

pub unsafe fn gesv<T: Scalar>(
    call: &mut Call,
    n: c_int,
    nrhs: c_int,
    a: *mut T,
    lda: c_int,
    ipiv: *mut c_int,
    b: *mut T,
    ldb: c_int,
    info: *mut c_int,
) {
    let [n, nrhs] = call.extents(1, [n, nrhs]);
    let (a, b) = (call.matrix(4, a, lda, [n, n]), call.matrix(7, b, ldb, [n, nrhs]));
    let work = elimination([n, n]) + a.elements() as f64 * nrhs as f64;
    let routine = |[]: [MatRef<T>; 0], [a, b]: [MatMut<T>; 2]| {
        let lu = Lu::in_place(a)?;
        let failure = first_zero(lu.factors())?;
        if failure == 0 {
            lu.solve_in_place(b)?;
        }
        Ok((lu.pivots()?, failure))
    };
    // SAFETY: the caller vouches for the arrays.
    unsafe {
        if call.accepts(info)
            && n > 0
            && let Some(outcome) = call.run_for(work, [], [a, b], &routine)
        {
            write_outcome(outcome, ipiv, info);
        }
    }
}

pub unsafe fn getri<T: Scalar>(
    call: &mut Call,
    n: c_int,
    a: *mut T,
    lda: c_int,
    ipiv: *mut c_int,
    work: *mut T,
    lwork: c_int,
    info: *mut c_int,
) {
    let [n] = call.extents(1, [n]);
    let (a, work) =
        (call.matrix(3, a, lda, [n, n]), Workspace { first: work, given: lwork, least: n });
    // SAFETY: the caller vouches for the arrays.
    unsafe {
        if !call.accepts_with(6, work, info) || !is_invertible(&a, n, info) {
            return;
        }
        let pivots = read_pivots(call, 4, ipiv, n);
        let routine = |[]: [MatRef<T>; 0], a: MatMut<T>| {
            let factors = a.view().to_mat()?;
            internal::invert_from_the_left(&Lu::from_factors(factors.view(), &pivots)?, a)
        };
        if call.accepts(info) {
            call.run(2.0 * elimination([n, n]), [], a, &routine);
        }
    }
}
