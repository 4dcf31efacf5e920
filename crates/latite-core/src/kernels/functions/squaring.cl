// Ends one squaring of the exponential, given the product E^2, with a thread for each element of E.
// Step 0 only settles the diagonal. A matrix that has had all its squarings is left as it is.

KERNEL end_squaring(index_t first_group, Elements elements, int step, int is_tangent,
                    GLOBAL const Schedule* schedules, GLOBAL const int* units,
                    GLOBAL int* new_units, GLOBAL const scalar* square, GLOBAL scalar* e,
                    Strides strides, GLOBAL scalar* a, ConjStrides a_strides) {
    const Place place = place_of(elements, OWN_TEAM);
    if (place.matrix >= elements.count) return;
    const Schedule schedule = schedules[place.matrix];
    if (step > schedule.squarings) return;
    const index_t own = offset_at(strides, place), first = place.matrix * elements.rows;
    int unit = step == 0 ? 1 : units[first + place.row];
    scalar element = e[own];
    if (step > 0) element = squared_element(square[own], element, unit + units[first + place.col]);
    if (place.row == place.col && !is_tangent) {
        const scalar given = get(matrix_of(a, a_strides, place.matrix), place.row, place.row);
        element = settled(element, &unit, schedule.squarings - step, schedule.is_triangular, given);
        new_units[first + place.row] = unit;
    }
    e[own] = element;
}
