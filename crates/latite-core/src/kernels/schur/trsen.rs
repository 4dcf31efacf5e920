//! Reorders each Schur form of a batch, with a team for each.

use super::{BULGE, FORM, TWO_BY_TWO, VALUES, beside, suits_teams};
use crate::kernels::common::*;
use crate::kernels::team::{Teams, team_text};

/// The multiply-adds of the longest reordering, over the cube of the order.
const COST: usize = 4;

tuned_family! {
    pub struct Trsen { scalar: ScalarType, order: Bucket, count: Bucket }
    name = "trsen";
    parameters Parameters {
        /// Whether the family is used. If not, the matrices are reordered in turn, by windows.
        enabled: bool = [false, true],
        /// The threads that share a matrix.
        team: usize = [1, 2, 4, 8, 16, 32, 64, 128, 256] if |point| point.enabled,
        threads: usize = [1, 4, 16, 32, 64, 128, 256] if |point| point.enabled,
    }
    model = |key, device| {
        let (order, count) = (key.order.size(), key.count.size());
        let suits = suits_teams(device, order, count);
        let teams = Teams::ranked(device, order.min(128), 64).filter(move |_| suits);
        let points = teams.map(|Teams { team, threads }| Parameters { enabled: true, team, threads });
        points.chain([Parameters::default()])
    };
    rule = |key, point, device| {
        if !point.enabled {
            return Ok(());
        }
        point.teams().check(device)?;
        let work = key.order.size().saturating_pow(3).saturating_mul(COST);
        let grid = point.teams().grid(key.scalar, 1, work);
        require(grid.groups_in_time(device) >= 1.0, "a work-group could outlast the watchdog")
    };
    text = team_text![
        REFLECTOR, Region::TEXT, Reordering::TEXT, BULGE, FORM, TWO_BY_TWO, VALUES,
        kernel_file!("trsen.cl"),
    ];
    source = |key, point, _| point.enabled.then(|| {
        let defines = point.teams().defines(key.scalar).with("LOCAL_MATRICES", 0usize);
        defines.with("CAPACITY", 0usize).source("reorder_schur", Self::TEXT)
    });
    items {
        const COMPILE_MS: usize = 700;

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

c_enum! {
    /// A part of the complex plane, whose eigenvalues a Schur form is to start with.
    pub enum Region {
        /// A negative real part: the stable values in continuous time.
        LeftHalfPlane,
        /// A real part that is zero or positive.
        RightHalfPlane,
        /// A modulus of at most 1.
        InsideUnitCircle,
        /// A modulus over 1.
        OutsideUnitCircle,
    }
}

impl Region {
    /// Every region, in the order of their numbers in the C and Python interfaces.
    pub const ALL: [Self; 4] = [
        Self::LeftHalfPlane,
        Self::RightHalfPlane,
        Self::InsideUnitCircle,
        Self::OutsideUnitCircle,
    ];

    /// The region that has this place in [`Self::ALL`], counted from 1.
    pub fn of_number(number: usize) -> Option<Self> {
        Self::ALL.get(number.checked_sub(1)?).copied()
    }

    /// Whether the region holds this value.
    pub fn contains(self, value: c64) -> bool {
        match self {
            Self::LeftHalfPlane => value.re < 0.0,
            Self::RightHalfPlane => value.re >= 0.0,
            Self::InsideUnitCircle => value.norm() <= 1.0,
            Self::OutsideUnitCircle => value.norm() > 1.0,
        }
    }
}

c_struct! {
    struct Reordering { count: usize, order: usize, region: Region, has_marks: i32 }
}

/// The eigenvalues that are to come first. A real form's conjugate pair is selected if either is.
#[derive(Clone, Copy)]
pub enum Selection<'a> {
    In(Region),
    /// A column of integers for each matrix, which are not zero at those values.
    Marked(View<'a>),
}

/// Schur forms that are reordered in place. T and Z are scratch of one layout.
#[derive(Clone, Copy)]
pub struct Reorder<'a> {
    pub form: [View<'a>; 2],
    pub selection: Selection<'a>,
    /// The eigenvalues in their new order.
    pub values: View<'a>,
    /// How many are selected.
    pub counts: View<'a>,
    /// A matrix whose status is not 0 is left as it is.
    pub statuses: View<'a>,
}

impl Reorder<'_> {
    /// Enqueues the work if this family is the best way to, and says whether it did.
    pub fn offer(self) -> Result<bool> {
        let Self { form: [t, z], selection, values, counts, statuses } = self;
        let (scalar, [order, _, count]) = (t.scalar, t.buckets());
        t.device.with_plan::<Trsen, _>(Trsen { scalar, order, count }, |plan| {
            if !plan.parameters.enabled {
                return Ok(false);
            }
            let (region, marks) = match selection {
                Selection::In(region) => (region, None),
                Selection::Marked(marks) => (Region::LeftHalfPlane, Some(marks)),
            };
            let has_marks = marks.is_some().into();
            let problem = Reordering { count: t.count(), order: t.rows(), region, has_marks };
            let marks = marks.unwrap_or(counts);
            let arguments: Arguments =
                &[&problem, &t.memory, &beside(t, z), &marks, &Conj(values), &counts, &statuses];
            let grid = plan.parameters.teams().grid(scalar, t.count(), t.work(COST * t.rows()));
            plan.launch(t.device, grid, arguments)?;
            Ok(true)
        })
    }
}
