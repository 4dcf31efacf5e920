//! `liblatite_c.so`. Its interface is `include/latite.h`, which is generated from these sources.
//!
//! # Safety
//! Every function trusts that a queue or a list is alive, that each matrix lies in live memory of its
//! device, and that each array of the host has as many entries as the function says.

#![expect(clippy::missing_safety_doc, reason = "the crate states the one contract")]

#[macro_use]
mod routines;

mod argument;
mod descriptor;
mod run;

// The header follows this order.
pub mod code;
pub mod matrix;

pub mod list;
pub mod queue;

pub mod level1;
pub mod level2;
pub mod level3;

pub mod factorizations;
pub mod norms;
pub mod orthogonal;
pub mod reductions;
pub mod spectra;

pub mod functions;

pub mod krylov;
