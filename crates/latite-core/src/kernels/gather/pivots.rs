//! Moves the pivots and statuses of listed matrices, which are kept in the order of the list.

use bytemuck::{Pod, Zeroable};
use latite_device::{Info, Source};
use latite_tune::Constraint;

use super::{Key, Way};
use crate::base::{Result, ScalarType};
use crate::kernels::launch::Grid;
use crate::kernels::source::{Defines, kernel_file};
use crate::kernels::{halving_from, require_group_fits};
use crate::plan::Family;
use crate::view::{PerMatrix, View};

pub struct GatherPivots;

latite_tune::parameters! {
    pub struct Parameters {
        threads: usize = [4, 8, 16, 32, 64, 128, 256, 512],
    }
}

impl Family for GatherPivots {
    const NAME: &'static str = "gather_pivots";
    const TEXT: &'static [&'static str] = &[kernel_file!("pivots.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, _: &Key, device: &Info) -> Constraint {
        require_group_fits(device, parameters.threads, 0)
    }

    fn model(_: &Key, _: &Info) -> Vec<Parameters> {
        halving_from(64).map(|quarter| Parameters { threads: 4 * quarter }).collect()
    }

    fn source(parameters: &Parameters, _: &Key, _: &Info) -> Option<Source> {
        let defines = Defines::new(ScalarType::F32, parameters, parameters.threads);
        Some(defines.source("gather_pivots", Self::TEXT))
    }
}

/// The kernel's `Seat`: where one matrix's status and pivots lie, and its own extents.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Seat {
    pub matrix: usize,
    pub first_step: usize,
    pub rows: i32,
    pub steps: i32,
}

/// The statuses go outwards only, and without any failure that lies in the padding.
pub struct Move<'a> {
    /// A table of [`Seat`]s in `listed`.
    pub seats: PerMatrix<'a>,
    pub first_seat: usize,
    /// The pivots and the statuses.
    pub listed: [PerMatrix<'a>; 2],
    /// Those of `factors`, which has `capacity` pivots for each matrix.
    pub dense: [PerMatrix<'a>; 2],
    pub factors: View<'a>,
    pub capacity: usize,
}

impl Move<'_> {
    pub fn run(&self, way: Way) -> Result<()> {
        let Self { seats, first_seat, factors, capacity, .. } = *self;
        let (device, scalar, count) = (factors.device, factors.scalar, factors.count());
        if device.is_host() {
            if !device.queue().is_dry() {
                self.on_host(way);
            }
            return Ok(());
        }
        device.with_plan::<GatherPivots, _>(Key { scalar }, |plan| {
            let threads = plan.parameters.threads;
            let groups = (count * capacity.max(1)).div_ceil(threads);
            let grid = Grid { groups, scalar, multiply_adds: 0, elements_moved: 8 * threads };
            let (capacity, is_outwards) = (capacity as i32, i32::from(way == Way::Outwards));
            let [[pivots, statuses], [dense_pivots, dense_statuses]] =
                &[self.listed, self.dense].map(|side| side.map(|runs| runs.memory));
            // SAFETY: these are the kernel's parameters, and it stays within the seats and `dense`.
            unsafe {
                plan.launch(
                    device,
                    grid,
                    &[
                        &first_seat,
                        &count,
                        &capacity,
                        &is_outwards,
                        &seats.memory,
                        pivots,
                        statuses,
                        dense_pivots,
                        dense_statuses,
                    ],
                )
            }
        })
    }

    fn on_host(&self, way: Way) {
        // SAFETY: the table is complete, and never changes.
        let seats = unsafe { &(&*self.seats.all_on_host::<Seat>())[self.first_seat..] };
        let [pivots, statuses] = self.listed.map(|runs| runs.all_on_host::<i32>().cast::<i32>());
        for (matrix, seat) in seats.iter().take(self.factors.count()).enumerate() {
            // SAFETY: this call alone has the side that it writes, the other is complete, and both
            // have these steps.
            unsafe {
                let [dense_pivots, status] =
                    self.dense.map(|runs| runs.on_host::<i32>(matrix).cast::<i32>());
                for step in 0..self.capacity {
                    let own =
                        (step < seat.steps as usize).then(|| pivots.add(seat.first_step + step));
                    match (way, own) {
                        (Way::Inwards, _) => {
                            *dense_pivots.add(step) = own.map_or(step as i32, |own| *own)
                        }
                        (Way::Outwards, Some(own)) => {
                            *own = (*dense_pivots.add(step)).min(seat.rows - 1)
                        }
                        (Way::Outwards, None) => {}
                    }
                }
                if way == Way::Outwards {
                    *statuses.add(seat.matrix) =
                        if (*status).abs() <= seat.steps { *status } else { 0 };
                }
            }
        }
    }
}
