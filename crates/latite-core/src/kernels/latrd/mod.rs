//! latrd

pub mod two_sided;
pub mod two_sided_teams;
