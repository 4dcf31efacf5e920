//! `Device::best` hands out one device. Each test has a process to itself, since it changes that.

use latite::{Device, ErrorKind, Mat, ScalarType, explain, gemm};

use crate::support::{device_names, in_own_process};

fn square(a: &Device, c: &Device) -> latite::Result<Vec<f32>> {
    let (a, mut c) = (Mat::from_slice(a, 1, 1, &[3.0])?, Mat::zeros(c, 1, 1)?);
    gemm(1.0, a.view(), a.view(), 0.0, c.view_mut())?;
    c.to_vec()
}

fn has_override(device: &Device) -> bool {
    let steps = explain(device, &"getrf/f32/300".parse().unwrap()).unwrap();
    steps.iter().any(|step| step.origin == "override")
}

#[test]
fn every_thread_gets_the_same_best_device_and_open_gives_another_queue() {
    for name in device_names() {
        in_own_process(&[("LATITE_DEVICE", name)], || {
            let threads = [(); 4].map(|()| std::thread::spawn(|| Device::best().unwrap()));
            let best = threads.map(|thread| thread.join().unwrap());
            assert!(best.iter().all(|device| *device == best[0]));
            assert_eq!(
                square(&best[1], &Device::best_for(ScalarType::F32).unwrap()).unwrap(),
                [9.0]
            );
            let own = Device::open(&best[0].name()).unwrap();
            assert_eq!(square(&best[0], &own).unwrap_err().kind(), ErrorKind::MixedDevices);
        });
    }
}

#[test]
fn the_best_device_keeps_its_parameters_while_a_matrix_lives_and_follows_the_environment() {
    in_own_process(&[("LATITE_DEVICE", "cpu")], || {
        let best = || Device::best().unwrap();
        let matrix = Mat::<f32>::zeros(&best(), 1, 1).unwrap();
        best().set_parameters("lu.leaf=4").unwrap();
        assert!(has_override(&best()) && !has_override(&Device::cpu().unwrap()));
        drop(matrix);
        let fresh = best();
        assert!(!has_override(&fresh));

        // SAFETY: this process runs one test, and has loaded no driver.
        unsafe { std::env::set_var("LATITE_SET", "lu.leaf=4") };
        assert!(has_override(&best()) && !has_override(&fresh));
    });
}
