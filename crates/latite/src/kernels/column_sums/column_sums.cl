// Sums the moduli down each column, from which the one-norm follows.
//
// A work-group takes a column. Its threads take rows in turn, and add their sums up as a tree. Each
// sum is also kept SHRUNK times smaller, and that one is given, negated, if the other overflows.

#define SHRINK(x) ((x) * ((real)1 / SHRUNK))

KERNEL sum_columns(index_t first_group, index_t rows, index_t cols, int is_hermitian,
                   GLOBAL const scalar* a, Strides strides, GLOBAL real* sums) {
    LOCAL_ARRAY(real, partial, THREADS);
    LOCAL_ARRAY(real, shrunk_partial, THREADS);
    const index_t col = GROUP % cols;
    a += matrix_start(strides, GROUP / cols);

    real sum = 0, shrunk_sum = 0;
    for (index_t row = THREAD; row < rows; row += THREADS) {
        // Of a Hermitian matrix, only the lower triangle and the diagonal's real parts are stored.
        scalar value = a[is_hermitian && row < col ? at(strides, col, row) : at(strides, row, col)];
        if (is_hermitian && row == col) value = from_parts(real_part(value), 0);
        sum += modulus(value);
        shrunk_sum += modulus(from_parts(SHRINK(real_part(value)), SHRINK(imaginary_part(value))));
    }
    partial[THREAD] = sum;
    shrunk_partial[THREAD] = shrunk_sum;
    LOCAL_BARRIER();
    KEEP_ROLLED
    for (int remaining = THREADS / 2; remaining > 0; remaining /= 2) {
        if (THREAD < remaining) {
            partial[THREAD] += partial[THREAD + remaining];
            shrunk_partial[THREAD] += shrunk_partial[THREAD + remaining];
        }
        LOCAL_BARRIER();
    }
    if (THREAD == 0) sums[GROUP] = isfinite(partial[0]) ? partial[0] : -shrunk_partial[0];
}
