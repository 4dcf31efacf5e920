//! Banded and packed matrices with vectors.

use crate::base::{Error, Result, Scalar, c64, during};
use crate::kernels::level2::gemv::{Action, Mirror};
use crate::kernels::level2::outer::Update;
use crate::kernels::trsm::trsv;
use crate::matrix::{Banded, BandedTriangle, MatMut, MatRef, Packed, PackedMut};
use crate::trace;
use crate::view::{Band, View};

/// [`gemv`](crate::gemv) for a banded A.
pub fn gbmv<T: Scalar>(alpha: T, a: Banded<T>, x: MatRef<T>, beta: T, y: MatMut<T>) -> Result<()> {
    multiply("gbmv", None, alpha, a.band, x, beta, y)
}

/// [`symv`](crate::symv) for a banded A.
pub fn sbmv<T: Scalar>(
    alpha: T,
    a: BandedTriangle<T>,
    x: MatRef<T>,
    beta: T,
    y: MatMut<T>,
) -> Result<()> {
    multiply("sbmv", Some(Mirror::Transpose), alpha, a.band, x, beta, y)
}

/// [`hemv`](crate::hemv) for a banded A.
pub fn hbmv<T: Scalar>(
    alpha: T,
    a: BandedTriangle<T>,
    x: MatRef<T>,
    beta: T,
    y: MatMut<T>,
) -> Result<()> {
    multiply("hbmv", Some(Mirror::Adjoint), alpha, a.band, x, beta, y)
}

/// [`symv`](crate::symv) for a packed A.
pub fn spmv<T: Scalar>(alpha: T, a: Packed<T>, x: MatRef<T>, beta: T, y: MatMut<T>) -> Result<()> {
    multiply("spmv", Some(Mirror::Transpose), alpha, a.band, x, beta, y)
}

/// [`hemv`](crate::hemv) for a packed A.
pub fn hpmv<T: Scalar>(alpha: T, a: Packed<T>, x: MatRef<T>, beta: T, y: MatMut<T>) -> Result<()> {
    multiply("hpmv", Some(Mirror::Adjoint), alpha, a.band, x, beta, y)
}

/// [`trmv`](crate::trmv) for a banded A.
pub fn tbmv<T: Scalar>(a: BandedTriangle<T>, x: MatMut<T>) -> Result<()> {
    act_in_place("tbmv", false, a.band, x.view)
}

/// [`trsv`](crate::trsv) for a banded A.
pub fn tbsv<T: Scalar>(a: BandedTriangle<T>, x: MatMut<T>) -> Result<()> {
    act_in_place("tbsv", true, a.band, x.view)
}

/// [`trmv`](crate::trmv) for a packed A.
pub fn tpmv<T: Scalar>(a: Packed<T>, x: MatMut<T>) -> Result<()> {
    act_in_place("tpmv", false, a.band, x.view)
}

/// [`trsv`](crate::trsv) for a packed A.
pub fn tpsv<T: Scalar>(a: Packed<T>, x: MatMut<T>) -> Result<()> {
    act_in_place("tpsv", true, a.band, x.view)
}

/// [`syr`](crate::syr) for a packed A.
pub fn spr<T: Scalar>(alpha: T, x: MatRef<T>, a: PackedMut<T>) -> Result<()> {
    update_band("spr", Mirror::Transpose, alpha.to_c64(), x.view, None, a.band)
}

/// [`her`](crate::her) for a packed A.
pub fn hpr<T: Scalar>(alpha: T::RealPart, x: MatRef<T>, a: PackedMut<T>) -> Result<()> {
    update_band("hpr", Mirror::Adjoint, alpha.to_c64(), x.view, None, a.band)
}

/// [`syr2`](crate::syr2) for a packed A.
pub fn spr2<T: Scalar>(alpha: T, x: MatRef<T>, y: MatRef<T>, a: PackedMut<T>) -> Result<()> {
    update_band("spr2", Mirror::Transpose, alpha.to_c64(), x.view, Some(y.view), a.band)
}

/// [`her2`](crate::her2) for a packed A.
pub fn hpr2<T: Scalar>(alpha: T, x: MatRef<T>, y: MatRef<T>, a: PackedMut<T>) -> Result<()> {
    update_band("hpr2", Mirror::Adjoint, alpha.to_c64(), x.view, Some(y.view), a.band)
}

fn multiply<T: Scalar>(
    name: &'static str,
    mirror: Option<Mirror>,
    alpha: T,
    a: Band,
    x: MatRef<T>,
    beta: T,
    y: MatMut<T>,
) -> Result<()> {
    let action = Action::new(alpha.to_c64(), a, x.view, beta.to_c64(), y.view);
    multiply_band(name, Action { mirror, ..action })
}

/// The vector, with as many as `output`, if it has this length.
fn paired_vector<'a>(x: View<'a>, length: usize, a: &Band, output: &View) -> Result<View<'a>> {
    x.require_column()?;
    if x.rows() != length {
        return Err(Error::shape(format!("A is {} and a vector is {x}", a.view)));
    }
    x.paired_with(output)
}

pub(crate) fn multiply_band(name: &'static str, action: Action) -> Result<()> {
    let Action { a, x, y, .. } = action;
    during(name, || {
        paired_vector(y, a.rows(), &a, &y)?;
        let (a, x) = (a.paired_with(&y)?, paired_vector(x, a.cols(), &a, &y)?);
        trace::note_on_band(name, a, &x);
        Action { a, x, ..action }.run()
    })
}

pub(crate) fn act_in_place(name: &'static str, solves: bool, a: Band, x: View) -> Result<()> {
    if !solves {
        return multiply_band(name, Action::in_place(c64::ONE, a, x));
    }
    during(name, || {
        paired_vector(x, a.rows(), &a, &x)?;
        let a = a.paired_with(&x)?;
        trace::note_on_band(name, a, &x);
        trsv::solve(a, x)
    })
}

pub(crate) fn update_band(
    name: &'static str,
    mirror: Mirror,
    alpha: c64,
    x: View,
    y: Option<View>,
    a: Band,
) -> Result<()> {
    during(name, || {
        let paired = |vector| paired_vector(vector, a.rows(), &a, &a.view);
        let (x, y) = (paired(x)?, y.map(paired).transpose()?);
        trace::note_on_band(name, a, &x);
        Update::mirrored(mirror, alpha, x, y, a).run()
    })
}
