// The first phase of a turn: the products of the stored matrix with the tail of the line.
//
// Members take square tiles in turn. A tile is read once, and gives a part of A * tail for its rows
// and of A^H * tail for its columns. The tridiagonal form has only the tiles of the lower triangle,
// and both parts belong to one sum.

#define TILE (LANES * DEPTH)
#define TEAM_COLS (TILE / TEAMS)
// Odd, so that the threads which add up neighbouring lines meet different banks.
#define COL_PITCH (LANES + 1)
#define ROW_SUMS (TILE * COL_PITCH)

FUNCTION Cell nth_tile(const Panel* panel, int number) {
    Cell tile;
    if (FORM == TRIDIAGONAL) {
        tile.row = (int)((sqrt(8.0f * number + 1) - 1) / 2);
        tile.row += ((tile.row + 1) * (tile.row + 2) / 2 <= number) -
                    (tile.row * (tile.row + 1) / 2 > number);
        tile.col = number - tile.row * (tile.row + 1) / 2;
    } else {
        tile.row = number % (int)panel->slots[COLS];
        tile.col = number / (int)panel->slots[COLS];
    }
    return tile;
}

FUNCTION int tile_count(const Panel* panel) {
    const int down = panel->slots[COLS];
    return FORM == TRIDIAGONAL ? down * (down + 1) / 2 : down * (int)panel->slots[ROWS];
}

// Whether the turn needs the product that has a cell for each index of this side.
FUNCTION bool has_product(int turn, int side) {
    return FORM != BIDIAGONAL || side != side_of(turn);
}

FUNCTION scalar tail_at(const Panel* panel, const Crew* crew, int turn, int side, index_t index) {
    const bool is_in_tail = index > head_of(turn) && index < panel->lengths[side];
    const index_t line = turn & 1 ? panel->lines[1] : panel->lines[0];
    return is_in_tail && has_product(turn, 1 - side) ? crew->work[line + index] : ZERO;
}

// Leaves each thread's sums in local memory.
FUNCTION void multiply_tile(const Panel* panel, const Crew* crew, int turn, Cell tile) {
    const index_t top = (index_t)tile.row * TILE, left = (index_t)tile.col * TILE;
    const int rows = clipped(panel->lengths[ROWS] - top, TILE);
    const int cols = clipped(panel->lengths[COLS] - left, TILE);
    const bool is_cut = FORM == TRIDIAGONAL && tile.row == tile.col;
    GLOBAL const scalar* const corner = crew->a + top + LANE + (left + TEAM) * crew->col_stride;

    scalar cells[TEAM_COLS][DEPTH], down[DEPTH], across[TEAM_COLS], row_sums[DEPTH];
    UNROLL_ON_GPU
    for (int j = 0; j < TEAM_COLS; j++) {
        const int col = TEAM + j * TEAMS;
        UNROLL
        for (int i = 0; i < DEPTH; i++) {
            const int row = LANE + i * LANES;
            const bool exists = row < rows && col < cols && !(is_cut && row < col);
            cells[j][i] = exists ? corner[i * LANES + j * TEAMS * crew->col_stride] : ZERO;
        }
        across[j] = tail_at(panel, crew, turn, COLS, left + col);
    }
    UNROLL
    for (int i = 0; i < DEPTH; i++) {
        down[i] = tail_at(panel, crew, turn, ROWS, top + LANE + i * LANES);
        row_sums[i] = ZERO;
    }
    UNROLL_ON_GPU
    for (int j = 0; j < TEAM_COLS; j++) {
        const int col = TEAM + j * TEAMS;
        scalar col_sum = ZERO;
        UNROLL
        for (int i = 0; i < DEPTH; i++) {
            row_sums[i] = multiply_add(cells[j][i], across[j], row_sums[i]);
            if (!(is_cut && LANE + i * LANES == col))
                col_sum = multiply_add(conjugate_if(true, cells[j][i]), down[i], col_sum);
        }
        crew->shared[col * COL_PITCH + LANE] = col_sum;
    }
    UNROLL
    for (int i = 0; i < DEPTH; i++)
        crew->shared[ROW_SUMS + TEAM * TILE + LANE + i * LANES] = row_sums[i];
}

FUNCTION scalar sum_of_local(LOCAL const scalar* cells, int count, int step) {
    scalar sums[2] = {ZERO, ZERO};
    UNROLL_ON_GPU
    for (int n = 0; n < count; n += 2) {
        sums[0] = add(sums[0], cells[n * step]);
        sums[1] = add(sums[1], cells[(n + 1) * step]);
    }
    return add(sums[0], sums[1]);
}

// Gives this thread's share of the tile's part of tail^H * A * tail.
FUNCTION scalar store_sums(const Panel* panel, const Crew* crew, int turn, Cell tile) {
    scalar quadratic = ZERO;
    for (int n = THREAD; n < 2 * TILE; n += THREADS) {
        const int side = n / TILE, own = n % TILE;
        const index_t index = (index_t)(side == ROWS ? tile.row : tile.col) * TILE + own;
        const index_t length = side == ROWS ? panel->lengths[ROWS] : panel->lengths[COLS];
        if (index >= length || !has_product(turn, side)) continue;
        const bool is_weighed = FORM == TRIDIAGONAL || (FORM == HESSENBERG && side == ROWS);
        const scalar weight = is_weighed ? tail_at(panel, crew, turn, ROWS, index) : ZERO;
        const scalar sum = side == ROWS ? sum_of_local(crew->shared + ROW_SUMS + own, TEAMS, TILE)
                                        : sum_of_local(crew->shared + own * COL_PITCH, LANES, 1);
        const index_t of_row = panel->sums[ROWS] + index * panel->slots[ROWS];
        const index_t of_col = panel->sums[COLS] + index * panel->slots[COLS];
        crew->work[side == ROWS          ? of_row + tile.col
                   : FORM == TRIDIAGONAL ? of_row + tile.row + 1
                                         : of_col + tile.row] = sum;
        quadratic = multiply_add(conjugate_if(true, weight), sum, quadratic);
    }
    return quadratic;
}

// The members with the fewest tiles add up what the last update left of the dot products.
FUNCTION void sum_dots(const Panel* panel, const Crew* crew, bool is_due) {
    // The tridiagonal form has no use for those of L.
    const int first_dot = FORM == TRIDIAGONAL ? 2 * LANES : 0, end = is_due ? DOTS : 0;
    KEEP_ROLLED
    for (int first = first_dot + (panel->members - 1 - crew->member) * TEAMS; first < end;
         first += panel->members * TEAMS) {
        const int dot = first + TEAM;
        scalar sum = share_of_sum(crew->work + panel->dot_parts + dot * panel->members,
                                  dot < DOTS ? panel->members : 0);
        sum_in_teams(&sum, 1, crew->shared);
        if (LANE == 0 && dot < DOTS) crew->work[panel->dots + dot] = sum;
    }
}

FUNCTION void multiply_by_tail(const Panel* panel, const Crew* crew, int turn, bool is_due) {
    sum_dots(panel, crew, is_due);
    const int tiles = is_due ? tile_count(panel) : 0;
    scalar quadratic = ZERO;
    KEEP_ROLLED
    for (int number = crew->member; number < tiles; number += panel->members) {
        // Going back and forth, a turn starts with what the last one left in the cache.
        const Cell tile = nth_tile(panel, turn & 1 ? tiles - 1 - number : number);
        multiply_tile(panel, crew, turn, tile);
        LOCAL_BARRIER();
        quadratic = add(quadratic, store_sums(panel, crew, turn, tile));
        LOCAL_BARRIER();
    }
#if FORM != BIDIAGONAL
    sum_in_teams(&quadratic, 1, crew->shared);
    if (LANE == 0) crew->shared[TEAM] = quadratic;
    LOCAL_BARRIER();
    if (THREAD == 0 && is_due)
        crew->work[panel->quadratic_parts + crew->member] = sum_of_local(crew->shared, TEAMS, 1);
#endif
}
