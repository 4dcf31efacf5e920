//! The updates of rank one and two, of a dense matrix, a triangle or a packed one.

use super::{Mirror, Symmetry};
use crate::kernels::common::*;

kernel_family! {
    pub struct Outer { scalar: ScalarType, rows: Bucket, cols: Bucket, count: Bucket }
    name = "outer";
    parameters {
        threads = [4, 8, 16, 32, 64, 128, 256, 512],
        /// The threads that lie down a column, which are also the rows of a work-group.
        threads_down = [1, 2, 4, 8, 16, 32, 64, 128, 256],
        /// The columns that a thread takes.
        columns = [2, 4, 8, 16],
    }
    model = |key, device| {
        let (rows, columns) = (key.rows.size().next_power_of_two(), if device.is_gpu { 8 } else { 2 });
        let point = move |threads| Parameters { threads, threads_down: rows.min(threads), columns };
        halving_from(128).map(point)
    };
    entry = "outer_product";
    text = [ELEMENT, BAND, Symmetry::TEXT, kernel_file!("outer.cl")];
    defines = |_, point| { COLUMNS: point.columns };
    rule = |_, point| require(point.threads_down <= point.threads, "threads_down exceeds threads");
    host_cost = 8;
}

/// The update A += α·x·yᵀ. If the diagonal is taken as real, its imaginary parts are cleared.
#[derive(Clone, Copy)]
pub struct Update<'a> {
    pub alpha: c64,
    pub x: View<'a>,
    pub y: View<'a>,
    /// With a mirror, the term's transpose or adjoint is added too.
    pub mirror: Option<Mirror>,
    pub a: Band<'a>,
}

impl<'a> Update<'a> {
    /// The update of a symmetric or Hermitian matrix. With a y, it is of rank two.
    pub fn mirrored(
        mirror: Mirror,
        alpha: c64,
        x: View<'a>,
        y: Option<View<'a>>,
        a: Band<'a>,
    ) -> Self {
        let across = y.unwrap_or(x).conjugate_if(mirror == Mirror::Adjoint);
        Self { alpha, x, y: across, mirror: y.map(|_| mirror), a: mirror.with_implied_diagonal(a) }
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
        let (alpha, symmetry) = (Coefficient::new(alpha, scalar), Symmetry::of(mirror));
        device.with_plan::<Outer, _>(Outer { scalar, rows, cols, count }, |plan| {
            let Parameters { threads, threads_down, columns } = plan.parameters;
            let tiles = a.rows().div_ceil(threads_down)
                * a.cols().div_ceil(threads / threads_down * columns);
            let (groups, elements) = (tiles * a.view.count(), threads * columns);
            let grid =
                Grid { groups, scalar, multiply_adds: 2 * elements, elements_moved: 2 * elements };
            let arguments: Arguments =
                &[&(threads_down as i32), &symmetry, &alpha, &Conj(x), &Conj(y), &a];
            plan.launch(device, grid, arguments)
        })
    }

    fn on_host(self) -> Result<()> {
        let a = self.a.view;
        let work = a.work(Outer::HOST_COST);
        host::spread(Outer::NAME, &a, work, &|matrix, piece| {
            // Threads take columns cyclically, since the columns of a triangle differ in length.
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
        let column = Strided::<T>::of_band(&self.a, matrix, rows.clone(), col);
        let image = self.mirror.map(|mirror| (self.y, self.x, mirror == Mirror::Adjoint));
        // SAFETY: the caller vouches for the vectors, which are of one length.
        unsafe {
            for (down, across, flips) in [(self.x, self.y, false)].into_iter().chain(image) {
                let factor = Strided::<T>::of(&across, matrix, col..col + 1, 0).get(0);
                let factor = factor.scaled(alpha).conjugate_if(flips);
                let down = Strided::<T>::of(&down.conjugate_if(flips), matrix, rows.clone(), 0);
                over_strided!(column, down => (0..column.length).for_each(|i| {
                    column.set(i, column.get(i) + down.get(i) * factor)
                }));
            }
            if self.a.diagonal == Diagonal::RealPart {
                column.set(col - rows.start, host::band_entry::<T>(&self.a, matrix, col, col));
            }
        }
    }
}
