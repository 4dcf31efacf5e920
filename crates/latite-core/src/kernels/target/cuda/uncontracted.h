// Arithmetic without contraction in CUDA. See ../uncontracted.h.

typedef unsigned long long wide_word;
FUNCTION float TIMES(float a, float b) { return __fmul_rn(a, b); }
FUNCTION double TIMES(double a, double b) { return __dmul_rn(a, b); }
FUNCTION unsigned HIGH_PRODUCT(unsigned a, unsigned b) { return __umulhi(a, b); }
FUNCTION wide_word HIGH_PRODUCT(wide_word a, wide_word b) { return __umul64hi(a, b); }

// Through a cast, the compiler would move a choice of floats to the doubles, where it costs two.
FUNCTION double TO_DOUBLE(float value) {
    double wide;
    asm("cvt.f64.f32 %0, %1;" : "=d"(wide) : "f"(value));
    return wide;
}
FUNCTION double TO_DOUBLE(double value) { return value; }
