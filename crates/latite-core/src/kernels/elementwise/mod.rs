//! elementwise

pub mod assemble;
pub mod convert;
pub mod copy;
pub mod map;
pub mod rescale;
