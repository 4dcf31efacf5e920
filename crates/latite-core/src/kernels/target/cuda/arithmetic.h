// Reciprocals and conversions in CUDA. See ../arithmetic.h.

FUNCTION real rough_reciprocal(real x) {
    real guess;
    asm(BY_PRECISION("rcp.approx.ftz.f32 %0, %1;", "rcp.approx.ftz.f64 %0, %1;")
        : BY_PRECISION("=f", "=d")(guess)
        : BY_PRECISION("f", "d")(x));
    return guess;
}

// These are the steps of CUDA's own division, less its branch for extreme numbers. The compiler
// could move no instruction across that branch.
FUNCTION real reciprocal_of_moderate(real x) {
    const real guess = rough_reciprocal(x), error = fma(-x, guess, (real)1);
    const real close = IS_DOUBLE ? fma(guess, fma(error, error, error), guess) : guess;
    return fma(close, fma(-x, close, (real)1), close);
}

FUNCTION real reciprocal_of(real x) {
    const real refined = reciprocal_of_moderate(x);
    return isnan(refined) ? rough_reciprocal(x) : refined;
}

// One step of third order makes the hardware's guess good to the last place.
FUNCTION real inverse_root_of_moderate(real x) {
    real guess;
    asm(BY_PRECISION("rsqrt.approx.ftz.f32 %0, %1;", "rsqrt.approx.ftz.f64 %0, %1;")
        : BY_PRECISION("=f", "=d")(guess)
        : BY_PRECISION("f", "d")(x));
    const real root = x * guess,
               error = fma(-fma(x, guess, -root), guess, fma(-root, guess, (real)1));
    return fma(guess * error, fma(error, (real)0.375, (real)0.5), guess);
}

#define BITS_OF_FLOAT __float_as_int
#define HIGH_BITS_OF_DOUBLE __double2hiint

#define COMPUTE_NOW(x) asm volatile("" : BY_PRECISION("+f", "+d")(x))

FUNCTION float float_from_f16(unsigned short bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

FUNCTION unsigned short f16_from_float(float value) {
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}
