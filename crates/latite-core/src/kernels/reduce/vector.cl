// Reduces each vector of a batch to a number, or to the index of an extreme element: BLAS's dot,
// asum, nrm2, iamax and their kin.
//
// A work-group takes its share in stretches of THREADS x PACKS packs, and combines its threads'
// partial results as a tree. If it has the whole vector it writes the result. Otherwise it stores
// its partial result, and a second launch of the same kernel merges those, always in one order.
//
// Defines: PACKS; PACK, the elements of a pack.

// The parts of a sum, Blue's sums, or the score of the element at `index`.
typedef struct {
    real sums[SCALES + 1];
    index_t index;
} Partial;

#define NO_INDEX ((index_t)1 << 62)

FUNCTION bool is_extreme(Measure measure) { return measure >= Measure_LargestMagnitude; }

// A NaN beats every number, and the first of equals wins.
FUNCTION void keep_greater(Partial* partial, real score, index_t index) {
    const real best = partial->sums[0];
    const bool is_equal = score == best || (isnan(score) && isnan(best));
    if (is_equal ? index < partial->index : score > best || isnan(score)) {
        partial->sums[0] = score;
        partial->index = index;
    }
}

FUNCTION void merge(Partial* partial, Partial other, Measure measure) {
    if (is_extreme(measure)) keep_greater(partial, other.sums[0], other.index);
    for (int n = 0; n < SCALES; n++)
        if (!is_extreme(measure)) partial->sums[n] += other.sums[n];
}

FUNCTION void count(Partial* partial, Measure measure, scalar x, scalar y, index_t index) {
    if (measure == Measure_Dot || measure == Measure_Sum) {
        const scalar old = from_parts(partial->sums[0], partial->sums[1]);
        const scalar sum = measure == Measure_Dot ? multiply_add(x, y, old) : add(old, x);
        partial->sums[0] = real_part(sum);
        partial->sums[1] = imaginary_part(sum);
    }
    if (measure == Measure_AbsoluteSum) partial->sums[0] += magnitude(x);
    if (measure == Measure_Norm) add_squares(partial->sums, x);
    if (is_extreme(measure)) {
        const real value = measure >= Measure_Largest ? real_part(x) : magnitude(x);
        keep_greater(partial,
                     measure == Measure_Least || measure == Measure_LeastMagnitude ? -value : value,
                     index);
    }
}

// Counts a thread's packs of one whole stretch. With a constant measure, its tests fold away.
FUNCTION void count_packs(Partial* partial, Measure measure, const Pack* xs, const Pack* ys,
                          bool conjugates_x, bool conjugates_y, index_t first) {
    UNROLL_ON_GPU
    for (int n = 0; n < PACKS * PACK; n++) {
        const int pack = n / PACK, i = n % PACK;
        const scalar x = conjugate_if(conjugates_x, widen(xs[pack].values[i]));
        const scalar y =
            measure == Measure_Dot ? conjugate_if(conjugates_y, widen(ys[pack].values[i])) : x;
        count(partial, measure, x, y, first + pack * THREADS * PACK + i);
    }
}

FUNCTION void write_result(GLOBAL element* results, index_t vector, Partial partial,
                           Measure measure) {
    if (is_extreme(measure)) {
        ((GLOBAL index_t*)results)[vector] = partial.index;
        return;
    }
    const real leading = measure == Measure_Norm ? root_of_squares(partial.sums) : partial.sums[0];
    if (IS_COMPLEX && measure >= Measure_AbsoluteSum)
        ((GLOBAL real*)results)[vector] = leading;
    else
        results[vector] = narrow(from_parts(leading, partial.sums[1]));
}

KERNEL reduce(index_t first_group, Problem problem, GLOBAL const element* x, ConjStrides x_strides,
              GLOBAL const element* y, ConjStrides y_strides, GLOBAL Partial* partials,
              GLOBAL element* results) {
    LOCAL_ARRAY(Partial, shared, THREADS);
    const index_t vector = GROUP / problem.groups, stretch = THREADS * PACKS * PACK;
    const Measure measure = problem.measure;
    Partial partial = {{is_extreme(measure) ? -INFINITY : 0, 0, 0, 0}, NO_INDEX};

    UNROLL_BY(4)
    for (index_t n = THREAD; n < problem.partials; n += THREADS)
        merge(&partial, partials[vector * problem.partials + n], measure);

    index_t start = (GROUP - vector * problem.groups) * problem.share;
    const index_t end = SMALLER(start + problem.share, problem.length);
    KEEP_ROLLED
    for (; start + stretch <= end; start += stretch) {
        const index_t first = start + THREAD * PACK;
        Pack xs[PACKS], ys[PACKS];
        UNROLL_ON_GPU
        for (int pack = 0; pack < PACKS; pack++) {
            const index_t index = first + pack * THREADS * PACK;
            xs[pack] = *(GLOBAL const Pack*)(x + offset_of(x_strides, vector, index, 0));
            if (measure == Measure_Dot)
                ys[pack] = *(GLOBAL const Pack*)(y + offset_of(y_strides, vector, index, 0));
        }
#define COUNT_AS(known)                                                                            \
    count_packs(&partial, known, xs, ys, x_strides.conjugates, y_strides.conjugates, first)
        if (measure == Measure_Dot) COUNT_AS(Measure_Dot);
        if (measure == Measure_Sum) COUNT_AS(Measure_Sum);
        if (measure == Measure_AbsoluteSum) COUNT_AS(Measure_AbsoluteSum);
        if (measure == Measure_Norm) COUNT_AS(Measure_Norm);
        if (is_extreme(measure)) COUNT_AS(measure);
    }
    for (index_t index = start + THREAD; index < end; index += THREADS) {
        const scalar own = value_at(x, x_strides, vector, index, 0);
        count(&partial, measure, own, value_at(y, y_strides, vector, index, 0), index);
    }

    KEEP_ROLLED
    for (int left = THREADS / 2; left > 0; left /= 2) {
        if (THREAD >= left && THREAD < 2 * left) shared[THREAD] = partial;
        LOCAL_BARRIER();
        if (THREAD < left) merge(&partial, shared[THREAD + left], measure);
    }
    if (THREAD == 0 && problem.groups > 1) partials[GROUP] = partial;
    if (THREAD == 0 && problem.groups == 1) write_result(results, vector, partial, measure);
}
