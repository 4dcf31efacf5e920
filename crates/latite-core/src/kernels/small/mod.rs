//! small

pub mod interleaved;
pub mod on_chip;
