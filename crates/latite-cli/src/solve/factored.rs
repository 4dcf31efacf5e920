//! Picks a factorization, and hides which one it was.

use std::fmt;

use latite::{Cholesky, Lu, Qr, Result};

use super::system::System;
use crate::prelude::*;

/// A column has under 2³¹ elements, so at this scale their moduli have a finite sum.
const INTO_RANGE: f64 = 1.0 / (1u64 << 32) as f64;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    Auto,
    Lu,
    Cholesky,
    Qr,
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Auto => "auto",
            Self::Lu => "LU with partial pivoting",
            Self::Cholesky => "Cholesky",
            Self::Qr => "QR",
        })
    }
}

pub enum Factored<T> {
    Lu(Lu<'static, T>),
    Cholesky(Cholesky<'static, T>),
    /// QR of the matrix, or of its adjoint if it is wide.
    Qr {
        qr: Qr<'static, T>,
        is_wide: bool,
    },
}

/// Compiles a first solve's kernels side by side, and not one by one as they are met.
fn warm<T: Scalar>(device: &Device, system: &System<T>, routines: [&str; 2]) -> Result<()> {
    let HostMatrix { rows, cols, count, .. } = system.b;
    if device.kind() != DeviceKind::Cuda || system.b.values.is_empty() {
        return Ok(());
    }
    let [factor, solve] = routines.map(|routine| format!("{routine}/{}/{rows}/{count}", T::TYPE));
    // The condition estimate solves for one column.
    let solve = |cols| format!("{solve}:rhs={cols}").parse();
    latite::warm(device, &[factor.parse()?, solve(cols)?, solve(1)?])
}

impl<T: Scalar> Factored<T> {
    /// Factors the batch. It also returns the one-norms, taken before the factors overwrite A.
    pub fn new(device: &Device, system: &System<T>, method: Method) -> Result<(Self, Vec<f64>)> {
        let (rows, cols) = (system.a.rows, system.a.cols);
        if method == Method::Qr || rows != cols {
            let (a, is_wide) = (system.a.upload(device)?, rows < cols);
            let qr = Qr::new(if is_wide { a.adjoint().to_mat()? } else { a })?;
            return Ok((Self::Qr { qr, is_wide }, Vec::new()));
        }
        let is_hermitian = method != Method::Lu && system.is_hermitian();
        let tries_cholesky = is_hermitian || method == Method::Cholesky;
        warm(device, system, if tries_cholesky { ["potrf", "potrs"] } else { ["getrf", "getrs"] })?;
        let a = system.a.upload(device)?;
        let norms = a.view().one_norm()?;
        if method == Method::Cholesky && !is_hermitian {
            tracing::warn!(
                "the matrix is not Hermitian, and Cholesky reads only its lower triangle"
            );
        }
        if !tries_cholesky {
            return Ok((Self::Lu(Lu::new(a)?), norms));
        }
        let cholesky = Cholesky::new(a)?;
        if method == Method::Cholesky || cholesky.status()?.iter().all(|status| status.is_ok()) {
            return Ok((Self::Cholesky(cholesky), norms));
        }
        // The failed attempt goes first, so that the device never holds two matrices.
        drop(cholesky);
        Ok((Self::Lu(Lu::new(system.a.upload(device)?)?), norms))
    }

    pub fn method(&self) -> Method {
        match self {
            Self::Lu(_) => Method::Lu,
            Self::Cholesky(_) => Method::Cholesky,
            Self::Qr { .. } => Method::Qr,
        }
    }

    pub fn solve(&self, device: &Device, b: &HostMatrix<T>) -> Result<Vec<T>> {
        let mut x = b.upload(device)?;
        match self {
            Self::Lu(lu) => lu.solve_in_place(x.view_mut())?,
            Self::Cholesky(cholesky) => cholesky.solve_in_place(x.view_mut())?,
            Self::Qr { qr, is_wide: false } => {
                qr.solve_in_place(x.view_mut())?;
                return x.view().block(..qr.factors().cols(), ..)?.to_vec();
            }
            Self::Qr { qr, is_wide: true } => {
                let mut longer = Mat::batch_zeros(device, b.count, qr.factors().rows(), b.cols)?;
                longer.view_mut().block(..b.rows, ..)?.copy_from(x.view())?;
                qr.solve_adjoint_in_place(longer.view_mut())?;
                x = longer;
            }
        }
        x.to_vec()
    }

    pub fn status(&self, device: &Device, a: &HostMatrix<T>) -> Result<Vec<Status>> {
        match self {
            Self::Lu(lu) => lu.status(),
            Self::Cholesky(cholesky) => cholesky.status(),
            Self::Qr { qr, is_wide } => {
                let a = a.upload(device)?;
                qr.rank_status(if *is_wide { a.adjoint() } else { a.view() })
            }
        }
    }

    /// The reciprocal condition number of each matrix. QR gives none.
    pub fn reciprocal_condition(&self, system: &System<T>, norms: &[f64]) -> Outcome<Vec<f64>> {
        // A norm may overflow although its elements are finite. The condition is proportional to it.
        let in_range = host_collect(norms.iter().enumerate().map(|(matrix, &norm)| match norm {
            f64::INFINITY => system.scaled_one_norm(matrix, INTO_RANGE),
            _ => norm,
        }))?;
        let mut reciprocals = match self {
            Self::Lu(lu) => lu.reciprocal_condition(&in_range)?,
            Self::Cholesky(cholesky) => cholesky.reciprocal_condition(&in_range)?,
            Self::Qr { .. } => Vec::new(),
        };
        let overflowed = reciprocals.iter_mut().zip(norms).filter(|(_, norm)| norm.is_infinite());
        overflowed.for_each(|(reciprocal, _)| *reciprocal *= INTO_RANGE);
        Ok(reciprocals)
    }

    pub fn log_abs_determinants(&self) -> Result<Vec<f64>> {
        match self {
            Self::Lu(lu) => Ok(lu.log_determinant()?.iter().map(|value| value.log_abs).collect()),
            Self::Cholesky(cholesky) => cholesky.log_determinant(),
            Self::Qr { .. } => Ok(Vec::new()),
        }
    }
}
