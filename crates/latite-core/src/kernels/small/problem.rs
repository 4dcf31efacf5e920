//! A job as a GPU's families key it, and as their kernels take it.

use super::job::Job;
use super::task::Task;
use crate::kernels::common::*;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        task: Task,
        /// The rows of A. A family may use finer buckets than the usual ones.
        rows: Bucket,
        cols: Bucket,
        /// The columns of X.
        rhs: Bucket,
        count: Bucket,
    }
}

impl Key {
    /// The size of an element in registers and local memory, where 16 bits are widened.
    pub(super) fn computed_bytes(&self) -> usize {
        self.scalar.computed().size()
    }
}

c_struct! {
    /// The extents and flags of a [`Job`], as its kernel takes them.
    pub struct Problem {
        pub count: usize,
        /// The columns of X, which work-groups take some at a time.
        pub rhs: usize,
        /// The distance from one matrix's pivots or taus to the next one's.
        pub ipiv_or_tau_stride: usize,
        /// The rows of A.
        pub rows: i32,
        /// The columns of A.
        pub cols: i32,
        pub origin: i32,
        pub has_unit_diagonal: i32,
        /// Whether an adjoint is taken: of the factors in a solve, or of A's triangle to mirror it.
        pub is_adjoint: i32,
        pub conjugates_a: i32,
        pub conjugates_x: i32,
        /// Whether a product writes below the diagonal of C. It always writes the diagonal.
        pub writes_below: i32,
        pub writes_above: i32,
        pub has_real_diagonal: i32,
        /// Whether a solve drops the factors that it has computed.
        pub leaves_a: i32,
        pub clears_above: i32,
    }
}

impl Job<'_> {
    /// The pivots or taus, and the statuses. Either is null if the job has none.
    pub(super) fn auxiliary_memory(&self) -> [Memory; 2] {
        [self.ipiv_or_tau, self.statuses].map(|array| array.map_or(Memory(0), |array| array.memory))
    }

    /// Gives the arguments of the job's kernel on the matrix instruction.
    pub(super) fn with_arguments<T>(&self, launch: impl FnOnce(Arguments) -> T) -> T {
        let Self { a, x, source, .. } = self;
        let (problem, alpha) = (&self.problem(), &Coefficient::new(self.alpha, a.scalar));
        let [ipiv_or_tau, statuses] = &self.auxiliary_memory();
        match self.task {
            Task::Factor(Method::Cholesky) => launch(&[problem, source, a, statuses]),
            Task::Factor(_) => launch(&[problem, source, a, ipiv_or_tau, statuses]),
            Task::Reflect => launch(&[problem, &i32::from(self.is_x_upper), a, x, ipiv_or_tau]),
            _ => launch(&[problem, alpha, a, x, ipiv_or_tau]),
        }
    }

    /// Whether offsets of 32 bits reach all of a square or a panel of each operand's height.
    pub(super) fn has_short_offsets(&self) -> bool {
        [self.a, self.x, self.source].iter().all(|view| {
            let Layout { row_stride, col_stride, .. } = view.layout;
            let step = row_stride.unsigned_abs().saturating_add(col_stride.unsigned_abs());
            // A thread may form the offset of an element past the end, and not use it.
            i32::try_from(step.saturating_mul(view.rows() + 256)).is_ok()
        })
    }

    pub(super) fn problem(&self) -> Problem {
        let Self { a, x, .. } = self;
        // In a solve, A·conj(X) = conj(B) is conj(A)·X = B.
        let conjugates_a = a.is_conjugated != (x.is_conjugated && !self.task.is_product());
        Problem {
            count: x.count(),
            rhs: x.cols(),
            ipiv_or_tau_stride: self.ipiv_or_tau.map_or(0, |array| array.stride),
            rows: a.rows() as i32,
            cols: a.cols() as i32,
            origin: self.origin as i32,
            has_unit_diagonal: self.has_unit_diagonal.into(),
            is_adjoint: (self.is_adjoint || self.is_hermitian).into(),
            conjugates_a: conjugates_a.into(),
            conjugates_x: x.is_conjugated.into(),
            writes_below: (self.triangle != Some(Triangle::Upper)).into(),
            writes_above: (self.triangle != Some(Triangle::Lower)).into(),
            has_real_diagonal: self.has_real_diagonal.into(),
            leaves_a: self.ipiv_or_tau.is_none().into(),
            clears_above: self.clears_above.into(),
        }
    }
}
