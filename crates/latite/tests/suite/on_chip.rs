//! The kernels that are compiled for one size, which `check` meets only on a real GPU.

use latite::{Device, Mat, MatRef, ScalarType, explain, gemm};
use latite_core::ops::{self, Op, Operand, OutOfPlace, QrKind, Triangle, dispatch};
use latite_harness::check::check_workload;

use crate::support::{accelerators, exact_on_chip};

/// The rows and columns of threads for each matrix, and a workload whose batch leaves the last
/// work-group short.
pub const EXACT_CASES: [([usize; 2], &str); 8] = [
    ([4, 2], "gesv/f32/19/7:rhs=2:row-major"),
    ([8, 1], "getrf/c64/13x9/5:step=-2"),
    ([2, 4], "posv/c32/7/9:upper:ld=9"),
    ([4, 4], "gels/f64/11x6/3"),
    ([4, 2], "getri/f32/19/7:row-major"),
    ([4, 2], "inverse/c32/11/7:row-major"),
    ([2, 2], "trtri/f32/9/11:unit"),
    ([2, 4], "herk/c32/5x9/5:beta=2:trans=c"),
];

#[test]
fn exact_kernels_do_a_whole_routine_in_one_launch() {
    for device in accelerators() {
        for (threads, text) in EXACT_CASES {
            let workload: latite::Workload = text.parse().unwrap();
            if !device.supports(workload.scalar()) {
                assert!(!device.supports(ScalarType::F64));
                continue;
            }
            device.set_parameters(&exact_on_chip(threads)).unwrap();
            let mut steps = explain(&device, &workload).unwrap();
            // Least squares also keeps its right-hand sides from overflowing.
            steps.retain(|step| workload.routine() != "gels" || step.family != "rescale");
            assert!(
                matches!(&steps[..], [only] if only.family == "on_chip" && only.calls == 1),
                "{steps:#?}"
            );
            let report = check_workload(&device, &workload);
            assert!(report.failures.is_empty(), "on {device}: {:#?}", report.failures);
        }
    }
}

#[test]
fn steps_that_share_their_code_are_right_in_whole_and_partial_laps() {
    let solves = EXACT_CASES.into_iter().filter(|(_, text)| !text.starts_with("herk"));
    let exact = solves.map(|(threads, text)| (exact_on_chip(threads), text));
    // These end in the middle of a lap, long before their kernels' capacities.
    let general = exact_on_chip([8, 4]).replace("exact=true", "exact=false");
    let short = ["getrf/f32/13x21/3", "potrf/f32/11/3", "geqrf/f32/21x10/3", "trsm/f32/13x5/3"];
    for (point, text) in exact.chain(short.map(|text| (general.clone(), text))) {
        let workload: latite::Workload = text.parse().unwrap();
        for device in accelerators().filter(|own| own.supports(workload.scalar())) {
            device.set_parameters(&format!("{point},on_chip.roll=4")).unwrap();
            let report = check_workload(&device, &workload);
            assert!(report.failures.is_empty(), "on {device}: {:#?}", report.failures);
        }
    }
}

#[test]
fn a_team_that_has_its_work_group_to_itself_solves_any_size() {
    for device in accelerators() {
        let overrides = exact_on_chip([2, 16]).replace("exact=true", "exact=false");
        device.set_parameters(&overrides).unwrap();
        let report = check_workload(&device, &"trsm/f32/21x19/3".parse().unwrap());
        assert!(report.failures.is_empty(), "on {device}: {:#?}", report.failures);
    }
}

const ORDER: usize = 14;
const COUNT: usize = 5;

/// A batch that is positive definite and not symmetric. Its columns are further apart than those of
/// the results.
fn padded_batch(device: &Device) -> Mat<f32> {
    let entry = |matrix, row, col| {
        ((matrix + 3 * row + 7 * col) as f32).sin() + if row == col { ORDER as f32 } else { 0.0 }
    };
    Mat::batch_from_fn(device, COUNT, ORDER + 3, ORDER, entry).unwrap()
}

fn corner(padded: &Mat<f32>) -> MatRef<'_, f32> {
    padded.view().block(..ORDER, ..).unwrap()
}

fn in_one_launch(device: &Device, work: impl FnOnce() -> latite::Result<()>) {
    let before = device.queue().launches();
    work().unwrap();
    assert_eq!(device.queue().launches() - before, 1);
}

#[test]
fn a_copy_is_factored_in_one_launch_as_it_would_be_in_place() {
    let (lu, cholesky) = (ops::Getrf::PIVOTED, ops::Potrf(Triangle::Lower));
    let qr = ops::Geqrf { kind: QrKind::Qr, allows_singular: false };
    let methods: [[&dyn Op; 2]; 3] =
        [[&OutOfPlace(lu), &lu], [&OutOfPlace(cholesky), &cholesky], [&OutOfPlace(qr), &qr]];
    for device in accelerators() {
        device.set_parameters(&exact_on_chip([16, 1])).unwrap();
        let stored = padded_batch(&device);
        let (given, a) = (stored.to_vec().unwrap(), corner(&stored));
        for ([of_copy, in_place], a) in
            methods.into_iter().flat_map(|method| [(method, a), (method, a.transpose())])
        {
            let name = in_place.signature().name;
            let mut values = a.to_vec().unwrap();
            // The copy of a triangle has zeros above it.
            for (place, value) in values.iter_mut().enumerate() {
                if name == "potrf" && place % ORDER < place / ORDER % ORDER {
                    *value = 0.0;
                }
            }
            let mut expected =
                Mat::batch_from_slice(&device, COUNT, ORDER, ORDER, &values).unwrap();
            let mut found = corner(&padded_batch(&device)).to_mat().unwrap();
            let mut taus = (name == "geqrf")
                .then(|| Mat::<f32>::batch_zeros(&device, COUNT, ORDER, 1).unwrap());
            let mut taus = Operand::from(taus.as_mut().map(Mat::view_mut));
            in_one_launch(&device, || {
                dispatch(of_copy, &mut [a.into(), found.view_mut().into(), taus.reborrow()])
            });
            dispatch(in_place, &mut [expected.view_mut().into(), taus]).unwrap();
            assert_eq!(found.to_vec().unwrap(), expected.to_vec().unwrap(), "{name} on {device}");
        }
        assert_eq!(stored.to_vec().unwrap(), given);
    }
}

#[test]
fn a_solve_and_an_inverse_take_one_launch_and_leave_their_inputs() {
    for device in accelerators() {
        device.set_parameters(&exact_on_chip([4, 2])).unwrap();
        let stored = padded_batch(&device);
        let (given, a) = (stored.to_vec().unwrap(), corner(&stored));
        let [mut x, mut product] = [(); 2].map(|()| a.to_mat().unwrap());
        let identity =
            Mat::<f32>::identity(&device, ORDER).unwrap().to_vec().unwrap().repeat(COUNT);
        for b in [Some(a.transpose()), None] {
            let mut info = Mat::batch_from_slice(&device, COUNT, 1, 1, &[7; COUNT]).unwrap();
            let (to, status) = (x.view_mut().into(), info.view_mut().into());
            in_one_launch(&device, || match b {
                Some(b) => dispatch(&ops::Solve, &mut [a.into(), b.into(), to, status]),
                None => dispatch(&ops::Inverse, &mut [a.into(), to, status]),
            });
            assert_eq!(info.to_vec().unwrap(), [0; COUNT]);
            gemm(1.0, a, &x, 0.0, &mut product).unwrap();
            let expected = b.map_or(identity.clone(), |b| b.to_vec().unwrap());
            for (found, expected) in product.to_vec().unwrap().into_iter().zip(expected) {
                assert!((found - expected).abs() < 1e-5, "{found} for {expected} on {device}");
            }
        }
        assert_eq!(stored.to_vec().unwrap(), given);
    }
}
