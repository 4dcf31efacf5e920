//! `gesdd`.

use std::ffi::c_int;

use latite::{MatMut, MatRef, Scalar, Status, Svd};

use super::{Workspace, elimination, info_of_spectrum, store};
use crate::abi::Choice;
use crate::call::Call;

/// The place of A, which LAPACK's `info` names if that holds a NaN.
const PLACE_OF_A: c_int = 4;

/// It uses no `iwork`. It asks for min(m, n) of `work`, which is less than any LAPACK does.
pub unsafe fn real_gesdd<T: Scalar>(
    call: &mut Call,
    jobz: Choice,
    m: c_int,
    n: c_int,
    a: *mut T,
    lda: c_int,
    s: *mut T::RealPart,
    u: *mut T,
    ldu: c_int,
    vt: *mut T,
    ldvt: c_int,
    work: *mut T,
    lwork: c_int,
    _iwork: *mut c_int,
    info: *mut c_int,
) {
    let (job, [m, n]) = (call.letter(1, jobz, b"NSAO"), call.extents(2, [m, n]));
    let steps = m.min(n);
    // The vectors that go to `u` and `vt`. With `O`, the longer ones go to A.
    let [of_u, of_vt] = match job {
        b'A' => [m, n],
        b'S' => [steps; 2],
        b'O' if m >= n => [0, n],
        b'O' => [m, 0],
        _ => [0; 2],
    };
    let has_u = job != b'N' && (job != b'O' || m < n);
    let a = call.matrix(5, a, lda, [m, n]);
    let u = call.matrix(8, u, ldu, [if has_u { m } else { 0 }, of_u]).unread();
    let vt = call.matrix(10, vt, ldvt, [of_vt, n]).unread();
    let routine = |[]: [MatRef<T>; 0], [mut a, mut u, mut vt]: [MatMut<T>; 3]| {
        let svd = match job {
            b'N' => Svd::values_only(a.view()),
            b'A' => Svd::full(a.view()),
            _ => Svd::new(a.view()),
        }?;
        let results = (svd.values().to_vec()?, svd.status()?[0]);
        if job != b'N' {
            let (left, right) = match job {
                b'O' if m >= n => (&mut a, &mut vt),
                b'O' => (&mut u, &mut a),
                _ => (&mut u, &mut vt),
            };
            left.copy_from(svd.u())?;
            right.copy_from(svd.v().adjoint())?;
        }
        Ok(results)
    };
    let multiply_adds = elimination([m, n]) * if job == b'N' { 4.0 } else { 14.0 };
    // SAFETY: the caller vouches for the arrays.
    unsafe {
        if call.accepts_with(12, Workspace { first: work, given: lwork, least: steps }, info)
            && steps > 0
            && let Some((values, status)) = call.run_for(multiply_adds, [], [a, u, vt], &routine)
        {
            store(s, &values);
            let is_finite = !matches!(status, Status::NonFinite { .. });
            info.write(if is_finite { info_of_spectrum(status) } else { -PLACE_OF_A });
        }
    }
}

pub unsafe fn complex_gesdd<T: Scalar>(
    call: &mut Call,
    jobz: Choice,
    m: c_int,
    n: c_int,
    a: *mut T,
    lda: c_int,
    s: *mut T::RealPart,
    u: *mut T,
    ldu: c_int,
    vt: *mut T,
    ldvt: c_int,
    work: *mut T,
    lwork: c_int,
    _rwork: *mut T::RealPart,
    iwork: *mut c_int,
    info: *mut c_int,
) {
    // SAFETY: the caller vouches for the arrays.
    unsafe { real_gesdd(call, jobz, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, iwork, info) }
}
