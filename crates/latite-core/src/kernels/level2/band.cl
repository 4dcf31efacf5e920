// Y = alpha * A * X + beta * Y for an A with short rows: a narrow band, as in the BLAS's gbmv, sbmv
// and tbmv, or a small triangle, as in symm and trmm.
//
// `ways` adjacent threads share an element of Y, and take the elements of its row of A cyclically.
// Adjacent elements of Y have adjacent rows, so a warp reads whole sectors whichever way A runs
// through memory.
//
// It needs no defines of its own.

KERNEL band_product(index_t first_group, Problem problem, scalar alpha, GLOBAL const element* a,
                    Band band, GLOBAL const element* x, ConjStrides x_strides, scalar beta,
                    GLOBAL element* y, ConjStrides y_strides) {
    LOCAL_ARRAY(scalar, shared, THREADS);
    const int ways = problem.ways, way = THREAD % ways;
    const index_t number = GROUP * (THREADS / ways) + THREAD / ways;
    const index_t batch_col = number / band.rows, row = number - batch_col * band.rows;
    const index_t matrix = batch_col / problem.cols, col = batch_col - matrix * problem.cols;
    const bool exists = matrix < problem.count, is_mirrored = problem.symmetry != Symmetry_General;
    a += matrix_start(band.strides, matrix);

    // A mirrored band stores no diagonals on one side, so the sum is the other side's.
    const index_t before = band.below + (is_mirrored ? band.above : 0);
    const index_t after = band.above + (is_mirrored ? band.below : 0);
    const index_t end = exists ? SMALLER(row + after + 1, band.cols) : 0;
    scalar sum = ZERO;
    UNROLL_BY(4)
    for (index_t k = (row > before ? row - before : 0) + way; k < end; k += ways) {
        const bool is_image = !is_in_band(band, row, k);
        const scalar stored = band_entry(a, band, is_image ? k : row, is_image ? row : k);
        const scalar entry =
            conjugate_if(is_image && problem.symmetry == Symmetry_Hermitian, stored);
        const scalar factor = value_at(x, x_strides, matrix, k, col);
        sum = k == row ? add(sum, scale(entry, factor)) : multiply_add(entry, factor, sum);
    }
    sum = sum_over_threads(sum, ways, 1, shared);
    if (exists && way == 0) update(y + offset_of(y_strides, matrix, row, col), alpha, sum, beta);
}
