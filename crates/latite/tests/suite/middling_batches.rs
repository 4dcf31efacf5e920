//! The kernels that take a batch on the matrix instruction, which OpenCL emulates.

use latite::{Cholesky, Device, Lu, Mat, Qr, ScalarType, Status, c32, explain};
use latite_core::ops::{OutOfPlace, Potrf, Triangle, dispatch};
use latite_harness::check::check_workload;

use crate::support::{accelerators, bits, cpu, random_values, simulated};

/// Four panels, of which the last is ragged, and two rows for each thread.
const NARROW: (&str, &str) = ("left_looking", "width=16,depth=16,threads=32");
const WIDE: (&str, &str) = ("left_looking", "width=32,depth=32,threads=64");
const TILES: (&str, &str) = ("warp_tiles", "");
const ORDER: usize = 53;

/// The devices that have the matrix instruction and room for its panels, with a family forced to this point.
fn forced((family, point): (&str, &str)) -> Vec<Device> {
    let settings = format!("enabled=true,registers=255,{point}");
    let overrides =
        Vec::from_iter(settings.split_terminator(',').map(|own| format!("{family}.{own}")));
    let devices = accelerators().filter(|device| device.supports(ScalarType::F64));
    let devices = devices.map(|device| simulated(&device, "hopper,checked"));
    devices
        .filter(|device| device.info().features.f64_mma_rows > 0)
        .filter(|device| device.info().dynamic_local_bytes > 64 << 10)
        .inspect(|device| device.set_parameters(&overrides.join(",")).unwrap())
        .collect()
}

fn with_both_families() -> Vec<Device> {
    [NARROW, TILES].map(forced).concat()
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
    let tiles = [
        "getrf/f64/53/3:row-major:ld=70",
        "getrf/c32/37x20/2",
        "potrf/f64/53/3:upper",
        "potrf/c32/21/2",
        "geqrf/f64/53/3:step=-2",
        "geqrf/c32/37x20/2:row-major",
        "trsm/c32/21x37/2:trans=c:alpha=2-i",
        "trsm/c32/37x21/2:right:upper:unit",
        "getrs/c32/29/2:rhs=35",
        "getrs/c32/29/2:rhs=35:trans=c:shared:row-major",
        "potrs/c32/29/2:rhs=3",
        "getri/f32/29/2:row-major",
        "ormqr/c32/37x29/2:rhs=21",
        "ormqr/c32/37x29/2:rhs=21:trans=c",
    ];
    for (point, workloads) in [(NARROW, &narrow[..]), (WIDE, &wide[..]), (TILES, &tiles[..])] {
        for device in forced(point) {
            for workload in workloads.iter().map(|text| text.parse().unwrap()) {
                let mut steps = explain(&device, &workload).unwrap();
                steps.retain(|step| step.kernel.is_some());
                let is_alone =
                    matches!(&steps[..], [only] if only.family == point.0 && only.calls == 1);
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
    for device in with_both_families() {
        assert_eq!(factor(&device), factor(&cpu()), "on {device}");
    }
}

#[test]
fn a_complex_column_of_zeros_has_zeros_for_its_multipliers() {
    let entry = |row, col| c32::new(if col == 0 { 0.0 } else { (row * col) as f32 }, 0.0);
    for device in [WIDE, TILES].map(forced).concat() {
        let lu = Lu::new(Mat::from_fn(&device, 64, 41, entry).unwrap()).unwrap();
        assert_eq!(lu.factors().to_vec().unwrap()[..64], [c32::ZERO; 64], "on {device}");
    }
}

#[test]
fn a_matrix_that_fails_names_its_first_column_and_changes_no_other() {
    const COLUMNS: [usize; 4] = [0, 15, 16, ORDER - 1];
    for device in with_both_families() {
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
    for device in with_both_families() {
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
    for device in with_both_families() {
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

#[test]
fn equal_rows_leave_a_pivot_of_exactly_zero() {
    let twin = |index: usize| if index == 30 { 0 } else { index };
    let values = random_values::<f64>(ORDER * ORDER, 2);
    for device in forced(TILES) {
        let general =
            Mat::from_fn(&device, ORDER, ORDER, |row, col| values[twin(row) * ORDER + col].re);
        let status = Lu::new(general.unwrap()).unwrap().status().unwrap();
        assert_eq!(status, [Status::Singular { column: ORDER - 1 }]);
        let semidefinite = Mat::from_fn(&device, ORDER, ORDER, |row, col| {
            49.0 * f64::from(twin(row) == twin(col))
        });
        let status = Cholesky::new(semidefinite.unwrap()).unwrap().status().unwrap();
        assert_eq!(status, [Status::NotPositiveDefinite { column: 30 }]);
    }
}

#[test]
fn cholesky_takes_pivots_at_both_ends_of_the_range() {
    let scale = |index: usize| 2f64.powi([0, 505, -518][index % 3]);
    for device in with_both_families() {
        let mut a = batch(&device, 2, |[matrix, row, col], value| {
            value * scale(matrix * row) * scale(matrix * col)
        });
        dispatch(&Potrf(Triangle::Lower), &mut [a.view_mut().into()]).unwrap();
        let factors = a.to_vec().unwrap();
        let (plain, scaled) = factors.split_at(ORDER * ORDER);
        for (row, col) in (0..ORDER).flat_map(|row| (0..=row).map(move |col| (row, col))) {
            let [plain, scaled] = [plain, scaled].map(|own| own[col * ORDER + row]);
            // The smallest elements are subnormal, and keep 38 of their bits.
            assert!(
                (scaled / scale(row) - plain).abs() < 1e-10,
                "{scaled} for {plain} at {row}, {col}"
            );
        }
    }
}

#[test]
fn interchanges_that_rewrite_whole_columns_go_both_ways() {
    for device in accelerators().map(|device| simulated(&device, "checked")) {
        device.set_parameters("on_chip.enabled=false,register_panel.enabled=false,permute_whole.enabled=true,permute_whole.threads=64,permute_whole.columns=8").unwrap();
        for text in
            ["getrs/f32/70/2:rhs=11", "getrs/f32/70/2:rhs=11:trans=t:ld=77", "getrf/f32/100/2"]
        {
            let workload = text.parse().unwrap();
            let steps = explain(&device, &workload).unwrap();
            assert!(
                steps.iter().any(|step| step.family == "permute_whole" && step.kernel.is_some()),
                "{text}"
            );
            let report = check_workload(&device, &workload);
            assert!(report.failures.is_empty(), "on {device}: {:#?}", report.failures);
        }
    }
}

#[test]
fn a_ragged_cholesky_factor_has_the_bits_of_a_leading_minor() {
    for device in with_both_families() {
        let [ragged, whole] = [45, 48].map(|order| {
            let mut a = batch(&device, 2, |_, value| value);
            let minor = a.view_mut().block(..order, ..order).unwrap();
            dispatch(&Potrf(Triangle::Lower), &mut [minor.into()]).unwrap();
            bits(a.view().block(..45, ..45).unwrap())
        });
        assert_eq!(ragged, whole, "on {device}");
    }
}
