// A += alpha * x * y^T, or that plus its mirror image, in the cells of a band.
//
// A work-group takes `lanes` rows. A thread keeps to one of them, and takes CELLS columns.

enum { NO_MIRROR, MIRRORS, MIRRORS_AND_CONJUGATES };

KERNEL outer_product(index_t first_group, int lanes, int mirror, scalar alpha,
                     GLOBAL const element* x, ConjStrides x_strides, GLOBAL const element* y,
                     ConjStrides y_strides, GLOBAL element* a, Band band) {
    const int width = THREADS / lanes * CELLS;
    const index_t down = (band.rows + lanes - 1) / lanes, across = (band.cols + width - 1) / width;
    const index_t strip = GROUP / down, matrix = strip / across;
    const index_t row = (GROUP - strip * down) * lanes + THREAD % lanes;
    const index_t left = (strip - matrix * across) * width + THREAD / lanes * CELLS;
    const int first = clipped(row - band.below - left, CELLS);
    const int end = clipped(SMALLER(row + band.above + 1, band.cols) - left, CELLS);
    if (row >= band.rows || first >= end) return;
    a += matrix_start(band.strides, matrix) + row_start(band, row);

    const scalar x_down = scale(alpha, value_at(x, x_strides, matrix, row, 0));
    const scalar y_down = mirror ? scale(alpha, value_at(y, y_strides, matrix, row, 0)) : ZERO;
    scalar values[CELLS];
    UNROLL_ON_GPU
    for (int j = 0; j < CELLS; j++)
        if (j >= first && j < end) values[j] = widen(a[col_start(band, left + j)]);
    // All loads come before all stores, since the compiler would not move one past the other.
    UNROLL_ON_GPU
    for (int j = 0; j < CELLS; j++) {
        if (j < first || j >= end) continue;
        values[j] = multiply_add(x_down, value_at(y, y_strides, matrix, left + j, 0), values[j]);
        if (!mirror) continue;
        const scalar image = multiply(y_down, value_at(x, x_strides, matrix, left + j, 0));
        values[j] = add(values[j], conjugate_if(mirror == MIRRORS_AND_CONJUGATES, image));
    }
    UNROLL_ON_GPU
    for (int j = 0; j < CELLS; j++) {
        const bool is_real = band.diagonal == Diagonal_RealPart && row == left + j;
        if (j >= first && j < end)
            a[col_start(band, left + j)] =
                narrow(is_real ? from_parts(real_part(values[j]), 0) : values[j]);
    }
}
