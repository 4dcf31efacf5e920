//! Sylvester equations and square roots of small complex upper triangles.

use crate::base::Status;
use crate::kernels::common::*;
use crate::kernels::team::{Teams, team_text};

/// On `cpu`, one multiply-add takes as long as this many of a large product.
const HOST_COST: usize = 32;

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
        Some(point.teams().defines(key.scalar).source("solve_triangular_sylvester", Self::TEXT))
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
        /// X² = C, where A, B and X are the same triangle. A negative eigenvalue fails, unless it is only
        /// rounding error, and then counts as zero.
        Root,
        /// The Sylvester equation of a block of a root. In both, two zero eigenvalues fail if more than
        /// rounding error couples them.
        BlockOfRoot,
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
    /// For a root, scratch with each matrix's rounding error as a real.
    pub noise: View<'a>,
    /// The status of a matrix that fails is raised, and the others are left alone.
    pub statuses: View<'a>,
}

impl Triangular<'_> {
    pub fn run(self) -> Result<()> {
        let Self { equation, a, b, x, noise, statuses } = self;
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
            &[&problem, &Conj(a), &Conj(b), &Conj(x), &noise.memory, &statuses];
        x.device.launch(key, arguments, |point| point.teams().grid(scalar, x.count(), work))
    }

    /// # Safety
    /// This call alone uses that matrix of X.
    unsafe fn on_host(&self, matrix: usize) {
        let Self { equation, a, b, x, noise, statuses } = self;
        // SAFETY: the caller vouches for X, and nothing writes the others.
        let get = |view, row, col| unsafe { host::entry(view, matrix, row, col) };
        // SAFETY: as above.
        let set = |row, col, value| unsafe { host::set_entry(x, matrix, row, col, value) };
        let (is_root, is_plain) = (*equation == Equation::Root, *equation == Equation::Sylvester);
        let (error, ulp) =
            (if is_plain { 0.0 } else { get(noise, 0, 0).re }, 2.0 * x.scalar.unit_roundoff());
        let mut has_failed = false;
        for col in 0..x.cols() {
            if is_root {
                let value = get(x, col, col);
                let is_negative = value.re < 0.0 && value.im.abs() <= error;
                has_failed |= is_negative && value.re < -error;
                set(col, col, if is_negative { c64::ZERO } else { principal_root(value) });
            }
            let end = if is_root { col } else { x.rows() };
            for row in (0..end).rev() {
                let below = (row + 1..end).map(|k| get(a, row, k) * get(x, k, col));
                let before =
                    (0..if is_root { 0 } else { col }).map(|k| get(x, row, k) * get(b, k, col));
                let sum = get(x, row, col) - below.chain(before).sum::<c64>();
                let [first, second] = [get(a, row, row), get(b, col, col)];
                let size = (first + second).l1_norm();
                let is_singular = size <= ulp * first.l1_norm().max(second.l1_norm());
                has_failed |= is_singular && (is_plain || sum.l1_norm() > error);
                set(
                    row,
                    col,
                    if is_singular {
                        c64::ZERO
                    } else {
                        sum * ((first + second) / size).inv() / size
                    },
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
