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

// The part of the tail that lies along one side of a tile.
typedef struct {
    GLOBAL const scalar* cells;
    int first;
    int end;
} Tail;

FUNCTION Tail tail_of(const Panel* panel, const Crew* crew, int turn, int side, int place) {
    const index_t start = (index_t)place * TILE;
    const index_t length = side == ROWS ? panel->lengths[ROWS] : panel->lengths[COLS];
    const Tail tail = {line_of(panel, crew, turn) + start,
                       place > 1 ? 0 : head_of(turn) + 1 - place * TILE,
                       has_product(turn, 1 - side) ? clipped(length - start, TILE) : 0};
    return tail;
}

FUNCTION scalar tail_at(Tail tail, int index) {
    return index >= tail.first && index < tail.end ? tail.cells[index] : ZERO;
}

// A thread's share of a tile.
typedef struct {
    Cell place;
    scalar cells[TEAM_COLS][DEPTH];
} Tile;

FUNCTION bool is_cut(const Tile* tile) {
    return FORM == TRIDIAGONAL && tile->place.row == tile->place.col;
}

// The first may be fetched while other members still store their line. Its cells are then old or
// new, but finite, and meet only zeros of the tail or sums that are not used.
FUNCTION void fetch_tile(const Panel* panel, const Crew* crew, int turn, int number, int tiles,
                         Tile* tile) {
    // Going back and forth, a turn starts with what the last one left in the cache.
    tile->place = nth_tile(panel, number >= tiles ? 0 : turn & 1 ? tiles - 1 - number : number);
    const index_t top = (index_t)tile->place.row * TILE, left = (index_t)tile->place.col * TILE;
    const int rows = number < tiles ? clipped(panel->lengths[ROWS] - top, TILE) : 0;
    const int cols = clipped(panel->lengths[COLS] - left, TILE);
    GLOBAL const scalar* column = crew->a + top + LANE + (left + TEAM) * crew->col_stride;
    UNROLL_ON_GPU
    for (int j = 0; j < TEAM_COLS; j++) {
        const int col = TEAM + j * TEAMS, first = col >= cols ? TILE : is_cut(tile) ? col : 0;
        UNROLL
        for (int i = 0; i < DEPTH; i++) {
            const int row = LANE + i * LANES;
            tile->cells[j][i] = row >= first && row < rows ? column[i * LANES] : ZERO;
        }
        column += TEAMS * crew->col_stride;
    }
}

// Leaves each thread's sums in local memory.
FUNCTION void multiply_tile(const Panel* panel, const Crew* crew, int turn, const Tile* tile) {
    const Tail down_tail = tail_of(panel, crew, turn, ROWS, tile->place.row);
    const Tail across_tail = tail_of(panel, crew, turn, COLS, tile->place.col);
    scalar down[DEPTH], across[TEAM_COLS], row_sums[DEPTH];
    UNROLL_ON_GPU
    for (int j = 0; j < TEAM_COLS; j++) across[j] = tail_at(across_tail, TEAM + j * TEAMS);
    UNROLL
    for (int i = 0; i < DEPTH; i++) {
        down[i] = tail_at(down_tail, LANE + i * LANES);
        row_sums[i] = ZERO;
    }
    UNROLL_ON_GPU
    for (int j = 0; j < TEAM_COLS; j++) {
        const int col = TEAM + j * TEAMS;
        scalar col_sum = ZERO;
        UNROLL
        for (int i = 0; i < DEPTH; i++) {
            row_sums[i] = multiply_add(tile->cells[j][i], across[j], row_sums[i]);
            if (!(is_cut(tile) && LANE + i * LANES == col))
                col_sum = multiply_add(conjugate_if(true, tile->cells[j][i]), down[i], col_sum);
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
        const int place = side == ROWS ? tile.row : tile.col;
        const index_t index = (index_t)place * TILE + own;
        const index_t length = side == ROWS ? panel->lengths[ROWS] : panel->lengths[COLS];
        if (index >= length || !has_product(turn, side)) continue;
        const bool is_weighed = FORM == TRIDIAGONAL || (FORM == HESSENBERG && side == ROWS);
        const scalar weight =
            is_weighed ? tail_at(tail_of(panel, crew, turn, ROWS, place), own) : ZERO;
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
        const Summands parts = fetch_summands(crew->work + panel->dot_parts + dot * panel->members,
                                              dot < DOTS ? panel->members : 0, MAX_EARLY);
        scalar sum = share_of_sum(&parts, MAX_EARLY);
        sum_in_teams(&sum, 1, crew->shared);
        if (LANE == 0 && dot < DOTS) crew->work[panel->dots + dot] = sum;
    }
}

// `tile` is the member's first. With no `tiles`, the phase is not due.
FUNCTION void multiply_by_tail(const Panel* panel, const Crew* crew, int turn, int tiles,
                               Tile* tile) {
    const bool is_due = tiles > 0;
    sum_dots(panel, crew, is_due);
    scalar quadratic = ZERO;
    KEEP_ROLLED
    for (int number = crew->member; number < tiles; number += panel->members) {
        multiply_tile(panel, crew, turn, tile);
        const Cell place = tile->place;
        if (number + panel->members < tiles)
            fetch_tile(panel, crew, turn, number + panel->members, tiles, tile);
        LOCAL_BARRIER();
        quadratic = add(quadratic, store_sums(panel, crew, turn, place));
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
