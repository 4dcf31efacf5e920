//! `syevd` and `sygvd`, with `heevd` and `hegvd`, which have one more workspace.

use std::ffi::c_int;

use latite::Scalar;
use latite_core::ops::{Potrf, Syevd};

use super::{QUERY, Workspace, spectral_info};
use crate::call::Call;
use crate::matrix::HostMatrix;
use crate::target::Target;

/// The caller's `work`, `rwork` and `iwork`.
type Workspaces<T> = (Workspace<T>, Option<Workspace<<T as Scalar>::RealPart>>, Workspace<c_int>);

impl Call {
    /// Like [`Call::accepts_with`], for several workspaces. A query of any one asks for the sizes of all.
    unsafe fn accepts_all<T: Scalar>(
        &mut self,
        position: c_int,
        (own, real, integer): Workspaces<T>,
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
        let is_query = [own.1, integer.1, real.map_or(0, |real| real.1)].contains(&QUERY);
        let or_query = |given| if is_query { QUERY } else { given };
        let last_position = position + if real.is_some() { 4 } else { 2 };
        self.require(last_position, is_query || integer.1.max(0) as usize >= least_integer);
        // SAFETY: the caller vouches for the addresses.
        unsafe {
            if let Some((first, given)) = real {
                self.measure(position + 2, (first, or_query(given)), least_real);
            }
            let is_accepted = self.accepts_with(position, (own.0, or_query(own.1)), least, info);
            if info.read() == 0 {
                integer.0.write(least_integer as c_int);
            }
            is_accepted
        }
    }
}

export! {
    lapack:

    [ssyevd, dsyevd, _, _] where rwork = None;
    fn(call, jobz: Choice, uplo: Choice, n: Extent, a, lda, w, work, lwork, iwork, liwork, info)
    [_, _, cheevd, zheevd] where rwork = Some((rwork, lrwork));
    fn(call, jobz: Choice, uplo: Choice, n: Extent, a, lda, w, work, lwork, rwork, lrwork, iwork,
       liwork, info) {
        let (has_vectors, triangle) = (call.has_vectors(1, jobz), call.triangle(2, uplo));
        let [n] = call.extents(3, [n]);
        let (a, values) = (call.matrix(5, a, lda, [n, n]), HostMatrix::vector(w, 1, n));
        let matrices = [a, HostMatrix::UNUSED, values, a, HostMatrix::element(info)];
        let workspaces = ((work, lwork), rwork, (iwork, liwork));
        if call.accepts_all(8, workspaces, (n, has_vectors), info)
            && n > 0
            && call.run(&Syevd { triangle, generalized: None, has_vectors }, &matrices)
        {
            info.write(spectral_info(info.read()));
        }
    }

    [ssygvd, dsygvd, _, _] where rwork = None;
    fn(call, itype, jobz: Choice, uplo: Choice, n: Extent, a, lda, b, ldb, w, work, lwork, iwork,
       liwork, info)
    [_, _, chegvd, zhegvd] where rwork = Some((rwork, lrwork));
    fn(call, itype, jobz: Choice, uplo: Choice, n: Extent, a, lda, b, ldb, w, work, lwork, rwork,
       lrwork, iwork, liwork, info) {
        let (problem, has_vectors) = (call.generalized(itype), call.has_vectors(2, jobz));
        let (triangle, [n]) = (call.triangle(3, uplo), call.extents(4, [n]));
        let (a, b) = (call.matrix(6, a, lda, [n, n]), call.matrix(8, b, ldb, [n, n]));
        let op = Syevd { triangle, generalized: Some((problem, triangle)), has_vectors };
        let matrices = [a, b, HostMatrix::vector(w, 1, n), a, HostMatrix::element(info)];
        let steps = |target: &mut Target| {
            target.step(&Potrf(triangle), &[b, HostMatrix::element(info)])?;
            info.write(match info.read().abs() {
                0 => target.last_step(&op, &matrices).map(|()| spectral_info(info.read()))?,
                minor => n as c_int + minor,
            });
            Ok(())
        };
        let workspaces = ((work, lwork), rwork, (iwork, liwork));
        if call.accepts_all(11, workspaces, (n, has_vectors), info) && n > 0 {
            call.run_steps(&op, &matrices, &steps);
        }
    }
}
