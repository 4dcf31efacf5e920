//! One large matrix on a GPU, of which the host sees only the band and small diagonal windows.

use std::marker::PhantomData;

use crate::kernels::schur::trsen::{Reorder, Selection};
use crate::kernels::schur::{Forms, laqr5, window_product};
use crate::kernels::transfer::{download_vec, upload};
use crate::linalg::common::*;
use crate::linalg::spectral::eigen::schur::{
    self, Field, Hseqr, Matrix, Precision, Schur, Shifts, Windowed,
};
use crate::linalg::spectral::two_sided::TwoSidedReduction;

/// Takes each balanced matrix to Schur form in turn, or only those that an earlier attempt left in
/// doubt. This waits.
pub fn iterate(forms: &Forms, earlier: Option<&Forms>) -> Result<()> {
    let (t, z) = (forms.t.view(), forms.z.view());
    let parameters =
        t.device.parameters::<Hseqr>(Hseqr { scalar: t.scalar, order: Bucket::of(t.rows()) })?;
    if t.device.queue().is_dry() {
        // A dry run reads no core, and would miss the kernels.
        let form = [t, z].map(|view| view.matrix(0));
        reduce(form, 0..t.rows())?;
        let mut form = OnDevice::<c64> { form, core: 0..t.rows(), field: PhantomData };
        let active = form.split_before(t.rows(), false).map(|_| 0..t.rows())?;
        form.absorb(&form.window(0..t.rows().min(parameters.leaf))?, 0, &active)?;
        return if t.rows() > 2 { form.sweep_chain(active, &[[c64::ZERO; 2]]) } else { Ok(()) };
    }
    let doubts = earlier.map(Forms::doubts).transpose()?;
    for (matrix, core) in forms.cores()?.into_iter().enumerate() {
        if doubts.as_ref().is_some_and(|doubts| !doubts[matrix]) || core.len() < 2 {
            continue;
        }
        let form = [t, z].map(|view| view.matrix(matrix));
        reduce(form, core.clone())?;
        let has_converged = match t.scalar.is_complex() {
            true => OnDevice::<c64>::new(form, &core).iterate_in_windows(core, &parameters)?,
            false => OnDevice::<f64>::new(form, &core).iterate_in_windows(core, &parameters)?,
        };
        if !has_converged {
            forms.fail(matrix, Status::NotConverged)?;
        }
    }
    Ok(())
}

/// Reduces the normalised core to Hessenberg form, and applies that similarity to all the rest.
fn reduce([t, z]: [View; 2], core: Range<usize>) -> Result<()> {
    let block = t.block(core.clone(), core.clone());
    let reduction =
        TwoSidedReduction::of_normalised(Form::Hessenberg, block, Scales::unset(&block)?)?;
    if z.cols() > 0 {
        let beside = t.block(core.clone(), core.end..t.cols());
        let [above, z] =
            [t.row_range(0..core.start), z].map(|own| own.col_range(core.clone()).adjoint());
        [beside, above, z].into_iter().try_for_each(|x| reduction.left(block).multiply(true, x))?;
    }
    let (_, reflectors) = block.split_at_row(1);
    Assembly::new([Fill::Zero, Fill::Keep, Fill::Keep], reflectors, reflectors).run()
}

/// Reorders each form in turn. The host exchanges the blocks within each window, so this waits.
pub fn reorder_by_windows(task: Reorder) -> Result<()> {
    match task.form[0].scalar.is_complex() {
        true => reorder_each::<c64>(task),
        false => reorder_each::<f64>(task),
    }
}

fn reorder_each<T: Field>(task: Reorder) -> Result<()> {
    let Reorder { form, selection, values, counts, statuses } = task;
    let (order, mut codes) = (values.rows(), download_vec::<i32>(statuses)?);
    let mut totals = host_zeros::<i32>(codes.len())?;
    for (matrix, (code, total)) in codes.iter_mut().zip(&mut totals).enumerate() {
        let mut form = OnDevice::<T>::new(form.map(|view| view.matrix(matrix)), &(0..order));
        if *code == 0 {
            let marks = match selection {
                Selection::In(region) => {
                    host_collect(form.values()?.into_iter().map(|own| region.contains(own)))?
                }
                Selection::Marked(marks) => host_collect(
                    download_vec::<i32>(marks.matrix(matrix))?.into_iter().map(|own| own != 0),
                )?,
            };
            let (count, status) = schur::reorder(&mut form, marks)?;
            (*total, *code) = (count as i32, status.code());
        }
        values.matrix(matrix).set_from_c64(&form.values()?)?;
    }
    upload(bytemuck::cast_slice(&totals), counts)?;
    upload(bytemuck::cast_slice(&codes), statuses)
}

/// T and Z in the device's memory. The host works on their windows in the type `T`.
struct OnDevice<'a, T> {
    form: [View<'a>; 2],
    core: Range<usize>,
    field: PhantomData<T>,
}

impl<'a, T: Field> OnDevice<'a, T> {
    fn new(form: [View<'a>; 2], core: &Range<usize>) -> Self {
        Self { form, core: core.clone(), field: PhantomData }
    }

    /// Each diagonal block of order 2 within these indices, by rows.
    fn band(&self, range: Range<usize>) -> Result<Vec<[[T; 2]; 2]>> {
        let Some(count) = range.len().checked_sub(1) else { return Ok(Vec::new()) };
        let square = self.form[0].block(range.clone(), range);
        let pitch = square.layout.col_stride;
        let layout = Layout { rows: 2, cols: count, col_stride: pitch + 1, ..square.layout };
        let elements = View { layout: layout.with_batch(2, pitch), ..square }.to_c64()?;
        let at = |index: usize, row: usize, col: usize| {
            T::from_c64(elements[2 * (col * count + index) + row])
        };
        host_collect(
            (0..count).map(|index| [0, 1].map(|row| [0, 1].map(|col| at(index, row, col)))),
        )
    }

    /// Applies the U of the window that starts at `first` to the rest.
    fn spread(&self, u: View, first: usize, active: &Range<usize>) -> Result<()> {
        let kept = if self.form[1].cols() > 0 { 0..self.form[0].rows() } else { active.clone() };
        window_product::apply(u, first, kept, self.form)
    }
}

impl<T: Field> Windowed<T> for OnDevice<'_, T> {
    fn precision(&self) -> Precision {
        Precision::of(self.form[0].scalar)
    }

    fn split_before(&mut self, end: usize, is_coarse: bool) -> Result<Range<usize>> {
        let (first, Precision { ulp, tiny }) = (self.core.start, self.precision());
        let band = self.band(first..end)?;
        // The core's largest element is near 1.
        let precision = Precision { ulp, tiny: if is_coarse { ulp } else { tiny } };
        let Some(index) = schur::last_negligible(band.len(), |index| band[index], precision) else {
            return Ok(first..end);
        };
        let start = first + index + 1;
        if band[index][1][0] != T::ZERO {
            self.form[0].block(start..start + 1, start - 1..start).set_from_c64(&[c64::ZERO])?;
        }
        Ok(start..end)
    }

    fn window(&self, range: Range<usize>) -> Result<Schur<T>> {
        let elements = self.form[0].block(range.clone(), range.clone()).to_c64()?;
        let mut window = Matrix::zeros(range.len(), range.len())?;
        for (col, column) in elements.chunks_exact(range.len().max(1)).enumerate() {
            window
                .col_mut(col)
                .iter_mut()
                .zip(column)
                .for_each(|(to, from)| *to = T::from_c64(*from));
        }
        Schur::new(window, true)
    }

    fn absorb(&mut self, window: &Schur<T>, first: usize, active: &Range<usize>) -> Result<()> {
        let (t, order) = (self.form[0], window.order());
        let both = Scratch::new(&t, 2, order, order)?;
        let columns =
            [&window.z, &window.t].into_iter().flat_map(|own| (0..order).map(|col| own.col(col)));
        both.view()
            .set_from_c64(&Vec::from_iter(columns.flatten().map(|element| element.to_c64())))?;
        copy::plain(both.view().matrix(1), t.block(first..first + order, first..first + order))?;
        self.spread(both.view().matrix(0), first, active)
    }

    fn sweep_chain(&mut self, active: Range<usize>, shifts: &[Shifts]) -> Result<()> {
        laqr5::sweep(self.form[0], active.clone(), shifts, |first, u| {
            self.spread(u, first, &active)
        })
    }

    fn values(&self) -> Result<Vec<c64>> {
        let (t, band) = (self.form[0], self.band(self.core.clone())?);
        let mut values = t.diagonal().to_c64()?;
        schur::pair_up(&mut values, |index| band[index]);
        Ok(values)
    }
}
