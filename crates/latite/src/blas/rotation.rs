//! Plane rotations, which are found on the host in `f64` and applied by [`rot`](crate::rot) and
//! [`rotm`](crate::rotm).

use latite_core::base::{Scalar, c64};

/// The matrix with the rows (c, s) and (−conj(s), c).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rotation<T: Scalar> {
    /// The cosine c, which is real.
    pub cosine: T::RealPart,
    /// The sine s.
    pub sine: T,
}

/// The rotation that takes (a, b) to (r, 0), and r. Nothing overflows or underflows unless r does.
///
/// As in BLAS, a real r has the sign of the larger of a and b, and a complex one the phase of a.
pub fn rotg<T: Scalar>(a: T, b: T) -> (Rotation<T>, T) {
    if b == T::ZERO {
        return (Rotation { cosine: Scalar::ONE, sine: T::ZERO }, a);
    }
    let (a, b) = (a.to_c64(), b.to_c64());
    let largest_part = |value: c64| value.re.abs().max(value.im.abs());
    let leader = if T::TYPE.is_complex() || a.re.abs() > b.re.abs() { a } else { b };
    let phase = match largest_part(leader) {
        0.0 => c64::ONE,
        size => leader / size / (leader / size).norm(),
    };
    let size = largest_part(a).max(largest_part(b));
    let (a, b) = (a / size, b / size);
    let length = a.norm().hypot(b.norm());
    let cosine = Scalar::from_c64(((a * phase.conj()).re / length).into());
    let sine = T::from_c64(phase * b.conj() / length);
    (Rotation { cosine, sine }, T::from_c64(phase * length * size))
}

/// What [`rotmg`] finds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModifiedRotation<T> {
    /// The rotation's matrix, by rows. It takes (x, y) to (`x`, 0).
    pub matrix: [[T; 2]; 2],
    /// The new weights.
    pub weights: [T; 2],
    /// The new x.
    pub x: T,
}

/// The weights are kept between the square of this and its reciprocal.
const WEIGHT_SCALE: f64 = 4096.0;

/// The rotation of (√d₁·x, √d₂·y) onto its first axis, with the square roots kept implicit in the
/// weights d.
///
/// A negative d₂ takes a row out of a sum of squares. If that would make the sum negative, or if d₁
/// is negative, everything that is returned is zero.
pub fn rotmg<T: Scalar<RealPart = T>>(weights: [T; 2], x: T, y: T) -> ModifiedRotation<T> {
    let ([d1, d2], [x, y]) = (weights.map(|d| d.to_c64().re), [x, y].map(|v| v.to_c64().re));
    let rounded = |matrix: [[f64; 2]; 2], weights: [f64; 2], x: f64| {
        let round = |value: f64| T::from_c64(value.into());
        ModifiedRotation {
            matrix: matrix.map(|row| row.map(round)),
            weights: weights.map(round),
            x: round(x),
        }
    };
    let (p1, p2) = (d1 * x, d2 * y);
    if d1 >= 0.0 && p2 == 0.0 {
        return rounded([[1.0, 0.0], [0.0, 1.0]], [d1, d2], x);
    }
    // The two ones are placed so that the product of the other two elements is at most 1 in
    // magnitude.
    let keeps_order = (p1 * x).abs() > (p2 * y).abs();
    let (mut matrix, weights, x, growth) = if keeps_order {
        ([[1.0, p2 / p1], [-y / x, 1.0]], [d1, d2], x, 1.0 + p2 / p1 * (y / x))
    } else {
        ([[p1 / p2, 1.0], [-1.0, x / y]], [d2, d1], y, 1.0 + p1 / p2 * (x / y))
    };
    if d1 < 0.0 || growth <= 0.0 || (!keeps_order && d2 < 0.0) {
        return rounded([[0.0; 2]; 2], [0.0; 2], 0.0);
    }
    let (mut weights, mut images) = (weights.map(|weight| weight / growth), [x * growth, 0.0]);
    for ((weight, row), image) in weights.iter_mut().zip(&mut matrix).zip(&mut images) {
        let limit = WEIGHT_SCALE.powi(2);
        while weight.is_finite()
            && *weight != 0.0
            && (weight.abs() <= limit.recip() || weight.abs() >= limit)
        {
            let scale = if weight.abs() >= limit { WEIGHT_SCALE } else { WEIGHT_SCALE.recip() };
            (*weight, *row, *image) =
                (*weight / scale.powi(2), row.map(|h| h * scale), *image * scale);
        }
    }
    rounded(matrix, weights, images[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rotation_is_unitary_and_clears_b_at_every_scale() {
        let values = [(3.0, 0.0), (-4.0, 1.0), (0.0, 0.0), (0.0, -2.0), (1e-30, 0.0)];
        for scale in [1.0, 1e300, 1e-280] {
            for (a, b) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
                let [a, b] = [a, b].map(|&(re, im)| c64::new(re, im) * scale);
                let (Rotation { cosine, sine }, r) = rotg(a, b);
                assert!((cosine.hypot(sine.norm()) - 1.0).abs() < 1e-15 && cosine >= 0.0);
                let errors = [a * cosine + sine * b - r, b * cosine - sine.conj() * a];
                assert!(errors.iter().all(|error| error.norm() <= 1e-13 * r.norm()), "{a} {b}");
            }
        }
        assert_eq!(rotg(3.0f32, -4.0), (Rotation { cosine: -0.6, sine: 0.8 }, -5.0));
    }

    #[test]
    fn a_modified_rotation_clears_y_and_keeps_the_weighted_length() {
        for (d1, d2, x, y) in [
            (2.0, 3.0, 5.0, 1.0),
            (2.0, 3.0, 1.0, 5.0),
            (1e20, 1e-20, 1e-9, 1e12),
            (4.0, -1.0, 2.0, 1.0f64),
        ] {
            let ModifiedRotation { matrix: [top, bottom], weights, x: new } = rotmg([d1, d2], x, y);
            assert!((top[0] * x + top[1] * y - new).abs() <= 1e-15 * new.abs());
            assert!((bottom[0] * x + bottom[1] * y).abs() <= 1e-15 * (bottom[0] * x).abs());
            assert!((weights[0] * new * new / (d1 * x * x + d2 * y * y) - 1.0).abs() < 1e-15);
            assert!(weights.iter().all(|weight| weight.abs().log2().abs() < 24.0));
        }
        assert_eq!(rotmg([1.0, -9.0], 1.0, 1.0).weights, [0.0; 2]);
        assert!(rotmg([f64::INFINITY, 1.0], 1.0, 1.0).weights[0].is_infinite());
    }
}
