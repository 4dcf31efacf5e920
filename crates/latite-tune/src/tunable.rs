//! One key of one family on one device, with its types erased: what the tuner works on.

use std::sync::Arc;

use crate::database::{Record, Values};
use crate::{Key, Parameters, Rules, TuningContext};

/// A search starts from at most this many neighbouring records, and points of the cost model.
const NEIGHBOURS: usize = 4;
const MODELLED: usize = 3;

/// A point, as the rank of its value on each axis. A parameter that has no effect has rank 0.
pub type Ranks = Vec<u8>;

/// The points of one key, whatever their type is.
trait Space: Send + Sync {
    fn accepts(&self, ranks: &[u8]) -> bool;
    fn values(&self, ranks: &[u8]) -> Values;
    fn starts(&self) -> Vec<Ranks>;
    fn points(&self) -> Vec<Ranks>;
}

struct TypedSpace<R: Rules> {
    rules: R,
    key: R::Key,
    incumbent: R::Parameters,
    context: Arc<TuningContext>,
}

impl<R: Rules> TypedSpace<R> {
    fn is_valid(&self, point: &R::Parameters) -> bool {
        self.rules.check(point, &self.key).is_ok()
    }

    /// Gives the parameters that are idle at this key the incumbent's values.
    fn settling(&self) -> impl Fn(R::Parameters) -> Option<R::Parameters> {
        let mut idle = self.incumbent.settings();
        idle.retain(|setting| self.rules.idle(&self.key).contains(&setting.name));
        move |point| idle.iter().try_fold(point, |point, own| point.with(own.name, &own.text))
    }
}

impl<R: Rules + Send + Sync> Space for TypedSpace<R> {
    fn accepts(&self, ranks: &[u8]) -> bool {
        self.is_valid(&R::Parameters::at(ranks))
    }

    fn values(&self, ranks: &[u8]) -> Values {
        R::Parameters::at(ranks).values()
    }

    fn starts(&self) -> Vec<Ranks> {
        let Self { rules, key, incumbent, context } = self;
        let neighbours = context.recorded(rules, key, false).into_iter().take(NEIGHBOURS);
        let modelled = rules.model(key).into_iter().filter(|point| self.is_valid(point));
        let promising = [*incumbent]
            .into_iter()
            .chain(neighbours.map(|choice| choice.parameters))
            .chain(modelled.take(MODELLED));
        let mut starts = Vec::new();
        for point in promising.filter_map(self.settling()).map(|point| ranks(&point)) {
            if self.accepts(&point) && !starts.contains(&point) {
                starts.push(point);
            }
        }
        starts
    }

    fn points(&self) -> Vec<Ranks> {
        let settled = self.settling();
        valid_points(|point| self.is_valid(point) && settled(*point) == Some(*point))
    }
}

/// One choice of parameters that a workload makes: a family and a key.
pub struct Tunable {
    /// The parameters in use, as a record that has not been timed.
    pub incumbent: Record,
    space: Box<dyn Space>,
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
        Self {
            incumbent,
            space: Box::new(TypedSpace { rules, key, incumbent: parameters, context }),
        }
    }

    /// Whether a point is valid for this key.
    pub fn accepts(&self, ranks: &[u8]) -> bool {
        self.space.accepts(ranks)
    }

    /// A point's parameters.
    pub fn values(&self, ranks: &[u8]) -> Values {
        self.space.values(ranks)
    }

    /// The promising points, best first. The incumbent is the first.
    pub fn starts(&self) -> Vec<Ranks> {
        self.space.starts()
    }

    /// The valid points, in ascending order. For the product, this checks millions.
    pub fn points(&self) -> Vec<Ranks> {
        self.space.points()
    }
}

impl std::fmt::Debug for Tunable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.incumbent.fmt(formatter)
    }
}

fn ranks<P: Parameters>(point: &P) -> Ranks {
    let values = point.values();
    let rank = |axis: &crate::Axis| {
        axis.values.iter().position(|value| values.get(axis.name) == Some(value))
    };
    P::axes().iter().map(|axis| rank(axis).unwrap_or(0) as u8).collect()
}

/// The valid points, in ascending order of their ranks.
fn valid_points<P: Parameters>(is_valid: impl Fn(&P) -> bool) -> Vec<Ranks> {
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
