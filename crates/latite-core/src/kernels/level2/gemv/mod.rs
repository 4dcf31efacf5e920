//! The product of a vector with a dense, triangular, symmetric, Hermitian or packed matrix.

mod host;
mod parameters;

use bytemuck::{Pod, Zeroable};
use latite_tune::Bucket;

use super::band;
use crate::base::{Result, c64};
use crate::kernels::PACK_BYTES;
use crate::kernels::elementwise::copy;
use crate::kernels::launch::{Coefficient, Conj, Grid};
use crate::kernels::reduce::sum_parts::{Cuts, Summation};
use crate::view::{Band, Diagonal, Scratch, View};
pub use parameters::Gemv;
use parameters::{Key, Sums};

/// What the triangle that is not stored is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mirror {
    Transpose,
    Adjoint,
}

impl Mirror {
    pub fn new(is_hermitian: bool) -> Self {
        if is_hermitian { Self::Adjoint } else { Self::Transpose }
    }

    /// The other triangle, which stands for the same matrix.
    pub fn of(self, triangle: Band) -> Band {
        triangle.transpose().conjugate_if(self == Self::Adjoint)
    }

    /// The triangle, with its diagonal as the whole matrix has it.
    pub fn settled(self, triangle: Band) -> Band {
        let is_real = self == Self::Adjoint && triangle.diagonal == Diagonal::Stored;
        if is_real { triangle.with_diagonal(Diagonal::RealPart) } else { triangle }
    }
}

/// Y = α·A·X + β·Y, where Y is one column or A is a small triangle.
#[derive(Clone, Copy)]
pub struct Action<'a> {
    pub alpha: c64,
    pub a: Band<'a>,
    pub mirror: Option<Mirror>,
    pub x: View<'a>,
    pub beta: c64,
    pub y: View<'a>,
    /// Whether X is Y.
    pub is_in_place: bool,
}

/// The kernel's `Problem`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Problem {
    span: usize,
    is_final: i32,
    conjugates_mirror: i32,
}

impl<'a> Action<'a> {
    pub fn new(alpha: c64, a: Band<'a>, x: View<'a>, beta: c64, y: View<'a>) -> Self {
        Self { alpha, a, mirror: None, x, beta, y, is_in_place: false }
    }

    /// X = α·A·X
    pub fn in_place(alpha: c64, a: Band<'a>, x: View<'a>) -> Self {
        Self { is_in_place: true, ..Self::new(alpha, a, x, c64::ZERO, x) }
    }

    pub fn run(self) -> Result<()> {
        let Self { alpha, a, beta, y, .. } = self;
        if y.is_empty() {
            return Ok(());
        }
        if alpha == c64::ZERO || a.cols() == 0 {
            return if beta == c64::ONE { Ok(()) } else { copy::run(beta, y, y) };
        }
        let action = self.normalised();
        if y.cols() == 1 && y.device.is_host() {
            host::multiply(action)
        } else if y.cols() > 1 || a.is_narrow() {
            band::multiply(action)
        } else {
            action.launch()
        }
    }

    /// The same with Y unconjugated. Of a mirrored A, the triangle whose columns run along memory.
    fn normalised(self) -> Self {
        let Self { alpha, mut a, mirror, x, beta, y, .. } = self;
        if let Some(mirror) = mirror {
            a = mirror.settled(if a.runs_along_rows() { mirror.of(a) } else { a });
        }
        // An upper triangle that was read backwards can then be read in packs.
        let is_reversed = a.view.layout.row_stride < 0 && a.view.layout.col_stride < 0;
        let (a, x, y) = match is_reversed {
            true => (a.reversed(), x.reverse_rows(), y.reverse_rows()),
            false => (a, x, y),
        };
        let flips = y.is_conjugated;
        let [alpha, beta] = [alpha, beta].map(|value| if flips { value.conj() } else { value });
        let (a, x, y) = (a.conjugate_if(flips), x.conjugate_if(flips), y.unconjugated());
        Self { alpha, a, x, beta, y, ..self }
    }

    /// A or its transpose, whichever has its columns along memory, and the sums that give the product.
    fn by_columns(&self) -> (Band<'a>, Sums) {
        match self.mirror {
            Some(_) => (self.a, Sums::Both),
            None if self.a.runs_along_rows() => (self.a.transpose(), Sums::Cols),
            None => (self.a, Sums::Rows),
        }
    }

    fn launch(self) -> Result<()> {
        let (Self { alpha, x, beta, y, .. }, (a, sums)) = (self, self.by_columns());
        let (device, scalar) = (y.device, y.scalar);
        let key = Key {
            scalar,
            sums,
            aligned: a.bends == [0; 2] && a.view.has_aligned_columns(PACK_BYTES),
            triangular: a.above == 0 || a.below == 0,
            rows: Bucket::of(a.rows()),
            cols: Bucket::of(a.cols()),
            count: Bucket::of(y.count()),
        };
        let coefficients = [alpha, beta].map(|value| Coefficient::new(value, scalar));
        let unfinished = device.with_plan::<Gemv, _>(key, |plan| {
            let height = plan.parameters.height(&key);
            let strips = a.rows().div_ceil(height) * y.count();
            let span = plan.parameters.span(&key, strips, a.cols(), device.info());
            let of_rows = Cuts::new(a.cols(), span, [a.below, a.above]);
            let of_cols = Cuts::new(a.rows(), height, [a.above, a.below]);
            let cuts = [(Sums::Cols, of_rows), (Sums::Rows, of_cols)]
                .map(|(without, cuts)| if sums == without { Cuts::NONE } else { cuts });
            let slots = cuts[0].slots + cuts[1].slots;
            let is_final = slots == 1 && !self.is_in_place;
            let parts = match Scratch::for_sums(
                &y,
                y.count(),
                y.rows(),
                if is_final { 0 } else { slots },
            ) {
                Ok(parts) => parts,
                Err(lack) => return Ok(Err(lack)),
            };

            let conjugates_mirror = (self.mirror == Some(Mirror::Adjoint)).into();
            let problem = Problem { span, is_final: is_final.into(), conjugates_mirror };
            let (groups, cells) = (of_rows.slots * of_cols.slots * y.count(), height * span);
            let grid = Grid { groups, scalar, multiply_adds: 2 * cells, elements_moved: cells };
            let [alpha, beta] = &coefficients;
            // SAFETY: these are the kernel's parameters. It stays within the band, the vectors and
            // each tile's own slots.
            unsafe {
                plan.launch(
                    device,
                    grid,
                    &[&problem, alpha, &a, &Conj(x), beta, &Conj(y), &parts.view().memory],
                )
            }?;
            Ok(Ok((!is_final).then_some((parts, cuts))))
        })??;
        unfinished.map_or(Ok(()), |(parts, cuts)| {
            Summation { alpha, parts: parts.view(), cuts, beta, c: y, triangle: None }.run()
        })
    }
}
