//! Implicit QR sweeps. Each pair of shifts makes a bulge, which reflectors chase down the subdiagonal.
//!
//! One bulge is chased in place, as in LAPACK's `lahqr`. Many go as a chain, through one window after
//! another, so that most of their work is products of matrices, as in `laqr5`.

use std::array;

use super::Schur;
use super::field::{Field, ULP};
use super::householder::Householder;
use super::matrix::Matrix;
use crate::linalg::common::*;

/// In a real matrix, two real shifts or a conjugate pair.
pub type Shifts = [c64; 2];

/// The columns from one bulge of a chain to the next.
const SPACING: usize = 2;
/// A short chain still takes this many steps in a window, so that its products are worth their cost.
const MIN_STEPS: usize = 16;

struct Bulge<T> {
    shifts: Shifts,
    /// The reflector of the latest step. The row below it has yet to take it, and that delay is what
    /// lets bulges lie two columns apart instead of three.
    latest: Householder<T, 3>,
}

/// The parts of a Schur decomposition that a step updates.
struct Reach {
    /// The unreduced block of T that is being swept.
    active: Range<usize>,
    /// The rows and columns of T that are kept up to date.
    kept: Range<usize>,
    z_rows: Range<usize>,
}

impl<T: Field> Bulge<T> {
    fn new(shifts: Shifts) -> Self {
        Self { shifts, latest: Householder::IDENTITY }
    }

    /// Reflects the rows and columns from `k` on, which clears column k − 1 below its subdiagonal.
    #[inline(always)]
    fn step(&mut self, schur: &mut Schur<T>, k: usize, reach: &Reach) {
        let h = &mut schur.t;
        if k + 2 == reach.active.end {
            let (reflector, beta) = Householder::of([h[(k, k - 1)], h[(k + 1, k - 1)]]);
            h.col_mut(k - 1)[k..k + 2].copy_from_slice(&[beta, T::ZERO]);
            return reflect(schur, reflector, k, reach);
        }
        self.latest = match k == reach.active.start {
            true => self.starting_at(h, k),
            false => self.moving_to(h, k),
        };
        reflect(schur, self.latest, k, reach);
    }

    /// The reflector for the first column of (H − s₁)·(H − s₂), where H is the block from `k` on.
    #[inline(always)]
    fn starting_at(&self, h: &Matrix<T>, k: usize) -> Householder<T, 3> {
        let at = |row, col| h[(k + row, k + col)].to_c64();
        let [first, second] = self.shifts.map(|shift| at(0, 0) - shift);
        // Dividing one factor by this keeps the product in range.
        let scale = (second.l1_norm() + at(1, 0).l1_norm()).max(f64::MIN_POSITIVE);
        let below = at(1, 0) / scale;
        let column = [
            first * (second / scale) + at(0, 1) * below,
            below * (first + (at(1, 1) - self.shifts[1])),
            below * at(2, 1),
        ];
        Householder::of(column.map(T::from_c64)).0
    }

    #[inline(always)]
    fn moving_to(&self, h: &mut Matrix<T>, k: usize) -> Householder<T, 3> {
        let row = self.latest.on_row([T::ZERO, T::ZERO, h[(k + 2, k + 1)]]);
        [h[(k + 2, k)], h[(k + 2, k + 1)]] = [row[1], row[2]];
        let column = [h[(k, k - 1)], h[(k + 1, k - 1)], row[0]];
        let (mut reflector, mut beta) = Householder::of(column);
        if reflector.is_diagonal() {
            // The bulge has collapsed on a tiny subdiagonal. It can start again from its shifts, if
            // what that puts below the subdiagonal is negligible.
            let fresh = self.starting_at(h, k);
            let [head, fill @ ..] = fresh.on_column(column);
            let beside: [f64; 3] = array::from_fn(|n| h[(k - 1 + n, k - 1 + n)].magnitude());
            if fill[0].magnitude() + fill[1].magnitude() <= ULP * beside.iter().sum::<f64>() {
                (reflector, beta) = (fresh, head);
            }
        }
        [h[(k, k - 1)], h[(k + 1, k - 1)]] = [beta, T::ZERO];
        reflector
    }
}

#[inline(always)]
fn reflect<T: Field, const N: usize>(
    schur: &mut Schur<T>,
    reflector: Householder<T, N>,
    k: usize,
    reach: &Reach,
) {
    reflector.apply_left(&mut schur.t, k, k..reach.kept.end);
    reflector.apply_right(&mut schur.t, reach.kept.start..k + N, k);
    reflector.apply_right(&mut schur.z, reach.z_rows.clone(), k);
}

impl<T: Field> Schur<T> {
    /// Chases one bulge through an unreduced block of order 3 or more.
    pub(super) fn sweep(&mut self, active: Range<usize>, shifts: Shifts) {
        let (kept, z_rows) = (self.kept_around(&active), 0..self.z.rows());
        let (steps, reach) = (active.start..active.end - 1, Reach { active, kept, z_rows });
        self.chase(&mut Bulge::new(shifts), steps, reach, 0);
    }

    /// Chases a chain with a bulge for each pair of shifts.
    pub(super) fn chase_chain(&mut self, active: Range<usize>, shifts: &[Shifts]) -> Result<()> {
        let mut bulges = Vec::from_iter(shifts.iter().copied().map(Bulge::new));
        let (length, last) = (SPACING * (bulges.len() - 1), active.end - 1);
        let stride = length.max(MIN_STEPS);
        // The next step of a bulge, when the leading one has gone so far or would have.
        let place = |lead: usize, bulge: usize| {
            lead.saturating_sub(SPACING * bulge).clamp(active.start, last)
        };
        let mut lead = active.start;
        while place(lead, bulges.len() - 1) < last {
            let goal = lead.max(active.start + length) + stride;
            let first = place(lead, bulges.len() - 1).max(active.start + 1) - 1;
            let mut window = self.copy_out(first..active.end.min(goal + 2))?;
            for (number, bulge) in bulges.iter_mut().enumerate() {
                let steps = place(lead, number) - first..place(goal, number) - first;
                // The window's Z starts as the identity, and each bulge fills two more diagonals.
                let (all, z_rows) = (0..window.order(), steps.start..steps.start + 2 * number + 2);
                window.chase(bulge, steps, Reach { active: all.clone(), kept: all, z_rows }, 1);
            }
            self.copy_in(&window, first, &active)?;
            lead = goal;
        }
        Ok(())
    }

    /// Takes a bulge through these steps. Before each, the rows of Z that matter grow by `growth`.
    fn chase(
        &mut self,
        bulge: &mut Bulge<T>,
        steps: Range<usize>,
        mut reach: Reach,
        growth: usize,
    ) {
        simd!({
            for k in steps {
                reach.z_rows.end = (reach.z_rows.end + growth).min(self.z.rows());
                bulge.step(self, k, &reach);
            }
        })
    }
}
