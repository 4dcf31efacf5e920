// LU with partial pivoting, or without: LAPACK's getf2.
//
// The steps come in up to four phases. Within a phase rows do not move between threads: each keeps
// track of the position that the interchanges have given it, and is stored there when the phase
// ends. The next phase loads only the rows that are left, into shorter tiles.
//
// A step has two exchanges through local memory: the pivot's column with the result of the argmax,
// and then the pivot's row. The next column is updated and searched ahead of the others, so that
// the warps which do not hold it never wait for the search.
//
// Defines: SECOND_PHASE, THIRD_PHASE and FOURTH_PHASE, the steps at which those phases begin.

// If the threads are within one warp and hold whole rows, the one that has the pivot knows so
// without reading local memory.
#define IS_ONE_WARP (THREAD_COLS == 1 && COLUMN_WARPS == 1)
// The lanes that reduce together in a search. If a matrix's threads fill whole warps, they use the
// faster reduction over a whole warp.
#define SEARCH_LANES (MATRIX_THREADS >= WARP ? WARP : THREAD_ROWS)
// A position that is later than any row, and different for each thread of a column.
#define NO_POSITION (ROW_CAPACITY + THREAD_ROW)

typedef struct {
    int tile_rows;
    Window rest; // the rows from its first step down
} Phase;

// The matrix in global memory. Where its columns are contiguous and each thread has one row, the
// tiles may go to and from it directly. Only the diagonal is then left in the workspace.
typedef struct {
    bool is_taken;
    bool has_row;
    GLOBAL const scalar* from;
    index_t from_col_stride;
    GLOBAL scalar* to;
    index_t to_col_stride;
} Bypass;

FUNCTION void load_directly(scalar* row, int cols, Bypass bypass) {
    GLOBAL const scalar* entry = bypass.from + THREAD_ROW;
    FOR_TILE (j, 0, A_TILE_COLS) {
        row[j] = bypass.has_row && j < cols ? *entry : ZERO;
        entry += bypass.from_col_stride;
    }
}

FUNCTION void store_directly(const scalar* row, int position, Window a, Bypass bypass) {
    if (!bypass.has_row) return;
    GLOBAL scalar* entry = bypass.to + position;
    FOR_TILE (j, 0, A_TILE_COLS) {
        if (j < a.cols) *entry = row[j];
        if (j < a.cols && j == position) ENTRY(a, j, j) = row[j];
        entry += bypass.to_col_stride;
    }
}

// Whether a row is a better pivot than the other. Of equal magnitudes LAPACK takes the first.
FUNCTION bool beats(magnitude_t magnitude, int position, Candidate other) {
    return (magnitude > other.magnitude) |
           ((magnitude == other.magnitude) & (position < other.position));
}

// Of the lanes that are best so far, keeps those with the largest key.
FUNCTION bool is_still_best(bool is_best, int key) {
    return (key == largest_among(SEARCH_LANES, is_best ? key : MIN_INT)) & is_best;
}

// The best of a thread's rows from `step` down, as yet without its divisor.
FUNCTION Candidate best_of(const scalar* column, const int* positions, int step, Phase phase) {
    // A warp may have no row left. Its lanes must not tie, nor hold a value that takes the slow
    // path.
    Candidate own;
    own.magnitude = COLUMN_WARPS > 1 ? (-1 - THREAD_ROW) * ((magnitude_t)1 << LOW_BITS) : -1;
    own.position = NO_POSITION;
    own.value = COLUMN_WARPS > 1 ? ONE : column[0];
    FOR_TILE (i, 0, phase.tile_rows) {
        const magnitude_t magnitude = SEARCHES_FOR_PIVOTS ? magnitude_bits(column[i]) : 0;
        const bool is_better =
            (positions[i] >= step) & (i == 0 || beats(magnitude, positions[i], own));
        own.magnitude = is_better ? magnitude : own.magnitude;
        own.position = is_better ? positions[i] : own.position;
        own.value = is_better ? column[i] : own.value;
    }
    return own;
}

typedef struct {
    Divisor divisor;
    bool is_best;
} SlowSearch;

// The slow path of the search: breaks ties, and inverts a pivot of any size.
RARE_FUNCTION SlowSearch search_slowly(bool is_best, int low_bits, int position, scalar value) {
    SlowSearch slow;
    if (IS_DOUBLE) is_best = is_still_best(is_best, low_bits ^ MIN_INT);
    slow.is_best = is_still_best(is_best, -position);
    slow.divisor = divisor_of(value);
    return slow;
}

// Writes a column, and each warp's best pivot in it, to the workspace. Returns that pivot's
// position to the thread that has it, and NO_POSITION to the others.
FUNCTION int publish_candidate(const scalar* column, const int* positions, int step, Phase phase,
                               LOCAL Workspace* work) {
    const int thread_col = step % THREAD_COLS;
    if (THREAD_COL / COLS_IN_WARP != thread_col / COLS_IN_WARP) return NO_POSITION;
    const bool has_column = THREAD_COL == thread_col;
    FOR_TILE (i, 0, phase.tile_rows) {
        if (THREAD_COLS > 1 && has_column && row_of(i) < phase.rest.rows)
            ENTRY(phase.rest, row_of(i), step) = column[i];
    }
    Candidate own = best_of(column, positions, step, phase);
    const scalar value = own.value;
    // Each lane inverts its own best value, which overlaps the latency of the argmax.
    own.divisor = divisor_of_moderate(value);
    const int key = SEARCHES_FOR_PIVOTS ? (int)(own.magnitude >> LOW_BITS) : -own.position;
    bool is_best = is_still_best(has_column, key);
    // The leading 32 bits seldom tie.
    const bool has_tie = count_in_warp(is_best) > WARP / SMALLER(MATRIX_THREADS, WARP);
    if (has_tie | (count_in_warp(is_best & !is_moderate(value)) > 0)) {
        // A zero pivot leaves its column as it is.
        if (is_zero(value)) own.value = ONE;
        const SlowSearch slow = search_slowly(is_best, (int)own.magnitude, own.position, own.value);
        is_best = slow.is_best;
        // A moderate divisor is left alone, or its bits could depend on the warp's other matrices.
        if (!is_moderate(value)) own.divisor = slow.divisor;
    }
    if (is_best) {
        LOCAL Candidate* slot = &work->candidates[THREAD_ROW / COLUMN_LANES];
        slot->divisor = own.divisor;
        if (IS_COMPLEX) slot->value = own.value;
        if (COLUMN_WARPS > 1) slot->magnitude = own.magnitude;
        *(COLUMN_WARPS > 1 ? &slot->position : &work->pivots[step]) = own.position;
    }
    return is_best ? own.position : NO_POSITION;
}

// Returns the best of the warps' candidates.
FUNCTION Candidate argmax(int step, LOCAL const Workspace* work) {
    Candidate best = work->candidates[0];
    if (COLUMN_WARPS == 1) best.position = work->pivots[step];
    for (int warp = 1; warp < COLUMN_WARPS; warp++) {
        const Candidate other = work->candidates[warp];
        if (beats(other.magnitude, other.position, best)) best = other;
    }
    return best;
}

// Subtracts multiples of the pivot's row from the tiles' column j, if that is there and unfinished.
FUNCTION void eliminate(scalar* tile, int j, const scalar* factors, Phase phase, Lap lap,
                        LOCAL const Workspace* work) {
    if (j >= A_TILE_COLS) return;
    const scalar in_pivot_row = work->pivot_row[THREAD_COL][j];
    if (is_finished(lap, j)) return;
    FOR_TILE (i, 0, phase.tile_rows)
        TILE(i, j) = multiply_subtract(factors[i], in_pivot_row, TILE(i, j));
}

FUNCTION void run_phase(Window a, int begin, int end, Bypass bypass, LOCAL Workspace* work) {
    const Phase phase = {(ROW_CAPACITY - begin + THREAD_ROWS - 1) / THREAD_ROWS,
                         window_on(a.origin + begin, A_PITCH, a.rows - begin, a.cols)};
    scalar tile[TILE_ROWS * A_TILE_COLS];
    int positions[TILE_ROWS];
    if (bypass.is_taken)
        load_directly(tile, a.cols, bypass);
    else
        load_rows(tile, phase.tile_rows, A_TILE_COLS, phase.rest);
    FOR_TILE (i, 0, phase.tile_rows)
        positions[i] = row_of(i) < phase.rest.rows ? begin + row_of(i) : -1;
    const int steps = min(min(a.rows, a.cols), end);
    scalar next[TILE_ROWS];
    FOR_TILE (i, 0, phase.tile_rows) next[i] = TILE(i, begin / THREAD_COLS);
    int own_position =
        begin < steps ? publish_candidate(next, positions, begin, phase, work) : NO_POSITION;

    FOR_STEPS_OF (THREAD_COLS, begin, end, steps,
                  rotate_columns(tile, 0, phase.tile_rows, lap, times)) {
        const int j0 = lap.index, after_lap = j0 + lap.length, thread_col = step - first;
        MATRIX_BARRIER();
        const Candidate pivot = argmax(step, work);
        scalar factors[TILE_ROWS];
        FOR_TILE (i, 0, phase.tile_rows) {
            factors[i] = THREAD_COLS > 1 ? in_column(phase.rest, row_of(i), step) : TILE(i, j0);
            if (positions[i] == (IS_ONE_WARP ? own_position : pivot.position)) {
                FOR_TILE (j, j0 + (THREAD_COLS == 1), A_TILE_COLS)
                    work->pivot_row[THREAD_COL][j] = TILE(i, j);
            }
        }
        MATRIX_BARRIER();

        if (COLUMN_WARPS > 1 && THREAD_IN_MATRIX == 0) work->pivots[step] = pivot.position;
        FOR_TILE (i, 0, phase.tile_rows) {
            const int swapped = positions[i] == step ? pivot.position : positions[i];
            positions[i] = positions[i] == pivot.position ? step : swapped;
            const bool is_below = positions[i] > step;
            factors[i] = is_below ? multiplier(factors[i], pivot.value, pivot.divisor) : ZERO;
            TILE(i, j0) =
                computed_now(is_below && THREAD_COL == thread_col ? factors[i] : TILE(i, j0));
        }
        // The next run's column is the lap's second, or the first after it.
        if (THREAD_COL > thread_col) eliminate(tile, j0, factors, phase, lap, work);
        if (lap.length > 1) eliminate(tile, j0 + 1, factors, phase, lap, work);
        eliminate(tile, after_lap, factors, phase, lap, work);
        if (step + 1 < steps) {
            const int j1 = min(j0 + 1, A_TILE_COLS - 1), j2 = min(after_lap, A_TILE_COLS - 1);
            FOR_TILE (i, 0, phase.tile_rows) {
                const scalar of_next_run = lap.done + 1 < lap.length ? TILE(i, j1) : TILE(i, j2);
                next[i] = thread_col + 1 < THREAD_COLS ? TILE(i, j0) : of_next_run;
            }
            own_position = publish_candidate(next, positions, step + 1, phase, work);
        }
        FOR_TILE (j, j0 + 2, A_TILE_COLS) {
            if (j != after_lap) eliminate(tile, j, factors, phase, lap, work);
        }
    }

    if (bypass.is_taken) store_directly(tile, positions[0], a, bypass);
    FOR_TILE (i, 0, phase.tile_rows) {
        if (bypass.is_taken || row_of(i) >= phase.rest.rows) continue;
        FOR_TILE (j, 0, A_TILE_COLS) {
            if (col_of(j) < a.cols) ENTRY(a, positions[i], col_of(j)) = TILE(i, j);
        }
    }
    if (end < STEP_CAPACITY) MATRIX_BARRIER();
}

// The phases are written out, since the compiler would not unroll a loop over them before the loops
// within them.
FUNCTION void factor_lu(Window a, Bypass bypass, LOCAL Workspace* work) {
    run_phase(a, 0, SECOND_PHASE, bypass, work);
#if SECOND_PHASE < STEP_CAPACITY
    run_phase(a, SECOND_PHASE, THIRD_PHASE, bypass, work);
#endif
#if THIRD_PHASE < STEP_CAPACITY
    run_phase(a, THIRD_PHASE, FOURTH_PHASE, bypass, work);
#endif
#if FOURTH_PHASE < STEP_CAPACITY
    run_phase(a, FOURTH_PHASE, STEP_CAPACITY, bypass, work);
#endif
}
