//! OpenBLAS, through its Fortran symbols, on as many threads as Latite has.

use std::ffi::{CStr, c_char, c_int};

use latite::{Device, internal};

use super::{Call, Library, Peer, Runner, invoke, require_success};
use crate::failure::Outcome;

/// gfortran passes the length of each character argument after the others.
const ONE_LETTER: usize = 1;

struct OpenBlas {
    library: Library,
    /// The processor whose kernels it chose. An old build may not know a new one, and be slow.
    core: String,
}

pub fn load(device: &Device) -> Outcome<Box<dyn Peer>> {
    let library = Library::open("OpenBLAS", &["libopenblas.so.0", "libopenblas.dylib"])?;
    let threads = internal::queue(device).info().compute_units as c_int;
    // SAFETY: these are the parameters of OpenBLAS's cblas.h, and the name is a static C string.
    let core = unsafe {
        invoke!(library, "openblas_set_num_threads" => (), threads);
        CStr::from_ptr(invoke!(library, "openblas_get_corename" => *const c_char))
    };
    Ok(Box::new(OpenBlas { library, core: core.to_string_lossy().into() }))
}

impl Peer for OpenBlas {
    fn name(&self) -> String {
        format!("OpenBLAS ({})", self.core)
    }

    fn prepare(&self, mut call: Call) -> Outcome<Option<Runner<'_>>> {
        if call.count > 1
            || !["gemm", "trsm", "getrf", "getrs", "potrf", "potrs"].contains(&call.routine)
        {
            return Ok(None);
        }
        let (library, name) =
            (self.library, format!("{}{}_", call.letter().to_ascii_lowercase(), call.routine));
        let matrix = |position: usize| call.matrices[position.min(call.matrices.len() - 1)];
        let (a, b, c, depth) = (matrix(0), matrix(1), matrix(2), call.depth());
        let [trans_a, trans_b] = call.transpositions().map(|code| &b"NTC"[code as usize]);
        let side = &b"LR"[usize::from(call.options.is_right)];
        let triangle = &b"LU"[usize::from(call.options.is_upper)];
        let diagonal = &b"NU"[usize::from(call.options.has_unit_diagonal)];
        call.pivots.resize(a.rows as usize, 0);

        Ok(Some(Box::new(move || {
            let (pivots, [alpha, beta]) = (call.pivots.as_mut_ptr(), call.coefficients());
            let (n, mut status): (&c_int, c_int) = (&a.rows, 0);
            let info = &raw mut status;
            // SAFETY: these are the parameters of BLAS and LAPACK, and the matrices are live.
            unsafe {
                match call.routine {
                    "gemm" => invoke!(
                        library, &name => (), trans_a, trans_b, &c.rows, &c.cols, &depth, alpha,
                        a.start, &a.ld, b.start, &b.ld, beta, c.start, &c.ld, ONE_LETTER, ONE_LETTER,
                    ),
                    "trsm" => invoke!(
                        library, &name => (), side, triangle, trans_a, diagonal, &b.rows, &b.cols, alpha,
                        a.start, &a.ld, b.start, &b.ld, ONE_LETTER, ONE_LETTER, ONE_LETTER, ONE_LETTER,
                    ),
                    "getrf" => invoke!(library, &name => (), n, n, a.start, &a.ld, pivots, info),
                    "potrf" => {
                        invoke!(library, &name => (), triangle, n, a.start, &a.ld, info, ONE_LETTER)
                    }
                    "getrs" => invoke!(
                        library, &name => (), trans_a, n, &b.cols, a.start, &a.ld, pivots,
                        b.start, &b.ld, info, ONE_LETTER,
                    ),
                    _ => invoke!(
                        library, &name => (), triangle, n, &b.cols, a.start, &a.ld,
                        b.start, &b.ld, info, ONE_LETTER,
                    ),
                }
            }
            require_success("OpenBLAS", status)
        })))
    }
}
