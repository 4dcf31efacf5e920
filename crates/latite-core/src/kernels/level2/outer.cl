// A += alpha * x * y^T, or that plus its mirror image, in the elements of a band: the BLAS's ger,
// syr, her, syr2, her2 and their packed forms.
//
// A work-group takes `threads_down` rows. A thread keeps to one of them, and takes COLUMNS columns.
//
// Defines: COLUMNS.

KERNEL outer_product(index_t first_group, int threads_down, Symmetry symmetry, scalar alpha,
                     GLOBAL const element* x, ConjStrides x_strides, GLOBAL const element* y,
                     ConjStrides y_strides, GLOBAL element* a, Band band) {
    const int width = THREADS / threads_down * COLUMNS;
    const index_t down = (band.rows + threads_down - 1) / threads_down,
                  across = (band.cols + width - 1) / width;
    const index_t block_col = GROUP / down, matrix = block_col / across;
    const index_t row = (GROUP - block_col * down) * threads_down + THREAD % threads_down;
    const index_t left = (block_col - matrix * across) * width + THREAD / threads_down * COLUMNS;
    const int first = clipped(row - band.below - left, COLUMNS);
    const int end = clipped(SMALLER(row + band.above + 1, band.cols) - left, COLUMNS);
    if (row >= band.rows || first >= end) return;
    a += matrix_start(band.strides, matrix) + row_start(band, row);

    const scalar x_down = scale(alpha, value_at(x, x_strides, matrix, row, 0));
    const scalar y_down =
        symmetry != Symmetry_General ? scale(alpha, value_at(y, y_strides, matrix, row, 0)) : ZERO;
    scalar values[COLUMNS];
    UNROLL_ON_GPU
    for (int j = 0; j < COLUMNS; j++)
        if (j >= first && j < end) values[j] = widen(a[col_start(band, left + j)]);
    // All loads come before all stores, since the compiler would not move one past the other.
    UNROLL_ON_GPU
    for (int j = 0; j < COLUMNS; j++) {
        if (j < first || j >= end) continue;
        values[j] = multiply_add(x_down, value_at(y, y_strides, matrix, left + j, 0), values[j]);
        if (symmetry == Symmetry_General) continue;
        const scalar image = multiply(y_down, value_at(x, x_strides, matrix, left + j, 0));
        values[j] = add(values[j], conjugate_if(symmetry == Symmetry_Hermitian, image));
    }
    UNROLL_ON_GPU
    for (int j = 0; j < COLUMNS; j++) {
        const bool is_real = band.diagonal == Diagonal_RealPart && row == left + j;
        if (j >= first && j < end)
            a[col_start(band, left + j)] =
                narrow(is_real ? from_parts(real_part(values[j]), 0) : values[j]);
    }
}
