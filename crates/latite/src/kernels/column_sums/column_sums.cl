// Sums the moduli down each column, from which the one-norm follows.
//
// A work-group takes a column. Its threads take rows in turn, and add their sums up as a tree.

KERNEL sum_columns(index_t first_group, index_t rows, index_t cols, int is_hermitian,
                   GLOBAL const scalar* a, Strides strides, GLOBAL real* sums) {
    LOCAL_ARRAY(real, partial, THREADS);
    const index_t col = GROUP % cols;
    a += matrix_start(strides, GROUP / cols);

    real sum = 0;
    for (index_t row = THREAD; row < rows; row += THREADS) {
        // Of a Hermitian matrix, only the lower triangle and the diagonal's real parts are stored.
        const scalar value =
            a[is_hermitian && row < col ? at(strides, col, row) : at(strides, row, col)];
        sum += is_hermitian && row == col ? fabs(real_part(value)) : modulus(value);
    }
    partial[THREAD] = sum;
    LOCAL_BARRIER();
    KEEP_ROLLED
    for (int remaining = THREADS / 2; remaining > 0; remaining /= 2) {
        if (THREAD < remaining) partial[THREAD] += partial[THREAD + remaining];
        LOCAL_BARRIER();
    }
    if (THREAD == 0) sums[GROUP] = partial[0];
}
