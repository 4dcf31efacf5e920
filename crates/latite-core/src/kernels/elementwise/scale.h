// What is known of each matrix of a spectral problem. Both numbers start at zero and only rise.

typedef struct {
    int size;    // the exponent of the largest part plus EXPONENT_BIAS, or NON_FINITE less a column
    int failure; // one of the following, if any
} Scale;

enum { OVERFLOWED = 1, NOT_CONVERGED = 2, EXPONENT_BIAS = 2048, NON_FINITE = 2147483647 };

FUNCTION bool is_non_finite(int size) { return size > 2 * EXPONENT_BIAS; }
