// Writes a thread's RESULT_ROWS x RESULT_COLS products to C. The variant says where they lie in the
// tile: at FIRST_ROW and FIRST_COL, plus the constants `row_step` and `col_step`.
//
// Defines: C_IS_CONTIGUOUS, for a row stride of 1.

typedef struct {
    GLOBAL element* start; // at FIRST_ROW
    int skipped;           // the rows from there that lie above what is written
    unsigned length;       // the rows that are written
} Column;

FUNCTION Column locate_column(Tile tile, GLOBAL element* c, Strides strides, int j) {
    const int col = FIRST_COL + col_step(j);
    const int top = max(0, col + tile.min_below);
    const int bottom = min(tile.rows, col + tile.max_below + 1);
    Column column;
    column.start = c + at(strides, FIRST_ROW, col);
    PIN(column.start);
    column.skipped = top - FIRST_ROW;
    column.length = col < tile.cols ? max(0, bottom - top) : 0;
    return column;
}

FUNCTION bool is_written(Column column, int i) {
    return (unsigned)(row_step(i) - column.skipped) < column.length;
}

FUNCTION GLOBAL element* tile_corner(Tile tile, GLOBAL element* c, Strides strides) {
    c += matrix_start(strides, tile.output) + at(strides, tile.row, tile.col);
    PIN(c);
    return c;
}

// `c` is the tile's corner.
FUNCTION void write_results(Problem problem, Tile tile, scalar alpha,
                            scalar results[RESULT_ROWS][RESULT_COLS], scalar beta,
                            GLOBAL element* c, Strides strides) {
    if (C_IS_CONTIGUOUS) strides.row = 1;
    UNROLL_ON_GPU
    for (int n = 0; n < RESULT_ROWS * RESULT_COLS; n++) {
        scalar* result = &results[n % RESULT_ROWS][n / RESULT_ROWS];
        *result = scale(alpha, conjugate_if(problem.conjugates_product, *result));
    }
    // All loads come before all stores, since the compiler would not move one past the other.
    if (!is_zero(beta)) {
        UNROLL_ON_GPU
        for (int j = 0; j < RESULT_COLS; j++) {
            const Column column = locate_column(tile, c, strides, j);
            UNROLL_ON_GPU
            for (int i = 0; i < RESULT_ROWS; i++) {
                const scalar old =
                    is_written(column, i) ? widen(column.start[row_step(i) * strides.row]) : ZERO;
                results[i][j] = add(results[i][j], scale(beta, old));
            }
        }
    }
    UNROLL_ON_GPU
    for (int j = 0; j < RESULT_COLS; j++) {
        const Column column = locate_column(tile, c, strides, j);
        UNROLL_ON_GPU
        for (int i = 0; i < RESULT_ROWS; i++) {
            GLOBAL element* const to = column.start + row_step(i) * strides.row;
            const bool is_wide = IS_HALF && !C_IS_CONTIGUOUS && problem.slices > 1;
            if (is_written(column, i) && is_wide) *(GLOBAL scalar*)to = results[i][j];
            if (is_written(column, i) && !is_wide) *to = narrow(results[i][j]);
        }
    }
}
