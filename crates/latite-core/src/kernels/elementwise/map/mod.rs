//! The routines that work element by element: scaling, `axpy`, swaps, rotations and Hadamard products.

use bytemuck::{Pod, Zeroable};
use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint, require};

use crate::base::{Result, Scalar, ScalarType, c64};
use crate::kernels::host::{self, Element, Line, Storable, over_lines};
use crate::kernels::launch::{Coefficient, Conj, Grid};
use crate::kernels::source::{Defines, ELEMENT, kernel_file};
use crate::kernels::{PACK_BYTES, halving_from, pack_length, require_group_fits};
use crate::plan::Family;
use crate::view::{Layout, View};
use crate::with_any_scalar;

/// On the host, an element takes as long as this many multiply-adds.
const HOST_COST: usize = 8;
/// Threads share a column at multiples of this, so that two seldom write to one cache line.
const HOST_UNIT: usize = 32;

pub struct Map;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        /// Whether every operand can be moved in aligned packs.
        aligned: bool,
        elements: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// The packs of a thread.
        turns: usize = [1, 2, 4, 8],
        threads: usize = [4, 8, 16, 32, 64, 128, 256, 512],
    }
}

impl Family for Map {
    const NAME: &'static str = "map";
    const TEXT: &'static [&'static str] = &[ELEMENT, kernel_file!("map.cl")];
    const REACH: f64 = 4.0;
    type Key = Key;
    type Parameters = Parameters;

    fn check(&Parameters { turns, threads }: &Parameters, _: &Key, device: &Info) -> Constraint {
        require(turns * threads <= 2048, "the packs must fit in registers")?;
        require_group_fits(device, threads, 0)
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        let turns = if key.aligned || !device.is_gpu { 1 } else { 4 };
        halving_from(32).map(|quarter| Parameters { turns, threads: 4 * quarter }).collect()
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        let defines = Defines::new(key.scalar, parameters, parameters.threads);
        Some(defines.with("PACK", pack_length(key.scalar, key.aligned)).source("map", Self::TEXT))
    }
}

/// In the first three, an operand whose coefficient is zero is not read.
#[derive(Clone, Copy)]
pub enum Operation<'a> {
    /// Z = α·X
    Scale(c64),
    /// Z += α·X
    Add(c64),
    /// Z = α·X∘Y + β·Z
    Hadamard(c64, View<'a>, c64),
    /// Z = α·X, in which a NaN survives a zero.
    Multiply(c64),
    Swap,
    /// Each pair (x, z) is multiplied by this matrix, which is given by rows.
    Transform([[c64; 2]; 2]),
}

/// The kernel's `Problem`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Problem {
    extents: [usize; 3],
    fate_of_x: i32,
    reads: [i32; 3],
}

/// In the order of the kernel's constants.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Keep,
    TakeZ,
    Combine,
}

/// An operation in the one form that the kernel has.
#[derive(Clone, Copy)]
pub struct Mapping<'a> {
    /// X, Y and Z. One that is not used is Z again.
    views: [View<'a>; 3],
    reads: [bool; 3],
    /// Z from X, Z from Z, X from X, and X from Z.
    coefficients: [c64; 4],
    fate_of_x: Fate,
}

impl<'a> Mapping<'a> {
    /// X may be the same view as Z, if it is kept.
    pub fn new(operation: Operation<'a>, x: View<'a>, z: View<'a>) -> Self {
        let combination = |alpha: c64, y: Option<View<'a>>, beta: c64| {
            let [has_alpha, has_beta] = [alpha, beta].map(|coefficient| coefficient != c64::ZERO);
            Self {
                views: [x, y.unwrap_or(z), z].map(|view| if has_alpha { view } else { z }),
                reads: [has_alpha, has_alpha && y.is_some(), has_beta],
                coefficients: [alpha, beta, c64::ZERO, c64::ZERO],
                fate_of_x: Fate::Keep,
            }
        };
        let on_both = combination(c64::ONE, None, c64::ONE);
        match operation {
            Operation::Scale(alpha) => combination(alpha, None, c64::ZERO),
            Operation::Add(alpha) => combination(alpha, None, c64::ONE),
            Operation::Hadamard(alpha, y, beta) => combination(alpha, Some(y), beta),
            Operation::Multiply(alpha) => Self {
                reads: [true, false, false],
                coefficients: [alpha, c64::ZERO, c64::ZERO, c64::ZERO],
                ..on_both
            },
            Operation::Swap => Self { fate_of_x: Fate::TakeZ, ..on_both },
            Operation::Transform([[x_from_x, x_from_z], [z_from_x, z_from_z]]) => Self {
                coefficients: [z_from_x, z_from_z, x_from_x, x_from_z],
                fate_of_x: Fate::Combine,
                ..on_both
            },
        }
    }

    pub fn run(self) -> Result<()> {
        let z = self.views[2];
        if z.is_empty() {
            return Ok(());
        }
        let mapping = Self { views: in_long_columns(self.views), ..self };
        if z.device.is_host() { mapping.on_host() } else { mapping.launch() }
    }

    pub fn is_aligned(&self) -> bool {
        in_long_columns(self.views).iter().all(|view| view.has_aligned_columns(PACK_BYTES))
    }

    fn launch(self) -> Result<()> {
        let [x, y, z] = self.views;
        let (device, scalar) = (z.device, z.scalar);
        let aligned = self.is_aligned();
        let key = Key { scalar, aligned, elements: Bucket::of(z.layout.elements()) };
        let problem = Problem {
            extents: [z.rows(), z.cols(), z.count()],
            fate_of_x: self.fate_of_x as i32,
            reads: self.reads.map(i32::from),
        };
        let [a, b, c, d] = &self.coefficients.map(|value| Coefficient::new(value, scalar));
        device.with_plan::<Map, _>(key, |plan| {
            let (pack, each) =
                (pack_length(scalar, aligned), plan.parameters.turns * plan.parameters.threads);
            let groups = (z.rows().div_ceil(pack) * z.cols() * z.count()).div_ceil(each);
            let grid = Grid { groups, scalar, multiply_adds: 0, elements_moved: 4 * pack * each };
            // SAFETY: these are the kernel's parameters, and it stays within the views.
            unsafe {
                plan.launch(device, grid, &[&problem, a, b, c, d, &Conj(x), &Conj(y), &Conj(z)])
            }
        })
    }

    fn on_host(self) -> Result<()> {
        let z = self.views[2];
        let work = (z.rows() * z.cols()).saturating_mul(HOST_COST);
        host::spread(Map::NAME, &z, work, |threads| threads, &|matrix, piece| {
            let (rows, cols) = match z.cols() >= piece.of {
                true => (0..z.rows(), piece.share(z.cols(), 1)),
                false => (piece.share(z.rows(), HOST_UNIT), 0..z.cols()),
            };
            with_any_scalar!(z.scalar, T => for col in cols {
                let lines = self.views.map(|view| Line::<T>::of(&view, matrix, rows.clone(), col));
                // SAFETY: the pieces are disjoint.
                unsafe { self.map_lines(lines) }
            });
        })
    }

    /// # Safety
    /// This call alone uses the lines that it writes.
    unsafe fn map_lines<T: Storable>(&self, [x, y, z]: [Line<T>; 3]) {
        let [z_from_x, z_from_z, x_from_x, x_from_z] = self.coefficients.map(T::Computed::from_c64);
        let (all, zero) = (0..z.length, T::Computed::ZERO);
        // SAFETY: the caller vouches for the lines, which are of one length.
        unsafe {
            match (self.fate_of_x, self.reads) {
                // A copy keeps the bits, even of what a multiplication would flush to zero.
                (Fate::Keep, [true, false, false]) if z_from_x == Scalar::ONE => {
                    over_lines!(x, z => all.for_each(|i| z.set(i, x.get(i))))
                }
                (Fate::Keep, [true, false, false]) => {
                    over_lines!(x, z => all.for_each(|i| z.set(i, x.get(i).scaled(z_from_x))))
                }
                (Fate::Keep, [true, false, true]) => over_lines!(x, z => all.for_each(|i| {
                    z.set(i, x.get(i).scaled(z_from_x) + z.get(i).scaled(z_from_z))
                })),
                (Fate::Keep, [reads_both, ..]) => over_lines!(x, y, z => all.for_each(|i| {
                    let product = if reads_both { x.get(i) * y.get(i) } else { zero };
                    z.update(i, [z_from_x, z_from_z], product)
                })),
                (Fate::TakeZ, _) => over_lines!(x, z => all.for_each(|i| {
                    let old_x = x.get(i);
                    x.set(i, z.get(i));
                    z.set(i, old_x);
                })),
                (Fate::Combine, _) => over_lines!(x, z => all.for_each(|i| {
                    let (old_x, old_z) = (x.get(i), z.get(i));
                    x.set(i, old_x.scaled(x_from_x) + old_z.scaled(x_from_z));
                    z.set(i, old_x.scaled(z_from_x) + old_z.scaled(z_from_z));
                })),
            }
        }
    }
}

/// The same cells, with columns that run forwards through the last view's memory, and are as long
/// as all the views allow.
fn in_long_columns(mut views: [View; 3]) -> [View; 3] {
    let Layout { rows, cols, .. } = views[2].layout;
    if cols > 1 && (rows == 1 || views[2].layout.runs_along_rows()) {
        views = views.map(View::transpose);
    }
    if views[2].layout.row_stride < 0 {
        views = views.map(View::reverse_rows);
    }
    // Each turn joins the columns into one, and makes the matrices the columns.
    for _ in 0..2 {
        let is_one_run = |View { layout, .. }: &View| {
            layout.cols == 1
                || layout.row_stride.checked_mul(layout.rows as isize) == Some(layout.col_stride)
        };
        if !views.iter().all(is_one_run) {
            break;
        }
        for View { layout, .. } in &mut views {
            let col_stride = if layout.count > 1 { layout.batch_stride } else { 0 };
            let (rows, cols) = (layout.rows * layout.cols, layout.count);
            *layout = Layout { rows, cols, count: 1, col_stride, ..*layout };
        }
    }
    views
}
