// LU with partial pivoting of INNER columns, whose rows the threads of a work-group hold in
// registers. A row stays with its thread, and an interchange changes only its position.
//
// Defines: THREAD_ROWS, the most rows of a thread.

// Unrolled, complex steps would take the compiler over a second. So they are a rolled loop, after
// each step of which the columns in hand rotate by one.
#define ROTATES IS_COMPLEX
#if ROTATES
#define UNROLL_STEPS KEEP_ROLLED
#else
#define UNROLL_STEPS UNROLL_ON_GPU
#endif

// Loops over the `held` rows of a thread, which is a constant once all is unrolled.
#define FOR_HELD(i)                                                                                \
    UNROLL_ON_GPU                                                                                  \
    for (int i = 0; i < THREAD_ROWS; i++)                                                          \
        if (i < held)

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
    int position;
} Candidate;

// The candidates for one column. A key is the leading bits of a magnitude, and then a tag: the
// candidate's index, or its complement. So the largest keys of both kinds name the same candidate,
// unless several have those bits.
typedef struct ALIGNED_TO(16) {
    Candidate candidates[CANDIDATES];
    int keys[CANDIDATES][2];
} Ballot;

// Of equal magnitudes LAPACK takes the first.
FUNCTION bool outranks(Rank one, Rank other) {
    return (one.magnitude > other.magnitude) |
           ((one.magnitude == other.magnitude) & (one.position < other.position));
}

typedef struct {
    Divisor divisor;
    bool is_best;
} SlowSearch;

// The slow path of the search: breaks ties by all bits, and inverts a pivot of any size.
RARE_FUNCTION SlowSearch search_slowly(bool is_best, Rank rank, scalar value) {
    const int low = (int)rank.magnitude ^ MIN_INT;
    if (IS_DOUBLE) is_best &= low == largest_among(WARP, is_best ? low : MIN_INT);
    is_best &= -rank.position == largest_among(WARP, is_best ? -rank.position : MIN_INT);
    // A zero pivot leaves its column as it is.
    const SlowSearch slow = {divisor_of(is_zero(value) ? ONE : value), is_best};
    return slow;
}

// A thread's rows of the columns in hand. A row that does not exist has the position -1.
typedef struct {
    scalar values[THREAD_ROWS][INNER];
    int positions[THREAD_ROWS];
} Rows;

// Publishes the warp's best pivot for the column `col` of those in hand, on the row `diagonal`.
FUNCTION void publish_candidate(const Rows* own, int held, int col, int diagonal,
                                LOCAL Ballot* ballot) {
    // The leading 32 bits seldom tie, so only the slow path looks further.
    int keys[THREAD_ROWS], key = -1;
    scalar value = own->values[0][col];
    FOR_HELD (i) {
        const int leading = (int)(magnitude_bits(own->values[i][col]) >> LOW_BITS);
        keys[i] = own->positions[i] >= diagonal ? leading : -1;
        if (keys[i] > key) value = own->values[i][col];
        key = i ? max(key, keys[i]) : keys[i];
    }
    // Each lane inverts its own best value, which overlaps the latency of the argmax.
    Divisor divisor = divisor_of_moderate(value);
    divisor.reciprocal = computed_now(divisor.reciprocal);
    const int largest = largest_among(WARP, key);
    int winners = 0;
    FOR_HELD (i) winners += count_in_warp(keys[i] == largest);
    if ((winners > 1) | !has_moderate_exponent(largest)) {
        Rank best = {-1, -THREAD};
        FOR_HELD (i) {
            const Rank rank = {magnitude_bits(own->values[i][col]), own->positions[i]};
            if (keys[i] >= 0 && outranks(rank, best)) best = rank, value = own->values[i][col];
        }
        const SlowSearch slow = search_slowly(key == largest, best, value);
        divisor = slow.divisor;
        FOR_HELD (i) {
            const bool is_chosen = largest < 0 ? i == 0 : own->positions[i] == best.position;
            if (!(slow.is_best & is_chosen)) keys[i] = MIN_INT;
        }
    }
    const int index = CANDIDATES > 1 ? THREAD / WARP : 0;
    LOCAL Candidate* const slot = ballot->candidates + index;
    if (CANDIDATES > 1 && THREAD % WARP == 0) {
        ballot->keys[index][0] = (largest & ~TAG) | index;
        ballot->keys[index][1] = (largest & ~TAG) | (index ^ TAG);
    }
    FOR_HELD (i) {
        if (keys[i] != largest) continue;
        slot->position = own->positions[i];
        slot->divisor = divisor;
        UNROLL_ON_GPU
        for (int j = 0; j < INNER; j++) {
            if (j >= col) slot->row[j] = own->values[i][j];
        }
    }
}

RARE_FUNCTION int best_by_all_bits(LOCAL const Ballot* ballot, int count, int col) {
    Rank best = {-1, 0};
    int index = 0;
    KEEP_ROLLED
    for (int n = 0; n < count; n++) {
        LOCAL const Candidate* const candidate = ballot->candidates + n;
        const Rank rank = {magnitude_bits(candidate->row[col]), candidate->position};
        if (ballot->keys[n][0] >= 0 && outranks(rank, best)) best = rank, index = n;
    }
    return index;
}

FUNCTION int best_of(LOCAL const Ballot* ballot, int count, int col) {
    if (CANDIDATES == 1) return 0;
    int largest[2] = {MIN_INT, MIN_INT};
    UNROLL_ON_GPU
    for (int n = 0; n < 2 * CANDIDATES; n++)
        largest[n % 2] = max(largest[n % 2], ballot->keys[n / 2][n % 2]);
    const bool is_alone = (largest[0] ^ largest[1]) == TAG;
    return is_alone ? largest[0] & TAG : best_by_all_bits(ballot, count, col);
}

// Eliminates with the column `col` of those in hand, in those before `end`.
FUNCTION void eliminate(Rows* own, int held, int col, int end, int diagonal, Candidate pivot) {
    // The zeros under a zero pivot equal it, and must not get the multiplier of an equal row.
    if (IS_COMPLEX && is_zero(pivot.row[col])) pivot.row[col] = ONE;
    FOR_HELD (i) {
        const int swapped = own->positions[i] == diagonal ? pivot.position : own->positions[i];
        own->positions[i] = own->positions[i] == pivot.position ? diagonal : swapped;
        const bool is_below = own->positions[i] > diagonal;
        scalar* const row = own->values[i];
        // A factor of zero is cheaper than a branch. It spreads a NaN up a column that has failed.
        const scalar factor = is_below ? multiplier(row[col], pivot.row[col], pivot.divisor) : ZERO;
        if (is_below) row[col] = factor;
        UNROLL_ON_GPU
        for (int j = col + 1; j < INNER; j++) {
            if (j < end) row[j] = multiply_subtract(factor, pivot.row[j], row[j]);
        }
    }
}

FUNCTION void rotate_rows(Rows* own, int held) {
    FOR_HELD (i) {
        const scalar first = own->values[i][0];
        UNROLL_ON_GPU
        for (int j = 1; j < INNER; j++) own->values[i][j - 1] = own->values[i][j];
        own->values[i][INNER - 1] = first;
    }
}

// Factors `steps` columns whose diagonal starts in the row `top`, of which each thread has `held`
// rows. There are two ballots, since one column's is still read while the next one's is written.
FUNCTION void factor_rows(Rows* own, int held, int top, int rows, int steps, LOCAL Ballot* ballots,
                          LOCAL int* pivots) {
    const int busy_warps = min(CANDIDATES, (rows - top + WARP - 1) / WARP);
    const bool is_busy = CANDIDATES == 1 || THREAD / WARP < busy_warps;
    UNROLL_STEPS
    for (int col = 0; col < INNER; col++) {
        if (col >= steps) break;
        const int turns = ROTATES ? col : 0;
        LOCAL Ballot* const ballot = ballots + col % 2;
        if (is_busy) publish_candidate(own, held, col - turns, top + col, ballot);
        if (!is_busy && col < 2 && THREAD % WARP == 0)
            ballot->keys[THREAD / WARP][0] = ballot->keys[THREAD / WARP][1] = MIN_INT;
        LOCAL_BARRIER();
        if (!is_busy) continue;
        const Candidate pivot = ballot->candidates[best_of(ballot, busy_warps, col - turns)];
        if (THREAD == 0) pivots[col] = pivot.position;
        eliminate(own, held, col - turns, INNER - turns, top + col, pivot);
        if (ROTATES) rotate_rows(own, held);
    }
    KEEP_ROLLED
    for (int col = steps; col < INNER && ROTATES; col++) rotate_rows(own, held);
}
