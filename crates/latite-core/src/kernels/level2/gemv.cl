// y = alpha * A * x + beta * y, where A has its columns along memory: the BLAS's gemv, symv, hemv,
// trmv and their packed forms. It multiplies by A, by its transpose, or by both at once. The last
// serves a symmetric matrix, so that each stored element is read only once.
//
// A work-group takes a tile of TILE_ROWS by `span`, with THREADS_DOWN by THREADS_ACROSS threads. In
// each step a thread takes PACKS packs from each of COLUMNS columns. It keeps the sums of its rows
// to the end, and the threads that share a column add up its sum in each step. The tile's sums go
// to its own slots of `parts`, or straight to y if no other tile adds to them.
//
// Defines: THREADS_DOWN, PACKS and COLUMNS; PACK, the elements of one load; SUMS_ROWS for the
// product with A, and SUMS_COLS for that with its transpose.

#define OWN_ROWS (PACKS * PACK)
#define TILE_ROWS (THREADS_DOWN * OWN_ROWS)
#define THREADS_ACROSS (THREADS / THREADS_DOWN)
#define WARPS_DOWN ((THREADS_DOWN + WARP - 1) / WARP)
#define THREAD_ROW (THREAD % THREADS_DOWN)
#define THREAD_COL (THREAD / THREADS_DOWN)

FUNCTION int own_row(int n) { return (n / PACK * THREADS_DOWN + THREAD_ROW) * PACK + n % PACK; }

// The rows of a tile at which a column is read. A diagonal that needs its own treatment is left
// out.
typedef struct {
    GLOBAL const element* start;
    int first;
    int end;
} Column;

FUNCTION bool has_own_diagonal(Band band) {
    return (SUMS_ROWS && SUMS_COLS) || band.diagonal != Diagonal_Stored;
}

FUNCTION Column locate_column(GLOBAL const element* a, Band band, index_t top, int height,
                              index_t col) {
    const bool is_lower = band.above == 0, skips = has_own_diagonal(band);
    Column column;
    column.start = a + col_start(band, col) + top * band.strides.row;
    column.first = clipped(col - band.above + (skips && is_lower) - top, height);
    column.end = clipped(col + band.below + 1 - (skips && !is_lower) - top, height);
    return column;
}

FUNCTION bool holds(Column column, int row) { return row >= column.first && row < column.end; }

// Whole packs come first, with no branch among them, so that they are in flight together.
FUNCTION void fetch(Pack packs[COLUMNS][PACKS], const Column* columns, index_t row_stride) {
    bool has_partial_pack = false;
    UNROLL_ON_GPU
    for (int n = 0; n < COLUMNS * PACKS; n++) {
        const Column column = columns[n / PACKS];
        const int row = own_row(n % PACKS * PACK);
        const bool is_whole = row >= column.first && row + PACK <= column.end;
        if (is_whole)
            packs[n / PACKS][n % PACKS] = *(GLOBAL const Pack*)(column.start + row * row_stride);
        has_partial_pack |= !is_whole && row + PACK > column.first && row < column.end;
    }
    if (!has_partial_pack) return;
    UNROLL_ON_GPU
    for (int n = 0; n < COLUMNS * OWN_ROWS; n++) {
        const int j = n / OWN_ROWS, i = n % OWN_ROWS;
        if (holds(columns[j], own_row(i)))
            packs[j][i / PACK].values[i % PACK] = columns[j].start[own_row(i)];
    }
}

FUNCTION scalar sum_over_warp(scalar own) {
    const real re = sum_among(SMALLER(THREADS_DOWN, WARP), real_part(own));
    return from_parts(re,
                      IS_COMPLEX ? sum_among(SMALLER(THREADS_DOWN, WARP), imaginary_part(own)) : 0);
}

KERNEL gemv(index_t first_group, Problem problem, scalar alpha, GLOBAL const element* a, Band band,
            GLOBAL const element* x, ConjStrides x_strides, scalar beta, GLOBAL element* y,
            ConjStrides y_strides, GLOBAL scalar* parts) {
#if SUMS_ROWS
    LOCAL_ARRAY(scalar, partial_rows, THREADS_ACROSS * TILE_ROWS);
#endif
#if SUMS_COLS
    LOCAL_ARRAY(scalar, warp_cols, THREADS_ACROSS * COLUMNS * WARPS_DOWN);
#endif
    if (PACK > 1) band.strides.row = 1;
    const index_t down = (band.rows + TILE_ROWS - 1) / TILE_ROWS;
    const index_t across = (band.cols + problem.span - 1) / problem.span;
    const index_t block_col = GROUP / down, matrix = block_col / across;
    const index_t tile_row = GROUP - block_col * down, tile_col = block_col - matrix * across;
    const index_t top = tile_row * TILE_ROWS, left = tile_col * problem.span;
    const int height = clipped(band.rows - top, TILE_ROWS);
    const int width = clipped(band.cols - left, problem.span);
    // A final tile has results to write even where it has no elements.
    const index_t begin = left + (problem.is_final ? 0 : clipped(top - band.below - left, width));
    const index_t end =
        left + (problem.is_final ? width : clipped(top + height + band.above - left, width));
    a += matrix_start(band.strides, matrix);
    parts += matrix * (SUMS_ROWS * across + SUMS_COLS * down) * (SUMS_ROWS ? band.rows : band.cols);

    scalar row_sums[OWN_ROWS], x_down[OWN_ROWS];
    UNROLL_ON_GPU
    for (int i = 0; i < OWN_ROWS; i++) {
        const bool is_needed = SUMS_COLS && begin < end && own_row(i) < height;
        x_down[i] = is_needed ? value_at(x, x_strides, matrix, top + own_row(i), 0) : ZERO;
        row_sums[i] = ZERO;
    }

    KEEP_ROLLED
    for (index_t next = begin; next < end; next += THREADS_ACROSS * COLUMNS) {
        const index_t first_col = next + THREAD_COL * COLUMNS;
        Column columns[COLUMNS];
        scalar x_across[COLUMNS];
        UNROLL_ON_GPU
        for (int j = 0; j < COLUMNS; j++) {
            const index_t col = first_col + j;
            columns[j] = locate_column(a, band, top, col < end ? height : 0, col);
            x_across[j] = SUMS_ROWS && col < end ? value_at(x, x_strides, matrix, col, 0) : ZERO;
        }
        Pack packs[COLUMNS][PACKS];
        fetch(packs, columns, band.strides.row);

        UNROLL_ON_GPU
        for (int j = 0; j < COLUMNS; j++) {
            scalar col_sum = ZERO;
            UNROLL_ON_GPU
            for (int i = 0; i < OWN_ROWS; i++) {
                // A zero in the place of an element would turn an infinite x into a NaN.
                if (!holds(columns[j], own_row(i))) continue;
                const scalar value =
                    conjugate_if(band.conjugates, widen(packs[j][i / PACK].values[i % PACK]));
                row_sums[i] = multiply_add(value, x_across[j], row_sums[i]);
                col_sum = multiply_add(conjugate_if(problem.conjugates_mirror, value), x_down[i],
                                       col_sum);
            }
#if SUMS_COLS
            col_sum = sum_over_warp(col_sum);
            if (THREAD_ROW % WARP == 0)
                warp_cols[(THREAD_COL * COLUMNS + j) * WARPS_DOWN + THREAD_ROW / WARP] = col_sum;
#endif
        }
#if SUMS_COLS
        BARRIER_AMONG(THREADS_DOWN);
        for (int j = THREAD_ROW; j < COLUMNS && first_col + j < end; j += THREADS_DOWN) {
            const index_t col = first_col + j;
            scalar sum = ZERO;
            for (int n = 0; n < WARPS_DOWN; n++)
                sum = add(sum, warp_cols[(THREAD_COL * COLUMNS + j) * WARPS_DOWN + n]);
            if (!SUMS_ROWS && has_own_diagonal(band) && col >= top && col < top + height)
                sum =
                    add(sum, times_diagonal(a, band, col, value_at(x, x_strides, matrix, col, 0)));
            if (problem.is_final)
                update(y + offset_of(y_strides, matrix, col, 0), alpha, sum, beta);
            else
                parts[(SUMS_ROWS * across + tile_row) * band.cols + col] = sum;
        }
        BARRIER_AMONG(THREADS_DOWN);
#endif
    }

#if SUMS_ROWS
    UNROLL_ON_GPU
    for (int i = 0; i < OWN_ROWS; i++)
        partial_rows[THREAD_COL * TILE_ROWS + own_row(i)] = row_sums[i];
    LOCAL_BARRIER();
    for (int i = THREAD; i < height && begin < end; i += THREADS) {
        const index_t row = top + i;
        scalar sum = ZERO;
        for (int n = 0; n < THREADS_ACROSS; n++) sum = add(sum, partial_rows[n * TILE_ROWS + i]);
        if (has_own_diagonal(band) && row >= begin && row < end)
            sum = add(sum, times_diagonal(a, band, row, value_at(x, x_strides, matrix, row, 0)));
        if (problem.is_final)
            update(y + offset_of(y_strides, matrix, row, 0), alpha, sum, beta);
        else
            parts[tile_col * band.rows + row] = sum;
    }
#endif
}
