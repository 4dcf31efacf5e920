//! OpenBLAS, through its Fortran symbols, on as many threads as Latite has.
//!
//! It has no batched routines, so for a batch those threads each loop over a share of the matrices.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::{AtomicI32, Ordering};

use latite_device::threads;

use super::{Call, Label, Library, Peer, Runner, invoke};
use crate::prelude::*;

/// gfortran passes the length of each character argument after the others.
const ONE_LETTER: usize = 1;
const MAX_BLOCK: c_int = 64;

struct OpenBlas {
    library: Library,
    label: Label,
    threads: usize,
}

pub fn load(device: &Device) -> Outcome<Box<dyn Peer>> {
    let library = Library::open("OpenBLAS", &["libopenblas.so.0", "libopenblas.dylib"])?;
    let text = |function: &str| -> Outcome<String> {
        // SAFETY: these functions of OpenBLAS's cblas.h take nothing, and return a static C string.
        let text = unsafe { CStr::from_ptr(invoke!(library, function => *const c_char)) };
        Ok(text.to_string_lossy().into())
    };
    // This is the processor whose kernels it chose. An old build may not know a new one, and be slow.
    let name = format!("OpenBLAS ({})", text("openblas_get_corename")?);
    let config = text("openblas_get_config")?;
    let version = config.strip_prefix("OpenBLAS ").and_then(|rest| rest.split(' ').next());
    let threads = device.info().compute_units;
    Ok(Box::new(OpenBlas { library, label: Label::new(name, version.map(String::from)), threads }))
}

impl Peer for OpenBlas {
    fn label(&self) -> Label {
        self.label.clone()
    }

    fn prepare(&self, mut call: Call) -> Outcome<Option<Runner<'_>>> {
        if !["gemm", "trsm", "getrf", "getrs", "potrf", "potrs", "geqrf"].contains(&call.routine) {
            return Ok(None);
        }
        let (library, count) = (self.library, call.count as usize);
        let shares = self.threads.min(count);
        let name = format!("{}{}_", call.letter().to_ascii_lowercase(), call.routine);
        // SAFETY: this is the function of cblas.h, and of the other only the address is taken.
        let symbol = unsafe {
            invoke!(library, "openblas_set_num_threads" => (), (self.threads / shares) as c_int);
            Symbol(library.function(&name)?)
        };
        let rows = count * call.matrices[0].rows as usize;
        call.pivots = host_collect((0..rows).map(|row| *call.pivots.get(row).unwrap_or(&0)))?;
        let batch = Batch { symbol, pivots: call.pivots.as_mut_ptr(), call };

        Ok(Some(Box::new(move || {
            let failure = AtomicI32::new(0);
            threads::for_each(shares, &|share| {
                let matrices = share * count / shares..(share + 1) * count / shares;
                // SAFETY: the shares are disjoint.
                let statuses = matrices.map(|matrix| unsafe { batch.run(matrix) });
                failure.fetch_or(statuses.fold(0, |all, one| all | one), Ordering::Relaxed);
            });
            library.require_success(failure.into_inner())
        })))
    }
}

/// A function that was looked up once, since that takes longer than a tiny call.
#[derive(Clone, Copy)]
struct Symbol(*const c_void);

/// Calls a [`Symbol`], whose parameters have the types of the arguments given.
macro_rules! call {
    ($symbol:expr $(, $argument:expr)* $(,)?) => {
        std::mem::transmute::<*const c_void, unsafe extern "C" fn($(invoke!(@infer $argument)),*)>(
            $symbol.0,
        )($($argument),*)
    };
}

struct Batch {
    symbol: Symbol,
    call: Call,
    /// The pivots of `call`, as a pointer through which threads can write.
    pivots: *mut c_int,
}

// SAFETY: its pointers are followed only by `run`, whose callers keep to their own matrices.
unsafe impl Sync for Batch {}

impl Batch {
    /// Returns LAPACK's `info`.
    ///
    /// # Safety
    /// No other thread has this matrix.
    unsafe fn run(&self, matrix: usize) -> c_int {
        let Self { symbol, call, .. } = self;
        let diagonal = if call.has_unit_diagonal { &b'U' } else { &b'N' };
        let operand = |position: usize| {
            call.matrices[position.min(call.matrices.len() - 1)].nth(matrix, call.scalar)
        };
        let (a, b, c, depth) = (operand(0), operand(1), operand(2), call.depth());
        let [trans_a, trans_b] = call.transpositions().map(|code| &b"NTC"[code as usize]);
        let side = &b"LR"[usize::from(call.options.is_right)];
        let triangle = &b"LU"[usize::from(call.options.is_upper)];
        let own_pivots = if a.batch_stride == 0 { 0 } else { matrix * a.rows as usize };
        let (pivots, [alpha, beta]) = (self.pivots.wrapping_add(own_pivots), call.coefficients());
        let (n, mut status): (&c_int, c_int) = (&a.rows, 0);
        let info = &raw mut status;
        // SAFETY: these are the parameters of BLAS and LAPACK, and the matrices are live.
        unsafe {
            match call.routine {
                "gemm" => call!(
                    symbol, trans_a, trans_b, &c.rows, &c.cols, &depth, alpha, a.start, &a.ld,
                    b.start, &b.ld, beta, c.start, &c.ld, ONE_LETTER, ONE_LETTER,
                ),
                "trsm" => call!(
                    symbol, side, triangle, trans_a, diagonal, &b.rows, &b.cols, alpha, a.start,
                    &a.ld, b.start, &b.ld, ONE_LETTER, ONE_LETTER, ONE_LETTER, ONE_LETTER,
                ),
                "getrf" => call!(symbol, n, &a.cols, a.start, &a.ld, pivots, info),
                "geqrf" => {
                    // The taus, and then room for any block size that LAPACK may choose.
                    let length = a.cols.saturating_mul(MAX_BLOCK);
                    let mut elements = Vec::<c64>::with_capacity(a.cols as usize + length as usize);
                    let (taus, work) =
                        (elements.as_mut_ptr(), elements.as_mut_ptr().add(a.cols as usize));
                    call!(symbol, n, &a.cols, a.start, &a.ld, taus, work, &length, info)
                }
                "potrf" => call!(symbol, triangle, n, a.start, &a.ld, info, ONE_LETTER),
                "getrs" => call!(
                    symbol, trans_a, n, &b.cols, a.start, &a.ld, pivots, b.start, &b.ld, info,
                    ONE_LETTER,
                ),
                _ => call!(
                    symbol, triangle, n, &b.cols, a.start, &a.ld, b.start, &b.ld, info, ONE_LETTER,
                ),
            }
        }
        status
    }
}
