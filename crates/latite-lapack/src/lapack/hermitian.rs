//! `syevd` and `sygvd`, with `heevd` and `hegvd`, which have one more workspace.

use std::ffi::c_int;

use latite::{Cholesky, Hermitian, HermitianEigen, MatMut, MatRef, Result, Scalar};

use super::{Workspace, elimination, store};
use crate::abi::Choice;
use crate::call::{Call, Half};

/// The caller's `work`, `rwork` and `iwork`, with the lengths given.
struct Workspaces<T: Scalar> {
    own: (*mut T, c_int),
    real: Option<(*mut T::RealPart, c_int)>,
    integer: (*mut c_int, c_int),
}

impl Call {
    /// As [`Call::accepts_with`]. The place is that of `lwork`, and a query of any asks for all.
    unsafe fn accepts_all<T: Scalar>(
        &mut self,
        place: c_int,
        Workspaces { own, real, integer }: Workspaces<T>,
        (n, has_vectors): (usize, bool),
        info: *mut c_int,
    ) -> bool {
        let [least, least_real, least_integer] = match (has_vectors, T::TYPE.is_complex()) {
            _ if n <= 1 => [1; 3],
            (false, false) => [2 * n + 1, 0, 1],
            (false, true) => [n + 1, n, 1],
            (true, false) => [1 + 6 * n + 2 * n * n, 0, 3 + 5 * n],
            (true, true) => [2 * n + n * n, 1 + 5 * n + 2 * n * n, 3 + 5 * n],
        };
        let is_query = [own.1, integer.1, real.map_or(0, |real| real.1)].contains(&super::QUERY);
        let or_query = |given| if is_query { super::QUERY } else { given };
        let last_place = place + if real.is_some() { 4 } else { 2 };
        self.require(last_place, is_query || integer.1.max(0) as usize >= least_integer);
        // SAFETY: the caller vouches for the addresses.
        unsafe {
            if let Some((first, given)) = real {
                self.measure(
                    place + 2,
                    Workspace { first, given: or_query(given), least: least_real },
                );
            }
            let work = Workspace { first: own.0, given: or_query(own.1), least };
            let is_accepted = self.accepts_with(place, work, info);
            if info.read() == 0 {
                integer.0.write(least_integer as c_int);
            }
            is_accepted
        }
    }

    fn has_vectors(&mut self, place: c_int, jobz: Choice) -> bool {
        self.letter(place, jobz, b"NV") == b'V'
    }
}

fn hermitian<T: Scalar>(half: Half, stored: MatRef<T>) -> Hermitian<T> {
    if half == Half::Upper { Hermitian::from_upper(stored) } else { Hermitian::from_lower(stored) }
}

/// Copies the vectors, if there are any, over A. Gives the values and `info`.
fn results<T: Scalar>(
    eigen: HermitianEigen<T>,
    mut a: MatMut<T>,
) -> Result<(Vec<T::RealPart>, c_int)> {
    let results = (eigen.values().to_vec()?, super::info_of_spectrum(eigen.status()?[0]));
    if eigen.vectors().cols() > 0 {
        a.copy_from(eigen.vectors())?;
    }
    Ok(results)
}

fn multiply_adds(n: usize, has_vectors: bool) -> f64 {
    elimination([n, n]) * if has_vectors { 7.0 } else { 2.0 }
}

unsafe fn standard<T: Scalar>(
    call: &mut Call,
    [jobz, uplo]: [Choice; 2],
    n: c_int,
    (a, lda): (*mut T, c_int),
    w: *mut T::RealPart,
    workspaces: Workspaces<T>,
    info: *mut c_int,
) {
    let (has_vectors, half, [n]) =
        (call.has_vectors(1, jobz), call.half(2, uplo), call.extents(3, [n]));
    let a = call.matrix(5, a, lda, [n, n]);
    let a = if has_vectors { a } else { a.only(half) };
    let solve = if has_vectors { HermitianEigen::new } else { HermitianEigen::values_only };
    let routine =
        |[]: [MatRef<T>; 0], [a]: [MatMut<T>; 1]| results(solve(hermitian(half, a.view()))?, a);
    // SAFETY: the caller vouches for the arrays.
    unsafe {
        if call.accepts_all(8, workspaces, (n, has_vectors), info)
            && n > 0
            && let Some((values, failure)) =
                call.run_for(multiply_adds(n, has_vectors), [], [a], &routine)
        {
            store(w, &values);
            info.write(failure);
        }
    }
}

unsafe fn generalized<T: Scalar>(
    call: &mut Call,
    (itype, [jobz, uplo]): (c_int, [Choice; 2]),
    n: c_int,
    [(a, lda), (b, ldb)]: [(*mut T, c_int); 2],
    w: *mut T::RealPart,
    workspaces: Workspaces<T>,
    info: *mut c_int,
) {
    let problem = call.generalized(itype);
    let (has_vectors, half, [n]) =
        (call.has_vectors(2, jobz), call.half(3, uplo), call.extents(4, [n]));
    let (a, b) = (call.matrix(6, a, lda, [n, n]), call.matrix(8, b, ldb, [n, n]).only(half));
    let a = if has_vectors { a } else { a.only(half) };
    let solve = if has_vectors {
        HermitianEigen::generalized
    } else {
        HermitianEigen::generalized_values_only
    };
    let routine = |[]: [MatRef<T>; 0], [a, b]: [MatMut<T>; 2]| {
        let b = Cholesky::in_place(half.of(b))?;
        match b.status()?[0].info() {
            0 => results(solve(problem, hermitian(half, a.view()), &b)?, a),
            minor => Ok((Vec::new(), (n + minor) as c_int)),
        }
    };
    let work = multiply_adds(n, has_vectors) + 2.0 * elimination([n, n]);
    // SAFETY: the caller vouches for the arrays.
    unsafe {
        if call.accepts_all(11, workspaces, (n, has_vectors), info)
            && n > 0
            && let Some((values, failure)) = call.run_for(work, [], [a, b], &routine)
        {
            store(w, &values);
            info.write(failure);
        }
    }
}

/// Declares both routines for the real types, or with an `rwork` for the complex ones.
macro_rules! drivers {
    ($standard:ident, $generalized:ident, [$($rwork:ident, $lrwork:ident)?], $real:expr) => {
        pub unsafe fn $standard<T: Scalar>(
            call: &mut Call, jobz: Choice, uplo: Choice, n: c_int, a: *mut T, lda: c_int,
            w: *mut T::RealPart, work: *mut T, lwork: c_int,
            $($rwork: *mut T::RealPart, $lrwork: c_int,)?
            iwork: *mut c_int, liwork: c_int, info: *mut c_int,
        ) {
            let workspaces = Workspaces { own: (work, lwork), real: $real, integer: (iwork, liwork) };
            // SAFETY: the caller vouches for the arrays.
            unsafe { standard(call, [jobz, uplo], n, (a, lda), w, workspaces, info) }
        }

        pub unsafe fn $generalized<T: Scalar>(
            call: &mut Call, itype: c_int, jobz: Choice, uplo: Choice, n: c_int, a: *mut T, lda: c_int,
            b: *mut T, ldb: c_int, w: *mut T::RealPart, work: *mut T, lwork: c_int,
            $($rwork: *mut T::RealPart, $lrwork: c_int,)?
            iwork: *mut c_int, liwork: c_int, info: *mut c_int,
        ) {
            let workspaces = Workspaces { own: (work, lwork), real: $real, integer: (iwork, liwork) };
            // SAFETY: the caller vouches for the arrays.
            unsafe { generalized(call, (itype, [jobz, uplo]), n, [(a, lda), (b, ldb)], w, workspaces, info) }
        }
    };
}
drivers!(syevd, sygvd, [], None);
drivers!(heevd, hegvd, [rwork, lrwork], Some((rwork, lrwork)));
