//! Which batches CUDA's kernels read where they lie. `latite check` runs them on a card.

use latite_device::{Info, Source};
use latite_harness::sources;

fn on_an_h100(overrides: &str, workload: &str) -> Vec<Source> {
    sources(Info::imaginary_cuda(90), overrides, &workload.parse().unwrap()).unwrap()
}

fn copies_matrices(source: &Source) -> bool {
    source.entry == "gather" && source.text.contains("#define IS_INTEGER 0")
}

fn reads_pages(source: &Source) -> bool {
    source.text.contains("#define READS_PAGES 1")
}

#[test]
fn arrays_of_pointers_are_copied_only_if_their_matrices_are_large() {
    for workload in ["getrf/f64/53/4000", "getrs/c32/16/4000", "gemm/f32/256/50", "syevd/f64/100/9"]
    {
        assert!(!on_an_h100("", workload).iter().any(reads_pages), "{workload}");
        let workload = format!("{workload}:pointers");
        let in_place = on_an_h100("", &workload);
        assert!(
            in_place.iter().all(reads_pages) && !in_place.iter().any(copies_matrices),
            "{workload}"
        );
        assert!(on_an_h100("paging.enabled=false", &workload).iter().any(copies_matrices));
    }
    assert!(on_an_h100("", "gemm/f64/2048/2:pointers").iter().any(copies_matrices));
}

#[test]
fn many_mixed_sizes_need_no_copy_and_few_kernels() {
    let mut kernels = on_an_h100("", "gesv/f64/64/100000:mixed");
    assert!(!kernels.iter().any(copies_matrices));
    kernels.retain(|source| source.entry == "solve_on_chip");
    let texts = std::collections::HashSet::<_>::from_iter(kernels.iter().map(|own| &own.text));
    assert!((10..=24).contains(&texts.len()), "{}", texts.len());
}
