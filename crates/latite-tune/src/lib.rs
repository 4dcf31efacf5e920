//! Parameter spaces, their search, and the database of what was found.
//!
//! This crate is internal to Latite and promises no stable interface. It knows no linear algebra
//! and no driver.
//!
//! A family of kernels declares its [`Parameters`] and its [`Key`] once each, with [`parameters!`]
//! and [`key!`]. The kernel's defines, the space of points and the stored form all derive from that.
//! [`Knowledge`] looks a key up. A [`Contest`] improves on that choice through an [`Evaluator`].

mod contest;
pub mod database;
mod evaluate;
mod key;
mod lookup;
mod overrides;
pub mod search;
mod site;
mod space;
pub mod worker;

pub use contest::{Arena, Contest, Findings};
pub use evaluate::{Evaluator, Fault, Reply, Request, Task};
pub use key::{Bucket, Field, FieldValue, Key};
pub use lookup::{Choice, Knowledge, Origin, Rules, Source, Trial};
pub use overrides::{BadOverride, Overrides};
pub use site::{Site, Space};
pub use space::{Axis, Constraint, Parameters, Setting, require};
