//! What a vector can be reduced to.

use crate::kernels::common::*;

c_enum! {
    /// What is found of a vector. A magnitude is |re| + |im|. An index is that of the first NaN, or
    /// else of the first of equals.
    pub enum Measure {
        /// The sum of its products with another vector's elements.
        Dot,
        /// The sum of its elements.
        Sum,
        /// The sum of their magnitudes.
        AbsoluteSum,
        /// The Euclidean norm.
        Norm,
        /// The index of the largest magnitude.
        LargestMagnitude,
        /// The index of the least magnitude.
        LeastMagnitude,
        /// The index of the largest real part.
        Largest,
        /// The index of the least real part.
        Least,
    }
}

impl Measure {
    /// The name of the measure's routine.
    pub const fn name(self) -> &'static str {
        ["dot", "sum", "asum", "nrm2", "iamax", "iamin", "imax", "imin"][self as usize]
    }

    /// The type of the result for vectors of `scalar`, unless it is an index.
    pub fn result_type(self, scalar: ScalarType) -> Option<ScalarType> {
        match self {
            Self::Dot | Self::Sum => Some(scalar),
            Self::AbsoluteSum | Self::Norm => Some(scalar.real()),
            _ => None,
        }
    }
}
