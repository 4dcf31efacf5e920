// What Jacobi's methods share: the scaling of a matrix, plane rotations, and the order of results.
//
// Defines: COLS.

#define EPSILON BY_PRECISION(0x1p-23f, 0x1p-52)
// The largest element gets this exponent, so that squares have the whole range to themselves.
#define TOP BY_PRECISION(55, 500)
#define LEAST_EXPONENT BY_PRECISION(-149, -1074)

enum {
    // A column that is an exact multiple of another may only shrink by EPSILON in each sweep.
    MAX_SWEEPS = 60,
    // In a sweep every two columns meet, as in a round-robin tournament. So many of them move in a
    // circle, and any other stays last.
    CIRCLE = (COLS - 1) | 1,
};

// What is known of a matrix once its elements have been read.
typedef struct {
    real size;  // the greatest finite part
    int spoilt; // the status for the first column that is not finite, or MIN_INT
} Survey;

FUNCTION Survey empty_survey(void) {
    const Survey survey = {0, MIN_INT};
    return survey;
}

FUNCTION real greater_part(scalar value) {
    return fmax(fabs(real_part(value)), fabs(imaginary_part(value)));
}

FUNCTION void take_account(Survey* survey, scalar value, int col) {
    if (is_finite(value))
        survey->size = fmax(survey->size, greater_part(value));
    else
        survey->spoilt = max(survey->spoilt, -col - 1);
}

FUNCTION bool is_spoilt(Survey survey) { return survey.spoilt > MIN_INT; }
FUNCTION real nan_if_spoilt(Survey survey) { return is_spoilt(survey) ? INFINITY - INFINITY : 0; }
FUNCTION int exponent_of(Survey survey) {
    return survey.size > 0 ? ilogb(survey.size) : LEAST_EXPONENT;
}

// `largest` is the greatest of the values in size, with the scaling undone.
FUNCTION int status_of(Survey survey, bool has_converged, real largest) {
    if (is_spoilt(survey)) return survey.spoilt;
    return !has_converged ? NOT_CONVERGED : isfinite(largest) ? 0 : OVERFLOWED;
}

// The whole power may be out of range.
FUNCTION scalar shifted(scalar value, int power) {
    const real first = power_of_two(power / 2), second = power_of_two(power - power / 2);
    return times_real(times_real(value, first), second);
}

typedef struct {
    real cosine;
    scalar sine, tangent;
} Rotation;

// The smaller of the rotations that make [-gap, coupling; conj(coupling), gap] diagonal, or the
// identity. There is no branch, so that the rotations of a step hide one another's latency.
FUNCTION Rotation diagonalising(real gap, scalar coupling, bool rotates) {
    const real squares = gap * gap + squared_modulus(coupling);
    const real root = copysign(squares * inverse_root_of_moderate(squares), gap);
    Rotation turn;
    turn.tangent = rotates ? times_real(coupling, reciprocal_of_moderate(gap + root)) : ZERO;
    turn.cosine = rotates ? inverse_root_of_moderate(1 + squared_modulus(turn.tangent)) : 1;
    turn.sine = times_real(turn.tangent, turn.cosine);
    return turn;
}

// Multiplies the row [x, y] by a rotation.
FUNCTION void rotate_pair(scalar* x, scalar* y, Rotation turn) {
    const scalar old = *x;
    *x = multiply_subtract(conjugate_if(true, turn.sine), *y, times_real(old, turn.cosine));
    *y = multiply_add(turn.sine, old, times_real(*y, turn.cosine));
}

// The column that meets column j in a step of a sweep, if the circle has turned by `turns`.
FUNCTION int partner_of(int j, int turns) {
    return j == CIRCLE / 2 ? COLS - 1 : (CIRCLE - 1 - j + turns) % CIRCLE;
}

// Where value j stands once they are sorted. Equal ones keep their order.
FUNCTION int place_of(const real* values, int j, bool is_ascending) {
    int place = 0;
    UNROLL_ON_GPU
    for (int k = 0; k < COLS; k++) {
        const bool precedes = is_ascending ? values[k] < values[j] : values[k] > values[j];
        place += precedes || (k < j && values[k] == values[j]);
    }
    return place;
}
