// Triangular solves and row interchanges: the BLAS's trsm and LAPACK's laswp. The triangle is in
// the workspace, and the right-hand sides are in the tiles.
//
// Each step puts a final row of X in the workspace. Later steps may spoil the copy in the tiles, so
// it does not matter what lies outside the triangle.

// With one column to a thread, a step is all latency, and a shuffle has less of it than local
// memory.
#define SHUFFLES (X_TILE_COLS == 1 && COLUMN_WARPS == 1)

// The tiles start at a negative row, so that the incomplete run of THREAD_ROWS rows is finished
// first. If it came last, every step would update it.
#define RUNS ((STEP_CAPACITY + THREAD_ROWS - 1) / THREAD_ROWS)
#define FIRST_ROW (STEP_CAPACITY - RUNS * THREAD_ROWS)

FUNCTION int unknown_of(int i) { return FIRST_ROW + row_of(i); }

// What a substitution starts from: a multiple of X, or the identity's columns from `first_col`.
typedef struct {
    bool is_identity;
    int first_col;
    scalar alpha;
} Start;

FUNCTION scalar start_value(Start start, Window x, int row, int col) {
    if (start.is_identity) return row == start.first_col + col ? ONE : ZERO;
    const bool exists = row >= 0 && row < x.rows && col < x.cols;
    return scale(start.alpha, exists ? ENTRY(x, row, col) : ZERO);
}

FUNCTION void rotate_rows(scalar* tile, Lap lap, int times) {
    FOR_TILE (j, 0, X_TILE_COLS) rotate_line(&TILE(0, j), 1, lap, times);
}

// X = L^-1 * start
FUNCTION void substitute(Window l, bool conjugates, bool is_unit, Start start, Window x,
                         LOCAL Workspace* work) {
    for (int row = THREAD_IN_MATRIX; row < l.rows; row += MATRIX_THREADS)
        work->divisors[row] =
            divisor_of(is_unit ? ONE : conjugate_if(conjugates, ENTRY(l, row, row)));
    scalar tile[TILE_ROWS * X_TILE_COLS];
    FOR_TILE (j, 0, X_TILE_COLS)
        FOR_TILE (i, 0, RUNS) TILE(i, j) = start_value(start, x, unknown_of(i), col_of(j));
    MATRIX_BARRIER();

    // A warp that shares no barrier with others can skip the steps if it has no column.
    const bool is_idle = COLUMN_WARPS == 1 && MATRIX_THREADS > WARP &&
                         THREAD_COL / COLS_IN_WARP * COLS_IN_WARP >= x.cols;
    if (!is_idle) {
        Divisor next = work->divisors[0];
        FOR_STEPS_OF (THREAD_ROWS, FIRST_ROW, STEP_CAPACITY, l.rows,
                      rotate_rows(tile, lap, times)) {
            const int i0 = lap.index, lap_end = FIRST_ROW + (i0 + lap.length) * THREAD_ROWS;
            const bool has_row = THREAD_ROW == step - first;
            const Divisor divisor = SHUFFLES ? next : work->divisors[step];
            next = work->divisors[min(step + 1, l.rows - 1)];
            // The inverse of a triangle has nothing to the right of its diagonal.
            const int reached = (lap_end + THREAD_COLS - 1) / THREAD_COLS;
            const int end = start.is_identity ? min(reached, X_TILE_COLS) : X_TILE_COLS;
            scalar solved[X_TILE_COLS];
            FOR_TILE (j, 0, end) solved[j] = divided(TILE(i0, j), divisor);
            if (!SHUFFLES && has_row) {
                FOR_TILE (j, 0, OVERWRITES_TRIANGLE ? end : X_TILE_COLS)
                    ENTRY(x, step, col_of(j)) = j < end ? solved[j] : ZERO;
            }
            if (SHUFFLES) {
                solved[0] = from_lane_among(THREAD_ROWS, step - first, solved[0]);
            } else if (THREAD_ROWS > 1) {
                BARRIER_AMONG(THREAD_ROWS);
                FOR_TILE (j, 0, end) solved[j] = ENTRY(x, step, col_of(j));
            }
            FOR_TILE (i, i0 + (THREAD_ROWS == 1), RUNS) {
                const int row = max(unknown_of(unrotated(lap, i)), 0);
                const scalar factor = conjugate_if(conjugates, in_column(l, row, step));
                FOR_TILE (j, 0, end) TILE(i, j) = multiply_subtract(factor, solved[j], TILE(i, j));
            }
            if (SHUFFLES && has_row) ENTRY(x, step, THREAD_COL) = solved[0];
        }
    }
    MATRIX_BARRIER();
}

// X = U^-1 * X in its first rows. Read backwards, an upper triangle is a lower one.
FUNCTION void substitute_backwards(Window u, bool conjugates, bool is_unit, Window x,
                                   LOCAL Workspace* work) {
    const int order = u.cols;
    const Window l = transposed(upside_down(transposed(upside_down(u, order)), order));
    const Start unchanged = {false, 0, ONE};
    substitute(l, conjugates, is_unit, unchanged, upside_down(x, order), work);
}

#if SHIFTS_COLUMNS
// Follows each column back through the interchanges, to its position in the inverse.
FUNCTION void find_shifts(Window x, int first_col, LOCAL Workspace* work) {
    for (int col = THREAD_IN_MATRIX; col < x.cols; col += MATRIX_THREADS) {
        int position = first_col + col;
        UNROLL_A_LITTLE
        for (int row = x.rows - 1; row >= 0; row--) {
            const int partner = work->pivots[row];
            position = position == row ? partner : position == partner ? row : position;
        }
        work->shifts[col] = position - first_col - col;
    }
}
#elif HAS_PIVOTS
// Makes the first `steps` interchanges, or undoes them. Each thread takes whole columns.
FUNCTION void interchange(Window x, int steps, bool undoes, LOCAL const Workspace* work) {
    for (int col = THREAD_IN_MATRIX; col < x.cols; col += MATRIX_THREADS) {
        UNROLL_A_LITTLE
        for (int n = 0; n < steps; n++) {
            const int row = undoes ? steps - 1 - n : n, partner = work->pivots[row];
            const scalar of_partner = ENTRY(x, partner, col), of_row = ENTRY(x, row, col);
            ENTRY(x, partner, col) = of_row;
            ENTRY(x, row, col) = of_partner;
        }
    }
    MATRIX_BARRIER();
}
#endif
