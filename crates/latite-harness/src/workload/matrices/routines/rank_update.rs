//! `syrk`, `herk`, `syr2k` and `her2k`, and their twins for vectors.

use super::prelude::*;
use super::product::{self, Terms};

pub const ROUTINES: &[Routine] = &[SYRK, HERK, SYR2K, HER2K, SYR, HER, SYR2, HER2];

/// An update of rank k. With `trans`, it multiplies the inputs' transposes or adjoints.
const SYRK: Routine = Routine {
    name: "syrk",
    shape: Shape::new("N, or A's NxK", |written, options| {
        Shape::RECTANGLE.of(written, options).map(|[n, k, ..]| [n, n, k, 0])
    }),
    options: &["trans=n", "alpha=X", "beta=X", "upper", "shared"],
    small_cases: &["1", "4x0", "33", "131x40", "6x5/9"],
    large_cases: &["1500x200:upper", "32/3000"],
    variations: &[":alpha=-2:beta=0.5:shared", ":upper:trans=t:row-major"],
    call: syrk,
    verdict,
};
const HERK: Routine = Routine {
    name: "herk",
    options: &["trans=n", "alpha=REAL", "beta=REAL", "upper", "shared"],
    variations: &[":alpha=-2:beta=0.5:shared", ":upper:trans=c:row-major"],
    ..SYRK
};
const SYR2K: Routine = Routine {
    name: "syr2k",
    variations: &[":alpha=-2+i:beta=0.5:shared", ":upper:trans=t:row-major"],
    ..SYRK
};
const HER2K: Routine = Routine {
    name: "her2k",
    options: &["trans=n", "alpha=X", "beta=REAL", "upper", "shared"],
    variations: &[":alpha=-2+i:beta=0.5:shared", ":upper:trans=c:row-major"],
    ..SYRK
};
pub const SYR: Routine = Routine {
    name: "syr",
    shape: Shape::SQUARE,
    options: &["alpha=X", "upper", "shared"],
    small_cases: &["0", "1", "33", "131", "6/9"],
    large_cases: &["1500:upper", "32/3000"],
    variations: &[":alpha=-2:shared", ":upper:row-major"],
    ..SYRK
};
pub const HER: Routine =
    Routine { name: "her", options: &["alpha=REAL", "upper", "shared"], ..SYR };
const SYR2: Routine =
    Routine { name: "syr2", variations: &[":alpha=-2+i:shared", ":upper:row-major"], ..SYR };
const HER2: Routine = Routine { name: "her2", ..SYR2 };

/// In BLAS, the name of an update with two inputs has a 2.
pub fn has_two_inputs(problem: &Problem) -> bool {
    problem.routine.name.contains('2')
}

fn syrk(problem: &Problem) -> Call {
    let options @ Options { alpha, beta, transpositions: [of_inputs, _], .. } = problem.options;
    let (triangle, mirror) = (options.triangle(), problem.routine.mirror());
    let op = ops::Syrk { triangle, mirror, has_b: has_two_inputs(problem), alpha, beta };
    let input = Generator::scaled_by(alpha).transposed(of_inputs);
    Call::new(op, &[input, input, UNIFORM])
}

fn verdict(run: &Evidence) -> f64 {
    let (triangle, alpha) = (run.options.triangle(), run.options.alpha);
    let (is_hermitian, new) = (run.routine.mirror() == ops::Mirror::Adjoint, run.after(2));
    if is_hermitian && (0..new.rows).any(|row| new.at(row, row).im != 0.0) {
        return f64::INFINITY;
    }
    let old = run.before(2).mirrored(is_hermitian).triangle(triangle, false);

    // Both terms are one product: α·[A, phase·B] times the mirror of [B, A].
    let last = usize::from(has_two_inputs(run));
    let side_by_side = |first: usize, phase: c64| {
        let (left, right) = (run.before(first), run.before(last - first));
        HostView::new(left.rows, left.cols * (last + 1), move |row, col| {
            col.checked_sub(left.cols)
                .map_or_else(|| left.at(row, col), |col| phase * right.at(row, col))
        })
    };
    let a = side_by_side(
        0,
        if is_hermitian && alpha.im != 0.0 { alpha.conj() / alpha } else { c64::ONE },
    );
    let mirror = if is_hermitian { Transposition::Adjoint } else { Transposition::Transpose };
    let b = side_by_side(last, c64::ONE).transposed(mirror);
    product::ratio(run, Terms { a, b, old, new }, Some(triangle))
}
