// Looks for a NaN or an infinity in each matrix, and reports the first column that has one in the
// matrix's status. LAPACK has no counterpart.
//
// `lanes` neighbouring threads share a matrix, and take its cells in turn down the columns. The one
// define is THREADS.

typedef struct {
    index_t count;
    index_t lanes;
    index_t first_column;
    int is_gated;      // whether only the matrices whose gate is not 0 are read
    int is_transposed; // whether the band's rows are the matrix's columns
} Problem;

KERNEL scan(index_t first_group, Problem problem, GLOBAL const scalar* a, Band band,
            GLOBAL const int* gates, Strides gate_strides, GLOBAL unsigned* statuses,
            Strides status_strides) {
    const index_t number = GROUP * THREADS + THREAD, matrix = number / problem.lanes;
    if (matrix >= problem.count) return;
    if (problem.is_gated && gates[matrix_start(gate_strides, matrix)] == 0) return;
    a += matrix_start(band.strides, matrix);

    const index_t lane = number - matrix * problem.lanes;
    const index_t down = problem.lanes % band.rows, across = problem.lanes / band.rows;
    index_t first = NON_FINITE;
    for (index_t row = lane % band.rows, col = lane / band.rows; col < band.cols;) {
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
