// Solves L * x = b in place, for a lower triangle that may be banded or packed: the BLAS's trsv,
// tbsv and tpsv.
//
// The unknowns come in blocks of BLOCK. For each block, a work-group subtracts from b the products
// with the earlier blocks, a tile of L at a time and with ROW_THREADS threads to a row. It then
// substitutes with the diagonal tile, a thread to a row. No tile is inverted.
//
// Without CHAINED, one work-group does all of a matrix. With it, each does one block, and receives
// the earlier ones through a mailbox (see target/group_sync.h). Blocks are handed out by ticket, so
// a work-group that another waits for is already running, however few the device runs at once.
//
// Defines: BLOCK, STEP, CHAINED.

#define ROW_THREADS (THREADS / BLOCK)
#define COLS_PER_THREAD (BLOCK / ROW_THREADS)
// A number between 1 / SAFE_MAX and SAFE_MAX has a reciprocal with all its digits.
#if IS_DOUBLE
#define SAFE_MAX 0x1p1000
#else
#define SAFE_MAX 0x1p100f
#endif
#define L(row, col) triangle[(col)*BLOCK + (row)]

RARE_FUNCTION scalar quotient(scalar a, scalar b) { return divide(a, b); }

// Finds the unknowns from `first` to `first` + STEP. Each thread does all of that for itself, which
// is faster than passing them on one by one. Returns `own`, the thread's row of x, updated.
//
// `uses_reciprocals` is a constant. It says that a reciprocal can stand in for each division.
FUNCTION scalar substitute(LOCAL const scalar* triangle, LOCAL const scalar* reciprocals,
                           LOCAL const scalar* pending, int first, scalar own,
                           bool uses_reciprocals) {
    scalar unknowns[STEP];
    UNROLL_ON_GPU
    for (int k = 0; k < STEP; k++) unknowns[k] = pending[first + k];
    UNROLL_ON_GPU
    for (int k = 0; k < STEP; k++) {
        const int col = first + k;
        const scalar unknown = uses_reciprocals ? multiply(unknowns[k], reciprocals[col])
                                                : quotient(unknowns[k], L(col, col));
        UNROLL_ON_GPU
        for (int i = k + 1; i < STEP; i++)
            if (uses_reciprocals || !is_zero(L(first + i, col)))
                unknowns[i] = multiply_subtract(L(first + i, col), unknown, unknowns[i]);
        const scalar entry = L(THREAD, col);
        if (THREAD > col && (uses_reciprocals || !is_zero(entry)))
            own = multiply_subtract(entry, unknown, own);
        if (THREAD == col) own = unknown;
    }
    return own;
}

KERNEL trsv(index_t first_group, int runs_along_rows, GLOBAL const element* a, Band band,
            GLOBAL element* x, ConjStrides x_strides, GLOBAL index_t* mailbox) {
    DYNAMIC_LOCAL_ARRAY(scalar, triangle, BLOCK * BLOCK);
    LOCAL_ARRAY(scalar, reciprocals, BLOCK);
    LOCAL_ARRAY(scalar, pending, BLOCK);
    LOCAL_ARRAY(scalar, partial_sums, THREADS);
    LOCAL_ARRAY(int, shared_ints, 2);
    enum { TICKET, USES_RECIPROCALS };
    const index_t blocks = (band.rows + BLOCK - 1) / BLOCK;
#if CHAINED
    if (THREAD == 0) shared_ints[TICKET] = take_ticket((GLOBAL int*)mailbox) + 1;
    LOCAL_BARRIER();
    const index_t matrix = shared_ints[TICKET] / blocks;
    const index_t first_block = shared_ints[TICKET] - matrix * blocks, end_block = first_block + 1;
    volatile GLOBAL real_bits* const words =
        (GLOBAL real_bits*)(mailbox + 1) + matrix * blocks * BLOCK * SCALAR_WORDS;
#else
    const index_t matrix = GROUP, first_block = 0, end_block = blocks;
#endif
    a += matrix_start(band.strides, matrix);
    // In a tile, a thread has every ROW_THREADS-th element of one row. Adjacent threads read
    // adjacent elements.
    const int own_row = runs_along_rows ? THREAD / ROW_THREADS : THREAD % BLOCK;
    const int own_col = runs_along_rows ? THREAD % ROW_THREADS : THREAD / BLOCK;

    KEEP_ROLLED
    for (index_t block = first_block; block < end_block; block++) {
        const index_t top = block * BLOCK, row = top + own_row;
        const int height = clipped(band.rows - top, BLOCK);
        // A diagonal matrix takes the careful path, on which the tile's zeros do not spread an
        // infinity.
        if (THREAD == 0) shared_ints[USES_RECIPROCALS] = band.below > 0;
        UNROLL_BY(4)
        for (int col = own_col; col < BLOCK; col += ROW_THREADS)
            L(own_row, col) = is_in_band(band, row, top + col) ? band_entry(a, band, row, top + col)
                                                               : from_parts(col == own_row, 0);
        partial_sums[own_col * BLOCK + own_row] = ZERO;
        LOCAL_BARRIER();
        scalar own = THREAD < height ? value_at(x, x_strides, matrix, top + THREAD, 0) : ZERO;
        if (THREAD < BLOCK) {
            const real size = magnitude(L(THREAD, THREAD));
            reciprocals[THREAD] = quotient(from_parts(1, 0), L(THREAD, THREAD));
            if (!(size > 1 / SAFE_MAX && size < SAFE_MAX))
                LOWER_TO(&shared_ints[USES_RECIPROCALS], 0);
        }

        scalar sum = ZERO;
        const index_t first_tile = top > band.below ? (top - band.below) / BLOCK : 0;
        KEEP_ROLLED
        for (index_t left = first_tile * BLOCK; left < top; left += BLOCK) {
            const int first = own_row < height ? clipped(row - band.below - left, BLOCK) : BLOCK;
            GLOBAL const element* from = a + row_start(band, row) + col_start(band, left + own_col);
            index_t step =
                col_start(band, left + own_col + ROW_THREADS) - col_start(band, left + own_col);
            element entries[COLS_PER_THREAD];
            UNROLL_ON_GPU
            for (int i = 0; i < COLS_PER_THREAD; i++) {
                if (own_col + i * ROW_THREADS >= first) entries[i] = *from;
                from += step;
                step += band.col_packing * (ROW_THREADS * ROW_THREADS);
            }
#if CHAINED
            if (THREAD < BLOCK)
                pending[THREAD] =
                    receive_scalar(words + (left + THREAD) * SCALAR_WORDS, top - left <= 2 * BLOCK);
#else
            if (THREAD < BLOCK) pending[THREAD] = value_at(x, x_strides, matrix, left + THREAD, 0);
#endif
            LOCAL_BARRIER();
            scalar chains[2] = {sum, ZERO};
            UNROLL_ON_GPU
            for (int i = 0; i < COLS_PER_THREAD; i++) {
                const int col = own_col + i * ROW_THREADS;
                if (col < first) continue;
                const scalar entry = conjugate_if(band.conjugates, widen(entries[i]));
                chains[i % 2] = multiply_add(entry, pending[col], chains[i % 2]);
            }
            partial_sums[own_col * BLOCK + own_row] = sum = add(chains[0], chains[1]);
            LOCAL_BARRIER();
        }

        if (THREAD < BLOCK) {
            UNROLL_ON_GPU
            for (int n = 0; n < ROW_THREADS; n++)
                own = add(own, negate(partial_sums[n * BLOCK + THREAD]));
            pending[THREAD] = own;
        }
        LOCAL_BARRIER();
        const bool uses_reciprocals = shared_ints[USES_RECIPROCALS];
        KEEP_ROLLED
        for (int first = 0; first < height; first += STEP) {
            if (THREAD >= first && THREAD < BLOCK) {
                own = uses_reciprocals
                          ? substitute(triangle, reciprocals, pending, first, own, true)
                          : substitute(triangle, reciprocals, pending, first, own, false);
                if (THREAD >= first + STEP) pending[THREAD] = own;
#if CHAINED
                if (THREAD < first + STEP) send_scalar(words + (top + THREAD) * SCALAR_WORDS, own);
#endif
            }
            LOCAL_BARRIER();
        }
        if (THREAD < height) x[offset_of(x_strides, matrix, top + THREAD, 0)] = narrow(own);
        FULL_BARRIER();
    }
}
