//! Cases past the limits of 32-bit indices and of a grid's second dimension, or that fill the memory.

use std::sync::{Mutex, PoisonError};

use latite_core::base::{Result, Scalar, ScalarType, c64};
use latite_core::fused::fuse;
use latite_core::matrix::{Mat, MatMut};
use latite_core::ops::{Gemm, Getrf, Getrs, Pivots, Transposition, dispatch, evaluate};
use latite_core::plan::Device;
use latite_core::view::Layout;
use latite_core::{Storage, Vector};

use crate::oracle::{ACCURACY_LIMIT, HostView, solve_ratio};

const ORDER: usize = 20;
const COPIES: usize = 1_400_000;
const FAR_APART: usize = 1 << 32;
const SYSTEM_ORDER: usize = 53;
const SYSTEMS: usize = 2_000_000;
const LARGE_ORDER: usize = 50_000;

/// The cases that belong to this routine and fit this device, each with whether it was right.
pub fn cases(
    device: &Device,
    routine: &str,
    scalar: ScalarType,
) -> Vec<(&'static str, Result<bool>)> {
    /// Two cases may not fit the device together.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    type Case = (&'static str, usize, fn(&Device) -> Result<bool>);
    let cases: &[Case] = match (routine, scalar) {
        ("getrf", ScalarType::F32) => &[
            ("a fill of more than 2^32 bytes", FAR_APART / 2, fills_to_the_end),
            ("LU of 1,400,000 copies of 2·I", COPIES * ORDER * ORDER, factors_many_copies),
            ("two matrices 2^32 elements apart", FAR_APART, reaches_far_apart),
        ],
        ("getrf", ScalarType::F64) => {
            &[("LU of order 50,000", LARGE_ORDER * LARGE_ORDER, solves_a_large_system)]
        }
        ("getrs", ScalarType::F64) => &[(
            "2,000,000 systems of order 53, in place",
            SYSTEMS * SYSTEM_ORDER.pow(2),
            solves_many_systems,
        )],
        ("fused", ScalarType::F32) => {
            &[("a vector of more than 2^32 elements", FAR_APART / 2, counts_past_32_bits)]
        }
        _ => &[],
    };
    // Other checks run beside these, and take a few gigabytes.
    let spare = (device.info().memory_bytes / 3 * 2).min(24 << 30);
    let room = device.info().largest_allocation.min(device.info().memory_bytes - spare);
    let fitting =
        cases.iter().filter(|(_, elements, _)| ((elements * scalar.size()) as u64) < room);
    let run_alone = |&(name, _, run): &Case| {
        let _alone = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
        // A queue of its own counts its own memory, and gives all of it back.
        let own = Device::open(&device.name());
        let overrides = &device.planner().context().overrides;
        (
            name,
            own.and_then(|own| {
                own.planner().revise(|context| context.overrides = overrides.clone());
                run(&own)
            }),
        )
    };
    fitting.map(run_alone).collect()
}

/// Overwrites A with its LU factors, and returns the pivots and `info`.
fn factor<T: Scalar>(a: MatMut<T>) -> Result<[Mat<i32>; 2]> {
    Ok(evaluate(&Getrf::PIVOTED, &mut [a.into()])?.map(Mat::of))
}

/// Factors A and solves over X, and says whether every matrix was regular.
fn solve<T: Scalar>(mut a: MatMut<T>, x: MatMut<T>) -> Result<bool> {
    let [pivots, info] = factor(a.view_mut())?;
    // SAFETY: the factorization has just written the pivots.
    let op = Getrs { pivots: unsafe { Pivots::trusted() }, transposition: Transposition::None };
    dispatch(&op, &mut [a.view().into(), pivots.view().into(), x.into()])?;
    Ok(info.to_vec()?.iter().all(|info| *info == 0))
}

/// Each column is a window on one random sequence, so that the host need not hold the matrix.
fn solves_a_large_system(device: &Device) -> Result<bool> {
    const SHIFT: usize = 101;
    let mut random = fastrand::Rng::with_seed(1);
    let values = Vec::from_iter((0..LARGE_ORDER * (SHIFT + 2)).map(|_| 2.0 * random.f64() - 1.0));
    let (sequence, b) = values.split_at(LARGE_ORDER * (SHIFT + 1));
    let windows = Layout::column_major(LARGE_ORDER, LARGE_ORDER).with_strides(1, SHIFT as isize);
    let mut a = Mat::from_slice(device, sequence.len(), 1, sequence)?.view_as(windows)?.to_mat()?;
    let mut x = Mat::from_slice(device, LARGE_ORDER, 1, b)?;
    solve(a.view_mut(), x.view_mut())?;
    let x = x.to_vec()?;
    let a = HostView::new(LARGE_ORDER, LARGE_ORDER, |row, col| sequence[col * SHIFT + row].into());
    let [x, b] =
        [&x[..], b].map(|column| HostView::new(LARGE_ORDER, 1, |row, _| column[row].into()));
    Ok(solve_ratio(ScalarType::F64, &a, &x, &b) < ACCURACY_LIMIT)
}

fn fills_to_the_end(device: &Device) -> Result<bool> {
    let (mut buffer, mut end) = (device.allocate(&[FAR_APART + 5])?, [0; 10]);
    buffer.fill(7)?;
    // SAFETY: these are the buffer's last bytes.
    unsafe { device.queue().read(buffer.memory(), FAR_APART - 5, &mut end) }?;
    Ok(end == [7; 10])
}

/// Writes a coordinate to each element, and adds up all but the last through a shifted read.
fn counts_past_32_bits(device: &Device) -> Result<bool> {
    let (length, stride, extent) = (FAR_APART + 1001, 1_000_003, 251);
    let mut x = Vector::<f32>::zeros(device, Storage::Bf16, length)?;
    fuse(|pass| _ = pass.write(&mut x, pass.coordinate(stride, extent).cast::<f32>()))?;
    let [all, earlier] =
        fuse(|pass| [pass.read(&x), pass.read_at(&x, -1)].map(|own| pass.sum(own)))?;

    let run = |first: usize| first / stride % extent * stride.min(length - first);
    let (total, last) =
        ((0..length).step_by(stride).map(run).sum::<usize>(), length / stride % extent);
    Ok([all.get()?, earlier.get()?] == [total as f64, (total - last) as f64]
        && x.part_to_vec(length - 1..length)? == [last as f32])
}

fn twice_identity(row: usize, col: usize) -> f32 {
    if row == col { 2.0 } else { 0.0 }
}

fn factors_many_copies(device: &Device) -> Result<bool> {
    let one = Mat::from_fn(device, ORDER, ORDER, twice_identity)?;
    let mut copies = Mat::batch_zeros(device, COPIES, ORDER, ORDER)?;
    copies.view_mut().copy_from(one.view())?;
    let ([pivots, info], expected) = (factor(copies.view_mut())?, one.to_vec()?);
    Ok(copies.to_vec()?.chunks(expected.len()).all(|factors| factors == expected)
        && pivots
            .to_vec()?
            .iter()
            .enumerate()
            .all(|(index, &pivot)| pivot == (index % ORDER) as i32)
        && info.to_vec()?.iter().all(|info| *info == 0))
}

/// Multiplies, factors and solves in place, where a 32-bit offset would fold one matrix on the other.
fn reaches_far_apart(device: &Device) -> Result<bool> {
    let mut buffer = Mat::<f32>::zeros(device, FAR_APART + ORDER * ORDER, 1)?;
    let layout = Layout::column_major(ORDER, ORDER).with_batch(2, FAR_APART as isize);
    let mut a = buffer.view_mut_as(layout)?;
    // Matrix m is (m + 1) times the exchange matrix, which needs pivoting.
    let exchange = |matrix: usize, row: usize, col: usize| {
        (matrix + 1) as f32 * f32::from(row + col == ORDER - 1)
    };
    let halves = Mat::batch_from_fn(device, 2, ORDER, ORDER, exchange)?;
    let twice = Mat::from_fn(device, ORDER, ORDER, twice_identity)?;
    let op = Gemm { alpha: 0.5.into(), beta: c64::ZERO, triangle: None };
    dispatch(&op, &mut [halves.view().into(), twice.view().into(), a.view_mut().into()])?;

    let mut x = Mat::batch_from_fn(device, 2, ORDER, 1, |_, row, _| row as f32)?;
    solve(a, x.view_mut())?;
    let expected =
        (0..2 * ORDER).map(|index| (ORDER - 1 - index % ORDER) as f32 / (1 + index / ORDER) as f32);
    Ok(x.to_vec()?.into_iter().eq(expected))
}

/// The pivots, the statuses and all scratch must take under a twentieth of what A and B do.
fn solves_many_systems(device: &Device) -> Result<bool> {
    // The large elements lie on the other diagonal, so that rows are swapped.
    let element = |row: usize, col: usize| match row + col + 1 {
        SYSTEM_ORDER => 400.0,
        _ => ((row * col + row) % 7) as f64,
    };
    let row_sum = |row, _| (0..SYSTEM_ORDER).map(|col| element(row, col)).sum();
    let copies = |one: Mat<f64>| -> Result<Mat<f64>> {
        let mut copies = Mat::batch_zeros(device, SYSTEMS, one.rows(), one.cols())?;
        copies.view_mut().copy_from(one.view())?;
        Ok(copies)
    };
    let mut a = copies(Mat::from_fn(device, SYSTEM_ORDER, SYSTEM_ORDER, element)?)?;
    let mut x = copies(Mat::from_fn(device, SYSTEM_ORDER, 1, row_sum)?)?;
    let is_regular = solve(a.view_mut(), x.view_mut())?;

    let input = (SYSTEMS * SYSTEM_ORDER * (SYSTEM_ORDER + 1) * size_of::<f64>()) as u64;
    Ok(device.queue().memory_use().peak < input + input / 20
        && is_regular
        && x.to_vec()?.iter().all(|x| (x - 1.0).abs() < 1e-13))
}
