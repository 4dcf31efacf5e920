// Returns value / pivot. Two equal rows must leave an exactly zero pivot, so their multiplier must
// be exactly 1.
FUNCTION scalar multiplier(scalar value, scalar pivot, Divisor divisor) {
#if IS_COMPLEX
    const bool is_equal =
        (real_part(value) == real_part(pivot)) & (imaginary_part(value) == imaginary_part(pivot));
    return is_equal ? ONE : divided(value, divisor);
#else
    return round_up_to_power_of_two(divided(value, divisor));
#endif
}
