//! BLAS of level 1. What works element by element also takes matrices.

use latite::internal::foreign::Element;
use latite::internal::host_collect;
use latite::{Mat, MatRef, Rotation, Scalar};

use crate::argument::{Argument, real};
use crate::code::{Code, Outcome, bad, guarded};
use crate::matrix::{Matrix, Number, Type};
use crate::queue::Queue;
use crate::run::{element_of, run};

/// y = alpha * x + y
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_axpy(
    queue: *mut Queue,
    alpha: Number,
    x: Matrix,
    y: Matrix,
) -> Code {
    run!(queue, [x] => [y], T => { latite::axpy::<T>(alpha.get()?, x.read()?, y.write()?) })
}

/// x = alpha * x
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_scal(queue: *mut Queue, alpha: Number, x: Matrix) -> Code {
    run!(queue, [] => [x], T => { latite::scal::<T>(alpha.get()?, x.write()?) })
}

/// Exchanges x and y.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_swap(queue: *mut Queue, x: Matrix, y: Matrix) -> Code {
    run!(queue, [] => [x, y], T => { latite::swap::<T>(x.write()?, y.write()?) })
}

/// y = x. It is also `lacpy`, for a whole matrix.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_copy(queue: *mut Queue, x: Matrix, y: Matrix) -> Code {
    run!(queue, [x] => [y], T => { y.write::<T>()?.copy_from(x.read()?) })
}

/// B = alpha * A
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_omatcopy(
    queue: *mut Queue,
    alpha: Number,
    a: Matrix,
    b: Matrix,
) -> Code {
    run!(queue, [a] => [b], T => { latite::omatcopy::<T>(alpha.get()?, a.read()?, b.write()?) })
}

/// z = alpha * x * y + beta * z, element by element.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_had(
    queue: *mut Queue,
    alpha: Number,
    x: Matrix,
    y: Matrix,
    beta: Number,
    z: Matrix,
) -> Code {
    run!(queue, [x, y] => [z], T => {
        latite::hadamard::<T>(alpha.get()?, x.read()?, y.read()?, beta.get()?, z.write()?)
    })
}

fn store<T: Scalar>(sums: latite::Result<Mat<T>>, result: Argument) -> Outcome {
    Ok(result.write()?.copy_from(sums?.view())?)
}

/// The sum of x * y, into one element on the device for each pair. For `dotc`, conjugate x.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_dot(
    queue: *mut Queue,
    x: Matrix,
    y: Matrix,
    result: Matrix,
) -> Code {
    run!(queue, [x, y] => [result], T => { store(latite::dot::<T>(x.read()?, y.read()?), result) })
}

/// The sum of the elements, like `latite_dot`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_sum(queue: *mut Queue, x: Matrix, result: Matrix) -> Code {
    run!(queue, [x] => [result], T => { store(latite::sum::<T>(x.read()?), result) })
}

/// The sum of |re| + |im|, into a real element.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_asum(queue: *mut Queue, x: Matrix, result: Matrix) -> Code {
    run!(queue, [x] => [result], T => { store(latite::asum::<T>(x.read()?), result) })
}

/// The Euclidean norm, into a real element.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_nrm2(queue: *mut Queue, x: Matrix, result: Matrix) -> Code {
    run!(queue, [x] => [result], T => { store(latite::nrm2::<T>(x.read()?), result) })
}

type Search<T> = fn(MatRef<T>) -> latite::Result<Vec<Option<usize>>>;

fn locate<T: Scalar>(search: Search<T>, x: Argument, indices: *mut i64) -> Outcome {
    let from_one = |index: Option<usize>| index.map_or(0, |index| index as i64 + 1);
    // SAFETY: the crate's contract.
    unsafe { x.tell(&host_collect(search(x.read()?)?.into_iter().map(from_one))?, indices) }
}

/// Waits, and gives the host the index of each vector's largest |re| + |im|: from 1, or 0 if it
/// is empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_iamax(queue: *mut Queue, x: Matrix, indices: *mut i64) -> Code {
    run!(queue, [x] => [], T => { locate::<T>(latite::iamax, x, indices) })
}

/// The same for the least.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_iamin(queue: *mut Queue, x: Matrix, indices: *mut i64) -> Code {
    run!(queue, [x] => [], T => { locate::<T>(latite::iamin, x, indices) })
}

/// The same for the largest real part.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_imax(queue: *mut Queue, x: Matrix, indices: *mut i64) -> Code {
    run!(queue, [x] => [], T => { locate::<T>(latite::imax, x, indices) })
}

/// The same for the least real part.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_imin(queue: *mut Queue, x: Matrix, indices: *mut i64) -> Code {
    run!(queue, [x] => [], T => { locate::<T>(latite::imin, x, indices) })
}

/// (x, y) = (cosine * x + sine * y, cosine * y - conj(sine) * x)
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_rot(
    queue: *mut Queue,
    cosine: f64,
    sine: Number,
    x: Matrix,
    y: Matrix,
) -> Code {
    run!(queue, [] => [x, y], T => {
        let rotation = Rotation::<T> { cosine: real(cosine), sine: sine.get()? };
        latite::rot(rotation, x.write()?, y.write()?)
    })
}

/// Multiplies each pair (x, y) by the host's 2x2 matrix, which is given by rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_rotm(
    queue: *mut Queue,
    matrix: *const f64,
    x: Matrix,
    y: Matrix,
) -> Code {
    // SAFETY: it is null, or has four numbers.
    let matrix = unsafe { matrix.cast::<[[f64; 2]; 2]>().as_ref() };
    run!(queue, [] => [x, y], T => {
        let Some(matrix) = matrix else { return bad("the matrix is null") };
        latite::rotm::<T>(matrix.map(|row| row.map(real)), x.write()?, y.write()?)
    })
}

/// On the host, the rotation that takes (a, b) to (r, 0), as BLAS finds it in this type. The three
/// results are the cosine, the sine and r.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_rotg(
    r#type: Type,
    a: Number,
    b: Number,
    results: *mut Number,
) -> Code {
    guarded(|| {
        // SAFETY: the crate's contract.
        let results = unsafe { results.cast::<[Number; 3]>().as_mut() };
        let (Some(Element::Scalar(scalar)), Some(results)) = (element_of(r#type), results) else {
            return bad("the type is not one of numbers, or the results are null");
        };
        latite::with_any_scalar!(scalar, T => {
            let (Rotation { cosine, sine }, r) = latite::rotg::<T>(a.get()?, b.get()?);
            *results = [Number::of(cosine), Number::of(sine), Number::of(r)];
        });
        Ok(())
    })
}

/// On the host, the 2x2 matrix for `latite_rotm` that takes (x, y) to (x', 0) under two weights.
/// `state` is the weights and x, which it overwrites.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_rotmg(state: *mut f64, y: f64, matrix: *mut f64) -> Code {
    guarded(|| {
        // SAFETY: the crate's contract.
        let places = unsafe {
            state.cast::<[f64; 3]>().as_mut().zip(matrix.cast::<[[f64; 2]; 2]>().as_mut())
        };
        let Some((state, matrix)) = places else { return bad("the state or the matrix is null") };
        let rotation = latite::rotmg([state[0], state[1]], state[2], y);
        (*state, *matrix) =
            ([rotation.weights[0], rotation.weights[1], rotation.x], rotation.matrix);
        Ok(())
    })
}
