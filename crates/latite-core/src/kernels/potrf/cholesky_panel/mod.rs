//! Cholesky of a small diagonal block: the leaf of the factorization.

use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint};

use crate::base::{Result, ScalarType};
use crate::kernels::host::{self, Element};
use crate::kernels::launch::Grid;
use crate::kernels::source::{Defines, STATUS, kernel_file};
use crate::kernels::{Block, halving_from, require_group_fits};
use crate::plan::Family;
use crate::view::Statuses;
use crate::with_scalar;

/// On the host, a multiply-add here takes as long as this many in a large product.
const HOST_COST: usize = 16;

pub struct CholeskyPanel;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        /// The largest order that the kernel takes.
        capacity: usize,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        threads: usize = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024],
    }
}

impl Family for CholeskyPanel {
    const NAME: &'static str = "cholesky_panel";
    const TEXT: &'static [&'static str] = &[STATUS, kernel_file!("cholesky_panel.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, key: &Key, device: &Info) -> Constraint {
        let elements = key.capacity * (key.capacity + 2);
        require_group_fits(device, parameters.threads, elements * key.scalar.size())
    }

    fn model(_: &Key, device: &Info) -> Vec<Parameters> {
        let preferred = if device.is_gpu { 256 } else { 8 };
        halving_from(preferred).map(|threads| Parameters { threads }).collect()
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        let defines = Defines::new(key.scalar, parameters, parameters.threads);
        Some(defines.with("CAPACITY", key.capacity).source("factor_cholesky_panel", Self::TEXT))
    }
}

/// Factors the lower triangle of a block whose order is at most `capacity`.
pub fn run(capacity: usize, Block { a, origin, statuses, .. }: Block) -> Result<()> {
    let (device, scalar, order) = (a.device, a.scalar, a.rows());
    assert!(order <= capacity);
    let multiply_adds = order.pow(3) / 6 + order;
    if device.is_host() {
        let work = multiply_adds * HOST_COST;
        return host::spread(CholeskyPanel::NAME, &a, work, |_| 1, &|matrix, _| {
            // SAFETY: this task alone has the matrix and its status.
            with_scalar!(scalar, T => unsafe {
                let status = &mut (*statuses.on_host(matrix))[0];
                host::with_dense_copy(a.matrix(matrix).on_host_mut::<T>(), |col| col, |block| {
                    host::with_simd(#[inline(always)] || factor(block, origin, status));
                })
            })
        });
    }
    let key = Key { scalar, capacity, count: Bucket::of(a.count()) };
    device.with_plan::<CholeskyPanel, _>(key, |plan| {
        let grid =
            Grid { groups: a.count(), scalar, multiply_adds, elements_moved: capacity.pow(2) };
        let (order, origin, statuses) = (order as i32, origin as i32, statuses.memory);
        // SAFETY: these are the kernel's parameters. It stays within the view and the statuses.
        unsafe { plan.launch(device, grid, &[&order, &a.memory, &a.strides(), &origin, &statuses]) }
    })
}

#[inline(always)]
fn factor<T: Element>(block: &mut [T], origin: usize, status: &mut i32) {
    let order = block.len().isqrt();
    for step in 0..order {
        let (column, later_columns) = block[step * order..].split_at_mut(order);
        Statuses::note_cholesky_pivot(status, origin + step, column[step]);
        let root = column[step].root_of_real_part();
        column[step] = root;
        column[step + 1..].iter_mut().for_each(|value| *value = value.over_real_part(root));
        for (col, later) in (step + 1..).zip(later_columns.chunks_exact_mut(order)) {
            host::subtract_multiple(
                &mut later[col..],
                &column[col..],
                column[col].conjugate_if(true),
            );
        }
    }
}
