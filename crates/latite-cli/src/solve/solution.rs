//! Solves a system on the device, by refinement or directly.

use latite::{Refinement, Result};
use latite_core::ops::{Refine, dispatch};

use super::factored::{Factored, Method};
use super::system::System;
use crate::prelude::*;

/// What came of `--refine`, over the whole batch.
#[derive(Clone, Copy, Serialize)]
pub struct Refined {
    pub converged: bool,
    /// The most steps that any matrix took, if all converged.
    pub steps: Option<usize>,
}

pub struct Solution<T> {
    pub values: Vec<T>,
    pub method: Method,
    pub refined: Option<Refined>,
    pub time: Duration,
    pub statuses: Vec<Status>,
    /// An estimate for each matrix, or none if the method gives none.
    pub reciprocal_conditions: Vec<f64>,
    /// The logarithm for a single square matrix that was solved directly, and else none.
    pub log_abs_determinants: Vec<f64>,
}

impl<T: Scalar> Solution<T> {
    pub fn direct(device: &Device, system: &System<T>, method: Method) -> Outcome<Self> {
        let start = Instant::now();
        let (factored, norms) = Factored::new(device, system, method)?;
        let values = factored.solve(device, &system.b)?;
        Ok(Self {
            values,
            method: factored.method(),
            refined: None,
            time: start.elapsed(),
            statuses: factored.status(device, &system.a)?,
            reciprocal_conditions: factored.reciprocal_condition(system, &norms)?,
            log_abs_determinants: match system.a.count {
                1 => factored.log_abs_determinants()?,
                _ => Vec::new(),
            },
        })
    }

    /// If one matrix does not converge, all are solved directly, which also tells their condition.
    pub fn refined(device: &Device, system: &System<T>) -> Outcome<Self> {
        let start = Instant::now();
        let Some((values, steps)) = refine(device, system)? else {
            let (wasted, refined) = (start.elapsed(), Refined { converged: false, steps: None });
            let direct = Self::direct(device, system, Method::Lu)?;
            return Ok(Self { refined: Some(refined), time: wasted + direct.time, ..direct });
        };
        Ok(Self {
            values,
            method: Method::Lu,
            refined: Some(Refined { converged: true, steps: Some(steps) }),
            time: start.elapsed(),
            statuses: host_repeated(&[Status::Ok], system.a.count)?,
            reciprocal_conditions: Vec::new(),
            log_abs_determinants: Vec::new(),
        })
    }
}

/// The solutions and the most steps, if all converge.
fn refine<T: Scalar>(device: &Device, system: &System<T>) -> Result<Option<(Vec<T>, usize)>> {
    let (a, b) = (system.a.upload(device)?, system.b.upload(device)?);
    let mut x = Mat::batch_zeros(device, b.count(), b.rows(), b.cols())?;
    let mut refinements = host_repeated(&[Refinement::FellBack], b.count())?;
    let op = Refine { falls_back: false, refinements: refinements.as_mut_slice().into() };
    dispatch(&op, &mut [a.view().into(), b.view().into(), x.view_mut().into()])?;
    let most = refinements.into_iter().try_fold(0, |most, refinement| match refinement {
        Refinement::Converged { steps, .. } => Some(steps.max(most)),
        _ => None,
    });
    most.map(|steps| Ok((x.to_vec()?, steps))).transpose()
}
