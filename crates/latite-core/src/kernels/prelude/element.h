// An `element` is what a matrix holds: a `scalar`, or 16 bits that stand for one.
//
// A kernel that defines PACK moves that many adjacent elements at a time, as a `Pack`.

#define IS_HALF (IS_F16 || IS_BF16)

#if !IS_HALF

typedef scalar element;
#define ELEMENT_BYTES SCALAR_BYTES
FUNCTION scalar widen(element stored) { return stored; }
FUNCTION element narrow(scalar value) { return value; }

#else

typedef unsigned short element;
#define ELEMENT_BYTES 2

#if IS_BF16

typedef union {
    float value;
    unsigned bits;
} FloatBits;

FUNCTION scalar widen(element stored) {
    FloatBits wide;
    wide.bits = (unsigned)stored << 16;
    return wide.value;
}

// Ties go to even. Rounding a NaN could make it an infinity.
FUNCTION element narrow(scalar value) {
    FloatBits wide;
    wide.value = value;
    return value != value ? 0x7fc0 : (wide.bits + 0x7fff + (wide.bits >> 16 & 1)) >> 16;
}

#else

FUNCTION scalar widen(element stored) { return float_from_f16(stored); }
FUNCTION element narrow(scalar value) { return f16_from_float(value); }

#endif
#endif

#ifdef PACK
typedef struct ALIGNED_TO(PACK* ELEMENT_BYTES) {
    element values[PACK];
} Pack;
#endif

FUNCTION index_t offset_of(ConjStrides view, index_t matrix, index_t row, index_t col) {
    return matrix_start(view.strides, matrix) + at(view.strides, row, col);
}

FUNCTION scalar value_at(GLOBAL const element* buffer, ConjStrides view, index_t matrix,
                         index_t row, index_t col) {
    return conjugate_if(view.conjugates, widen(buffer[offset_of(view, matrix, row, col)]));
}

// Sets target = alpha * sum + beta * target. With beta = 0 the target is not read.
FUNCTION void update(GLOBAL element* target, scalar alpha, scalar sum, scalar beta) {
    sum = scale(alpha, sum);
    *target = narrow(is_zero(beta) ? sum : add(sum, scale(beta, widen(*target))));
}
