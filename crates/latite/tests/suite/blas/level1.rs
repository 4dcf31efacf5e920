//! Level 1 and the norms.

use latite::*;

use super::{UNREAD, matrix, small};
use crate::support::{assert_close, column, devices, download, real, test_everywhere};

test_everywhere! {
    fn each_elementwise_routine_follows_reversed_and_conjugated_views<T: Blas>(device) {
        const N: usize = 37;
        let [x, y, z] = [0, 1, 2].map(|seed| move |row| small::<T>(seed, row, 0));
        let new = |entry: &dyn Fn(usize) -> c64| matrix::<T>(device, N, 1, |row, _| entry(row));
        let holds = |own: &Mat<T>, entry: &dyn Fn(usize) -> c64| download(own.view()) == Vec::from_iter((0..N).map(entry));
        let alpha = T::from_c64(c64::new(2.0, 1.0));
        let (a, back) = (alpha.to_c64(), |row| N - 1 - row);

        let mut out = new(&y);
        axpy(alpha, new(&x).view().reverse_rows(), out.view_mut().conjugate()).unwrap();
        assert!(holds(&out, &|i| y(i) + (a * x(back(i))).conj()));
        let mut out = new(&z);
        hadamard(alpha, new(&x).view().conjugate(), new(&y).view(), real(3.0), out.view_mut()).unwrap();
        assert!(holds(&out, &|i| a * x(i).conj() * y(i) + 3.0 * z(i)));
        let mut out = new(&|_| UNREAD);
        omatcopy(alpha, new(&x).view().adjoint(), out.view_mut().transpose()).unwrap();
        scal(alpha, out.view_mut()).unwrap();
        assert!(holds(&out, &|i| a * a * x(i).conj()));

        let (mut first, mut second) = (new(&x), new(&y));
        swap(first.view_mut().reverse_rows(), second.view_mut().conjugate()).unwrap();
        assert!(holds(&first, &|i| y(back(i)).conj()) && holds(&second, &|i| x(back(i)).conj()));
        let (mut first, mut second) = (new(&x), new(&y));
        rot(Rotation { cosine: real(3.0), sine: alpha }, first.view_mut(), second.view_mut()).unwrap();
        assert!(holds(&first, &|i| 3.0 * x(i) + a * y(i)) && holds(&second, &|i| 3.0 * y(i) - a.conj() * x(i)));
        let (mut first, mut second) = (new(&x), new(&y));
        rotm([[1.0, 2.0], [3.0, 4.0]].map(|row| row.map(real)), first.view_mut(), second.view_mut()).unwrap();
        assert!(holds(&first, &|i| x(i) + 2.0 * y(i)) && holds(&second, &|i| 3.0 * x(i) + 4.0 * y(i)));
    }
}

test_everywhere! {
    fn a_zero_coefficient_hides_a_nan_except_in_scal<T>(device) {
        let (bad, mut y) = (column::<T>(device, &[f64::NAN]), column::<T>(device, &[5.0]));
        axpy(T::ZERO, bad.view(), y.view_mut()).unwrap();
        hadamard(T::ZERO, bad.view(), bad.view(), real(2.0), y.view_mut()).unwrap();
        assert_eq!(y.to_vec().unwrap(), [real(10.0)]);
        y.view_mut().copy_from(bad.view()).unwrap();
        scal(T::ZERO, y.view_mut()).unwrap();
        assert!(download(y.view())[0].is_nan());
    }
}

test_everywhere! {
    fn sums_are_exact_for_each_vector_of_a_batch<T: Blas>(device) {
        const N: usize = 150;
        let entry = |vector: usize, row| small::<T>(vector, row, 0);
        let x = Mat::batch_from_fn(device, 3, N, 1, |vector, row, _| T::from_c64(entry(vector, row))).unwrap();
        let each = |term: &dyn Fn(usize, usize) -> c64| Vec::from_iter((0..3).map(|v| (0..N).map(|i| term(v, i)).sum::<c64>()));
        let first = x.view().matrices(..1).unwrap().conjugate();
        assert_eq!(download(dot(first, x.view()).unwrap().view()), each(&|v, i| entry(0, i).conj() * entry(v, i)));
        assert_eq!(download(dot(x.view(), first).unwrap().view()), each(&|v, i| entry(0, i).conj() * entry(v, i)));
        assert_eq!(download(sum(x.view()).unwrap().view()), each(&entry));
        assert_eq!(download(asum(x.view()).unwrap().view()), each(&|v, i| entry(v, i).l1_norm().into()));
        let none = x.view().block(..0, ..).unwrap();
        assert_eq!((download(nrm2(none).unwrap().view()), iamax(none).unwrap()), (vec![c64::ZERO; 3], vec![None; 3]));
    }
}

test_everywhere! {
    fn an_extreme_is_the_first_nan_or_else_the_first_of_equals<T: Blas>(device) {
        let strided = column::<T>(device, &[1.0, 9.0, 5.0]);
        let strided = strided.view_as(Layout::column_major(2, 1).with_strides(2, 3)).unwrap();
        assert_eq!(iamax(strided).unwrap(), [Some(1)]);
        assert_eq!(iamax(column::<T>(device, &[0.0, 0.0]).view()).unwrap(), [Some(0)]);
        if T::TYPE.is_complex() {
            let x = matrix::<T>(device, 2, 1, |row, _| [c64::new(5.0, 0.0), c64::new(3.0, 3.0)][row]);
            assert_eq!(iamax(x.view()).unwrap(), [Some(1)]);
        }
        // Long enough for several work-groups and threads, whose partial results must keep the order.
        let mut values = vec![2.0; 300_000];
        for (place, value) in [(7, -9.0), (70_001, 1.0), (70_002, 3.0), (200_000, 9.0)] {
            (values[place], values[place + 90_000]) = (value, value);
        }
        let indices = |values: &[f64]| {
            let x = column::<T>(device, values);
            [iamax, iamin, imax, imin].map(|find| find(&x).unwrap()[0].unwrap())
        };
        assert_eq!(indices(&values), [7, 70_001, 200_000, 7]);
        (values[100_000], values[250_000]) = (f64::NAN, f64::NAN);
        assert_eq!(indices(&values), [100_000; 4]);
        assert_eq!(indices(&[f64::INFINITY; 3]), [0; 4]);
    }
}

test_everywhere! {
    fn euclidean_norms_neither_overflow_nor_underflow<T>(device) {
        let scales: &[f64] = if T::TYPE.is_double() { &[1e300, 1e-300, 1e146, 4e-155] } else { &[1e20, 1e-30, 1.3e15, 3e-20] };
        let norms = |values: &[f64]| {
            let x = column::<T>(device, values);
            let frobenius = [x.view(), x.transpose()].map(|view| view.norm(Norm::Frobenius).unwrap()[0]);
            [download(nrm2(x.view()).unwrap().view())[0].re, frobenius[0], frobenius[1]]
        };
        for scale in scales {
            let tolerance = 8.0 * T::TYPE.unit_roundoff();
            norms(&[3.0 * scale, 0.0, 4.0 * scale]).iter().for_each(|norm| assert_close(*norm, 5.0 * scale, tolerance));
        }
        assert_eq!(norms(&[1.0, f64::INFINITY]), [f64::INFINITY; 3]);
        assert!(norms(&[f64::INFINITY, f64::NAN, 1.0]).iter().all(|norm| norm.is_nan()));
    }
}

#[test]
fn many_middling_squares_do_not_overflow() {
    for device in devices() {
        let one = Mat::from_slice(&device, 1, 1, &[4e15f32]).unwrap();
        let many = one.view_as(Layout::column_major(1 << 25, 1).with_strides(0, 0)).unwrap();
        assert_close(download(nrm2(many).unwrap().view())[0], 4e15 * 2f64.powf(12.5), 1e-5);
    }
}

#[test]
fn a_copy_keeps_every_bit() {
    let patterns = [0xffa0_0001, 0x7f80_0001, 5, 0x8000_0000];
    for (device, cols) in devices().flat_map(|device| [(device.clone(), 1), (device, 2)]) {
        let x = Mat::from_slice(&device, 4 / cols, cols, &patterns.map(f32::from_bits)).unwrap();
        let copy = x.view().to_mat().unwrap().to_vec().unwrap();
        assert_eq!(
            Vec::from_iter(copy.into_iter().map(f32::to_bits)),
            patterns,
            "{device}, {cols}"
        );
    }
}

#[test]
fn a_matrix_norm_may_exceed_its_elements_type() {
    for device in devices() {
        let a = Mat::from_slice(&device, 4, 1, &[3e38f32; 4]).unwrap();
        assert_close(a.view().norm(Norm::Frobenius).unwrap()[0], 6e38, 1e-6);
        let a = Mat::from_slice(&device, 1, 1, &[c32::new(3e38, 3e38)]).unwrap();
        assert_close(a.view().norm(Norm::Max).unwrap()[0], 3e38 * 2f64.sqrt(), 1e-6);
    }
}

test_everywhere! {
    fn each_norm_of_each_structure_is_that_of_the_whole_matrix<T: Blas>(device) {
        const N: usize = 40;
        let entry = |row: usize, col: usize| small::<T>(0, row, col) * (1 + (row + 2 * col) % 5) as f64;
        let lower = matrix::<T>(device, N, N, |row, col| if row >= col { entry(row, col) } else { UNREAD });
        let storage = matrix::<T>(device, 4, N, |row, col| (row + col).checked_sub(1).filter(|row| *row < N).map_or(UNREAD, |row| entry(row, col)));
        for norm in [Norm::One, Norm::Infinity, Norm::Max, Norm::Frobenius] {
            let assert_is = |found: Result<Vec<f64>>, whole: &dyn Fn(usize, usize) -> c64| {
                let vectors = (0..N).map(|k| (0..N).map(move |i| if norm == Norm::Infinity { whole(k, i) } else { whole(i, k) }.norm()));
                let expected = match norm {
                    Norm::Max => vectors.flatten().fold(0.0, f64::max),
                    Norm::Frobenius => vectors.flatten().fold(0.0, f64::hypot),
                    _ => vectors.map(Iterator::sum).fold(0.0, f64::max),
                };
                assert_close(found.unwrap()[0], expected, 1e-6);
            };
            let zero_unless = |holds: bool, value| if holds { value } else { c64::ZERO };
            assert_is(lower.lower().norm(norm), &|i, j| zero_unless(i >= j, entry(i, j)));
            assert_is(lower.lower().unit_diagonal().adjoint().norm(norm), &|i, j| if i == j { c64::ONE } else { zero_unless(j > i, entry(j, i)) });
            assert_is(Symmetric::from_lower(lower.view()).norm(norm), &|i, j| entry(i.max(j), i.min(j)));
            assert_is(Hermitian::from_upper(lower.transpose()).norm(norm), &|i, j| if i == j { entry(i, i).re.into() } else { entry(i.max(j), i.min(j)) });
            assert_is(Banded::new(storage.view(), N, 1).unwrap().norm(norm), &|i, j| zero_unless(j <= i + 1 && i <= j + 2, entry(i, j)));
        }
    }
}

#[test]
fn operands_that_do_not_agree_are_refused_by_name() {
    let device = crate::support::cpu();
    let zeros = |count, rows, cols| Mat::<f32>::batch_zeros(&device, count, rows, cols).unwrap();
    let (three, four, square) = (zeros(1, 3, 1), zeros(1, 4, 1), zeros(1, 3, 3));
    let (packed, band) =
        (Packed::from_lower(three.view()).unwrap(), Banded::new(square.view(), 4, 1).unwrap());
    for (outcome, message) in [
        (
            axpy(1.0, three.view(), zeros(1, 4, 1).view_mut()),
            "axpy: Y is 4×1, and must be 3×1, since X is 3×1",
        ),
        (
            hadamard(1.0, four.view(), three.view(), 0.0, zeros(1, 4, 1).view_mut()),
            "hadamard: Y is 3×1, and must be 4×1",
        ),
        (
            swap(zeros(1, 3, 1).view_mut(), zeros(2, 3, 1).view_mut()),
            "swap: Y has 2 matrices and X has 1",
        ),
        (dot(three.view(), four.view()).map(drop), "dot: y is 4×1, and must be 3×1"),
        (
            dot(zeros(2, 3, 1).view(), zeros(3, 3, 1).view()).map(drop),
            "dot: x has 2 matrices and y has 3",
        ),
        (nrm2(square.view()).map(drop), "nrm2: x is 3×3, and must be one column"),
        (Packed::from_upper(four.view()).map(drop), "n·(n + 1)/2"),
        (Banded::new(square.view(), usize::MAX, 1).map(drop), "more than can be counted"),
        (Banded::new(square.view(), 3, 3).map(drop), "needs a row for the diagonal and 3 above"),
        (
            BandedTriangle::from_upper(zeros(1, 0, 3).view()).map(drop),
            "needs a row for the diagonal",
        ),
        (
            tpsv(packed, zeros(1, 3, 1).view_mut()),
            "tpsv: A is 3×1, and must be 6×1, since x is 3×1",
        ),
        (
            gbmv(1.0, band, three.view(), 0.0, zeros(1, 3, 1).view_mut()),
            "gbmv: y is 3×1, and must be 4×1",
        ),
        (
            spr(1.0, three.view(), PackedMut::from_lower(zeros(1, 3, 1).view_mut()).unwrap()),
            "spr: A is 3×1, and must be 6×1, since x is 3×1",
        ),
    ] {
        let error = outcome.unwrap_err();
        assert!(error.kind() == ErrorKind::Shape && error.to_string().contains(message), "{error}");
    }
}
