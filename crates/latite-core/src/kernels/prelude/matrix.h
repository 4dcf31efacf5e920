// One matrix of a view, and the sizes and powers of two by which its elements are kept in range.

#define ULP BY_PRECISION(0x1p-23f, 0x1p-52)
#define MIN_NORMAL BY_PRECISION(0x1p-126f, 0x1p-1022)
// Beside an element near 1, anything smaller is as good as zero. Its product with an ulp is normal.
#define TINY (MIN_NORMAL / ULP)
#define NOT_A_NUMBER from_parts((real)INFINITY * 0, (real)INFINITY * 0)

typedef struct {
    GLOBAL scalar* start;
    index_t down;
    index_t across;
    bool conjugates;
} Matrix;

FUNCTION Matrix matrix_of(GLOBAL scalar* buffer, ConjStrides view, index_t matrix) {
    const Matrix own = {buffer + matrix_start(view.strides, matrix), view.strides.row,
                        view.strides.col, IS_COMPLEX && view.conjugates};
    return own;
}

FUNCTION scalar get(Matrix a, int row, int col) {
    return conjugate_if(a.conjugates, a.start[row * a.down + col * a.across]);
}

FUNCTION void put(Matrix a, int row, int col, scalar value) {
    a.start[row * a.down + col * a.across] = conjugate_if(a.conjugates, value);
}

FUNCTION scalar conjugate(scalar z) { return conjugate_if(true, z); }
FUNCTION scalar subtract(scalar a, scalar b) { return add(a, negate(b)); }

FUNCTION real largest_part(scalar z) {
    return IS_COMPLEX ? fmax(fabs(real_part(z)), fabs(imaginary_part(z))) : fabs(real_part(z));
}

// C's ilogb of a finite size, or 0 for zero.
FUNCTION int exponent_of(real size) { return size > 0 ? ilogb(size) : 0; }

FUNCTION scalar shifted(scalar z, int power) {
    return from_parts(ldexp(real_part(z), power), IS_COMPLEX ? ldexp(imaginary_part(z), power) : 0);
}

// The root whose real part is not negative. A real number must not be negative itself.
FUNCTION scalar principal_root(scalar z) {
    const real re = real_part(z), im = imaginary_part(z);
    if (!IS_COMPLEX) return from_parts(sqrt(re), 0);
    const int half_power = exponent_of(largest_part(z)) / 2;
    const scalar unit = shifted(z, -2 * half_power);
    const real larger = ldexp(sqrt((modulus(unit) + fabs(real_part(unit))) / 2), half_power);
    const real smaller = larger == 0 ? 0 : im / (2 * larger);
    return re >= 0 ? from_parts(larger, smaller) : from_parts(fabs(smaller), copysign(larger, im));
}
