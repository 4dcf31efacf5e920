// Arithmetic that gives the same bits on every device: no product is contracted with a sum.

typedef unsigned word;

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
