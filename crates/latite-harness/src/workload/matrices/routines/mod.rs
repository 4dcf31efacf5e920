//! The routines that a workload can name.

mod auxiliary;
mod cholesky;
mod compact;
mod eigen;
mod elementwise;
mod functions;
mod general;
mod lu;
mod product;
mod qr;
mod rank_update;
mod reduction;
mod structured;
mod svd;
mod triangular;
mod two_sided;

use latite_core::base::{Error, Result};

use super::routine::Routine;

/// The routines of one kind share most of their kernels, and the most used stands first.
const LISTS: &[&[Routine]] = &[
    product::ROUTINES,
    structured::ROUTINES,
    rank_update::ROUTINES,
    triangular::ROUTINES,
    lu::ROUTINES,
    cholesky::ROUTINES,
    qr::ROUTINES,
    two_sided::ROUTINES,
    eigen::ROUTINES,
    svd::ROUTINES,
    general::ROUTINES,
    functions::ROUTINES,
    auxiliary::ROUTINES,
    elementwise::ROUTINES,
    reduction::ROUTINES,
    compact::ROUTINES,
];

/// LAPACK's names for the same routines in a complex type.
const COMPLEX_NAMES: [(&str, &str); 6] = [
    ("ungqr", "orgqr"),
    ("unmqr", "ormqr"),
    ("hetrd", "sytrd"),
    ("hegst", "sygst"),
    ("heevd", "syevd"),
    ("hegvd", "sygvd"),
];

pub fn all() -> impl Iterator<Item = &'static Routine> {
    LISTS.iter().copied().flatten()
}

/// A routine's place among those of its kind, from 0. One that is not listed stands alone.
pub fn place_in_kind(name: &str) -> usize {
    LISTS.iter().find_map(|list| list.iter().position(|own| own.name == name)).unwrap_or(0)
}

pub fn named(name: &str) -> Result<&'static Routine> {
    let other = COMPLEX_NAMES.iter().find(|(complex, _)| complex.eq_ignore_ascii_case(name));
    let name = other.map_or(name, |(_, real)| real);
    all().find(|routine| routine.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let names = Vec::from_iter(all().map(|routine| routine.name)).join(", ");
        Error::invalid(format!(
            "{name:?} is not a routine: the routines are {names} and fused-NAME"
        ))
    })
}

/// What the file of a routine is written with.
mod prelude {
    pub use latite_core::base::c64;
    pub use latite_core::ops::{self, Transposition, Triangle};

    pub use super::super::Problem;
    pub use super::super::options::Options;
    pub use super::super::routine::{Call, Evidence, Routine, Shape};
    pub use super::super::spec::{AUXILIARY, Entries, Generator, OMITTED, UNIFORM, UNSET};
    pub(crate) use crate::oracle::{self, HostView, Sum, spectrum, worst};
}
