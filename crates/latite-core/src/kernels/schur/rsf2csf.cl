// The complex Schur form of a real one, as SciPy's rsf2csf: T' = G^H * T * G and Z' = Z * G.
//
// G has a rotation for each diagonal block [a, b; c, a] of T. The rotations share no index, so a
// thread finds an element of each result from up to four of T and two of Z.
//
// Defines: RUN, the elements of a row that a thread takes.

// A column of G has `own` on the diagonal and i * `other` in its partner's row.
typedef struct {
    int partner;
    real own;
    real other;
} Column;

#define T(i, j) t[at(strides, i, j)]

FUNCTION Column column_of(int index, int order, GLOBAL const real* t, Strides strides,
                          GLOBAL const real* noise, bool has_noise) {
    Column column = {index, 1, 0};
    if (index + 1 < order && T(index + 1, index) != 0) column.partner = index + 1;
    if (index > 0 && T(index, index - 1) != 0) column.partner = index - 1;
    if (column.partner == index) return column;
    const int first = min(index, column.partner);
    const real b = fabs(T(first, first + 1)), c = T(first + 1, first), larger = fmax(b, fabs(c));
    // Any basis suits a block that is only rounding error, and this one keeps a vector farthest
    // from its conjugate.
    const bool is_noise = has_noise && larger <= noise[first] * noise[order + first + 1];
    const real upper = is_noise ? 1 : b / larger, lower = is_noise ? 1 : fabs(c) / larger;
    column.own = sqrt(upper / (upper + lower));
    column.other = copysign(sqrt(lower / (upper + lower)), -c);
    return column;
}

// An element on or above the diagonal of T'.
FUNCTION scalar element_of(GLOBAL const real* t, Strides strides, int i, int j, Column left,
                           Column right) {
    if (i == j) {
        const real spread = sqrt(fabs(T(i, right.partner))) * sqrt(fabs(T(right.partner, i)));
        return from_parts(T(i, i), right.partner == i ? 0 : (right.partner - i) * spread);
    }
    if (i == right.partner) return from_parts(T(i, j) + T(j, i), 0);
    const scalar own = from_parts(T(i, j) * right.own, T(i, right.partner) * right.other);
    const scalar other =
        from_parts(T(left.partner, j) * right.own, T(left.partner, right.partner) * right.other);
    return multiply_add(from_parts(0, -left.other), other, times_real(own, left.own));
}

KERNEL make_schur_complex(index_t first_group, Conversion problem, GLOBAL const real* t,
                          GLOBAL const real* z, Strides strides, GLOBAL scalar* complex_t,
                          GLOBAL scalar* complex_z, Strides complex_strides,
                          GLOBAL const real* noise, GLOBAL const Record* earlier) {
    const int order = (int)problem.order;
    const int runs = (order + RUN - 1) / RUN;
    const index_t number = GROUP * THREADS + THREAD, batch_run = number / order,
                  matrix = batch_run / runs;
    if (matrix >= problem.count) return;
    if (problem.is_retry && earlier[matrix].doubt < Doubt_Inaccurate) return;
    const int i = (int)(number - batch_run * order), first = (int)(batch_run - matrix * runs) * RUN;
    t += matrix * strides.batch;
    z += matrix * strides.batch + i;
    noise += matrix * 2 * order;

    const Column left = column_of(i, order, t, strides, noise, problem.has_noise);
    KEEP_ROLLED
    for (int j = first; j < min(first + RUN, order); j++) {
        const Column right = column_of(j, order, t, strides, noise, problem.has_noise);
        const index_t place = matrix * complex_strides.batch + at(complex_strides, i, j);
        complex_z[place] = from_parts(z[j * strides.col] * right.own,
                                      z[right.partner * strides.col] * right.other);
        complex_t[place] = i > j ? ZERO : element_of(t, strides, i, j, left, right);
    }
}
