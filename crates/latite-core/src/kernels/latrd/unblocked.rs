//! On a GPU, the whole reduction of a matrix that fits in local memory: LAPACK's gehd2, sytd2 and
//! gebd2.

use super::{FORM, Form};
use crate::kernels::common::*;
use crate::kernels::local_batch::{Footprint, GroupSize, KIBIBYTES, THREADS};

/// A row takes a thread, and no work-group has more threads than this.
const MAX_ROWS: usize = 256;
/// Past this size, panels are faster for a matrix that has the device to itself.
const MAX_ROWS_ALONE: usize = 96;

tuned_family! {
    /// The family of the unblocked reduction. Users know it by its name, `two_sided_teams`.
    pub struct Unblocked {
        scalar: ScalarType,
        form: Form,
        rows: Bucket,
        cols: Bucket,
        count: Bucket,
    }
    name = "two_sided_teams";
    parameters Parameters {
        /// Whether the kernel is used. Tuning this for each key finds the cross-over to panels.
        enabled: bool = [false, true],
        threads: usize = THREADS if |point| point.enabled,
        /// The work-group's local memory.
        kibibytes: usize = KIBIBYTES if |point| point.enabled,
    }
    model = |key, device| {
        let suits =
            key.rows.size() <= MAX_ROWS_ALONE || key.count.size() > device.compute_units / 8;
        let point =
            |GroupSize { threads, kibibytes }| Parameters { enabled: true, threads, kibibytes };
        let mut points =
            Vec::from_iter(GroupSize::model(key.footprint(), device).into_iter().map(point));
        points.insert(if suits { points.len() } else { 0 }, Parameters::default());
        points
    };
    rule = |key, parameters, device| {
        if parameters.enabled {
            parameters.group_size().check(key.footprint(), 0, device)
        } else {
            Ok(())
        }
    };
    text = [DIVISOR, REFLECTOR, FORM, Problem::TEXT, kernel_file!("unblocked.cl")];
    source = |key, parameters, _| {
        let defines = key.form.define(Defines::bare(key.scalar, parameters.threads));
        let source =
            || parameters.group_size().source(defines, key.scalar, "reduce_unblocked", Self::TEXT);
        parameters.enabled.then(source)
    };
}

impl Parameters {
    fn group_size(&self) -> GroupSize {
        GroupSize { threads: self.threads, kibibytes: self.kibibytes }
    }
}

/// What a matrix needs: a thread for each row, and local memory for itself and one vector.
fn footprint(scalar: ScalarType, rows: usize, cols: usize) -> Footprint {
    Footprint { scalar, threads: rows, elements: (rows | 1) * (cols + 1) }
}

impl Unblocked {
    fn footprint(&self) -> Footprint {
        footprint(self.scalar, self.rows.size(), self.cols.size())
    }
}

c_struct! {
    struct Problem {
        count: usize,
        rows: i32,
        cols: i32,
        iterations: i32,
        /// The matrices that a work-group takes.
        group_matrices: i32,
    }
}

/// Reduces normalised matrices if this family is the best way to, and says whether it did.
///
/// The arguments are those of [`super::panel::reduce_panel`].
pub fn offer(form: Form, a: View, taus: View) -> Result<bool> {
    let (device, scalar, [rows, cols, count]) = (a.device, a.scalar, a.buckets());
    if device.is_host() || a.rows() > MAX_ROWS {
        return Ok(false);
    }
    device.with_plan::<Unblocked, _>(Unblocked { scalar, form, rows, cols, count }, |plan| {
        if !plan.parameters.enabled {
            return Ok(false);
        }
        let (count, matrix) = (a.count(), footprint(scalar, a.rows(), a.cols()));
        let group_matrices = plan.parameters.group_size().matrices(matrix, count, device.info());
        let iterations = form.iterations(form.steps(a.cols()), a.cols());
        let elements = group_matrices * matrix.elements;
        let groups = count.div_ceil(group_matrices);
        let grid = Grid {
            groups,
            scalar,
            multiply_adds: 4 * iterations * elements,
            elements_moved: 2 * elements,
        };
        let [rows, cols, iterations, group_matrices] =
            [a.rows(), a.cols(), iterations, group_matrices].map(|n| n as i32);
        let problem = Problem { count, rows, cols, iterations, group_matrices };
        plan.launch(device, grid, &[&problem, &a, &taus])?;
        Ok(true)
    })
}
