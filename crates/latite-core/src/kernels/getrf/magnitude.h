// The magnitude of a pivot candidate as an integer, which a warp can reduce in one instruction.

#if IS_DOUBLE
typedef index_t magnitude_t;
#else
typedef int magnitude_t;
#endif

// A search compares the leading 32 bits first, and reads these low ones only to break a tie.
#define LOW_BITS BY_PRECISION(0, 32)

// The bits order as the magnitude does. NaN is the largest, so that it is chosen and reported.
FUNCTION magnitude_t magnitude_bits(scalar value) {
    union {
        real size;
        magnitude_t bits;
    } both;
    both.size = IS_COMPLEX ? magnitude(value) : real_part(value);
    return both.bits & BY_PRECISION(0x7fffffff, 0x7fffffffffffffff);
}
