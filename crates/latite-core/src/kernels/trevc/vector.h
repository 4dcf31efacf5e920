// An eigenvector of A: its form, and its residual.
//
// Defines: IS_REAL, whether A is. All else is complex.

// These bound |A * x - value * x|_1 over n * eps * |A|_1. A vector within the first is left as it
// is. A refined one must be within the second, which leaves room for rounding under the documented
// bound of 30.
#define GOOD_RESIDUAL 4
#define MAX_RESIDUAL 20

#if IS_REAL
typedef real given_t;
#else
typedef scalar given_t;
#endif

FUNCTION Matrix column_of(Matrix a, int col) {
    a.start += col * a.across;
    return a;
}

// A real matrix's vector for a value below the axis is the conjugate of the one before it.
FUNCTION bool is_mirrored(scalar value) { return IS_REAL && imaginary_part(value) < 0; }

// Multiplies a vector by the powers of two that balancing took out of it, if any, and by one more
// that brings it into range.
FUNCTION void unbalance(Team team, int order, Matrix x, GLOBAL const int* exponents, int sign) {
    int largest = -(1 << 22);
    FOR_MEMBERS (i, 0, order) {
        const real size = largest_part(get(x, i, 0));
        if (size > 0) largest = max(largest, ilogb(size) + sign * exponents[i]);
    }
    largest = team_max_int(team, largest);
    FOR_MEMBERS (i, 0, order) put(x, i, 0, shifted(get(x, i, 0), sign * exponents[i] - largest));
}

// Gives a vector in range the length 1, with its largest element real and positive. A real matrix's
// complex vector also gives the next column its conjugate.
FUNCTION void normalise(Team team, int order, Matrix x, scalar value) {
    real own = -1;
    int place = 0;
    FOR_MEMBERS (i, 0, order) {
        const real square = squared_modulus(get(x, i, 0));
        if (square > own) own = square, place = i;
    }
    const real largest = team_max(team, own);
    place = -team_max_int(team, own == largest ? -place : 1 - order);
    const scalar phase = times_real(conjugate(get(x, place, 0)), 1 / sqrt(largest));
    TEAM_BARRIER();
    const bool is_real = IS_REAL && imaginary_part(value) == 0;
    real squares = 0;
    FOR_MEMBERS (i, 0, order) {
        const scalar turned = multiply(get(x, i, 0), phase);
        const scalar element =
            from_parts(real_part(turned), is_real || i == place ? 0 : imaginary_part(turned));
        squares += squared_modulus(element);
        put(x, i, 0, element);
    }
    const real scale = 1 / sqrt(team_sum(team, squares));
    FOR_MEMBERS (i, 0, order) {
        const scalar element = times_real(get(x, i, 0), scale);
        put(x, i, 0, element);
        if (IS_REAL && imaginary_part(value) > 0) put(x, i, 1, conjugate(element));
    }
    TEAM_BARRIER();
}

// A, over its largest part's power of two. That is in two factors, since it may be out of range.
typedef struct {
    GLOBAL const given_t* start;
    ConjStrides view;
    real factors[2];
    real unit; // eps * |A|_1
} Given;

FUNCTION Given given_of(Team team, int order, GLOBAL const given_t* a, ConjStrides view,
                        index_t matrix, int exponent, GLOBAL const real* norms) {
    real norm = 0;
    FOR_MEMBERS (j, 0, order) norm = fmax(norm, norms[j]);
    const Given given = {a + matrix_start(view.strides, matrix),
                         view,
                         {power_of_two(-exponent / 2), power_of_two(-exponent - -exponent / 2)},
                         ULP / 2 * team_max(team, norm)};
    return given;
}

// `value` is at the scale of `a`.
FUNCTION real residual_of(Team team, int order, Given a, scalar value, Matrix x) {
    real total = 0;
    FOR_MEMBERS (i, 0, order) {
        scalar sum = multiply(negate(value), get(x, i, 0));
        UNROLL_ON_GPU_BY(4)
        for (int j = 0; j < order; j++) {
            const given_t element = a.start[at(a.view.strides, i, j)];
#if IS_REAL
            sum = add(sum, times_real(get(x, j, 0), element * a.factors[0] * a.factors[1]));
#else
            const scalar scaled = times_real(times_real(element, a.factors[0]), a.factors[1]);
            sum = multiply_add(conjugate_if(a.view.conjugates, scaled), get(x, j, 0), sum);
#endif
        }
        total += magnitude(sum);
    }
    return team_sum(team, total) / (order * a.unit);
}
