//! Whole routines on small matrices: `on_chip` on a GPU, and `interleaved` on `cpu`.

pub mod interleaved;
pub mod on_chip;
