//! Work on vectors, such as a fused kernel's, as a sequence of calls of BLAS.

use std::ffi::{c_int, c_void};

use latite::{ScalarType, Workload};
use latite_harness::workload::{COEFFICIENTS, Vectors};

use super::call::{Call, Coefficient};

#[derive(Clone, Copy)]
pub enum Level1 {
    /// Adds a multiple of the first vector to the second.
    Axpy(Coefficient, [*mut c_void; 2]),
    /// xᴴ·y. It also serves for a sum of squares, where nrm2 would be slower.
    Dot([*mut c_void; 2]),
    /// xᵀ·y.
    Dotu([*mut c_void; 2]),
    Nrm2(*mut c_void),
}

#[derive(Clone)]
pub struct Sequence {
    pub scalar: ScalarType,
    pub length: c_int,
    pub calls: Vec<Level1>,
}

impl Sequence {
    /// A workload of `axpy`, `dot` or `nrm2` on single vectors.
    pub fn of_one(call: &Call) -> Self {
        let (x, y) = call.ends();
        let only = match call.routine {
            "axpy" => Level1::Axpy(Coefficient::new(call.options.alpha), [x.start, y.start]),
            "dot" => Level1::Dotu([x.start, y.start]),
            _ => Level1::Nrm2(x.start),
        };
        Self { scalar: call.scalar, length: x.rows, calls: vec![only] }
    }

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
        let length = c_int::try_from(workload.largest_extent()).ok()?;
        vectors.is_stored_in_full().then_some(Self { scalar: workload.scalar(), length, calls })
    }
}
