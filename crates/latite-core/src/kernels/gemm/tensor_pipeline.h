// A work-group's tile of a product on the f64 matrix instruction, fed by asynchronous copies.
//
// STAGES slabs of each operand are in local memory or on their way there. Each step's fragments are
// loaded a step ahead.
//
// f32 is widened as it leaves local memory, which is exact, and is faster than f32 multiply-adds. A
// complex product is four real ones.
//
// Defines: STAGES, PART_ROWS, PART_COLS, A_PITCH, B_PITCH, and those of tile.h and
// target/f64_mma.h.

#define BLOCKS_DOWN (PART_ROWS / 16)
#define BLOCKS_ACROSS (PART_COLS / 8)

typedef struct {
    scalar a[BLOCKS_DOWN][A_FRAGMENT];
    scalar b[BLOCKS_ACROSS][B_FRAGMENT];
} Fragments;

FUNCTION Fragments load_fragments(LOCAL const scalar* stage, int depth) {
    LOCAL const scalar* a =
        stage + in_slab(A_ALONG_DEPTH, A_PITCH, WARP_ROW + A_ORIGIN.row, A_ORIGIN.col);
    LOCAL const scalar* b =
        stage + A_SLAB + in_slab(B_ALONG_DEPTH, B_PITCH, WARP_COL + B_ORIGIN.col, B_ORIGIN.row);
    Fragments fragments;
    UNROLL_ON_GPU
    for (int n = 0; n < BLOCKS_DOWN * A_FRAGMENT; n++) {
        const int block = n / A_FRAGMENT;
        const Position step = A_STEP(n % A_FRAGMENT);
        fragments.a[block][n % A_FRAGMENT] =
            a[in_slab(A_ALONG_DEPTH, A_PITCH, 16 * block + step.row, depth + step.col)];
    }
    UNROLL_ON_GPU
    for (int n = 0; n < BLOCKS_ACROSS * B_FRAGMENT; n++) {
        const int block = n / B_FRAGMENT;
        const Position step = B_STEP(n % B_FRAGMENT);
        fragments.b[block][n % B_FRAGMENT] =
            b[in_slab(B_ALONG_DEPTH, B_PITCH, 8 * block + step.col, depth + step.row)];
    }
    return fragments;
}

enum { REAL, IMAGINARY };

FUNCTION double part_of(scalar z, int part) {
    return part == REAL ? real_part(z) : imaginary_part(z);
}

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

FUNCTION void multiply_tile(double sums[][RESULT_ROWS][RESULT_COLS], const Fragments* fragments,
                            bool conjugates_b) {
    multiply_parts(sums[REAL], fragments, REAL, REAL, false);
#if IS_COMPLEX
    multiply_parts(sums[IMAGINARY], fragments, IMAGINARY, REAL, false);
    multiply_parts(sums[REAL], fragments, IMAGINARY, IMAGINARY, !conjugates_b);
    multiply_parts(sums[IMAGINARY], fragments, REAL, IMAGINARY, conjugates_b);
#endif
}

// Adds A * B to the sums. The caller may reuse the stages' memory after one more barrier.
FUNCTION void add_product(double sums[][RESULT_ROWS][RESULT_COLS], LOCAL scalar* stages,
                          Reader a_reader, Reader b_reader, index_t total_depth,
                          bool conjugates_b) {
    KEEP_ROLLED
    for (int n = 0; n < STAGES; n++) {
        const int depth = clipped(total_depth - n * TILE_DEPTH, TILE_DEPTH);
        begin_stage(stages + n * STAGE, a_reader, b_reader, depth);
        end_stage(stages + n * STAGE, &a_reader, &b_reader, depth);
    }
    AWAIT_COPIES(STAGES - 1);
    LOCAL_BARRIER();

    int stage = 0;
    Fragments current = load_fragments(stages, 0);
    KEEP_ROLLED
    for (index_t left = total_depth; left > 0; left -= TILE_DEPTH) {
        UNROLL_ON_GPU
        for (int depth = MMA_DEPTH; depth < TILE_DEPTH; depth += MMA_DEPTH) {
            const Fragments next = load_fragments(stages + stage, depth);
            multiply_tile(sums, &current, conjugates_b);
            current = next;
        }
        // The stage's last fragments are in registers. After this one barrier the next stage can be
        // read and this one refilled, while the instruction works on those fragments.
        AWAIT_COPIES(STAGES - 2);
        LOCAL_BARRIER();
        const int emptied = stage;
        stage = stage == (STAGES - 1) * STAGE ? 0 : stage + STAGE;
        const Fragments next = load_fragments(stages + stage, 0);
        const int refill_depth = clipped(left - STAGES * TILE_DEPTH, TILE_DEPTH);
        begin_stage(stages + emptied, a_reader, b_reader, refill_depth);
        multiply_tile(sums, &current, conjugates_b);
        end_stage(stages + emptied, &a_reader, &b_reader, refill_depth);
        current = next;
    }
}
