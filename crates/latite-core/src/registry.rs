//! The list of all that can be tuned. It stands above the kernels and algorithms that it names.

use latite_tune::database::Record;
use latite_tune::{Axis, Overrides, Parameters, kernel_hash};

use crate::kernels::{
    elementwise, functions, fused, gather, gemm, geqrf, getrf, host, latrd, level2, pivots, potrf,
    reduce, register_panel, schur, small, stedc, trevc, trsm,
};
use crate::linalg::functions::{Halving, Qdwh};
use crate::linalg::recursion::Recursion;
use crate::linalg::spectral::{divide, eigen, svd};
use crate::linalg::{blas, blocking, cholesky, inversion, lu, qr};
use crate::plan::Family;
use crate::{offload, ops};

/// The name of the family that takes a batch of middling order before any other is asked.
pub const WARP_TILES: &str = small::warp_tiles::WarpTiles::NAME;
/// The name of the family that is asked next, and takes larger matrices.
pub const LEFT_LOOKING: &str = small::left_looking::LeftLooking::NAME;
/// The name of the family that is asked last, and takes small problems.
pub const ON_CHIP: &str = small::on_chip::OnChip::NAME;

/// A family, without its types.
pub struct Entry {
    /// The name that records and overrides give the family.
    pub name: &'static str,
    /// Each parameter, with its values.
    pub axes: Vec<Axis>,
    text: &'static [&'static str],
}

impl Entry {
    fn of<F: Family>() -> Self {
        Self { name: F::NAME, axes: F::Parameters::axes(), text: F::TEXT }
    }
}

/// Whether a record was made for older kernel text, or else why this release cannot use it.
pub fn is_stale(record: &Record) -> Result<bool, String> {
    let family = families().into_iter().find(|family| family.name == record.family);
    let family = family.ok_or_else(|| format!("there is no family {:?}", record.family))?;
    Overrides::parse(&record.as_overrides(), &[(family.name, family.axes)])
        .map_err(|bad| bad.to_string())?;
    Ok(record.kernel != kernel_hash(crate::kernels::PRELUDE, family.text))
}

/// Everything that can be tuned: kernels first, and then algorithms, each after those that it calls.
pub fn families() -> Vec<Entry> {
    macro_rules! entries {
        ($($family:ty,)+) => { vec![$(Entry::of::<$family>()),+] };
    }
    entries![
        small::warp_tiles::WarpTiles,
        small::left_looking::LeftLooking,
        small::on_chip::OnChip,
        gemm::Gemm,
        gemm::Slabs,
        trsm::fused::FusedTrsm,
        register_panel::RegisterPanel,
        pivots::pivot_rows::PivotRows,
        pivots::permute_whole::PermuteWhole,
        potrf::tiles::CholeskyTiles,
        level2::gemv::Gemv,
        level2::band::BandProduct,
        reduce::sum_parts::SumParts,
        trsm::trsv::Trsv,
        level2::outer::Outer,
        elementwise::map::Map,
        reduce::vector::Reduce,
        elementwise::copy::Lacpy,
        elementwise::assemble::Assemble,
        elementwise::convert::Convert,
        gather::Gather,
        elementwise::renumber::Renumber,
        reduce::summary::Summarise,
        reduce::scan::Scanning,
        pivots::permute::Permute,
        trsm::substitution::Substitution,
        getrf::panel::LuPanel,
        potrf::panel::CholeskyPanel,
        geqrf::panel::QrPanel,
        latrd::panel::TwoSided,
        latrd::resident::ResidentPanel,
        latrd::unblocked::Unblocked,
        stedc::steqr::Steqr,
        stedc::laed_fused::FusedLaed,
        stedc::laed::Laed,
        stedc::bisection::Bisection,
        small::jacobi::fit::Jacobi,
        small::jacobi::spectrum::JacobiSpectrum,
        schur::gees::Gees,
        schur::gees::Gebal,
        schur::laqr5::Laqr5,
        schur::window_product::WindowProduct,
        schur::rsf2csf::Rsf2csf,
        schur::trsen::Trsen,
        trevc::Trevc,
        functions::expm::Expm,
        functions::squaring::Squaring,
        functions::combine::Combine,
        functions::trsyl::Trsyl,
        functions::power::Weigh,
        functions::conclude::Conclude,
        functions::digits::Digits,
        elementwise::rescale::Rescale,
        reduce::column_sums::ColumnSums,
        fused::Fused,
        fused::PartialSums,
        fused::Blocks,
        small::interleaved::Interleaved,
        small::direct::Direct,
        host::Threads,
        gemm::Slicing,
        trsm::trsv::Leaves,
        Recursion<blas::Trsm>,
        Recursion<blas::StructuredProduct>,
        blas::Expansion,
        Recursion<lu::Getrf>,
        Recursion<cholesky::Potrf>,
        Recursion<qr::Ormqr>,
        Recursion<qr::Geqrf>,
        qr::Tall,
        blocking::Blocking,
        inversion::Inversion,
        divide::Divide,
        eigen::Hseqr,
        eigen::Sygst,
        svd::Aspect,
        Recursion<Halving>,
        Qdwh,
        ops::Staging,
        ops::Paging,
        offload::Offload,
    ]
}
