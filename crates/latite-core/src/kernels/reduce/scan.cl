// Looks for a NaN or an infinity in each matrix, and reports the first column that has one in the
// matrix's status. LAPACK has no counterpart.
//
// `ways` neighbouring threads share a matrix, and take its elements cyclically down the columns.
// The one define is THREADS.

KERNEL scan(index_t first_group, Problem problem, GLOBAL const scalar* a, Band band,
            GLOBAL const int* gates, Strides gate_strides, GLOBAL unsigned* statuses,
            Strides status_strides) {
    const index_t number = GROUP * THREADS + THREAD, matrix = number / problem.ways;
    if (matrix >= problem.count) return;
    if (problem.is_gated && gates[matrix_start(gate_strides, matrix)] == 0) return;
    a += matrix_start(band.strides, matrix);

    const index_t way = number - matrix * problem.ways;
    const index_t down = problem.ways % band.rows, across = problem.ways / band.rows;
    index_t first = NON_FINITE;
    for (index_t row = way % band.rows, col = way / band.rows; col < band.cols;) {
        if (is_in_band(band, row, col) && !is_finite(band_entry(a, band, row, col))) {
            const index_t column = problem.first_column + (problem.is_transposed ? row : col);
            first = SMALLER(first, SMALLER(column, NON_FINITE - 1));
        }
        row += down;
        col += across + (row >= band.rows);
        if (row >= band.rows) row -= band.rows;
    }
    // Without their signs, negative statuses exceed all others, and -1 is the largest.
    if (first < NON_FINITE)
        RAISE_TO(statuses + matrix_start(status_strides, matrix), ~(unsigned)first);
}
