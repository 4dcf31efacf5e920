// QR by Householder reflectors, and the product of a matrix with its Q: LAPACK's geqr2 and orm2r.
//
// Each reflector's vector is read from the workspace. A column's product with it is summed over the
// threads that share the column.

// Replaces each of these values by its sum over the threads that share its column.
FUNCTION void sum_down(scalar* values, int first, int end, bool is_real, LOCAL Workspace* work) {
    FOR_TILE (j, first, end) {
        const real re = sum_among(COLUMN_LANES, real_part(values[j]));
        values[j] = from_parts(
            re, IS_COMPLEX && !is_real ? sum_among(COLUMN_LANES, imaginary_part(values[j])) : 0);
    }
#if COLUMN_WARPS > 1
    FOR_TILE (j, first, end) {
        if (THREAD_ROW % COLUMN_LANES == 0)
            work->partial_sums[j][THREAD_COL][THREAD_ROW / COLUMN_LANES] = values[j];
    }
    MATRIX_BARRIER();
    FOR_TILE (j, first, end) {
        values[j] = ZERO;
        for (int warp = 0; warp < COLUMN_WARPS; warp++)
            values[j] = add(values[j], work->partial_sums[j][THREAD_COL][warp]);
    }
    MATRIX_BARRIER();
#endif
}

// Multiplies the tiles, from their row i0 and column j0, by I - tau * v * v^H. With `spares_j0`,
// this thread leaves its column j0 as it is, as it does those that `lap` has finished.
FUNCTION void reflect(scalar* tile, int tile_cols, int i0, int j0, bool spares_j0, Lap lap,
                      const scalar* v, scalar tau, LOCAL Workspace* work) {
    scalar products[A_TILE_COLS + X_TILE_COLS];
    FOR_TILE (j, j0, tile_cols) {
        products[j] = ZERO;
        FOR_TILE (i, i0, TILE_ROWS)
            products[j] = multiply_add(conjugate_if(true, v[i]), TILE(i, j), products[j]);
    }
    sum_down(products, j0, tile_cols, false, work);
    FOR_TILE (j, j0, tile_cols) {
        const scalar weight = multiply(tau, products[j]);
        if ((j > j0 || !spares_j0) && !is_finished(lap, j)) {
            FOR_TILE (i, i0, TILE_ROWS) TILE(i, j) = multiply_subtract(v[i], weight, TILE(i, j));
        }
    }
}

// The thread's rows of a column under its diagonal, and zeros for the rest.
FUNCTION void load_tail(scalar* tail, int i0, Window a, int step) {
    FOR_TILE (i, i0, TILE_ROWS)
        tail[i] = row_of(i) > step && row_of(i) < a.rows ? ENTRY(a, row_of(i), step) : ZERO;
}

#if FACTORS_QR
FUNCTION Reflector reflector_for(const scalar* tail, int i0, Window a, int step,
                                 LOCAL Workspace* work) {
    real squares = 0;
    FOR_TILE (i, i0, TILE_ROWS) squares += squared_modulus(tail[i]);
    scalar total = from_parts(squares, 0);
    sum_down(&total, 0, 1, true, work);
    squares = real_part(total);

    const scalar head = ENTRY(a, step, step);
    const real scale = scale_for_squares(squares + squared_modulus(head));
    if (scale != 1) {
        // The work-group's matrices may differ in taking this branch, so it can have no barrier.
        // Each thread sums the whole column.
        squares = 0;
        KEEP_ROLLED
        for (int row = step + 1; row < a.rows; row++)
            squares += squared_modulus(times_real(ENTRY(a, row, step), scale));
    }
    return reflector_of(head, squares, scale);
}

FUNCTION void factor_qr(Window a, LOCAL Workspace* work) {
    scalar tile[TILE_ROWS * A_TILE_COLS];
    load_tile(tile, A_TILE_COLS, a);

    FOR_STEPS_OF (THREAD_COLS, 0, STEP_CAPACITY, min(a.rows, a.cols),
                  rotate_columns(tile, first_lower_row(lap.index), TILE_ROWS, lap, times)) {
        const int j0 = lap.index, i0 = first_lower_row(j0);
        const bool has_column = THREAD_COL == step - first;
        FOR_TILE (i, i0, TILE_ROWS) {
            if (has_column && row_of(i) < a.rows) ENTRY(a, row_of(i), step) = TILE(i, j0);
        }
        MATRIX_BARRIER();

        scalar v[TILE_ROWS];
        load_tail(v, i0, a, step);
        const Reflector reflector = reflector_for(v, i0, a, step, work);
        if (THREAD_IN_MATRIX == 0) work->taus[step] = reflector.tau;
        FOR_TILE (i, i0, TILE_ROWS) {
            const bool is_head = row_of(i) == step;
            v[i] = is_head ? ONE : divided(v[i], reflector.divisor);
            if (has_column && row_of(i) >= step) TILE(i, j0) = is_head ? reflector.beta : v[i];
        }
        reflect(tile, A_TILE_COLS, i0, j0 + (THREAD_COLS == 1),
                THREAD_COLS > 1 && THREAD_COL <= step - first, lap, v,
                conjugate_if(true, reflector.tau), work);
    }
    MATRIX_BARRIER();
    store_tile(tile, A_TILE_COLS, a);
}
#endif

#if RHS_CAPACITY
// X = Q * X, or Q^H * X.
FUNCTION void multiply_by_q(Window a, bool conjugates, bool is_adjoint, Window x,
                            LOCAL Workspace* work) {
    scalar tile[TILE_ROWS * X_TILE_COLS];
    load_tile(tile, X_TILE_COLS, x);
    const int steps = min(a.rows, a.cols);
    const Lap no_lap = {0, 0, 0};
    KEEP_ROLLED
    for (int n = 0; n < steps; n++) {
        const int step = is_adjoint ? n : steps - 1 - n;
        scalar v[TILE_ROWS];
        load_tail(v, 0, a, step);
        FOR_TILE (i, 0, TILE_ROWS) v[i] = row_of(i) == step ? ONE : conjugate_if(conjugates, v[i]);
        const scalar tau = conjugate_if(conjugates != is_adjoint, work->taus[step]);
        reflect(tile, X_TILE_COLS, 0, 0, false, no_lap, v, tau, work);
    }
    store_tile(tile, X_TILE_COLS, x);
    MATRIX_BARRIER();
}
#endif
