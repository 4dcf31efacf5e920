// Measures each column of a band by the sum of its moduli, their largest or their Euclidean norm.
// The matrix norms follow from those.
//
// A work-group takes a column. Its threads take rows in turn, and combine their results as a tree.
// Each result is also kept SHRUNK times smaller, and that one is given, negated, if the other
// overflows.

#define SHRINK(x) ((x) * ((real)1 / SHRUNK))

enum { SUM, LARGEST, EUCLIDEAN };

// Unlike `fmax`, this keeps a NaN.
FUNCTION real combine(int measure, real a, real b) {
    return measure != LARGEST ? a + b : a > b || isnan(a) ? a : b;
}

KERNEL sum_columns(index_t first_group, Band band, int measure, int is_mirrored,
                   GLOBAL const element* a, GLOBAL real* results) {
    LOCAL_ARRAY(real, shared, SCALES * THREADS);
    const index_t col = GROUP % band.cols;
    a += matrix_start(band.strides, GROUP / band.cols);
    // One side of a mirrored band has no diagonals.
    const index_t before = band.above + (is_mirrored ? band.below : 0);
    const index_t end = SMALLER(col + band.below + (is_mirrored ? band.above : 0) + 1, band.rows);

    real sums[SCALES] = {0, 0, 0};
    UNROLL_BY(4)
    for (index_t row = (col > before ? col - before : 0) + THREAD; row < end; row += THREADS) {
        const bool is_image = !is_in_band(band, row, col);
        const scalar value = band_entry(a, band, is_image ? col : row, is_image ? row : col);
        if (measure == EUCLIDEAN) {
            add_squares(sums, value);
        } else {
            const scalar shrunk =
                from_parts(SHRINK(real_part(value)), SHRINK(imaginary_part(value)));
            sums[0] = combine(measure, sums[0], modulus(value));
            sums[1] = combine(measure, sums[1], modulus(shrunk));
        }
    }
    KEEP_ROLLED
    for (int left = THREADS / 2; left > 0; left /= 2) {
        for (int n = 0; n < SCALES; n++)
            if (THREAD >= left && THREAD < 2 * left) shared[n * THREADS + THREAD] = sums[n];
        LOCAL_BARRIER();
        for (int n = 0; n < SCALES; n++)
            if (THREAD < left)
                sums[n] = combine(measure, sums[n], shared[n * THREADS + THREAD + left]);
    }
    if (THREAD > 0) return;
    const real result = measure == EUCLIDEAN ? root_of_squares(sums) : sums[0];
    const real shrunk = measure == EUCLIDEAN ? SHRINK(sqrt(sums[LARGE])) / LARGE_SCALE : sums[1];
    results[GROUP] = isinf(result) ? -shrunk : result;
}
