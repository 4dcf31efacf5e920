//! Vectors alone. These routines report no bad arguments: a length under 1 is an empty vector.
//!
//! Each function is unsafe because it needs the caller's arrays to be as BLAS requires.

use std::ffi::c_int;

use latite::{Mat, MatMut, MatRef, Result, Rotation, Scalar, c64};

use crate::abi::Index;
use crate::call::Call;
use crate::level3::convert;
use crate::operand::Operand;
use crate::run::work;

/// Operands for a call on all `n` elements, or else on each in turn, since with an increment of zero
/// an output is one element that every step updates.
fn steps<T, const N: usize>(
    n: c_int,
    vectors: [(*mut T, c_int); N],
    outputs: usize,
) -> impl Iterator<Item = [Operand<T>; N]> {
    let length = n.max(0) as usize;
    let is_serial = vectors[N - outputs..].iter().any(|(_, increment)| *increment == 0);
    let share = if is_serial { 1 } else { length.max(1) };
    (0..length).step_by(share).map(move |first| {
        vectors
            .map(|(start, increment)| Operand::vector(start, increment, length).part(first, share))
    })
}

pub unsafe fn axpy<T: Scalar>(
    call: &mut Call,
    n: c_int,
    alpha: T,
    x: *mut T,
    incx: c_int,
    y: *mut T,
    incy: c_int,
) {
    for [x, y] in steps(n, [(x, incx), (y, incy)], 1) {
        // SAFETY: the caller vouches for the arrays.
        unsafe {
            call.run(work(alpha, [y.elements(), 1, 1]), [x], y, &|[x], y| latite::axpy(alpha, x, y))
        }
    }
}

pub unsafe fn copy<T: Scalar>(
    call: &mut Call,
    n: c_int,
    x: *mut T,
    incx: c_int,
    y: *mut T,
    incy: c_int,
) {
    for [x, y] in steps(n, [(x, incx), (y, incy)], 1) {
        let (work, y) = (y.elements() as f64, y.scaled_by(T::ZERO));
        // SAFETY: the caller vouches for the arrays.
        unsafe { call.run(work, [x], y, &|[x], mut y| y.copy_from(x)) }
    }
}

pub unsafe fn scal<T: Scalar>(
    call: &mut Call,
    n: c_int,
    alpha: impl Scalar,
    x: *mut T,
    incx: c_int,
) {
    let x = Operand::forward(x, incx, n);
    // SAFETY: the caller vouches for the array.
    unsafe { call.run(x.elements() as f64, [], x, &|[], x| latite::scal(convert(alpha), x)) }
}

unsafe fn update_both<T: Scalar>(
    call: &mut Call,
    n: c_int,
    vectors: [(*mut T, c_int); 2],
    routine: impl Fn(MatMut<T>, MatMut<T>) -> Result<()>,
) {
    for both in steps(n, vectors, 2) {
        // SAFETY: the caller vouches for the arrays.
        unsafe { call.run_for(both[0].elements() as f64, [], both, &|[], [x, y]| routine(x, y)) };
    }
}

pub unsafe fn swap<T: Scalar>(
    call: &mut Call,
    n: c_int,
    x: *mut T,
    incx: c_int,
    y: *mut T,
    incy: c_int,
) {
    // SAFETY: the caller vouches for the arrays.
    unsafe { update_both(call, n, [(x, incx), (y, incy)], latite::swap) }
}

pub unsafe fn rot<T: Scalar>(
    call: &mut Call,
    n: c_int,
    x: *mut T,
    incx: c_int,
    y: *mut T,
    incy: c_int,
    cosine: T::RealPart,
    sine: T::RealPart,
) {
    let rotation = Rotation { cosine, sine: convert(sine) };
    // SAFETY: the caller vouches for the arrays.
    unsafe { update_both(call, n, [(x, incx), (y, incy)], |x, y| latite::rot(rotation, x, y)) }
}

/// Each flag of a modified rotation, and the elements that it implies, by columns.
const IMPLIED: [(f64, [Option<f64>; 4]); 4] = [
    (-2.0, [Some(1.0), Some(0.0), Some(0.0), Some(1.0)]),
    (1.0, [None, Some(-1.0), Some(1.0), None]),
    (0.0, [Some(1.0), None, None, Some(1.0)]),
    (-1.0, [None; 4]),
];

pub unsafe fn rotm<T: Scalar>(
    call: &mut Call,
    n: c_int,
    x: *mut T,
    incx: c_int,
    y: *mut T,
    incy: c_int,
    parameters: *mut T,
) {
    // SAFETY: the caller vouches for the arrays.
    unsafe {
        let flag = parameters.read().to_c64().re;
        let known = IMPLIED.iter().find(|(known, _)| *known == flag);
        let (_, implied) = known.unwrap_or(&IMPLIED[if flag < 0.0 { 3 } else { 1 }]);
        let element = |n: usize| implied[n].map_or_else(|| parameters.add(1 + n).read(), convert);
        let matrix = [[0, 2], [1, 3]].map(|row| row.map(element));
        let n = if flag == IMPLIED[0].0 { 0 } else { n };
        update_both(call, n, [(x, incx), (y, incy)], |x, y| latite::rotm(matrix, x, y))
    }
}

pub unsafe fn rotmg<T: Scalar<RealPart = T>>(
    call: &mut Call,
    d1: *mut T,
    d2: *mut T,
    x: *mut T,
    y: T,
    parameters: *mut T,
) {
    if !call.stays_on_the_host() {
        return;
    }
    // SAFETY: the caller vouches for the addresses.
    unsafe {
        let found = latite::rotmg([*d1, *d2], *x, y);
        ([*d1, *d2], *x) = (found.weights, found.x);
        let elements = [0, 1, 2, 3].map(|n| found.matrix[n % 2][n / 2]);
        let fits = |implied: &[Option<f64>; 4]| {
            implied.iter().zip(elements).all(|(one, own)| one.is_none_or(|one| own == convert(one)))
        };
        let (flag, implied) =
            IMPLIED.iter().find(|(_, implied)| fits(implied)).unwrap_or(&IMPLIED[3]);
        parameters.write(convert(*flag));
        (0..4)
            .filter(|n| implied[*n].is_none())
            .for_each(|n| parameters.add(1 + n).write(elements[n]));
    }
}

/// A real `b` becomes the one number from which the rotation can be found again.
pub unsafe fn rotg<T: Scalar>(
    call: &mut Call,
    a: *mut T,
    b: *mut T,
    c: *mut T::RealPart,
    s: *mut T,
) {
    if !call.stays_on_the_host() {
        return;
    }
    // SAFETY: the caller vouches for the addresses.
    unsafe {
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
}

/// The result is zero for a call that is left to the program's own library.
unsafe fn reduce<T: Scalar, R: Scalar, const N: usize>(
    call: &mut Call,
    vectors: [Operand<T>; N],
    routine: impl Fn([MatRef<T>; N]) -> Result<Mat<R>>,
) -> R {
    let work = vectors[0].elements() as f64;
    // SAFETY: the caller vouches for the arrays.
    unsafe { call.run_for(work, vectors, [], &|vectors, []| Ok(routine(vectors)?.to_vec()?[0])) }
        .unwrap_or(R::ZERO)
}

pub unsafe fn dot<T: Scalar, const CONJUGATES: bool>(
    call: &mut Call,
    n: c_int,
    x: *mut T,
    incx: c_int,
    y: *mut T,
    incy: c_int,
) -> T {
    let both =
        [(x, incx), (y, incy)].map(|(start, step)| Operand::vector(start, step, n.max(0) as usize));
    // SAFETY: the caller vouches for the arrays.
    unsafe {
        reduce(call, both, |[x, y]| latite::dot(if CONJUGATES { x.conjugate() } else { x }, y))
    }
}

/// The form in which C gets a complex one.
pub unsafe fn dot_into<T: Scalar, const CONJUGATES: bool>(
    call: &mut Call,
    n: c_int,
    x: *mut T,
    incx: c_int,
    y: *mut T,
    incy: c_int,
    result: *mut T,
) {
    // SAFETY: the caller vouches for the arrays.
    unsafe {
        let sum = dot::<T, CONJUGATES>(call, n, x, incx, y, incy);
        // The result may lie in a vector that the program's own library has yet to read.
        if !call.can_forward() {
            result.write(sum);
        }
    }
}

/// `dsdot`, which sums in `f64`.
pub unsafe fn wide_dot(
    call: &mut Call,
    n: c_int,
    x: *mut f32,
    incx: c_int,
    y: *mut f32,
    incy: c_int,
) -> f64 {
    const STRETCH: usize = 1 << 16;
    let length = n.max(0) as usize;
    let sums = (0..length).step_by(STRETCH).map(|first| {
        let share = STRETCH.min(length - first);
        // SAFETY: the caller vouches for the arrays, and the copies are our own.
        unsafe {
            let mut wide = [(x, incx), (y, incy)].map(|(start, increment)| {
                let part = Operand::vector(start, increment, length).part(first, share);
                Vec::from_iter((0..share).map(|row| f64::from(part.at(row, 0).read())))
            });
            let both = wide.each_mut().map(|own| Operand::vector(own.as_mut_ptr(), 1, share));
            reduce(call, both, |[x, y]| latite::dot(x, y))
        }
    });
    sums.fold(0.0, |total, sum| total + sum)
}

/// `sdsdot`.
pub unsafe fn wide_dot_from(
    call: &mut Call,
    n: c_int,
    start: f32,
    x: *mut f32,
    incx: c_int,
    y: *mut f32,
    incy: c_int,
) -> f32 {
    // SAFETY: the caller vouches for the arrays.
    (f64::from(start) + unsafe { wide_dot(call, n, x, incx, y, incy) }) as f32
}

pub unsafe fn nrm2<T: Scalar>(call: &mut Call, n: c_int, x: *mut T, incx: c_int) -> T::RealPart {
    // SAFETY: the caller vouches for the array.
    unsafe { reduce(call, [Operand::vector(x, incx, n.max(0) as usize)], |[x]| latite::nrm2(x)) }
}

pub unsafe fn asum<T: Scalar>(call: &mut Call, n: c_int, x: *mut T, incx: c_int) -> T::RealPart {
    // SAFETY: the caller vouches for the array.
    unsafe { reduce(call, [Operand::forward(x, incx, n)], |[x]| latite::asum(x)) }
}

pub unsafe fn iamax<T: Scalar>(call: &mut Call, n: c_int, x: *mut T, incx: c_int) -> Index {
    let x = Operand::forward(x, incx, n);
    // SAFETY: the caller vouches for the array.
    let found =
        unsafe { call.run_for(x.elements() as f64, [x], [], &|[x], []| Ok(latite::iamax(x)?[0])) };
    Index(found.flatten())
}

pub unsafe fn abs1<T: Scalar>(call: &mut Call, value: T) -> T::RealPart {
    call.stays_on_the_host();
    Scalar::from_c64(c64::from(value.to_c64().l1_norm()))
}
