// P * A = L * U for a matrix that is not wide: LAPACK's getrf, left-looking, with a work-group for
// each matrix.
//
// A panel is loaded, takes the updates of all earlier ones from global memory, is factored, and is
// stored. Its interchanges move nothing but the entries of a table of homes. Each panel of L is
// stored in the order of its own time, and a last pass puts it in the final one.
//
// Within a panel the columns go INNER at a time, and a thread holds its rows of those in registers.
//
// Defines: those of panel.h, and THREAD_ROWS, the rows of a thread.

#define INNER 8
#define CANDIDATES (THREADS / WARP)
// A few candidates are compared sooner by each thread than by the lanes together.
#define SEARCH_LANES (CANDIDATES > 2 ? WARP : 1)

typedef struct {
    magnitude_t magnitude;
    int position;
} Rank;

// The best pivot that one warp has found in a column, with its row.
typedef struct ALIGNED_TO(16) {
    scalar row[INNER];
    Divisor divisor ALIGNED_TO(16);
    Rank rank;
} Candidate;

typedef struct {
    Step step;
    // One step's candidates are still read while the next step's are written.
    Candidate candidates[2][CANDIDATES];
    int pivots[WIDTH];
    int failure;
} Workspace;

// A rank under that of any row. Each lane has its own, so that they do not tie.
FUNCTION Rank no_rank(void) {
    const Rank rank = {(-1 - THREAD % WARP) * ((magnitude_t)1 << LOW_BITS), 0};
    return rank;
}

// Of equal magnitudes LAPACK takes the first.
FUNCTION bool outranks(Rank one, Rank other) {
    return (one.magnitude > other.magnitude) |
           ((one.magnitude == other.magnitude) & (one.position < other.position));
}

RARE_FUNCTION bool wins_tie(bool is_best, Rank rank) {
    const int low = (int)rank.magnitude ^ MIN_INT;
    if (IS_DOUBLE) is_best &= low == largest_among(WARP, is_best ? low : MIN_INT);
    return is_best & (-rank.position == largest_among(WARP, is_best ? -rank.position : MIN_INT));
}

FUNCTION bool is_best_in_warp(Rank rank) {
    const int high = (int)(rank.magnitude >> LOW_BITS);
    const bool is_best = high == largest_among(WARP, high);
    // The leading 32 bits seldom tie.
    return count_in_warp(is_best) > 1 ? wins_tie(is_best, rank) : is_best;
}

// A zero pivot leaves its column as it is.
RARE_FUNCTION Divisor divisor_of_extreme(scalar pivot) {
    return divisor_of(is_zero(pivot) ? ONE : pivot);
}

// A thread's rows of the columns in hand. A row that does not exist has the position -1.
typedef struct {
    scalar values[THREAD_ROWS][INNER];
    int positions[THREAD_ROWS];
} Rows;

// Publishes the warp's best pivot for the column `col` of those in hand, on the row `diagonal`.
FUNCTION void publish_candidate(const Rows* own, int col, int diagonal, LOCAL Candidate* slot) {
    Rank best = no_rank();
    scalar value = ONE;
    int chosen = 0;
    UNROLL_ON_GPU
    for (int i = 0; i < THREAD_ROWS; i++) {
        const Rank rank = {magnitude_bits(own->values[i][col]), own->positions[i]};
        if (rank.position >= diagonal && (i == 0 || outranks(rank, best)))
            best = rank, value = own->values[i][col], chosen = i;
    }
    // Each lane inverts its own best value, which overlaps the latency of the argmax.
    const Divisor divisor = divisor_of_moderate(value);
    if (!is_best_in_warp(best)) return;
    slot->rank = best;
    slot->divisor = is_moderate(value) ? divisor : divisor_of_extreme(value);
    UNROLL_ON_GPU
    for (int n = 0; n < THREAD_ROWS * INNER; n++) {
        if (n / INNER == chosen && n % INNER >= col)
            slot->row[n % INNER] = own->values[n / INNER][n % INNER];
    }
}

FUNCTION LOCAL const Candidate* best_of(LOCAL const Candidate* candidates) {
    Rank best = no_rank();
    int chosen = 0;
    for (int n = THREAD % SEARCH_LANES; n < CANDIDATES; n += SEARCH_LANES) {
        if (n < SEARCH_LANES || outranks(candidates[n].rank, best))
            best = candidates[n].rank, chosen = n;
    }
    if (SEARCH_LANES == 1) return candidates + chosen;
    // Warps that have no row left would tie.
    if (best.magnitude < 0) best = no_rank();
    return candidates + largest_among(WARP, is_best_in_warp(best) ? chosen : 0);
}

FUNCTION void eliminate(Rows* own, int col, int diagonal, LOCAL const Candidate* pivot) {
    const int position = pivot->rank.position;
    UNROLL_ON_GPU
    for (int i = 0; i < THREAD_ROWS; i++) {
        const int swapped = own->positions[i] == diagonal ? position : own->positions[i];
        own->positions[i] = own->positions[i] == position ? diagonal : swapped;
        if (own->positions[i] <= diagonal) continue;
        scalar* const row = own->values[i];
        row[col] = multiplier(row[col], pivot->row[col], pivot->divisor);
        UNROLL_ON_GPU
        for (int j = col + 1; j < INNER; j++)
            row[j] = multiply_subtract(row[col], pivot->row[j], row[j]);
    }
}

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
        UNROLL_ON_GPU
        for (int j = 0; j < INNER; j++) own.values[i][j] = IN(panel, homes[i], left + j);
    }
    UNROLL_ON_GPU
    for (int col = 0; col < INNER; col++) {
        if (col >= steps) break;
        LOCAL Candidate* const candidates = work->candidates[col % 2];
        publish_candidate(&own, col, top + col, candidates + THREAD / WARP);
        LOCAL_BARRIER();
        LOCAL const Candidate* const pivot = best_of(candidates);
        if (THREAD == 0) work->pivots[left + col] = pivot->rank.position;
        eliminate(&own, col, top + col, pivot);
    }
    UNROLL_ON_GPU
    for (int i = 0; i < THREAD_ROWS; i++) {
        const int position = own.positions[i];
        if (position < 0) continue;
        table[position] = homes[i];
        UNROLL_ON_GPU
        for (int j = 0; j < INNER; j++) {
            IN(panel, homes[i], left + j) = own.values[i][j];
            if (position < top + INNER) IN(work->step.square, j, position - top) = own.values[i][j];
        }
    }
    LOCAL_BARRIER();
}

FUNCTION void factor_panel(LOCAL scalar* panel, LOCAL short* table, int first, int rows, int width,
                           LOCAL Workspace* work) {
    KEEP_ROLLED
    for (int left = 0; left < width; left += INNER) {
        const int top = first + left;
        factor_columns(panel, table, top, rows, left, width - left, work);
        if (THREAD >= left + INNER && THREAD < (left + INNER < width ? WIDTH : 0))
            substitute(panel, listed(table), top, rows, THREAD, INNER, false, &work->step);
        LOCAL_BARRIER();
        update_from_panel(panel, listed(table), top + INNER, rows, left, INNER, work->step.solved,
                          columns_from(left + INNER, width));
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
    const Triangle triangle = {matrix_of(to, to_strides, GROUP, rows), true, false};
    pivots += GROUP * problem.ipiv_or_tau_stride + problem.origin;
    if (THREAD == 0) work->failure = NO_FAILURE;

    KEEP_ROLLED
    for (int first = 0; first < cols; first += WIDTH) {
        const int width = min(WIDTH, cols - first);
        LOCAL short* const table = tables + first / WIDTH * rows;
        const Part part = part_from(0, width, WHOLE_ROWS);
        load_panel(panel, spaced(0, 1), corner_of(source, 0, first, rows), part);
        for (int row = THREAD; row < rows; row += THREADS)
            table[row] = first ? table[row - rows] : row;
        solve_forward(panel, listed(tables), width, triangle, 0, first, &work->step);
        factor_panel(panel, table, first, rows, width, work);
        if (THREAD < width) {
            pivots[first + THREAD] = problem.origin + work->pivots[THREAD];
            judge_pivot(&work->failure, first + THREAD, IN(panel, table[first + THREAD], THREAD));
        }
        store_panel(panel, listed(table), corner_of(triangle.l, 0, first, rows), part);
        FULL_BARRIER();
    }
    if (THREAD == 0) report_status(statuses + GROUP, problem.origin, work->failure);

    // The later panels are the likelier to be still in the cache.
    const int last = (cols - 1) / WIDTH;
    KEEP_ROLLED
    for (int index = last - 1; index >= 0; index--) {
        const Matrix l = corner_of(triangle.l, 0, index * WIDTH, rows);
        const Part below = part_from((index + 1) * WIDTH, WIDTH, WHOLE_ROWS);
        load_panel(panel, listed(tables + index * rows), l, below);
        await_loads();
        store_panel(panel, listed(tables + last * rows), l, below);
        LOCAL_BARRIER();
    }
}
