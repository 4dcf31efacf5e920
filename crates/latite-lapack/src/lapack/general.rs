//! `getrf`, `getrs`, `gesv` and `getri`.

use std::ffi::c_int;

use latite_core::ops::{Gesv, Getrf, Getri, Getrs, Pivots};

use super::{first_zero, is_invertible, shapes};
use crate::call::Call;
use crate::matrix::HostMatrix;

// SAFETY: it is used only with what `read_pivots` gives.
const IN_RANGE: Pivots = unsafe { Pivots::trusted() };

/// The pivots, counted from 0, that `getrf` would give for the permutation that `ipiv` describes. They
/// may differ from `ipiv`, since LAPACK also takes a pivot above its row.
unsafe fn read_pivots(
    call: &mut Call,
    position: c_int,
    ipiv: *const c_int,
    order: usize,
) -> Vec<i32> {
    let mut wanted = Vec::from_iter(0..order);
    for row in 0..order {
        // SAFETY: the caller vouches for the array.
        let pivot = (unsafe { ipiv.add(row).read() } as usize).wrapping_sub(1);
        if pivot >= order {
            call.require(position, false);
            return Vec::new();
        }
        wanted.swap(row, pivot);
    }
    let [mut holders, mut places] = [(); 2].map(|()| Vec::from_iter(0..order));
    let fetch = |(row, original): (usize, usize)| {
        let pivot = places[original];
        (holders[pivot], places[holders[row]]) = (holders[row], pivot);
        pivot as i32
    };
    wanted.into_iter().enumerate().map(fetch).collect()
}

export! {
    lapack:

    [sgetrf, dgetrf, cgetrf, zgetrf];
    fn(call, m: Extent, n: Extent, a, lda, ipiv, info) {
        let (op, extents) = (Getrf { is_pivoted: true, base: 1 }, call.extents(1, [m, n]));
        let (a, [_, pivots]) = (call.matrix(4, a, lda, extents), shapes(&op, extents));
        if call.accepts(info) && call.run(&op, &[a, HostMatrix::dense(ipiv, pivots)]) {
            info.write(first_zero::<T>(a));
        }
    }

    [sgetrs, dgetrs, cgetrs, zgetrs];
    fn(call, trans: Choice, n: Extent, nrhs: Extent, a, lda, ipiv, b, ldb, info) {
        let (transposition, [n, nrhs]) = (call.transposition(1, trans), call.extents(2, [n, nrhs]));
        let (a, b) = (call.matrix(5, a, lda, [n, n]), call.matrix(8, b, ldb, [n, nrhs]));
        if !call.accepts(info) || b.is_empty() {
            return;
        }
        let mut pivots = read_pivots(call, 6, ipiv, n);
        if call.accepts(info) {
            let pivots = HostMatrix::vector(pivots.as_mut_ptr(), 1, n);
            call.run(&Getrs { pivots: IN_RANGE, transposition }, &[a, pivots, b]);
        }
    }

    [sgesv, dgesv, cgesv, zgesv];
    fn(call, n: Extent, nrhs, a, lda, ipiv, b, ldb, info) {
        let [n, nrhs] = call.extents(1, [n, nrhs]);
        let (a, b) = (call.matrix(4, a, lda, [n, n]), call.matrix(7, b, ldb, [n, nrhs]));
        let matrices = [a, b, HostMatrix::vector(ipiv, 1, n)];
        if call.accepts(info)
            && n > 0
            && call.factor_and_solve(&Gesv { base: 1 }, &matrices, &|| first_zero::<T>(a) != 0)
        {
            info.write(first_zero::<T>(a));
        }
    }

    [sgetri, dgetri, cgetri, zgetri];
    fn(call, n: Extent, a, lda, ipiv, work, lwork, info) {
        let [n] = call.extents(1, [n]);
        let a = call.matrix(3, a, lda, [n, n]);
        if !call.accepts_with(6, (work, lwork), n, info) || !is_invertible::<T>(a, info) {
            return;
        }
        let mut pivots = read_pivots(call, 4, ipiv, n);
        if call.accepts(info) {
            let pivots = HostMatrix::vector(pivots.as_mut_ptr(), 1, n);
            call.run(&Getri { pivots: IN_RANGE, is_from_the_left: true }, &[a, pivots, a]);
        }
    }
}
