//! Batches of small problems on `cpu`, a matrix at a time, with SIMD down its columns.
//!
//! The kernels for large matrices pack their operands and plan their blocks, which at order 16 takes
//! longer than the arithmetic. These plan once for a whole batch, and copy an operand only to give it
//! columns of whole registers.

mod cholesky;
mod columns;
mod lanes;
mod matrix;
mod product;
mod reduction;
mod reflectors;
mod tile;
mod triangle;
mod vector;

use std::marker::PhantomData;

use pulp::{Arch, Simd, WithSimd};

use super::job::Job;
use super::task::{Structure, Task};
use crate::kernels::common::*;
use crate::kernels::latrd::Form;
use lanes::Lanes;

/// Past this many rows or columns, a matrix leaves the cache and the choice is not worth a search.
const MAX_EXTENT: usize = 128;
/// Moving an element in and out takes as long as this many multiply-adds in a large product.
const ELEMENT_COST: usize = 8;

tuned_family! {
    pub struct Direct { scalar: ScalarType, task: Task, rows: Bucket, cols: Bucket, rhs: Bucket }
    name = "direct";
    parameters Parameters {
        /// Whether the family is used. Over the keys, this is the cross-over to the recursive
        /// algorithm.
        enabled: bool = [false, true],
        /// The widest SIMD registers that are used, if the processor has them.
        register_bytes: usize = [32, 64] if |point| point.enabled,
    }
    model = |key, _| {
        let is_small = [key.rows, key.cols, key.rhs].iter().all(|extent| extent.size() <= 64);
        // With one real vector, wide registers lose more at a column's ends than they gain.
        let is_on_vector = key.rhs.size() == 1 && !matches!(key.task, Task::Reduce(_));
        let register_bytes = if is_on_vector && !key.scalar.is_complex() { 32 } else { 64 };
        [if is_small { Parameters { enabled: true, register_bytes } } else { Parameters::default() }]
    };
}

/// Runs the job if this family is the best way to, and says whether it did.
pub fn offer(job: Job) -> Result<bool> {
    let Job { task, a, x, .. } = job;
    let is_small = a.rows().max(a.cols()).max(x.cols()) <= MAX_EXTENT;
    if x.count() < 2 || !is_small || !host::has_fma() {
        return Ok(false);
    }
    let solves = matches!(task, Task::Substitute | Task::Solve(Method::Lu | Method::Cholesky));
    let run = match task {
        _ if (solves || task.is_product()) && vector::suits(&job) => share_out::<vector::OnVector>,
        Task::Multiply(Structure::General | Structure::Mirrored) if product::suits(&job) => {
            share_out::<product::Product>
        }
        Task::Multiply(Structure::Lower) | Task::InvertTriangle | Task::Invert(Method::Lu) => {
            share_out::<triangle::OnStrips>
        }
        _ if solves => share_out::<triangle::OnStrips>,
        Task::Factor(Method::Cholesky) => share_out::<cholesky::Factor>,
        Task::Invert(Method::Cholesky) => share_out::<cholesky::Invert>,
        Task::Factor(Method::Qr) => share_out::<reflectors::Qr>,
        Task::Reflect => share_out::<reflectors::Reflect>,
        Task::Reduce(Form::Tridiagonal | Form::Bidiagonal) => share_out::<reduction::Reduce>,
        _ => return Ok(false),
    };
    let [rows, cols, rhs] = [a.rows(), a.cols(), x.cols()].map(Bucket::of);
    let key = Direct { scalar: a.scalar, task, rows, cols, rhs };
    let Parameters { enabled, register_bytes } = a.device.parameters::<Direct>(key)?;
    Ok(enabled && run(&job, widest_up_to(register_bytes)).map(|()| true)?)
}

#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn widest_up_to(register_bytes: usize) -> Arch {
    match Arch::new() {
        #[cfg(target_arch = "x86_64")]
        Arch::V4(avx512) if register_bytes < 64 => Arch::V3(*avx512),
        widest => widest,
    }
}

/// What a thread does with its share of a batch.
trait Kernel {
    /// # Safety
    /// Nothing else uses these matrices of the job's outputs, or writes those of its inputs, meanwhile.
    unsafe fn run<T: Element, S: Simd>(
        lanes: Lanes<T, S>,
        job: &Job,
        matrices: Range<usize>,
    ) -> Result<()>;
}

fn share_out<K: Kernel>(job: &Job, arch: Arch) -> Result<()> {
    let Job { task, a, x, .. } = *job;
    let changes_a = task.factors().is_some() || matches!(task, Task::Reduce(_));
    let width = if changes_a { a.cols() } else { x.cols() };
    let work = a.rows() * a.cols() * (width + ELEMENT_COST);
    host::spread_batch(Direct::NAME, &x, work, 1, &|matrices| {
        with_scalar!(a.scalar, T => {
            arch.dispatch(Share::<K, T> { job, matrices, kernel: PhantomData })
        })
    })
}

struct Share<'a, K, T> {
    job: &'a Job<'a>,
    matrices: Range<usize>,
    kernel: PhantomData<(K, T)>,
}

impl<K: Kernel, T: Element> WithSimd for Share<'_, K, T> {
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Result<()> {
        assert!(!S::IS_SCALAR, "a processor with no SIMD gets no offer");
        // SAFETY: the shares are disjoint, and each matrix of an output overlaps no other matrix's input.
        unsafe { K::run::<T, S>(Lanes::new(simd), self.job, self.matrices) }
    }
}
