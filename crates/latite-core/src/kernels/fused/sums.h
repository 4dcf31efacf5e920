// Sums in double if USES_DOUBLE, and else in a float and its error.
//
// Threads, warps and work-groups all add neighbours in pairs, then neighbouring pairs, and so on.
// That is one tree, padded with zeros, whatever their sizes. So those do not change a sum's bits.

#if USES_DOUBLE

typedef double sum_t;

#define factor_of TO_DOUBLE
FUNCTION sum_t sum_of(double value) { return value; }
FUNCTION double value_of(sum_t sum) { return sum; }
FUNCTION sum_t plus(sum_t a, sum_t b) { return a + b; }
FUNCTION sum_t plus_product(sum_t sum, double a, double b) { return fma(a, b, sum); }

#else

typedef float2 sum_t;

FUNCTION float factor_of(float value) { return value; }

FUNCTION sum_t with_error(float value, float error) {
    const sum_t sum = {value, isfinite(value) ? error : 0};
    return sum;
}

FUNCTION sum_t sum_of(float value) { return with_error(value, 0); }
FUNCTION float value_of(sum_t sum) { return sum.x; }

// Knuth's two-sum, which gives the rounded sum and its exact error.
FUNCTION sum_t exact_sum(float a, float b) {
    const float total = a + b, taken = total - a;
    return with_error(total, (a - (total - taken)) + (b - taken));
}

FUNCTION sum_t plus(sum_t a, sum_t b) {
    const sum_t leading = exact_sum(a.x, b.x);
    return exact_sum(leading.x, leading.y + (a.y + b.y));
}

FUNCTION sum_t plus_product(sum_t sum, float a, float b) {
    const float product = TIMES(a, b);
    return plus(sum, with_error(product, fma(a, b, -product)));
}

#endif

FUNCTION sum_t sum_over_warp(sum_t own) {
    UNROLL
    for (int gap = 1; gap < WARP; gap *= 2) own = plus(own, SHUFFLE_XOR(own, gap));
    return own;
}

#define WARPS (THREADS / WARP)

// Adds up each of the threads' `count` sums, and stores them `stride` apart.
FUNCTION void store_sums_over_group(const sum_t* own, int count, LOCAL sum_t* shared,
                                    GLOBAL sum_t* totals, index_t stride) {
    UNROLL_ON_GPU
    for (int n = 0; n < count; n++) {
        const sum_t sum = sum_over_warp(own[n]);
        if (THREAD % WARP == 0) shared[n * WARPS + THREAD / WARP] = sum;
    }
    LOCAL_BARRIER();
    KEEP_ROLLED
    for (int gap = 1; gap < WARPS; gap *= 2) {
        for (int left = 2 * gap * THREAD; left < count * WARPS; left += 2 * gap * THREADS)
            shared[left] = plus(shared[left], shared[left + gap]);
        LOCAL_BARRIER();
    }
    for (int n = THREAD; n < count; n += THREADS) totals[n * stride] = shared[n * WARPS];
}
