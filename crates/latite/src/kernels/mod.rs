//! The kernel families. Each folder holds all there is to know about one: its key, its parameters
//! with their constraints and cost model, its launch, its kernel text and its code for `cpu`.
//!
//! A family trusts its caller: the views agree in device, type, shape and count, and an output
//! overlaps no input.

pub mod assemble;
pub mod band;
pub mod bisection;
mod block;
pub mod chain;
pub mod cholesky_panel;
pub mod cholesky_tiles;
pub mod column_sums;
pub mod convert;
pub mod copy;
pub mod crew;
pub mod fused;
pub mod gather;
pub mod gemm;
pub mod gemv;
pub mod host;
pub mod interleaved;
mod launch;
pub mod lu_panel;
pub mod map;
pub mod merge;
pub mod on_chip;
pub mod outer;
pub mod peak;
pub mod permute;
pub mod pivot_rows;
pub mod qr_panel;
pub mod reduce;
pub mod renumber;
pub mod rescale;
pub mod scan;
pub mod scattered;
mod source;
pub mod strip;
pub mod substitution;
mod sum_parts;
pub mod summary;
pub mod sweeps;
mod teams;
pub mod trsv;
pub mod two_sided;
pub mod two_sided_teams;

use latite_device::Info;
use latite_tune::{Axis, Constraint, Parameters, require};

use crate::device::Family;
use crate::recursion::Recursion;
use crate::{ScalarType, blas, blocking, cholesky, inversion, listed, lu, offload, qr};
use crate::{divide, eigen, svd};

pub use block::{Block, Method};
pub use source::hash_of;

/// The bytes of the widest load.
const PACK_BYTES: usize = 16;
/// Those of a multiprocessor and of a thread, on every NVIDIA card that CUDA 13 supports.
const UNIT_REGISTERS: usize = 65_536;
const THREAD_REGISTERS: usize = 255;

/// The elements in a kernel's `Pack`.
fn pack_length(scalar: ScalarType, is_aligned: bool) -> usize {
    if is_aligned { PACK_BYTES / scalar.size() } else { 1 }
}

/// A family, without its types.
pub struct Entry {
    pub name: &'static str,
    pub axes: Vec<Axis>,
    pub text: &'static [&'static str],
}

/// Everything that can be tuned: kernels first, and then algorithms, each after those that it calls.
pub fn families() -> Vec<Entry> {
    fn entry<F: Family>() -> Entry {
        Entry { name: F::NAME, axes: F::Parameters::axes(), text: F::TEXT }
    }
    vec![
        entry::<on_chip::OnChip>(),
        entry::<gemm::Gemm>(),
        entry::<gemm::Slabs>(),
        entry::<strip::Strip>(),
        entry::<crew::Crew>(),
        entry::<pivot_rows::PivotRows>(),
        entry::<cholesky_tiles::CholeskyTiles>(),
        entry::<gemv::Gemv>(),
        entry::<band::BandProduct>(),
        entry::<sum_parts::SumParts>(),
        entry::<trsv::Trsv>(),
        entry::<outer::Outer>(),
        entry::<map::Map>(),
        entry::<reduce::Reduce>(),
        entry::<copy::Copy>(),
        entry::<assemble::Assemble>(),
        entry::<convert::Convert>(),
        entry::<gather::Gather>(),
        entry::<gather::pivots::GatherPivots>(),
        entry::<scattered::Scattered>(),
        entry::<renumber::Renumber>(),
        entry::<summary::Summarise>(),
        entry::<scan::Scanning>(),
        entry::<permute::Permute>(),
        entry::<substitution::Substitution>(),
        entry::<lu_panel::LuPanel>(),
        entry::<cholesky_panel::CholeskyPanel>(),
        entry::<qr_panel::QrPanel>(),
        entry::<two_sided::TwoSided>(),
        entry::<two_sided_teams::TwoSidedTeams>(),
        entry::<sweeps::Sweeps>(),
        entry::<merge::Merge>(),
        entry::<bisection::Bisection>(),
        entry::<rescale::Rescale>(),
        entry::<column_sums::ColumnSums>(),
        entry::<fused::Fused>(),
        entry::<fused::PartialSums>(),
        entry::<fused::Blocks>(),
        entry::<interleaved::Interleaved>(),
        entry::<host::Threads>(),
        entry::<gemm::Slicing>(),
        entry::<trsv::Leaves>(),
        entry::<Recursion<blas::Trsm>>(),
        entry::<Recursion<blas::StructuredProduct>>(),
        entry::<Recursion<lu::Getrf>>(),
        entry::<Recursion<cholesky::Potrf>>(),
        entry::<Recursion<qr::Ormqr>>(),
        entry::<Recursion<qr::Geqrf>>(),
        entry::<qr::Tall>(),
        entry::<blocking::Blocking>(),
        entry::<inversion::Inversion>(),
        entry::<divide::Divide>(),
        entry::<eigen::Hseqr>(),
        entry::<eigen::Sygst>(),
        entry::<svd::Aspect>(),
        entry::<listed::Classes>(),
        entry::<offload::Offload>(),
    ]
}

/// The limits that every work-group must keep.
fn require_group_fits(device: &Info, threads: usize, local_bytes: usize) -> Constraint {
    require(threads <= device.group_threads, "a work-group has too many threads")?;
    require(local_bytes <= device.local_bytes, "a work-group needs too much local memory")
}

/// `preferred` and each smaller power of two: a model's fallbacks for a device with less room.
pub fn halving_from(preferred: usize) -> impl Iterator<Item = usize> + Clone {
    (0..=preferred.ilog2()).rev().map(|power| 1 << power)
}
