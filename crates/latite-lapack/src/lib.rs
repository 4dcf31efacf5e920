//! `liblatite_lapack.so`: the Fortran BLAS, CBLAS and LAPACK's linear systems, with 32-bit integers and gfortran's ABI.
//!
//! Its interface is its symbols, which `docs/routines.md` lists. Each routine is one generic function,
//! which `symbols/` exports for every type. `symbol` forwards each call that no GPU will get to the
//! program's own library, if it has one.

#![cfg(unix)]
#![expect(clippy::too_many_arguments, reason = "BLAS and LAPACK fix the arguments")]

mod abi;
mod call;
mod compact;
mod devices;
mod lapack;
mod level1;
mod level2;
mod level3;
mod next;
mod operand;
mod report;
mod run;
mod size;
mod symbol;
mod symbols;
mod traps;
mod xerbla;
