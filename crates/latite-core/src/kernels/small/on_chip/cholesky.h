// Cholesky of the lower triangle.
//
// The steps find L * D^(1/2), which needs no square root on their critical path. Each puts its
// column in the workspace, where it stays, so what becomes of it in the tiles does not matter. The
// roots are then taken all at once.

// The first of a tile's rows that can lie on or below the diagonal, in its column j.
FUNCTION int first_lower_row(int j) { return j * LANE_COLS / LANE_ROWS; }

FUNCTION void take_roots(Window a, LOCAL Workspace* work) {
    for (int col = LANE; col < a.cols; col += TEAM) {
        // A pivot that fails is left as it is, as LAPACK leaves it.
        const real pivot = real_part(CELL(a, col, col)), root = pivot > 0 ? sqrt(pivot) : pivot;
        CELL(a, col, col) = from_parts(root, 0);
        work->divisors[col].scale = reciprocal_of(root);
    }
    TEAM_BARRIER();
    FOR_TILE (j, 0, A_TILE_COLS) {
        const int col = col_of(j);
        const real inverse_root = work->divisors[min(col, a.cols - 1)].scale;
        scalar column[TILE_ROWS];
        FOR_TILE (i, first_lower_row(j), TILE_ROWS) {
            if (row_of(i) > col && row_of(i) < a.rows) column[i] = CELL(a, row_of(i), col);
        }
        FOR_TILE (i, first_lower_row(j), TILE_ROWS) {
            if (row_of(i) > col && row_of(i) < a.rows)
                CELL(a, row_of(i), col) = times_real(column[i], inverse_root);
        }
    }
}

FUNCTION void factor_cholesky(Window a, LOCAL Workspace* work) {
    scalar tile[TILE_ROWS * A_TILE_COLS];
    load_tile(tile, A_TILE_COLS, a);

    FOR_EACH_STEP (LANE_COLS, a.cols) {
        const int j0 = first / LANE_COLS, i0 = first_lower_row(j0);
        FOR_TILE (i, i0, TILE_ROWS) {
            if (col_of(j0) == step && row_of(i) < a.rows) CELL(a, row_of(i), step) = TILE(i, j0);
        }
        TEAM_BARRIER();

        const real pivot = real_part(CELL(a, step, step));
        const real scale = scale_of_divisor(fabs(pivot)), reciprocal = reciprocal_of(pivot * scale);
        scalar factors[TILE_ROWS];
        FOR_TILE (i, i0, TILE_ROWS) {
            const scalar value = LANE_COLS > 1 ? in_column(a, row_of(i), step) : TILE(i, j0);
            const scalar quotient = times_real(times_real(value, scale), reciprocal);
            factors[i] = from_parts(made_whole(real_part(quotient)), imaginary_part(quotient));
        }
        FOR_TILE (j, j0 + (LANE_COLS == 1), A_TILE_COLS) {
            const scalar in_row = conjugate_if(true, in_column(a, col_of(j), step));
            FOR_TILE (i, first_lower_row(j), TILE_ROWS)
                TILE(i, j) = multiply_subtract(factors[i], in_row, TILE(i, j));
        }
    }
    TEAM_BARRIER();
    take_roots(a, work);
}

FUNCTION void clear_above_diagonal(Window a) {
    for (int col = LANE; col < a.cols; col += TEAM) {
        KEEP_ROLLED
        for (int row = 0; row < col; row++) CELL(a, row, col) = ZERO;
    }
}
