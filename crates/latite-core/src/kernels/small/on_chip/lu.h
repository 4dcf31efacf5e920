// LU with partial pivoting, or without.
//
// The steps come in stages. Within a stage rows do not move between threads: each keeps the place
// that the interchanges have given it, and goes there when the stage ends. The next stage loads
// only the rows that are left, into shorter tiles.
//
// A step has two exchanges: the pivot's column with the winner of the search, and then the winner's
// row. The next column is updated and searched ahead of the others, so that the warps which do not
// hold it never wait for the search.

// Where one run of lanes holds whole rows, the winner knows that it has won without reading it.
#define IS_ONE_RUN (LANE_COLS == 1 && LINKS == 1)
// The lanes that search together. A team that fills its warps has the whole warp's reduction.
#define RIVALS (TEAM >= WARP ? WARP : LANE_ROWS)
// Later than any row, and different for each lane.
#define NO_PLACE (ROW_CAPACITY + LANE_ROW)
// Those of a merit that the search reads only to break a tie.
#define LOW_BITS BY_PRECISION(0, 32)

typedef struct {
    int tile_rows;
    Window rest; // the rows from its first step down
} Stage;

// The matrix in global memory. Where its columns are contiguous and each lane has one row, the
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
    GLOBAL const scalar* cell = bypass.from + LANE_ROW;
    FOR_TILE (j, 0, A_TILE_COLS) {
        row[j] = bypass.has_row && j < cols ? *cell : ZERO;
        cell += bypass.from_col_stride;
    }
}

FUNCTION void store_directly(const scalar* row, int place, Window a, Bypass bypass) {
    if (!bypass.has_row) return;
    GLOBAL scalar* cell = bypass.to + place;
    FOR_TILE (j, 0, A_TILE_COLS) {
        if (j < a.cols) *cell = row[j];
        if (j < a.cols && j == place) CELL(a, j, j) = row[j];
        cell += bypass.to_col_stride;
    }
}

// The bits order as the magnitude does, with NaN on top, so that it is chosen and reported.
FUNCTION merit_t merit_of(scalar value) {
    union {
        real size;
        merit_t bits;
    } merit;
    merit.size = IS_COMPLEX ? magnitude(value) : real_part(value);
    return PIVOTS ? merit.bits & BY_PRECISION(0x7fffffff, 0x7fffffffffffffff) : 0;
}

// LAPACK takes the first of equals.
FUNCTION bool beats(merit_t merit, int place, Candidate rival) {
    return (merit > rival.merit) | ((merit == rival.merit) & (place < rival.place));
}

FUNCTION bool still_leads(bool leads, int key) {
    return (key == largest_among(RIVALS, leads ? key : MIN_INT)) & leads;
}

// The best of a thread's rows from `step` down, as yet without its divisor.
FUNCTION Candidate best_of(const scalar* column, const int* places, int step, Stage stage) {
    // A warp may have no row left. Its lanes must not tie, nor hold a value that needs care.
    Candidate own;
    own.merit = LINKS > 1 ? (-1 - LANE_ROW) * ((merit_t)1 << LOW_BITS) : -1;
    own.place = NO_PLACE;
    own.value = LINKS > 1 ? ONE : column[0];
    FOR_TILE (i, 0, stage.tile_rows) {
        const merit_t merit = merit_of(column[i]);
        const bool is_better = (places[i] >= step) & (i == 0 || beats(merit, places[i], own));
        own.merit = is_better ? merit : own.merit;
        own.place = is_better ? places[i] : own.place;
        own.value = is_better ? column[i] : own.value;
    }
    return own;
}

typedef struct {
    Divisor divisor;
    bool leads;
} Verdict;

// Breaks ties, and inverts a pivot of any size.
RARE_FUNCTION Verdict with_care(bool leads, int low_bits, int place, scalar value) {
    Verdict verdict;
    if (IS_DOUBLE) leads = still_leads(leads, low_bits ^ MIN_INT);
    verdict.leads = still_leads(leads, -place);
    verdict.divisor = divisor_of(value);
    return verdict;
}

// Publishes a column and each run's best pivot in it. Returns its place if this thread has it.
FUNCTION int nominate(const scalar* column, const int* places, int step, Stage stage,
                      LOCAL Workspace* work) {
    const int lane_col = step % LANE_COLS;
    if (LANE_COL / COLS_IN_WARP != lane_col / COLS_IN_WARP) return NO_PLACE;
    const bool has_column = LANE_COL == lane_col;
    FOR_TILE (i, 0, stage.tile_rows) {
        if (LANE_COLS > 1 && has_column && row_of(i) < stage.rest.rows)
            CELL(stage.rest, row_of(i), step) = column[i];
    }
    Candidate own = best_of(column, places, step, stage);
    const scalar value = own.value;
    // Each lane inverts its own best while the search is under way.
    own.divisor = divisor_of_moderate(value);
    const int key = PIVOTS ? (int)(own.merit >> LOW_BITS) : -own.place;
    bool leads = still_leads(has_column, key);
    // The leading 32 bits seldom tie.
    const bool has_tie = count_in_warp(leads) > WARP / SMALLER(TEAM, WARP);
    if (has_tie | (count_in_warp(leads & !is_moderate(value)) > 0)) {
        // A zero pivot leaves its column as it is.
        if (is_zero(value)) own.value = ONE;
        const Verdict verdict = with_care(leads, (int)own.merit, own.place, own.value);
        leads = verdict.leads;
        // A moderate divisor is left alone, or its bits could depend on the warp's other matrices.
        if (!is_moderate(value)) own.divisor = verdict.divisor;
    }
    if (leads) {
        LOCAL Candidate* slot = &work->candidates[LANE_ROW / LINKED];
        slot->divisor = own.divisor;
        if (IS_COMPLEX) slot->value = own.value;
        if (LINKS > 1) slot->merit = own.merit;
        *(LINKS > 1 ? &slot->place : &work->pivots[step]) = own.place;
    }
    return leads ? own.place : NO_PLACE;
}

FUNCTION Candidate elected(int step, LOCAL const Workspace* work) {
    Candidate best = work->candidates[0];
    if (LINKS == 1) best.place = work->pivots[step];
    for (int link = 1; link < LINKS; link++) {
        const Candidate rival = work->candidates[link];
        if (beats(rival.merit, rival.place, best)) best = rival;
    }
    return best;
}

// Equal rows are to leave a pivot that is exactly zero, so their multiplier must be exactly 1.
FUNCTION scalar multiplier(scalar value, Candidate pivot) {
#if IS_COMPLEX
    const bool is_equal = (real_part(value) == real_part(pivot.value)) &
                          (imaginary_part(value) == imaginary_part(pivot.value));
    return is_equal ? ONE : divided(value, pivot.divisor);
#else
    return made_whole(divided(value, pivot.divisor));
#endif
}

// Takes multiples of the pivot's row from the tiles' columns `first` to `end`.
FUNCTION void eliminate(scalar* tile, int first, int end, const scalar* factors, Stage stage,
                        LOCAL const Workspace* work) {
    UNROLL_ON_GPU
    for (int j = first; j < min(end, A_TILE_COLS); j++) {
        const scalar in_pivot_row = work->pivot_row[LANE_COL][j];
        FOR_TILE (i, 0, stage.tile_rows)
            TILE(i, j) = multiply_subtract(factors[i], in_pivot_row, TILE(i, j));
    }
}

FUNCTION void run_stage(Window a, int begin, int end, Bypass bypass, LOCAL Workspace* work) {
    const Stage stage = {(ROW_CAPACITY - begin + LANE_ROWS - 1) / LANE_ROWS,
                         window_on(a.origin + begin, A_PITCH, a.rows - begin, a.cols)};
    scalar tile[TILE_ROWS * A_TILE_COLS];
    int places[TILE_ROWS];
    if (bypass.is_taken)
        load_directly(tile, a.cols, bypass);
    else
        load_rows(tile, stage.tile_rows, A_TILE_COLS, stage.rest);
    FOR_TILE (i, 0, stage.tile_rows)
        places[i] = row_of(i) < stage.rest.rows ? begin + row_of(i) : -1;
    const int steps = min(min(a.rows, a.cols), end);
    scalar next[TILE_ROWS];
    FOR_TILE (i, 0, stage.tile_rows) next[i] = TILE(i, begin / LANE_COLS);
    int nominee = begin < steps ? nominate(next, places, begin, stage, work) : NO_PLACE;

    FOR_STEPS_OF (LANE_COLS, begin, end, steps) {
        const int j0 = first / LANE_COLS, lane_col = step - first;
        TEAM_BARRIER();
        const Candidate pivot = elected(step, work);
        scalar factors[TILE_ROWS];
        FOR_TILE (i, 0, stage.tile_rows) {
            factors[i] = LANE_COLS > 1 ? in_column(stage.rest, row_of(i), step) : TILE(i, j0);
            if (places[i] == (IS_ONE_RUN ? nominee : pivot.place)) {
                FOR_TILE (j, j0 + (LANE_COLS == 1), A_TILE_COLS)
                    work->pivot_row[LANE_COL][j] = TILE(i, j);
            }
        }
        TEAM_BARRIER();

        if (LINKS > 1 && LANE == 0) work->pivots[step] = pivot.place;
        FOR_TILE (i, 0, stage.tile_rows) {
            const int sunk = places[i] == step ? pivot.place : places[i];
            places[i] = places[i] == pivot.place ? step : sunk;
            const bool is_below = places[i] > step;
            factors[i] = is_below ? multiplier(factors[i], pivot) : ZERO;
            TILE(i, j0) = settled(is_below && LANE_COL == lane_col ? factors[i] : TILE(i, j0));
        }
        if (LANE_COL > lane_col) eliminate(tile, j0, j0 + 1, factors, stage, work);
        eliminate(tile, j0 + 1, j0 + 2, factors, stage, work);
        if (step + 1 < steps) {
            const int j1 = min(j0 + 1, A_TILE_COLS - 1);
            FOR_TILE (i, 0, stage.tile_rows)
                next[i] = lane_col + 1 < LANE_COLS ? TILE(i, j0) : TILE(i, j1);
            nominee = nominate(next, places, step + 1, stage, work);
        }
        eliminate(tile, j0 + 2, A_TILE_COLS, factors, stage, work);
    }

    if (bypass.is_taken) store_directly(tile, places[0], a, bypass);
    FOR_TILE (i, 0, stage.tile_rows) {
        if (bypass.is_taken || row_of(i) >= stage.rest.rows) continue;
        FOR_TILE (j, 0, A_TILE_COLS) {
            if (col_of(j) < a.cols) CELL(a, places[i], col_of(j)) = TILE(i, j);
        }
    }
    if (end < STEP_CAPACITY) TEAM_BARRIER();
}

// The compiler would not unroll a loop over the stages before those within them.
FUNCTION void factor_lu(Window a, Bypass bypass, LOCAL Workspace* work) {
    run_stage(a, 0, SECOND_STAGE, bypass, work);
#if SECOND_STAGE < STEP_CAPACITY
    run_stage(a, SECOND_STAGE, THIRD_STAGE, bypass, work);
#endif
#if THIRD_STAGE < STEP_CAPACITY
    run_stage(a, THIRD_STAGE, FOURTH_STAGE, bypass, work);
#endif
#if FOURTH_STAGE < STEP_CAPACITY
    run_stage(a, FOURTH_STAGE, STEP_CAPACITY, bypass, work);
#endif
}
