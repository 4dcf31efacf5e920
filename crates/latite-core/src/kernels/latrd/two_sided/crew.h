// The work-groups, called members, that reduce one panel, and what they pass to one another.
//
// A member's threads are TEAMS teams of LANES. In the update a team takes a row, and a lane one
// step of the panel.

#define TEAMS (THREADS / LANES)
#define LANE (THREAD % LANES)
#define TEAM (THREAD / LANES)
// The products of the line with both cells of each step of L and of R, and last its squares.
#define DOTS (4 * LANES + 1)
#define SQUARES (DOTS - 1)
// The most values that `sum_in_teams` takes.
#define MAX_SUMMED 5
// Enough for a cell from each multiprocessor of a large card.
#define MAX_EARLY 5

typedef struct {
    index_t lengths[2]; // of the ROWS and the COLS
    index_t slots[2];   // the tiles' sums for each row, and for each column
    // Where these start in a matrix's workspace:
    index_t factors[2]; // L and R, with 2 * LANES cells in each row
    index_t sums[2];
    index_t lines[2]; // of the even and the odd turns
    index_t dot_parts;
    index_t dots;
    index_t quadratic_parts;
    index_t workspace_size;
    int turns;
    int members;
    int first_phase;
    int last_phase;
} Panel;

typedef struct {
    GLOBAL scalar* a;
    index_t col_stride;
    GLOBAL scalar* work;
    LOCAL scalar* shared;
    int member;
} Crew;

FUNCTION GLOBAL scalar* line_of(const Panel* panel, const Crew* crew, int turn) {
    return crew->work + (turn & 1 ? panel->lines[1] : panel->lines[0]);
}

// Replaces each value by its sum over the team. All threads call it.
FUNCTION void sum_in_teams(scalar* values, int count, LOCAL scalar* shared) {
#if LANES > WARP
    for (int n = 0; n < count; n++) shared[n * THREADS + THREAD] = values[n];
    LOCAL_BARRIER();
    for (int n = 0; n < count; n++) {
        values[n] = ZERO;
        for (int lane = 0; lane < LANES; lane++)
            values[n] = add(values[n], shared[n * THREADS + TEAM * LANES + lane]);
    }
    LOCAL_BARRIER();
#else
    UNROLL
    for (int n = 0; n < count; n++)
        values[n] = from_parts(sum_among(LANES, real_part(values[n])),
                               IS_COMPLEX ? sum_among(LANES, imaginary_part(values[n])) : 0);
#endif
}

// Adjacent cells that a team is to add up. Each lane's first few are loaded well before their sum,
// since a compiler moves no load past the loop for the rest.
typedef struct {
    scalar early[MAX_EARLY];
    GLOBAL const scalar* cells;
    int count;
} Summands;

FUNCTION Summands fetch_summands(GLOBAL const scalar* cells, int count, int early) {
    Summands summands;
    summands.cells = cells + early * LANES;
    summands.count = count - early * LANES;
    UNROLL
    for (int n = 0; n < MAX_EARLY; n++)
        summands.early[n] = n < early && LANE + n * LANES < count ? cells[LANE + n * LANES] : ZERO;
    return summands;
}

FUNCTION scalar share_of_sum(const Summands* summands, int early) {
    scalar sum = summands->early[0];
    UNROLL
    for (int n = 1; n < early; n++) sum = add(sum, summands->early[n]);
    KEEP_ROLLED
    for (int n = LANE; n < summands->count; n += LANES) sum = add(sum, summands->cells[n]);
    return sum;
}

// The crew meets between phases: each member arrives, and later awaits the others. A crew of
// several that is not PERSISTENT gets a launch for each phase instead.
FUNCTION bool meets_after(const Panel* panel, int phase) {
    return THREAD == 0 && panel->members > 1 && phase >= panel->first_phase &&
           phase < panel->last_phase;
}

FUNCTION void arrive(const Panel* panel, int phase, GLOBAL int* arrivals) {
    FULL_BARRIER();
    if (PERSISTENT && meets_after(panel, phase)) signal_counter(arrivals);
}

FUNCTION void await_members(const Panel* panel, int phase, GLOBAL int* arrivals) {
#if PERSISTENT
    const int all =
        meets_after(panel, phase) ? (phase - panel->first_phase + 1) * panel->members : 0;
    await_counter(arrivals, all);
    FULL_BARRIER();
#endif
}
