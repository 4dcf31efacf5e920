//! The updates of rank one and two, of a dense matrix, a triangle or a packed one.

use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint, require};

use super::gemv::Mirror;
use crate::base::{Result, Scalar, ScalarType, c64};
use crate::kernels::host::{self, Element, Line, Storable, over_lines};
use crate::kernels::launch::{Coefficient, Conj, Grid};
use crate::kernels::source::{BAND, Defines, ELEMENT, kernel_file};
use crate::kernels::{halving_from, require_group_fits};
use crate::plan::Family;
use crate::view::{Band, Diagonal, View};
use crate::with_any_scalar;

/// On the host, a cell takes as long as this many multiply-adds.
const HOST_COST: usize = 8;

pub struct Outer;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        rows: Bucket,
        cols: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        threads: usize = [4, 8, 16, 32, 64, 128, 256, 512],
        /// The rows of a work-group.
        lanes: usize = [1, 2, 4, 8, 16, 32, 64, 128, 256],
        /// The columns of a thread.
        cells: usize = [2, 4, 8, 16],
    }
}

impl Family for Outer {
    const NAME: &'static str = "outer";
    const TEXT: &'static [&'static str] = &[ELEMENT, BAND, kernel_file!("outer.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, _: &Key, device: &Info) -> Constraint {
        require(parameters.lanes <= parameters.threads, "lanes exceeds threads")?;
        require_group_fits(device, parameters.threads, 0)
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        let (rows, cells) =
            (key.rows.size().next_power_of_two(), if device.is_gpu { 8 } else { 2 });
        let threads = halving_from(32).map(|quarter| 4 * quarter);
        threads.map(|threads| Parameters { threads, lanes: rows.min(threads), cells }).collect()
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        let defines = Defines::bare(key.scalar, parameters.threads).with("CELLS", parameters.cells);
        Some(defines.source("outer_product", Self::TEXT))
    }
}

/// A += α·x·yᵀ. A diagonal of real parts is also left with no other.
#[derive(Clone, Copy)]
pub struct Update<'a> {
    pub alpha: c64,
    pub x: View<'a>,
    pub y: View<'a>,
    /// With one, that image of the term is added too.
    pub mirror: Option<Mirror>,
    pub a: Band<'a>,
}

impl<'a> Update<'a> {
    /// That of a symmetric or Hermitian matrix. With a y, it is of rank two.
    pub fn mirrored(
        mirror: Mirror,
        alpha: c64,
        x: View<'a>,
        y: Option<View<'a>>,
        a: Band<'a>,
    ) -> Self {
        let across = y.unwrap_or(x).conjugate_if(mirror == Mirror::Adjoint);
        Self { alpha, x, y: across, mirror: y.map(|_| mirror), a: mirror.settled(a) }
    }

    pub fn run(self) -> Result<()> {
        let Self { mut alpha, mut x, mut y, mut a, .. } = self;
        if a.runs_along_rows() {
            (a, x, y) = (a.transpose(), y, x);
        }
        if a.view.is_conjugated {
            [x, y] = [x, y].map(|vector| vector.conjugate_if(true));
            (alpha, a) = (alpha.conj(), a.conjugate_if(true));
        }
        let update = Self { alpha, x, y, a, ..self };
        if a.view.is_empty() || alpha == c64::ZERO {
            Ok(())
        } else if a.view.device.is_host() {
            update.on_host()
        } else {
            update.launch()
        }
    }

    fn launch(self) -> Result<()> {
        let Self { alpha, x, y, mirror, a } = self;
        let (View { device, scalar, .. }, [rows, cols, count]) = (a.view, a.view.buckets());
        let (alpha, mirror) = (Coefficient::new(alpha, scalar), mirror.map_or(0, |m| m as i32 + 1));
        device.with_plan::<Outer, _>(Key { scalar, rows, cols, count }, |plan| {
            let Parameters { threads, lanes, cells } = plan.parameters;
            let tiles = a.rows().div_ceil(lanes) * a.cols().div_ceil(threads / lanes * cells);
            let (groups, cells) = (tiles * a.view.count(), threads * cells);
            let grid = Grid { groups, scalar, multiply_adds: 2 * cells, elements_moved: 2 * cells };
            // SAFETY: these are the kernel's parameters, and it stays within the band and the views.
            unsafe {
                plan.launch(
                    device,
                    grid,
                    &[&(lanes as i32), &mirror, &alpha, &Conj(x), &Conj(y), &a],
                )
            }
        })
    }

    fn on_host(self) -> Result<()> {
        let a = self.a.view;
        let work = (a.rows() * a.cols()).saturating_mul(HOST_COST);
        host::spread(Outer::NAME, &a, work, |threads| threads, &|matrix, piece| {
            // In turn, since the columns of a triangle differ in length.
            with_any_scalar!(a.scalar, T => for col in (piece.index..a.cols()).step_by(piece.of) {
                // SAFETY: the pieces are disjoint.
                unsafe { self.update_column::<T>(matrix, col) }
            });
        })
    }

    /// # Safety
    /// This call alone uses the column, and nothing writes the vectors.
    unsafe fn update_column<T: Storable>(&self, matrix: usize, col: usize) {
        let (rows, alpha) = (self.a.rows_of(col), T::Computed::from_c64(self.alpha));
        let column = Line::<T>::of_band(&self.a, matrix, rows.clone(), col);
        let image = self.mirror.map(|mirror| (self.y, self.x, mirror == Mirror::Adjoint));
        // SAFETY: the caller vouches for the lines, which are of one length.
        unsafe {
            for (down, across, flips) in [(self.x, self.y, false)].into_iter().chain(image) {
                let factor = Line::<T>::of(&across, matrix, col..col + 1, 0).get(0);
                let factor = factor.scaled(alpha).conjugate_if(flips);
                let down = Line::<T>::of(&down.conjugate_if(flips), matrix, rows.clone(), 0);
                over_lines!(column, down => (0..column.length).for_each(|i| {
                    column.set(i, column.get(i) + down.get(i) * factor)
                }));
            }
            if self.a.diagonal == Diagonal::RealPart {
                column.set(col - rows.start, host::band_entry::<T>(&self.a, matrix, col, col));
            }
        }
    }
}
