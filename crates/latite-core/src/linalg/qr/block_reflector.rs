//! Applies a block of reflectors as one update, X −= V·Z, as LAPACK's `larfb` does.
//!
//! Row i of Z is τᵢ·vᵢᴴ times X after the reflectors before Hᵢ. That gives a triangular system: (I +
//! τ·strict triangle of VᴴV)·Z = τ·VᴴX. Unlike the inverse of LAPACK's T, it needs no care where a τ
//! is zero.

use crate::kernels::elementwise::map::{Mapping, Operation};
use crate::linalg::common::*;

/// Up to this size, a copy of all of V costs less than a second launch of each product.
const MAX_COPIED: usize = 1 << 17;

pub struct BlockReflector<'a> {
    /// The first rows of V, with their ones and zeros.
    head: Scratch<'a>,
    /// The remaining rows of V, in place.
    tail: View<'a>,
    /// The taus, which are conjugated for Qᴴ.
    taus: View<'a>,
    system: Scratch<'a>,
    is_adjoint: bool,
    /// The elements that a product may take for partial sums.
    room: usize,
}

impl<'a> BlockReflector<'a> {
    /// Q or Qᴴ, from the part of `vectors` below its diagonal.
    pub fn new(vectors: View<'a>, taus: View<'a>, is_adjoint: bool, room: usize) -> Result<Self> {
        let is_small = vectors.rows() * vectors.cols() <= MAX_COPIED;
        Self::copying(
            if is_small { vectors.rows() } else { vectors.cols() },
            vectors,
            taus,
            is_adjoint,
            room,
        )
    }

    fn copying(
        rows: usize,
        vectors: View<'a>,
        taus: View<'a>,
        is_adjoint: bool,
        room: usize,
    ) -> Result<Self> {
        let ((stored, tail), width) = (vectors.distinct().split_at_row(rows), vectors.cols());
        let (head, taus) =
            (Scratch::padded(&stored, rows, width)?, taus.distinct().conjugate_if(is_adjoint));
        Assembly::new([Fill::Copy, Fill::One, Fill::Zero], stored, head.view()).run()?;
        let system = Scratch::new(&stored, stored.count().max(taus.count()), width, width)?;
        let reflector = Self { head, tail, taus, system, is_adjoint, room };
        reflector.weigh([reflector.head.view(), tail], reflector.system.view())?;
        Ok(reflector)
    }

    /// Overwrites the vectors with Q·[B; 0], for a square B.
    pub fn expand(vectors: View<'a>, taus: View<'a>, b: View) -> Result<()> {
        let q = Self::copying(vectors.rows(), vectors, taus, false, usize::MAX)?;
        let z = q.coefficients([b, b.row_range(0..0)])?;
        Product { alpha: -c64::ONE, ..Product::assigning(q.head.view(), z.view(), vectors) }
            .run()?;
        Mapping::new(Operation::Add(c64::ONE), b, vectors.row_range(0..b.rows())).run()
    }

    pub fn apply(&self, x: View) -> Result<()> {
        let parts = x.split_at_row(self.head.view().rows()).into();
        let z = self.coefficients(parts)?;
        let mut pairs = [self.head.view(), self.tail].into_iter().zip(parts);
        pairs.try_for_each(|(v, x)| Product::subtracting(v.paired_with(&x), z.view(), x).run())
    }

    /// Computes Z, for an X that is split into the same rows as V. Rows that are missing count as
    /// zero.
    fn coefficients<'x>(&self, x: [View<'x>; 2]) -> Result<Scratch<'x>> {
        let z = Scratch::padded(&x[0], self.tail.cols(), x[0].cols())?;
        self.weigh(x, z.view())?;
        let system = self.system.view().paired_with(&z.view());
        let triangle = if self.is_adjoint { system.lower() } else { system.upper() };
        triangle.unit_diagonal().solve(z.view())?;
        Ok(z)
    }

    /// `weighted` = τ·VᴴX
    fn weigh(&self, x: [View; 2], weighted: View) -> Result<()> {
        for ((v, x), beta) in
            [self.head.view(), self.tail].into_iter().zip(x).zip([c64::ZERO, c64::ONE])
        {
            let (v, x) =
                (v.row_range(0..x.rows()).paired_with(&weighted), x.paired_with(&weighted));
            Product { beta, ..Product::assigning(v.adjoint(), x, weighted) }
                .run_within(self.room)?;
        }
        let weights = Some(self.taus.paired_with(&weighted).repeated(weighted.cols()));
        Assembly { weights, ..Assembly::new([Fill::Copy; 3], weighted, weighted) }.run()
    }
}
