// Subtracts L * U from the panel on the f64 matrix instruction. A warp takes a strip of it at a
// time. U is in local memory, and L there too or in global memory.

#define BLOCKS_ACROSS (WIDTH / 8)
#define DEPTHS (SIDE / MMA_DEPTH)

// The columns of the panel that an update changes. `first` is a multiple of 8.
typedef struct {
    int first;
    int end;
} Columns;

FUNCTION Columns columns_from(int first, int end) {
    const Columns columns = {first, end};
    return columns;
}

FUNCTION bool has_block(Columns columns, int j) {
    return 8 * j >= columns.first && 8 * j < columns.end;
}

// A lane's share of a 16 x 16 block of L.
typedef struct {
    scalar values[DEPTHS][A_FRAGMENT];
} Fragments;

// The real and the imaginary parts of a lane's share of a 16 x 8 block: two rows of two.
typedef struct {
    double parts[1 + IS_COMPLEX][2][2];
} Sums;

FUNCTION scalar sum_at(const Sums* sums, int i, int j) {
    return from_parts((real)sums->parts[0][i][j], (real)sums->parts[IS_COMPLEX][i][j]);
}

// Adds or subtracts the product of two fragments, either of which may stand for its conjugate.
FUNCTION void accumulate(Sums* sums, bool subtracts, const scalar* a, bool conjugates_a,
                         const scalar* b, bool conjugates_b) {
    UNROLL_ON_GPU
    for (int n = 0; n < (IS_COMPLEX ? 4 : 1); n++) {
        const int a_part = n % 2, b_part = n / 2;
        const bool negates =
            subtracts ^ (a_part & b_part) ^ (a_part & conjugates_a) ^ (b_part & conjugates_b);
        double left[A_FRAGMENT], right[B_FRAGMENT];
        UNROLL_ON_GPU
        for (int i = 0; i < A_FRAGMENT; i++)
            left[i] = negate_if(negates, a_part ? imaginary_part(a[i]) : real_part(a[i]));
        UNROLL_ON_GPU
        for (int i = 0; i < B_FRAGMENT; i++)
            right[i] = b_part ? imaginary_part(b[i]) : real_part(b[i]);
        multiply_fragments(sums->parts[a_part ^ b_part][0], sums->parts[a_part ^ b_part][1], left,
                           right);
    }
}

// The lane's fragment of the block that starts here.
FUNCTION void load_right_fragment(scalar* fragment, LOCAL const scalar* block) {
    UNROLL_ON_GPU
    for (int i = 0; i < B_FRAGMENT; i++)
        fragment[i] = IN(block, B_ORIGIN.row + B_STEP(i).row, B_ORIGIN.col + B_STEP(i).col);
}

// A lane's share of a strip. Rows past the last repeat it, and are not stored.
typedef struct {
    Sums blocks[BLOCKS_ACROSS];
    LOCAL scalar* rows[2];
    bool has_row[2];
} Strip;

FUNCTION void load_strip(Strip* strip, LOCAL scalar* panel, Homes homes, int top, int rows,
                         Columns columns) {
    UNROLL_ON_GPU
    for (int i = 0; i < 2; i++) {
        const int row = top + LANE_G + 8 * i;
        strip->has_row[i] = row < rows;
        strip->rows[i] = &IN(panel, home_of(homes, min(row, rows - 1)), 0);
        UNROLL_ON_GPU
        for (int n = 0; n < 2 * BLOCKS_ACROSS; n++) {
            const bool is_read = strip->has_row[i] && has_block(columns, n / 2);
            const scalar value = is_read ? strip->rows[i][n / 2 * 8 + 2 * LANE_T + n % 2] : ZERO;
            strip->blocks[n / 2].parts[IS_COMPLEX][i][n % 2] = imaginary_part(value);
            strip->blocks[n / 2].parts[0][i][n % 2] = real_part(value);
        }
    }
}

FUNCTION void store_strip(const Strip* strip, Columns columns) {
    UNROLL_ON_GPU
    for (int n = 0; n < 4 * BLOCKS_ACROSS; n++) {
        const int j = n % 2, i = n / 2 % 2, block = n / 4;
        if (strip->has_row[i] && has_block(columns, block))
            strip->rows[i][8 * block + 2 * LANE_T + j] = sum_at(&strip->blocks[block], i, j);
    }
}

// Subtracts the product of the first `depth` columns of a block of L with as many rows of U.
// Cholesky's U is L^T, which stands for its conjugate.
FUNCTION void subtract_product(Strip* strip, const Fragments* l, bool conjugates_l, int depth,
                               LOCAL const scalar* u, Columns columns) {
    UNROLL_ON_GPU
    for (int j = 0; j < BLOCKS_ACROSS; j++) {
        if (!has_block(columns, j)) continue;
        UNROLL_ON_GPU
        for (int k = 0; k < depth / MMA_DEPTH; k++) {
            scalar right[B_FRAGMENT];
            load_right_fragment(right, &IN(u, k * MMA_DEPTH, 8 * j));
            accumulate(&strip->blocks[j], true, l->values[k], conjugates_l, right,
                       FACTORS_CHOLESKY);
        }
    }
}

// Updates the rows from `top` with the `depth` columns of the panel from `left`.
FUNCTION void update_from_panel(LOCAL scalar* panel, Homes homes, int top, int rows, int left,
                                int depth, LOCAL const scalar* u, Columns columns) {
    KEEP_ROLLED
    for (top += OWN_WARP * SIDE; top < rows && columns.first < columns.end; top += WARPS * SIDE) {
        Strip strip;
        load_strip(&strip, panel, homes, top, rows, columns);
        Fragments l;
        UNROLL_ON_GPU
        for (int n = 0; n < depth / MMA_DEPTH * A_FRAGMENT; n++) {
            const Position step = A_STEP(n % A_FRAGMENT);
            l.values[n / A_FRAGMENT][n % A_FRAGMENT] =
                strip.rows[step.row / 8]
                          [left + n / A_FRAGMENT * MMA_DEPTH + A_ORIGIN.col + step.col];
        }
        subtract_product(&strip, &l, false, depth, u, columns);
        store_strip(&strip, columns);
    }
}

// Loads the block of L at (top, left), if it has any row. Rows past the last repeat it.
FUNCTION void fetch(Fragments* block, Matrix l, int top, int left) {
    if (top >= l.rows) return;
    UNROLL_ON_GPU
    for (int n = 0; n < A_FRAGMENT; n++) {
        const int row = min(top + A_ORIGIN.row + A_STEP(n).row, l.rows - 1);
        GLOBAL const scalar* entry =
            l.start + at(l.strides, row, left + A_ORIGIN.col + A_STEP(n).col);
        UNROLL_ON_GPU
        for (int k = 0; k < DEPTHS; k++) {
            PIN(entry);
            block->values[k][n] = *entry;
            entry += MMA_DEPTH * l.strides.col;
        }
    }
}

// An update of the rows from `top` with the columns of L from `left` to `right`, in global memory.
// Each block of L is fetched a turn ahead.
typedef struct {
    Matrix l;
    int top;
    int left;
    int right;
    Fragments next;
} Update;

// Starts to load, which can overlap the work that finds U.
FUNCTION void begin_update(Update* update, Matrix l, int top, int left, int right) {
    update->l = l;
    update->top = left < right ? top + OWN_WARP * SIDE : l.rows;
    update->left = left;
    update->right = right;
    fetch(&update->next, l, update->top, left);
}

FUNCTION void finish_update(Update* update, bool conjugates_l, LOCAL scalar* panel, Homes homes,
                            LOCAL const scalar* u, int width) {
    const Columns columns = columns_from(0, width);
    KEEP_ROLLED
    for (int top = update->top; top < update->l.rows; top += WARPS * SIDE) {
        Strip strip;
        load_strip(&strip, panel, homes, top, update->l.rows, columns);
        KEEP_ROLLED
        for (int left = update->left; left < update->right; left += SIDE) {
            const Fragments l = update->next;
            const bool is_last = left + SIDE >= update->right;
            fetch(&update->next, update->l, is_last ? top + WARPS * SIDE : top,
                  is_last ? update->left : left + SIDE);
            subtract_product(&strip, &l, conjugates_l, SIDE, &IN(u, left - update->left, 0),
                             columns);
        }
        store_strip(&strip, columns);
    }
}
