//! The principal logarithm, by inverse scaling and squaring: log T = 2ˢ·log(T^(1/2ˢ)).
//!
//! The host reads the norms that choose each matrix's s, so this waits. It also finds the diagonal,
//! from the eigenvalues: that is all that cancels in T^(1/2ˢ) − I.

use super::root::Roots;
use super::{backward_error, one_norms, room_for_values, schur_forms, transform};
use crate::kernels::functions::combine::combine;
use crate::kernels::functions::conclude::Causes;
use crate::kernels::transfer::{download_vec, upload};
use crate::linalg::common::*;

/// The nodes and the weights of Gauss and Legendre's rule of 7 points, from the middle outwards. On
/// log(I + R) = ∫₀¹ (I + x·R)⁻¹·R dx, the rule is the Padé approximant of that degree.
const RULE: [[f64; 2]; 4] = [
    [0.0, 0.4179591836734694],
    [0.4058451513773972, 0.3818300505051189],
    [0.7415311855993945, 0.27970539148927664],
    [0.9491079123427585, 0.1294849661688697],
];
/// While R's powers grow no faster than this, that approximant's backward error is within the roundoff
/// of `f64`.
const RADIUS: f64 = 0.264;
/// A matrix is singular to working precision if rounding has changed its determinant by this share.
const MAX_CHANGE: f64 = 0.25;

pub fn logarithm(a: View, x: View, statuses: View) -> Result<()> {
    let (causes, values) = (Causes::new(&a, 2)?, room_for_values(&a)?);
    let forms = schur_forms(a, &values, &causes, 0)?;
    let [t, z] = forms.views();
    if a.is_empty() {
        return causes.conclude(t, x, statuses);
    }
    let (taker, mut diagonal) =
        (Roots::new(values.view(), causes.of_step(1))?, t.diagonal().to_c64()?);
    let room = [backward_error(a, [t, z])?, forms.t.retyped(t.scalar)?, forms.t.retyped(t.scalar)?];
    let [r, system, term] = room.each_ref().map(Scratch::view);
    let is_inside = judge([t, r, system, term], &taker, causes.of_step(1))?;
    let roots = take_roots([t, r, system, term], is_inside, &taker)?;
    Assembly::new([Fill::Zero; 3], t, t).run()?;
    for [node, weight] in
        RULE.into_iter().chain(RULE[1..].iter().map(|[node, weight]| [-node, *weight]))
    {
        combine(&[r, system, term], 1, 1..3, &[(1.0 + node) / 2.0, 1.0, 1.0, 0.0])?;
        system.upper().solve(term)?;
        combine(&[t, term], 2, 0..1, &[1.0, weight / 2.0, 0.0])?;
    }
    // The factor 2ˢ is in two parts, since it may be out of range.
    for part in 0..2 {
        let factors = roots.iter().map(|roots| [2f64.powi((roots + part) / 2), 0.0]);
        combine(&[t], 1, 0..1, &host_collect(factors)?.concat())?;
    }
    diagonal.iter_mut().for_each(|value| *value = natural_logarithm(*value));
    t.diagonal().set_from_c64(&diagonal)?;
    transform(z, t, z)?;
    causes.conclude(t, x, statuses)
}

/// Whether each T has a logarithm: it must have a root, and be regular. Any other gets its status.
fn judge([t, error, root, change]: [View; 4], taker: &Roots, statuses: View) -> Result<Vec<bool>> {
    // To first order, the determinant changes by the share tr(T⁻¹·δT).
    copy::plain(error, change)?;
    t.upper().solve(change)?;
    copy::plain(t, root)?;
    taker.take_and_judge(root, error)?;
    let [changes, roots] = [change.diagonal().to_c64()?, root.diagonal().to_c64()?];
    let mut codes = download_vec::<i32>(statuses)?;
    for (code, (changes, roots)) in
        codes.iter_mut().zip(changes.chunks(t.rows()).zip(roots.chunks(t.rows())))
    {
        if roots.contains(&c64::ZERO) || changes.iter().sum::<c64>().norm() >= MAX_CHANGE {
            *code = Status::OutsideDomain.code();
        }
    }
    upload(bytemuck::cast_slice(&codes), statuses)?;
    host_collect(codes.into_iter().map(|code| code == 0))
}

/// Takes roots of each T that `is_open` until R = T − I is small, and returns how many.
fn take_roots(
    [t, r, first, second]: [View; 4],
    mut is_open: Vec<bool>,
    taker: &Roots,
) -> Result<Vec<i32>> {
    let mut roots = host_zeros::<i32>(is_open.len())?;
    // A root at least halves what is far from the identity, so the type's range bounds their number.
    for _ in 0..2 * f64::MAX_EXP {
        combine(&[t, r], 1, 1..2, &[1.0, -1.0])?;
        for ((is_open, roots), growth) in
            is_open.iter_mut().zip(&mut roots).zip(growths(r, [first, second])?)
        {
            *is_open &= growth > RADIUS && growth.is_finite();
            *roots += i32::from(*is_open);
        }
        if !is_open.contains(&true) {
            break;
        }
        // The matrices that are done take the root of the identity, and keep their own T.
        let weights = |of_open: &[f64], of_done: &[f64]| {
            host_collect(is_open.iter().map(|is_open| if *is_open { of_open } else { of_done }))
                .map(|all| all.concat())
        };
        combine(&[t, r], 1, 1..2, &weights(&[1.0, 0.0], &[0.0, 1.0])?)?;
        taker.take(r)?;
        combine(&[t, r], 2, 0..1, &weights(&[0.0, 1.0, 0.0], &[1.0, 0.0, 0.0])?)?;
    }
    Ok(roots)
}

/// Bounds the growth of each R's powers by its fourth and fifth, as Al-Mohy and Higham do. Far from a
/// normal matrix that is much less than R's own norm, and each root that it saves would add an error.
fn growths(r: View, [first, second]: [View; 2]) -> Result<Vec<f64>> {
    for [left, right, power] in [[r, r, first], [first, first, second], [second, r, first]] {
        Product::assigning(left, right, power).run()?;
    }
    let [one, four, five] = one_norms([r, second, first])?;
    host_collect(one.into_iter().zip(four.into_iter().zip(five)).map(|(one, (four, five))| {
        if (four + five).is_finite() { four.powf(0.25).max(five.powf(0.2)) } else { one }
    }))
}

/// Near the unit circle, the logarithm of a rounded modulus would lose the real part's digits.
fn natural_logarithm(z: c64) -> c64 {
    let is_near_one = (0.5..2.0).contains(&z.norm());
    let re = if is_near_one {
        z.im.mul_add(z.im, (z.re - 1.0) * (z.re + 1.0)).ln_1p() / 2.0
    } else {
        z.norm().ln()
    };
    c64::new(re, z.arg())
}
