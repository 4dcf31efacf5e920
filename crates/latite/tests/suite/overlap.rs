//! One kernel on several queues at once.

use std::ptr::{null, null_mut};

use bytemuck::{bytes_of, cast_slice_mut};
use cl3::{command_queue as queues, context};
use latite::{Device, DeviceKind};
use latite_device::{Groups, Source};

use crate::support::{devices, in_own_process};

/// Adds 1, slowly enough for launches to overlap.
const INCREMENT: &str = "
kernel void increment(global float *counts) {
    float one = counts[get_global_id(0)];
    for (int step = 0; step < 20000; step++) one = 0.5f * one + 0.5f;
    counts[get_global_id(0)] += round(one);
}";
const THREADS: usize = 8;
const ROUNDS: usize = 12;

/// Gives each queue a thread, whose every launch is wider than any that came before on any queue.
fn increment_ever_wider(devices: &[Device], first_groups: usize) {
    let source = Source {
        entry: "increment",
        text: INCREMENT.into(),
        threads: THREADS,
        dynamic_local_bytes: 0,
        flushes_denormals: false,
    };
    let start = std::sync::Barrier::new(devices.len());
    let increment = |index: usize| {
        let queue = devices[index].queue();
        let widths: Vec<_> =
            (0..ROUNDS).map(|round| first_groups + round * devices.len() + index).collect();
        let mut counts = vec![0f32; widths[ROUNDS - 1] * THREADS];
        let kernel = queue.kernel(source.clone());
        start.wait();
        let (kernel, mut buffer) =
            (kernel.unwrap(), queue.allocate(size_of_val(&*counts) as u64).unwrap());
        buffer.fill(0).unwrap();
        // SAFETY: the buffer has a count for each thread of the widest launch.
        unsafe {
            for &groups in &widths {
                let arguments = [buffer.memory()];
                queue
                    .launch(&kernel, Groups::Independent(groups), &[bytes_of(&arguments)], 0)
                    .unwrap();
            }
            queue.read(buffer.memory(), 0, cast_slice_mut(&mut counts)).unwrap();
        }
        for (thread, count) in counts.into_iter().enumerate() {
            let launches = widths.iter().filter(|&&groups| thread < groups * THREADS).count();
            assert_eq!(count, launches as f32);
        }
    };
    std::thread::scope(|scope| {
        for index in 0..devices.len() {
            scope.spawn(move || increment(index));
        }
    });
}

fn increment_in_one_context_and_in_several() {
    const QUEUES: usize = 8;
    for ours in devices().filter(|device| device.kind() == DeviceKind::OpenCl) {
        increment_ever_wider(&[(); QUEUES].map(|()| Device::open(&ours.name()).unwrap()), 1);

        let id = queues::get_command_queue_info(ours.raw_queue(), queues::CL_QUEUE_DEVICE);
        let id = id.unwrap().to_ptr() as _;
        // SAFETY: the device is each context's, and each queue outlives the `Device` on it.
        unsafe {
            let callers = [(); QUEUES].map(|()| {
                let context = context::create_context(&[id], null(), None, null_mut()).unwrap();
                (context, queues::create_command_queue(context, id, 0).unwrap())
            });
            let on_callers = callers.map(|(_, queue)| Device::from_opencl_queue(queue).unwrap());
            increment_ever_wider(&on_callers, 1 + QUEUES * ROUNDS);
            drop(on_callers);
            for (context, queue) in callers {
                queues::release_command_queue(queue).unwrap();
                context::release_context(context).unwrap();
            }
        }
    }
}

#[test]
fn an_opencl_kernel_runs_on_many_queues_at_once() {
    increment_in_one_context_and_in_several();
}

#[test]
fn it_does_so_on_the_pocl_driver_that_has_no_threads() {
    in_own_process(&[("POCL_DEVICES", "basic")], increment_in_one_context_and_in_several);
}
