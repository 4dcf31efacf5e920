// Multiplies a vector by a matrix whose columns run along memory, by its transpose, or by both at
// once. The last serves a symmetric matrix, each of whose stored cells is so read only once.
//
// A work-group takes a tile of TILE_ROWS by `span`. It is made of teams of LANES threads, and in
// each step a team takes COLUMNS columns, of which a thread has TURNS packs. A thread keeps the
// sums of its rows to the end, and a team adds up those of its columns in each step. The tile's
// sums go to its own slots of `parts`, or straight to y if no other tile adds to them.

#define OWN_ROWS (TURNS * PACK)
#define TILE_ROWS (LANES * OWN_ROWS)
#define TEAMS (THREADS / LANES)
#define TEAM_WARPS ((LANES + WARP - 1) / WARP)
#define LANE (THREAD % LANES)
#define TEAM (THREAD / LANES)

typedef struct {
    index_t span;
    int is_final;
    int conjugates_mirror;
} Problem;

FUNCTION int own_row(int n) { return (n / PACK * LANES + LANE) * PACK + n % PACK; }

// The rows of a tile in which a column has cells that stand for themselves alone.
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
FUNCTION void fetch(Pack packs[COLUMNS][TURNS], const Column* columns, index_t row_stride) {
    bool has_cut_pack = false;
    UNROLL_ON_GPU
    for (int n = 0; n < COLUMNS * TURNS; n++) {
        const Column column = columns[n / TURNS];
        const int row = own_row(n % TURNS * PACK);
        const bool is_whole = row >= column.first && row + PACK <= column.end;
        if (is_whole)
            packs[n / TURNS][n % TURNS] = *(GLOBAL const Pack*)(column.start + row * row_stride);
        has_cut_pack |= !is_whole && row + PACK > column.first && row < column.end;
    }
    if (!has_cut_pack) return;
    UNROLL_ON_GPU
    for (int n = 0; n < COLUMNS * OWN_ROWS; n++) {
        const int j = n / OWN_ROWS, i = n % OWN_ROWS;
        if (holds(columns[j], own_row(i)))
            packs[j][i / PACK].values[i % PACK] = columns[j].start[own_row(i)];
    }
}

FUNCTION scalar sum_over_warp(scalar own) {
    const real re = sum_among(SMALLER(LANES, WARP), real_part(own));
    return from_parts(re, IS_COMPLEX ? sum_among(SMALLER(LANES, WARP), imaginary_part(own)) : 0);
}

KERNEL gemv(index_t first_group, Problem problem, scalar alpha, GLOBAL const element* a, Band band,
            GLOBAL const element* x, ConjStrides x_strides, scalar beta, GLOBAL element* y,
            ConjStrides y_strides, GLOBAL scalar* parts) {
#if SUMS_ROWS
    LOCAL_ARRAY(scalar, team_rows, TEAMS * TILE_ROWS);
#endif
#if SUMS_COLS
    LOCAL_ARRAY(scalar, warp_cols, TEAMS * COLUMNS * TEAM_WARPS);
#endif
    if (PACK > 1) band.strides.row = 1;
    const index_t down = (band.rows + TILE_ROWS - 1) / TILE_ROWS;
    const index_t across = (band.cols + problem.span - 1) / problem.span;
    const index_t strip = GROUP / down, matrix = strip / across;
    const index_t tile_row = GROUP - strip * down, tile_col = strip - matrix * across;
    const index_t top = tile_row * TILE_ROWS, left = tile_col * problem.span;
    const int height = clipped(band.rows - top, TILE_ROWS);
    const int width = clipped(band.cols - left, problem.span);
    // A final tile has results to write even where it has no cells.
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
    for (index_t next = begin; next < end; next += TEAMS * COLUMNS) {
        const index_t first_col = next + TEAM * COLUMNS;
        Column columns[COLUMNS];
        scalar x_across[COLUMNS];
        UNROLL_ON_GPU
        for (int j = 0; j < COLUMNS; j++) {
            const index_t col = first_col + j;
            columns[j] = locate_column(a, band, top, col < end ? height : 0, col);
            x_across[j] = SUMS_ROWS && col < end ? value_at(x, x_strides, matrix, col, 0) : ZERO;
        }
        Pack packs[COLUMNS][TURNS];
        fetch(packs, columns, band.strides.row);

        UNROLL_ON_GPU
        for (int j = 0; j < COLUMNS; j++) {
            scalar col_sum = ZERO;
            UNROLL_ON_GPU
            for (int i = 0; i < OWN_ROWS; i++) {
                // A zero in the place of a cell would turn an infinite x into a NaN.
                if (!holds(columns[j], own_row(i))) continue;
                const scalar value =
                    conjugate_if(band.conjugates, widen(packs[j][i / PACK].values[i % PACK]));
                row_sums[i] = multiply_add(value, x_across[j], row_sums[i]);
                col_sum = multiply_add(conjugate_if(problem.conjugates_mirror, value), x_down[i],
                                       col_sum);
            }
#if SUMS_COLS
            col_sum = sum_over_warp(col_sum);
            if (LANE % WARP == 0)
                warp_cols[(TEAM * COLUMNS + j) * TEAM_WARPS + LANE / WARP] = col_sum;
#endif
        }
#if SUMS_COLS
        BARRIER_AMONG(LANES);
        for (int j = LANE; j < COLUMNS && first_col + j < end; j += LANES) {
            const index_t col = first_col + j;
            scalar sum = ZERO;
            for (int n = 0; n < TEAM_WARPS; n++)
                sum = add(sum, warp_cols[(TEAM * COLUMNS + j) * TEAM_WARPS + n]);
            if (!SUMS_ROWS && has_own_diagonal(band) && col >= top && col < top + height)
                sum =
                    add(sum, times_diagonal(a, band, col, value_at(x, x_strides, matrix, col, 0)));
            if (problem.is_final)
                update(y + place_of(y_strides, matrix, col, 0), alpha, sum, beta);
            else
                parts[(SUMS_ROWS * across + tile_row) * band.cols + col] = sum;
        }
        BARRIER_AMONG(LANES);
#endif
    }

#if SUMS_ROWS
    UNROLL_ON_GPU
    for (int i = 0; i < OWN_ROWS; i++) team_rows[TEAM * TILE_ROWS + own_row(i)] = row_sums[i];
    LOCAL_BARRIER();
    for (int i = THREAD; i < height && begin < end; i += THREADS) {
        const index_t row = top + i;
        scalar sum = ZERO;
        for (int team = 0; team < TEAMS; team++) sum = add(sum, team_rows[team * TILE_ROWS + i]);
        if (has_own_diagonal(band) && row >= begin && row < end)
            sum = add(sum, times_diagonal(a, band, row, value_at(x, x_strides, matrix, row, 0)));
        if (problem.is_final)
            update(y + place_of(y_strides, matrix, row, 0), alpha, sum, beta);
        else
            parts[tile_col * band.rows + row] = sum;
    }
#endif
}
