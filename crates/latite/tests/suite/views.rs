//! Views, and the errors that keep safe code within them.

use latite::{
    Cholesky, Device, ErrorKind, Layout, Lu, Mat, MatMut, MatRef, Result, c32, gemm, gemmt, solve,
    trsm,
};

use crate::support::{accelerators, cpu, devices};

/// Element (i, j) of matrix m is the number with the digits m, i and j.
fn numbered(device: &Device, count: usize, rows: usize, cols: usize) -> Mat<f32> {
    Mat::batch_from_fn(device, count, rows, cols, |m, i, j| (100 * m + 10 * i + j) as f32).unwrap()
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(outcome: Result<T>, kind: ErrorKind, message: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(message), "{error:?}");
}

#[test]
fn views_select_the_elements_that_they_name() {
    for device in devices() {
        let a = numbered(&device, 2, 2, 3);
        let second = a.view().matrices(1..).unwrap();
        let elements = |view: MatRef<f32>| view.to_vec().unwrap();
        assert_eq!(elements(second.transpose()), [100.0, 101.0, 102.0, 110.0, 111.0, 112.0]);
        assert_eq!(
            elements(second.reverse_rows().reverse_cols()),
            [112.0, 102.0, 111.0, 101.0, 110.0, 100.0]
        );
        assert_eq!(elements(a.view().block(1.., 1..=2).unwrap()), [11.0, 12.0, 111.0, 112.0]);
        assert_eq!(elements(a.view().diagonal()), [0.0, 11.0, 100.0, 111.0]);
        assert_eq!(
            elements(a.view_as(Layout::row_major(2, 2).with_offset(6)).unwrap()),
            [100.0, 101.0, 110.0, 111.0]
        );
        assert_eq!(elements(a.view().block(2.., 3..).unwrap()), [0f32; 0]);

        let z = Mat::from_slice(&device, 1, 2, &[c32::new(1.0, 2.0), c32::new(3.0, 4.0)]).unwrap();
        assert_eq!(
            z.adjoint().to_mat().unwrap().to_vec().unwrap(),
            [c32::new(1.0, -2.0), c32::new(3.0, -4.0)]
        );
    }
}

#[test]
fn the_halves_of_a_split_are_used_together() {
    for device in devices() {
        let mut a = numbered(&device, 1, 2, 2);
        let (top, mut bottom) = a.view_mut().split_at_row(1).unwrap();
        bottom.copy_from(top.view().reverse_cols()).unwrap();
        top.reverse_cols().copy_from_slice(&[7.0, 8.0]).unwrap();
        assert_eq!(a.to_vec().unwrap(), [8.0, 1.0, 7.0, 0.0]);
    }
}

#[test]
fn cpu_works_in_the_callers_memory_and_other_devices_refuse_it() {
    let (device, mut a, mut x) = (cpu(), [0.0, 2.0, 4.0, 0.0], [6.0, -1.0, 8.0]);
    let lu = Lu::in_place(MatMut::from_slice(&device, &mut a, Layout::row_major(2, 2)).unwrap())
        .unwrap();
    let every_other = Layout::column_major(2, 1).with_strides(2, 0);
    lu.solve_in_place(MatMut::from_slice(&device, &mut x, every_other).unwrap()).unwrap();
    assert_eq!((a, x), ([4.0, 0.0, 0.0, 2.0], [2.0, -1.0, 3.0]));
    for device in accelerators() {
        assert_fails(
            MatRef::from_slice(&device, &[1.0f32], Layout::column_major(1, 1)),
            ErrorKind::Unsupported,
            "host memory",
        );
    }
}

#[test]
fn empty_problems_succeed() {
    for device in devices() {
        for (count, order) in [(1, 0), (0, 3), (2, 0)] {
            let empty = || numbered(&device, count, order, order);
            assert_eq!(solve(empty().view(), empty().view()).unwrap().to_vec().unwrap(), [0f32; 0]);
            let (lu, cholesky) = (Lu::new(empty()).unwrap(), Cholesky::new(empty()).unwrap());
            assert_eq!(cholesky.log_determinant().unwrap(), vec![0.0; count]);
            assert_eq!(
                lu.reciprocal_condition(&empty().view().one_norm().unwrap()).unwrap(),
                vec![1.0; count]
            );
            assert_eq!(Lu::from_factors(lu.factors(), &[]).unwrap().status().unwrap().len(), count);
        }
    }
}

#[test]
fn wrong_shapes_name_the_operation_and_the_values() {
    let device = cpu();
    let (wide, square, three) =
        (numbered(&device, 1, 2, 3), numbered(&device, 1, 2, 2), numbered(&device, 3, 2, 2));
    let (mut out, shape) = (numbered(&device, 2, 2, 2), ErrorKind::Shape);
    assert_fails(
        gemm(1.0, wide.view(), square.view(), 0.0, out.view_mut()),
        shape,
        "gemm: B is 2×2, and must be 3×2, since A is 2×3",
    );
    assert_fails(
        gemm(1.0, three.view(), square.view(), 0.0, out.view_mut()),
        shape,
        "A has 3 matrices and C has 2",
    );
    assert_fails(
        gemmt(1.0, square.view(), wide.view(), 0.0, numbered(&device, 1, 2, 3).view_mut().lower()),
        shape,
        "gemmt: B is 2×3, and must be 2×2",
    );
    assert_fails(
        trsm(1.0, wide.lower(), out.view_mut()),
        shape,
        "trsm: A is 2×3, and must be square",
    );
    assert_fails(
        solve(square.view(), wide.transpose()),
        shape,
        "solve: B is 3×2, and must be 2×2, since A is 2×2",
    );
    assert_fails(
        Lu::new(numbered(&device, 1, 1 << 31, 0)),
        shape,
        "Lu::new: A has 2147483648 rows",
    );
    assert_fails(Cholesky::new(numbered(&device, 1, 2, 3)), shape, "Cholesky::new");
    assert_fails(Mat::from_slice(&device, 2, 2, &[1.0f32]), shape, "takes 4 values, not 1");
    assert_fails(wide.view().block(..3, ..), shape, "rows 0..3");
    assert_fails(wide.view().block(.., ..=usize::MAX), shape, "columns");
    assert_fails(wide.view().split_at_matrix(2), shape, "matrices");
}

#[test]
fn safe_code_cannot_leave_a_buffer_or_alias_a_mutable_view() {
    let device = cpu();
    let (mut a, square) = (numbered(&device, 1, 2, 2), Layout::column_major(2, 2));
    let words = "a 2×2 matrix with strides (1, 2) at offset 1 reaches from element 1 to 4, in a buffer of 4";
    assert_fails(a.view_as(square.with_offset(1)), ErrorKind::Shape, words);
    let words = "a batch of 3 2×2 matrices with strides (1, 2) and batch stride 1 reaches";
    assert_fails(a.view_as(square.with_batch(3, 1)), ErrorKind::Shape, words);
    assert_fails(a.view_as(square.with_strides(-1, 2)), ErrorKind::Shape, "from element -1");
    for overlapping in [square.with_strides(1, 1), square.with_batch(2, 0)] {
        assert!(a.view_as(overlapping).is_ok());
        assert_fails(a.view_mut_as(overlapping), ErrorKind::Shape, "overlap");
    }
    for pivots in [[0, 2], [1, 0], [usize::MAX, 1]] {
        assert_fails(Lu::from_factors(a.view(), &pivots), ErrorKind::InvalidArgument, "outside");
    }
    assert_fails(Lu::from_factors(a.view(), &[0]), ErrorKind::Shape, "pivots");
}

#[test]
fn two_queues_of_one_card_do_not_mix() {
    for (first, second) in devices().zip(devices()) {
        let (a, mut x) = (numbered(&first, 1, 2, 2), numbered(&second, 1, 2, 2));
        assert_fails(
            gemm(1.0, a.view(), a.view(), 0.0, x.view_mut()),
            ErrorKind::MixedDevices,
            &first.name(),
        );
        assert_fails(
            Lu::new(a).unwrap().solve_in_place(x.view_mut()),
            ErrorKind::MixedDevices,
            "Lu::solve_in_place",
        );
        assert_eq!(x.to_vec().unwrap(), [0.0, 10.0, 1.0, 11.0]);
    }
}

const _: () = {
    const fn crosses_threads<T: Send + Sync>() {}
    crosses_threads::<(
        Device,
        Mat<f32>,
        MatRef<f32>,
        MatMut<f32>,
        Lu<f32>,
        Cholesky<f32>,
        latite::Error,
    )>();
};
