//! The list of all that can be tuned. It stands above the kernels and algorithms that it names.

use latite_tune::{Axis, Parameters};

use crate::kernels::{
    crew, elementwise, fused, gather, gemm, geqrf, getrf, host, latrd, level2, pivots, potrf,
    reduce, scattered, small, stedc, trsm,
};
use crate::linalg::recursion::Recursion;
use crate::linalg::spectral::{divide, eigen, svd};
use crate::linalg::{blas, blocking, cholesky, inversion, lu, offload, qr};
use crate::listed;
use crate::plan::Family;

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
        entry::<small::on_chip::OnChip>(),
        entry::<gemm::Gemm>(),
        entry::<gemm::Slabs>(),
        entry::<trsm::strip::Strip>(),
        entry::<crew::Crew>(),
        entry::<pivots::pivot_rows::PivotRows>(),
        entry::<potrf::cholesky_tiles::CholeskyTiles>(),
        entry::<level2::gemv::Gemv>(),
        entry::<level2::band::BandProduct>(),
        entry::<reduce::sum_parts::SumParts>(),
        entry::<trsm::trsv::Trsv>(),
        entry::<level2::outer::Outer>(),
        entry::<elementwise::map::Map>(),
        entry::<reduce::vector::Reduce>(),
        entry::<elementwise::copy::Copy>(),
        entry::<elementwise::assemble::Assemble>(),
        entry::<elementwise::convert::Convert>(),
        entry::<gather::Gather>(),
        entry::<gather::pivots::GatherPivots>(),
        entry::<scattered::Scattered>(),
        entry::<pivots::renumber::Renumber>(),
        entry::<reduce::summary::Summarise>(),
        entry::<reduce::scan::Scanning>(),
        entry::<pivots::permute::Permute>(),
        entry::<trsm::substitution::Substitution>(),
        entry::<getrf::lu_panel::LuPanel>(),
        entry::<potrf::cholesky_panel::CholeskyPanel>(),
        entry::<geqrf::qr_panel::QrPanel>(),
        entry::<latrd::two_sided::TwoSided>(),
        entry::<latrd::two_sided_teams::TwoSidedTeams>(),
        entry::<stedc::sweeps::Sweeps>(),
        entry::<stedc::merge::Merge>(),
        entry::<stedc::bisection::Bisection>(),
        entry::<elementwise::rescale::Rescale>(),
        entry::<reduce::column_sums::ColumnSums>(),
        entry::<fused::Fused>(),
        entry::<fused::PartialSums>(),
        entry::<fused::Blocks>(),
        entry::<small::interleaved::Interleaved>(),
        entry::<host::Threads>(),
        entry::<gemm::Slicing>(),
        entry::<trsm::trsv::Leaves>(),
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
