//! What a factorization leaves of the device to others.

use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering};

use latite::{Cholesky, Device, DeviceKind, Lu, Mat, Qr, Result};
use latite_harness::oracle::ACCURACY_LIMIT;
use latite_harness::workload::Instance;

use crate::support::devices;

#[test]
fn four_queues_factor_beside_a_long_product_and_all_finish() {
    for device in devices() {
        let (product, factorizations, rounds) = match device.kind() {
            // Between them these use clusters, the whole grid, tickets and look-ahead.
            DeviceKind::Cuda => (
                "gemm/f32/8192",
                [
                    "getrf/f32/30000x1500",
                    "geqrf/f32/20000x1100",
                    "potrf/f32/4500",
                    "getrf/f32/3000",
                ],
                20,
            ),
            _ => (
                "gemm/f32/300",
                ["getrf/f32/139", "geqrf/f32/139", "potrf/f32/139", "getrf/f32/64"],
                2,
            ),
        };
        // Each thread compiles its kernels first, and then all start together.
        let (all_ready, is_over) = (Barrier::new(factorizations.len() + 1), AtomicBool::new(false));
        let on_own_queue = |workload: &str| -> Result<(Device, Instance)> {
            let ready = Device::open(&device.name()).and_then(|queue| {
                let mut instance = Instance::new(&queue, &workload.parse()?)?;
                instance.run().map(|()| (queue, instance))
            });
            all_ready.wait();
            ready
        };
        let outcomes = std::thread::scope(|scope| {
            scope.spawn(|| {
                let (queue, mut product) = on_own_queue(product).unwrap();
                while !is_over.load(Ordering::Relaxed) {
                    (0..4).for_each(|_| product.run().unwrap());
                    queue.synchronize().unwrap();
                }
            });
            let threads = factorizations.map(|workload| {
                scope.spawn(move || {
                    let (queue, mut instance) = on_own_queue(workload)?;
                    (1..rounds)
                        .try_for_each(|_| instance.restore_all().and_then(|()| instance.run()))?;
                    instance.verify().map(|residual| (residual, queue.planner().fallbacks()))
                })
            });
            let outcomes = threads.map(|thread| thread.join());
            is_over.store(true, Ordering::Relaxed);
            outcomes
        });
        for (workload, outcome) in factorizations.iter().zip(outcomes) {
            let (residual, fallbacks) = outcome.unwrap().unwrap();
            assert!(residual < ACCURACY_LIMIT && fallbacks == 0, "{workload} on {device}");
        }
    }
}

#[test]
fn from_order_4096_scratch_is_at_most_a_tenth_of_the_matrix() {
    let methods: [fn(Mat<f32>); 3] = [
        |a| drop(Lu::new(a).unwrap()),
        |a| drop(Cholesky::new(a).unwrap()),
        |a| drop(Qr::new(a).unwrap()),
    ];
    for device in devices() {
        let orders: &[usize] = match device.kind() {
            DeviceKind::Cuda => &[4096, 4097, 6200, 8192, 12_300, 16_384],
            DeviceKind::Cpu => &[4096],
            _ => &[],
        };
        for (&order, (method, factor)) in
            orders.iter().flat_map(|order| methods.iter().enumerate().map(move |own| (order, own)))
        {
            let own = Device::open(&device.name()).unwrap();
            let (mut a, ones) = (Mat::zeros(&own, order, order).unwrap(), vec![1.0; order]);
            a.view_mut().diagonal().copy_from_slice(&ones).unwrap();
            let before = own.queue().memory_use().reserved;
            factor(a);
            let scratch = own.queue().memory_use().peak - before;
            let share = scratch as f64 / (order * order * size_of::<f32>()) as f64;
            assert!(share <= 0.1, "method {method} takes {share} at {order} on {device}");
        }
    }
}
