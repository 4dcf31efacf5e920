//! Takes a batch through the eigensolver a chunk at a time, so that the host's copies stay small.

use std::sync::{Mutex, PoisonError};

use super::problem::{Outputs, Problem, Results, Settings};
use crate::kernels::schur::Balancing;
use crate::kernels::transfer::{download_vec, upload};
use crate::linalg::common::*;
use crate::linalg::spectral::eigen::problem::Eigenproblem;
use crate::linalg::spectral::eigen::schur::{Field, Hseqr, Matrix, Schur};
use crate::linalg::spectral::two_sided::TwoSidedReduction;
use crate::with_scalar;

/// The QR iteration takes as long as this many times n³ multiply-adds of a large product.
const ITERATION_COST: usize = 256;
/// A chunk has about this many elements, unless that leaves a thread with no matrix.
const CHUNK_ELEMENTS: usize = 1 << 17;
/// A thread takes its part of a chunk in this many tasks, since matrices converge at different
/// speeds.
const TASKS_PER_THREAD: usize = 4;

/// Fills the values, the statuses and the other outputs, which may overwrite A.
pub fn decompose(problem: Eigenproblem, balancing: Balancing, outputs: Outputs) -> Result<()> {
    let Eigenproblem { a, values, .. } = problem;
    let (order, roundoff) = (a.rows(), a.scalar.unit_roundoff());
    let parameters =
        a.device.parameters::<Hseqr>(Hseqr { scalar: a.scalar, order: Bucket::of(order) })?;
    let settings = Settings { balancing, roundoff, parameters, values, outputs };
    let work = order.saturating_pow(3).saturating_mul(ITERATION_COST);
    let threads = if a.count() == 1 { 1 } else { host::useful_threads(Hseqr::NAME, &a, work)? };
    let size = (CHUNK_ELEMENTS / (order * order)).max(1).next_multiple_of(threads);
    for matrices in pieces(0..a.count(), size) {
        let Eigenproblem { a, statuses, .. } = problem.matrices(matrices.clone());
        let chunk = Chunk { a, first: matrices.start, settings, threads };
        if a.device.queue().is_dry() {
            return chunk.dry_run();
        }
        let codes = with_scalar!(a.scalar, S => chunk.solve::<S>())?;
        if !statuses.is_empty() {
            upload(bytemuck::cast_slice(&codes), statuses)?;
        }
    }
    Ok(())
}

struct Chunk<'a> {
    a: View<'a>,
    /// The place of the chunk's first matrix in the batch.
    first: usize,
    settings: Settings<'a>,
    threads: usize,
}

impl Chunk<'_> {
    /// Gives the code of each matrix's status.
    fn solve<S: Scalar<Wide: Field>>(&self) -> Result<Vec<i32>> {
        let (order, inputs) = (self.a.rows(), download_vec::<S>(self.a)?);
        let mut jobs =
            host_collect(inputs.chunks_exact(order * order).enumerate().map(|(matrix, a)| {
                // SAFETY: each matrix has one job.
                Job::<S> { a, results: unsafe { Results::of(self.first + matrix) }, problem: None }
            }))?;
        if self.reduces_by_panels() {
            self.for_each_job(&mut jobs, |job| job.balance(&self.settings))?;
            self.reduce(&mut jobs)?;
            self.for_each_job(&mut jobs, |job| job.finish(&self.settings))?;
        } else {
            self.for_each_job(&mut jobs, |job| {
                job.balance(&self.settings).and_then(|()| job.finish(&self.settings))
            })?;
        }
        host_collect(jobs.iter().map(|job| job.results.status.code()))
    }

    fn reduces_by_panels(&self) -> bool {
        self.a.rows() > self.settings.parameters.unblocked.max(2)
    }

    /// Plans the reduction, for a dry run.
    fn dry_run(&self) -> Result<()> {
        if !self.reduces_by_panels() {
            return Ok(());
        }
        self.form_q(Scratch::for_copy_of(&self.a)?.view()).map(drop)
    }

    /// Reduces each balanced matrix's core to Hessenberg form, by panels and in A's type.
    fn reduce<S: Scalar<Wide: Field>>(&self, jobs: &mut [Job<S>]) -> Result<()> {
        let largest = problems(jobs).map(|(_, problem)| problem.core.order()).max().unwrap_or(0);
        if largest <= 2 {
            return Ok(());
        }
        // In a batch every core is padded to A's order, so that its bits do not depend on the others.
        let order = if jobs.len() == 1 { largest } else { self.a.rows() };
        let place = |matrix: usize, col: usize| (matrix * order + col) * order;
        let mut elements = host_zeros::<S>(jobs.len() * order * order)?;
        for (matrix, Problem { core, .. }) in problems(jobs) {
            for col in 0..core.order() {
                convert(core.t.col(col), &mut elements[place(matrix, col)..]);
            }
        }
        let work = Scratch::for_copy_of(&self.a.block(0..order, 0..order))?;
        upload(bytemuck::cast_slice(&elements), work.view())?;
        drop(elements);
        let q = self.form_q(work.view())?;
        let (h, q) = (download_vec::<S>(work.view())?, download_vec::<S>(q.view())?);
        for (matrix, problem) in problems(jobs).filter(|(_, problem)| problem.core.order() > 2) {
            let Schur { t, z } = &mut problem.core;
            for col in 0..t.cols() {
                let end = t.rows().min(col + 2);
                let (kept, reflector) = t.col_mut(col).split_at_mut(end);
                convert(&h[place(matrix, col)..], kept);
                reflector.fill(Scalar::ZERO);
            }
            (0..z.cols()).for_each(|col| convert(&q[place(matrix, col)..], z.col_mut(col)));
            problem.is_hessenberg = true;
        }
        Ok(())
    }

    /// Reduces normalised matrices in place, and returns Q, which has no columns unless vectors are
    /// wanted.
    fn form_q<'a>(&self, work: View<'a>) -> Result<Scratch<'a>> {
        let reduction =
            TwoSidedReduction::of_normalised(Form::Hessenberg, work, Scales::unset(&work)?)?;
        let cols = if self.settings.has_z() { work.cols() } else { 0 };
        let q = Scratch::like(&work, work.rows(), cols)?;
        reduction.left(work).form(q.view())?;
        Ok(q)
    }

    /// Runs a task for each job, on the chunk's threads.
    fn for_each_job<J: Send>(
        &self,
        jobs: &mut [J],
        task: impl Fn(&mut J) -> Result<()> + Sync,
    ) -> Result<()> {
        let threads = self.threads.min(jobs.len());
        let tasks = Mutex::new(jobs.chunks_mut(jobs.len().div_ceil(TASKS_PER_THREAD * threads)));
        let next = || tasks.lock().unwrap_or_else(PoisonError::into_inner).next();
        host::try_for_each(threads, |_| std::iter::from_fn(next).flatten().try_for_each(&task))
    }
}

/// The problems of the matrices that are finite, with their places in the chunk.
fn problems<'a, S: Scalar>(
    jobs: &'a mut [Job<S>],
) -> impl Iterator<Item = (usize, &'a mut Problem<S::Wide>)> {
    jobs.iter_mut().enumerate().filter_map(|(matrix, job)| Some((matrix, job.problem.as_mut()?)))
}

/// Copies as many elements as both slices have.
fn convert<From: Scalar, To: Scalar>(from: &[From], to: &mut [To]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to = To::from_c64(from.to_c64()));
}

/// One matrix of a chunk, by columns, on its way to its results.
struct Job<'a, S: Scalar> {
    a: &'a [S],
    results: Results,
    problem: Option<Problem<S::Wide>>,
}

impl<S: Scalar<Wide: Field>> Job<'_, S> {
    fn balance(&mut self, settings: &Settings) -> Result<()> {
        let order = settings.values.rows();
        let mut a = Matrix::zeros(order, order)?;
        (0..order).for_each(|col| convert(&self.a[col * order..], a.col_mut(col)));
        match Problem::new(a, settings)? {
            Ok(problem) => self.problem = Some(problem),
            Err(status) => self.results.fail(status, settings)?,
        }
        Ok(())
    }

    fn finish(&mut self, settings: &Settings) -> Result<()> {
        let Some(problem) = self.problem.take() else { return Ok(()) };
        if problem.solve(settings, &mut self.results)? {
            return Ok(());
        }
        if settings.balancing < Balancing::PermuteAndScale {
            return self.results.fail(Status::NotConverged, settings);
        }
        // Without scaling, every step is stable in A's own norm.
        let settings = Settings { balancing: Balancing::Permute, ..*settings };
        self.results.status = Status::Ok;
        self.balance(&settings)?;
        self.finish(&settings)
    }
}
