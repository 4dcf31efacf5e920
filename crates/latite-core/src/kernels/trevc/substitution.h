// Solves with a complex triangle less a multiple of the identity, which may be singular. Only the
// solution's direction matters, so it is scaled down whenever it would grow too large.

// No element grows past this, so no sum of their multiples overflows.
#define LARGE 0x1p40f

// The sizes up to which a number is only rounding error. T's element (i, j) has the error
// noise[i] * noise[j + across], by `down` steps.
typedef struct {
    real pivot;
    bool has_noise;
    GLOBAL const real* noise;
    index_t down;
    index_t across;
} Floor;

FUNCTION real noise_at(Floor floor, int row, int col) {
    return floor.has_noise
               ? floor.noise[row * floor.down] * floor.noise[col * floor.down + floor.across]
               : 0;
}

// Overwrites the first `unknowns` of x with the solution for T's leading block of that order. The
// further elements of x, up to `length`, are only scaled along.
FUNCTION void substitute(Matrix t, scalar shift, Floor floor, Matrix x, int unknowns, int length) {
    real largest = 1;
    scalar solved = ZERO;
    KEEP_ROLLED
    for (int k = unknowns - 1; k >= 0; k--) {
        scalar pivot = subtract(get(t, k, k), shift);
        const real least = fmax(floor.pivot, noise_at(floor, k, k));
        TEAM_BARRIER();
        // All members have read the element that the previous step solved for.
        if (k + 1 < unknowns && (k + 1) % TEAM == MEMBER) put(x, k + 1, 0, solved);
        scalar rhs = get(x, k, 0);
        if (magnitude(pivot) <= least) {
            // If the right-hand side is rounding error too, any element will do.
            if (magnitude(rhs) <= noise_at(floor, k, length - 1) * largest) rhs = ZERO;
            pivot = from_parts(least, 0);
        }
        const real size = magnitude(pivot), inverse = reciprocal_of_moderate(size);
        const scalar phase = divisor_of_moderate(times_real(pivot, inverse)).reciprocal;
        const bool grows = magnitude(rhs) > LARGE * size;
        solved = multiply(times_real(rhs, grows ? 1 / magnitude(rhs) : inverse), phase);
        if (grows) {
            FOR_MEMBERS (i, 0, length) {
                if (i != k) put(x, i, 0, times_real(get(x, i, 0), size / magnitude(rhs)));
            }
        }
        largest = fmax(grows ? 1 : largest, magnitude(solved));
        UNROLL_ON_GPU_BY(2)
        for (int i = MEMBER; i < k; i += TEAM)
            put(x, i, 0, multiply_subtract(get(t, i, k), solved, get(x, i, 0)));
    }
    TEAM_BARRIER();
    if (unknowns > 0 && MEMBER == 0) put(x, 0, 0, solved);
    TEAM_BARRIER();
}
