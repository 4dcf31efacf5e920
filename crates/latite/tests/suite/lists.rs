//! Listed batches, whose matrices differ in size or in place.

use latite::{
    Cholesky, Device, DeviceKind, ErrorKind, Hermitian, HermitianEigen, Layout, List, Lu, Mat,
    MatRef, Norm, Qr, Result, Status, Svd, gemm, solve, trsm,
};

use crate::support::{
    accelerators, assert_close, column, cpu, devices, download, real, reals, test_everywhere,
};

/// Rounds every extent to a power of two, so that small lists are padded.
const COARSE: &str = "staging.class_cost=2097152";

fn packed(extents: &[(usize, usize)]) -> List {
    List::packed(extents.iter().copied()).unwrap()
}

/// Square matrices of these orders, whose element (i, j) is `element(matrix, i, j)`.
fn squares(
    device: &Device,
    orders: &[usize],
    element: impl Fn(usize, usize, usize) -> f64,
) -> (Mat<f32>, List) {
    let positions =
        |(matrix, &n): (usize, &usize)| (0..n * n).map(move |index| (matrix, index % n, index / n));
    let values =
        orders.iter().enumerate().flat_map(positions).map(|(matrix, i, j)| element(matrix, i, j));
    (column(device, &Vec::from_iter(values)), List::packed(orders.iter().map(|&n| (n, n))).unwrap())
}

test_everywhere! {
    fn one_call_solves_orders_one_two_and_zero<T>(device) {
        let (squares, columns) = (packed(&[(1, 1), (2, 2), (0, 0)]), packed(&[(1, 1), (2, 1), (0, 1)]));
        let (mut a, mut x) = (column::<T>(device, &[2.0, 0.0, 1.0, 1.0, 0.0]), column(device, &[4.0, 3.0, 5.0]));
        let lu = Lu::in_place(a.view_mut().listed(&squares).unwrap()).unwrap();
        lu.solve_in_place(x.view_mut().listed(&columns).unwrap()).unwrap();
        assert_eq!(x.to_vec().unwrap(), reals(&[2.0, 5.0, 3.0]));
        assert_eq!((lu.status().unwrap(), lu.pivots().unwrap()), (vec![Status::Ok; 3], vec![0, 1, 1]));
        assert_eq!(lu.determinant().unwrap(), [2.0, -1.0, 1.0].map(real::<T>));
    }
}

#[test]
fn results_and_failures_keep_the_order_of_the_list_and_ignore_the_padding() {
    for device in devices() {
        device.set_parameters(COARSE).unwrap();
        let orders = [7, 3, 5, 4, 6, 0, 3, 0];
        let element = |matrix, row, col| match (matrix, row) {
            _ if row != col => 0.0,
            (2, 4) => 0.0,
            (4, 1) => f64::INFINITY,
            _ => 4.0,
        };
        let infos = |statuses: Result<Vec<Status>>| {
            Vec::from_iter(statuses.unwrap().into_iter().map(Status::info))
        };
        let (mut a, list) = squares(&device, &orders, element);
        let lu = Lu::in_place(a.view_mut().listed(&list).unwrap()).unwrap();
        assert_eq!(infos(lu.status()), [0, 0, 5, 0, 2, 0, 0, 0]);
        let own_rows = orders.iter().flat_map(|&order| (0..order).map(move |row| row..order));
        assert!(
            lu.pivots().unwrap().iter().zip(own_rows).all(|(pivot, rows)| rows.contains(pivot))
        );
        assert_eq!(lu.determinant().unwrap()[..4], [16384.0, 64.0, 0.0, 256.0]);

        let (mut a, list) = squares(&device, &orders, element);
        let cholesky = Cholesky::in_place(a.view_mut().listed(&list).unwrap().upper()).unwrap();
        assert_eq!(infos(cholesky.status()), [0, 0, 5, 0, 2, 0, 0, 0]);
        let logarithms = cholesky.log_determinant().unwrap();
        assert_close(logarithms[3], 256f64.ln(), 1e-6);
        assert!(logarithms[2].is_nan() && logarithms[5] == 0.0);

        // The padding of a tall matrix is singular, which is no failure of the matrix.
        let (mut tall, list) =
            (column::<f32>(&device, &[1.0; 19]), packed(&[(3, 1), (4, 1), (4, 3)]));
        let lu = Lu::in_place(tall.view_mut().listed(&list).unwrap()).unwrap();
        assert_eq!(
            (infos(lu.status()), lu.pivots().unwrap()),
            (vec![0, 0, 2], vec![0, 0, 0, 1, 2])
        );
    }
}

#[test]
fn listed_strided_and_shared_operands_work_together() {
    for device in devices() {
        // One factorization serves right-hand sides of any widths.
        let (mut exchange, widths) =
            (column::<f32>(&device, &[0.0, 2.0, 1.0, 0.0]), packed(&[(2, 1), (2, 2), (2, 1)]));
        let exchange = exchange.view_mut_as(Layout::column_major(2, 2)).unwrap();
        let mut x = column::<f32>(&device, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]);
        Lu::factor_and_solve(exchange, x.view_mut().listed(&widths).unwrap()).unwrap();
        assert_eq!(x.to_vec().unwrap(), [1.0, 1.0, 2.0, 3.0, 3.0, 5.0, 4.0, 7.0]);

        // Strided factors that met a list keep their own pivots.
        let mut a = Mat::batch_from_slice(
            &device,
            3,
            2,
            2,
            &[0f32, 1., 1., 0., 1., 0., 0., 1., 0., 1., 1., 0.],
        )
        .unwrap();
        let lu = Lu::factor_and_solve(a.view_mut(), x.view_mut().listed(&widths).unwrap()).unwrap();
        let mut y = Mat::batch_from_fn(&device, 3, 2, 1, |_, row, _| row as f32).unwrap();
        lu.solve_in_place(y.view_mut()).unwrap();
        assert_eq!(y.to_vec().unwrap(), [1.0, 0.0, 0.0, 1.0, 1.0, 0.0]);

        // A list may repeat an input, and its views transpose and reverse each matrix.
        let row_at = |offset| Layout::row_major(1, 2).with_offset(offset);
        let rows = List::new(vec![row_at(1), row_at(0), row_at(1)]).unwrap();
        let values = column::<f32>(&device, &[1.0, 2.0, 5.0]);
        let (rows, mut sums) =
            (values.view().listed(&rows).unwrap(), Mat::batch_zeros(&device, 3, 1, 1).unwrap());
        assert_eq!((rows.count(), rows.transpose().rows(), rows.transpose().cols()), (3, 2, 1));
        gemm(1.0, rows, rows.reverse_cols().transpose(), 0.0, sums.view_mut()).unwrap();
        assert_eq!(sums.to_vec().unwrap(), [20.0, 4.0, 20.0]);
    }
}

#[test]
fn a_list_that_has_met_a_broadcast_batch_tells_pointers_from_it() {
    for device in devices().filter(|device| device.kind() != DeviceKind::OpenCl) {
        let (columns, one) = (packed(&[(1, 1), (1, 1), (1, 2)]), Layout::column_major(1, 1));
        let (a, b) = (column::<f64>(&device, &[2.0, 3.0, 5.0]), column::<f64>(&device, &[1.0; 4]));
        let addresses = [2, 1, 0]
            .map(|index| a.view().raw_handle().expose_provenance() + index * size_of::<f64>());
        let table =
            Mat::<i32>::from_slice(&device, 6, 1, bytemuck::cast_slice(&addresses)).unwrap();
        let broadcast = a.view_as(one.with_batch(3, 0)).unwrap();
        // SAFETY: each address is that of an element of `a`, which outlives the work.
        let pointers = unsafe {
            MatRef::from_pointers(&device, table.view().raw_handle(), one.with_batch(3, 0))
        };
        for (a, right) in [(broadcast, [2.0; 4]), (pointers.unwrap(), [5.0, 3.0, 2.0, 2.0])] {
            let mut c = column::<f64>(&device, &[0.0; 4]);
            gemm(
                1.0,
                a,
                b.view().listed(&columns).unwrap(),
                0.0,
                c.view_mut().listed(&columns).unwrap(),
            )
            .unwrap();
            assert_eq!(c.to_vec().unwrap(), right);
        }
    }
}

#[test]
fn the_blocks_of_one_matrix_can_be_written_but_no_cell_twice() {
    let device = cpu();
    let block =
        |order, offset| Layout::column_major(order, order).with_strides(1, 4).with_offset(offset);
    let mut values = [2.0f64; 18];
    let mut storage = Mat::from_slice(&device, 18, 1, &values).unwrap();
    let beside = List::new(vec![block(2, 0), block(2, 2), block(1, 8)]).unwrap();
    let (four, ones) = (column::<f64>(&device, &[4.0, 0.0, 0.0, 4.0]), packed(&[(1, 1)]));
    let triangles =
        List::new([2, 2, 1].map(|order| Layout::column_major(order, order)).into()).unwrap();
    let blocks = storage.view_mut().block(1.., ..).unwrap().listed(&beside).unwrap();
    trsm(1.0, four.view().listed(&triangles).unwrap().lower(), blocks).unwrap();
    values[1..10].fill(0.5);
    assert_eq!(storage.to_vec().unwrap(), values);

    for layouts in
        [vec![block(2, 0), block(2, 1)], vec![block(2, 0).with_strides(1, 1)], vec![block(1, 3); 2]]
    {
        let list = List::new(layouts).unwrap();
        assert!(storage.view().listed(&list).is_ok());
        assert!(storage.view_mut().listed(&list).unwrap_err().to_string().contains("overlaps"));
    }
    let refusals = [
        (storage.view().listed(&packed(&[(4, 4), (3, 1)])).map(drop), "spans 19 elements, of 18"),
        (storage.view().reverse_rows().listed(&ones).map(drop), "not dense"),
        (List::new(vec![block(2, 0).with_strides(-1, 2)]).map(drop), "matrix 0"),
        (List::new(vec![block(1, 0), block(1, 0).with_batch(2, 1)]).map(drop), "a batch of 2"),
        (List::packed([(usize::MAX, 2)]).map(drop), "matrix 0"),
    ];
    for (refusal, cause) in refusals {
        let error = refusal.unwrap_err();
        assert!(error.kind() == ErrorKind::Shape && error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_wrong_shape_is_named_before_anything_is_written() {
    let device = cpu();
    let ((mut a, list), columns) =
        (squares(&device, &[1, 2], |_, _, _| 3.0), packed(&[(1, 1), (3, 1)]));
    let mut x = column::<f32>(&device, &[1.0; 4]);
    let (matrices, sides) =
        (a.view_mut().listed(&list).unwrap(), x.view_mut().listed(&columns).unwrap());
    let error = Lu::factor_and_solve(matrices, sides).unwrap_err();
    assert_eq!(
        error.to_string(),
        "Lu::factor_and_solve: matrix 1: B is 3×1, and must be 2×1, since A is 2×2"
    );
    assert_eq!((a.to_vec().unwrap(), x.to_vec().unwrap()), (vec![3.0; 5], vec![1.0; 4]));
}

#[test]
fn what_needs_even_spacing_refuses_a_list_and_does_not_take_it_for_empty() {
    let device = cpu();
    let ((a, list), (mut b, _)) =
        (squares(&device, &[1, 2], |_, _, _| 3.0), squares(&device, &[1, 2], |_, _, _| 1.0));
    let (a, b) = (a.view().listed(&list).unwrap(), b.view_mut().listed(&list).unwrap());
    let refusals = [
        a.block(.., ..).map(drop),
        a.matrices(..2).map(drop),
        a.split_at_row(1).map(drop),
        a.split_at_col(1).map(drop),
        a.split_at_matrix(1).map(drop),
        a.listed(&list).map(drop),
        a.diagonal().to_vec().map(drop),
        gemm(1.0, a.diagonal(), a, 0.0, b),
        Lu::from_factors(a, &[]).map(drop),
    ];
    for (case, refusal) in refusals.into_iter().enumerate() {
        assert_eq!(
            refusal.map_err(|error| error.kind()),
            Err(ErrorKind::Unsupported),
            "case {case}"
        );
    }
}

type Routine = fn(MatRef<f32>) -> Result<Vec<f32>>;

/// Routines of one matrix that is square and positive definite, each with all its results.
const ROUTINES: [(&str, Routine); 16] = [
    ("copy", |a| a.transpose().to_mat()?.to_vec()),
    ("norm", |a| {
        Ok(a.lower().norm(Norm::Frobenius)?.into_iter().map(|norm| norm as f32).collect())
    }),
    ("solve", |a| solve(a, a.reverse_cols())?.to_vec()),
    ("inverse", |a| latite::inverse(a)?.to_vec()),
    ("least squares", |a| latite::least_squares(a, a.reverse_rows())?.to_vec()),
    ("pseudo-inverse", |a| latite::pseudo_inverse(a)?.to_vec()),
    ("determinant", |a| Lu::new(a.to_mat()?)?.determinant()),
    ("condition", |a| {
        let estimates = Lu::new(a.to_mat()?)?.reciprocal_condition(&a.one_norm()?)?;
        Ok(estimates.into_iter().map(|estimate| estimate as f32).collect())
    }),
    ("Cholesky's inverse", |a| Cholesky::new(a.to_mat()?)?.inverse()?.to_vec()),
    ("Q", |a| Qr::new(a.to_mat()?)?.q()?.to_vec()),
    ("RQ", |a| latite::Rq::new(a.to_mat()?)?.r()?.to_vec()),
    ("tridiagonal", |a| latite::Tridiagonal::new(a.to_mat()?)?.q().to_mat()?.to_vec()),
    ("eigenvalues", |a| HermitianEigen::new(Hermitian::from_upper(a))?.values().to_vec()),
    ("singular values", |a| Svd::new(a)?.values().to_vec()),
    ("trmm", |a| {
        let mut x = a.to_mat()?;
        latite::trmm(2.0, a.upper().unit_diagonal(), &mut x).and_then(|()| x.to_vec())
    }),
    ("syrk", |a| {
        let mut c = a.to_mat()?;
        latite::syrk(1.0, a, 2.0, c.view_mut().lower()).and_then(|()| c.to_vec())
    }),
];

#[test]
fn each_matrix_of_a_list_gets_the_results_that_it_gets_alone() {
    let orders = [3, 1, 4, 0, 3, 2, 4];
    let element = |matrix, row: usize, col: usize| {
        ((matrix + row * col) as f64).cos() + 6.0 * f64::from(row == col)
    };
    for device in devices() {
        device.set_parameters(COARSE).unwrap();
        let (a, list) = squares(&device, &orders, element);
        let a = a.view().listed(&list).unwrap();
        for (name, routine) in ROUTINES {
            let alone = (0..orders.len())
                .flat_map(|matrix| routine(a.matrices(matrix..=matrix).unwrap()).unwrap());
            let (found, expected) = (routine(a).unwrap(), Vec::from_iter(alone));
            let is_close = |(found, expected): (&f32, &f32)| {
                (found - expected).abs() <= 1e-5 * (1.0 + expected.abs())
            };
            assert!(
                found.len() == expected.len() && found.iter().zip(&expected).all(is_close),
                "{name} on {device}: {found:?} for {expected:?}"
            );
        }
    }
}

#[test]
fn a_list_is_written_from_the_host_and_its_results_are_taken_one_at_a_time() {
    for device in devices() {
        let (mut a, list) = (column::<f32>(&device, &[0.0; 5]), packed(&[(2, 2), (1, 1)]));
        a.view_mut()
            .listed(&list)
            .unwrap()
            .transpose()
            .copy_from_slice(&[1.0, 2.0, 0.0, 1.0, 4.0])
            .unwrap();
        assert_eq!(a.to_vec().unwrap(), [1.0, 0.0, 2.0, 1.0, 4.0]);
        let inverses = latite::inverse(a.view().listed(&list).unwrap()).unwrap();
        assert_eq!(inverses.view().matrices(1..).unwrap().to_vec().unwrap(), [0.25]);
        assert_eq!(inverses.to_string(), "[1  -2]\n[0   1]\n\n[0.25]");
    }
}

#[test]
fn a_second_call_with_the_same_lists_takes_nothing_from_the_driver() {
    for device in accelerators() {
        let (mut a, list) = squares(&device, &[3, 4, 1, 4], |_, row, col| f64::from(row == col));
        let mut factor = || {
            Lu::in_place(a.view_mut().listed(&list).unwrap()).unwrap();
            device.queue().memory_use().allocations
        };
        assert_eq!(factor(), factor());
        assert_eq!(download(a.view()).iter().sum::<latite::c64>().re, 12.0);
    }
}

#[test]
fn a_single_matrix_is_factored_beside_an_empty_list() {
    for device in devices() {
        let mut a = Mat::from_slice(&device, 2, 2, &[0.0f32, 2.0, 1.0, 0.0]).unwrap();
        let (mut b, none) = (column(&device, &[1.0]), packed(&[]));
        let lu = Lu::factor_and_solve(&mut a, b.view_mut().listed(&none).unwrap()).unwrap();
        assert_eq!(lu.pivots().unwrap(), [1, 1]);
        assert_eq!(lu.factors().to_vec().unwrap(), [2.0, 0.0, 0.0, 1.0]);
    }
}
