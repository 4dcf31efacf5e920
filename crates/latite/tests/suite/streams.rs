//! On the caller's own stream or queue, in the caller's own memory.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::mpsc;
use std::time::Duration;

use latite::{Device, DeviceKind, ErrorKind, Layout, Lu, MatMut};

use crate::support::{devices, in_own_process};

/// Solves [a]·x = [b] in place, twice. The second time a gate holds the queue shut, so that a wait
/// for the device could end only when the gate times out.
///
/// `fill` enqueues a = 4 and b = 8. `shut` enqueues the gate, and returns what opens it.
fn solve_without_waiting(
    device: &Device,
    [a, b]: [*mut c_void; 2],
    fill: impl Fn(),
    shut: impl FnOnce() -> Box<dyn FnOnce() + Send>,
) {
    let solve = || {
        fill();
        let [a, b] = [a, b].map(|handle| {
            // SAFETY: each buffer is one f32 of this context, and outlives the queue's work.
            unsafe { MatMut::<f32>::from_raw(device, handle, Layout::column_major(1, 1)) }.unwrap()
        });
        Lu::in_place(a).unwrap().solve_in_place(b).unwrap();
    };
    solve();
    device.synchronize().unwrap();

    let (open, (returned, has_returned)) = (shut(), mpsc::channel());
    let gatekeeper = std::thread::spawn(move || {
        let in_time = has_returned.recv_timeout(Duration::from_secs(60)).is_ok();
        open();
        in_time
    });
    solve();
    let _ = returned.send(());
    assert!(gatekeeper.join().unwrap(), "the host waited for the device");
}

#[test]
fn opencl_work_follows_the_callers_commands_with_no_host_wait() {
    use cl3::{command_queue as queues, context, event, memory};
    for ours in devices().filter(|device| device.kind() == DeviceKind::OpenCl) {
        let id = queues::get_command_queue_info(ours.raw_queue(), queues::CL_QUEUE_DEVICE)
            .unwrap()
            .to_ptr() as *mut c_void;
        let context = context::create_context(&[id], null(), None, null_mut()).unwrap();
        // SAFETY: every handle is made here and stays live, and each transfer is of one f32.
        unsafe {
            let queue = queues::create_command_queue(context, id, 0).unwrap();
            let buffers = [(); 2].map(|()| {
                memory::create_buffer(context, memory::CL_MEM_READ_WRITE, 4, null_mut()).unwrap()
            });
            let fill = || {
                for (buffer, value) in buffers.into_iter().zip([4f32, 8.0]) {
                    queues::enqueue_fill_buffer(
                        queue,
                        buffer,
                        (&raw const value).cast(),
                        4,
                        0,
                        4,
                        0,
                        null(),
                    )
                    .unwrap();
                }
            };
            let device = Device::from_opencl_queue(queue).unwrap();
            assert_eq!((device.raw_queue(), device.name()), (queue, ours.name()));
            solve_without_waiting(&device, buffers, fill, || {
                let gate = event::create_user_event(context).unwrap();
                queues::enqueue_barrier_with_wait_list(queue, 1, &gate).unwrap();
                let gate = gate as usize;
                Box::new(move || {
                    event::set_user_event_status(gate as _, event::CL_COMPLETE).unwrap()
                })
            });
            drop(device);
            let mut x = 0f32;
            queues::enqueue_read_buffer(
                queue,
                buffers[1],
                queues::CL_BLOCKING,
                0,
                4,
                (&raw mut x).cast(),
                0,
                null(),
            )
            .unwrap();
            assert_eq!(x, 2.0);

            if let Ok(unordered) = queues::create_command_queue(
                context,
                id,
                queues::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
            ) {
                assert_eq!(
                    Device::from_opencl_queue(unordered).unwrap_err().kind(),
                    ErrorKind::InvalidArgument
                );
            }
        }
    }
}

/// This test runs alone, since another test's `cuMemFree` would wait for the gate while it holds the
/// driver's lock.
#[test]
fn cuda_work_follows_the_callers_stream_with_no_host_wait() {
    use cudarc::driver::{result, sys};
    unsafe extern "C" fn wait_at_gate(gate: *mut c_void) {
        // SAFETY: the box is made below, for this one call.
        let _ = unsafe { Box::from_raw(gate.cast::<mpsc::Receiver<()>>()) }.recv();
    }
    in_own_process(&[], || {
        for ours in devices().filter(|device| device.kind() == DeviceKind::Cuda) {
            let index: usize = ours.name().trim_start_matches("cuda:").parse().unwrap();
            latite::Mat::<f32>::zeros(&ours, 1, 1).unwrap().to_vec().unwrap();
            assert_eq!(
                result::ctx::get_current().unwrap(),
                None,
                "the thread's context was changed"
            );
            // SAFETY: every handle is made here and stays live, and each transfer is of one f32.
            unsafe {
                let context =
                    result::primary_ctx::retain(result::device::get(index as i32).unwrap())
                        .unwrap();
                result::ctx::set_current(context).unwrap();
                let stream =
                    result::stream::create(result::stream::StreamKind::NonBlocking).unwrap();
                let buffers = [(); 2].map(|()| result::malloc_sync(4).unwrap());
                let fill = || {
                    for (buffer, value) in buffers.into_iter().zip([4f32, 8.0]) {
                        sys::cuMemsetD32Async(buffer, value.to_bits(), 1, stream).result().unwrap();
                    }
                };
                let device = Device::from_cuda_stream(index, stream.cast()).unwrap();
                solve_without_waiting(
                    &device,
                    buffers.map(|buffer| buffer as *mut c_void),
                    fill,
                    || {
                        let (opener, gate) = mpsc::channel::<()>();
                        sys::cuLaunchHostFunc(
                            stream,
                            Some(wait_at_gate),
                            Box::into_raw(Box::new(gate)).cast(),
                        )
                        .result()
                        .unwrap();
                        Box::new(move || drop(opener))
                    },
                );
                drop(device);
                let mut x = [0f32];
                result::memcpy_dtoh_async(&mut x, buffers[1], stream).unwrap();
                result::stream::synchronize(stream).unwrap();
                assert_eq!((x, result::ctx::get_current().unwrap()), ([2.0], Some(context)));
                result::ctx::set_current(null_mut()).unwrap();
            }
        }
    });
}
