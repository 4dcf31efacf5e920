// Stores a function's status, or in a second launch its result. The status is the first of some
// causes that is not 0, and the result is then NaN. Any other result that is not finite has
// overflowed.

KERNEL conclude(index_t first_group, Elements elements, Conclusion conclusion,
                GLOBAL const int* causes, GLOBAL scalar* from, ConjStrides from_strides,
                GLOBAL scalar* to, ConjStrides to_strides, GLOBAL int* statuses,
                Strides status_strides) {
    const Place place = place_of(elements, OWN_TEAM);
    if (place.matrix >= elements.count) return;
    causes += place.matrix * conclusion.causes;
    int info = 0;
    KEEP_ROLLED
    for (int n = 0; n < conclusion.causes && !info; n++) info = causes[n];
    if (conclusion.is_first) {
        statuses[matrix_start(status_strides, place.matrix)] = info;
        return;
    }
    const scalar element = get(matrix_of(from, from_strides, place.matrix), place.row, place.col);
    put(matrix_of(to, to_strides, place.matrix), place.row, place.col,
        info ? NOT_A_NUMBER : element);
    if (conclusion.has_statuses && !info && !is_finite(element))
        RAISE_TO(statuses + matrix_start(status_strides, place.matrix), OVERFLOWED);
}
