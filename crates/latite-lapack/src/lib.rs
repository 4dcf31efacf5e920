//! `liblatite_lapack.so`: the Fortran BLAS, CBLAS and LAPACK's linear systems, with 32-bit integers and gfortran's ABI.
//!
//! Its interface is its symbols, which `docs/routines.md` lists. Each routine checks its arguments as
//! the reference does and names an operation. `export` gives it its symbols in every type, and `run`
//! chooses the device. `symbol` forwards each call that no GPU will get to the program's own library,
//! if it has one.

#![cfg(unix)]
#![expect(clippy::too_many_arguments, reason = "BLAS and LAPACK fix the arguments")]

#[macro_use]
mod export;

mod abi;
mod call;
mod compact;
mod devices;
mod lapack;
mod level1;
mod level2;
mod level3;
mod matrix;
mod next;
mod offer;
mod report;
mod run;
mod size;
mod symbol;
mod target;
mod traps;
mod xerbla;
