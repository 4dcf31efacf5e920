//! The exponential of small matrices in one launch, and the constants of its method.
//!
//! A is halved until its 1-norm is within the radius of the Taylor polynomial of degree 18. The norms
//! of A², A³ and A⁶ may then show that some halvings were needless, as Al-Mohy and Higham observe.
//! Bader, Blanes and Casas find that polynomial in two more products, from five combinations of the
//! powers. Here the identity is taken out of it:
//!
//! N = B₁·B₂ + B₃, and exp(A) − I ≈ (N + B₄)·N + B₅ + w·N.

use super::EXPONENTIAL;
use crate::kernels::common::*;
use crate::kernels::team::{Teams, team_text};

/// The weights of A, A², A³ and A⁶ in B₁ to B₅.
pub const WEIGHTS: [[f64; 4]; 5] = [
    [-0.10036558103014462, -0.00802924648241157, -0.00089213849804573, 0.0],
    [0.0, -0.09233646193671186, -0.016936493900208172, -1.400867981820361e-5],
    [-0.06764045190713819, 0.06759613017704597, 0.029555257042931552, -1.391802575160607e-5],
    [1.680158138789062, 0.05717798464788655, -0.0069821012248805206, 3.349750170860705e-5],
    [0.24591022090110864, 1.3626670832081904, 0.4989210256916943, -0.0006409274300585366],
];
/// The weight w.
pub const MIDDLE: f64 = -11.148502971774368;
/// The base-2 logarithm of 1.09, up to which the polynomial's backward error is within the roundoff of
/// `f64`. Single precision would allow 3, but loses more there to cancellation than it saves.
pub const LOG_OF_RADIUS: f64 = 0.124;
/// The most halvings that are spared. Small powers may be the result of cancellation, whose errors
/// follow A's own norm.
pub const MAX_SPARED: usize = 5;
/// In single and in double precision, more halvings than these could underflow an element that a chain
/// of large ones makes matter. They are then chosen by the exponents of the powers of |A|, in which nothing
/// cancels, and which no diagonal scaling hides.
pub const MAX_PLAIN_HALVINGS: [usize; 2] = [24, 64];
/// Those are the powers from this one up to twice it. Each term that the derivative's polynomial lacks
/// has such a factor.
pub const FIRST_POWER: usize = 9;
/// In single and in double precision, a direction is not halved under this negative power of two.
pub const DIRECTION_FLOOR: [usize; 2] = [60, 500];

/// A larger matrix would leave a compute unit one work-group, and is better left to the large product.
const MAX_ORDER: usize = 96;
const SLOTS: usize = 5;
/// The products of a typical matrix.
const PRODUCTS: usize = 16;

tuned_family! {
    pub struct Expm { scalar: ScalarType, has_tangent: bool, order: Bucket, count: Bucket }
    name = "expm";
    parameters Parameters {
        /// Whether the family is used.
        enabled: bool = [false, true],
        /// The side of a thread's tile of a product.
        tile: usize = [1, 2, 4] if |point| point.enabled,
        /// The threads that share a matrix.
        team: usize = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512] if |point| point.enabled,
        threads: usize = [1, 4, 16, 32, 64, 128, 256, 512] if |point| point.enabled,
    }
    model = |key, device| {
        let order = key.order.size();
        let tile = if order > 16 { 4 } else if order > 2 { 2 } else { 1 };
        let teams = Teams::ranked(device, order.div_ceil(tile).pow(2).min(256), 64);
        let points = (teams.filter(|_| !device.is_host()))
            .map(move |Teams { team, threads }| Parameters { enabled: true, tile, team, threads });
        Vec::from_iter(points.chain([Parameters::default()]))
    };
    rule = |key, point, device| {
        if !point.enabled {
            return Ok(());
        }
        require(key.order.size() <= MAX_ORDER, "the matrix is too large for one team")?;
        point.teams().check(device)?;
        let bytes = key.local_bytes(point) + point.teams().reduction_bytes(key.scalar, device);
        require(bytes <= device.dynamic_local_bytes, "the matrices must fit in local memory")
    };
    text = team_text![Problem::TEXT, EXPONENTIAL, kernel_file!("expm.cl")];
    source = |key, point, _| point.enabled.then(|| {
        let defines = (point.teams().defines(key.scalar))
            .with("CAPACITY", key.capacity(point))
            .with("TILE", point.tile)
            .with("PARTS", key.parts())
            .with("WORKSPACE", key.workspace(point))
            .with("MAX_SPARED", MAX_SPARED)
            .with("MAX_PLAIN_HALVINGS", MAX_PLAIN_HALVINGS[usize::from(key.scalar.is_double())])
            .with("FIRST_POWER", FIRST_POWER)
            .with("DIRECTION_FLOOR", DIRECTION_FLOOR[usize::from(key.scalar.is_double())]);
        let constants = constants(key.scalar);
        let source = defines.source("exponentiate", &[&[constants.as_str()], Self::TEXT].concat());
        Source { dynamic_local_bytes: key.local_bytes(point), ..source }
    });
    items {
        const COMPILE_MS: usize = 600;

        fn is_portable(point: &Parameters) -> bool {
            !point.enabled
        }
    }
}

/// The defines that are not integers.
fn constants(scalar: ScalarType) -> String {
    let real = |value: f64| format!("{value:e}{}", if scalar.is_double() { "" } else { "f" });
    let weights = WEIGHTS.map(|row| format!("{{{}}}", row.map(real).join(", "))).join(", ");
    let middle = real(MIDDLE);
    format!(
        "#define TAYLOR_WEIGHTS {{{weights}}}\n#define TAYLOR_MIDDLE {middle}\n\
         #define LOG_OF_RADIUS {LOG_OF_RADIUS}f\n"
    )
}

impl Parameters {
    fn teams(&self) -> Teams {
        Teams { team: self.team, threads: self.threads }
    }
}

impl Expm {
    fn capacity(&self, point: &Parameters) -> usize {
        self.order.size().next_multiple_of(point.tile)
    }

    fn parts(&self) -> usize {
        1 + usize::from(self.has_tangent)
    }

    /// The scalars of a team's local memory: its matrices, A's diagonal, and D's integers.
    fn workspace(&self, point: &Parameters) -> usize {
        let order = self.capacity(point);
        (SLOTS * self.parts() * (order | 1) * order + 2 * order) | 1
    }

    fn local_bytes(&self, point: &Parameters) -> usize {
        point.teams().per_group() * self.workspace(point) * self.scalar.size()
    }
}

c_struct! {
    struct Problem { count: usize, order: i32, has_statuses: i32 }
}

/// A batch of exponentials. A result may overwrite an input.
#[derive(Clone, Copy)]
pub struct Exponential<'a> {
    /// A, and the direction of the derivative, which may have no columns.
    pub inputs: [View<'a>; 2],
    /// exp(A), and that derivative.
    pub outputs: [View<'a>; 2],
    /// The statuses may be empty, and are then not written.
    pub statuses: View<'a>,
}

impl Exponential<'_> {
    /// Enqueues the work if this family is the best way to, and says whether it did.
    pub fn offer(self) -> Result<bool> {
        let Self { inputs: [a, direction], outputs: [x, tangent], statuses } = self;
        if a.device.is_host() {
            return Ok(false);
        }
        let step = match a.rows() {
            _ if a.device.info().compiles_slowly => 16,
            ..=4 => 1,
            5..=32 => 4,
            _ => 8,
        };
        let order = Bucket::exact_up_to(a.rows().next_multiple_of(step), MAX_ORDER);
        let key = Expm {
            scalar: a.scalar,
            has_tangent: direction.cols() > 0,
            order,
            count: Bucket::of(a.count()),
        };
        a.device.with_plan::<Expm, _>(key, |plan| {
            if !plan.parameters.enabled {
                return Ok(false);
            }
            let problem = Problem {
                count: a.count(),
                order: a.rows() as i32,
                has_statuses: (!statuses.is_empty()).into(),
            };
            let grid = plan.parameters.teams().grid(
                a.scalar,
                a.count(),
                PRODUCTS * key.parts().pow(2) * order.size().pow(3),
            );
            let [own, direction, x, tangent] = &[a, direction, x, tangent].map(Conj);
            plan.launch(a.device, grid, &[&problem, own, direction, x, tangent, &statuses])?;
            Ok(true)
        })
    }
}
