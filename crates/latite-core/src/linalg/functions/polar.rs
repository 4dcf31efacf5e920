//! The polar decomposition A = U·P, or A = P·U, through the SVD or by Halley's iteration.

use crate::kernels::elementwise::assemble::expand_lower;
use crate::kernels::functions::combine::combine;
use crate::kernels::functions::conclude::Causes;
use crate::kernels::small::jacobi::spectrum::Spectrum;
use crate::kernels::transfer::download_vec;
use crate::linalg::blas::{Norm, norms};
use crate::linalg::cholesky::Cholesky;
use crate::linalg::common::*;
use crate::linalg::factorization::Factorization;
use crate::linalg::spectral::svd;
use crate::view::{Band, Part};

/// The weights for this bound on the least singular value make I + c·XᴴX just well conditioned enough
/// for Cholesky: c is about 100. Such a step multiplies a far smaller value by about 20.
const LEAST_BOUND: f64 = 0.05;

tuned_family! {
    pub struct Qdwh { scalar: ScalarType, order: Bucket, count: Bucket }
    name = "qdwh";
    parameters Parameters {
        /// Whether the matrices are iterated in turn, in place of the SVD of the whole batch.
        enabled: bool = [false, true],
    }
    model = |key, device| {
        let has_fast_products = device.is_gpu && (device.has_fast_f64 || !key.scalar.is_double());
        [Parameters { enabled: has_fast_products && key.order.size() >= 1024 * key.count.size().isqrt() }]
    };
}

/// Writes U, whose columns or rows are orthonormal at any rank, and P unless that has no columns.
pub fn polar(a: View, is_left: bool, [u, p]: [View; 2], statuses: View) -> Result<()> {
    let spectrum = Spectrum { a, values: a.col_range(0..0), statuses };
    if p.cols() == a.rows().min(a.cols()) && spectrum.offer_polar(is_left, [u, p])? {
        return Ok(());
    }
    let causes = Causes::new(&a, 1)?;
    find_unitary_factor(a, u, causes.of_step(0))?;
    if p.cols() == 0 {
        return causes.conclude(u, u, statuses);
    }
    let lower = Scratch::in_order_of(&p)?;
    let [left, right] = if is_left { [a, u.adjoint()] } else { [u.adjoint(), a] };
    Product { triangle: Some(Triangle::Lower), ..Product::assigning(left, right, lower.view()) }
        .run()?;
    expand_lower(lower.view(), p, true)?;
    causes.conclude(u, u, statuses.col_range(0..0))?;
    causes.conclude(p, p, statuses)
}

fn find_unitary_factor(a: View, u: View, statuses: View) -> Result<()> {
    let key = Qdwh {
        scalar: a.scalar,
        order: Bucket::of(a.rows().min(a.cols())),
        count: Bucket::of(a.count()),
    };
    if a.is_empty() || !a.device.parameters::<Qdwh>(key)?.enabled {
        return by_svd(a, u, statuses);
    }
    (0..a.count()).try_for_each(|matrix| {
        let [a, u, statuses] = [a, u, statuses].map(|own| own.matrix(matrix));
        let [tall, own] = [a, u].map(|own| if a.rows() < a.cols() { own.adjoint() } else { own });
        match iterate(tall, own)? {
            true => Scales::of(a, false)?.write_statuses(statuses),
            false => by_svd(a, u, statuses),
        }
    })
}

/// U = W·Vᴴ, for A = W·Σ·Vᴴ.
fn by_svd(a: View, u: View, statuses: View) -> Result<()> {
    let steps = a.rows().min(a.cols());
    let (w, v) = (Scratch::padded(&a, a.rows(), steps)?, Scratch::padded(&a, a.cols(), steps)?);
    let values = Scratch::like(&a.real_parts(), steps, 1)?;
    svd::decompose(Spectrum { a, values: values.view(), statuses }, [w.view(), v.view()])?;
    Product::assigning(w.view(), v.view().adjoint(), u).run()
}

/// Finds U for one tall or square matrix, unless that is too near to a singular one. This waits.
///
/// This is the dynamically weighted iteration of Nakatsukasa, Bai and Gygi, without its QR steps. It
/// repeats the boldest step that Cholesky can take, until a second factorization proves the bound that
/// those weights assume. So a well-conditioned matrix takes few steps, and none needs an estimate.
fn iterate(a: View, u: View) -> Result<bool> {
    let (order, roundoff) = (a.cols(), a.scalar.unit_roundoff());
    let tall = [Scratch::for_copy_of(&a)?, Scratch::for_copy_of(&a)?];
    let (square, info) = (
        [Scratch::padded(&a, order, order)?, Scratch::padded(&a, order, order)?],
        Scratch::integers(&a, 1)?,
    );
    let ([x, y], [gram, factor]) =
        (tall.each_ref().map(Scratch::view), square.each_ref().map(Scratch::view));
    Scales::of(a, false)?.normalise(a, x, false)?;
    let norm = norms(Norm::Frobenius, Band::of_part(x, Part::Whole), None)?[0];
    copy::run(norm.max(1.0).recip().into(), x, x)?;
    Assembly::new([Fill::Zero; 3], gram, gram).run()?;
    let find_gram = || {
        Product { triangle: Some(Triangle::Lower), ..Product::assigning(x.adjoint(), x, gram) }
            .run()
    };
    let factor_shifted = |weights: [f64; 2]| {
        combine(&[gram, factor], 1, 1..2, &weights)?;
        Cholesky(factor).factor(info.view())
    };

    let (mut bound, mut is_proven, mut reach) = (LEAST_BOUND, false, LEAST_BOUND);
    while 1.0 - bound > roundoff.sqrt() / 4.0 {
        find_gram()?;
        if !is_proven {
            factor_shifted([1.0, -bound * bound])?;
            is_proven = download_vec::<i32>(info.view())? == [0];
        }
        // X = X·(a + b·XᴴX)·(I + c·XᴴX)⁻¹
        let [a, b, c] = weights(bound);
        match is_proven {
            true => bound = (bound * (a + b * bound * bound) / (1.0 + c * bound * bound)).min(1.0),
            false if reach < roundoff / order as f64 => return Ok(false),
            false => reach /= a,
        }
        factor_shifted([c, 1.0])?;
        copy::plain(x, y)?;
        Cholesky(factor).solve(y.adjoint())?;
        combine(&[x, y], 2, 0..1, &[b / c, a - b / c, 0.0])?;
    }
    // A step of Newton and Schulz squares what error is left: U = X + X·(I − XᴴX)/2.
    find_gram()?;
    combine(&[gram, factor], 1, 1..2, &[-0.5, 0.5])?;
    expand_lower(factor, gram, true)?;
    copy::plain(x, u)?;
    Product { beta: c64::ONE, ..Product::assigning(x, gram, u) }.run().map(|()| true)
}

/// The weights a, b and c that take the singular values from `bound` to 1 nearest to 1.
fn weights(bound: f64) -> [f64; 3] {
    let square = bound * bound;
    let d = (4.0 * (1.0 - square) / (square * square)).cbrt();
    let root = (1.0 + d).sqrt();
    let a = root + (2.0 - d + 2.0 * (2.0 - square) / (square * root)).sqrt();
    let b = (a - 1.0).powi(2) / 4.0;
    [a, b, a + b - 1.0]
}
