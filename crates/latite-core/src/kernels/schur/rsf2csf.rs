//! Makes real Schur forms complex, and so triangular.

use super::{Doubt, Forms, Record, beside};
use crate::kernels::common::*;

/// The elements of a row that a thread takes.
const RUN: usize = 4;

kernel_family! {
    pub struct Rsf2csf {
        /// The complex type.
        scalar: ScalarType,
        elements: Bucket,
    }
    name = "rsf2csf";
    parameters { threads = [1, 4, 16, 32, 64, 128, 256, 512] }
    model = |_, _| halving_from(128).map(|threads| Parameters { threads });
    entry = "make_schur_complex";
    text = [DIVISOR, Doubt::TEXT, Record::TEXT, Conversion::TEXT, kernel_file!("rsf2csf.cl")];
    defines = |_, _| { RUN: RUN };
}

c_struct! {
    struct Conversion { count: usize, order: usize, has_noise: i32, is_retry: i32 }
}

impl<'a> Forms<'a> {
    /// Converts the forms to complex numbers, so that T is triangular. Both flags are those that
    /// they were decomposed with.
    pub fn into_complex(self, is_for_vectors: bool, earlier: Option<&Forms>) -> Result<Self> {
        let (t, z) = (self.t.view(), self.z.view());
        if t.scalar.is_complex() {
            return Ok(self);
        }
        let (scalar, elements) = (t.scalar.complex(), t.layout.elements());
        let [complex_t, complex_z] = [self.t.retyped(scalar)?, self.t.retyped(scalar)?];
        let problem = Conversion {
            count: t.count(),
            order: t.rows(),
            has_noise: is_for_vectors.into(),
            is_retry: earlier.is_some().into(),
        };
        let arguments: Arguments = &[
            &problem,
            &t.memory,
            &beside(t, z),
            &complex_t.view().memory,
            &beside(complex_t.view(), complex_z.view()),
            &self.noise.view().memory,
            &earlier.unwrap_or(&self).records.view().memory,
        ];
        t.device.launch(
            Rsf2csf { scalar, elements: Bucket::of(elements) },
            arguments,
            |point| {
                let runs = t.count() * t.rows() * t.cols().div_ceil(RUN);
                Grid::moving(runs.div_ceil(point.threads), scalar, 4 * RUN * point.threads)
            },
        )?;
        Ok(Self { t: complex_t, z: complex_z, ..self })
    }
}
