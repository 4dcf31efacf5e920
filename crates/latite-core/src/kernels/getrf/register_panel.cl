// Factors a panel of at most CAPACITY columns by LU with partial pivoting, as LAPACK's getf2 does.
//
// The work-groups that share a matrix hold the panel in their registers, ROWS_PER_THREAD whole rows
// to a thread. Rows never move between threads. Each keeps track of the position that the
// interchanges have given it, and is stored there at the end.
//
// A step finds its pivot by an argmax over each warp, then over each work-group, and then over an
// all-gather of the work-groups' candidates. A candidate comes with its whole row, so a step needs
// only that one exchange.
//
// Registers cannot be indexed at run time. So each step rotates the rows left by one column: the
// pivot's column is always the first, and the loop stays rolled. The multipliers come in at the
// right. After a phase of PHASE steps they are left there, and the next phase rotates a shorter
// row.
//
// Defines: CAPACITY, ROWS_PER_THREAD, and those of target/all_gather.h.

#define PHASE 8
#define WARPS (GROUP_THREADS / WARP)
#define NO_POSITION 0x7fffffff
#define FOR_ROWS(i)                                                                                \
    UNROLL_ON_GPU                                                                                  \
    for (int i = 0; i < ROWS_PER_THREAD; i++)

// A thread's rows of the panel.
typedef struct {
    scalar values[ROWS_PER_THREAD][CAPACITY];
    int positions[ROWS_PER_THREAD]; // negative for a row that the matrix does not have
} Rows;

// The best row that a thread has seen. `index` finds it among the thread's rows, or in a list.
typedef struct {
    magnitude_t magnitude;
    int position;
    int index;
} Choice;

// A choice that loses to any row. Its magnitude differs from lane to lane, so that a warp with no
// rows left does not take the slow path that breaks ties.
FUNCTION Choice no_choice(void) {
    const Choice none = {(-1 - THREAD % WARP) * ((magnitude_t)1 << LOW_BITS), NO_POSITION, 0};
    return none;
}

// Returns the old choice or the new one. Of equal magnitudes LAPACK takes the first.
FUNCTION Choice better(Choice old, bool is_first, bool exists, magnitude_t magnitude, int position,
                       int index) {
    const bool wins = exists & (is_first | (magnitude > old.magnitude) |
                                ((magnitude == old.magnitude) & (position < old.position)));
    const Choice best = {wins ? magnitude : old.magnitude, wins ? position : old.position,
                         wins ? index : old.index};
    return best;
}

// Of the lanes that are best so far, keeps those with the largest key.
FUNCTION bool is_still_best(bool is_best, int key) {
    return (key == largest_among(WARP, is_best ? key : MIN_INT)) & is_best;
}

// Whether this lane has the best choice of its warp.
FUNCTION bool is_best_in_warp(Choice own) {
    const bool is_best = is_still_best(true, (int)(own.magnitude >> LOW_BITS));
    if (count_in_warp(is_best) == 1) return is_best;
    return is_still_best(IS_DOUBLE ? is_still_best(is_best, (int)own.magnitude ^ MIN_INT) : is_best,
                         -own.position);
}

// Writes the warp's best row from `step` down to its slot of `candidates`.
FUNCTION void publish_candidate(const Rows* rows, int length, int step, bool searches,
                                LOCAL Message* candidates) {
    Choice own = no_choice();
    scalar value = ONE;
    FOR_ROWS (i) {
        const magnitude_t magnitude = searches ? magnitude_bits(rows->values[i][0]) : 0;
        own = better(own, i == 0, rows->positions[i] >= step, magnitude, rows->positions[i], i);
        if (own.index == i) value = rows->values[i][0];
    }
    // Each lane inverts its own best value, which overlaps the latency of the argmax.
    const scalar reciprocal = divisor_of_moderate(value).reciprocal;
    if (!is_best_in_warp(own)) return;
    LOCAL Message* const candidate = candidates + OWN_THREAD / WARP;
    FOR_ROWS (i) {
        if (own.index != i) continue;
        UNROLL_ON_GPU
        for (int j = 0; j < length; j++) candidate->row[j] = rows->values[i][j];
    }
    candidate->magnitude = own.magnitude;
    candidate->position = own.position;
    candidate->reciprocal = reciprocal;
}

// Returns the best of `count` candidates. `max_count` is a constant that bounds `count`. If none
// has a row, any may win.
FUNCTION LOCAL const Message* argmax(LOCAL const Message* candidates, int count, int max_count) {
    if (max_count == 1) return candidates;
    Choice own = no_choice();
    UNROLL_ON_GPU
    for (int first = 0; first < max_count; first += WARP) {
        const int n = first + (unsigned)THREAD % WARP, read = min(n, count - 1);
        own = better(own, first == 0, n < count, candidates[read].magnitude,
                     candidates[read].position, n);
    }
    return candidates + largest_among(WARP, is_best_in_warp(own) ? own.index : 0);
}

// Returns value / pivot, given its approximation by a reciprocal. Two equal rows must leave an
// exactly zero pivot, so their multiplier must be exactly 1.
FUNCTION scalar multiplier(scalar value, scalar pivot, scalar quotient) {
#if IS_COMPLEX
    return (value.x == pivot.x) & (value.y == pivot.y) ? ONE : quotient;
#else
    return round_up_to_power_of_two(quotient);
#endif
}

// Applies one step to the first `length` columns of the rows, and rotates them. The last `finished`
// of those columns are multipliers already.
FUNCTION void eliminate(Rows* rows, int length, int finished, int step,
                        LOCAL const Message* winner) {
    const scalar pivot = winner->row[0];
    const int pivot_position = winner->position;
    scalar quotients[ROWS_PER_THREAD], factors[ROWS_PER_THREAD];
    FOR_ROWS (i) quotients[i] = multiply(rows->values[i][0], winner->reciprocal);
    if (!is_moderate(pivot)) {
        // A zero pivot leaves its column as it is.
        const Divisor divisor = divisor_of(is_zero(pivot) ? ONE : pivot);
        FOR_ROWS (i) quotients[i] = divided(rows->values[i][0], divisor);
    }
    FOR_ROWS (i) {
        const int position = rows->positions[i];
        rows->positions[i] = position == pivot_position ? step
                             : position == step         ? pivot_position
                                                        : position;
        const bool is_below = rows->positions[i] > step;
        const scalar value = rows->values[i][0];
        factors[i] =
            is_below ? multiplier(value, is_zero(pivot) ? ONE : pivot, quotients[i]) : ZERO;
        quotients[i] = is_below ? factors[i] : value;
    }
    UNROLL_ON_GPU
    for (int j = 1; j < length; j++) {
        const scalar above = j <= length - PHASE || j < length - finished ? winner->row[j] : ZERO;
        FOR_ROWS (i)
            rows->values[i][j - 1] = multiply_subtract(factors[i], above, rows->values[i][j]);
    }
    FOR_ROWS (i) rows->values[i][length - 1] = quotients[i];
}

// Rotates the multipliers in place of a step that a panel narrower than CAPACITY does not have.
FUNCTION void rotate_only(Rows* rows, int length) {
    UNROLL_ON_GPU
    for (int j = length - PHASE + 1; j < length; j++)
        FOR_ROWS (i) rows->values[i][j - 1] = rows->values[i][j];
}

// The panel starts at row and column `origin` of the whole matrix, from which pivots count.
// Without `searches`, each pivot is the element on the diagonal.
KERNEL factor_lu_in_registers(index_t first_group, int height, int cols, int groups,
                              GLOBAL scalar* a, Strides strides, int origin, GLOBAL int* pivots,
                              index_t pivot_stride, GLOBAL int* statuses, GLOBAL index_t* mailbox,
                              int searches) {
    DYNAMIC_LOCAL_ARRAY(Inbox, inbox, 1);
    LOCAL_ARRAY(Message, all_candidates, EMULATED_GROUPS * 2 * WARPS);
    LOCAL Message* const candidates = all_candidates + EMULATED_RANK * 2 * WARPS;
    Communicator comm = join_groups(GROUP, groups, inbox, mailbox);
    a += matrix_start(strides, comm.matrix);
    pivots += comm.matrix * pivot_stride + origin;
    const bool is_leader = comm.rank == 0 && OWN_THREAD == GROUP_THREADS - 1;

    Rows rows;
    FOR_ROWS (i) {
        const int row = (comm.rank * ROWS_PER_THREAD + i) * GROUP_THREADS + OWN_THREAD;
        rows.positions[i] = row < height ? row : -1;
        // Stepping a pointer compiles much sooner than an address for each element.
        GLOBAL const scalar* entry = a + row * strides.row;
        const int length = row < height ? cols : 0;
        UNROLL_ON_GPU
        for (int j = 0; j < CAPACITY; j++, entry += strides.col) {
            PIN(entry);
            rows.values[i][j] = j < length ? *entry : ZERO;
        }
    }
    await_groups();
    publish_candidate(&rows, CAPACITY, 0, searches, candidates);

    UNROLL_ON_GPU
    for (int first = 0; first < CAPACITY; first += PHASE) {
        const int length = CAPACITY - first, end = min(cols, first + PHASE);
        KEEP_ROLLED
        for (int step = first; step < end; step++) {
            LOCAL_BARRIER();
            LOCAL const Message* const own = argmax(candidates + step % 2 * WARPS, WARPS, WARPS);
            LOCAL const Message* const winner =
                argmax(all_gather(&comm, own), comm.size, MAX_GROUPS);
            if (is_leader) {
                const scalar pivot = winner->row[0];
                pivots[step] = origin + winner->position;
                if (is_zero(pivot) || !is_finite(pivot))
                    report_failure(statuses + comm.matrix, origin + step, is_finite(pivot));
            }
            eliminate(&rows, length, step - first, step, winner);
            publish_candidate(&rows, length, step + 1, searches,
                              candidates + (step + 1) % 2 * WARPS);
        }
        KEEP_ROLLED
        for (int step = end; step < first + PHASE; step++) rotate_only(&rows, length);
    }

    // It is safe to store to any row now: every work-group has loaded its rows, since its last
    // candidate depended on them.
    FOR_ROWS (i) {
        GLOBAL scalar* entry = a + rows.positions[i] * strides.row;
        const int length = rows.positions[i] >= 0 ? cols : 0;
        UNROLL_ON_GPU
        for (int j = 0; j < CAPACITY; j++, entry += strides.col) {
            PIN(entry);
            if (j < length)
                *entry = rows.values[i][CAPACITY - PHASE - j / PHASE * PHASE + j % PHASE];
        }
    }
}
