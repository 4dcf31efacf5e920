// LAPACK's laswp for contiguous columns, most of whose sectors an interchange would touch anyway.
//
// A work-group finds where each row comes from, and then rewrites its columns whole. So every store
// fills its sectors, and the scattered loads are served by the cache.
//
// Defines: THREAD_ROWS, the rows of a thread; AT_ONCE, the columns that it has in flight.

// Row numbers count from the top of the whole matrix, and the view starts at row `origin`.
KERNEL permute_whole_columns(index_t first_group, index_t cols, int group_cols, int rows,
                             GLOBAL scalar* a, Strides strides, GLOBAL const int* pivots,
                             index_t pivot_stride, int origin, int steps, int is_inverse) {
    LOCAL_ARRAY(short, table, THREAD_ROWS* THREADS);
    LOCAL_ARRAY(short, partners, THREAD_ROWS* THREADS);
    const index_t across = (cols + group_cols - 1) / group_cols;
    const index_t matrix = GROUP / across, first_col = GROUP % across * group_cols;
    const int width = clipped(cols - first_col, group_cols);
    a += matrix_start(strides, matrix) + at(strides, 0, first_col);
    pivots += matrix * pivot_stride + origin;

    for (int row = THREAD; row < THREAD_ROWS * THREADS; row += THREADS) {
        table[row] = min(row, rows - 1);
        if (row < steps) partners[row] = pivots[row] - origin;
    }
    LOCAL_BARRIER();
    UNROLL_ON_GPU_BY(4)
    for (int n = 0; n < (THREAD == 0 ? steps : 0); n++) {
        const int row = is_inverse ? steps - 1 - n : n, partner = partners[row];
        const short own = table[row];
        table[row] = table[partner];
        table[partner] = own;
    }
    LOCAL_BARRIER();

    int sources[THREAD_ROWS];
    UNROLL_ON_GPU
    for (int i = 0; i < THREAD_ROWS; i++) sources[i] = table[i * THREADS + THREAD];
    KEEP_ROLLED
    for (int col = 0; col < width; col += AT_ONCE) {
        scalar values[AT_ONCE * THREAD_ROWS];
        UNROLL_ON_GPU
        for (int n = 0; n < AT_ONCE * THREAD_ROWS; n++) {
            const int own = col + n / THREAD_ROWS;
            if (own < width) values[n] = a[own * strides.col + sources[n % THREAD_ROWS]];
        }
        FULL_BARRIER();
        UNROLL_ON_GPU
        for (int n = 0; n < AT_ONCE * THREAD_ROWS; n++) {
            const int own = col + n / THREAD_ROWS, row = n % THREAD_ROWS * THREADS + THREAD;
            if (own < width && row < rows) a[own * strides.col + row] = values[n];
        }
    }
}
