// The f64 matrix instruction, emulated in OpenCL C 1.2. See ../f64_mma.h.

// A fragment is all that the lane's own sums need, so no lanes have to communicate.
#define A_FRAGMENT (2 * MMA_DEPTH)
#define B_FRAGMENT (2 * MMA_DEPTH)
#define A_ORIGIN ((Position){LANE_G, 0})
#define B_ORIGIN ((Position){0, 2 * LANE_T})
#define A_STEP(n) ((Position){(n) % 2 * 8, (n) / 2})
#define B_STEP(n) ((Position){(n) / 2, (n) % 2})

FUNCTION double negate_if(bool condition, double x) { return condition ? -x : x; }

FUNCTION void multiply_fragments(double* upper, double* lower, const double* a, const double* b) {
    for (int k = 0; k < MMA_DEPTH; k++)
        for (int j = 0; j < 2; j++) {
            upper[j] += a[2 * k] * b[2 * k + j];
            lower[j] += a[2 * k + 1] * b[2 * k + j];
        }
}
