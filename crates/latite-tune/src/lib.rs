//! Typed parameter spaces, and the look-up that picks a point in one.
//!
//! This crate is internal to Latite and promises no stable interface. It knows no linear algebra
//! and no driver.
//!
//! A family of kernels declares its [`Parameters`] and its [`Key`] once each, with [`parameters!`]
//! and [`key!`]. The kernel's defines, the space of points and the text form all derive from that.

mod key;
mod lookup;
mod overrides;
mod space;

pub use key::{Bucket, Field, FieldValue, Key};
pub use lookup::{Choice, Origin, look_up};
pub use overrides::{BadOverride, Overrides};
pub use space::{Axis, Constraint, Parameters, Setting, require};
