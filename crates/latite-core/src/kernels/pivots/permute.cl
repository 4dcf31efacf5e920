// LAPACK's laswp: swaps row i with row pivots[i], for each i of a range in order.
//
// A work-group owns COLUMNS columns, and takes CHUNK = THREADS / 2 interchanges at a time. Those
// touch at most THREADS rows, one per thread. Each thread traces where its row's new contents come
// from, so that all rows move at once and not one interchange after another.
//
// Defines: COLUMNS.

#define CHUNK (THREADS / 2)

// Row numbers count from the top of the whole matrix, and the view starts at row `origin`.
KERNEL permute_rows(index_t first_group, index_t cols, GLOBAL scalar* a, Strides strides,
                    GLOBAL const int* pivots, index_t pivot_stride, int origin, int end,
                    int is_inverse) {
    LOCAL_ARRAY(int, partners, CHUNK);
    const index_t across = (cols + COLUMNS - 1) / COLUMNS;
    const index_t matrix = GROUP / across, first_col = GROUP % across * COLUMNS;
    const int width = clipped(cols - first_col, COLUMNS);
    a += matrix_start(strides, matrix) + at(strides, 0, first_col);
    pivots += matrix * pivot_stride;

    const int chunks = (end - origin + CHUNK - 1) / CHUNK, own = THREAD % CHUNK;
    KEEP_ROLLED
    for (int chunk = 0; chunk < chunks; chunk++) {
        const int first = origin + (is_inverse ? chunks - 1 - chunk : chunk) * CHUNK;
        const int length = clipped(end - first, CHUNK);
        if (THREAD < length) partners[THREAD] = pivots[first + THREAD];
        LOCAL_BARRIER();

        // The first half of the threads take the chunk's own rows. The others take its partners,
        // unless those are among the chunk's rows or an earlier thread has them.
        const bool takes_partner = THREAD >= CHUNK;
        const int target = takes_partner && own < length ? partners[own] : first + own;
        bool moves = own < length && (!takes_partner || target >= first + length);
        int source = target;
        for (int n = 0; n < length; n++) {
            const int step = is_inverse ? n : length - 1 - n;
            const int row = first + step, partner = partners[step];
            source = source == row ? partner : source == partner ? row : source;
            moves &= !(takes_partner && step < own && partner == target);
        }
        moves &= source != target;

        scalar values[COLUMNS];
        UNROLL_ON_GPU
        for (int j = 0; j < COLUMNS; j++)
            if (moves && j < width) values[j] = a[at(strides, source - origin, j)];
        FULL_BARRIER();
        UNROLL_ON_GPU
        for (int j = 0; j < COLUMNS; j++)
            if (moves && j < width) a[at(strides, target - origin, j)] = values[j];
        FULL_BARRIER();
    }
}
