//! Draws random valid parameters, since every valid point must be correct.

use crate::{Device, Result, Workload, explain, kernels};

/// Even the product, whose valid points are rarest, has one in a few hundred.
const MOST_DRAWS: usize = 20_000;

/// Overrides every parameter of these families so that all the workloads can run, and returns that.
///
/// Successive `round`s take a family's variants in turn, as far as the device has them.
pub fn draw(
    device: &Device,
    families: &[&str],
    workloads: &[Workload],
    round: usize,
    random: &mut fastrand::Rng,
) -> Result<String> {
    let known = kernels::families();
    let is_valid = |overrides: &[String]| {
        device.set_parameters(&overrides.join(",")).is_ok()
            && workloads.iter().all(|workload| explain(device, workload).is_ok())
    };
    let mut chosen: Vec<String> = Vec::new();
    for kernels::Entry { name: family, axes, .. } in
        families.iter().filter_map(|name| known.iter().find(|known| known.name == *name))
    {
        let setting = |axis: &str, value: &str| format!("{family}.{axis}={value}");
        let (variant, others): (Vec<_>, Vec<_>) =
            axes.iter().partition(|axis| axis.name == "variant");
        if let Some(axis) = variant.first() {
            let values = axis.values.iter().cycle().skip(round).take(axis.values.len());
            let mut settings = values.map(|value| setting(axis.name, value));
            chosen.extend(settings.find(|setting| is_valid(std::slice::from_ref(setting))));
        }
        let mut points = std::iter::repeat_with(|| {
            let point = others
                .iter()
                .map(|axis| setting(axis.name, &axis.values[random.usize(..axis.values.len())]));
            chosen.iter().cloned().chain(point).collect::<Vec<_>>()
        });
        chosen = points.by_ref().take(MOST_DRAWS).find(|point| is_valid(point)).unwrap_or(chosen);
    }
    device.set_parameters(&chosen.join(","))?;
    Ok(chosen.join(","))
}
