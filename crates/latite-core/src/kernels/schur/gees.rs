//! The Schur form with a team for each matrix, and the first and last stages of a large one.

use super::{
    BULGE, Balancing, Doubt, FORM, Forms, Record, TWO_BY_TWO, VALUES, beside, suits_teams,
};
use crate::kernels::common::*;
use crate::kernels::residence;
use crate::kernels::team::{Teams, team_text};
use crate::plan::Plan;

/// No larger matrix is left to one team.
const MAX_ORDER: usize = 512;
/// The multiply-adds of a whole decomposition, over the cube of its order.
const COST: usize = 25;
/// With this many teams on a compute unit, Z is better in local memory than more teams are.
const ENOUGH_TEAMS: usize = 24;
/// The limits on balancing's passes. Most matrices take a few, and a long tridiagonal one hundreds.
const PASSES: [usize; 2] = [8, 1000];

const FILES: [&str; 21] = team_text![
    REFLECTOR,
    Balancing::TEXT,
    Doubt::TEXT,
    Record::TEXT,
    Stage::TEXT,
    Problem::TEXT,
    BULGE,
    FORM,
    TWO_BY_TWO,
    VALUES,
    kernel_file!("balance.h"),
    kernel_file!("hessenberg.h"),
    kernel_file!("iteration.h"),
    kernel_file!("results.h"),
    kernel_file!("gees.cl"),
];

tuned_family! {
    pub struct Gees { scalar: ScalarType, has_z: bool, order: Bucket, count: Bucket }
    name = "gees";
    parameters Parameters {
        /// Whether the family is used. If not, the matrices take multishift sweeps in turn.
        enabled: bool = [false, true],
        /// The threads that share a matrix.
        team: usize = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512] if |point| point.enabled,
        threads: usize = [1, 4, 16, 32, 64, 128, 256, 512] if |point| point.enabled,
        /// How many of H and Z, in that order, are in local memory.
        local_matrices: usize = [0, 1, 2] if |point| point.enabled,
    }
    model = |key, device| key.ranked(device);
    rule = |key, point, device| {
        if !point.enabled {
            return Ok(());
        }
        let (teams, order) = (point.teams(), key.order.size());
        require(order <= MAX_ORDER, "the matrix is too large for one team")?;
        teams.check(device)?;
        require(point.local_matrices <= 1 || key.has_z, "there is no Z")?;
        let bytes = key.local_bytes(point) + teams.reduction_bytes(key.scalar, device);
        require(bytes <= device.dynamic_local_bytes, "the matrices must fit in local memory")?;
        let in_time = teams.grid(key.scalar, 1, COST * order.pow(3)).groups_in_time(device);
        require(in_time >= 1.0, "a work-group could outlast the watchdog")
    };
    text = FILES;
    source = |key, point, _| point.enabled.then(|| {
        let defines = point.teams().defines(key.scalar);
        let source = key.source(defines.with("ITERATES", true), point.local_matrices);
        Source { dynamic_local_bytes: key.local_bytes(point), ..source }
    });
    items {
        const COMPILE_MS: usize = 900;

        fn is_portable(point: &Parameters) -> bool {
            !point.enabled
        }
    }
}

impl Parameters {
    fn teams(&self) -> Teams {
        Teams { team: self.team, threads: self.threads }
    }
}

impl Gees {
    fn of(a: &View, has_z: bool) -> Self {
        // Local memory is sized by the key, so its steps are fine where a matrix may fit.
        let order = match a.rows() {
            ..=16 => Bucket::of(a.rows()),
            order => Bucket::exact_up_to(order.next_multiple_of(8), 192),
        };
        Self { scalar: a.scalar, has_z, order, count: Bucket::of(a.count()) }
    }

    /// The scalars of a team's local memory: the matrices, three columns, and three of integers. An
    /// odd number spreads the teams of a warp over the banks.
    fn workspace(&self, local_matrices: usize) -> usize {
        let order = self.order.size();
        let lists = (3 * order * size_of::<i32>()).div_ceil(self.scalar.size());
        let whole = local_matrices * (order | 1) * order + 3 * order + lists;
        if local_matrices == 0 { 0 } else { whole | 1 }
    }

    fn local_bytes(&self, point: &Parameters) -> usize {
        point.teams().per_group() * self.workspace(point.local_matrices) * self.scalar.size()
    }

    fn source(&self, defines: Defines, local_matrices: usize) -> Source {
        defines
            .with("LOCAL_MATRICES", local_matrices)
            .with("CAPACITY", if local_matrices > 0 { self.order.size() } else { 0 })
            .with("WORKSPACE", self.workspace(local_matrices))
            .source("decompose_schur", &FILES)
    }

    fn ranked(&self, device: &Info) -> Vec<Parameters> {
        let (order, count) = (self.order.size(), self.count.size());
        let per_unit = count.div_ceil(device.compute_units);
        // A step is mostly a serial chain that every member repeats, so a full card wants few members.
        let is_crowded = per_unit * order >= 32 * device.features.simd_width;
        let wanted = if is_crowded && order <= 12 { order.div_ceil(2) } else { order.min(256) };
        let mut points = Vec::new();
        for Teams { team, threads } in Teams::ranked(device, wanted, device.features.simd_width) {
            let [both, one, none] = [2, 1, 0].map(|local_matrices| Parameters {
                enabled: true,
                team,
                threads,
                local_matrices,
            });
            let resident = residence::by_memory(device, self.local_bytes(&both)) * threads / team;
            let has_room = resident >= per_unit.min(ENOUGH_TEAMS);
            // A processor has no local memory, and one kernel then serves every order.
            points.extend((has_room && !device.compiles_slowly).then_some(both));
            points.extend((!device.compiles_slowly).then_some(one));
            points.push(none);
        }
        let suits = suits_teams(device, order, count);
        points.insert(if suits { points.len() } else { 0 }, Parameters::default());
        points
    }
}

tuned_family! {
    pub struct Gebal { scalar: ScalarType, order: Bucket }
    name = "gebal";
    parameters Ends {
        /// The threads that balance a large matrix, and later store its Schur form.
        threads: usize = [1, 4, 16, 32, 64, 128, 256, 512, 1024],
    }
    model = |key, device| {
        let wanted = key.order.size().clamp(32, 1024);
        Teams::ranked(device, wanted, 1).map(|teams| Ends { threads: teams.team })
    };
    rule = |_, point, device| point.teams().check(device);
    text = FILES;
    source = |&Gebal { scalar, order }, point, _| {
        let key = Gees { scalar, has_z: true, order, count: Bucket::of(1) };
        Some(key.source(point.teams().defines(scalar).with("ITERATES", false), 0))
    };
    items { const COMPILE_MS: usize = 500; }
}

impl Ends {
    fn teams(&self) -> Teams {
        Teams { team: self.threads, threads: self.threads }
    }
}

c_enum! {
    /// What a launch does for a large matrix.
    pub enum Stage { Balance, Store }
}

c_struct! {
    struct Problem {
        count: usize,
        order: i32,
        stage: Stage,
        balancing: Balancing,
        max_passes: i32,
        has_z: i32,
        is_for_vectors: i32,
        is_retry: i32,
        has_statuses: i32,
    }
}

/// A batch on its way to its Schur forms.
#[derive(Clone, Copy)]
pub struct Decomposition<'a> {
    pub a: View<'a>,
    pub balancing: Balancing,
    /// Whether T is left with its largest part near 1, and its rounding errors are estimated.
    pub is_for_vectors: bool,
    /// A first attempt. Only the matrices whose vectors it left in doubt are decomposed.
    pub earlier: Option<&'a Forms<'a>>,
    pub forms: &'a Forms<'a>,
    /// The eigenvalues, which are complex.
    pub values: View<'a>,
    /// The statuses may be empty, and are then not written.
    pub statuses: View<'a>,
}

impl Decomposition<'_> {
    fn key(&self) -> Gees {
        Gees::of(&self.a, self.forms.z.view().cols() > 0)
    }

    /// Enqueues all of the work if this family is the best way to, and says whether it did.
    pub fn offer(self) -> Result<bool> {
        let Self { a, .. } = self;
        a.device.with_plan::<Gees, _>(self.key(), |plan| {
            let point = plan.parameters;
            if point.enabled {
                let grid = point.teams().grid(a.scalar, a.count(), COST * a.rows().pow(3));
                self.launch(plan, grid, Stage::Balance)?;
            }
            Ok(point.enabled)
        })
    }

    /// Enqueues what comes before the reduction to Hessenberg form, or after the QR iteration.
    pub fn run(self, stage: Stage) -> Result<()> {
        let Self { a, .. } = self;
        a.device.with_plan::<Gebal, _>(
            Gebal { scalar: a.scalar, order: Bucket::of(a.rows()) },
            |plan| self.launch(plan, Grid::moving(a.count(), a.scalar, a.work(PASSES[0])), stage),
        )
    }

    fn launch<F: Family>(
        self,
        plan: &Plan<F>,
        grid: Grid,
        stage: Stage,
    ) -> latite_device::Result<()> {
        let Self { a, balancing, forms, values, statuses, .. } = self;
        let (t, z, order) = (forms.t.view(), forms.z.view(), a.rows());
        let passes = Grid::moving(1, a.scalar, a.work(2)).groups_in_time(a.device.info()) as usize;
        let problem = Problem {
            count: a.count(),
            order: order as i32,
            stage,
            balancing,
            max_passes: passes.clamp(PASSES[0], PASSES[1]) as i32,
            has_z: (z.cols() > 0).into(),
            is_for_vectors: self.is_for_vectors.into(),
            is_retry: self.earlier.is_some().into(),
            has_statuses: (!statuses.is_empty()).into(),
        };
        let earlier = &self.earlier.unwrap_or(forms).records;
        let [records, earlier, exponents, sums, noise, columns, lists] = &[
            &forms.records,
            earlier,
            &forms.exponents,
            &forms.sums,
            &forms.noise,
            &forms.columns,
            &forms.lists,
        ]
        .map(|scratch| scratch.view().memory);
        let arguments: Arguments = &[
            &problem,
            &Conj(a),
            &t.memory,
            &beside(t, z),
            &Conj(values),
            &statuses,
            records,
            earlier,
            exponents,
            sums,
            noise,
            columns,
            lists,
        ];
        plan.launch(a.device, grid, arguments)
    }
}
