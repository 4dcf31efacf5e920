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

// Unrolled, complex steps would take the compiler over a second. So they are a rolled loop, after
// each step of which the columns in hand rotate by one.
#if IS_COMPLEX
#define UNROLL_STEPS KEEP_ROLLED
#else
#define UNROLL_STEPS UNROLL_ON_GPU
#endif

#define CANDIDATES (THREADS / WARP)
// The bits of a key that say whose it is.
#define TAG (512 / WARP - 1)

typedef struct {
    magnitude_t magnitude;
    int position;
} Rank;

// The best pivot that one warp has found in a column, with its row.
typedef struct ALIGNED_TO(16) {
    scalar row[INNER];
    Divisor divisor ALIGNED_TO(16);
    magnitude_t magnitude ALIGNED_TO(16);
    int position;
} Candidate;

// The candidates for one column. A key is the leading bits of a magnitude, and then a tag: the
// candidate's index, or its complement. So the largest keys of both kinds name the same candidate,
// unless several have those bits.
typedef struct ALIGNED_TO(16) {
    Candidate candidates[CANDIDATES];
    int keys[CANDIDATES][2];
} Ballot;

typedef struct {
    Step step;
    // One column's ballot is still read while the next one's is written.
    Ballot ballots[2];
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
FUNCTION void publish_candidate(const Rows* own, int col, int diagonal, LOCAL Ballot* ballot) {
    Rank best = no_rank();
    scalar value = own->values[0][col];
    int chosen = 0;
    UNROLL_ON_GPU
    for (int i = 0; i < THREAD_ROWS; i++) {
        const Rank rank = {magnitude_bits(own->values[i][col]), own->positions[i]};
        if (rank.position >= diagonal && (i == 0 || outranks(rank, best)))
            best = rank, value = own->values[i][col], chosen = i;
    }
    // Each lane inverts its own best value, which overlaps the latency of the argmax.
    Divisor divisor = divisor_of_moderate(value);
    divisor.reciprocal = computed_now(divisor.reciprocal);
    if (!is_best_in_warp(best)) return;
    const int index = THREAD / WARP, leading = (int)(best.magnitude >> LOW_BITS) & ~TAG;
    ballot->keys[index][0] = leading | index;
    ballot->keys[index][1] = leading | (index ^ TAG);
    LOCAL Candidate* const slot = ballot->candidates + index;
    slot->magnitude = best.magnitude;
    slot->position = best.position;
    slot->divisor = is_moderate(value) ? divisor : divisor_of_extreme(value);
    UNROLL_ON_GPU
    for (int n = 0; n < THREAD_ROWS * INNER; n++) {
        if (n / INNER == chosen && n % INNER >= col)
            slot->row[n % INNER] = own->values[n / INNER][n % INNER];
    }
    // The zeros under a zero pivot equal it, and must not get the multiplier of an equal row.
    if (IS_COMPLEX && is_zero(value)) slot->row[col] = ONE;
}

RARE_FUNCTION int best_by_all_bits(LOCAL const Candidate* candidates, int count) {
    int best = 0;
    KEEP_ROLLED
    for (int n = 1; n < count; n++) {
        const Rank one = {candidates[n].magnitude, candidates[n].position};
        const Rank other = {candidates[best].magnitude, candidates[best].position};
        if (outranks(one, other)) best = n;
    }
    return best;
}

FUNCTION int best_of(LOCAL const Ballot* ballot, int count) {
    if (CANDIDATES == 1) return 0;
    int largest[2] = {MIN_INT, MIN_INT};
    UNROLL_ON_GPU
    for (int n = 0; n < 2 * CANDIDATES; n++)
        largest[n % 2] = max(largest[n % 2], ballot->keys[n / 2][n % 2]);
    const bool is_alone = (largest[0] ^ largest[1]) == TAG;
    return is_alone ? largest[0] & TAG : best_by_all_bits(ballot->candidates, count);
}

// Eliminates with the column `col` of those in hand, in those before `end`.
FUNCTION void eliminate(Rows* own, int col, int end, int diagonal, Candidate pivot) {
    UNROLL_ON_GPU
    for (int i = 0; i < THREAD_ROWS; i++) {
        const int swapped = own->positions[i] == diagonal ? pivot.position : own->positions[i];
        own->positions[i] = own->positions[i] == pivot.position ? diagonal : swapped;
        const bool is_below = own->positions[i] > diagonal;
        scalar* const row = own->values[i];
        const scalar factor = multiplier(row[col], pivot.row[col], pivot.divisor);
        if (is_below) row[col] = factor;
        // A row of U must not meet the NaN of a later one.
        UNROLL_ON_GPU
        for (int j = col + 1; j < INNER; j++) {
            if (is_below && j < end) row[j] = multiply_subtract(factor, pivot.row[j], row[j]);
        }
    }
}

FUNCTION void rotate_rows(Rows* own) {
    UNROLL_ON_GPU
    for (int i = 0; i < THREAD_ROWS; i++) {
        const scalar first = own->values[i][0];
        UNROLL_ON_GPU
        for (int j = 1; j < INNER; j++) own->values[i][j - 1] = own->values[i][j];
        own->values[i][INNER - 1] = first;
    }
}

// Factors `steps` columns of the panel from `left`, whose diagonal starts in the row `top`.
FUNCTION void factor_columns(LOCAL scalar* panel, LOCAL short* table, int top, int rows, int left,
                             int steps, LOCAL Workspace* work) {
    const int busy_warps = min(CANDIDATES, (rows - top + WARP - 1) / WARP);
    const bool is_busy = THREAD / WARP < busy_warps;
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
    UNROLL_STEPS
    for (int col = 0; col < INNER; col++) {
        if (col >= steps) break;
        const int turns = IS_COMPLEX ? col : 0;
        LOCAL Ballot* const ballot = work->ballots + col % 2;
        if (is_busy) publish_candidate(&own, col - turns, top + col, ballot);
        if (!is_busy && col < 2 && THREAD % WARP == 0)
            ballot->keys[THREAD / WARP][0] = ballot->keys[THREAD / WARP][1] = MIN_INT;
        LOCAL_BARRIER();
        if (!is_busy) continue;
        const Candidate pivot = ballot->candidates[best_of(ballot, busy_warps)];
        if (THREAD == 0) work->pivots[left + col] = pivot.position;
        eliminate(&own, col - turns, INNER - turns, top + col, pivot);
        if (IS_COMPLEX) rotate_rows(&own);
    }
    KEEP_ROLLED
    for (int col = steps; col < INNER && IS_COMPLEX; col++) rotate_rows(&own);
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
