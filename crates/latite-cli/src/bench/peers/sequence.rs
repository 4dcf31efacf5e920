//! A fused kernel as a sequence of calls of BLAS.

use std::ffi::{c_int, c_void};

use latite::internal::{self, COEFFICIENTS, Vectors};
use latite::{ScalarType, Workload};

use super::call::Coefficient;

#[derive(Clone, Copy)]
pub enum Level1 {
    /// Adds a multiple of the first vector to the second.
    Axpy(Coefficient, [*mut c_void; 2]),
    /// A dot product. It also serves for a sum of squares, where nrm2 would be slower.
    Dot([*mut c_void; 2]),
}

#[derive(Clone)]
pub struct Sequence {
    pub scalar: ScalarType,
    pub length: c_int,
    pub calls: Vec<Level1>,
}

impl Sequence {
    /// `None` if axpy and dot cannot do the work.
    pub fn new(workload: &Workload, vectors: &Vectors) -> Option<Self> {
        use Level1::{Axpy, Dot};
        let [a, b, minus_b] =
            [COEFFICIENTS[0], COEFFICIENTS[1], -COEFFICIENTS[1]].map(Coefficient::new);
        let updates = |x, y, z, w| [Axpy(a, [x, z]), Axpy(b, [y, z]), Axpy(minus_b, [w, y])];
        let calls = match (workload.routine(), &vectors.raw_operands()[..]) {
            ("fused-caxpy", &[y, x]) => vec![Axpy(a, [x, y])],
            ("fused-norm", &[x]) => vec![Dot([x, x])],
            ("fused-cDotProduct", &[x, y]) => vec![Dot([x, y])],
            ("fused-caxpbypzYmbw", &[y, z, x, w]) => updates(x, y, z, w).into(),
            ("fused-caxpbypzYmbwcDotProductWYNormY", &[y, z, x, w, u]) => {
                [&updates(x, y, z, w)[..], &[Dot([u, y]), Dot([y, y])]].concat()
            }
            _ => return None,
        };
        let length = c_int::try_from(internal::largest_extent(workload)).ok()?;
        vectors.is_stored_in_full().then_some(Self { scalar: workload.scalar(), length, calls })
    }
}
