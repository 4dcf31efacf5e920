//! Batches of tiny problems on `cpu`, with SIMD across the matrices.
//!
//! A column of four elements cannot fill a SIMD register, but the same element of eight matrices
//! can. So each thread copies a few matrices side by side into its cache, works on them in step, and
//! copies them back. No lane's values ever decide what another lane computes.

mod cholesky;
mod group;
mod lu;
mod pack;
mod product;
mod qr;
mod substitution;

use std::fmt;

use latite_device::Info;
use latite_tune::{Bucket, Constraint};

use crate::base::{Result, ScalarType};
use crate::plan::Family;
use crate::view::View;
pub use cholesky::factor as factor_cholesky;
pub use lu::factor as factor_lu;
pub use product::multiply;
pub use qr::factor as factor_qr;
pub use substitution::solve as substitute;

/// The bytes of a cache line, and of the widest SIMD register.
const PACK_BYTES: usize = 64;
/// Past this many rows or columns, a group leaves the cache and the choice is not worth a search.
pub const LARGEST_EXTENT: usize = 96;
/// Moving an element in and out takes as long as this many multiply-adds in a large product.
const ELEMENT_COST: usize = 32;

pub struct Interleaved;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Task {
    Lu,
    Cholesky,
    Qr,
    Substitution,
    Product,
}

impl fmt::Display for Task {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        task: Task,
        rows: Bucket,
        cols: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// Over the keys, this is the cross-over to the recursive algorithm.
        enabled: bool = [false, true],
    }
}

impl Family for Interleaved {
    const NAME: &'static str = "interleaved";
    type Key = Key;
    type Parameters = Parameters;

    fn check(_: &Parameters, _: &Key, _: &Info) -> Constraint {
        Ok(())
    }

    fn model(key: &Key, _: &Info) -> Vec<Parameters> {
        let fills_a_group = key.count.size() * key.scalar.size() >= PACK_BYTES;
        // More rows or right-hand sides than this fill the registers by themselves.
        let (tallest, widest) = match key.task {
            Task::Product => (6, 6),
            Task::Substitution => (32, 8),
            _ => (32, 32),
        };
        let is_tiny = key.rows.size() <= tallest && key.cols.size() <= widest;
        let enabled = fills_a_group && is_tiny && crate::kernels::host::has_fma();
        vec![Parameters { enabled }]
    }
}

/// Whether this family takes the whole of the problem that has this output.
pub fn takes(task: Task, output: &View) -> Result<bool> {
    let is_tiny = output.rows().max(output.cols()) <= LARGEST_EXTENT;
    if !(output.device.is_host() && output.count() > 1 && is_tiny) || output.scalar.is_half() {
        return Ok(false);
    }
    let (scalar, [rows, cols, count]) = (output.scalar, output.buckets());
    let key = Key { scalar, task, rows, cols, count };
    Ok(output.device.parameters::<Interleaved>(key)?.enabled)
}

/// Calls `$task::<T, LANES>($argument…, matrices)` on each thread's share of the batch of `$output`.
macro_rules! share_out {
    ($output:expr, $task:ident($($argument:expr),*)) => {{
        use $crate::plan::Family;
        use $crate::kernels::small::interleaved::{ELEMENT_COST, Interleaved, PACK_BYTES};
        let work = $output.rows() * $output.cols() * ($output.rows() + ELEMENT_COST);
        let lanes = PACK_BYTES / $output.scalar.size();
        $crate::kernels::host::spread_batch(Interleaved::NAME, &$output, work, lanes, &|matrices| {
            $crate::with_scalar!($output.scalar, T => $crate::kernels::host::with_simd(
                // SAFETY: the shares are disjoint, and an output overlaps no input.
                #[inline(always)]
                || unsafe { $task::<T, { PACK_BYTES / size_of::<T>() }>($($argument,)* matrices) },
            ))
        })
    }};
}
use share_out;
