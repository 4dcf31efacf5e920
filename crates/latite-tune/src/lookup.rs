//! Picks the parameters for one key.

use std::fmt;

use crate::{BadOverride, Constraint, Overrides, Parameters};

/// Where a choice of parameters came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The caller gave at least one of the values.
    Override,
    /// The family's cost model.
    Model,
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Override => "override",
            Self::Model => "cost model",
        })
    }
}

/// A valid point, and its origin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Choice<P> {
    /// The point.
    pub parameters: P,
    /// Where it came from.
    pub origin: Origin,
}

/// Returns the point to use, followed by those to fall back on if a driver rejects it.
///
/// `modelled` is the cost model's ranking, best first. It supplies what an override leaves unsaid,
/// from the point that needs the fewest changes.
pub fn look_up<P: Parameters>(
    family: &str,
    overrides: &Overrides,
    modelled: &[P],
    check: impl Fn(&P) -> Constraint,
) -> Result<Vec<Choice<P>>, BadOverride> {
    let valid = modelled.iter().filter(|point| check(point).is_ok());
    let mut choices: Vec<Choice<P>> =
        valid.map(|&parameters| Choice { parameters, origin: Origin::Model }).collect();

    let given: Vec<(&str, &str)> = overrides.of(family).collect();
    let mut changed: Vec<(usize, P)> = (modelled.iter())
        .filter_map(|&start| {
            given.iter().try_fold((0, start), |(changes, point), (name, value)| {
                let next = point.with(name, value)?;
                Some((changes + usize::from(next != point), next))
            })
        })
        .collect();
    changed.sort_by_key(|(changes, _)| *changes);

    let Some(&(_, parameters)) = changed.iter().find(|(_, point)| check(point).is_ok()) else {
        let nearest = changed.first().map_or_else(P::default, |(_, point)| *point);
        let rule = check(&nearest).err().unwrap_or_default();
        return Err(BadOverride(format!("{family} cannot run with {}: {rule}", nearest.text())));
    };
    if !given.is_empty() {
        choices.insert(0, Choice { parameters, origin: Origin::Override });
    }
    Ok(choices)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::require;

    crate::parameters! {
        struct Tile {
            rows: usize = [1, 2, 4, 8],
            cols: usize = [1, 2, 4],
        }
    }

    fn choices(text: &str) -> Result<Vec<(usize, usize, Origin)>, BadOverride> {
        let overrides = Overrides::parse(text, &[("tile", Tile::axes())]).unwrap();
        let modelled = [(4, 4), (2, 4), (1, 2), (1, 1)].map(|(rows, cols)| Tile { rows, cols });
        let check = |tile: &Tile| require(tile.rows * tile.cols <= 8, "at most 8 cells");
        let choices = look_up("tile", &overrides, &modelled, check)?;
        Ok(choices.iter().map(|c| (c.parameters.rows, c.parameters.cols, c.origin)).collect())
    }

    #[test]
    fn the_model_is_followed_as_far_as_it_is_valid() {
        let model = Origin::Model;
        assert_eq!(choices("").unwrap(), [(2, 4, model), (1, 2, model), (1, 1, model)]);
    }

    #[test]
    fn an_override_is_completed_from_the_nearest_valid_point() {
        assert_eq!(choices("tile.cols=2").unwrap()[0], (1, 2, Origin::Override));
        assert_eq!(choices("tile.rows=8").unwrap()[0], (8, 1, Origin::Override));
    }

    #[test]
    fn an_impossible_override_names_the_rule() {
        let message = choices("tile.rows=8 tile.cols=2").unwrap_err().to_string();
        assert_eq!(message, "tile cannot run with rows=8 cols=2: at most 8 cells");
    }
}
