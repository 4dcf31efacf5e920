//! Matrices with vectors, in dense, banded and packed storage.

use latite::*;
use latite_harness::check::check_workload;

use super::{UNREAD, matrix, small};
use crate::support::{accelerators, column, download, real, reals, simulated, test_everywhere};

type Multiply<'a, T> = &'a dyn Fn(MatRef<T>, MatMut<T>) -> Result<()>;

/// An order that is more than a tile and a block, and too large for the kernels that hold a matrix on
/// the chip.
const N: usize = 270;

type Entry<'a> = &'a dyn Fn(usize, usize) -> c64;

fn times(a: Entry, x: &[c64]) -> Vec<c64> {
    (0..N).map(|row| (0..N).map(|col| a(row, col) * x[col]).sum()).collect()
}

fn vector<T: Scalar>(device: &Device, values: &[c64]) -> Mat<T> {
    matrix(device, values.len(), 1, |row, _| values[row])
}

/// The columns of a lower triangle, one after another.
fn packed(lower: Entry) -> Vec<c64> {
    (0..N).flat_map(|col| (col..N).map(move |row| lower(row, col))).collect()
}

test_everywhere! {
    fn every_storage_gives_the_exact_product_and_solution<T: Blas>(device) {
        let x = Vec::from_iter((0..N).map(|row| small::<T>(1, row, 0)));
        for width in [N, 3] {
            let lower = |row: usize, col: usize| match row.checked_sub(col) {
                Some(0) => T::from_c64(c64::new(2.0, 0.0)).to_c64(),
                Some(below) if below < width => small::<T>(0, row, col),
                _ => c64::ZERO,
            };
            let dense = matrix::<T>(device, N, N, |row, col| if row >= col { lower(row, col) } else { UNREAD });
            let band = matrix::<T>(device, width, N, |below, col| if col + below < N { lower(col + below, col) } else { UNREAD });
            let packed = vector::<T>(device, &packed(&lower));
            let (band, packed) = (BandedTriangle::from_lower(band.view()).unwrap(), Packed::from_lower(packed.view()).unwrap());

            let hermitian = times(&|i, j| if i >= j { lower(i, j) } else { lower(j, i).conj() }, &x);
            let symmetric = times(&|i, j| lower(i.max(j), i.min(j)), &x);
            let product = |multiply: Multiply<T>| {
                let mut y = vector::<T>(device, &[UNREAD; N]);
                multiply(vector(device, &x).view(), y.view_mut().conjugate()).unwrap();
                download(y.view().conjugate())
            };
            assert_eq!(product(&|x, y| hemv(T::ONE, Hermitian::from_upper(dense.adjoint()), x, T::ZERO, y)), hermitian);
            assert_eq!(product(&|x, y| hbmv(T::ONE, band.adjoint(), x, T::ZERO, y)), hermitian);
            assert_eq!(product(&|x, y| hpmv(T::ONE, packed, x, T::ZERO, y)), hermitian);
            assert_eq!(product(&|x, y| sbmv(T::ONE, band, x, T::ZERO, y)), symmetric);
            assert_eq!(product(&|x, y| spmv(T::ONE, packed.transpose(), x, T::ZERO, y)), symmetric);

            let assert_undoes = |a: Entry, multiply: &dyn Fn(MatMut<T>) -> Result<()>, solve: &dyn Fn(MatMut<T>) -> Result<()>| {
                let mut own = vector::<T>(device, &x);
                multiply(own.view_mut()).unwrap();
                assert_eq!(download(own.view()), times(a, &x));
                solve(own.view_mut()).unwrap();
                assert_eq!(download(own.view()), x);
            };
            let unit_adjoint = |i, j| if i == j { c64::ONE } else { lower(j, i).conj() };
            assert_undoes(&lower, &|x| trmv(dense.lower(), x), &|x| tbsv(band, x));
            assert_undoes(&lower, &|x| tbmv(band, x), &|x| tpsv(packed, x));
            assert_undoes(&unit_adjoint, &|x| tpmv(packed.unit_diagonal().adjoint(), x), &|x| trsv(dense.lower().unit_diagonal().adjoint(), x));
        }
    }
}

test_everywhere! {
    fn packed_updates_are_exact_and_leave_a_hermitian_diagonal_real<T: Blas>(device) {
        let [x, y] = [1, 2].map(|seed| Vec::from_iter((0..N).map(|row| small::<T>(seed, row, 0))));
        let (old, alpha) = (|row, col| small::<T>(0, row, col), T::from_c64(c64::new(2.0, 1.0)));
        let ([xs, ys], a) = ([&x, &y].map(|own| vector::<T>(device, own)), alpha.to_c64());
        let assert_adds = |is_hermitian: bool, term: Entry, update: &dyn Fn(PackedMut<T>) -> Result<()>| {
            let mut stored = vector::<T>(device, &packed(&old));
            update(PackedMut::from_lower(stored.view_mut()).unwrap()).unwrap();
            let new = |i, j| if is_hermitian && i == j { (old(i, j) + term(i, j)).re.into() } else { old(i, j) + term(i, j) };
            assert_eq!(download(stored.view()), packed(&new));
        };
        assert_adds(false, &|i, j| a * x[i] * x[j], &|own| spr(alpha, xs.view(), own.transpose()));
        assert_adds(true, &|i, j| 3.0 * x[i].conj() * x[j], &|own| hpr(real(3.0), xs.view(), own.conjugate()));
        assert_adds(false, &|i, j| a * (x[i] * y[j] + y[i] * x[j]), &|own| spr2(alpha, xs.view(), ys.view(), own));
        let both = |i: usize, j: usize| a * x[i] * y[j].conj() + a.conj() * y[i] * x[j].conj();
        assert_adds(true, &both, &|own| hpr2(alpha, xs.view(), ys.view(), own.adjoint()));
    }
}

test_everywhere! {
    fn an_infinity_reaches_only_the_rows_that_have_a_cell_for_it<T>(device) {
        let finite = |own: &Mat<T>| download(own.view()).iter().map(|value| value.is_finite()).collect::<Vec<_>>();
        let spoilt = || matrix::<T>(device, N, 1, |row, _| if row == 100 { f64::INFINITY } else { 1.0 }.into());
        let ones = matrix::<T>(device, N, N, |_, _| c64::ONE);
        let band = |width| BandedTriangle::from_lower(ones.view().block(..width, ..).unwrap()).unwrap();
        let assert_reaches = |rows: std::ops::Range<usize>, routine: &dyn Fn(MatMut<T>) -> Result<()>| {
            let mut x = spoilt();
            routine(x.view_mut()).unwrap();
            assert_eq!(finite(&x), Vec::from_iter((0..N).map(|row| !rows.contains(&row))));
        };
        assert_reaches(100..N, &|x| trmv(ones.lower(), x));
        assert_reaches(0..101, &|x| trsv(ones.upper(), x));
        assert_reaches(100..103, &|x| tbmv(band(3), x));
        assert_reaches(100..101, &|x| tbsv(band(1), x));
    }
}

test_everywhere! {
    fn a_diagonal_whose_reciprocal_is_not_normal_is_still_divided_by<T>(device) {
        let huge = 2f64.powi(if T::TYPE.is_double() { 1023 } else { 127 }) * 1.5;
        let storage = matrix::<T>(device, 2, 2, |row, _| [huge, 0.0][row].into());
        let mut x = column::<T>(device, &[huge, huge / 2.0]);
        tbsv(BandedTriangle::from_lower(storage.view()).unwrap(), x.view_mut()).unwrap();
        assert_eq!(x.to_vec().unwrap(), reals(&[1.0, 0.5]));
    }
}

#[test]
fn a_chained_solve_is_one_launch_and_no_nan_can_stall_it() {
    for device in accelerators().map(|device| simulated(&device, "hopper")) {
        device
            .set_parameters("trsv.chained=true,trsv.block=16,trsv.threads=32,trsv.step=2")
            .unwrap();
        let a = Mat::from_fn(&device, 600, 600, |row, col| if row == col { 2.0f32 } else { 1.0 })
            .unwrap();
        let mut x = Mat::from_fn(&device, 600, 1, |row, _| row as f32 + 2.0).unwrap();
        let before = device.queue().launches();
        trsv(a.lower(), x.view_mut()).unwrap();
        assert_eq!(device.queue().launches() - before, 1);
        assert_eq!(x.to_vec().unwrap(), [1.0; 600]);

        // These are the bits of an empty slot of the mailbox.
        let mut x = Mat::from_fn(&device, 600, 1, |_, _| f32::from_bits(u32::MAX)).unwrap();
        trsv(a.lower(), x.view_mut()).unwrap();
        assert!(x.to_vec().unwrap().iter().all(|value| value.is_nan()));
        let report = check_workload(&device, &"tbsv/c32/100/5:k=20:upper".parse().unwrap());
        assert!(report.failures.is_empty(), "{report:?}");
    }
}
