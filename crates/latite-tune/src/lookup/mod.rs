//! Picks the parameters for one key: from an override, a record, or the cost model.

use std::cell::LazyCell;
use std::fmt;
use std::sync::Arc;

use crate::database::{Database, Hardware, Record, Values};
use crate::{BadOverride, Constraint, FieldValue, Fields, Key, MAX_DRAWS, Overrides, Parameters};

/// Where a choice of parameters came from, in the order in which they are consulted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// The caller gave at least one of the values.
    Override,
    /// The tuner's candidate.
    Trial,
    /// The user's record for this model of device.
    User,
    /// A shipped record for this model.
    Shipped,
    /// A shipped record for another model of this architecture.
    ShippedForArchitecture,
    /// A shipped record for another device of this vendor and type.
    ShippedForVendor,
    /// A random valid point, which stands for a poor guess.
    Random,
    /// The family's cost model.
    Model,
}

/// A [`Source`], and whether its record is current.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// Where the parameters came from.
    pub source: Source,
    /// The record was made for older kernel text or another driver.
    pub is_stale: bool,
}

impl From<Source> for Origin {
    fn from(source: Source) -> Self {
        Self { source, is_stale: false }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = match self.source {
            Source::Override => "override",
            Source::Trial => "trial",
            Source::User => "user database",
            Source::Shipped => "shipped database",
            Source::ShippedForArchitecture => "shipped database, same architecture",
            Source::ShippedForVendor => "shipped database, same vendor",
            Source::Random => "random start",
            Source::Model => "cost model",
        };
        write!(formatter, "{source}{}", if self.is_stale { ", stale" } else { "" })
    }
}

/// A valid point, and its origin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Choice<P> {
    /// The point.
    pub parameters: P,
    /// Where the parameters came from.
    pub origin: Origin,
}

/// A family, as it is on one device.
pub trait Rules {
    /// What the family's parameters depend on.
    type Key: Key;
    /// What is tuned.
    type Parameters: Parameters;

    /// The name in records and overrides.
    fn family(&self) -> &'static str;
    /// The files of the family's kernels. A change to one marks the family's records stale.
    fn text(&self) -> &'static [&'static str];
    /// Checks a point. Every point that passes must compute the right result.
    fn check(&self, parameters: &Self::Parameters, key: &Self::Key) -> Constraint;
    /// Promising points, best first. They need not be valid.
    fn model(&self, key: &Self::Key) -> Vec<Self::Parameters>;
    /// The parameters that have no effect at this key, which a search leaves as they are.
    fn idle(&self, _: &Self::Key) -> &'static [&'static str] {
        &[]
    }
    /// Whether the point needs nothing special of a device.
    fn is_portable(&self, parameters: &Self::Parameters) -> bool;
}

/// Candidates that stand in front of all records while they are evaluated.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trial {
    /// The candidates.
    pub records: Vec<Record>,
    /// Whether each serves every size of its class, and not only the sizes that it would serve as a
    /// stored record.
    pub serves_all_sizes: bool,
}

impl Trial {
    /// Candidates that serve what they would as stored records.
    pub fn of(records: &[Record]) -> Self {
        Self { records: records.to_vec(), serves_all_sizes: false }
    }
}

/// What serves a key that the user has no record for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Start {
    /// A shipped record, else the cost model.
    #[default]
    Shipped,
    /// The cost model. The shipped records only suggest candidates to a search.
    Model,
    /// A random valid point from this seed, as if there were no shipped records.
    Random(u64),
}

/// All that a device's choices depend on, beside the families themselves.
#[derive(Clone, Default)]
pub struct TuningContext {
    /// The device.
    pub hardware: Hardware,
    /// The versions of the device's driver and compiler.
    pub driver: String,
    /// The text that stands in front of every family's kernels.
    pub prelude: &'static [&'static str],
    /// The caller's own values.
    pub overrides: Overrides,
    /// The tuner's candidates.
    pub trial: Trial,
    /// What the user has tuned.
    pub user: Arc<Database>,
    /// What came with the library.
    pub shipped: Arc<Database>,
    /// What stands in for the user's records.
    pub start: Start,
}

impl TuningContext {
    /// Returns the point to use, followed by those to fall back on if a driver rejects it.
    pub fn look_up<R: Rules>(
        &self,
        rules: &R,
        key: &R::Key,
    ) -> Result<Vec<Choice<R::Parameters>>, BadOverride> {
        let modelled = rules
            .model(key)
            .into_iter()
            .map(|parameters| Choice { parameters, origin: Source::Model.into() });
        let mut choices = self.recorded(rules, key, true);
        if let Start::Random(seed) = self.start {
            let origin = Source::Random.into();
            choices.extend(
                random_point(rules, key, seed).map(|parameters| Choice { parameters, origin }),
            );
        }
        choices.extend(modelled);
        let mut valid = choices.clone();
        valid.retain(|choice| rules.check(&choice.parameters, key).is_ok());
        let given: Vec<(&str, &str)> = self.overrides.of(rules.family()).collect();
        if given.is_empty() && !valid.is_empty() {
            return Ok(valid);
        }

        // Parameters that the override omits come from the choice that it changes least.
        let change = |start: &Choice<R::Parameters>| {
            given.iter().try_fold((0, start.parameters), |(changes, point), (name, value)| {
                let next = point.with(name, value)?;
                Some((changes + usize::from(next != point), next))
            })
        };
        let nearest = (choices.iter().filter_map(change))
            .min_by_key(|(changes, point)| (rules.check(point, key).is_err(), *changes));
        let parameters = nearest.map_or_else(Default::default, |(_, point)| point);
        if let Err(rule) = rules.check(&parameters, key) {
            let (family, point) = (rules.family(), parameters.text());
            return Err(BadOverride(format!("{family} cannot run with {point}: {rule}")));
        }
        valid.insert(0, Choice { parameters, origin: Source::Override.into() });
        Ok(valid)
    }

    /// The valid points that records of this class hold, the most fitting first. Only a record that has
    /// been timed in the key's own range of sizes may serve it: elsewhere it gains little, and can lose much.
    pub(crate) fn recorded<R: Rules>(
        &self,
        rules: &R,
        key: &R::Key,
        must_serve: bool,
    ) -> Vec<Choice<R::Parameters>> {
        // Hashing reads all of the family's text, and most keys have no record.
        let kernel_hash = LazyCell::new(|| crate::kernel_hash(self.prelude, rules.text()));
        let serves = |(source, _, gap): &(Source, &Record, Gap)| match source {
            Source::Trial => gap.is_own_range || self.trial.serves_all_sizes,
            Source::User => gap.is_own_range,
            _ => gap.is_own_range && self.start == Start::Shipped,
        };
        let judge = |(source, record, _): (Source, &Record, Gap)| {
            let parameters = completed(rules, key, &record.parameters)
                .filter(|point| rules.check(point, key).is_ok())?;
            // Another model may have this one's special instructions, but at a fraction of the speed.
            let suits = source <= Source::Shipped
                || first_modelled(rules, key)
                    .is_some_and(|own| rules.is_portable(&own) == rules.is_portable(&parameters));
            let is_stale = source != Source::Trial
                && (record.kernel != *kernel_hash || record.driver != self.driver);
            suits.then_some(Choice { parameters, origin: Origin { source, is_stale } })
        };
        let ranked = self.ranked_records(rules.family(), &key.fields()).into_iter();
        ranked.filter(|found| !must_serve || serves(found)).filter_map(judge).collect()
    }

    /// The records of a key's class, the most fitting first.
    fn ranked_records(&self, family: &str, key: &Fields) -> Vec<(Source, &Record, Gap)> {
        let mut found: Vec<_> = (self.records_of(family))
            .filter_map(|(source, record)| Some((source, record, Gap::between(key, &record.key)?)))
            .collect();
        found.sort_by(|a, b| a.0.cmp(&b.0).then(a.2.total.total_cmp(&b.2.total)));
        found
    }

    fn records_of(&self, family: &str) -> impl Iterator<Item = (Source, &Record)> {
        let own = &self.hardware;
        let relation = move |other: &Hardware| match other {
            _ if other.backend != own.backend => None,
            _ if other.model == own.model => Some(Source::Shipped),
            _ if other.architecture == own.architecture && !own.architecture.is_empty() => {
                Some(Source::ShippedForArchitecture)
            }
            _ => (other.vendor == own.vendor && other.gpu == own.gpu)
                .then_some(Source::ShippedForVendor),
        };
        let trial = self.trial.records.iter().map(|record| (Source::Trial, record));
        let user = self
            .user
            .records()
            .filter(move |record| relation(&record.device) == Some(Source::Shipped));
        let shipped = self
            .shipped
            .records()
            .filter(|_| !matches!(self.start, Start::Random(_)))
            .filter_map(move |record| Some((relation(&record.device)?, record)));
        let all = trial.chain(user.map(|record| (Source::User, record))).chain(shipped);
        all.filter(move |(_, record)| record.family == family)
    }
}

/// The first valid point of a sequence that depends on the seed and the family, so that a family's keys
/// share kernels as they do under a cost model.
fn random_point<R: Rules>(rules: &R, key: &R::Key, seed: u64) -> Option<R::Parameters> {
    let mut random = fastrand::Rng::with_seed(seed ^ crate::fnv(rules.family().bytes()));
    let axes = R::Parameters::axes();
    let draw = || {
        let ranks = axes.iter().map(|axis| axis.random_rank(&mut random));
        R::Parameters::at(&Vec::from_iter(ranks))
    };
    std::iter::repeat_with(draw).take(MAX_DRAWS).find(|point| rules.check(point, key).is_ok())
}

fn first_modelled<R: Rules>(rules: &R, key: &R::Key) -> Option<R::Parameters> {
    rules.model(key).into_iter().find(|point| rules.check(point, key).is_ok())
}

/// A record's point. The cost model supplies any parameter that is newer than the record.
fn completed<R: Rules>(rules: &R, key: &R::Key, values: &Values) -> Option<R::Parameters> {
    let point = R::Parameters::from_values(values)?;
    if point.values().keys().all(|name| values.contains_key(name)) {
        return Some(point);
    }
    let mut all = first_modelled(rules, key)?.values();
    all.extend(values.clone());
    R::Parameters::from_values(&all)
}

/// How far a record's shape is from a key's.
struct Gap {
    /// The base-2 logarithm of the ratio of sizes, summed over the dimensions.
    total: f64,
    /// Whether each size that the record has is the key's.
    is_own_range: bool,
}

impl Gap {
    /// The gap between two keys, or `None` if they are of different classes. A field that an older
    /// record lacks matches loosely.
    fn between(wanted: &Fields, recorded: &Fields) -> Option<Self> {
        let ratio = |a: usize, b: usize| a.max(b).max(1) as f64 / a.min(b).max(1) as f64;
        let mut gap = Self { total: 0.0, is_own_range: true };
        for (name, value) in wanted {
            match (value, recorded.get(name)) {
                (FieldValue::Size(a), Some(FieldValue::Size(b))) => {
                    gap.total += ratio(a.size(), b.size()).log2();
                    gap.is_own_range &= a == b;
                }
                (_, None) => gap.total += 1.0,
                (value, Some(other)) if value != other => return None,
                _ => {}
            }
        }
        Some(gap)
    }
}

#[cfg(test)]
pub(crate) mod tests;
