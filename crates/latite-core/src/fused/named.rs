//! The kernels that QUDA tunes for its solvers.

use super::{Expr, Operand, Pass, Value, fuse};
use crate::base::{Result, Scalar, c64};
use crate::fused::vector::Vector;

type DotAndNorm<T> = (Value<<T as Scalar>::Wide>, Value<f64>);

/// y′ = x, between any two precisions and storages.
pub fn copy<T: Scalar, U: Scalar<Wide = T::Wide>>(x: &Vector<T>, y: &mut Vector<U>) -> Result<()> {
    fuse(|pass| _ = pass.write(y, pass.read(x).cast::<U>()))
}

/// y′ = a·x + b·y
pub fn axpby<T: Scalar>(
    a: impl Operand<T::RealPart>,
    x: &Vector<T>,
    b: impl Operand<T::RealPart>,
    y: &mut Vector<T>,
) -> Result<()> {
    fuse(|pass| _ = pass.update(y, |y| pass.read(x).scale(a) + y.scale(b)))
}

/// y′ = x + y
pub fn xpy<T: Scalar>(x: &Vector<T>, y: &mut Vector<T>) -> Result<()> {
    fuse(|pass| _ = pass.update(y, |y| pass.read(x) + y))
}

/// y′ = a·x + y
pub fn axpy<T: Scalar>(
    a: impl Operand<T::RealPart>,
    x: &Vector<T>,
    y: &mut Vector<T>,
) -> Result<()> {
    fuse(|pass| _ = pass.update(y, |y| pass.read(x).scale(a) + y))
}

/// y′ = x + a·y
pub fn xpay<T: Scalar>(
    x: &Vector<T>,
    a: impl Operand<T::RealPart>,
    y: &mut Vector<T>,
) -> Result<()> {
    fuse(|pass| _ = pass.update(y, |y| pass.read(x) + y.scale(a)))
}

/// y′ = y − x
pub fn mxpy<T: Scalar>(x: &Vector<T>, y: &mut Vector<T>) -> Result<()> {
    fuse(|pass| _ = pass.update(y, |y| y - pass.read(x)))
}

/// x′ = a·x
pub fn ax<T: Scalar>(a: impl Operand<T::RealPart>, x: &mut Vector<T>) -> Result<()> {
    fuse(|pass| _ = pass.update(x, |x| x.scale(a)))
}

/// y′ = a·x + y, where a may be complex.
pub fn caxpy<T: Scalar>(a: impl Operand<T>, x: &Vector<T>, y: &mut Vector<T>) -> Result<()> {
    fuse(|pass| _ = pass.update(y, |y| pass.read(x) * a + y))
}

/// y′ = a·x + b·y, where a and b may be complex.
pub fn caxpby<T: Scalar>(
    a: impl Operand<T>,
    x: &Vector<T>,
    b: impl Operand<T>,
    y: &mut Vector<T>,
) -> Result<()> {
    fuse(|pass| _ = pass.update(y, |y| pass.read(x) * a + y * b))
}

/// z′ = x + a·y + b·z
pub fn cxpaypbz<T: Scalar>(
    x: &Vector<T>,
    a: impl Operand<T>,
    y: &Vector<T>,
    b: impl Operand<T>,
    z: &mut Vector<T>,
) -> Result<()> {
    fuse(|pass| _ = pass.update(z, |z| pass.read(x) + pass.read(y) * a + z * b))
}

/// y′ = y + a·x and x′ = b·z + c·x
#[doc(alias = "axpyBzpcx")]
pub fn axpy_bzpcx<T: Scalar>(
    a: impl Operand<T::RealPart>,
    x: &mut Vector<T>,
    y: &mut Vector<T>,
    b: impl Operand<T::RealPart>,
    z: &Vector<T>,
    c: impl Operand<T::RealPart>,
) -> Result<()> {
    fuse(|pass| {
        _ = pass.update(x, |x| {
            pass.update(y, |y| y + x.scale(a));
            pass.read(z).scale(b) + x.scale(c)
        })
    })
}

/// y′ = y + a·x and x′ = z + b·x
#[doc(alias = "axpyZpbx")]
pub fn axpy_zpbx<T: Scalar>(
    a: impl Operand<T::RealPart>,
    x: &mut Vector<T>,
    y: &mut Vector<T>,
    z: &Vector<T>,
    b: impl Operand<T::RealPart>,
) -> Result<()> {
    fuse(|pass| {
        _ = pass.update(x, |x| {
            pass.update(y, |y| y + x.scale(a));
            pass.read(z) + x.scale(b)
        })
    })
}

/// z′ = z + a·x + b·y and y′ = y − b·w
#[doc(alias = "caxpbypzYmbw")]
pub fn caxpbypz_ymbw<T: Scalar>(
    a: impl Operand<T>,
    x: &Vector<T>,
    b: impl Operand<T>,
    y: &mut Vector<T>,
    z: &mut Vector<T>,
    w: &Vector<T>,
) -> Result<()> {
    fuse(|pass| _ = update_z_and_y(pass, a, x, b, y, z, w))
}

/// The sum of all real and imaginary parts.
pub fn sum<T: Scalar>(x: &Vector<T>) -> Result<Value<f64>> {
    fuse(|pass| pass.re_dot(pass.read(x), T::from_c64(c64::new(1.0, 1.0))))
}

/// N(x), with no square root.
#[doc(alias = "norm")]
pub fn norm_sqr<T: Scalar>(x: &Vector<T>) -> Result<Value<f64>> {
    fuse(|pass| pass.norm_sqr(pass.read(x)))
}

/// The real part of (x, y).
#[doc(alias = "reDotProduct")]
pub fn re_dot_product<T: Scalar>(x: &Vector<T>, y: &Vector<T>) -> Result<Value<f64>> {
    fuse(|pass| pass.re_dot(pass.read(x), pass.read(y)))
}

/// y′ = a·x + y, and returns N(y′).
#[doc(alias = "axpyNorm")]
pub fn axpy_norm<T: Scalar>(
    a: impl Operand<T::RealPart>,
    x: &Vector<T>,
    y: &mut Vector<T>,
) -> Result<Value<f64>> {
    fuse(|pass| pass.norm_sqr(pass.update(y, |y| pass.read(x).scale(a) + y)))
}

/// y′ = x − y, and returns N(y′).
#[doc(alias = "xmyNorm")]
pub fn xmy_norm<T: Scalar>(x: &Vector<T>, y: &mut Vector<T>) -> Result<Value<f64>> {
    fuse(|pass| pass.norm_sqr(pass.update(y, |y| pass.read(x) - y)))
}

/// (x, y)
#[doc(alias = "cDotProduct")]
pub fn c_dot_product<T: Scalar>(x: &Vector<T>, y: &Vector<T>) -> Result<Value<T::Wide>> {
    fuse(|pass| pass.dot(pass.read(x), pass.read(y)))
}

/// y′ = x + a·y, and returns (z, y′).
#[doc(alias = "xpaycDotzy")]
pub fn xpay_c_dot_zy<T: Scalar>(
    x: &Vector<T>,
    a: impl Operand<T::RealPart>,
    y: &mut Vector<T>,
    z: &Vector<T>,
) -> Result<Value<T::Wide>> {
    fuse(|pass| pass.dot(pass.read(z), pass.update(y, |y| pass.read(x) + y.scale(a))))
}

/// (x, y) and N(x)
#[doc(alias = "cDotProductNormA")]
pub fn c_dot_product_norm_a<T: Scalar>(x: &Vector<T>, y: &Vector<T>) -> Result<DotAndNorm<T>> {
    fuse(|pass| (pass.dot(pass.read(x), pass.read(y)), pass.norm_sqr(pass.read(x))))
}

/// (x, y) and N(y)
#[doc(alias = "cDotProductNormB")]
pub fn c_dot_product_norm_b<T: Scalar>(x: &Vector<T>, y: &Vector<T>) -> Result<DotAndNorm<T>> {
    fuse(|pass| (pass.dot(pass.read(x), pass.read(y)), pass.norm_sqr(pass.read(y))))
}

/// Like [`caxpbypz_ymbw`], and returns (u, y′) and N(y′).
#[doc(alias = "caxpbypzYmbwcDotProductWYNormY")]
pub fn caxpbypz_ymbw_c_dot_product_wy_norm_y<T: Scalar>(
    a: impl Operand<T>,
    x: &Vector<T>,
    b: impl Operand<T>,
    y: &mut Vector<T>,
    z: &mut Vector<T>,
    w: &Vector<T>,
    u: &Vector<T>,
) -> Result<DotAndNorm<T>> {
    fuse(|pass| {
        let y = update_z_and_y(pass, a, x, b, y, z, w);
        (pass.dot(pass.read(u), y), pass.norm_sqr(y))
    })
}

/// Returns y′.
fn update_z_and_y<'p, 'a, T: Scalar>(
    pass: &'p Pass<'a>,
    a: impl Operand<T>,
    x: &'a Vector<T>,
    b: impl Operand<T>,
    y: &'a mut Vector<T>,
    z: &'a mut Vector<T>,
    w: &'a Vector<T>,
) -> Expr<'p, T> {
    let b = pass.scalar(b);
    pass.update(y, |y| {
        pass.update(z, |z| z + pass.read(x) * a + y * b);
        y - pass.read(w) * b
    })
}
