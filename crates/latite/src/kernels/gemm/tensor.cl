// The matrix product on the f64 matrix instruction, fed by asynchronous copies.
//
// A work-group computes one tile of C. STAGES slabs of each operand are in local memory or on their
// way there, laid out as they are in global memory, with lines padded to A_PITCH and B_PITCH so that
// no load of a fragment meets a bank conflict. Each step's fragments are loaded a step ahead.
//
// f32 is widened as it leaves local memory, which is exact, and is faster than f32 multiply-adds.
// A complex product is four real ones.

#define BLOCKS_DOWN (PART_ROWS / 16)
#define BLOCKS_ACROSS (PART_COLS / 8)
#define A_SLAB (A_PITCH * (A_ALONG_DEPTH ? TILE_ROWS : TILE_DEPTH))
#define B_SLAB (B_PITCH * (B_ALONG_DEPTH ? TILE_COLS : TILE_DEPTH))
#define STAGE (A_SLAB + B_SLAB)

FUNCTION int in_slab(bool along_depth, int pitch, int outer, int depth) {
    return along_depth ? outer * pitch + depth : depth * pitch + outer;
}

FUNCTION void request_slab(LOCAL scalar* slab, int pitch, Reader* reader, int turns, int depth) {
    UNROLL_ON_GPU
    for (int turn = 0; turn < turns; turn++) {
        const PackSource pack = locate_pack(*reader, turn, depth);
        const int to = in_slab(reader->along_depth, pitch, pack.to.outer, pack.to.depth);
        if (pack.exists) copy_async(slab + to, pack.from, PACK, pack.count);
    }
    advance(reader);
}

// Past the end of the operands this copies nothing, which keeps the count of batches regular.
FUNCTION void request_stage(LOCAL scalar* stage, Reader* a, Reader* b, index_t depth_left) {
    const int depth = clipped(depth_left, TILE_DEPTH);
    request_slab(stage, A_PITCH, a, PACKS_PER_THREAD(TILE_ROWS), depth);
    request_slab(stage + A_SLAB, B_PITCH, b, PACKS_PER_THREAD(TILE_COLS), depth);
    commit_copies();
}

typedef struct {
    scalar a[BLOCKS_DOWN][A_FRAGMENT];
    scalar b[BLOCKS_ACROSS][B_FRAGMENT];
} Fragments;

FUNCTION Fragments load_fragments(LOCAL const scalar* stage, int depth) {
    Fragments fragments;
    UNROLL_ON_GPU
    for (int n = 0; n < BLOCKS_DOWN * A_FRAGMENT; n++) {
        const Cell cell = a_cell(n % A_FRAGMENT);
        const int row = WARP_ROW + n / A_FRAGMENT * 16 + cell.row;
        fragments.a[n / A_FRAGMENT][n % A_FRAGMENT] =
            stage[in_slab(A_ALONG_DEPTH, A_PITCH, row, depth + cell.col)];
    }
    UNROLL_ON_GPU
    for (int n = 0; n < BLOCKS_ACROSS * B_FRAGMENT; n++) {
        const Cell cell = b_cell(n % B_FRAGMENT);
        const int col = WARP_COL + n / B_FRAGMENT * 8 + cell.col;
        fragments.b[n / B_FRAGMENT][n % B_FRAGMENT] =
            stage[A_SLAB + in_slab(B_ALONG_DEPTH, B_PITCH, col, depth + cell.row)];
    }
    return fragments;
}

enum { REAL, IMAGINARY };

FUNCTION double part_of(scalar z, int part) { return part == REAL ? real_part(z) : imaginary_part(z); }

// sums += (one part of A) * (one part of B), or minus that.
FUNCTION void multiply_parts(double sums[RESULT_ROWS][RESULT_COLS], const Fragments* fragments,
                             int a_part, int b_part, bool subtracts) {
    UNROLL_ON_GPU
    for (int j = 0; j < BLOCKS_ACROSS; j++) {
        double a[A_FRAGMENT], b[B_FRAGMENT];
        UNROLL_ON_GPU
        for (int n = 0; n < B_FRAGMENT; n++)
            b[n] = negate_if(subtracts, part_of(fragments->b[j][n], b_part));
        UNROLL_ON_GPU
        for (int i = 0; i < BLOCKS_DOWN; i++) {
            UNROLL_ON_GPU
            for (int n = 0; n < A_FRAGMENT; n++) a[n] = part_of(fragments->a[i][n], a_part);
            multiply_fragments(&sums[2 * i][2 * j], &sums[2 * i + 1][2 * j], a, b);
        }
    }
}

FUNCTION void accumulate(double sums[][RESULT_ROWS][RESULT_COLS], const Fragments* fragments,
                         bool conjugates_b) {
    multiply_parts(sums[REAL], fragments, REAL, REAL, false);
#if IS_COMPLEX
    multiply_parts(sums[IMAGINARY], fragments, IMAGINARY, REAL, false);
    multiply_parts(sums[REAL], fragments, IMAGINARY, IMAGINARY, !conjugates_b);
    multiply_parts(sums[IMAGINARY], fragments, REAL, IMAGINARY, conjugates_b);
#endif
}

KERNEL gemm_tensor(index_t first_group, Problem problem, scalar alpha, GLOBAL const scalar* a,
                   Strides a_strides, GLOBAL const scalar* b, Strides b_strides, scalar beta,
                   GLOBAL scalar* c, Strides c_strides) {
    DYNAMIC_LOCAL_ARRAY(scalar, stages, STAGES * STAGE);
    const Tile tile = locate_tile(problem, GROUP);
    if (is_masked_out(tile)) return;
    Reader a_reader =
        open_reader(a, a_strides, tile.matrix, tile.row, tile.rows, TILE_ROWS, A_ALONG_DEPTH);
    Reader b_reader =
        open_reader(b, b_strides, tile.matrix, tile.col, tile.cols, TILE_COLS, B_ALONG_DEPTH);

    KEEP_ROLLED
    for (int n = 0; n < STAGES; n++)
        request_stage(stages + n * STAGE, &a_reader, &b_reader, problem.depth - n * TILE_DEPTH);
    double sums[1 + IS_COMPLEX][RESULT_ROWS][RESULT_COLS] = {{{0}}};
    AWAIT_COPIES(STAGES - 1);
    LOCAL_BARRIER();

    int stage = 0;
    Fragments current = load_fragments(stages, 0);
    KEEP_ROLLED
    for (index_t left = problem.depth; left > 0; left -= TILE_DEPTH) {
        UNROLL_ON_GPU
        for (int depth = MMA_DEPTH; depth < TILE_DEPTH; depth += MMA_DEPTH) {
            const Fragments next = load_fragments(stages + stage, depth);
            accumulate(sums, &current, problem.conjugates_b);
            current = next;
        }
        // The stage's last fragments are in registers. After this one barrier the next stage can be
        // read and this one refilled, while the instruction works on those fragments.
        AWAIT_COPIES(STAGES - 2);
        LOCAL_BARRIER();
        const int emptied = stage;
        stage = stage == (STAGES - 1) * STAGE ? 0 : stage + STAGE;
        const Fragments next = load_fragments(stages + stage, 0);
        request_stage(stages + emptied, &a_reader, &b_reader, left - STAGES * TILE_DEPTH);
        accumulate(sums, &current, problem.conjugates_b);
        current = next;
    }

    scalar results[RESULT_ROWS][RESULT_COLS];
    UNROLL_ON_GPU
    for (int n = 0; n < RESULT_ROWS * RESULT_COLS; n++) {
        const int i = n % RESULT_ROWS, j = n / RESULT_ROWS;
        results[i][j] = from_parts((real)sums[REAL][i][j], (real)sums[IS_COMPLEX][i][j]);
    }
    write_results(problem, tile, alpha, results, beta, c, c_strides);
    // No copy may still be writing to local memory when the next work-group takes it over.
    AWAIT_COPIES(0);
}
