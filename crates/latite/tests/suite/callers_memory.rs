//! The routines that leave every result, pivot and status in the caller's memory on the device.

use latite::{
    Cholesky, Device, DeviceKind, Eigen, Hermitian, HermitianEigen, Layout, List, Lu, Mat, MatMut,
    MatRef, Qr, Result, Svd, c32, gemm, lapack,
};

use crate::support::{cpu, devices, squares};

/// A definite matrix, a singular one, and one with a NaN behind a zero pivot.
fn batch(device: &Device) -> Mat<f32> {
    squares(device, &[[4.0, 2.0, 2.0, 5.0], [1.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, f64::NAN]])
}

/// Room for each matrix of [`batch`], filled with a value that no routine leaves.
fn room<T: latite::Element>(device: &Device, [rows, cols]: [usize; 2], junk: T) -> Result<Mat<T>> {
    Mat::batch_from_fn(device, 3, rows, cols, |_, _, _| junk)
}

fn first<T: latite::Element>(batch: MatRef<T>) -> Vec<T> {
    batch.matrices(..1).unwrap().to_vec().unwrap()
}

#[test]
fn lu_leaves_its_pivots_and_complete_statuses_on_the_device() -> Result<()> {
    for device in devices() {
        let lu = Lu::new(batch(&device))?;
        assert_eq!((lu.info()?.to_vec()?, first(lu.device_pivots())), (vec![0, 2, -2], vec![0, 1]));

        // The pivots and the statuses are strided parts of one buffer.
        let (mut a, mut integers) = (batch(&device), room(&device, [2, 2], 9)?);
        let (mut pivots, rest) = integers.view_mut().split_at_col(1)?;
        lapack::getrf(&mut a, &mut pivots, rest.block(1.., ..)?)?;
        let (mut x, mut inverse) = (room(&device, [2, 1], 8.0)?, room(&device, [2, 2], 9.0)?);
        let (mut signs, mut logarithms) =
            (room(&device, [1, 1], 9.0)?, room(&device, [1, 1], 9.0)?);
        lapack::getrs(&a, &pivots, &mut x)?;
        lapack::getri(&a, &pivots, &mut inverse)?;
        lapack::slogdet(&a, &pivots, &mut signs, &mut logarithms)?;
        assert_eq!(integers.view().block(.., 1..)?.to_vec()?, [9, 0, 9, 2, 9, -2]);
        assert_eq!(
            (first(x.view()), first(inverse.view())),
            (vec![1.5, 1.0], vec![0.3125, -0.125, -0.125, 0.25])
        );
        assert!(
            signs.to_vec()?[..2] == [1.0, 0.0]
                && (logarithms.to_vec()?[0] - 16f32.ln()).abs() < 1e-6
        );

        let (mut x, mut info) = (room(&device, [2, 1], 8.0)?, room(&device, [1, 1], 9)?);
        lapack::gesv(&mut batch(&device), &mut room(&device, [2, 1], 9)?, &mut x, &mut info)?;
        assert_eq!((first(x.view()), info.to_vec()?), (vec![1.5, 1.0], vec![0, 2, -2]));
    }
    Ok(())
}

#[test]
fn cholesky_and_qr_agree_with_their_owning_types() -> Result<()> {
    for device in devices() {
        let (mut a, mut info) = (batch(&device), room(&device, [1, 1], 9)?);
        let [mut x, mut y, mut z] = [(); 3].map(|()| room(&device, [2, 1], 8.0).unwrap());
        lapack::potrf(a.view_mut().upper(), &mut info)?;
        lapack::potrs(a.upper(), &mut x)?;
        assert_eq!(info.to_vec()?, Cholesky::new(batch(&device))?.info()?.to_vec()?);
        lapack::posv(batch(&device).view_mut().lower(), &mut y, &mut info)?;
        assert_eq!(info.to_vec()?, [0, 2, 1]);
        lapack::gels(&mut batch(&device), &mut z, &mut info)?;
        for solution in [x, y, z] {
            assert!(
                first(solution.view()).iter().zip([1.5, 1.0]).all(|(x, y)| (x - y).abs() < 1e-5)
            );
        }

        let (qr, mut a, mut taus) =
            (Qr::new(batch(&device))?, batch(&device), room(&device, [2, 1], 9.0)?);
        lapack::geqrf(&mut a, &mut taus, &mut info)?;
        assert_eq!((first(a.view()), first(taus.view())), (first(qr.factors()), first(qr.taus())));
        assert_eq!((info.to_vec()?, qr.info()?.to_vec()?), (vec![0, 2, -2], vec![0, 2, -2]));
    }
    Ok(())
}

#[test]
fn spectra_agree_with_their_owning_types() -> Result<()> {
    for device in devices() {
        let (a, mut info, mut ranks) =
            (batch(&device), room(&device, [1, 1], 9)?, room(&device, [1, 1], 9)?);
        let [mut u, mut vh] = [(); 2].map(|()| room(&device, [2, 2], 9.0).unwrap());
        let mut values = room(&device, [2, 1], 9.0)?;

        lapack::syevd(Hermitian::from_lower(&a), &mut values, Some(u.view_mut()), &mut info)?;
        let (own_values, vectors) = HermitianEigen::new(Hermitian::from_lower(&a))?.into_parts();
        assert_eq!(
            (first(values.view()), first(u.view())),
            (first(own_values.view()), first(vectors.view()))
        );
        assert_eq!(info.to_vec()?, [0, 0, -2]);

        lapack::gesdd(&a, &mut values, Some((u.view_mut(), vh.view_mut().adjoint())), &mut info)?;
        let (own_u, own_values, v) = Svd::new(&a)?.into_parts();
        let found = [values.view(), u.view(), vh.adjoint()].into_iter().flat_map(first);
        let expected = [own_values.view(), own_u.view(), v.view()].into_iter().flat_map(first);
        assert!(found.zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-6));

        lapack::gelsd(&a, &a, None, &mut u, &mut ranks, &mut info)?;
        assert!(ranks.to_vec()?[..2] == [2, 1] && info.to_vec()? == [0, 0, -2]);

        let mut complex = room(&device, [2, 1], c32::ONE)?;
        lapack::geev(&a, &mut complex, None, &mut info)?;
        assert_eq!(first(complex.view()), first(Eigen::values_only(&a)?.into_parts().0.view()));
    }
    Ok(())
}

#[test]
fn an_array_of_pointers_is_a_batch_like_any_other() -> Result<()> {
    for device in devices().filter(|device| device.kind() != DeviceKind::OpenCl) {
        let owners = [2.0f32, 4.0]
            .map(|value| Mat::from_slice(&device, 2, 2, &[value, 0.0, 0.0, 1.0]).unwrap());
        let addresses = owners.each_ref().map(|own| own.view().raw_handle().expose_provenance());
        let table = Mat::<f64>::from_slice(&device, 2, 1, bytemuck::cast_slice(&addresses))?;
        let layout = Layout::column_major(2, 2).with_batch(2, 0);
        // SAFETY: the table and the matrices outlive the view, and only it writes those.
        let mut a =
            unsafe { MatMut::<f32>::from_pointers(&device, table.view().raw_handle(), layout) }?;
        let inverses = latite::inverse(&a)?;
        gemm(1.0, &inverses, &inverses, 1.0, &mut a)?;
        assert_eq!(a.to_string(), "[2.25  0]\n[   0  2]\n\n[4.0625  0]\n[     0  2]");
        assert_eq!(owners[1].to_vec()?, [4.0625, 0.0, 0.0, 2.0]);

        // SAFETY: the view of both matrices is no longer used.
        let first = unsafe {
            MatMut::<f32>::from_pointers(
                &device,
                table.view().raw_handle(),
                layout.with_batch(1, 0),
            )
        }?;
        let lu = Lu::factor_and_solve(first, &mut Mat::batch_zeros(&device, 0, 2, 1)?)?;
        assert_eq!(lu.pivots()?, [0, 1]);
    }
    Ok(())
}

#[test]
fn thin_vectors_are_taken_for_a_list_whose_largest_are_square() -> Result<()> {
    let device = cpu();
    let lists = [[(2, 2), (2, 1)], [(2, 1), (1, 1)], [(2, 2), (1, 1)]];
    let [of_a, of_values, of_v] = lists.map(|shapes| List::packed(shapes).unwrap());
    let a = Mat::from_slice(&device, 6, 1, &[2.0f32, 0.0, 0.0, 1.0, 0.0, 4.0])?;
    let [mut u, mut values, mut v] =
        [6, 3, 5].map(|length| Mat::zeros(&device, length, 1).unwrap());
    let vectors = (u.view_mut().listed(&of_a)?, v.view_mut().listed(&of_v)?);
    let mut info = Mat::batch_zeros(&device, 2, 1, 1)?;
    lapack::gesdd(
        a.view().listed(&of_a)?,
        values.view_mut().listed(&of_values)?,
        Some(vectors),
        &mut info,
    )?;
    assert_eq!(values.to_vec()?, [2.0, 1.0, 4.0]);
    Ok(())
}
