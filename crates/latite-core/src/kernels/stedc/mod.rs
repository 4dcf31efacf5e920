//! The steps of divide and conquer for tridiagonal and bidiagonal matrices: LAPACK's stedc and bdsdc.
//!
//! A [`partition`] cuts each matrix into nodes. [`steqr`] solves the leaves, [`laed`] merges pairs of
//! nodes, and [`bisection`] refines the small values.

pub mod bisection;
mod bisection_host;
pub mod laed;
pub mod laed_fused;
mod laed_host;
mod laed_stages;
pub mod partition;
mod secular;
pub mod steqr;
mod steqr_groups;
mod steqr_host;
mod steqr_iteration;
