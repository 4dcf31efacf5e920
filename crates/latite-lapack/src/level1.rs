//! Vectors alone. These routines report no bad arguments: a length under 1 is an empty vector.
//!
//! Each function is unsafe because it needs the caller's arrays to be as BLAS requires.

use std::ffi::c_int;

use latite::{Rotation, Scalar, c64};
use latite_core::ops::{Elementwise, Lacpy, Measure, Op, Reduce};

use crate::abi::Index;
use crate::call::Call;
use crate::matrix::HostMatrix;

fn convert<T: Scalar>(value: f64) -> T {
    T::from_c64(value.into())
}

/// Runs an operation that writes y, and x too if `writes_x`. With an increment of zero, an output is one
/// element that every step updates, so the operation then runs on each element in turn.
unsafe fn elementwise<T: Scalar>(
    call: &Call,
    op: &dyn Op,
    n: c_int,
    vectors @ [(_, incx), (_, incy)]: [(*mut T, c_int); 2],
    writes_x: bool,
) {
    let length = n.max(0) as usize;
    let vectors = vectors.map(|(start, increment)| HostMatrix::vector(start, increment, length));
    let share = if incy == 0 || writes_x && incx == 0 { 1 } else { length.max(1) };
    for first in (0..length).step_by(share) {
        // SAFETY: the caller vouches for the arrays.
        unsafe { call.run(op, &vectors.map(|vector| vector.rows(first..first + share))) };
    }
}

/// Each flag of a modified rotation, and the elements that it implies, by columns.
const IMPLIED: [(f64, [Option<f64>; 4]); 4] = [
    (-2.0, [Some(1.0), Some(0.0), Some(0.0), Some(1.0)]),
    (1.0, [None, Some(-1.0), Some(1.0), None]),
    (0.0, [Some(1.0), None, None, Some(1.0)]),
    (-1.0, [None; 4]),
];

/// Reduces x, or for a dot product x and y. The result is zero if the call is to be forwarded.
unsafe fn reduce<R: Scalar>(
    call: &Call,
    measure: Measure,
    x: HostMatrix,
    y: Option<HostMatrix>,
) -> R {
    let mut value = R::ZERO;
    let result = HostMatrix::element(&raw mut value);
    let matrices: &[_] = if let Some(y) = y { &[x, y, result] } else { &[x, result] };
    // SAFETY: the caller vouches for the arrays.
    unsafe { call.run(&Reduce(measure), matrices) };
    value
}

unsafe fn dot<T: Scalar>(call: &Call, n: c_int, pair: [(*mut T, c_int); 2], conjugates: bool) -> T {
    let [x, y] = pair.map(|(start, step)| HostMatrix::vector(start, step, n.max(0) as usize));
    // SAFETY: the caller vouches for the arrays.
    unsafe { reduce(call, Measure::Dot, x.conjugate_if(conjugates), Some(y)) }
}

/// A dot product that sums in `f64`.
unsafe fn wide_dot(call: &Call, n: c_int, pair: [(*mut f32, c_int); 2]) -> f64 {
    const CHUNK: usize = 1 << 16;
    let length = n.max(0) as usize;
    let sums = (0..length).step_by(CHUNK).map(|first| {
        let share = CHUNK.min(length - first);
        // SAFETY: the caller vouches for the arrays, and the copies are our own.
        unsafe {
            let mut wide = pair.map(|(start, increment)| {
                let vector = HostMatrix::vector(start, increment, length);
                Vec::from_iter(
                    (first..first + share).map(|row| f64::from(vector.get::<f32>(row, 0))),
                )
            });
            let [x, y] = wide.each_mut().map(|own| HostMatrix::vector(own.as_mut_ptr(), 1, share));
            reduce::<f64>(call, Measure::Dot, x, Some(y))
        }
    });
    sums.fold(0.0, |total, sum| total + sum)
}

export! {
    plain:

    [saxpy, daxpy, caxpy, zaxpy];
    fn(call, n, alpha, x, incx, y, incy) {
        let op = Elementwise::Axpy(call.alpha(alpha));
        elementwise(call, &op, n, [(x, incx), (y, incy)], false)
    }

    [scopy, dcopy, ccopy, zcopy];
    fn(call, n, x, incx, y, incy) {
        elementwise(call, &Lacpy::PLAIN, n, [(x, incx), (y, incy)], false)
    }

    [sswap, dswap, cswap, zswap];
    fn(call, n, x, incx, y, incy) {
        elementwise(call, &Elementwise::Swap, n, [(x, incx), (y, incy)], true)
    }

    [sscal, dscal, cscal, zscal];
    fn(call, n, alpha, x, incx)
    [_, _, csscal, zdscal];
    fn(call, n, alpha: R, x, incx) {
        call.run(&Elementwise::Scal(alpha.to_c64()), &[HostMatrix::forward(x, incx, n)]);
    }

    [srot, drot, csrot, zdrot];
    fn(call, n, x, incx, y, incy, cosine: R, sine: R) {
        let op = Elementwise::rotation(cosine.to_c64(), sine.to_c64());
        elementwise(call, &op, n, [(x, incx), (y, incy)], true)
    }

    [srotm, drotm, _, _];
    fn(call, n, x, incx, y, incy, parameters: *mut T) {
        let flag = parameters.read().to_c64().re;
        let known = IMPLIED.iter().find(|(known, _)| *known == flag);
        let (_, implied) = known.unwrap_or(&IMPLIED[if flag < 0.0 { 3 } else { 1 }]);
        let element =
            |n: usize| implied[n].map_or_else(|| parameters.add(1 + n).read().to_c64(), c64::from);
        let matrix = [[0, 2], [1, 3]].map(|row| row.map(element));
        let n = if flag == IMPLIED[0].0 { 0 } else { n };
        elementwise(call, &Elementwise::Rot(matrix), n, [(x, incx), (y, incy)], true)
    }

    // A real `b` becomes the one number from which the rotation can be found again.
    [srotg, drotg, crotg, zrotg];
    fn(call, a, b, c: *mut R, s: *mut T) {
        if !call.stays_on_the_host() {
            return;
        }
        let (Rotation { cosine, sine }, r) = latite::rotg(*a, *b);
        if !T::TYPE.is_complex() {
            *b = match cosine.to_c64().re {
                _ if *b == T::ZERO || (*a).to_c64().norm() > (*b).to_c64().norm() => sine,
                0.0 => T::ONE,
                cosine => convert(cosine.recip()),
            };
        }
        (*a, *c, *s) = (r, cosine, sine);
    }

    [srotmg, drotmg, _, _];
    fn(call, d1: *mut T, d2: *mut T, x, y: T, parameters: *mut T) {
        if !call.stays_on_the_host() {
            return;
        }
        let found = latite::rotmg([*d1, *d2], *x, y);
        ([*d1, *d2], *x) = (found.weights, found.x);
        let elements = [0, 1, 2, 3].map(|n| found.matrix[n % 2][n / 2]);
        let fits = |implied: &[Option<f64>; 4]| {
            implied.iter().zip(elements).all(|(one, own)| one.is_none_or(|one| own == one as T))
        };
        let (flag, implied) =
            IMPLIED.iter().find(|(_, implied)| fits(implied)).unwrap_or(&IMPLIED[3]);
        parameters.write(convert(*flag));
        (0..4)
            .filter(|n| implied[*n].is_none())
            .for_each(|n| parameters.add(1 + n).write(elements[n]));
    }

    [sdot, ddot, _, _];
    fn(call, n, x, incx, y, incy) -> T {
        dot(call, n, [(x, incx), (y, incy)], false)
    }

    [dsdot, _, _, _];
    fn(call, n, x, incx, y, incy) -> f64 {
        wide_dot(call, n, [(x, incx), (y, incy)])
    }

    [sdsdot, _, _, _];
    fn(call, n, start: T, x, incx, y, incy) -> T {
        (f64::from(start) + wide_dot(call, n, [(x, incx), (y, incy)])) as f32
    }

    [snrm2, dnrm2, scnrm2, dznrm2];
    fn(call, n, x, incx) -> R {
        reduce(call, Measure::Norm, HostMatrix::vector(x, incx, n.max(0) as usize), None)
    }

    [sasum, dasum, scasum, dzasum];
    fn(call, n, x, incx) -> R {
        reduce(call, Measure::AbsoluteSum, HostMatrix::forward(x, incx, n), None)
    }

    [isamax, idamax, icamax, izamax];
    fn(call, n, x, incx) -> Index {
        // With this alignment, the index is written in place.
        let mut index = u64::MAX;
        let pair = (&raw mut index).cast::<[i32; 2]>();
        let matrices =
            [HostMatrix::forward(x, incx, n), HostMatrix::dense(pair.cast::<i32>(), [2, 1])];
        call.run(&Reduce(Measure::LargestMagnitude), &matrices);
        Index(Reduce::indices(&*pair).next().flatten())
    }

    [_, _, scabs1, dcabs1];
    fn(call, value: T) -> R {
        call.stays_on_the_host();
        Scalar::from_c64(c64::from(value.to_c64().l1_norm()))
    }
}

export! {
    fortran:

    [_, _, cdotu, zdotu] where conjugates = false;
    [_, _, cdotc, zdotc] where conjugates = true;
    fn(call, n, x, incx, y, incy) -> T {
        dot(call, n, [(x, incx), (y, incy)], conjugates)
    }
}

export! {
    c:

    // CBLAS's `dotu_sub` and `dotc_sub`, which give a complex result through a pointer.
    [_, _, cdotu_sub, zdotu_sub] where conjugates = false;
    [_, _, cdotc_sub, zdotc_sub] where conjugates = true;
    fn(call, n, x, incx, y, incy, result: *mut T) {
        let sum = dot(call, n, [(x, incx), (y, incy)], conjugates);
        // The result may lie in a vector that the program's own library has yet to read.
        if !call.can_forward() {
            result.write(sum);
        }
    }
}
