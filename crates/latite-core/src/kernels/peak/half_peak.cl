// Multiplies one stage of a 16-bit product again and again, to measure the device's peak rate.
//
// A work-group has one tile, whose sums its threads share as in gemm/half.cl.
//
// Defines: those of target/half_mma.h.

KERNEL run_at_peak(index_t first_group, int rounds, scalar factor, GLOBAL scalar* results) {
    SWIZZLED_LOCAL_ARRAY(element, stage, STAGE);
    for (int n = THREAD; n < STAGE; n += THREADS) stage[n] = narrow(factor);
    PUBLISH_COPIES();
    LOCAL_BARRIER();
    Sums sums = {{0}};
    KEEP_ROLLED
    for (int round = 0; round < rounds; round++) {
        multiply_stage(sums, stage);
        AWAIT_PRODUCTS(1);
    }
    settle_sums(sums);
    scalar total = 0;
    UNROLL
    for (int n = 0; n < RESULT_ROWS * RESULT_COLS; n++)
        total += sums[n % RESULT_ROWS][n / RESULT_ROWS];
    results[GROUP * THREADS + THREAD] = total;
}
