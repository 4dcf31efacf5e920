//! Level 2 for banded and packed matrices.

use latite_core::ops::Mirror::{Adjoint, Transpose};

use crate::compact::{Banded, BandedTriangle, Packed, PackedMut};
use crate::prelude::*;

/// Declares each routine for y = α·A·x + β·y, with the type of its A and how that is mirrored.
macro_rules! products {
    ($($(#[$about:meta])* fn $name:ident($matrix:ident, $mirror:expr);)*) => {$(
        $(#[$about])*
        pub fn $name<T: Scalar>(
            alpha: T,
            a: $matrix<T>,
            x: impl AsMatRef<T>,
            beta: T,
            y: impl AsMatMut<T>,
        ) -> Result<()> {
            let (alpha, beta) = (alpha.to_c64(), beta.to_c64());
            let op = BandProduct { a: a.structure, mirror: $mirror, alpha, beta };
            call(stringify!($name), op, [read(a.storage), read(x), write(y)])
        }
    )*};
}

products! {
    /// [`gemv`](crate::gemv) for a banded A.
    fn gbmv(Banded, None);
    /// [`symv`](crate::symv) for a banded A.
    fn sbmv(BandedTriangle, Some(Transpose));
    /// [`hemv`](crate::hemv) for a banded A.
    fn hbmv(BandedTriangle, Some(Adjoint));
    /// [`symv`](crate::symv) for a packed A.
    fn spmv(Packed, Some(Transpose));
    /// [`hemv`](crate::hemv) for a packed A.
    fn hpmv(Packed, Some(Adjoint));
}

/// [`trmv`](crate::trmv) for a banded A.
pub fn tbmv<T: Scalar>(a: BandedTriangle<T>, x: impl AsMatMut<T>) -> Result<()> {
    call("tbmv", BandTriangle { a: a.structure, solves: false }, [read(a.storage), write(x)])
}

/// [`trsv`](crate::trsv) for a banded A.
pub fn tbsv<T: Scalar>(a: BandedTriangle<T>, x: impl AsMatMut<T>) -> Result<()> {
    call("tbsv", BandTriangle { a: a.structure, solves: true }, [read(a.storage), write(x)])
}

/// [`trmv`](crate::trmv) for a packed A.
pub fn tpmv<T: Scalar>(a: Packed<T>, x: impl AsMatMut<T>) -> Result<()> {
    call("tpmv", BandTriangle { a: a.structure, solves: false }, [read(a.storage), write(x)])
}

/// [`trsv`](crate::trsv) for a packed A.
pub fn tpsv<T: Scalar>(a: Packed<T>, x: impl AsMatMut<T>) -> Result<()> {
    call("tpsv", BandTriangle { a: a.structure, solves: true }, [read(a.storage), write(x)])
}

/// [`syr`](crate::syr) for a packed A.
pub fn spr<T: Scalar>(alpha: T, x: impl AsMatRef<T>, a: PackedMut<T>) -> Result<()> {
    call("spr", update(&a, Transpose, false, alpha), [read(x), Operand::NONE, write(a.storage)])
}

/// [`her`](crate::her) for a packed A.
pub fn hpr<T: Scalar>(alpha: T::RealPart, x: impl AsMatRef<T>, a: PackedMut<T>) -> Result<()> {
    call("hpr", update(&a, Adjoint, false, alpha), [read(x), Operand::NONE, write(a.storage)])
}

/// [`syr2`](crate::syr2) for a packed A.
pub fn spr2<T: Scalar>(
    alpha: T,
    x: impl AsMatRef<T>,
    y: impl AsMatRef<T>,
    a: PackedMut<T>,
) -> Result<()> {
    call("spr2", update(&a, Transpose, true, alpha), [read(x), read(y), write(a.storage)])
}

/// [`her2`](crate::her2) for a packed A.
pub fn hpr2<T: Scalar>(
    alpha: T,
    x: impl AsMatRef<T>,
    y: impl AsMatRef<T>,
    a: PackedMut<T>,
) -> Result<()> {
    call("hpr2", update(&a, Adjoint, true, alpha), [read(x), read(y), write(a.storage)])
}

fn update<T>(a: &PackedMut<T>, mirror: Mirror, has_y: bool, alpha: impl Scalar) -> PackedUpdate {
    PackedUpdate { a: a.structure, mirror, has_y, alpha: alpha.to_c64() }
}
