// The first phase of an iteration: the products of the stored matrix with the tail of the vector.
//
// Work-groups take square tiles cyclically. A tile is read once, and gives a part of A * tail for
// its rows and of A^H * tail for its columns. The tridiagonal form has only the tiles of the lower
// triangle, and both parts belong to one sum.

#define TILE (WIDTH * DEPTH)
#define SEGMENT_COLS (TILE / SEGMENTS)
// It is odd, so that the threads which add up adjacent columns use different banks.
#define COL_PITCH (WIDTH + 1)
#define ROW_SUMS (TILE * COL_PITCH)

FUNCTION Position nth_tile(const Panel* panel, int number) {
    Position tile;
    if (IS_TRIDIAGONAL) {
        tile.row = row_in_triangle(number);
        tile.col = number - tile.row * (tile.row + 1) / 2;
    } else {
        tile.row = number % (int)panel->slots[COLS];
        tile.col = number / (int)panel->slots[COLS];
    }
    return tile;
}

FUNCTION int tile_count(const Panel* panel) {
    const int down = panel->slots[COLS];
    return IS_TRIDIAGONAL ? down * (down + 1) / 2 : down * (int)panel->slots[ROWS];
}

// Whether the iteration needs the product that has an element for each index of this side.
FUNCTION bool has_product(int iteration, int side) {
    return !IS_BIDIAGONAL || side != side_of(iteration);
}

// The part of the tail that lies along one side of a tile.
typedef struct {
    GLOBAL const scalar* elements;
    int first;
    int end;
} Tail;

FUNCTION Tail tail_of(const Panel* panel, const Context* context, int iteration, int side,
                      int place) {
    const index_t start = (index_t)place * TILE;
    const index_t length = side == ROWS ? panel->lengths[ROWS] : panel->lengths[COLS];
    const Tail tail = {vector_of(panel, context, iteration) + start,
                       place > 1 ? 0 : head_of(iteration) + 1 - place * TILE,
                       has_product(iteration, 1 - side) ? clipped(length - start, TILE) : 0};
    return tail;
}

FUNCTION scalar tail_at(Tail tail, int index) {
    return index >= tail.first && index < tail.end ? tail.elements[index] : ZERO;
}

// A thread's share of a tile.
typedef struct {
    Position place;
    scalar elements[SEGMENT_COLS][DEPTH];
} Tile;

FUNCTION bool is_on_diagonal(const Tile* tile) {
    return IS_TRIDIAGONAL && tile->place.row == tile->place.col;
}

// The first tile may be fetched while other work-groups still store the last vector into the
// matrix. Those elements are then old or new, but finite, and meet only zeros of the tail or unused
// sums.
FUNCTION void fetch_tile(const Panel* panel, const Context* context, int iteration, int number,
                         int tiles, Tile* tile) {
    // The order alternates, so that an iteration starts with the tiles that are still in the cache.
    tile->place = nth_tile(panel, number >= tiles ? 0
                                  : iteration & 1 ? tiles - 1 - number
                                                  : number);
    const index_t top = (index_t)tile->place.row * TILE, left = (index_t)tile->place.col * TILE;
    const int rows = number < tiles ? clipped(panel->lengths[ROWS] - top, TILE) : 0;
    const int cols = clipped(panel->lengths[COLS] - left, TILE);
    GLOBAL const scalar* column = context->a + top + LANE + (left + SEGMENT) * context->col_stride;
    UNROLL_ON_GPU
    for (int j = 0; j < SEGMENT_COLS; j++) {
        const int col = SEGMENT + j * SEGMENTS, first = col >= cols            ? TILE
                                                        : is_on_diagonal(tile) ? col
                                                                               : 0;
        UNROLL
        for (int i = 0; i < DEPTH; i++) {
            const int row = LANE + i * WIDTH;
            tile->elements[j][i] = row >= first && row < rows ? column[i * WIDTH] : ZERO;
        }
        column += SEGMENTS * context->col_stride;
    }
}

// Multiplies a tile by the tail on both sides, and leaves each thread's sums in local memory.
FUNCTION void multiply_tile(const Panel* panel, const Context* context, int iteration,
                            const Tile* tile) {
    const Tail down_tail = tail_of(panel, context, iteration, ROWS, tile->place.row);
    const Tail across_tail = tail_of(panel, context, iteration, COLS, tile->place.col);
    scalar down[DEPTH], across[SEGMENT_COLS], row_sums[DEPTH];
    UNROLL_ON_GPU
    for (int j = 0; j < SEGMENT_COLS; j++) across[j] = tail_at(across_tail, SEGMENT + j * SEGMENTS);
    UNROLL
    for (int i = 0; i < DEPTH; i++) {
        down[i] = tail_at(down_tail, LANE + i * WIDTH);
        row_sums[i] = ZERO;
    }
    UNROLL_ON_GPU
    for (int j = 0; j < SEGMENT_COLS; j++) {
        const int col = SEGMENT + j * SEGMENTS;
        scalar col_sum = ZERO;
        UNROLL
        for (int i = 0; i < DEPTH; i++) {
            row_sums[i] = multiply_add(tile->elements[j][i], across[j], row_sums[i]);
            if (!(is_on_diagonal(tile) && LANE + i * WIDTH == col))
                col_sum = multiply_add(conjugate_if(true, tile->elements[j][i]), down[i], col_sum);
        }
        context->shared[col * COL_PITCH + LANE] = col_sum;
    }
    UNROLL
    for (int i = 0; i < DEPTH; i++)
        context->shared[ROW_SUMS + SEGMENT * TILE + LANE + i * WIDTH] = row_sums[i];
}

FUNCTION scalar sum_of_local(LOCAL const scalar* elements, int count, int step) {
    scalar sums[2] = {ZERO, ZERO};
    UNROLL_ON_GPU
    for (int n = 0; n < count; n += 2) {
        sums[0] = add(sums[0], elements[n * step]);
        sums[1] = add(sums[1], elements[(n + 1) * step]);
    }
    return add(sums[0], sums[1]);
}

// Stores a tile's sums in their slots, and gives this thread's share of tail^H * A * tail.
FUNCTION scalar store_sums(const Panel* panel, const Context* context, int iteration,
                           Position tile) {
    scalar quadratic = ZERO;
    for (int n = THREAD; n < 2 * TILE; n += THREADS) {
        const int side = n / TILE, own = n % TILE;
        const int place = side == ROWS ? tile.row : tile.col;
        const index_t index = (index_t)place * TILE + own;
        const index_t length = side == ROWS ? panel->lengths[ROWS] : panel->lengths[COLS];
        if (index >= length || !has_product(iteration, side)) continue;
        const bool has_weight = IS_TRIDIAGONAL || (IS_HESSENBERG && side == ROWS);
        const scalar weight =
            has_weight ? tail_at(tail_of(panel, context, iteration, ROWS, place), own) : ZERO;
        const scalar sum = side == ROWS
                               ? sum_of_local(context->shared + ROW_SUMS + own, SEGMENTS, TILE)
                               : sum_of_local(context->shared + own * COL_PITCH, WIDTH, 1);
        const index_t of_row = panel->sums[ROWS] + index * panel->slots[ROWS];
        const index_t of_col = panel->sums[COLS] + index * panel->slots[COLS];
        context->work[side == ROWS     ? of_row + tile.col
                      : IS_TRIDIAGONAL ? of_row + tile.row + 1
                                       : of_col + tile.row] = sum;
        quadratic = multiply_add(conjugate_if(true, weight), sum, quadratic);
    }
    return quadratic;
}

// The work-groups with the fewest tiles add up the last update's parts of the dot products.
FUNCTION void sum_dots(const Panel* panel, const Context* context, bool is_active) {
    // The tridiagonal form needs no dot products with L.
    const int first_dot = IS_TRIDIAGONAL ? 2 * WIDTH : 0, end = is_active ? DOTS : 0;
    KEEP_ROLLED
    for (int first = first_dot + (panel->groups - 1 - context->group) * SEGMENTS; first < end;
         first += panel->groups * SEGMENTS) {
        const int dot = first + SEGMENT;
        const Summands parts =
            fetch_summands(context->work + panel->dot_parts + dot * panel->groups,
                           dot < DOTS ? panel->groups : 0, MAX_PRELOADED);
        scalar sum = share_of_sum(&parts, MAX_PRELOADED);
        sum_in_segments(&sum, 1, context->shared);
        if (LANE == 0 && dot < DOTS) context->work[panel->dots + dot] = sum;
    }
}

// `tile` is the work-group's first. With no `tiles`, another launch has run this phase, and this
// only passes its barriers.
FUNCTION void multiply_by_tail(const Panel* panel, const Context* context, int iteration, int tiles,
                               Tile* tile) {
    const bool is_active = tiles > 0;
    sum_dots(panel, context, is_active);
    scalar quadratic = ZERO;
    KEEP_ROLLED
    for (int number = context->group; number < tiles; number += panel->groups) {
        multiply_tile(panel, context, iteration, tile);
        const Position place = tile->place;
        if (number + panel->groups < tiles)
            fetch_tile(panel, context, iteration, number + panel->groups, tiles, tile);
        LOCAL_BARRIER();
        quadratic = add(quadratic, store_sums(panel, context, iteration, place));
        LOCAL_BARRIER();
    }
#if !IS_BIDIAGONAL
    sum_in_segments(&quadratic, 1, context->shared);
    if (LANE == 0) context->shared[SEGMENT] = quadratic;
    LOCAL_BARRIER();
    if (THREAD == 0 && is_active)
        context->work[panel->quadratic_parts + context->group] =
            sum_of_local(context->shared, SEGMENTS, 1);
#endif
}
