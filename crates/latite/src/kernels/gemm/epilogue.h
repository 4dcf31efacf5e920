// Writes a thread's RESULT_ROWS x RESULT_COLS products to C. The variant defines `result_row` and
// `result_col`, which place them in the tile.

FUNCTION bool is_written(Tile tile, int row, int col) {
    return row < tile.rows && col < tile.cols && row - col >= tile.least_below &&
           row - col <= tile.most_below;
}

FUNCTION void write_results(Problem problem, Tile tile, scalar alpha,
                            scalar results[RESULT_ROWS][RESULT_COLS], scalar beta, GLOBAL scalar* c,
                            Strides strides) {
    c += matrix_start(strides, tile.matrix) + at(strides, tile.row, tile.col);
    // All loads come before all stores, since the compiler would not move one past the other.
    UNROLL_ON_GPU
    for (int j = 0; j < RESULT_COLS; j++) {
        UNROLL_ON_GPU
        for (int i = 0; i < RESULT_ROWS; i++) {
            const int row = result_row(i), col = result_col(j);
            const bool is_read = !is_zero(beta) && is_written(tile, row, col);
            const scalar old = is_read ? c[at(strides, row, col)] : ZERO;
            const scalar product = conjugate_if(problem.conjugates_product, results[i][j]);
            results[i][j] = add(scale(alpha, product), scale(beta, old));
        }
    }
    UNROLL_ON_GPU
    for (int j = 0; j < RESULT_COLS; j++) {
        UNROLL_ON_GPU
        for (int i = 0; i < RESULT_ROWS; i++) {
            const int row = result_row(i), col = result_col(j);
            if (is_written(tile, row, col)) c[at(strides, row, col)] = results[i][j];
        }
    }
}
