//! The exponential and its Fréchet derivative, by scaling and squaring. `kernels/functions/expm.rs` has
//! the method. A matrix that is too large for that kernel takes each step as launches of its own, and
//! the host reads the norms that choose its scaling.

use super::{enqueue_one_norms, one_norms};
use crate::kernels::functions::combine::combine;
use crate::kernels::functions::conclude::Causes;
use crate::kernels::functions::expm::{
    DIRECTION_FLOOR, Exponential, FIRST_POWER, LOG_OF_RADIUS, MAX_PLAIN_HALVINGS, MAX_SPARED,
    MIDDLE, WEIGHTS,
};
use crate::kernels::functions::squaring::{Schedule, Squarings};
use crate::kernels::transfer::download_vec;
use crate::linalg::blas::{Norm, enqueue_norms, norms};
use crate::linalg::common::*;
use crate::view::{Band, Part};

/// The most halvings in one pass, whose factor is a normal number in any type.
const MAX_HALVINGS: i32 = 100;
/// The powers of A that the polynomial combines.
const POWERS: [i32; 4] = [1, 2, 3, 6];
/// A batch is taken in chunks of about this many elements, on `cpu` and on a GPU.
const CHUNK_ELEMENTS: [usize; 2] = [1 << 16, 1 << 24];

pub fn exponential(task: Exponential) -> Result<()> {
    let a = task.inputs[0];
    if a.is_empty() {
        return Scales::of(a, false)?.write_statuses(task.statuses);
    }
    if task.offer()? {
        return Ok(());
    }
    let info = a.device.info();
    let size = match info.is_host() {
        true => (CHUNK_ELEMENTS[0] / a.work(1)).max(1) * info.compute_units,
        false => (CHUNK_ELEMENTS[1].min(info.largest_allocation as usize / 32) / a.work(1)).max(1),
    };
    pieces(0..a.count(), size).try_for_each(|chunk| {
        let [inputs, outputs] =
            [task.inputs, task.outputs].map(|pair| pair.map(|own| own.matrices(chunk.clone())));
        by_steps(Exponential { inputs, outputs, statuses: task.statuses.matrices(chunk) })
    })
}

/// Five matrices of scratch and, for a derivative, five for their tangents.
struct Slots<'a>(Vec<[View<'a>; 5]>);

impl Slots<'_> {
    /// C = A·B + β·C, by the slots' numbers.
    fn multiply(&self, [a, b, c]: [usize; 3], beta: f64) -> Result<()> {
        let product =
            |a, b, c, beta: f64| Product { beta: beta.into(), ..Product::assigning(a, b, c) }.run();
        let values = self.0[0];
        if let Some(tangents) = self.0.get(1) {
            product(tangents[a], values[b], tangents[c], beta)?;
            product(values[a], tangents[b], tangents[c], 1.0)?;
        }
        product(values[a], values[b], values[c], beta)
    }

    /// Combines the slots from `first` on, as [`combine`] does.
    fn combine(
        &self,
        first: usize,
        inputs: usize,
        outputs: Range<usize>,
        weights: &[f64],
    ) -> Result<()> {
        self.0.iter().try_for_each(|part| combine(&part[first..], inputs, outputs.clone(), weights))
    }
}

fn by_steps(Exponential { inputs, outputs, statuses }: Exponential) -> Result<()> {
    let (a, parts) = (inputs[0], 1 + usize::from(inputs[1].cols() > 0));
    let room = (0..5 * parts).map(|_| Scratch::for_copy_of(&a)).collect::<Result<Vec<_>>>()?;
    let slots =
        Slots(room.chunks(5).map(|part| std::array::from_fn(|slot| part[slot].view())).collect());
    let causes = Causes::new(&a, parts)?;
    for (input, slots) in inputs.iter().zip(&slots.0) {
        copy::plain(*input, slots[0])?;
    }
    if parts > 1 {
        causes.require_finite(1, inputs[1])?;
    }

    let (mut schedules, halved) = schedule(slots.0[0][0], &causes)?;
    let halvings = host_collect(schedules.iter().map(|own| own.squarings))?;
    halve(slots.0[0][0], &halvings)?;
    let deferred = slots.0.get(1).map(|own| halve_direction(own[0], &halvings)).transpose()?;
    [[0, 0, 1], [0, 1, 2], [2, 2, 3]]
        .into_iter()
        .try_for_each(|power| slots.multiply(power, 0.0))?;
    let mut weights = host_with_capacity(schedules.len() * 5 * 5)?;
    for (schedule, spared) in schedules.iter_mut().zip(spare_halvings(slots.0[0], &halved)?) {
        let spared = spared.min(schedule.squarings);
        schedule.squarings -= spared;
        for row in WEIGHTS {
            weights.extend(
                row.iter().zip(POWERS).map(|(weight, power)| weight * 2f64.powi(power * spared)),
            );
            weights.push(0.0);
        }
    }
    // N = B₁·B₂ + B₃, and E = (N + B₄)·N + B₅ + w·N.
    slots.combine(0, 4, 0..5, &weights)?;
    slots.multiply([0, 1, 2], 1.0)?;
    slots.combine(2, 3, 1..3, &[1.0, 1.0, 0.0, 0.0, MIDDLE, 0.0, 1.0, 0.0])?;
    slots.multiply([3, 2, 4], 1.0)?;

    let squarings = Squarings::new(a, &schedules)?;
    for step in 0..=schedules.iter().map(|own| own.squarings).max().unwrap_or(0) {
        if step > 0 {
            slots.multiply([4, 4, 0], 0.0)?;
        }
        for (part, own) in slots.0.iter().enumerate().filter(|(part, _)| step > 0 || *part == 0) {
            squarings.end(step, [own[0], own[4]], part > 0)?;
        }
    }
    let Some(deferred) = deferred else {
        return causes.conclude(slots.0[0][4], outputs[0], statuses);
    };
    halve(slots.0[1][4], &deferred)?;
    let of_tangent = Causes::new(&a, 1)?;
    causes.conclude(slots.0[0][4], outputs[0], of_tangent.of_step(0))?;
    of_tangent.conclude(slots.0[1][4], outputs[1], statuses)
}

/// Says how often each matrix must be halved for the polynomial, and gives the logarithm of its norm
/// after that. One that is not finite fails the first of the causes.
fn schedule(a: View, causes: &Causes) -> Result<(Vec<Schedule>, Vec<f64>)> {
    // The norm of a triangle's other side is zero.
    let sides = [a, a.transpose()].map(|own| own.row_range(1..own.rows()));
    let [below, above] =
        sides.map(|side| enqueue_norms(Norm::Max, Band::of_part(side, Part::LOWER), None));
    let (sizes, below, above) = (enqueue_one_norms(a)?()?, below?()?, above?()?);
    let schedule = |(norm, (below, above)): (f64, (f64, f64))| Schedule {
        // A norm may overflow though no element does.
        squarings: (norm.log2() - LOG_OF_RADIUS).ceil().clamp(0.0, f64::from(f64::MAX_EXP + 32))
            as i32,
        is_triangular: (below == 0.0 || above == 0.0).into(),
    };
    let mut schedules =
        host_collect(sizes.iter().copied().zip(below.into_iter().zip(above)).map(schedule))?;
    if a.device.queue().is_dry() || sizes.iter().any(|size| !size.is_finite()) {
        causes.require_finite(0, a)?;
        let codes = download_vec::<i32>(causes.of_step(0))?;
        schedules
            .iter_mut()
            .zip(codes)
            .filter(|(_, code)| *code != 0)
            .for_each(|(own, _)| own.squarings = 0);
    }
    let most = MAX_PLAIN_HALVINGS[usize::from(a.scalar.is_double())] as i32;
    for (matrix, own) in schedules.iter_mut().enumerate().filter(|(_, own)| own.squarings > most) {
        let growth = log_of_growth(&a.matrix(matrix).to_c64()?, a.rows())?;
        own.squarings = own.squarings.min((growth - LOG_OF_RADIUS).ceil().max(0.0) as i32);
    }
    let halved = host_collect(
        sizes.iter().zip(&schedules).map(|(size, own)| size.log2() - f64::from(own.squarings)),
    )?;
    Ok((schedules, halved))
}

/// Bounds the growth of the powers of |A|, as a base-2 logarithm, by the largest product along any path.
fn log_of_growth(elements: &[c64], order: usize) -> Result<f64> {
    let sizes = host_collect(elements.iter().map(|own| own.re.abs().max(own.im.abs()).log2()))?;
    let (mut paths, mut growth) = (host_zeros::<f64>(order)?, f64::NEG_INFINITY);
    for power in 1..2 * FIRST_POWER {
        let longer = |column: &[f64]| {
            column
                .iter()
                .zip(&paths)
                .map(|(size, path)| size + path)
                .fold(f64::NEG_INFINITY, f64::max)
        };
        paths = host_collect(sizes.chunks(order).map(longer))?;
        if power >= FIRST_POWER {
            growth = paths.iter().fold(growth, |most, path| most.max(path / power as f64));
        }
    }
    Ok(growth + 2.0 + (order as f64).log2())
}

fn halve(a: View, halvings: &[i32]) -> Result<()> {
    (0..halvings.iter().copied().max().unwrap_or(0)).step_by(MAX_HALVINGS as usize).try_for_each(
        |done| {
            let weights = |own: &i32| [0.5f64.powi((own - done).clamp(0, MAX_HALVINGS)), 0.0];
            combine(&[a], 1, 0..1, &host_collect(halvings.iter().map(weights))?.concat())
        },
    )
}

/// Gives the halvings that a tiny direction was spared, and that its derivative must get instead.
fn halve_direction(direction: View, halvings: &[i32]) -> Result<Vec<i32>> {
    let floor = DIRECTION_FLOOR[usize::from(direction.scalar.is_double())] as f64;
    let sizes = norms(Norm::Max, Band::of_part(direction, Part::Whole), None)?;
    let allowed = |(size, all): (&f64, &i32)| ((size.log2() + floor) as i32).clamp(0, *all);
    let taken = host_collect(sizes.iter().zip(halvings).map(allowed))?;
    halve(direction, &taken)?;
    host_collect(halvings.iter().zip(taken).map(|(all, taken)| all - taken))
}

/// How many of each matrix's halvings the norms of its powers show to be needless. Each power from 19
/// on is a product of A⁶ and the others, which bounds its norm. `halved` has the logarithm of A's own.
fn spare_halvings(powers: [View; 5], halved: &[f64]) -> Result<Vec<i32>> {
    let all = one_norms([powers[1], powers[2], powers[3]])?;
    host_collect(halved.iter().enumerate().map(|(matrix, one)| {
        // A norm that has overflowed is not known, and spares nothing.
        let (one, [two, three, six]) =
            (one.max(-100.0), [0, 1, 2].map(|power| all[power][matrix].log2().max(-100.0)));
        let rests = [one, two, three, one + three, two + three, six].into_iter().zip(19..);
        let growth =
            rests.map(|(rest, power)| (3.0 * six + rest) / f64::from(power)).fold(-100.0, f64::max);
        (LOG_OF_RADIUS - growth).floor().clamp(0.0, MAX_SPARED as f64) as i32
    }))
}
