// Computes C = alpha * A * B + beta * C, the BLAS's gemm or on one triangle gemmt, with plain
// multiply-adds on any device.
//
// A work-group computes one tile of C, a slab of TILE_DEPTH at a time, and portable_layout.h says
// which sums a thread has. While the threads multiply one slab from local memory, the next is on
// its way into their registers. In local memory a slab has A_PITCH or B_PITCH elements for each
// step in depth, whatever the operand's layout.
//
// Defines: PART_ROWS, PART_COLS, RUN, UNROLLED_DEPTH, A_PITCH, B_PITCH, and those of tile.h and
// epilogue.h.

// As `packs_per_thread`, which is no constant for an array's length. All here is a power of two.
#define PACKS_PER_THREAD(full_extent) (((full_extent)*TILE_DEPTH / PACK + THREADS - 1) / THREADS)

FUNCTION void fetch_slab(Pack* packs, Reader* reader, int depth) {
    UNROLL_ON_GPU
    for (int iteration = 0; iteration < PACKS_PER_THREAD(reader->full_extent); iteration++) {
        const PackSource source = locate_pack(*reader, iteration, depth);
        if (source.count == PACK) {
            packs[iteration] = *(GLOBAL const Pack*)source.from;
        } else {
            UNROLL_ON_GPU
            for (int i = 0; i < PACK; i++)
                packs[iteration].values[i] = i < source.count ? source.from[i] : narrow(ZERO);
        }
    }
    advance(reader);
}

FUNCTION void store_slab(LOCAL scalar* slab, int pitch, const Pack* packs, Reader reader,
                         bool conjugates) {
    UNROLL_ON_GPU
    for (int iteration = 0; iteration < PACKS_PER_THREAD(reader.full_extent); iteration++) {
        const PackSource source = locate_pack(reader, iteration, 0);
        LOCAL scalar* to = slab + source.to.depth * pitch + source.to.outer;
        UNROLL_ON_GPU
        for (int i = 0; i < PACK; i++)
            if (source.exists)
                to[reader.along_depth ? i * pitch : i] =
                    conjugate_if(conjugates, widen(packs[iteration].values[i]));
    }
}

FUNCTION void multiply_slabs(scalar sums[PART_ROWS][PART_COLS], LOCAL const scalar* a_slab,
                             LOCAL const scalar* b_slab) {
    UNROLL_BY(UNROLLED_DEPTH)
    for (int k = 0; k < TILE_DEPTH; k++) {
        scalar a[PART_ROWS];
        UNROLL
        for (int i = 0; i < PART_ROWS; i++) a[i] = a_slab[k * A_PITCH + row_step(i)];
        UNROLL
        for (int j = 0; j < PART_COLS; j++) {
            const scalar b = b_slab[k * B_PITCH + col_step(j)];
            UNROLL
            for (int i = 0; i < PART_ROWS; i++) sums[i][j] = multiply_add(a[i], b, sums[i][j]);
        }
    }
}

KERNEL gemm_portable(index_t first_group, Problem problem, scalar alpha, GLOBAL const element* a,
                     Strides a_strides, GLOBAL const element* b, Strides b_strides, scalar beta,
                     GLOBAL element* c, Strides c_strides) {
    LOCAL_ARRAY(scalar, a_slab, TILE_DEPTH * A_PITCH);
    LOCAL_ARRAY(scalar, b_slab, TILE_DEPTH * B_PITCH);
    const Tile tile = locate_tile(problem, GROUP);
    const index_t depth = is_masked_out(tile) ? 0 : tile.depth;
    c = tile_corner(tile, c, c_strides);
    Reader a_reader =
        open_reader(a, a_strides, tile, tile.row, tile.rows, TILE_ROWS, A_ALONG_DEPTH);
    Reader b_reader =
        open_reader(b, b_strides, tile, tile.col, tile.cols, TILE_COLS, B_ALONG_DEPTH);

    scalar sums[PART_ROWS][PART_COLS];
    UNROLL
    for (int n = 0; n < PART_ROWS * PART_COLS; n++) sums[n % PART_ROWS][n / PART_ROWS] = ZERO;

    Pack a_packs[PACKS_PER_THREAD(TILE_ROWS)], b_packs[PACKS_PER_THREAD(TILE_COLS)];
    fetch_slab(a_packs, &a_reader, clipped(depth, TILE_DEPTH));
    fetch_slab(b_packs, &b_reader, clipped(depth, TILE_DEPTH));
    KEEP_ROLLED
    for (index_t left = depth; left > 0; left -= TILE_DEPTH) {
        store_slab(a_slab, A_PITCH, a_packs, a_reader, false);
        store_slab(b_slab, B_PITCH, b_packs, b_reader, problem.conjugates_b);
        LOCAL_BARRIER();
        const int next_depth = clipped(left - TILE_DEPTH, TILE_DEPTH);
        fetch_slab(a_packs, &a_reader, next_depth);
        fetch_slab(b_packs, &b_reader, next_depth);
        multiply_slabs(sums, a_slab + FIRST_ROW, b_slab + FIRST_COL);
        LOCAL_BARRIER();
    }
    write_results(problem, tile, alpha, sums, beta, c, c_strides);
}
