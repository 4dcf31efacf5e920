// Factors the leading columns of a Hermitian matrix as L * L^H in one launch: LAPACK's potrf, as a
// left-looking tile algorithm on the f64 matrix instruction.
//
// A work-group computes one tile of L. It subtracts the products of the tiles to the left of it, as
// those become ready. Then it factors the tile if that is on the diagonal, and otherwise solves
// with the diagonal tile. In that last part a thread has a row, and the columns go INNER at a time.
// A counter for each row of tiles says how many of them are ready.
//
// Tiles are handed out by ticket, down the columns. A work-group that another waits for is thus
// already running, however few the device runs at once.
//
// Defines: those of gemm/tensor_pipeline.h, for a square tile.

#define SIDE TILE_ROWS
#define PITCH (SIDE + 4)
#define IN(tile, row, col) (tile)[(col)*PITCH + (row)]
#define LOCAL_ELEMENTS (STAGES * STAGE > 2 * SIDE * PITCH ? STAGES * STAGE : 2 * SIDE * PITCH)

// Waits until two rows of tiles each have more than `known` tiles ready, and returns how many both
// have. A negative `known` makes it only a barrier.
FUNCTION int await_tiles(GLOBAL int* first, GLOBAL int* second, int known, LOCAL int* shared_ints) {
    if (known >= 0 && (THREAD == 0 || THREAD == MMA_LANES))
        shared_ints[THREAD / MMA_LANES] = await_counter(THREAD ? second : first, known + 1);
    FULL_BARRIER();
    return min(shared_ints[0], shared_ints[1]);
}

// Updates the INNER columns from `first` with all earlier columns of the tile. A warp has 16 rows.
FUNCTION void subtract_earlier_columns(LOCAL scalar* x, LOCAL const scalar* l, int first) {
    const int top = THREAD / MMA_LANES * 16;
    Sums sums = {{{{0}}}};
    UNROLL_BY(2)
    for (int depth = 0; depth < first; depth += MMA_DEPTH) {
        scalar a[A_FRAGMENT], b[B_FRAGMENT];
        UNROLL_ON_GPU
        for (int i = 0; i < A_FRAGMENT; i++)
            a[i] = IN(x, top + A_ORIGIN.row + A_STEP(i).row, depth + A_ORIGIN.col + A_STEP(i).col);
        UNROLL_ON_GPU
        for (int i = 0; i < B_FRAGMENT; i++)
            b[i] =
                IN(l, first + B_ORIGIN.col + B_STEP(i).col, depth + B_ORIGIN.row + B_STEP(i).row);
        accumulate(&sums, false, a, false, b, true);
    }
    UNROLL_ON_GPU
    for (int n = 0; n < 4; n++) {
        LOCAL scalar* const sum = &IN(x, top + LANE_G + n / 2 * 8, first + 2 * LANE_T + n % 2);
        *sum = add(*sum, negate(sum_at(&sums, n / 2, n % 2)));
    }
}

// The work-group's tile in global memory.
typedef struct {
    GLOBAL scalar* corner;
    Strides strides;
    int rows;
    int cols;
    bool is_diagonal;
} OutputTile;

// Solves for the INNER columns from `first` of the thread's row.
FUNCTION void finish_row(Square* square, LOCAL scalar* x, int first, OutputTile output) {
    if (output.is_diagonal) {
        factor_square(square, false);
    } else {
        UNROLL_ON_GPU
        for (int n = 0; n < INNER; n++)
            square->inverse_roots[n] = reciprocal_of_moderate(real_part(square->values[n][n]));
    }
    scalar row[INNER];
    UNROLL_ON_GPU
    for (int n = 0; n < INNER; n++) row[n] = IN(x, THREAD, first + n);
    real pivot = 1;
    UNROLL_ON_GPU
    for (int step = 0; step < INNER; step++) {
        if (THREAD == first + step) pivot = real_part(square->values[step][step]);
        IN(x, THREAD, first + step) = row[step] =
            times_real(row[step], square->inverse_roots[step]);
        UNROLL_ON_GPU
        for (int col = step + 1; col < INNER; col++)
            row[col] = multiply_subtract(row[step], conjugate_if(true, square->values[step][col]),
                                         row[col]);
    }
    // No later column reads the diagonal, so it can keep the pivot.
    if (output.is_diagonal && THREAD >= first && THREAD < first + INNER)
        IN(x, THREAD, THREAD) = from_parts(pivot, 0);
}

// X = X * L^-H. On the diagonal, L is X itself and is found on the way.
FUNCTION void finish_tile(LOCAL scalar* x, LOCAL const scalar* l, OutputTile output) {
    KEEP_ROLLED
    for (int first = 0; first < output.cols; first += INNER) {
        if (THREAD < SIDE / 16 * MMA_LANES) subtract_earlier_columns(x, l, first);
        LOCAL_BARRIER();
        Square square;
        UNROLL_ON_GPU
        for (int n = 0; n < INNER * INNER; n++) {
            const int row = n % INNER, col = n / INNER;
            if (row >= col && THREAD < SIDE)
                square.values[col][row] = IN(l, first + row, first + col);
        }
        LOCAL_BARRIER();
        if (THREAD < SIDE) finish_row(&square, x, first, output);
        LOCAL_BARRIER();
    }
}

// A thread moves every THREADS-th element of a tile in the order of memory, so its elements are
// evenly spaced. That keeps the arithmetic of addresses, which is on the critical path, short.
#define FOR_MOVED(position, offset, strides)                                                       \
    const Position step = nth_position(THREADS, SIDE, SIDE, strides);                              \
    Position position = nth_position(THREAD, SIDE, SIDE, strides);                                 \
    index_t offset = at(strides, position.row, position.col);                                      \
    UNROLL_ON_GPU                                                                                  \
    for (int n = 0; n < SIDE * SIDE / THREADS; n++, position.row += step.row,                      \
             position.col += step.col, offset += at(strides, step.row, step.col))

FUNCTION void load_triangle(LOCAL scalar* l, GLOBAL const scalar* corner, OutputTile output) {
    FOR_MOVED (position, offset, output.strides) {
        const bool is_stored = (position.row < output.cols) & (position.row >= position.col);
        copy_async(&IN(l, position.row, position.col), corner + (is_stored ? offset : 0), 1,
                   is_stored);
    }
}

FUNCTION void store_tile(LOCAL const scalar* x, OutputTile output) {
    FOR_MOVED (position, offset, output.strides) {
        const scalar value = IN(x, position.row, position.col);
        const bool is_below = !output.is_diagonal | (position.row > position.col);
        if (is_below & (position.row < output.rows) & (position.col < output.cols))
            output.corner[offset] = value;
    }
}

// Stores the roots of the pivots on the diagonal. A pivot that fails is left as it is, as LAPACK
// leaves it. The NaNs after it stay in that matrix.
FUNCTION void take_roots(LOCAL const scalar* x, OutputTile output, LOCAL int* failure) {
    const real pivot = THREAD < output.cols ? real_part(IN(x, THREAD, THREAD)) : 1;
    if (THREAD < output.cols)
        output.corner[at(output.strides, THREAD, THREAD)] =
            from_parts(pivot > 0 ? sqrt(pivot) : pivot, 0);
    if (!(pivot > 0 && isfinite(pivot))) LOWER_TO(failure, THREAD);
}

// The matrix has at least as many rows as columns, and starts at row and column `origin` of the
// whole. The counters start at zero. The first hands out tickets, and then each matrix has one for
// each row of tiles.
KERNEL factor_cholesky_tiles(index_t first_group, int rows, int cols, int count, GLOBAL scalar* a,
                             Strides strides, int origin, GLOBAL int* statuses,
                             GLOBAL int* counters) {
    DYNAMIC_LOCAL_ARRAY(scalar, values, LOCAL_ELEMENTS);
    enum { TICKET = 2, FAILURE };
    LOCAL_ARRAY(int, shared_ints, 4);
    if (THREAD == 0) shared_ints[TICKET] = take_ticket(counters), shared_ints[FAILURE] = SIDE;
    LOCAL_BARRIER();
    const int down = (rows + SIDE - 1) / SIDE, matrix = shared_ints[TICKET] % count;
    int i = shared_ints[TICKET] / count, j = 0;
    while (i >= down) i -= down - ++j;
    GLOBAL int* const ready = counters + 1 + matrix * down;
    GLOBAL scalar* const start = a + matrix_start(strides, matrix);
    const OutputTile output = {start + at(strides, i * SIDE, j * SIDE), strides,
                               clipped(rows - i * SIDE, SIDE), clipped(cols - j * SIDE, SIDE),
                               i == j};

    // The sums start as minus the tile.
    double sums[1 + IS_COMPLEX][RESULT_ROWS][RESULT_COLS];
    UNROLL_ON_GPU
    for (int n = 0; n < RESULT_ROWS * RESULT_COLS; n++) {
        const int row = FIRST_ROW + row_step(n % RESULT_ROWS),
                  col = FIRST_COL + col_step(n / RESULT_ROWS);
        const bool is_stored = row < output.rows && col < output.cols && (i > j || row >= col);
        const scalar value = is_stored ? output.corner[at(strides, row, col)] : ZERO;
        sums[IS_COMPLEX][n % RESULT_ROWS][n / RESULT_ROWS] = -imaginary_part(value);
        sums[REAL][n % RESULT_ROWS][n / RESULT_ROWS] = -real_part(value);
    }
    KEEP_ROLLED
    for (int taken = 0; taken < j;) {
        const int end = min(j, await_tiles(ready + i, ready + j, taken, shared_ints));
        Tile span;
        span.matrix = matrix;
        span.first_depth = taken * SIDE;
        add_product(sums, values,
                    open_reader(a, strides, span, i * SIDE, output.rows, SIDE, A_ALONG_DEPTH),
                    open_reader(a, strides, span, j * SIDE, output.cols, SIDE, B_ALONG_DEPTH),
                    (end - taken) * SIDE, true);
        taken = end;
    }
    LOCAL_BARRIER();

    LOCAL scalar* const x = values;
    LOCAL scalar* const l = output.is_diagonal ? x : x + SIDE * PITCH;
    UNROLL_ON_GPU
    for (int n = 0; n < RESULT_ROWS * RESULT_COLS; n++) {
        const int down = n % RESULT_ROWS, across = n / RESULT_ROWS;
        IN(x, FIRST_ROW + row_step(down), FIRST_COL + col_step(across)) =
            from_parts((real)-sums[REAL][down][across], (real)-sums[IS_COMPLEX][down][across]);
    }
    await_tiles(ready + j, ready + j, output.is_diagonal ? -1 : j, shared_ints);
    if (!output.is_diagonal) load_triangle(l, start + at(strides, j * SIDE, j * SIDE), output);
    commit_copies();
    AWAIT_COPIES(0);
    LOCAL_BARRIER();

    finish_tile(x, l, output);
    store_tile(x, output);
    if (output.is_diagonal) take_roots(x, output, shared_ints + FAILURE);
    FULL_BARRIER();
    if (THREAD > 0) return;
    const int failure = shared_ints[FAILURE];
    if (failure < SIDE)
        report_failure(statuses + matrix, origin + j * SIDE + failure,
                       isfinite(real_part(IN(x, failure, failure))));
    signal_counter(ready + i);
}
