//! Under a limit on its memory, a call gives its usual result or an error, and never aborts.
//!
//! Each call is tried with no room at all, and then with more and more until it succeeds. The problems
//! are large enough that their vectors on the host do not fit in the library's headroom.

use std::hash::{DefaultHasher, Hasher};

use bytemuck::{Pod, cast_slice};
use latite::{
    BandedTriangle, Cholesky, Device, Eigen, ErrorKind, Hermitian, HermitianEigen, List, Lu, Mat,
    Result, Scalar, Storage, Svd, Vector, f16, gemm, iamax, inverse, least_squares, solve,
    solve_refined, tbsv,
};

use crate::support::limits::{Limit, MIB};
use crate::support::{cpu, in_own_process};

const KIB: u64 = 1 << 10;
const MILLION: usize = 1 << 20;
/// With this, glibc gives freed memory back at once, so that each allocation meets the limit.
const EXACT_MALLOC: (&str, &str) = ("MALLOC_MMAP_THRESHOLD_", "65536");
/// An arena of a thread's own would keep memory, and spare later calls the limit.
const ONE_ARENA: (&str, &str) = ("MALLOC_ARENA_MAX", "1");

impl Limit {
    fn leaving<T>(self, room: u64, call: impl FnOnce() -> T) -> T {
        let before = self.set(status(["VmSize:", "VmData:"][self as usize]) * KIB + room);
        let outcome = call();
        self.set(before);
        outcome
    }

    fn sweep(self, name: &str, step: u64, call: impl Fn() -> Result<u64>) {
        println!("{name}");
        let (refusals, bits) = (0..1000)
            .find_map(|steps| match self.leaving(steps * step, &call) {
                Ok(bits) => Some((steps, bits)),
                Err(error) if matches!(error.kind(), ErrorKind::OutOfMemory { .. }) => None,
                Err(error) => panic!("{error}"),
            })
            .expect("no room is enough");
        assert!(refusals > 0, "{name} never met the limit");
        assert_eq!(bits, call().unwrap(), "{name}");
    }
}

/// A number that the kernel keeps about this process.
fn status(field: &str) -> u64 {
    let text = std::fs::read_to_string("/proc/self/status").unwrap();
    text.split_whitespace().skip_while(|word| *word != field).nth(1).unwrap().parse().unwrap()
}

fn digest<T: Pod>(values: Vec<T>) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(cast_slice(&values));
    hasher.finish()
}

fn digest_of<T: Scalar>(result: Result<Mat<T>>) -> Result<u64> {
    result?.to_vec().map(digest)
}

/// Matrices of full rank, whose square ones are positive definite.
fn dominant<T: Scalar>(device: &Device, count: usize, rows: usize, cols: usize) -> Result<Mat<T>> {
    Mat::batch_from_fn(device, count, rows, cols, |matrix, row, col| {
        let noise = ((matrix + row * col + row + col) % 17) as f64 / 17.0;
        T::from_c64((noise + f64::from(row == col) * rows.min(cols) as f64 + 0.5).into())
    })
}

fn product<T: Scalar>(a: &Mat<T>) -> Result<u64> {
    let mut c = Mat::zeros(a.device(), a.rows(), a.rows())?;
    gemm(T::ONE, a.view(), a.transpose(), T::ZERO, c.view_mut())?;
    c.to_vec().map(digest)
}

fn sweep_batches(limit: Limit) {
    let (device, step) = (cpu(), 4 * MIB);
    let a = dominant::<f64>(&device, MILLION / 2, 1, 1).unwrap();
    let (lu, norms) = (Lu::new(a.view().to_mat().unwrap()).unwrap(), a.view().one_norm().unwrap());
    limit.sweep("inverse", step, || digest_of(inverse(a.view())));
    limit.sweep("determinant", step, || lu.determinant().map(digest));
    limit.sweep("condition", step, || lu.reciprocal_condition(&norms).map(digest));
    limit.sweep("iamax", step, || Ok(iamax(a.view())?.len() as u64));
    limit.sweep("least squares", step, || digest_of(least_squares(a.view(), a.view())));
    limit.sweep("refined", step, || solve_refined(a.view(), a.view())?.0.to_vec().map(digest));
    limit.sweep("eig", step, || Ok(Eigen::new(a.view())?.status()?.len() as u64));
    limit.sweep("rank", step, || Svd::values_only(a.view())?.rank(None).map(digest));
    limit.sweep("listed", step, || {
        let (list, mut elements) =
            (List::packed((0..MILLION / 8).map(|_| (1, 1)))?, a.view().to_mat()?);
        Cholesky::in_place(elements.view_mut().listed(&list)?.lower())?
            .log_determinant()
            .map(digest)
    });
}

fn sweep_single_matrices(limit: Limit) {
    let (device, step) = (cpu(), 2 * MIB);
    let shaped = |rows, cols| dominant::<f64>(&device, 1, rows, cols).unwrap();
    let (square, small) = (shaped(700, 700), shaped(300, 300));
    let (tall, wide, long) = (shaped(MILLION / 2, 2), shaped(2, MILLION / 2), shaped(MILLION, 1));
    let halves = dominant::<f16>(&device, 1, 500, 500).unwrap();
    limit.sweep("inverse", step, || digest_of(inverse(square.view())));
    limit.sweep("product", step, || product(&square));
    limit.sweep("product in f16", step, || product(&halves));
    limit.sweep("eigh", step, || {
        HermitianEigen::new(Hermitian::from_lower(small.view()))?.vectors().to_vec().map(digest)
    });
    limit.sweep("eig", step, || Eigen::new(small.view())?.vectors().to_vec().map(digest));
    for a in [&small, &tall, &wide] {
        let b = a.view().block(.., ..1).unwrap();
        limit.sweep("lu", step, || Lu::new(a.view().to_mat()?)?.factors().to_vec().map(digest));
        limit.sweep("least squares", step, || digest_of(least_squares(a.view(), b)));
        limit.sweep("svd", step, || Svd::new(a.view())?.u().to_vec().map(digest));
    }
    limit.sweep("banded solve", step, || {
        let mut x = long.view().to_mat()?;
        tbsv(BandedTriangle::from_lower(long.transpose())?, x.view_mut())?;
        digest_of(Ok(x))
    });
    limit.sweep("vector", step, || {
        Vector::from_fn(&device, Storage::Full, MILLION, |n| n as f64)?.to_vec().map(digest)
    });
}

/// Sweeps in a process of its own, whose workers have started while there was room for them.
fn with_threads(threads: &str, sweep: impl FnOnce()) {
    let variables = [EXACT_MALLOC, ONE_ARENA, ("LATITE_NUM_THREADS", threads)];
    in_own_process(&variables, || {
        dominant::<f32>(&cpu(), 1, 300, 300).and_then(|a| product(&a)).unwrap();
        sweep();
    });
}

#[test]
fn batches_in_one_thread_short_of_address_space() {
    with_threads("1", || sweep_batches(Limit::AddressSpace));
}

#[test]
fn batches_in_several_threads_short_of_data() {
    with_threads("4", || sweep_batches(Limit::Data));
}

#[test]
fn single_matrices_in_one_thread_short_of_data() {
    with_threads("1", || sweep_single_matrices(Limit::Data));
}

#[test]
fn single_matrices_in_several_threads_short_of_address_space() {
    with_threads("4", || sweep_single_matrices(Limit::AddressSpace));
}

#[test]
fn the_first_call_goes_without_workers_until_there_is_room_for_them() {
    in_own_process(&[EXACT_MALLOC, ("LATITE_NUM_THREADS", "2")], || {
        let call = || {
            let a = dominant::<f64>(&Device::cpu()?, 1, 300, 300)?;
            digest_of(solve(a.view(), a.view()))
        };
        let alone = status("Threads:");
        Limit::Data.sweep("solve", 128 * KIB, || {
            call().inspect_err(|_| assert_eq!(status("Threads:"), alone))
        });
        let workers = if latite_device::threads::count() > 1 { 2 } else { 0 };
        assert_eq!(status("Threads:"), alone + workers);
    });
}

#[test]
fn memory_that_the_allocator_has_kept_counts_as_room() {
    let hoarding = ("MALLOC_TRIM_THRESHOLD_", "1000000000");
    in_own_process(&[hoarding, ("MALLOC_MMAP_MAX_", "0"), ONE_ARENA], || {
        let device = cpu();
        let zeros = |megabytes| Mat::<f32>::zeros(&device, MILLION / 4, megabytes).map(drop);
        zeros(32).unwrap();
        Limit::AddressSpace.leaving(0, || zeros(16)).unwrap();
        let error = Limit::AddressSpace.leaving(0, || zeros(64)).unwrap_err();
        assert!(error.to_string().contains("no room for 67108864 bytes"), "{error}");
    });
}
