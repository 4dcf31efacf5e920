// The reflectors of three elements that chase a bulge, and the shifts that start one.

// P = I - tau * v * v^H, where v is (1, second, third).
typedef struct {
    scalar tau;
    scalar second;
    scalar third;
} ShortReflector;

typedef struct {
    ShortReflector p;
    scalar beta;
} Reflection;

FUNCTION Reflection reflection_of(scalar head, scalar second, scalar third, real squares,
                                  real scale) {
    const Reflector whole = reflector_of(head, squares, scale);
    const Reflection own = {
        {whole.tau, divided(second, whole.divisor), divided(third, whole.divisor)}, whole.beta};
    return own;
}

RARE_FUNCTION Reflection scaled_reflection_of(scalar head, scalar second, scalar third,
                                              real all_squares) {
    const real scale = scale_for_squares(all_squares);
    const real squares =
        squared_modulus(times_real(second, scale)) + squared_modulus(times_real(third, scale));
    // A tail whose square underflows must still be reflected, since it carries the shifts.
    const bool has_tail = !is_zero(second) | !is_zero(third);
    return reflection_of(head, second, third, squares + (has_tail ? MIN_NORMAL : 0), scale);
}

// The reflector whose adjoint takes x to (beta, 0, 0). It overwrites x[0] with beta.
//
// A sweep waits for each of these in turn, so the usual case is found before it is known to hold.
FUNCTION ShortReflector short_reflector(scalar* x) {
    const real tail = squared_modulus(x[1]) + squared_modulus(x[2]),
               all = squared_modulus(x[0]) + tail;
    const real inverse = copysign(inverse_root_of_moderate(all), real_part(x[0]));
    const real length = root_from_inverse(all, inverse);
    const scalar gap = add(x[0], from_parts(length, 0)),
                 reciprocal = divisor_of_moderate(gap).reciprocal;
    Reflection own = {
        {times_real(gap, inverse), multiply(x[1], reciprocal), multiply(x[2], reciprocal)},
        from_parts(-length, 0)};
    if (LEADING_BITS(tail) == 0 || !has_moderate_exponent(LEADING_BITS(all)))
        own = scaled_reflection_of(x[0], x[1], x[2], all);
    x[0] = own.beta;
    return own.p;
}

// x = x * P
FUNCTION void reflect_row(ShortReflector p, scalar* x) {
    const scalar sum =
        multiply(multiply_add(x[2], p.third, multiply_add(x[1], p.second, x[0])), p.tau);
    x[0] = subtract(x[0], sum);
    x[1] = multiply_subtract(sum, conjugate(p.second), x[1]);
    x[2] = multiply_subtract(sum, conjugate(p.third), x[2]);
}

FUNCTION ShortReflector conjugate_reflector(ShortReflector p) {
    const ShortReflector mirrored = {conjugate(p.tau), conjugate(p.second), conjugate(p.third)};
    return mirrored;
}

// x = P^H * x
FUNCTION void reflect_column(ShortReflector p, scalar* x) {
    reflect_row(conjugate_reflector(p), x);
}

// Reflects three elements in any address space. A sweep's last reflector has only two.
#define REFLECT_IN_PLACE(reflect, p, first, second, third, has_third)                              \
    {                                                                                              \
        scalar line[3] = {first, second, (has_third) ? third : ZERO};                              \
        reflect(p, line);                                                                          \
        first = line[0];                                                                           \
        second = line[1];                                                                          \
        if (has_third) third = line[2];                                                            \
    }

// The shifts first + i * spread and second - i * spread. If the spread is not zero, the two are
// equal, so a real matrix needs no complex number.
typedef struct {
    scalar first;
    scalar second;
    scalar spread;
} Shifts;

// The reflector for the first column of (H - s1) * (H - s2), from H's first two columns.
FUNCTION ShortReflector first_reflector(Shifts shifts, scalar h00, scalar h10, scalar h01,
                                        scalar h11, scalar h21) {
    const scalar first = subtract(h00, shifts.first), second = subtract(h00, shifts.second);
    const real spread = real_part(shifts.spread);
    // Dividing one factor by this keeps the product in range.
    const real size = fmax(magnitude(second) + spread + magnitude(h10), MIN_NORMAL);
    const real scale = reciprocal_of_moderate(size);
    const scalar below = times_real(h10, scale);
    const scalar square =
        multiply_add(first, times_real(second, scale), from_parts(spread * (spread * scale), 0));
    scalar column[3] = {multiply_add(h01, below, square),
                        multiply(below, add(first, subtract(h11, shifts.second))),
                        multiply(below, h21)};
    return short_reflector(column);
}
