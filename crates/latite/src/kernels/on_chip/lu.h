// LU with partial pivoting, or without.
//
// Rows never move between threads. Each keeps the place that the interchanges have given it, and
// goes there when the factors are stored. A step has two exchanges: the pivot's column with the
// winner of the search, and then the winner's row.

// The lanes that search together. A team that fills its warps has the whole warp's reduction.
#define RIVALS (TEAM >= WARP ? WARP : LANE_ROWS)
// Later than any row, and different for each lane.
#define NO_PLACE (ROW_CAPACITY + LANE_ROW)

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
    return (key == largest_among(RIVALS, leads ? key : LEAST_INT)) & leads;
}

// Whether this lane has the best candidate of those in its run that take part.
FUNCTION bool wins(bool takes_part, Candidate own) {
    if (RIVALS == 1) return takes_part;
    if (!PIVOTS) return still_leads(takes_part, -own.place);
    bool leads = still_leads(takes_part, (int)(own.merit >> (IS_DOUBLE ? 32 : 0)));
    // The leading 32 bits seldom tie.
    if (count_in_warp(leads) > WARP / SMALLER(TEAM, WARP)) {
        KEEP_ROLLED
        for (int words_left = IS_DOUBLE; words_left >= 0; words_left--)
            leads = still_leads(leads, words_left ? (int)own.merit ^ LEAST_INT : -own.place);
    }
    return leads;
}

FUNCTION void nominate(const scalar* column, const int* places, int step, bool has_column,
                       LOCAL Workspace* work) {
    Candidate own;
    own.merit = -1;
    own.place = NO_PLACE;
    scalar value = ZERO;
    FOR_TILE(i, 0, TILE_ROWS) {
        const merit_t merit = merit_of(column[i]);
        const bool is_better = (places[i] >= step) & (i == 0 || beats(merit, places[i], own));
        own.merit = is_better ? merit : own.merit;
        own.place = is_better ? places[i] : own.place;
        value = is_better ? column[i] : value;
    }
    // Each lane inverts its own best while the search is under way. Under a zero pivot the whole
    // column is zero, and stays so.
    own.divisor = divisor_of(is_zero(value) ? ONE : value);
    if (wins(has_column, own)) {
        LOCAL Candidate* slot = &work->candidates[LANE_ROW / LINKED];
        slot->divisor = own.divisor;
        slot->place = own.place;
        if (LINKS > 1) slot->merit = own.merit;
    }
}

FUNCTION Candidate elected(LOCAL const Workspace* work) {
    Candidate best = work->candidates[0];
    for (int link = 1; link < LINKS; link++) {
        const Candidate rival = work->candidates[link];
        if (beats(rival.merit, rival.place, best)) best = rival;
    }
    return best;
}

FUNCTION void factor_lu(Window a, LOCAL Workspace* work) {
    scalar tile[TILE_ROWS * A_TILE_COLS];
    int places[TILE_ROWS];
    load_tile(tile, A_TILE_COLS, a);
    FOR_TILE(i, 0, TILE_ROWS) places[i] = row_of(i) < a.rows ? row_of(i) : -1;

    FOR_EACH_STEP(LANE_COLS, min(a.rows, a.cols)) {
        const int j0 = first / LANE_COLS, lane_col = step - first;
        const bool has_column = LANE_COL == lane_col;
        if (LANE_COL / COLS_IN_WARP == lane_col / COLS_IN_WARP) {
            FOR_TILE(i, 0, TILE_ROWS) {
                if (LANE_COLS > 1 && has_column && row_of(i) < a.rows)
                    CELL(a, row_of(i), step) = TILE(i, j0);
            }
            nominate(&TILE(0, j0), places, step, has_column, work);
        }
        TEAM_BARRIER();

        const Candidate pivot = elected(work);
        if (LANE == 0) work->pivots[step] = pivot.place;
        scalar factors[TILE_ROWS];
        FOR_TILE(i, 0, TILE_ROWS) {
            factors[i] = LANE_COLS > 1 ? in_column(a, row_of(i), step) : TILE(i, j0);
            const bool is_pivot = places[i] == pivot.place;
            if (is_pivot) {
                FOR_TILE(j, j0 + (LANE_COLS == 1), A_TILE_COLS)
                work->pivot_row[LANE_COL][j] = TILE(i, j);
            }
            places[i] = is_pivot ? step : places[i] == step ? pivot.place : places[i];
        }
        TEAM_BARRIER();

        FOR_TILE(i, 0, TILE_ROWS) {
            const bool is_below = places[i] > step;
            factors[i] = is_below ? divided(factors[i], pivot.divisor) : ZERO;
            if (is_below && has_column) TILE(i, j0) = factors[i];
        }
        FOR_TILE(j, j0 + (LANE_COLS == 1), A_TILE_COLS) {
            const scalar in_pivot_row = work->pivot_row[LANE_COL][j];
            if (j > j0 || LANE_COL > lane_col) {
                FOR_TILE(i, 0, TILE_ROWS)
                TILE(i, j) = multiply_subtract(factors[i], in_pivot_row, TILE(i, j));
            }
        }
    }

    FOR_TILE(j, 0, A_TILE_COLS) FOR_TILE(i, 0, TILE_ROWS) {
        if (row_of(i) < a.rows && col_of(j) < a.cols) CELL(a, places[i], col_of(j)) = TILE(i, j);
    }
}
