//! Reorders each Schur form of a batch on `cpu`.

use crate::kernels::host::{read_column, write_column};
use crate::kernels::schur::trsen::{Reorder, Selection};
use crate::kernels::transfer::{download_vec, upload};
use crate::linalg::common::*;
use crate::linalg::spectral::eigen::schur::{self, Field, Hseqr, Matrix, Schur, Windowed};

/// Reordering takes as long as this many times n³ multiply-adds of a large product.
const COST: usize = 32;

pub fn reorder(task: Reorder) -> Result<()> {
    let Reorder { form: [t, _], selection, counts, statuses, .. } = task;
    let threads = host::useful_threads(Hseqr::NAME, &t, t.work(COST * t.rows()))?;
    if t.device.queue().is_dry() {
        return Ok(());
    }
    let codes = download_vec::<i32>(statuses)?;
    let marks = match selection {
        Selection::Marked(marks) => download_vec::<i32>(marks)?,
        Selection::In(_) => Vec::new(),
    };
    let outcomes = host::map_in_shares(threads, t.count(), |matrix| {
        let marks = marks.get(matrix * t.rows()..).unwrap_or_default();
        match t.scalar.is_complex() {
            true => reorder_one::<c64>(task, matrix, marks, codes[matrix]),
            false => reorder_one::<f64>(task, matrix, marks, codes[matrix]),
        }
    });
    let outcomes = outcomes.into_iter().collect::<Result<Vec<_>>>()?;
    for (place, to) in [counts, statuses].into_iter().enumerate() {
        upload(bytemuck::cast_slice(&host_collect(outcomes.iter().map(|own| own[place]))?), to)?;
    }
    Ok(())
}

/// Gives the count of the selected eigenvalues, and the status.
fn reorder_one<T: Field>(
    task: Reorder,
    matrix: usize,
    marks: &[i32],
    code: i32,
) -> Result<[i32; 2]> {
    let Reorder { form: views, selection, values, .. } = task;
    let order = values.rows();
    let mut form = Schur::<T> { t: Matrix::zeros(order, order)?, z: Matrix::zeros(order, order)? };
    for (view, own) in views.iter().zip([&mut form.t, &mut form.z]) {
        // SAFETY: this task alone has the matrix.
        (0..order).for_each(|col| unsafe { read_column(view, matrix, col, own.col_mut(col)) });
    }
    let mut outcome = [0, code];
    if code == 0 {
        let is_marked = |index| match selection {
            Selection::In(region) => region.contains(form.value(index)),
            Selection::Marked(_) => marks[index] != 0,
        };
        let marks = host_collect((0..order).map(is_marked))?;
        let (count, status) = schur::reorder(&mut form, marks)?;
        outcome = [count as i32, status.code()];
    }
    let found = form.values()?;
    // SAFETY: this task alone has the matrix and its values.
    unsafe {
        for (view, own) in views.iter().zip([&form.t, &form.z]) {
            (0..order).for_each(|col| _ = write_column(view, matrix, col, own.col(col)));
        }
        write_column(&values, matrix, 0, &found);
    }
    Ok(outcome)
}
