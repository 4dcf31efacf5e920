//! The kernels that take a batch a panel at a time. OpenCL emulates their matrix instruction.

use latite::{Cholesky, Device, Lu, Mat, Qr, ScalarType, Status, c32, explain};
use latite_core::ops::{OutOfPlace, Potrf, Triangle, dispatch};
use latite_harness::check::check_workload;

use crate::support::{accelerators, bits, cpu, random_values, simulated};

/// Four panels, of which the last is ragged, and two rows for each thread.
const NARROW: &str = "width=16,depth=16,threads=32";
const WIDE: &str = "width=32,depth=32,threads=64";
const ORDER: usize = 53;

/// The devices that have the matrix instruction, with the family forced to this point.
fn forced(point: &str) -> impl Iterator<Item = Device> + use<> {
    let settings = format!("enabled=true,registers=255,{point}");
    let overrides = Vec::from_iter(settings.split(',').map(|own| format!("left_looking.{own}")));
    let devices = accelerators().filter(|device| device.supports(ScalarType::F64));
    let devices = devices.map(|device| simulated(&device, "hopper,checked"));
    devices
        .filter(|device| device.info().features.f64_mma_rows > 0)
        .inspect(move |device| device.set_parameters(&overrides.join(",")).unwrap())
}

#[test]
fn each_routine_is_one_launch_and_is_right_in_every_layout() {
    let narrow = [
        "getrf/f64/53/3",
        "getrf/f64/61x35/2:row-major:ld=70",
        "potrf/f64/53/3:upper",
        "geqrf/f64/53/3:step=-2",
        "geqrf/f64/61x35/2:row-major",
    ];
    let wide = [
        "getrf/c32/64x41/2",
        "potrf/c32/41/2",
        "geqrf/c32/64x41/2",
        "trsm/c32/41x37/2:trans=c:alpha=2-i",
        "trsm/c32/37x41/2:right:upper:unit",
        "getrs/c32/41/2:rhs=35",
        "getrs/c32/41/2:rhs=3:trans=c:shared:row-major",
        "potrs/c32/41/2:rhs=35",
        "getri/f32/41/2",
        "getri/f32/64/2:row-major",
    ];
    for (point, workloads) in [(NARROW, &narrow[..]), (WIDE, &wide[..])] {
        for device in forced(point) {
            for workload in workloads.iter().map(|text| text.parse().unwrap()) {
                let mut steps = explain(&device, &workload).unwrap();
                steps.retain(|step| step.kernel.is_some());
                let is_alone = matches!(&steps[..], [only] if only.family == "left_looking" && only.calls == 1);
                assert!(is_alone, "{workload}: {steps:#?}");
                let report = check_workload(&device, &workload);
                assert!(report.failures.is_empty(), "on {device}: {:#?}", report.failures);
            }
        }
    }
}

/// A batch of one definite matrix, after `change` has had its say on each element.
fn batch(device: &Device, count: usize, change: impl Fn([usize; 3], f64) -> f64) -> Mat<f64> {
    let values = random_values::<f64>(ORDER * ORDER, 1);
    let entry = |matrix, row: usize, col: usize| {
        let value = values[row.max(col) * ORDER + row.min(col)].re;
        change([matrix, row, col], value + if row == col { ORDER as f64 } else { 0.0 })
    };
    Mat::batch_from_fn(device, count, ORDER, ORDER, entry).unwrap()
}

#[test]
fn of_equal_pivots_the_first_is_taken() {
    // Rows of a Hadamard matrix tie in every column, and their elimination is exact.
    let entry =
        |row: usize, col: usize| 1.0 - f64::from(((row * 37 % 64) & col).count_ones() % 2 * 2);
    let factor = |device: &Device| {
        let lu = Lu::new(Mat::from_fn(device, 64, 64, entry).unwrap()).unwrap();
        (lu.pivots().unwrap(), lu.factors().to_vec().unwrap())
    };
    for device in forced(NARROW) {
        assert_eq!(factor(&device), factor(&cpu()), "on {device}");
    }
}

#[test]
fn a_complex_column_of_zeros_has_zeros_for_its_multipliers() {
    let entry = |row, col| c32::new(if col == 0 { 0.0 } else { (row * col) as f32 }, 0.0);
    for device in forced(WIDE) {
        let lu = Lu::new(Mat::from_fn(&device, 64, 41, entry).unwrap()).unwrap();
        assert_eq!(lu.factors().to_vec().unwrap()[..64], [c32::ZERO; 64], "on {device}");
    }
}

#[test]
fn a_matrix_that_fails_names_its_first_column_and_changes_no_other() {
    const COLUMNS: [usize; 4] = [0, 15, 16, ORDER - 1];
    for device in forced(NARROW) {
        let factored = |change: &dyn Fn([usize; 3], f64) -> f64| {
            let a = || batch(&device, COLUMNS.len() + 1, change);
            let (lu, qr, cholesky) =
                (Lu::new(a()).unwrap(), Qr::new(a()).unwrap(), Cholesky::new(a()).unwrap());
            let last = [lu.factors(), qr.factors()]
                .map(|all| bits(all).split_off(COLUMNS.len() * ORDER * ORDER));
            ([lu.status(), qr.status(), cholesky.status()].map(Result::unwrap), last)
        };
        let statuses =
            |status: fn(usize) -> Status| [&COLUMNS.map(status)[..], &[Status::Ok]].concat();
        let is_spoilt = |matrix: usize, index| COLUMNS.get(matrix) == Some(&index);
        let (_, sound) = factored(&|_, value| value);

        let (found, last) = factored(&|[matrix, row, col], value| {
            if is_spoilt(matrix, row) || is_spoilt(matrix, col) { 0.0 } else { value }
        });
        let singular = statuses(|column| Status::Singular { column });
        let indefinite = statuses(|column| Status::NotPositiveDefinite { column });
        assert_eq!((found, &last), ([singular.clone(), singular, indefinite], &sound));

        let (found, last) = factored(&|[matrix, row, col], value| {
            if is_spoilt(matrix, row) && row == col { f64::NAN } else { value }
        });
        let non_finite = statuses(|column| Status::NonFinite { column });
        assert_eq!((found, &last), ([(); 3].map(|()| non_finite.clone()), &sound));
    }
}

#[test]
fn columns_near_the_ends_of_the_range_scale_their_factors_and_nothing_else() {
    let scale = |col: usize| 2f64.powi([0, 1000, -1000][col % 3]);
    for device in forced(NARROW) {
        let a = || batch(&device, 2, |[matrix, _, col], value| value * scale(matrix * col));
        let (lu, qr) = (Lu::new(a()).unwrap(), Qr::new(a()).unwrap());
        for factors in [lu.factors(), qr.factors()].map(|own| own.to_vec().unwrap()) {
            let (plain, scaled) = factors.split_at(ORDER * ORDER);
            for (place, (plain, scaled)) in plain.iter().zip(scaled).enumerate() {
                let (row, col) = (place % ORDER, place / ORDER);
                let found = scaled / if row <= col { scale(col) } else { 1.0 };
                assert!((found - plain).abs() < 1e-13, "{found} for {plain} at {row}, {col}");
            }
        }
    }
}

#[test]
fn the_copy_of_a_cholesky_factor_has_zeros_above_it() {
    for device in forced(NARROW) {
        let unread =
            batch(&device, 2, |[_, row, col], value| if row < col { f64::NAN } else { value });
        let mut expected =
            batch(&device, 2, |[_, row, col], value| if row < col { 0.0 } else { value });
        let (mut found, op) = (batch(&device, 2, |_, _| f64::NAN), Potrf(Triangle::Lower));
        dispatch(&OutOfPlace(op), &mut [unread.view().into(), found.view_mut().into()]).unwrap();
        dispatch(&op, &mut [expected.view_mut().into()]).unwrap();
        assert_eq!(found.to_vec().unwrap(), expected.to_vec().unwrap(), "on {device}");
    }
}
