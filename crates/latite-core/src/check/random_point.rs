//! Draws random valid parameters, since every valid point must be correct.

use latite_tune::Axis;

use crate::base::Result;
use crate::kernels::small::on_chip::OnChip;
use crate::plan::{Device, Family};
use crate::{Step, Workload, explain};

/// Even the product, whose valid points are rarest, has one in a few hundred.
const MAX_DRAWS: usize = 20_000;
const MAX_TEAM_DRAWS: usize = 100;

/// Overrides every parameter of these families so that all the workloads can run, and returns that.
///
/// Successive `round`s take a family's variants in turn, as far as the device has them. Every other
/// round keeps off the chip, where the kernels of the blocked algorithms would have nothing to do.
pub fn draw(
    device: &Device,
    families: &[&str],
    workloads: &[Workload],
    round: usize,
    random: &mut fastrand::Rng,
) -> Result<String> {
    let known = crate::registry::families();
    let is_valid = |overrides: &[String]| {
        device.set_parameters(&overrides.join(",")).is_ok()
            && workloads.iter().all(|workload| explain(device, workload).is_ok())
    };
    let named = |name: &&str| known.iter().find(|known| known.name == *name);
    let (team, others): (Vec<_>, Vec<_>) =
        families.iter().filter_map(named).partition(|family| family.name == OnChip::NAME);
    // The team comes first, since it decides which problems the other kernels must suit.
    let mut chosen = match team[..] {
        _ if round.is_multiple_of(2) => vec![format!("{}.enabled=false", OnChip::NAME)],
        [team] if !device.is_host() => draw_team(device, &team.axes, workloads, random)?,
        _ => Vec::new(),
    };
    for crate::registry::Entry { name: family, axes, .. } in others {
        let setting = |axis: &str, value: &str| format!("{family}.{axis}={value}");
        let (variant, others): (Vec<_>, Vec<_>) =
            axes.iter().partition(|axis| axis.name == "variant");
        if let Some(axis) = variant.first() {
            let settings = axis.values.iter().map(|value| setting(axis.name, value));
            let valid =
                Vec::from_iter(settings.filter(|setting| is_valid(std::slice::from_ref(setting))));
            chosen.extend(valid.into_iter().cycle().nth(round));
        }
        let mut points = std::iter::repeat_with(|| {
            let point = others
                .iter()
                .map(|axis| setting(axis.name, &axis.values[random.usize(..axis.values.len())]));
            chosen.iter().cloned().chain(point).collect::<Vec<_>>()
        });
        chosen = points.by_ref().take(MAX_DRAWS).find(|point| is_valid(point)).unwrap_or(chosen);
    }
    device.set_parameters(&chosen.join(","))?;
    Ok(chosen.join(","))
}

/// A problem that does not suit the team just stays off the chip, so this looks for a team that
/// several suit. It leaves `exact` alone, since each size would then be one more kernel to compile.
fn draw_team(
    device: &Device,
    axes: &[Axis],
    workloads: &[Workload],
    random: &mut fastrand::Rng,
) -> Result<Vec<String>> {
    let is_on_chip = |workload: &&Workload| {
        let runs_here = |step: &Step| step.family == OnChip::NAME && step.kernel.is_some();
        explain(device, workload).is_ok_and(|steps| steps.iter().any(runs_here))
    };
    for _ in 0..MAX_TEAM_DRAWS {
        let drawn = axes.iter().filter(|axis| !["enabled", "exact"].contains(&axis.name));
        let point = Vec::from_iter(drawn.map(|Axis { name, values }| {
            format!("{}.{name}={}", OnChip::NAME, values[random.usize(..values.len())])
        }));
        device.set_parameters(&point.join(","))?;
        if workloads.iter().filter(is_on_chip).nth(1).is_some() {
            return Ok(point);
        }
    }
    Ok(Vec::new())
}
