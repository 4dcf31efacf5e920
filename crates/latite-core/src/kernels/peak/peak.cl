// Multiplies and adds in registers and does nothing else, to measure the device's peak rate.
//
// Each thread keeps CHAINS independent sums going, which hides the latency of the arithmetic.
//
// Defines: CHAINS. With USES_DOUBLE it runs the f64 matrix instruction, and needs the defines of
// target/f64_mma.h.

KERNEL run_at_peak(index_t first_group, int rounds, scalar factor, GLOBAL scalar* results) {
    scalar total = 0;
#if USES_DOUBLE
    double sums[CHAINS][4] = {{0}}, a[A_FRAGMENT], b[B_FRAGMENT];
    for (int n = 0; n < A_FRAGMENT; n++) a[n] = factor * (THREAD + n);
    for (int n = 0; n < B_FRAGMENT; n++) b[n] = factor * (THREAD + 2 * n);
    for (int n = 0; n < CHAINS; n++) sums[n][0] = n;
    for (int round = 0; round < rounds; round++) {
        UNROLL
        for (int n = 0; n < CHAINS; n++) multiply_fragments(sums[n], sums[n] + 2, a, b);
    }
    for (int n = 0; n < CHAINS; n++) total += sums[n][0] + sums[n][1] + sums[n][2] + sums[n][3];
#else
    scalar sums[CHAINS];
    for (int n = 0; n < CHAINS; n++) sums[n] = THREAD + n;
    UNROLL_BY(8)
    for (int round = 0; round < rounds; round++) {
        UNROLL
        for (int n = 0; n < CHAINS; n++) sums[n] = multiply_add(sums[n], factor, factor);
    }
    for (int n = 0; n < CHAINS; n++) total += sums[n];
#endif
    results[GROUP * THREADS + THREAD] = total;
}
