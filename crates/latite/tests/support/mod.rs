//! What the tests of the library and those of the `latite` program share.

#![allow(dead_code, unused_imports, reason = "each test program uses a part of this")]

mod devices;
#[cfg(target_os = "linux")]
pub mod limits;
mod processes;

pub use devices::*;
use latite::c64;
pub use processes::*;

/// A fused pass: the sum of x[index − 1] where a coordinate is not 0, in blocks of 6.
pub const STENCIL: &str = "fused/f32/300:code=vector.f32.block6,vector.f32.f16,read.0.-1,coordinate.1.7,\
                       zero.i64,eq.1.2,zero.f32,select.3.4.0,write.1.5.5,sum.6.6";

/// The overrides that compile `on_chip` for exact sizes, with this grid of threads to a matrix.
pub fn exact_on_chip([rows, cols]: [usize; 2]) -> String {
    let team = format!("thread_rows={rows},on_chip.thread_cols={cols},on_chip.threads=32");
    format!("on_chip.enabled=true,on_chip.exact=true,on_chip.columns=16,on_chip.{team}")
}

#[track_caller]
pub fn assert_close(actual: impl Into<c64>, expected: impl Into<c64>, relative_error: f64) {
    let (actual, expected) = (actual.into(), expected.into());
    assert!(
        (actual - expected).norm() <= relative_error * expected.norm(),
        "{actual} is not {expected}"
    );
}

/// Asserts that `run` succeeds within ten tries.
///
/// A busy machine can spend a whole budget on compiling, which the next run finds in the cache.
#[track_caller]
pub fn in_a_few_runs(run: impl FnMut(u32) -> bool) {
    assert!((1..=10).any(run));
}
