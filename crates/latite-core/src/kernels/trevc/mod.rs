//! The eigenvectors of complex Schur forms on a GPU, with a team for each vector.

use super::common::*;
use super::schur::{Doubt, Forms, Record};
use super::team::{Teams, team_text};

const SUBSTITUTION: &str = kernel_file!("trevc.cl");
const UNBALANCING: &str = kernel_file!("gebak.cl");
const REFINEMENT: &str = kernel_file!("refine.cl");

named_enum! {
    pub enum Stage { Substitute = "substitute", Unbalance = "unbalance", Refine = "refine" }
}

tuned_family! {
    pub struct Trevc {
        /// The type of A. The kernels compute in its complex one.
        scalar: ScalarType,
        stage: Stage,
        order: Bucket,
        count: Bucket,
    }
    name = "trevc";
    parameters Parameters {
        /// The threads that share a vector.
        team: usize = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512],
        threads: usize = [1, 4, 16, 32, 64, 128, 256, 512],
    }
    model = |key, device| {
        let wanted = match key.order.size() {
            order @ ..=128 => order.div_ceil(4),
            order => (order / 8).clamp(32, 256),
        };
        Teams::ranked(device, wanted, 128).map(|Teams { team, threads }| Parameters { team, threads })
    };
    rule = |_, point, device| point.teams().check(device);
    text = team_text![
        Doubt::TEXT,
        Record::TEXT,
        Problem::TEXT,
        kernel_file!("substitution.h"),
        kernel_file!("vector.h"),
        SUBSTITUTION,
        UNBALANCING,
        REFINEMENT,
    ];
    source = |key, point, _| {
        let (entry, file) = match key.stage {
            Stage::Substitute => ("find_triangles_vectors", SUBSTITUTION),
            Stage::Unbalance => ("unbalance_vectors", UNBALANCING),
            Stage::Refine => ("refine_vectors", REFINEMENT),
        };
        let headers = &Self::TEXT[..Self::TEXT.len() - 3];
        let defines = point.teams().defines(key.scalar.complex());
        Some(defines.with("IS_REAL", !key.scalar.is_complex()).source(entry, &[headers, &[file]].concat()))
    };
    items { const COMPILE_MS: usize = 400; }
}

impl Parameters {
    fn teams(&self) -> Teams {
        Teams { team: self.team, threads: self.threads }
    }
}

c_struct! {
    struct Problem { count: usize, order: i32, is_left: i32, is_last_resort: i32, has_statuses: i32 }
}

/// The right or the left eigenvectors of a batch.
///
/// Left vectors are the right ones of Aᴴ = (Z·J)·(J·Tᴴ·J)·(Z·J)ᴴ, where J reverses an order. So the
/// kernels know only right vectors, and the left side gives them flipped views.
#[derive(Clone, Copy)]
pub struct Vectors<'a> {
    pub is_left: bool,
    pub a: View<'a>,
    pub values: View<'a>,
    /// The complex forms of the balanced matrices.
    pub forms: &'a Forms<'a>,
    pub x: View<'a>,
}

impl<'a> Vectors<'a> {
    fn triangle(self, t: View<'a>) -> Conj<'a> {
        Conj(if self.is_left { t.adjoint().reversed() } else { t })
    }

    fn columns(self, x: View<'a>) -> Conj<'a> {
        Conj(if self.is_left { x.reverse_cols() } else { x })
    }

    fn values(self, values: View<'a>) -> Conj<'a> {
        Conj(if self.is_left { values.reverse_rows().conjugate_if(true) } else { values })
    }

    fn launch(self, stage: Stage, arguments: Arguments) -> Result<()> {
        let Self { a, .. } = self;
        let [order, _, count] = a.buckets();
        // A refinement takes up to three steps, each of several products.
        let work = a.work(if stage == Stage::Refine { 16 } else { 1 });
        a.device.launch(Trevc { scalar: a.scalar, stage, order, count }, arguments, |point| {
            point.teams().grid(a.scalar.complex(), a.count() * a.rows(), work)
        })
    }

    fn problem(self, is_last_resort: bool, has_statuses: bool) -> Problem {
        let [is_left, is_last_resort, has_statuses] =
            [self.is_left, is_last_resort, has_statuses].map(i32::from);
        Problem {
            count: self.a.count(),
            order: self.a.rows() as i32,
            is_left,
            is_last_resort,
            has_statuses,
        }
    }

    /// Writes the vectors of T into `y`, so that those of the balanced matrix are Z·Y.
    pub fn substitute(self, y: View) -> Result<()> {
        let flipped = |view: View<'a>| if self.is_left { view.reversed() } else { view };
        let y = if self.is_left { y.reversed() } else { y };
        let (t, noise) = (self.triangle(self.forms.t.view()), flipped(self.forms.noise.view()));
        let (problem, values) = (self.problem(false, false), self.values(self.values));
        self.launch(Stage::Substitute, &[&problem, &t, &values, &noise, &Conj(y)])
    }

    /// Launches a stage that takes A, its values and vectors, and what balancing did, and then `more`.
    fn launch_on_a(self, stage: Stage, problem: Problem, more: Arguments) -> Result<()> {
        let Forms { records, exponents, sums, .. } = self.forms;
        let [records, exponents, sums] = &[records, exponents, sums].map(|own| own.view().memory);
        let a = Conj(if self.is_left { self.a.adjoint() } else { self.a });
        let (values, x) = (self.values(self.values), self.columns(self.x));
        let first: Arguments = &[&problem, &a, &values, &x, records, exponents, sums];
        self.launch(stage, &[first, more].concat())
    }

    /// Undoes the balancing and normalises. A matrix with an inaccurate vector is left in doubt.
    pub fn unbalance(self) -> Result<()> {
        self.launch_on_a(Stage::Unbalance, self.problem(false, false), &[])
    }

    /// Refines the vectors of the matrices that are in doubt.
    pub fn refine(self, unscaled: Unscaled<'a>, is_last_resort: bool) -> Result<()> {
        let Unscaled { forms, values, room, statuses } = unscaled;
        let (t, z) = (self.triangle(forms.t.view()), self.columns(forms.z.view()));
        let problem = self.problem(is_last_resort, !statuses.is_empty());
        self.launch_on_a(
            Stage::Refine,
            problem,
            &[&t, &z, &self.values(values), &Conj(room), &statuses],
        )
    }
}

/// The second attempt at the matrices that are in doubt, in which they were not scaled.
#[derive(Clone, Copy)]
pub struct Unscaled<'a> {
    pub forms: &'a Forms<'a>,
    /// As a last resort, these take the place of the first attempt's eigenvalues.
    pub values: View<'a>,
    /// A complex matrix of scratch.
    pub room: View<'a>,
    /// The statuses may be empty, and are then not written.
    pub statuses: View<'a>,
}
