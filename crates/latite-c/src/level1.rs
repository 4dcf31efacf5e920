//! BLAS of level 1. The routines that work element by element also take matrices.

use latite::Rotation;
use latite_core::base::Scalar;
use latite_core::ops::{Elementwise, Lacpy, Measure, Reduce};

use crate::argument::scalar_type;
use crate::code::{Code, Outcome, bad, guarded};
use crate::matrix::{Matrix, Number, Type, latite_real};
use crate::queue::Queue;
use crate::run::{integers, store};

unsafe fn find(queue: *mut Queue, measure: Measure, x: Matrix, indices: *mut i64) -> Outcome {
    let from_one = |index: Option<usize>| index.map_or(0, |index| index as i64 + 1);
    // SAFETY: the crate's contract.
    unsafe {
        store(Reduce::indices(&integers(queue, Reduce(measure), [x])?).map(from_one), indices)
    }
}

routines! {
    /// y = alpha * x + y
    latite_axpy(alpha: Number, x, y) => (Elementwise::Axpy(alpha.of_type(x.r#type)?), [x, y]),

    /// x = alpha * x
    latite_scal(alpha: Number, x) => (Elementwise::Scal(alpha.of_type(x.r#type)?), [x]),

    /// Exchanges x and y.
    latite_swap(x, y) => (Elementwise::Swap, [x, y]),

    /// y = x. This is also `lacpy` of a whole matrix.
    latite_copy(x, y) => (Lacpy::PLAIN, [x, y]),

    /// B = alpha * A
    latite_omatcopy(alpha: Number, a, b) => (Lacpy { alpha: alpha.of_type(a.r#type)? }, [a, b]),

    /// z = alpha * x * y + beta * z, element by element.
    latite_had(alpha: Number, x, y, beta: Number, z) =>
        (Elementwise::Hadamard(alpha.of_type(x.r#type)?, beta.of_type(x.r#type)?), [x, y, z]),

    /// The sum of x * y, into one element on the device for each pair of vectors. For `dotc`, conjugate x.
    latite_dot(x, y, result) => (Reduce(Measure::Dot), [x, y, result]),

    /// The sum of each vector's elements, into one element on the device.
    latite_sum(x, result) => (Reduce(Measure::Sum), [x, result]),

    /// The sum of each vector's |re| + |im|, into one real element on the device.
    latite_asum(x, result) => (Reduce(Measure::AbsoluteSum), [x, result]),

    /// The Euclidean norm of each vector, into one real element on the device.
    latite_nrm2(x, result) => (Reduce(Measure::Norm), [x, result]),

    /// Waits, and gives the host the index of each vector's largest |re| + |im|. An index counts from 1,
    /// and is 0 for an empty vector.
    latite_iamax(x, indices: *mut i64) = |queue| find(queue, Measure::LargestMagnitude, x, indices),

    /// Like `latite_iamax`, for the least |re| + |im|.
    latite_iamin(x, indices: *mut i64) = |queue| find(queue, Measure::LeastMagnitude, x, indices),

    /// Like `latite_iamax`, for the largest real part.
    latite_imax(x, indices: *mut i64) = |queue| find(queue, Measure::Largest, x, indices),

    /// Like `latite_iamax`, for the least real part.
    latite_imin(x, indices: *mut i64) = |queue| find(queue, Measure::Least, x, indices),

    /// (x, y) = (cosine * x + sine * y, cosine * y - conj(sine) * x)
    latite_rot(cosine: f64, sine: Number, x, y) => {
        let op =
            Elementwise::rotation(latite_real(cosine).of_type(x.r#type)?, sine.of_type(x.r#type)?);
        (op, [x, y])
    },

    /// Multiplies each pair (x, y) by the host's 2x2 matrix, which is given by rows.
    latite_rotm(matrix: *const f64, x, y) => {
        // The matrix is null, or has four numbers.
        let Some(matrix) = matrix.cast::<[f64; 4]>().as_ref() else {
            return bad("the matrix is null");
        };
        let [a, b, c, d] = matrix.map(|element| latite_real(element).of_type(x.r#type));
        (Elementwise::Rot([[a?, b?], [c?, d?]]), [x, y])
    },
}

/// Finds on the host the rotation that takes (a, b) to (r, 0), as BLAS does in this type. The three
/// results are the cosine, the sine and r.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_rotg(
    r#type: Type,
    a: Number,
    b: Number,
    results: *mut Number,
) -> Code {
    guarded(|| {
        let (a, b) = (a.of_type(r#type)?, b.of_type(r#type)?);
        let found = latite_core::with_any_scalar!(scalar_type(r#type)?, T => {
            let (Rotation { cosine, sine }, r) = latite::rotg(T::from_c64(a), T::from_c64(b));
            [Number::of(cosine), Number::of(sine), Number::of(r)]
        });
        // SAFETY: the crate's contract.
        unsafe { store(found.into_iter(), results) }
    })
}

/// Finds on the host the 2x2 matrix for `latite_rotm` that takes (x, y) to (x', 0) under two weights.
/// `state` holds the weights and x, and is overwritten with their new values.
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
