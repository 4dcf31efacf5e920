// What the work-groups that reduce one panel share: their workspace, sums and barriers.
//
// A work-group's threads form SEGMENTS segments of WIDTH adjacent lanes, each of which lies within
// a warp where the target has warps. In the update a segment takes a row of L or R, and each lane
// the two elements that one step of the panel appended.

#define SEGMENTS (THREADS / WIDTH)
#define LANE (THREAD % WIDTH)
#define SEGMENT (THREAD / WIDTH)
// The vector's dot products with each column of L and of R, and last its sum of squares.
#define DOTS (4 * WIDTH + 1)
#define SQUARES (DOTS - 1)
// The most values that `sum_in_segments` takes.
#define MAX_SUMMED 5
// With this many preloaded by each lane, a segment has a term from every multiprocessor of a large
// card.
#define MAX_PRELOADED 5

// Where a work-group finds its matrix and workspace.
typedef struct {
    GLOBAL scalar* a;
    index_t col_stride;
    GLOBAL scalar* work;
    LOCAL scalar* shared;
    int group; // its index among the work-groups of the matrix
} Context;

FUNCTION GLOBAL scalar* vector_of(const Panel* panel, const Context* context, int iteration) {
    return context->work + (iteration & 1 ? panel->vectors[1] : panel->vectors[0]);
}

// Replaces each value by its sum over the segment. All threads call it.
FUNCTION void sum_in_segments(scalar* values, int count, LOCAL scalar* shared) {
#if WIDTH > WARP
    for (int n = 0; n < count; n++) shared[n * THREADS + THREAD] = values[n];
    LOCAL_BARRIER();
    for (int n = 0; n < count; n++) {
        values[n] = ZERO;
        for (int lane = 0; lane < WIDTH; lane++)
            values[n] = add(values[n], shared[n * THREADS + SEGMENT * WIDTH + lane]);
    }
    LOCAL_BARRIER();
#else
    UNROLL
    for (int n = 0; n < count; n++)
        values[n] = from_parts(sum_among(WIDTH, real_part(values[n])),
                               IS_COMPLEX ? sum_among(WIDTH, imaginary_part(values[n])) : 0);
#endif
}

// Adjacent elements that a segment is to add up. Each lane's first few are loaded well before their
// sum, since a compiler moves no load past the loop for the rest.
typedef struct {
    scalar preloaded[MAX_PRELOADED];
    GLOBAL const scalar* elements;
    int count;
} Summands;

FUNCTION Summands fetch_summands(GLOBAL const scalar* elements, int count, int preloaded) {
    Summands summands;
    summands.elements = elements + preloaded * WIDTH;
    summands.count = count - preloaded * WIDTH;
    UNROLL
    for (int n = 0; n < MAX_PRELOADED; n++)
        summands.preloaded[n] =
            n < preloaded && LANE + n * WIDTH < count ? elements[LANE + n * WIDTH] : ZERO;
    return summands;
}

// This lane's part of the sum.
FUNCTION scalar share_of_sum(const Summands* summands, int preloaded) {
    scalar sum = summands->preloaded[0];
    UNROLL
    for (int n = 1; n < preloaded; n++) sum = add(sum, summands->preloaded[n]);
    KEEP_ROLLED
    for (int n = LANE; n < summands->count; n += WIDTH) sum = add(sum, summands->elements[n]);
    return sum;
}

// The barrier between phases is split: each work-group arrives, and later awaits the others. Unless
// PERSISTENT, work-groups that share a matrix get a launch for each phase instead.
FUNCTION bool synchronises_after(const Panel* panel, int phase) {
    return THREAD == 0 && panel->groups > 1 && phase >= panel->first_phase &&
           phase < panel->last_phase;
}

FUNCTION void arrive(const Panel* panel, int phase, GLOBAL int* arrivals) {
    FULL_BARRIER();
    if (PERSISTENT && synchronises_after(panel, phase)) signal_counter(arrivals);
}

FUNCTION void await_groups(const Panel* panel, int phase, GLOBAL int* arrivals) {
#if PERSISTENT
    const int all =
        synchronises_after(panel, phase) ? (phase - panel->first_phase + 1) * panel->groups : 0;
    await_counter(arrivals, all);
    FULL_BARRIER();
#endif
}
