// Cholesky of the lower triangle: LAPACK's potf2.
//
// The steps find L * D^(1/2), which needs no square root on their critical path. Each puts its
// final column in the workspace, so later steps may spoil the copy in the tiles. The
// roots are then taken all at once.

FUNCTION void take_roots(Window a, LOCAL Workspace* work) {
    for (int col = THREAD_IN_MATRIX; col < a.cols; col += MATRIX_THREADS) {
        // A pivot that fails is left as it is, as LAPACK leaves it.
        const real pivot = real_part(ENTRY(a, col, col)), root = pivot > 0 ? sqrt(pivot) : pivot;
        ENTRY(a, col, col) = from_parts(root, 0);
        work->divisors[col].scale = reciprocal_of(root);
    }
    MATRIX_BARRIER();
    FOR_TILE (j, 0, A_TILE_COLS) {
        const int col = col_of(j);
        const real inverse_root = work->divisors[min(col, a.cols - 1)].scale;
        scalar column[TILE_ROWS];
        FOR_TILE (i, first_lower_row(j), TILE_ROWS) {
            if (row_of(i) > col && row_of(i) < a.rows) column[i] = ENTRY(a, row_of(i), col);
        }
        FOR_TILE (i, first_lower_row(j), TILE_ROWS) {
            if (row_of(i) > col && row_of(i) < a.rows)
                ENTRY(a, row_of(i), col) = times_real(column[i], inverse_root);
        }
    }
}

FUNCTION void factor_cholesky(Window a, LOCAL Workspace* work) {
    scalar tile[TILE_ROWS * A_TILE_COLS];
    load_tile(tile, A_TILE_COLS, a);

    FOR_STEPS_OF (THREAD_COLS, 0, STEP_CAPACITY, a.cols,
                  rotate_columns(tile, first_lower_row(lap.index), TILE_ROWS, lap, times)) {
        const int j0 = lap.index, i0 = first_lower_row(j0);
        const bool has_column = THREAD_COL == step - first;
        FOR_TILE (i, i0, TILE_ROWS) {
            if (has_column && row_of(i) < a.rows) ENTRY(a, row_of(i), step) = TILE(i, j0);
        }
        MATRIX_BARRIER();

        const real pivot = real_part(ENTRY(a, step, step));
        const real scale = scale_of_divisor(fabs(pivot)), reciprocal = reciprocal_of(pivot * scale);
        scalar factors[TILE_ROWS];
        FOR_TILE (i, i0, TILE_ROWS) {
            const scalar value = THREAD_COLS > 1 ? in_column(a, row_of(i), step) : TILE(i, j0);
            const scalar quotient = times_real(times_real(value, scale), reciprocal);
            factors[i] =
                from_parts(round_up_to_power_of_two(real_part(quotient)), imaginary_part(quotient));
        }
        FOR_TILE (j, j0 + (THREAD_COLS == 1), A_TILE_COLS) {
            const scalar in_row = conjugate_if(true, in_column(a, col_of(unrotated(lap, j)), step));
            FOR_TILE (i, is_in(lap, j) ? i0 : first_lower_row(j), TILE_ROWS)
                TILE(i, j) = multiply_subtract(factors[i], in_row, TILE(i, j));
        }
    }
    MATRIX_BARRIER();
    take_roots(a, work);
}

FUNCTION void clear_above_diagonal(Window a) {
    for (int col = THREAD_IN_MATRIX; col < a.cols; col += MATRIX_THREADS) {
        KEEP_ROLLED
        for (int row = 0; row < col; row++) ENTRY(a, row, col) = ZERO;
    }
}
