// Triangular solves, with the triangle in the workspace and the right-hand sides in the tiles.
//
// Each step puts a finished row of X in the workspace, where it stays. What becomes of it in the
// tiles does not matter, and so neither does what lies outside the triangle.

// A lone column's steps are all latency, which is shorter from lane to lane than through memory.
#define SHUFFLES (X_TILE_COLS == 1 && LINKS == 1)

// The tiles start above the matrix, so that their ragged run of rows is the first to be finished.
// As the last, it would be updated in every step.
#define RUNS ((STEP_CAPACITY + LANE_ROWS - 1) / LANE_ROWS)
#define FIRST_ROW (STEP_CAPACITY - RUNS * LANE_ROWS)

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
    return scale(start.alpha, exists ? CELL(x, row, col) : ZERO);
}

// X = L^-1 * start
FUNCTION void substitute(Window l, bool conjugates, bool is_unit, Start start, Window x,
                         LOCAL Workspace* work) {
    for (int row = LANE; row < l.rows; row += TEAM)
        work->divisors[row] =
            divisor_of(is_unit ? ONE : conjugate_if(conjugates, CELL(l, row, row)));
    scalar tile[TILE_ROWS * X_TILE_COLS];
    FOR_TILE (j, 0, X_TILE_COLS)
        FOR_TILE (i, 0, RUNS) TILE(i, j) = start_value(start, x, unknown_of(i), col_of(j));
    TEAM_BARRIER();

    // A warp that shares no barrier with others can rest if it has no column.
    const bool rests =
        LINKS == 1 && TEAM > WARP && LANE_COL / COLS_IN_WARP * COLS_IN_WARP >= x.cols;
    if (!rests) {
        Divisor next = work->divisors[0];
        FOR_STEPS_OF (LANE_ROWS, FIRST_ROW, STEP_CAPACITY, l.rows) {
            const int i0 = (first - FIRST_ROW) / LANE_ROWS;
            const Divisor divisor = SHUFFLES ? next : work->divisors[step];
            next = work->divisors[min(step + 1, l.rows - 1)];
            // The inverse of a triangle has nothing to the right of its diagonal.
            const int reached = (first + LANE_ROWS + LANE_COLS - 1) / LANE_COLS;
            const int end = start.is_identity ? min(reached, X_TILE_COLS) : X_TILE_COLS;
            scalar solved[X_TILE_COLS];
            FOR_TILE (j, 0, end) solved[j] = divided(TILE(i0, j), divisor);
            if (!SHUFFLES && unknown_of(i0) == step) {
                FOR_TILE (j, 0, OVERWRITES_TRIANGLE ? end : X_TILE_COLS)
                    CELL(x, step, col_of(j)) = j < end ? solved[j] : ZERO;
            }
            if (SHUFFLES) {
                solved[0] = from_lane_among(LANE_ROWS, step - first, solved[0]);
            } else if (LANE_ROWS > 1) {
                BARRIER_AMONG(LANE_ROWS);
                FOR_TILE (j, 0, end) solved[j] = CELL(x, step, col_of(j));
            }
            FOR_TILE (i, i0 + (LANE_ROWS == 1), RUNS) {
                const int row = max(unknown_of(i), 0);
                const scalar factor = conjugate_if(conjugates, in_column(l, row, step));
                FOR_TILE (j, 0, end) TILE(i, j) = multiply_subtract(factor, solved[j], TILE(i, j));
            }
            if (SHUFFLES && unknown_of(i0) == step) CELL(x, step, LANE_COL) = solved[0];
        }
    }
    TEAM_BARRIER();
}

// X = U^-1 * X in its first rows. Read backwards, an upper triangle is a lower one.
FUNCTION void substitute_backwards(Window u, bool conjugates, bool is_unit, Window x,
                                   LOCAL Workspace* work) {
    const int order = u.cols;
    const Window l = transposed(upside_down(transposed(upside_down(u, order)), order));
    const Start as_it_is = {false, 0, ONE};
    substitute(l, conjugates, is_unit, as_it_is, upside_down(x, order), work);
}

#if SHIFTS_COLUMNS
// Follows each column back through the interchanges, to the place that the inverse has it in.
FUNCTION void find_shifts(Window x, int first_col, LOCAL Workspace* work) {
    for (int col = LANE; col < x.cols; col += TEAM) {
        int place = first_col + col;
        UNROLL_A_LITTLE
        for (int row = x.rows - 1; row >= 0; row--) {
            const int partner = work->pivots[row];
            place = place == row ? partner : place == partner ? row : place;
        }
        work->shifts[col] = place - first_col - col;
    }
}
#elif HAS_PIVOTS
// Makes the first `steps` interchanges, or undoes them. Each thread takes whole columns.
FUNCTION void interchange(Window x, int steps, bool undoes, LOCAL const Workspace* work) {
    for (int col = LANE; col < x.cols; col += TEAM) {
        UNROLL_A_LITTLE
        for (int turn = 0; turn < steps; turn++) {
            const int row = undoes ? steps - 1 - turn : turn, partner = work->pivots[row];
            const scalar rising = CELL(x, partner, col), sinking = CELL(x, row, col);
            CELL(x, partner, col) = sinking;
            CELL(x, row, col) = rising;
        }
    }
    TEAM_BARRIER();
}
#endif
