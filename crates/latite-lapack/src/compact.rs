//! Banded and packed matrices with vectors.
//!
//! A row-major call holds the transpose as a column-major one would. Each function is unsafe because
//! it needs the caller's arrays to be as BLAS requires.

use latite_core::ops::{
    BandProduct, BandTriangle, Format, PackedUpdate, Structure, Transposition, Triangle, Triangular,
};

use crate::abi::Choice;
use crate::call::Call;
use crate::level2::{mirror, update_swaps};
use crate::matrix::HostMatrix;

impl Call {
    /// The matrix that an array in this format holds, under the call's order and then its `trans`. A
    /// conjugation is left to the array.
    fn structure(&self, format: Format, trans: Transposition) -> Structure {
        Structure {
            is_transposed: self.is_row_major != (trans != Transposition::None),
            ..format.into()
        }
    }

    /// The triangle that the array holds, if it is read by columns.
    fn stored(&self, triangle: Triangle) -> Triangle {
        if self.is_row_major { triangle.opposite() } else { triangle }
    }

    /// The `uplo` triangle of a symmetric or Hermitian matrix.
    fn mirrored(&mut self, format: fn(Triangle) -> Format, uplo: Choice) -> Structure {
        let triangle = self.triangle(1, uplo);
        self.structure(format(self.stored(triangle)), Transposition::None)
    }

    /// x = A·x or A⁻¹·x, for a triangular A in this format.
    unsafe fn run_triangular(
        &self,
        format: fn(Triangle) -> Format,
        of_a: Triangular,
        solves: bool,
        [a, x]: [HostMatrix; 2],
    ) {
        let Triangular { triangle, has_unit_diagonal, transposition } = of_a;
        let structure = self.structure(format(self.stored(triangle)), transposition);
        let op = BandTriangle { a: Structure { has_unit_diagonal, ..structure }, solves };
        let a = a.conjugate_if(transposition == Transposition::Adjoint);
        // SAFETY: the caller vouches for the arrays.
        unsafe { self.run_if_valid(&[], &op, &[a, x]) }
    }
}

export! {
    ordered:

    [sgbmv, dgbmv, cgbmv, zgbmv];
    fn(call, trans: Choice, m, n, kl, ku, alpha, a, lda, x, incx, beta, y, incy) {
        let (trans, [m, n, kl, ku]) =
            (call.transposition(1, trans), call.extents(2, [m, n, kl, ku]));
        let (rows, cols, above) = if call.is_row_major { (n, m, kl) } else { (m, n, ku) };
        let a =
            call.band(8, a, lda, [kl + ku + 1, cols]).conjugate_if(trans == Transposition::Adjoint);
        let (of_y, of_x) = if trans == Transposition::None { (m, n) } else { (n, m) };
        let (x, y) = (call.vector(10, x, incx, of_x), call.vector(13, y, incy, of_y));
        let structure = call.structure(Format::Band { rows, above }, trans);
        let (alpha, beta) = (call.alpha(alpha), beta.to_c64());
        if call.is_valid(&[[2, 3], [4, 5]]) && !x.is_empty() {
            call.run(&BandProduct { a: structure, mirror: None, alpha, beta }, &[a, x, y]);
        }
    }

    [ssbmv, dsbmv, chbmv, zhbmv];
    fn(call, uplo: Choice, n, k, alpha, a, lda, x, incx, beta, y, incy) {
        let (structure, [n, k]) =
            (call.mirrored(Format::BandTriangle, uplo), call.extents(2, [n, k]));
        let (a, x) = (call.band(6, a, lda, [k + 1, n]), call.vector(8, x, incx, n));
        let y = call.vector(11, y, incy, n);
        let (mirror, alpha, beta) = (Some(mirror::<T>()), call.alpha(alpha), beta.to_c64());
        call.run_if_valid(&[], &BandProduct { a: structure, mirror, alpha, beta }, &[a, x, y])
    }

    [sspmv, dspmv, chpmv, zhpmv];
    fn(call, uplo: Choice, n, alpha, a, x, incx, beta, y, incy) {
        let (structure, [n]) = (call.mirrored(Format::Packed, uplo), call.extents(2, [n]));
        let (a, x) = (HostMatrix::packed(a, n), call.vector(6, x, incx, n));
        let y = call.vector(9, y, incy, n);
        let (mirror, alpha, beta) = (Some(mirror::<T>()), call.alpha(alpha), beta.to_c64());
        call.run_if_valid(&[], &BandProduct { a: structure, mirror, alpha, beta }, &[a, x, y])
    }

    [stbmv, dtbmv, ctbmv, ztbmv] where solves = false;
    [stbsv, dtbsv, ctbsv, ztbsv] where solves = true;
    fn(call, uplo: Choice, trans: Choice, diag: Choice, n, k, a, lda, x, incx) {
        let (of_a, [n, k]) = (call.triangular(1, [uplo, trans, diag]), call.extents(4, [n, k]));
        let (a, x) = (call.band(7, a, lda, [k + 1, n]), call.vector(9, x, incx, n));
        call.run_triangular(Format::BandTriangle, of_a, solves, [a, x])
    }

    [stpmv, dtpmv, ctpmv, ztpmv] where solves = false;
    [stpsv, dtpsv, ctpsv, ztpsv] where solves = true;
    fn(call, uplo: Choice, trans: Choice, diag: Choice, n, a, x, incx) {
        let (of_a, [n]) = (call.triangular(1, [uplo, trans, diag]), call.extents(4, [n]));
        let (a, x) = (HostMatrix::packed(a, n), call.vector(7, x, incx, n));
        call.run_triangular(Format::Packed, of_a, solves, [a, x])
    }

    [sspr, dspr, chpr, zhpr] where y = None;
    fn(call, uplo: Choice, n, alpha: R, x, incx, a)
    [sspr2, dspr2, chpr2, zhpr2] where y = Some((y, incy));
    fn(call, uplo: Choice, n, alpha, x, incx, y, incy, a) {
        let (structure, [n]) = (call.mirrored(Format::Packed, uplo), call.extents(2, [n]));
        let (x, has_y) = (call.vector(5, x, incx, n), y.is_some());
        let y = y.map_or(HostMatrix::UNUSED, |(y, incy)| call.vector::<T>(7, y, incy, n));
        let (mirror, alpha) = (mirror::<T>(), call.alpha(alpha));
        let op = PackedUpdate { a: structure, mirror, has_y, alpha };
        call.run_if_valid(update_swaps::<T>(has_y), &op, &[x, y, HostMatrix::packed(a, n)])
    }
}
