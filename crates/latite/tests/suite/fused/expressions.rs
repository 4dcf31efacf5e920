//! The user's own expressions.

use latite::fused::{self, Expr, fuse};
use latite::{ErrorKind, Storage, Vector, c32, c64};

use super::full;
use crate::support::{accelerators, cpu, devices, in_own_process, random_values};

#[test]
fn a_stencil_with_edges_and_a_halo_is_one_expression_in_any_storage() {
    let (side, x) = (7, Vec::from_iter((0..35).map(|n| (n * n % 11) as f32)));
    let expected = Vec::from_iter((0..35).map(|n| {
        let left = if n % side > 0 { x[n - 1] } else { 0.0 };
        let above = x.get(n + side).copied().unwrap_or(100.0);
        if n == 9 { -1.0 } else { left + above - 2.0 * x[n] }
    }));
    for device in devices() {
        let (halo, mut y) = (full(&device, &[100.0f32; 7]), full(&device, &[0.0f32; 35]));
        for storage in [Storage::Full, Storage::F16, Storage::Scaled { block: 6 }] {
            let x = Vector::from_slice(&device, storage, &x).unwrap();
            fuse(|pass| {
                let left = pass.coordinate(1, side).ge(1).select(pass.read_at(&x, -1), 0.0);
                let above = pass.read_at(&x, 7) + pass.read_at(&halo, -28);
                let value = left + above - 2.0 * pass.read(&x);
                pass.write(&mut y, (!pass.index().equals(9)).select(value, -1.0));
            })
            .unwrap();
            let mut pairs = y.to_vec().unwrap().into_iter().zip(&expected);
            assert!(
                pairs.all(|(y, expected)| (y - expected).abs() < 1e-3),
                "{storage:?} on {device}"
            );
        }
    }
}

#[test]
fn complex_operations_agree_with_those_of_the_host() {
    type Both = (for<'p> fn(Expr<'p, c64>, Expr<'p, c64>) -> Expr<'p, c64>, fn(c64, c64) -> c64);
    let cases: [Both; 7] = [
        (|x, y| x * y.conj() - x, |x, y| x * y.conj() - x),
        (|x, y| c64::I / -y + x / y, |x, y| c64::I / -y + x / y),
        (|x, y| x.scale(1e200) / y.scale(1e200), |x, y| x / y),
        (
            |x, y| Expr::from_parts(x.im().abs(), y.norm_sqr().sqrt()),
            |x, y| c64::new(x.im.abs(), y.norm()),
        ),
        (
            |x, y| (x.re().le(y.re()) & x.im().gt(0.0)).select(x, y),
            |x, y| if x.re <= y.re && x.im > 0.0 { x } else { y },
        ),
        (
            |x, y| (x.equals(y) | x.re().lt(0.0)).select(x, c64::ONE),
            |x, _| if x.re < 0.0 { x } else { c64::ONE },
        ),
        (|x, y| x.cast::<f32>().cast::<c64>() + y, |x, y| f64::from(x.re as f32) + y),
    ];
    let [x, y] = [1, 2].map(|seed| random_values::<c64>(40, seed));
    let device = cpu();
    let [own_x, own_y, mut z] = [&x, &y, &y].map(|values| full(&device, values));
    for (case, (on_device, on_host)) in cases.into_iter().enumerate() {
        fuse(|pass| _ = pass.write(&mut z, on_device(pass.read(&own_x), pass.read(&own_y))))
            .unwrap();
        for ((found, &x), &y) in z.to_vec().unwrap().into_iter().zip(&x).zip(&y) {
            assert!((found - on_host(x, y)).norm() < 1e-14 * found.norm(), "case {case}: {found}");
        }
    }
}

#[test]
fn scalars_stay_on_the_device_and_new_ones_compile_nothing() {
    // The count of kernels is the card's, which other tests would share.
    in_own_process(&[], || {
        for device in accelerators() {
            let (queue, x) = (device.queue(), full(&device, &[3.0f32, 4.0]));
            let mut y = full(&device, &[0.0f32; 2]);
            let mut normalise = |length: f32| {
                let squares = fused::norm_sqr(&x).unwrap();
                let factor = fuse(|pass| {
                    let factor = length / pass.scalar::<f32>(&squares).sqrt();
                    pass.write(&mut y, pass.read(&x) * factor);
                    pass.keep(factor)
                });
                factor.unwrap()
            };
            normalise(1.0);
            let before = (queue.waits(), queue.compilations());
            let factors = [10.0, 20.0].map(normalise);
            assert_eq!((queue.waits(), queue.compilations()), before);
            assert_eq!(factors.map(|factor| factor.get().unwrap()), [2.0, 4.0]);
            assert_eq!(y.to_vec().unwrap(), [12.0, 16.0]);
        }
    });
}

#[test]
fn a_reproducible_sum_has_the_same_bits_under_every_launch_shape() {
    for device in devices() {
        let values = random_values::<c32>(300_001, 3);
        let spread = |n: usize| values[n].re as f32 * 1.7f32.powi(n as i32 % 40);
        let x = Vector::from_fn(&device, Storage::Full, values.len(), spread).unwrap();
        device.set_reproducible(true);
        let sums = [(32, 1, 16), (32, 16, 128), (64, 4, 4096)].map(|(threads, steps, elements)| {
            let shape = format!("fused.threads={threads},fused.steps={steps},partial_sums.threads={threads},blocks.elements={elements},threads.grain={}", if steps == 1 { 1 } else { 1 << 22 });
            device.set_parameters(&shape).unwrap();
            fused::sum(&x).unwrap().get().unwrap().to_bits()
        });
        assert_eq!(sums, [sums[0]; 3], "{device}");
    }
}

#[test]
fn a_mistake_is_named_and_nothing_is_written() {
    let device = cpu();
    let [x, longer, foreign] =
        [(&device, 2), (&device, 3), (&cpu(), 2)].map(|(own, n)| full(own, &vec![1.0f32; n]));
    let mut y = full(&device, &[5.0f32; 2]);
    assert_eq!(fused::xpy(&longer, &mut y).unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(fused::xpy(&foreign, &mut y).unwrap_err().kind(), ErrorKind::MixedDevices);
    for (outcome, cause) in [
        (fuse(|pass| _ = pass.write(&mut y, &pass.sum(pass.read(&x)))), "after its own pass"),
        (fuse(|pass| _ = pass.keep(pass.write(&mut y, 1.0))), "must not depend"),
        (fuse(|pass| _ = pass.write(&mut y, pass.coordinate(0, 1).cast::<f32>())), "at least 1"),
        (fuse(|pass| _ = pass.sum(pass.read_at(&x, 1))), "takes its length"),
        (fuse(|pass| _ = pass.update(&mut y, |y| (0..2000).fold(y, |y, _| -y))), "at most 1024"),
        (
            fuse(|outer| fuse(|inner| _ = inner.write(&mut y, outer.read(&x)))).unwrap(),
            "another pass",
        ),
    ] {
        let message = outcome.unwrap_err().to_string();
        assert!(message.starts_with("fuse: ") && message.contains(cause), "{message}");
    }
    assert_eq!(y.to_vec().unwrap(), [5.0; 2]);
}

#[test]
fn a_long_sum_of_equal_terms_loses_only_a_few_roundings() {
    // The length is a power of two, so the true sum is exact.
    let (device, length) = (cpu(), 1 << 16);
    let ones = full(&device, &vec![1.0f64; length]);
    for term in (1..50).map(|n| 1.0 + f64::from(n) / 51.0) {
        let x = full(&device, &vec![term; length]);
        let sum = fuse(|pass| pass.dot(pass.read(&x), pass.read(&ones))).unwrap().get().unwrap();
        assert!((sum / length as f64 - term).abs() < 16.0 * f64::EPSILON * term, "{term}: {sum}");
    }
}
