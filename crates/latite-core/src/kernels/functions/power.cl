// Multiplies each eigenvector of a Hermitian matrix by a power of its eigenvalue, with a thread for
// each element. `power.rs` says which values have no power.

KERNEL weigh_by_powers(index_t first_group, Elements elements, real exponent, real shift,
                       real roundings, GLOBAL const real* values, GLOBAL const scalar* vectors,
                       GLOBAL scalar* weighed, Strides strides, GLOBAL int* statuses,
                       Strides status_strides) {
    const Place place = place_of(elements, OWN_TEAM);
    if (place.matrix >= elements.count) return;
    values += place.matrix * elements.cols;
    const real noise = roundings * fmax(fabs(values[0]), fabs(values[elements.cols - 1]));
    const bool is_whole = exponent == rint(exponent),
               is_rounded = !is_whole && values[place.col] >= -noise;
    const real value = (is_rounded ? fmax(values[place.col], (real)0) : values[place.col]) + shift;
    if (place.row == 0 && ((value < 0 && !is_whole) || (value == 0 && exponent < 0)))
        RAISE_TO(statuses + matrix_start(status_strides, place.matrix), OUTSIDE_DOMAIN);
    const index_t own = offset_at(strides, place);
    weighed[own] = times_real(vectors[own], pow(value, exponent));
}
