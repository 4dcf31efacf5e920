//! The solve in mixed precision.

use latite::{
    Device, DeviceKind, ErrorKind, Mat, MatRef, Refinement, Scalar, Status, c64, solve_refined,
};
use latite_core::ops::{Refine, dispatch};
use latite_harness::oracle::{ACCURACY_LIMIT, HostView, solve_ratio};

use crate::dense::Dense;
use crate::support::{bits, column, cpu, squares, test_everywhere};

const N: usize = 45;

fn batch<T: Scalar>(device: &Device, matrices: &[Dense]) -> Mat<T> {
    let element = |matrix: usize, row, col| T::from_c64(matrices[matrix].at(row, col));
    Mat::batch_from_fn(device, matrices.len(), N, matrices[0].cols, element).unwrap()
}

fn assert_solved<T: Scalar>(views: [MatRef<T>; 3]) {
    for matrix in 0..views[0].count() {
        let all = views.map(|view| Dense::of(view.matrices(matrix..=matrix).unwrap()));
        let [a, x, b] =
            all.each_ref().map(|own| HostView::new(N, own.cols, |row, col| own.at(row, col)));
        let ratio = solve_ratio(T::TYPE, &a, &x, &b);
        assert!(ratio < ACCURACY_LIMIT, "{ratio} in matrix {matrix}");
    }
}

test_everywhere! {
    fn it_converges_at_any_scale_and_falls_back_only_where_it_must<T>(device) {
        if !T::TYPE.is_double() {
            let one = squares::<T, 1>(device, &[[1.0]]);
            return assert_eq!(solve_refined(one.view(), one.view()).unwrap_err().kind(), ErrorKind::Unsupported);
        }
        // OpenCL is slow to compile, and the complex type leaves nothing of the real one out.
        if device.kind() == DeviceKind::OpenCl && !T::TYPE.is_complex() {
            return;
        }
        let of = |condition: f64| Dense::with_spectrum::<T>([N, N], false, |place| condition.powf(-place));
        // The last column of each B is zero, and the first far smaller than the second.
        let b = Dense::random::<T>(N, 3, 1).map(|_, col, value| value * [1e-60, 1.0, 0.0][col]);
        let b = batch::<T>(device, &[1.0, 1.0, 1e200, 1e-200, 1.0].map(|scale| b.scaled(scale)));
        let solve = |second: Dense| {
            let a = batch::<T>(device, &[of(10.0), second, of(100.0).scaled(1e290), of(100.0).scaled(1e-290), of(1e5)]);
            let (x, refinements) = solve_refined(a.adjoint(), b.view().conjugate()).unwrap();
            assert_solved([a.adjoint(), x.view(), b.view().conjugate()]);
            let steps = refinements.into_iter().map(|refinement| match refinement {
                Refinement::Converged { steps, .. } => Some(steps),
                _ => None,
            });
            (bits(x.view().matrices(..1).unwrap()), Vec::from_iter(steps))
        };
        let (beside_a_failure, steps) = solve(of(1e13));
        assert!(matches!(steps[..], [Some(1..=3), None, Some(1..=4), Some(1..=4), Some(2..=9)]), "{steps:?}");
        assert!(beside_a_failure == solve(of(1e6)).0);
    }
}

#[test]
fn a_matrix_that_only_single_precision_finds_singular_is_solved_and_a_singular_one_is_an_error() {
    let device = cpu();
    let b = Mat::from_slice(&device, 2, 1, &[2.0, 2.0 + 2f64.powi(-40)]).unwrap();
    let solve =
        |last| solve_refined(squares::<f64, 4>(&device, &[[1.0, 1.0, 1.0, last]]).view(), b.view());
    let (x, refinements) = solve(1.0 + 2f64.powi(-40)).unwrap();
    assert_eq!((x.to_vec().unwrap(), refinements), (vec![1.0; 2], vec![Refinement::FellBack]));
    for (last, expected) in
        [(1.0, Status::Singular { column: 1 }), (f64::INFINITY, Status::NonFinite { column: 1 })]
    {
        let kind = solve(last).unwrap_err().kind();
        assert!(matches!(kind, ErrorKind::Numerical { status, .. } if status == expected));
    }
    // Rounding hides that this one is singular, and the right-hand side is in its range.
    let a = squares::<f64, 9>(&device, &[[2.0, 4.0, 3.0, 5.0, 5.0, 4.0, 7.0, 9.0, 7.0]]);
    let (b, mut x) =
        (column::<f64>(&device, &[9.0, 14.0, 23.0]), column::<f64>(&device, &[0.0; 3]));
    let mut outcomes = solve(2.0).unwrap().1;
    let refine = Refine { falls_back: false, refinements: outcomes.as_mut_slice().into() };
    dispatch(&refine, &mut [a.view().into(), b.view().into(), x.view_mut().into()]).unwrap();
    assert_eq!(outcomes, [Refinement::FellBack]);
    let empty = Mat::<c64>::zeros(&device, 0, 0).unwrap();
    assert_eq!(solve_refined(empty.view(), empty.view()).unwrap().1.len(), 1);
}
