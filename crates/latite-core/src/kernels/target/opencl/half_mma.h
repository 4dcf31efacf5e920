// The 16-bit matrix instructions, emulated in OpenCL C 1.2. See ../half_mma.h.

#define AWAIT_PRODUCTS(pending)
#define PUBLISH_COPIES()
FUNCTION void settle_sums(Sums sums) {}

// Each thread computes its own sums from the slabs.
FUNCTION void multiply_stage(Sums sums, LOCAL const element* stage) {
    for (int n = 0; n < RESULT_ROWS * RESULT_COLS; n++) {
        const int i = n % RESULT_ROWS, j = n / RESULT_ROWS;
        for (int k = 0; k < SWIZZLE_WIDTH; k++) {
            const int a = in_slab(A_ALONG_DEPTH, SWIZZLE_WIDTH, FIRST_ROW + row_step(i), k);
            const int b = in_slab(B_ALONG_DEPTH, SWIZZLE_WIDTH, FIRST_COL + col_step(j), k);
            sums[i][j] += widen(stage[a]) * widen(stage[A_SLAB + b]);
        }
    }
}
