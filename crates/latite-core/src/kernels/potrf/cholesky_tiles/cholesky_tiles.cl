// Factors the leading columns of a Hermitian matrix as L * L^H in one launch, by tiles.
//
// A work-group finishes one tile. It takes out the products of the tiles to the left of it, as
// those become ready. Then it factors the tile if that is on the diagonal, and otherwise solves
// with the diagonal's. A counter for each row of tiles says how many of them are ready.
//
// Tiles are handed out by ticket, down the columns. Whoever is awaited is thus already running,
// however few work-groups the device runs at once.

#define SIDE TILE_ROWS
// The columns that are finished between barriers.
#define ROUND 8
#define PITCH (SIDE + 4)
#define IN(tile, row, col) (tile)[(col)*PITCH + (row)]
#define LOCAL_CELLS (STAGES * STAGE > 2 * SIDE * PITCH ? STAGES * STAGE : 2 * SIDE * PITCH)

// Waits until two rows each have more than `known` tiles ready, and returns how many both have.
FUNCTION int await_tiles(GLOBAL int* first, GLOBAL int* second, int known, LOCAL int* notes) {
    if (known >= 0 && (THREAD == 0 || THREAD == MMA_LANES))
        notes[THREAD / MMA_LANES] = await_counter(THREAD ? second : first, known + 1);
    FULL_BARRIER();
    return min(notes[0], notes[1]);
}

// In a warp's 16 rows, takes the earlier columns out of those of the round.
FUNCTION void take_out_earlier(LOCAL scalar* x, LOCAL const scalar* l, int first) {
    const int top = THREAD / MMA_LANES * 16;
    double sums[1 + IS_COMPLEX][2][2] = {{{0}}};
    UNROLL_BY(2)
    for (int depth = 0; depth < first; depth += MMA_DEPTH) {
        UNROLL_ON_GPU
        for (int n = 0; n < (IS_COMPLEX ? 4 : 1); n++) {
            const int x_part = n % 2, l_part = n / 2;
            double a[A_FRAGMENT], b[B_FRAGMENT];
            UNROLL_ON_GPU
            for (int i = 0; i < A_FRAGMENT; i++)
                a[i] = part_of(
                    IN(x, top + A_ORIGIN.row + A_STEP(i).row, depth + A_ORIGIN.col + A_STEP(i).col),
                    x_part);
            UNROLL_ON_GPU
            for (int i = 0; i < B_FRAGMENT; i++) {
                const scalar entry = IN(l, first + B_ORIGIN.col + B_STEP(i).col,
                                        depth + B_ORIGIN.row + B_STEP(i).row);
                b[i] = negate_if(l_part > x_part, part_of(entry, l_part));
            }
            multiply_fragments(sums[x_part ^ l_part][0], sums[x_part ^ l_part][1], a, b);
        }
    }
    UNROLL_ON_GPU
    for (int n = 0; n < 4; n++) {
        LOCAL scalar* const cell = &IN(x, top + LANE_G + n / 2 * 8, first + 2 * LANE_T + n % 2);
        *cell = add(*cell, from_parts((real)-sums[REAL][n / 2][n % 2],
                                      (real)-sums[IS_COMPLEX][n / 2][n % 2]));
    }
}

// The round's square on the diagonal, by columns.
typedef struct {
    scalar cells[ROUND][ROUND];
    real inverse_roots[ROUND];
} Square;

// Each thread does all of this for itself, which is faster than passing columns on. The diagonal
// keeps the pivots.
FUNCTION void factor_square(Square* square) {
    UNROLL_ON_GPU
    for (int step = 0; step < ROUND; step++) {
        scalar* const column = square->cells[step];
        square->inverse_roots[step] = rsqrt(real_part(column[step]));
        UNROLL_ON_GPU
        for (int row = step + 1; row < ROUND; row++) {
            column[row] = times_real(column[row], square->inverse_roots[step]);
            UNROLL_ON_GPU
            for (int col = step + 1; col <= row; col++)
                square->cells[col][row] = multiply_subtract(
                    column[row], conjugate_if(true, column[col]), square->cells[col][row]);
        }
    }
}

typedef struct {
    GLOBAL scalar* corner;
    Strides strides;
    int rows;
    int cols;
    bool is_diagonal;
} Target;

// Finishes the round's columns of the thread's row.
FUNCTION void finish_row(Square* square, LOCAL scalar* x, int first, Target target) {
    if (target.is_diagonal) {
        factor_square(square);
    } else {
        UNROLL_ON_GPU
        for (int n = 0; n < ROUND; n++)
            square->inverse_roots[n] = reciprocal_of_moderate(real_part(square->cells[n][n]));
    }
    scalar row[ROUND];
    UNROLL_ON_GPU
    for (int n = 0; n < ROUND; n++) row[n] = IN(x, THREAD, first + n);
    real pivot = 1;
    UNROLL_ON_GPU
    for (int step = 0; step < ROUND; step++) {
        if (THREAD == first + step) pivot = real_part(square->cells[step][step]);
        IN(x, THREAD, first + step) = row[step] =
            times_real(row[step], square->inverse_roots[step]);
        UNROLL_ON_GPU
        for (int col = step + 1; col < ROUND; col++)
            row[col] = multiply_subtract(row[step], conjugate_if(true, square->cells[step][col]),
                                         row[col]);
    }
    // No later round reads the diagonal, so it can keep the pivot.
    if (target.is_diagonal && THREAD >= first && THREAD < first + ROUND)
        IN(x, THREAD, THREAD) = from_parts(pivot, 0);
}

// X = X * L^-H. On the diagonal, L is X itself and is found on the way.
FUNCTION void finish_tile(LOCAL scalar* x, LOCAL const scalar* l, Target target) {
    KEEP_ROLLED
    for (int first = 0; first < target.cols; first += ROUND) {
        if (THREAD < SIDE / 16 * MMA_LANES) take_out_earlier(x, l, first);
        LOCAL_BARRIER();
        Square square;
        UNROLL_ON_GPU
        for (int n = 0; n < ROUND * ROUND; n++) {
            const int row = n % ROUND, col = n / ROUND;
            if (row >= col && THREAD < SIDE)
                square.cells[col][row] = IN(l, first + row, first + col);
        }
        LOCAL_BARRIER();
        if (THREAD < SIDE) finish_row(&square, x, first, target);
        LOCAL_BARRIER();
    }
}

// A thread moves every THREADS-th cell of a tile in the order of memory, so its cells are evenly
// spaced. That keeps the arithmetic of addresses, which is on the critical path, short.
#define FOR_MOVED(cell, place, strides)                                                            \
    const Cell step = nth_cell(THREADS, SIDE, SIDE, strides);                                      \
    Cell cell = nth_cell(THREAD, SIDE, SIDE, strides);                                             \
    index_t place = at(strides, cell.row, cell.col);                                               \
    UNROLL_ON_GPU                                                                                  \
    for (int n = 0; n < SIDE * SIDE / THREADS; n++, cell.row += step.row, cell.col += step.col,    \
             place += at(strides, step.row, step.col))

FUNCTION void load_triangle(LOCAL scalar* l, GLOBAL const scalar* corner, Target target) {
    FOR_MOVED (cell, place, target.strides) {
        const bool is_stored = (cell.row < target.cols) & (cell.row >= cell.col);
        copy_async(&IN(l, cell.row, cell.col), corner + (is_stored ? place : 0), 1, is_stored);
    }
}

FUNCTION void store_tile(LOCAL const scalar* x, Target target) {
    FOR_MOVED (cell, place, target.strides) {
        const scalar value = IN(x, cell.row, cell.col);
        const bool is_below = !target.is_diagonal | (cell.row > cell.col);
        if (is_below & (cell.row < target.rows) & (cell.col < target.cols))
            target.corner[place] = value;
    }
}

// A pivot that fails is left as it is, as LAPACK leaves it. The NaNs after it stay in that matrix.
FUNCTION void take_roots(LOCAL const scalar* x, Target target, LOCAL int* failure) {
    const real pivot = THREAD < target.cols ? real_part(IN(x, THREAD, THREAD)) : 1;
    if (THREAD < target.cols)
        target.corner[at(target.strides, THREAD, THREAD)] =
            from_parts(pivot > 0 ? sqrt(pivot) : pivot, 0);
    if (!(pivot > 0 && isfinite(pivot))) LOWER_TO(failure, THREAD);
}

// The matrix has at least as many rows as columns, and starts at row and column `origin` of the
// whole. The counters start at zero: that of the tickets, and then those of each matrix's rows.
KERNEL factor_cholesky_tiles(index_t first_group, int rows, int cols, int count, GLOBAL scalar* a,
                             Strides strides, int origin, GLOBAL int* statuses,
                             GLOBAL int* counters) {
    DYNAMIC_LOCAL_ARRAY(scalar, cells, LOCAL_CELLS);
    enum { TICKET = 2, FAILURE };
    LOCAL_ARRAY(int, notes, 4);
    if (THREAD == 0) notes[TICKET] = take_ticket(counters), notes[FAILURE] = SIDE;
    LOCAL_BARRIER();
    const int down = (rows + SIDE - 1) / SIDE, matrix = notes[TICKET] % count;
    int i = notes[TICKET] / count, j = 0;
    while (i >= down) i -= down - ++j;
    GLOBAL int* const ready = counters + 1 + matrix * down;
    GLOBAL scalar* const start = a + matrix_start(strides, matrix);
    const Target target = {start + at(strides, i * SIDE, j * SIDE), strides,
                           clipped(rows - i * SIDE, SIDE), clipped(cols - j * SIDE, SIDE), i == j};

    // The sums start as minus the tile.
    double sums[1 + IS_COMPLEX][RESULT_ROWS][RESULT_COLS];
    UNROLL_ON_GPU
    for (int n = 0; n < RESULT_ROWS * RESULT_COLS; n++) {
        const int row = FIRST_ROW + row_step(n % RESULT_ROWS),
                  col = FIRST_COL + col_step(n / RESULT_ROWS);
        const bool is_stored = row < target.rows && col < target.cols && (i > j || row >= col);
        const scalar value = is_stored ? target.corner[at(strides, row, col)] : ZERO;
        sums[IS_COMPLEX][n % RESULT_ROWS][n / RESULT_ROWS] = -imaginary_part(value);
        sums[REAL][n % RESULT_ROWS][n / RESULT_ROWS] = -real_part(value);
    }
    KEEP_ROLLED
    for (int taken = 0; taken < j;) {
        const int end = min(j, await_tiles(ready + i, ready + j, taken, notes));
        Tile span;
        span.matrix = matrix;
        span.first_depth = taken * SIDE;
        add_product(sums, cells,
                    open_reader(a, strides, span, i * SIDE, target.rows, SIDE, A_ALONG_DEPTH),
                    open_reader(a, strides, span, j * SIDE, target.cols, SIDE, B_ALONG_DEPTH),
                    (end - taken) * SIDE, true);
        taken = end;
    }
    LOCAL_BARRIER();

    LOCAL scalar* const x = cells;
    LOCAL scalar* const l = target.is_diagonal ? x : x + SIDE * PITCH;
    UNROLL_ON_GPU
    for (int n = 0; n < RESULT_ROWS * RESULT_COLS; n++) {
        const int down = n % RESULT_ROWS, across = n / RESULT_ROWS;
        IN(x, FIRST_ROW + row_step(down), FIRST_COL + col_step(across)) =
            from_parts((real)-sums[REAL][down][across], (real)-sums[IS_COMPLEX][down][across]);
    }
    await_tiles(ready + j, ready + j, target.is_diagonal ? -1 : j, notes);
    if (!target.is_diagonal) load_triangle(l, start + at(strides, j * SIDE, j * SIDE), target);
    commit_copies();
    AWAIT_COPIES(0);
    LOCAL_BARRIER();

    finish_tile(x, l, target);
    store_tile(x, target);
    if (target.is_diagonal) take_roots(x, target, notes + FAILURE);
    FULL_BARRIER();
    if (THREAD > 0) return;
    const int failure = notes[FAILURE];
    if (failure < SIDE)
        report_failure(statuses + matrix, origin + j * SIDE + failure,
                       isfinite(real_part(IN(x, failure, failure))));
    signal_counter(ready + i);
}
