// Cholesky of a small square in one thread's registers.

// The inner block size: the columns that are finished between barriers.
#define INNER 8

// The diagonal block of the INNER columns in hand, stored by columns.
typedef struct {
    scalar values[INNER][INNER];
    real inverse_roots[INNER];
} Square;

// Factors the block. One thread does all of this, which is faster than passing columns
// between threads. The diagonal keeps the pivots, not their roots. With `is_hasty` there is no
// branch, and the result stands only if every pivot is a normal number.
FUNCTION void factor_square(Square* square, bool is_hasty) {
    UNROLL_ON_GPU
    for (int step = 0; step < INNER; step++) {
        scalar* const column = square->values[step];
        const real pivot = real_part(column[step]);
        square->inverse_roots[step] = is_hasty ? inverse_root_of_moderate(pivot) : rsqrt(pivot);
        UNROLL_ON_GPU
        for (int row = step + 1; row < INNER; row++) {
            column[row] = times_real(column[row], square->inverse_roots[step]);
            UNROLL_ON_GPU
            for (int col = step + 1; col <= row; col++)
                square->values[col][row] = multiply_subtract(
                    column[row], conjugate_if(true, column[col]), square->values[col][row]);
        }
    }
}
