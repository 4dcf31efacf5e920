// Finishes the rows of a panel's pivots, as LAPACK's laswp and trsm do in getrf. In all other
// columns it makes the panel's interchanges, and in the later ones it then solves with the panel's
// unit lower triangle.
//
// A work-group has COLUMNS columns, and a thread one element of the pivots' rows. It traces where
// its element's new contents come from and where the old ones go, so that all move at once. Then
// the threads of each column substitute.
//
// Defines: CAPACITY, the most columns of a panel.

#define COLUMNS (THREADS / CAPACITY)

// The view starts at row `origin` of the whole matrix, from which pivots count. The panel has
// `width` of its columns, from `panel` on.
KERNEL finish_pivot_rows(index_t first_group, index_t cols, index_t panel, int width,
                         GLOBAL scalar* a, Strides strides, int origin, GLOBAL const int* pivots,
                         index_t pivot_stride) {
    LOCAL_ARRAY(scalar, triangle, CAPACITY * CAPACITY);
    LOCAL_ARRAY(scalar, columns, COLUMNS * (CAPACITY + 1));
    LOCAL_ARRAY(int, partners, CAPACITY);
    const index_t across = (cols - width + COLUMNS - 1) / COLUMNS, matrix = GROUP / across;
    const index_t first_other = (GROUP - matrix * across) * COLUMNS;
    a += matrix_start(strides, matrix);
    if (THREAD < CAPACITY)
        partners[THREAD] =
            THREAD < width ? pivots[matrix * pivot_stride + origin + THREAD] - origin : THREAD;
    const Position own = nth_position(THREAD, CAPACITY, COLUMNS, strides);
    const index_t other = first_other + own.col, col = other < panel ? other : other + width;
    const bool exists = own.row < width && col < cols;
    const scalar outgoing = exists ? a[at(strides, own.row, col)] : ZERO;
    UNROLL_ON_GPU
    for (int n = THREAD; n < CAPACITY * CAPACITY; n += THREADS) {
        const Position position = nth_position(n, CAPACITY, CAPACITY, strides);
        const bool is_stored = position.row < width && position.row > position.col;
        triangle[position.col * CAPACITY + position.row] =
            is_stored ? a[at(strides, position.row, panel + position.col)] : ZERO;
    }
    LOCAL_BARRIER();

    int source = own.row, target = own.row;
    UNROLL_ON_GPU_BY(8)
    for (int step = CAPACITY - 1; step >= 0; step--)
        source = source == step ? partners[step] : source == partners[step] ? step : source;
    const scalar incoming = exists ? a[at(strides, source, col)] : ZERO;
    UNROLL_ON_GPU_BY(8)
    for (int step = 0; step < CAPACITY; step++)
        target = target == step ? partners[step] : target == partners[step] ? step : target;
    LOCAL scalar* const own_element = columns + own.col * (CAPACITY + 1) + own.row;
    *own_element = incoming;
    FULL_BARRIER();

    if (exists && target >= width) a[at(strides, target, col)] = outgoing;
    const int row = THREAD % CAPACITY;
    LOCAL scalar* const column = columns + THREAD / CAPACITY * (CAPACITY + 1);
    const bool is_later = first_other + THREAD / CAPACITY >= panel;
    scalar x = column[row];
    UNROLL_ON_GPU_BY(8)
    for (int step = 0; step < CAPACITY; step++) {
#if CAPACITY <= WARP
        const scalar solved = from_lane_among(CAPACITY, step, x);
#else
        if (row == step) column[row] = x;
        LOCAL_BARRIER();
        const scalar solved = column[step];
#endif
        const scalar factor = triangle[step * CAPACITY + row];
        if (is_later && row > step) x = multiply_subtract(factor, solved, x);
    }
    if (CAPACITY <= WARP) column[row] = x;
    LOCAL_BARRIER();
    if (exists) a[at(strides, own.row, col)] = *own_element;
}
