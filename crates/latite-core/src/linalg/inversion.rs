//! Inverses from factors, by strips that leave out the zeros of a triangle's inverse.

use std::ops::Range;

use latite_device::Info;
use latite_tune::{Bucket, Constraint};

use super::blas::solve_triangular;
use super::blocking::pieces;
use crate::base::{Result, ScalarType, c64};
use crate::kernels::elementwise::assemble::{Assembly, Fill};
use crate::kernels::gemm::Product;
use crate::plan::Family;
use crate::view::{Scratch, Triangle, TriangularView, View};

/// A strip is a multiple of this, which keeps the next one aligned.
const UNIT: usize = 16;

pub struct Inversion;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        order: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// More of them leave out more zeros, and are narrower.
        strips: usize = [1, 2, 4, 8, 16],
    }
}

impl Family for Inversion {
    const NAME: &'static str = "inversion";
    type Key = Key;
    type Parameters = Parameters;

    fn check(_: &Parameters, _: &Key, _: &Info) -> Constraint {
        Ok(())
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        let least_width = if device.is_gpu { 2048 } else { 128 };
        vec![Parameters { strips: 1 << (key.order.size() / least_width).clamp(1, 8).ilog2() }]
    }
}

fn strip_width(x: View) -> Result<usize> {
    let [order, _, count] = x.buckets();
    let strips = x.device.parameters::<Inversion>(Key { scalar: x.scalar, order, count })?.strips;
    Ok(x.rows().div_ceil(strips).next_multiple_of(UNIT))
}

fn strips(x: View) -> Result<impl Iterator<Item = Range<usize>>> {
    Ok(pieces(x.rows(), strip_width(x)?))
}

/// Whether [`of_triangle`] does less work than a solve for any other right-hand side.
pub fn skips_zeros(x: View) -> Result<bool> {
    Ok(strip_width(x)? < x.rows())
}

/// X = T⁻¹, with its zeros. T·X − I is small.
pub fn of_triangle(t: TriangularView, x: View) -> Result<()> {
    Assembly::identity(x).run()?;
    strips(x)?.try_for_each(|cols| {
        let rows = if t.triangle == Triangle::Lower { cols.start..x.rows() } else { 0..cols.end };
        let corner = TriangularView { view: t.view.block(rows.clone(), rows.clone()), ..t };
        solve_triangular(c64::ONE, corner, x.block(rows, cols))
    })
}

/// X = (L·Lᴴ)⁻¹, exactly Hermitian.
///
/// Columns that were each solved for would not agree with their mirror images, in as many digits as
/// the condition number has. So this is Z·Zᴴ, for Z = L⁻ᴴ.
pub fn of_positive_definite(l: View, x: View) -> Result<()> {
    of_triangle(l.lower().adjoint(), x)?;
    for rows in strips(x)? {
        let (earlier, own) = x.block(0..rows.end, rows.start..x.cols()).split_at_row(rows.start);
        Product::assigning(own, earlier.adjoint(), x.block(rows.clone(), 0..rows.start)).run()?;
        let square = Scratch::like(&x, rows.len(), rows.len())?;
        let product = Product::assigning(own, own.adjoint(), square.view());
        Product { triangle: Some(Triangle::Lower), ..product }.run_hermitian()?;
        copy_lower(square.view(), x.block(rows.clone(), rows))?;
    }
    Assembly::new([Fill::Keep, Fill::Keep, Fill::Copy], x.adjoint(), x).run()
}

pub fn copy_lower(from: View, to: View) -> Result<()> {
    Assembly::new([Fill::Copy, Fill::Copy, Fill::Keep], from, to).run()
}
