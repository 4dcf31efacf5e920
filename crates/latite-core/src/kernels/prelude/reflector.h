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

// `tail_squares` is the sum of the squares of the tail, after that was multiplied by `scale`.
FUNCTION Reflector reflector_of(scalar head, real tail_squares, real scale) {
    const scalar scaled = times_real(head, scale);
    const real beta = -copysign(sqrt(squared_modulus(scaled) + tail_squares), real_part(scaled));
    const scalar gap = add(scaled, from_parts(-beta, 0));
    const bool is_identity = tail_squares == 0 && imaginary_part(scaled) == 0;

    Reflector reflector;
    reflector.beta = is_identity ? head : from_parts(scale == 1 ? beta : beta / scale, 0);
    reflector.tau = is_identity ? ZERO : times_real(gap, -reciprocal_of(beta));
#if IS_COMPLEX
    const scalar inverse = times_real(conjugate_if(true, gap), reciprocal_of(squared_modulus(gap)));
#else
    const scalar inverse = reciprocal_of(gap);
#endif
    reflector.divisor.reciprocal = is_identity ? ZERO : inverse;
    reflector.divisor.scale = scale;
    return reflector;
}

// Whether a column needs a reflector, and no scaling to find it.
FUNCTION bool are_moderate(scalar head, real tail_squares) {
    return is_moderate(from_parts(tail_squares, 0)) &
           is_moderate(from_parts(tail_squares + squared_modulus(head), 0));
}

// The same for such a column, with no branch and no division.
FUNCTION Reflector reflector_of_moderate(scalar head, real tail_squares) {
    const real squares = tail_squares + squared_modulus(head);
    const real inverse = copysign(inverse_root_of_moderate(squares), real_part(head));
    const real rough = squares * inverse;
    const real length = fma(fma(-rough, rough, squares), inverse / 2, rough);
    const scalar gap = add(head, from_parts(length, 0));
    const Reflector reflector = {from_parts(-length, 0), times_real(gap, inverse),
                                 divisor_of_moderate(gap)};
    return reflector;
}
