//! `latite explain`.

use std::collections::BTreeMap;

use latite::Step;

use crate::prelude::*;

type Pairs = [(String, String)];

pub fn run(common: &Common, workload: &str) -> Outcome {
    let workload = common.workload(workload)?;
    let device = common.open_device(workload.scalar())?;
    let steps = latite::explain(&device, &workload)?;
    if common.json {
        let steps: Vec<_> = steps.iter().map(to_json).collect();
        return output::json(
            &json!({ "workload": workload.to_string(), "device": device.name(), "steps": steps }),
        );
    }

    output::line(format!("{workload} on {device}"))?;
    // A factorization makes the same choice for many keys, which reads best as one paragraph.
    let mut paragraphs: Vec<(String, Vec<&Step>)> = Vec::new();
    for step in &steps {
        let kernel =
            step.kernel.as_ref().map_or_else(String::new, |kernel| format!(", kernel {kernel}"));
        let Step { family, origin, parameters, .. } = step;
        let heading = format!("{family}{kernel}, from the {origin}\n  {}", spaced(parameters));
        match paragraphs.iter_mut().find(|(known, _)| *known == heading) {
            Some((_, steps)) => steps.push(step),
            None => paragraphs.push((heading, vec![step])),
        }
    }
    for (heading, steps) in paragraphs {
        output::line(format!("\n{heading}"))?;
        steps.iter().try_for_each(|step| {
            output::line(format!("  {:>6} × {}", step.calls, spaced(&step.key)))
        })?;
    }
    Ok(())
}

fn spaced(pairs: &Pairs) -> String {
    pairs.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
}

fn to_json(step: &Step) -> serde_json::Value {
    let object = |pairs: &Pairs| pairs.iter().cloned().collect::<BTreeMap<_, _>>();
    json!({
        "family": step.family,
        "kernel": step.kernel,
        "key": object(&step.key),
        "parameters": object(&step.parameters),
        "origin": step.origin,
        "calls": step.calls,
    })
}
