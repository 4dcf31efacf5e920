// Solves L * X = alpha * B in place, as the BLAS's trsm does, for L of order at most CAPACITY. One
// launch does all the substitutions, and the updates between them on the f64 matrix instruction.
//
// A work-group holds a block column of X, COLUMNS wide, in local memory, and goes down it with 16
// rows to a warp. A warp first sums the products of L with the finished rows of X, reading L
// straight from global memory. Then the warps substitute one after another, a lane to a column, and
// each gives the later warps 16 more finished rows. No block of L is inverted.
//
// Defines: CAPACITY, COLUMNS, and those of target/f64_mma.h.

#define SIDE 16
#define WARPS (THREADS / MMA_LANES)
#define OWN_WARP (THREAD / MMA_LANES)
#define OWN_LANE (THREAD % MMA_LANES)
#define DEPTHS (SIDE / MMA_DEPTH)
#define BLOCKS_ACROSS (COLUMNS / 8)
// The padding spares the lanes of a fragment any bank conflict.
#define X(row, col) x_block[(row) * (COLUMNS + 4) + (col)]

typedef struct {
    GLOBAL const scalar* start;
    Strides strides;
    int order;
    bool conjugates;
} Triangle;

// A lane's share of a block of L.
typedef struct {
    scalar values[DEPTHS][A_FRAGMENT];
} Fragments;

// Loads the 16 x 16 block of L at (top, left). One that is not below the diagonal is not read.
FUNCTION Fragments fetch(Triangle l, int top, int left) {
    GLOBAL const scalar* from = l.start + at(l.strides, top + A_ORIGIN.row, left + A_ORIGIN.col);
    const int rows = left < top ? l.order - top - A_ORIGIN.row : 0;
    Fragments fragments;
    UNROLL_ON_GPU
    for (int n = 0; n < DEPTHS * A_FRAGMENT; n++) {
        const Position step = A_STEP(n % A_FRAGMENT);
        const int col = n / A_FRAGMENT * MMA_DEPTH + step.col;
        fragments.values[n / A_FRAGMENT][n % A_FRAGMENT] =
            step.row < rows ? from[at(l.strides, step.row, col)] : ZERO;
    }
    return fragments;
}

// Adds the product of a block of L with the 16 rows of X from `left`.
FUNCTION void add_product(Sums* sums, const Fragments* l, bool conjugates,
                          LOCAL const scalar* x_block, int left) {
    UNROLL_ON_GPU
    for (int n = 0; n < DEPTHS * BLOCKS_ACROSS; n++) {
        const int j = n % BLOCKS_ACROSS, depth = n / BLOCKS_ACROSS;
        scalar unknowns[B_FRAGMENT];
        UNROLL_ON_GPU
        for (int i = 0; i < B_FRAGMENT; i++)
            unknowns[i] = X(left + depth * MMA_DEPTH + B_ORIGIN.row + B_STEP(i).row,
                            8 * j + B_ORIGIN.col + B_STEP(i).col);
        accumulate(sums + j, false, l->values[depth], conjugates, unknowns, false);
    }
}

// Replaces the 16 rows of X from `top` by alpha times themselves, less the sums.
FUNCTION void subtract(LOCAL scalar* x_block, int top, scalar alpha, const Sums* sums) {
    UNROLL_ON_GPU
    for (int n = 0; n < 4 * BLOCKS_ACROSS; n++) {
        const int i = n % 2, j = n / 2;
        LOCAL scalar* entry = &X(top + LANE_G + 8 * i, j / 2 * 8 + 2 * LANE_T + j % 2);
        *entry = add(scale(alpha, *entry), negate(sum_at(sums + j / 2, i, j % 2)));
    }
}

// Solves with a diagonal block of L, in the lane's column of the 16 rows from `top`.
FUNCTION void substitute(LOCAL scalar* x_block, int top, LOCAL const scalar* square,
                         LOCAL const Divisor* divisors) {
    scalar unknowns[SIDE];
    UNROLL_ON_GPU
    for (int row = 0; row < SIDE; row++) unknowns[row] = X(top + row, OWN_LANE);
    UNROLL_ON_GPU
    for (int col = 0; col < SIDE; col++) {
        unknowns[col] = divided(unknowns[col], divisors[col]);
        UNROLL_ON_GPU
        for (int row = col + 1; row < SIDE; row++)
            unknowns[row] =
                multiply_subtract(square[col * SIDE + row], unknowns[col], unknowns[row]);
    }
    UNROLL_ON_GPU
    for (int row = 0; row < SIDE; row++) X(top + row, OWN_LANE) = unknowns[row];
}

// Moves the block column's first `padded` rows between global and local memory, in the order of
// memory. Of them `order` x `width` exist. Each thread steps one pointer down a column.
FUNCTION void move_block(bool inwards, LOCAL scalar* x_block, GLOBAL scalar* x, Strides strides,
                         int order, int width, int padded) {
    enum { BLOCK = SIDE * COLUMNS, BLOCKS = THREADS > BLOCK ? THREADS / BLOCK : 1 };
    KEEP_ROLLED
    for (int n = THREAD; n < BLOCKS * BLOCK; n += THREADS) {
        const Position own = nth_position(n % BLOCK, SIDE, COLUMNS, strides);
        const int top = own.row + n / BLOCK * SIDE, rows = own.col < width ? order : 0;
        GLOBAL scalar* entry = x + at(strides, top, own.col);
        UNROLL_BY(4)
        for (int row = top; row < padded; row += BLOCKS * SIDE) {
            if (inwards) copy_async(&X(row, own.col), row < rows ? entry : x, 1, row < rows);
            if (!inwards && row < rows) *entry = X(row, own.col);
            entry += BLOCKS * SIDE * strides.row;
        }
    }
}

// Loads the diagonal block of L at `top`, and the identity where L has no entry.
FUNCTION void load_square(LOCAL scalar* square, Triangle l, int top, bool has_unit_diagonal) {
    const Position step = nth_position(MMA_LANES, SIDE, SIDE, l.strides);
    Position own = nth_position(OWN_LANE, SIDE, SIDE, l.strides);
    GLOBAL const scalar* entry = l.start + at(l.strides, top + own.row, top + own.col);
    UNROLL_ON_GPU
    for (int n = 0; n < SIDE * SIDE / MMA_LANES; n++) {
        PIN(entry);
        const bool is_stored = top + own.row < l.order && own.row >= own.col + has_unit_diagonal;
        const scalar value = is_stored ? *entry : from_parts(own.row == own.col, 0);
        square[own.col * SIDE + own.row] = conjugate_if(l.conjugates, value);
        own.row += step.row;
        own.col += step.col;
        entry += at(l.strides, step.row, step.col);
    }
}

KERNEL fused_trsm(index_t first_group, int order, index_t cols, int conjugates,
                  int has_unit_diagonal, scalar alpha, GLOBAL const scalar* a, Strides a_strides,
                  GLOBAL scalar* x, Strides x_strides) {
    DYNAMIC_LOCAL_ARRAY(scalar, x_block, CAPACITY * (COLUMNS + 4));
    LOCAL_ARRAY(scalar, squares, WARPS * SIDE * SIDE);
    LOCAL_ARRAY(Divisor, divisors, WARPS * SIDE);
    const index_t across = (cols + COLUMNS - 1) / COLUMNS, matrix = GROUP / across;
    const index_t first_col = (GROUP - matrix * across) * COLUMNS;
    const int width = clipped(cols - first_col, COLUMNS), padded = (order + SIDE - 1) / SIDE * SIDE;
    const Triangle l = {a + matrix_start(a_strides, matrix), a_strides, order, conjugates != 0};
    x += matrix_start(x_strides, matrix) + at(x_strides, 0, first_col);
    LOCAL scalar* const square = squares + OWN_WARP * SIDE * SIDE;

    move_block(true, x_block, x, x_strides, order, width, padded);
    commit_copies();
    AWAIT_COPIES(0);
    LOCAL_BARRIER();

    KEEP_ROLLED
    for (int finished = 0; finished < order; finished += WARPS * SIDE) {
        const int top = finished + OWN_WARP * SIDE;
        Fragments next = fetch(l, top, 0);
        load_square(square, l, top, has_unit_diagonal);
        Sums sums[BLOCKS_ACROSS] = {{{{{0}}}}};
        KEEP_ROLLED
        for (int left = 0; left < finished && top < order; left += SIDE) {
            const Fragments current = next;
            next = fetch(l, top, left + SIDE);
            add_product(sums, &current, l.conjugates, x_block, left);
        }
        BARRIER_AMONG(MMA_LANES);
        if (OWN_LANE < SIDE)
            divisors[OWN_WARP * SIDE + OWN_LANE] = divisor_of(square[OWN_LANE * (SIDE + 1)]);

        KEEP_ROLLED
        for (int left = finished; left < min(order, finished + WARPS * SIDE); left += SIDE) {
            if (top == left) subtract(x_block, top, alpha, sums);
            BARRIER_AMONG(MMA_LANES);
            if (top == left && OWN_LANE < COLUMNS)
                substitute(x_block, top, square, divisors + OWN_WARP * SIDE);
            LOCAL_BARRIER();
            if (top > left && top < order) {
                const Fragments current = next;
                next = fetch(l, top, left + SIDE);
                add_product(sums, &current, l.conjugates, x_block, left);
            }
        }
    }

    move_block(false, x_block, x, x_strides, order, width, padded);
}
