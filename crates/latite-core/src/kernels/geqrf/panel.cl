// Factors a tall panel of at most CAPACITY columns by Householder reflectors, as LAPACK's geqr2
// does.
//
// One work-group takes a matrix, and its rows are dealt cyclically to the threads. The panel stays
// in global memory, so its height has no limit. For each column the threads sum its squares, then
// its products with the later columns, and then each updates its own rows.
//
// Defines: CAPACITY.

#define SUMS (CAPACITY > 3 ? CAPACITY : 3)

// Replaces each of a thread's first `count` values by its sum over the work-group.
FUNCTION void sum_over_group(scalar* values, int count, LOCAL scalar* partial) {
    UNROLL_ON_GPU
    for (int n = 0; n < count; n++) partial[n * THREADS + THREAD] = values[n];
    FULL_BARRIER();
    KEEP_ROLLED
    for (int remaining = THREADS / 2; remaining > 0; remaining /= 2) {
        for (int n = THREAD; n < count * THREADS && THREAD < remaining; n += THREADS)
            partial[n] = add(partial[n], partial[n + remaining]);
        LOCAL_BARRIER();
    }
    UNROLL_ON_GPU
    for (int n = 0; n < count; n++) values[n] = partial[n * THREADS];
    LOCAL_BARRIER();
}

// The squares are summed at each scale, since the right one is known only from their sum.
FUNCTION Reflector reflector_for(GLOBAL const scalar* a, Strides strides, index_t rows, int step,
                                 LOCAL scalar* partial) {
    const real scales[3] = {1, scale_for_squares(0), scale_for_squares(INFINITY)};
    const scalar head = a[at(strides, step, step)];
    scalar sums[3] = {ZERO, ZERO, ZERO};
    for (index_t row = step + 1 + THREAD; row < rows; row += THREADS) {
        UNROLL
        for (int n = 0; n < 3; n++) {
            const real square = squared_modulus(times_real(a[at(strides, row, step)], scales[n]));
            sums[n] = add(sums[n], from_parts(square, 0));
        }
    }
    sum_over_group(sums, 3, partial);
    const real scale = scale_for_squares(real_part(sums[0]) + squared_modulus(head));
    return reflector_of(head,
                        real_part(scale == 1  ? sums[0]
                                  : scale > 1 ? sums[1]
                                              : sums[2]),
                        scale);
}

// The panel starts at row and column `origin` of the whole matrix.
KERNEL factor_qr_panel(index_t first_group, index_t rows, int cols, GLOBAL scalar* a,
                       Strides strides, int origin, GLOBAL scalar* taus, index_t tau_stride,
                       GLOBAL int* statuses) {
    LOCAL_ARRAY(scalar, partial, SUMS * THREADS);
    a += matrix_start(strides, GROUP);

    KEEP_ROLLED
    for (int step = 0; step < cols; step++) {
        const Reflector reflector = reflector_for(a, strides, rows, step, partial);
        if (THREAD == 0) {
            taus[GROUP * tau_stride + origin + step] = reflector.tau;
            if (is_zero(reflector.beta) || !is_finite(reflector.beta))
                report_failure(statuses + GROUP, origin + step, is_finite(reflector.beta));
        }

        scalar products[CAPACITY];
        UNROLL_ON_GPU
        for (int col = 0; col < CAPACITY; col++) products[col] = ZERO;
        for (index_t row = step + THREAD; row < rows; row += THREADS) {
            const scalar v =
                row == step ? ONE : divided(a[at(strides, row, step)], reflector.divisor);
            UNROLL_ON_GPU
            for (int col = 1; col < CAPACITY; col++)
                if (col > step && col < cols)
                    products[col] = multiply_add(conjugate_if(true, v), a[at(strides, row, col)],
                                                 products[col]);
            a[at(strides, row, step)] = row == step ? reflector.beta : v;
        }
        sum_over_group(products, CAPACITY, partial);

        for (index_t row = step + THREAD; row < rows; row += THREADS) {
            const scalar v = row == step ? ONE : a[at(strides, row, step)];
            const scalar factor = multiply(conjugate_if(true, reflector.tau), v);
            // All loads come before all stores, since the compiler would not move one past the
            // other.
            scalar values[CAPACITY];
            UNROLL_ON_GPU
            for (int col = 1; col < CAPACITY; col++)
                if (col > step && col < cols) values[col] = a[at(strides, row, col)];
            UNROLL_ON_GPU
            for (int col = 1; col < CAPACITY; col++)
                if (col > step && col < cols)
                    a[at(strides, row, col)] =
                        multiply_subtract(factor, products[col], values[col]);
        }
        FULL_BARRIER();
    }
}
