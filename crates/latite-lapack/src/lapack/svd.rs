//! `gesdd`.

use std::ffi::c_int;

use latite_core::ops::{Gesdd, Vectors};

use super::{shapes, spectral_info};
use crate::matrix::HostMatrix;

/// The position of A, which LAPACK's `info` names if that holds a NaN.
const POSITION_OF_A: c_int = 4;

export! {
    lapack:

    // These use no `iwork` or `rwork`, and ask for min(m, n) of `work`, which is less than any LAPACK
    // does.
    [sgesdd, dgesdd, _, _];
    fn(call, jobz: Choice, m: Extent, n: Extent, a, lda, s, u, ldu, vt, ldvt, work, lwork,
       _iwork: *mut c_int, info)
    [_, _, cgesdd, zgesdd];
    fn(call, jobz: Choice, m: Extent, n: Extent, a, lda, s, u, ldu, vt, ldvt, work, lwork,
       _rwork: *mut R, _iwork: *mut c_int, info) {
        let (job, [m, n]) = (call.letter(1, jobz, b"NSAO"), call.extents(2, [m, n]));
        let vectors = match job {
            b'N' => Vectors::None,
            b'A' => Vectors::Full,
            _ => Vectors::Thin,
        };
        let op = Gesdd { vectors: [vectors; 2], gives_vh: true };
        let (a, [_, of_u, of_s, of_vt]) = (call.matrix(5, a, lda, [m, n]), shapes(&op, [m, n]));
        // With `O`, the longer vectors overwrite A.
        let mut side = |position, start, ld, shape, is_longer| {
            let has_own_array = job != b'N' && !(job == b'O' && is_longer);
            let own = call.matrix(position, start, ld, if has_own_array { shape } else { [0; 2] });
            if job == b'O' && is_longer { a } else { own }
        };
        let (u, vt) = (side(8, u, ldu, of_u, m >= n), side(10, vt, ldvt, of_vt, m < n));
        let matrices = [a, u, HostMatrix::dense(s, of_s), vt, HostMatrix::element(info)];
        if call.accepts_with(12, (work, lwork), m.min(n), info)
            && !a.is_empty()
            && call.run(&op, &matrices)
        {
            info.write(if info.read() < 0 { -POSITION_OF_A } else { spectral_info(info.read()) });
        }
    }
}
