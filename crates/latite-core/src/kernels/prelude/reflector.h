// The Householder reflector H = I - tau * v * v^H that takes a column (head, tail) to (beta, 0),
// as LAPACK's larfg defines it: H^H is applied, beta is real, and v starts with 1.

typedef struct {
    scalar beta;
    scalar tau;
    Divisor divisor; // the tail over this is the rest of v
} Reflector;

// The factor that brings a column into range if this sum of its squares overflowed or lost digits,
// and else 1.
FUNCTION real scale_for_squares(real squares) {
    if (squares < BY_PRECISION(0x1p-80f, 0x1p-900)) return BY_PRECISION(0x1p100f, 0x1p600);
    return squares < BY_PRECISION(0x1p100f, 0x1p900) ? 1 : BY_PRECISION(0x1p-80f, 0x1p-600);
}

// `tail_squares` is the sum of the squares of the tail, after that was multiplied by `scale`. All
// is then in range, so the root and the reciprocals need no branch.
FUNCTION Reflector reflector_of(scalar head, real tail_squares, real scale) {
    const scalar scaled = times_real(head, scale);
    const real squares = squared_modulus(scaled) + tail_squares;
    const real inverse = copysign(inverse_root_of_moderate(squares), real_part(scaled));
    const real beta = -root_from_inverse(squares, inverse);
    const scalar gap = add(scaled, from_parts(-beta, 0));
    const bool is_identity = tail_squares == 0 && imaginary_part(scaled) == 0;

    Reflector reflector;
    reflector.beta = is_identity ? head : from_parts(scale == 1 ? beta : beta / scale, 0);
    reflector.tau = is_identity ? ZERO : times_real(gap, inverse);
    reflector.divisor.reciprocal = is_identity ? ZERO : divisor_of_moderate(gap).reciprocal;
    reflector.divisor.scale = scale;
    return reflector;
}
