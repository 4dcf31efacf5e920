//! Every CUDA kernel compiles, which needs no GPU.

use std::collections::{BTreeSet, HashSet};

use latite_device::{Info, Nvrtc};
use latite_harness::sources;

use crate::on_chip::EXACT_CASES;
use crate::support::{STENCIL, exact_on_chip, isolate};

/// With the blocked routines, these workloads use every kernel, every type, and every layout class of the product.
const EVERY_KERNEL: [&str; 59] = [
    "gemm/f64/4096",
    "gemm/f32/33:trans=tt",
    "gemm/c32/64:trans=nt:step=2",
    "gesv/c64/30",
    "getrf/f64/32/1000",
    "geqrf/f32/200x9",
    "getrf/f32/3/99:mixed",
    "potri/c32/5/1000",
    "hemm/f64/5/1000",
    "lacpy/c32/3",
    "lange/f64/3",
    "det/c64/3",
    "gather/f16/3/4",
    "scan/c32/3x5/4",
    "axpy/bf16/999",
    "nrm2/c32/99999",
    "gemv/f16/999",
    "gemv/f32/4096:trans=t",
    "hpmv/c64/999",
    "tbmv/f64/999",
    "trsv/f64/4096",
    "her2/c32/99",
    "gemm/f16/4096",
    "refine/c64/3",
    "getrf/f64/3000x32",
    "getrf/c32/20000x32",
    "geqrf/f64/20000x32",
    "syevd/f32/3000",
    "syevd/f64/300:values-only",
    "gesdd/f64/300",
    "gesdd/f32/300:values-only",
    "gelsd/f64/50x6/5000",
    "gelsd/c32/7x1",
    "syevd/c64/4/999",
    "syevd/f32/1:values-only",
    "gesdd/f64/3/999",
    "gesdd/c32/2x4:full",
    "gehrd/c64/3000",
    "geev/f64/32/1000",
    "geev/c32/200:values-only",
    "gees/f32/9/3:sorted",
    "expm/f64/32/1000",
    "expm/c32/7/1000:frechet",
    "expm/f32/200",
    "sqrtm/c64/9",
    "polar/f32/3/999",
    "hermitian_power/f32/3/999",
    "sytrd/f32/400/50",
    "gebrd/f32/300/50",
    "gemm/bf16/5/1000",
    "getrs/f64/16/1000:pointers",
    "gemm/f32/200/9:pointers",
    "gemv/c32/200/9:pointers",
    "posv/f32/12/100000:mixed",
    "fused-caxpbypzYmbwcDotProductWYNormY/c64/9000000",
    "fused-axpyNorm/i16/9000000:complex",
    "fused-copy/bf16/5:from=f16",
    "fused-copy/f64/5:from=i16",
    STENCIL,
];

/// The kernels that need the tensor cores of sm_80.
const FROM_SM_80: [&str; 13] = [
    "factor_lu_in_tiles",
    "factor_cholesky_in_tiles",
    "factor_qr_in_tiles",
    "solve_in_tiles",
    "reflect_in_tiles",
    "factor_lu_left_looking",
    "factor_cholesky_left_looking",
    "factor_qr_left_looking",
    "solve_left_looking",
    "factor_cholesky_tiles",
    "fused_trsm",
    "gemm_half",
    "gemm_tensor",
];

/// The name of each kernel in the library's sources, but for the one that only `bench` launches.
fn kernel_names() -> BTreeSet<String> {
    let files = glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/../latite-core/src/**/*.cl"));
    let text = String::from_iter(files.unwrap().flatten().flat_map(std::fs::read_to_string));
    let names =
        text.lines().filter_map(|line| Some(line.strip_prefix("KERNEL ")?.split_once('(')?.0));
    names.filter(|name| *name != "run_at_peak").map(String::from).collect()
}

#[test]
#[ignore = "needs NVRTC"]
fn every_cuda_variant_compiles_for_each_architecture() {
    isolate();
    for capability in [75, 80, 90, 120] {
        let nvrtc = Nvrtc::find(13, capability).unwrap();
        let mut cases: Vec<(&str, &str)> = EVERY_KERNEL.map(|workload| ("", workload)).into();
        let blocked = ["gesv/c64/300", "potrf/f32/200", "geqrf/f32/200x40"];
        let portable =
            "on_chip.enabled=false,register_panel.enabled=false,cholesky_tiles.enabled=false";
        cases.extend(blocked.map(|workload| (portable, workload)));
        cases.push(("gemm.variant=portable", "gemm/c64/4096:trans=tn"));
        cases.extend(
            (capability >= 80).then_some(("gemm.variant=tensor", "gemm/c64/4096:trans=tn")),
        );
        cases.extend(
            (capability >= 90).then_some(("gemm.variant=tensor,gemm.mma_depth=16", "gemm/f32/64")),
        );
        cases.extend((capability >= 80).then_some(("gemm.variant=half", "gemm/bf16/512:trans=tt")));
        cases
            .extend((capability >= 80).then_some(("cholesky_tiles.enabled=true", "potrf/c64/300")));
        cases.push(("fused_trsm.enabled=true", "trsm/c32/100"));
        let panels = ["getrf/f64/256/9", "potrf/f32/100/9", "geqrf/c32/200/9", "getri/c64/100/9"];
        cases.extend(panels.map(|workload| ("left_looking.enabled=true", workload)));
        let tiles = [
            "getrf/c32/41/9",
            "potrf/f32/41/9",
            "geqrf/f64/100/9",
            "getri/c64/41/9",
            "orgqr/f64/41/9",
        ];
        cases.extend(tiles.map(|workload| ("warp_tiles.enabled=true", workload)));
        cases.push(("permute_whole.enabled=true", "getrs/f64/300:rhs=2"));
        let exact = EXACT_CASES.map(|(threads, workload)| (exact_on_chip(threads), workload));
        cases.extend(exact.iter().map(|(overrides, workload)| (overrides.as_str(), *workload)));
        let sources = cases.iter().flat_map(|(overrides, workload)| {
            sources(Info::imaginary_cuda(capability), overrides, &workload.parse().unwrap())
                .unwrap()
        });
        let sources: HashSet<_> = sources.collect();
        for mut source in sources.iter().cloned() {
            if source.entry == "fused" {
                // An expression need not use each of its values, such as that of a write.
                source.text.insert_str(0, "#pragma nv_diag_suppress 177, 550\n");
            }
            let (cubin, report) = nvrtc.compile(&source, capability).unwrap();
            assert!(cubin.starts_with(b"\x7fELF") && !report.contains("warning"), "{report}");
            // An array that is indexed at run time lands on the stack, though nothing has spilled.
            assert!(
                report.contains(" 0 bytes stack frame")
                    || !report.contains(" 0 bytes spill stores"),
                "{report}"
            );
        }
        let mut expected = kernel_names();
        expected.retain(|name| capability >= 80 || !FROM_SM_80.contains(&name.as_str()));
        let compiled = BTreeSet::from_iter(sources.iter().map(|source| source.entry.to_owned()));
        assert_eq!(compiled, expected, "on sm_{capability}");
    }
}
