//! One key of one family on one device, with its types erased: what the tuner works on.

use std::sync::Arc;

use crate::database::{Record, Values};
use crate::{Key, Parameters, Rules, TuningContext};

/// A search starts from at most this many neighbouring records, and points of the cost model.
const NEIGHBOURS: usize = 4;
const MODELLED: usize = 3;

/// The valid points for a key. Points that differ only in parameters with no effect count once.
pub struct Space {
    /// Each point, as the rank of its value on each axis.
    pub points: Vec<Vec<u8>>,
    /// The indices of the promising points, best first.
    pub starts: Vec<usize>,
    /// Turns a point's ranks into its parameters' values.
    pub values: fn(&[u8]) -> Values,
}

type Predicate = dyn Fn(&[u8]) -> bool + Send + Sync;

/// One choice of parameters that a workload makes: a family and a key.
pub struct Tunable {
    /// The parameters in use, as a record that has not been timed.
    pub incumbent: Record,
    space: Box<dyn Fn() -> Space + Send + Sync>,
    accepts: Box<Predicate>,
}

impl Tunable {
    /// The tunable at which `parameters` were chosen for `key`.
    pub fn new<R: Rules + Send + Sync + 'static>(
        rules: R,
        key: R::Key,
        parameters: R::Parameters,
        context: Arc<TuningContext>,
    ) -> Self {
        let incumbent = Record {
            device: context.hardware.clone(),
            family: rules.family().into(),
            key: key.fields(),
            parameters: parameters.values(),
            kernel: crate::kernel_hash(context.prelude, rules.text()),
            driver: context.driver.clone(),
            ..Record::default()
        };
        let rules = Arc::new(rules);
        let shared = rules.clone();
        let accepts = move |ranks: &[u8]| shared.check(&R::Parameters::at(ranks), &key).is_ok();
        let space = move || {
            let is_valid = |point: &R::Parameters| rules.check(point, &key).is_ok();
            let mut idle = parameters.settings();
            idle.retain(|setting| rules.idle(&key).contains(&setting.name));
            let settled = |point: R::Parameters| {
                idle.iter().try_fold(point, |point, own| point.with(own.name, &own.text))
            };
            let points = valid_points(|point| is_valid(point) && settled(*point) == Some(*point));
            let neighbours = context.recorded(&*rules, &key, false).into_iter().take(NEIGHBOURS);
            let promising = [parameters]
                .into_iter()
                .chain(neighbours.map(|choice| choice.parameters))
                .chain(rules.model(&key).into_iter().filter(is_valid).take(MODELLED))
                .filter_map(settled);
            let mut starts: Vec<usize> = Vec::new();
            for index in promising.filter_map(|point| points.binary_search(&ranks(&point)).ok()) {
                if !starts.contains(&index) {
                    starts.push(index);
                }
            }
            Space { points, starts, values: |ranks| R::Parameters::at(ranks).values() }
        };
        Self { incumbent, space: Box::new(space), accepts: Box::new(accepts) }
    }

    /// Whether a point is valid for this key. It is given as the index of its value on each axis.
    pub fn accepts(&self, ranks: &[u8]) -> bool {
        (self.accepts)(ranks)
    }

    /// Lists the valid points. Unless an override chose it, the incumbent is the first start.
    pub fn space(&self) -> Space {
        (self.space)()
    }
}

impl std::fmt::Debug for Tunable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.incumbent.fmt(formatter)
    }
}

/// A point's rank on each axis. A parameter that has no effect gets rank 0, so that each kernel is
/// one point.
fn ranks<P: Parameters>(point: &P) -> Vec<u8> {
    let values = point.values();
    let rank = |axis: &crate::Axis| {
        axis.values.iter().position(|value| values.get(axis.name) == Some(value))
    };
    P::axes().iter().map(|axis| rank(axis).unwrap_or(0) as u8).collect()
}

/// The valid points, in ascending order of their ranks.
fn valid_points<P: Parameters>(is_valid: impl Fn(&P) -> bool) -> Vec<Vec<u8>> {
    let lengths: Vec<usize> = P::axes().iter().map(|axis| axis.values.len()).collect();
    let (mut points, mut ranks) = (Vec::new(), vec![0u8; lengths.len()]);
    loop {
        let point = P::at(&ranks);
        if is_valid(&point) {
            points.push(ranks.clone());
        }
        let can_rise = |axis: &usize| {
            usize::from(ranks[*axis]) + 1 < lengths[*axis] && point.has_effect(*axis)
        };
        let Some(axis) = (0..lengths.len()).rev().find(can_rise) else { return points };
        ranks[axis] += 1;
        ranks[axis + 1..].fill(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    crate::parameters! {
        struct Pipeline {
            enabled: bool = [false, true],
            stages: usize = [2, 3, 4] if |pipeline| pipeline.enabled,
        }
    }

    #[test]
    fn each_valid_kernel_is_listed_once() {
        assert_eq!(valid_points(|point: &Pipeline| point.stages != 3), [[0, 0], [1, 0], [1, 2]]);
        assert_eq!(
            [false, true].map(|enabled| ranks(&Pipeline { enabled, stages: 4 })),
            [[0, 0], [1, 2]]
        );
    }
}
