//! What needs other programs installed: Oclgrind and the peers.

use crate::support::{STENCIL, exact_on_chip, finish, latite};

#[test]
#[ignore = "needs LATITE_OCLGRIND, the path of liboclgrind-rt.so"]
fn oclgrind_finds_no_race_and_no_access_out_of_bounds() {
    let products = ["gemm/f32/33x9x35:beta=1:ld=36", "gemmt/c32/18x18x5/2:trans=cn:upper:step=-2"];
    let others = [
        "gesv/f32/19:rhs=2",
        "getrs/f32/9/2:trans=t",
        "posv/c32/11:upper",
        "lacpy/f32/33x5:trans=t",
        "lange/f32/35x2",
        "gels/f32/11x5",
        "gesv/f32/4/9:mixed",
        "det/c32/5/3",
        "gather/f32/5x3/6:step=-2",
        "scan/c32/9x7/3:row-major",
    ];
    let small_blocks = "on_chip.enabled=false,lu.leaf=4,trsm.leaf=8,cholesky.leaf=8,lu_panel.threads=8,cholesky_panel.threads=16,substitution.threads=32,\
                        permute.threads=8,gemm.tile_rows=16,gemm.tile_cols=8,gemm.tile_depth=8";
    let deep = ["gemm/f64/33x9x70:trans=nt:ld=34", "gemm/c64/17x9x50:trans=cn:beta=1"];
    let with_vectors = [
        "swap/f32/7x3:ld=8",
        "had/c32/9:beta=1",
        "dot/f32/77",
        "iamax/c32/41:step=2",
        "symv/f32/37:ld=40",
        "gemv/f32/37x9:trans=t",
        "hbmv/c32/19:k=5",
        "tpsv/f32/21:upper",
        "hpr2/c32/9",
        "gemm/f32/3x2x520",
    ];
    let small_tiles = "on_chip.enabled=false,map.threads=8,reduce.threads=8,reduce.unroll=1,reduce.steps=1,\
                       gemv.threads=8,gemv.threads_down=4,gemv.packs=1,gemv.tiles=2,sum_parts.threads=8,sum_parts.ways=2,\
                       band.threads=8,band.ways=4,outer.threads=16,trsv.block=8,trsv.threads=16,trsv.step=2,\
                       gemm.tile_rows=16,gemm.tile_cols=8,gemm.tile_depth=8";
    let (exact, on_chip) = (
        exact_on_chip([4, 2]),
        [
            "gesv/f32/11/5:rhs=2",
            "posv/f32/5/3",
            "gels/f32/7x5/2",
            "inverse/f32/6/3",
            "trmm/f32/5/2",
        ],
    );
    // Oclgrind takes any exchange between work-groups for a race, so Cholesky has one tile.
    let in_registers = "on_chip.enabled=false,gemm.variant=portable,gemm.tile_rows=16,gemm.tile_cols=8,gemm.tile_depth=8,\
                    blocking.leaf=8,register_panel.enabled=true,register_panel.scope=cluster,register_panel.threads=32,register_panel.elements=8,\
                    cholesky_tiles.enabled=true,cholesky_tiles.side=32";
    let in_panels = "on_chip.enabled=false,two_sided_teams.enabled=false,two_sided.width=4,two_sided.threads=8,\
                     two_sided.depth=1,divide.leaf=4,steqr.threads=16,laed.threads=4,fused_laed.threads=16,rescale.threads=8,\
                     gemm.tile_rows=16,gemm.tile_cols=8,gemm.tile_depth=8";
    let resident = "on_chip.enabled=false,two_sided_teams.enabled=false,resident_panel.enabled=true,resident_panel.width=4,\
                    resident_panel.threads=16,rescale.threads=8,gemm.tile_rows=16,gemm.tile_cols=8,gemm.tile_depth=8";
    let in_groups = "on_chip.enabled=false,two_sided_teams.threads=16,steqr.threads=16,rescale.threads=8,\
                    gemm.tile_rows=16,gemm.tile_cols=8,gemm.tile_depth=8";
    let in_teams = "gees.team=4,gees.threads=4,trevc.team=4,trevc.threads=4,trsen.team=4,trsen.threads=4,\
                    expm.team=4,expm.threads=4,trsyl.team=4,trsyl.threads=4,on_chip.enabled=false,\
                    gemm.tile_rows=16,gemm.tile_cols=8,gemm.tile_depth=8";
    let in_windows = format!(
        "{in_panels},gees.enabled=false,gebal.threads=4,hseqr.leaf=8,hseqr.bulges=2,laqr5.width=16,\
         laqr5.threads=64,window_product.threads=4"
    );
    for (simulation, overrides, workloads) in [
        (
            "checked,laptop",
            in_teams,
            &[
                "geev/f32/6/2:left-vectors:graded",
                "gees/f32/6:sorted",
                "expm/c32/5:frechet",
                "sqrtm/c32/5",
            ][..],
        ),
        ("checked,laptop", &in_windows, &["gees/f32/19"]),
        (
            "checked,laptop",
            in_panels,
            &["gehrd/c32/7", "syevd/f32/9", "gesdd/f32/10x9:values-only", "gesdd/f32/10x9"],
        ),
        (
            "checked,laptop",
            in_groups,
            &["gehrd/f32/4/5", "syevd/c32/4/5", "gelsd/f32/5x3/4", "gelsd/f32/3x5/4"],
        ),
        ("checked,laptop", resident, &["sytrd/c32/18/2", "gebrd/f32/18x11/2"]),
        ("checked,laptop", &format!("{in_panels},fused_laed.enabled=false"), &["gesdd/f32/9"]),
        ("checked,hopper", in_registers, &["getrf/f64/45x11", "geqrf/f64/45x11", "potrf/f64/29"]),
        (
            "checked,hopper",
            "on_chip.enabled=false,warp_tiles.enabled=true",
            &["gesv/c32/19:rhs=19", "potrf/c32/19", "orgqr/c32/21x19"],
        ),
        ("checked", "on_chip.enabled=false", &["refine/c64/5/2:rhs=2"]),
        ("checked,laptop", exact.as_str(), &on_chip),
        ("checked,laptop", "", &products),
        ("checked,laptop", "fused.threads=16,fused.depth=2", &[STENCIL, "fused-xpaycDotzy/c32/41"]),
        ("checked,laptop", small_blocks, &others),
        ("checked,laptop", small_tiles, &with_vectors),
        ("checked,hopper", "gemm.stages=2,gemm.mma_depth=4", &deep),
    ] {
        let mut command = latite(&["check", "--device", "opencl:0", "--set", overrides]);
        command.args(workloads).env("OPENCL_DYLIB_PATH", std::env::var("LATITE_OCLGRIND").unwrap());
        command
            .env("LATITE_SIMULATE", simulation)
            .env("LATITE_NUM_THREADS", "1")
            .env("OCLGRIND_DATA_RACES", "1");
        // Oclgrind's interpreter lacks some intrinsics that its optimiser and inliner emit.
        command.env("OCLGRIND_BUILD_OPTIONS", "-cl-opt-disable -Dalways_inline=noinline");
        // Oclgrind exits with 0 whatever it finds, so anything beside our own first line is a finding.
        let finished = finish(command.env("OCLGRIND_UNIFORM_WRITES", "1")).expect(0, "Oclgrind");
        // Oclgrind's compiler counts remarks on style even under `-w`.
        let is_count = |line: &&str| line.contains(" warning") && line.ends_with(" generated.");
        let findings = finished.errors.lines().filter(|line| !is_count(line));
        assert_eq!(findings.count(), 1, "{}", finished.errors);
    }
}

#[test]
#[ignore = "needs OpenBLAS, CLBlast and an OpenCL device"]
fn peers_are_found_and_compute_what_latite_does() {
    let on_cpu = [
        "gemm/c32/9x8x7:trans=cn:beta=2",
        "trsm/f64/9:right:upper",
        "getrf/f32/9",
        "getrs/c64/9:trans=t",
        "potrf/f64/9:upper",
        "potrs/f32/9",
        "geqrf/c64/9x5",
        "getrf/f64/9x4/5",
        "getrs/f64/9/5",
        "getrs/c32/9/5:shared",
        "potrf/f32/4/101",
        "gemm/f32/4/3:shared",
    ];
    for (device, peer, workloads) in [
        ("cpu", "OpenBLAS", &on_cpu[..]),
        (
            "opencl:0",
            "CLBlast",
            &["gemm/c64/9x8x7:trans=cn:alpha=2-i", "gemv/f32/9x8:trans=t:beta=1"],
        ),
    ] {
        let finished =
            finish(latite(&["bench", "--peers", "--json", "--device", device]).args(workloads))
                .expect(0, "");
        for row in finished.json().as_array().unwrap() {
            assert!(
                row["peer"].as_str().is_some_and(|name| name.starts_with(peer)),
                "{}",
                finished.errors
            );
            assert!(row["speedup"].as_f64().unwrap() > 0.0);
        }
    }
}
