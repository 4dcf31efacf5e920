// The squarings of the exponential, which keep an iterate as X = D + E.
//
// D is diagonal, with a 1 wherever X's own diagonal is still near 1, and else a 0. An element that
// differs little from 1 so keeps the digits of that difference, and more squarings than a mode
// needs cost it no accuracy. Then X^2 = D + (E^2 + D * E + E * D).

FUNCTION scalar squared_element(scalar of_square, scalar own, int units) {
    return units ? add(of_square, times_real(own, units)) : of_square;
}

FUNCTION scalar exponential_of(scalar z) {
    const real size = exp(real_part(z));
    if (imaginary_part(z) == 0) return from_parts(size, 0);
    // The library's sine would need a stack, for arguments so large that they have no phase.
    const real turns =
        rint(imaginary_part(z) * (real)BY_PRECISION(0.15915494f, 0.15915494309189535));
    const real rough = fma(-turns, BY_PRECISION(6.2831855f, 6.283185307179586), imaginary_part(z));
    const real angle = fma(-turns, BY_PRECISION(-1.7484555e-7f, 2.4492935982947064e-16), rough);
    const real halves = angle * BY_PRECISION(0.31830987f, 0.3183098861837907);
    return from_parts(size * cospi(halves), size * sinpi(halves));
}

// Gives E's diagonal element when `left` squarings remain, and updates D's. The diagonal of a
// triangular matrix's exponential is known, as Al-Mohy and Higham observe, from A's element
// `given`.
FUNCTION scalar settled(scalar element, int* unit, int left, bool is_triangular, scalar given) {
    const bool leaves_one = *unit && (magnitude(element) > (real)0.5 || left == 0 || is_triangular);
    if (leaves_one) *unit = 0;
    if (is_triangular) return exponential_of(shifted(given, -left));
    return leaves_one ? add(element, ONE) : element;
}
