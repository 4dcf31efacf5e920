// Arithmetic on `scalar`, the element type, and `real`, the type of its parts.

#if IS_DOUBLE
typedef double real;
typedef double2 real_pair;
typedef index_t real_bits; // an integer as wide as a real
#define BY_PRECISION(single, twice) twice
#else
typedef float real;
typedef float2 real_pair;
typedef int real_bits;
#define BY_PRECISION(single, twice) single
#endif

#if IS_COMPLEX

typedef real_pair scalar;

FUNCTION scalar from_parts(real re, real im) {
    scalar z;
    z.x = re;
    z.y = im;
    return z;
}
FUNCTION real real_part(scalar z) { return z.x; }
FUNCTION real imaginary_part(scalar z) { return z.y; }
FUNCTION bool is_zero(scalar z) { return z.x == 0 && z.y == 0; }
FUNCTION bool is_finite(scalar z) { return isfinite(z.x) && isfinite(z.y); }
FUNCTION real modulus(scalar z) { return hypot(z.x, z.y); }
// LAPACK's cabs1, the cheaper measure by which it picks pivots.
FUNCTION real magnitude(scalar z) { return fabs(z.x) + fabs(z.y); }
FUNCTION scalar add(scalar a, scalar b) { return from_parts(a.x + b.x, a.y + b.y); }
FUNCTION scalar negate(scalar z) { return from_parts(-z.x, -z.y); }
FUNCTION scalar divide_by_real(scalar z, real r) { return from_parts(z.x / r, z.y / r); }

FUNCTION scalar multiply(scalar a, scalar b) {
    return from_parts(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

FUNCTION scalar multiply_add(scalar a, scalar b, scalar c) {
    return from_parts((c.x + a.x * b.x) - a.y * b.y, (c.y + a.x * b.y) + a.y * b.x);
}

// A real coefficient scales each part alone, or 1 * (inf + 0i) would gain a NaN.
FUNCTION scalar scale(scalar coefficient, scalar z) {
    if (coefficient.y == 0) return from_parts(coefficient.x * z.x, coefficient.x * z.y);
    return multiply(coefficient, z);
}

// b is scaled by its larger part, so that |b|^2 cannot overflow or underflow. That scale is taken
// out first if it shrinks a and last if it grows it, so only a quotient that is too large
// overflows.
FUNCTION scalar divide(scalar a, scalar b) {
    const real size = fmax(fabs(b.x), fabs(b.y));
    const scalar unit = divide_by_real(b, size);
    const real square = unit.x * unit.x + unit.y * unit.y;
    const scalar inverse = from_parts(unit.x / square, -unit.y / square);
    if (size < 1) return divide_by_real(multiply(a, inverse), size);
    return multiply(divide_by_real(a, size), inverse);
}

#else

typedef real scalar;

FUNCTION scalar from_parts(real re, real im) { return re; }
FUNCTION real real_part(scalar x) { return x; }
FUNCTION real imaginary_part(scalar x) { return 0; }
FUNCTION bool is_zero(scalar x) { return x == 0; }
FUNCTION bool is_finite(scalar x) { return isfinite(x); }
FUNCTION real modulus(scalar x) { return fabs(x); }
FUNCTION real magnitude(scalar x) { return fabs(x); }
FUNCTION scalar add(scalar a, scalar b) { return a + b; }
FUNCTION scalar negate(scalar x) { return -x; }
FUNCTION scalar divide_by_real(scalar x, real r) { return x / r; }
FUNCTION scalar multiply(scalar a, scalar b) { return a * b; }
FUNCTION scalar multiply_add(scalar a, scalar b, scalar c) { return c + a * b; }
FUNCTION scalar scale(scalar coefficient, scalar x) { return coefficient * x; }
FUNCTION scalar divide(scalar a, scalar b) { return a / b; }

#endif

#define ZERO from_parts(0, 0)

FUNCTION scalar conjugate_if(bool condition, scalar z) {
    return from_parts(real_part(z), condition ? -imaginary_part(z) : imaginary_part(z));
}

// Gives c - a * b.
FUNCTION scalar multiply_subtract(scalar a, scalar b, scalar c) {
    return multiply_add(negate(a), b, c);
}
