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
#define MOST_SUMMED 5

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

// Replaces each value by its sum over the team. All threads call it.
FUNCTION void sum_in_teams(scalar* values, int count, LOCAL scalar* shared) {
#ifdef __OPENCL_VERSION__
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

// This lane's share of the sum of some adjacent cells.
FUNCTION scalar share_of_sum(GLOBAL const scalar* cells, int count) {
    scalar sum = ZERO;
    // In fours, so that their loads are in flight together.
    for (int first = LANE; first < count; first += 4 * LANES) {
        scalar terms[4];
        UNROLL
        for (int n = 0; n < 4; n++)
            terms[n] = first + n * LANES < count ? cells[first + n * LANES] : ZERO;
        sum = add(sum, add(add(terms[0], terms[1]), add(terms[2], terms[3])));
    }
    return sum;
}

// Makes what each member has written visible to all. A crew of several that is not PERSISTENT gets
// a launch for each phase instead.
FUNCTION void end_phase(const Panel* panel, int phase, GLOBAL int* arrivals) {
    FULL_BARRIER();
#if PERSISTENT
    const int ended = phase - panel->first_phase + 1;
    if (THREAD == 0 && panel->members > 1 && ended > 0 && phase < panel->last_phase) {
        asm volatile("red.release.gpu.global.add.s32 [%0], 1;" ::"l"(arrivals) : "memory");
        for (int seen = 0; seen < ended * panel->members;)
            asm volatile("ld.acquire.gpu.global.s32 %0, [%1];"
                         : "=r"(seen)
                         : "l"(arrivals)
                         : "memory");
    }
    FULL_BARRIER();
#endif
}
