// Division as a product with a reciprocal, which many quotients can share.
//
// The reciprocal of a number near either end of the range would overflow or lose digits. Such a
// divisor is first scaled by a power of two, and so is each dividend.

#define ONE from_parts(1, 0)
#define LEADING_BITS BY_PRECISION(BITS_OF_FLOAT, HIGH_BITS_OF_DOUBLE)

typedef struct {
    scalar reciprocal;
    real scale;
} Divisor;

FUNCTION scalar times_real(scalar z, real r) {
    return from_parts(real_part(z) * r, imaginary_part(z) * r);
}

// 2^power, which must be a normal number.
FUNCTION real power_of_two(int power) {
    union {
        real_bits bits;
        real value;
    } number = {(real_bits)(power + BY_PRECISION(127, 1023)) << BY_PRECISION(23, 52)};
    return number.value;
}

// Forces a value to be computed here. The compiler would rather keep its inputs until it is used.
FUNCTION scalar computed_now(scalar value) {
    real re = real_part(value), im = imaginary_part(value);
    COMPUTE_NOW(re);
    if (IS_COMPLEX) COMPUTE_NOW(im);
    return from_parts(re, im);
}

FUNCTION real squared_modulus(scalar z) {
    const real re = real_part(z), im = imaginary_part(z);
    return IS_COMPLEX ? re * re + im * im : re * re;
}

// Whether even the square of a size with these leading bits is far from the ends of the range.
FUNCTION bool has_moderate_exponent(int bits) { return (unsigned)(bits - 0x28000000) < 0x30000000; }

// Comparing the bits is quicker than comparing floats.
FUNCTION bool is_moderate(scalar value) {
    const real size = IS_COMPLEX ? magnitude(value) : real_part(value);
    return has_moderate_exponent(LEADING_BITS(size) & 0x7fffffff);
}

FUNCTION Divisor divisor_of_moderate(scalar value) {
    Divisor divisor;
    divisor.scale = 1;
#if IS_COMPLEX
    const real inverse_square = reciprocal_of_moderate(squared_modulus(value));
    divisor.reciprocal = times_real(conjugate_if(true, value), inverse_square);
#else
    divisor.reciprocal = reciprocal_of_moderate(value);
#endif
    return divisor;
}

// Gives 1 for a size between 1 / limit and limit, and otherwise the factor that moves it towards 1.
FUNCTION real range_scale(real size, real limit, real factor) {
    const real unless_small = size > limit ? 1 / factor : 1;
    return size < 1 / limit ? factor : unless_small;
}

FUNCTION real scale_of_divisor(real size) {
    return range_scale(size, BY_PRECISION(0x1p90f, 0x1p950), BY_PRECISION(0x1p60f, 0x1p200));
}

FUNCTION Divisor divisor_of(scalar value) {
    const real re = fabs(real_part(value));
    const real size = IS_COMPLEX ? fmax(re, fabs(imaginary_part(value))) : re;
    Divisor divisor;
    divisor.scale = scale_of_divisor(size);
    value = times_real(value, divisor.scale);
#if IS_COMPLEX
    // The square needs a narrower range still.
    const real inner = range_scale(size * divisor.scale, BY_PRECISION(0x1p45f, 0x1p450),
                                   BY_PRECISION(0x1p70f, 0x1p700));
    value = times_real(value, inner);
    value = times_real(conjugate_if(true, value), reciprocal_of(squared_modulus(value)));
    divisor.reciprocal = times_real(value, inner);
#else
    divisor.reciprocal = reciprocal_of(value);
#endif
    return divisor;
}

FUNCTION scalar divided(scalar dividend, Divisor divisor) {
    return multiply(times_real(dividend, divisor.scale), divisor.reciprocal);
}

// The root of a normal number, with the sign of its inverse root. One step of Newton's rounds it
// well.
FUNCTION real root_from_inverse(real square, real inverse_root) {
    const real rough = square * inverse_root;
    return fma(fma(-rough, rough, square), inverse_root / 2, rough);
}

// x * (1 / x) may fall one ulp short of 1. This rounds the number just below each power of two up
// to that power. It leaves every other number as it is, since the added term is under half an ulp.
FUNCTION real round_up_to_power_of_two(real quotient) {
    return fma(quotient, BY_PRECISION(0x1.000002p-25f, 0x1.0000000000001p-54), quotient);
}
