//! `geev`, `gees` and `hseqr`.
//!
//! An operation's eigenvalues and eigenvectors are complex in every type. A real routine receives them
//! in arrays of its own, and hands them on only once no other library can take over the call.

use std::cell::OnceCell;
use std::ffi::{c_int, c_void};

use latite::{Element, Result, Scalar, Status};
use latite_core::base::{Failure, host_zeros};
use latite_core::ops::{Gees, Geev, Hseqr, SchurVectors, Trsen};

use super::spectral_info;
use crate::matrix::HostMatrix;
use crate::target::Target;

/// An array for one call, which is allocated where a lack of memory can be reported.
#[derive(Default)]
struct Temporary<T>(OnceCell<(Vec<T>, *mut T)>);

impl<T: Element> Temporary<T> {
    fn matrix(&self, shape: [usize; 2]) -> Result<HostMatrix> {
        if self.0.get().is_none() {
            let mut elements = host_zeros(shape[0] * shape[1])?;
            let start = elements.as_mut_ptr();
            self.0.get_or_init(|| (elements, start));
        }
        Ok(HostMatrix::dense(self.start(), shape))
    }

    fn start(&self) -> *mut T {
        self.0.get().map_or(std::ptr::null_mut(), |own| own.1)
    }

    /// The elements, which no operation may be writing.
    fn elements(&self) -> &[T] {
        self.0.get().map_or(&[], |own| &own.0)
    }
}

/// The caller's `wr` and `wi`, or the parts of its `w`.
struct Values<T: Scalar> {
    parts: [*mut T::RealPart; 2],
    found: Temporary<T::Complex>,
}

impl<T: Scalar> Values<T> {
    fn apart(wr: *mut T::RealPart, wi: *mut T::RealPart) -> Self {
        Self { parts: [wr, wi], found: Temporary(OnceCell::new()) }
    }

    fn together(w: *mut T) -> Self {
        Self::apart(w.cast(), w.cast::<T::RealPart>().wrapping_add(1))
    }

    unsafe fn write(&self, index: usize, value: latite::c64) {
        let stride = if T::TYPE.is_complex() { 2 } else { 1 };
        for (start, part) in self.parts.into_iter().zip([value.re, value.im]) {
            // SAFETY: the caller vouches for the arrays.
            unsafe { start.add(stride * index).write(Scalar::from_c64(part.into())) };
        }
    }

    unsafe fn hand_on(&self) {
        for (index, value) in self.found.elements().iter().enumerate() {
            // SAFETY: the caller vouches for the arrays.
            unsafe { self.write(index, value.to_c64()) };
        }
    }

    /// Gives a conjugate pair the real and the imaginary part of its first vector.
    unsafe fn hand_on_real_vectors(&self, vectors: &[T::Complex], to: HostMatrix) {
        let values = self.found.elements();
        for (col, vector) in vectors.chunks_exact(values.len()).enumerate() {
            let is_second = values[col].to_c64().im < 0.0;
            for (row, element) in vector.iter().map(|own| own.to_c64()).enumerate() {
                let part = if is_second { -element.im } else { element.re };
                // SAFETY: the caller vouches for the matrix.
                unsafe { to.set(row, col, T::from_c64(part.into())) };
            }
        }
    }

    /// What the caller's `select` says of each value. Either of a real pair selects both.
    unsafe fn selection(&self, select: *mut c_void) -> impl Iterator<Item = bool> {
        // A complex routine's function has only the first argument, and so finds a whole number there.
        type Select<R> = unsafe extern "C-unwind" fn(*const R, *const R) -> c_int;
        let ask = move |value: latite::c64| {
            let parts = [value.re, value.im].map(|part| T::RealPart::from_c64(part.into()));
            // SAFETY: the caller vouches for the function.
            let select = unsafe { std::mem::transmute::<*mut c_void, Select<T::RealPart>>(select) };
            // SAFETY: both parts lie together, and outlive the call.
            unsafe { select(parts.as_ptr(), parts.as_ptr().add(1)) != 0 }
        };
        let values = self.found.elements().iter().map(|own| own.to_c64());
        values
            .map(move |own| ask(own) || (!T::TYPE.is_complex() && own.im != 0.0 && ask(own.conj())))
    }
}

/// LAPACK's `info`, from an operation's. A failure leaves none of the eigenvalues.
fn general_info(code: c_int, order: usize) -> c_int {
    let is_unordered = Failure::Spectral.status(code) == Status::NotReordered;
    spectral_info(code) * order as c_int + c_int::from(is_unordered)
}

export! {
    lapack:

    [sgeev, dgeev, _, _] where values = Values::<T>::apart(wr, wi);
    fn(call, jobvl: Choice, jobvr: Choice, n: Extent, a, lda, wr, wi, vl, ldvl, vr, ldvr, work, lwork,
       info)
    [_, _, cgeev, zgeev] where values = Values::together(w);
    fn(call, jobvl: Choice, jobvr: Choice, n: Extent, a, lda, w: *mut T, vl, ldvl, vr, ldvr, work,
       lwork, _rwork: *mut R, info) {
        let (is_real, has_left) = (!T::TYPE.is_complex(), call.has_vectors(1, jobvl));
        let (has_vectors, [n]) = (call.has_vectors(2, jobvr), call.extents(3, [n]));
        let (a, last_value) = (call.matrix(5, a, lda, [n, n]), 6 + c_int::from(is_real));
        let [left, right] = [(2, vl, ldvl, has_left), (4, vr, ldvr, has_vectors)].map(
            |(place, start, ld, is_wanted)| {
                call.matrix(last_value + place, start, ld, [if is_wanted { n } else { 0 }; 2])
            },
        );
        let least = n * if is_real { 3 + usize::from(has_left || has_vectors) } else { 2 };
        let op = Geev { balances: true, has_vectors, has_left };
        let found: [Temporary<<T as Scalar>::Complex>; 2] = Default::default();
        let steps = |target: &mut Target| {
            let [left, right] = match is_real {
                true => [found[0].matrix(left.shape)?, found[1].matrix(right.shape)?],
                false => [left, right],
            };
            let values = values.found.matrix([n, 1])?;
            target.last_step(&op, &[a, values, left, right, HostMatrix::element(info)])
        };
        if call.accepts_with(last_value + 6, (work, lwork), least, info)
            && n > 0
            && call.run_steps(&op, &[a], &steps)
        {
            values.hand_on();
            values.hand_on_real_vectors(found[0].elements(), left);
            values.hand_on_real_vectors(found[1].elements(), right);
            info.write(general_info(info.read(), n));
        }
    }

    [sgees, dgees, _, _] where values = Values::<T>::apart(wr, wi);
    fn(call, jobvs: Choice, sort: Choice, select: *mut c_void, n: Extent, a, lda, sdim, wr, wi, vs,
       ldvs, work, lwork, _bwork: *mut c_int, info)
    [_, _, cgees, zgees] where values = Values::together(w);
    fn(call, jobvs: Choice, sort: Choice, select: *mut c_void, n: Extent, a, lda, sdim, w: *mut T, vs,
       ldvs, work, lwork, _rwork: *mut R, _bwork: *mut c_int, info) {
        let (is_real, has_vectors) = (!T::TYPE.is_complex(), call.has_vectors(1, jobvs));
        let (sorts, [n]) = (call.letter(2, sort, b"NS") == b'S', call.extents(4, [n]));
        let (a, last_value) = (call.matrix(6, a, lda, [n, n]), 8 + c_int::from(is_real));
        let z = call.matrix(last_value + 2, vs, ldvs, [if has_vectors { n } else { 0 }; 2]);
        let op = Gees { is_complex: false, sort: None };
        let (own_z, marks) = (Temporary::<T>::default(), Temporary::<c_int>::default());
        let steps = |target: &mut Target| {
            let z = if has_vectors { z } else { own_z.matrix([n, n])? };
            let (found, status) = (values.found.matrix([n, 1])?, HostMatrix::element(info));
            target.step(&op, &[a, a, z, found, HostMatrix::UNUSED, status])?;
            sdim.write(0);
            if !sorts || info.read() != 0 {
                return Ok(());
            }
            let marked = marks.matrix([n, 1])?;
            for (row, is_selected) in values.selection(select).enumerate() {
                marked.set(row, 0, c_int::from(is_selected));
            }
            target.last_step(&Trsen, &[a, z, marked, a, z, found, HostMatrix::element(sdim), status])
        };
        if !call.accepts_with(last_value + 4, (work, lwork), n * if is_real { 3 } else { 2 }, info) {
            return;
        }
        if n == 0 {
            sdim.write(0);
        } else if call.run_steps(&op, &[a], &steps) {
            values.hand_on();
            info.write(general_info(info.read(), n));
            // Rounding in the exchanges may have moved a value across the selection's border.
            if sorts && info.read() == 0 {
                sdim.write(values.selection(select).filter(|own| *own).count() as c_int);
                let is_sorted = values.selection(select).take(sdim.read() as usize).all(|own| own);
                info.write(if is_sorted { 0 } else { n as c_int + 2 });
            }
        }
    }

    [shseqr, dhseqr, _, _] where values = Values::<T>::apart(wr, wi);
    fn(call, job: Choice, compz: Choice, n: Extent, ilo, ihi, h, ldh, wr, wi, z, ldz, work, lwork, info)
    [_, _, chseqr, zhseqr] where values = Values::together(w);
    fn(call, job: Choice, compz: Choice, n: Extent, ilo, ihi, h, ldh, w: *mut T, z, ldz, work, lwork,
       info) {
        let has_form = call.letter(1, job, b"ES") == b'S';
        let vectors = match call.letter(2, compz, b"NIV") {
            b'N' => SchurVectors::None,
            b'I' => SchurVectors::Formed,
            _ => SchurVectors::Updated,
        };
        call.require(4, (1..=n.max(1)).contains(&ilo));
        call.require(5, (ilo.min(n)..=n).contains(&ihi));
        let [n] = call.extents(3, [n]);
        let (h, last_value) = (call.matrix(7, h, ldh, [n, n]), 9 - c_int::from(T::TYPE.is_complex()));
        let order_of_z = if vectors == SchurVectors::None { 0 } else { n };
        let z = call.matrix(last_value + 2, z, ldz, [order_of_z; 2]);
        let (first, end) = (ilo.max(1) as usize - 1, ihi.max(0) as usize);
        let op = Hseqr { has_form, vectors, active: [first, end] };
        let steps = |target: &mut Target| {
            target.last_step(&op, &[h, z, values.found.matrix([n, 1])?, HostMatrix::element(info)])
        };
        if call.accepts_with(last_value + 4, (work, lwork), n, info)
            && n > 0
            && call.run_steps(&op, &[h], &steps)
        {
            values.hand_on();
            for index in (0..first).chain(end..n) {
                values.write(index, h.get::<T>(index, index).to_c64());
            }
            info.write(general_info(info.read(), n));
        }
    }
}
