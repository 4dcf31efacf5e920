//! The routines on banded and packed matrices. Each is judged as its dense twin is.

use super::product::Product;
use super::rank_update::RankUpdate;
use super::structured::Mirrored;
use super::triangular::Action;
use super::{About, Evidence, Findings, Routine};
use crate::base::{Result, ScalarType};
use crate::kernels::level2::gemv::{self, Mirror};
use crate::linalg::blas;
use crate::view::{Band, Diagonal, View};
use crate::workload::matrices::spec::{Packing, Spec};
use crate::workload::matrices::{Options, Problem, Transposition};

/// The diagonals on each side, unless an option says otherwise.
const DEFAULT_DIAGONALS: usize = 8;

const GBMV: About = About {
    name: "gbmv",
    shapes: "N, or the stored A's MxN",
    options: &["trans", "alpha", "beta", "shared", "kl", "ku"],
    inputs: 1,
    small_cases: &[
        "1",
        "0x3",
        "3x0",
        "33:kl=0:ku=0",
        "130x17:kl=2",
        "40x150:ku=70:kl=1",
        "260:kl=50",
        "600x30:kl=3",
        "20x25/9:kl=1:ku=2",
    ],
    large_cases: &["300001:kl=1:ku=1", "5000x4000:kl=300:ku=100"],
    variations: &[":alpha=0.5-i:beta=2:shared", ":trans=c:step=-2", ":trans=t:row-major"],
};
const SBMV: About = About {
    name: "sbmv",
    shapes: "N",
    options: &["alpha", "beta", "lower", "upper", "shared", "k"],
    small_cases: &["0", "1", "33:k=0", "9:k=20", "130:k=1", "260:k=70", "20/9:k=3"],
    large_cases: &["300001:k=1", "5000:k=300"],
    variations: &[":upper:alpha=0.5+i:beta=2-i", ":step=-2:shared:row-major"],
    ..GBMV
};
const HBMV: About = About { name: "hbmv", ..SBMV };
const TBMV: About = About {
    name: "tbmv",
    options: &["trans", "lower", "upper", "unit", "shared", "k"],
    variations: &["", ":upper:unit:shared", ":trans=c:step=-2", ":upper:trans=t:row-major"],
    ..SBMV
};
const TBSV: About = About { name: "tbsv", ..TBMV };
const SPMV: About = About {
    name: "spmv",
    options: &["alpha", "beta", "lower", "upper", "shared"],
    small_cases: &["0", "1", "33", "130", "7/9"],
    large_cases: &["3001"],
    ..SBMV
};
const HPMV: About = About { name: "hpmv", ..SPMV };
const TPMV: About = About {
    name: "tpmv",
    options: &["trans", "lower", "upper", "unit", "shared"],
    variations: TBMV.variations,
    ..SPMV
};
const TPSV: About = About { name: "tpsv", ..TPMV };
const SPR: About = About {
    name: "spr",
    options: &["alpha", "lower", "upper", "shared"],
    variations: &[":alpha=-2:shared", ":upper:step=-2"],
    ..SPMV
};
const HPR: About = About { name: "hpr", ..SPR };
const SPR2: About =
    About { name: "spr2", variations: &[":alpha=-2+i:shared", ":upper:step=-2"], ..SPR };
const HPR2: About = About { name: "hpr2", ..SPR2 };

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Banded,
    Packed,
}

pub enum Compact {
    General,
    Mirrored(Storage, Mirrored),
    Triangular(Storage, Action),
    Update(RankUpdate),
}

impl Compact {
    fn dense_twin(&self) -> &dyn Routine {
        match self {
            Self::General => &Product::WithVector,
            Self::Mirrored(_, twin) => twin,
            Self::Triangular(_, twin) => twin,
            Self::Update(twin) => twin,
        }
    }

    fn packing(&self, options: &Options) -> Packing {
        let [below, above] = options.diagonals.map(|count| count.unwrap_or(DEFAULT_DIAGONALS));
        match self {
            Self::General => Packing::Banded { below, above },
            Self::Mirrored(Storage::Banded, _) | Self::Triangular(Storage::Banded, _) => {
                let [below, above] = if options.is_upper { [0, above] } else { [below, 0] };
                Packing::Banded { below, above }
            }
            _ => Packing::Packed,
        }
    }

    /// The place of the matrix among the operands.
    fn place(&self) -> usize {
        if let Self::Update(twin) = self { twin.inputs } else { 0 }
    }
}

impl Routine for Compact {
    fn about(&self) -> &'static About {
        let pick = |table: [[&'static About; 2]; 2], first: usize, second: bool| {
            table[first][usize::from(second)]
        };
        match self {
            Self::General => &GBMV,
            Self::Mirrored(storage, twin) => {
                pick([[&SBMV, &HBMV], [&SPMV, &HPMV]], *storage as usize, twin.is_hermitian)
            }
            Self::Triangular(storage, twin) => {
                pick([[&TBMV, &TBSV], [&TPMV, &TPSV]], *storage as usize, twin.solves)
            }
            Self::Update(twin) => {
                pick([[&SPR, &HPR], [&SPR2, &HPR2]], twin.inputs - 1, twin.is_hermitian)
            }
        }
    }

    fn shape(&self, extents: &[usize], options: &Options) -> Option<[usize; 3]> {
        self.dense_twin().shape(extents, options)
    }

    fn coefficient_types(&self, scalar: ScalarType) -> [ScalarType; 2] {
        self.dense_twin().coefficient_types(scalar)
    }

    fn always_adds(&self) -> bool {
        self.dense_twin().always_adds()
    }

    fn is_linear(&self) -> bool {
        self.packing(&Options::default()) != Packing::Packed
    }

    fn operands(&self, problem: &Problem) -> Vec<Spec> {
        let mut specs = self.dense_twin().operands(problem);
        specs[self.place()].packing = self.packing(&problem.options);
        specs
    }

    fn multiply_adds(&self, problem: &Problem) -> f64 {
        let cells = self.operands(problem)[self.place()].cells();
        match self {
            Self::General | Self::Triangular(..) => cells,
            Self::Mirrored(..) => 2.0 * cells,
            Self::Update(twin) => twin.inputs as f64 * cells,
        }
    }

    fn run(&self, problem: &Problem, operands: &[View], _: &mut Findings) -> Result<()> {
        let options @ Options { alpha, beta, .. } = problem.options;
        let (name, storage) = (self.about().name, operands[self.place()]);
        let [m, _, k] = problem.shape;
        let a = match self.packing(&options) {
            Packing::Banded { above, .. } => {
                Band::in_band_storage(storage, options.transpositions[0].stored(m, k).0, above)
            }
            _ => Band::in_packed_storage(storage, m, options.triangle()),
        };
        let a = if options.has_unit_diagonal { a.with_diagonal(Diagonal::One) } else { a };
        let a = match options.transpositions[0] {
            Transposition::None => a,
            other => Mirror::new(other == Transposition::Adjoint).of(a),
        };
        let multiply = |mirror| {
            let action = gemv::Action::new(alpha, a, operands[1], beta, operands[2]);
            blas::multiply_band(name, gemv::Action { mirror, ..action })
        };
        match self {
            Self::General => multiply(None),
            Self::Mirrored(_, twin) => multiply(Some(Mirror::new(twin.is_hermitian))),
            Self::Triangular(_, twin) => blas::act_in_place(name, twin.solves, a, operands[1]),
            Self::Update(twin) => {
                let y = (twin.inputs == 2).then(|| operands[1]);
                blas::update_band(name, Mirror::new(twin.is_hermitian), alpha, operands[0], y, a)
            }
        }
    }

    fn ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        self.dense_twin().ratio(problem, evidence, matrix)
    }
}
