// Moves a work-group's matrices between global memory and their workspaces in local memory.
//
// The threads take elements in the order of memory, whichever that is. So row-major data and
// matrices far smaller than a warp coalesce as well as any.

// A work-group's share of the problem.
typedef struct {
    index_t first_matrix;
    index_t first_rhs;
    int matrices;
    int rhs;
} Share;

// Lets the compiler know whichever extents are exact.
FUNCTION Problem specialised(Problem problem) {
#if !SHARES_SIZES
    if (HAS_EXACT_ROWS) problem.rows = ROW_CAPACITY;
    if (HAS_EXACT_COLS) problem.cols = COL_CAPACITY;
    if (HAS_EXACT_RHS) problem.rhs = RHS_CAPACITY;
#endif
    return problem;
}

FUNCTION Share share_of(Problem problem, index_t group) {
    const index_t across = RHS_CAPACITY ? (problem.rhs - 1) / max(RHS_CAPACITY, 1) + 1 : 1;
    Share share;
    share.first_matrix = group / across * GROUP_MATRICES;
    share.first_rhs = group % across * RHS_CAPACITY;
    share.matrices =
        GROUP_MATRICES == 1 ? 1 : clipped(problem.count - share.first_matrix, GROUP_MATRICES);
    share.rhs = clipped(problem.rhs - share.first_rhs, RHS_CAPACITY);
    return share;
}

// One operand of each of the work-group's matrices, in global and in local memory.
typedef struct {
    GLOBAL element* buffer;
    Strides strides; // from the first element that the work-group moves
    Window staged;   // the first matrix's place in local memory
    int matrices;
    int row_capacity;
    int col_capacity;
    int min_below;           // the smallest row - col that is moved
    bool is_shifted;         // whether columns are permuted, as an inverse's are when stored
    LOCAL const int* shifts; // the first matrix's shifts
} Transfer;

// Local memory holds scalars, so 16 bits are widened on the way.
FUNCTION void load_element(LOCAL scalar* to, GLOBAL const element* from) {
#if IS_HALF
    *to = widen(*from);
#else
    copy_async(to, from, 1, 1);
#endif
}

FUNCTION void await_staging(void) {
    commit_copies();
    AWAIT_COPIES(0);
    FULL_BARRIER();
}

// Chooses how many of `threads` share an extent: at least the `min_threads` that coalesce, and more
// as long as few are left idle.
FUNCTION int threads_along(int extent, int threads, int min_threads) {
    int chosen = 1;
    UNROLL
    for (int more = 2; more <= THREADS; more *= 2) {
        const int covered = (extent + more - 1) / more * more;
        const bool suits = more <= min_threads ? more < 2 * extent : 8 * covered <= 9 * extent;
        if (more <= threads && suits) chosen = more;
    }
    return chosen;
}

// How far from its own place a column is stored, in elements of global memory.
FUNCTION index_t shift_of(Transfer transfer, int matrix, int col) {
    if (!SHIFTS_COLUMNS || !transfer.is_shifted) return 0;
    LOCAL const int* shifts = transfer.shifts + matrix * (WORKSPACE_BYTES / (int)sizeof(int));
    return shifts[min(col, transfer.staged.cols - 1)] * transfer.strides.col;
}

// The inner index runs down a column, or with `by_rows` along a row. The threads are spread first
// over the inner index, then over the outer one, and then over the matrices. Each steps one
// pointer.
FUNCTION void move_in_order(Transfer transfer, bool inwards, bool by_rows) {
    const Window staged = by_rows ? transposed(transfer.staged) : transfer.staged;
    const Strides strides = transfer.strides;
    const index_t inner_stride = by_rows ? strides.col : strides.row;
    const index_t outer_stride = by_rows ? strides.row : strides.col;
    const int inner_extent = by_rows ? transfer.col_capacity : transfer.row_capacity;
    const int outer_extent = by_rows ? transfer.row_capacity : transfer.col_capacity;
    const int inner_threads = threads_along(inner_extent, THREADS, 64 / ELEMENT_BYTES);
    const int outer_threads = threads_along(outer_extent, THREADS / inner_threads, THREADS);
    const int matrix_step = THREADS / inner_threads / outer_threads;
    const int first_inner = THREAD_DIGIT(1, inner_threads),
              first_outer = THREAD_DIGIT(inner_threads, outer_threads);
    // PoCL can abort on these loops after a loop of barriers, if every thread is sure to enter
    // them.
    if (!IS_UNROLLED && (first_inner >= staged.rows || first_outer >= staged.cols)) return;

    KEEP_ROLLED
    for (int matrix = THREAD_DIGIT(inner_threads * outer_threads, matrix_step);
         matrix < transfer.matrices; matrix += matrix_step) {
        GLOBAL element* outer_start = transfer.buffer + matrix_start(strides, matrix) +
                                      first_outer * outer_stride + first_inner * inner_stride;
        LOCAL scalar* own = &ENTRY(staged, first_inner, first_outer) + matrix * WORKSPACE_PITCH;
        UNROLL_A_LITTLE
        for (int i = 0; i * outer_threads < staged.cols; i++) {
            const int outer = first_outer + i * outer_threads;
            GLOBAL element* stored = outer_start;
            UNROLL_ON_GPU
            for (int step = 0; step < inner_extent; step += inner_threads) {
                const int inner = first_inner + step,
                          below = by_rows ? outer - inner : inner - outer;
                const bool exists =
                    (inner < staged.rows) & (outer < staged.cols) & (below >= transfer.min_below);
                LOCAL scalar* copy = own + step * staged.down + i * outer_threads * staged.across;
                PIN(stored);
                if (exists && inwards) load_element(copy, stored);
                const index_t shift = shift_of(transfer, matrix, by_rows ? inner : outer);
                if (exists && !inwards) stored[shift] = narrow(*copy);
                stored += inner_threads * inner_stride;
            }
            outer_start += outer_threads * outer_stride;
        }
    }
}

FUNCTION void move(Transfer transfer, bool inwards) {
    const bool by_rows =
        transfer.col_capacity > 1 && nth_position(1, 2, 2, transfer.strides).col == 1;
    // Each order gets its own code, unless one piece can serve both at little cost.
    const bool is_shared =
        !IS_UNROLLED || (IS_COMPACT && transfer.row_capacity == transfer.col_capacity);
    if (!is_shared && by_rows)
        move_in_order(transfer, inwards, true);
    else
        move_in_order(transfer, inwards, is_shared && by_rows);
}

FUNCTION void stage_in(Transfer transfer) { move(transfer, true); }
FUNCTION void stage_out(Transfer transfer) { move(transfer, false); }

FUNCTION Transfer transfer_of_a(Problem problem, Share share, GLOBAL element* a, Strides strides,
                                LOCAL Workspace* first) {
    strides.offset += share.first_matrix * strides.batch;
    const Transfer transfer = {a,
                               strides,
                               window_on(first->a, A_PITCH, problem.rows, problem.cols),
                               share.matrices,
                               ROW_CAPACITY,
                               COL_CAPACITY,
                               IS_TRIANGULAR ? problem.has_unit_diagonal : MIN_INT};
    return transfer;
}

#if RHS_CAPACITY
FUNCTION Transfer transfer_of_x(int rows, Share share, GLOBAL element* x, Strides strides,
                                LOCAL Workspace* first) {
    strides.offset += share.first_matrix * strides.batch + at(strides, 0, share.first_rhs);
    const Transfer transfer = {x,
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
    transfer.staged.origin += OWN_MATRIX * WORKSPACE_PITCH;
    return transfer.staged;
}
