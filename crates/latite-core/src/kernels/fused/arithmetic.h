// Arithmetic that gives the same bits on every device: no product is contracted with a sum.

typedef unsigned word;

#ifdef __OPENCL_VERSION__

#pragma OPENCL FP_CONTRACT OFF
typedef ulong wide_word;
#define TIMES(a, b) ((a) * (b))
#define HIGH_PRODUCT mul_hi

#else

typedef unsigned long long wide_word;
FUNCTION float TIMES(float a, float b) { return __fmul_rn(a, b); }
FUNCTION double TIMES(double a, double b) { return __dmul_rn(a, b); }
FUNCTION word HIGH_PRODUCT(word a, word b) { return __umulhi(a, b); }
FUNCTION wide_word HIGH_PRODUCT(wide_word a, wide_word b) { return __umul64hi(a, b); }

#endif

#define WRAPPING(a, sign, b) ((index_t)((wide_word)(a)sign(wide_word)(b)))

typedef union {
    float value;
    word bits;
} FloatBits;

FUNCTION float float_from_bits(word bits) {
    FloatBits both;
    both.bits = bits;
    return both.value;
}

FUNCTION word bits_of_float(float value) {
    FloatBits both;
    both.value = value;
    return both.bits;
}

#if USES_DOUBLE
typedef union {
    double value;
    wide_word bits;
} DoubleBits;

FUNCTION double double_from_bits(wide_word bits) {
    DoubleBits both;
    both.bits = bits;
    return both.value;
}

FUNCTION wide_word bits_of_double(double value) {
    DoubleBits both;
    both.value = value;
    return both.bits;
}
#endif
