// Reduces each vector of a batch to a number, or to the index of an extreme element.
//
// A work-group takes its share in stretches of THREADS x TURNS packs, and combines its threads'
// tallies as a tree. If it has the whole vector it writes the result. Otherwise it stores its
// tally, and a second launch of the same kernel merges those, always in one order.

enum { DOT, SUM, ABSOLUTE_SUM, NORM, LARGEST_MAGNITUDE, MIN_MAGNITUDE, LARGEST, LEAST };

typedef struct {
    index_t length;  // none in the second launch
    index_t tallies; // none in the first
    index_t groups;  // of each vector
    index_t share;   // the elements of a group: whole packs
    index_t measure;
} Problem;

// The parts of a sum, Blue's sums, or the merit of the element at `index`.
typedef struct {
    real sums[SCALES + 1];
    index_t index;
} Tally;

#define NO_INDEX ((index_t)1 << 62)

FUNCTION bool is_extreme(int measure) { return measure >= LARGEST_MAGNITUDE; }

// A NaN beats every number, and the first of equals wins.
FUNCTION void challenge(Tally* tally, real merit, index_t index) {
    const real best = tally->sums[0];
    const bool is_equal = merit == best || (isnan(merit) && isnan(best));
    if (is_equal ? index < tally->index : merit > best || isnan(merit)) {
        tally->sums[0] = merit;
        tally->index = index;
    }
}

FUNCTION void merge(Tally* tally, Tally other, int measure) {
    if (is_extreme(measure)) challenge(tally, other.sums[0], other.index);
    for (int n = 0; n < SCALES; n++)
        if (!is_extreme(measure)) tally->sums[n] += other.sums[n];
}

FUNCTION void count(Tally* tally, int measure, scalar x, scalar y, index_t index) {
    if (measure == DOT || measure == SUM) {
        const scalar old = from_parts(tally->sums[0], tally->sums[1]);
        const scalar sum = measure == DOT ? multiply_add(x, y, old) : add(old, x);
        tally->sums[0] = real_part(sum);
        tally->sums[1] = imaginary_part(sum);
    }
    if (measure == ABSOLUTE_SUM) tally->sums[0] += magnitude(x);
    if (measure == NORM) add_squares(tally->sums, x);
    if (is_extreme(measure)) {
        const real value = measure >= LARGEST ? real_part(x) : magnitude(x);
        challenge(tally, measure == LEAST || measure == MIN_MAGNITUDE ? -value : value, index);
    }
}

// Counts a thread's packs of one whole stretch. With a constant measure, its tests fold away.
FUNCTION void count_packs(Tally* tally, int measure, const Pack* xs, const Pack* ys,
                          bool conjugates_x, bool conjugates_y, index_t first) {
    UNROLL_ON_GPU
    for (int n = 0; n < TURNS * PACK; n++) {
        const int turn = n / PACK, i = n % PACK;
        const scalar x = conjugate_if(conjugates_x, widen(xs[turn].values[i]));
        const scalar y = measure == DOT ? conjugate_if(conjugates_y, widen(ys[turn].values[i])) : x;
        count(tally, measure, x, y, first + turn * THREADS * PACK + i);
    }
}

FUNCTION void write_result(GLOBAL element* results, index_t vector, Tally tally, int measure) {
    if (is_extreme(measure)) {
        ((GLOBAL index_t*)results)[vector] = tally.index;
        return;
    }
    const real leading = measure == NORM ? root_of_squares(tally.sums) : tally.sums[0];
    if (IS_COMPLEX && measure >= ABSOLUTE_SUM)
        ((GLOBAL real*)results)[vector] = leading;
    else
        results[vector] = narrow(from_parts(leading, tally.sums[1]));
}

KERNEL reduce(index_t first_group, Problem problem, GLOBAL const element* x, ConjStrides x_strides,
              GLOBAL const element* y, ConjStrides y_strides, GLOBAL Tally* tallies,
              GLOBAL element* results) {
    LOCAL_ARRAY(Tally, shared, THREADS);
    const index_t vector = GROUP / problem.groups, stretch = THREADS * TURNS * PACK;
    const int measure = problem.measure;
    Tally tally = {{is_extreme(measure) ? -INFINITY : 0, 0, 0, 0}, NO_INDEX};

    UNROLL_BY(4)
    for (index_t n = THREAD; n < problem.tallies; n += THREADS)
        merge(&tally, tallies[vector * problem.tallies + n], measure);

    index_t start = (GROUP - vector * problem.groups) * problem.share;
    const index_t end = SMALLER(start + problem.share, problem.length);
    KEEP_ROLLED
    for (; start + stretch <= end; start += stretch) {
        const index_t first = start + THREAD * PACK;
        Pack xs[TURNS], ys[TURNS];
        UNROLL_ON_GPU
        for (int turn = 0; turn < TURNS; turn++) {
            const index_t index = first + turn * THREADS * PACK;
            xs[turn] = *(GLOBAL const Pack*)(x + place_of(x_strides, vector, index, 0));
            if (measure == DOT)
                ys[turn] = *(GLOBAL const Pack*)(y + place_of(y_strides, vector, index, 0));
        }
#define COUNT_AS(known)                                                                            \
    count_packs(&tally, known, xs, ys, x_strides.conjugates, y_strides.conjugates, first)
        if (measure == DOT) COUNT_AS(DOT);
        if (measure == SUM) COUNT_AS(SUM);
        if (measure == ABSOLUTE_SUM) COUNT_AS(ABSOLUTE_SUM);
        if (measure == NORM) COUNT_AS(NORM);
        if (is_extreme(measure)) COUNT_AS(measure);
    }
    for (index_t index = start + THREAD; index < end; index += THREADS) {
        const scalar own = value_at(x, x_strides, vector, index, 0);
        count(&tally, measure, own, value_at(y, y_strides, vector, index, 0), index);
    }

    KEEP_ROLLED
    for (int left = THREADS / 2; left > 0; left /= 2) {
        if (THREAD >= left && THREAD < 2 * left) shared[THREAD] = tally;
        LOCAL_BARRIER();
        if (THREAD < left) merge(&tally, shared[THREAD + left], measure);
    }
    if (THREAD == 0 && problem.groups > 1) tallies[GROUP] = tally;
    if (THREAD == 0 && problem.groups == 1) write_result(results, vector, tally, measure);
}
