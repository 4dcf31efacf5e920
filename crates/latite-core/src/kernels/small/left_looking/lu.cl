// P * A = L * U for a matrix that is not wide: LAPACK's getrf, left-looking, with a work-group for
// each matrix.
//
// A panel is loaded, takes the updates of all earlier ones from global memory, is factored, and is
// stored. Its interchanges move nothing but the entries of a table of homes. Each panel of L is
// stored in the order of its own time, and a last pass puts it in the final one.
//
// Within a panel the columns go INNER at a time, and a thread holds its rows of those in registers.
//
// Defines: those of panel.h and pivoting.h.

typedef struct {
    Step step;
    Ballot ballots[2];
    int pivots[WIDTH];
    int failure;
} Workspace;

// Factors `steps` columns of the panel from `left`, whose diagonal starts in the row `top`.
FUNCTION void factor_columns(LOCAL scalar* panel, LOCAL short* table, int top, int rows, int left,
                             int steps, LOCAL Workspace* work) {
    Rows own;
    int homes[THREAD_ROWS];
    UNROLL_ON_GPU
    for (int i = 0; i < THREAD_ROWS; i++) {
        const int row = top + i * THREADS + THREAD;
        own.positions[i] = row < rows ? row : -1;
        homes[i] = table[min(row, rows - 1)];
        LOCAL const scalar* const stored = &IN(panel, homes[i], left);
        UNROLL_ON_GPU
        for (int j = 0; j < INNER; j++) own.values[i][j] = stored[j];
    }
    factor_rows(&own, THREAD_ROWS, top, rows, steps, work->ballots, work->pivots + left);
    UNROLL_ON_GPU
    for (int i = 0; i < THREAD_ROWS; i++) {
        if (own.positions[i] < 0) continue;
        LOCAL scalar* const stored = &IN(panel, homes[i], left);
        UNROLL_ON_GPU
        for (int j = 0; j < INNER; j++) stored[j] = own.values[i][j];
        table[own.positions[i]] = homes[i];
    }
    LOCAL_BARRIER();
}

// Solves for the pivots' rows of the INNER columns from `left`, in the thread's later column.
FUNCTION void solve_pivot_rows(LOCAL scalar* panel, LOCAL const short* homes, int left,
                               LOCAL scalar* solved) {
    LOCAL scalar* rows[INNER];
    scalar unknowns[INNER];
    UNROLL_ON_GPU
    for (int i = 0; i < INNER; i++) {
        rows[i] = &IN(panel, homes[i], 0);
        unknowns[i] = rows[i][THREAD];
        UNROLL_ON_GPU
        for (int k = 0; k < i; k++)
            unknowns[i] = multiply_subtract(rows[i][left + k], unknowns[k], unknowns[i]);
    }
    UNROLL_ON_GPU
    for (int i = 0; i < INNER; i++)
        rows[i][THREAD] = unknowns[i], IN(solved, i, THREAD) = negate(unknowns[i]);
}

FUNCTION void factor_panel(LOCAL scalar* panel, LOCAL short* table, int first, int rows, int width,
                           LOCAL Workspace* work) {
    KEEP_ROLLED
    for (int left = 0; left < width; left += INNER) {
        const int top = first + left;
        const Region rest = {top + INNER, rows, left + INNER, width};
        factor_columns(panel, table, top, rows, left, width - left, work);
        if (THREAD >= rest.left && THREAD < width)
            solve_pivot_rows(panel, table + top, left, work->step.solved);
        LOCAL_BARRIER();
        update_from_local(panel, listed(table), rest, left, INNER, work->step.solved);
        LOCAL_BARRIER();
    }
}

KERNEL factor_lu_left_looking(index_t first_group, Problem problem, GLOBAL scalar* from,
                              Strides from_strides, GLOBAL scalar* to, Strides to_strides,
                              GLOBAL int* pivots, GLOBAL int* statuses) {
    DYNAMIC_LOCAL_ARRAY(scalar, declared, PANEL_ELEMENTS);
    LOCAL_ARRAY(Workspace, work, 1);
    const int rows = problem.rows, cols = problem.cols;
    LOCAL scalar* const panel = (LOCAL scalar*)pinned_local(declared);
    LOCAL short* const tables = (LOCAL short*)&IN(panel, rows, 0);
    const Matrix source = matrix_of(from, from_strides, GROUP, rows);
    const Matrix a = matrix_of(to, to_strides, GROUP, rows);
    pivots += GROUP * problem.ipiv_or_tau_stride + problem.origin;
    if (THREAD == 0) work->failure = NO_FAILURE;

    KEEP_ROLLED
    for (int first = 0; first < cols; first += WIDTH) {
        const int width = min(WIDTH, cols - first);
        LOCAL short* const table = tables + first / WIDTH * rows;
        const Part part = part_from(0, width, WHOLE_ROWS);
        load_block(panel, WIDTH, spaced(0, 1), corner_of(source, 0, first, rows), part);
        for (int row = THREAD; row < rows; row += THREADS)
            table[row] = first ? table[row - rows] : row;
        solve_forward(panel, listed(tables), a, false, 0, 0, first, &work->step);
        factor_panel(panel, table, first, rows, width, work);
        if (THREAD < width) {
            pivots[first + THREAD] = problem.origin + work->pivots[THREAD];
            judge_pivot(&work->failure, first + THREAD, IN(panel, table[first + THREAD], THREAD));
        }
        store_panel(panel, listed(table), corner_of(a, 0, first, rows), part);
        FULL_BARRIER();
    }
    if (THREAD == 0) report_status(statuses + GROUP, problem.origin, work->failure);

    // The later panels are the likelier to be still in the cache.
    const int last = (cols - 1) / WIDTH;
    KEEP_ROLLED
    for (int index = last - 1; index >= 0; index--) {
        const Matrix l = corner_of(a, 0, index * WIDTH, rows);
        const Part below = part_from((index + 1) * WIDTH, WIDTH, WHOLE_ROWS);
        load_block(panel, WIDTH, listed(tables + index * rows), l, below);
        await_loads();
        store_panel(panel, listed(tables + last * rows), l, below);
        LOCAL_BARRIER();
    }
}
