// The f64 matrix instruction on any scalar type, for one block of sums. See target/f64_mma.h.

// The real and the imaginary parts of a lane's share of a 16 x 8 block: two rows of two.
typedef struct {
    double parts[1 + IS_COMPLEX][2][2];
} Sums;

FUNCTION scalar sum_at(const Sums* sums, int i, int j) {
    return from_parts((real)sums->parts[0][i][j], (real)sums->parts[IS_COMPLEX][i][j]);
}

// Adds or subtracts the product of two fragments, either of which may stand for its conjugate.
FUNCTION void accumulate(Sums* sums, bool subtracts, const scalar* a, bool conjugates_a,
                         const scalar* b, bool conjugates_b) {
    UNROLL_ON_GPU
    for (int n = 0; n < (IS_COMPLEX ? 4 : 1); n++) {
        const int a_part = n % 2, b_part = n / 2;
        const bool negates =
            subtracts ^ (a_part & b_part) ^ (a_part & conjugates_a) ^ (b_part & conjugates_b);
        double left[A_FRAGMENT], right[B_FRAGMENT];
        UNROLL_ON_GPU
        for (int i = 0; i < A_FRAGMENT; i++)
            left[i] = negate_if(negates, a_part ? imaginary_part(a[i]) : real_part(a[i]));
        UNROLL_ON_GPU
        for (int i = 0; i < B_FRAGMENT; i++)
            right[i] = b_part ? imaginary_part(b[i]) : real_part(b[i]);
        multiply_fragments(sums->parts[a_part ^ b_part][0], sums->parts[a_part ^ b_part][1], left,
                           right);
    }
}
