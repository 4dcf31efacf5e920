//! Takes typed views to the dispatcher.

use latite_core::base::{Element, Result, during};
use latite_core::matrix::{AsMatMut, AsMatRef, Mat};
use latite_core::ops::{Array, Op, Operand, dispatch, evaluate};

/// Runs an operation. Its errors bear the name of the function that the user called.
#[inline]
pub fn call<const N: usize>(
    name: &'static str,
    op: impl Op,
    mut operands: [Operand; N],
) -> Result<()> {
    during(name, || dispatch(&op, &mut operands))
}

/// Like [`call`], but allocates and returns the outputs that follow the given operands.
#[inline]
pub fn results<const N: usize, const RESULTS: usize>(
    name: &'static str,
    op: impl Op,
    mut operands: [Operand; N],
) -> Result<[Array; RESULTS]> {
    during(name, || evaluate(&op, &mut operands))
}

/// Like [`results`], for an operation that has one result.
#[inline]
pub fn result<T: Element, const N: usize>(
    name: &'static str,
    op: impl Op,
    operands: [Operand; N],
) -> Result<Mat<T>> {
    results(name, op, operands).map(|[array]| Mat::of(array))
}

#[inline]
pub fn read<'a, T: Element>(matrix: impl AsMatRef<T> + 'a) -> Operand<'a> {
    matrix.into_view().into()
}

#[inline]
pub fn write<'a, T: Element>(matrix: impl AsMatMut<T> + 'a) -> Operand<'a> {
    matrix.into_view_mut().into()
}
