// Computes C = alpha * A * B + beta * C, the BLAS's gemm or on one triangle gemmt, on the 16-bit
// matrix instructions, with sums in f32.
//
// A work-group computes one tile of C, and each of its warps PART_ROWS x PART_COLS of that. STAGES
// slabs of each operand are in local memory, or on their way there by asynchronous copies. A
// warpgroup's instruction is asynchronous too: the threads request a later stage while it runs. The
// previous one may still be reading its stage, so one stage fewer can be requested ahead.
//
// Defines: STAGES, and those of tile.h, epilogue.h and target/half_mma.h.

#define AHEAD (STAGES - 1 - WARPGROUPS)

FUNCTION void request_stage(LOCAL element* stage, Reader* a, Reader* b, index_t depth_left) {
    const int depth = clipped(depth_left, TILE_DEPTH);
    begin_stage(stage, *a, *b, depth);
    end_stage(stage, a, b, depth);
}

KERNEL gemm_half(index_t first_group, Problem problem, scalar alpha, GLOBAL const element* a,
                 Strides a_strides, GLOBAL const element* b, Strides b_strides, scalar beta,
                 GLOBAL element* c, Strides c_strides) {
    SWIZZLED_LOCAL_ARRAY(element, stages, STAGES * STAGE);
    const Tile tile = locate_tile(problem, GROUP);
    if (is_masked_out(tile)) return;
    c = tile_corner(tile, c, c_strides);
    Reader a_reader =
        open_reader(a, a_strides, tile, tile.row, tile.rows, TILE_ROWS, A_ALONG_DEPTH);
    Reader b_reader =
        open_reader(b, b_strides, tile, tile.col, tile.cols, TILE_COLS, B_ALONG_DEPTH);

    KEEP_ROLLED
    for (int n = 0; n < AHEAD; n++)
        request_stage(stages + n * STAGE, &a_reader, &b_reader, tile.depth - n * TILE_DEPTH);
    Sums sums = {{0}};
    int stage = 0, vacant = AHEAD * STAGE;
    KEEP_ROLLED
    for (index_t left = tile.depth; left > 0; left -= TILE_DEPTH) {
        AWAIT_COPIES(AHEAD - 1);
        PUBLISH_COPIES();
        LOCAL_BARRIER();
        if (WARPGROUPS) multiply_stage(sums, stages + stage);
        request_stage(stages + vacant, &a_reader, &b_reader, left - AHEAD * TILE_DEPTH);
        if (!WARPGROUPS) multiply_stage(sums, stages + stage);
        AWAIT_PRODUCTS(1);
        stage = stage == (STAGES - 1) * STAGE ? 0 : stage + STAGE;
        vacant = vacant == (STAGES - 1) * STAGE ? 0 : vacant + STAGE;
    }
    settle_sums(sums);
    write_results(problem, tile, alpha, sums, beta, c, c_strides);
}
