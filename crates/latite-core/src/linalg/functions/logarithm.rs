//! The principal logarithm, by inverse scaling and squaring: log T = 2ˢ·log(T^(1/2ˢ)).
//!
//! The host reads the norms that choose each matrix's s, so this waits. It also finds the diagonal,
//! from the eigenvalues: that is all that cancels in T^(1/2ˢ) − I.

use super::sylvester::{root_of_triangle, rounding_errors};
use super::{one_norms, room_for_values, schur_forms, transform};
use crate::kernels::functions::combine::combine;
use crate::kernels::functions::conclude::Causes;
use crate::kernels::transfer::upload;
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

pub fn logarithm(a: View, x: View, statuses: View) -> Result<()> {
    let (causes, values) = (Causes::new(&a, 3)?, room_for_values(&a)?);
    let forms = schur_forms(a, &values, &causes, 0)?;
    let [t, z] = forms.views();
    if a.is_empty() {
        return causes.conclude(t, x, statuses);
    }
    let (noise, mut diagonal) = (rounding_errors(a)?, t.diagonal().to_c64()?);
    let is_inside =
        host_collect(diagonal.chunks(a.rows()).zip(noise.view().to_c64()?).map(|(own, noise)| {
            own.iter().all(|value| {
                value.re > 0.0 || value.im.abs() > if value.re == 0.0 { 0.0 } else { noise.re }
            })
        }))?;
    let codes =
        is_inside.iter().map(|is_inside| if *is_inside { 0 } else { Status::OutsideDomain.code() });
    upload(bytemuck::cast_slice(&host_collect(codes)?), causes.of_step(1))?;

    let room = [forms.t.retyped(t.scalar)?, forms.t.retyped(t.scalar)?, forms.t.retyped(t.scalar)?];
    let [r, system, term] = room.each_ref().map(Scratch::view);
    let roots = take_roots([t, r, system, term], is_inside, noise.view(), causes.of_step(2))?;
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

/// Takes roots of each T that `is_open` until R = T − I is small, and returns how many.
fn take_roots(
    [t, r, first, second]: [View; 4],
    mut is_open: Vec<bool>,
    noise: View,
    statuses: View,
) -> Result<Vec<i32>> {
    let mut roots = host_zeros::<i32>(is_open.len())?;
    if t.device.queue().is_dry() {
        root_of_triangle(r, noise, statuses)?;
    }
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
        root_of_triangle(r, noise, statuses)?;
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
