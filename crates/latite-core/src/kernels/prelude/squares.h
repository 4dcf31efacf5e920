// Blue's sum of squares, which neither overflows nor underflows: small, middling and large values
// have a sum each, at its own scale. The constants are LAPACK's, except that a middling float
// leaves room for 2^48 terms.

#if IS_DOUBLE
#define SMALL_BELOW 0x1p-511
#define LARGE_ABOVE 0x1p486
#define SMALL_SCALE 0x1p537
#define LARGE_SCALE 0x1p-538
#else
#define SMALL_BELOW 0x1p-63f
#define LARGE_ABOVE 0x1p40f
#define SMALL_SCALE 0x1p75f
#define LARGE_SCALE 0x1p-76f
#endif

enum { MIDDLING, SMALL, LARGE, SCALES };

FUNCTION void add_square(real sums[SCALES], real value) {
    const bool is_small = fabs(value) < SMALL_BELOW;
    const bool is_large = fabs(value) > LARGE_ABOVE;
    value *= is_small ? SMALL_SCALE : is_large ? LARGE_SCALE : 1;
    if (is_small) sums[SMALL] += value * value;
    if (is_large) sums[LARGE] += value * value;
    if (!is_small && !is_large) sums[MIDDLING] += value * value;
}

FUNCTION void add_squares(real sums[SCALES], scalar value) {
    add_square(sums, real_part(value));
    if (IS_COMPLEX) add_square(sums, imaginary_part(value));
}

// The root of the whole sum. `hypot` would let an infinity hide a NaN.
FUNCTION real root_of_squares(const real sums[SCALES]) {
    const real middling = sqrt(sums[MIDDLING]);
    if (isnan(middling)) return middling;
    return hypot(hypot(sqrt(sums[SMALL]) / SMALL_SCALE, middling), sqrt(sums[LARGE]) / LARGE_SCALE);
}
