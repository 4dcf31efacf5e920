//! What a first program reaches for: an identity, a copy, printing, and `&Mat` for a view.

use latite::{BandedMut, ErrorKind, Mat, c32, gbmv, gemm};

use crate::support::{column, cpu, devices, reals, test_everywhere};

test_everywhere! {
    fn the_identity_leaves_a_copy_as_it_is<T: Blas>(device) {
        let a = Mat::<T>::from_slice(device, 2, 2, &reals(&[1.0, 2.0, 3.0, 4.0])).unwrap();
        let mut copy = a.try_clone().unwrap();
        gemm(T::ONE, &Mat::identity(device, 2).unwrap(), &a, T::ONE, &mut copy).unwrap();
        assert_eq!(copy.to_vec().unwrap(), reals(&[2.0, 4.0, 6.0, 8.0]));
        assert_eq!(a.to_vec().unwrap(), reals(&[1.0, 2.0, 3.0, 4.0]));
    }
}

#[test]
fn integers_keep_every_bit_in_any_layout() {
    // As floats, these would be a denormal, a signalling NaN, a negative zero and a quiet NaN.
    let values = [1, 0x7f80_0001, i32::MIN, -1, 0, i32::MAX];
    for device in devices() {
        let a = Mat::from_slice(&device, 2, 3, &values).unwrap();
        assert_eq!(a.transpose().to_vec().unwrap(), [0, 2, 4, 1, 3, 5].map(|place| values[place]));
        assert_eq!(
            a.view().reverse_rows().block(.., 1..2).unwrap().to_vec().unwrap(),
            [-1, i32::MIN]
        );
    }
}

#[test]
fn a_matrix_prints_by_rows_and_a_large_one_without_its_middle() {
    let device = cpu();
    let batch =
        Mat::batch_from_fn(&device, 2, 1, 2, |matrix, _, col| c32::new(matrix as f32, col as f32))
            .unwrap();
    assert_eq!(format!("{batch:.1}"), "[0.0+0.0i  0.0+1.0i]\n\n[1.0+0.0i  1.0+1.0i]");
    assert_eq!(Mat::<f32>::zeros(&device, 0, 3).unwrap().to_string(), "[]");

    let large =
        Mat::from_fn(&device, 100, 11, |row, col| (100 * row + col) as i32).unwrap().to_string();
    let lines =
        Vec::from_iter(large.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")));
    assert_eq!(lines.len(), 11);
    assert_eq!(lines[5], "[ … … … … … … … … … … …]");
    assert_eq!(lines[10], "[9900 9901 9902 9903 9904 … 9906 9907 9908 9909 9910]");
}

#[test]
fn a_band_is_written_by_diagonals_and_its_corners_are_left_alone() {
    for device in devices() {
        let mut storage = Mat::from_fn(&device, 3, 3, |_, _| f32::NAN).unwrap();
        // The transpose of a 2×3 matrix with one diagonal on each side.
        let mut a = BandedMut::new(&mut storage, 2, 1).unwrap().transpose();
        for (offset, values) in [(1, &[1.0][..]), (0, &[2.0, 3.0]), (-1, &[4.0, 5.0])] {
            a.diagonal_mut(offset).unwrap().copy_from_slice(values).unwrap();
        }
        for offset in [2, -2, isize::MIN, isize::MAX] {
            assert_eq!(a.diagonal_mut(offset).unwrap_err().kind(), ErrorKind::Shape);
        }
        let mut y = column(&device, &[0.0; 3]);
        gbmv(1.0, a.view(), &column(&device, &[1.0, 10.0]), 0.0, &mut y).unwrap();
        assert_eq!(y.to_vec().unwrap(), [12.0, 34.0, 50.0]);
        assert_eq!(storage.to_vec().unwrap().iter().filter(|value| value.is_nan()).count(), 4);
    }
}
