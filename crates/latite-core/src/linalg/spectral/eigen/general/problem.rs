//! One matrix on its way from balancing to its eigenvalues and vectors, on the host.

use super::balance::{Balanced, Balancing};
use super::refinement::Refiner;
use super::substitution::{Noise, Triangle};
use super::vectors::{for_each_vector, normalise};
use crate::base::{Result, Status, c64, host_zeros};
use crate::linalg::spectral::eigen::schur::{
    Field, Matrix, Parameters, Schur, exponent_of, largest_part,
};

#[derive(Clone, Copy)]
pub struct Settings {
    pub balancing: Balancing,
    pub has_vectors: bool,
    /// The unit roundoff of the caller's type.
    pub roundoff: f64,
    pub parameters: Parameters,
}

/// Where the results of one matrix go.
pub trait Output {
    fn set_value(&mut self, index: usize, value: c64);

    /// Element k of the vector belongs in the row `rows[k]`.
    fn set_vector(&mut self, index: usize, rows: &[usize], vector: &[c64]);
}

pub struct Problem<T> {
    balanced: Balanced<T>,
    /// The decomposition of the core, divided by 2^`core_exponent`. The rest of the matrix may have
    /// any other scale.
    pub core: Schur<T>,
    core_exponent: i32,
    pub is_hessenberg: bool,
    noise: Noise,
}

impl<T: Field> Problem<T> {
    /// Balances a matrix, or says in which column it is not finite.
    pub fn new(a: Matrix<T>, settings: &Settings) -> Result<Result<Self, Status>> {
        let largest = a.largest_part();
        if !largest.is_finite() {
            let column = (0..a.cols()).position(|col| !largest_part(a.col(col)).is_finite());
            return Ok(Err(Status::NonFinite { column: column.unwrap_or(0) }));
        }
        let balanced = Balanced::new(a, largest, settings.balancing)?;
        let mut core = balanced.matrix.diagonal_block(balanced.core.clone())?;
        let core_exponent = core.normalise();
        let noise =
            settings.has_vectors.then(|| Noise::of(&core, settings.roundoff)).transpose()?;
        let (core, noise) = (Schur::new(core, settings.has_vectors)?, noise.unwrap_or_default());
        Ok(Ok(Self { balanced, core, core_exponent, is_hessenberg: false, noise }))
    }

    /// Writes the results, and says whether they are sound.
    pub fn solve(mut self, settings: &Settings, output: &mut dyn Output) -> Result<bool> {
        if !self.is_hessenberg {
            self.core.reduce_to_hessenberg(self.core.order())?;
        }
        if !self.core.iterate(&settings.parameters)? {
            return Ok(false);
        }
        let Balanced { matrix, core, .. } = &self.balanced;
        let mut values = host_zeros(matrix.rows())?;
        for (index, value) in values.iter_mut().enumerate() {
            *value = match core.contains(&index) {
                true => self.core.value(index - core.start),
                false => matrix[(index, index)].to_c64(),
            };
            output.set_value(index, value.ldexp(self.exponent_at(index)));
        }
        if settings.has_vectors { self.find_vectors(&values, settings, output) } else { Ok(true) }
    }

    /// The power of two that takes an eigenvalue from the scale at which it was found to A's.
    fn exponent_at(&self, index: usize) -> i32 {
        let Balanced { exponent, core, .. } = &self.balanced;
        exponent + if core.contains(&index) { self.core_exponent } else { 0 }
    }

    fn find_vectors(
        mut self,
        values: &[c64],
        settings: &Settings,
        output: &mut dyn Output,
    ) -> Result<bool> {
        let (order, core) = (values.len(), self.balanced.core.clone());
        let mut t = std::mem::take(&mut self.balanced.matrix);
        let exponent = exponent_of(t.largest_part());
        t.ldexp(-exponent);
        self.core.t.ldexp(self.core_exponent - exponent);
        self.core.write_into(&mut t, core.start, 0..order)?;
        let noise =
            self.noise.after(&self.core.z, [core.start, order], self.core_exponent - exponent)?;

        let unscaled = self.balanced.scaling.as_mut().map(|own| std::mem::take(&mut own.unscaled));
        let refiner = unscaled.map(|a| Refiner::new(a, self.balanced.exponent, settings.roundoff));
        let mut refiner = refiner.transpose()?;
        let Balanced { permutation, scaling, .. } = &self.balanced;
        for_each_vector(
            &Triangle { t: &t, values, noise, ulp: 2.0 * settings.roundoff },
            &self.core.z,
            &core,
            |block, vector| {
                scaling.iter().for_each(|scaling| scaling.undo(vector));
                normalise(vector);
                let value = (values[block.start], self.exponent_at(block.start));
                let is_sound =
                    refiner.as_mut().map_or(Ok(true), |own| own.refine(value, vector))?;
                output.set_vector(block.start, permutation, vector);
                if block.len() == 2 {
                    vector.iter_mut().for_each(|element| *element = element.conj());
                    output.set_vector(block.start + 1, permutation, vector);
                }
                Ok(is_sound)
            },
        )
    }
}
