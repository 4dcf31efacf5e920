// Subtracts L * U from the panel on the f64 matrix instruction. A warp takes a strip of it at a
// time. U is in local memory, and L there too or in global memory.
//
// Cholesky's U is L^T, which stands for its conjugate. Any other is stored negated, which spares
// each product a change of sign.

// The lane's fragment of the block that starts here.
FUNCTION void load_right_fragment(scalar* fragment, LOCAL const scalar* block) {
    UNROLL_ON_GPU
    for (int i = 0; i < B_FRAGMENT; i++)
        fragment[i] = IN(block, B_ORIGIN.row + B_STEP(i).row, B_ORIGIN.col + B_STEP(i).col);
}

// The first of a lane's rows. Any order will do in which L and the sums agree, and in this one the
// rows whose sums move together are in different banks.
#define LANE_ROW (LANE_G / 4 * 4 + LANE_G % 2 * 2 + LANE_G / 2 % 2)

// A lane's two rows of a strip. Rows past the last repeat it, and are not stored.
typedef struct {
    LOCAL scalar* rows[2];
    bool has_row[2];
} Strip;

FUNCTION Strip strip_at(LOCAL scalar* block, Homes homes, int top, int rows, int col) {
    Strip strip;
    UNROLL_ON_GPU
    for (int i = 0; i < 2; i++) {
        const int row = top + LANE_ROW + 8 * i;
        strip.has_row[i] = row < rows;
        strip.rows[i] = &IN(block, home_of(homes, min(row, rows - 1)), col);
    }
    return strip;
}

FUNCTION void load_sums(Sums* sums, Strip strip, int left) {
    UNROLL_ON_GPU
    for (int n = 0; n < 4; n++) {
        const scalar value = strip.rows[n / 2][left + n % 2];
        sums->parts[IS_COMPLEX][n / 2][n % 2] = imaginary_part(value);
        sums->parts[0][n / 2][n % 2] = real_part(value);
    }
}

FUNCTION void store_sums(const Sums* sums, Strip strip, int left) {
    // Other lanes may have read the last row.
    BARRIER_AMONG(WARP);
    UNROLL_ON_GPU
    for (int i = 0; i < 2; i++) {
        if (!strip.has_row[i]) continue;
        strip.rows[i][left] = sum_at(sums, i, 0);
        strip.rows[i][left + 1] = sum_at(sums, i, 1);
    }
}

// The lane's fragment of the columns from `left`, of a strip that starts at the lane's origin.
FUNCTION void load_left_fragment(scalar* fragment, Strip strip, int left) {
    UNROLL_ON_GPU
    for (int i = 0; i < A_FRAGMENT; i++)
        fragment[i] = strip.rows[A_STEP(i).row / 8][left + A_STEP(i).col];
}

// The rows and the columns of the panel that an update changes. `left` is a multiple of 8.
typedef struct {
    int top;
    int bottom;
    int left;
    int right;
} Region;

// Updates a region with the `depth` columns of L that the panel has from `left_of_l`.
FUNCTION void update_from_local(LOCAL scalar* panel, Homes homes, Region region, int left_of_l,
                                int depth, LOCAL const scalar* u) {
    KEEP_ROLLED
    for (int top = region.top + OWN_WARP * SIDE; top < region.bottom && region.left < region.right;
         top += WARPS * SIDE) {
        const Strip strip = strip_at(panel, homes, top, region.bottom, 2 * LANE_T);
        const Strip factors = strip_at(panel, homes, top, region.bottom, left_of_l + A_ORIGIN.col);
        scalar fragments[SIDE / MMA_DEPTH][A_FRAGMENT];
        UNROLL_ON_GPU
        for (int k = 0; k < depth / MMA_DEPTH; k++)
            load_left_fragment(fragments[k], factors, k * MMA_DEPTH);
        UNROLL_ON_GPU
        for (int j = 0; j < WIDTH / 8; j++) {
            const int left = region.left + 8 * j;
            if (left >= region.right) break;
            Sums sums;
            load_sums(&sums, strip, left);
            UNROLL_ON_GPU
            for (int k = 0; k < depth / MMA_DEPTH; k++) {
                scalar right[B_FRAGMENT];
                load_right_fragment(right, &IN(u, k * MMA_DEPTH, left));
                accumulate(&sums, FACTORS_CHOLESKY, fragments[k], false, right, FACTORS_CHOLESKY);
            }
            store_sums(&sums, strip, left);
        }
    }
}

// A lane's share of a strip of DEPTH columns of L.
typedef struct {
    scalar values[DEPTH / MMA_DEPTH][A_FRAGMENT];
} Fragments;

// Where that is in global memory, if the strip has any row. Rows past the last repeat it.
typedef struct {
    GLOBAL const scalar* entries[A_FRAGMENT];
    int step;
    bool exists;
} Source;

FUNCTION Source source_at(Matrix l, int top, int left) {
    Source source;
    source.step = MMA_DEPTH * l.across;
    source.exists = top < l.rows;
    UNROLL_ON_GPU
    for (int i = 0; i < A_FRAGMENT; i++) {
        const int row = min(top + LANE_ROW + A_STEP(i).row, l.rows - 1);
        source.entries[i] = entry_of(l, row, left + A_ORIGIN.col + A_STEP(i).col);
        PIN(source.entries[i]);
    }
    return source;
}

FUNCTION void fetch_one(Fragments* fragments, const Source* source, int k) {
    UNROLL_ON_GPU
    for (int i = 0; i < A_FRAGMENT; i++) {
        if (source->exists) fragments->values[k][i] = source->entries[i][k * source->step];
    }
}

// Starts to load the warp's first strip of an update of the rows from `top`.
FUNCTION void fetch(Fragments* fragments, Matrix l, int top, int left) {
    const Source source = source_at(l, top + OWN_WARP * SIDE, left);
    UNROLL_ON_GPU
    for (int k = 0; k < DEPTH / MMA_DEPTH; k++) fetch_one(fragments, &source, k);
}

// Updates the rows from `top` with the columns of L from `left` to `right`, whose first strip has
// been fetched. Each fragment is replaced as soon as it is used, and at the end by that of an
// update with the next columns, of the rows from `next_top`.
FUNCTION void update_from_global(LOCAL scalar* panel, Homes homes, Matrix l, bool conjugates,
                                 int top, int left, int right, LOCAL const scalar* u,
                                 Fragments* fragments, int next_top) {
    KEEP_ROLLED
    for (top += OWN_WARP * SIDE; top < l.rows && left < right; top += WARPS * SIDE) {
        const Strip strip = strip_at(panel, homes, top, l.rows, 2 * LANE_T);
        Sums sums[WIDTH / 8];
        UNROLL_ON_GPU
        for (int j = 0; j < WIDTH / 8; j++) load_sums(&sums[j], strip, 8 * j);
        const bool is_last_strip = top + WARPS * SIDE >= l.rows;
        KEEP_ROLLED
        for (int col = left; col < right; col += DEPTH) {
            const bool goes_on = col + DEPTH < right;
            const int below = is_last_strip ? next_top + OWN_WARP * SIDE : top + WARPS * SIDE;
            const Source next =
                source_at(l, goes_on ? top : below, goes_on || is_last_strip ? col + DEPTH : left);
            UNROLL_ON_GPU
            for (int k = 0; k < DEPTH / MMA_DEPTH; k++) {
                UNROLL_ON_GPU
                for (int j = 0; j < WIDTH / 8; j++) {
                    scalar right_factor[B_FRAGMENT];
                    load_right_fragment(right_factor, &IN(u, col - left + k * MMA_DEPTH, 8 * j));
                    accumulate(&sums[j], FACTORS_CHOLESKY, fragments->values[k], conjugates,
                               right_factor, FACTORS_CHOLESKY);
                }
                fetch_one(fragments, &next, k);
            }
        }
        UNROLL_ON_GPU
        for (int j = 0; j < WIDTH / 8; j++) store_sums(&sums[j], strip, 8 * j);
    }
}
