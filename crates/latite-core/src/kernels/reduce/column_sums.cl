// Measures each column of a band by the sum of its moduli, their largest or their Euclidean norm.
// LAPACK's lange and its kin follow from those.
//
// A work-group takes a column. Its threads take rows cyclically, and combine their results as a
// tree. Each result is also kept SHRUNK times smaller, and that one is given, negated, if the other
// overflows.
//
// Defines: SHRUNK.

#define LOADS 4
#define SHRINK(x) ((x) * ((real)1 / SHRUNK))

// Unlike `fmax`, this keeps a NaN.
FUNCTION real combine(Measure measure, real a, real b) {
    return measure != Measure_Largest ? a + b : a > b || isnan(a) ? a : b;
}

FUNCTION void count(real sums[SCALES], Measure measure, scalar value) {
    const scalar shrunk = from_parts(SHRINK(real_part(value)), SHRINK(imaginary_part(value)));
    if (measure == Measure_Euclidean) add_squares(sums, value);
    if (measure != Measure_Euclidean) sums[0] = combine(measure, sums[0], modulus(value));
    if (measure != Measure_Euclidean) sums[1] = combine(measure, sums[1], modulus(shrunk));
}

// Counts the thread's elements of a row or column from `first` to `last`, where those are in the
// matrix.
FUNCTION void count_vector(real sums[SCALES], Measure measure, GLOBAL const element* vector,
                           index_t step, index_t first, index_t last, index_t length) {
    index_t n = (first > 0 ? first : 0) + THREAD;
    const index_t end = SMALLER(last + 1, length);
    for (; n + (LOADS - 1) * THREADS < end; n += LOADS * THREADS) {
        element values[LOADS];
        UNROLL_ON_GPU
        for (int load = 0; load < LOADS; load++) values[load] = vector[(n + load * THREADS) * step];
        UNROLL_ON_GPU
        for (int load = 0; load < LOADS; load++) count(sums, measure, widen(values[load]));
    }
    KEEP_ROLLED
    for (; n < end; n += THREADS) count(sums, measure, widen(vector[n * step]));
}

// The band is not packed.
KERNEL sum_columns(index_t first_group, GLOBAL const element* a, Band band, Measure measure,
                   int is_mirrored, GLOBAL real* results) {
    LOCAL_ARRAY(real, shared, SCALES * THREADS);
    const index_t col = GROUP % band.cols;
    a += matrix_start(band.strides, GROUP / band.cols);
    const bool has_own_diagonal = is_mirrored || band.diagonal != Diagonal_Stored;
    const index_t below = band.below - (has_own_diagonal && band.below == 0);
    const index_t above = band.above - (has_own_diagonal && band.above == 0);

    real sums[SCALES] = {0, 0, 0};
    if (has_own_diagonal && THREAD == 0 && col < band.rows)
        count(sums, measure, band_entry(a, band, col, col));
    // The image of the column is the row of the same number.
    KEEP_ROLLED
    for (int is_image = 0; is_image <= is_mirrored; is_image++)
        count_vector(sums, measure, a + col * (is_image ? band.strides.row : band.strides.col),
                     is_image ? band.strides.col : band.strides.row,
                     col - (is_image ? below : above), col + (is_image ? above : below), band.rows);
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
    const real result = measure == Measure_Euclidean ? root_of_squares(sums) : sums[0];
    const real shrunk =
        measure == Measure_Euclidean ? SHRINK(sqrt(sums[LARGE])) / LARGE_SCALE : sums[1];
    // Where denormals are flushed, a driver's `hypot` can be wrong at the very top of the range.
    const bool is_huge = isinf(measure == Measure_Euclidean ? result : 4 * result);
    results[GROUP] = is_huge ? -shrunk : result;
}
