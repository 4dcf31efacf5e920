// Reads the eigenvalues off a Schur form, and stores them.

// An eigenvalue is complex whatever the matrix is.
typedef struct {
    GLOBAL real_pair* start;
    index_t stride;
    bool conjugates;
} Values;

FUNCTION Values values_of(GLOBAL real_pair* buffer, ConjStrides view, index_t matrix) {
    const Values values = {buffer + matrix_start(view.strides, matrix), view.strides.row,
                           view.conjugates != 0};
    return values;
}

FUNCTION void put_value(Values values, int index, real re, real im) {
    real_pair value;
    value.x = re;
    value.y = values.conjugates ? -im : im;
    values.start[index * values.stride] = value;
}

// The other index of a real block of order 2, or else this one.
FUNCTION int partner_of(Form form, int index) {
    if (IS_COMPLEX) return index;
    if (index + 1 < form.order && !is_zero(H(index + 1, index))) return index + 1;
    return index > 0 && !is_zero(H(index, index - 1)) ? index - 1 : index;
}

// Stores an eigenvalue times 2^power, and says whether that is finite.
FUNCTION bool store_value(Form form, int index, int power, Values values) {
    const int partner = partner_of(form, index);
    const real spread = sqrt(magnitude(H(index, partner))) * sqrt(magnitude(H(partner, index)));
    const real im = partner == index ? imaginary_part(H(index, index)) : (partner - index) * spread;
    const real parts[2] = {ldexp(real_part(H(index, index)), power), ldexp(im, power)};
    put_value(values, index, parts[0], parts[1]);
    return isfinite(parts[0]) && isfinite(parts[1]);
}
