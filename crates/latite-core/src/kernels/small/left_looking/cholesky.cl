// A = L * L^H: LAPACK's potrf, left-looking, with a work-group for each matrix.
//
// A panel is loaded, takes the update of all earlier ones from global memory, is factored, and is
// stored. Above its diagonal it holds L^T, which is the right factor of each update. Within a panel
// the columns go INNER at a time: one thread factors their square, and each solves for a row.
//
// Defines: those of panel.h.

// Leaves L in the square of the columns from `left`, but with the pivots on its diagonal. A hasty
// attempt gives up at a subnormal pivot, and says whether it ended. The two ways round differently,
// so only the `steps` columns that exist may decide.
FUNCTION bool factor_in_place(LOCAL scalar* corner, LOCAL real* inverse_roots, int steps,
                              bool is_hasty) {
    Square square;
    UNROLL_ON_GPU
    for (int n = 0; n < INNER * INNER; n++) {
        if (n / INNER >= n % INNER)
            square.values[n % INNER][n / INNER] = IN(corner, n / INNER, n % INNER);
    }
    factor_square(&square, is_hasty);
    bool gives_up = false;
    UNROLL_ON_GPU
    for (int n = 0; n < INNER; n++)
        gives_up |= (n < steps) &
                    (fabs(real_part(square.values[n][n])) < BY_PRECISION(0x1p-126f, 0x1p-1022));
    if (is_hasty && gives_up) return false;
    UNROLL_ON_GPU
    for (int n = 0; n < INNER * INNER; n++) {
        if (n / INNER >= n % INNER)
            IN(corner, n / INNER, n % INNER) = square.values[n % INNER][n / INNER];
        if (n < INNER) inverse_roots[n] = square.inverse_roots[n];
    }
    return true;
}

RARE_FUNCTION void factor_carefully(LOCAL scalar* corner, LOCAL real* inverse_roots) {
    factor_in_place(corner, inverse_roots, INNER, false);
}

// Solves for one row of those columns. Unless `mirror` is negative, the row is also that column of
// L^T.
FUNCTION void solve_row(LOCAL scalar* stored, LOCAL scalar* corner, LOCAL const real* inverse_roots,
                        int mirror) {
    scalar row[INNER];
    UNROLL_ON_GPU
    for (int col = 0; col < INNER; col++) {
        row[col] = stored[col];
        UNROLL_ON_GPU
        for (int k = 0; k < col; k++)
            row[col] = multiply_subtract(row[k], conjugate_if(true, IN(corner, col, k)), row[col]);
        row[col] = times_real(row[col], inverse_roots[col]);
    }
    UNROLL_ON_GPU
    for (int col = 0; col < INNER; col++) stored[col] = row[col];
    UNROLL_ON_GPU
    for (int col = 0; col < INNER && mirror >= 0; col++) IN(corner, col, mirror) = row[col];
}

FUNCTION void factor_panel(LOCAL scalar* panel, int first, int rows, int width,
                           LOCAL real* inverse_roots) {
    KEEP_ROLLED
    for (int left = 0; left < width; left += INNER) {
        const int top = first + left;
        LOCAL scalar* const corner = &IN(panel, top, left);
        if (THREAD == 0 && !factor_in_place(corner, inverse_roots, width - left, true))
            factor_carefully(corner, inverse_roots);
        LOCAL_BARRIER();
        KEEP_ROLLED
        for (int row = top + INNER + THREAD; row < rows; row += THREADS)
            solve_row(&IN(panel, row, left), corner, inverse_roots,
                      row < first + WIDTH ? row - top : -1);
        LOCAL_BARRIER();
        const Region rest = {top + INNER, rows, left + INNER, width};
        update_from_local(panel, spaced(0, 1), rest, left, INNER, &IN(panel, top, 0));
        LOCAL_BARRIER();
    }
}

KERNEL factor_cholesky_left_looking(index_t first_group, Problem problem, GLOBAL scalar* from,
                                    Strides from_strides, GLOBAL scalar* to, Strides to_strides,
                                    GLOBAL int* statuses) {
    DYNAMIC_LOCAL_ARRAY(scalar, declared, PANEL_ELEMENTS);
    LOCAL_ARRAY(real, inverse_roots, INNER);
    LOCAL_ARRAY(int, failure, 1);
    const int rows = problem.rows;
    LOCAL scalar* const panel = (LOCAL scalar*)pinned_local(declared);
    const Matrix source = matrix_of(from, from_strides, GROUP, rows);
    const Matrix l = matrix_of(to, to_strides, GROUP, rows);
    if (THREAD == 0) *failure = NO_FAILURE;

    KEEP_ROLLED
    for (int first = 0; first < problem.cols; first += WIDTH) {
        const int width = min(WIDTH, problem.cols - first);
        const Part lower = part_from(first, width, first);
        load_block(panel, WIDTH, spaced(0, 1), corner_of(source, 0, first, rows), lower);
        load_block(panel, WIDTH, spaced(0, 1), transposed(corner_of(l, first, 0, width), first),
                   part_from(0, width, WHOLE_ROWS));
        Fragments fragments;
        fetch(&fragments, l, first ? first : rows, 0);
        await_loads();
        update_from_global(panel, spaced(0, 1), l, false, first, 0, first, panel, &fragments, rows);
        LOCAL_BARRIER();
        factor_panel(panel, first, rows, width, inverse_roots);

        // A pivot that fails is left as it is, as LAPACK leaves it.
        if (THREAD < width) {
            const real pivot = real_part(IN(panel, first + THREAD, THREAD));
            IN(panel, first + THREAD, THREAD) = from_parts(pivot > 0 ? sqrt(pivot) : pivot, 0);
            judge_pivot(failure, first + THREAD, from_parts(pivot, 0));
        }
        KEEP_ROLLED
        for (int n = THREAD; n < (problem.clears_above ? (first + width) * WIDTH : 0);
             n += THREADS) {
            if (n / WIDTH < first + n % WIDTH) IN(panel, n / WIDTH, n % WIDTH) = ZERO;
        }
        LOCAL_BARRIER();
        store_panel(panel, spaced(0, 1), corner_of(l, 0, first, rows),
                    problem.clears_above ? part_from(0, width, WHOLE_ROWS) : lower);
        FULL_BARRIER();
    }
    if (THREAD == 0) report_status(statuses + GROUP, problem.origin, *failure);
}
