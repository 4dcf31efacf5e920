//! The kernels that are compiled for one size, which `check` meets only on a real GPU.

use latite::internal::foreign::{self, Element, Factors, Method, Operand, Temporary};
use latite::{Device, Mat, MatRef, ScalarType, c64, explain, internal};

use crate::support::{accelerators, exact_on_chip};

/// A team, and a workload whose batch leaves the last work-group short.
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
        for (team, text) in EXACT_CASES {
            let workload: latite::Workload = text.parse().unwrap();
            if !device.supports(workload.scalar()) {
                assert!(!device.supports(ScalarType::F64));
                continue;
            }
            device.set_parameters(&exact_on_chip(team)).unwrap();
            let mut steps = explain(&device, &workload).unwrap();
            // Least squares also keeps its right-hand sides from overflowing.
            steps.retain(|step| workload.routine() != "gels" || step.family != "rescale");
            assert!(
                matches!(&steps[..], [only] if only.family == "on_chip" && only.calls == 1),
                "{steps:#?}"
            );
            let report = internal::check_workload(&device, &workload);
            assert!(report.failures.is_empty(), "on {device}: {:#?}", report.failures);
        }
    }
}

#[test]
fn a_team_that_has_its_work_group_to_itself_solves_any_size() {
    for device in accelerators() {
        let team = exact_on_chip([2, 16]).replace("exact=true", "exact=false");
        device.set_parameters(&team).unwrap();
        let report = internal::check_workload(&device, &"trsm/f32/21x19/3".parse().unwrap());
        assert!(report.failures.is_empty(), "on {device}: {:#?}", report.failures);
    }
}

const ORDER: usize = 14;
const COUNT: usize = 5;

/// Definite, and not symmetric. Its columns are further apart than those of the results.
fn padded_batch(device: &Device) -> Mat<f32> {
    let entry = |matrix, row, col| {
        ((matrix + 3 * row + 7 * col) as f32).sin() + if row == col { ORDER as f32 } else { 0.0 }
    };
    Mat::batch_from_fn(device, COUNT, ORDER + 3, ORDER, entry).unwrap()
}

fn operand<'a>(device: &'a Device, view: MatRef<'a, f32>) -> Operand<'a> {
    let element = Element::Scalar(ScalarType::F32);
    // SAFETY: the handle and the layout are the view's, which nothing else uses meanwhile.
    let whole = unsafe { Operand::new(device, view.raw_handle(), element, view.layout()) };
    whole.unwrap().corner(ORDER, ORDER)
}

fn values(operand: Operand) -> Vec<f32> {
    operand.typed().unwrap().to_vec().unwrap()
}

fn in_one_launch(device: &Device, work: impl FnOnce() -> latite::Result<()>) {
    let before = internal::queue(device).launches();
    work().unwrap();
    assert_eq!(internal::queue(device).launches() - before, 1);
}

#[test]
fn a_copy_is_factored_in_one_launch_as_it_would_be_in_place() {
    for device in accelerators() {
        device.set_parameters(&exact_on_chip([16, 1])).unwrap();
        let stored = padded_batch(&device);
        let (given, a) = (stored.to_vec().unwrap(), operand(&device, stored.view()));
        for (method, a) in [Method::Lu, Method::Cholesky, Method::Qr]
            .into_iter()
            .flat_map(|method| [(method, a), (method, a.transpose())])
        {
            let [found, expected] =
                [(); 2].map(|()| padded_batch(&device).view().transpose().to_mat().unwrap());
            let [found, expected] = [&found, &expected].map(|own| operand(&device, own.view()));
            in_one_launch(&device, || Factors::of_copy(method, a, found, None, None).map(drop));
            match method {
                Method::Cholesky => expected.copy_lower_from(a, true).unwrap(),
                _ => expected.copy_from(a).unwrap(),
            }
            Factors::new(method, expected, None, None, None).unwrap();
            assert_eq!(values(found), values(expected), "{method} on {device}");
        }
        assert_eq!(stored.to_vec().unwrap(), given);
    }
}

#[test]
fn a_solve_and_an_inverse_take_one_launch_and_leave_their_inputs() {
    for device in accelerators() {
        device.set_parameters(&exact_on_chip([4, 2])).unwrap();
        let stored = padded_batch(&device);
        let (given, a) = (stored.to_vec().unwrap(), operand(&device, stored.view()));
        let [x, product] = [(); 2].map(|()| Temporary::like(&device, &a, COUNT).unwrap());
        let [x, product] = [&x, &product].map(Temporary::operand);
        let statuses = Temporary::new(&device, Element::Integer, COUNT, [1, 1]).unwrap();
        let identity = (0..COUNT * ORDER * ORDER).map(|cell| cell % ORDER == cell / ORDER % ORDER);
        let identity = Vec::from_iter(identity.map(f32::from));
        for b in [Some(a.transpose()), None] {
            in_one_launch(&device, || foreign::solve(a, b, x, statuses.operand()));
            assert_eq!(statuses.operand().to_integers().unwrap(), [0; COUNT]);
            product.multiply(c64::ONE, [a, x], c64::ZERO).unwrap();
            let expected = b.map_or(identity.clone(), values);
            for (found, expected) in values(product).into_iter().zip(expected) {
                assert!((found - expected).abs() < 1e-5, "{found} for {expected} on {device}");
            }
        }
        assert_eq!(stored.to_vec().unwrap(), given);
    }
}
