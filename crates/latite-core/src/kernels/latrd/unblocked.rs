//! On a GPU, the whole reduction of a matrix that fits in a work-group's registers: LAPACK's gehd2,
//! sytd2 and gebd2.

use super::{FORM, Form};
use crate::kernels::common::*;

/// No work-group has the registers for a larger matrix.
const MAX_ROWS: usize = 320;
const SIDES: [usize; 5] = [1, 2, 4, 8, 16];
/// The registers that a thread needs beside its tile and its parts of two vectors.
const SPARE_REGISTERS: usize = 30;
/// The threads that keep a compute unit busy.
const BUSY_THREADS: usize = 96;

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
        /// A matrix has the square of this many threads. Fewer exchange less, and more end sooner.
        side: usize = SIDES if |point| point.enabled,
        threads: usize = [16, 32, 64, 128, 256] if |point| point.enabled,
    }
    model = |key, device| {
        let suits = |side: &usize| {
            let is_busy = key.count.size().saturating_mul(side * side) >= BUSY_THREADS * device.compute_units;
            key.tile(*side)[0] <= 2 || is_busy
        };
        // A slow compiler gets few different kernels.
        let least = if device.compiles_slowly { 4 } else { 2 };
        let sides = SIDES.into_iter().filter(|side| *side >= least);
        let ranked = sides.clone().filter(suits).chain(sides.rev());
        let points = ranked.flat_map(|side| {
            [64, 32, 16].map(|threads| Parameters { enabled: true, side, threads: threads.max(side * side) })
        });
        Vec::from_iter(points.chain([Parameters::default()]))
    };
    rule = |key, point, device| if point.enabled { key.check(*point, device) } else { Ok(()) };
    text = [WARP, DIVISOR, REFLECTOR, FORM, kernel_file!("unblocked.cl")];
    source = |key, point, device| {
        point.enabled.then(|| {
            let [tile_rows, tile_cols] = key.tile(point.side);
            let defines = Defines::bare(key.scalar, point.threads)
                .with("SIDE", point.side)
                .with("TILE_ROWS", tile_rows)
                .with("TILE_COLS", tile_cols)
                .with("MATRIX_ELEMENTS", key.local_elements(point.side, device));
            let source = key.form.define(defines).source("reduce_unblocked", Self::TEXT);
            Source { dynamic_local_bytes: key.local_bytes(*point, device), ..source }
        })
    };
    items {
        const COMPILE_MS: usize = 400;

        fn is_portable(point: &Parameters) -> bool {
            !point.enabled
        }
    }
}

impl Parameters {
    fn group_matrices(self) -> usize {
        self.threads / self.side.pow(2)
    }
}

impl Unblocked {
    /// A thread's rows and columns.
    fn tile(&self, side: usize) -> [usize; 2] {
        [self.rows, self.cols.min(self.rows)].map(|extent| extent.size().div_ceil(side))
    }

    fn registers(&self, side: usize) -> usize {
        let [rows, cols] = self.tile(side);
        let held = if self.form == Form::Tridiagonal { rows * (rows + 1) / 2 } else { rows * cols };
        (held + rows + cols) * self.scalar.size() / 4 + SPARE_REGISTERS
    }

    /// The size of the kernel's `Workspace`, padded so that a warp's matrices are in different banks.
    fn local_elements(&self, side: usize, device: &Info) -> usize {
        let ([rows, _], threads) = (self.tile(side), side * side);
        let shares = (1 + usize::from(self.form == Form::Tridiagonal)) * (side + 1);
        let elements = (3 + shares) * side * rows + threads.div_ceil(device.features.warp_size);
        (elements.div_ceil(threads) | 1) * threads
    }

    fn local_bytes(&self, point: Parameters, device: &Info) -> usize {
        point.group_matrices() * self.local_elements(point.side, device) * self.scalar.size()
    }

    fn check(&self, point: Parameters, device: &Info) -> Constraint {
        let Parameters { side, threads, .. } = point;
        require(side * side <= threads, "a matrix has more threads than its work-group")?;
        require(threads >= device.features.warp_size, "a work-group is whole warps")?;
        let budget = device.features.register_budget(threads);
        require(self.registers(side) <= budget, "a tile must fit in registers")?;
        let fits = self.local_bytes(point, device) <= device.dynamic_local_bytes;
        require(fits, "the sums must fit in local memory")?;
        require_group_fits(device, threads, 0)
    }
}

/// Reduces normalised matrices if this family is the best way to, and says whether it did.
///
/// The arguments are those of [`super::panel::reduce_panel`].
pub fn offer(form: Form, a: View, taus: View) -> Result<bool> {
    assert!(a.layout.row_stride == 1 && a.rows() >= a.cols());
    let (device, scalar, count) = (a.device, a.scalar, a.count());
    if a.rows() > MAX_ROWS {
        return Ok(false);
    }
    // The registers grow with the square of the capacity, so the usual buckets are too coarse.
    let [rows, cols] = a.shape().map(|extent| match extent {
        ..=32 => Bucket::of(extent),
        33..=64 => Bucket::exact_up_to(extent.next_multiple_of(8), MAX_ROWS),
        _ => Bucket::exact_up_to(extent.next_multiple_of(16), MAX_ROWS),
    });
    let key = Unblocked { scalar, form, rows, cols, count: Bucket::of(count) };
    device.with_plan::<Unblocked, _>(key, |plan| {
        if !plan.parameters.enabled {
            return Ok(false);
        }
        let group_matrices = plan.parameters.group_matrices();
        let elements = group_matrices * a.rows() * a.cols();
        let grid = Grid {
            groups: count.div_ceil(group_matrices),
            scalar,
            multiply_adds: 4 * a.cols() * elements,
            elements_moved: 2 * elements,
        };
        let [rows, cols] = a.shape().map(|extent| extent as i32);
        plan.launch(device, grid, &[&count, &rows, &cols, &a, &taus])?;
        Ok(true)
    })
}
