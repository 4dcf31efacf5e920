//! One matrix on its way from balancing to its eigenvalues and vectors, on the host.

use super::balance::{Balanced, Scaling};
use super::refinement::Refiner;
use super::substitution::{Noise, Triangle};
use super::vectors::{for_each_vector, normalise};
use crate::kernels::host::write_column;
use crate::kernels::schur::Balancing;
use crate::linalg::common::*;
use crate::linalg::spectral::eigen::schur::{
    Field, Matrix, Parameters, Schur, exponent_of, largest_part,
};

/// The matrices that are wanted beside the eigenvalues.
#[derive(Clone, Copy)]
pub enum Outputs<'a> {
    /// The right and the left vectors, each of which may have no columns.
    Vectors([View<'a>; 2]),
    /// T and Z, which may be complex though A is not.
    Form([View<'a>; 2]),
}

/// What all the matrices of a batch share.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub balancing: Balancing,
    /// The unit roundoff of the caller's type.
    pub roundoff: f64,
    pub parameters: Parameters,
    pub values: View<'a>,
    pub outputs: Outputs<'a>,
}

impl Settings<'_> {
    fn matrices(&self) -> &[View<'_>; 2] {
        let (Outputs::Vectors(views) | Outputs::Form(views)) = &self.outputs;
        views
    }

    pub fn has_z(&self) -> bool {
        self.matrices().iter().any(|view| view.cols() > 0)
    }
}

/// The right to write the results of one matrix of a batch. It notes whether any overflows.
pub struct Results {
    matrix: usize,
    pub status: Status,
}

impl Results {
    /// # Safety
    /// Nothing else uses that matrix of the outputs while this lives.
    pub unsafe fn of(matrix: usize) -> Self {
        Self { matrix, status: Status::Ok }
    }

    fn write<T: Field>(&mut self, to: &View, col: usize, column: &[T]) {
        // SAFETY: this alone has the matrix.
        let is_finite = unsafe { write_column(to, self.matrix, col, column) };
        if !is_finite && self.status.is_ok() {
            self.status = Status::Overflow;
        }
    }

    /// Makes all the results NaN.
    pub fn fail(&mut self, status: Status, settings: &Settings) -> Result<()> {
        self.status = status;
        let nans = host_collect(std::iter::repeat_n(
            c64::new(f64::NAN, f64::NAN),
            settings.values.rows(),
        ))?;
        for view in settings.matrices().iter().chain([&settings.values]) {
            (0..view.cols()).for_each(|col| self.write(view, col, &nans));
        }
        Ok(())
    }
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
        let has_vectors = settings.has_z() && matches!(settings.outputs, Outputs::Vectors(_));
        let noise = has_vectors.then(|| Noise::of(&core, settings.roundoff)).transpose()?;
        let (core, noise) = (Schur::new(core, settings.has_z())?, noise.unwrap_or_default());
        Ok(Ok(Self { balanced, core, core_exponent, is_hessenberg: false, noise }))
    }

    /// Writes the results, and says whether they are sound.
    pub fn solve(mut self, settings: &Settings, results: &mut Results) -> Result<bool> {
        if !self.is_hessenberg {
            self.core.reduce_to_hessenberg(self.core.order())?;
        }
        if !self.core.iterate(&settings.parameters)? {
            return Ok(false);
        }
        let Balanced { matrix, core, .. } = &self.balanced;
        let values = host_collect((0..matrix.rows()).map(|index| match core.contains(&index) {
            true => self.core.value(index - core.start),
            false => matrix[(index, index)].to_c64(),
        }))?;
        let restored =
            values.iter().enumerate().map(|(index, value)| value.ldexp(self.exponent_at(index)));
        results.write(&settings.values, 0, &host_collect(restored)?);
        match settings.outputs {
            Outputs::Form(views) => self.write_form(views, results).map(|()| true),
            Outputs::Vectors(views) if settings.has_z() => {
                self.write_vectors(values, views, settings, results)
            }
            Outputs::Vectors(_) => Ok(true),
        }
    }

    /// The power of two that takes an eigenvalue from the scale at which it was found to A's.
    fn exponent_at(&self, index: usize) -> i32 {
        let Balanced { exponent, core, .. } = &self.balanced;
        exponent + if core.contains(&index) { self.core_exponent } else { 0 }
    }

    /// The whole of T, at the scale of the balanced matrix over 2^`exponent`.
    fn take_t(&mut self, exponent: i32) -> Result<Matrix<T>> {
        let mut t = std::mem::take(&mut self.balanced.matrix);
        t.ldexp(-exponent);
        self.core.t.ldexp(self.core_exponent - exponent);
        let order = t.rows();
        self.core.write_into(&mut t, self.balanced.core.start, 0..order)?;
        Ok(t)
    }

    fn write_form(mut self, views: [View; 2], results: &mut Results) -> Result<()> {
        let t = self.take_t(0)?;
        let (Balanced { core, permutation, exponent, .. }, order) = (&self.balanced, t.rows());
        let mut form = Schur { t, z: Matrix::zeros(order, order)? };
        for (col, source) in permutation.iter().enumerate() {
            let column = form.z.col_mut(col);
            column[*source] = T::ONE;
            if core.contains(&col) {
                let elements =
                    permutation[core.clone()].iter().zip(self.core.z.col(col - core.start));
                elements.for_each(|(row, element)| column[*row] = *element);
            }
        }
        match views[0].scalar.is_complex() && !T::IS_COMPLEX {
            true => write_form(form.into_complex()?, *exponent, views, results),
            false => write_form(form, *exponent, views, results),
        }
        Ok(())
    }

    /// Left vectors are the right ones of Aᴴ. Its Schur form is Tᴴ, which is upper triangular when it
    /// is read backwards.
    fn write_vectors(
        mut self,
        mut values: Vec<c64>,
        views: [View; 2],
        settings: &Settings,
        results: &mut Results,
    ) -> Result<bool> {
        let (order, mut core) = (values.len(), self.balanced.core.clone());
        let exponent = exponent_of(self.balanced.matrix.largest_part());
        let (mut t, mut z) = (self.take_t(exponent)?, std::mem::take(&mut self.core.z));
        let mut noise = self.noise.after(&z, [core.start, order], self.core_exponent - exponent)?;
        let Balanced { permutation, scaling, .. } = &self.balanced;
        let mut column = host_zeros::<c64>(order)?;
        for (view, is_left) in views.iter().zip([false, true]).filter(|(view, _)| view.cols() > 0) {
            if is_left {
                (t, z, noise) = (t.adjoint()?.reversed()?, z.reversed()?, noise.flipped());
                core = order - core.end..order - core.start;
                values.reverse();
                values.iter_mut().for_each(|value| *value = value.conj());
            }
            let place = |index: usize| if is_left { order - 1 - index } else { index };
            let unscaled = scaling.as_ref().map(|Scaling { unscaled, .. }| {
                let a =
                    if is_left { unscaled.adjoint() } else { unscaled.diagonal_block(0..order) };
                Refiner::new(a?, self.balanced.exponent, settings.roundoff)
            });
            let mut refiner = unscaled.transpose()?;
            let triangle =
                Triangle { t: &t, values: &values, noise: &noise, ulp: 2.0 * settings.roundoff };
            let is_sound = for_each_vector(&triangle, &z, &core, |block, vector| {
                if is_left {
                    vector.reverse();
                }
                scaling
                    .iter()
                    .for_each(|scaling| scaling.undo(vector, if is_left { -1 } else { 1 }));
                normalise(vector);
                let value = (values[block.start], self.exponent_at(place(block.start)));
                let is_sound =
                    refiner.as_mut().map_or(Ok(true), |own| own.refine(value, vector))?;
                for index in block.clone() {
                    let elements = permutation.iter().zip(&*vector);
                    elements.for_each(|(row, own)| {
                        column[*row] = own.conjugate_if(index > block.start)
                    });
                    results.write(view, place(index), &column);
                }
                Ok(is_sound)
            })?;
            if !is_sound {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn write_form<T: Field>(
    mut form: Schur<T>,
    exponent: i32,
    views: [View; 2],
    results: &mut Results,
) {
    form.t.ldexp(exponent);
    for (view, own) in views.iter().zip([&form.t, &form.z]) {
        (0..own.cols()).for_each(|col| results.write(view, col, own.col(col)));
    }
}
