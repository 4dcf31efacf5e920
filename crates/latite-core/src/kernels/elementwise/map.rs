//! The routines that work element by element: scaling, `axpy`, swaps, rotations and Hadamard products.

use crate::kernels::common::*;

/// Threads share a column at multiples of this, so that two seldom write to one cache line.
const HOST_UNIT: usize = 32;

kernel_family! {
    pub struct Map {
        scalar: ScalarType,
        /// Whether every operand can be moved in aligned packs.
        aligned: bool,
        elements: Bucket,
    }
    name = "map";
    parameters {
        /// The packs that a thread loads at once.
        unroll = [1, 2, 4, 8],
        threads = [4, 8, 16, 32, 64, 128, 256, 512],
    }
    model = |key, device| halving_from(128).map(|threads| {
        Parameters { unroll: if key.aligned || !device.is_gpu { 1 } else { 4 }, threads }
    });
    entry = "map";
    text = [ELEMENT, Fate::TEXT, Problem::TEXT, kernel_file!("map.cl")];
    defines = |key, point| { PACKS: point.unroll, PACK: pack_length(key.scalar, key.aligned) };
    rule = |_, point| require(point.unroll * point.threads <= 2048, "the packs must fit in registers");
    host_cost = 8;
}

/// What is done to X and Z. In the first three cases, an operand whose coefficient is zero is not read.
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

c_struct! {
    struct Problem { rows: usize, cols: usize, count: usize, fate_of_x: Fate, reads_x: i32, reads_y: i32, reads_z: i32 }
}

c_enum! {
    /// What becomes of X. In each case Z = z_from_x·X [∘ Y] [+ z_from_z·Z].
    enum Fate { Keep, TakeZ, Combine }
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
        let key = Map { scalar, aligned, elements: Bucket::of(z.layout.elements()) };
        let ([rows, cols], count, [reads_x, reads_y, reads_z]) =
            (z.shape(), z.count(), self.reads.map(i32::from));
        let problem =
            Problem { rows, cols, count, fate_of_x: self.fate_of_x, reads_x, reads_y, reads_z };
        let [a, b, c, d] = &self.coefficients.map(|value| Coefficient::new(value, scalar));
        device.launch(key, &[&problem, a, b, c, d, &Conj(x), &Conj(y), &Conj(z)], |point| {
            let (pack, each) = (pack_length(scalar, aligned), point.unroll * point.threads);
            let groups = (rows.div_ceil(pack) * cols * count).div_ceil(each);
            Grid::moving(groups, scalar, 4 * pack * each)
        })
    }

    fn on_host(self) -> Result<()> {
        let z = self.views[2];
        let work = z.work(Map::HOST_COST);
        host::spread(Map::NAME, &z, work, &|matrix, piece| {
            let (rows, cols) = match z.cols() >= piece.of {
                true => (0..z.rows(), piece.share(z.cols(), 1)),
                false => (piece.share(z.rows(), HOST_UNIT), 0..z.cols()),
            };
            with_any_scalar!(z.scalar, T => for col in cols {
                let columns = self.views.map(|view| Strided::<T>::of(&view, matrix, rows.clone(), col));
                // SAFETY: the pieces are disjoint.
                unsafe { self.map_columns(columns) }
            });
        })
    }

    /// # Safety
    /// This call alone uses the columns that it writes.
    unsafe fn map_columns<T: Storable>(&self, [x, y, z]: [Strided<T>; 3]) {
        let [z_from_x, z_from_z, x_from_x, x_from_z] = self.coefficients.map(T::Computed::from_c64);
        let (all, zero) = (0..z.length, T::Computed::ZERO);
        // SAFETY: the caller vouches for the columns, which are of one length.
        unsafe {
            match (self.fate_of_x, self.reads) {
                // A copy keeps the bits, even of what a multiplication would flush to zero.
                (Fate::Keep, [true, false, false]) if z_from_x == Scalar::ONE => {
                    over_strided!(x, z => all.for_each(|i| z.set(i, x.get(i))))
                }
                (Fate::Keep, [true, false, false]) => {
                    over_strided!(x, z => all.for_each(|i| z.set(i, x.get(i).scaled(z_from_x))))
                }
                (Fate::Keep, [true, false, true]) => over_strided!(x, z => all.for_each(|i| {
                    z.set(i, x.get(i).scaled(z_from_x) + z.get(i).scaled(z_from_z))
                })),
                (Fate::Keep, [reads_both, ..]) => over_strided!(x, y, z => all.for_each(|i| {
                    let product = if reads_both { x.get(i) * y.get(i) } else { zero };
                    z.update(i, [z_from_x, z_from_z], product)
                })),
                (Fate::TakeZ, _) => over_strided!(x, z => all.for_each(|i| {
                    let old_x = x.get(i);
                    x.set(i, z.get(i));
                    z.set(i, old_x);
                })),
                (Fate::Combine, _) => over_strided!(x, z => all.for_each(|i| {
                    let (old_x, old_z) = (x.get(i), z.get(i));
                    x.set(i, old_x.scaled(x_from_x) + old_z.scaled(x_from_z));
                    z.set(i, old_x.scaled(z_from_x) + old_z.scaled(z_from_z));
                })),
            }
        }
    }
}

/// Views of the same elements, with columns that run forwards through the last view's memory, and are as long
/// as all the views allow.
fn in_long_columns(mut views: [View; 3]) -> [View; 3] {
    let Layout { rows, cols, .. } = views[2].layout;
    if cols > 1 && (rows == 1 || views[2].layout.runs_along_rows()) {
        views = views.map(View::transpose);
    }
    if views[2].layout.row_stride < 0 {
        views = views.map(View::reverse_rows);
    }
    // Each iteration joins the columns into one, and makes the matrices the columns.
    for _ in 0..2 {
        let is_one_run = |View { layout, .. }: &View| {
            layout.cols == 1
                || layout.row_stride.checked_mul(layout.rows as isize) == Some(layout.col_stride)
        };
        if !views.iter().all(|view| view.pages.is_none() && is_one_run(view)) {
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
