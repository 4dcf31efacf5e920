// Reduces whole small matrices to Hessenberg, tridiagonal or bidiagonal form, in local memory:
// LAPACK's gehd2, sytd2 and gebd2.
//
// A work-group has several matrices, each with a thread for every row. To apply a reflector, a
// thread takes a whole column or row, so no sum is shared. A Hermitian matrix is filled out.
//
// Defines: those of form.h; LOCAL_ELEMENTS, the elements of local memory.

// Subtracts conj(tau) * v * v^H * x from a column or row x. With `conjugates`, it uses the
// conjugates of tau and v.
FUNCTION void reflect(LOCAL scalar* x, int step, LOCAL const scalar* v, int head, int length,
                      scalar tau, bool conjugates) {
    scalar dot = ZERO;
    for (int n = head; n < length; n++)
        dot = multiply_add(conjugate_if(!conjugates, v[n]), x[n * step], dot);
    dot = multiply(conjugate_if(!conjugates, tau), dot);
    for (int n = head; n < length; n++)
        x[n * step] = multiply_subtract(conjugate_if(conjugates, v[n]), dot, x[n * step]);
}

KERNEL reduce_unblocked(index_t first_group, Problem problem, GLOBAL scalar* a, Strides strides,
                        GLOBAL scalar* taus, Strides tau_strides) {
    DYNAMIC_LOCAL_ARRAY(scalar, shared, LOCAL_ELEMENTS);
    const int rows = problem.rows, cols = problem.cols, pitch = rows | 1;
    const int slot = THREAD / rows, own = THREAD - slot * rows;
    const index_t matrix = GROUP * problem.group_matrices + slot;
    const bool exists = slot < problem.group_matrices && matrix < problem.count;
    LOCAL scalar* const local_a = shared + slot * pitch * (cols + 1);
    LOCAL scalar* const v = local_a + pitch * cols;
    a += matrix_start(strides, matrix) + own * strides.row;

    const int own_cols = !exists ? 0 : IS_TRIDIAGONAL ? own + 1 : cols;
    for (int col = 0; col < own_cols; col++) {
        const scalar value = a[col * strides.col];
        if (IS_TRIDIAGONAL) local_a[col + own * pitch] = conjugate_if(true, value);
        local_a[own + col * pitch] = value;
    }
    LOCAL_BARRIER();

    KEEP_ROLLED
    for (int iteration = 0; iteration < problem.iterations; iteration++) {
        // A row is reflected as a column of the transpose.
        const int side = side_of(iteration), step = step_of(iteration), head = head_of(iteration);
        const int along = side == ROWS ? 1 : pitch, across = side == ROWS ? pitch : 1;
        const int length = !exists ? 0 : side == ROWS ? rows : cols;
        const int vectors = !exists ? 0 : side == ROWS ? cols : rows;
        LOCAL scalar* const vector = local_a + step * across;

        const scalar first = exists ? vector[head * along] : ZERO;
        real squares = 0;
        for (int n = head + 1; n < length; n++) squares += squared_modulus(vector[n * along]);
        // A graded matrix needs the reflectors of its tiny vectors too.
        const real scale = scale_for_squares(squared_modulus(first) + squares);
        if (scale != 1) {
            squares = 0;
            KEEP_ROLLED
            for (int n = head + 1; n < length; n++)
                squares += squared_modulus(times_real(vector[n * along], scale));
        }
        const Reflector reflector = reflector_of(first, squares, scale);
        const bool is_in_vector = own >= head && own < length;
        if (is_in_vector)
            v[own] = own == head ? ONE : divided(vector[own * along], reflector.divisor);
        if (exists && own == 0)
            taus[matrix_start(tau_strides, matrix) + at(tau_strides, step, side)] = reflector.tau;
        LOCAL_BARRIER();

        if (is_in_vector) vector[own * along] = own == head ? reflector.beta : v[own];
        if (own > step && own < vectors)
            reflect(local_a + own * across, along, v, head, length, reflector.tau, false);
        LOCAL_BARRIER();
#if !IS_BIDIAGONAL
        if (exists) reflect(local_a + own, pitch, v, head, length, reflector.tau, true);
        LOCAL_BARRIER();
#endif
    }
    for (int col = 0; col < own_cols; col++) a[col * strides.col] = local_a[own + col * pitch];
}
