//! A family's parameters, as a typed struct and as a space of points.

use crate::database::Values;

/// One parameter, and the values that it may take.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axis {
    /// The field's name.
    pub name: &'static str,
    /// Each value as text, in ascending order.
    pub values: Vec<String>,
}

impl Axis {
    /// The rank of a random value.
    pub fn random_rank(&self, random: &mut fastrand::Rng) -> u8 {
        random.usize(..self.values.len()) as u8
    }
}

/// The random points among which one is sure to be valid. Even the product, whose valid points are
/// rarest, has one in a few hundred.
pub const MAX_DRAWS: usize = 20_000;

/// One parameter's value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    /// The field's name.
    pub name: &'static str,
    /// The value as people write it.
    pub text: String,
    /// The value as a kernel's define.
    pub number: u64,
}

/// Whether a point is valid, or else the rule that it breaks.
pub type Constraint = Result<(), &'static str>;

/// States one rule of a family.
pub fn require(holds: bool, rule: &'static str) -> Constraint {
    if holds { Ok(()) } else { Err(rule) }
}

/// A struct of tunable values. [`parameters!`](crate::parameters) implements this.
pub trait Parameters: Copy + Default + PartialEq + Send + Sync + 'static {
    /// Every parameter, in the order of declaration.
    fn axes() -> Vec<Axis>;

    /// The parameters that have an effect at this point.
    fn settings(&self) -> Vec<Setting>;

    /// Changes one parameter, or returns `None` if the name or the value is not on an axis.
    fn with(self, name: &str, value: &str) -> Option<Self>;

    /// The point that has the value of this rank on each axis.
    fn at(ranks: &[u8]) -> Self;

    /// Whether the parameter on this axis has an effect. That depends only on those before it.
    fn has_effect(&self, axis: usize) -> bool;

    /// The stored form.
    fn values(&self) -> Values {
        self.settings().into_iter().map(|setting| (setting.name.into(), setting.text)).collect()
    }

    /// The point with these values, or `None` if a name or a value is unknown. A parameter that is
    /// not named takes its first value.
    fn from_values(values: &Values) -> Option<Self> {
        values.iter().try_fold(Self::default(), |point, (name, value)| point.with(name, value))
    }

    /// The settings as `name=value name=value`.
    fn text(&self) -> String {
        let pair = |setting: &Setting| format!("{}={}", setting.name, setting.text);
        self.settings().iter().map(pair).collect::<Vec<_>>().join(" ")
    }
}

/// Declares a struct of [`Parameters`]: each field with its values, and when it has an effect.
///
/// The values are an array, or the name of a constant one.
///
/// ```
/// use latite_tune::Parameters;
///
/// latite_tune::parameters! {
///     struct Tiling {
///         pipelined: bool = [false, true],
///         stages: usize = [2, 3, 4] if |tiling| tiling.pipelined,
///     }
/// }
/// assert_eq!(Tiling::default().settings().len(), 1);
/// assert_eq!(Tiling::default().with("stages", "3").unwrap().stages, 3);
/// ```
#[macro_export]
macro_rules! parameters {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {$(
            $(#[$field_attribute:meta])*
            $field:ident: $type:ty = $values:tt $(if $has_effect:expr)?,
        )+}
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $visibility struct $name {
            $($(#[$field_attribute])* pub $field: $type,)+
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $values[0],)+ }
            }
        }

        impl $crate::Parameters for $name {
            fn axes() -> Vec<$crate::Axis> {
                vec![$($crate::Axis {
                    name: stringify!($field),
                    values: $values.iter().map(<$type>::to_string).collect(),
                }),+]
            }

            fn settings(&self) -> Vec<$crate::Setting> {
                let all = [$($crate::Setting {
                    name: stringify!($field),
                    text: self.$field.to_string(),
                    number: self.$field as u64,
                }),+];
                (0..).zip(all).filter(|(axis, _)| self.has_effect(*axis)).map(|(_, s)| s).collect()
            }

            fn at(ranks: &[u8]) -> Self {
                let mut ranks = ranks.iter().map(|rank| usize::from(*rank));
                Self { $($field: $values[ranks.next().unwrap_or(0)],)+ }
            }

            fn has_effect(&self, axis: usize) -> bool {
                let conditions: &[&[fn(&Self) -> bool]] = &[$(&[$($has_effect)?]),+];
                conditions[axis].iter().all(|holds| holds(self))
            }

            fn with(mut self, name: &str, value: &str) -> Option<Self> {
                match name {
                    $(stringify!($field) => {
                        let is_named = |known: &$type| known.to_string() == value;
                        self.$field = $values.into_iter().find(is_named)?;
                    })+
                    _ => return None,
                }
                Some(self)
            }
        }
    };
}
