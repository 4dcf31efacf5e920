//! The caller's own values for parameters, given as text.

use std::collections::BTreeMap;

use crate::Axis;

/// Why an override cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BadOverride(pub(crate) String);

/// Values by family and parameter. Each lies on its axis, so none reaches a kernel as free text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Overrides(BTreeMap<&'static str, BTreeMap<&'static str, String>>);

impl Overrides {
    /// Reads `family.parameter=value` items, separated by commas or blanks. A later item wins.
    pub fn parse(text: &str, families: &[(&'static str, Vec<Axis>)]) -> Result<Self, BadOverride> {
        let mut overrides = Self::default();
        let text = text.split('=').map(str::trim).collect::<Vec<_>>().join("=");
        let items = text.split(|letter: char| letter == ',' || letter.is_whitespace());
        for item in items.filter(|item| !item.is_empty()) {
            let unknown = |what: &str, known: Vec<&str>| {
                BadOverride(format!("{item:?}: the {what} is one of {}", known.join(", ")))
            };
            let malformed = || BadOverride(format!("{item:?} is not family.parameter=value"));
            let (path, value) = item.split_once('=').ok_or_else(malformed)?;
            let (family, parameter) = path.split_once('.').ok_or_else(malformed)?;

            let (family, axes) = (families.iter().find(|(name, _)| *name == family))
                .ok_or_else(|| unknown("family", families.iter().map(|known| known.0).collect()))?;
            let axis = (axes.iter().find(|axis| axis.name == parameter))
                .ok_or_else(|| unknown("parameter", axes.iter().map(|axis| axis.name).collect()))?;
            if !axis.values.iter().any(|known| known == value) {
                return Err(unknown("value", axis.values.iter().map(String::as_str).collect()));
            }
            overrides.0.entry(family).or_default().insert(axis.name, value.into());
        }
        Ok(overrides)
    }

    /// The names and values given for one family.
    pub fn of(&self, family: &str) -> impl Iterator<Item = (&'static str, &str)> {
        self.0.get(family).into_iter().flatten().map(|(name, value)| (*name, value.as_str()))
    }
}

/// The text that [`Overrides::parse`] reads.
impl std::fmt::Display for Overrides {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.keys().try_for_each(|family| {
            self.of(family)
                .try_for_each(|(name, value)| write!(formatter, "{family}.{name}={value},"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Overrides, BadOverride> {
        let axis = |name| Axis { name, values: vec!["8".into(), "16".into()] };
        Overrides::parse(text, &[("tile", vec![axis("rows"), axis("cols")])])
    }

    #[test]
    fn items_are_read_as_typed_and_the_last_wins() {
        let overrides = parse(" tile.rows=8,tile.cols = 8 ,\ttile.rows=16,").unwrap();
        assert_eq!(overrides.of("tile").collect::<Vec<_>>(), [("cols", "8"), ("rows", "16")]);
        assert_eq!(overrides.of("other").count(), 0);
    }

    #[test]
    fn a_mistake_is_answered_with_the_choices() {
        for (text, advice) in [
            ("rows=8", "family.parameter=value"),
            ("tiles.rows=8", "the family is one of tile"),
            ("tile.depth=8", "the parameter is one of rows, cols"),
            ("tile.rows=8;#error", "the value is one of 8, 16"),
        ] {
            assert!(parse(text).unwrap_err().to_string().contains(advice), "{text}");
        }
    }
}
