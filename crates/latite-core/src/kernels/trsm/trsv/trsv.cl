// Solves L x = b in place, for a lower triangle that may be banded or packed.
//
// The unknowns come in blocks of BLOCK. For each, a work-group takes the earlier blocks out of b, a
// tile of L at a time, and then substitutes with the tile on the diagonal. Nothing is inverted.
//
// Without CHAINED, one work-group does all of a matrix. With it, each does one block, and waits for
// the earlier ones through a mailbox whose cells start with all bits set, so that a value is its
// own signal. Blocks are handed out by ticket: whoever is awaited is already running, however few
// work-groups the device runs at once.

#define WAYS (THREADS / BLOCK)
#define TURNS (BLOCK / WAYS)
// Up to this and down to its reciprocal, a number's reciprocal has all its digits.
#if IS_DOUBLE
#define TAMEST 0x1p1000
#else
#define TAMEST 0x1p100f
#endif
#define L(row, col) triangle[(col)*BLOCK + (row)]

// Finds the unknowns from `first` to `first` + STEP. Each thread does all of that for itself, which
// is faster than passing them on one by one. Returns what its own row then is.
//
// `is_tame` is a constant. It says that a reciprocal can stand in for each division.
FUNCTION scalar substitute(LOCAL const scalar* triangle, LOCAL const scalar* reciprocals,
                           LOCAL const scalar* pending, int first, scalar own, bool is_tame) {
    scalar unknowns[STEP];
    UNROLL_ON_GPU
    for (int k = 0; k < STEP; k++) unknowns[k] = pending[first + k];
    UNROLL_ON_GPU
    for (int k = 0; k < STEP; k++) {
        const int col = first + k;
        const scalar unknown =
            is_tame ? multiply(unknowns[k], reciprocals[col]) : divide(unknowns[k], L(col, col));
        UNROLL_ON_GPU
        for (int i = k + 1; i < STEP; i++)
            if (is_tame || !is_zero(L(first + i, col)))
                unknowns[i] = multiply_subtract(L(first + i, col), unknown, unknowns[i]);
        const scalar entry = L(THREAD, col);
        if (THREAD > col && (is_tame || !is_zero(entry)))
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
    LOCAL_ARRAY(scalar, shares, THREADS);
    LOCAL_ARRAY(int, notes, 2);
    enum { TICKET, IS_TAME };
    const index_t blocks = (band.rows + BLOCK - 1) / BLOCK;
#if CHAINED
    if (THREAD == 0) notes[TICKET] = take_ticket((GLOBAL int*)mailbox) + 1;
    LOCAL_BARRIER();
    const index_t matrix = notes[TICKET] / blocks;
    const index_t first_block = notes[TICKET] - matrix * blocks, end_block = first_block + 1;
    volatile GLOBAL real_bits* const cells =
        (GLOBAL real_bits*)(mailbox + 1) + matrix * blocks * BLOCK * SCALAR_WORDS;
#else
    const index_t matrix = GROUP, first_block = 0, end_block = blocks;
#endif
    a += matrix_start(band.strides, matrix);
    // In a tile, a thread has every WAYS-th cell of one row. Adjacent threads have adjacent cells.
    const int line = runs_along_rows ? THREAD / WAYS : THREAD % BLOCK;
    const int way = runs_along_rows ? THREAD % WAYS : THREAD / BLOCK;

    KEEP_ROLLED
    for (index_t block = first_block; block < end_block; block++) {
        const index_t top = block * BLOCK, row = top + line;
        const int height = clipped(band.rows - top, BLOCK);
        // With only a diagonal, the zeros of the tile must not spread an infinity.
        if (THREAD == 0) notes[IS_TAME] = band.below > 0;
        UNROLL_BY(4)
        for (int col = way; col < BLOCK; col += WAYS)
            L(line, col) = is_in_band(band, row, top + col) ? band_entry(a, band, row, top + col)
                                                            : from_parts(col == line, 0);
        shares[way * BLOCK + line] = ZERO;
        LOCAL_BARRIER();
        scalar own = THREAD < height ? value_at(x, x_strides, matrix, top + THREAD, 0) : ZERO;
        if (THREAD < BLOCK) {
            const real size = magnitude(L(THREAD, THREAD));
            reciprocals[THREAD] = divide(from_parts(1, 0), L(THREAD, THREAD));
            if (!(size > 1 / TAMEST && size < TAMEST)) LOWER_TO(&notes[IS_TAME], 0);
        }

        scalar sum = ZERO;
        const index_t first_tile = top > band.below ? (top - band.below) / BLOCK : 0;
        KEEP_ROLLED
        for (index_t left = first_tile * BLOCK; left < top; left += BLOCK) {
            const int first = line < height ? clipped(row - band.below - left, BLOCK) : BLOCK;
            GLOBAL const element* from = a + row_start(band, row) + col_start(band, left + way);
            index_t step = col_start(band, left + way + WAYS) - col_start(band, left + way);
            element entries[TURNS];
            UNROLL_ON_GPU
            for (int turn = 0; turn < TURNS; turn++) {
                if (way + turn * WAYS >= first) entries[turn] = *from;
                from += step;
                step += band.col_packing * (WAYS * WAYS);
            }
#if CHAINED
            if (THREAD < BLOCK)
                pending[THREAD] =
                    receive_scalar(cells + (left + THREAD) * SCALAR_WORDS, top - left <= 2 * BLOCK);
#else
            if (THREAD < BLOCK) pending[THREAD] = value_at(x, x_strides, matrix, left + THREAD, 0);
#endif
            LOCAL_BARRIER();
            scalar chains[2] = {sum, ZERO};
            UNROLL_ON_GPU
            for (int turn = 0; turn < TURNS; turn++) {
                const int col = way + turn * WAYS;
                if (col < first) continue;
                const scalar entry = conjugate_if(band.conjugates, widen(entries[turn]));
                chains[turn % 2] = multiply_add(entry, pending[col], chains[turn % 2]);
            }
            shares[way * BLOCK + line] = sum = add(chains[0], chains[1]);
            LOCAL_BARRIER();
        }

        if (THREAD < BLOCK) {
            UNROLL_ON_GPU
            for (int n = 0; n < WAYS; n++) own = add(own, negate(shares[n * BLOCK + THREAD]));
            pending[THREAD] = own;
        }
        LOCAL_BARRIER();
        const bool is_tame = notes[IS_TAME];
        KEEP_ROLLED
        for (int first = 0; first < height; first += STEP) {
            if (THREAD >= first && THREAD < BLOCK) {
                own = is_tame ? substitute(triangle, reciprocals, pending, first, own, true)
                              : substitute(triangle, reciprocals, pending, first, own, false);
                if (THREAD >= first + STEP) pending[THREAD] = own;
#if CHAINED
                if (THREAD < first + STEP) send_scalar(cells + (top + THREAD) * SCALAR_WORDS, own);
#endif
            }
            LOCAL_BARRIER();
        }
        if (THREAD < height) x[place_of(x_strides, matrix, top + THREAD, 0)] = narrow(own);
        FULL_BARRIER();
    }
}
