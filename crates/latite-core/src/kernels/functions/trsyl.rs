//! Sylvester equations and square roots of small complex upper triangles.

use crate::base::Status;
use crate::kernels::common::*;
use crate::kernels::team::{Teams, team_text};

/// On `cpu`, one multiply-add takes as long as this many of a large product.
const HOST_COST: usize = 32;
/// An eigenvalue's rounding error, in ulps of the 2-norm of all of them.
const NOISE_ULPS: usize = 4;

tuned_family! {
    pub struct Trsyl { scalar: ScalarType, order: Bucket, count: Bucket }
    name = "trsyl";
    parameters Parameters {
        /// The threads that share a matrix.
        team: usize = [1, 2, 4, 8, 16, 32, 64],
        threads: usize = [1, 4, 16, 32, 64, 128, 256],
    }
    model = |key, device| {
        let teams = Teams::ranked(device, key.order.size().min(64), 64);
        teams.map(|Teams { team, threads }| Parameters { team, threads })
    };
    rule = |_, point, device| point.teams().check(device);
    text = team_text![Equation::TEXT, Problem::TEXT, kernel_file!("trsyl.cl")];
    source = |key, point, _| {
        let defines = point.teams().defines(key.scalar).with("NOISE_ULPS", NOISE_ULPS);
        Some(defines.source("solve_triangular_sylvester", Self::TEXT))
    };
}

impl Trsyl {
    pub fn of(scalar: ScalarType, order: usize, count: Bucket) -> Self {
        Self { scalar, order: Bucket::of(order.next_power_of_two()), count }
    }
}

impl Parameters {
    fn teams(&self) -> Teams {
        Teams { team: self.team, threads: self.threads }
    }
}

c_enum! {
    pub enum Equation {
        /// A·X + X·B = C. It fails where two eigenvalues have a sum of zero, within an ulp.
        Sylvester,
        /// X² = C, where A, B and X are the same triangle. A negative eigenvalue fails, unless it is
        /// only rounding error, and then counts as zero.
        Root,
        /// The Sylvester equation of a block of a root. In both, what couples an eigenvalue of zero
        /// to a tiny one is dropped if it is rounding error. Between two of zero, more than that fails.
        BlockOfRoot,
        /// The equation of a root's error, which never fails. A tiny eigenvalue's root is off by no
        /// more than the root of its rounding error.
        ErrorOfRoot,
    }
}

c_struct! {
    struct Problem { count: usize, rows: usize, cols: i32, equation: Equation }
}

/// An equation in complex upper triangles.
#[derive(Clone, Copy)]
pub struct Triangular<'a> {
    pub equation: Equation,
    pub a: View<'a>,
    pub b: View<'a>,
    /// C, which is overwritten with X.
    pub x: View<'a>,
    /// For all but the plain equation, scratch with the 2-norm of each matrix's eigenvalues.
    pub sizes: Option<View<'a>>,
    /// The status of a matrix that fails is raised, and the others are left alone.
    pub statuses: View<'a>,
}

impl Triangular<'_> {
    pub fn run(self) -> Result<()> {
        let Self { equation, a, b, x, sizes, statuses } = self;
        let (scalar, work) = (x.scalar, x.work(x.rows() + x.cols()));
        if x.is_empty() {
            return Ok(());
        }
        if x.device.is_host() {
            // SAFETY: each task has a matrix of its own.
            return host::spread_whole(Trsyl::NAME, &x, work * HOST_COST, |matrix| unsafe {
                self.on_host(matrix)
            });
        }
        let key = Trsyl::of(scalar, x.rows().max(x.cols()), Bucket::of(x.count()));
        let problem = Problem { count: x.count(), rows: x.rows(), cols: x.cols() as i32, equation };
        let arguments: Arguments =
            &[&problem, &Conj(a), &Conj(b), &Conj(x), &sizes.unwrap_or(x).memory, &statuses];
        x.device.launch(key, arguments, |point| point.teams().grid(scalar, x.count(), work))
    }

    /// # Safety
    /// This call alone uses that matrix of X.
    unsafe fn on_host(&self, matrix: usize) {
        let Self { equation, a, b, x, sizes, statuses } = self;
        // SAFETY: the caller vouches for X, and nothing writes the others.
        let get = |view, row, col| unsafe { host::entry(view, matrix, row, col) };
        // SAFETY: as above.
        let set = |row, col, value| unsafe { host::set_entry(x, matrix, row, col, value) };
        let (is_root, is_plain) = (*equation == Equation::Root, *equation == Equation::Sylvester);
        let ulp = 2.0 * x.scalar.unit_roundoff();
        let noise =
            sizes.as_ref().map_or(0.0, |sizes| NOISE_ULPS as f64 * ulp * get(sizes, 0, 0).re.abs());
        let mut has_failed = false;
        for col in 0..x.cols() {
            if is_root {
                let value = get(x, col, col);
                let is_negative = value.re < 0.0 && value.im.abs() <= noise.min(-value.re / 2.0);
                has_failed |= is_negative && value.re < -noise;
                set(col, col, if is_negative { c64::ZERO } else { principal_root(value) });
            }
            let end = if is_root { col } else { x.rows() };
            for row in (0..end).rev() {
                let below = (row + 1..end).map(|k| get(a, row, k) * get(x, k, col));
                let before =
                    (0..if is_root { 0 } else { col }).map(|k| get(x, row, k) * get(b, k, col));
                let sum = get(x, row, col) - below.chain(before).sum::<c64>();
                let [first, second] = [get(a, row, row), get(b, col, col)];
                let larger = first.l1_norm().max(second.l1_norm());
                let (is_tiny, is_estimate) =
                    (larger <= noise.sqrt(), *equation == Equation::ErrorOfRoot);
                let pivot =
                    if is_tiny && is_estimate { noise.sqrt().into() } else { first + second };
                let (size, is_noise) = (pivot.l1_norm(), sum.l1_norm() <= noise);
                let is_singular = size <= ulp * larger;
                has_failed |= is_singular && !is_estimate && (is_plain || !is_noise);
                let has_zero = first == c64::ZERO || second == c64::ZERO;
                let is_dropped = is_singular || (is_tiny && is_noise && has_zero && !is_estimate);
                set(
                    row,
                    col,
                    if is_dropped { c64::ZERO } else { sum * (pivot / size).inv() / size },
                );
            }
        }
        if has_failed {
            let status = if is_plain { Status::SharedEigenvalue } else { Status::OutsideDomain };
            let own = host::pointer_to::<i32>(statuses.memory)
                .wrapping_offset(statuses.layout.position(matrix, 0, 0));
            // SAFETY: the status is an integer of the view, which only this matrix's task writes.
            unsafe { own.write(status.code()) };
        }
    }
}

/// The polar form that `c64::sqrt` goes through would cost a small real part its digits.
fn principal_root(z: c64) -> c64 {
    let larger = (z.norm() / 2.0 + z.re.abs() / 2.0).sqrt();
    let smaller = if larger == 0.0 { 0.0 } else { z.im / (2.0 * larger) };
    if z.re >= 0.0 {
        c64::new(larger, smaller)
    } else {
        c64::new(smaller.abs(), larger.copysign(z.im))
    }
}
