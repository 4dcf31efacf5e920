// LU of a panel of at most CAPACITY columns, with partial pivoting.
//
// A thread holds DEPTH rows. They do not move: each keeps the place that the interchanges have
// given it, and goes there at the end. At each step a warp nominates its best row, a member the
// best of those, and the crew elects the pivot. A nominee comes with its whole row, so a step has
// one exchange.
//
// The rows turn by a column at each step, so that the pivot's is always the first and the loop
// stays rolled. The multipliers come in at the other end. After a phase of PHASE steps they are
// left there, and the next phase turns a shorter row.

#define PHASE 8
#define WARPS (GROUP_THREADS / WARP)
// Those of a merit that an election reads only to break a tie.
#define LOW_BITS BY_PRECISION(0, 32)
#define NO_PLACE 0x7fffffff
#define FOR_ROWS(i)                                                                                \
    UNROLL_ON_GPU                                                                                  \
    for (int i = 0; i < DEPTH; i++)

typedef struct {
    scalar values[DEPTH][CAPACITY];
    int places[DEPTH]; // negative for a row that the matrix does not have
} Rows;

// The bits order as the magnitude does, with NaN on top, so that it is chosen and reported.
FUNCTION merit_t merit_of(scalar value) {
    union {
        real size;
        merit_t bits;
    } merit;
    merit.size = IS_COMPLEX ? magnitude(value) : real_part(value);
    return merit.bits & BY_PRECISION(0x7fffffff, 0x7fffffffffffffff);
}

typedef struct {
    merit_t merit;
    int place;
    int index;
} Choice;

// It loses to any row. The lanes' differ, so that a warp that has no row left has no tie to break.
FUNCTION Choice no_choice(void) {
    const Choice none = {(-1 - THREAD % WARP) * ((merit_t)1 << LOW_BITS), NO_PLACE, 0};
    return none;
}

// LAPACK takes the first of equals.
FUNCTION Choice better(Choice old, bool is_first, bool exists, merit_t merit, int place,
                       int index) {
    const bool wins =
        exists & (is_first | (merit > old.merit) | ((merit == old.merit) & (place < old.place)));
    const Choice best = {wins ? merit : old.merit, wins ? place : old.place,
                         wins ? index : old.index};
    return best;
}

FUNCTION bool still_leads(bool leads, int key) {
    return (key == largest_among(WARP, leads ? key : MIN_INT)) & leads;
}

FUNCTION bool leads_warp(Choice own) {
    const bool leads = still_leads(true, (int)(own.merit >> LOW_BITS));
    if (count_in_warp(leads) == 1) return leads;
    return still_leads(IS_DOUBLE ? still_leads(leads, (int)own.merit ^ MIN_INT) : leads,
                       -own.place);
}

FUNCTION void nominate(const Rows* rows, int length, int step, bool searches,
                       LOCAL Message* nominees) {
    Choice own = no_choice();
    scalar value = ONE;
    FOR_ROWS (i) {
        const merit_t merit = searches ? merit_of(rows->values[i][0]) : 0;
        own = better(own, i == 0, rows->places[i] >= step, merit, rows->places[i], i);
        if (own.index == i) value = rows->values[i][0];
    }
    // Each lane inverts its own while the search is under way.
    const scalar reciprocal = divisor_of_moderate(value).reciprocal;
    if (!leads_warp(own)) return;
    LOCAL Message* const nominee = nominees + OWN_THREAD / WARP;
    FOR_ROWS (i) {
        if (own.index != i) continue;
        UNROLL_ON_GPU
        for (int j = 0; j < length; j++) nominee->row[j] = rows->values[i][j];
    }
    nominee->merit = own.merit;
    nominee->place = own.place;
    nominee->reciprocal = reciprocal;
}

// `most` is a constant. If several have no row, any of them may win.
FUNCTION LOCAL const Message* elect(LOCAL const Message* nominees, int count, int most) {
    if (most == 1) return nominees;
    Choice own = no_choice();
    UNROLL_ON_GPU
    for (int first = 0; first < most; first += WARP) {
        const int n = first + (unsigned)THREAD % WARP, read = min(n, count - 1);
        own = better(own, first == 0, n < count, nominees[read].merit, nominees[read].place, n);
    }
    return nominees + largest_among(WARP, leads_warp(own) ? own.index : 0);
}

// Equal rows are to leave a pivot that is exactly zero, so their multiplier must be exactly 1.
FUNCTION scalar multiplier(scalar value, scalar pivot, scalar quotient) {
#if IS_COMPLEX
    return (value.x == pivot.x) & (value.y == pivot.y) ? ONE : quotient;
#else
    return made_whole(quotient);
#endif
}

// The last `finished` of the first `length` columns are multipliers.
FUNCTION void eliminate(Rows* rows, int length, int finished, int step,
                        LOCAL const Message* winner) {
    const scalar pivot = winner->row[0];
    const int pivot_place = winner->place;
    scalar quotients[DEPTH], factors[DEPTH];
    FOR_ROWS (i) quotients[i] = multiply(rows->values[i][0], winner->reciprocal);
    if (!is_moderate(pivot)) {
        // A zero pivot leaves its column as it is.
        const Divisor divisor = divisor_of(is_zero(pivot) ? ONE : pivot);
        FOR_ROWS (i) quotients[i] = divided(rows->values[i][0], divisor);
    }
    FOR_ROWS (i) {
        const int place = rows->places[i];
        rows->places[i] = place == pivot_place ? step : place == step ? pivot_place : place;
        const bool is_below = rows->places[i] > step;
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

// Takes the place of a step that a ragged panel does not have.
FUNCTION void turn_idly(Rows* rows, int length) {
    UNROLL_ON_GPU
    for (int j = length - PHASE + 1; j < length; j++)
        FOR_ROWS (i) rows->values[i][j - 1] = rows->values[i][j];
}

// The panel starts at row and column `origin` of the whole matrix, from which pivots count.
// Without `searches`, each pivot is the element on the diagonal.
KERNEL factor_lu_in_crew(index_t first_group, int height, int cols, int members, GLOBAL scalar* a,
                         Strides strides, int origin, GLOBAL int* pivots, index_t pivot_stride,
                         GLOBAL int* statuses, GLOBAL index_t* mailbox, int searches) {
    DYNAMIC_LOCAL_ARRAY(Inbox, inbox, 1);
    LOCAL_ARRAY(Message, all_nominees, EMULATED_GROUPS * 2 * WARPS);
    LOCAL Message* const nominees = all_nominees + EMULATED_RANK * 2 * WARPS;
    Communicator crew = join_groups(GROUP, members, inbox, mailbox);
    a += matrix_start(strides, crew.matrix);
    pivots += crew.matrix * pivot_stride + origin;
    const bool is_scribe = crew.rank == 0 && OWN_THREAD == GROUP_THREADS - 1;

    Rows rows;
    FOR_ROWS (i) {
        const int row = (crew.rank * DEPTH + i) * GROUP_THREADS + OWN_THREAD;
        rows.places[i] = row < height ? row : -1;
        UNROLL_ON_GPU
        for (int j = 0; j < CAPACITY; j++)
            rows.values[i][j] = row < height && j < cols ? a[at(strides, row, j)] : ZERO;
    }
    await_groups();
    nominate(&rows, CAPACITY, 0, searches, nominees);

    UNROLL_ON_GPU
    for (int first = 0; first < CAPACITY; first += PHASE) {
        const int length = CAPACITY - first, end = min(cols, first + PHASE);
        KEEP_ROLLED
        for (int step = first; step < end; step++) {
            LOCAL_BARRIER();
            LOCAL const Message* const own = elect(nominees + step % 2 * WARPS, WARPS, WARPS);
            LOCAL const Message* const winner =
                elect(all_gather(&crew, own), crew.size, MAX_GROUPS);
            if (is_scribe) {
                const scalar pivot = winner->row[0];
                pivots[step] = origin + winner->place;
                if (is_zero(pivot) || !is_finite(pivot))
                    report_failure(statuses + crew.matrix, origin + step, is_finite(pivot));
            }
            eliminate(&rows, length, step - first, step, winner);
            nominate(&rows, length, step + 1, searches, nominees + (step + 1) % 2 * WARPS);
        }
        KEEP_ROLLED
        for (int step = end; step < first + PHASE; step++) turn_idly(&rows, length);
    }

    // Every member has read its rows, since its last nominee depended on them.
    FOR_ROWS (i) {
        UNROLL_ON_GPU
        for (int j = 0; j < CAPACITY; j++) {
            const scalar value = rows.values[i][CAPACITY - PHASE - j / PHASE * PHASE + j % PHASE];
            if (rows.places[i] >= 0 && j < cols) a[at(strides, rows.places[i], j)] = value;
        }
    }
}
