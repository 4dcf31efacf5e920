//! Internal to Latite: views, kernels, algorithms and operations. Use the crate `latite`.
//!
//! The modules are listed from the bottom up. Each uses only those before it.

pub mod base;

pub mod plan;

pub mod trace;

pub mod view;

mod kernels;

mod linalg;

pub mod ops;

pub mod matrix;

pub mod convert;
pub mod fused;
pub mod offload;
pub mod untyped;

pub mod registry;

pub mod open;

pub use fused::vector::Vector;
pub use kernels::fused::storage::Storage;
pub use kernels::peak;
