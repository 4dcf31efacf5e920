//! Takes a batch through the eigensolver a chunk at a time, so that the host's copies stay small.

use std::sync::{Mutex, PoisonError};

use latite_device::threads;

use super::balance::Balancing;
use super::problem::{Output, Problem, Settings};
use crate::kernels::transfer::{download_vec, upload};
use crate::linalg::common::*;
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

/// Fills the values and, unless they have no columns, the vectors. Both are complex. This waits.
pub fn decompose_general(a: View, outputs: [View; 2], balances: bool) -> Result<Vec<Status>> {
    let (order, count, has_vectors) = (a.rows(), a.count(), outputs[1].cols() > 0);
    let mut statuses = host_collect(std::iter::repeat_n(Status::Ok, count))?;
    if a.is_empty() {
        return Ok(statuses);
    }
    let settings = Settings {
        balancing: if balances { Balancing::PermuteAndScale } else { Balancing::None },
        has_vectors,
        roundoff: a.scalar.unit_roundoff(),
        parameters: a
            .device
            .parameters::<Hseqr>(Hseqr { scalar: a.scalar, order: Bucket::of(order) })?,
    };
    let threads = match a.device.is_host() {
        _ if count == 1 => 1,
        true => {
            let work = order.saturating_pow(3).saturating_mul(ITERATION_COST);
            host::useful_threads(Hseqr::NAME, &a, work)?
        }
        false => threads::count(),
    };
    let size = (CHUNK_ELEMENTS / (order * order)).max(1).next_multiple_of(threads);
    for (first, statuses) in (0..).step_by(size).zip(statuses.chunks_mut(size)) {
        let [a, values, vectors] =
            [a, outputs[0], outputs[1]].map(|view| view.matrices(first..first + statuses.len()));
        let chunk = Chunk { a, outputs: [values, vectors], settings, threads };
        if a.device.queue().is_dry() {
            chunk.dry_run()?;
            break;
        }
        with_scalar!(a.scalar, S => chunk.solve::<S>(statuses))?;
    }
    Ok(statuses)
}

struct Chunk<'a> {
    a: View<'a>,
    outputs: [View<'a>; 2],
    settings: Settings,
    threads: usize,
}

impl Chunk<'_> {
    fn solve<S: Scalar<Wide: Field>>(&self, statuses: &mut [Status]) -> Result<()> {
        let (order, cols) = (self.a.rows(), self.outputs[1].cols());
        let inputs = download_vec::<S>(self.a)?;
        let mut values = host_zeros(statuses.len() * order)?;
        let mut vectors = host_zeros(statuses.len() * order * cols)?;
        let mut each_vectors = vectors.chunks_exact_mut((order * cols).max(1));
        let parts = inputs.chunks_exact(order * order).zip(values.chunks_exact_mut(order));
        let mut jobs = host_collect(parts.zip(statuses).map(|((a, values), status)| {
            let vectors = each_vectors.next().unwrap_or_default();
            Job::<S> { a, values, vectors, status, problem: None }
        }))?;
        if self.reduces_on_device() {
            self.for_each_job(&mut jobs, |job| job.balance(&self.settings))?;
            self.reduce(&mut jobs)?;
            self.for_each_job(&mut jobs, |job| job.finish(&self.settings))?;
        } else {
            self.for_each_job(&mut jobs, |job| {
                job.balance(&self.settings).and_then(|()| job.finish(&self.settings))
            })?;
        }
        drop(jobs);
        upload(bytemuck::cast_slice(&values), self.outputs[0])?;
        upload(bytemuck::cast_slice(&vectors), self.outputs[1])
    }

    fn reduces_on_device(&self) -> bool {
        self.a.rows() > self.settings.parameters.unblocked.max(2)
    }

    /// Enqueues only the device's work, for a dry run.
    fn dry_run(&self) -> Result<()> {
        if !self.reduces_on_device() {
            return Ok(());
        }
        self.form_q(Scratch::for_copy_of(&self.a)?.view()).map(drop)
    }

    /// Reduces each balanced matrix's core to Hessenberg form, on the device.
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
        let cols = if self.settings.has_vectors { work.cols() } else { 0 };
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

/// One matrix of a chunk and its results, by columns in the host's memory.
struct Job<'a, S: Scalar> {
    a: &'a [S],
    values: &'a mut [S::Complex],
    vectors: &'a mut [S::Complex],
    status: &'a mut Status,
    problem: Option<Problem<S::Wide>>,
}

impl<S: Scalar<Wide: Field>> Job<'_, S> {
    fn balance(&mut self, settings: &Settings) -> Result<()> {
        let order = self.values.len();
        let mut a = Matrix::zeros(order, order)?;
        (0..order).for_each(|col| convert(&self.a[col * order..], a.col_mut(col)));
        self.problem = Problem::new(a, settings)?.inspect_err(|status| self.fail(*status)).ok();
        Ok(())
    }

    fn finish(&mut self, settings: &Settings) -> Result<()> {
        let Some(problem) = self.problem.take() else { return Ok(()) };
        if problem.solve(settings, self)? {
            return Ok(());
        }
        if settings.balancing < Balancing::PermuteAndScale {
            self.fail(Status::NotConverged);
            return Ok(());
        }
        // Without scaling, every step is stable in A's own norm.
        let settings = Settings { balancing: Balancing::Permute, ..*settings };
        *self.status = Status::Ok;
        self.balance(&settings)?;
        self.finish(&settings)
    }

    fn fail(&mut self, status: Status) {
        *self.status = status;
        let nan = Scalar::from_c64(c64::new(f64::NAN, f64::NAN));
        self.values.fill(nan);
        self.vectors.fill(nan);
    }
}

impl<S: Scalar> Output for Job<'_, S> {
    fn set_value(&mut self, index: usize, value: c64) {
        self.values[index] = Scalar::from_c64(value);
        if !self.values[index].to_c64().is_finite() {
            *self.status = Status::Overflow;
        }
    }

    fn set_vector(&mut self, index: usize, rows: &[usize], vector: &[c64]) {
        let column = &mut self.vectors[index * rows.len()..][..rows.len()];
        rows.iter()
            .zip(vector)
            .for_each(|(&row, &element)| column[row] = Scalar::from_c64(element));
    }
}
