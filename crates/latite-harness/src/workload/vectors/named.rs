//! The expressions of the named kernels, taken from the public functions themselves.

use latite_core::base::{Error, Result, Scalar, c64};
use latite_core::plan::Device;
use latite_core::untyped::{Expression, Format, capture};
use latite_core::{Vector, fused, with_scalar};

pub const COPY: &str = "fused-copy";
/// The named kernels, as QUDA calls them.
pub const NAMES: [&str; 23] = [
    COPY,
    "fused-axpby",
    "fused-xpy",
    "fused-axpy",
    "fused-xpay",
    "fused-mxpy",
    "fused-ax",
    "fused-caxpy",
    "fused-caxpby",
    "fused-cxpaypbz",
    "fused-axpyBzpcx",
    "fused-axpyZpbx",
    "fused-caxpbypzYmbw",
    "fused-sum",
    "fused-norm",
    "fused-reDotProduct",
    "fused-axpyNorm",
    "fused-xmyNorm",
    "fused-cDotProduct",
    "fused-xpaycDotzy",
    "fused-cDotProductNormA",
    "fused-cDotProductNormB",
    "fused-caxpbypzYmbwcDotProductWYNormY",
];

/// The kernels' a and b, where they may be complex, for a peer that is to do the same.
pub const COEFFICIENTS: [c64; 2] = [c64::new(0.75, -0.5), c64::new(-1.25, 0.375)];

/// `source` is the format that a copy is made from.
pub fn expression(name: &str, format: Format, source: Format) -> Result<Expression> {
    if name != COPY {
        return capture(|device| with_scalar!(format.scalar, T => call::<T>(name, device, format)));
    }
    capture(|device| {
        with_scalar!(source.scalar, T => with_scalar!(format.scalar, U => {
            let x = Vector::<T>::zeros(device, source.storage, 1)?;
            let mut y = Vector::<U>::zeros(device, format.storage, 1)?;
            // `fused::copy` is this, for the pairs of types that it takes.
            fused::fuse(|pass| _ = pass.write(&mut y, pass.read(&x).cast::<U>()))
        }))
    })
}

fn call<T: Scalar>(name: &str, device: &Device, format: Format) -> Result<()> {
    let vector = || Vector::<T>::zeros(device, format.storage, 1);
    let [x, y, z, w, u] = &mut [vector()?, vector()?, vector()?, vector()?, vector()?];
    let [a, b] = COEFFICIENTS.map(T::from_c64);
    let [real_a, real_b, real_c] =
        [1.5, -0.625, 0.875].map(|real| T::RealPart::from_c64(real.into()));
    match name {
        "fused-axpby" => fused::axpby(real_a, x, real_b, y),
        "fused-xpy" => fused::xpy(x, y),
        "fused-axpy" => fused::axpy(real_a, x, y),
        "fused-xpay" => fused::xpay(x, real_a, y),
        "fused-mxpy" => fused::mxpy(x, y),
        "fused-ax" => fused::ax(real_a, x),
        "fused-caxpy" => fused::caxpy(a, x, y),
        "fused-caxpby" => fused::caxpby(a, x, b, y),
        "fused-cxpaypbz" => fused::cxpaypbz(x, a, y, b, z),
        "fused-axpyBzpcx" => fused::axpy_bzpcx(real_a, x, y, real_b, z, real_c),
        "fused-axpyZpbx" => fused::axpy_zpbx(real_a, x, y, z, real_b),
        "fused-caxpbypzYmbw" => fused::caxpbypz_ymbw(a, x, b, y, z, w),
        "fused-sum" => fused::sum(x).map(drop),
        "fused-norm" => fused::norm_sqr(x).map(drop),
        "fused-reDotProduct" => fused::re_dot_product(x, y).map(drop),
        "fused-axpyNorm" => fused::axpy_norm(real_a, x, y).map(drop),
        "fused-xmyNorm" => fused::xmy_norm(x, y).map(drop),
        "fused-cDotProduct" => fused::c_dot_product(x, y).map(drop),
        "fused-xpaycDotzy" => fused::xpay_c_dot_zy(x, real_a, y, z).map(drop),
        "fused-cDotProductNormA" => fused::c_dot_product_norm_a(x, y).map(drop),
        "fused-cDotProductNormB" => fused::c_dot_product_norm_b(x, y).map(drop),
        "fused-caxpbypzYmbwcDotProductWYNormY" => {
            fused::caxpbypz_ymbw_c_dot_product_wy_norm_y(a, x, b, y, z, w, u).map(drop)
        }
        _ => Err(Error::invalid(format!("{name} is no named kernel"))),
    }
}
