//! What a choice of parameters depends on.

use std::fmt;
use std::hash::Hash;

use serde::{Deserialize, Serialize};

/// A key's fields by name.
pub type Fields = std::collections::BTreeMap<String, FieldValue>;

/// A range of sizes that share parameters, named by its largest: 1, 2, 3, 4, 6, 8, 12, 16, 24…
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Bucket(usize);

impl Bucket {
    /// The bucket that holds `size`.
    pub fn of(size: usize) -> Self {
        let power = size.checked_next_power_of_two().unwrap_or(usize::MAX);
        let between = power - power / 4;
        Self(if size <= between { between } else { power })
    }

    /// A bucket of `size` alone, unless that is over `limit`.
    pub fn exact_up_to(size: usize, limit: usize) -> Self {
        if size <= limit { Self(size) } else { Self::of(size) }
    }

    /// The smallest size in a bucket from [`Bucket::of`].
    pub fn smallest(self) -> usize {
        let below = self.0 - self.0 / if self.0.is_power_of_two() { 4 } else { 3 };
        self.0.min(below + 1)
    }

    /// The largest size in the bucket.
    pub fn size(self) -> usize {
        self.0
    }
}

/// The value of one field of a [`Key`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum FieldValue {
    /// A dimension of the problem. Near sizes want similar parameters.
    Size(Bucket),
    /// A class of problems. One class says nothing of another.
    Class(String),
}

impl fmt::Display for FieldValue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Size(bucket) => bucket.size().fmt(formatter),
            Self::Class(name) => name.fmt(formatter),
        }
    }
}

/// A type that a [`Key`] can hold. Anything that prints is a class.
pub trait Field {
    /// This field's value, without its type.
    fn value(&self) -> FieldValue;
}

impl Field for Bucket {
    fn value(&self) -> FieldValue {
        FieldValue::Size(*self)
    }
}

impl<T: fmt::Display> Field for T {
    fn value(&self) -> FieldValue {
        FieldValue::Class(self.to_string())
    }
}

/// A small struct that is cheap to hash on every call. [`key!`](crate::key) implements this.
pub trait Key: Copy + Eq + Hash + Send + Sync + 'static {
    /// The stored form.
    fn fields(&self) -> Fields;
}

/// Declares a struct that is a [`Key`].
#[macro_export]
macro_rules! key {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$field_attribute:meta])* $field:ident: $type:ty),+ $(,)?
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $visibility struct $name {
            $($(#[$field_attribute])* pub $field: $type,)+
        }

        impl $crate::Key for $name {
            fn fields(&self) -> $crate::Fields {
                [$((stringify!($field).into(), $crate::Field::value(&self.$field))),+].into()
            }
        }
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_are_two_buckets_to_an_octave() {
        let sizes = [0, 1, 2, 3, 4, 5, 6, 7, 9, 13, 4096, 4097, 6145, usize::MAX];
        let buckets = [1, 1, 2, 3, 4, 6, 6, 8, 12, 16, 4096, 6144, 8192, usize::MAX];
        assert_eq!(sizes.map(|size| Bucket::of(size).size()), buckets);
        let smallest = [1, 2, 3, 4, 6, 8, 4096, 4097].map(|size| Bucket::of(size).smallest());
        assert_eq!(smallest, [1, 2, 3, 4, 5, 7, 3073, 4097]);
    }
}
