//! A family's parameters, as a typed struct and as a space of points.

/// One parameter, and the values that it may take.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axis {
    /// The field's name.
    pub name: &'static str,
    /// Each value as text, in rising order.
    pub values: Vec<String>,
}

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

    /// The settings as `name=value name=value`.
    fn text(&self) -> String {
        let pair = |setting: &Setting| format!("{}={}", setting.name, setting.text);
        self.settings().iter().map(pair).collect::<Vec<_>>().join(" ")
    }
}

/// Declares a struct of [`Parameters`]: each field with its values, and when it has an effect.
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
            $field:ident: $type:ty = [$($value:expr),+ $(,)?] $(if $has_effect:expr)?,
        )+}
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $visibility struct $name {
            $($(#[$field_attribute])* pub $field: $type,)+
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: [$($value),+][0],)+ }
            }
        }

        impl $crate::Parameters for $name {
            fn axes() -> Vec<$crate::Axis> {
                vec![$($crate::Axis {
                    name: stringify!($field),
                    values: [$($value),+].iter().map(<$type>::to_string).collect(),
                }),+]
            }

            fn settings(&self) -> Vec<$crate::Setting> {
                let mut settings = Vec::new();
                $(
                    let conditions: &[fn(&Self) -> bool] = &[$($has_effect)?];
                    if conditions.iter().all(|holds| holds(self)) {
                        settings.push($crate::Setting {
                            name: stringify!($field),
                            text: self.$field.to_string(),
                            number: self.$field as u64,
                        });
                    }
                )+
                settings
            }

            fn with(mut self, name: &str, value: &str) -> Option<Self> {
                match name {
                    $(stringify!($field) => {
                        let is_named = |known: &$type| known.to_string() == value;
                        self.$field = [$($value),+].into_iter().find(is_named)?;
                    })+
                    _ => return None,
                }
                Some(self)
            }
        }
    };
}
