// Moves a work-group's matrices between global memory and its teams' workspaces.
//
// The threads take cells in the order of memory, whichever that is. So row-major data and matrices
// far smaller than a warp coalesce as well as any.

typedef struct {
    index_t count;
    index_t rhs;         // the columns of X, which work-groups take RHS_CAPACITY at a time
    index_t step_stride; // from one matrix's pivots or taus to the next one's
    int rows;            // of A
    int cols;
    int origin; // A's first row and column in the matrix that it is a block of
    int has_unit_diagonal;
    int is_adjoint; // see `Job::is_adjoint`
    int conjugates_a;
    int conjugates_x;
    int writes_below; // of a product, whose diagonal is always written
    int writes_above;
    int has_real_diagonal;
    int leaves_a; // whether a solve drops the factors that it has computed
    int clears_above;
} Problem;

// A work-group's share of the problem.
typedef struct {
    index_t first_matrix;
    index_t first_rhs;
    int matrices;
    int rhs;
} Share;

// Lets the compiler know whichever extents are exact.
FUNCTION Problem specialised(Problem problem) {
    if (HAS_EXACT_ROWS) problem.rows = ROW_CAPACITY;
    if (HAS_EXACT_COLS) problem.cols = COL_CAPACITY;
    if (HAS_EXACT_RHS) problem.rhs = RHS_CAPACITY;
    return problem;
}

FUNCTION Share share_of(Problem problem, index_t group) {
    const index_t across = RHS_CAPACITY ? (problem.rhs - 1) / max(RHS_CAPACITY, 1) + 1 : 1;
    Share share;
    share.first_matrix = group / across * TEAMS;
    share.first_rhs = group % across * RHS_CAPACITY;
    share.matrices = TEAMS == 1 ? 1 : clipped(problem.count - share.first_matrix, TEAMS);
    share.rhs = clipped(problem.rhs - share.first_rhs, RHS_CAPACITY);
    return share;
}

// One operand of each of the group's matrices, on both sides.
typedef struct {
    GLOBAL scalar* start;
    Strides strides;
    Window staged; // that of the first team
    int matrices;
    int row_capacity;
    int col_capacity;
    int least_below;         // the least row - col that is moved
    bool is_shifted;         // as an inverse is on its way out
    LOCAL const int* shifts; // the first team's
} Transfer;

FUNCTION void await_staging(void) {
    commit_copies();
    AWAIT_COPIES(0);
    FULL_BARRIER();
}

// How many of `threads` stand side by side along an extent: enough to coalesce, and then as many as
// leave few idle.
FUNCTION int threads_along(int extent, int threads, int fewest) {
    int chosen = 1;
    UNROLL
    for (int more = 2; more <= THREADS; more *= 2) {
        const int covered = (extent + more - 1) / more * more;
        const bool suits = more <= fewest ? more < 2 * extent : 8 * covered <= 9 * extent;
        if (more <= threads && suits) chosen = more;
    }
    return chosen;
}

// In elements of global memory.
FUNCTION index_t shift_of(Transfer transfer, int matrix, int col) {
    if (!SHIFTS_COLUMNS || !transfer.is_shifted) return 0;
    LOCAL const int* shifts = transfer.shifts + matrix * (WORKSPACE_BYTES / (int)sizeof(int));
    return shifts[min(col, transfer.staged.cols - 1)] * transfer.strides.col;
}

// A line is a column, or `by_rows` a row. The threads stand along a line, across the lines, and
// then across the matrices, and each steps one pointer.
FUNCTION void move_in_order(Transfer transfer, bool inwards, bool by_rows) {
    const Window staged = by_rows ? transposed(transfer.staged) : transfer.staged;
    const Strides strides = transfer.strides;
    const index_t cell_stride = by_rows ? strides.col : strides.row;
    const index_t line_stride = by_rows ? strides.row : strides.col;
    const int length = by_rows ? transfer.col_capacity : transfer.row_capacity;
    const int lines = by_rows ? transfer.row_capacity : transfer.col_capacity;
    const int along = threads_along(length, THREADS, 64 / SCALAR_BYTES);
    const int across = threads_along(lines, THREADS / along, THREADS);
    const int abreast = THREADS / along / across;
    const int first_cell = THREAD_DIGIT(1, along), first_line = THREAD_DIGIT(along, across);
    // PoCL can abort on these loops after a loop of barriers, if every thread is sure to enter
    // them.
    if (!IS_UNROLLED && (first_cell >= staged.rows || first_line >= staged.cols)) return;

    KEEP_ROLLED
    for (int matrix = THREAD_DIGIT(along * across, abreast); matrix < transfer.matrices;
         matrix += abreast) {
        GLOBAL scalar* line_start = transfer.start + matrix * strides.batch +
                                    first_line * line_stride + first_cell * cell_stride;
        LOCAL scalar* own = &CELL(staged, first_cell, first_line) + matrix * TEAM_PITCH;
        UNROLL_A_LITTLE
        for (int turn = 0; turn * across < staged.cols; turn++) {
            const int line = first_line + turn * across;
            GLOBAL scalar* stored = line_start;
            UNROLL_ON_GPU
            for (int step = 0; step < length; step += along) {
                const int cell = first_cell + step, below = by_rows ? line - cell : cell - line;
                const bool exists =
                    (cell < staged.rows) & (line < staged.cols) & (below >= transfer.least_below);
                LOCAL scalar* copy = own + step * staged.down + turn * across * staged.across;
                PIN(stored);
                if (exists && inwards) copy_async(copy, stored, 1, 1);
                const index_t shift = shift_of(transfer, matrix, by_rows ? cell : line);
                if (exists && !inwards) stored[shift] = *copy;
                stored += along * cell_stride;
            }
            line_start += across * line_stride;
        }
    }
}

FUNCTION void move(Transfer transfer, bool inwards) {
    const bool by_rows = transfer.col_capacity > 1 && nth_cell(1, 2, 2, transfer.strides).col == 1;
    if (IS_UNROLLED && by_rows)
        move_in_order(transfer, inwards, true);
    else
        move_in_order(transfer, inwards, !IS_UNROLLED && by_rows);
}

FUNCTION void stage_in(Transfer transfer) { move(transfer, true); }
FUNCTION void stage_out(Transfer transfer) { move(transfer, false); }

FUNCTION Transfer transfer_of_a(Problem problem, Share share, GLOBAL scalar* a, Strides strides,
                                LOCAL Workspace* first) {
    const Transfer transfer = {a + matrix_start(strides, share.first_matrix),
                               strides,
                               window_on(first->a, A_PITCH, problem.rows, problem.cols),
                               share.matrices,
                               ROW_CAPACITY,
                               COL_CAPACITY,
                               IS_TRIANGULAR ? problem.has_unit_diagonal : MIN_INT};
    return transfer;
}

#if RHS_CAPACITY
FUNCTION Transfer transfer_of_x(int rows, Share share, GLOBAL scalar* x, Strides strides,
                                LOCAL Workspace* first) {
    const Transfer transfer = {x + matrix_start(strides, share.first_matrix) +
                                   at(strides, 0, share.first_rhs),
                               strides,
                               window_on(first->x, X_PITCH, rows, share.rhs),
                               share.matrices,
                               X_ROW_CAPACITY,
                               RHS_CAPACITY,
                               MIN_INT};
    return transfer;
}
#endif

FUNCTION Window own_window(Transfer transfer) {
    transfer.staged.origin += OWN_TEAM * TEAM_PITCH;
    return transfer.staged;
}
