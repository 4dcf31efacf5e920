// Linear combinations of up to five matrices and the identity, with real weights for each matrix of
// a batch. A thread loads one element of each before it stores any, so they may be overwritten.

#define MAX_TERMS 5

KERNEL combine(index_t first_group, Elements elements, Terms terms, GLOBAL const real* weights,
               GLOBAL scalar* x0, GLOBAL scalar* x1, GLOBAL scalar* x2, GLOBAL scalar* x3,
               GLOBAL scalar* x4, Strides strides) {
    const Place place = place_of(elements, OWN_TEAM);
    if (place.matrix >= elements.count) return;
    const index_t own = offset_at(strides, place);
    GLOBAL scalar* const matrices[MAX_TERMS] = {x0 + own, x1 + own, x2 + own, x3 + own, x4 + own};
    scalar given[MAX_TERMS];
    UNROLL
    for (int n = 0; n < MAX_TERMS; n++) given[n] = n < terms.inputs ? *matrices[n] : ZERO;
    weights += terms.are_shared ? 0 : place.matrix * terms.outputs * (terms.inputs + 1);
    UNROLL
    for (int output = 0; output < MAX_TERMS; output++) {
        if (output < terms.first_output || output >= terms.first_output + terms.outputs) continue;
        scalar sum = ZERO;
        UNROLL
        for (int n = 0; n < MAX_TERMS; n++) {
            if (n < terms.inputs && weights[n] != 0)
                sum = add(sum, times_real(given[n], weights[n]));
        }
        *matrices[output] =
            add(sum, from_parts(place.row == place.col ? weights[terms.inputs] : 0, 0));
        weights += terms.inputs + 1;
    }
}
