//! The iterative solvers, on tridiagonal systems whose residuals the host computes for itself.

mod failures;
mod processes;

use latite::fused::fuse;
use latite::krylov::{Solution, Solver};
use latite::{Device, Scalar, Storage, Vector, c32, c64};

use crate::support::{accelerators, cpu, random_values};

/// A tridiagonal matrix, given by its elements below, on and above the diagonal.
#[derive(Clone, Copy)]
struct Tridiagonal([c64; 3]);

const DEFINITE: Tridiagonal =
    Tridiagonal([c64::new(-0.75, 0.625), c64::new(2.0, 0.0), c64::new(-0.75, -0.625)]);
const LOPSIDED: Tridiagonal =
    Tridiagonal([c64::new(-1.25, 0.125), c64::new(2.25, 0.5), c64::new(-0.5, 0.0)]);
const STORAGES: [Storage; 4] =
    [Storage::Full, Storage::F16, Storage::Bf16, Storage::Scaled { block: 8 }];

impl Tridiagonal {
    fn real(elements: [f64; 3]) -> Self {
        Self(elements.map(c64::from))
    }

    fn operator<T: Scalar>(self) -> impl Fn(&Vector<T>, &mut Vector<T>) -> latite::Result<()> {
        let [below, on, above] = self.0.map(T::from_c64);
        move |x, y| {
            fuse(|pass| {
                _ = pass.write(
                    y,
                    pass.read_at(x, -1) * below + pass.read(x) * on + pass.read_at(x, 1) * above,
                )
            })
        }
    }

    fn residual<T: Scalar>(self, shift: f64, b: &[T], x: &[T]) -> f64 {
        let [below, on, above] = self.0.map(|element| T::from_c64(element).to_c64());
        let size = b.iter().map(|own| own.to_c64().l1_norm()).fold(0.0, f64::max);
        let at = |of: &[T], n: usize| of.get(n).map_or(c64::ZERO, |own| own.to_c64() / size);
        let product = |n: usize| {
            below * at(x, n.wrapping_sub(1)) + (on + shift) * at(x, n) + above * at(x, n + 1)
        };
        let norm =
            |of: &dyn Fn(usize) -> c64| (0..b.len()).map(|n| of(n).norm_sqr()).sum::<f64>().sqrt();
        norm(&|n| at(b, n) - product(n)) / norm(&|n| at(b, n))
    }

    /// Asserts that a solution's residual is within the tolerance, and is the one that it reports.
    #[track_caller]
    fn assert_solved<T: Scalar>(
        self,
        shift: f64,
        b: &Vector<T>,
        solution: &Solution<T>,
        tolerance: f64,
    ) {
        let residual = self.residual(shift, &b.to_vec().unwrap(), &solution.x.to_vec().unwrap());
        assert!(
            solution.residual <= tolerance
                && (residual - solution.residual).abs() < 0.05 * tolerance,
            "{residual:e} for {solution:?}"
        );
    }
}

fn noise<T: Scalar>(device: &Device, length: usize, size: f64) -> Vector<T> {
    let values = random_values::<T>(length, 7);
    Vector::from_fn(device, Storage::Full, length, |n| T::from_c64(values[n] * size)).unwrap()
}

fn zeros_like<T: Scalar>(b: &Vector<T>) -> Vector<T> {
    Vector::zeros(b.device(), Storage::Full, b.len()).unwrap()
}

/// Runs each method, and returns the iterations of CG and of BiCGStab.
fn solve_each_way<'a, T: Scalar, L: Scalar<Wide = T::Wide>>(
    b: &Vector<T>,
    tolerance: f64,
    solver_of: impl Fn(Tridiagonal) -> Solver<'a, T, L>,
) -> [usize; 2] {
    let by_cg = solver_of(DEFINITE).tolerance(tolerance).cg(b, zeros_like(b)).unwrap();
    DEFINITE.assert_solved(0.0, b, &by_cg, tolerance);
    let by_bicgstab = solver_of(LOPSIDED).tolerance(tolerance).bicgstab(b, zeros_like(b)).unwrap();
    LOPSIDED.assert_solved(0.0, b, &by_bicgstab, tolerance);
    let shifts = [0.5, 0.015625, 100.0, 0.5];
    let solutions = solver_of(DEFINITE).tolerance(tolerance).multi_shift_cg(b, &shifts).unwrap();
    assert_eq!(solutions.len(), shifts.len());
    shifts
        .iter()
        .zip(&solutions)
        .for_each(|(&shift, own)| DEFINITE.assert_solved(shift, b, own, tolerance));
    [by_cg.iterations, by_bicgstab.iterations]
}

fn solve_in_each_precision<T: Scalar, L: Scalar<Wide = T::Wide>>() {
    let b = noise::<T>(&cpu(), 1000, 1.0);
    let plain = solve_each_way(&b, 1e-12, |a| Solver::new(a.operator()));
    for storage in STORAGES {
        let mixed = solve_each_way(&b, 1e-12, |a| {
            Solver::<T, L>::mixed(a.operator(), a.operator(), storage)
        });
        assert!(
            mixed[0] < 2 * plain[0] && mixed[1] < 2 * plain[1],
            "{storage:?}: {mixed:?} {plain:?}"
        );
    }
    solve_each_way(&noise::<L>(&cpu(), 1000, 1.0), 1e-5, |a| Solver::new(a.operator()));
}

#[test]
fn every_method_reaches_its_true_residual_in_every_precision() {
    solve_in_each_precision::<f64, f32>();
    solve_in_each_precision::<c64, c32>();
}

#[test]
fn every_method_runs_on_every_device_with_one_wait_for_each_iteration() {
    for device in accelerators() {
        let b = noise::<f32>(&device, 500, 1.0);
        let solver_of =
            |a: Tridiagonal| Solver::<f32, f32>::mixed(a.operator(), a.operator(), Storage::F16);
        solve_each_way(&b, 1e-5, solver_of);

        let waits = || device.queue().waits() as usize;
        let before = waits();
        let solutions = [
            solver_of(DEFINITE).cg(&b, zeros_like(&b)),
            solver_of(LOPSIDED).bicgstab(&b, zeros_like(&b)),
        ];
        // Each also measures b and the guess, and finishes its last copy.
        assert_eq!(
            waits() - before,
            solutions.map(|own| own.unwrap().iterations + 3).iter().sum::<usize>()
        );
    }
}

#[test]
fn the_size_of_b_does_not_matter() {
    let iterations = |size: f64| {
        let solver_of =
            |a: Tridiagonal| Solver::<f64, f32>::mixed(a.operator(), a.operator(), Storage::F16);
        solve_each_way(&noise(&cpu(), 300, size), 1e-12, solver_of)
    };
    assert_eq!([iterations(2f64.powi(-900)), iterations(2f64.powi(900))], [iterations(1.0); 2]);
    solve_each_way(&noise::<f32>(&cpu(), 300, 1e-30), 1e-5, |a| Solver::new(a.operator()));

    for length in [0, 5] {
        let b = noise::<f64>(&cpu(), length, 0.0);
        let zero = Solver::new(DEFINITE.operator()).cg(&b, noise(b.device(), length, 1.0)).unwrap();
        assert_eq!((zero.x.to_vec().unwrap(), zero.residual), (vec![0.0; length], 0.0));
    }
}

#[test]
fn sixteen_bits_serve_an_ill_conditioned_matrix_of_any_usual_size() {
    let b = Vector::from_fn(&cpu(), Storage::Full, 60, |n| f64::from(n == 20)).unwrap();
    for (size, storage) in
        [1e-3, 1.0, 1e4].into_iter().flat_map(|size| STORAGES.map(|own| (size, own)))
    {
        let a = Tridiagonal::real([-0.25, 0.5, -0.25].map(|element| element * size));
        for method in [Solver::cg, Solver::bicgstab] {
            let mut solver = Solver::<f64, f32>::mixed(a.operator(), a.operator(), storage);
            let solution = method(solver.tolerance(1e-10), &b, zeros_like(&b));
            a.assert_solved(
                0.0,
                &b,
                &solution.unwrap_or_else(|own| panic!("{size} {storage:?}: {own:?}")),
                1e-10,
            );
        }
    }
}

#[test]
fn a_guess_a_preconditioner_and_shared_products_each_save_work() {
    let b = noise::<f64>(&cpu(), 400, 1.0);
    // A is diagonal, from 1 to 400, and the preconditioner is roughly its inverse.
    let diagonal = |x: &Vector<f64>, y: &mut Vector<f64>| {
        fuse(|pass| _ = pass.write(y, pass.read(x) * (pass.index() + 1).cast::<f64>()))
    };
    let inverse = |r: &Vector<f64>, z: &mut Vector<f64>| {
        fuse(|pass| _ = pass.write(z, pass.read(r) / (pass.index() + 2).cast::<f64>()))
    };
    for method in [Solver::cg, Solver::bicgstab] {
        let plain = method(&mut Solver::new(diagonal), &b, zeros_like(&b)).unwrap();
        let helped =
            method(Solver::new(diagonal).preconditioner(inverse), &b, zeros_like(&b)).unwrap();
        assert!(3 * helped.iterations < plain.iterations, "{helped:?} {plain:?}");
        let x = helped.x.to_vec().unwrap().into_iter().zip(1..);
        assert!(x.zip(b.to_vec().unwrap()).all(|((x, n), b)| (x * f64::from(n) - b).abs() < 1e-6));
        assert_eq!(method(&mut Solver::new(diagonal), &b, plain.x).unwrap().iterations, 0);
    }
    let shifted = Solver::new(diagonal).multi_shift_cg(&b, &[3.0, 0.0, 0.125, 50.0]).unwrap();
    assert_eq!([0, 2, 3].map(|larger| shifted[larger].iterations), [0; 3]);
}
